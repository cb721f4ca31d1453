"""The paper's way of finding people: leave out the sun, subtract a MOG2 background, and take blobs of a person's size.

It is that of section 5 of Rueß, Amplianitis, Deckers, Adduci, Manthey and Reulke (2017). People who touch are one blob.
"""

import cv2
import numpy as np

from installation.detection import light
from installation.detection.grid import HALF_WIDTH
from installation.detection.picture import Mask, above, as_bytes, as_grey, square
from installation.detection.working_view import Sightings, WorkingView
from installation.model import Expected, Image

MEMORY = 60.0  # seconds; MOG2 takes in whoever stands for a tenth of this
SIZES = 0.2, 5.0  # as multiples of a person's silhouette
THINNEST = 0.25  # the least width of a blob, as a share of a person's
CONFIDENCE = 0.85  # a blob has no measure of its own
ERROR = 0.15  # metres in the picture, for the blob of one person


class BlobFinder:
    knocked = False  # it has no way to tell

    def __init__(self, view: WorkingView, empty: Image | None) -> None:
        self.foreground: Mask | None = None
        self.sun: Mask | None = None
        self.view, self._t = view, np.inf
        self._start_from(empty)

    def adopt(self, view: WorkingView) -> None:
        before, self.view = self.view, view
        if view.size != before.size and self._started:
            self._start_from(cv2.resize(self._mixture.getBackgroundImage(), view.size, interpolation=cv2.INTER_AREA))

    def find(self, t: float, picture: Image, expected: Expected) -> Sightings:
        view, grid, picture = self.view, self.view.grid, as_bytes(picture)
        if not self._started:
            self._start_from(picture)
        elapsed, self._t = np.clip(t - self._t, 0, 1), t
        self.sun = light.sun_patches(as_grey(picture), view.person_pixels)
        mask = above(self._mixture.apply(picture, learningRate=elapsed / MEMORY), 200)  # it marks shadows as 127
        opened = cv2.morphologyEx(mask & view.watched & ~self.sun, cv2.MORPH_OPEN, square(view.person_pixels / 5))
        self.foreground = mask = above(cv2.morphologyEx(opened, cv2.MORPH_CLOSE, square(view.person_pixels / 3)), 0)
        boxes, centres = (np.asarray(each[1:], float) for each in cv2.connectedComponentsWithStats(mask)[2:])
        spots = grid.spots(centres)
        scale, length = grid.scale[spots], np.linalg.norm(grid.head[spots] - grid.feet[spots], axis=1)
        width = 2 * HALF_WIDTH * scale
        size = boxes[:, cv2.CC_STAT_AREA] / (np.pi / 4 * width * np.hypot(width, length))
        kept = (
            grid.watched[spots] & (size > SIZES[0]) & (size < SIZES[1]) & (boxes[:, 2:4].min(axis=1) > THINNEST * width)
        )
        variance = (ERROR * scale) ** 2 * np.maximum(size, 1)
        return Sightings(centres[kept], variance[kept, None, None] * np.eye(2), np.full(kept.sum(), CONFIDENCE), mask)

    def _start_from(self, picture: Image | None) -> None:
        self._mixture, self._started = cv2.createBackgroundSubtractorMOG2(), picture is not None
        if picture is not None:
            self._mixture.apply(as_bytes(picture), learningRate=1)
