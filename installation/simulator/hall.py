"""The halls' plans. In this package a place on the floor is a complex number, x + iy, with y pointing down the wall."""

from dataclasses import dataclass

import numpy as np

from installation.model import Flags, Floats, Points


@dataclass(frozen=True)
class Door:
    place: complex
    inward: complex
    width: float
    use: float  # its share of the visitors, relative to the others


@dataclass(frozen=True)
class Hall:
    """A rectangle with a corner at the origin. With a `bend`, all that is right of it and above it is cut away."""

    width: float
    depth: float
    doors: tuple[Door, ...]
    centre: complex  # where the first visitor draws
    bend: complex | None = None
    marks: tuple[complex, ...] = ()  # crosses of tape, for calibrating

    @property
    def corners(self) -> Points:
        top = [self.bend.real, self.bend, self.width + 1j * self.bend.imag] if self.bend else [self.width]
        return np.array([0, *top, complex(self.width, self.depth), 1j * self.depth])

    def holds(self, places: Points) -> Flags:
        x, y = places.real, places.imag
        return (x >= 0) & (x <= self.width) & (y >= 0) & (y <= self.depth) & ~self.walled_off(places)

    def walled_off(self, places: Points, margin: float = 0.0) -> Flags:
        bend = self.bend or complex(np.inf, 0)
        return (places.real > bend.real - margin) & (places.imag < bend.imag + margin)


ATRIUM = Hall(
    20.0,
    11.25,  # the shape of the wall's screen
    (
        Door(8.6j, 1, 1.6, 6),
        Door(1.6j, 1, 0.9, 1),
        Door(6.4, 1j, 1.0, 2),
        Door(16.2, 1j, 1.2, 3),
        Door(20 + 2.9j, -1, 1.4, 3.5),
        Door(20 + 9.9j, -1, 0.9, 1.2),
        Door(12.4 + 11.25j, -1j, 1.2, 3),
        Door(3.6 + 11.25j, -1j, 0.9, 0.8),
    ),
    centre=10 + 5.625j,
)
L_SHAPED = Hall(
    24.0,
    14.0,
    (
        Door(4.0, 1j, 2.0, 6),
        Door(2.5j, 1, 1.0, 1.5),
        Door(11.0j, 1, 1.4, 3),
        Door(24 + 10.5j, -1, 2.0, 6),
        Door(7.0 + 14j, -1j, 1.2, 2),
        Door(18.5 + 14j, -1j, 1.2, 2),
    ),
    centre=12.5 + 10.7j,
    bend=10 + 6.5j,
    marks=(1 + 1j, 9 + 1j, 1 + 6.5j, 9 + 6.5j, 1 + 8j, 9 + 8j, 12 + 7.5j, 14 + 7.5j, 12 + 13j, 14 + 13j),
)


def as_pairs(places: Points) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


def rectangle(low: complex, high: complex) -> Points:
    return np.array([low, complex(high.real, low.imag), high, complex(low.real, high.imag)])
