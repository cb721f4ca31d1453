"""What the Markov and pursuit models both learn: how often one primitive follows another, and how far on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from installation.atypical import tracklets
from installation.atypical.tracklets import Ints
from installation.model import Floats

TRACKLETS_AT_ONCE = 5000  # bounds the memory that pairs take
SMOOTHING = 1.0  # imagined transitions from each primitive, spread evenly over all


class Words(NamedTuple):
    """Paths spelt in primitives."""

    primitive: Ints
    path: Ints  # rising

    def batches(self) -> Iterator["Words"]:
        """Whole paths, some thousand tracklets at a time."""
        cuts = np.searchsorted(self.path, self.path[TRACKLETS_AT_ONCE::TRACKLETS_AT_ONCE])
        return map(Words, np.split(self.primitive, cuts), np.split(self.path, cuts))

    def pairs(self, reach: int) -> tuple[Ints, Ints]:
        """The positions of each tracklet and of those up to `reach` later in the same path."""
        here = np.arange(len(self.path))
        later = np.minimum(np.searchsorted(self.path, self.path, side="right") - here - 1, reach)
        first = np.repeat(here, later)
        return first, first + 1 + np.arange(len(first)) - (later.cumsum() - later)[first]


class Transitions(NamedTuple):
    first: Ints
    second: Ints
    log_chance: Floats  # of the second primitive, given the first
    moments: Floats  # rows: how often the pair was seen, the sum of its distances in tracklets, and of their squares


@dataclass(frozen=True, eq=False)
class Counts:
    """With `learnt`, the words are among those counted, and each path is judged by the others alone.

    Otherwise an odd path would vouch for itself, and thresholds from the training set would not fit new tracks.
    """

    primitives: Floats
    seen: Floats  # by primitive
    leaving: Floats  # pairs, by their first primitive
    keys: Ints  # the pairs that occurred, sorted, and one past all of them
    moments: Floats  # by key

    @staticmethod
    def of(primitives: Floats, words: Words, reach: int) -> "Counts":
        size = len(primitives)
        table = np.zeros((3, size * size + 1))
        for batch in words.batches():
            first, second = batch.pairs(reach)
            for row, values in zip(table, _powers(second - first), strict=True):
                np.add.at(row, batch.primitive[first] * size + batch.primitive[second], values)
        keys = np.append(np.flatnonzero(table[0]), size * size)
        seen = np.bincount(words.primitive, minlength=size).astype(float)
        return Counts(primitives, seen, table[0, :-1].reshape(size, size).sum(axis=1), keys, table[:, keys])

    def log_prior(self, words: Words, learnt: bool) -> Floats:
        seen = self.seen[words.primitive]
        if learnt:
            seen = seen - _own(words.path, words.primitive, np.ones((1, len(seen))))[0]
        return np.log((seen + SMOOTHING) / (self.seen.sum() + SMOOTHING * len(self.seen)))

    def transitions(self, words: Words, reach: int, learnt: bool) -> Transitions:
        first, second = words.pairs(reach)
        size, start = max(len(self.primitives), 1), words.primitive[first]
        keys = start * size + words.primitive[second]
        found = np.searchsorted(self.keys, keys)
        moments, leaving = self.moments[:, found] * (self.keys[found] == keys), self.leaving[start]
        if learnt:
            powers = _powers(second - first)
            moments -= _own(words.path[first], keys, powers)
            leaving -= _own(words.path[first], start, powers[:1])[0]
        return Transitions(first, second, np.log((moments[0] + SMOOTHING / size) / (leaving + SMOOTHING)), moments)


def spell(pieces: tracklets.Tracklets, primitives: Floats) -> Words:
    if not len(primitives):
        return Words(pieces.path[:0], pieces.path[:0])
    return Words(tracklets.nearest(pieces.rows, primitives), pieces.path)


def _powers(distances: Ints) -> Floats:
    return np.array([np.ones(len(distances)), distances, np.square(distances)])


def _own(path: Ints, keys: Ints, values: Floats) -> Floats:
    """For each entry, the sums of `values` over the entries with its path and its key."""
    _, group = np.unique(path * tracklets.MOST_PRIMITIVES**2 + keys, return_inverse=True)
    return np.array([np.bincount(group, row)[group] for row in values])
