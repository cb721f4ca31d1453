"""`leave-a-trace clear`."""

from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption


def clear(
    undo: Annotated[bool, typer.Option("--undo", help="Take back the day's latest wipe.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Wipe the wall. The tracks stay in the archive."""
    from installation.archive.lookup import archive_of
    from installation.config import load_site

    archive = archive_of(load_site(site), data)
    date = archive.today()
    if undo:
        archive.undo_clear(date)
        print(f"The latest wipe of {date} is undone.")
    elif archive.clear(date) is None:
        print(f"Nothing is drawn on {date} yet.")
    else:
        print(f"The wall of {date} is cleared.")
