"""The pursuit-constrained model, from "Contextually Learnt Detection of Unusual Motion-Based Behaviour", 3.2."""

import numpy as np

from installation.atypical.counts import Counts, Words
from installation.atypical.tracklets import SCALES
from installation.model import Floats

REACH = 64  # tracklets, or 96 m of walking: keeps the number of pairs linear in a track's length
STRIDE = SCALES[0] / 2  # equation 20


def strangest(model: Counts, words: Words, paths: int, learnt: bool) -> Floats:
    """Equation 23 for each path, as rows of: conformity, the two places, the length walked and the usual one.

    A path that is too short to hold a pair has infinite conformity.
    """
    rows = np.full((paths, 7), np.inf)
    for batch in words.batches():
        first, second, log_chance, (seen, total, squares) = model.transitions(batch, REACH, learnt)
        start, goal = model.primitives[batch.primitive[first], :2], model.primitives[batch.primitive[second], :2]
        mean = total / np.maximum(seen, 1)
        usual = np.where(seen > 0, mean * STRIDE, np.hypot(*(goal - start).T))
        sigma = STRIDE * np.sqrt(np.maximum(squares / np.maximum(seen, 1) - np.square(mean), 1))
        walked = (second - first) * STRIDE
        log_density = -np.square((walked - usual) / sigma) / 2 - np.log(sigma * np.sqrt(2 * np.pi))
        conformity = model.log_prior(batch, learnt)[first] + log_chance + log_density
        path = batch.path[first]
        np.minimum.at(rows[:, 0], path, conformity)
        worst = np.flatnonzero(conformity == rows[path, 0])
        rows[path[worst], 1:] = np.column_stack([start[worst], goal[worst], walked[worst], usual[worst]])
    return rows
