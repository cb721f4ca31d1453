"""Where, how large and how slanted a person appears in the picture."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from installation.geometry.lens import Lens
from installation.geometry.projection import Projection, inverse, transform
from installation.model import Floats, Size

# A person is an upright ellipsoid, a little fuller than a body so that it holds the arms and a stride.
STATURE = 1.75
HALF_HEIGHT = 0.92
RADIUS = 0.28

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
class Silhouettes:
    """One ellipse in the picture for each of n people."""

    centre: Floats  # (n, 2) pixels
    axes: Floats  # (n, 2, 2): the columns lead from the centre to the side and to the head end, in pixels
    stride: Floats  # (n, 2, 2): pixels for each metre walked

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, which: NDArray[np.intp]) -> "Silhouettes":
        return Silhouettes(self.centre[which], self.axes[which], self.stride[which])

    @cached_property
    def to_body(self) -> Floats:
        """From pixel offsets to body units, in which every silhouette is the unit circle."""
        return inverse(self.axes)

    @cached_property
    def to_floor(self) -> Floats:
        """From body units to metres walked."""
        return inverse(self.stride) @ self.axes

    @cached_property
    def area(self) -> Floats:
        a, b, c, d = self.axes.reshape(-1, 4).T
        return np.asarray(np.pi * np.abs(a * d - b * c), float)

    @cached_property
    def width(self) -> Floats:
        return 2 * np.linalg.svd(self.axes, compute_uv=False)[:, 1]

    @property
    def reach(self) -> Floats:
        """(n, 2) pixels from the centre to the sides of the bounding box."""
        return np.asarray(np.hypot(self.axes[..., 0], self.axes[..., 1]), float)

    def at(self, centre: Floats) -> "Silhouettes":
        return replace(self, centre=centre)

    def offsets(self, pixels: Floats) -> Floats:
        """One pixel for each silhouette, in its body units."""
        return (self.to_body @ (pixels - self.centre)[..., None])[..., 0]

    def moved(self, offsets: Floats) -> "Silhouettes":
        return self.at(self.centre + (self.axes @ offsets[..., None])[..., 0])

    def errors(self, body_units: Floats) -> Floats:
        """Covariances on the floor, for errors across and along the silhouettes."""
        metres = self.to_floor * body_units[:, None]
        return metres @ metres.transpose(0, 2, 1)

    def outlines(self, size: float = 1.0) -> Floats:
        """(n, 16, 2) pixels round each silhouette."""
        angle = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        return self.centre[:, None] + size * (self.axes @ [np.cos(angle), np.sin(angle)]).transpose(0, 2, 1)

    @cached_property
    def apart(self) -> Floats:
        """(n, n) distances to each other's centres, in body units: two silhouettes touch at 2."""
        offsets = self.to_body.reshape(-1, 2) @ self.centre.T - (self.to_body @ self.centre[..., None]).reshape(-1, 1)
        return np.sqrt(offsets[::2] ** 2 + offsets[1::2] ** 2)


@dataclass(frozen=True, eq=False)
class Perspective:
    """A projection of the floor, and a camera that also knows which way is up.

    The camera has a floor of its own, because one that is still being learnt must not move the floor that is drawn.
    """

    projection: Projection
    camera: Floats  # (3, 4): space to ideal pixels
    scale: float = 1.0  # pixels of the picture that is looked at, for each of the camera's

    @staticmethod
    def seen_from(projection: Projection, position: ArrayLike) -> "Perspective":
        """A calibrated floor, under a camera at `position` (x, y, height)."""
        floor, (x, y, height) = projection.homography, np.asarray(position, float)
        up = -(floor @ [x, y, 1]) / height
        return Perspective(projection, np.column_stack([floor[:, :2], up, floor[:, 2]]))

    @staticmethod
    def tilted(image_size: Size, tilt: float, distance: float, roll: float = 0.0, zoom: float = 1.0) -> "Perspective":
        return Perspective.aimed(image_size, Aim(tilt, distance, roll, zoom))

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
        return self._pixels(self._in_space(xy, height))

    def slopes(self, xy: Floats, height: float = STATURE / 2) -> Floats:
        """(n, 2, 3): the pixels by which such a point moves for each metre along x, along y, and up."""
        moved = [self.to_image(xy + step[:2], height + step[2]) for step in NUDGE * np.eye(3)]
        return (np.stack(moved, axis=2) - self.to_image(xy, height)[..., None]) / NUDGE

    def silhouettes(self, xy: Floats) -> Silhouettes:
        """How people look who stand at `xy`."""
        xy = _short_of_horizon(self._to_own_floor, xy)
        own = transform(self._to_own_floor, xy[:, None] + [(0, 0), (NUDGE, 0), (0, NUDGE)])
        middle = np.concatenate([own, np.full((len(xy), 3, 1), STATURE / 2)], axis=2)
        pixels = self._pixels(np.concatenate([middle, middle[:, :1] + NUDGE * np.eye(3)], axis=1))
        slopes = (pixels[:, 1:] - pixels[:, :1]).transpose(0, 2, 1) / NUDGE
        reach = slopes[:, :, 2:] * [RADIUS, RADIUS, HALF_HEIGHT]
        spread = reach @ reach.transpose(0, 2, 1)
        # Of all the pairs of axes that span this ellipse, take the one that has an axis along the spine.
        spine = reach[:, :, 2:] + 1e-6
        across = spine[:, ::-1] * [[1], [-1]]
        side = spread @ across
        side /= np.sqrt(across.transpose(0, 2, 1) @ side)
        spine /= np.sqrt(spine.transpose(0, 2, 1) @ inverse(spread) @ spine)
        return Silhouettes(pixels[:, 0], np.concatenate([side, spine], axis=2), slopes[:, :, :2])

    def standing_at(self, centres: Floats, height: float = STATURE / 2) -> Floats:
        """Where on the floor people stand whose silhouettes have these centres, or are there at `height`."""
        points = self.projection.undistort((centres + 0.5) / self.scale - 0.5)
        level = np.column_stack([self.camera[:, :2], self.camera[:, 3] + height * self.camera[:, 2]])
        for homography in inverse(level), self._from_own_floor:
            points = transform(homography, _short_of_horizon(homography, points))
        return points

    def _in_space(self, xy: Floats, height: float | Floats) -> Floats:
        own = transform(self._to_own_floor, _short_of_horizon(self._to_own_floor, xy))
        return np.column_stack([own, np.broadcast_to(height, len(own))])

    def _pixels(self, points: Floats) -> Floats:
        return (self.projection.distort(transform(self.camera, points)) + 0.5) * self.scale - 0.5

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
