"""Copying finished days to a second archive, from which nothing is ever lost."""

import datetime as dt
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from installation.archive import moderation, recovery, store
from installation.archive.folder import Archive
from installation.errors import Problem
from installation.files import replacing


def back_up(archive: Archive, folder: Path, dates: Iterable[dt.date], pictures: Iterable[str]) -> None:
    """Bring these days' stores, moderation and published `pictures` up to date in `folder`."""
    if not folder.parent.is_dir():
        raise Problem(f"{folder.parent} does not exist. Is the backup disk mounted?")
    if folder.resolve() == archive.folder.resolve():
        raise Problem(f"{folder} is the archive itself. Set archive.backup to a folder on another disk.")
    backup, faults = Archive(folder), []
    for date in dates:
        if (heading := archive.heading(date)) and not heading.expired:
            backup.day_folder(date).mkdir(parents=True, exist_ok=True)
            wanted, present = (moderation.names(each.moderation(date)) for each in (archive, backup))
            for name in wanted ^ present:
                moderation.set_mark(backup.day_folder(date), name, name in wanted)
            if heading != backup.heading(date):
                if damage := recovery.damage(archive, date):
                    faults.append(recovery.set_aside(archive, date, damage))
                    continue
                _copy_store(archive, backup, date)
            for name in pictures:
                _copy_picture(archive.published_folder(date) / name, backup.published_folder(date) / name)
    if faults:
        raise Problem(faults[0])


def _copy_store(archive: Archive, backup: Archive, date: dt.date) -> None:
    target = backup.store_path(date)
    with replacing(target) as draft, archive.opened(date) as stored:
        with store.naming_faults(target), closing(sqlite3.connect(draft)) as copy:
            stored.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        if target.exists() and not _holds_no_more(target, stored):
            recovery.rename_store(target, "earlier")


def _holds_no_more(path: Path, stored: store.Store) -> bool:
    """A day that was damaged, or begun again on a new disk, may have lost tracks that its old copy still has."""
    with suppress(store.Unreadable), store.reading(path) as old:
        return not old or old.arrivals().items() <= stored.arrivals().items()
    return False


def _copy_picture(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):  # not made, or withdrawn just now
        size = source.stat().st_size
        if not target.exists() or target.stat().st_size != size:
            target.parent.mkdir(exist_ok=True)
            with replacing(target) as draft:
                shutil.copyfile(source, draft)
