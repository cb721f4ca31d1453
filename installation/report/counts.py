"""How many came in each hour and on each day, and whether the wall could see them."""

import csv
import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from installation.archive.overview import QUARTER_HOUR, Overview
from installation.config import CalendarSettings
from installation.files import replacing
from installation.formats.points import FIRST_UNIX_TIME
from installation.model import WallState
from installation.scene.days import ONE_DAY, start_of

SLACK = 60.0  # seconds of an hour; a restart leaves it seen

# "unknown" is for a track file or an old day, neither of which says when the camera worked.
CountStatus = Literal["seen", "partly seen", "not seen", "closed", "unknown", "no record"]


@dataclass(frozen=True)
class Count:
    """Of an hour or a day. Where the wall could not see, there is no count, rather than one of zero."""

    visitors: int | None
    drawings: int | None
    minutes_seen: int | None
    status: CountStatus


@dataclass(frozen=True)
class DayCount:
    date: dt.date
    whole: Count
    hours: Sequence[tuple[int, Count]]  # by the clock, from the reset on; 23 or 25 when the clocks change

    @property
    def label(self) -> str:
        """Tracks from footage have no date, and count from second 0."""
        days = (self.date - dt.date(1970, 1, 1)).days
        return str(self.date) if days * ONE_DAY.total_seconds() > FIRST_UNIX_TIME else f"day {days + 1}"


def count_day(date: dt.date, overview: Overview | None, calendar: CalendarSettings) -> DayCount:
    """`overview` is None for a day that the archive lacks."""
    start, end = start_of(date, calendar), start_of(date + ONE_DAY, calendar)
    quarters = np.arange(start // QUARTER_HOUR + 1, end / QUARTER_HOUR) * QUARTER_HOUR
    begins = [start, *(t for t in quarters.tolist() if not dt.datetime.fromtimestamp(t, calendar.zone).minute)]
    names = [dt.datetime.fromtimestamp(t, calendar.zone).hour for t in begins]
    if overview is None or overview.expired:
        nothing = Count(None, None, None, "no record")
        return DayCount(date, nothing, [(name, nothing) for name in names])

    def per_hour(times: Iterable[float]) -> list[int]:  # what a wrong clock put outside the day counts at its ends
        return np.bincount(np.searchsorted(begins[1:], list(times), "right"), minlength=len(begins)).tolist()

    def count(visitors: int, drawings: int, first: float, last: float) -> Count:
        if not overview.states:
            return Count(visitors, drawings, None, "unknown")
        seen, closed = (_seconds(overview, state, first, last) for state in ("live", "resting"))
        all_accounted_for = seen + closed > last - first - SLACK
        if not seen and not visitors:
            return Count(None, None, 0, "closed" if all_accounted_for else "not seen")
        return Count(visitors, drawings, round(seen / 60), "seen" if all_accounted_for else "partly seen")

    visitors = per_hour(overview.arrivals.values())
    drawings = per_hour(drawing.t_start for drawing in overview.gallery(needs_approval=False))
    hours = list(map(count, visitors, drawings, begins, [*begins[1:], end]))
    return DayCount(date, count(sum(visitors), sum(drawings), start, end), list(zip(names, hours, strict=True)))


def write_counts(days: Sequence[DayCount], folder: Path) -> None:
    names = ["visitors", "drawings", "minutes_seen", "status"]
    by_hour = ([day.label, hour, *vars(count).values()] for day in days for hour, count in day.hours)
    _write(folder / "days.csv", ["date", *names], ([day.label, *vars(day.whole).values()] for day in days))
    _write(folder / "hours.csv", ["date", "hour", *names], by_hour)


def _seconds(overview: Overview, state: WallState, first: float, last: float) -> float:
    return sum(max(min(end, last) - max(start, first), 0) for start, end, its in overview.states if its == state)


def _write(path: Path, header: list[str], rows: Iterable[list[object]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
