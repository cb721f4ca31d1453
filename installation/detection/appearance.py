"""What each person wears: histograms of lightness and of hue, for the legs, the trunk and the head."""

import numpy as np
from numpy.typing import NDArray

from installation.detection.grid import HALF_WIDTH, Grid
from installation.detection.picture import Mask, Singles, as_grey
from installation.model import Floats, Image

BANDS, LEVELS, HUES = 3, 10, 5
# Steps are finest near black and near grey, where most clothes are.
_LEVEL_OF_GREY = np.minimum(np.sqrt(np.arange(256) / 205) * LEVELS, LEVELS - 1).astype(np.intp)
_HUE_EDGES = np.array([-0.11, -0.03, 0.03, 0.11], np.float32)
HUE_SHARE = 0.45  # of an appearance; the rest is lightness
COLOURLESS = 2  # levels by which the channels of a grey picture differ at most
BAND_SHARES = np.array([0.3, 0.5, 0.2], np.float32)
HIDDEN, OFF_THE_BODY = 0.15, 0.03  # what a sample counts for, if someone nearer covers it or it may be floor

# Where a body is sampled: along it from the knee at 0 to the head at 1, and around that in half widths.
_RING = np.concatenate(
    [[0], 0.3 * np.exp(2j * np.pi * np.arange(4) / 4), 0.65 * np.exp(2j * np.pi * (np.arange(6) + 0.5) / 6)]
)
_ALONG = np.repeat([-0.1, 0.15, 0.45, 0.6, 0.72, 0.95], len(_RING))
_AROUND = np.outer([0.7, 0.7, 1, 1, 1, 0.5], _RING).ravel()
_BAND = np.repeat([0, 0, 1, 1, 1, 2], len(_RING))


def _blur(bins: int, spill: float) -> Floats:
    matrix = np.eye(bins) + spill * (np.eye(bins, k=1) + np.eye(bins, k=-1))
    return matrix / matrix.sum(axis=1, keepdims=True)


# A colour on the edge between two bins must not flicker.
_OVER_LEVELS = _blur(LEVELS, 0.35).astype(np.float32)
_OVER_HUES = np.kron(_blur(HUES, 0.15), _blur(HUES, 0.15)).astype(np.float32)


def appearances(picture: Image, bodies: Mask, grid: Grid, anchors: Floats, likely: NDArray[np.bool_]) -> Singles:
    """A vector for each person, of length 1 unless they are partly out of view. The `likely` ones hide others.

    Lightness comes first. In a grey picture the vector ends there.
    """
    spots = grid.spots(anchors)
    knee, head = ((part[spots] - grid.anchor[spots] + anchors) @ [1, 1j] for part in (grid.knee, grid.head))
    points = (
        knee[:, None] + np.outer(head - knee, _ALONG) + np.outer(HALF_WIDTH * grid.scale[spots], _AROUND) + (0.5 + 0.5j)
    )
    height, width = bodies.shape
    index = points.imag.clip(0, height - 1).astype(np.intp) * width + points.real.clip(0, width - 1).astype(np.intp)
    people = np.arange(len(anchors))[:, None]
    owners = grid.silhouettes(anchors[likely]).take(index)
    own = (owners == 0) | (owners == (likely.cumsum() * likely)[:, None])
    weight = np.where(bodies.take(index), np.where(own, 1, HIDDEN), OFF_THE_BODY).ravel()

    samples = picture.reshape(-1, 3).take(index.ravel(), axis=0)
    blue, green, red = samples.T.astype(np.float32)
    band = (people * BANDS + _BAND).ravel()

    def histograms(bins: Image, blur: Singles, share: float) -> Singles:
        counts = np.bincount(band * len(blur) + bins, weight, len(anchors) * BANDS * len(blur)).astype(np.float32)
        counts = (counts.reshape(-1, len(blur)) @ blur).reshape(len(anchors), BANDS, len(blur))
        return (counts * (share * BAND_SHARES[:, None] / counts.sum(axis=2, keepdims=True))).reshape(len(anchors), -1)

    levels = _LEVEL_OF_GREY.take(as_grey(samples[None])[0])
    if np.abs([red - green, blue - green]).max() > COLOURLESS:
        damped = blue + green + red + 60  # near black, hue is noise
        redness, blueness = (
            (hue / damped > _HUE_EDGES[:, None]).sum(axis=0) for hue in (red - green, blue - (red + green) / 2)
        )
        hues = histograms(redness * HUES + blueness, _OVER_HUES, HUE_SHARE)
        shares = np.hstack([histograms(levels, _OVER_LEVELS, 1 - HUE_SHARE), hues])
    else:  # to count a grey picture's hue as neutral would make everyone resemble everyone else
        shares = histograms(levels, _OVER_LEVELS, 1)
    # Whatever the picture's edge cuts looks alike, and would be taken for one person who stands there.
    return (grid.shown[spots, None] ** 2).astype(np.float32) * np.sqrt(shares)
