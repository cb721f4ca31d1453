"""Outlines, in pixels or in metres. OpenCV works in float32, so each is measured from one of its own corners."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from installation.errors import Problem
from installation.model import Flags, Floats

GRID_SIDE = 32
SMALLEST_AREA = 1.0  # square metres


def as_points(points: ArrayLike) -> Floats:
    return np.asarray(points, float).reshape(-1, 2)


def clearance(outline: Floats, points: Floats) -> Floats:
    """How far points lie inside a polygon; negative outside."""
    polygon = (outline - outline[0]).astype(np.float32)
    return np.array([cv2.pointPolygonTest(polygon, point, True) for point in (points - outline[0]).tolist()])


def within(outline: Floats, points: Floats) -> Flags:
    return clearance(outline, points) >= 0


def hull(points: Floats) -> Floats:
    return points[cv2.convexHull((points - points[0]).astype(np.float32), returnPoints=False).ravel()]


def area_of(outline: Floats) -> float:
    return cv2.contourArea((outline - outline[0]).astype(np.float32))


def turns(outline: Floats) -> Floats:
    """At each corner: positive where the outline turns one way, negative for the other, and 0 where it runs on."""
    return _cross(outline - np.roll(outline, 1, axis=0), np.roll(outline, -1, axis=0) - outline)


def require_area(outline: Floats) -> None:
    """Refuse an outline that is no floor to walk on."""
    edges = np.roll(outline, -1, axis=0) - outline
    sides = _cross(edges[:, None], outline - outline[:, None])  # on which side of each edge each corner lies
    cuts = sides * np.roll(sides, -1, axis=1) < -1e-9  # whether one edge's line passes between another's ends
    for one, other in np.argwhere(cuts & cuts.T) + 1:
        raise Problem(
            f"The area's outline crosses itself, after its corners {one} and {other}. Give them in order round it."
        )
    if area_of(outline) < SMALLEST_AREA:
        raise Problem("The area covers less than a square metre. Give its corners in metres, and in order round it.")


def grid_over(outline: Floats) -> Floats:
    """Up to a thousand points, spread evenly inside a polygon."""
    shares = (np.mgrid[:GRID_SIDE, :GRID_SIDE].reshape(2, -1).T + 0.5) / GRID_SIDE
    points = outline.min(axis=0) + shares * np.ptp(outline, axis=0)
    return points[within(outline, points)]


def _cross(one: Floats, other: Floats) -> Floats:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
