"""Steps from pictures: a camera, footage or the demo, through the tracker."""

import logging
from dataclasses import replace
from time import sleep
from typing import Any

from installation import clock
from installation.config import Site
from installation.errors import Problem
from installation.geometry.projection import site_floor
from installation.model import Floor, Frame, Image, Step, Track
from installation.sensing.tracker import Tracker
from installation.simulator import Atrium
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source
from installation.wall.feed import Beat, Feed

log = logging.getLogger(__name__)

PATIENCE = 1.0  # with no frame for this long, a live camera's tracks end and the clock goes on alone
IDLE_BEAT = 0.1
TRACKER_KEYS = {"empty_floor", "position", "lens", "masks"}  # of the camera's settings; the others are the device's


class Watching(Feed):
    def __init__(self, spec: str, site: Site, speed: float, learnt: dict[str, Any] | None = None) -> None:
        self.live = is_live(spec)
        super().__init__(1.0 if self.live else speed)
        self._spec = spec
        self._recording = None if self.live else open_source(spec, site)
        self._demo = self._recording if isinstance(self._recording, Atrium) else None
        self._site = self._demo.calibrated(site) if self._demo else site
        self._demo_floor = site_floor(self._site, self._demo.size) if self._demo else None
        self._tracker = Tracker(self._site, learnt)
        self._pending: Site | None = None
        self._misfit: str | None = None  # why the tracker cannot use the camera's pictures
        self._dropped_before = 0
        self._lead = 0.0  # of this feed's time over the capture's, which starts earlier, and anew with new settings
        self._t, self._heard = 0.0, clock.steady()
        # A recording starts to play when the wall is ready for it; a camera takes time to open.
        self._capture = Capture(spec, site) if self.live else None

    def check_camera(self) -> None:
        """Raise the camera's `Problem` if the first attempt to open it fails."""
        if self._capture:
            self._capture.wait_until_open()

    def start(self) -> None:
        if self._recording:
            self._capture = Capture(self._recording, self._site, self.speed)
        else:
            self._lead, self._heard = self._heard - clock.steady(), clock.steady()

    def next(self) -> Beat | None:
        if self._pending:
            return Beat(self._restart(self._pending))
        if self.finished:
            sleep(IDLE_BEAT)
            self._t += IDLE_BEAT * self.resting_speed
            return Beat(Step(self._t))
        assert self._capture, "`start` comes first"
        if frame := self._capture.take(IDLE_BEAT):
            self._t, self._heard = frame.t + self._lead, frame.received
            return Beat(self._track(replace(frame, t=self._t)), frame.received)
        self.finished = self._capture.finished
        silence = clock.steady() - self._heard
        if self.finished or (self.live and silence > PATIENCE):
            return Beat(replace(self.finish(), t=self._t + silence * self.live))
        return None

    def finish(self) -> Step:
        if self._tracker.floor is None:  # nobody is tracked yet, and finishing would fix the scale at a guess
            return Step(self._t)
        return replace(self._tracker.finish(), t=self._t)

    def configure(self, site: Site) -> None:
        if not self._demo and (site.camera, site.floor) != (self._site.camera, self._site.floor):
            self._pending = site

    @property
    def floor(self) -> Floor | None:
        return self._demo_floor or self._tracker.floor

    @property
    def progress(self) -> float:
        return self._capture.progress if self._capture and self.live else clock.steady()

    @property
    def dropped(self) -> int:
        return self._dropped_before + (self._capture.dropped if self._capture else 0)

    @property
    def fault(self) -> str | None:
        if self._capture and self._capture.fault:
            return self._capture.fault
        if self.live and clock.steady() - self._heard > 2 * PATIENCE:
            return "The camera sends no pictures."
        return self._misfit or self._tracker.fault

    @property
    def notice(self) -> str | None:
        return self._tracker.notice

    @property
    def learnt(self) -> dict[str, Any] | None:
        return self._tracker.learnt if self.live else None

    def earlier(self) -> list[Track]:
        return self._demo.earlier() if self._demo else []

    def view(self, stage: str) -> Image | None:
        return self._tracker.view(stage)

    def relearn(self) -> None:
        self._tracker.relearn()

    def steer(self, xy: tuple[float, float] | None) -> None:
        if self._demo:
            self._demo.steer(xy)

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
        old, self._pending = self._site, None
        same_geometry = (site.floor, site.camera.position) == (old.floor, old.camera.position)
        try:
            tracker = Tracker(site, self._tracker.learnt if same_geometry else None)
        except Problem as problem:
            log.error("%s The wall keeps its last good camera and floor settings.", problem)
            tracker, site = Tracker(old, self._tracker.learnt), old
        last, self._tracker, self._site = self.finish(), tracker, site
        if self.live and self._capture and _device(site) != _device(old):
            self._capture.close()
            self._dropped_before += self._capture.dropped
            self._lead = self._t + clock.steady() - self._heard
            self._capture = Capture(self._spec, site)
        return last


def _device(site: Site) -> dict[str, Any]:
    return site.camera.model_dump(exclude=TRACKER_KEYS)
