"""`doctor`."""

from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption
from installation.errors import Problem


def doctor(
    site: SiteOption = None,
    source: Annotated[str | None, typer.Option(metavar="SOURCE", help="Try this camera, not the site's.")] = None,
    data: DataOption = None,
) -> None:
    """Check this machine, and say how to mend it.

    Tries OpenGL, display, each camera with its network and calibration, palettes, settings, disk and time zone.
    """
    from installation.config import load_site
    from installation.setup.doctor import Doctor

    failed = []
    for finding in Doctor(load_site(site), source, data).examine():
        print(f"{finding.level:<5} {finding.subject:<12} {finding.text}", flush=True)
        if finding.level == "FAIL" and finding.subject not in failed:
            failed.append(finding.subject)
    if failed:
        raise Problem(f"The wall is not ready. Mend what is marked FAIL above: {', '.join(failed)}.")
