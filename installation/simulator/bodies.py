"""People and things as solids, each a few tapering parts in flat colours."""

from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np

from installation.model import Floats

Kind = Literal["person", "table", "machine"]
Bgr = tuple[float, float, float]

# A part runs between two level ellipses, each given as: forward, sideways, height, half depth, half width, and how
# far it swings forward in a full stride. Parts are listed in the order in which they are painted.
_PERSON = np.array(
    [
        [[0.03, -0.09, 0.00, 0.11, 0.05, 0.33], [0.00, -0.09, 0.92, 0.09, 0.085, 0.03]],  # legs
        [[0.03, 0.09, 0.00, 0.11, 0.05, -0.33], [0.00, 0.09, 0.92, 0.09, 0.085, -0.03]],
        [[0.02, -0.26, 0.82, 0.04, 0.04, -0.20], [0.00, -0.20, 1.40, 0.06, 0.055, -0.02]],  # arms
        [[0.02, 0.26, 0.82, 0.04, 0.04, 0.20], [0.00, 0.20, 1.40, 0.06, 0.055, 0.02]],
        [[0.00, 0.00, 0.85, 0.13, 0.19, 0.00], [0.00, 0.00, 1.38, 0.135, 0.22, 0.00]],  # trunk
        [[0.00, 0.00, 1.42, 0.10, 0.22, 0.00], [0.00, 0.00, 1.48, 0.08, 0.12, 0.00]],  # shoulders
        [[0.05, 0.00, 1.53, 0.07, 0.06, 0.00], [0.04, 0.00, 1.65, 0.09, 0.075, 0.00]],  # face
        [[0.00, 0.00, 1.64, 0.09, 0.085, 0.00], [0.01, 0.00, 1.72, 0.09, 0.08, 0.00]],  # hair
        [[-0.19, 0.00, 1.00, 0.08, 0.14, 0.00], [-0.18, 0.00, 1.36, 0.07, 0.13, 0.00]],  # rucksack
    ]
)
_TABLE = [
    [[0, 0, 0, 0.25, 0.25, 0], [0, 0, 0.7, 0.05, 0.05, 0]],
    [[0, 0, 0.7, 0.45, 0.45, 0], [0, 0, 0.75, 0.45, 0.45, 0]],
]
_MACHINE = [
    [[0, 0, 0, 0.55, 0.36, 0], [0, 0, 0.8, 0.5, 0.32, 0]],
    [[0, 0, 0.8, 0.4, 0.25, 0], [-0.1, 0, 1, 0.2, 0.2, 0]],
]

# Greys close to the floor's are there on purpose: they are what a tracker mistakes for shadow.
_TOPS = "1f2a44 22242a 7c2d2d c4552d d9a92e 2f6b4f 3a6ea5 8fb2d4 6d4a86 d98c9c e6e2d8 8d8d8b 6a6b6e 8a6a48 35383d"
_TROUSERS = "1c2333 23252a 35486b 55657f 8b7d62 3d3d40"
_WHITES = "e4e4e2 dcdedd e9e9e6 d8dadb"
_SKIN = "f0cdb0 dcae88 b9805a 7d5236 563725"
_HAIR = "16130f 2a1d14 4d3420 7a4a26 bfa068 9c9a96"


@dataclass(frozen=True, eq=False)
class Body:
    kind: Kind
    parts: Floats  # always as many as a person has, so that all bodies are projected at once
    colours: tuple[Bgr, ...]  # only the parts that have one are painted
    room: float  # the radius that others keep clear of


def person(random: Random, white: bool, wardrobe: str = _TOPS) -> Body:
    top, trousers = (_pick(random, _WHITES if white else clothes) for clothes in (wardrobe, _TROUSERS))
    # Light falls from above, so what is upright is darker.
    colours = [_shaded(trousers, 0.86), _shaded(trousers, 0.92), _shaded(top, 0.88), _shaded(top, 0.97)]
    colours += [_shaded(top, 0.93), _shaded(top, 1.03), _pick(random, _SKIN), _pick(random, _HAIR)]
    if not white and random.random() < 0.25:
        colours.append(_pick(random, _TOPS))
    tall = random.uniform(0.9, 1.1)
    broad = tall * random.uniform(0.94, 1.1)
    return Body("person", _PERSON * [broad, broad, tall, broad, broad, tall], tuple(colours), 0.33)


def table() -> Body:
    return Body("table", np.resize(_TABLE, _PERSON.shape), ((50, 50, 52), (62, 104, 150)), 0.5)


def machine() -> Body:
    return Body("machine", np.resize(_MACHINE, _PERSON.shape), ((70, 68, 66), (30, 190, 230)), 0.7)


def _pick(random: Random, colours: str) -> Bgr:
    red, green, blue = bytes.fromhex(random.choice(colours.split()))
    return _shaded((blue, green, red), random.uniform(0.97, 1.03))


def _shaded(colour: Bgr, light: float) -> Bgr:
    return colour[0] * light, colour[1] * light, colour[2] * light
