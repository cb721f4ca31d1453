"""Turns a track's points into evenly spaced marks, free of gait, jitter and standing about.

Whatever reads marks counts by the metre and not by the frame, so slow walkers and slow cameras are judged alike.
"""

from bisect import bisect_left, bisect_right
from math import exp
from typing import NamedTuple

import numpy as np

from installation.model import Flags, Floats, Points, Track, as_complex

SPACING = 0.25  # between marks
SMOOTHING = 0.15  # seconds, applied twice: damps the sway of a stride
LEASH = 0.2  # the marks trail the visitor by this much, so shifting on the spot leaves none
TRAILING_MARKS = 2  # for both reasons, a walker is about this many marks further on when one is laid
TOP_SPEED = 4.5  # m/s, a child at a run; a point further off than that is the tracker's slip, and pulls no harder
JUMP = 0.3  # metres beyond that; less is the noise of a fast camera
GAP_SECONDS = (0.5, 2.0)  # no shorter wait for a point is a gap, and every longer one is
GAP_FRAMES = 2.5  # in between, a wait is a gap if it is this many of the track's usual ones
# A tracker bridges a gap with points at a perfectly even pace, which no measured walk keeps. A made-up track may keep
# it throughout, so that is a sign only once the pace has been uneven for a while.
EVEN = 0.0003  # metres in one stride: the rounding of a track file
BRIDGE_SECONDS, UNEVEN_SECONDS = 0.35, 2.0
MOST_MARKS = 40  # for one point, so that a far outlier costs no more than a near one
MARKS_KEPT = 1000  # the latest 250 m, so that a cleaning machine's day costs no more than a walk


class Marks(NamedTuple):
    t: Floats
    places: Points
    guessed: Flags  # laid across a gap, a bridge or a jump, where nobody saw the visitor

    def part(self, which: slice) -> "Marks":
        return Marks(self.t[which], self.places[which], self.guessed[which])

    def caught_up(self) -> "Marks":
        """With the places where the visitor was at the marks' times."""
        return self._replace(places=self.places.take(np.arange(len(self.t)) + TRAILING_MARKS, mode="clip"))


class Resampler:
    """Follows one track. The marks depend on the points alone, not on the pieces in which they come."""

    def __init__(self, first: Track) -> None:
        began, start = first.t.item(0), complex(*first.xy[0].tolist())
        self.times, self.places, self._guessed = [began], [start], [False]
        self._state = (began, 0.0, began, start, start, start, start)
        self._evenness = (0.0, began, began, False)

    def add(self, piece: Track) -> int:
        """Take the next piece, and say how many marks it adds."""
        # Every point of a day passes through this loop, hence the local variables.
        times, places, guessed = self.times, self.places, self._guessed
        del times[:-MARKS_KEPT], places[:-MARKS_KEPT], guessed[:-MARKS_KEPT]
        before, usual, doubted_until, visitor, smooth, smoother, trailing = self._state
        pace, paced_since, even_at, measured = self._evenness
        known, marked, (shortest_gap, certain_gap) = len(times), places[-1], GAP_SECONDS
        for t, place in zip(piece.t.tolist(), as_complex(piece.xy).tolist(), strict=True):
            if not (dt := t - before):
                continue  # the first point
            before = t
            if dt > shortest_gap and (dt > certain_gap or dt > GAP_FRAMES * usual > 0):
                doubted_until = t
            usual += (dt - usual) / 8 if usual else dt
            stride = abs(place - visitor)
            if not -EVEN < stride - pace * dt < EVEN:
                pace, paced_since = stride / dt, t - dt
            elif t - paced_since > BRIDGE_SECONDS:
                measured, even_at = measured or paced_since - even_at > UNEVEN_SECONDS, t
                doubted_until = t + BRIDGE_SECONDS if measured and stride > EVEN else doubted_until
            if stride > TOP_SPEED * dt:
                if stride > TOP_SPEED * dt + JUMP:
                    doubted_until = t + 2 * SMOOTHING
                place = visitor + (place - visitor) * (TOP_SPEED * dt / stride)
            visitor, kept = place, exp(-dt / SMOOTHING)
            smooth = visitor + (smooth - visitor) * kept
            smoother = smooth + (smoother - smooth) * kept
            leash = trailing - smoother
            if (pull := abs(leash)) <= LEASH:
                continue
            trailing = smoother + leash * (LEASH / pull)
            if (ahead := abs(trailing - marked)) < SPACING:
                continue
            spacing = SPACING if ahead < MOST_MARKS * SPACING else ahead / MOST_MARKS
            step, moved = (trailing - marked) * (spacing / ahead), pull - LEASH
            while ahead >= spacing:
                marked, ahead = marked + step, ahead - spacing
                times.append(t - dt * ahead / moved if ahead < moved else t - dt)
                places.append(marked)
                guessed.append(t <= doubted_until)
        self._state = (before, usual, doubted_until, visitor, smooth, smoother, trailing)
        self._evenness = (pace, paced_since, even_at, measured)
        return len(times) - known

    def marks(self, since: float, until: float, most: int) -> Marks:
        """The last `most` of the marks between two times."""
        end = bisect_right(self.times, until)
        which = slice(max(bisect_left(self.times, since), end - most), end)
        return Marks(np.array(self.times[which]), np.array(self.places[which]), np.array(self._guessed[which]))

    def path(self) -> Floats:
        return np.array(self.places[-MARKS_KEPT:]).view(float).reshape(-1, 2)


def path_of(track: Track) -> Floats:
    resampler = Resampler(track)
    resampler.add(track)
    return resampler.path()
