"""The main thread: it owns GL, and shows what the pipeline has queued."""

import math
import time
from collections import deque
from concurrent.futures import Future

import numpy as np

from installation import clock
from installation.model import Image
from installation.render.painter import Painter
from installation.render.screen import Screen
from installation.wall.meters import Meter
from installation.wall.today import Changes

FRAME_SECONDS = 1 / 60
MAX_CATCH_UP = 0.1  # after a slow frame, the next ones hurry for no longer than this
TRACKING_DELAY = 0.1  # how much later than its frame a step may come, with the pens gliding on meanwhile
PREVIEW_WAIT = 1.0


class Display:
    def __init__(self, screen: Screen, speed: float) -> None:
        self.screen, self.painter = screen, Painter(screen)
        self.frames, self.work, self.latency = Meter(), Meter(), Meter()
        self.progress = clock.steady()
        self.presenting = False  # a switched-off screen can hold the thread here, which is no hang
        self._speed = speed
        self._latest, self._arrived = -math.inf, self.progress
        self._due = self.progress
        self._wanted: deque[Future[Image]] = deque(maxlen=8)

    def show(self, changes: Changes, resting: bool) -> None:
        began = clock.steady()
        self.screen.poll()
        self.apply(changes)
        t = self._time(changes)
        if self.painter.rest(t) if resting else self.painter.paint(t):
            self.presenting = True
            self.screen.present()
            self.work.add(clock.steady() - began)
        self.progress, self.presenting = clock.steady(), False
        self.frames.add()
        for received in changes.received:
            self.latency.add(self.progress - received)
        while self._wanted:
            self._wanted.popleft().set_result(np.asarray(self.painter.preview()))

    def apply(self, changes: Changes) -> None:
        if changes.scene:
            self.painter.show(changes.scene, changes.t)
        if changes.style:
            self.painter.restyle(changes.style)
        for step in changes.steps:
            self.painter.advance(step)
        for track_id, spans in changes.highlights.items():
            self.painter.highlight(track_id, spans)
        self.painter.withdraw(changes.withdrawn)

    def wait_for_next_frame(self) -> None:
        self._due = max(self._due + FRAME_SECONDS, clock.steady() - MAX_CATCH_UP)
        time.sleep(max(self._due - clock.steady(), 0))

    def preview(self) -> Image | None:
        """For other threads: a small picture of the wall, if the screen is not held up."""
        self._wanted.append(picture := Future[Image]())
        try:
            return picture.result(PREVIEW_WAIT)
        except TimeoutError:
            return None

    def _time(self, changes: Changes) -> float:
        """The latest step's time, run on until the next step is due."""
        if changes.t != self._latest:
            self._latest, self._arrived = changes.t, changes.received[-1] if changes.received else clock.steady()
        if self._speed == math.inf:
            return changes.t
        return changes.t + min((clock.steady() - self._arrived) * self._speed, changes.stride + TRACKING_DELAY)
