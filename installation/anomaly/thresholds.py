"""Where "leave a trace" draws the line between typical and atypical normality values."""

import numpy as np

from installation.config import DrawingSettings
from installation.model import Floats

FEWEST_TRACKS = 50  # with fewer, nothing is normal yet, so nothing is atypical
BINS = 40
CLEARLY_RARE = 0.8  # of the median; where all walk alike, the lowest tenth is no different from the rest


def threshold(normalities: Floats, settings: DrawingSettings) -> float:
    """The value below which a track is atypical."""
    share = settings.atypical_percent / 100
    ordered = np.sort(normalities)
    if settings.atypical_threshold == "percentage":
        return float(ordered[int(share * len(ordered))])
    return _gap(ordered, share)


def _gap(ordered: Floats, share: float) -> float:
    """The histogram's emptiest place, weighted by a function that peaks where `share` of the tracks lie below."""
    median = ordered[len(ordered) // 2]
    width = 2 * median / BINS
    places = width * np.arange(1, int(CLEARLY_RARE * BINS / 2) + 1)
    below, before, after = np.searchsorted(ordered, places + [[0], [-width], [width]])
    crowding = (after - before) / (len(ordered) * 2 / BINS)
    merit = np.exp(-np.square(below / len(ordered) / share - 1)) / (1 + crowding)
    best = places[merit == merit.max()]
    return float(best[len(best) // 2])
