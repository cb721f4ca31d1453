"""People, not blobs: the foreground is explained by person-shaped silhouettes that compete for its pixels."""

from dataclasses import dataclass

import numpy as np

from installation.detection import looks
from installation.detection.foreground import Flags, Foreground
from installation.detection.picture import Singles
from installation.geometry.perspective import Silhouettes
from installation.model import Floats

# Distances are in body units, in which a silhouette has radius 1. Mass is the share of a silhouette that is filled.
REACH = 2.1  # no pixel farther from where a person is expected can be theirs
ROUNDS, CONVERGED = 4, 0.04
FALL_OFF = 2.0  # a claim on a pixel at distance r is exp(-FALL_OFF * r * r)
NOBODY = 0.015  # the claim of nobody, which equals a person's at 1.45
SHADE = 0.1  # the same on a pixel that may be shade, at 1.07
LOOK_POWER = 0.8
RAREST_COLOUR = 0.002
EXPLAINED = 1.3

LEAST_COLOURED = 0.06  # mass that is neither light nor shade
COLOURED_FIRMNESS = 10.0  # such a pixel counts as this many that are merely sharp

FILLED = 0.9  # the radius that a body reaches
LEAST_SHOWN = 0.4  # a pair of feet is not made up to a whole person
TOUCH = 2.6  # standard deviations from the middle of some pixels to an edge that cuts them off
# For a disc cut by an edge: how far inside the middle of what is left lies, and how far that is from the disc's own.
_CUT = FILLED * np.array([(0, 0.205, 0.424, 0.671, 1), (1, 0.705, 0.424, 0.171, 0)])


@dataclass(frozen=True, eq=False)
class Sightings:
    """What the foreground shows of each of n people."""

    shapes: Silhouettes
    mass: Floats
    sure_mass: Floats  # that which nobody else has much of a claim on
    own_mass: Floats  # that which no surer person's silhouette would explain as well
    spread: Floats  # (n, 2) standard deviations across and along the body; 0.5 for a full silhouette
    shown: Floats  # (n, 2) the share of their width and length that is in the picture; the above make up for the rest
    looks: Singles
    shadow: Flags  # nothing but light or shade, and joined to something firmer


class Pairs:
    """Each person with each pixel in reach, in the person's body units."""

    def __init__(self, foreground: Foreground, shapes: Silhouettes, reach: float) -> None:
        person, pixel = foreground.within(shapes.centre, reach * shapes.reach)
        counts = np.diff(np.searchsorted(person, np.arange(len(shapes) + 1)))
        frames = np.column_stack([shapes.centre, shapes.to_body.reshape(-1, 4)]).T.astype(np.float32)
        centre_x, centre_y, a, b, c, d = frames.repeat(counts, axis=1)
        x, y = foreground.x.take(pixel) - centre_x, foreground.y.take(pixel) - centre_y
        across, along = a * x + b * y, c * x + d * y
        near = np.flatnonzero(across * across + along * along < reach * reach)
        self.person, self.pixel, self.across, self.along = person[near], pixel[near], across[near], along[near]
        self.weight = foreground.each * foreground.weight[self.pixel]
        self._pixels = len(foreground)
        firsts = np.searchsorted(self.person, np.arange(len(shapes) + 1))
        self._counts = np.diff(firsts)
        self._some = np.flatnonzero(self._counts)
        self._firsts = firsts[self._some]

    def around(self, offset: Floats) -> tuple[Singles, Singles]:
        return self.across - self.of_person(offset[:, 0]), self.along - self.of_person(offset[:, 1])

    def of_person(self, values: Floats) -> Singles:
        return values.astype(np.float32).repeat(self._counts)

    def for_person(self, values: Singles) -> Floats:
        sums = np.zeros(len(self._counts))
        sums[self._some] = np.add.reduceat(values, self._firsts)  # several times faster than bincount
        return sums

    def for_pixel(self, values: Singles) -> Singles:
        """For each pair, the sum over all the pairs with its pixel."""
        return np.bincount(self.pixel, values, self._pixels).astype(np.float32).take(self.pixel)

    def middle(self, weight: Singles) -> Floats:
        total = self.for_person(weight) + 1e-3
        return (
            np.column_stack([self.for_person(weight * self.across), self.for_person(weight * self.along)])
            / total[:, None]
        )


def fit(foreground: Foreground, expected: Silhouettes, known_looks: Singles) -> tuple[Sightings, Flags]:
    """Move the silhouettes from where they are expected onto their pixels; also which pixels they explain.

    This is expectation maximisation: a pixel is shared by nearness and colour, and each silhouette goes to its share.
    """
    pairs = Pairs(foreground, expected, REACH)
    colour = foreground.colour[pairs.pixel]
    nobody = np.array([NOBODY, SHADE], np.float32).take(foreground.plain.take(pairs.pixel))
    offset = np.zeros((len(expected), 2))
    liking = known_looks.take(pairs.person * known_looks.shape[1] + looks.bins(colour, pairs.along))
    liking = (liking + RAREST_COLOUR) ** LOOK_POWER
    for _ in range(ROUNDS):
        across, along = pairs.around(offset)
        nearness = np.exp(-FALL_OFF * (across * across + along * along))
        claim = nearness * liking
        all_near = pairs.for_pixel(nearness)
        share = claim / pairs.for_pixel(claim)
        weight = pairs.weight * share * all_near / (all_near + nobody)
        offset, before = pairs.middle(weight), offset
        if np.abs(offset - before).max() < CONVERGED:
            break
    across, along = pairs.around(offset)
    covers = across * across + along * along < EXPLAINED**2
    sure = pairs.for_person(weight * np.maximum(2 * share - 1, 0) ** 2)
    surest, sureness = np.zeros(len(foreground), np.float32), pairs.of_person(sure + 1e-9)
    np.maximum.at(surest, pairs.pixel, sureness * covers)
    total = pairs.for_person(weight)
    spread = np.column_stack([pairs.for_person(weight * across**2), pairs.for_person(weight * along**2)])
    spread = np.sqrt(spread / (total[:, None] + 1e-3))
    shapes = expected.moved(offset)
    outwards = _cut_off(shapes, spread, foreground.bounds) * (total > 0)[:, None]
    shown = np.maximum(1 - np.abs(outwards) / FILLED, LEAST_SHOWN)
    area = expected.area * shown.prod(axis=1)
    found = Sightings(
        shapes=shapes.moved(outwards),
        mass=total / area,
        sure_mass=sure / area,
        own_mass=pairs.for_person(weight * (sureness >= surest[pairs.pixel])) / area,
        spread=spread / shown,
        shown=shown,
        shadow=_shadows(pairs, foreground, weight, expected.area),
        looks=looks.histograms(len(expected), pairs.person, looks.bins(colour, along), weight),
    )
    return found, surest > 0


def _cut_off(shapes: Silhouettes, spread: Floats, bounds: Floats) -> Floats:
    """From the middle of what the picture's edge leaves of each person to their own middle, in body units."""
    reach = shapes.reach
    before, beyond = (shapes.centre - bounds[0]) / reach, (bounds[1] - shapes.centre) / reach
    inside = np.minimum(before, beyond)
    if inside.min() > FILLED:
        return np.zeros_like(inside)
    towards = shapes.axes / reach[..., None]  # for each of the picture's axes, the way there in body units
    touches = inside < TOUCH * np.linalg.norm(towards * spread[:, None], axis=2)
    outwards = np.interp(inside, *_CUT) * touches * np.where(before < beyond, -1, 1)
    return np.asarray((outwards[:, None] @ towards)[:, 0], float)


def _shadows(pairs: Pairs, foreground: Foreground, weight: Singles, area: Floats) -> Flags:
    plain = pairs.for_person(weight * ~foreground.plain[pairs.pixel]) < LEAST_COLOURED / 2 * area
    if not plain.any():
        return plain
    firmness = np.where(foreground.plain, foreground.weight > 0.9, COLOURED_FIRMNESS)
    in_blob = pairs.for_person(weight * foreground.joined(firmness)[pairs.pixel])
    own = pairs.for_person(weight * firmness[pairs.pixel])
    return plain & (in_blob / (pairs.for_person(weight) + 1e-9) > 2.5 * own + 0.1 * area)
