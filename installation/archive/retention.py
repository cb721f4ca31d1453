"""Deleting what the site no longer wants kept."""

import datetime as dt
import shutil
from collections.abc import Collection, Iterator
from dataclasses import replace

from installation.archive import moderation, recovery, store
from installation.archive.folder import Archive
from installation.archive.writer import write_whole


def older_than(archive: Archive, today: dt.date, days: int, backup: Archive | None = None) -> Iterator[dt.date]:
    """The days that are that old by the calendar and also by the days on which the wall has run since.

    A wrong clock can fool the first count by decades, but not the second. With a `backup`, the days are those in it.
    """
    if not (now := archive.heading(today)):
        return
    searched, old = backup or archive, False
    for date in searched.dates_before(today):
        if (today - date).days > days:
            if then := searched.heading(date):
                old = now.serial - then.serial > days
            if old:  # a day that cannot be read is no younger than the day after it
                yield date


def expire_pictures(archive: Archive, dates: Collection[dt.date], kept: Collection[str] = ()) -> None:
    """Delete these days' published files, but for those named in `kept`."""
    for date in dates:
        if any((archive.published_folder(date) / name).exists() for name in kept):
            for path in archive.published_folder(date).glob("[!.]*"):
                if path.name not in kept:
                    path.unlink(missing_ok=True)
        else:
            shutil.rmtree(archive.published_folder(date), ignore_errors=True)


def expire_tracks(archive: Archive, dates: Collection[dt.date], pictures: Collection[str], set_aside: bool) -> None:
    """A day's colours stay, and of its published files only `pictures`. `set_aside` reaches those copies too."""
    for date in dates:
        path = archive.store_path(date)
        if (heading := archive.heading(date)) and not heading.expired:
            expire_pictures(archive, [date], pictures)
            with moderation.lock(path.parent):
                if day := recovery.salvage(path)[0]:
                    write_whole(path, replace(day.settled().continuation(), expired=True))
        for copy in path.parent.glob("*-*.sqlite") if set_aside else ():
            store.remove(copy)
