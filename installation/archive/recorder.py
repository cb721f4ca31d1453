"""The thread that writes the wall's days to the archive, so that tracking never waits for the disk."""

import datetime as dt
import logging
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from installation import clock
from installation.archive import store
from installation.archive.folder import Archive
from installation.archive.held_day import HeldDay
from installation.archive.reserve import Reserve
from installation.archive.wall_lock import WallLock
from installation.errors import Problem
from installation.model import Day, DayStyle, Floor, Moderation, Step, Verdict, WallState

log = logging.getLogger(__name__)

COMMIT_SECONDS = 0.3  # leaves a slow disk the rest of the second that a power cut may cost
RETRY_SECONDS = 2.0
STALLED_SECONDS = 30.0  # a disk that takes longer over one day's write has hung
MAX_WAITING_POINTS = 5_000_000  # 160 MB, or 45 real days without a disk
FULL_BYTES = 100_000_000  # with more than this free, a write did not fail for want of room


@dataclass(frozen=True)
class Resumed:
    """What a day already holds when the wall comes to it."""

    day: Day | None
    floor: Floor | None  # None if the day's scale was never known
    highest_id: int
    last_time: float | None


class Recorder:
    """Holds the archive's lock until it is closed. `record`, `note` and `moderation` never wait for a write."""

    def __init__(self, archive: Archive) -> None:
        self.progress = clock.steady()
        self._archive = archive
        self._lock, self._reserve = WallLock(archive.folder), Reserve(archive.folder)
        self._lock.take()
        self._reserve.fill()
        self._days: dict[dt.date, HeldDay] = {}  # today, and any other that the disk has not taken yet
        self._turning = threading.Lock()  # guards `_days` and `_today`
        self._today: dt.date | None = None
        self._discarded: deque[dt.date] = deque()
        self._notes: dict[str, Any] = {}
        self._notes_written: dict[str, Any] = {}
        self._trouble: str | None = None  # why the latest round left something unsaved
        self._flushes: deque[threading.Event] = deque()
        self._hurry = threading.Event()
        self._closing = self._finished = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        if self._trouble:
            advice = "They wait in memory: put that right before stopping the wall."
            return f"Tracks cannot be saved in {self._archive.folder}. {self._trouble} {advice}"
        if self._reserve.in_use:
            return "The archive's disk is full, and tracks are using up the room kept for them. Make room on it."
        return None

    def resume(self, date: dt.date, floor: Floor | None = None) -> Resumed:
        """Call before beginning a day. A damaged store is set aside, and nothing is raised."""
        with self._turning:
            held = self._hold(date)
        contents = held.contents()
        day = contents.day(held.moderation(), floor) if contents.periods else None
        return Resumed(day, contents.floor, contents.highest_id, contents.last_time())

    def show(self, style: DayStyle, floor: Floor | None) -> None:
        """Begin the day of `style.date`, or go on with it in another style or on another floor.

        End every track before a floor with other coordinates.
        """
        with self._turning:
            self._hold(style.date).show(style, floor)
            self._today = style.date
        self._notes["current"] = style.date.isoformat()

    def record(self, step: Step, verdicts: Iterable[Verdict] = (), state: WallState | None = "live") -> None:
        """`state` is what the wall has done since the step before; None if that time never passed, as at a jump."""
        if self._today:
            self._days[self._today].steps.append((step, tuple(verdicts), state))

    def discard(self, date: dt.date) -> None:
        """Remove a day that only a wrong clock began. Call it after turning to the right one."""
        self._discarded.append(date)

    def note(self, name: str, value: Any) -> None:
        """Save a small JSON value for `Archive.note`."""
        self._notes[name] = deepcopy(value)

    def read(self, date: dt.date, floor: Floor | None = None) -> Day | None:
        """The day with every settled point handed over so far. With a `floor`, its tracks are those measured on it."""
        contents = None
        if held := self._days.get(date):
            contents = held.contents()
        else:
            with suppress(store.Unreadable), store.reading(self._archive.store_path(date)) as stored:
                contents = stored.contents() if stored else None
        return contents.day(self.moderation(date), floor) if contents and contents.periods else None

    def moderation(self, date: dt.date) -> Moderation:
        """Unlike the archive's, this still holds in the moment after someone has moved the folder away."""
        return held.moderation() if (held := self._days.get(date)) else self._archive.moderation(date)

    def flush(self, timeout: float) -> bool:
        """Wait until all that was handed over has been tried, and say whether it is on the disk."""
        tried = threading.Event()
        self._flushes.append(tried)
        self._hurry.set()
        return tried.wait(timeout) and self._trouble is None

    def close(self) -> None:
        """Wait for the writes as long as they progress, and raise if any are left. Any thread may call, and again."""
        self._closing = True
        self._hurry.set()
        while self._thread.is_alive() and clock.steady() - self.progress < STALLED_SECONDS:
            self._thread.join(COMMIT_SECONDS)
        if self._trouble or not self._finished:
            reason = self._trouble or "The disk does not answer."
            raise Problem(f"The latest tracks are lost: they could not be saved in {self._archive.folder}. {reason}")

    def _hold(self, date: dt.date) -> HeldDay:
        if date not in self._days:
            self._days[date] = HeldDay(self._archive, date)
        return self._days[date]

    def _run(self) -> None:
        closing = False
        try:
            while not closing:
                self._hurry.wait(RETRY_SECONDS if self._trouble else COMMIT_SECONDS)
                self._hurry.clear()
                closing, flushes = self._closing, [self._flushes.popleft() for _ in range(len(self._flushes))]
                self._round(closing)
                self.progress = clock.steady()
                for tried in flushes:
                    tried.set()
            self._finished = True
        finally:
            for held in self._days.values():
                held.close()
            if self._lock.held:
                self._reserve.remove()
                self._archive.note_unsaved(None)
            self._lock.release()

    def _round(self, closing: bool) -> None:
        trouble = self._save_all(closing)
        if trouble:
            with suppress(OSError):
                self._archive.make_room()
                trouble = self._save_all(closing)
                while trouble and self._disk_is_full() and self._reserve.give_some(closing):
                    trouble = self._save_all(closing)
        elif self._reserve.in_use:
            self._reserve.fill()
        if self._lock.held:  # also without trouble: a wall that was killed leaves its note behind
            self._archive.note_unsaved(self._days[self._today].unsaved() if trouble and self._today else None)
        news, self._trouble = trouble and not self._trouble, trouble
        if news:
            log.error("%s", self.fault)
        if trouble:
            self._limit_waiting()

    def _save_all(self, closing: bool) -> str | None:
        """Returns the trouble, if anything has to wait."""
        with self._turning:
            today, notes = self._today, dict(self._notes)
            days = {date: held for date, held in self._days.items() if held.begun}
        if locked_out := self._attempt(self._keep_lock):
            return locked_out
        troubles = []
        while self._discarded:
            self._remove(date := self._discarded.popleft())
            days.pop(date, None)
        for date, held in sorted(days.items(), key=lambda item: item[0] != today):
            troubles.append(self._attempt(partial(held.save, finished=closing or date != today)))
            self.progress = clock.steady()
            with self._turning:
                if not troubles[-1] and self._today != date != today and held.is_saved:
                    del self._days[date]
        notes_trouble = self._attempt(partial(self._write_notes, notes))  # at a stop, only tracks count as lost
        return next(filter(None, troubles), None if closing else notes_trouble)

    @staticmethod
    def _attempt(job: Callable[[], None]) -> str | None:
        try:
            job()
        except OSError as error:
            return f"{error.strerror}: make room on the disk, or make it writable."
        except Problem as problem:
            return str(problem)
        return None

    def _keep_lock(self) -> None:
        if not self._lock.held:
            self._lock.take()
            if not self._lock.held:
                raise Problem("The folder takes no new file: make room on the disk, or make it writable.")
            self._reserve.fill()
            self._notes_written = {}

    def _write_notes(self, notes: dict[str, Any]) -> None:
        for name, value in notes.items():
            if name not in self._notes_written or self._notes_written[name] != value:
                self._archive.write_note(name, value)
                self._notes_written[name] = value
                self.progress = clock.steady()

    def _remove(self, date: dt.date) -> None:
        with self._turning:
            if date == self._today:
                return
            held = self._days.pop(date, None)
        if held:
            held.close()
        self._archive.remove(date)

    def _disk_is_full(self) -> bool:
        return shutil.disk_usage(self._archive.folder).free < FULL_BYTES

    def _limit_waiting(self) -> None:
        with self._turning:
            waiting = sum(len(points) for held in self._days.values() for points in held.contents().points)
            if waiting > MAX_WAITING_POINTS and (oldest := next(iter(self._days))) != self._today:
                self._days.pop(oldest).close()
                log.error("The tracks of %s are lost: they waited for the disk until memory ran short.", oldest)
