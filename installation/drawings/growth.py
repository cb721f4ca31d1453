"""How far a drawing reaches once it is recognised."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from installation.atypical.resampling import Mark
from installation.model import Span

THINNEST_TURNING = 0.33  # of the drawing's own turning for each metre; what turns less is the way in or out
DEEPEST_DEBT = 3.0  # radians of such turning that may be owed before the drawing is over
AWAY, AWAY_SHARE = 3.5, 0.7  # it is also over this far outside its box, in metres or as a share of its size
CLOSED = 0.6  # metres from its start, at which a figure is closed even without a last corner
CROSSING = 0.3  # metres between two marks where a track crosses itself
LONGEST_SIDE = 1.3  # in sizes of the drawing: a straight stroke of it, such as the way in or the middle of an eight
OPEN_SHARE = 0.25  # a figure is open while its ends are this share of its size apart
LONGEST_BREAK = 30.0  # seconds; what is drawn after a longer break is another drawing
PARTING = 2.0  # metres beyond a crossing; a pen that has not turned again by then was on its way out
END_DELAY = 0.25  # seconds; a turn goes on showing for two marks and the pen's smoothing
SPOT = 0.5  # metres
MILLING = 3.0  # times the usual time for crossing a spot
PACE_MARKS = 24  # the latest ones, which give the visitor's usual pace
PEN_DELAY = 0.5  # seconds by which the pen trails a walker; without it, a heart would stay open at its tip


class Growth:
    def __init__(self, way_in: Sequence[Mark], stretch: Sequence[Mark], turning: float) -> None:
        self.turning = self.length = 0.0
        self._start = way_in[-1] if way_in else stretch[0]  # a turn shows one mark after it is walked
        self._way_in = list(way_in)
        self._left = self._right = self._start.place.real
        self._top = self._bottom = self._start.place.imag
        self._take(stretch, turning)

    def resumes(self, between: Sequence[Mark], stretch: Sequence[Mark], turning: float) -> bool:
        """Go on with a newly recognised stretch, if only a stroke of the same figure lies between."""
        stroke = max(AWAY, LONGEST_SIDE * max(self.size, *(_apart(stretch[0], mark) for mark in stretch)))
        if sum(mark.length for mark in between) > stroke or stretch[0].t - self._end.t > LONGEST_BREAK:
            return False
        self._take([*between, *stretch], turning)
        return True

    def _take(self, marks: Sequence[Mark], turning: float) -> None:
        self.over = False
        self.turning += turning
        self.length += sum(mark.length for mark in marks)
        self._end: Mark = marks[-1]
        self._latest = deque(marks, maxlen=PACE_MARKS)
        self._until = self._drawn_until()
        self._crossing: tuple[Mark, Mark] | None = None
        self._turning_since = self._length_since = 0.0
        for mark in marks:
            self._enclose(mark)

    @property
    def span(self) -> Span:
        return self._start.t, max(self._until, self._start.t)

    @property
    def size(self) -> float:
        return max(self._right - self._left, self._bottom - self._top)

    def __str__(self) -> str:
        return f"{self.size:.1f} m across, turning {math.degrees(self.turning):.0f} degrees in {self.length:.0f} m"

    def follow(self, mark: Mark, turn: float) -> bool:
        """Take the next mark, and say whether the drawing has grown."""
        before = self._latest[-1]
        self._latest.append(mark)
        self._turning_since += turn
        self._length_since += mark.length
        credit = self._turning_since - THINNEST_TURNING * self.turning / self.length * self._length_since
        x, y = mark.place.real, mark.place.imag
        outside = max(self._left - x, x - self._right, self._top - y, y - self._bottom)
        self.over = credit < -DEEPEST_DEBT or outside > max(AWAY, AWAY_SHARE * self.size)
        closes = _apart(self._start, mark) < min(CLOSED, _apart(self._start, before))
        if closes:
            self._way_in = []
        grows = not self.over and (credit > 0 or closes)
        if grows:
            self.turning += max(self._turning_since, 0)
            self.length += self._length_since
            self._turning_since = self._length_since = 0.0
            self._end, self._until = mark, max(self._until, self._drawn_until())
            self._enclose(mark)
        return self._close_at_crossing(mark) or grows

    def _drawn_until(self) -> float:
        """When the turn that the latest mark shows was walked. Milling about on the last spot is no drawing."""
        *earlier, last = list(self._latest)[:-2] or [self._latest[0]]
        arrival = next((mark for mark in reversed(earlier) if _apart(mark, last) > SPOT), None)
        if arrival is None:
            return last.t - END_DELAY
        usual = SPOT * median((after.t - before.t) / after.length for before, after in pairwise(self._latest))
        return arrival.t + usual if last.t - arrival.t > MILLING * usual else last.t - END_DELAY

    def _close_at_crossing(self, mark: Mark) -> bool:
        """A heart that is walked in and out along its straight sides begins and ends where the track crosses itself."""
        if self._crossing is None:
            self._crossing = (crossed, mark) if (crossed := self._crossed(mark)) else None
            return False
        crossed, crossing = self._crossing
        if self._end.t > crossing.t and _apart(self._end, crossing) > PARTING / 2:
            self._crossing = None
        elif self.over or _apart(crossing, mark) > PARTING:
            self._start, self._until = crossed, max(self._until, crossing.t - END_DELAY)
            self._crossing, self._way_in = None, []
            self._enclose(crossed)
            return True
        return False

    def _crossed(self, mark: Mark) -> Mark | None:
        if _apart(self._start, self._end) < OPEN_SHARE * self.size:
            return None
        left = LONGEST_SIDE * self.size
        for earlier in reversed(self._way_in):
            if _apart(earlier, mark) < CROSSING:
                return replace(earlier, t=max(earlier.t - PEN_DELAY, self._way_in[0].t))
            if (left := left - earlier.length) < 0:
                break
        return None

    def _enclose(self, mark: Mark) -> None:
        x, y = mark.place.real, mark.place.imag
        self._left, self._right = min(self._left, x), max(self._right, x)
        self._top, self._bottom = min(self._top, y), max(self._bottom, y)


def _apart(one: Mark, other: Mark) -> float:
    return abs(one.place - other.place)
