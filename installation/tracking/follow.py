"""One frame's step for everybody: predict, fit the silhouettes, match what is left over, correct."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from installation.model import Floats, Image
from installation.tracking import motion
from installation.tracking.walker import Body, Walker
from installation.vision import people
from installation.vision.flow import flow
from installation.vision.foreground import Flags
from installation.vision.people import Sightings
from installation.vision.perspective import Silhouettes
from installation.vision.watch import Sight

KEEP_LOOKING = 0.6  # an unseen body competes for pixels this long; later it would only latch on to a passer-by
SEEN = 0.2  # share of its usual mass
DISTINCT = 0.3  # the same, of mass that nobody else would explain
OWN = 0.15
CLEAR = 0.6
SMALLEST_MASS = 0.02
ERROR = 0.12  # body units, of a clear sighting
SLACK = 1.5
FLOW_TRUST = 0.5  # the flow's share in where the fit starts
FLOW_MEMORY = 3.0
GATE = 14.0  # squared standard deviations
LOOK_WEIGHT = 20.0  # the same, for having no colour in common
ONE_BODY = (2.1, 2.7)  # body units across and along, of the largest single person
JUMP = 0.9  # body units
SKIPPED = 0.5  # seconds that a camera is taken to have skipped
ELBOW_ROOM = 0.36  # metres; two bodies closer than this are on one person
TOUCHING = 2.3  # body units
RECENT_LOOK, LASTING_LOOK, USUAL_SIZE = 0.4, 8.0, 3.0  # seconds of memory


def coast(walkers: list[Walker], elapsed: float) -> None:
    if walkers:
        _store(walkers, *motion.predict(*_filters(walkers), elapsed))


def follow(walkers: list[Walker], sight: Sight, before: Image | None, t: float, elapsed: float) -> list[Walker]:
    """Bring the coasted walkers up to date with `sight`, and return those who are new in it."""
    present = [walker for walker in walkers if t - walker.body.seen <= max(KEEP_LOOKING, 1.5 * elapsed)]
    usual_mass = _usual_mass(walkers)
    explained = np.zeros(len(sight.foreground), bool)
    if present:
        looks, expected = np.array([walker.look for walker in present]), _expected(present, sight)
        found, explained = people.fit(sight.foreground, _with_flow(present, expected, sight, before, elapsed), looks)
        if _all_jumped(present, expected, found):
            _match(present, people.newcomers(sight, np.zeros_like(explained), usual_mass), sight, t, SKIPPED)
            expected = _expected(present, sight)
            found, explained = people.fit(sight.foreground, expected, looks)
        _take_in(present, expected, found, t, elapsed)
        _note_meetings(present, found.shapes, t)
    new = people.newcomers(sight, explained, usual_mass)
    if new is None:
        return []
    taken = _match([walker for walker in present if walker.body.seen < t], new, sight, t)
    places, errors = _on_the_floor(new, sight)
    return [
        Walker(Body(*motion.start(places[k], errors[k]), look, new.mass[k], new.spread[k], t, t, centre), look, t)
        for k, (look, centre) in enumerate(zip(new.looks, new.shapes.centre, strict=True))
        if k not in taken
    ]


def _usual_mass(walkers: list[Walker]) -> float:
    """How much of a silhouette people fill here: little in white coats, and more than all with their shadows."""
    masses = sorted(walker.body.mass for walker in walkers if walker.known_for > 0.5 and walker.id is not None)
    return masses[len(masses) // 2] if masses else 0.8


def _all_jumped(walkers: list[Walker], expected: Silhouettes, found: Sightings) -> bool:
    """Whether most people are suddenly elsewhere, as when a camera skips frames and does not say so."""
    were_clear = np.array([walker.body.clear_for > 0 and not walker.outside for walker in walkers])
    faded = found.mass < 0.5 * np.array([walker.body.mass for walker in walkers])
    jumped = faded | (np.linalg.norm(_offsets(expected, found), axis=1) > JUMP)
    return bool(were_clear.any() and jumped[were_clear].mean() >= 0.5)


def _offsets(expected: Silhouettes, found: Sightings) -> Floats:
    return (expected.to_body @ (found.shapes.centre - expected.centre)[..., None])[..., 0]


def _expected(walkers: list[Walker], sight: Sight) -> Silhouettes:
    return sight.perspective.silhouettes(np.array([walker.body.state[:2] for walker in walkers]))


def _with_flow(
    walkers: list[Walker], expected: Silhouettes, sight: Sight, before: Image | None, elapsed: float
) -> Silhouettes:
    """The expected silhouettes, moved towards where optical flow finds those who are in clear view."""
    if before is None:
        return expected
    pixels = np.array([walker.body.pixel for walker in walkers])
    flowed = flow(before, sight.grey, pixels, expected.centre, sight.person_pixels)
    metres = np.linalg.solve(expected.stride, np.nan_to_num(flowed - pixels)[..., None])[..., 0]
    usable = np.isfinite(flowed[:, 0]) & (np.linalg.norm(metres, axis=1) < motion.TOP_SPEED * elapsed)
    for walker, step in zip(walkers, metres * usable[:, None], strict=True):
        if walker.id is None:
            walker.body.flowed = walker.body.flowed * np.exp(-elapsed / FLOW_MEMORY) + step
    usable &= [walker.body.clear_for > 0 for walker in walkers]
    return expected.at(expected.centre + FLOW_TRUST * np.where(usable[:, None], flowed - expected.centre, 0))


def _take_in(walkers: list[Walker], expected: Silhouettes, found: Sightings, t: float, elapsed: float) -> None:
    bodies = [walker.body for walker in walkers]
    usual_mass, usual_spread = np.array([body.mass for body in bodies]), np.array([body.spread for body in bodies])
    seen = found.mass >= np.maximum(SEEN * usual_mass, SMALLEST_MASS)
    clarity = np.clip(found.sure_mass / usual_mass, 0.05, 1)
    # Someone partly hidden looks shorter or narrower, and their true centre may be off by as much as is missing.
    slack = SLACK * np.maximum(usual_spread - found.spread, 0)
    offset = _offsets(expected, found)
    offset -= np.clip(offset, -slack, slack)
    surprise = np.linalg.solve(expected.stride, expected.axes @ offset[..., None])[..., 0]
    errors = _errors(expected, ERROR / clarity[:, None] + slack)
    errors[~seen] = 1e6 * np.eye(2)
    predicted, covariance = _filters(walkers)
    state, covariance = motion.correct(predicted, covariance, surprise, errors)
    _store(walkers, state, covariance)
    pixels = expected.centre + (expected.stride @ (state - predicted)[:, :2, None])[..., 0]

    distinct = (clarity >= DISTINCT) & (found.own_mass >= OWN * np.maximum(usual_mass, np.median(usual_mass)))
    doubles = _doubles(
        found, predicted[:, :2] + surprise, np.array([walker.born for walker in walkers]), np.median(usual_mass)
    )
    distinct &= ~doubles
    alone = np.minimum(found.sure_mass, found.own_mass) > 0.8 * found.mass
    for k, (walker, body) in enumerate(zip(walkers, bodies, strict=True)):
        body.pixel = pixels[k]
        body.clear_for = body.clear_for + elapsed if seen[k] and clarity[k] >= CLEAR else 0.0
        if not seen[k]:
            continue
        body.seen = t
        body.doubled += (doubles[k] - body.doubled) * min(elapsed / min(0.3 + walker.known_for, LASTING_LOOK), 1)
        if distinct[k]:
            body.distinct = t
            body.look = body.look + (found.looks[k] - body.look) * min(clarity[k] * elapsed / RECENT_LOOK, 1)
        if alone[k] and distinct[k]:
            walker.known_for += elapsed * clarity[k]
            walker.look = walker.look + (found.looks[k] - walker.look) * (
                elapsed * clarity[k] / min(walker.known_for + elapsed, LASTING_LOOK)
            )
            rate = elapsed / min(walker.known_for + elapsed, USUAL_SIZE) * clarity[k] ** 2
            body.mass += rate * (min(found.mass[k], 1.5) - body.mass)
            body.spread = body.spread + rate * (np.minimum(found.spread[k], 0.55) - body.spread)


def _doubles(found: Sightings, places: Floats, born: Floats, usual_mass: float) -> Flags:
    """Those that sit on somebody else's person: too close to be another, or a mere part, as legs are to a head."""
    one, other = np.nonzero(found.shapes.apart(found.shapes) < 2)
    offset = found.shapes.to_body[one] @ (found.shapes.centre[other] - found.shapes.centre[one])[..., None]
    extent = np.abs(offset[..., 0]) + np.sqrt(3) * (found.spread[one] + found.spread[other])
    part = (extent < ONE_BODY).all(axis=1) & (found.mass[one] + found.mass[other] < 1.25 * max(usual_mass, 0.5))
    close = np.linalg.norm(places[one] - places[other], axis=1) < ELBOW_ROOM
    lesser = found.sure_mass[one] * np.where(born[one] < born[other], 2, 1) < found.sure_mass[other] * np.where(
        born[other] < born[one], 2, 1
    )
    return np.bincount(one, (part | close) & lesser, len(places)) > 0


def _note_meetings(walkers: list[Walker], shapes: Silhouettes, t: float) -> None:
    for one, other in np.argwhere(shapes.apart(shapes) < TOUCHING).tolist():
        if one != other:
            walkers[one].met[walkers[other]] = walkers[other].met[walkers[one]] = t


def _match(walkers: list[Walker], new: Sightings | None, sight: Sight, t: float, skipped: float = 0.0) -> set[int]:
    """Put walkers on the sightings that suit them, by the Hungarian method; returns the sightings taken."""
    if not walkers or new is None:
        return set()
    places, errors = _on_the_floor(new, sight)
    state, covariance = motion.predict(*_filters(walkers), skipped)
    ahead = state[:, 2:, None] * skipped
    spread = covariance[:, :2, :2] + ahead * ahead.transpose(0, 2, 1) + skipped**2 * np.eye(2)
    likeness = np.sqrt([walker.look for walker in walkers]) @ np.sqrt(new.looks).T
    cost = motion.unlikeliness(places - state[:, None, :2], spread[:, None] + errors) + LOOK_WEIGHT * (1 - likeness)
    taken = set()
    for row, column in zip(*linear_sum_assignment(np.minimum(cost, GATE)), strict=True):
        if cost[row, column] < GATE:
            body = walkers[row].body
            body.state, body.covariance = (
                np.array([*places[column], *body.state[2:]]),
                motion.start(places[column], errors[column])[1],
            )
            body.seen = body.distinct = t
            body.pixel = new.shapes.centre[column]
            taken.add(int(column))
    return taken


def _on_the_floor(new: Sightings, sight: Sight) -> tuple[Floats, Floats]:
    return sight.perspective.standing_at(new.shapes.centre), _errors(new.shapes, np.full((len(new.mass), 2), 2 * ERROR))


def _errors(shapes: Silhouettes, body_units: Floats) -> Floats:
    """Covariances on the floor, for errors across and along the silhouettes."""
    on_floor = np.linalg.solve(shapes.stride, shapes.axes) * body_units[:, None]
    return on_floor @ on_floor.transpose(0, 2, 1)


def _filters(walkers: list[Walker]) -> tuple[Floats, Floats]:
    return np.array([walker.body.state for walker in walkers]), np.array([walker.body.covariance for walker in walkers])


def _store(walkers: list[Walker], states: Floats, covariances: Floats) -> None:
    for walker, state, covariance in zip(walkers, states, covariances, strict=True):
        walker.body.state, walker.body.covariance = state, covariance
