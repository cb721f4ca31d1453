"""All of a site's geometry: where each camera looks, and the one floor that they share.

A rig is plain values, so it can be compared, and stored with the tracks that were measured on it. The site file does
not say how large the pictures are, so a camera is checked once more when its first frame arrives.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from installation.config import NamedCamera, Point, Polygon, Site, names_a_tracker
from installation.errors import Problem
from installation.geometry.calibration import FloorFit, check_scale, fit_floor
from installation.geometry.learnt import LearntView
from installation.geometry.lens import Lens, read_lens
from installation.geometry.perspective import STATURE, Perspective, Position, likely_position
from installation.geometry.polygons import as_points, grid_over, hull, require_area, within
from installation.geometry.projection import Projection
from installation.model import Flags, Floats, Floor, Size

UNIT_SQUARE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
SAME_PLACE = 0.15  # metres; calibrations that differ by less are two measurements of one floor


@dataclass(frozen=True)
class CameraGeometry:
    """One camera, or another system's tracker, whose picture counts as one pixel each way."""

    name: str
    image_points: tuple[Point, ...] = ()
    floor_points: tuple[Point, ...] = ()
    lens: Lens | None = None
    position: Position | None = None
    masks: tuple[Polygon, ...] = ()
    area: Polygon | None = None  # the site's
    size: Size | None = None
    learnt: LearntView | None = None
    has_pictures: bool = True

    @staticmethod
    def from_settings(camera: NamedCamera, area: Polygon | None = None) -> "CameraGeometry":
        marks = camera.image_points, camera.floor_points
        if not names_a_tracker(camera.source):
            lens = read_lens(camera.lens) if camera.lens else None
            return CameraGeometry(camera.name, *marks, lens, camera.position, camera.masks, area)._checked()
        if not camera.image_points:
            if not area:
                raise Problem("A tracker's places run from 0 to 1. Give floor.area, or image_points and floor_points.")
            (left, top), (right, bottom) = np.min(area, axis=0).tolist(), np.max(area, axis=0).tolist()
            marks = UNIT_SQUARE, ((left, top), (right, top), (right, bottom), (left, bottom))
        if np.abs(np.subtract(marks[0], 0.5)).max() > 1.5:
            raise Problem("A tracker's image_points run from 0 to 1, as its places do. These look like pixels.")
        tracker = CameraGeometry(camera.name, *marks, masks=camera.masks, area=area, size=(1, 1), has_pictures=False)
        return tracker._checked()

    def sized(self, size: Size) -> "CameraGeometry":
        """For pictures of this size, or a `Problem` if the settings do not fit them."""
        return replace(self, size=size)._checked() if self.has_pictures and size != self.size else self

    def having_learnt(self, learnt: LearntView | None) -> "CameraGeometry":
        return replace(self, learnt=learnt)

    @cached_property
    def fit(self) -> FloorFit | None:
        """How well the floor points fit, if there are any."""
        marks = self.image_points, self.floor_points
        return fit_floor(*marks, self.lens, in_pixels=self.has_pictures) if self.image_points else None

    @property
    def calibration(self) -> Projection | None:
        return self.fit.projection if self.fit else None

    @cached_property
    def valid_learnt(self) -> LearntView | None:
        """What was learnt, unless the pictures' size or the floor points have changed since."""
        learnt, calibration = self.learnt, self.calibration
        if not learnt or learnt.image_size != self.size or (learnt.calibration is None) != (calibration is None):
            return None
        if learnt.calibration and calibration:
            return learnt if np.allclose(learnt.calibration, calibration.homography, atol=1e-5) else None
        return learnt

    @cached_property
    def perspective(self) -> Perspective | None:
        """None until the size is known, and for an uncalibrated camera until its scale has been learnt."""
        learnt = self.valid_learnt
        if not (self.size and self.has_pictures):
            return None
        if self.calibration:
            position = self.position or (learnt and learnt.position) or likely_position(self.calibration, self.size)
            return Perspective.seen_from(self.calibration, position)
        if not (learnt and learnt.aim and learnt.floor_aim):
            return None
        floor, best = (Perspective.aimed(self.size, aim, self.lens) for aim in (learnt.floor_aim, learnt.aim))
        return Perspective(floor.projection, best.camera)

    @property
    def projection(self) -> Projection | None:
        return self.calibration or (self.perspective.projection if self.perspective else None)

    @cached_property
    def cover(self) -> Floats | None:
        """The outline of the floor in the picture. Until the size is known, that of the floor points."""
        if self.projection and self.size:
            return self.projection.footprint(self.size)
        return hull(as_points(self.floor_points)) if self.floor_points else None

    def sees(self, xy: Floats) -> Flags:
        """Whether the middle of someone who stands at each of these places is in the picture, and not masked."""
        if not (self.projection and self.size):
            return np.zeros(len(xy), bool)
        pixels = self.perspective.to_image(xy, STATURE / 2) if self.perspective else self.projection.to_image(xy)
        in_picture = ((pixels >= 0) & (pixels <= self.size)).all(axis=1)
        return in_picture & self.projection.in_front(xy) & ~self.masked(pixels)

    def masked(self, pixels: Floats) -> Flags:
        return np.any([np.zeros(len(pixels), bool), *(within(as_points(mask), pixels) for mask in self.masks)], axis=0)

    def _checked(self) -> "CameraGeometry":
        if self.lens and self.size and self.lens.size != self.size:
            sizes = "is for pictures of {}x{}, but the camera gives {}x{}".format(*self.lens.size, *self.size)
            raise Problem(f"The lens file {sizes}. Calibrate the lens again at the camera's size.")
        calibration, size = self.calibration, self.size or (self.lens.size if self.lens else None)
        pixels = grid_over(np.array(UNIT_SQUARE) * size) if size else None
        if calibration and self.area:
            area = as_points(self.area)
            places = grid_over(area)  # which finds a small area in a wide view, as the pixels find a narrow view
            seen = calibration.to_image(places[calibration.in_front(places)])
            if size and pixels is not None:
                seen = seen[((seen >= 0) & (seen <= size)).all(axis=1)]
                seen = np.concatenate([seen, pixels[within(area, calibration.to_floor(pixels))]])
            if not len(seen):
                raise Problem("None of the floor is in the camera's picture. Check floor.area and the floor points.")
            pixels = seen
        if pixels is not None and self.masked(pixels).all():
            raise Problem("The masks hide all of the floor, so nobody could be seen. Remove one, or make it smaller.")
        return self


@dataclass(frozen=True)
class Rig:
    cameras: tuple[CameraGeometry, ...]

    @staticmethod
    def from_site(
        site: Site, sizes: Mapping[str, Size] | None = None, learnt: Mapping[str, LearntView] | None = None
    ) -> "Rig":
        """The site's geometry, or a `Problem` that says what is wrong with it. The mappings are by camera name."""
        if site.floor.area:
            require_area(as_points(site.floor.area))
        cameras = []
        for settings in site.all_cameras:
            with naming_camera(settings.name, site):
                camera = CameraGeometry.from_settings(settings, site.floor.area)
                camera = camera.sized(sizes[camera.name]) if sizes and camera.name in sizes else camera
                if camera.image_points:
                    check_scale(camera.image_points, camera.floor_points, camera.size)
            cameras.append(camera.having_learnt((learnt or {}).get(camera.name)))
        return Rig(tuple(cameras))

    @staticmethod
    def from_json(text: str) -> "Rig":
        return TypeAdapter(Rig).validate_json(text)

    def to_json(self) -> str:
        return TypeAdapter(Rig).dump_json(self, exclude_defaults=True).decode()

    def camera(self, name: str) -> CameraGeometry:
        return {camera.name: camera for camera in self.cameras}[name]

    def replacing(self, camera: CameraGeometry) -> "Rig":
        """With what has become known of one camera."""
        return Rig(tuple(camera if other.name == camera.name else other for other in self.cameras))

    @property
    def on_floor(self) -> tuple[CameraGeometry, ...]:
        """The cameras that measure in the site's metres. One that learns its own scale can only work alone."""
        return self.cameras if len(self.cameras) == 1 else tuple(each for each in self.cameras if each.image_points)

    @property
    def learnt(self) -> dict[str, LearntView]:
        return {camera.name: camera.learnt for camera in self.cameras if camera.learnt}

    @cached_property
    def floor(self) -> Floor | None:
        """The site's area, or else all that the cameras cover, lying as the first sees it. None without a scale."""
        placed = [(each.projection, each.cover) for each in self.on_floor if each.projection and each.cover is not None]
        if not placed:
            return None
        first, cover = placed[0]
        outline = cover if len(placed) == 1 else hull(np.concatenate([cover for _, cover in placed]))
        area = self.cameras[0].area
        floor = first.floor(as_points(area) if area else outline, seen=cover if len(placed) > 1 else None)
        return replace(floor, rig=Rig(tuple(map(_as_measured, self.on_floor))).to_json())

    def shares_coordinates(self, other: "Rig") -> bool:
        """Whether metres mean the same on both: some camera still puts its pixels at the same places.

        So a new area, a mask, a further camera or a refined one changes nothing, and new floor points for all do.
        """
        return any(_agree(ours, theirs) for ours in self.on_floor for theirs in other.on_floor)


@contextmanager
def naming_camera(name: str, site: Site) -> Iterator[None]:
    """Say which camera a `Problem` is about, if there are several."""
    try:
        yield
    except Problem as problem:
        if len(site.cameras) < 2:
            raise
        raise Problem(f"Camera '{name}': {problem}") from None


def _as_measured(camera: CameraGeometry) -> CameraGeometry:
    """Only what gives places their metres, so that a floor stays equal to itself while a view is being improved."""
    learnt = camera.valid_learnt
    scale = replace(learnt, aim=learnt.floor_aim, samples=0) if learnt and learnt.floor_aim else None
    return replace(camera, learnt=scale, masks=(), size=camera.size if scale else None)


def _agree(one: CameraGeometry, other: CameraGeometry) -> bool:
    if not (one.projection and other.projection and one.cover is not None):
        return False
    places = as_points(one.floor_points) if one.floor_points else one.cover
    moved = other.projection.to_floor(one.projection.to_image(places)) - places
    return bool(np.linalg.norm(moved, axis=1).max() < SAME_PLACE)
