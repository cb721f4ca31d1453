"""One frame's step for everybody: predict, fit the silhouettes, and match what is left over."""

import numpy as np

from installation.detection.flow import flow
from installation.detection.looks import likenesses
from installation.detection.newcomers import newcomers
from installation.detection.people import Sightings, fit
from installation.detection.watch import Sight
from installation.geometry.perspective import Silhouettes
from installation.geometry.projection import inverse
from installation.model import Floats, Image
from installation.tracking import motion
from installation.tracking.evidence import ERROR, take_in
from installation.tracking.matching import LOOK_WEIGHT, cheapest_pairs
from installation.tracking.walker import Body, Walker, filters_of, places_of, store_filters, usual_mass

KEEP_LOOKING = 0.6  # an unseen body competes for pixels this long; later it would only latch on to a passer-by
FLOW_TRUST = 0.5  # the flow's share in where the fit starts
FLOW_MEMORY = 3.0
GATE = 14.0  # squared standard deviations
JUMP = 0.9  # body units; a person is not so far from where they were expected in the ordinary way
SKIPPED = 0.5  # seconds that a camera is taken to have skipped
LONGEST_LEAP = 1.6  # metres from where someone was expected; farther away is somebody else


def coast(walkers: list[Walker], elapsed: float) -> None:
    if walkers:
        store_filters(walkers, *motion.predict(*filters_of(walkers), elapsed))


def follow(walkers: list[Walker], sight: Sight, before: Image | None, t: float, elapsed: float) -> list[Walker]:
    """Bring the coasted walkers up to date with `sight`, and return those who are new in it."""
    present = [walker for walker in walkers if t - walker.body.seen <= max(KEEP_LOOKING, 1.5 * elapsed)]
    usual = usual_mass(walkers)
    foreground = sight.foreground.thinned()
    explained = np.zeros(len(foreground), bool)
    if present:
        looks = np.array([walker.look for walker in present])
        expected = sight.perspective.silhouettes(places_of(present))
        start = expected if before is None else _with_flow(present, expected, sight, before, elapsed)
        found, explained = fit(foreground, start, looks)
        if _all_jumped(present, expected, found):
            _match(present, newcomers(foreground, sight, np.zeros_like(explained), usual), sight, t, SKIPPED)
            expected = sight.perspective.silhouettes(places_of(present))
            found, explained = fit(foreground, expected, looks)
        take_in(present, expected, found, t, elapsed)
    new = newcomers(foreground, sight, explained, usual)
    if new is None:
        return []
    taken = _match([walker for walker in present if walker.body.seen < t], new, sight, t)
    places, errors = _on_the_floor(new, sight)
    return [
        Walker(Body(*motion.start(places[k], errors[k]), look, new.mass[k], new.spread[k], t, t, centre), look, t)
        for k, (look, centre) in enumerate(zip(new.looks, new.shapes.centre, strict=True))
        if k not in taken
    ]


def _with_flow(
    walkers: list[Walker], expected: Silhouettes, sight: Sight, before: Image, elapsed: float
) -> Silhouettes:
    """The expected silhouettes, moved towards where optical flow finds those who are in clear view."""
    pixels = np.array([walker.body.pixel for walker in walkers])
    flowed = flow(before, sight.relief, pixels, expected.centre, sight.person_pixels)
    metres = (inverse(expected.stride) @ (flowed - pixels)[..., None])[..., 0]
    usable = np.linalg.norm(metres, axis=1) < motion.TOP_SPEED * elapsed  # which NaN is not
    for k, walker in enumerate(walkers):
        if walker.id is None:
            walker.body.flowed = walker.body.flowed * np.exp(-elapsed / FLOW_MEMORY) + (metres[k] if usable[k] else 0)
    usable &= [walker.body.clear_for > 0 for walker in walkers]
    return expected.at(expected.centre + FLOW_TRUST * np.where(usable[:, None], flowed - expected.centre, 0))


def _all_jumped(walkers: list[Walker], expected: Silhouettes, found: Sightings) -> bool:
    """Whether most people are suddenly elsewhere, as when a camera skips frames and does not say so."""
    were_clear = np.array([walker.body.clear_for > 0 and not walker.outside for walker in walkers])
    faded = found.mass < 0.5 * np.array([walker.body.mass for walker in walkers])
    jumped = faded | (np.linalg.norm(expected.offsets(found.shapes.centre), axis=1) > JUMP)
    return bool(were_clear.any() and jumped[were_clear].mean() >= 0.5)


def _match(walkers: list[Walker], new: Sightings | None, sight: Sight, t: float, skipped: float = 0.0) -> set[int]:
    """Put walkers on the sightings that suit their course and look; returns the sightings taken."""
    if not walkers or new is None:
        return set()
    places, errors = _on_the_floor(new, sight)
    state, covariance = motion.predict(*filters_of(walkers), skipped)
    ahead = state[:, 2:, None] * skipped
    spread = covariance[:, :2, :2] + ahead * ahead.transpose(0, 2, 1) + skipped**2 * np.eye(2)
    likeness = likenesses([walker.look for walker in walkers], new.looks)
    near = np.linalg.norm(places - places_of(walkers)[:, None], axis=2) < LONGEST_LEAP
    row, column = np.nonzero(near)
    cost = np.where(near, LOOK_WEIGHT * (1 - likeness), np.inf)
    cost[near] += motion.unlikeliness(places[column] - state[row, :2], spread[row] + errors[column])
    pairs = cheapest_pairs(cost, GATE)
    for walker, sighting in pairs:
        body = walkers[walker].body
        body.state, body.covariance = motion.start(places[sighting], errors[sighting], body.velocity)
        body.seen = body.distinct = t
        body.pixel = new.shapes.centre[sighting]
    return {sighting for _, sighting in pairs}


def _on_the_floor(new: Sightings, sight: Sight) -> tuple[Floats, Floats]:
    return sight.perspective.standing_at(new.shapes.centre), new.shapes.errors(np.full((len(new.mass), 2), 2 * ERROR))
