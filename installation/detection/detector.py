"""One camera's frames in, detections out."""

from pathlib import Path

import numpy as np

from installation.config import NamedCamera
from installation.detection import light
from installation.detection.blobs import BlobFinder
from installation.detection.grid import Grid
from installation.detection.network_finder import NetworkFinder
from installation.detection.picture import Mask, size_of
from installation.detection.view_learner import ViewLearner
from installation.detection.working_view import Sightings, WorkingView
from installation.errors import Problem
from installation.geometry.rig import CameraGeometry
from installation.model import Coverage, Detection, Expected, Frame, Image, Size
from installation.sources.folder import read_picture

KNOCKED = (
    "The camera has been knocked out of place, so lines may be drawn in the wrong spot. "
    "Put it back, or calibrate the floor again; then relearn the background."
)
NO_SCALE = "The floor is not calibrated, so its scale is taken from the first person who walks in full view."
TOO_SMALL = (
    "People are too small in this camera's picture to be found. Give it more pixels, or check the floor's metres."
)

LEAST_ERROR = 0.04  # metres; a body sways about the place where it stands


class Detector:
    """`geometry` must have a size, and the frames its proportions. All but `relearn` belongs to one thread."""

    def __init__(self, camera: NamedCamera, geometry: CameraGeometry) -> None:
        if geometry.size is None:
            raise ValueError("the camera's size is not known yet")
        self.coverage: Coverage | None = None  # of the last frame; None if that was not looked at
        self.effort = 0  # of the last search, in the network's pixels
        self._size, self._learner = geometry.size, ViewLearner(geometry)
        self._method = BlobFinder if camera.detector == "blobs" else NetworkFinder
        self._empty = read_background(camera.empty_floor, self._size) if camera.empty_floor else None
        self._finder: BlobFinder | NetworkFinder | None = None  # until the camera has a perspective
        self._complaint: str | None = None
        self._relearning = False
        self._adopt_geometry()

    @property
    def geometry(self) -> CameraGeometry:
        """With what walkers have shown of the camera so far."""
        return self._learner.geometry

    @property
    def notice(self) -> str | None:
        """Why nobody is found just now."""
        if not self._finder:
            return self._complaint or NO_SCALE
        return self._complaint if self._finder.view.grid.watched.any() else TOO_SMALL

    @property
    def knocked(self) -> bool:
        return bool(self._finder and self._finder.knocked)

    @property
    def foreground(self) -> Mask | None:
        """What was taken for people in the last frame. Like the next two, it is of the working picture's size."""
        return self._finder.foreground if self._finder else None

    @property
    def sun(self) -> Mask | None:
        return self._finder.sun if self._finder else None

    @property
    def watched(self) -> Mask | None:
        return self._finder.view.watched if self._finder else None

    def relearn(self) -> None:
        """Take the next frame as the background."""
        self._relearning = True

    def make_do(self) -> None:
        """Give the floor a scale even though nobody has walked far on it."""
        if not self._finder:
            self._learner.make_do()
            self._adopt_geometry()

    def detect(self, frame: Frame, expected: Expected) -> list[Detection]:
        self.coverage = None
        if self._relearning:
            self._relearning, self._empty = False, None
            self._finder = self._finder and self._method(self._finder.view, None)
        self._complaint = light.complaint(frame.image, self.watched, self._complaint)
        if self._complaint:
            return []
        detections = self._search(self._finder, frame, expected) if self._finder else []
        if self._learner.observe(frame):  # only now, since the tracker still has the floor of the last frame
            self._adopt_geometry()
        return detections

    def _search(self, finder: BlobFinder | NetworkFinder, frame: Frame, expected: Expected) -> list[Detection]:
        grid, found = finder.view.grid, finder.find(frame.t, finder.view.picture(frame.image), expected)
        if not found:
            return []
        self.coverage, self.effort = Coverage(self.geometry.name, frame.t, grid.in_view, grid.eye), found.effort
        return _on_the_floor(frame.t, found, grid)

    def _adopt_geometry(self) -> None:
        if not self.geometry.perspective:
            return
        view = WorkingView(self.geometry)
        if self._finder:
            self._finder.adopt(view)
        else:
            self._finder = self._method(view, None if self._empty is None else view.picture(self._empty))
            self._empty = None


def _on_the_floor(t: float, found: Sightings, grid: Grid) -> list[Detection]:
    if not len(found.anchors):
        return []
    metres = grid.metres[grid.spots(found.anchors)]
    covariances = metres @ found.covariances @ metres.mT + LEAST_ERROR**2 * np.eye(2)
    appearances = [None] * len(metres) if found.appearances is None else found.appearances
    columns = grid.standing_at(found.anchors).tolist(), covariances, found.confidences.tolist(), appearances
    return [Detection(t, (x, y), spread, sure, clothes) for (x, y), spread, sure, clothes in zip(*columns, strict=True)]


def read_background(path: Path, size: Size | None) -> Image:
    """`size` is that of the camera's pictures, if it is known."""
    image = read_picture(path)
    if image is None:
        raise Problem(f"Cannot read the picture {path}. Check camera.empty_floor in the site file.")
    if size and size_of(image) != size:
        sizes = "is {}x{}, but the camera gives {}x{}".format(*size_of(image), *size)
        raise Problem(f"The picture {path} {sizes}. Take it again, or remove camera.empty_floor.")
    return image
