"""The two models of "Contextually Learnt Detection of Unusual Motion-Based Behaviour", section 3.

A path is spelt as a sequence of primitives, and both models count how often one primitive follows another. The Markov
ensemble asks how likely each next one is, at four scales. The pursuit model asks how far people usually walk between
any two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from installation.atypical import tracklets
from installation.atypical.tracklets import SCALES
from installation.model import Floats
from installation.ragged import Indices, ragged

MARKOV_REACH = 1  # tracklets: the chains are of the first order
PURSUIT_REACH = 64  # or 96 m of walking, which keeps the number of pairs linear in a track's length
STRIDE = SCALES[0] / 2  # between tracklets: equation 20
TIE_BREAK = 1e-9  # each scale's strangest track is matched to the same value, and a threshold must part them
TRACKLETS_AT_ONCE = 5000  # bounds the memory that pairs take
SMOOTHING = 1.0  # imagined transitions from each primitive, spread evenly over all


class Words(NamedTuple):
    """Paths spelt in primitives."""

    primitive: Indices
    path: Indices  # rising

    def batches(self) -> Iterator["Words"]:
        """Whole paths, some thousand tracklets at a time."""
        cuts = np.searchsorted(self.path, self.path[TRACKLETS_AT_ONCE::TRACKLETS_AT_ONCE])
        return map(Words, np.split(self.primitive, cuts), np.split(self.path, cuts))

    def pairs(self, reach: int) -> tuple[Indices, Indices]:
        """The positions of each tracklet and of those up to `reach` later in the same path."""
        here = np.arange(len(self.path))
        later = np.minimum(np.searchsorted(self.path, self.path, side="right") - here - 1, reach)
        first, beyond = ragged(later)
        return first, first + 1 + beyond


class Transitions(NamedTuple):
    first: Indices
    second: Indices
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
    keys: Indices  # the pairs that occurred, sorted, and one past all of them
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


def markov_likelihoods(chain: Counts, words: Words, paths: int, learnt: bool) -> Floats:
    """Equation 15: each path's mean log-likelihood, or infinity where it is too short for this scale."""
    terms = chain.log_prior(words, learnt)
    steps = chain.transitions(words, MARKOV_REACH, learnt)
    terms[steps.second] = steps.log_chance
    lengths = np.bincount(words.path, minlength=paths)
    return np.where(lengths > 0, np.bincount(words.path, terms, paths) / np.maximum(lengths, 1), np.inf)


def markov_conformity(by_scale: Sequence[Floats], training: Sequence[Floats]) -> Floats:
    """Equations 16 to 18. `training` holds each scale's likelihoods in the training set, sorted."""
    lowest = np.full(len(by_scale[0]), np.inf)
    finest = training[0]
    for scores, known in zip(by_scale, training, strict=True):
        if len(known):
            rank = (np.searchsorted(known, scores) + np.searchsorted(known, scores, side="right")) / 2
            matched = finest[np.minimum(rank / len(known) * len(finest), len(finest) - 1).astype(int)]
            matched += np.minimum(scores - known[0], 0)  # or all that is stranger than the training set would tie
            matched += TIE_BREAK * scores
            lowest = np.where(np.isfinite(scores), np.minimum(lowest, matched), lowest)
    return lowest


def strangest_pairs(model: Counts, words: Words, paths: int, learnt: bool) -> Floats:
    """Equation 23 for each path, as rows of: conformity, the two primitives, the length walked and the usual one.

    A path that is too short to hold a pair has infinite conformity.
    """
    rows = np.full((paths, 9), np.inf)
    for batch in words.batches():
        first, second, log_chance, (seen, total, squares) = model.transitions(batch, PURSUIT_REACH, learnt)
        start, goal = model.primitives[batch.primitive[first]], model.primitives[batch.primitive[second]]
        mean = total / np.maximum(seen, 1)
        usual = np.where(seen > 0, mean * STRIDE, np.hypot(*(goal - start)[:, :2].T))
        sigma = STRIDE * np.sqrt(np.maximum(squares / np.maximum(seen, 1) - np.square(mean), 1))
        walked = (second - first) * STRIDE
        log_density = -np.square((walked - usual) / sigma) / 2 - np.log(sigma * np.sqrt(2 * np.pi))
        conformity = model.log_prior(batch, learnt)[first] + log_chance + log_density
        path = batch.path[first]
        np.minimum.at(rows[:, 0], path, conformity)
        worst = np.flatnonzero(conformity == rows[path, 0])
        rows[path[worst], 1:] = np.column_stack([start[worst], goal[worst], walked[worst], usual[worst]])
    return rows


def _powers(distances: Indices) -> Floats:
    return np.array([np.ones(len(distances)), distances, np.square(distances)])


def _own(path: Indices, keys: Indices, values: Floats) -> Floats:
    """For each entry, the sums of `values` over the entries with its path and its key."""
    _, group = np.unique(path * tracklets.MOST_PRIMITIVES**2 + keys, return_inverse=True)
    return np.array([np.bincount(group, row)[group] for row in values])
