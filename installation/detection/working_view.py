"""The working picture: the camera's, shrunk as far as its smallest people allow. People are sought in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from installation.detection.grid import HALF_WIDTH, Grid
from installation.detection.network import ANCHOR, scale_at
from installation.detection.picture import Mask, Singles, as_colour, scaled_to, shrink, size_of
from installation.geometry.polygons import as_points, grid_over, within
from installation.geometry.rig import UNIT_SQUARE, CameraGeometry
from installation.model import Floats, Image

LEAST_SCALE = 16.5  # pixels a metre that the smallest people keep, if the camera gives as many
FEWEST_PIXELS = 20_000  # a smaller picture saves no time worth having, and starves a near view of detail
MOST_PIXELS = 1_000_000  # bounds the time for a frame, however small the people are


@dataclass(frozen=True, eq=False)
class Sightings:
    """The people found in a working picture."""

    anchors: Floats  # (n, 2) pixels
    covariances: Floats  # (n, 2, 2)
    confidences: Floats
    bodies: Mask
    appearances: Singles | None = None
    effort: int = 0  # the pixels that the network was shown


class WorkingView:
    """What is known of one camera's working picture."""

    def __init__(self, camera: CameraGeometry) -> None:
        if not (camera.perspective and camera.size) or camera.cover is None:
            raise ValueError("the camera has no perspective yet")
        perspective, image_size, outline = camera.perspective, camera.size, as_points(camera.area or camera.cover)
        xy = perspective.standing_at(grid_over(np.array(UNIT_SQUARE) * image_size), ANCHOR)
        on_floor = xy[within(outline, xy)]
        scales = scale_at(perspective.to_image, on_floor if len(on_floor) else outline, ANCHOR)
        # By halves only, which costs a fraction of any other resizing.
        pixels = image_size[0] * image_size[1]
        spare = min(np.percentile(scales, 10) / LEAST_SCALE, np.sqrt(pixels / FEWEST_PIXELS))
        self.scale = 0.5 ** float(max(np.floor(np.log2(spare)), np.ceil(np.log2(pixels / MOST_PIXELS) / 2), 0))
        self.person_pixels = float(np.clip(2 * HALF_WIDTH * np.median(scales) * self.scale, 4, 40))

        self.unmasked = shrink(np.full(image_size[::-1], 255, np.uint8), self.scale)
        for mask in camera.masks:
            cv2.fillPoly(self.unmasked, [np.clip(as_points(mask) * self.scale, -1e6, 1e6).round().astype(np.int32)], 0)
        self.size = size_of(self.unmasked)
        self.grid = Grid(perspective, outline, self.size, self.scale, self.unmasked)
        self.watched = self.grid.reachable() & self.unmasked  # where someone on the floor can show

    def picture(self, image: Image) -> Image:
        return as_colour(scaled_to(image, self.size))
