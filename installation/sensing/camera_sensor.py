"""One camera as a sensor: which of its frames reach the detector, and what is wrong with them."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from installation.config import NamedCamera
from installation.detection.detector import KNOCKED, Detector
from installation.detection.picture import shrink, size_of
from installation.errors import Problem
from installation.geometry.rig import CameraGeometry
from installation.model import Coverage, Detection, Expected, Frame, Image, Size
from installation.sensing.stages import Stages

log = logging.getLogger(__name__)

FROZEN = "The camera sends the same picture over and over, so nobody is tracked. Restart the camera or its recorder."
UNPLACED = "This camera has no floor points yet, so it tracks nobody. Calibrate it on marks that another camera sees."

FROZEN_AFTER = 30.0  # seconds; a stream of an empty hall may repeat its picture from one key frame to the next
SAMPLED, SAMPLE_EVERY = 8, 1.0  # every so many pixels each way, every so many seconds, tell whether a picture is new
SAME_SHAPE = 0.02  # a picture whose proportions differ by less is the same view, as when a stream changes quality
GLANCE_WHILE_CLOSED = 1.0  # seconds; keeps the background up with the night's light
LONGEST_BACKLOG, BACKLOG_BYTES = 6.0, 100_000_000
BACKLOG_PIXELS = 500_000  # a larger frame is halved until it fits, as the detector would do
# The most seconds between looks, if the camera is that fast. A walker is foreseen to within centimetres for so long.
WHILE_CALM, WHILE_LIVELY = 0.21, 0.085
EFFORT_A_SECOND = 500_000  # of the network's pixels; to hurry beyond that would make the wall stutter
CATCHING_UP = 3  # frames of the backlog for each new one; more would hold up the wall


class CameraSensor:
    """Without a calibration, frames wait in a backlog until walkers have shown the scale, so none loses their start."""

    def __init__(self, settings: NamedCamera, geometry: CameraGeometry, on_floor: bool) -> None:
        self.settings, self.on_floor = settings, on_floor
        self.refusal: Problem | None = None  # why the settings do not fit the camera's pictures
        self.stages: Stages | None = None
        self._geometry = geometry
        self._detector: Detector | None = None
        self._size: Size | None = None  # of the last frame
        self._backlog: deque[Frame] = deque()
        self._sample: Image = np.zeros(0)
        self._t = self._sampled = self._changed = self._offered = self._looked = -np.inf

    @property
    def geometry(self) -> CameraGeometry:
        return self._detector.geometry if self._detector else self._geometry

    @property
    def notice(self) -> str | None:
        """Why nobody is tracked just now, for a reason that needs no repair."""
        if not self.on_floor:
            return UNPLACED
        return self._detector.notice if self._detector else None

    @property
    def fault(self) -> tuple[str, str] | None:
        """What a technician has to come for: a code, and the words."""
        if self.refusal:
            return "misfit", str(self.refusal)
        if self._size and (first := self.geometry.size) and not self._fits:
            change = "The camera's picture has changed from {}x{} to {}x{}".format(*first, *self._size)
            return "misfit", f"{change}, so nobody is tracked. Set it back, or calibrate again and restart."
        return ("knocked", KNOCKED) if self._detector and self._detector.knocked else None

    @property
    def frozen(self) -> bool:
        """A picture that is all black or all white repeats too, and has a notice of its own."""
        return self._t - self._changed > FROZEN_AFTER and self._sample.std() > 1

    def relearn(self) -> None:
        if self._detector:
            self._detector.relearn()

    def admit(self, frame: Frame) -> Iterator[Frame]:
        """The frames to `sense` now that this one has come."""
        self._inspect(frame)
        if not (self._detector and self._fits) or (self.geometry.perspective and not self._backlog):
            yield frame
        elif self.geometry.perspective:
            self._backlog.append(_small(frame))
            for _ in range(min(len(self._backlog), CATCHING_UP)):
                yield self._backlog.popleft()
        else:
            self._detector.detect(frame, Expected())
            self._backlog.append(_small(frame))
            most = BACKLOG_BYTES // self._backlog[0].image.nbytes
            self.stages = self._stages_of(frame, [])
            while frame.t - self._backlog[0].t > LONGEST_BACKLOG or len(self._backlog) > most:
                yield self._backlog.popleft()

    def last_frames(self) -> Iterator[Frame]:
        """The backlog at the end of some footage, for which a guess at the scale has to do."""
        if self._detector:
            self._detector.make_do()
        while self._backlog:
            yield self._backlog.popleft()

    def sense(self, frame: Frame, expected: Expected) -> tuple[list[Detection], Coverage | None]:
        """No coverage means that the frame was not looked at."""
        if not (self._detector and self._fits and self.geometry.perspective):
            self.stages = Stages(frame.image)
            return [], None
        next_frame, self._offered = 2 * frame.t - self._offered, frame.t
        hurried = min(max(WHILE_LIVELY, self._detector.effort / EFFORT_A_SECOND), WHILE_CALM)
        patience = hurried if expected.lively else WHILE_CALM
        if self.stages and self._looked < frame.t and next_frame - self._looked < patience:
            self.stages = replace(self.stages, image=frame.image)
            return [], None
        before, self._looked = (self.notice, self.fault), frame.t
        detections = self._detector.detect(frame, expected)
        self.stages = self._stages_of(frame, detections)
        if self.notice and self.notice != before[0]:
            log.info("%s", self.notice)
        if self.fault and not before[1]:
            log.warning("%s", self.fault[1])
        return detections, self._detector.coverage

    def pass_over(self, frame: Frame) -> None:
        """Take a frame in which nobody may be tracked or shown."""
        self._inspect(frame)
        self._backlog.clear()
        self._changed, self.stages = frame.t, None
        if self._detector and self._fits and frame.t - self._looked >= GLANCE_WHILE_CLOSED:
            self._looked = frame.t
            self._detector.detect(frame, Expected())

    def _inspect(self, frame: Frame) -> None:
        self._t, size = frame.t, size_of(frame.image)
        if not 0 <= frame.t - self._sampled < SAMPLE_EVERY or self.frozen:
            sample = frame.image[::SAMPLED, ::SAMPLED]
            self._changed = self._changed if np.array_equal(sample, self._sample) else frame.t
            self._sampled, self._sample = frame.t, sample
        if size == self._size:
            return
        self._size = size
        if not self._detector:
            try:
                self._geometry, self.refusal = self._geometry.sized(size), None
                self._detector = Detector(self.settings, self._geometry) if self.on_floor else None
            except Problem as problem:
                self.refusal = problem

    @property
    def _fits(self) -> bool:
        (width, height), (first_width, first_height) = self._size or (1, 1), self.geometry.size or (1, 1)
        return abs(width * first_height / (height * first_width) - 1) < SAME_SHAPE

    def _stages_of(self, frame: Frame, detections: list[Detection]) -> Stages:
        assert self._detector
        masks = self._detector.watched, self._detector.sun, self._detector.foreground
        return Stages(frame.image, self.geometry, *masks, detections)


def _small(frame: Frame) -> Frame:
    image = frame.image
    while image.shape[0] * image.shape[1] > BACKLOG_PIXELS:
        image = shrink(image, 0.5)
    return replace(frame, image=image)
