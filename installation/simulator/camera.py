"""A simulated camera: where it hangs, what it looks at, and how its pictures differ from another's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from installation.geometry.lens import Lens
from installation.geometry.perspective import Position
from installation.model import Flags, Floats, Points, Size
from installation.simulator.hall import as_pairs, rectangle
from installation.sources.source import USUAL_FPS

FISHEYE_DISTORTION = (-0.03, 0.005, -0.002, 0.0004)  # a little short of equidistant, as real ones are
NEAREST = 0.05  # metres along the axis; what is nearer is behind the lens


@dataclass(frozen=True)
class HallCamera:
    """It is aimed at the middle of a rectangle of floor, and zoomed to see all of it and a border."""

    name: str
    eye: Position
    low: complex  # two opposite corners of that rectangle
    high: complex
    border: float = 0.8
    size: Size = (1920, 1080)
    fps: float = USUAL_FPS
    roll: float = 0.0  # degrees; at 180 it hangs upside down
    exposure: float = 1.0
    delay: float = 0.0  # of its pictures against the other cameras', in seconds
    fisheye: bool = False  # of 180 degrees, whose circle spans the picture's width

    @property
    def nadir(self) -> complex:
        return complex(*self.eye[:2])

    @property
    def marks(self) -> Points:
        return rectangle(self.low, self.high)

    @cached_property
    def lens(self) -> Lens:
        centre = (self.size[0] - 1) / 2, (self.size[1] - 1) / 2
        if self.fisheye:
            focal = self.size[0] / 2 / (np.pi / 2 * float(np.polyval([*FISHEYE_DISTORTION[::-1], 1], np.pi**2 / 4)))
            return Lens(self.size, (focal, focal), centre, FISHEYE_DISTORTION, fisheye=True)
        rays = self._rays(rectangle(self.low - self.border * (1 + 1j), self.high + self.border * (1 + 1j)))
        focal = float(min(np.array(self.size) / 2 / np.abs(rays[:, :2] / rays[:, 2:]).max(axis=0)))
        return Lens(self.size, (focal, focal), centre, (0, 0, 0, 0))

    @property
    def pixels_per_metre(self) -> float:
        """Across the middle of the picture."""
        return self.lens.focal[0] / float(self._rays(self.marks.mean(keepdims=True))[0, 2])

    def pixels(self, places: Points) -> Floats:
        rays = self._rays(places)
        ideal = rays[..., :2] / np.maximum(rays[..., 2:], NEAREST) * self.lens.focal + self.lens.centre
        return self.lens.distort(ideal) if self.fisheye else ideal

    def faces(self, places: Points) -> Flags:
        return self._rays(places)[..., 2] > NEAREST

    def floor_behind(self, places: Points, heights: Floats) -> Points:
        """The floor that is hidden by points at `heights` above `places`."""
        return self.nadir + (places - self.nadir) * (self.eye[2] / (self.eye[2] - heights))

    def _rays(self, places: Points) -> Floats:
        return as_pairs(places) @ self._pose[:, :2].T + self._pose[:, 2]

    @cached_property
    def _pose(self) -> Floats:
        """From the floor to right, down and ahead."""
        origin = np.array(self.eye) * [1, 1, -1]  # with y down the picture, z must point into the floor
        middle = (self.low + self.high) / 2
        ahead = np.array([middle.real, middle.imag, 0]) - origin
        ahead /= np.linalg.norm(ahead)
        right = np.array([ahead[2], 0, -ahead[0]]) / np.hypot(ahead[0], ahead[2])
        cos, sin = np.cos(np.radians(self.roll)), np.sin(np.radians(self.roll))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ [right, np.cross(ahead, right), ahead]
        return np.column_stack([turn[:, 0], turn[:, 1], -turn @ origin])
