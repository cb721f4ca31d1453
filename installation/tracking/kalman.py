"""How people move, for many at once. A state is x, y, vx, vy, and its covariance says how well that is known."""

import numpy as np

from installation.geometry.matrices import inverse, mahalanobis
from installation.model import Flags, Floats

# In m^2/s^3: within a second, velocity changes by about the root of this. Someone who shuffles in a queue changes
# theirs far less than someone who strides.
AGILITY, AGILITY_AT_REST = 0.4, 0.05  # the first for each m/s
GENTLE, TURN = 1.5, 0.3  # m/s^2 of acceleration that may be mere noise, and the seconds for which a harder one lasts
RUNNING, HARD_TURN = 2.6, 3.3  # m/s and m/s^2
UNKNOWN_SPEED = 1.2  # m/s, of someone seen for the first time
SLOWING = 6.0  # seconds in which an unseen person's expected velocity dies away
USUAL_SURPRISE, SHARPEST_SWERVE = 3.0, 4.0  # a larger surprise is a swerve, so the prediction is trusted less
USUAL_RESIDUAL = 2.0  # the mean square of errors that are as large as the detector says, one for each axis
SHARED_ERROR = 0.2  # seconds for which a detector repeats its error, so that more frames add no knowledge

_POSITION, _COUPLING, _VELOCITY = np.diag([1.0, 1, 0, 0]), np.eye(4, k=2), np.diag([0.0, 0, 1, 1])
_IN_POWERS_OF_TIME = np.array([_VELOCITY, (_COUPLING + _COUPLING.T) / 2, _POSITION / 3]).reshape(3, 16)


def start(xy: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The states of people who are seen for the first time."""
    state, covariance = np.zeros((len(xy), 4)), np.tile(UNKNOWN_SPEED**2 * _VELOCITY, (len(xy), 1, 1))
    state[:, :2], covariance[:, :2, :2] = xy, noise
    return state, covariance


def swerving(acceleration: Floats) -> Floats:
    """The further agility of people who have lately been turning hard, as dancers do."""
    return np.asarray(TURN * np.maximum(np.vecdot(acceleration, acceleration) - GENTLE**2, 0))


def are_lively(state: Floats, acceleration: Floats) -> Flags:
    """Who runs, or has lately been turning hard."""
    return np.asarray((np.hypot(state[:, 2], state[:, 3]) > RUNNING) | (np.hypot(*acceleration.T) > HARD_TURN))


def predict(state: Floats, covariance: Floats, elapsed: Floats, swerve: Floats) -> tuple[Floats, Floats]:
    """The states after `elapsed` seconds: one time for all or one for each, and negative for the past."""
    seconds = elapsed[:, None, None]
    step = _POSITION + seconds * _COUPLING + np.exp(np.abs(seconds) / -SLOWING) * _VELOCITY
    noise = (np.sign(seconds) * seconds ** np.arange(1, 4) @ _IN_POWERS_OF_TIME).reshape(-1, 4, 4)
    noise = noise * (AGILITY_AT_REST + AGILITY * np.hypot(state[:, 2], state[:, 3]) + swerve)[:, None, None]
    return (step @ state[..., None])[..., 0], step @ covariance @ step.mT + noise


def correct(state: Floats, covariance: Floats, surprise: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Take in positions that are `surprise` away from the predicted ones, and have the covariance `noise`."""
    excess = mahalanobis(surprise, covariance[:, :2, :2] + noise)[0] / USUAL_SURPRISE
    covariance = covariance * np.minimum(np.maximum(excess, 1), SHARPEST_SWERVE)[:, None, None]
    gain = covariance[:, :, :2] @ inverse(covariance[:, :2, :2] + noise)
    covariance = covariance - gain @ covariance[:, :2]
    return state + (gain @ surprise[..., None])[..., 0], (covariance + covariance.mT) / 2


def fit(lag: Floats, xy: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The states at lag 0 that best explain rows of sightings, all before it or all after it.

    `weight` (n, k, 2, 2) is each sighting's inverse covariance, and zero where there is none. Whoever keeps badly to a
    straight course, as dancers do, is fitted again as more agile, so that only the nearest sightings count.
    """
    state, _, relevance = _straight_fit(lag, xy, weight, np.full(len(lag), AGILITY))
    left = xy - state[:, None, :2] - lag[..., None] * state[:, None, 2:]
    squares = np.vecdot(left, np.matvec(weight, left))
    excess = np.vecdot(squares, relevance) / np.maximum(relevance.sum(axis=1), 1) / USUAL_RESIDUAL
    return _straight_fit(lag, xy, weight, AGILITY * np.maximum(excess, 1) ** 2)[:2]


def _straight_fit(lag: Floats, xy: Floats, weight: Floats, agility: Floats) -> tuple[Floats, Floats, Floats]:
    """With each sighting's relevance, which is less the further the walker may have strayed from the course since."""
    precision = (weight[..., 0, 0] + weight[..., 1, 1]) / 2
    relevance = (precision > 0) / (1 + precision * agility[:, None] * np.abs(lag) ** 3 / 3)
    share = relevance / np.maximum(np.vecdot(relevance, np.exp(np.abs(lag) / -SHARED_ERROR)), 1)[:, None]
    powers = share[:, None] * np.stack([np.ones_like(lag), lag, lag * lag], axis=1)
    sums = (powers @ weight.reshape(*lag.shape, 4)).reshape(-1, 3, 2, 2)
    information = sums[:, [[0, 1], [1, 2]]].transpose(0, 1, 3, 2, 4).reshape(-1, 4, 4) + _VELOCITY / UNKNOWN_SPEED**2
    covariance = inverse(information)
    pull = (powers[:, :2] @ np.matvec(weight, xy)).reshape(-1, 4)
    return np.matvec(covariance, pull), covariance, relevance
