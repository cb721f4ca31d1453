"""The frames that went by while the scale was being learnt, so that the first visitors lose none of their path."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from installation.model import Frame, Step, Track

LONGEST = 4.0  # seconds
MOST_BYTES = 80_000_000
AT_ONCE = 3  # frames for each new one; more would hold up the wall


class Backlog:
    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()

    def keep(self, frame: Frame) -> None:
        """Add a frame that cannot be tracked yet, and let the oldest go."""
        self._frames.append(frame)
        while self._frames and (
            frame.t - self._frames[0].t > LONGEST or len(self._frames) * frame.image.nbytes > MOST_BYTES
        ):
            self._frames.popleft()

    def up_to(self, frame: Frame) -> Iterator[Frame]:
        """The frames to track now that `frame` has come: only itself, once the backlog is worked off."""
        self._frames.append(frame)
        return (self._frames.popleft() for _ in range(min(len(self._frames), AT_ONCE)))

    def rest(self) -> Iterator[Frame]:
        return (self._frames.popleft() for _ in range(len(self._frames)))


def as_one(steps: Sequence[Step], t: float) -> Step:
    pieces = defaultdict(list)
    for step in steps:
        for piece in step.settled:
            pieces[piece.id].append(piece)
    settled = tuple(each[0] if len(each) == 1 else Track.joined(each) for each in pieces.values())
    return Step(t, steps[-1].visitors, settled, tuple(id for step in steps for id in step.ended))
