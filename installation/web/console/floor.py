"""Calibrating one camera from what a technician draws on its picture."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from starlette.exceptions import HTTPException

from installation.config import NamedCamera, Point, Polygon, Site
from installation.detection.picture import size_of
from installation.errors import Problem
from installation.geometry.calibration import check_in_picture, floor_from_distances
from installation.geometry.check_picture import check_picture
from installation.geometry.polygons import as_points, clearance, require_area
from installation.geometry.rig import CameraGeometry
from installation.model import STAGES, Floats, Image, Size
from installation.web.console.cameras import CameraChoice, CameraList, require_version
from installation.web.editing import version_of
from installation.web.live import jpeg_of
from installation.web.wall import Wall

PAIRS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))  # the four sides, then the diagonals
HORIZON_MARGIN = 1.0  # metres by which a point may miss the floor that the camera can resolve
NO_PICTURE = "This camera sends no picture just now. Outside the opening hours none does; otherwise see Health."

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Outline = Annotated[list[tuple[Coordinate, Coordinate]], Field(max_length=200)]


class MarkedPoints(CameraChoice):
    points: Outline | None = None  # in pixels, as are the area and the masks


class FloorDraft(MarkedPoints):
    """What is left out stays as it is. The points come with their `places` in metres, or else with `distances`."""

    places: Outline | None = None
    distances: Annotated[list[float | None], Field(min_length=6, max_length=6)] = [None] * 6
    area: Outline | None = None
    masks: Annotated[list[Outline], Field(max_length=100)] | None = None


class FloorEdit(FloorDraft):
    version: str


class FloorTools:
    def __init__(self, wall: Wall, cameras: CameraList) -> None:
        self._wall, self._cameras = wall, cameras

    def stage(self, stage: str, chosen: CameraChoice) -> bytes:
        if stage not in STAGES:
            raise HTTPException(404, f"The stages are {', '.join(STAGES)}.")
        return jpeg_of(self._view(stage, self._cameras.named(chosen.camera)))

    def grid(self, draft: FloorDraft) -> bytes:
        camera, site = self._drafted(draft)
        return jpeg_of(
            check_picture(self._view("camera", camera), CameraGeometry.from_settings(camera, site.floor.area))
        )

    def places(self, marked: MarkedPoints) -> list[Point]:
        """Where a calibrated camera puts some of its pixels, so that another can share those marks."""
        camera = self._cameras.named(marked.camera)
        return _on_floor(marked.points or [], self._geometry(camera), "Mark") if marked.points else []

    def show(self, chosen: CameraChoice) -> dict[str, Any]:
        camera, site = self._cameras.named(chosen.camera), self._cameras.site
        try:
            geometry = CameraGeometry.from_settings(camera)
            fit, area = _fit_in_words(geometry), _area_in_pixels(geometry, site)
        except Problem as problem:
            fit, area = str(problem), []
        return {
            "version": version_of(_drawn(camera, site)),
            "points": camera.image_points,
            "places": camera.floor_points,
            "distances": _as_typed(as_points(camera.floor_points)),
            "area": area,
            "masks": camera.masks,
            "fit": fit,
        }

    def check(self, draft: FloorDraft) -> dict[str, Any]:
        camera, site = self._drafted(draft)
        fit = _fit_in_words(self._geometry(camera, site.floor.area))
        check_in_picture(draft.points or [], self._size(camera))
        self._wall.check(site)
        return {"fit": _agreement(draft, camera) + fit}

    def save(self, edit: FloorEdit) -> dict[str, Any]:
        camera = self._cameras.named(edit.camera)
        require_version(edit.version, _drawn(camera, self._cameras.site))
        self._cameras.require_own_pictures()
        checked, (keys, floor) = self.check(edit), self._changes(edit, camera)
        self._cameras.save({camera.name: keys}, floor)
        return {**self.show(edit), **checked}

    def _view(self, stage: str, camera: NamedCamera) -> Image:
        if (picture := self._wall.camera_view(stage, camera.name)) is None:
            raise HTTPException(503, NO_PICTURE)
        return picture

    def _size(self, camera: NamedCamera) -> Size:
        """A camera that is starting again with new settings has no picture for a moment, and still has its size."""
        known = next((each.size for each in self._wall.rig.cameras if each.name == camera.name), None)
        return known or size_of(self._view("camera", camera))

    def _geometry(self, camera: NamedCamera, area: Polygon | None = None) -> CameraGeometry:
        return CameraGeometry.from_settings(camera, area).sized(self._size(camera))

    def _drafted(self, draft: FloorDraft) -> tuple[NamedCamera, Site]:
        """The camera and the site as they would be. This needs no site file, so the demo can be tried without one."""
        camera, site = self._cameras.named(draft.camera), self._cameras.site
        keys, floor = self._changes(draft, camera)
        new = _with(camera, keys)
        cameras = (new if each == camera else each for each in site.all_cameras)
        return new, site.with_cameras(cameras, floor.get("area", site.floor.area))

    def _changes(self, draft: FloorDraft, camera: NamedCamera) -> tuple[dict[str, Any], dict[str, Any]]:
        """To the camera's keys, and to the floor's."""
        if any(0 < len(outline) < 3 for outline in (draft.area or (), *(draft.masks or ()))):
            raise Problem("An area or a mask needs three points or more.")
        site, area = self._cameras.site, draft.area
        keys: dict[str, Any] = {} if draft.masks is None else {"masks": _listed(*filter(None, draft.masks))}
        if draft.points is not None:
            metres = _metres(draft, draft.points)
            keys |= {"image_points": _listed(*draft.points), "floor_points": _listed(*metres)}
            keys |= {"position": list(camera.position)} if camera.position else {}
            if draft.places is None and any(each.image_points for each in site.all_cameras if each != camera):
                raise Problem("Another camera has fixed the floor's metres, so give each point's place in them.")
            # Distances bring a new origin, so whatever else is in metres moves with it.
            with suppress(Problem):  # a broken calibration must not stand in the way of a new one
                before = CameraGeometry.from_settings(camera)
                if draft.places is None and before.calibration:
                    area = _area_in_pixels(before, site) if area is None else area
                    if camera.position:
                        was = before.calibration.to_floor(draft.points)
                        keys["position"] = _moved(camera.position, was, as_points(metres))
        if not area:
            return keys, {} if area is None else {"area": None}
        outline = _on_floor(area, self._geometry(_with(camera, keys)), "Area point")
        require_area(as_points(outline))
        return keys, {"area": outline}


def _with(camera: NamedCamera, keys: dict[str, Any]) -> NamedCamera:
    return NamedCamera(**{key: value for key, value in {**dict(camera), **keys}.items() if value is not None})


def _drawn(camera: NamedCamera, site: Site) -> object:
    """All that this camera's picture shows. The area of several cameras is drawn on the plan."""
    return camera.image_points, camera.floor_points, camera.masks, len(site.all_cameras) == 1 and site.floor.area


def _listed(*items: Any) -> list[Any] | None:
    return [np.asarray(item).tolist() for item in items] or None


def _metres(draft: FloorDraft, points: list[Point]) -> list[Point]:
    if draft.places is None:
        sides = [side for side in draft.distances[:4] if side is not None]
        return list(floor_from_distances(points, sides, draft.distances[4:]))
    if not 4 <= len(points) == len(draft.places):
        raise Problem("Mark four points or more, and give each one its place in metres.")
    return draft.places


def _area_in_pixels(camera: CameraGeometry, site: Site) -> list[Point]:
    if not (camera.calibration and site.floor.area) or len(site.all_cameras) > 1:
        return []
    return camera.calibration.to_image(site.floor.area).round(1).tolist()


def _on_floor(pixels: list[Point], camera: CameraGeometry, what: str) -> list[Point]:
    if camera.calibration is None or camera.cover is None:
        raise Problem("This is measured on the floor, so mark the floor points first.")
    metres = camera.calibration.to_floor(pixels)
    for index in np.flatnonzero(clearance(camera.cover, metres) < -HORIZON_MARGIN):
        raise Problem(f"{what} {index + 1} is off the floor or too far away. Move it nearer.")
    return (metres.round(2) + 0.0).tolist()


def _moved(position: tuple[float, float, float], before: Floats, after: Floats) -> list[float]:
    """The camera's position once the points that were at `before` are said to be at `after`."""
    middle = before.mean(axis=0)
    affine = np.linalg.lstsq(np.column_stack([before - middle, np.ones(len(before))]), after)[0]
    return [*(np.append(position[:2] - middle, 1) @ affine).round(2).tolist(), position[2]]


def _distances(metres: Floats) -> list[float]:
    return [round(float(np.linalg.norm(metres[one] - metres[other])), 3) for one, other in PAIRS]


def _as_typed(metres: Floats) -> list[float]:
    """A rectangle needs no diagonals, and they would only be in the way when a side is corrected."""
    if len(metres) != 4:
        return []
    distances = _distances(metres)
    rectangle = distances[:2] == distances[2:4] and distances[4] == distances[5]
    return distances[:4] if rectangle else distances


def _agreement(draft: FloorDraft, camera: NamedCamera) -> str:
    """Five distances always fit; a rectangle's four and a full six check each other."""
    if not draft.points or draft.places or draft.distances.count(None) == 1:
        return ""
    pairs = zip(draft.distances, _distances(as_points(camera.floor_points)), strict=True)
    worst = max(abs(typed - fitted) for typed, fitted in pairs if typed is not None)
    return f"Your distances agree with each other to within {worst * 100:.0f} cm. "


def _fit_in_words(camera: CameraGeometry) -> str:
    return camera.fit.summary if camera.fit else "The floor is not calibrated yet."
