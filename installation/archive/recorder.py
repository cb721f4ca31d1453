"""The thread that writes the wall's days to the archive, so that tracking never waits for the disk."""

import datetime as dt
import logging
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from installation import clock
from installation.archive import recovery, store
from installation.archive.changes import Changes
from installation.archive.folder import Archive
from installation.archive.writer import Writer
from installation.errors import Problem
from installation.formats.points import points_of, tracks_of
from installation.model import Day, DayStyle, Floor, Step, Verdict

log = logging.getLogger(__name__)

COMMIT_SECONDS = 0.3  # leaves a slow disk the rest of the second that a power cut may cost
RETRY_SECONDS = 2.0
CLOSE_SECONDS = 0.9
MAX_WAITING_POINTS = 5_000_000  # 160 MB, or 45 real days without a disk


@dataclass(frozen=True)
class Resumed:
    """What a day already holds when the wall comes to it."""

    day: Day | None
    floor: Floor | None  # None if the day's scale was never known
    highest_id: int
    last_time: float | None


class Recorder:
    """Whoever holds the archive's lock makes one. Only `resume`, `read` and `close` wait for the disk."""

    def __init__(self, archive: Archive) -> None:
        self.fault: str | None = None
        self.progress = clock.steady()
        self._archive = archive
        self._inbox: deque[tuple[DayStyle, Floor | None] | tuple[Step, tuple[Verdict, ...]]] = deque()
        self._days: dict[dt.date, Changes] = {}  # today last, and before it any that the disk has not taken
        self._notes: dict[str, Any] = {}
        self._sorting = threading.Lock()  # guards `_days`, and is never held while waiting for the disk
        self._writing = threading.Lock()
        self._writer: Writer | None = None
        self._flushes: deque[threading.Event] = deque()
        self._hurry = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def resume(self, date: dt.date) -> Resumed:
        """Call before beginning a day. A damaged store is set aside, and nothing is raised."""
        with suppress(OSError, store.Unreadable):
            if damage := recovery.damage(self._archive, date):
                with self._writing:
                    self._drop_writer()
                    log.error("%s", recovery.set_aside(self._archive, date, damage))
        waiting, day, heading = self._waiting(date), self.read(date), self._archive.heading(date)
        tracks = day.tracks if day else ()
        ids = [recovery.highest_id(self._archive, date), *(waiting.ids if waiting else ())]
        floor = (waiting.floor if waiting else None) or (heading.floor if heading else None)
        return Resumed(day, floor, max(ids), max((float(track.t[-1]) for track in tracks), default=None))

    def show(self, style: DayStyle, floor: Floor | None) -> None:
        """Begin the day of `style.date`, or go on with it in another style or on another floor."""
        self._inbox.append((style, floor))

    def record(self, step: Step, verdicts: Iterable[Verdict] = ()) -> None:
        self._inbox.append((step, tuple(verdicts)))

    def note(self, name: str, value: Any) -> None:
        """Save a small JSON value for `Archive.note`."""
        self._notes[name] = value

    def read(self, date: dt.date) -> Day | None:
        """The day with every settled point handed over so far, whether or not the disk has taken it."""
        waiting = self._waiting(date)  # first: what leaves it meanwhile is in the store by the time that is read
        day = None
        with suppress(store.Unreadable), store.reading(self._archive.store_path(date)) as stored:
            day = stored.day(without_tails=waiting.ids if waiting else ()) if stored else None
        if waiting:
            tracks = tracks_of(np.concatenate([points_of(day.tracks if day else ()), *waiting.points]))
            floor = waiting.floor or (day.floor if day else Floor.around(tracks))
            day = Day(waiting.style, floor, tracks, {**(day.verdicts if day else {}), **waiting.verdicts})
        return day and replace(day, moderation=self._archive.moderation(date))

    def flush(self, timeout: float) -> bool:
        """Wait until all that was handed over has been tried, and say whether it is on the disk."""
        tried = threading.Event()
        self._flushes.append(tried)
        self._hurry.set()
        return tried.wait(timeout) and self.fault is None

    def close(self, timeout: float = CLOSE_SECONDS) -> None:
        self._closing = True
        self._hurry.set()
        self._thread.join(timeout)

    def _run(self) -> None:
        closing = False
        while not closing:
            self._hurry.wait(RETRY_SECONDS if self.fault else COMMIT_SECONDS)
            self._hurry.clear()
            closing, flushes = self._closing, [self._flushes.popleft() for _ in range(len(self._flushes))]
            with self._writing:
                self._write_all(closing)
            self.progress = clock.steady()
            for tried in flushes:
                tried.set()
        if self.fault:
            log.error("The wall stopped before its latest tracks could be saved. %s", self.fault)

    def _write_all(self, closing: bool) -> None:
        with self._sorting:
            self._sort_inbox()
            dates = list(reversed(self._days))
            notes = {name: self._notes.pop(name) for name in list(self._notes)}
        faults = [fault for date in dates if (fault := self._write_day(date, closing or date != dates[0]))]
        if faults and not self.fault:
            log.error("%s", faults[0])
        self.fault = faults[0] if faults else None
        if faults:
            with suppress(OSError):
                self._archive.make_room()
            self._limit_waiting()
        for name, value in notes.items():
            try:
                self._archive.write_note(name, value)
            except (OSError, Problem):  # then the day's store fails too, and says why
                self._notes.setdefault(name, value)

    def _write_day(self, date: dt.date, finished: bool) -> str | None:
        """Returns the fault, if the day has to wait."""
        with self._sorting:
            if not (finished or self._days[date].unwritten):
                return None
            changes = self._days[date].copy()
        try:
            try:
                self._writer_for(date).write(changes, finished)
            except store.Damaged:
                self._drop_writer()
                if not (damage := recovery.damage(self._archive, date)):
                    raise
                log.error("%s", recovery.set_aside(self._archive, date, damage))
                self._writer_for(date).write(changes, finished)
        except (OSError, store.Unreadable) as error:
            self._drop_writer()
            reason = error.strerror if isinstance(error, OSError) else error.__cause__ or error
            return (
                f"Tracks cannot be saved in {self._archive.folder} ({reason}). They wait in memory: "
                "make room on the disk, or make it writable, before stopping the wall."
            )
        with self._sorting:
            self._days[date].forget(changes)
            if finished and not self._days[date].unwritten and date != next(reversed(self._days)):
                del self._days[date]
        if finished:
            self._drop_writer(seal=True)
        return None

    def _writer_for(self, date: dt.date) -> Writer:
        # A store that was moved or deleted would still take writes, and lose them.
        if self._writer and (self._writer.path != self._archive.store_path(date) or not self._writer.path.exists()):
            self._drop_writer()
        self._writer = self._writer or recovery.open_writer(self._archive, date)
        return self._writer

    def _drop_writer(self, seal: bool = False) -> None:
        if writer := self._writer:
            self._writer = None
            writer.seal() if seal else writer.connection.close()

    def _limit_waiting(self) -> None:
        with self._sorting:
            waiting = sum(len(points) for changes in self._days.values() for points in changes.points)
            if waiting > MAX_WAITING_POINTS and len(self._days) > 1:
                del self._days[oldest := next(iter(self._days))]
                log.error("The tracks of %s are lost: they waited for the disk until memory ran short.", oldest)

    def _sort_inbox(self) -> None:
        items: list[Any] = [self._inbox.popleft() for _ in range(len(self._inbox))]
        for are_steps, run in groupby(items, key=lambda item: isinstance(item[0], Step)):
            if not are_steps:
                for style, floor in run:
                    self._turn_to(style, floor)
            elif self._days:
                steps, verdicts = zip(*run, strict=True)
                next(reversed(self._days.values())).add(steps, (each for some in verdicts for each in some))

    def _turn_to(self, style: DayStyle, floor: Floor | None) -> None:
        if style.date != next(reversed(self._days), None):
            self._notes["current"] = style.date.isoformat()
        changes = self._days.pop(style.date, None) or Changes([(None, style)], floor)
        self._days[style.date] = changes
        changes.show(style, floor)

    def _waiting(self, date: dt.date) -> Changes | None:
        with self._sorting:
            self._sort_inbox()
            return self._days[date].copy() if date in self._days else None
