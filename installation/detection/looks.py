"""What a person looks like: a histogram of colours for each band of the body, from feet to head."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from installation.detection.picture import Singles
from installation.model import Floats

BANDS = 3
LEVELS, HUES = 10, 5
COLOURS = LEVELS * HUES * HUES
# Steps are finest near black and near grey, where most clothes are.
_LEVEL_OF_SUM = np.minimum(np.sqrt(np.arange(766) / 620) * LEVELS, LEVELS - 1).astype(np.intp)
_HUE_EDGES = np.array([-0.13, -0.035, 0.035, 0.13], np.float32)[:, None, None]


def _blur(bins: int, spill: float) -> Floats:
    matrix = np.eye(bins) + spill * (np.eye(bins, k=1) + np.eye(bins, k=-1))
    return matrix / matrix.sum(axis=1, keepdims=True)


_OVER_HUES = np.kron(_blur(HUES, 0.15), _blur(HUES, 0.15)).astype(np.float32)
_OVER_BANDS_AND_LEVELS = np.kron(_blur(BANDS, 0.1), _blur(LEVELS, 0.3)).astype(np.float32)


def colour_bins(channels: Singles) -> NDArray[np.intp]:
    blue, green, red = channels
    total = blue + green + red
    damped = total + 60  # near black, hue is noise
    hues = np.array([red - green, blue - (red + green) / 2]) / damped
    redness, blueness = (hues > _HUE_EDGES).sum(axis=0, dtype=np.uint8)
    return np.asarray(_LEVEL_OF_SUM.take(total.astype(np.intp)) * HUES**2 + (redness * HUES + blueness))


def bins(colour: NDArray[np.intp], height: Singles) -> NDArray[np.intp]:
    """The histogram bin of pixels at `height` on a body, from -1 at the feet to 1 at the head."""
    return ((height > -0.2).astype(np.int16) + (height > 0.45)) * COLOURS + colour


def histograms(people: int, person: NDArray[np.intp], bin: NDArray[np.intp], weight: Singles) -> Singles:
    """One look for each person, summing to 1, and blurred so that a colour on a bin's edge does not flicker."""
    counts = np.bincount(person * BANDS * COLOURS + bin, weight, people * BANDS * COLOURS).astype(np.float32)
    blurred = (counts.reshape(-1, HUES * HUES) @ _OVER_HUES).reshape(people, BANDS * LEVELS, HUES * HUES)
    flat = (_OVER_BANDS_AND_LEVELS.T @ blurred).reshape(people, BANDS * COLOURS)
    return flat / np.maximum(flat.sum(axis=1, keepdims=True), 1e-9)


def likenesses(some: ArrayLike, others: ArrayLike) -> Singles:
    """The Bhattacharyya coefficient of each pair of looks: 1 for the same, 0 for no colour in common."""
    return np.sqrt(some) @ np.sqrt(others).T
