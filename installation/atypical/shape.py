"""The shape criteria of "leave a trace", section 7.2."""

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from installation.model import Floats, Points

THINNEST = 0.01  # metres; keeps cMain finite for a ruled line or a single spot
MOST_RIM = 512  # points
DEGREE = 3  # of the smooth curve: enough for a bow or an S from door to door, and too few for a loop
_COMPASS = np.exp(2j * np.pi * np.arange(128) / 128)[:, None]


class Shape(NamedTuple):
    n_points: int
    d_fit: float  # RMS distance from the fitted line
    dist: float  # length walked
    c_rect: float  # perimeter of the upright box
    c_main: float  # extent along the main axis over extent across it


class ShapeMeter:
    """Measures a line that arrives in parts. Of a long line it keeps only sums and the outermost points."""

    def __init__(self, start: complex) -> None:
        self._origin = start  # sums of squares lose their precision far from zero
        self._rim: Points = np.zeros(1, complex)  # ends with the latest point
        self._count, self._dist = 0, 0.0
        self._sum = self._squares = self._norms = 0j

    def add(self, places: Points) -> None:
        if len(self._rim) > MOST_RIM:
            self._rim = self._rim[[*(_COMPASS * self._rim).real.argmax(axis=1), -1]]
        points, count = places - self._origin, len(places)
        self._rim = np.concatenate([self._rim, points])
        self._dist += float(np.abs(points - self._rim[-count - 1 : -1]).sum())
        self._count += count
        self._sum += complex(points.sum())
        self._squares += complex(points.dot(points))
        self._norms += complex(np.vdot(points, points))

    def shape(self) -> Shape:
        mean = self._sum / self._count
        variance = self._norms.real / self._count - abs(mean) ** 2
        # Its size is the variance along the main axis less that across it, and its angle is twice the axis's.
        elongation = self._squares / self._count - mean * mean
        turned = self._rim * cmath.rect(1, -cmath.phase(elongation) / 2)
        reach = np.array([self._rim.real, self._rim.imag, turned.real, turned.imag])
        width, height, along, across = (reach.max(axis=1) - reach.min(axis=1)).tolist()
        d_fit = math.sqrt(max(variance - abs(elongation), 0) / 2)
        return Shape(self._count, d_fit, self._dist, 2 * (width + height), max(along, THINNEST) / max(across, THINNEST))


def shape_of(places: Points) -> Shape:
    meter = ShapeMeter(places[0])
    meter.add(places)
    return meter.shape()


def d_curve(path: Floats) -> float | None:
    """The RMS distance of evenly spaced points from the polynomial curve that fits them best.

    Both x and y are polynomials of the distance walked, so the way that the path faces does not matter. A path with
    hardly more points than the curve has coefficients has no such distance.
    """
    if len(path) < 2 * (DEGREE + 1):
        return None
    curves, path = _curves(len(path)), path - path[0]
    off = path - curves @ (curves.T @ path)
    return math.sqrt(np.vdot(off, off) / len(path))


@lru_cache(maxsize=256)
def _curves(points: int) -> Floats:
    """Orthonormal polynomials, one in each column."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, points), DEGREE + 1)).Q
