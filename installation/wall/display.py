"""The main thread: it owns GL, and shows what the pipeline has queued."""

import math
from collections import deque
from concurrent.futures import Future

import numpy as np

from installation import clock
from installation.model import Image
from installation.render.painter import Painter
from installation.render.screen import Screen
from installation.wall.meters import Meter
from installation.wall.today import ScreenUpdate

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
        self.speed = speed
        self._latest, self._arrived = -math.inf, self.progress
        self._due = self.progress
        self._wanted: deque[Future[Image]] = deque(maxlen=8)

    def show(self, update: ScreenUpdate, resting: bool) -> None:
        began = clock.steady()
        self.screen.poll()
        self.apply(update)
        if update.t != self._latest:
            self._latest, self._arrived = update.t, update.received[-1] if update.received else clock.steady()
        t = self._time(update)
        if self.painter.rest(t) if resting else self.painter.paint(t):
            self.presenting = True
            self.screen.present()
            self.work.add(clock.steady() - began)
        self.progress, self.presenting = clock.steady(), False
        self.frames.add()
        for received in update.received:
            self.latency.add(self.progress - received)
        while self._wanted:
            self._wanted.popleft().set_result(np.asarray(self.painter.preview()))

    def apply(self, update: ScreenUpdate) -> None:
        if update.scene:
            self.painter.show(update.scene, update.t)
        if update.style:
            self.painter.restyle(update.style)
        for step in update.steps:
            self.painter.advance(step)
        for track_id, spans in update.highlights.items():
            self.painter.highlight(track_id, spans)
        self.painter.withdraw(update.withdrawn)
        for code in update.codes:
            self.painter.offer(code.link, code.parts, code.since)

    def wait_for_next_frame(self) -> None:
        self._due = max(self._due + FRAME_SECONDS, clock.steady() - MAX_CATCH_UP)
        clock.sleep_until(self._due)

    def preview(self) -> Image | None:
        """For other threads: a small picture of the wall, if the screen is not held up."""
        self._wanted.append(picture := Future[Image]())
        try:
            return picture.result(PREVIEW_WAIT)
        except TimeoutError:
            return None

    def _time(self, update: ScreenUpdate) -> float:
        """The latest step's time, run on until the next step is due."""
        if self.speed == math.inf:
            return update.t
        return update.t + min((clock.steady() - self._arrived) * self.speed, update.stride + TRACKING_DELAY)
