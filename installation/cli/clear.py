"""`leave-a-trace clear`."""

from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption, counted, open_archive
from installation.cli.withdraw import update_backup, update_static_sites
from installation.errors import Problem

MinutesOption = Annotated[
    int | None,
    typer.Option("--withdraw", metavar="MINUTES", min=1, max=1500, help="Also withdraw the last minutes of walking."),
]


def clear(
    minutes: MinutesOption = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the day's latest wipe.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Wipe the wall. The film, the gallery and the downloads keep the lines, unless they are withdrawn too."""
    if undo and minutes:
        raise Problem("--undo takes back the wipe together with what it withdrew, so leave out --withdraw.")
    settings, archive = open_archive(site, data)
    date = archive.today()
    if undo:
        archive.undo_clear(date)
        print(f"The latest wipe of {date} is undone.")
        if archive.moderation(date).clears:
            print("An earlier wipe still stands.")
    elif (t := archive.clear(date)) is None:
        return print(f"Nothing is drawn on {date} yet.")
    else:
        print(f"The wall of {date} is cleared.")
        if minutes:
            count = archive.withdraw_span(date, (t - 60 * minutes, t))
            print(f"{counted(count, 'track')} withdrawn.")
        else:
            print("The film still shows those lines. To take the last 10 minutes out of it too, add --withdraw 10.")
    update_backup(archive, settings, date)
    update_static_sites(archive, settings)
