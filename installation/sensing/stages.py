"""Pictures of each stage from a frame to tracks, for technicians."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from installation.detection.picture import as_bytes, as_colour, size_of
from installation.errors import Problem
from installation.geometry.perspective import RADIUS, STATURE, Perspective
from installation.geometry.polygons import as_points
from installation.geometry.rig import CameraGeometry
from installation.model import STAGES, Detection, Floats, Image

SUN, FOUND = (0, 140, 255), (235, 235, 235)  # BGR
SHOWN_CONFIDENCE = 0.3
_AROUND = RADIUS * np.column_stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)])


@dataclass(frozen=True, eq=False)
class Stages:
    """What one frame left behind. Nothing in it changes afterwards, so any thread may draw it."""

    image: Image
    geometry: CameraGeometry | None = None
    watched: Image | None = None
    sun: Image | None = None
    foreground: Image | None = None
    detections: Sequence[Detection] = ()

    def draw(self, stage: str, paths: Mapping[int, Floats]) -> Image:
        """A BGR picture. `paths` holds each visitor's latest points, by id."""
        if stage not in STAGES:
            raise Problem(f"There is no stage '{stage}'. Choose from {', '.join(STAGES)}.")
        picture = as_colour(as_bytes(self.image))
        size = (self.geometry and self.geometry.size) or size_of(picture)
        picture = cv2.resize(picture, size)
        if stage == "camera":
            return picture
        if stage == "foreground":
            return as_colour(_enlarged(self.foreground, picture))
        if self.watched is not None:
            picture = cv2.copyTo(picture // 2, ~_enlarged(self.watched, picture), picture)
        if stage == "sun":
            picture[_enlarged(self.sun, picture) > 0] = SUN
        elif self.geometry and (perspective := self.geometry.perspective):
            pen = max(1, round(size[0] / 700))
            for detection in self.detections:
                if detection.confidence >= SHOWN_CONFIDENCE:
                    _draw_person(picture, perspective, as_points(detection.xy), FOUND, pen)
            for id, path in paths.items() if stage == "tracks" else ():
                if self.geometry.sees(path[-1:])[0]:
                    _draw_visitor(picture, perspective, id, path, pen)
        return picture


def _draw_visitor(picture: Image, perspective: Perspective, id: int, path: Floats, pen: int) -> None:
    hue = id * 69 % 180  # near the golden angle, so that neighbours in time differ
    colour = cv2.cvtColor(np.array([[[hue, 230, 255]]], np.uint8), cv2.COLOR_HSV2BGR)[0, 0].tolist()
    corner = _draw_person(picture, perspective, path[-1], colour, pen).min(axis=(0, 1)).tolist()
    cv2.polylines(picture, [_whole(perspective.to_image(path))], False, colour, pen, cv2.LINE_AA)
    cv2.putText(picture, str(id), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5 * pen, colour, pen, cv2.LINE_AA)


def _draw_person(picture: Image, perspective: Perspective, xy: Floats, colour: Sequence[int], pen: int) -> Image:
    """Outline an upright cylinder of a person's size, and return the outline."""
    rims = np.concatenate([perspective.to_image(xy + _AROUND, height) for height in (0, STATURE)])
    outline = cv2.convexHull(_whole(rims))
    cv2.polylines(picture, [outline], True, colour, pen, cv2.LINE_AA)
    return outline


def _enlarged(mask: Image | None, picture: Image) -> Image:
    if mask is None:
        return np.zeros(picture.shape[:2], np.uint8)
    return cv2.resize(mask, size_of(picture), interpolation=cv2.INTER_NEAREST_EXACT)


def _whole(pixels: Floats) -> Image:
    return np.clip(pixels, -1e5, 1e5).round().astype(np.int32)
