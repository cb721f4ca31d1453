"""What a frame's sightings say about each walker: where they are, how plainly they show, and what they look like."""

from statistics import median

import cv2
import numpy as np

from installation.detection.foreground import Flags
from installation.detection.people import Sightings
from installation.detection.picture import Singles
from installation.geometry.perspective import Silhouettes
from installation.model import Floats
from installation.tracking import motion
from installation.tracking.walker import Walker, filters_of, store_filters

# Shares of a walker's usual mass.
SEEN = 0.2
DISTINCT, CLEAR = 0.3, 0.6  # of the mass that nobody else has much of a claim on
OWN = 0.15  # of the mass that nobody else would explain

SMALLEST_MASS, LARGEST_MASS, WIDEST_SPREAD = 0.02, 1.5, 0.55
ERROR = 0.12  # body units, of a clear sighting
SLACK = 1.5  # how far the centre may be off, for each unit of spread that is missing
ELBOW_ROOM = 0.42  # metres; two bodies closer than this are on one person
ONE_BODY = (2.1, 2.7)  # body units across and along, of the largest single person
ONE_PERSON = 1.25  # of the usual mass, at the most
SLIGHT = 0.35  # of the mass that it hangs on: a bag, a leg or a shadow, and less than a child
SLIGHT_NEWCOMER = 0.5  # the same for one who has no track yet, and loses nothing by waiting
TOUCHING = 2.3  # body units
RECENT_LOOK, LASTING_LOOK, USUAL_SIZE = 0.4, 8.0, 3.0  # seconds of memory


def take_in(walkers: list[Walker], expected: Silhouettes, found: Sightings, t: float, elapsed: float) -> None:
    usual_mass = np.array([walker.body.mass for walker in walkers])
    anyones_mass = median(usual_mass.tolist())
    seen = found.mass >= np.maximum(SEEN * usual_mass, SMALLEST_MASS)
    clarity = np.clip(found.sure_mass / usual_mass, 0.05, 1)
    places = _correct(walkers, expected, found, np.where(seen, clarity, 1e-4))
    doubles = _doubles(walkers, found, places, anyones_mass)
    distinct = (clarity >= DISTINCT) & (found.own_mass >= OWN * np.maximum(usual_mass, anyones_mass)) & ~doubles
    alone = np.minimum(found.sure_mass, found.own_mass) > 0.8 * found.mass

    spreads = np.minimum(found.spread, WIDEST_SPREAD)
    for k, (walker, clear, mass) in enumerate(zip(walkers, clarity.tolist(), found.mass.tolist(), strict=True)):
        body, view = walker.body, elapsed * clear
        body.clear_for = body.clear_for + elapsed if seen[k] and clear >= CLEAR else 0.0
        if not seen[k]:
            continue
        body.seen = t
        body.doubled += (bool(doubles[k]) - body.doubled) * min(elapsed / min(0.3 + walker.known_for, LASTING_LOOK), 1)
        if not distinct[k]:
            continue
        body.distinct = t
        body.look = _towards(body.look, found.looks[k], min(view / RECENT_LOOK, 1))
        if alone[k]:
            walker.known_for += view
            known = walker.known_for + elapsed
            walker.look = _towards(walker.look, found.looks[k], view / min(known, LASTING_LOOK))
            shrinking_at_edge = walker.outside and mass < body.mass
            rate = 0 if shrinking_at_edge else view * clear / min(known, USUAL_SIZE)
            body.mass += rate * (min(mass, LARGEST_MASS) - body.mass)
            body.spread = _towards(body.spread, spreads[k], rate)

    for one, other in np.argwhere(found.shapes.apart < TOUCHING).tolist():
        if one != other:
            walkers[one].met[walkers[other]] = walkers[other].met[walkers[one]] = t


def _towards(old: Singles, new: Singles, share: float) -> Singles:
    return cv2.addWeighted(old, 1 - share, new, share, 1e-20).ravel()  # never denormal, which is slow


def _correct(walkers: list[Walker], expected: Silhouettes, found: Sightings, clarity: Floats) -> Floats:
    """Correct the Kalman filters, and return where on the floor each walker was sighted."""
    # Someone partly hidden looks shorter or narrower, and their true centre may be off by as much as is missing.
    slack = SLACK * np.maximum(np.array([walker.body.spread for walker in walkers]) - found.spread, 0)
    offset = expected.offsets(found.shapes.centre)
    offset -= np.clip(offset, -slack, slack)
    surprise = (expected.to_floor @ offset[..., None])[..., 0]
    predicted, covariance = filters_of(walkers)
    state, covariance = motion.correct(
        predicted, covariance, surprise, expected.errors(ERROR / (clarity[:, None] * found.shown**2) + slack)
    )
    store_filters(walkers, state, covariance)
    pixels = expected.centre + (expected.stride @ (state - predicted)[:, :2, None])[..., 0]
    for walker, pixel in zip(walkers, pixels, strict=True):
        walker.body.pixel = pixel
    return predicted[:, :2] + surprise


def _doubles(walkers: list[Walker], found: Sightings, places: Floats, anyones_mass: float) -> Flags:
    """Those that sit on somebody else's person: too close to be another, a mere part of them, or their shadow."""
    born, unproven = np.array([walker.born for walker in walkers]), np.array([walker.id is None for walker in walkers])
    usual_mass = np.array([walker.body.mass for walker in walkers]) * ~unproven
    one, other = np.nonzero(found.shapes.apart < 2)
    offset = found.shapes[one].offsets(found.shapes.centre[other])
    extent = np.abs(offset) + np.sqrt(3) * (found.spread[one] + found.spread[other])
    one_person = ONE_PERSON * max(anyones_mass, 0.5)
    part = (extent < ONE_BODY).all(axis=1) & (found.mass[one] + found.mass[other] < one_person)
    part |= (
        np.maximum(found.mass[one], usual_mass[one])
        < np.where(unproven[one], SLIGHT_NEWCOMER, SLIGHT) * found.mass[other]
    )
    close = np.linalg.norm(places[one] - places[other], axis=1) < ELBOW_ROOM
    seniority = 2 ** np.sign(born[other] - born[one])  # in doubt, the person stays with the older walker
    lesser = found.sure_mass[one] * seniority < found.sure_mass[other]
    return (np.bincount(one, (part | close) & lesser, len(places)) > 0) | (found.shadow & unproven)
