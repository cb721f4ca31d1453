"""The ensemble of Markov chains, from "Contextually Learnt Detection of Unusual Motion-Based Behaviour", 3.1."""

from collections.abc import Sequence

import numpy as np

from installation.atypical.counts import Counts, Words
from installation.model import Floats

REACH = 1  # the chains are of the first order
TIE_BREAK = 1e-9  # each scale's strangest track is matched to the same value, and a threshold must part them


def likelihoods(chain: Counts, words: Words, paths: int, learnt: bool) -> Floats:
    """Equation 15: each path's mean log-likelihood, or infinity where it is too short for this scale."""
    terms = chain.log_prior(words, learnt)
    steps = chain.transitions(words, REACH, learnt)
    terms[steps.second] = steps.log_chance
    lengths = np.bincount(words.path, minlength=paths)
    return np.where(lengths > 0, np.bincount(words.path, terms, paths) / np.maximum(lengths, 1), np.inf)


def conformity(by_scale: Sequence[Floats], training: Sequence[Floats]) -> Floats:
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
