"""Pictures of what the tracker saw, for technicians."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from installation.detection.foreground import Foreground
from installation.detection.picture import as_bytes, as_colour, size_of
from installation.geometry.perspective import Perspective
from installation.geometry.projection import as_points
from installation.model import Floats, Image

STAGES = ("camera", "foreground", "sun", "people", "tracks")
SUN = (0, 140, 255)
UNPROVEN = (160, 160, 160)


@dataclass(frozen=True, eq=False)
class Glimpse:
    """What one frame left behind. Nothing in it changes afterwards, so any thread may draw it."""

    image: Image
    watched: Image | None = None
    sun: Image | None = None
    foreground: Foreground | None = None
    perspective: Perspective | None = None  # in the camera's own pixels
    people: Sequence[tuple[int | None, Sequence[complex]]] = ()  # each one's id, and their path up to now

    def draw(self, stage: str) -> Image:
        picture = as_colour(as_bytes(self.image)).copy()
        if stage == "camera":
            return picture
        if stage == "foreground":
            return as_colour(self._enlarged(self.foreground.image() if self.foreground else None))
        if self.watched is not None:
            picture = cv2.copyTo(picture // 2, ~self._enlarged(self.watched), picture)
        if stage == "sun":
            picture[self._enlarged(self.sun) > 0] = SUN
        elif self.perspective:
            self._draw_people(picture, self.perspective, with_paths=stage == "tracks")
        return picture

    def _draw_people(self, picture: Image, perspective: Perspective, with_paths: bool) -> None:
        thickness = max(1, round(picture.shape[1] / 700))
        for id, places in self.people:
            xy = as_points([(place.real, place.imag) for place in places])
            colour, outline = UNPROVEN if id is None else _colour(id), perspective.silhouettes(xy[-1:]).outlines()[0]
            cv2.polylines(picture, [_whole(outline)], True, colour, thickness, cv2.LINE_AA)
            if id is not None and with_paths:
                path = _whole(perspective.projection.to_image(xy))
                cv2.polylines(picture, [path], False, colour, thickness, cv2.LINE_AA)
                corner = _whole(outline.min(axis=0)).tolist()
                cv2.putText(picture, str(id), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * thickness, colour, thickness)

    def _enlarged(self, mask: Image | None) -> Image:
        if mask is None:
            return np.zeros(self.image.shape[:2], np.uint8)
        return cv2.resize(mask, size_of(self.image), interpolation=cv2.INTER_NEAREST_EXACT)


def _whole(pixels: Floats) -> Image:
    return np.clip(pixels, -1e5, 1e5).round().astype(np.int32)


def _colour(id: int) -> tuple[int, ...]:
    hue = id * 69 % 180  # near the golden angle, so that neighbours in time differ
    return tuple(cv2.cvtColor(np.array([[[hue, 230, 255]]], np.uint8), cv2.COLOR_HSV2BGR)[0, 0].tolist())
