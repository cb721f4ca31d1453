"""Where a point above the floor appears in the picture, and so how large and how slanted a person is there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from installation.geometry.lens import Lens
from installation.geometry.matrices import inverse, transform
from installation.geometry.projection import Projection
from installation.model import Floats, Size

STATURE, RADIUS = 1.75, 0.28  # of a person; the radius holds the arms and a stride
NUDGE = 0.01  # metres, for derivatives
REMOTEST = 30.0  # times as far as the middle of the floor
FOCAL_LENGTH = 1.2  # in picture widths: an ordinary lens, assumed where nothing is calibrated
LOWEST_CAMERA = 2.1  # metres: above people's heads

Position = tuple[float, float, float]  # x, y and height


@dataclass(frozen=True)
class Aim:
    """How a camera looks at a floor that has no marks."""

    tilt: float  # radians from straight down
    distance: float  # to the floor in the middle of the picture
    roll: float = 0.0  # at zero, people in that middle stand upright
    zoom: float = 1.0  # a multiple of the usual FOCAL_LENGTH; a measured lens overrides it


@dataclass(frozen=True, eq=False)
class Perspective:
    """A projection of the floor, and a camera that also knows which way is up.

    The camera has a floor of its own, because one that is still being learnt must not move the floor that is drawn.
    """

    projection: Projection
    camera: Floats  # (3, 4): space to ideal pixels

    @staticmethod
    def seen_from(projection: Projection, position: ArrayLike) -> "Perspective":
        """A calibrated floor, under a camera at `position` (x, y, height)."""
        floor, (x, y, height) = projection.homography, np.asarray(position, float)
        up = -(floor @ [x, y, 1]) / height
        return Perspective(projection, np.column_stack([floor[:, :2], up, floor[:, 2]]))

    @staticmethod
    def aimed(image_size: Size, aim: Aim, lens: Lens | None = None) -> "Perspective":
        """The floor's origin lies in the middle of the picture."""
        inner = lens.matrix if lens else _pinhole(aim.zoom * FOCAL_LENGTH * max(image_size), image_size)
        sin, cos, roll = np.sin(aim.tilt), np.cos(aim.tilt), aim.roll
        turn = np.eye(3)
        turn[:2, :2] = [[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]]
        pose = turn @ [[1, 0, 0], [0, cos, -sin], [0, -sin, -cos]] @ turn.T
        camera = inner @ np.column_stack([pose, (0, 0, aim.distance)]) / aim.distance
        return Perspective(Projection(camera[:, [0, 1, 3]], lens), camera)

    def to_image(self, xy: Floats, height: float | Floats = 0.0) -> Floats:
        """The pixels of points at `height` above places (n, 2). `standing_at` is the way back."""
        own = transform(self._to_own_floor, _short_of_horizon(self._to_own_floor, xy))
        in_space = np.column_stack([own, np.broadcast_to(height, len(own))])
        return self.projection.distort(transform(self.camera, in_space))

    def slopes(self, xy: Floats, height: float = STATURE / 2) -> Floats:
        """(n, 2, 3): the pixels by which such a point moves for each metre along x, along y, and up."""
        moved = [self.to_image(xy + step[:2], height + step[2]) for step in NUDGE * np.eye(3)]
        return (np.stack(moved, axis=2) - self.to_image(xy, height)[..., None]) / NUDGE

    def standing_at(self, pixels: Floats, height: float = STATURE / 2) -> Floats:
        """The places on the floor below the points at `height` that these pixels show."""
        points = self.projection.undistort(pixels)
        level = np.column_stack([self.camera[:, :2], self.camera[:, 3] + height * self.camera[:, 2]])
        for homography in inverse(level), self._from_own_floor:
            points = transform(homography, _short_of_horizon(homography, points))
        return points

    def as_placed_by(self, other: "Perspective", xy: Floats) -> Floats:
        """Where the `other` would place the people whom this one places at `xy`."""
        return other.standing_at(self.to_image(xy, STATURE / 2))

    @cached_property
    def _to_own_floor(self) -> Floats:
        return np.asarray(np.linalg.solve(self.camera[:, [0, 1, 3]], self.projection.homography), float)

    @cached_property
    def _from_own_floor(self) -> Floats:
        return inverse(self._to_own_floor)


def likely_position(projection: Projection, image_size: Size) -> Position:
    """Where the floor's perspective puts the camera. From straight above it says nothing of the lens: assume one."""
    usual = FOCAL_LENGTH * max(image_size)

    def skew(lens: Floats) -> float:
        longer, shorter = np.linalg.svd(np.linalg.solve(lens, projection.homography)[:, :2], compute_uv=False)
        return float(np.log(longer / shorter) ** 2 + 0.002 * np.log(lens[0, 0] / usual) ** 2)

    lenses = (_pinhole(focal, image_size) for focal in usual * np.geomspace(0.3, 4, 40))
    pose = np.linalg.solve(projection.lens.matrix if projection.lens else min(lenses, key=skew), projection.homography)
    pose /= np.linalg.norm(pose[:, :2], axis=0).mean()
    x, y, height = np.linalg.solve(np.column_stack([pose[:, :2], np.cross(pose[:, 0], pose[:, 1])]), -pose[:, 2])
    return float(x), float(y), max(abs(float(height)), LOWEST_CAMERA)


def _pinhole(focal: float, image_size: Size) -> Floats:
    return np.array([[focal, 0, image_size[0] / 2], [0, focal, image_size[1] / 2], [0, 0, 1]])


def _short_of_horizon(homography: Floats, points: Floats) -> Floats:
    """The points, with those that a homography onto the floor would find in the sky moved to just below it."""
    slope = homography[2, :2]
    lacking = np.maximum(1 / REMOTEST - points @ slope - homography[2, 2], 0)
    return np.asarray(points + lacking[:, None] * slope / (slope @ slope + 1e-30), float)
