"""The capture thread, which reads a source and hands its frames to the tracker."""

import logging
import threading
from collections import deque
from typing import Self

from installation import clock
from installation.config import Site
from installation.errors import Problem
from installation.model import Frame
from installation.sources.base import Source
from installation.sources.opening import is_live, open_source

log = logging.getLogger(__name__)

RETRY = 1.0  # between attempts to open a camera
BEAT = 0.5  # a thread that waits still shows progress this often
READ_AHEAD = 4  # recorded frames; enough to even out a decoder's bursts
CLOSE_WAIT = 0.5  # a driver that takes longer to let go is left behind
MAX_LAG = 0.25  # a recording that is held up for longer goes on from there, without a rush to catch up


class Capture:
    """Reads `source`, a spec or an open source, from now until `close`.

    A recording is handed over whole, no faster than `speed`. A camera, and the demo at speed 1, hand over their newest
    frame and count the others as dropped. A camera that is absent or lost is tried again for ever, and `Frame.t`, the
    time since capture began, shows the gap.
    """

    def __init__(self, source: str | Source, site: Site, speed: float = 1.0) -> None:
        self.dropped = 0
        self.fault: str | None = None  # why no frames come, in words for a technician
        self.progress = clock.steady()  # stands still only while a driver hangs
        self.source: Source | None = None  # once it is open
        self._site, self._speed = site, speed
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
                self._watch(source)
            else:
                with open_source(source, self._site) if isinstance(source, str) else source as opened:
                    self._note_attempt(opened)
                    self._play(opened)
        except Exception as failure:
            self.fault, self._failure = str(failure), failure
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _play(self, source: Source) -> None:
        like_a_camera = source.simulated and self._speed == 1
        origin = clock.steady()
        for frame in source:
            due = origin + frame.t / self._speed
            self._rest(until=due)
            if not like_a_camera:
                with self._changed:
                    while not self._changed.wait_for(lambda: len(self._frames) < READ_AHEAD or self._closing, BEAT):
                        self.progress = clock.steady()
                origin += max(0, clock.steady() - due - MAX_LAG)
            if self._closing:
                return
            self._hand_over(Frame(frame.image, frame.t, clock.steady()), replacing=like_a_camera)

    def _watch(self, spec: str) -> None:
        origin = clock.steady()
        while not self._closing:
            try:
                with open_source(spec, self._site) as camera:
                    self._note_attempt(camera)
                    self._relay(camera, origin)
            except Problem as problem:
                self._note_fault(problem)
            self._rest(until=clock.steady() + RETRY)

    def _relay(self, camera: Source, origin: float) -> None:
        offset, missed = None, 0
        try:
            for frame in camera:
                if offset is None:
                    offset = frame.received - origin - frame.t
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
                self._changed.wait(min(left, BEAT))
                self.progress = clock.steady()
