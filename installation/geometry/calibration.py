"""Calibrating the floor: from what a technician measures to floor points, and how well they fit the picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from installation.config import Point
from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.geometry.polygons import SMALLEST_AREA, area_of, as_points, hull, turns
from installation.geometry.projection import Projection
from installation.model import Floats, Size

# Errors beyond both of these are a slip of the hand or of the tape, not an inexact click or an uncorrected lens.
WORST_ERROR, WORST_ERROR_PER_SPAN = 0.3, 0.03
TAPE_ERROR, TAPE_ERROR_PER_LENGTH = 0.1, 0.02
MOST_POINTS = 200
COARSEST_PIXEL = 0.25  # half a person's width; beyond it, the points were typed in centimetres


@dataclass(frozen=True, eq=False)
class FloorFit:
    projection: Projection
    errors_cm: tuple[float, ...]  # for each point, from where it was measured to where the fit puts it
    cm_per_pixel: float | None  # at the point that the camera sees worst; another system's tracker has no pixels

    @property
    def rms_cm(self) -> float:
        return float(np.sqrt(np.mean(np.square(self.errors_cm))))

    @property
    def summary(self) -> str:
        pixel = f" One pixel covers up to {self.cm_per_pixel:.1f} cm." if self.cm_per_pixel else ""
        if len(self.errors_cm) == 4:
            judge = "the metre grid" if self.cm_per_pixel else "a walk along the floor's edge"
            return f"The error is 0 cm, as it always is with four points, so judge the fit by {judge}.{pixel}"
        worst = int(np.argmax(self.errors_cm))
        return (
            f"The {len(self.errors_cm)} points fit with an error of {self.rms_cm:.1f} cm (root mean square); "
            f"the worst is point {worst + 1}, at {self.errors_cm[worst]:.1f} cm.{pixel}"
        )


def fit_floor(
    image_points: ArrayLike, floor_points: ArrayLike, lens: Lens | None = None, in_pixels: bool = True
) -> FloorFit:
    """Fit floor points to their image points, or refuse them with the reason."""
    pixels, metres = as_points(image_points), as_points(floor_points)
    if not 4 <= len(pixels) <= MOST_POINTS:
        raise Problem(f"The floor needs 4 to {MOST_POINTS} points, each in pixels and in metres; it has {len(pixels)}.")
    projection = Projection.fit(pixels, metres, lens)
    errors = _errors(projection, pixels, metres)
    tolerance = max(WORST_ERROR, WORST_ERROR_PER_SPAN * float(np.linalg.norm(np.ptp(metres, axis=0))))
    if errors.max() > tolerance:
        raise Problem(_misfit(projection, pixels, metres, tolerance))
    here = projection.to_floor(pixels)
    steps = [np.linalg.norm(projection.to_floor(pixels + step) - here, axis=1) for step in np.eye(2)]
    if in_pixels and (finest := np.min(steps)) > COARSEST_PIXEL:
        raise Problem(
            f"One pixel would cover {finest:.1f} m of floor, so nobody could be seen. Give the points in metres."
        )
    return FloorFit(projection, tuple((errors * 100).tolist()), float(np.max(steps)) * 100 if in_pixels else None)


def check_scale(image_points: ArrayLike, floor_points: ArrayLike, size: Size | None) -> None:
    """Refuse floor points by which nobody would fit the picture. One of unknown size reaches at least to the points."""
    pixels, metres = as_points(image_points), as_points(floor_points)
    picture = np.prod(size or pixels.max(axis=0))
    if (seen := area_of(hull(metres)) * max(picture / area_of(hull(pixels)), 1)) < SMALLEST_AREA:
        raise Problem(
            f"By these floor points the whole view is {seen:.2g} square metres, so nobody would fit in it. "
            "They seem far too small: give them in metres."
        )


def check_in_picture(image_points: ArrayLike, size: Size) -> None:
    """Nobody can have marked a point outside the picture, so it was marked on one of another size."""
    pixels = as_points(image_points)
    for index in np.flatnonzero(((pixels < -1) | (pixels > np.add(size, 1))).any(axis=1)):
        raise Problem(
            f"Point {index + 1} lies outside the camera's picture of {size[0]}x{size[1]} pixels. "
            "Mark the points again on a picture of that size."
        )


def floor_from_distances(
    image_points: ArrayLike, sides: Sequence[float], diagonals: Sequence[float | None] = (None, None)
) -> tuple[Point, ...]:
    """Where four points lie on the floor, with the first at the origin and the second on the x axis.

    The points go round the shape. `sides` are 1-2, 2-3, 3-4 and 4-1, and `diagonals` are 1-3 and 2-4, in metres.
    Without a diagonal the shape is a rectangle.
    """
    pixels = as_points(image_points)
    if len(pixels) != 4 or len(sides) != 4:
        raise Problem("Mark four points, and give the four distances from each to the next.")
    if not all(0.1 <= length <= 1000 for length in (*sides, *diagonals) if length is not None):
        raise Problem("Give each distance in metres, from 0.1 to 1000.")
    if not (handedness := _turn(pixels)):
        raise Problem("The points are collinear, or not in order round a shape. Mark four corners, one after another.")

    first, second = diagonals
    if first is not None:
        corners = _two_triangles(sides, first)
        if second is not None:
            corners = _settled_between(corners, np.roll(_two_triangles(np.roll(sides, -1), second), 1), second)
    elif second is not None:
        corners = np.roll(_two_triangles(np.roll(sides, -1), second), 1)
    else:
        corners = _rectangle(sides)
    corners = _on_x_axis(corners)
    points = np.column_stack([corners.real, corners.imag * handedness])
    if _turn(points) != handedness:
        raise Problem("These distances make a shape with a dent, and the marked one has none. Check the diagonal.")
    return tuple((x, y) for x, y in (points.round(3) + 0.0).tolist())


def _errors(projection: Projection, pixels: Floats, metres: Floats) -> Floats:
    return np.linalg.norm(projection.to_floor(pixels) - metres, axis=1)


def _misfit(projection: Projection, pixels: Floats, metres: Floats, tolerance: float) -> str:
    """Name the one point without which the others agree. Any four agree, so that takes six."""
    suspects = []
    for index in range(len(pixels) if len(pixels) > 5 else 0):
        others = np.arange(len(pixels)) != index
        try:
            errors = _errors(Projection.fit(pixels[others], metres[others], projection.lens), pixels, metres)
        except Problem:
            continue
        suspects.append((errors[others].max(), index, errors[index]))
    if suspects and min(suspects)[0] <= tolerance / 3:
        _, index, error = min(suspects)
        return f"Point {index + 1} is {error * 100:.0f} cm from where the others put it. Mark and measure it again."
    advice = "" if projection.lens else " If straight lines look bent, run `leave-a-trace calibrate lens` first."
    worst = _errors(projection, pixels, metres).max()
    return f"The points disagree by up to {worst * 100:.0f} cm. Check each one's place and measurements.{advice}"


def _turn(points: Floats) -> int:
    """1 or -1 if the path round the points turns that way at every corner, else 0."""
    return int(np.sign(turns(points)).mean())


# From here on, corners are complex numbers x + iy, in order of positive turning.


def _two_triangles(sides: Sequence[float] | Floats, diagonal: float) -> Floats:
    apexes = []
    for from_start, from_end, side in ((sides[0], sides[1], -1j), (sides[3], sides[2], 1j)):
        along = (from_start**2 - from_end**2 + diagonal**2) / (2 * diagonal)
        if abs(along) >= from_start:
            raise Problem(f"No triangle has sides of {from_start:g}, {from_end:g} and {diagonal:g} m. Measure again.")
        apexes.append(along + side * np.sqrt(from_start**2 - along**2))
    return np.array([0, apexes[0], diagonal, apexes[1]])


def _settled_between(by_first: Floats, by_second: Floats, second: float) -> Floats:
    implied = float(abs(by_first[3] - by_first[1]))
    if not _agree(implied, second):
        raise Problem(f"The other distances make the diagonal 2-4 {implied:.2f} m, not {second:g} m. Measure again.")
    return (_on_x_axis(by_first) + _on_x_axis(by_second)) / 2


def _rectangle(sides: Sequence[float]) -> Floats:
    if not (_agree(sides[0], sides[2]) and _agree(sides[1], sides[3])):
        raise Problem("Opposite sides differ, so the shape is no rectangle. Measure a diagonal too.")
    width, depth = (sides[0] + sides[2]) / 2, (sides[1] + sides[3]) / 2
    return np.array([0, width, width + 1j * depth, 1j * depth])


def _agree(one: float, other: float) -> bool:
    return abs(one - other) <= max(TAPE_ERROR, TAPE_ERROR_PER_LENGTH * one)


def _on_x_axis(corners: Floats) -> Floats:
    moved = corners - corners[0]
    return moved * abs(moved[1]) / moved[1]
