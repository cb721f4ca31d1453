"""Copying finished days to a second archive, from which no track is lost by accident."""

import datetime as dt
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from installation.archive import moderation, published, recovery, store
from installation.archive.erasure import purge
from installation.archive.folder import Archive
from installation.errors import Problem
from installation.files import replacing


def backup_of(archive: Archive, folder: Path) -> Archive:
    if not folder.parent.is_dir():
        raise Problem(f"{folder.parent} does not exist. Is the backup disk mounted?")
    if folder.resolve() == archive.folder.resolve():
        raise Problem(f"{folder} is the archive itself. Set archive.backup to a folder on another disk.")
    return Archive(folder)


def back_up(archive: Archive, folder: Path, dates: Iterable[dt.date], pictures: Iterable[str]) -> None:
    """Bring these days' stores, decisions and published `pictures` up to date in `folder`."""
    backup, faults = backup_of(archive, folder), []
    for date in dates:
        try:
            share_decisions(archive, backup, date)
            if (heading := archive.heading(date)) and not heading.expired:
                backup.day_folder(date).mkdir(parents=True, exist_ok=True)
                if heading != backup.heading(date):
                    _copy_store(archive, backup, date)
                for name in pictures:
                    _copy_picture(archive, backup, date, name)
        except Problem as problem:  # the other days are still copied
            faults.append(problem)
    if faults:
        raise faults[0]


def share_decisions(archive: Archive, backup: Archive, date: dt.date) -> None:
    """Both ways, since a day that was restored from an older copy lacks the latest ones."""
    for giver, taker in (backup, archive), (archive, backup):
        if taker.day_folder(date).is_dir():
            moderation.adopt(taker.day_folder(date), moderation.marks_in(giver.day_folder(date)))
            purge(taker, date)


def _copy_store(archive: Archive, backup: Archive, date: dt.date) -> None:
    if recovery.salvage(archive.store_path(date))[1]:
        recovery.mend(archive, date)
    target = backup.store_path(date)
    with replacing(target) as draft, archive.opened(date) as stored:
        with store.naming_faults(target), closing(sqlite3.connect(draft)) as copy:
            stored.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        if target.exists() and not _holds_no_more(target, stored):
            recovery.set_aside(target, "earlier")
    share_decisions(archive, backup, date)


def _holds_no_more(path: Path, stored: store.Store) -> bool:
    """A day that was damaged, or begun again on a new disk, may have lost tracks that its old copy still has."""
    with suppress(store.Unreadable), store.reading(path) as old:
        return not old or old.arrivals().items() <= stored.arrivals().items()
    return False


def _copy_picture(archive: Archive, backup: Archive, date: dt.date, name: str) -> None:
    source, target = (each.published_folder(date) / name for each in (archive, backup))
    if published.provenance_of(archive, date, name) and published.fingerprint(source) != published.fingerprint(target):
        target.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError), replacing(target) as draft:  # withdrawn just now
            shutil.copyfile(source, draft)
