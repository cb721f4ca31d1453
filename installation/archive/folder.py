"""The archive: a folder for each year, and in it one for each day. No look-up visits more days than it needs."""

import datetime as dt
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from installation.archive import moderation, store, year_index
from installation.archive.overview import Overview
from installation.errors import Problem
from installation.files import replacing
from installation.formats.points import in_order, tracks_of
from installation.model import Day, DayStyle, Moderation, Span
from installation.scene.days import parse_date

STORE = "day.sqlite"
REVISED = "revised"  # an empty file, renewed whenever a curator changes a day that is over
UNSAVED = re.compile(rf"unsaved_(\d{{4}}-\d\d-\d\d)_(None|{moderation.TIME})_(\d+)")
MOST_WAITING = 50_000  # tracks: more than any day has
WHERE_DAYS_ARE = "Name the archive with --data or --site. The demo, footage and replays are recorded only with --data."
ROOM_FOR_TRACKS = 500_000_000  # pictures leave this much of the disk to tracks: over a year of real days


class NoSuchDay(Problem):
    pass


class NotSavedYet(NoSuchDay):
    def __init__(self, date: dt.date) -> None:
        super().__init__(
            f"The tracks of {date} wait for the disk, so they cannot be listed or drawn. "
            "You can still clear the wall, and withdraw a span of time."
        )


@dataclass(frozen=True)
class Unsaved:
    """How far the wall has got while the disk takes no tracks. Curators can withdraw and clear that far."""

    date: dt.date
    last_time: float | None
    highest_id: int


@dataclass(frozen=True)
class Archive:
    """Holds nothing open, so any thread or process may use one while the wall records."""

    folder: Path

    def day_folder(self, date: dt.date) -> Path:
        return self.folder / f"{date.year}/{date}"

    def store_path(self, date: dt.date) -> Path:
        return self.day_folder(date) / STORE

    def published_folder(self, date: dt.date) -> Path:
        return self.day_folder(date) / moderation.PUBLISHED

    @property
    def models_path(self) -> Path:
        return self.folder / "models.npz"

    def years(self) -> list[int]:
        return sorted(int(name) for name in _names_in(self.folder) if re.fullmatch("[12][0-9]{3}", name))

    def dates(self, year: int) -> list[dt.date]:
        dates = []
        for name in sorted(_names_in(self.folder / str(year))):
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
        if unsaved := self.unsaved():
            return unsaved.date
        with suppress(TypeError, ValueError, OSError):
            if self.day_folder(date := dt.date.fromisoformat(self.note("current"))).is_dir():
                return date
        return next(self.dates_before(), None)

    def resolve(self, typed: str) -> dt.date:
        """The day that someone means by `today`, or by a date such as 2027-01-04."""
        return parse_date(typed, self.today)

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
                if self.unsaved(date):
                    raise NotSavedYet(date)
                latest = next((other for other in self.dates_before() if other != date), None)
                hint = f"Its latest day is {latest}." if latest else WHERE_DAYS_ARE
                raise NoSuchDay(f"{date} is not in {self.folder.absolute()}. {hint}")
            yield stored

    def read(self, date: dt.date) -> Day:
        with self.opened(date) as stored:
            contents = stored.contents()
        decided = self.moderation(date)
        return contents.without(decided.erased).day(decided)  # a restored store may have them again

    def overview(self, date: dt.date) -> Overview:
        with self.opened(date) as stored:
            heading, arrivals = stored.heading(), stored.arrivals()
            drawn, states = stored.verdicts(only_drawn=True), stored.states()
        decided = self.moderation(date)
        for track_id in decided.withdrawn:
            arrivals.pop(track_id, None)
        return Overview(heading.style, arrivals, drawn, decided, heading.expired, states)

    def moderation(self, date: dt.date) -> Moderation:
        return moderation.outcome(moderation.marks_in(self.day_folder(date)))

    def withdraw(self, date: dt.date, track_id: int, undo: bool = False) -> None:
        """Take a track off the wall and out of all that is published, or put it back."""
        self._check_kept(date)
        decided = self.moderation(date)
        if undo and track_id in decided.erased:
            raise Problem(f"Track {track_id} of {date} is erased for good, and cannot be put back.")
        if track_id not in decided.withdrawn and track_id not in self._tracks_between(date, None):
            raise Problem(f"{date} has no track {track_id}. `leave-a-trace withdraw {date}` lists its drawings.")
        spans = (None, *decided.spans) if undo else (None,)
        self.decide(date, [moderation.withdrawal(track_id, span) for span in spans], not undo)

    def withdraw_span(self, date: dt.date, span: Span) -> int:
        """Withdraw everyone who was on the floor at any moment of `span`. Returns how many they are."""
        self._check_kept(date)
        track_ids = self._tracks_between(date, span) - self.moderation(date).erased
        self.decide(date, [moderation.withdrawal(track_id, span) for track_id in track_ids])
        return len(track_ids)

    def undo_span(self, date: dt.date, span: Span) -> None:
        """A track that is also withdrawn by itself, or by another span, stays withdrawn."""
        self._check_kept(date)
        self.decide(date, [moderation.withdrawal(id, span) for id in self.moderation(date).withdrawn], stand=False)

    def approve(self, date: dt.date, track_id: int, index: int, undo: bool = False) -> None:
        """Let a drawing into a gallery that `web.approval` holds back."""
        if not (figure := self.overview(date).figure(track_id, index)):
            raise Problem(f"Track {track_id} of {date} has no such drawing.")
        self.decide(date, [moderation.approval(figure.track_id, figure.index)], not undo)

    def clear(self, date: dt.date, t: float | None = None) -> float | None:
        """Wipe the wall up to `t`, by default all that is recorded. Returns that time; None if the day is empty."""
        if t is None:
            t = self.last_time(date)
        if t is not None:
            self.decide(date, [moderation.clearing(float(t))])
        return t

    def undo_clear(self, date: dt.date, t: float | None = None) -> None:
        """Take back the wipe at `t`, by default the day's latest, and a span that was withdrawn along with it."""
        if t is None and (t := max(self.moderation(date).clears, default=None)) is None:
            raise Problem(f"The wall was not cleared on {date}, so there is nothing to undo.")
        self.decide(date, [moderation.clearing(t)], stand=False)
        for span in self.moderation(date).spans:
            if span[1] == t:
                self.undo_span(date, span)

    def decide(self, date: dt.date, decisions: Iterable[str], stand: bool = True) -> None:
        try:
            self.day_folder(date).mkdir(parents=True, exist_ok=True)
            moderation.decide(self.day_folder(date), decisions, stand)
            if date != self.current():
                (self.folder / REVISED).unlink(missing_ok=True)  # it may belong to another user
                (self.folder / REVISED).touch()
        except OSError as error:
            raise Problem(f"Cannot change {date} in {self.folder}: {error.strerror}. Check the disk.") from None

    def last_time(self, date: dt.date) -> float | None:
        """Of the day's latest point, also if that still waits for the disk."""
        if unsaved := self.unsaved(date):
            return unsaved.last_time
        with self.opened(date) as stored:
            return stored.heading().last_time

    def remove(self, date: dt.date) -> None:
        shutil.rmtree(self.day_folder(date), ignore_errors=True)
        if not self.dates(date.year):
            shutil.rmtree(self.day_folder(date).parent, ignore_errors=True)

    def unsaved(self, date: dt.date | None = None) -> Unsaved | None:
        """What waits for the disk, of that day or of any."""
        for name in map(UNSAVED.fullmatch, _names_in(self.folder)):
            with suppress(ValueError):
                if name and (date is None or name[1] == str(date)):
                    last_time = None if name[2] == "None" else float(name[2])
                    return Unsaved(dt.date.fromisoformat(name[1]), last_time, int(name[3]))
        return None

    def note_unsaved(self, unsaved: Unsaved | None) -> None:
        """The note is the name of an empty file, which a full disk still takes."""
        with suppress(OSError):
            stale = set(self.folder.glob("unsaved_*"))
            if unsaved:
                (path := self.folder / f"unsaved_{unsaved.date}_{unsaved.last_time}_{unsaved.highest_id}").touch()
                stale.discard(path)
            for path in stale:
                path.unlink()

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
        return disk.free >= min(ROOM_FOR_TRACKS, disk.total / 10)

    def make_room(self) -> None:
        """Delete published files, oldest first, as far as needed. They can be made again from their tracks."""
        for date in reversed(list(self.dates_before())):
            if self.has_room_for_pictures():
                return
            if self.published_folder(date).is_dir() and (heading := self.heading(date)) and not heading.expired:
                shutil.rmtree(self.published_folder(date), ignore_errors=True)

    def _style(self, date: dt.date) -> DayStyle | None:
        return heading.style if (heading := self.heading(date)) else None

    def _check_kept(self, date: dt.date) -> None:
        if (heading := self.heading(date)) and heading.expired:
            raise Problem(
                f"The tracks of {date} are no longer kept, so its picture and film cannot be made again. "
                f"To take them off the page, delete {self.published_folder(date)}."
            )

    def _tracks_between(self, date: dt.date, span: Span | None) -> set[int]:
        """Without a span, all of them. Of tracks that wait for the disk only the ids are known, so they all count."""
        waiting = self.unsaved(date)
        found, highest_id, last_time = set[int](), 0, None
        if not waiting or self.heading(date):
            with self.opened(date) as stored:
                highest_id, last_time = (heading := stored.heading()).highest_id, heading.last_time
                if span:
                    tracks = tracks_of(in_order(stored.points(*store.Block)))
                    found = {track.id for track in tracks if track.t[0] <= span[1] and span[0] <= track.t[-1]}
                else:
                    found = {*stored.arrivals(), *stored.verdicts(only_drawn=True)}
        if waiting and not (span and last_time and span[1] < last_time):
            found.update(range(max(highest_id, waiting.highest_id - MOST_WAITING) + 1, waiting.highest_id + 1))
        return found


def _names_in(folder: Path) -> list[str]:
    """Empty if it cannot be listed, for the wall must go on. The recorder reports a failing disk."""
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208
    return []
