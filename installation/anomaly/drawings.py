"""Finds the drawings in one track: turning proposes a stretch, its shape judges it, and habit excuses it.

Everything is counted by the metre, not by the second, so slow walkers and slow cameras get the same verdict.
"""

import math
from collections import deque

import numpy as np

from installation.anomaly.figure import judge_figure
from installation.anomaly.habits import Habits
from installation.anomaly.pen import Mark, Pen
from installation.model import Drawing, Floats, Track, Verdict

# Turning and scores are in radians.
ENOUGH = 2.8  # the score of a drawing at the usual keenness: more than a U-turn, less than three quarters of a circle
KEENNESS_RANGE = 3.0  # the shyest setting asks this many times as much as the keenest
TOLL = 0.08  # for each metre; a circle 10 m across turns by 0.2
SHARPEST = 2.7  # for each metre, so that spinning on a heel is worth less than walking round
PAUSE_SECONDS = 3.0  # the slowest walker makes a mark in this time
PAUSE_TOLL = 0.1  # for each further second: corners with long halts between them are errands
PROPOSAL = 1.5  # less turning than this is not worth measuring
MOST = 8.0  # more turning than this makes up for no flaw
HOPELESS_TURNING, HOPELESS_MERIT = 5.0, 0.25  # pacing or milling, which the way out must not turn into a figure
LONGEST_RUN = 200  # marks

# Where a drawing begins and ends.
THINNEST_TURNING = 0.3  # of the stretch's own turning for each metre; what turns less is the way in or out
DEEPEST_DEBT = 3.0
AWAY, AWAY_SHARE = 3.5, 0.7  # the drawing is over this far outside its box, in metres or as a share of its size
CLOSED = 0.6  # metres from its start, at which a figure is closed even without a last corner
END_DELAY = 0.2  # seconds; the pen's smoothing, which the mark before last does not yet make up for


def score_needed(keenness: float) -> float:
    return ENOUGH * KEENNESS_RANGE ** (0.5 - keenness)


class Growth:
    """Decides how far a drawing goes on."""

    def __init__(self, xy: Floats, turning: float, length: float, merit: float) -> None:
        self._start = xy[0].tolist()
        (self._left, self._top), (self._right, self._bottom) = xy.min(axis=0).tolist(), xy.max(axis=0).tolist()
        self._merit = merit
        self._turning, self._length = turning, length
        self._turning_since = self._length_since = 0.0
        self._from_start = 0.0
        self.over = False

    @property
    def size(self) -> float:
        return max(self._right - self._left, self._bottom - self._top)

    @property
    def score(self) -> float:
        return self._merit * (self._turning - TOLL * self._length)

    def __str__(self) -> str:
        return f"{self.size:.1f} m across, turning {math.degrees(self._turning):.0f} degrees in {self._length:.0f} m"

    def takes(self, mark: Mark, turn: float) -> bool:
        """Whether the drawing now reaches this mark."""
        self._turning_since += turn
        self._length_since += mark.length
        credit = self._turning_since - THINNEST_TURNING * self._turning / self._length * self._length_since
        outside = max(self._left - mark.x, mark.x - self._right, self._top - mark.y, mark.y - self._bottom)
        before, self._from_start = self._from_start, math.dist(self._start, (mark.x, mark.y))
        self.over = credit < -DEEPEST_DEBT or outside > max(AWAY, AWAY_SHARE * self.size)
        if self.over or not (credit > 0 or self._from_start < min(CLOSED, before)):
            return False
        self._turning += max(self._turning_since, 0)
        self._length += self._length_since
        self._turning_since = self._length_since = 0.0
        self._left, self._right = min(self._left, mark.x), max(self._right, mark.x)
        self._top, self._bottom = min(self._top, mark.y), max(self._bottom, mark.y)
        return True


class Sketch:
    """One track's drawings so far. A drawing's start never changes, and its end only moves on."""

    def __init__(self, first: Track, habits: Habits) -> None:
        self.pen = Pen(first)
        self._id = first.id
        self._now = float(first.t[0])
        self._drawings: list[Drawing] = []
        self._score = 0.0
        self._turned = False
        self._habits = habits
        self._flaw = ""
        self._excused = False
        self._growth: Growth | None = None
        self._last = self._before_last = self._now  # the times of marks: a turn shows a mark or two after it is walked
        self._run: deque[tuple[Mark, float, float]] = deque(maxlen=LONGEST_RUN)  # with its turn and the time before
        self._turning = 0.0  # of the run, less tolls

    def follow(self, piece: Track, needed: float) -> bool:
        """Take the next piece, and say whether the drawings changed."""
        self._now = float(piece.t[-1])
        latest = self._drawings[-1:]
        for mark in self.pen.follow(piece):
            if mark.turn or self._run or self._growth:
                self._weigh(mark, needed)
            self._before_last, self._last = self._last, mark.t
        return latest != self._drawings[-1:]

    def finish(self) -> None:
        """Make the ended track part of the place's habits."""
        self._habits.add(self._now, self.pen.marks if self._turned else ())

    def verdict(self) -> Verdict:
        return Verdict(self._id, tuple(self._drawings), self._score, self._reason())

    def _reason(self) -> str:
        if len(self._drawings) > 1:
            return f"Drew {len(self._drawings)} figures, the last {self._growth}."
        if self._drawings:
            return f"Drew a figure {self._growth}."
        if self._excused:
            return "Turns where many others have just turned the same way."
        return f"Turns, but {self._flaw}." if self._flaw else "Does not turn enough for a figure."

    def _weigh(self, mark: Mark, needed: float) -> None:
        turn = min(mark.turn, SHARPEST * mark.length) - PAUSE_TOLL * max(mark.t - self._last - PAUSE_SECONDS, 0)
        gain = turn - TOLL * mark.length
        self._turning = min(self._turning + gain, MOST)
        if self._turning > 0:
            self._run.append((mark, turn, self._last))
        else:
            self._forget_run()
        if self._growth and not self._growth.over:
            if self._growth.takes(mark, turn):
                drawing = self._drawings.pop()
                self._draw(drawing.t_start, max(drawing.score, self._growth.score))
        elif gain > 0 and self._turning >= PROPOSAL:
            self._turned = True
            self._propose(needed)
        else:
            self._score = max(self._score, min(self._turning, PROPOSAL) * HOPELESS_MERIT)

    def _propose(self, needed: float) -> None:
        rows = np.array([(mark.x, mark.y, mark.heading, mark.length, turn) for mark, turn, _ in self._run])
        lengths, turnings = rows[::-1, 3:].cumsum(axis=0)[::-1].T  # from each mark to the newest
        first = int((turnings - THINNEST_TURNING * turnings[0] / lengths[0] * lengths).argmax())
        xy, turning, length = rows[first:, :2], float(turnings[first]), float(lengths[first])
        merit, flaw = judge_figure(xy, rows[first:, 2])
        evidence = min(turning - TOLL * length, MOST)
        score = merit * evidence
        if score < needed:
            self._score = max(self._score, score)
            if evidence >= needed:
                self._flaw = flaw
            if evidence >= HOPELESS_TURNING and merit < HOPELESS_MERIT:
                self._forget_run()
        elif self._habits.excuse([mark for mark, _, _ in self._run][first:]):
            self._excused = True
            self._forget_run()
        else:
            self._growth = Growth(xy, turning, length, merit)
            self._draw(self._run[first][2], score)

    def _draw(self, start: float, score: float) -> None:
        self._drawings.append(Drawing(start, max(self._before_last - END_DELAY, start), score))
        self._score = max(self._score, score)
        self._forget_run()

    def _forget_run(self) -> None:
        self._turning = 0.0
        self._run.clear()
