"""`init`, `doctor` and `status`: making a site, and checking its machine and its running wall."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption
from installation.errors import Problem


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the site is to live.")],
    source: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="The camera: basler[:SERIAL], a webcam's number or a URL. Default: demo."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin. Default: this machine's.")
    ] = None,
) -> None:
    """Make a folder for a new wall.

    It holds settings, palettes, the console's secret and a systemd unit. Nothing is overwritten.
    """
    from installation.config import load_site, names_the_demo
    from installation.setup.site_folder import SITE_FILE, create

    for name, new in create(folder, source, timezone).items():
        print("Wrote" if new else "Kept ", folder / name)
    settings = load_site(folder / SITE_FILE)
    calendar = settings.calendar
    step = "name a camera in place of the demo" if names_the_demo(settings.camera.source) else "calibrate the floor"
    site = shlex.quote(str(folder / SITE_FILE))
    print(
        f"\nThe wall will clear at {calendar.reset:%H:%M} in the time zone {calendar.zone}.\n"
        f"Check this machine:  leave-a-trace doctor --site {site}\n"
        f"Start the wall:      leave-a-trace run --site {site}\n"
        f"Then open the console at the address that it prints, and {step}."
    )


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


def status(
    site: SiteOption = None,
    data: DataOption = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, metavar="N", help="The wall's port.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the running wall's health, and fail if it is unwell."""
    from installation.config import load_site
    from installation.wall.status import ask, describe

    health = ask(load_site(site), data, port, with_secret=site is not None)
    print(json.dumps(health, indent=2) if as_json else describe(health))
    if not health["well"]:
        raise Problem("The wall is unwell. " + " ".join(health["problems"]))
