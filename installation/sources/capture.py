"""The capture thread, which reads a source and hands its frames to the tracker."""

import logging
import threading
from collections import deque
from typing import Self

from installation import clock
from installation.config import CameraSettings
from installation.errors import Problem
from installation.model import Frame
from installation.sources.login import LoginRefused
from installation.sources.opening import is_live, open_source
from installation.sources.source import Source

log = logging.getLogger(__name__)

RETRY = 1.0  # between attempts to open a camera
LOGIN_RETRIES = (60.0, 1800.0)  # once soon, for a camera that was still starting; then so seldom that none locks
LOOP_PAUSE = 2.0  # before footage starts again; long enough that no track goes on across it
PROGRESS_SECONDS = 0.5  # a thread that waits still shows progress this often
READ_AHEAD = 4  # recorded frames; enough to even out a decoder's bursts
CLOSE_WAIT = 0.5  # a driver that takes longer to let go is left behind
MAX_LAG = 0.25  # a recording that is held up for longer goes on from there, without a rush to catch up


class Capture:
    """Reads `source`, a spec or an open source, from now until `close`.

    A recording is handed over whole, no faster than `speed`. A camera, and the demo at speed 1, hand over their newest
    frame and count the others as dropped. A camera that is absent or lost is tried again for ever, and `Frame.t`, the
    time since capture began, shows the gap.
    """

    def __init__(
        self,
        source: str | Source,
        settings: CameraSettings,
        speed: float = 1.0,
        arrived: threading.Event | None = None,
        loop: bool = False,
    ) -> None:
        """`arrived` is set with each frame and at the end. With `loop`, footage that is given as a spec never ends."""
        self.origin = clock.steady()  # of a camera's `Frame.t`
        self.dropped = 0
        self.fault: str | None = None  # why no frames come, in words for a technician
        self.progress = clock.steady()  # stands still only while a driver hangs
        self.source: Source | None = None  # once it is open
        self._settings, self._speed, self._loop = settings, speed, loop
        self._arrived = arrived or threading.Event()
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._tried = self._taking = self._ended = self._closing = False
        self._first_problem: Problem | None = None
        self._logged: str | None = None
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, args=(source,), name="capture", daemon=True)
        self._thread.start()

    @property
    def finished(self) -> bool:
        """Whether the last frame has been taken."""
        with self._changed:
            return self._ended and not self._frames and self._failure is None

    def wait_until_open(self, timeout: float | None = None) -> bool:
        """Wait for the first attempt to open the source, and raise its `Problem` if it failed. False on time-out."""
        with self._changed:
            self._changed.wait_for(lambda: self._tried or self._ended, timeout)
            if failure := self._first_problem or (None if self._tried else self._failure):
                raise failure
            return self._tried

    def take(self, timeout: float | None = None) -> Frame | None:
        """The next frame, or None on time-out and at the end. Whatever killed the thread is raised here."""
        with self._changed:
            self._taking = True
            self._changed.wait_for(lambda: self._frames or self._ended or self._closing, timeout)
            if self._frames:
                self._changed.notify_all()
                return self._frames.popleft()
            if self._failure:
                raise self._failure
            return None

    def close(self) -> None:
        with self._changed:
            self._closing = True
            if self.source:
                self.source.interrupted = True
            self._changed.notify_all()
        self._thread.join(CLOSE_WAIT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, source: str | Source) -> None:
        try:
            if isinstance(source, str) and is_live(source):
                self._keep_open(source)
            else:
                t = self._play(source, 0.0)
                while self._loop and isinstance(source, str) and not self._closing:
                    t = self._play(source, t + LOOP_PAUSE)
        except Exception as failure:
            self.fault, self._failure = str(failure), failure
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()
            self._arrived.set()

    def _play(self, source: str | Source, start: float) -> float:
        """Hand over a recording with its times from `start`, and return the last."""
        t = start
        with open_source(source, self._settings) if isinstance(source, str) else source as recording:
            self._note_attempt(recording)
            like_a_camera = recording.simulated and self._speed == 1
            origin = clock.steady() + (LOOP_PAUSE / self._speed if start else 0)
            for frame in recording:
                t, due = start + frame.t, origin + frame.t / self._speed
                self._rest(until=due)
                if not like_a_camera:
                    self._wait_for_room()
                    origin += max(0, clock.steady() - due - MAX_LAG)
                if self._closing:
                    break
                self._hand_over(Frame(frame.image, t, clock.steady()), replacing=like_a_camera)
        return t

    def _wait_for_room(self) -> None:
        with self._changed:
            while not self._changed.wait_for(lambda: len(self._frames) < READ_AHEAD or self._closing, PROGRESS_SECONDS):
                self.progress = clock.steady()

    def _keep_open(self, spec: str) -> None:
        refusals = 0
        while not self._closing:
            pause = RETRY
            try:
                with open_source(spec, self._settings) as camera:
                    refusals = 0
                    self._note_attempt(camera)
                    self._relay(camera)
            except Problem as problem:
                self._note_fault(problem)
                if isinstance(problem, LoginRefused):
                    pause, refusals = LOGIN_RETRIES[refusals > 0], refusals + 1
            self._rest(until=clock.steady() + pause)

    def _relay(self, camera: Source) -> None:
        offset, missed = None, 0
        try:
            for frame in camera:
                if offset is None:
                    offset = frame.received - self.origin - frame.t
                if self.fault:
                    log.info("The camera is sending pictures again.")
                    self.fault = self._logged = None
                self.dropped += camera.missed - missed
                missed = camera.missed
                self._hand_over(Frame(frame.image, frame.t + offset, frame.received), replacing=True)
        except Problem as problem:
            self._note_fault(problem)  # now, because closing a lost camera can hang

    def _hand_over(self, frame: Frame, replacing: bool) -> None:
        with self._changed:
            if replacing and self._frames:
                self._frames.clear()
                self.dropped += self._taking  # nothing is missed while the tracker is still starting
            self._frames.append(frame)
            self.progress = clock.steady()
            self._changed.notify_all()
        self._arrived.set()

    def _note_attempt(self, outcome: Source | Problem) -> None:
        with self._changed:
            if isinstance(outcome, Source):
                self.source, outcome.interrupted = outcome, self._closing
            elif not self._tried:
                self._first_problem = outcome
            self._tried = True
            self.progress = clock.steady()
            self._changed.notify_all()

    def _note_fault(self, problem: Problem) -> None:
        # A first failure is for the caller of `wait_until_open` to report; it is logged only if it lasts.
        if self._tried and str(problem) != self._logged:
            log.warning("%s", problem)
            self._logged = str(problem)
        self.fault = str(problem)
        self._note_attempt(problem)

    def _rest(self, until: float) -> None:
        with self._changed:
            while not self._closing and (left := until - clock.steady()) > 0:
                self._changed.wait(min(left, PROGRESS_SECONDS))
                self.progress = clock.steady()
