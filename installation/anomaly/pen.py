"""Turns a track's points into evenly spaced marks, free of gait, jitter and standing about."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from installation.model import Floats, Track

TOP_SPEED = 3.0  # m/s; a point further off than this allows is the tracker's slip, and pulls no harder
SMOOTHING = 0.15  # seconds, applied twice: damps the sway of a stride
LEASH = 0.2  # the pen trails the visitor by this much, so shifting on the spot leaves it lying
SPACING = 0.25  # between marks
SLACK = 0.38  # radians by which the heading may swing either way before it counts as turning
MARKS_KEPT = 1000  # the latest 250 m or more, so that a cleaning machine's day costs no more than a walk


class Mark(NamedTuple):
    t: float
    x: float
    y: float
    heading: float
    length: float  # from the mark before
    turn: float  # radians, either way


class Pen:
    """Follows one track. The marks depend on the points alone, not on the pieces in which they come."""

    def __init__(self, first: Track) -> None:
        x, y = first.xy[0].tolist()
        self.marks: deque[Mark] = deque(maxlen=MARKS_KEPT)
        self._follower = (float(first.t[0]), x, y, x, y, x, y, x, y)
        self._x, self._y = x, y
        self._course: float | None = None

    def follow(self, piece: Track) -> list[Mark]:
        """The marks that this piece adds."""
        # Every point of a day passes through this loop, hence the local variables.
        before, x0, y0, x1, y1, x2, y2, pen_x, pen_y = self._follower
        hypot, exp = math.hypot, math.exp
        marks = []
        for t, (x, y) in zip(piece.t.tolist(), piece.xy.tolist(), strict=True):
            dt, before = t - before, t
            stride = hypot(x - x0, y - y0)
            if stride > TOP_SPEED * dt:
                share = TOP_SPEED * dt / stride
                x, y = x0 + (x - x0) * share, y0 + (y - y0) * share
            x0, y0 = x, y
            kept = exp(-dt / SMOOTHING)
            x1, y1 = x + (x1 - x) * kept, y + (y1 - y) * kept
            x2, y2 = x1 + (x2 - x1) * kept, y1 + (y2 - y1) * kept
            lead = hypot(x2 - pen_x, y2 - pen_y)
            if lead > LEASH:
                share = LEASH / lead
                pen_x, pen_y = x2 + (pen_x - x2) * share, y2 + (pen_y - y2) * share
                if (length := hypot(pen_x - self._x, pen_y - self._y)) >= SPACING:
                    marks.append(self._mark(t, pen_x, pen_y, length))
        self._follower = (before, x0, y0, x1, y1, x2, y2, pen_x, pen_y)
        self.marks.extend(marks)
        return marks

    def path(self) -> Floats:
        return np.array([[mark.x for mark in self.marks], [mark.y for mark in self.marks]]).T

    def _mark(self, t: float, x: float, y: float, length: float) -> Mark:
        heading = math.atan2(y - self._y, x - self._x)
        self._x, self._y = x, y
        if self._course is None:
            self._course = heading
        swing = math.remainder(heading - self._course, math.tau)
        turn = abs(swing) - SLACK
        if turn <= 0:
            return Mark(t, x, y, heading, length, 0.0)
        self._course = heading - math.copysign(SLACK, swing)
        return Mark(t, x, y, heading, length, turn)


def path_of(track: Track) -> Floats:
    pen = Pen(track)
    pen.follow(track)
    return pen.path()
