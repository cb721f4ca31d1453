"""Who is who. Every choice weighs motion and appearance in one currency, log-odds, and takes the best total."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from installation.model import Floats
from installation.tracking import kalman
from installation.tracking.history import NOBODY, Rows

TAILS = 5.0  # degrees of freedom of Student's t: detectors and walkers surprise more often than a bell curve allows
GATE = 4.0  # standard deviations beyond which a pair is not considered
HOP = 1.2  # metres by which a camera that skips frames unannounced may move everybody
BRISK = 2.5  # m/s; nobody is assumed to have gone faster while unseen

PERFECT_JOIN = 4 * np.log(0.25)  # the log spread of a join that costs nothing: 0.25 m and 0.25 m/s either way
LEEWAY = np.diag([0.08, 0.08, 0.3, 0.3]) ** 2  # by which two stretches of one walk differ, however well seen
LOYALTY = 1.0  # the log-odds by which a new arrangement must beat the present one
RIVALRY = 5.0  # a join that comes within these log-odds of the chosen ones leaves both tracks in doubt


def near_pairs(some: Floats, reach: Floats, others: Floats, others_reach: Floats) -> tuple[Rows, Rows]:
    """The pairs of places that are no further apart than their two reaches together."""
    rows, columns = np.nonzero(cdist(some, others, "sqeuclidean") <= (reach[:, None] + others_reach) ** 2)
    return rows, columns


def gate(covariance: Floats) -> Floats:
    """How far, in metres, the truth may lie from positions or states with these covariances."""
    return GATE * np.sqrt((covariance[:, 0, 0] + covariance[:, 1, 1]) / 2)


def misfit(offset: Floats, covariance: Floats) -> Floats:
    """The negative log-likelihood of offsets, up to a constant. A vague match is worth less than a sharp one."""
    distance = kalman.squared_distance(offset, covariance)
    return np.asarray((TAILS + offset.shape[1]) / 2 * np.log1p(distance / TAILS) + np.linalg.slogdet(covariance)[1] / 2)


def best_pairs(rows: Rows, columns: Rows, gain: Floats) -> Rows:
    """Which of the candidate pairs give the most gain together, with no row or column used twice."""
    if not len(gain):
        return np.zeros(0, np.intp)
    shape = rows.max() + 1, columns.max() + 1
    gains, which = np.zeros(shape), np.zeros(shape, np.intp)
    gains[rows, columns], which[rows, columns] = np.maximum(gain, 0), np.arange(len(gain))
    chosen = linear_sum_assignment(gains, maximize=True)
    return np.asarray(which[chosen][gains[chosen] > 0])


@dataclass(frozen=True, eq=False)
class Ends:
    """Tracks cut in two at one moment: either their heads, which lead up to the cut, or their tails."""

    rows: Rows
    t: Floats  # of the sighting nearest to the cut
    xy: Floats  # at that sighting
    state: Floats  # carried on to the cut
    covariance: Floats
    loose: Floats  # the log-odds against its being joined to nothing
    worth: Floats  # the most that any join can gain by it


def join_candidates(heads: Ends, tails: Ends) -> tuple[Rows, Rows, Floats]:
    """The heads and tails that one person could have walked, and the gain of each join by motion alone."""
    head, tail = near_pairs(
        heads.state[:, :2], gate(heads.covariance) + HOP, tails.state[:, :2], gate(tails.covariance)
    )
    covariance = heads.covariance[head] + tails.covariance[tail] + LEEWAY
    gain = np.minimum(heads.loose[head] + tails.loose[tail], tails.worth[tail])
    gain -= misfit(heads.state[head] - tails.state[tail], covariance)
    own = heads.rows[head] == tails.rows[tail]
    metres, seconds = np.linalg.norm(heads.xy[head] - tails.xy[tail], axis=1), tails.t[tail] - heads.t[head]
    possible = own | (metres <= HOP + np.maximum(BRISK, 1.3 * np.hypot(*heads.state[head, 2:].T)) * seconds)
    return head[possible], tail[possible], (gain + PERFECT_JOIN + LOYALTY * own)[possible]


def rejoin(count: int, heads: Ends, tails: Ends, head: Rows, tail: Rows, gain: Floats) -> tuple[Rows, Rows, Rows]:
    """The best joins, as the old row of each new row's head and of its tail, and the old rows that had rivals."""
    chosen = best_pairs(head, tail, gain)
    head, tail = heads.rows[head], tails.rows[tail]
    earned = np.zeros((2, count))
    earned[0, head[chosen]] = earned[1, tail[chosen]] = gain[chosen]
    # Two joins that are exchanged give up two and gain two, so each rival is set against half of what it displaces.
    displaced = np.where(earned[0, head] * earned[1, tail] > 0, 0.5, 1) * (earned[0, head] + earned[1, tail])
    rival = (head != tail) & (gain > displaced - RIVALRY)

    tail_of = np.arange(count)
    tail_of[heads.rows] = tail_of[tails.rows] = NOBODY
    tail_of[head[chosen]] = tail[chosen]
    kept = np.union1d(np.flatnonzero(tail_of != NOBODY), heads.rows)
    loose = np.setdiff1d(tails.rows, tail[chosen], assume_unique=True)
    new_heads = np.concatenate([kept, np.full(len(loose), NOBODY)])
    return new_heads, np.concatenate([tail_of[kept], loose]), np.concatenate([head[rival], tail[rival]])
