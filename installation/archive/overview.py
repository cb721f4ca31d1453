"""What pages and lists say about a day, without its points."""

import datetime as dt
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from installation.model import DayStyle, Drawing, Moderation

QUARTER_HOUR = 900  # every time zone's hours begin on one


@dataclass(frozen=True)
class Sketch:
    """One of the day's drawings."""

    track_id: int
    index: int  # among the track's drawings
    drawing: Drawing
    withdrawn: bool


@dataclass(frozen=True)
class Overview:
    style: DayStyle
    arrivals: Mapping[int, float]  # when each track began, without withdrawn ones
    drawings: tuple[Sketch, ...]  # by time, with withdrawn ones, which only curators may see
    moderation: Moderation
    expired: bool  # retention has removed the tracks

    def by_hour(self, zone: dt.tzinfo) -> list[int]:
        """How many tracks began in each hour of the clock, 0 to 23."""
        counts = [0] * 24
        for quarter, count in Counter(t // QUARTER_HOUR for t in self.arrivals.values()).items():
            counts[dt.datetime.fromtimestamp(quarter * QUARTER_HOUR, zone).hour] += count
        return counts
