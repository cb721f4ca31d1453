"""How the wall performs, in memory that does not grow."""

import math
from collections.abc import Mapping

import numpy as np

from installation import clock

KEPT = 36_000  # ten minutes of pictures
RECENT_SECONDS = 10.0


class Meter:
    """Counts events, and keeps the time and duration of the latest ones. One thread adds, and any may read."""

    def __init__(self) -> None:
        self.count = 0
        self.last: float | None = None
        self._first = 0.0
        self._events = np.full((KEPT, 2), -math.inf)

    def add(self, seconds: float = 0.0) -> None:
        self.last = clock.steady()
        if not self.count:
            self._first = self.last
        self._events[self.count % KEPT] = self.last, seconds
        self.count += 1

    def rate(self) -> float:
        """Events a second, from the first to the last."""
        return round((self.count - 1) / (self.last - self._first), 2) if self.last and self.count > 1 else 0.0

    def recent_rate(self) -> float:
        now = clock.steady()
        span = min(RECENT_SECONDS, now - self._first)
        return round(float(np.sum(self._events[:, 0] > now - span) / span), 1) if self.count > 1 else 0.0

    def milliseconds(self, percentile: float, within: float = math.inf) -> float | None:
        durations = self._events[self._events[:, 0] > clock.steady() - within, 1]
        return round(1000 * float(np.percentile(durations, percentile)), 2) if len(durations) else None


class Rates:
    """How fast some counters have risen of late. One thread samples them, and any may read."""

    def __init__(self) -> None:
        self._samples: dict[str, list[tuple[float, int]]] = {}

    def sample(self, counts: Mapping[str, int]) -> None:
        """A counter that is left out starts afresh."""
        now, samples = clock.steady(), {}
        for name, count in counts.items():
            earlier = [(t, then) for t, then in self._samples.get(name, ()) if t >= now - RECENT_SECONDS]
            samples[name] = [*(sample for sample in earlier if sample[1] <= count), (now, count)]
        self._samples = samples

    def recent(self, name: str, least_seconds: float = 0.0) -> float | None:
        """Counts a second, or None if the counter has not been followed for longer than `least_seconds`."""
        samples = self._samples.get(name, [(0.0, 0)])
        (start, first), (end, last) = samples[0], samples[-1]
        return (last - first) / (end - start) if end - start > least_seconds else None
