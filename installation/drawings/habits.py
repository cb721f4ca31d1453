"""What everybody does here: a slalom round the day's stands is nobody's drawing.

The summed normality array cannot say so, since straight walks in all directions add up to any figure. So each recent
track that turned keeps an array of its own, and is a witness for a stretch only if it alone covers that stretch.
"""

from bisect import bisect, insort
from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter

import numpy as np

from installation.atypical.normality import RepeatingGrid, kernels, neighbours
from installation.atypical.resampling import Mark
from installation.model import Floats

RECENT_TRACKS = 200
WITNESSES = 20  # more than a party of friends who copy each other
CELL = 1.4  # metres; about as far apart as people pass the same stand
PACE = 1.5  # m/s; every mark is entered at this speed, so that only place and heading count
ONE_PASS = 2.0  # what walking once through a place adds to it; a scribble that passes more often is scaled down
TRODDEN = 0.1  # the least reading at which a witness has passed a mark on the same heading
COVERED = 0.85  # the share of a stretch's marks that a witness must have passed
SETTLING_SECONDS = 5.0  # by then the tracker has ended a track, so the wall and `analyse` hear the same witnesses
LONGEST_DELAY = 120.0  # seconds by which a piece of track may arrive late

_GRID = RepeatingGrid((0, 0), (CELL, CELL))
_ended = itemgetter(0)


class Witness:
    def __init__(self, marks: Sequence[Mark]) -> None:
        self._steps, self._lengths = _steps(marks), np.array([mark.length for mark in marks])
        # The box round the track tells the repeating grid's tiles apart.
        self._left, self._top = (self._steps[:2].min(axis=1) - 2 * CELL).tolist()
        self._right, self._bottom = (self._steps[:2].max(axis=1) + 2 * CELL).tolist()

    def was_near(self, place: complex) -> bool:
        return self._left <= place.real <= self._right and self._top <= place.imag <= self._bottom

    @cached_property
    def array(self) -> Floats:
        """Made when first heard, which on a day without stands is seldom."""
        array = kernels(_GRID.offsets(self._steps), self._lengths)
        return array / np.maximum(array.sum(axis=1, keepdims=True) / ONE_PASS, 1)


class Habits:
    def __init__(self) -> None:
        self._tracks: list[tuple[float, Witness | None]] = []  # by the time of their last point

    def add(self, ended: float, marks: Sequence[Mark]) -> None:
        """Note a track that has ended, with no marks if it hardly turned."""
        insort(self._tracks, (ended, Witness(marks) if marks else None), key=_ended)
        del self._tracks[: max(bisect(self._tracks, ended - LONGEST_DELAY, key=_ended) - RECENT_TRACKS, 0)]

    def excuse(self, stretch: Sequence[Mark]) -> bool:
        """Whether many recent visitors walked this stretch too, in either direction."""
        last = bisect(self._tracks, stretch[-1].t - SETTLING_SECONDS, key=_ended)
        recent = self._tracks[max(last - RECENT_TRACKS, 0) : last]
        witnesses = [witness for _, witness in recent if witness and witness.was_near(stretch[-1].place)]
        if len(witnesses) < WITNESSES:
            return False
        place, velocity = neighbours(_GRID.offsets(_steps(stretch)))
        near = np.flatnonzero(place.any(axis=1))
        at_marks = place[near].T @ np.array([witness.array[near] for witness in witnesses])
        both_ways = np.stack([velocity.T, velocity[::-1].T], axis=2)
        trodden = at_marks.transpose(1, 0, 2) @ both_ways >= TRODDEN
        return bool(np.count_nonzero(trodden.mean(axis=0).max(axis=1) >= COVERED) >= WITNESSES)


def _steps(marks: Sequence[Mark]) -> Floats:
    places, headings = np.array([mark.place for mark in marks]), np.array([mark.heading for mark in marks])
    return np.array([places.real, places.imag, PACE * np.cos(headings), PACE * np.sin(headings)])
