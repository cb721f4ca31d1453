"""What each track looks like to one sensor, and how much a likeness is worth there.

Appearances are never compared between sensors, whose exposures and angles differ.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from installation.model import Floats
from installation.tracking.history import NOBODY, Rows

Vectors = NDArray[np.float32]

RECENT, LASTING = 1.0, 6.0  # seconds for which a sighting counts towards the recent and the lasting appearance
MEMORY = 2000  # pairs, over which the worth of a likeness is learnt
FIRST_GUESS = 30  # the pairs that the guess before any learning is worth
WELL_SEEN = 0.15  # seconds of sightings at which an appearance counts half
MOST_ODDS = 3.0, 8.0  # for or against, by one detection and by a stretch of track
SAME_ID, ANOTHER_ID = 0.8, -100.0  # of another tracker's people: the likeness of one, and the log-odds of two
WELL_KNOWN = 0.6  # only appearances that count for more are learnt from


class Likeness:
    """Learns how alike one person and two different people are. Among black coats, colour comes to count for little."""

    def __init__(self, most: float, identifies: bool) -> None:
        self._identifies = identifies
        self._most = most  # light can change anyone's colours, so they are never proof
        self._moments = np.array([(-2.4, 2.4**2 + 0.3), (-1.4, 1.4**2 + 0.3)])  # for the same and for others
        self._counts = [FIRST_GUESS, FIRST_GUESS]

    def log_odds(self, likeness: Vectors) -> Floats:
        """That two appearances are of one person."""
        if self._identifies:
            return np.where(likeness > SAME_ID, self._most, ANOTHER_ID)
        (same, same_squared), (other, other_squared) = self._moments.tolist()
        variance = max((same_squared - same**2 + other_squared - other**2) / 2, 0.05)
        odds = max(other - same, 0) / variance * ((same + other) / 2 - _unlikeness(likeness))
        return np.asarray(np.minimum(np.maximum(odds, -self._most), self._most), float)

    def learn(self, likeness: Vectors, known: Vectors, same: Rows) -> None:
        """From pairs as `compare` judged them, of which some were taken for one person."""
        unlikeness, others = _unlikeness(likeness), np.ones(len(likeness), bool)
        others[same] = False
        for kind, pairs in enumerate((~others, others)):
            values = unlikeness[pairs & (known > WELL_KNOWN)]
            self._counts[kind] = min(self._counts[kind], MEMORY) + len(values)
            moments = self._moments[kind]
            moments += (np.array([values.sum(), values @ values]) - len(values) * moments) / self._counts[kind]


class Appearances:
    """An appearance is a sum of unit vectors, so its length says how much has been seen. Rows are tracks."""

    def __init__(self, tracks: int, size: int, identifies: bool) -> None:
        self.of_detections, self.of_stretches = (Likeness(most, identifies) for most in MOST_ODDS)
        self.recent: Vectors = np.zeros((tracks, size), np.float32)
        self._lasting = self.recent.copy()  # up to where the log begins
        self._log: deque[tuple[float, Rows, Vectors]] = deque()  # sightings that may yet change hands

    def conform_to(self, vectors: Vectors) -> None:
        """A camera that turns to grey leaves out the last numbers. When they return, everyone gets the usual ones."""
        if vectors.shape[1] == self.recent.shape[1]:
            return
        usual = vectors[:, self.recent.shape[1] :].mean(axis=0)

        def conformed(old: Vectors) -> Vectors:
            kept = old[:, : vectors.shape[1]]
            whole, part = (np.linalg.norm(each, axis=1, keepdims=True) for each in (old, kept))
            return np.hstack([kept * whole * np.sqrt(1 - usual @ usual) / (part + 1e-12), whole * usual])

        self.recent, self._lasting = conformed(self.recent), conformed(self._lasting)
        self._log = deque((t, rows, conformed(each)) for t, rows, each in self._log)

    def add_rows(self, count: int) -> None:
        blank = np.zeros((count, self.recent.shape[1]), np.float32)
        self.recent, self._lasting = np.concatenate([self.recent, blank]), np.concatenate([self._lasting, blank])

    def record(self, t: float, rows: Rows, vectors: Vectors, seconds: Floats) -> None:
        worth = seconds.astype(np.float32)[:, None]
        weighted = vectors * worth
        self.recent[rows] = self.recent[rows] * (1 - worth / RECENT) + weighted
        self._log.append((t, rows, weighted))

    def either_side(self, cut: float) -> tuple[Vectors, Vectors]:
        """Each track's appearance up to `cut`, and after it."""
        sums = np.zeros((2, len(self.recent) + 1, self.recent.shape[1]), np.float32)  # the extra row is NOBODY's
        sums[0, :-1] = self._lasting
        for t, rows, vectors in self._log:
            sums[int(t > cut), rows] += vectors
        return sums[0, :-1], sums[1, :-1]

    def regroup(self, heads: Rows, tails: Rows, cut: float) -> None:
        """As `History.regroup`."""
        new_rows = np.full((2, len(self.recent) + 1), NOBODY)
        new_rows[0, heads] = new_rows[1, tails] = np.arange(len(heads))
        new_rows[:, NOBODY] = NOBODY
        self._log = deque((t, new_rows[int(t > cut), rows], vectors) for t, rows, vectors in self._log)
        self.add_rows(1)
        self._lasting = self._lasting[heads]
        self.recent = np.where((tails == NOBODY)[:, None], self._lasting, self.recent[tails])

    def settle(self, until: float) -> None:
        """Sightings up to this time will not change hands any more."""
        while self._log and self._log[0][0] <= until:
            _, rows, vectors = self._log.popleft()
            self._lasting[rows[rows != NOBODY]] += vectors[rows != NOBODY]
        self._lasting /= np.maximum(np.linalg.norm(self._lasting, axis=1, keepdims=True) / LASTING, 1)


def compare(some: Vectors, others: Vectors, rows: Rows, columns: Rows) -> tuple[Vectors, Vectors]:
    """For these pairs of some and others, the likeness, and from 0 to 1 how much has been seen of the less seen one."""
    lengths = np.sqrt(np.vecdot(some, some))[rows], np.sqrt(np.vecdot(others, others))[columns]
    least = np.minimum(*lengths)
    return (some @ others.T)[rows, columns] / (lengths[0] * lengths[1] + 1e-12), least / (least + WELL_SEEN)


def _unlikeness(likeness: Vectors) -> Vectors:
    """A scale on which likenesses spread about normally, instead of piling up below 1."""
    return np.log(np.float32(1.01) - likeness)
