"""A day that the wall is recording.

All of it stays in memory until the day is over. So it does not matter what happens to its files meanwhile: whether they
are damaged, deleted, or replaced by an older copy, the day is written back whole, with its curators' decisions.
"""

import datetime as dt
import logging
import shutil
import sqlite3
import tempfile
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from installation.archive import moderation, recovery, store
from installation.archive.contents import IDS_PER_STORE, Contents, Recorded
from installation.archive.folder import Archive, Unsaved
from installation.archive.moderation import DecisionMarks
from installation.archive.writer import BLOCKS_PER_MERGE, Writer, write_whole
from installation.formats.points import points_of
from installation.model import DayStyle, Floor, Moderation

log = logging.getLogger(__name__)

IDLE_SECONDS = 10.0  # of the wall's time: how often a day on which nothing happens notes that the wall still runs
LONGEST_BREAK = 7  # days; a longer step between two days, or one backwards, may be a wrong clock

Stamp = tuple[int, int, int] | None  # of a file: inode, size and time of change


class HeldDay:
    """Making one reads the disk. Only one thread may `save`; any may call the rest, which never wait for a write."""

    def __init__(self, archive: Archive, date: dt.date) -> None:
        self.steps: deque[Recorded] = deque()
        self.begun = False  # until then it has only been looked at, and there is nothing to save
        self._folder, self._path = archive.day_folder(date), archive.store_path(date)
        self._marks: DecisionMarks = {}
        self._erased: frozenset[int] = frozenset()  # those that the store is rid of
        self._writer: Writer | None = None
        self._stamps: list[Stamp] = []  # as this wall left the files; none until it has read them
        self._memory = threading.Lock()
        self._saved = self._load(date) or Contents(serial=_serial(archive, date))
        out_of_reach = recovery.ids_out_of_reach(self._folder) + IDS_PER_STORE * (not self._stamps)
        self._saved.highest_id = max(self._saved.highest_id, out_of_reach, *self.moderation().withdrawn)
        self._first_new_id = self._saved.highest_id + 1
        # News gathers in `_waiting`, is `_sending` from the first attempt to write it, and ends in `_saved`.
        self._sending, self._waiting = self._saved.continuation(), self._saved.continuation()

    @property
    def is_saved(self) -> bool:
        """Whether the store has all of it."""
        with self._memory:
            self._take_steps()
            return not _differ(self._saved, self._waiting)

    def show(self, style: DayStyle, floor: Floor | None) -> None:
        with self._memory:
            self._take_steps()
            self._waiting.show(style, floor)
        self.begun = True

    def contents(self) -> Contents:
        """Every settled point so far, whether or not the disk has taken it."""
        with self._memory:
            self._take_steps()
            return replace(self._whole(), tails=points_of(()))

    def moderation(self) -> Moderation:
        return moderation.outcome(self._gather_marks())

    def unsaved(self) -> Unsaved:
        with self._memory:
            self._take_steps()
            whole = self._whole()
        return Unsaved(whole.style.date, whole.last_time(), whole.highest_id)

    def save(self, finished: bool) -> None:
        """Bring the files up to date. After an error, which is raised, the next call goes on from where it was."""
        moderation.adopt(self._folder, self._gather_marks())
        erased = self.moderation().erased
        if _stamps(self._path) != self._stamps:
            self._take_over()
        with self._memory:
            self._take_steps()
            self._sending = self._sending.followed_by(self._waiting).without(erased)
            self._waiting = self._sending.continuation()
        try:
            if self._writer and erased == self._erased:
                self._add(self._writer, finished)
            else:
                self._write_back(erased, finished)
        except store.Unreadable as error:
            if getattr(error.__cause__, "sqlite_errorcode", None) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY):
                self.close()
            raise
        finally:
            self._note_stamps()

    def close(self) -> None:
        if writer := self._writer:
            self._writer = None
            writer.close()

    def _load(self, date: dt.date) -> Contents | None:
        contents = None
        with suppress(OSError, store.Unreadable):  # `save` meets the same trouble, and reports it
            contents, damage = recovery.salvage(self._path)
            if damage:
                log.error("%s", recovery.set_damaged_aside(self._path, damage, contents))
            self._stamps = _stamps(self._path)
        return contents and contents.settled()

    def _add(self, writer: Writer, finished: bool) -> None:
        if finished or _differ(self._saved, self._sending):
            writer.add(self._sending, finished)
            self._mark_saved(self._saved.followed_by(self._sending))
        if finished:
            writer.seal()
            self._writer = None
            if not self._store_is_whole():  # it was overwritten in the very moment of a write
                self._write_back(self._erased, finished)

    def _write_back(self, erased: frozenset[int], finished: bool) -> None:
        self.close()
        whole = self._saved.followed_by(self._sending).without(erased)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_whole(self._path, whole.settled() if finished else whole)
        self._erased = erased
        self._mark_saved(whole)
        if not finished:
            self._writer = Writer(self._path)
            self._stamps = _stamps(self._path)

    def _take_over(self) -> None:
        """Someone else has changed the files. What they hold that this wall does not is kept."""
        found, damage = self._read_beside_own_log() if self._writer else recovery.salvage(self._path)
        decided = self.moderation()
        if damage:
            log.error("%s", recovery.set_damaged_aside(self._path, damage, found or self._saved))
        elif self._writer and decided.erased == self._erased:  # `erase` replaces them too, as it should
            log.warning("The files in %s were replaced or removed. The wall writes its day back.", self._folder)
        self.close()
        moved: dict[int, int] = {}
        with self._memory:
            self._take_steps()
            if found:
                self._saved, moved = self._whole().joined_with(found.without(decided.erased), self._first_new_id)
                self._sending, self._waiting = self._saved.continuation(), self._saved.continuation()
        # A mark does not say which of two tracks with one id it means, so it holds for both.
        withdrawn = {moderation.withdrawal(new): 0 for old, new in moved.items() if old in decided.withdrawn}
        moderation.adopt(self._folder, withdrawn)
        self._stamps = _stamps(self._path)

    def _read_beside_own_log(self) -> tuple[Contents | None, store.Damaged | None]:
        """From a copy, since this wall's own log may still lie beside a store that it does not belong to."""
        now = _stamps(self._path)
        if now[0] is None:
            return None, None
        log_is_stale = now[1] == self._stamps[1] and now[0] != self._stamps[0]
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copyfile(self._path, Path(folder, self._path.name)))
            if now[1] and not log_is_stale:
                shutil.copyfile(store.log_of(self._path), store.log_of(copy))
            return recovery.salvage(copy)

    def _note_stamps(self) -> None:
        """A file that was swapped during a write keeps its old stamp, so that the next round notices."""
        now = _stamps(self._path)
        if not self._writer or [stamp and stamp[0] for stamp in now] == [stamp and stamp[0] for stamp in self._stamps]:
            self._stamps = now

    def _store_is_whole(self) -> bool:
        stored, damage = recovery.salvage(self._path)
        return bool(stored and not damage and len(stored.all_points()) == len(self._saved.all_points()))

    def _mark_saved(self, whole: Contents) -> None:
        if len(whole.points) > BLOCKS_PER_MERGE:
            whole.points = [whole.settled_points()]
        with self._memory:
            self._saved, self._sending = whole, self._sending.continuation()

    def _whole(self) -> Contents:
        return self._saved.followed_by(self._sending).followed_by(self._waiting)

    def _take_steps(self) -> None:
        if self.steps:
            self._waiting.add([self.steps.popleft() for _ in range(len(self.steps))])

    def _gather_marks(self) -> DecisionMarks:
        found: DecisionMarks = {}
        with suppress(OSError):  # `save` meets the same trouble, and reports it
            found = moderation.marks_in(self._folder)
        with self._memory:
            self._marks = moderation.together(self._marks, found)
            return self._marks


def _differ(saved: Contents, news: Contents) -> bool:
    if (saved.revision, saved.highest_id, saved.periods) != (news.revision, news.highest_id, news.periods):
        return True
    return len(saved.states) != len(news.states) or any(
        now[1] - then[1] >= IDLE_SECONDS for then, now in zip(saved.states[-1:], news.states[-1:], strict=True)
    )


def _stamps(path: Path) -> list[Stamp]:
    """Of the store and its log. Readers change the log's index, so of that only the inode tells anything."""

    def stamp(file: Path) -> Stamp:
        with suppress(OSError):
            status = file.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None

    day, its_log, index = map(stamp, store.files_of(path))
    return [day, its_log, index and (index[0], 0, 0)]


def _serial(archive: Archive, date: dt.date) -> int:
    """Counts the days on which the wall runs, so that retention does not depend on the calendar alone."""
    current, earlier = archive.current(), filter(None, map(archive.heading, archive.dates_before(date)))
    headings = filter(None, [archive.heading(current) if current else None, next(earlier, None)])
    return max((day.serial + (0 < (date - day.style.date).days <= LONGEST_BREAK) for day in headings), default=0)
