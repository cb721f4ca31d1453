"""Every frame of a source, for tracking away from the wall."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

from installation.config import Site, names_the_demo
from installation.errors import Problem
from installation.model import Frame
from installation.progress import progress
from installation.simulator import Atrium
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source


@dataclass(frozen=True)
class Footage:
    frames: Iterable[Frame]
    site: Site  # the demo brings its own calibration
    fps: float


@contextmanager
def open_footage(spec: str, site: Site, duration: float | None = None) -> Iterator[Footage]:
    """The first `duration` seconds of a source, or all of it, decoded on a thread of its own."""
    if duration is None and (is_live(spec) or names_the_demo(spec)):
        raise Problem("A camera and the demo never end. Say how long to track for, as in --duration 60.")
    if duration is not None and not 0 < duration < math.inf:
        raise Problem(f"A duration is a number of seconds above zero, not {duration:g}.")
    source = open_source(spec, site.camera)
    count = min(source.frame_count or math.inf, (duration or math.inf) * source.fps)
    with Capture(source, site.camera, math.inf) as capture:
        frames = takewhile(lambda frame: duration is None or frame.t < duration, iter(capture.take, None))
        shown = progress(frames, "Tracking", count if count < math.inf else None)
        yield Footage(shown, source.calibrated(site) if isinstance(source, Atrium) else site, source.fps)
