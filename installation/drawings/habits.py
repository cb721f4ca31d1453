"""What everybody does here: a slalom round the day's stands is nobody's drawing.

The summed normality array cannot say so, since straight walks in all directions add up to any figure. So each recent
track that turned keeps an array of its own, and is a precedent for a stretch only if it alone covers that stretch.

No obstacle makes people walk a heart, however many do. Half a heart may pass for a loop, so it is the precedents, which
have been walked to their ends, that say whether the habit is a mere route.
"""

from bisect import bisect, insort
from functools import cached_property
from itertools import compress
from operator import itemgetter
from statistics import median

import numpy as np

from installation.atypical.normality import RepeatingGrid, kernels, neighbours
from installation.atypical.resampling import SPACING, Marks
from installation.drawings.recogniser import WINDOW, recognise
from installation.model import Floats, Points

RECENT_TRACKS = 200
PRECEDENTS = 20  # more than a party of friends who copy each other
CELL = 1.4  # metres; about as far apart as people pass the same stand
PACE = 1.5  # m/s; every mark is entered at this speed, so that only place and heading count
ONE_PASS = 2.0  # what walking once through a place adds to it; a scribble that passes more often is scaled down
TRODDEN = 0.1  # the least reading at which a precedent has passed a mark on the same heading
COVERED = 0.85  # the share of a stretch's marks that a precedent must have passed
ROUTE = -0.7  # log-odds; hearts lie below and circles above, however they are entered
SETTLING_SECONDS = 5.0  # by then the tracker has ended a track, so the wall and `analyse` know the same precedents
LONGEST_DELAY = 120.0  # seconds by which a piece of track may arrive late

_GRID = RepeatingGrid((0, 0), (CELL, CELL))
_ended = itemgetter(0)


class Precedent:
    def __init__(self, marks: Marks) -> None:
        self._steps, self._last_marks = _steps(marks.places), marks.part(slice(-WINDOW, None))
        # The box round the track tells the repeating grid's tiles apart.
        self._left, self._top = (self._steps[:2].min(axis=1) - 2 * CELL).tolist()
        self._right, self._bottom = (self._steps[:2].max(axis=1) + 2 * CELL).tolist()

    def was_near(self, place: complex) -> bool:
        return self._left <= place.real <= self._right and self._top <= place.imag <= self._bottom

    @cached_property
    def array(self) -> Floats:
        """Made when first needed, which on a day without stands is seldom."""
        array = kernels(_GRID.offsets(self._steps), np.full(self._steps.shape[1], SPACING))
        return array / np.maximum(array.sum(axis=1, keepdims=True) / ONE_PASS, 1)

    @cached_property
    def route(self) -> float:
        """The log-odds that obstacles could have caused its figure."""
        opinion = recognise(self._last_marks)
        return float(np.average(opinion.route, weights=np.exp(-np.logaddexp(0, -opinion.drawn, dtype=float))))


class Habits:
    def __init__(self) -> None:
        self._tracks: list[tuple[float, Precedent | None]] = []  # by the time of their last point

    def add(self, ended: float, marks: Marks | None) -> None:
        """Note a track that has ended, with no marks if it hardly turned."""
        insort(self._tracks, (ended, Precedent(marks) if marks else None), key=_ended)
        del self._tracks[: max(bisect(self._tracks, ended - LONGEST_DELAY, key=_ended) - RECENT_TRACKS, 0)]

    def excuse(self, stretch: Marks) -> bool:
        """Whether many recent visitors walked this stretch too, in either direction, as part of a mere route."""
        last = bisect(self._tracks, stretch.t[-1] - SETTLING_SECONDS, key=_ended)
        recent = self._tracks[max(last - RECENT_TRACKS, 0) : last]
        precedents = [precedent for _, precedent in recent if precedent and precedent.was_near(stretch.places[-1])]
        if len(precedents) < PRECEDENTS:
            return False
        place, velocity = neighbours(_GRID.offsets(_steps(stretch.places)))
        near = np.flatnonzero(place.any(axis=1))
        at_marks = place[near].T @ np.array([precedent.array[near] for precedent in precedents])
        both_ways = np.stack([velocity.T, velocity[::-1].T], axis=2)
        trodden = at_marks.transpose(1, 0, 2) @ both_ways >= TRODDEN
        alike = list(compress(precedents, trodden.mean(axis=0).max(axis=1) >= COVERED))
        return len(alike) >= PRECEDENTS and median(precedent.route for precedent in alike) > ROUTE


def _steps(places: Points) -> Floats:
    velocity = PACE * np.exp(1j * np.angle(np.diff(places)))
    return np.array([places[1:].real, places[1:].imag, velocity.real, velocity.imag])
