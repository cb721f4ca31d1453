"""No two calibrations agree exactly. A sensor's *offset* is how far it places someone from where all agree they are.

Each track has an offset for each sensor, so that its line glides from one view to the next. A new track starts with the
offsets that are usual at its place, which are learnt here from the people whom several sensors see.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from installation.geometry.matrices import inverse, mahalanobis
from installation.model import Flags, Floats
from installation.tracking.table import TrackTable

REACH = 2.5  # metres over which two calibrations differ in much the same way
MOST_NODES = 24  # each way
GUESS, MEMORY = 2.0, 400.0  # comparisons that "no offset" is worth, and that are remembered
MISPLACED = 0.45  # metres by which a sensor may be off where it has not been compared yet
SCATTER, SCATTER_GUESS = 0.15, 20.0  # metres by which that differs between walkers, and the comparisons this is worth
DRIFT = 0.3  # by this share of its noise, a sensor's offset for one person changes in a second
FADES = 1.0  # seconds in which that returns to the sensor's usual one, so that a seam shows no step
TOGETHER, FORGOTTEN = 0.25, 1.0  # seconds: within which two sightings are compared, and after which one says nothing
KEPT_PAIRS = 2000


@dataclass(frozen=True, eq=False)
class Disagreement:
    """Where two sensors saw the same walkers at the same moments, each by its own calibration."""

    first: str
    second: str
    places: Floats  # (n, 2, 2): the moment, the sensor, and x and y

    @property
    def metres(self) -> float:
        return float(np.median(np.linalg.norm(self.places[:, 0] - self.places[:, 1], axis=1)))


class Offsets:
    """Of all the sensors on one floor."""

    def __init__(self, outline: Floats, names: Sequence[str]) -> None:
        low, high = outline.min(axis=0), outline.max(axis=0)
        self._reach, self._names = max(REACH, (high - low).max() / MOST_NODES), names
        axes = (np.arange(start, stop + self._reach, self._reach) for start, stop in zip(low, high, strict=True))
        self._nodes = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        self._sums = np.zeros((len(names), len(self._nodes), 3))  # of x and y, and their count
        self._scatter = np.full(len(names), SCATTER**2)  # as a variance
        self._comparisons = np.full(len(names), SCATTER_GUESS)
        self._pairs: dict[tuple[str, str], deque[Floats]] = {}

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        """The latest of each pair of sensors. Any thread may ask."""
        pairs = [(names, places.copy()) for names, places in self._pairs.copy().items()]
        return tuple(Disagreement(*names, np.array(places)) for names, places in pairs if places)

    def usual(self, xy: Floats) -> tuple[Floats, Floats]:
        """For each place and sensor, the offset and its variance. Offsets fade out beyond the overlaps."""
        sums = (self._nearness(xy) @ self._sums).swapaxes(0, 1)
        count = sums[..., 2] + GUESS
        return sums[..., :2] / count[..., None], self._scatter + MISPLACED**2 * np.sqrt(GUESS / count)

    def learn(self, visitors: TrackTable, now: float) -> None:
        sees = now - visitors["seen_by"] < TOGETHER
        shared = sees & (sees.sum(axis=1, keepdims=True) > 1)
        xy, residual = visitors["state"][:, :2], visitors["residual"]
        sensors = np.flatnonzero(shared.any(axis=0)).tolist()
        for first, second in combinations(sensors, 2):
            both = shared[:, first] & shared[:, second]
            places = self._pairs.setdefault((self._names[first], self._names[second]), deque(maxlen=KEPT_PAIRS))
            places.extend(xy[both, None] + residual[both][:, [first, second]])
        offsets = residual - (residual * _say(visitors, sees)[..., None]).sum(axis=1, keepdims=True)
        for sensor in sensors:
            rows = shared[:, sensor]
            self._learn_of(sensor, xy[rows], offsets[rows, sensor], visitors["noise"][rows, sensor])

    def eased(self, tracks: TrackTable, now: float, elapsed: float) -> tuple[Floats, Floats]:
        """The tracks' offsets and their variances, moved towards the usual ones for so many seconds."""
        usual, usual_variance = self.usual(tracks["state"][:, :2])
        offset, variance, unseen = tracks["offset"], tracks["offset_variance"], now - tracks["seen_by"]
        say, forgotten = _say(tracks, unseen < TOGETHER), unseen > FORGOTTEN
        offset = offset + (usual - offset) * np.where(forgotten, 1, say)[..., None] * elapsed / FADES
        variance = variance + np.where(forgotten, usual_variance - variance, DRIFT * _noise(tracks)) * elapsed
        return offset, variance * (say < 0.999)  # alone, a sensor cannot tell its offset from the walker's own course

    def _learn_of(self, sensor: int, xy: Floats, offsets: Floats, noise: Floats) -> None:
        # Towards a low camera every detection is vague, which says little of its calibration.
        sharpness = np.trace(inverse(noise), axis1=1, axis2=2)
        squares = mahalanobis(offsets - self.usual(xy)[0][:, sensor], noise)[0] / sharpness
        self._comparisons[sensor] = min(self._comparisons[sensor], MEMORY) + len(xy)
        self._scatter[sensor] += np.sum(squares - self._scatter[sensor]) / self._comparisons[sensor]
        sums = self._sums[sensor]
        sums += self._nearness(xy).T @ np.column_stack([offsets, np.ones(len(xy))])
        sums /= np.maximum(sums[:, 2:] / MEMORY, 1)

    def _nearness(self, xy: Floats) -> Floats:
        return np.asarray(np.exp(cdist(xy, self._nodes, "sqeuclidean") / -(self._reach**2)) / math.pi)


def _say(tracks: TrackTable, sees: Flags) -> Floats:
    """Each sensor's share in where a track is. Where they differ, the sharper one has more."""
    say = sees / _noise(tracks)
    return np.asarray(say / (say.sum(axis=1, keepdims=True) + 1e-9))


def _noise(tracks: TrackTable) -> Floats:
    return np.asarray(np.trace(tracks["noise"], axis1=2, axis2=3) / 2)
