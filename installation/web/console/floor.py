"""Calibrating the floor from what a technician draws on the camera's picture. The page knows only pixels."""

from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field
from starlette.exceptions import HTTPException

from installation.config import Point, Site
from installation.errors import Problem
from installation.geometry.calibration import floor_from_distances
from installation.geometry.check_picture import check_picture
from installation.geometry.projection import Projection, as_points, clearance, site_projection
from installation.geometry.rig import Rig
from installation.model import Floats, Image, Size
from installation.tomlfile import Table
from installation.web.console.settings import Settings
from installation.web.editing import Changes
from installation.web.live import jpeg_of
from installation.web.wall import Stage, Wall

PAIRS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))  # the four sides, then the diagonals
SMALLEST_AREA = 1.0  # square metres
HORIZON_MARGIN = 1.0  # metres by which a corner of the area may miss the floor that the camera can resolve

Pixel = Annotated[float, Field(ge=-100_000, le=100_000)]
Outline = Annotated[list[tuple[Pixel, Pixel]], Field(max_length=200)]


class FloorDraft(Table):
    """What is left out stays as it is."""

    points: Outline | None = None
    distances: Annotated[list[float | None], Field(min_length=6, max_length=6)] = [None] * 6
    area: Outline | None = None
    masks: Annotated[list[Outline], Field(max_length=100)] | None = None


class FloorEdit(FloorDraft):
    version: str


class FloorTools:
    def __init__(self, wall: Wall, settings: Settings) -> None:
        self._wall, self._settings = wall, settings

    def stage(self, stage: Stage) -> bytes:
        return jpeg_of(self._view(stage))

    def grid(self, draft: FloorDraft) -> bytes:
        site = self._settings.with_changes(self._changes(draft))
        if not site.floor.image_points:
            raise Problem("The grid needs four floor points and their distances.")
        return jpeg_of(check_picture(self._view("camera"), Rig.from_site(site).cameras[0]))

    def show(self, size: Size | None = None) -> dict[str, Any]:
        site, version, _ = self._settings.current()
        try:
            fit, area = _fit_in_words(site, size or self._size()), _area_in_pixels(site)
        except Problem as problem:
            fit, area = str(problem), []
        return {
            "version": version,
            "points": site.floor.image_points,
            "distances": _as_typed(as_points(site.floor.floor_points)),
            "area": area,
            "masks": site.camera.masks,
            "fit": fit,
        }

    def check(self, draft: FloorDraft) -> dict[str, Any]:
        site = self._settings.with_changes(self._changes(draft))
        return {"fit": _agreement(draft, site) + _fit_in_words(site, self._size())}

    def save(self, edit: FloorEdit) -> dict[str, Any]:
        file, checked, size = self._settings.file(edit.version), self.check(edit), self._size()
        file.save(self._changes(edit))  # the tracker now starts again, and has no picture for a moment
        return {**self.show(size), **checked}

    def _view(self, stage: Stage) -> Image:
        picture = self._wall.camera_view(stage)
        if picture is None:
            raise HTTPException(503, "There is no camera picture just now.")
        return picture

    def _size(self) -> Size:
        height, width = self._view("camera").shape[:2]
        return width, height

    def _changes(self, draft: FloorDraft) -> Changes:
        if any(0 < len(outline) < 3 for outline in (draft.area or (), *(draft.masks or ()))):
            raise Problem("An area or a mask needs three points or more.")
        old = self._settings.current()[0]
        floor: dict[str, Any] = {}
        camera: dict[str, Any] = {} if draft.masks is None else {"masks": _listed(*filter(None, draft.masks))}
        area = draft.area
        if draft.points is not None:
            sides = [side for side in draft.distances[:4] if side is not None]
            metres = floor_from_distances(draft.points, sides, draft.distances[4:])
            floor = {"image_points": _listed(*draft.points), "floor_points": _listed(*metres)}
            # The new points bring a new origin, so whatever else is in metres moves with it.
            if before := _projection_if_sound(old):
                area = _area_in_pixels(old) if area is None else area
                if old.camera.position:
                    camera["position"] = _moved(old.camera.position, before.to_floor(draft.points), as_points(metres))
        if area is not None:
            site = self._settings.with_changes({"floor": {**floor, "area": None}})
            floor["area"] = _area_in_metres(area, site, self._size()) if area else None
        return {table: keys for table, keys in (("floor", floor), ("camera", camera)) if keys}


def _listed(*items: Any) -> list[Any] | None:
    return [np.asarray(item).tolist() for item in items] or None


def _projection_if_sound(site: Site) -> Projection | None:
    """A broken calibration must not stand in the way of a new one."""
    try:
        return site_projection(site)
    except Problem:
        return None


def _area_in_pixels(site: Site) -> list[Point]:
    projection = site_projection(site)
    return projection.to_image(site.floor.area).round(1).tolist() if projection and site.floor.area else []


def _area_in_metres(pixels: list[Point], site: Site, size: Size) -> list[Point]:
    projection = site_projection(site, size)
    if projection is None:
        raise Problem("The area is measured on the floor, so mark the four floor points first.")
    metres = projection.to_floor(pixels)
    for index in np.flatnonzero(clearance(projection.footprint(size), metres) < -HORIZON_MARGIN):
        raise Problem(f"Point {index + 1} of the area is off the floor or too far away. Move it nearer.")
    if cv2.contourArea((metres - metres[0]).astype(np.float32)) < SMALLEST_AREA:
        raise Problem("The area covers less than a square metre. Click its corners in order round it.")
    return metres.round(2).tolist()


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


def _agreement(draft: FloorDraft, site: Site) -> str:
    """Five distances always fit; a rectangle's four and a full six check each other."""
    if not draft.points or draft.distances.count(None) == 1:
        return ""
    pairs = zip(draft.distances, _distances(as_points(site.floor.floor_points)), strict=True)
    worst = max(abs(typed - fitted) for typed, fitted in pairs if typed is not None)
    return f"Your distances agree with each other to within {worst * 100:.0f} cm. "


def _fit_in_words(site: Site, size: Size) -> str:
    fit = Rig.from_site(site).cameras[0].sized(size).fit
    return fit.summary if fit else "The floor is not calibrated yet."
