"""The pipeline's thread: it takes steps from the feed and passes them on, and it applies saved settings."""

import logging
import math
import threading

from installation import clock
from installation.config import OutputSettings
from installation.errors import Problem
from installation.model import Floor, Step
from installation.osc.broadcast import Broadcast
from installation.wall.calendar_clock import CalendarClock
from installation.wall.feed import Feed
from installation.wall.meters import Meter
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles

log = logging.getLogger(__name__)

STOP_SECONDS = 3.0  # far longer than a step takes; if it is stuck, the store has all but the last one
IDLE_SECONDS = 0.1  # between steps in which only time passes


class PipelineLoop(threading.Thread):
    def __init__(
        self, feed: Feed, pipeline: Pipeline, files: SettingsFiles, start: float, speed: float, options: Options
    ) -> None:
        """`start` is the calendar's Unix time at the feed's second 0."""
        super().__init__(name="pipeline", daemon=True)
        self.frames = Meter()
        self.elapsed = 0.0  # by the feed's time, which passes at `speed` and is never set
        self.progress = clock.steady()
        self.played_out = False  # the source or the duration has ended
        self.problem: Problem | None = None
        self._feed, self._pipeline, self._files = feed, pipeline, files
        self._origin, self._options = start, options
        self._idle_speed = 1.0 if speed == math.inf else speed
        self._calendar = CalendarClock()
        self._offered = files.current
        self._outputs = OutputSettings()
        self._broadcast = Broadcast(self._outputs)
        self._stopping = False

    def stop(self) -> None:
        """End every track, and then the thread."""
        self._stopping = True
        if self.is_alive():
            self.join(STOP_SECONDS)

    def run(self) -> None:
        try:
            if self._options.start:
                self._calendar = CalendarClock(self._origin)
            self._feed.closed = not self._pipeline.open
            self._feed.start()
            while not (self._stopping or self._is_played_out()):
                self.progress = clock.steady()
                self._apply_settings()
                floor = self._feed.floor  # a step that changes it still ends its tracks on the old one
                if taken := self._take():
                    self._pass_on(taken[0], floor or self._feed.floor, taken[1])
            self._pass_on(self._feed.finish(), self._feed.floor)
            self.played_out = not self._stopping
        except Problem as problem:
            self.problem = problem
        finally:
            self._broadcast.close()

    def _is_played_out(self) -> bool:
        """A window stays open after its recording has ended."""
        return self.elapsed >= self._options.duration or (self._options.headless and self._feed.finished)

    def _take(self) -> tuple[Step, float | None] | None:
        if not self._feed.finished:
            return self._feed.take(IDLE_SECONDS)
        clock.sleep_until(clock.steady() + IDLE_SECONDS)
        return Step(self.elapsed + IDLE_SECONDS * self._idle_speed), None

    def _pass_on(self, step: Step, floor: Floor | None, received: float | None = None) -> None:
        self.elapsed = max(self.elapsed, step.t)
        if self._feed.live:
            self._calendar.synchronise()
            now = self._calendar.at(received or clock.steady())
        else:
            now = self._origin + self.elapsed
        sees = received is not None if self._feed.finished else self._feed.sees
        public, recognised = self._pipeline.advance(step, now, floor, received, sees)
        self._feed.closed = not self._pipeline.open
        self._send_to(self._pipeline.settings.site.outputs if self._pipeline.open else OutputSettings())
        self._broadcast.send(public, floor, recognised)
        if received is not None:
            self.frames.add()

    def _send_to(self, outputs: OutputSettings) -> None:
        if outputs != self._outputs:
            self._broadcast.close()
            self._outputs, self._broadcast = outputs, Broadcast(outputs)

    def _apply_settings(self) -> None:
        """The one place where saved settings come into force. Other threads read them from the pipeline."""
        if (settings := self._files.current) is self._offered:
            return
        self._offered, floor = settings, self._feed.floor
        try:
            last = self._feed.configure(settings.site)
        except Problem as problem:  # a file that the site names has changed since it was checked
            self._files.refuse(problem)
            return
        if last:
            self._pass_on(last, floor)
        self._pipeline.configure(settings)
