"""Someone whom the tracker follows."""

from dataclasses import dataclass, field

import numpy as np

from installation.detection.picture import Singles
from installation.model import Floats
from installation.tracking.path import Path

FULL_MASS = 0.8  # of a silhouette, until people have been seen here


@dataclass(eq=False)
class Body:
    """What is followed from frame to frame. Two walkers who were mistaken for each other exchange their bodies."""

    state: Floats
    covariance: Floats
    look: Singles  # of the last half second
    mass: float  # the usual share of the silhouette that it fills
    spread: Floats
    seen: float  # when any pixels were last its own
    distinct: float  # when it was last more than a part of someone else
    pixel: Floats  # the centre of its silhouette
    flowed: Floats = field(default_factory=lambda: np.zeros(2))  # metres lately moved, by optical flow alone
    doubled: float = 0.0  # the share of late that it has sat on somebody else's person
    clear_for: float = 0.0  # seconds of clear view since it was last hidden

    @property
    def place(self) -> complex:
        return complex(self.state.item(0), self.state.item(1))

    @property
    def velocity(self) -> complex:
        return complex(self.state.item(2), self.state.item(3))


@dataclass(eq=False)
class Walker:
    body: Body
    look: Singles  # over many seconds
    born: float
    id: int | None = None  # given once it has proved to be somebody
    path: Path = field(default_factory=Path)
    walked_in: bool = False  # it first showed at the edge of the floor or the picture
    was_floor: bool = False  # it may have been a part of the floor's picture until it moved
    outside: bool = False  # it is, or should by now be, beyond that edge
    cut_off_until: float = -np.inf  # by the edge of the picture, on its way in
    left: bool = False  # for good
    known_for: float = 0.0  # seconds of clear view that `look` rests on
    met: dict["Walker", float] = field(default_factory=dict)  # when it last touched each of the others
    in_doubt: tuple[float, float] = (-np.inf, -np.inf)  # the latest spell of touching or hiding
    rested: tuple[float, complex] = (np.inf, 0j)  # since when it has stayed about where


def usual_mass(walkers: list[Walker]) -> float:
    """How much of a silhouette people fill here: little in white coats, and more than all with their shadows."""
    masses = sorted(walker.body.mass for walker in walkers if walker.known_for > 0.5 and walker.id is not None)
    return masses[len(masses) // 2] if masses else FULL_MASS


def places_of(walkers: list[Walker]) -> Floats:
    return np.array([walker.body.state for walker in walkers]).reshape(-1, 4)[:, :2]


def filters_of(walkers: list[Walker]) -> tuple[Floats, Floats]:
    bodies = [walker.body for walker in walkers]
    return np.array([body.state for body in bodies]), np.array([body.covariance for body in bodies])


def store_filters(walkers: list[Walker], states: Floats, covariances: Floats) -> None:
    for walker, state, covariance in zip(walkers, states, covariances, strict=True):
        walker.body.state, walker.body.covariance = state, covariance
