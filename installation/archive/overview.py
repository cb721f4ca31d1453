"""What pages and lists say about a day, without its points."""

import datetime as dt
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from installation.model import DayStyle, Figure, Moderation, Verdict, WallState, figures

QUARTER_HOUR = 900  # every time zone's hours begin on one

StateSpan = tuple[float, float, WallState]  # from, to, and what the wall was doing


@dataclass(frozen=True)
class ModeratedFigure(Figure):
    """One of the day's drawings, with what curators have decided about it."""

    withdrawn: bool
    approved: bool

    def is_public(self, needs_approval: bool) -> bool:
        return not self.withdrawn and (self.approved or not needs_approval)


@dataclass(frozen=True)
class Overview:
    style: DayStyle
    arrivals: Mapping[int, float]  # when each track began, without withdrawn ones
    verdicts: Mapping[int, Verdict]  # of the tracks that hold a drawing
    moderation: Moderation
    expired: bool  # retention has removed the tracks
    # By time. Between them the wall was off. A day that was stored by version 1 has none.
    states: tuple[StateSpan, ...] = ()

    @cached_property
    def drawings(self) -> list[ModeratedFigure]:
        """By time, and with the withdrawn ones, which only curators may see."""
        return [self._decided(figure) for figure in figures(self.verdicts)]

    def gallery(self, needs_approval: bool) -> list[ModeratedFigure]:
        """The drawings that anyone may see, by time."""
        return [each for each in self.drawings if each.is_public(needs_approval)]

    def figure(self, track_id: int, index: int) -> ModeratedFigure | None:
        """The drawing of that name. Either half names one that two have walked."""
        if track_id not in self.verdicts or not 0 <= index < len(self.verdicts[track_id].drawings):
            return None
        part = self.verdicts[track_id].drawings[index]
        return next((each for each in self.drawings if each.parts.get(track_id) == part), None)

    def by_hour(self, zone: dt.tzinfo) -> list[int]:
        """How many tracks began in each hour of the clock, 0 to 23."""
        counts = [0] * 24
        for quarter, count in Counter(t // QUARTER_HOUR for t in self.arrivals.values()).items():
            counts[dt.datetime.fromtimestamp(quarter * QUARTER_HOUR, zone).hour] += count
        return counts

    def _decided(self, figure: Figure) -> ModeratedFigure:
        walkers = {*figure.parts, *(part.partner for part in figure.parts.values())}  # an erased partner has no part
        withdrawn = not walkers.isdisjoint(self.moderation.withdrawn)
        approved = (figure.track_id, figure.index) in self.moderation.approved
        return ModeratedFigure(figure.track_id, figure.index, figure.parts, withdrawn, approved)
