"""Repairs of identity, made while the points in question have not yet settled."""

from collections.abc import Sequence

import numpy as np

from installation.detection.looks import likenesses
from installation.tracking.matching import LOOK_WEIGHT, cheapest_pairs
from installation.tracking.walker import Walker

REPAIR_WITHIN = 3.0
STRAY, STRAY_EACH_SECOND = 0.45, 0.5  # metres by which someone unseen departs from their course
BRISK = 3.0  # m/s; no join may need more
DEAREST_JOIN = 11.0
RELIT = 7.0  # the most that other colours cost a join, since stepping into the sun changes them all
SWAP_EVIDENCE = 0.05  # by how much two looks must fit better the other way round
WELL_KNOWN = 2.0  # seconds of clear view
SWAP_WITHIN = 1.2  # metres; those who never came closer cannot have been mixed up
SWAP_VIEW = 0.3  # seconds of clear view of both
GROUP_WITHIN = 1.2  # metres between companions
INHERITED = 10.0  # seconds of a group's history, at most


def join_lost(newcomers: list[Walker], lost: list[Walker], frame_times: Sequence[float]) -> list[Walker]:
    """Hand newcomers' bodies to the lost or hidden walkers that they continue; returns the newcomers used up."""
    if not newcomers or not lost:
        return []
    cost = np.array([[_join_cost(old, new) for new in newcomers] for old in lost])
    likeness = likenesses([old.look for old in lost], [new.body.look for new in newcomers])
    cost += np.minimum(LOOK_WEIGHT * (1 - likeness), RELIT)
    used = []
    for row, column in cheapest_pairs(cost, DEAREST_JOIN):
        old, new = lost[row], newcomers[column]
        # What the old body did while it sat on somebody else is not to be trusted.
        old.path.cut(min(old.body.distinct, new.born) if old.body.seen < new.born else new.born - 0.5)
        old.path.extend(new.path.cut(-np.inf), frame_times)
        new.body.mass, new.body.spread = old.body.mass, old.body.spread
        old.body = new.body
        used.append(new)
    return used


def _join_cost(old: Walker, new: Walker) -> float:
    if not old.path.t or new.born < old.body.distinct - 1.0:
        return np.inf
    left = min(old.path.t[-1], new.born)
    gap = new.born - left
    there, here = old.path.place_at(left), new.path.places[0]
    if abs(here - there) > GROUP_WITHIN + BRISK * gap:
        return np.inf
    before = (there - old.path.place_at(left - 0.8)) / 0.8
    course = (before + new.body.velocity) / 2 * gap
    stray = STRAY + STRAY_EACH_SECOND * gap
    turn = abs(before - new.body.velocity) ** 2 / (1 + gap)
    return abs(here - there - course) ** 2 / stray**2 + turn + 2 * np.log(stray / STRAY)


def undo_swaps(walkers: list[Walker], t: float, frame_times: Sequence[float]) -> None:
    """Where two who have met now look like each other's past, exchange their paths from their closest moment on."""
    clear = [walker for walker in walkers if walker.met and walker.body.clear_for >= SWAP_VIEW]
    if len(clear) < 2:
        return
    alike = likenesses([walker.look for walker in clear], [walker.body.look for walker in clear])
    known = np.minimum([walker.known_for / WELL_KNOWN for walker in clear], 1)  # a newcomer has no past to resemble
    gain = (alike - alike.diagonal()[:, None]) * known[:, None]
    swapped: set[Walker] = set()
    for row, column in np.argwhere(gain + gain.T > SWAP_EVIDENCE).tolist():
        one, other = clear[row], clear[column]
        if one.id is None or other not in one.met or swapped & {one, other}:
            continue
        if other.id is None and other.body.mass < 0.6 * one.body.mass:
            continue  # a scrap, which has no claim to a track
        if (when := _closest(one, other, t)) is not None:
            tails = one.path.cut(when), other.path.cut(when)
            one.path.extend(tails[1], frame_times)
            other.path.extend(tails[0], frame_times)
            one.body, other.body = other.body, one.body
            if other.id is None:
                other.look = other.body.look
            swapped |= {one, other}


def _closest(one: Walker, other: Walker, t: float) -> float | None:
    if not other.path.t:
        return None
    start = max(one.path.settled_until, other.path.settled_until, other.path.t[0], t - REPAIR_WITHIN)
    times, places = one.path.between(start, t)
    apart, when = min(
        ((abs(place - other.path.place_at(at)), at) for at, place in zip(times, places, strict=True)),
        default=(np.inf, t),
    )
    return when if apart < SWAP_WITHIN else None


def inherit(new: Walker, others: list[Walker], not_before: float) -> None:
    """Nobody appears from nowhere: one who first shows beside an older track has come with it."""
    first, here = new.path.t[0], new.path.places[0]
    hosts = [
        other
        for other in others
        if other.id is not None and other.path.t and other.path.t[0] < first <= other.path.t[-1]
    ]
    host = min(hosts, key=lambda other: abs(other.path.place_at(first) - here), default=None)
    if host and abs(beside := here - host.path.place_at(first)) < GROUP_WITHIN:
        if abs(new.path.place_at(first + 0.5) - host.path.place_at(first + 0.5) - beside) > 0.5:
            return  # a passer-by
        times, places = host.path.between(max(first - INHERITED, not_before), np.nextafter(first, -np.inf))
        new.path.prepend(
            (
                times,
                [place + beside * (0.5 + 0.5 * np.exp(at - first)) for at, place in zip(times, places, strict=True)],
            )
        )
