"""Deleting what the site no longer wants kept."""

import datetime as dt
import shutil
from collections.abc import Collection, Iterator

from installation.archive.folder import Archive
from installation.archive.writer import Writer


def older_than(archive: Archive, today: dt.date, days: int) -> Iterator[dt.date]:
    """The days that are that old by the calendar and also by the days on which the wall has run since.

    A wrong clock can fool the first count by decades, but not the second.
    """
    if not (now := archive.heading(today)):
        return
    for date in archive.dates_before(today):
        if (today - date).days > days and (then := archive.heading(date)) and now.serial - then.serial > days:
            yield date


def expire_pictures(archive: Archive, today: dt.date, days: int) -> None:
    for date in older_than(archive, today, days):
        shutil.rmtree(archive.published_folder(date), ignore_errors=True)


def expire_tracks(archive: Archive, today: dt.date, days: int, pictures: Collection[str]) -> None:
    """The day's colours stay, and of its published files only `pictures`."""
    for date in older_than(archive, today, days):
        if (heading := archive.heading(date)) and not heading.expired:
            for path in archive.published_folder(date).glob("*"):
                if path.name not in pictures:
                    path.unlink()
            with Writer(archive.store_path(date)) as writer:
                writer.expire()
