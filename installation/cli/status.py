"""`leave-a-trace status`."""

import json
from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption
from installation.errors import Problem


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
