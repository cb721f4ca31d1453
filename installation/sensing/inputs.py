"""Reads every camera and remote tracker of a site, each on a thread of its own, and hands on their frames in order."""

import math
import threading
from dataclasses import dataclass, replace

from installation import clock
from installation.config import ONLY_CAMERA, NamedCamera, Site, names_a_tracker, names_the_demo
from installation.detection.picture import size_of
from installation.errors import Problem
from installation.geometry.rig import naming_camera
from installation.model import Frame, Size
from installation.osc.receiver import Receiver
from installation.sensing.fusion import Reading
from installation.simulator import with_demo_calibration
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source
from installation.sources.source import Source

# Changing these needs no new connection to the camera.
NOT_THE_DEVICE = {"empty_floor", "position", "lens", "masks", "detector", "image_points", "floor_points"}


def running_site(site: Site, source: str | None = None) -> Site:
    """The site as it really runs: with `source` in place of its own, and the demo's own calibration filled in."""
    first, *others = site.all_cameras
    if source and names_the_demo(source) and (others or not names_the_demo(first.source)):
        site = site.with_cameras([NamedCamera(name=ONLY_CAMERA, source=source, detector=first.detector)], None)
    elif source and others:
        raise Problem(
            f"The site has {len(site.cameras)} cameras, so one source cannot stand in for them. Leave it out."
        )
    elif source:
        site = site.with_cameras([first.model_copy(update={"source": source})], site.floor.area)
    return with_demo_calibration(site)


@dataclass(eq=False)
class Input:
    """One camera, recording or remote tracker, and what has come from it."""

    settings: NamedCamera
    recording: Source | None = None
    reader: Capture | Receiver | None = None  # a recording has none until it starts to play
    lead: float = 0.0  # of the common time over the reader's
    waiting: Reading | None = None
    t: float = -math.inf  # of the last reading
    heard: float = -math.inf  # by `clock.steady`
    frames: int = 0
    size: Size | None = None
    failure: Problem | None = None  # that ended a recording early

    @property
    def finished(self) -> bool:
        return bool(self.failure or (self.reader and self.reader.finished and not self.waiting))

    def fetch(self) -> None:
        try:
            if not (self.waiting or self.failure) and self.reader and (reading := self.reader.take(0)):
                self.waiting = replace(reading, t=reading.t + self.lead)
        except Problem as problem:
            self.failure = problem

    def hand_over(self) -> Reading:
        reading, self.waiting = self.waiting, None
        assert reading, "`fetch` comes first"
        self.t, self.heard, self.frames = reading.t, reading.received, self.frames + 1
        if isinstance(reading, Frame):
            self.size = size_of(reading.image)
        return reading

    def close(self) -> None:
        if held := self.reader or self.recording:
            held.close()


class Inputs:
    """Cameras are opened at once, since that takes time. Recordings begin together at `start`, which is second 0."""

    def __init__(self, site: Site, speed: float, looping: bool = False) -> None:
        self.live = any(is_live(camera.source) for camera in site.all_cameras)
        self.by_name: dict[str, Input] = {}
        self.t = 0.0  # of the latest reading
        self._speed, self._looping = 1.0 if self.live else speed, looping
        self._arrived = threading.Event()
        self._zero: float | None = None  # by `clock.steady`
        self.configure(site)

    @property
    def finished(self) -> bool:
        return all(each.finished for each in self.by_name.values())

    @property
    def now(self) -> float:
        """With live cameras, time passes whether frames come or not."""
        return clock.steady() - self._zero if self.live and self._zero is not None else self.t

    def configure(self, site: Site) -> None:
        """Open what is new or changed, and close the rest. If a recording cannot be opened, nothing changes."""
        self._site, inputs = site, {}
        for camera in site.all_cameras:
            before = self.by_name.get(camera.name)
            if before and _device(before.settings) == _device(camera):
                inputs[camera.name] = before
            else:
                with naming_camera(camera.name, site):
                    inputs[camera.name] = Input(
                        camera, None if is_live(camera.source) else open_source(camera.source, camera)
                    )
        for each in set(self.by_name.values()) - set(inputs.values()):
            each.close()  # first, since a device or a port can be held only once
        self.by_name = inputs
        self._open_readers()

    def check(self) -> None:
        """Raise the `Problem` of a camera that fails the first attempt to open it."""
        for name, each in self.by_name.items():
            if each.reader:
                with naming_camera(name, self._site):
                    each.reader.wait_until_open()

    def start(self) -> None:
        self._zero = clock.steady()
        self._open_readers()

    def take(self, timeout: float) -> tuple[str, Reading] | None:
        """The earliest reading with its sensor's name, or None on time-out and at the end."""
        deadline = clock.steady() + timeout
        while True:
            self._arrived.clear()
            for each in self.by_name.values():
                each.fetch()
            if earliest := self._earliest():
                reading = earliest.hand_over()
                self.t = max(self.t, reading.t)
                return earliest.settings.name, reading
            if self.finished or not self._arrived.wait(max(deadline - clock.steady(), 0)):
                return None

    def close(self) -> None:
        for each in self.by_name.values():
            each.close()

    def _earliest(self) -> Input | None:
        """Cameras wait for nobody. A recording waits for any other whose next frame may be earlier."""
        inputs = self.by_name.values()
        t, earliest = min(
            ((each.waiting.t, each) for each in inputs if each.waiting), key=lambda pair: pair[0], default=(0, None)
        )
        for each in () if self.live else inputs:
            # At full speed nothing is gained by guessing, and the result must not depend on the threads' luck.
            interval = 1.01 / each.recording.fps if each.recording and self._speed < math.inf else 0
            if not (each.waiting or each.finished) and t >= each.t + interval:
                return None
        return earliest

    def _open_readers(self) -> None:
        for each in self.by_name.values():
            camera = each.settings
            if not each.recording:
                if not each.reader and names_a_tracker(camera.source):
                    each.reader = Receiver(camera.source, self._arrived)
                each.reader = each.reader or Capture(camera.source, camera, arrived=self._arrived)
                each.lead = each.reader.origin - (self._zero or 0)
            elif not each.reader and self._zero is not None:
                looping = self._looping and camera.loop and not each.recording.simulated
                if looping:  # its thread opens it afresh for each round
                    each.recording.close()
                each.lead = each.t = self.now
                each.reader = Capture(
                    camera.source if looping else each.recording, camera, self._speed, self._arrived, looping
                )


def _device(camera: NamedCamera) -> dict[str, object]:
    return camera.model_dump(exclude=NOT_THE_DEVICE)
