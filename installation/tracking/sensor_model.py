"""What the tracker learns about each sensor: its pace, how often it finds people, and where it misplaces them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from installation.geometry.projection import inverse
from installation.model import Coverage, Flags, Floats
from installation.tracking.appearance import Appearances
from installation.tracking.kalman import squared_distance

SLOWEST = 0.35  # seconds between frames; one frame never counts for longer
FIRST_RECALL, RECALL_GUESS, RECALL_MEMORY = 0.75, 3.0, 1500.0  # the last two in sightings
LEVEL = 0.06  # recalls that differ by less would take turns to lead, and each leader would start tracks of its own

SHOULDERS, STATURE, CHEST = 0.45, 1.7, 1.0  # metres: who stands in the line of sight to someone's chest hides them
SEEN_THROUGH = 0.3  # of someone right behind another, the head still shows

OFFSET_REACH = 2.5  # metres over which two calibrations differ in much the same way
MOST_NODES = 24  # each way
OFFSET_GUESS, OFFSET_MEMORY = 2.0, 400.0  # comparisons that "no offset" is worth, and that are remembered
MISPLACED = 0.45  # metres by which a sensor may be off where it has not been compared yet
SCATTER, SCATTER_GUESS = 0.15, 20.0  # metres by which that differs between walkers, and the comparisons this is worth
KEPT_PAIRS = 2000


class Pace:
    def __init__(self) -> None:
        self.interval, self._t = SLOWEST, -math.inf

    def note(self, t: float) -> None:
        if t > self._t:
            elapsed, self._t = min(t - self._t, SLOWEST), t
            self.interval = elapsed if self.interval == SLOWEST else (self.interval + elapsed) / 2


class SensorModel:
    def __init__(self, outline: Floats) -> None:
        self.coverage: Coverage | None = None  # the latest
        self.frames, self.searches = Pace(), Pace()  # a fast camera's frames are not all searched
        self.appearances: Appearances | None = None  # once it has sent one
        self.recall = FIRST_RECALL  # the mean confidence with which it finds a visitor in plain view, misses included
        self._sightings = RECALL_GUESS
        low, high = outline.min(axis=0), outline.max(axis=0)
        self._reach = max(OFFSET_REACH, (high - low).max() / MOST_NODES)
        axes = (np.arange(start, stop + self._reach, self._reach) for start, stop in zip(low, high, strict=True))
        self._nodes = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        self._offsets = np.zeros((len(self._nodes), 3))  # at each node, the sums of x and y and their count
        self._scatter, self._comparisons = SCATTER**2, SCATTER_GUESS  # the first as a variance

    def learn_recall(self, found: float, chances: float) -> None:
        self._sightings = min(self._sightings, RECALL_MEMORY) + chances
        self.recall += (found - chances * self.recall) / self._sightings

    def learn_offsets(self, xy: Floats, offsets: Floats, noise: Floats) -> None:
        """At these places it put people so far from where all who saw them did on average."""
        # Towards a low camera every detection is vague, which says little of its calibration.
        sharpness = np.trace(inverse(noise), axis1=1, axis2=2)
        squares = squared_distance(offsets - self.offsets(xy)[0], noise) / sharpness
        self._comparisons = min(self._comparisons, OFFSET_MEMORY) + len(xy)
        self._scatter += float(np.sum(squares - self._scatter)) / self._comparisons
        self._offsets += self._nearness(xy).T @ np.column_stack([offsets, np.ones(len(xy))])
        self._offsets /= np.maximum(self._offsets[:, 2:] / OFFSET_MEMORY, 1)

    def offsets(self, xy: Floats) -> tuple[Floats, Floats]:
        """How far it misplaces people at these places, and the variance of that. It fades out beyond the overlaps."""
        sums = self._nearness(xy) @ self._offsets
        count = sums[:, 2] + OFFSET_GUESS
        return sums[:, :2] / count[:, None], self._scatter + MISPLACED**2 * np.sqrt(OFFSET_GUESS / count)

    def _nearness(self, xy: Floats) -> Floats:
        return np.asarray(np.exp(cdist(xy, self._nodes, "sqeuclidean") / -(self._reach**2)) / math.pi)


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


@dataclass(frozen=True, eq=False)
class Disagreement:
    """Where two sensors saw the same walkers at the same moments, each by its own calibration."""

    first: str
    second: str
    places: Floats  # (n, 2, 2): the moment, the sensor, and x and y

    @property
    def metres(self) -> float:
        return float(np.median(np.linalg.norm(self.places[:, 0] - self.places[:, 1], axis=1)))


class Overlaps:
    """The latest disagreements of each pair of sensors. One thread adds to it, and any may read."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], deque[Floats]] = {}

    def add(self, first: str, second: str, places: Floats) -> None:
        self._places.setdefault((first, second), deque(maxlen=KEPT_PAIRS)).extend(places)

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        pairs = [(names, places.copy()) for names, places in self._places.copy().items()]
        return tuple(Disagreement(*names, np.array(places)) for names, places in pairs if places)
