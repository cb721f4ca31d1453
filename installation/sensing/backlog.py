"""The frames that went by while the scale was being learnt, so that the first visitors lose none of their path."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2

from installation.detection.picture import shrink, size_of, working_scale
from installation.model import Frame, Size, Step, Track

LONGEST = 6.0  # seconds
MOST_BYTES = 120_000_000
AT_ONCE = 3  # frames for each new one; more would hold up the wall


class Backlog:
    def __init__(self) -> None:
        self._frames: deque[tuple[Frame, Size]] = deque()

    def keep(self, frame: Frame) -> Iterator[Frame]:
        """Add a frame that cannot be tracked yet, and give back those that are too old to keep."""
        size = size_of(frame.image)
        small = shrink(frame.image, working_scale(size, person_pixels=0))  # no finer one is ever looked at
        self._frames.append((replace(frame, image=small), size))
        while frame.t - self._frames[0][0].t > LONGEST or (len(self._frames) - 1) * small.nbytes > MOST_BYTES:
            yield self._oldest()

    def up_to(self, frame: Frame) -> Iterator[Frame]:
        """The frames to track now that `frame` has come: only itself, once the backlog is worked off."""
        self._frames.append((frame, size_of(frame.image)))
        return (self._oldest() for _ in range(min(len(self._frames), AT_ONCE)))

    def rest(self) -> Iterator[Frame]:
        return (self._oldest() for _ in range(len(self._frames)))

    def _oldest(self) -> Frame:
        frame, size = self._frames.popleft()
        return frame if size_of(frame.image) == size else replace(frame, image=cv2.resize(frame.image, size))


def as_one(steps: Sequence[Step], t: float) -> Step:
    pieces = defaultdict(list)
    for step in steps:
        for piece in step.settled:
            pieces[piece.id].append(piece)
    settled = tuple(each[0] if len(each) == 1 else Track.joined(each) for each in pieces.values())
    return Step(t, steps[-1].visitors if steps else (), settled, tuple(id for step in steps for id in step.ended))
