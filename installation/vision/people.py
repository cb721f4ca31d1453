"""People, not blobs: the foreground is explained by person-shaped silhouettes that compete for its pixels."""

from dataclasses import dataclass

import numpy as np

from installation.model import Floats
from installation.vision import looks
from installation.vision.foreground import Flags, Foreground, Indices
from installation.vision.perspective import Silhouettes
from installation.vision.picture import Singles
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
NARROWEST = 2.5  # pixels; nobody can be made out who is so far away
MOST_SEEDS = 600

FILLED = 0.9  # the radius that a body reaches
LEAST_SHOWN = 0.4
TOUCH = 2.6  # standard deviations from the middle of some pixels to an edge that cuts them off
# For a disc cut by an edge: how far inside the middle of what is left lies, and how far that is from the disc's own.
_CUT = FILLED * np.array([(0, 0.205, 0.424, 0.671, 1), (1, 0.705, 0.424, 0.171, 0)])


@dataclass(frozen=True, eq=False)
class Sightings:
    """What the foreground shows of each of n people."""

    shapes: Silhouettes  # centred on their pixels
    mass: Floats
    sure_mass: Floats  # that which nobody else has much of a claim on
    own_mass: Floats  # that which no surer person's silhouette would explain as well
    spread: Floats  # (n, 2) standard deviations across and along the body; 0.5 for a full silhouette
    shown: Floats  # (n, 2) the share of their width and length that is in the picture; the above make up for the rest
    looks: Singles
    shadow: Flags  # nothing but light or shade, and joined to something firmer


class _Pairs:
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
    pairs = _Pairs(foreground, expected, REACH)
    colour = foreground.colour[pairs.pixel]
    nobody = np.array([NOBODY, SHADE], np.float32).take(foreground.plain.take(pairs.pixel))
    offset = np.zeros((len(expected), 2))
    liking = known_looks.take(pairs.person * known_looks.shape[1] + looks.bins(colour, pairs.along))
    liking = np.exp(LOOK_POWER * np.log(liking + RAREST_COLOUR))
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
    shown = np.maximum(1 - 1.2 * np.abs(outwards), LEAST_SHOWN)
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


def _shadows(pairs: _Pairs, foreground: Foreground, weight: Singles, area: Floats) -> Flags:
    plain = pairs.for_person(weight * ~foreground.plain[pairs.pixel]) < LEAST_COLOURED / 2 * area
    if not plain.any():
        return plain
    firmness = np.where(foreground.plain, foreground.weight > 0.9, COLOURED_FIRMNESS)
    in_blob = pairs.for_person(weight * foreground.joined(firmness)[pairs.pixel])
    own = pairs.for_person(weight * firmness[pairs.pixel])
    return plain & (in_blob / (pairs.for_person(weight) + 1e-9) > 2.5 * own + 0.1 * area)


def newcomers(foreground: Foreground, sight: Sight, explained: Flags, usual_mass: float) -> Sightings | None:
    """The people who would explain the rest of the foreground, if there are any."""
    perspective = sight.perspective
    taken = foreground.joined(explained) > 0
    seeds = _seeds(foreground, ~explained & ~(taken & foreground.plain), sight.person_pixels)
    if not len(seeds):
        return None
    rest = foreground[np.flatnonzero(~explained)]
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
    likely &= (shapes.width > NARROWEST) & ~_slivers(pairs, rest, weight, shapes.width)
    chosen = _apart(shapes, np.where(likely, mass, 0))
    if not len(chosen):
        return None
    alike = np.zeros((len(chosen), looks.BANDS * looks.COLOURS), np.float32)
    return fit(rest, shapes[chosen], alike)[0]


def _slivers(pairs: _Pairs, foreground: Foreground, weight: Singles, width: Floats) -> Flags:
    """Which sightings are thin lines, as a fluttering tape is, or the edge of something that has shifted."""
    x, y = foreground.x[pairs.pixel].astype(float), foreground.y[pairs.pixel].astype(float)
    total = pairs.for_person(weight) + 1e-9
    mean_x, mean_y, xx, xy, yy = (pairs.for_person(weight * term) / total for term in (x, y, x * x, x * y, y * y))
    xx, xy, yy = xx - mean_x**2, xy - mean_x * mean_y, yy - mean_y**2
    half_sum, half_difference = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    thin, long = half_sum - half_difference, half_sum + half_difference
    return thin < np.clip(long / SLIVER**2, (width / 20) ** 2, (width / 9) ** 2)


def _seeds(foreground: Foreground, usable: Flags, person_pixels: float) -> Floats:
    """The middle of the usable foreground in each person-sized cell that holds enough of it."""
    x, y, weight = foreground.x[usable], foreground.y[usable], foreground.each * foreground.weight[usable]
    cell = (y // person_pixels * foreground.size[0] + x // person_pixels).astype(np.intp)
    mass = np.bincount(cell, weight)
    full = np.flatnonzero(mass > HEAD * person_pixels**2 / 2)
    full = full[np.argsort(-mass[full])[:MOST_SEEDS]]
    sums = [np.bincount(cell, weight * along)[full] for along in (x, y)]
    return np.column_stack(sums) / mass[full, None]


def _apart(shapes: Silhouettes, score: Floats) -> Indices:
    """The best-scoring silhouettes that do not overlap."""
    order = np.argsort(-score)[: np.count_nonzero(score)]
    clash = shapes[order].apart < 1.7
    free = np.ones(len(order), bool)
    for best in range(len(order)):
        if free[best]:
            free[best + 1 :] &= ~clash[best, best + 1 :]
    return order[free]
