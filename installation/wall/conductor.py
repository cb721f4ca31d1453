"""The pipeline's thread: it takes steps from the feed, and waits for nothing else."""

import math
import threading

from installation import clock
from installation.errors import Problem
from installation.osc.broadcast import Broadcast
from installation.wall.feed import Beat, Feed
from installation.wall.meters import Meter
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles

STOP_SECONDS = 0.5


class Conductor(threading.Thread):
    def __init__(self, feed: Feed, pipeline: Pipeline, files: SettingsFiles, start: float, options: Options) -> None:
        """`start` is the calendar's Unix time at the feed's second 0."""
        super().__init__(name="pipeline", daemon=True)
        self.frames = Meter()
        self.dropped = 0  # up to the last frame tracked
        self.now = start  # on the calendar
        self.progress = clock.steady()
        self.played_out = False  # the source or the duration has ended
        self.problem: Problem | None = None
        self._feed, self._pipeline, self._files = feed, pipeline, files
        self._origin, self._options = start, options
        self._shift = 0.0  # of the calendar from the system's clock
        self._settings = files.current
        self._broadcast = Broadcast(self._settings.site.outputs)
        self._stopping = False

    def stop(self) -> None:
        """End every track, and then the thread."""
        self._stopping = True
        if self.is_alive():
            self.join(STOP_SECONDS)

    def run(self) -> None:
        try:
            self.progress, t, options = clock.steady(), -math.inf, self._options
            if options.start:
                self._shift = self._origin - clock.unix()
            self._feed.start()
            while not self._stopping and t < options.duration and not (options.headless and self._feed.finished):
                self._follow_settings()
                if beat := self._feed.next():
                    t = beat.step.t
                    self._play(beat)
                self.progress = clock.steady()
            self._play(Beat(self._feed.finish()))
            self.played_out = not self._stopping
        except Problem as problem:
            self.problem = problem
        finally:
            self._broadcast.close()

    def _play(self, beat: Beat) -> None:
        if self._feed.live:  # only a camera follows the system's clock, wherever that is set
            self.now = clock.unix() + self._shift - (clock.steady() - beat.received if beat.received else 0)
        else:
            self.now = self._origin + beat.step.t
        floor = self._feed.floor
        step, recognised = self._pipeline.advance(beat.step, self.now, floor, beat.received)
        self._broadcast.send(step, floor, recognised)
        if beat.received is not None:
            self.frames.add()
            self.dropped = self._feed.dropped

    def _follow_settings(self) -> None:
        old, new = self._settings, self._files.current
        if new is old:
            return
        self._settings = new
        self._feed.configure(new.site)
        self._pipeline.configure(new)
        if new.site.outputs != old.site.outputs:
            self._broadcast.close()
            self._broadcast = Broadcast(new.site.outputs)
