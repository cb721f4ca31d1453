"""How a person would look at each spot of the working picture, worked out once for a camera."""

import cv2
import numpy as np
from numpy.typing import NDArray

from installation.detection.network import ANCHOR, HEAD, scale_at
from installation.detection.picture import Mask, grown, nonzero, size_of
from installation.geometry.perspective import Perspective, Position
from installation.geometry.polygons import clearance
from installation.model import Floats, Image, Size
from installation.ragged import Indices

STEP = 8  # pixels between spots
BORDER = 3  # spots beyond each edge, for people whose anchor is just out of the picture
BEYOND_THE_FLOOR = 1.0  # metres; people are found a little before they step on it
SMALLEST_SCALE = 7.0  # pixels a metre; a head is then little more than one pixel
STEEPEST_RAY = 20.0  # metres along the floor for each metre down; beyond it lies the horizon
HALF_WIDTH = 0.27  # metres, of a body with its arms
CORE = 0.08  # metres around the line from knee to head; a body in full view has some of its change there
KNEE = 0.45
LEAST_CHANGE = 0.02  # square metres: half a head, which is all that shows of a white coat on a white floor


class Grid:
    """A table with a row for each spot, in reading order, about someone whose anchor shows at that spot.

    The working picture has `size`, and is the camera's shrunk by `scale`. All pixels here are its pixels.
    """

    def __init__(self, perspective: Perspective, outline: Floats, size: Size, scale: float, unmasked: Mask) -> None:
        self._perspective, self._shrunk_by, self.size = perspective, scale, size
        self.shape = tuple(-(-side // STEP) + 2 * BORDER for side in size[::-1])
        self.anchor = (np.indices(self.shape)[::-1].reshape(2, -1).T - BORDER + 0.5) * STEP - 0.5
        xy = self.standing_at(self.anchor)
        self.head, self.knee, self.feet = (self.pixels(xy, height) for height in (HEAD, KNEE, 0))
        self.scale = scale_at(self.pixels, xy, ANCHOR)
        ray = self.standing_at(self.anchor, ANCHOR + 0.1) - xy
        self.slant = np.linalg.norm(ray, axis=1) / 0.1  # the tangent of the line of sight's angle from straight down
        self.metres = np.stack([self.standing_at(self.anchor + step) - xy for step in np.eye(2)], axis=2)  # a pixel

        real = np.abs(self.pixels(xy, ANCHOR) - self.anchor).max(axis=1) < 1  # not sky, nor beyond a fisheye's circle
        real &= (self.scale > SMALLEST_SCALE) & (self.slant < STEEPEST_RAY)
        self.shown = real * np.mean([_values_at(unmasked, part) > 0 for part in (self.knee, self.anchor, self.head)], 0)
        self.watched = (self.shown > 0) & (clearance(outline, xy) > -BEYOND_THE_FLOOR)
        self.at_an_edge = grown((self.shown < 1).reshape(self.shape).view(np.uint8), 3).ravel() > 0
        self.eye = _meeting_point(xy[real], ray[real] / 0.1) if real.any() else None
        self.distance = np.hypot(self.slant, 1) * (self.eye[2] - ANCHOR if self.eye else np.inf)

        reach = (np.where(self.at_an_edge, HALF_WIDTH, CORE) * self.scale + STEP / 2)[:, None]
        self._spots = np.flatnonzero(self.watched)
        corners = np.minimum(self.knee, self.head) - reach, np.maximum(self.knee, self.head) + reach + 1
        (left, top), (right, bottom) = (np.clip(each[self._spots], 0, size).astype(np.intp).T for each in corners)
        self._corners = np.array([top, bottom, top, bottom]) * (size[0] + 1) + [left, right, right, left]
        self._least_change = 255 * LEAST_CHANGE * self.scale[self._spots] ** 2

    def pixels(self, xy: Floats, height: float = ANCHOR) -> Floats:
        return (self._perspective.to_image(xy, height) + 0.5) * self._shrunk_by - 0.5

    def standing_at(self, pixels: Floats, height: float = ANCHOR) -> Floats:
        return self._perspective.standing_at((pixels + 0.5) / self._shrunk_by - 0.5, height)

    def spots(self, pixels: Floats) -> Indices:
        """The nearest spot to each pixel."""
        column, row = ((pixels + 0.5) / STEP + BORDER).clip(0, (self.shape[1] - 1, self.shape[0] - 1)).astype(np.intp).T
        return np.asarray(row * self.shape[1] + column)

    def in_view(self, xy: Floats) -> Floats:
        """How much of someone at each place is in the picture and not masked, from 0 to 1."""
        pixels = self.pixels(xy)
        spots = self.spots(pixels)
        return np.asarray(self.shown[spots] * (np.abs(pixels - self.anchor[spots]).max(axis=1) < STEP))

    def stirred(self, changed: Mask) -> NDArray[np.bool_]:
        """The spots at which a body would hold enough changed pixels to be worth a look."""
        first, second, third, fourth = cv2.integral(changed).take(self._corners)
        stirred = np.zeros(len(self.anchor), bool)
        stirred[self._spots] = first + second - third - fourth > self._least_change
        return stirred

    def reachable(self) -> Mask:
        """The pixels in which someone on the floor can show."""
        return nonzero(self.silhouettes(self.anchor[self.watched], halo=1.5))

    def silhouettes(self, anchors: Floats, halo: float = 1.0) -> Image:
        """A picture in which the n-th person has the value n, counted from 1, and the nearer ones hide the others."""
        spots = self.spots(anchors)
        ends = np.hstack([self.feet[spots] * 0.6 + self.knee[spots] * 0.4, self.head[spots]])
        ends = (ends + np.tile(anchors - self.anchor[spots], 2)).clip(-1e4, 1e4).round().astype(int).tolist()
        widths = (2 * halo * HALF_WIDTH * self.scale[spots]).clip(1, 1000).astype(int).tolist()
        picture = np.zeros(self.size[::-1], np.uint16)
        for person in np.argsort(-self.slant[spots]).tolist():
            cv2.line(picture, ends[person][:2], ends[person][2:], person + 1, widths[person])
        return picture


def _values_at(picture: Image, pixels: Floats) -> Image:
    """Zero outside the picture."""
    inside = ((pixels > -0.5) & (pixels < np.array(size_of(picture)) - 0.5)).all(axis=1)
    x, y = (pixels * inside[:, None]).round().astype(np.intp).T
    return np.asarray(picture[y, x] * inside)


def _meeting_point(xy: Floats, rays: Floats) -> Position:
    """Of lines of sight that pass `xy` at the anchor's height, and move by `rays` for each metre that they rise."""
    apart, converging = xy - xy.mean(axis=0), rays - rays.mean(axis=0)
    rise = -np.sum(apart * converging) / (np.sum(converging**2) + 1e-12)
    x, y = (xy + rise * rays).mean(axis=0).tolist()
    return x, y, float(ANCHOR + rise)
