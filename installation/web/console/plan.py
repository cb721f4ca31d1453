"""The floor from above, with each camera's cover and the visitors, and making the cameras agree. All is in metres."""

from typing import Any

import numpy as np

from installation.config import NamedCamera
from installation.errors import Problem
from installation.geometry.polygons import as_points, require_area
from installation.geometry.refinement import FEWEST_SIGHTINGS, Correction, refine
from installation.tomlfile import Table
from installation.web.console.cameras import CameraList, require_version
from installation.web.console.floor import Outline
from installation.web.editing import version_of
from installation.web.wall import Wall


class AreaEdit(Table):
    version: str
    area: Outline


class FloorPlan:
    def __init__(self, wall: Wall, cameras: CameraList) -> None:
        self._wall, self._cameras = wall, cameras

    def show(self) -> dict[str, Any]:
        area = self._cameras.site.floor.area
        return {
            "version": version_of(area),
            "area": area or [],
            "axes": self._wall.floor.axes,
            "covers": [
                {"name": camera.name, "outline": camera.cover.round(2).tolist()}
                for camera in self._wall.rig.on_floor
                if camera.cover is not None
            ],
            "visitors": [visitor.xy for visitor in self._wall.visitors],
            "disagreements": [
                {"cameras": [each.first, each.second], "metres": each.metres, "sightings": len(each.places)}
                for each in self._wall.disagreements
            ],
            "fewest_sightings": FEWEST_SIGHTINGS,
        }

    def save_area(self, edit: AreaEdit) -> dict[str, Any]:
        require_version(edit.version, self._cameras.site.floor.area)
        self._cameras.require_own_pictures()
        if edit.area:
            require_area(as_points(edit.area))
        self._cameras.save({}, {"area": np.round(edit.area, 2).tolist() or None})
        return self.show()

    def refine(self) -> dict[str, Any]:
        self._cameras.require_own_pictures()
        saved, running = self._cameras.site.all_cameras, self._wall.cameras
        if [_marks(camera) for camera in saved] != [_marks(camera) for camera in running]:
            raise Problem("The wall has yet to take up the saved floor points. Let some people walk, and try again.")
        # A tracker that spans the area has no points to move, so the cameras come to it.
        order = sorted(saved, key=lambda camera: bool(camera.image_points))
        sightings = {(each.first, each.second): each.places for each in self._wall.disagreements}
        found = refine([camera.name for camera in order], sightings)
        moved = [camera for camera in saved if camera.name in found.corrections]
        if not all(camera.image_points for camera in moved):
            raise Problem("Only one tracker can span the area while others are fitted to it. Give the rest points.")
        self._cameras.save({camera.name: _corrected(camera, found.corrections[camera.name]) for camera in moved})
        return {"moved": [camera.name for camera in moved], "before": found.before, "after": found.after}


def _marks(camera: NamedCamera) -> object:
    return camera.name, camera.image_points, camera.floor_points


def _corrected(camera: NamedCamera, correction: Correction) -> dict[str, Any]:
    keys = {
        "image_points": as_points(camera.image_points).tolist(),
        "floor_points": correction.applied(as_points(camera.floor_points)).round(3).tolist(),
    }
    if camera.position:
        keys["position"] = [*correction.applied(np.array(camera.position[:2])).round(2).tolist(), camera.position[2]]
    return keys
