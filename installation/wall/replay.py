"""A track file, walked again."""

import math
import time
from collections.abc import Sequence

import numpy as np

from installation import clock
from installation.config import Site
from installation.formats.points import FIRST_UNIX_TIME
from installation.geometry.projection import site_floor
from installation.model import Floor, Step, Track, Visitor
from installation.sources.base import USUAL_FPS
from installation.wall.feed import Beat, Feed

LONGEST_STRIDE = 10.0  # of the file's time in one step, at full speed
LONGEST_EMPTY_STRIDE = 600.0
LONGEST_OVERTURE = 60.0  # a file that stays empty for longer starts at its first point
LONGEST_GLIDE = 1.0  # across a longer gap between two points, nobody is seen walking


class Replay(Feed):
    def __init__(self, tracks: Sequence[Track], site: Site, speed: float, until: float = math.inf) -> None:
        super().__init__(speed)
        first = min((float(track.t[0]) for track in tracks), default=0.0)
        zero = 0.0 if 0 <= first <= LONGEST_OVERTURE else first
        self.origin = first if first > FIRST_UNIX_TIME else None
        self._coming = sorted((Track(k.id, k.t - zero, k.xy) for k in tracks), key=lambda track: -track.t[0])
        self._walking: list[Track] = []
        self._end = max((float(track.t[-1]) for track in self._coming), default=0.0)
        self._until = until
        self._bounds = Floor.around(tracks) if tracks else None
        self._t = -math.inf
        self._due = -math.inf
        self.configure(site)

    @property
    def floor(self) -> Floor | None:
        return self._floor

    def configure(self, site: Site) -> None:
        self._floor = site_floor(site) or self._bounds

    def next(self) -> Beat:
        before, self._t = self._t, self._wait()
        while self._coming and self._coming[-1].t[0] <= self._t:
            self._walking.append(self._coming.pop())
        settled = tuple(piece for track in self._walking if (piece := track.after(before, self._t)))
        ended = tuple(track.id for track in self._walking if track.t[-1] <= self._t)
        self._walking = [track for track in self._walking if track.t[-1] > self._t]
        step = Step(self._t, tuple(_visitor(track, self._t) for track in self._walking), settled, ended)
        was_playing, self.finished = not self.finished, self._t >= self._end
        return Beat(step, clock.steady() if was_playing else None)

    def finish(self) -> Step:
        ended, self._walking = tuple(track.id for track in self._walking), []
        return Step(max(self._t, 0), ended=ended)

    def _wait(self) -> float:
        """Sleep until the next step is due, and give its time."""
        speed = self.resting_speed if self.finished else self.speed
        if self._t < 0:
            return 0.0
        empty_for = self._coming[-1].t[0] - self._t if self._coming and not self._walking else 0
        stride = min(speed / USUAL_FPS, min(max(empty_for, LONGEST_STRIDE), LONGEST_EMPTY_STRIDE))
        self._due = max(self._due + stride / speed, clock.steady() - 1 / USUAL_FPS)
        time.sleep(max(self._due - clock.steady(), 0))
        return float(min(self._t + stride, self._until, math.inf if self.finished else self._end))


def _visitor(track: Track, t: float) -> Visitor:
    last = int(np.searchsorted(track.t, t, side="right")) - 1
    (t0, t1), (here, there) = track.t[last : last + 2], track.xy[last : last + 2]
    velocity = (there - here) / (t1 - t0) if t1 - t0 <= LONGEST_GLIDE else np.zeros(2)
    x, y = (here + velocity * (t - t0)).tolist()
    return Visitor(track.id, (x, y), (float(velocity[0]), float(velocity[1])), float(track.t[0]))
