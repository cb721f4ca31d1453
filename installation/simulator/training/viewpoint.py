"""A made-up camera, of which only a small upright patch of the picture is used."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from installation.model import Floats

ANY_WAY_UP = np.radians(48)  # up to this tilt, people may lean any way in the patch


class Viewpoint:
    """Looks at the point `height` above the origin, which it shows mid-patch at `scale(distance)` pixels a metre."""

    def __init__(self, random: Generator, side: int, scale: Callable[[float], float], height: float) -> None:
        # Straight below a low ceiling, and further off; high above; raised and oblique; hardly above people's heads.
        kinds = [
            ((2.5, 4.5), (0, 35)),
            ((2.5, 4.5), (25, 68)),
            ((4.5, 60), (-12, 50)),
            ((4, 16), (48, 83)),
            ((2.1, 4), (62, 86)),
        ]
        heights, tilts = kinds[random.choice(len(kinds), p=[0.12, 0.16, 0.38, 0.28, 0.06])]
        above, self.tilt = np.exp(random.uniform(*np.log(heights))) - height, np.radians(abs(random.uniform(*tilts)))
        self.position = np.array([0, -above * np.tan(self.tilt), above + height])
        aside = random.normal(0, 0.3 if above < 4 else 0.15, 2).clip(-0.6, 0.6)
        self._turn = Rotation.from_euler("xyx", [np.pi - self.tilt, *aside]).as_matrix()
        self._flatness = random.choice([1, random.uniform(0.05, 1)])  # 1 is a plain lens, and 0 a fisheye
        self._stretch, self._shift = np.eye(2), np.zeros(2)
        middle = np.array([0, 0, height])
        centre, top = self.pixels(np.array([middle, (0, 0, height + 0.01)]))
        if self.tilt < ANY_WAY_UP:
            roll = random.uniform(-np.pi, np.pi)
        else:
            roll = random.normal(0, 0.1) if random.random() < 0.6 else random.uniform(-1, 1)
        roll -= np.pi / 2 + np.arctan2(*(top - centre)[::-1])
        squeeze = np.exp(random.normal(0, 0.06) * np.array([1, -1]))
        turned = np.array([(np.cos(roll), -np.sin(roll)), (np.sin(roll), np.cos(roll))]) * squeeze[:, None]
        self._stretch = turned * scale(above / np.cos(self.tilt)) / self.scale(middle)
        self._shift = side / 2 - self._stretch @ centre

    def pixels(self, points: Floats) -> Floats:
        rays, off_axis = self._rays(points)
        outwards = rays[..., :2] / (np.hypot(rays[..., :1], rays[..., 1:2]) + 1e-9)
        return (outwards * self._radius(off_axis)[..., None]) @ self._stretch.T + self._shift

    def scale(self, points: Floats) -> Floats:
        """Pixels a metre."""
        rays, off_axis = self._rays(points)
        radius = self._radius(off_axis)
        area = (1 + (self._flatness * radius) ** 2) * radius / np.sin(off_axis) * abs(np.linalg.det(self._stretch))
        return np.sqrt(area / (rays * rays).sum(axis=-1))

    def standing_at(self, pixels: Floats, height: float) -> Floats:
        """Where on the floor someone stands who shows at these pixels at `height`; far away, for the sky."""
        flat = (pixels - self._shift) @ np.linalg.inv(self._stretch).T
        radius = np.linalg.norm(flat, axis=-1, keepdims=True) + 1e-9
        off_axis = np.arctan(self._flatness * radius) / self._flatness
        rays = np.concatenate([flat / radius * np.sin(off_axis), np.cos(off_axis)], axis=-1) @ self._turn
        return self.position[:2] + rays[..., :2] * (self.position[2] - height) / np.maximum(-rays[..., 2:], 0.01)

    def _rays(self, points: Floats) -> tuple[Floats, Floats]:
        rays = (points - self.position) @ self._turn.T
        return rays, np.arctan2(np.hypot(rays[..., 0], rays[..., 1]), rays[..., 2]).clip(1e-6, 1.5)

    def _radius(self, off_axis: Floats) -> Floats:
        return np.tan(self._flatness * off_axis) / self._flatness
