"""Turns a track's points into evenly spaced marks, free of gait, jitter and standing about."""

from cmath import phase
from collections import deque
from dataclasses import dataclass
from math import copysign, exp, remainder, tau

import numpy as np

from installation.model import Floats, Track, as_complex

TOP_SPEED = 4.5  # m/s, a child at a run; a point further off than that is the tracker's slip, and pulls no harder
SMOOTHING = 0.15  # seconds, applied twice: damps the sway of a stride
LEASH = 0.2  # the pen trails the visitor by this much, so shifting on the spot leaves it lying
SPACING = 0.25  # between marks
SLACK = 0.38  # radians by which the heading may swing either way before it counts as turning
MARKS_KEPT = 1000  # the latest 250 m or more, so that a cleaning machine's day costs no more than a walk


@dataclass(slots=True)
class Mark:
    t: float
    place: complex
    heading: float
    length: float  # from the mark before
    turn: float  # radians, positive from x towards y


class Pen:
    """Follows one track. The marks depend on the points alone, not on the pieces in which they come."""

    def __init__(self, first: Track) -> None:
        start = complex(*first.xy[0].tolist())
        self.marks: deque[Mark] = deque(maxlen=MARKS_KEPT)
        self._state = (float(first.t[0]), start, start, start, start, start)
        self._course: float | None = None

    def follow(self, piece: Track) -> list[Mark]:
        """The marks that this piece adds."""
        # Every point of a day passes through this loop, hence the local variables.
        before, visitor, smooth, smoother, pen, marked = self._state
        course, marks = self._course, []
        for t, place in zip(piece.t.tolist(), as_complex(piece.xy).tolist(), strict=True):
            dt, before = t - before, t
            stride = abs(place - visitor)
            visitor = place if stride <= TOP_SPEED * dt else visitor + (place - visitor) * (TOP_SPEED * dt / stride)
            kept = exp(-dt / SMOOTHING)
            smooth = visitor + (smooth - visitor) * kept
            smoother = smooth + (smoother - smooth) * kept
            leash = pen - smoother
            if (pull := abs(leash)) <= LEASH:
                continue
            pen = smoother + leash * (LEASH / pull)
            stroke = pen - marked
            if (length := abs(stroke)) < SPACING:
                continue
            marked, heading = pen, phase(stroke)
            if course is None:
                course = heading
            swing, turn = remainder(heading - course, tau), 0.0
            if not -SLACK <= swing <= SLACK:
                turn = swing - copysign(SLACK, swing)
                course += turn
            marks.append(Mark(t, pen, heading, length, turn))
        self._state, self._course = (before, visitor, smooth, smoother, pen, marked), course
        self.marks.extend(marks)
        return marks

    def path(self) -> Floats:
        return np.array([mark.place for mark in self.marks], complex).view(float).reshape(-1, 2)


def path_of(track: Track) -> Floats:
    pen = Pen(track)
    pen.follow(track)
    return pen.path()
