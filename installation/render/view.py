"""Where the floor lies on a canvas."""

import math

import numpy as np

from installation.model import UHD, Floats, Scene, Size

MARGIN = 0.02  # of the canvas's shorter side: room for a thick line along the floor's edge
CURVE_TOLERANCE_PX = 0.4  # at 4K: how far a polyline may stray from its curve


class View:
    """The floor centred and fitted, never stretched. Pixels count from `corner`, a point of the canvas."""

    def __init__(self, scene: Scene, size: Size, corner: tuple[int, int] = (0, 0)) -> None:
        self.size, self.corner = size, corner
        self.zoom = math.sqrt(size[0] * size[1] / (UHD[0] * UHD[1]))  # pixels here for each pixel at 4K
        clockwise = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), scene.rotate // 90)
        axes = clockwise @ np.diag([-1 if scene.mirror else 1, 1]) @ np.array(scene.floor.axes)
        outline = np.array(scene.floor.outline) @ axes.T
        low, high = outline.min(axis=0), outline.max(axis=0)
        self.scale = float(min((np.array(size) - 2 * MARGIN * min(size)) / (high - low)))  # pixels a metre
        self.floor_area_px = max(float(np.prod((high - low) * self.scale)), 1.0)
        self._matrix = self.scale * axes.T
        self._offset = np.array(size) / 2 - self.scale * (low + high) / 2 - corner

    def to_canvas(self, xy: Floats) -> Floats:
        return xy[:, :1] * self._matrix[0] + xy[:, 1:] * self._matrix[1] + self._offset

    def to_floor(self, pixel: tuple[float, float]) -> tuple[float, float]:
        x, y = (pixel - self._offset) @ np.linalg.inv(self._matrix)
        return float(x), float(y)


def curve_tolerance(scene: Scene, size: Size = UHD) -> float:
    """In metres. It is the same for every canvas up to 4K, so that paths outlive a resize."""
    return CURVE_TOLERANCE_PX / max(View(scene, UHD).scale, View(scene, size).scale)
