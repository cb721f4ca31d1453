"""Who is who. Every choice weighs motion and appearance in one currency, log-odds, and takes the best total."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from installation.geometry.matrices import mahalanobis
from installation.model import Floats
from installation.tracking.history import Rows

TAILS = 5.0  # degrees of freedom of Student's t: detectors and walkers surprise more often than a bell curve allows
GATE = 4.0  # standard deviations beyond which a pair is not considered


def near_pairs(some: Floats, reach: Floats, others: Floats, others_reach: Floats) -> tuple[Rows, Rows]:
    """The pairs of places that are no further apart than their two reaches together."""
    rows, columns = np.nonzero(cdist(some, others, "sqeuclidean") <= (reach[:, None] + others_reach) ** 2)
    return rows, columns


def gate(covariance: Floats) -> Floats:
    """How far, in metres, the truth may lie from positions or states with these covariances."""
    return GATE * np.sqrt((covariance[:, 0, 0] + covariance[:, 1, 1]) / 2)


def misfit(offset: Floats, covariance: Floats) -> Floats:
    """The negative log-likelihood of offsets, up to a constant. A vague match is worth less than a sharp one."""
    distance, determinant = mahalanobis(offset, covariance)
    return (TAILS + offset.shape[1]) / 2 * np.log1p(distance / TAILS) + np.log(determinant) / 2


def best_pairs(rows: Rows, columns: Rows, gain: Floats) -> Rows:
    """Which of the candidate pairs give the most gain together, with no row or column used twice."""
    if not len(gain):
        return np.zeros(0, np.intp)
    shape = rows.max() + 1, columns.max() + 1
    gains, which = np.zeros(shape), np.zeros(shape, np.intp)
    gains[rows, columns], which[rows, columns] = np.maximum(gain, 0), np.arange(len(gain))
    chosen = linear_sum_assignment(gains, maximize=True)
    return np.asarray(which[chosen][gains[chosen] > 0])
