"""Steps from pictures: a camera, footage or the demo, through the tracker."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from installation import clock
from installation.config import Site
from installation.errors import Problem
from installation.geometry.projection import site_floor
from installation.model import Floor, Frame, Image, Step
from installation.sensing.tracker import Tracker
from installation.simulator import Atrium
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source

log = logging.getLogger(__name__)

PATIENCE = 1.0  # with no frame for this long, a live camera's tracks end and the clock goes on alone
TRACKER_KEYS = {"empty_floor", "position", "lens", "masks"}  # of the camera's settings; the others are the device's


@dataclass(frozen=True)
class SensorReport:
    name: str
    fault: str | None
    code: str | None
    notice: str | None
    frames: int
    dropped: int
    heard: float
    progress: float
    size: tuple[int, int] | None
    fps: float | None


class Sensors:
    def __init__(self, site: Site, source: str | None, speed: float, learnt: dict[str, Any] | None = None) -> None:
        self._spec = spec = source or site.camera.source
        self.live, self.speed = is_live(spec), speed
        self.finished = self.closed = False
        self._recording = None if self.live else open_source(spec, site.camera)
        self.demo = self._recording if isinstance(self._recording, Atrium) else None
        self._site = self.demo.calibrated(site) if self.demo else site
        self._demo_floor = site_floor(self._site, self.demo.size) if self.demo else None
        self._tracker = Tracker(self._site, learnt)
        self._misfit: str | None = None  # why the tracker cannot use the camera's pictures
        self._dropped_before = self._frames = 0
        self._size: tuple[int, int] | None = None
        self._lead = 0.0  # of this feed's time over the capture's, which starts earlier, and anew with new settings
        self._t, self._heard = 0.0, clock.steady()
        # A recording starts to play when the wall is ready for it; a camera takes time to open.
        self._capture = Capture(spec, site.camera) if self.live else None

    def check(self) -> None:
        """Raise the camera's `Problem` if the first attempt to open it fails."""
        if self._capture:
            self._capture.wait_until_open()

    def start(self) -> None:
        if self._recording:
            self._capture = Capture(self._recording, self._site.camera, self.speed)
        else:
            self._lead, self._heard = self._heard - clock.steady(), clock.steady()

    def take(self, timeout: float) -> tuple[Step, float | None] | None:
        assert self._capture, "`start` comes first"
        if frame := self._capture.take(timeout):
            self._t, self._heard, self._frames = frame.t + self._lead, frame.received, self._frames + 1
            self._size = frame.image.shape[1], frame.image.shape[0]
            return self.finish() if self.closed else self._track(replace(frame, t=self._t)), frame.received
        self.finished = self._capture.finished
        silence = clock.steady() - self._heard
        if self.finished or (self.live and silence > PATIENCE):
            return replace(self.finish(), t=self._t + silence * self.live), None
        return None

    def finish(self) -> Step:
        if self._tracker.floor is None:  # nobody is tracked yet, and finishing would fix the scale at a guess
            return Step(self._t)
        return replace(self._tracker.finish(), t=self._t)

    def configure(self, site: Site) -> Step | None:
        changed = (site.camera, site.floor) != (self._site.camera, self._site.floor)
        return self._restart(site) if changed and not self.demo else None

    @property
    def floor(self) -> Floor | None:
        return self._demo_floor or self._tracker.floor

    @property
    def reports(self) -> tuple[SensorReport, ...]:
        capture, tracker = self._capture, self._tracker
        silent = self.live and clock.steady() - self._heard > 2 * PATIENCE
        lost = (capture.fault if capture else None) or ("The camera sends no pictures." if silent else None)
        code = "lost" if lost else "misfit" if self._misfit else "knocked" if tracker.fault else None
        counts = self._frames, self._dropped_before + (capture.dropped if capture else 0)
        times = self._heard, capture.progress if capture else clock.steady()
        fault = lost or self._misfit or tracker.fault
        fps = capture.source.fps if capture and capture.source else None
        return (SensorReport("camera", fault, code, tracker.notice, *counts, *times, self._size, fps),)

    @property
    def learnt(self) -> dict[str, Any]:
        return self._tracker.learnt

    def view(self, stage: str, name: str | None = None) -> Image | None:
        return self._tracker.view(stage)

    def relearn(self, name: str | None = None) -> None:
        self._tracker.relearn()

    def close(self) -> None:
        if source := self._capture or self._recording:
            source.close()

    def _track(self, frame: Frame) -> Step:
        try:
            step, self._misfit = self._tracker.update(frame), None
        except Problem as problem:
            if not self.live:
                raise
            if str(problem) != self._misfit:
                log.error("%s", problem)
            step, self._misfit = Step(frame.t), str(problem)
        return step

    def _restart(self, site: Site) -> Step:
        """Take on new camera or floor settings, and end the tracks that were made with the old ones."""
        old = self._site
        same_geometry = (site.floor, site.camera.position) == (old.floor, old.camera.position)
        tracker = Tracker(site, self._tracker.learnt if same_geometry else None)
        last, self._tracker, self._site = self.finish(), tracker, site
        if self.live and self._capture and _device(site) != _device(old):
            self._capture.close()
            self._dropped_before += self._capture.dropped
            self._lead = self._t + clock.steady() - self._heard
            self._capture = Capture(self._spec, site.camera)
        return last


def _device(site: Site) -> dict[str, Any]:
    return site.camera.model_dump(exclude=TRACKER_KEYS)
