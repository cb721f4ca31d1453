"""A track file as the wall's feed: walked again at a chosen pace."""

import math
from collections.abc import Sequence
from dataclasses import replace

from installation import clock
from installation.archive.floors import NO_CAMERAS
from installation.config import Site
from installation.formats.points import FIRST_UNIX_TIME
from installation.geometry.rig import Rig
from installation.model import Floor, Step, Track
from installation.scene.playback import Playback
from installation.sources.source import USUAL_FPS

LONGEST_STRIDE = 10.0  # of the file's time in one step, at full speed
LONGEST_EMPTY_STRIDE = 600.0
LONGEST_OVERTURE = 60.0  # a file that stays empty for longer starts at its first point


class Replay:
    live, sees = False, True

    def __init__(self, tracks: Sequence[Track], site: Site, speed: float, until: float = math.inf) -> None:
        first = min((float(track.t[0]) for track in tracks), default=0.0)
        zero = 0.0 if 0 <= first <= LONGEST_OVERTURE else first
        self.origin = first if first > FIRST_UNIX_TIME else None  # the Unix time of second 0, if the file knows it
        self.closed = False  # the pipeline leaves out what the file holds of such hours
        self._playback = Playback(Track(track.id, track.t - zero, track.xy) for track in tracks)
        self._end = max((float(track.t[-1]) - zero for track in tracks), default=0.0)
        self._speed, self._until = speed, until
        self._bounds = replace(Floor.around(tracks), rig=NO_CAMERAS) if tracks else None
        self._due = -math.inf
        self.configure(site)

    @property
    def finished(self) -> bool:
        return self._playback.t >= self._end

    def configure(self, site: Site) -> None:
        self.floor = Rig.from_site(site).floor or self._bounds

    def start(self) -> None:
        self._due = clock.steady()

    def take(self, timeout: float) -> tuple[Step, float]:
        t = self._playback.t
        if t < 0:
            return self._playback.advance(0.0), clock.steady()
        empty_for = 0 if self._playback.walking else self._playback.next_arrival - t
        stride = min(self._speed / USUAL_FPS, max(empty_for, LONGEST_STRIDE), LONGEST_EMPTY_STRIDE)
        self._due = max(self._due + stride / self._speed, clock.steady() - 1 / USUAL_FPS)
        clock.sleep_until(self._due)
        return self._playback.advance(min(t + stride, self._until, self._end)), clock.steady()

    def finish(self) -> Step:
        return Step(max(self._playback.t, 0), ended=tuple(self._playback.walking))
