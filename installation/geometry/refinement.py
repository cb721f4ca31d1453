"""Making cameras agree, from walkers whom two of them saw at once.

One camera of each connected group stays as it is, with those that already agree with it, so the floor keeps its metres.
Each other one gets a correction: a shift, and a slight turn and stretch. Overlaps are narrow, and a stretch fitted
there grows across the rest of a view, so it is held back much more than the shift.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from installation.errors import Problem
from installation.model import Floats

FEWEST_SIGHTINGS = 30  # about six walks across an overlap of 2 m
SIGHTING_ERROR = 0.12  # metres; pairs much further apart than the rest are two different people
INDEPENDENT_SIGHTINGS = 60  # the most that one overlap counts for, since one walk's sightings all err alike
LIKELY_SHIFT, LIKELY_TURN, LIKELY_STRETCH = 2.0, 0.1, 0.02  # metres, radians, and a share
AGREEING = 0.15  # metres; bodies seen from two sides differ by about this much, however good the calibration
WORTHWHILE = 0.8  # of the disagreement before

SharedSightings = Mapping[tuple[str, str], Floats]  # for two cameras, (n, 2, 2): the moment, the camera, and x and y


@dataclass(frozen=True, eq=False)
class Correction:
    pivot: Floats
    terms: Floats  # the shift in x and y, the turn, and the stretch along x, along y and diagonally

    def applied(self, xy: Floats) -> Floats:
        x, y, turn, along_x, along_y, shear = self.terms
        cos, sin = np.cos(turn), np.sin(turn)
        linear = np.array([[cos + along_x, shear - sin], [shear + sin, cos + along_y]])
        return (xy - self.pivot) @ linear.T + self.pivot + (x, y)


@dataclass(frozen=True, eq=False)
class Refinement:
    corrections: dict[str, Correction]
    before: float  # the median distance between two cameras' places for one walker, in the overlap that is worst
    after: float


def refine(names: Sequence[str], sightings: SharedSightings) -> Refinement:
    """Corrections for the cameras, or a `Problem` if they would gain nothing. Those named first are kept still."""
    from scipy.optimize import least_squares  # slow to import, and the console seldom needs it

    pairs = {pair: seen for pair, seen in sightings.items() if len(seen) >= FEWEST_SIGHTINGS and {*pair} <= {*names}}
    if not pairs:
        raise Problem("Too few walkers have been seen by two cameras at once. Walk through each overlap a few times.")
    moving = _to_move(names, pairs)
    if not moving:
        raise Problem("The cameras agree as closely as walkers can show, so nothing was changed.")
    pivots = [
        np.concatenate([seen[:, pair.index(name)] for pair, seen in pairs.items() if name in pair]).mean(axis=0)
        for name in moving
    ]
    likely = np.tile([LIKELY_SHIFT, LIKELY_SHIFT, LIKELY_TURN, *[LIKELY_STRETCH] * 3], len(moving))

    def corrections(terms: Floats) -> dict[str, Correction]:
        return dict(zip(moving, map(Correction, pivots, terms.reshape(-1, 6)), strict=True))

    def gaps(terms: Floats) -> list[Floats]:
        found = corrections(terms)
        places = (
            [found[name].applied(seen[:, side]) if name in found else seen[:, side] for side, name in enumerate(pair)]
            for pair, seen in pairs.items()
        )
        return [one - other for one, other in places]

    def misfit(terms: Floats) -> Floats:
        # Scaled so that the squares add up to Cauchy's loss, which gives little weight to strangers.
        robust = []
        for gap in gaps(terms):
            squared = np.square(gap / SIGHTING_ERROR).sum(axis=1, keepdims=True) + 1e-12
            weight = np.log1p(squared) / squared * INDEPENDENT_SIGHTINGS / len(gap)
            robust.append((gap / SIGHTING_ERROR * np.sqrt(weight)).ravel())
        return np.concatenate([*robust, terms / likely])

    none = np.zeros(len(likely))
    best = least_squares(misfit, none, x_scale=likely).x
    before, after = (list(map(_usual, gaps(terms))) for terms in (none, best))
    if not any(new < WORTHWHILE * old for old, new in zip(before, after, strict=True)):
        raise Problem("Moving the cameras' floor points would not make them agree better, so nothing was changed.")
    return Refinement(corrections(best), max(before), max(after))


def _to_move(names: Sequence[str], pairs: SharedSightings) -> list[str]:
    from scipy.sparse.csgraph import connected_components

    def groups(links: Container[tuple[str, str]]) -> list[int]:
        linked = np.array([[(one, other) in links for other in names] for one in names])
        return connected_components(linked, directed=False)[1].tolist()

    overlapping = groups(pairs)
    agreeing = groups([pair for pair, seen in pairs.items() if _usual(seen[:, 0] - seen[:, 1]) <= AGREEING])
    firsts = [overlapping.index(group) for group in overlapping]
    return [name for name, group, first in zip(names, agreeing, firsts, strict=True) if group != agreeing[first]]


def _usual(gaps: Floats) -> float:
    return float(np.median(np.hypot(*gaps.T)))
