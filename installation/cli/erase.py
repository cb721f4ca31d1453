"""`leave-a-trace erase`."""

from typing import Annotated

import typer

from installation.cli.options import DataOption, DateArgument, SiteOption, open_archive
from installation.cli.withdraw import update_static_sites
from installation.errors import Problem


def erase(
    date: DateArgument,
    track: Annotated[int, typer.Argument(metavar="TRACK", help="Its number, as the console or `withdraw` shows it.")],
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Remove a track for good: from the store, the backup and all that is published. There is no undo."""
    from installation.archive import erasure
    from installation.archive.backup import backup_of, share_decisions
    from installation.archive.folder import Archive

    settings, archive = open_archive(site, data)
    day = archive.resolve(date)
    backup = settings.archive.backup
    erasure.erase(archive, day, track, Archive(backup) if backup else None)
    print(f"Track {track} of {day} is erased from {archive.folder}.")
    if (heading := archive.heading(day)) and heading.expired:
        print("The day's tracks had expired, so its pictures and film are deleted and cannot be made again.")
    try:
        if backup:
            share_decisions(archive, copy := backup_of(archive, backup), day)
            if copy.day_folder(day).is_dir():
                print(f"It is erased from the backup in {backup} too.")
            else:  # as under the mount point of a disk that is not there
                print(f"The backup in {backup} has no copy of that day. If it should, mount its disk and erase again.")
    except (Problem, OSError) as error:
        raise Problem(f"The backup may still hold it. {error} Then run this command again.") from None
    finally:
        update_static_sites(archive, settings)
