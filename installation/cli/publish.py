"""`leave-a-trace publish`."""

from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption, open_archive
from installation.errors import Problem


def publish(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Without it, web.publish_folder.")
    ] = None,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Write the public pages as a static site, or bring one up to date."""
    from installation.pages import static_site

    settings, archive = open_archive(site, data)
    if not (folder := output or settings.web.publish_folder):
        raise Problem("Name the folder for the pages, as in `leave-a-trace publish -o public`.")
    tally = static_site.publish(archive, settings, folder, take_over=True)
    print(f"{folder} is up to date. Files written: {tally.written:,}. Files removed: {tally.removed:,}.")
