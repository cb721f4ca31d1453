"""The hall's plan and the camera above it. In this package a place on the floor is a complex number, x + iy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from installation.model import Floats, Size

Places = NDArray[np.complex128]

WIDTH, DEPTH = 20.0, 11.25  # the shape of the wall's screen; y points down the picture
CENTRE = complex(WIDTH, DEPTH) / 2
CORNERS = np.array([0, WIDTH, WIDTH + DEPTH * 1j, DEPTH * 1j])
CAMERA, CAMERA_HEIGHT = CENTRE + 0.4 + 1.6j, 17.0  # off centre, so that it looks down at a slight tilt
BORDER = 1.0  # of floor in view around the hall


@dataclass(frozen=True)
class Door:
    place: complex
    inward: complex
    width: float
    use: float  # its share of the visitors, relative to the others


DOORS = (
    Door(7.6j, 1, 2.6, 5),
    Door(1.9j, 1, 1.2, 1.5),
    Door(5.2, 1j, 1.6, 2),
    Door(15.4, 1j, 2.0, 3),
    Door(WIDTH + 3.4j, -1, 2.4, 4),
    Door(WIDTH + 9.3j, -1, 1.2, 1.5),
    Door(12.6 + DEPTH * 1j, -1j, 2.0, 3),
    Door(4.0 + DEPTH * 1j, -1j, 1.2, 1),
)


def inside(places: Places) -> NDArray[np.bool_]:
    return (places.real >= 0) & (places.real <= WIDTH) & (places.imag >= 0) & (places.imag <= DEPTH)


def as_pairs(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


def floor_behind(places: Places, heights: Floats) -> Places:
    """The floor that the camera would see behind points at `heights` above `places`."""
    return CAMERA + (places - CAMERA) * (CAMERA_HEIGHT / (CAMERA_HEIGHT - heights))


class View:
    """A pinhole camera with square pixels, aimed at the hall's centre and zoomed to see all of it."""

    def __init__(self, size: Size) -> None:
        self.size = size
        eye = np.array([CAMERA.real, CAMERA.imag, -CAMERA_HEIGHT])
        ahead = np.array([CENTRE.real, CENTRE.imag, 0]) - eye
        distance = float(np.linalg.norm(ahead))
        ahead /= distance
        right = np.cross([0, 1, 0], ahead)
        right /= np.linalg.norm(right)
        turn = np.array([right, np.cross(ahead, right), ahead])
        self.pixels_per_metre = min(size[0] / (WIDTH + 2 * BORDER), size[1] / (DEPTH + 2 * BORDER))
        focal = self.pixels_per_metre * distance
        lens = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
        self.homography = lens @ np.column_stack([turn[:, 0], turn[:, 1], -turn @ eye])
        self.nadir = self.pixels(np.array(CAMERA))

    def pixels(self, places: Places) -> Floats:
        seen = as_pairs(places) @ self.homography[:, :2].T + self.homography[:, 2]
        return seen[..., :2] / seen[..., 2:]
