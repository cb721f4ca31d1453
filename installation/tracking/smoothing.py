"""From noisy sightings to a line: a cubic smoothing spline.

An average over time pulls every bend inwards, and the more so the faster it is walked. A spline follows bends, and
smooths each sighting only as far as its own uncertainty allows, so a sharp camera keeps the corners of a drawing.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

from installation.model import Floats

SUPPLENESS = 1.0  # m^2/s^3, like a walker's agility; less gives a silkier line and rounder corners
SLACK = 1e-3  # a trace of resistance to speed, without which one sighting alone would fix no line


def smooth(t: Floats, owner: NDArray[np.intp], xy: Floats, weight: Floats) -> Floats:
    """Many tracks laid end to end, each point with its inverse covariance, which is zero where nothing was seen."""
    joined = owner[1:] == owner[:-1]
    seconds = np.where(joined, np.diff(t), 1)
    rate = joined / seconds
    # The change of velocity at each inner point is before * x[k-1] + at * x[k] + after * x[k+1].
    before, after = rate[:-1], rate[1:]
    at = -before - after
    stiffness = (joined[:-1] & joined[1:]) * 2 / (SUPPLENESS * (seconds[:-1] + seconds[1:]))
    bands = np.zeros((5, len(t), 2))  # the diagonal and those below it, with x and y interleaved
    bands[0, :-2] += (stiffness * before * before)[:, None]
    bands[0, 1:-1] += (stiffness * at * at)[:, None]
    bands[0, 2:] += (stiffness * after * after)[:, None]
    bands[2, :-2] += (stiffness * before * at)[:, None]
    bands[2, 1:-1] += (stiffness * at * after)[:, None]
    bands[4, :-2] += (stiffness * before * after)[:, None]
    drag = SLACK * rate[:, None]
    bands[0, :-1] += drag
    bands[0, 1:] += drag
    bands[2, :-1] -= drag
    bands[0] += weight.diagonal(axis1=1, axis2=2)
    bands[1, :, 0] = weight[:, 0, 1]
    middle = xy[weight[:, 0, 0].argmax()]  # a surveyor's origin, far away, would use up the digits
    pull = (weight * (xy - middle)[:, None]).sum(axis=-1)
    solved = solveh_banded(bands.reshape(5, -1)[: 2 * len(t)], pull.ravel(), lower=True, check_finite=False)
    return np.asarray(solved.reshape(-1, 2) + middle)
