"""Finished tracks cut into steps again, for the wall's replay and for the film."""

import math
from collections.abc import Iterable

import numpy as np

from installation.model import Step, Track, Visitor

LONGEST_GLIDE = 1.0  # across a longer gap between two points, nobody is seen walking


class Playback:
    def __init__(self, tracks: Iterable[Track], after: float = -math.inf) -> None:
        """The steps hold every point later than `after`, once."""
        self.t = after
        self._coming = sorted((track for track in tracks if track.t[-1] > after), key=lambda track: -track.t[0])
        self._walking: list[Track] = []
        self._admit(after)

    @property
    def walking(self) -> frozenset[int]:
        """The tracks that have begun, and that later steps will continue."""
        return frozenset(track.id for track in self._walking)

    @property
    def next_arrival(self) -> float:
        return float(self._coming[-1].t[0]) if self._coming else math.inf

    def advance(self, t: float, with_visitors: bool = True) -> Step:
        """All that has happened since the last step. Finding where the visitors are is most of the work."""
        before, self.t = self.t, t
        self._admit(t)
        settled = tuple(piece for track in self._walking if (piece := track.after(before, t)))
        ended = tuple(track.id for track in self._walking if track.t[-1] <= t)
        self._walking = [track for track in self._walking if track.t[-1] > t]
        return Step(t, tuple(_visitor(track, t) for track in self._walking) if with_visitors else (), settled, ended)

    def _admit(self, t: float) -> None:
        while self.next_arrival <= t and self._coming:
            self._walking.append(self._coming.pop())


def _visitor(track: Track, t: float) -> Visitor:
    last = int(np.searchsorted(track.t, t, side="right")) - 1
    (t0, t1), (here, there) = track.t[last : last + 2], track.xy[last : last + 2]
    velocity = (there - here) / (t1 - t0) if t1 - t0 <= LONGEST_GLIDE else np.zeros(2)
    x, y = (here + velocity * (t - t0)).tolist()
    return Visitor(track.id, (x, y), (float(velocity[0]), float(velocity[1])), float(track.t[0]))
