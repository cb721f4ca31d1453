"""People and what they carry, push or ride, built from capsules: rods with round ends."""

from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from installation.model import Flags, Floats

NOBODY = -1  # the owner of whatever is not part of a body
SKIN = np.array([(160.0, 185, 230), (45, 65, 100)])  # BGR, from pale to dark
HAIR = np.array([(15.0, 15, 18), (22, 25, 32), (30, 42, 62), (45, 70, 105), (110, 160, 195), (175, 175, 180)])
DENIM = np.array([1.25, 0.9, 0.65])
CLUTTER = np.array(  # half the length and width, the height, the rods' radius, and how common it is
    [
        (0.2, 0.08, 0.55, 0.1, 0.21),  # a case
        (0.05, 0.05, 0.7, 0.2, 0.05),  # a bin
        (0.02, 0.02, 2.2, 0.04, 0.14),  # a post
        (0.8, 0.3, 0.6, 0.12, 0.14),  # a bench
        (0.15, 0.15, 0.05, 0.06, 0.13),  # litter
        (0.3, 0.03, 0.35, 0.08, 0.08),  # a dog
        (0.01, 0.01, 0.4, 0.5, 0.13),  # a round table
        (0.25, 0.08, 0.6, 0.33, 0.06),  # a cleaning machine
        (1.4, 0.5, 0.9, 0.45, 0.06),  # a car
    ]
)


@dataclass(frozen=True, eq=False)
class Capsules:
    ends: Floats  # (n, 2, 3)
    radius: Floats
    colour: Floats  # (n, 3)
    owner: NDArray[np.intp]  # whose body it is part of
    bearer: NDArray[np.intp]  # with whom it comes and goes

    def __getitem__(self, which: Flags | NDArray[np.intp]) -> "Capsules":
        return Capsules(*(getattr(self, field.name)[which] for field in fields(self)))


def clothes(random: Generator, n: int) -> Floats:
    """Mostly dark and dull, as real coats are."""
    level = random.choice([14, 24, 40, 65, 105, 160, 225], n, p=[0.15, 0.22, 0.16, 0.13, 0.12, 0.1, 0.12])
    vividness = random.choice([0.04, 0.15, 0.7], (n, 1), p=[0.45, 0.27, 0.28])
    return np.minimum(
        level[:, None] * np.exp(vividness * random.normal(size=(n, 3)) + random.normal(0, 0.15, (n, 1))), 250
    )


def figures(random: Generator, xy: Floats, heading: Floats, holds: NDArray[np.intp], floor_colour: Floats) -> Capsules:
    """People at `xy`. Each holds the hand of the one that `holds` names, or NOBODY's."""
    crowd = _Figures(random, xy, heading, floor_colour)
    crowd.add_legs()
    crowd.add_trunks_and_heads()
    crowd.add_arms(holds)
    crowd.add_belongings()
    return crowd.capsules()


def clutter(random: Generator, xy: Floats) -> Capsules:
    """Things that are nobody, each a bundle of capsules."""
    n, rods = len(xy), 4
    size = CLUTTER[random.choice(len(CLUTTER), n, p=CLUTTER[:, 4]), :4] * random.uniform(0.7, 1.3, (n, 4))
    side = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])[None, :, None] * size[:, None, None, :2]
    lying = (size[:, 0] > 0.26)[:, None, None]
    along = side[..., 0] * np.where(lying, [1, -1], 1)
    z = size[:, 2, None, None] * np.where(lying, np.array([1, 1, 0.5, 0.5])[:, None], [0.1, 1])
    flat = (along + 1j * side[..., 1]) * np.exp(1j * random.uniform(0, 7, (n, 1, 1)))
    ends = np.stack([flat.real + xy[:, 0, None, None], flat.imag + xy[:, 1, None, None], z], axis=-1)
    colour = clothes(random, n).repeat(rods, axis=0) * random.uniform(0.8, 1.2, (n * rods, 1))
    return Capsules(
        ends.reshape(-1, 2, 3), size[:, 3].repeat(rods), colour, np.full(n * rods, NOBODY), np.arange(n).repeat(rods)
    )


class _Figures:
    """Builds everyone at once. Points are given as forward, left and up from the floor under each person."""

    def __init__(self, random: Generator, xy: Floats, heading: Floats, floor_colour: Floats) -> None:
        self._random, self._xy, self._n = random, xy, len(xy)
        self._facing = np.exp(1j * heading)
        self._parts: list[tuple[Floats, Floats, Floats, Floats, Flags, bool]] = []
        child = self._some(0.05)
        self._tall = np.where(child, self._between(0.6, 0.85), random.normal(1, 0.05, self._n))
        self._wide = self._between(0.72, 1.16) * np.where(child, 0.75, 1)
        self._cycling = self._some(random.choice([0, 0.6], p=[0.9, 0.1]))
        self._seated = self._some(0.015) & ~self._cycling
        self._pushing = self._some(0.025) & ~self._seated & ~self._cycling
        self._stride = np.sin(self._between(0, 7)) * self._between(0.2, 0.5) * self._some(0.7)
        self._hip = np.where(self._seated, 0.55, 0.92 - 0.1 * np.abs(self._stride))
        self._lean = random.normal(0.02, 0.04, self._n) + 0.25 * (self._cycling | self._some(0.03))
        self._shoulder = self._hip + 0.5 - 0.3 * np.abs(self._lean)
        self._top, self._trousers = clothes(random, self._n), clothes(random, self._n)
        self._dress_alike(floor_colour)
        self._skin = SKIN[0] + self._between(0, 1)[:, None] ** 2 * (SKIN[1] - SKIN[0])
        self._skin *= self._between(0.55, 1.05)[:, None]

    def _dress_alike(self, floor_colour: Floats) -> None:
        """Jeans and dark trousers are common; some crowds are all in black, or all in the floor's colour."""
        self._trousers = self._either(0.3, DENIM * self._between(30, 120)[:, None], self._trousers)
        self._trousers = self._either(0.3, self._between(10, 40)[:, None] * np.ones(3), self._trousers)
        black, pale = self._random.choice([0, 0.7], p=[0.75, 0.25]), self._random.choice([0.03, 0.7], p=[0.88, 0.12])
        self._top = self._either(
            black, self._random.uniform(0.85, 1.15, (self._n, 3)) * self._between(10, 40)[:, None], self._top
        )
        self._top = self._either(pale, floor_colour * self._between(0.88, 1.12)[:, None], self._top)
        self._trousers = self._either(0.1 + pale / 2, self._top, self._trousers)

    def add_legs(self) -> None:
        shins, shoes = self._either(0.1, self._skin, self._trousers), clothes(self._random, self._n)
        stance = self._between(0.06, 0.15)
        for side in (-1, 1):
            step = side * self._stride
            knee = self._at(np.where(self._seated, 0.42, 0.55 * step + 0.04 + 0.2 * self._cycling), side * 0.1, 0.5)
            ankle = self._at(
                np.where(self._seated, 0.45, step),
                side * stance,
                0.08 + 0.3 * np.maximum(-step, 0) + 0.15 * self._cycling,
            )
            self._add(self._at(0, side * 0.085, self._hip - 0.05), knee, 0.085, self._trousers)
            self._add(knee, ankle, 0.062, shins)
            self._add(ankle - [0.03, 0, 0.03], ankle + np.array([0.13, 0, -0.04]), 0.045, shoes)

    def add_trunks_and_heads(self) -> None:
        lean, shoulder, top = self._lean, self._shoulder, self._top
        hem = self._hip + np.where(self._some(0.18) & ~self._seated, self._between(-0.35, -0.1), 0.06)
        yoke = self._either(0.15, clothes(self._random, self._n), top)
        for side in (-1, 1):
            self._add(self._at(0, side * 0.07, hem), self._at(lean, side * 0.075, shoulder - 0.1), 0.12, top)
        self._add(self._at(lean, -0.16, shoulder - 0.02), self._at(lean, 0.16, shoulder - 0.02), 0.08, yoke)
        shirt = self._at(0.1, 0, self._hip + 0.12), self._at(lean + 0.1, 0, shoulder - 0.03)
        self._add(*shirt, self._between(0.03, 0.08), clothes(self._random, self._n), self._some(0.3))
        head = self._at(1.3 * lean + self._between(0, 0.07), self._random.normal(0, 0.015, self._n), shoulder + 0.19)
        turn = self._random.normal(0, 0.5, self._n)
        gaze = self._at(np.cos(turn), np.sin(turn), 0)
        hair = HAIR[self._random.choice(len(HAIR), self._n, p=[0.3, 0.27, 0.2, 0.1, 0.07, 0.06])]
        hair = hair * self._between(0.7, 1.4)[:, None]
        hair = self._either(
            0.05, self._skin, self._either(0.08, top, self._either(0.08, clothes(self._random, self._n), hair))
        )
        self._add(head + 0.02 * gaze, head + 0.03 * gaze - [0, 0, 0.06], 0.075, self._skin)
        crown = head + np.array([0, 0, 0.03])
        self._add(crown, crown - 0.025 * gaze, self._between(0.08, 0.1) / self._wide**0.7, hair)
        self._add(head - 0.05 * gaze, head - 0.1 * gaze - [0, 0, 0.22], 0.08, hair, self._some(0.25))

    def add_arms(self, holds: NDArray[np.intp]) -> None:
        everyone = np.arange(self._n)
        held_by = np.full(self._n, NOBODY)
        held_by[holds[holds != NOBODY]] = everyone[holds != NOBODY]
        forearms, steering = self._either(0.2, self._skin, self._top), self._cycling | self._pushing
        waving = self._some(self._random.choice([0.04, 0.5], p=[0.85, 0.15]))
        for side, partner in ((-1, holds), (1, held_by)):
            shoulder = self._at(self._lean, side * 0.2, self._shoulder - 0.04)
            hand = self._at(0.05 - 0.6 * side * self._stride, side * self._between(0.2, 0.3), self._shoulder - 0.6)
            hand = self._either(0.2, self._at(0.28, side * 0.08, self._shoulder - self._between(0.1, 0.4)), hand)
            raised = self._at(
                self._between(-0.2, 0.5), side * self._between(0.3, 0.75), self._shoulder + self._between(-0.4, 0.4)
            )
            hand = np.where(waving[:, None], raised, hand)
            hand = np.where(steering[:, None], self._at(0.5, side * 0.24, 1.0), hand)
            halfway = (self._xy[partner] - self._xy) @ [1, 1j] / 2 / self._facing / self._wide
            joined = self._at(halfway.real, halfway.imag, 0.75 + 0.7 * np.abs(halfway))
            hand = np.where(((partner != NOBODY) & (np.abs(halfway) < 0.85))[:, None], joined, hand)
            elbow = (shoulder + hand) / 2 + [-0.06, side * 0.04, -0.04]
            self._add(shoulder, elbow, 0.055, self._top)
            self._add(elbow, hand, 0.045, forearms)
            self._add(hand, hand, 0.04, self._skin, self._some(0.7))

    def add_belongings(self) -> None:
        def thing(start: ArrayLike, end: ArrayLike, radius: ArrayLike, whose: Flags) -> None:
            self._add(
                np.full((self._n, 3), start, float),
                np.full((self._n, 3), end, float),
                radius,
                colour,
                whose,
                body=False,
            )

        side, colour = self._random.choice([-1, 1], self._n), clothes(self._random, self._n)
        backpack = self._at(-0.18, 0, self._hip + 0.2), self._at(self._lean - 0.17, 0, self._shoulder - 0.12)
        self._add(*backpack, self._between(0.1, 0.16), colour, self._some(0.18))
        colour, low = clothes(self._random, self._n), self._between(0.35, 0.95)
        thing(
            self._at(-0.1, side * 0.3, low), self._at(0.1, side * 0.3, low), self._between(0.07, 0.16), self._some(0.18)
        )
        towing, behind = self._some(0.06), self._between(0.5, 0.9)
        thing(self._at(-0.1, side * 0.28, 0.8), self._at(0.2 - behind, side * 0.3, 0.55), 0.015, towing)
        for edge in (0.22, 0.38):
            thing(self._at(-behind, side * edge, 0.12), self._at(0.2 - behind, side * edge, 0.55), 0.12, towing)
        for left in (-0.26, 0.26):
            thing((0.5, left, 1), (0.7, left, 0.1), 0.02, self._pushing)
            thing((0.8, left / 2, 0.6), (1.25, left / 2, 0.55), 0.18, self._pushing)
            thing((-0.1, 1.2 * left, 0.3), (0.15, 1.2 * left, 0.3), 0.13, self._seated)
        thing((-0.2, -0.15, 0.75), (-0.2, 0.15, 0.75), 0.1, self._seated)
        thing((-0.3, 0, 0.75), (0.55, 0, 0.85), 0.03, self._cycling)
        colour = np.full((self._n, 3), 30.0)
        rim = 0.33 * np.array([(np.cos(angle), 0, np.sin(angle) + 1) for angle in np.linspace(0, 2 * np.pi, 6)])
        for hub in ([-0.45, 0, 0], [0.65, 0, 0]) if self._cycling.any() else ():
            for start, end in pairwise(rim):
                thing(start + hub, end + hub, 0.025, self._cycling)

    def capsules(self) -> Capsules:
        start, end, radius, colour, present, body = (np.array(column) for column in zip(*self._parts, strict=True))
        part, person = np.nonzero(present)
        own = np.stack([start[part, person], end[part, person]], axis=1)
        own += self._random.normal(0, 0.014, own.shape)  # no real body is so regular
        radius *= self._random.uniform(0.88, 1.1, radius.shape)
        flat = (own[..., 0] * self._tall[person, None] + 1j * own[..., 1] * self._wide[person, None]) * self._facing[
            person, None
        ]
        x, y = self._xy[person].T[..., None]
        ends = np.stack([flat.real + x, flat.imag + y, own[..., 2] * self._tall[person, None]], axis=-1)
        return Capsules(
            ends,
            (radius * self._wide)[part, person],
            colour[part, person],
            np.where(body[part], person, NOBODY),
            person,
        )

    def _add(
        self,
        start: Floats,
        end: Floats,
        radius: ArrayLike,
        colour: Floats,
        whose: Flags | None = None,
        body: bool = True,
    ) -> None:
        self._parts.append(
            (
                start,
                end,
                np.full(self._n, radius, float),
                colour,
                np.ones(self._n, bool) if whose is None else whose,
                body,
            )
        )

    def _at(self, forward: ArrayLike, left: ArrayLike, up: ArrayLike) -> Floats:
        points = np.empty((self._n, 3))
        points[:, 0], points[:, 1], points[:, 2] = forward, left, up
        return points

    def _between(self, low: float, high: float) -> Floats:
        return self._random.uniform(low, high, self._n)

    def _some(self, share: float) -> Flags:
        return self._random.random(self._n) < share

    def _either(self, share: float, rare: Floats, usual: Floats) -> Floats:
        return np.where(self._some(share)[:, None], rare, usual)
