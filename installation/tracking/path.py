"""The recent points of one visitor: those that have settled, and those that a repair may still replace."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from installation.model import Floats

SMOOTHING = 0.17  # seconds; takes out the sway of a gait and leaves the corners of a drawing
SHORTEST_PIECE = 0.12  # seconds; points settle a few at a time, which is cheaper for all who take them
LONGEST_HOOK = 0.7  # metres
MEMORY = 20.0  # of settled points, for a companion to inherit

Points = tuple[list[float], list[complex]]  # times, and places as x + iy


class Path:
    def __init__(self) -> None:
        self.t: list[float] = []
        self.places: list[complex] = []
        self._settled = 0  # how many of the points

    @property
    def settled_until(self) -> float:
        return self.t[self._settled - 1] if self._settled else -np.inf

    def place_at(self, t: float) -> complex:
        return self.places[min(bisect_left(self.t, t), len(self.t) - 1)]

    def between(self, start: float, end: float) -> Points:
        first, last = bisect_left(self.t, start), bisect_right(self.t, end)
        return self.t[first:last], self.places[first:last]

    def extend(self, points: Points, frame_times: Sequence[float]) -> None:
        """Add the points that are later than the last, with one on a straight line for each frame in between."""
        times, places = points
        first = bisect_right(times, self.t[-1]) if self.t else 0
        if self.t and first < len(times):
            since, last = self.t[-1], self.places[-1]
            for t in frame_times[bisect_right(frame_times, since) : bisect_left(frame_times, times[first])]:
                self.t.append(t)
                self.places.append(last + (places[first] - last) * (t - since) / (times[first] - since))
        self.t += times[first:]
        self.places += places[first:]

    def cut(self, after: float) -> Points:
        """Take off the unsettled points that are later than `after`."""
        kept = max(bisect_right(self.t, after), self._settled)
        tail = self.t[kept:], self.places[kept:]
        del self.t[kept:], self.places[kept:]
        return tail

    def prepend(self, points: Points) -> None:
        self.t[:0], self.places[:0] = points

    def drop_hook(self, until: float) -> None:
        """Drop a short start, made of guesses at where someone stood who was only partly in the picture."""
        count = min(bisect_right(self.t, until), len(self.t) - 1)
        if abs(self.places[count] - self.places[0]) < LONGEST_HOOK:
            del self.t[:count], self.places[:count]

    def forget(self, now: float) -> None:
        if self.t and self.t[0] < now - MEMORY - 1:
            old = min(bisect_left(self.t, now - MEMORY), len(self.t) - 1)
            del self.t[:old], self.places[:old]
            self._settled = max(self._settled - old, 0)

    def settle(self, until: float) -> tuple[Floats, Floats, int]:
        """The times and smoothed places of all unsettled points, and how many of them settle now."""
        first = self._settled
        if until - self.settled_until >= SHORTEST_PIECE:
            self._settled = max(first, bisect_right(self.t, until))
        places = np.array(self.places[first:], complex)
        if at := tuple(self.t[first : self._settled]):
            times, around = self.between(at[0] - 3 * SMOOTHING, at[-1] + 3 * SMOOTHING)
            places[: len(at)] = _smoothing(tuple(times), at) @ np.array(around, complex)
        return np.array(self.t[first:], float), places.view(float).reshape(-1, 2), len(at)


@lru_cache(maxsize=32)  # everybody's points have the same times
def _smoothing(times: tuple[float, ...], at: tuple[float, ...]) -> Floats:
    """Weights that fit a straight line to the points round each time, which unlike a mean keeps a track's ends."""
    lag = np.array(times) - np.array(at)[:, None]
    weight = np.exp(lag * lag * (-0.5 / SMOOTHING**2))
    moment = weight * lag
    weight *= (moment * lag).sum(axis=1, keepdims=True) + 1e-6 - moment.sum(axis=1, keepdims=True) * lag
    return np.asarray(weight / weight.sum(axis=1, keepdims=True))
