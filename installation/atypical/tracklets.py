"""Tracklets and their primitives, from "Contextually Learnt Detection of Unusual Motion-Based Behaviour", 2.2."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from installation.model import Flags, Floats
from installation.ragged import Indices, ragged

SCALES = (3.0, 4.5, 6.6, 9.0)  # the tracklets' lengths, in the paper's proportions
RADIUS = 1.5  # of a cluster
ANGLE = np.pi / 16  # a cluster's spread of directions, either way
LONGEST_STRIDE = 5.0  # a jump counts as no more than this, so a far outlier cannot make endless tracklets
LONGEST_PATH = 250.0  # of a longer path only the end is read
MOST_CLUSTERED = 60_000  # tracklets; an even sample of this size finds the same primitives
MOST_PRIMITIVES = 3000  # enough for about 1,500 square metres walked in all directions
MOST_ROUNDS = 10  # a cluster that has not converged by then is swapping a member to and fro
ROUNDING = 1e-4  # metres; evenly spaced marks often make a whole number of tracklets exactly
SAMPLES = 9  # points along a tracklet, whose mean is its place


class Tracklets(NamedTuple):
    rows: Floats  # x, y, direction modulo pi
    path: Indices  # which path each was cut from, rising


def cut(paths: Sequence[Floats], scale: float) -> Tracklets:
    """Equations 7 to 10: stretches of `scale` metres that overlap by half."""
    xy = np.concatenate([np.zeros((1, 2)), *paths])
    walked = np.concatenate([[0], np.minimum(np.hypot(*np.diff(xy, axis=0).T), LONGEST_STRIDE).cumsum()])
    sizes = np.array([len(path) for path in paths], dtype=np.int64)
    last = sizes.cumsum()
    begins = np.maximum(walked[np.minimum(last - sizes + 1, last)], walked[last] - LONGEST_PATH)
    counts = np.maximum((walked[last] - begins + ROUNDING) // (scale / 2) - 1, 0).astype(np.int64)
    path, place_in_path = ragged(counts)
    along = (begins[path] + place_in_path * scale / 2)[:, None] + np.linspace(0, scale, SAMPLES)
    x, y = np.interp(along, walked, xy[:, 0]), np.interp(along, walked, xy[:, 1])
    direction = np.arctan2(y[:, -1] - y[:, 0], x[:, -1] - x[:, 0]) % np.pi
    return Tracklets(np.column_stack([x.mean(axis=1), y.mean(axis=1), direction]), path)


def cluster(tracklets: Floats) -> Floats:
    """The primitives: the centres of clusters, each grown from the first tracklet that is still free."""
    sample = tracklets[np.random.default_rng(0).permutation(len(tracklets))[:MOST_CLUSTERED]]
    order = np.argsort(sample[:, 0])
    by_x, free = sample[order], np.ones(len(sample), dtype=bool)
    x = by_x[:, 0].copy()
    primitives = []
    for seed in np.argsort(order).tolist():
        if not free[seed]:
            continue
        low, high = np.searchsorted(x, [x[seed] - RADIUS, x[seed] + RADIUS], side="right")
        near = low + np.flatnonzero(free[low:high])
        offsets = _wrapped(by_x[near] - by_x[seed])
        members = _close(offsets)
        near, offsets, members = near[members], offsets[members], members[members]
        for _ in range(MOST_ROUNDS):
            centre = offsets[members].mean(axis=0)
            members, before = _close(offsets - centre), members
            if np.array_equal(members, before):
                break
        free[near[members]] = False
        primitives.append(by_x[seed] + centre)
        if len(primitives) == MOST_PRIMITIVES:
            break
    centres = np.array(primitives).reshape(-1, 3)
    centres[:, 2] %= np.pi
    return centres


def _wrapped(offsets: Floats) -> Floats:
    offsets[:, 2] = (offsets[:, 2] + np.pi / 2) % np.pi - np.pi / 2
    return offsets


def _close(offsets: Floats) -> Flags:
    return (np.hypot(offsets[:, 0], offsets[:, 1]) <= RADIUS) & (np.abs(offsets[:, 2]) <= ANGLE)


def nearest(tracklets: Floats, primitives: Floats) -> Indices:
    """Equations 12 and 13: the primitive that stands for each tracklet."""
    # With k = (RADIUS / tan ANGLE)^2, the cost is |p|^2 - 2 p.t + k / cos^2, up to terms that every primitive shares.
    origin = primitives[0, :2]
    places = primitives[:, :2] - origin
    place_terms = np.vstack([-2 * places.T, np.square(places).sum(axis=1)])
    directions = np.array([np.cos(primitives[:, 2]), np.sin(primitives[:, 2])]) * np.tan(ANGLE) / RADIUS
    where = np.column_stack([tracklets[:, :2] - origin, np.ones(len(tracklets))])
    heading = np.column_stack([np.cos(tracklets[:, 2]), np.sin(tracklets[:, 2])])
    chosen = np.empty(len(tracklets), dtype=np.int64)
    batch = max(30_000 // len(primitives), 1)  # fits the processor's cache
    for start in range(0, len(tracklets), batch):
        part = slice(start, start + batch)
        cost = 1 / (np.square(heading[part] @ directions) + 1e-15)
        cost += where[part] @ place_terms
        chosen[part] = cost.argmin(axis=1)
    return chosen
