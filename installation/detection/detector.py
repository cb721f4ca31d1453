"""One camera's frames in, detections out."""

from pathlib import Path

import cv2
import numpy as np

from installation.config import NamedCamera
from installation.detection import light
from installation.detection.blobs import BlobFinder
from installation.detection.finder import NetworkFinder
from installation.detection.grid import Grid
from installation.detection.picture import Mask, as_bytes, as_grey, size_of
from installation.detection.view_learner import ViewLearner
from installation.detection.working import Sightings, WorkingView
from installation.errors import Problem
from installation.geometry.rig import CameraGeometry
from installation.model import Coverage, Detection, Expected, Frame, Image, Size
from installation.sources.folder import read_picture

KNOCKED = (
    "The camera has been knocked out of place, so lines may be drawn in the wrong spot. "
    "Put it back, or calibrate the floor again; then relearn the background."
)
NO_SCALE = "The floor is not calibrated, so its scale is taken from the first person who walks in full view."

IDLE_GLANCE = 0.19  # while nobody is about, only one frame in this many seconds is looked at
RECOVERED = 1.2  # a picture that was drowned in noise must get this much better, so that the notice does not flicker
LEAST_ERROR = 0.04  # metres; a body sways about the place where it stands


class Detector:
    """`geometry` must have the size of the frames. All but `relearn` belongs to the camera's one thread."""

    def __init__(self, camera: NamedCamera, geometry: CameraGeometry) -> None:
        if geometry.size is None:
            raise ValueError("the camera's size is not known yet")
        self.geometry, self._size = geometry, geometry.size
        self.coverage: Coverage | None = None  # of the last frame; None if that was not looked at
        self._learner = ViewLearner(geometry)
        self._view = WorkingView(geometry, self._size)
        empty = self._view.picture(_read_empty_floor(camera.empty_floor, self._size)) if camera.empty_floor else None
        self._finder = (BlobFinder if camera.detector == "blobs" else NetworkFinder)(self._view, empty)
        self._complaint: str | None = None
        self._relearning, self._idle_since = False, -np.inf

    @property
    def notice(self) -> str | None:
        """Why nobody is found just now, for a reason that passes by itself."""
        return self._complaint or (None if self._view.grid else NO_SCALE)

    @property
    def knocked(self) -> bool:
        return self._finder.knocked

    @property
    def foreground(self) -> Mask | None:
        """What was taken for people in the last frame. Like the next two, it is of the working picture's size."""
        return self._finder.foreground

    @property
    def sun(self) -> Mask | None:
        return self._finder.sun

    @property
    def watched(self) -> Mask:
        return self._view.watched

    def relearn(self) -> None:
        """Take the next frame as the background."""
        self._relearning = True

    def make_do(self) -> None:
        """Give the floor a scale even though nobody has walked far on it."""
        if not self._view.grid:
            self._learner.make_do()
            self._adopt(self._learner.geometry)

    def detect(self, frame: Frame, expected: Expected) -> list[Detection]:
        self.coverage = None
        if self._relearning:
            self._relearning = False
            self._finder.relearn()
        elif not len(expected.xy) and 0 <= frame.t - self._idle_since < IDLE_GLANCE:
            return []
        view, picture = self._view, self._view.picture(frame.image)
        self._complaint = self._complaint_about(frame.image, picture)
        if self._complaint:
            self._idle_since = frame.t
            return []
        if self._learner.observe(frame):
            self._adopt(self._learner.geometry)
            return []
        if not view.grid:
            return []
        found = self._finder.find(frame.t, picture, expected)
        stirring = self.foreground is not None and cv2.countNonZero(self.foreground) > 0.05 * view.person_pixels**2
        self._idle_since = -np.inf if stirring or (found and len(found.anchors)) else frame.t
        if not found:
            return []
        self.coverage = Coverage(self.geometry.name, frame.t, view.grid.in_view, view.grid.eye)
        return _on_the_floor(frame.t, found, view.grid)

    def _complaint_about(self, image: Image, picture: Image) -> str | None:
        if light.is_drowned(image, RECOVERED if self._complaint else 1):
            return light.TOO_DARK
        return light.complaint(as_grey(as_bytes(picture)), self._view.watched)

    def _adopt(self, geometry: CameraGeometry) -> None:
        self.geometry, self._view = geometry, WorkingView(geometry, self._size)
        self._finder.adopt(self._view)


def _on_the_floor(t: float, found: Sightings, grid: Grid) -> list[Detection]:
    if not len(found.anchors):
        return []
    metres = grid.metres[grid.spots(found.anchors)]
    covariances = metres @ found.covariances @ metres.transpose(0, 2, 1) + LEAST_ERROR**2 * np.eye(2)
    looks = [None] * len(metres) if found.appearances is None else found.appearances
    columns = grid.standing_at(found.anchors).tolist(), covariances, found.confidences.tolist(), looks
    return [Detection(t, (x, y), *rest) for (x, y), *rest in zip(*columns, strict=True)]


def _read_empty_floor(path: Path, size: Size) -> Image:
    image = read_picture(path)
    if image is None:
        raise Problem(f"Cannot read the picture {path}. Check camera.empty_floor in the site file.")
    if size_of(image) != size:
        sizes = "is {}x{}, but the camera gives {}x{}".format(*size_of(image), *size)
        raise Problem(f"The picture {path} {sizes}. Take it again, or remove camera.empty_floor.")
    return image
