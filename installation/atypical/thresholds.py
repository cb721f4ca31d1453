"""Where "leave a trace" draws the line between typical and atypical normality values."""

import math
from collections import deque

import numpy as np

from installation.atypical.normality import RING_TRACKS
from installation.config import DrawingSettings
from installation.model import Floats

FEWEST_TRACKS = 30  # with fewer, nothing is normal yet, so nothing is atypical
FIRST_TRACKS = 20  # these met an almost empty array, so their values say nothing about the place
BINS = 40
CLEARLY_RARE = 0.8  # of the median; where all walk alike, the lowest tenth is no different from the rest
RENEWAL_TRACKS = 10  # fewer new tracks hardly move the threshold


class Threshold:
    """Follows the normality of the latest tracks."""

    def __init__(self) -> None:
        self._latest: deque[float] = deque(maxlen=RING_TRACKS)
        self._new: list[float] = []
        self._seen = 0
        self._known: tuple[DrawingSettings, float] | None = None

    def add(self, normality: float) -> None:
        self._seen += 1
        if self._seen > FIRST_TRACKS:
            self._new.append(normality)
        if len(self._new) == RENEWAL_TRACKS:
            self._latest.extend(self._new)
            self._new, self._known = [], None

    def value(self, settings: DrawingSettings) -> float:
        if self._known is None or self._known[0] is not settings:
            self._known = settings, threshold(np.array(self._latest), settings)
        return self._known[1]


def threshold(normalities: Floats, settings: DrawingSettings) -> float:
    """The value below which a track is atypical: minus infinity while there are too few."""
    if len(normalities) < FEWEST_TRACKS:
        return -math.inf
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
    below, before, after = np.searchsorted(ordered, [places, places - width, places + width])
    crowding = (after - before) / (len(ordered) * 2 / BINS)
    merit = np.exp(-np.square(below / len(ordered) / share - 1)) / (1 + crowding)
    best = places[merit == merit.max()]
    return float(best[len(best) // 2])
