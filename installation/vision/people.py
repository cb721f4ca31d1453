"""People, not blobs: the foreground is explained by person-shaped silhouettes that compete for its pixels."""

from dataclasses import dataclass

import numpy as np

from installation.model import Floats
from installation.vision import looks
from installation.vision.foreground import Flags, Foreground, Indices
from installation.vision.perspective import Silhouettes
from installation.vision.watch import Sight

# Distances are in body units, in which a silhouette has radius 1. Mass is the share of a silhouette that is filled.
REACH = 2.1  # no pixel farther from where a person is expected can be theirs
ROUNDS, CONVERGED = 4, 0.04
FALL_OFF = 2.0  # a claim on a pixel at distance r is exp(-FALL_OFF * r * r)
NOBODY = 0.015  # the claim of nobody, which equals a person's at 1.45
SHADE = 0.1  # the same on a pixel that may be shade, at 1.07
LOOK_POWER = 0.8
RAREST_COLOUR = 0.002
EXPLAINED = 1.3

HEAD = 0.08  # of a person's width squared; it is all that shows of a white coat on a white floor
LEAST_IN_COMPANY = 0.35  # of the usual mass: more than a bag or a swinging leg
LEAST_COLOURED = 0.06  # mass that is neither light nor shade
COLOURED_FIRMNESS = 10.0  # such a pixel counts as this many that are merely sharp
LARGEST_PLAIN_BLOB = 2.5  # silhouettes; a larger patch of mere light or shade is not grey clothing
SLIVER = 2.0  # times as long as wide; only something of a person's girth may be longer
MOST_SEEDS = 600


@dataclass(frozen=True, eq=False)
class Sightings:
    """What the foreground shows of each of n people."""

    shapes: Silhouettes  # centred on their pixels
    mass: Floats
    sure_mass: Floats  # that which nobody else has much of a claim on
    own_mass: Floats  # that which no surer person's silhouette would explain as well
    spread: Floats  # (n, 2) standard deviations across and along the body; 0.5 for a full silhouette
    looks: Floats
    shadow: Flags  # nothing but light or shade, and joined to something firmer


class _Pairs:
    """Each person with each pixel in reach, in the person's body units."""

    def __init__(self, foreground: Foreground, shapes: Silhouettes, reach: float) -> None:
        person, pixel = foreground.within(shapes.centre, reach * np.linalg.norm(shapes.axes, axis=2))
        counts = np.bincount(person, minlength=len(shapes))
        x, y = (
            foreground.x[pixel] - shapes.centre[:, 0].repeat(counts),
            foreground.y[pixel] - shapes.centre[:, 1].repeat(counts),
        )
        a, b, c, d = shapes.to_body.reshape(-1, 4).T.repeat(counts, axis=1)
        across, along = a * x + b * y, c * x + d * y
        near = np.flatnonzero(across * across + along * along < reach * reach)
        self.person, self.pixel, self.across, self.along = person[near], pixel[near], across[near], along[near]
        self.weight = foreground.weight[self.pixel]
        self._pixels = len(foreground)
        self._counts = np.bincount(self.person, minlength=len(shapes))
        self._firsts = (self._counts.cumsum() - self._counts)[self._counts > 0]

    def around(self, offset: Floats) -> tuple[Floats, Floats]:
        return self.across - offset[:, 0].repeat(self._counts), self.along - offset[:, 1].repeat(self._counts)

    def for_person(self, values: Floats) -> Floats:
        sums = np.zeros(len(self._counts))
        sums[self._counts > 0] = np.add.reduceat(values, self._firsts)  # several times faster than bincount
        return sums

    def for_pixel(self, values: Floats) -> Floats:
        """For each pair, the sum over all the pairs with its pixel."""
        return np.bincount(self.pixel, values, self._pixels)[self.pixel].astype(float, copy=False)

    def middle(self, weight: Floats) -> Floats:
        total = self.for_person(weight) + 1e-3
        return (
            np.column_stack([self.for_person(weight * self.across), self.for_person(weight * self.along)])
            / total[:, None]
        )


def fit(foreground: Foreground, expected: Silhouettes, known_looks: Floats) -> tuple[Sightings, Flags]:
    """Move the silhouettes from where they are expected onto their pixels; also which pixels they explain.

    This is expectation maximisation: a pixel is shared by nearness and colour, and each silhouette goes to its share.
    """
    pairs = _Pairs(foreground, expected, REACH)
    colour = foreground.colour[pairs.pixel]
    nobody = np.where(foreground.plain, SHADE, NOBODY)[pairs.pixel]
    offset = np.zeros((len(expected), 2))
    liking = (known_looks[pairs.person, looks.bins(colour, pairs.along)] + RAREST_COLOUR) ** LOOK_POWER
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
    surest = np.zeros(len(foreground))
    np.maximum.at(surest, pairs.pixel[covers], sure[pairs.person[covers]] + 1e-9)
    total = pairs.for_person(weight)
    spread = np.column_stack([pairs.for_person(weight * across**2), pairs.for_person(weight * along**2)])
    found = Sightings(
        shapes=expected.moved(offset),
        mass=total / expected.area,
        sure_mass=sure / expected.area,
        own_mass=pairs.for_person(weight * (sure[pairs.person] + 1e-9 >= surest[pairs.pixel])) / expected.area,
        spread=np.sqrt(spread / (total[:, None] + 1e-3)),
        shadow=_shadows(pairs, foreground, weight, expected.area),
        looks=looks.histograms(len(expected), pairs.person, looks.bins(colour, along), weight),
    )
    return found, surest > 0


def _shadows(pairs: _Pairs, foreground: Foreground, weight: Floats, area: Floats) -> Flags:
    plain = pairs.for_person(weight * ~foreground.plain[pairs.pixel]) < LEAST_COLOURED / 2 * area
    if not plain.any():
        return plain
    firmness = np.where(foreground.plain, foreground.weight > 0.9, COLOURED_FIRMNESS)
    in_blob = pairs.for_person(weight * foreground.joined(firmness)[pairs.pixel])
    own = pairs.for_person(weight * firmness[pairs.pixel])
    return plain & (in_blob / (pairs.for_person(weight) + 1e-9) > 2.5 * own + 0.1 * area)


def newcomers(sight: Sight, explained: Flags, usual_mass: float) -> Sightings | None:
    """The people who would explain the rest of the foreground, if there are any."""
    foreground, perspective = sight.foreground, sight.perspective
    taken = foreground.joined(explained) > 0
    seeds = _seeds(foreground, ~explained & ~(taken & foreground.plain), sight.person_pixels)
    if not len(seeds):
        return None
    rest = foreground[~explained]
    shapes = perspective.silhouettes(perspective.standing_at(seeds))
    pairs = _Pairs(rest, shapes, 1.8)
    offset = np.zeros((len(shapes), 2))
    for _ in range(ROUNDS):
        across, along = pairs.around(offset)
        weight = pairs.weight * (across * across + along * along < 1.1**2)
        offset = pairs.middle(weight)
    shapes = shapes.moved(offset)
    total = pairs.for_person(weight) + 1e-3
    mass = total / shapes.area

    in_company = pairs.for_person(weight * taken[~explained][pairs.pixel]) > total / 2
    blob_size = (
        pairs.for_person(weight * foreground.joined(foreground.weight)[~explained][pairs.pixel]) / total / shapes.area
    )
    coloured = pairs.for_person(weight * ~rest.plain[pairs.pixel]) / shapes.area
    head = HEAD * np.maximum(shapes.width**2 / shapes.area, 0.75)
    likely = mass >= np.where(in_company, np.maximum(LEAST_IN_COMPANY * usual_mass, head), head)
    likely &= (coloured >= LEAST_COLOURED) | (~in_company & (blob_size < LARGEST_PLAIN_BLOB))
    likely &= ~_slivers(pairs, rest, weight, shapes.width)
    chosen = _apart(shapes, np.where(likely, mass, 0))
    if not len(chosen):
        return None
    alike = np.zeros((len(chosen), looks.BANDS * looks.COLOURS))
    return fit(rest, shapes[chosen], alike)[0]


def _slivers(pairs: _Pairs, foreground: Foreground, weight: Floats, width: Floats) -> Flags:
    """Which sightings are thin lines, as a fluttering tape is, or the edge of something that has shifted."""
    x, y, total = foreground.x[pairs.pixel], foreground.y[pairs.pixel], pairs.for_person(weight) + 1e-9
    mean_x, mean_y, xx, xy, yy = (pairs.for_person(weight * term) / total for term in (x, y, x * x, x * y, y * y))
    xx, xy, yy = xx - mean_x**2, xy - mean_x * mean_y, yy - mean_y**2
    half_sum, half_difference = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    thin, long = half_sum - half_difference, half_sum + half_difference
    return thin < np.clip(long / SLIVER**2, (width / 20) ** 2, (width / 9) ** 2)


def _seeds(foreground: Foreground, usable: Flags, person_pixels: float) -> Floats:
    """The middle of the usable foreground in each person-sized cell that holds enough of it."""
    x, y, weight = foreground.x[usable], foreground.y[usable], foreground.weight[usable]
    cell = (y // person_pixels * foreground.size[0] + x // person_pixels).astype(np.intp)
    mass = np.bincount(cell, weight)
    full = np.flatnonzero(mass > HEAD * person_pixels**2 / 2)
    full = full[np.argsort(-mass[full])[:MOST_SEEDS]]
    sums = [np.bincount(cell, weight * along)[full] for along in (x, y)]
    return np.column_stack(sums) / mass[full, None]


def _apart(shapes: Silhouettes, score: Floats) -> Indices:
    """The best-scoring silhouettes that do not overlap."""
    order = np.argsort(-score)[: np.count_nonzero(score)]
    clash = shapes[order].apart(shapes[order]) < 1.7
    free = np.ones(len(order), bool)
    for best in range(len(order)):
        if free[best]:
            free[best + 1 :] &= ~clash[best, best + 1 :]
    return order[free]
