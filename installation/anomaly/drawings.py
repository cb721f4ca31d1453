"""Finds the drawings in one track: turning proposes a stretch, its shape judges it, and habit excuses it."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from installation.anomaly.habits import Habits
from installation.anomaly.pen import Mark
from installation.anomaly.shape import Shape, shape_of
from installation.model import Drawing

TOLL = 0.07
SHARPEST = 0.6
PAUSE_SECONDS = 3.0
PAUSE_TOLL = 0.15
PROPOSAL = 2.0
ENOUGH = 3.6
MOST = 8.0
LONGEST_RUN = 200
C_RECT = (3.0, 6.5)
D_FIT = (0.05, 0.25)
C_MAIN = (10.0, 4.0)
DENSITY = 0.4
LAG = 2
END_LAG = 1
GAP = 4.0
GAP_SIZE = 0.3
LONGEST_PAUSE = 20.0
MOST_DRAWINGS = 500


def score_needed(keenness: float) -> float:
    return ENOUGH * 2 ** (0.5 - keenness)


class Sketch:
    def __init__(self, habits: Habits) -> None:
        self._habits = habits
        self.drawings: list[Drawing] = []
        self.score = 0.0
        self.reason = "Walks without much turning."
        self.turned = False
        self._run: deque[tuple[Mark, float]] = deque(maxlen=LONGEST_RUN)
        self._recent: deque[float] = deque(maxlen=4)
        self._turning = self._peak = 0.0
        self._drawing = False

    def add(self, marks: Iterable[Mark], needed: float) -> bool:
        latest = self.drawings[-1:]
        for mark in marks:
            waited = mark.t - self._recent[-1] if self._recent else 0.0
            self._recent.append(mark.t)
            turn = min(mark.turn, SHARPEST * max(1, mark.length / 0.3))
            if waited > PAUSE_SECONDS:
                turn -= PAUSE_TOLL * (waited - PAUSE_SECONDS)
            if self._drawing:
                self._extend(mark, turn, waited)
            elif turn > 0 or self._run:
                self._propose(mark, turn, needed)
        return latest != self.drawings[-1:]

    def _propose(self, mark: Mark, turn: float, needed: float) -> None:
        self._turning += turn - TOLL * mark.length
        if self._turning <= 0:
            self._forget()
            return
        self._run.append((mark, turn, self._recent[max(-1 - LAG, -len(self._recent))]))
        if self._turning < PROPOSAL:
            self.score = max(self.score, self._turning / 4)
            return
        self.turned = True
        if turn <= 0 and self._turning < needed:
            return
        self._turning = min(self._turning, MOST)
        marks = [m for m, _, _ in self._run]
        rows = np.array([(m.x, m.y, m.length, turn) for m, turn, _ in self._run])
        toll = DENSITY * rows[:, 3].sum() / rows[:, 2].sum()
        gain = (rows[:, 3] - toll * rows[:, 2])[::-1].cumsum()[::-1]
        first = int(gain.argmax())
        shape = shape_of(rows[first:, :2])
        score = self._turning * figure(shape)
        if score >= needed and self._habits.excuse(marks[first:]):
            self.reason = "Turns where many others have just turned the same way."
            self._forget()
            return
        self.score = max(self.score, score)
        if score >= needed:
            self.drawings.append(Drawing(self._run[first][2], self._recent[-1 - END_LAG], score))
            self.reason = "Drew a figure."
            self._drawing, self._toll, self._credit, self._since = True, toll, 0.0, 0.0
            self._gap = max(GAP, GAP_SIZE * shape.c_rect)
            self._forget()

    def _extend(self, mark: Mark, turn: float, waited: float) -> None:
        self._credit += turn - self._toll * mark.length
        self._since += mark.length
        if turn > 0.1:
            self._since = 0
        if waited > LONGEST_PAUSE or self._since > self._gap or self._credit < -4:
            self._drawing = False
        elif self._credit > 0:
            self._credit = 0
            self.drawings[-1] = replace(self.drawings[-1], t_end=self._recent[-1 - END_LAG])

    def _forget(self) -> None:
        self._turning = 0.0
        self._run.clear()


def figure(shape: Shape) -> float:
    return min(_ramp(shape.c_rect, *C_RECT), _ramp(shape.d_fit, *D_FIT), _ramp(shape.c_main, *C_MAIN))


def _ramp(value: float, none: float, full: float) -> float:
    return min(max((value - none) / (full - none), 0), 1)
