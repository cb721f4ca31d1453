"""Small matrices, many at once. LAPACK would take them one by one, which is several times slower."""

import numpy as np

from installation.model import Floats


def transform(matrix: Floats, points: Floats) -> Floats:
    """Points through a homography, or points in space through a camera matrix."""
    mapped = points @ matrix[:, :-1].T + matrix[:, -1]
    return mapped[..., :2] / np.maximum(mapped[..., 2:], 1e-9)


def inverse(matrices: Floats) -> Floats:
    if matrices.shape[1:] != (2, 2):
        return np.asarray(np.linalg.inv(matrices), float)
    a, b, c, d = matrices.reshape(-1, 4).T
    return np.asarray((np.array([d, -b, -c, a]) / (a * d - b * c)).T.reshape(-1, 2, 2), float)


def mahalanobis(offset: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The squares of offsets in units of their own standard deviation, and the determinants of their covariances."""
    left, spread = offset.T, covariance.transpose(1, 2, 0).copy()
    squared, determinant = left[0] ** 2 / spread[0, 0], spread[0, 0]
    while len(left) > 1:  # Gaussian elimination
        factors = spread[1:, 0] / spread[0, 0]
        left, spread = left[1:] - factors * left[0], spread[1:, 1:] - factors[:, None] * spread[0, 1:]
        squared, determinant = squared + left[0] ** 2 / spread[0, 0], determinant * spread[0, 0]
    return squared, determinant
