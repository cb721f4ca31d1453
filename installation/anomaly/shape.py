"""The shape criteria of "leave a trace", section 7.2."""

import math
from typing import NamedTuple

import numpy as np

from installation.model import Floats

THINNEST = 0.01  # metres; keeps cMain finite for a ruled line or a single spot
MOST_RIM = 512  # points
_ANGLES = np.linspace(0, 2 * np.pi, 128, endpoint=False)
_COMPASS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class Shape(NamedTuple):
    n_points: int
    d_fit: float  # RMS distance from the fitted line
    dist: float  # length walked
    c_rect: float  # perimeter of the upright box
    c_main: float  # extent along the main axis over extent across it


class Outline:
    """Measures a line that arrives in parts. Of a long line it keeps only sums and the outermost points."""

    def __init__(self, start: Floats) -> None:
        self._origin = start  # sums of squares lose their precision far from zero
        self._rim = np.empty((0, 2))
        self._last = np.zeros((1, 2))
        self._count, self._dist = 0, 0.0
        self._sum, self._squares = np.zeros(2), np.zeros((2, 2))

    def add(self, xy: Floats) -> None:
        points = xy - self._origin
        if len(self._rim) > MOST_RIM:
            self._rim = self._rim[(self._rim @ _COMPASS).argmax(axis=0)]
        self._rim = np.concatenate([self._rim, points])
        self._dist += float(np.hypot(*(points - np.concatenate([self._last, points[:-1]])).T).sum())
        self._last = points[-1:]
        self._count += len(points)
        self._sum += points.sum(axis=0)
        self._squares += points.T @ points

    def shape(self) -> Shape:
        x, y = (self._sum / self._count).tolist()
        (xx, xy), (_, yy) = (self._squares / self._count).tolist()
        xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
        axis = math.atan2(2 * xy, xx - yy) / 2
        cos, sin = math.cos(axis), math.sin(axis)
        reach = np.array([[1, 0], [0, 1], [cos, sin], [-sin, cos]]) @ self._rim.T
        width, height, along, across = (reach.max(axis=1) - reach.min(axis=1)).tolist()
        variance_across = max((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy), 0)
        c_main = max(along, THINNEST) / max(across, THINNEST)
        return Shape(self._count, math.sqrt(variance_across), self._dist, 2 * (width + height), c_main)


def shape_of(xy: Floats) -> Shape:
    outline = Outline(xy[0])
    outline.add(xy)
    return outline.shape()
