"""A constant-velocity Kalman filter on the floor, for many people at once. A state is x, y, vx, vy."""

import numpy as np

from installation.geometry.projection import inverse
from installation.model import Floats

AGILITY = 0.8  # m^2/s^3: within a second, velocity changes by about the root of this
USUAL_SURPRISE, SHARPEST_SWERVE = 2.0, 5.0  # a larger surprise is a swerve, so the prediction is trusted less
UNKNOWN_SPEED = 1.2  # of someone seen for the first time
TOP_SPEED = 7.0  # a sprint
SLOWING = 4.0  # seconds in which an unseen person's expected velocity dies away


def start(xy: Floats, error: Floats, velocity: complex = 0j) -> tuple[Floats, Floats]:
    covariance = np.diag([0, 0, UNKNOWN_SPEED**2, UNKNOWN_SPEED**2])
    covariance[:2, :2] = error
    return np.array([*xy, velocity.real, velocity.imag]), covariance


def predict(state: Floats, covariance: Floats, elapsed: float) -> tuple[Floats, Floats]:
    step = _both_ways(1, elapsed, 0, np.exp(-elapsed / SLOWING))
    noise = AGILITY * _both_ways(elapsed**3 / 3, elapsed**2 / 2, elapsed**2 / 2, elapsed)
    return state @ step.T, step @ covariance @ step.T + noise


def correct(state: Floats, covariance: Floats, surprise: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Take in positions that are `surprise` away from the predicted ones, and have the covariance `error`."""
    swerve = np.clip(unlikeliness(surprise, covariance[:, :2, :2] + error) / USUAL_SURPRISE, 1, SHARPEST_SWERVE)
    covariance = covariance * swerve[:, None, None]
    gain = covariance[:, :, :2] @ inverse(covariance[:, :2, :2] + error)
    state = state + (gain @ surprise[..., None])[..., 0]
    state[:, 2:] /= np.maximum(np.linalg.norm(state[:, 2:], axis=1, keepdims=True) / TOP_SPEED, 1)
    covariance = covariance - gain @ covariance[:, :2]
    return state, (covariance + covariance.transpose(0, 2, 1)) / 2


def unlikeliness(surprise: Floats, covariance: Floats) -> Floats:
    """Squared Mahalanobis distances."""
    return (surprise * (inverse(covariance) @ surprise[..., None])[..., 0]).sum(axis=-1)


def _both_ways(a: float, b: float, c: float, d: float) -> Floats:
    """A matrix over position and speed, for x and for y."""
    return np.array([[a, 0, b, 0], [0, a, 0, b], [c, 0, d, 0], [0, c, 0, d]])
