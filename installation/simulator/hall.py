"""The hall's plan and the camera above it. In this package a place on the floor is a complex number, x + iy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from installation.model import Floats, Size

Places = NDArray[np.complex128]
Eye = tuple[float, float, float]  # x, y and height

WIDTH, DEPTH = 20.0, 11.25  # the shape of the wall's screen; y points down the picture
CENTRE = complex(WIDTH, DEPTH) / 2
CORNERS = np.array([0, WIDTH, WIDTH + DEPTH * 1j, DEPTH * 1j])
OVERHEAD: Eye = (10.4, 7.2, 17.0)  # off centre, so that it looks down at a slight tilt
GALLERY: Eye = (10.0, 21.0, 10.0)
BORDER = 0.8  # of floor in view around the hall


@dataclass(frozen=True)
class Door:
    place: complex
    inward: complex
    width: float
    use: float  # its share of the visitors, relative to the others


DOORS = (
    Door(8.6j, 1, 1.6, 6),
    Door(1.6j, 1, 0.9, 1),
    Door(6.4, 1j, 1.0, 2),
    Door(16.2, 1j, 1.2, 3),
    Door(WIDTH + 2.9j, -1, 1.4, 3.5),
    Door(WIDTH + 9.9j, -1, 0.9, 1.2),
    Door(12.4 + DEPTH * 1j, -1j, 1.2, 3),
    Door(3.6 + DEPTH * 1j, -1j, 0.9, 0.8),
)


def inside(places: Places) -> NDArray[np.bool_]:
    return (places.real >= 0) & (places.real <= WIDTH) & (places.imag >= 0) & (places.imag <= DEPTH)


def as_pairs(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


class View:
    """A pinhole camera with square pixels, aimed at the hall's centre and zoomed to see all of it."""

    def __init__(self, size: Size, eye: Eye) -> None:
        self.size, self.eye = size, eye
        self.nadir = complex(*eye[:2])
        origin = np.array(eye) * [1, 1, -1]  # with y down the picture, z must point into the floor
        ahead = np.array([CENTRE.real, CENTRE.imag, 0]) - origin
        distance = float(np.linalg.norm(ahead))
        ahead /= distance
        right = np.array([ahead[2], 0, -ahead[0]]) / np.hypot(ahead[0], ahead[2])
        turn = np.array([right, np.cross(ahead, right), ahead])
        self._homography = np.column_stack([turn[:, 0], turn[:, 1], -turn @ origin])
        in_view = self.pixels(CORNERS + BORDER * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]))
        focal = float(min(np.array(size) / 2 / np.abs(in_view).max(axis=0)))
        lens = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
        self._homography = lens @ self._homography
        self.pixels_per_metre = focal / distance  # across the middle of the picture
        self.foreshortening = float(ahead[2])

    def pixels(self, places: Places) -> Floats:
        seen = as_pairs(places) @ self._homography[:, :2].T + self._homography[:, 2]
        return seen[..., :2] / seen[..., 2:]

    def floor_behind(self, places: Places, heights: Floats) -> Places:
        """The floor that is hidden by points at `heights` above `places`."""
        return self.nadir + (places - self.nadir) * (self.eye[2] / (self.eye[2] - heights))
