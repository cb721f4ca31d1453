"""The normality array of "leave a trace", section 7.3: how often people have moved like this, here."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from installation.model import Floats, Floor

CELLS = (10, 10, 5, 5)  # x, y, velocity x, velocity y
SIGMAS = (1, 1, 0.5, 0.5)  # in cells
STEP_SECONDS = 0.5
TOP_SPEED = 2.0
SMALLEST_CELL = 1.0  # metres; finer cells would tell apart people who walk side by side
RING_TRACKS = 500
PLACES, VELOCITIES = CELLS[0] * CELLS[1], CELLS[2] * CELLS[3]

# The four axes laid end to end, so that one operation gives the weights along all of them.
_AXIS = np.repeat(np.arange(4), CELLS)
_NODE = np.concatenate([np.arange(cells) for cells in CELLS])
_LAST = np.array(CELLS) - 1.0
_SIGMA = np.repeat(SIGMAS, CELLS)
_X, _VX = np.divmod(np.arange(PLACES), CELLS[1]), np.divmod(np.arange(VELOCITIES), CELLS[3])
_FIRST = np.concatenate([_X[0], _VX[0] + CELLS[0] + CELLS[1]])
_SECOND = np.concatenate([_X[1] + CELLS[0], _VX[1] + CELLS[0] + CELLS[1] + CELLS[2]])


class Grid:
    """Lays the array over a floor. Steps are rows of x, y, vx, vy; an array has the shape (PLACES, VELOCITIES)."""

    def __init__(self, corner: ArrayLike, cell: ArrayLike) -> None:
        self._low = np.append(corner, [-TOP_SPEED, -TOP_SPEED])
        self._cell = np.append(cell, 2 * TOP_SPEED / _LAST[2:])

    @staticmethod
    def over(floor: Floor) -> "Grid":
        low, high = np.min(floor.outline, axis=0), np.max(floor.outline, axis=0)
        cell = np.maximum((high - low) / _LAST[:2], SMALLEST_CELL)
        return Grid((low + high - cell * _LAST[:2]) / 2, cell)

    def kernels(self, steps: Floats, weights: Floats) -> Floats:
        """Equation 1: the array that holds just these steps."""
        place, velocity = _paired(np.exp(-np.square(self._offsets(steps) / _SIGMA)))
        return place.T @ (velocity * weights[:, None])

    def neighbours(self, steps: Floats) -> tuple[Floats, Floats]:
        """Each step's multilinear weights for the places and the velocities around it."""
        return _paired(np.maximum(1 - np.abs(self._offsets(steps)), 0))

    def _offsets(self, steps: Floats) -> Floats:
        return np.minimum(np.maximum((steps - self._low) / self._cell, 0), _LAST)[:, _AXIS] - _NODE


class RepeatingGrid(Grid):
    """Tiles any floor with one array, so that the cells stay small in a large hall."""

    def _offsets(self, steps: Floats) -> Floats:
        offsets = ((steps - self._low) / self._cell)[:, _AXIS] - _NODE
        places = offsets[:, : CELLS[0] + CELLS[1]]
        places -= CELLS[0] * np.round(places / CELLS[0])
        return offsets


def _paired(along_axes: Floats) -> tuple[Floats, Floats]:
    both = along_axes[:, _FIRST] * along_axes[:, _SECOND]
    return both[:, :PLACES], both[:, PLACES:]


class Footprint:
    """What one track adds to the array, and where it reads it. Its size does not grow with the track."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._last: Floats | None = None
        self._unfinished = np.empty((0, 3))
        self.steps = 0
        self.kernels = np.zeros((PLACES, VELOCITIES))
        self.reading = np.zeros((PLACES, VELOCITIES))

    def add(self, points: Floats, finished: bool) -> None:
        """Take rows of t, x, y. Each half second of the clock becomes one position, once it is over."""
        points = np.concatenate([self._unfinished, points])
        tick = points[:, 0] // STEP_SECONDS
        edges = np.flatnonzero(np.concatenate([[True], tick[1:] != tick[:-1], [finished]]))
        self._unfinished = points[edges[-1] :]
        if len(edges) == 1:
            return
        means = np.add.reduceat(points[: edges[-1]], edges[:-1]) / (edges[1:] - edges[:-1])[:, None]
        if self._last is not None:
            means = np.concatenate([self._last, means])
        self._last = means[-1:]
        moves = means[1:] - means[:-1]
        velocity = moves[:, 1:] / np.maximum(moves[:, :1], 1e-6)
        steps = np.concatenate([means[1:, 1:] - moves[:, 1:] / 2, velocity], axis=1)
        self.kernels += self._grid.kernels(steps, np.minimum(np.hypot(*velocity.T), TOP_SPEED))
        place, pace = self._grid.neighbours(steps)
        self.reading += place.T @ pace
        self.steps += len(steps)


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
