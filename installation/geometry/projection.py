"""Between the camera's pixels and metres on the floor."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
from numpy.typing import ArrayLike

from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.geometry.matrices import inverse, transform
from installation.geometry.polygons import as_points, turns
from installation.model import Flags, Floats, Floor, Size

THINNEST_SPREAD = 0.02  # points whose width is a smaller share of their length lie on a line
FARTHEST = 3.0  # a view that reaches the horizon is cut at this multiple of the distance to the picture's middle
FISHEYE_REACH = np.radians(70)  # from the axis; further out people are too small and too squeezed to follow
SQUARE_UP_DEGREES = 8.0  # a camera turned less than this from the floor's axes still gives an upright wall


@dataclass(frozen=True, eq=False)
class Projection:
    """The floor as the camera sees it. Ideal pixels are those of a lens without distortion."""

    homography: Floats  # floor to ideal pixels, signed so that what the camera sees has a positive depth
    lens: Lens | None = None

    @staticmethod
    def fit(image_points: ArrayLike, floor_points: ArrayLike, lens: Lens | None = None) -> "Projection":
        pixels, metres = as_points(image_points), as_points(floor_points)
        ideal = lens.undistort(pixels) if lens else pixels
        for name, points in (("image_points", ideal), ("floor_points", metres)):
            if _on_a_line(points):
                raise Problem(
                    f"The {name} are collinear: all of them, or all but one, lie on one line. "
                    "Choose points that are spread over the floor, such as its four corners."
                )
        middle = metres.mean(axis=0)  # OpenCV fits in float32, which a surveyor's origin would exhaust
        found, _ = cv2.findHomography(ideal, metres - middle)
        if found is not None:
            homography = inverse(np.array([[1, 0, middle[0]], [0, 1, middle[1]], [0, 0, 1]]) @ found)
            depth = metres @ homography[2, :2] + homography[2, 2]
            if (depth > 0).all() or (depth < 0).all():
                return Projection(homography / depth.mean(), lens)
        raise Problem("No camera could see the floor_points at these image_points. List both in the same order.")

    def undistort(self, pixels: Floats) -> Floats:
        return self.lens.undistort(pixels) if self.lens else pixels

    def distort(self, ideal: Floats) -> Floats:
        return self.lens.distort(ideal) if self.lens else ideal

    def to_floor(self, pixels: ArrayLike) -> Floats:
        return transform(inverse(self.homography), self.undistort(as_points(pixels)))

    def to_image(self, xy: ArrayLike) -> Floats:
        return self.distort(transform(self.homography, as_points(xy)))

    def in_front(self, xy: Floats) -> Flags:
        """Whether places lie before the camera. Those behind it have no pixel."""
        return xy @ self.homography[2, :2] + self.homography[2, 2] > 0

    def footprint(self, image_size: Size) -> Floats:
        """The outline of the floor in the picture."""
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float) * image_size
        rim = self.undistort(np.linspace(corners[:-1], corners[1:], 8, endpoint=False, axis=1).reshape(-1, 2))
        if self.lens and self.lens.fisheye:
            offsets = (rim - self.lens.centre) / self.lens.focal
            too_wide = np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True) / np.tan(FISHEYE_REACH), 1)
            rim = offsets / too_wide * self.lens.focal + self.lens.centre
        to_floor = inverse(self.homography)
        nearness = rim @ to_floor[2, :2] + to_floor[2, 2]
        spare = nearness - max(nearness.mean(), nearness.max() / 4) / FARTHEST
        kept = []
        for here, there in zip(range(len(rim)), np.roll(range(len(rim)), -1), strict=True):
            if spare[here] >= 0:
                kept.append(rim[here])
            if spare[here] * spare[there] < 0:
                kept.append(rim[here] + (rim[there] - rim[here]) * spare[here] / (spare[here] - spare[there]))
        outline = transform(to_floor, np.array(kept))
        return outline[np.abs(turns(outline)) > 1e-5]

    def floor(self, outline: Floats, seen: Floats | None = None) -> Floor:
        """The floor within `outline`, lying as the camera sees it, or sees the part `seen`."""
        middle = (outline if seen is None else seen).mean(axis=0)
        pixels = transform(self.homography, middle + np.array([(0, 0), (0.01, 0), (0, 0.01)]))
        left, _, right = np.linalg.svd((pixels[1:] - pixels[0]).T)
        axes = left @ right
        if np.abs(axes).max() > np.cos(np.radians(SQUARE_UP_DEGREES)):
            axes = axes.round() + 0.0
        (a, b), (c, d) = axes.tolist()
        return Floor(tuple((x, y) for x, y in (outline.round(4) + 0.0).tolist()), ((a, b), (c, d)))


def _on_a_line(points: Floats) -> bool:
    """Whether leaving out one point at most leaves a line, in which case no homography is fixed."""
    points = np.unique(points, axis=0)
    if len(points) < 4:
        return True
    for rest in map(np.array, combinations(points, len(points) - 1)):
        length, width = np.linalg.svd(rest - rest.mean(axis=0), compute_uv=False)
        if width <= THINNEST_SPREAD * length:
            return True
    return False
