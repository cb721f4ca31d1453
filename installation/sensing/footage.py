"""Every frame of a site's cameras, for tracking away from the wall."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from installation.config import Site, names_the_demo
from installation.errors import Problem
from installation.progress import progress
from installation.sensing.fusion import Reading
from installation.sensing.inputs import Inputs
from installation.sources.capture import Capture
from installation.sources.opening import is_live
from installation.sources.source import USUAL_FPS

PATIENCE = 0.2  # seconds between looks at the clock and the cameras' faults while nothing comes


class Footage:
    """The first `duration` seconds, or all there is. Whatever cuts it short is kept in `problem`, and not raised."""

    def __init__(self, site: Site, duration: float | None = None) -> None:
        if duration is None and any(is_live(each.source) or names_the_demo(each.source) for each in site.all_cameras):
            raise Problem("A camera and the demo never end. Say how long to track for, as in --duration 60.")
        if duration is not None and not 0 < duration < math.inf:
            raise Problem(f"A duration is a number of seconds above zero, not {duration:g}.")
        self.problem: Problem | None = None
        self._site, self._duration = site, duration or math.inf
        self._inputs = Inputs(site, math.inf)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._inputs.close()

    def fps(self, name: str) -> float:
        """The rate that a camera states."""
        each = self._inputs.by_name[name]
        source = each.recording or (each.reader.source if isinstance(each.reader, Capture) else None)
        return source.fps if source else USUAL_FPS

    def __iter__(self) -> Iterator[tuple[str, Reading]]:
        self._inputs.check()
        recordings = [each.recording for each in self._inputs.by_name.values() if each.recording]
        count = sum(min(each.frame_count or math.inf, self._duration * each.fps) for each in recordings)
        return iter(progress(self._readings(), "Tracking", None if self._inputs.live or count == math.inf else count))

    def _readings(self) -> Iterator[tuple[str, Reading]]:
        """Times count from the first frame."""
        inputs, first = self._inputs, None
        inputs.start()
        while not inputs.finished:
            if taken := inputs.take(PATIENCE):
                name, reading = taken
                first = (reading.t if inputs.live else 0) if first is None else first
                if reading.t - first >= self._duration:
                    break
                yield name, replace(reading, t=reading.t - first)
            elif self._is_over(first):
                break
        self._note_problem()

    def _is_over(self, first: float | None) -> bool:
        """While nothing comes: whether the time is up, or every camera is lost."""
        readers = [each.reader for each in self._inputs.by_name.values() if each.reader]
        if not any(isinstance(reader, Capture) for reader in readers):
            return self._inputs.now - (first or 0) >= self._duration
        return all(reader.fault for reader in readers) or (
            first is not None and self._inputs.now - first >= self._duration
        )

    def _note_problem(self) -> None:
        """A remote tracker may fall silent because nobody is there, so only one that was never heard counts."""
        for name, each in self._inputs.by_name.items():
            if each.reader and each.reader.fault and (isinstance(each.reader, Capture) or not each.frames):
                self.problem = Problem(f"Camera '{name}': " * (len(self._site.cameras) > 1) + each.reader.fault)
