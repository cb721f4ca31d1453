"""Finds the drawings in one track: turning proposes a stretch, its shape judges it, and habit excuses it.

Everything is counted by the metre, not by the second, so slow walkers and slow cameras get the same verdict.
"""

from collections import deque
from itertools import accumulate

from installation.atypical.resampling import Mark, Pen
from installation.drawings.figure import judge_figure
from installation.drawings.growth import THINNEST_TURNING, Growth
from installation.drawings.habits import Habits
from installation.model import Drawing, Track, Verdict

# Turning and scores are in radians.
ENOUGH = 2.75  # the score of a drawing at the usual keenness: more than a U-turn, less than three quarters of a circle
KEENNESS_RANGE = 3.0  # the shyest setting asks this many times as much as the keenest
TOLL = 0.07  # for each metre; a circle 10 m across turns by 0.2
SHARPEST = 2.7  # for each metre, so that spinning on a heel is worth less than walking round
PAUSE_SECONDS = 3.0  # the slowest walker makes a mark in this time
PAUSE_TOLL = 0.12  # for each further second: corners with long halts between them are errands
NOTABLE = 1.5  # a track that never turns so much vouches for nobody's slalom
MOST = 8.0  # more turning than this makes up for no flaw
HOPELESS_TURNING, HOPELESS_MERIT = 5.0, 0.15  # pacing or milling, which the way out must not turn into a figure
FLAWED = 0.7  # a figure with more merit lacks turning rather than shape, and its reason says so
SECOND_LOOK = 1.5  # an excused run is heard again at this multiple of the score: half a heart may pass for a slalom
LONGEST_RUN = 200  # marks
LONGEST_WAY_IN = 60  # marks


def score_needed(keenness: float) -> float:
    return ENOUGH * KEENNESS_RANGE ** (0.5 - keenness)


class Sketch:
    """One track's drawings so far. A drawing only grows: its start moves back once at most, and its end moves on."""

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
        self._merit = 0.0  # of the latest drawing's figure
        self._trail: deque[Mark] = deque(maxlen=LONGEST_WAY_IN + LONGEST_RUN)
        self._run: deque[float] = deque(maxlen=LONGEST_RUN)  # how much each of the trail's last marks turns
        self._turning = 0.0  # of the run, less tolls
        self._run_excused = False

    def follow(self, piece: Track, needed: float) -> bool:
        """Take the next piece, and say whether the drawings changed."""
        self._now = float(piece.t[-1])
        latest = self._drawings[-1:]
        for mark in self.pen.follow(piece):
            self._trail.append(mark)
            if mark.turn or self._run or self._growth:
                self._weigh(mark, needed)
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
        turn, sharpest, pause = abs(mark.turn), SHARPEST * mark.length, mark.t - self._trail[-2].t - PAUSE_SECONDS
        if turn > sharpest:
            turn = sharpest
        if pause > 0:
            turn -= PAUSE_TOLL * pause
        gain = turn - TOLL * mark.length
        self._turning += gain
        if self._turning > 0:
            self._run.append(turn)
        else:
            self._forget_run()
        if self._growth and not self._growth.over:
            if self._growth.follow(mark, turn):
                self._draw(self._growth, self._drawings.pop().score)
        elif gain > 0:
            self._turning = min(self._turning, MOST)
            self._turned |= self._turning >= NOTABLE
            if self._turning >= needed:
                self._propose(needed)
            else:
                self._score = max(self._score, self._turning * HOPELESS_MERIT)  # ranks below any figure

    def _propose(self, needed: float) -> None:
        trail = list(self._trail)
        # From the newest mark back to each one of the run.
        turnings = list(accumulate(reversed(self._run)))
        lengths = list(accumulate([mark.length for mark in trail[: -len(turnings) - 1 : -1]]))
        surplus = _less_toll(turnings, lengths, THINNEST_TURNING * turnings[-1] / lengths[-1])
        back = surplus.index(max(surplus))
        way_in, stretch = trail[: -back - 1], trail[-back - 1 :]
        merit, flaw = judge_figure(stretch)
        evidence = min(turnings[back] - TOLL * lengths[back], MOST)
        if merit * evidence < needed * (SECOND_LOOK if self._run_excused else 1):
            if not self._run_excused:
                self._score = max(self._score, merit * evidence)
            if evidence >= needed and merit < FLAWED:
                self._flaw = flaw
            if evidence >= HOPELESS_TURNING and merit < HOPELESS_MERIT:
                self._forget_run()
        elif self._habits.excuse(stretch):
            self._excused = self._run_excused = True
            self._shorten_run(_less_toll(turnings, lengths, TOLL), needed)
        else:
            self._recognise(way_in, stretch, turnings[back], merit)

    def _recognise(self, way_in: list[Mark], stretch: list[Mark], turning: float, merit: float) -> None:
        if self._growth:
            way_in = [mark for mark in way_in if mark.t > self._drawings[-1].t_end]
            if self._growth.resumes(way_in, stretch, turning):
                self._draw(self._growth, self._drawings.pop().score)
                return
        self._growth, self._merit = Growth(way_in, stretch, turning), merit
        self._draw(self._growth, 0)

    def _draw(self, growth: Growth, score_so_far: float) -> None:
        score = max(score_so_far, self._merit * (growth.turning - TOLL * growth.length))
        self._drawings.append(Drawing(*growth.span, score))
        self._score = max(self._score, score)
        self._forget_run()

    def _shorten_run(self, from_newest: list[float], needed: float) -> None:
        kept = next((max(count, 1) for count, turning in enumerate(from_newest) if turning > needed), len(from_newest))
        self._run = deque(list(self._run)[-kept:], maxlen=LONGEST_RUN)
        self._turning = from_newest[kept - 1]

    def _forget_run(self) -> None:
        self._turning, self._run_excused = 0.0, False
        self._run.clear()


def _less_toll(turnings: list[float], lengths: list[float], toll: float) -> list[float]:
    return [turning - toll * length for turning, length in zip(turnings, lengths, strict=True)]
