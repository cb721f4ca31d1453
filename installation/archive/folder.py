"""The archive: a folder for each year, and in it one for each day. No look-up visits more days than it needs."""

import datetime as dt
import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from installation.archive import moderation, store, year_index
from installation.archive.overview import Overview
from installation.errors import Problem
from installation.files import replacing
from installation.model import Day, DayStyle, Moderation

STORE = "day.sqlite"
BESIDE_NEWER_STORE = f"day-format{store.FORMAT}.sqlite"
REVISED = "revised"  # an empty file, touched when a curator changes a day that is over
WHERE_DAYS_ARE = "Name the archive with --data or --site. The demo, footage and replays are recorded only with --data."
RESERVE_BYTES = 500_000_000  # pictures leave this much of the disk to tracks: over a year of real days


class NoSuchDay(Problem):
    pass


@dataclass(frozen=True)
class Archive:
    """Holds nothing open, so any thread or process may use one while the wall records."""

    folder: Path

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only wall on this folder. The lock ends with the process, however that ends."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise Problem(f"Cannot use {self.folder} as the archive: {error.strerror}. Check the path.") from None
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Problem(f"Another wall is already running on {self.folder}. Stop it first.") from None
            yield
        finally:
            os.close(descriptor)

    def day_folder(self, date: dt.date) -> Path:
        return self.folder / f"{date.year}/{date}"

    def store_path(self, date: dt.date) -> Path:
        beside = self.day_folder(date) / BESIDE_NEWER_STORE
        return beside if os.path.exists(beside) else beside.with_name(STORE)  # noqa: PTH110 (this one never raises)

    def published_folder(self, date: dt.date) -> Path:
        return self.day_folder(date) / moderation.PUBLISHED

    @property
    def models_path(self) -> Path:
        return self.folder / "models.npz"

    def years(self) -> list[int]:
        return sorted(int(folder.name) for folder in self.folder.glob("[12][0-9][0-9][0-9]"))

    def dates(self, year: int) -> list[dt.date]:
        dates = []
        with suppress(OSError):
            for name in sorted(os.listdir(self.folder / str(year))):  # noqa: PTH208
                with suppress(ValueError):
                    if (date := dt.date.fromisoformat(name)).year == year and name == str(date):
                        dates.append(date)
        return dates

    def dates_before(self, date: dt.date = dt.date.max) -> Iterator[dt.date]:
        """Newest first, and listed only as far as they are taken."""
        for year in reversed(self.years()):
            if year <= date.year:
                yield from (earlier for earlier in reversed(self.dates(year)) if earlier < date)

    def current(self) -> dt.date | None:
        """The day that the wall is on, or was on when it stopped."""
        with suppress(TypeError, ValueError):
            if self.day_folder(date := dt.date.fromisoformat(self.note("current"))).is_dir():
                return date
        return next(self.dates_before(), None)

    def today(self) -> dt.date:
        if date := self.current():
            return date
        raise NoSuchDay(f"There is no day in {self.folder.absolute()}. {WHERE_DAYS_ARE}")

    def heading(self, date: dt.date) -> store.Heading | None:
        """None for a day that is missing or cannot be read."""
        with suppress(store.Unreadable), store.reading(self.store_path(date)) as stored:
            return stored.heading() if stored else None
        return None

    def styles(self, dates: Iterable[dt.date]) -> dict[dt.date, DayStyle]:
        """The colours that each of these days ended with, for those that are stored."""
        found: dict[dt.date, DayStyle] = {}
        for year, days in groupby(dates, key=lambda date: date.year):
            stores = {date: self.store_path(date) for date in days}
            found |= year_index.styles(self.folder / f"{year}/colours.json", stores, self._style)
        return found

    def last_ink(self, before: dt.date) -> tuple[dt.date, str] | None:
        """The latest earlier day, and the ink that it ended with."""
        styles = filter(None, map(self._style, self.dates_before(before)))
        return next(((style.date, style.ink) for style in styles), None)

    @contextmanager
    def opened(self, date: dt.date) -> Iterator[store.Store]:
        with store.reading(self.store_path(date)) as stored:
            if stored is None:
                latest = next((other for other in self.dates_before() if other != date), None)
                hint = f"Its latest day is {latest}." if latest else WHERE_DAYS_ARE
                raise NoSuchDay(f"{date} is not in {self.folder.absolute()}. {hint}")
            yield stored

    def read(self, date: dt.date) -> Day:
        with self.opened(date) as stored:
            day = stored.day()
        return replace(day, moderation=self.moderation(date))

    def overview(self, date: dt.date) -> Overview:
        with self.opened(date) as stored:
            heading, arrivals, drawn = stored.heading(), stored.arrivals(), stored.verdicts(only_drawn=True)
        decided = self.moderation(date)
        for track_id in decided.withdrawn:
            arrivals.pop(track_id, None)
        return Overview(heading.style, arrivals, drawn, decided, heading.expired)

    def moderation(self, date: dt.date) -> Moderation:
        return moderation.read(self.day_folder(date))

    def withdraw(self, date: dt.date, track_id: int, undo: bool = False) -> None:
        """Take a track off the wall and out of all that is published, or put it back."""
        if (heading := self.heading(date)) and heading.expired:
            raise Problem(
                f"The tracks of {date} are no longer kept, so its picture and film cannot be made again. "
                f"To take them off the page, delete {self.published_folder(date)}."
            )
        if track_id not in self.moderation(date).withdrawn:
            overview = self.overview(date)
            drawn = (sketch.track_id for sketch in overview.drawings)
            if track_id not in {*overview.arrivals, *drawn, *overview.moderation.withdrawn}:  # someone may be quicker
                raise Problem(f"{date} has no track {track_id}. `leave-a-trace withdraw {date}` lists its drawings.")
        self._mark(date, moderation.withdrawal(track_id), not undo)

    def clear(self, date: dt.date, t: float | None = None) -> float | None:
        """Wipe the wall up to `t`, by default all that is recorded. Returns that time; None if the day is empty."""
        with self.opened(date) as stored:
            t = stored.heading().last_time if t is None else float(t)
        if t is not None:
            self._mark(date, moderation.clearing(t), True)
        return t

    def undo_clear(self, date: dt.date) -> None:
        """Take back the day's latest wipe."""
        if not (clears := self.moderation(date).clears):
            raise Problem(f"The wall was not cleared on {date}, so there is nothing to undo.")
        self._mark(date, moderation.clearing(clears[-1]), False)

    def revised(self) -> int | None:
        """Changes whenever a curator changes a day that is over."""
        with suppress(OSError):
            return (self.folder / REVISED).stat().st_mtime_ns
        return None

    def note(self, name: str) -> Any:
        """A small JSON value that can be done without: None if it is missing or damaged."""
        try:
            return json.loads((self.folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def write_note(self, name: str, value: Any) -> None:
        with replacing(self.folder / f"{name}.json") as draft:
            draft.write_text(json.dumps(value))

    def has_room_for_pictures(self) -> bool:
        disk = shutil.disk_usage(self.folder)
        return disk.free >= min(RESERVE_BYTES, disk.total / 10)

    def make_room(self) -> None:
        """Delete published files, oldest first, as far as needed. They can be made again from their tracks."""
        for date in reversed(list(self.dates_before())):
            if self.has_room_for_pictures():
                return
            if self.published_folder(date).is_dir() and (heading := self.heading(date)) and not heading.expired:
                shutil.rmtree(self.published_folder(date), ignore_errors=True)

    def _style(self, date: dt.date) -> DayStyle | None:
        return heading.style if (heading := self.heading(date)) else None

    def _mark(self, date: dt.date, name: str, present: bool) -> None:
        try:
            moderation.set_mark(self.day_folder(date), name, present)
            if date != self.current():
                (self.folder / REVISED).unlink(missing_ok=True)  # it may belong to another user
                (self.folder / REVISED).touch()
        except OSError as error:
            raise Problem(f"Cannot change {date} in {self.folder}: {error.strerror}. Check the disk.") from None
