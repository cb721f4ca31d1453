"""The normality array of "leave a trace", section 7.3: how often people have moved like this, here.

A track is atypical if its normality lies below a threshold, which follows the normality of the latest tracks.
"""

import math
from collections import deque
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from installation.config import DrawingSettings
from installation.model import Floats, Floor

CELLS = (10, 10, 5, 5)  # x, y, velocity x, velocity y
SIGMAS = (1, 1, 0.5, 0.5)  # in cells
STEP_SECONDS = 0.5
TOP_SPEED = 2.0
SMALLEST_CELL = 1.0  # metres; finer cells would tell apart people who walk side by side
RING_TRACKS = 500
PLACES, VELOCITIES = CELLS[0] * CELLS[1], CELLS[2] * CELLS[3]

FEWEST_TRACKS = 30  # with fewer, nothing is normal yet, so nothing is atypical
FIRST_TRACKS = 20  # these met an almost empty array, so their values say nothing about the place
BINS = 40
CLEARLY_RARE = 0.8  # of the median; where all walk alike, the lowest tenth is no different from the rest
RENEWAL_TRACKS = 10  # fewer new tracks hardly move the threshold

# The four axes laid end to end, so that one operation gives the weights along all of them.
_AXIS = np.repeat(np.arange(4), CELLS)
_NODE = np.concatenate([np.arange(float(cells)) for cells in CELLS])[:, None]
_FALL = -1 / np.square(np.repeat(SIGMAS, CELLS))[:, None]
_LAST = np.array(CELLS)[:, None] - 1.0
_X, _Y, _VX, _VY = (slice(end - cells, end) for cells, end in zip(CELLS, accumulate(CELLS), strict=True))


class NormalityGrid:
    """Lays the array over a floor. An array has the shape (PLACES, VELOCITIES)."""

    def __init__(self, corner: ArrayLike, cell: ArrayLike) -> None:
        self._low = np.append(corner, [-TOP_SPEED, -TOP_SPEED])[:, None]
        self._cell = np.append(cell, 2 * TOP_SPEED / _LAST[2:])[:, None]

    @staticmethod
    def over(floor: Floor) -> "NormalityGrid":
        low, high = np.min(floor.outline, axis=0), np.max(floor.outline, axis=0)
        cell = np.maximum((high - low) / _LAST[:2, 0], SMALLEST_CELL)
        return NormalityGrid((low + high - cell * _LAST[:2, 0]) / 2, cell)

    def offsets(self, steps: Floats) -> Floats:
        """In cells, from each node of each axis to each step. `steps` has the rows x, y, vx and vy."""
        return np.minimum(np.maximum((steps - self._low) / self._cell, 0), _LAST).take(_AXIS, axis=0) - _NODE


class RepeatingGrid(NormalityGrid):
    """Tiles any floor with one array, so that the cells stay small in a large hall."""

    def offsets(self, steps: Floats) -> Floats:
        offsets = ((steps - self._low) / self._cell).take(_AXIS, axis=0) - _NODE
        places = offsets[: _Y.stop]
        places -= CELLS[0] * np.rint(places / CELLS[0])
        return offsets


def kernels(offsets: Floats, weights: Floats) -> Floats:
    """Equation 1: the array that holds just these steps."""
    place, velocity = _paired(np.exp(np.square(offsets) * _FALL))
    return place.dot((velocity * weights).T)


def neighbours(offsets: Floats) -> tuple[Floats, Floats]:
    """The multilinear weights of the places and of the velocities, with a column for each step."""
    return _paired(np.maximum(1 - np.abs(offsets), 0))


def _paired(along: Floats) -> tuple[Floats, Floats]:
    return (along[_X, None] * along[_Y]).reshape(PLACES, -1), (along[_VX, None] * along[_VY]).reshape(VELOCITIES, -1)


class Footprint:
    """What one track adds to the array, and where it reads it. Its size does not grow with the track."""

    def __init__(self, grid: NormalityGrid) -> None:
        self._grid = grid
        self._unfinished = self._last = np.empty((3, 0))  # like all points here, with the rows t, x and y
        self.steps = 0
        self.kernels = np.zeros((PLACES, VELOCITIES))
        self.reading = np.zeros((PLACES, VELOCITIES))

    def add(self, t: Floats, xy: Floats, finished: bool) -> None:
        """Each half second of the clock becomes one position, once it is over."""
        points = np.concatenate([self._unfinished, np.concatenate([t[None], xy.T])], axis=1)
        tick = np.floor(points[0] / STEP_SECONDS)
        (edges,) = np.concatenate([[True], tick[1:] != tick[:-1], [finished]]).nonzero()
        self._unfinished = points[:, edges[-1] :]
        means = np.add.reduceat(points[:, : edges[-1]], edges[:-1], axis=1) / (edges[1:] - edges[:-1])
        means = np.concatenate([self._last, means], axis=1)
        self._last = means[:, -1:]
        moves = means[:, 1:] - means[:, :-1]
        velocity = moves[1:] / np.maximum(moves[0], 1e-6)
        offsets = self._grid.offsets(np.concatenate([means[1:, 1:] - moves[1:] / 2, velocity]))
        self.kernels += kernels(offsets, np.minimum(np.hypot(velocity[0], velocity[1]), TOP_SPEED))
        place, pace = neighbours(offsets)
        self.reading += place.dot(pace.T)
        self.steps += moves.shape[1]


class NormalityArray:
    """The sum of the latest tracks' kernels. The oldest track leaves by subtraction."""

    def __init__(self) -> None:
        self.values = np.zeros((PLACES, VELOCITIES))
        self._ring: deque[Floats] = deque(maxlen=RING_TRACKS)

    def __len__(self) -> int:
        return len(self._ring)

    def add(self, footprint: Footprint) -> None:
        if len(self._ring) == self._ring.maxlen:
            self.values -= self._ring[0]
            np.maximum(self.values, 0, out=self.values)  # rounding leaves a residue
        self._ring.append(footprint.kernels)
        self.values += footprint.kernels

    def normality(self, footprint: Footprint) -> float:
        """The mean of the array over a track's steps, per track in the ring."""
        return float(np.vdot(self.values, footprint.reading)) / max(footprint.steps * len(self), 1)


class Threshold:
    """Follows the normality of the latest tracks."""

    def __init__(self) -> None:
        self._latest: deque[float] = deque(maxlen=RING_TRACKS)
        self._new: list[float] = []
        self._seen = 0
        self._known: tuple[DrawingSettings, float] | None = None

    def add(self, normality: float) -> None:
        self._seen += 1
        if self._seen > FIRST_TRACKS:
            self._new.append(normality)
        if len(self._new) == RENEWAL_TRACKS:
            self._latest.extend(self._new)
            self._new, self._known = [], None

    def value(self, settings: DrawingSettings) -> float:
        if self._known is None or self._known[0] is not settings:
            self._known = settings, threshold(np.array(self._latest), settings)
        return self._known[1]


def threshold(normalities: Floats, settings: DrawingSettings) -> float:
    """The value below which a track is atypical: minus infinity while there are too few."""
    if len(normalities) < FEWEST_TRACKS:
        return -math.inf
    share = settings.atypical_percent / 100
    ordered = np.sort(normalities)
    if settings.atypical_threshold == "percentage":
        return float(ordered[int(share * len(ordered))])
    return _gap(ordered, share)


def _gap(ordered: Floats, share: float) -> float:
    """The histogram's emptiest place, weighted by a function that peaks where `share` of the tracks lie below."""
    median = ordered[len(ordered) // 2]
    width = 2 * median / BINS
    places = width * np.arange(1, int(CLEARLY_RARE * BINS / 2) + 1)
    below, before, after = np.searchsorted(ordered, [places, places - width, places + width])
    crowding = (after - before) / (len(ordered) * 2 / BINS)
    merit = np.exp(-np.square(below / len(ordered) / share - 1)) / (1 + crowding)
    best = places[merit == merit.max()]
    return float(best[len(best) // 2])
