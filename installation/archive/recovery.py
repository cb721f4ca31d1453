"""Getting a day ready to be recorded into, whatever state its store was left in."""

import datetime as dt
import logging
from contextlib import suppress
from itertools import count
from pathlib import Path

from installation.archive import store
from installation.archive.changes import Changes
from installation.archive.folder import BESIDE_NEWER_STORE, Archive
from installation.archive.writer import Writer

log = logging.getLogger(__name__)

# A store that cannot be read may hold any id, so the next one starts far above them.
IDS_PER_STORE = 1_000_000
LONGEST_BREAK = 7  # days; a longer step between two days, or one backwards, may be a wrong clock


def open_writer(archive: Archive, date: dt.date) -> Writer:
    archive.day_folder(date).mkdir(parents=True, exist_ok=True)
    serial = _serial(archive, date)
    try:
        with store.reading(archive.store_path(date)):  # a connection that may write would tidy a newer store's log
            pass
    except store.Newer as newer:
        log.warning("%s Until then, today's tracks go into %s beside it.", newer, BESIDE_NEWER_STORE)
        return Writer(archive.day_folder(date) / BESIDE_NEWER_STORE, serial)
    except store.Unreadable:
        pass  # the writer can finish what a crash interrupted, or names the fault itself
    return Writer(archive.store_path(date), serial)


def damage(archive: Archive, date: dt.date) -> store.Damaged | None:
    try:
        with store.reading(archive.store_path(date)) as stored:
            if stored:
                stored.check()
    except store.Damaged as fault:
        return fault
    return None


def set_aside(archive: Archive, date: dt.date, fault: store.Damaged) -> str:
    """Keep the damaged store under another name, and begin a new one with what can still be read. Says so in words."""
    aside = rename_store(archive.store_path(date), "damaged")
    rescued = _rescue(aside)
    if rescued:
        with open_writer(archive, date) as writer:
            writer.write(rescued)
    outcome = "what could be read is back in the day" if rescued else "none of it could be read"
    return f"The file of {date} is damaged ({fault.__cause__}). It is kept as {aside}, and {outcome}."


def rename_store(path: Path, reason: str) -> Path:
    names = (path.with_name(f"{reason}-{number}.sqlite") for number in count(1))
    aside = next(name for name in names if not name.exists())
    for ending in ("-wal", "-shm", ""):  # the store last, so that a new one never meets an old log
        with suppress(FileNotFoundError):
            path.with_name(path.name + ending).rename(aside.with_name(aside.name + ending))
    return aside


def highest_id(archive: Archive, date: dt.date) -> int:
    """No lower than any id in the day's stores, whether they can be read or not, nor than a withdrawn one."""
    highest, unread = 0, 0
    with suppress(OSError):
        unread = len({*archive.day_folder(date).glob("da*.sqlite")} - {archive.store_path(date)})
    try:
        with store.reading(archive.store_path(date)) as stored:
            highest = stored.heading().highest_id if stored else 0
    except store.Unreadable:
        unread += 1
    return max(highest, IDS_PER_STORE * unread, *archive.moderation(date).withdrawn)


def _rescue(path: Path) -> Changes | None:
    rescued = None
    with suppress(store.Unreadable), store.reading(path) as stored:
        if stored is None:
            return None
        heading = stored.heading()
        rescued = Changes([(None, heading.style)], heading.floor, ids={heading.highest_id})
        with suppress(store.Damaged), store.naming_faults(path):
            rescued.verdicts = stored.verdicts()
        for (row,) in stored.connection.execute("SELECT rowid FROM blocks INDEXED BY blocks_by_kind"):
            with suppress(store.Damaged), store.naming_faults(path):
                (block,) = stored.connection.execute("SELECT points FROM blocks WHERE rowid = ?", [row]).fetchone()
                rescued.points.append(store.unpack(block))
    return rescued


def _serial(archive: Archive, date: dt.date) -> int:
    """Counts the days on which the wall runs, so that retention does not depend on the calendar alone."""
    known = [archive.current(), *(shown[:1] if (shown := archive.last_ink(date)) else ())]
    headings = [heading for day in known if day and (heading := archive.heading(day))]
    return max((day.serial + (0 < (date - day.style.date).days <= LONGEST_BREAK) for day in headings), default=0)
