"""What the tracker learns about each sensor: its pace, how often it finds people, and whom it cannot see."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from installation.model import Coverage, Flags, Floats
from installation.tracking.appearance import Appearances

SLOWEST = 0.35  # seconds between frames; one frame never counts for longer
FIRST_RECALL, RECALL_GUESS, RECALL_MEMORY = 0.75, 3.0, 1500.0  # the last two in sightings
LEVEL = 0.06  # recalls that differ by less would take turns to lead, and each leader would start tracks of its own

SHOULDERS, STATURE, CHEST = 0.45, 1.7, 1.0  # metres: who stands in the line of sight to someone's chest hides them
SEEN_THROUGH = 0.3  # of someone right behind another, the head still shows


class Pace:
    def __init__(self) -> None:
        self.interval, self._t = SLOWEST, -math.inf

    def note(self, t: float) -> None:
        if t > self._t:
            elapsed, self._t = min(t - self._t, SLOWEST), t
            self.interval = elapsed if self.interval == SLOWEST else (self.interval + elapsed) / 2


class SensorModel:
    def __init__(self) -> None:
        self.coverage: Coverage | None = None  # the latest
        self.frames, self.searches = Pace(), Pace()  # a fast camera's frames are not all searched
        self.appearances: Appearances | None = None  # once it has sent one
        self.recall = FIRST_RECALL  # the mean confidence with which it finds a visitor in plain view, misses included
        self.last_lively = -math.inf  # when it saw a visitor run or turn hard
        self._sightings = RECALL_GUESS

    def learn_recall(self, found: float, chances: float) -> None:
        self._sightings = min(self._sightings, RECALL_MEMORY) + chances
        self.recall += (found - chances * self.recall) / self._sightings


def precedence(sensors: Sequence[SensorModel]) -> Flags:
    """Whether each row's sensor is more reliable than each column's. Of two that are about level, the first leads."""
    recall, order = np.array([each.recall for each in sensors]), np.arange(len(sensors))
    return np.asarray(recall[:, None] - recall > LEVEL * np.sign(order[:, None] - order))


def visibility(coverage: Coverage, xy: Floats, others: Floats) -> Floats:
    """From 0 to 1, how much the sensor could see of people at `xy`, with `others` standing about."""
    visible = coverage.in_view(xy)
    if not len(others):
        return visible
    apart = cdist(xy, others, "sqeuclidean")
    if coverage.eye:  # from each chest, the line of sight runs this far over the floor before it clears all heads
        towards = (np.array(coverage.eye[:2]) - xy) * (STATURE - CHEST) / max(coverage.eye[2] - CHEST, STATURE - CHEST)
        length = np.vecdot(towards, towards)[:, None] + 1e-9
        along = towards @ others.T - np.vecdot(towards, xy)[:, None]
        share = np.minimum(np.maximum(along / length, 0), 1)
        apart += share * (share * length - 2 * along)
    hidden = (1 - SEEN_THROUGH) * np.exp(apart.min(axis=1) / -(2 * SHOULDERS**2))
    return np.asarray(visible * (1 - hidden))
