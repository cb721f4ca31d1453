"""What a person looks like: a histogram of colours for each band of the body, from feet to head."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from installation.model import Floats, Image

BANDS = 3
LEVELS, HUES = 10, 5
COLOURS = LEVELS * HUES * HUES
# Steps are finest near black and near grey, where most clothes are.
_LEVEL_OF_SUM = np.minimum(np.sqrt(np.arange(766) / 620) * LEVELS, LEVELS - 1).astype(np.intp)
_HUE_EDGES = np.array([-0.13, -0.035, 0.035, 0.13])


def _blur(bins: int, spill: float) -> Floats:
    matrix = np.eye(bins) + spill * (np.eye(bins, k=1) + np.eye(bins, k=-1))
    return matrix / matrix.sum(axis=1, keepdims=True)


_OVER_HUES = np.kron(_blur(HUES, 0.15), _blur(HUES, 0.15))
_OVER_BANDS_AND_LEVELS = np.kron(_blur(BANDS, 0.1), _blur(LEVELS, 0.3))


def colour_bins(pixels: Image) -> NDArray[np.intp]:
    blue, green, red = pixels.T.astype(np.intp)
    total = blue + green + red
    damped = total + 60  # near black, hue is noise
    redness = np.searchsorted(_HUE_EDGES, (red - green) / damped)
    blueness = np.searchsorted(_HUE_EDGES, (blue - (red + green) / 2) / damped)
    return (_LEVEL_OF_SUM[total] * HUES + redness) * HUES + blueness


def bins(colour: NDArray[np.intp], height: Floats) -> NDArray[np.intp]:
    """The histogram bin of pixels at `height` on a body, from -1 at the feet to 1 at the head."""
    return ((height > -0.2).astype(np.intp) + (height > 0.45)) * COLOURS + colour


def histograms(people: int, person: NDArray[np.intp], bin: NDArray[np.intp], weight: Floats) -> Floats:
    """One look for each person, summing to 1, and blurred so that a colour on a bin's edge does not flicker."""
    counts = np.bincount(person * BANDS * COLOURS + bin, weight, people * BANDS * COLOURS)
    blurred = _OVER_BANDS_AND_LEVELS.T @ (counts.reshape(people, BANDS * LEVELS, HUES * HUES) @ _OVER_HUES)
    flat = blurred.reshape(people, BANDS * COLOURS)
    return flat / np.maximum(flat.sum(axis=1, keepdims=True), 1e-9)


def likenesses(some: ArrayLike, others: ArrayLike) -> Floats:
    """The Bhattacharyya coefficient of each pair of looks: 1 for the same, 0 for no colour in common."""
    return np.sqrt(some) @ np.sqrt(others).T
