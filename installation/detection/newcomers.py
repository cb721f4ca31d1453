"""Who would explain the foreground that the known people leave over."""

import numpy as np

from installation.detection import looks
from installation.detection.foreground import Flags, Foreground, Indices
from installation.detection.people import LEAST_COLOURED, ROUNDS, Pairs, Sightings, fit
from installation.detection.picture import Singles
from installation.detection.watch import Sight
from installation.geometry.perspective import Silhouettes
from installation.model import Floats

HEAD = 0.08  # of a person's width squared; it is all that shows of a white coat on a white floor
LEAST_IN_COMPANY = 0.35  # of the usual mass: more than a bag or a swinging leg
LARGEST_PLAIN_BLOB = 2.5  # silhouettes; a larger patch of mere light or shade is not grey clothing
SLIVER = 2.0  # times as long as wide; only something of a person's girth may be longer
NARROWEST = 2.5  # pixels; nobody can be made out who is so far away
MOST_SEEDS = 600


def newcomers(foreground: Foreground, sight: Sight, explained: Flags, usual_mass: float) -> Sightings | None:
    """Silhouettes are started all over the rest of the foreground, and those that find a person are kept."""
    taken = foreground.joined(explained) > 0
    seeds = _seeds(foreground, ~explained & ~(taken & foreground.plain), sight.person_pixels)
    if not len(seeds):
        return None
    rest = foreground[np.flatnonzero(~explained)]
    shapes = sight.perspective.silhouettes(sight.perspective.standing_at(seeds))
    pairs = Pairs(rest, shapes, 1.8)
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


def _slivers(pairs: Pairs, foreground: Foreground, weight: Singles, width: Floats) -> Flags:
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
