"""Finds the drawings in tracks as they are walked.

1. Most walks are nearly straight. `Trail` adds up each track's turning, and only that calls for a query.
2. At each query the recogniser says which of the latest marks are drawn. If it is certain enough, they are a drawing,
   unless the paper's shape criteria, a tracking error or the place's habits speak against it.
3. The drawing grows with later queries, and is finished once the visitor has walked away, halted or left.

The queries of all tracks are taken in the order of their times, so the wall and `analyse` find the same drawings.
"""

import heapq
import math
from cmath import phase, rect
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import cycle

import numpy as np

from installation.atypical.resampling import MARKS_KEPT, SPACING, Marks, Resampler
from installation.atypical.shape import shape_of
from installation.drawings import halves
from installation.drawings.habits import Habits
from installation.drawings.recogniser import WINDOW, Opinion, recognise
from installation.model import Drawing, Floats, Points, Span, Track, Verdict

# When to query the recogniser. Turning is in radians.
SLACK = 0.38  # the heading may swing this far either way before it counts as turning
TOLL = 0.07 * SPACING  # is taken off at each mark, so that bends far apart do not add up; a circle of 10 m turns 0.05
NOTABLE = 2.4  # no figure turns less
MOST = 4.0  # old turning is soon forgotten
QUERY_MARKS = 2  # between queries
FASTEST_RISE = 2.5  # of the certainty from one query to the next, so a hopeless walk can do without some
MOST_SKIPPED = 5
STROKE_MARKS = 12  # a figure may show itself this long after its last turn, as when a triangle closes
STRAIGHT_MARKS = 60  # after so many without turning, any drawing is over
HALT_SECONDS = 6.0  # someone who stands this long at a closed figure is admiring it
BREAK_SECONDS = 20.0  # at an open one they may be checking on the wall how to go on

# What counts. Certainties are log-odds.
CERTAIN = 2.8  # at the usual keenness
KEENNESS_RANGE = 5.0  # from the shyest setting to the keenest
FEWEST_MARKS = 12
LEAST_C_RECT = 3.6  # people who stand and talk shift about within a box of 0.7 m
LEAST_D_FIT = 0.1  # less is a stagger along a straight line
MOST_C_MAIN = 15.0  # there and back again is longer and thinner than any name
MOST_GUESSED = 0.3  # the share of a drawing's marks that may lie across gaps and jumps
SURELY_NO_ROUTE = -6.0  # such a figure lights up even where everybody walks a loop

# Where a drawing begins and ends.
STRONGEST_VOTE = 3.0  # log-odds; neighbouring marks say much the same, so none counts for more
CLOSING_VOTES = 15.0  # for ending exactly where it began
OPEN = 1.5  # metres between a figure's ends at which closing earns nothing
DOUBT = -0.1  # log-odds that leave a stroke out unless it closes the figure
END_MARKS = 2  # waiting among this many at either end is no part of the drawing
SLOWEST = 4.5  # times the usual time from mark to mark; a slower step was mostly waiting
MARGIN_SECONDS = 0.25  # at each end, since a gap in a figure shows more than a stub
LONGEST_STROKE = 1.3  # in sizes of the drawing: a straight line that may yet turn out to be part of it
LEAST_WAY_OUT = 5.0  # metres, for a small drawing
WIDEST_SWING = 25.0  # metres
STRAIGHT, DEAD_STRAIGHT = 0.96, 0.985  # the way as the crow flies, over the way walked
CONTEXT_MARKS = 24  # nearer than this to the window's edge, the recogniser no longer sees how the drawing began


class Moment(IntEnum):
    """Why a query is due."""

    TURNING = 0
    GOING_ON = 1  # straight, but not for long
    HALTED = 2
    STOPPED_TURNING = 3  # after a long straight way or a long halt
    ENDED = 4


Query = tuple[float, Moment, complex]  # when, why and where


class Trail:
    """What is kept of one track while it lasts."""

    def __init__(self, first: Track) -> None:
        self.id = first.id
        self.resampler = Resampler(first)
        self.now = first.t.item(0)
        self.drawings: list[Drawing] = []
        self._certainty = -math.inf  # the highest that was refused
        self.reason = "Does not turn enough for a figure."
        self.free_since = self.now  # then the end of the last finished drawing
        self.last_query: float | None = None
        self.queries_to_skip = 0
        self.partner: Trail | None = None  # in the growing drawing
        self.recent: deque[complex] = deque(maxlen=halves.LATEST_QUERIES)  # where the latest queries were due
        self._course = 0j  # a direction, which the heading drags along as on a leash
        self._turning = 0.0
        self._straight: int | None = None  # marks since it turned notably, if it has of late
        self._since_query = cycle(range(QUERY_MARKS))
        self._halted = False

    @property
    def growing(self) -> bool:
        return bool(self.drawings) and not self.drawings[-1].finished

    def window(self, until: float) -> Marks:
        return self.resampler.marks(self.free_since, until, WINDOW)

    def verdict(self) -> Verdict:
        score = max([_score(self._certainty), *(drawing.score for drawing in self.drawings)])
        return Verdict(self.id, tuple(self.drawings), score, self.reason)

    def refuse(self, certainty: float, reason: str) -> None:
        """Without a drawing, the verdict tells of the query that came nearest to one."""
        if certainty >= self._certainty and not self.drawings:
            self._certainty, self.reason = certainty, reason

    def add(self, piece: Track) -> list[Query]:
        """Take the next piece, and give the queries that it calls for."""
        self.now = piece.t.item(-1)
        if queries := list(self._queries(self.resampler.add(piece))):
            self.last_query = queries[-1][0]
        return queries

    def _queries(self, added: int) -> Iterator[Query]:
        times, places = self.resampler.times, self.resampler.places
        for mark in range(len(times) - added, len(times)):
            step = places[mark] - places[mark - 1]
            self._course = self._course or step / abs(step)
            swing = phase(step / self._course)
            turn = 0 if -SLACK <= swing <= SLACK else abs(swing) - SLACK
            if turn:
                self._course *= rect(1, math.copysign(turn, swing))
            elif not self._turning and self._straight is None:
                continue  # as most marks do
            if times[mark] > times[mark - 1] + HALT_SECONDS:
                yield from self._stand(times[mark - 1], times[mark], places[mark - 1])
            self._halted = False
            if (moment := self._turn(turn)) is not None:
                yield times[mark], moment, places[mark]
        if self.now > times[-1] + HALT_SECONDS:
            yield from self._stand(times[-1], self.now, places[-1])

    def _turn(self, turn: float) -> Moment | None:
        self._turning = min(max(self._turning + turn - TOLL, 0), MOST)
        if turn and self._turning >= NOTABLE:
            self._straight = 0
        elif self._straight is None:
            return None
        elif self._straight == STRAIGHT_MARKS:
            self._straight = None
            return Moment.STOPPED_TURNING
        else:
            self._straight += 1
        if next(self._since_query):
            return None
        return Moment.TURNING if self._straight <= STROKE_MARKS else Moment.GOING_ON

    def _stand(self, since: float, until: float, place: complex) -> Iterator[Query]:
        if self._straight is not None and not self._halted:
            yield since + HALT_SECONDS, Moment.HALTED, place
        if self._straight is not None and until > since + BREAK_SECONDS:
            self._straight = None
            yield since + BREAK_SECONDS, Moment.STOPPED_TURNING, place
        self._halted = True


class DrawingFinder:
    """Give it pieces of track and their ends, then let it `catch_up`. `keenness` may be changed at any time."""

    def __init__(self, keenness: float) -> None:
        self.keenness = keenness
        self.trails: dict[int, Trail] = {}
        self._turned: dict[int, Trail] = {}  # those that have called for a query
        self._habits = Habits()
        self._due: list[tuple[float, Moment, int, float, float]] = []  # a heap

    def add(self, piece: Track) -> None:
        if (trail := self.trails.get(piece.id)) is None:
            trail = self.trails[piece.id] = Trail(piece)
        for t, moment, place in trail.add(piece):
            heapq.heappush(self._due, (t, moment, piece.id, place.real, place.imag))

    def end(self, track_id: int) -> None:
        heapq.heappush(self._due, (self.trails[track_id].now, Moment.ENDED, track_id, 0, 0))

    def remember(self, track: Track) -> None:
        """Make a track that was judged before part of the place's habits."""
        trail = Trail(track)
        trail.add(track)
        self._note(trail)

    def catch_up(self, until: float = math.inf) -> tuple[list[Trail], list[Trail]]:
        """Take the queries that are due before a time. Returns the trails whose drawings changed, and ended ones."""
        changed, ended = [], []
        while self._due and self._due[0][0] < until:
            t, moment, track_id, x, y = heapq.heappop(self._due)
            trail = self.trails[track_id]
            before = trail.drawings[-1:]
            if moment != Moment.ENDED:
                self._turned[track_id] = trail
                trail.recent.append(complex(x, y))
            if trail.partner:
                _grow_half(trail, trail.partner, t, moment)
            elif trail.recent and (partner := self._find_partner(trail, t)):
                changed.append(partner)
                _grow_half(trail, partner, t, moment)
            elif trail.queries_to_skip and moment < Moment.HALTED:
                trail.queries_to_skip -= 1
            elif trail.growing:
                _grow(trail, t, moment)
            elif moment == Moment.TURNING:
                self._seek_drawing(trail, t)
            if moment == Moment.STOPPED_TURNING:
                trail.recent.clear()  # no later query would finish its half of a figure
            if moment == Moment.ENDED:
                self._note(trail)
                self._turned.pop(track_id, None)
                ended.append(self.trails.pop(track_id))
            elif trail.drawings[-1:] != before:
                changed.append(trail)
        return changed, ended

    def _note(self, trail: Trail) -> None:
        until = trail.last_query
        self._habits.add(trail.now, None if until is None else trail.resampler.marks(-math.inf, until, MARKS_KEPT))

    def _seek_drawing(self, trail: Trail, t: float) -> None:
        marks = trail.window(t)
        cut_short = trail.drawings or len(marks.t) == WINDOW
        if len(marks.t) < FEWEST_MARKS or (cut_short and not _turns_notably(marks)):
            return
        opinion = recognise(marks)
        certainty = opinion.certainty
        if certainty < self._needed:
            trail.queries_to_skip = min(int((self._needed - certainty) / FASTEST_RISE), MOST_SKIPPED)
            likeness, needed = _chance(certainty), _chance(self._needed)
            trail.refuse(certainty, f"Turns as ordinary walks do: {likeness} like a drawing, where {needed} is needed.")
            return
        drawn = _extent(marks, opinion, int(opinion.drawn.argmax()))
        stretch = marks.part(drawn)
        if objection := _flaw(stretch) or self._excuse(stretch, opinion.route[drawn].mean()):
            trail.refuse(self._needed, objection)
        else:
            trail.drawings.append(Drawing(stretch.t.item(0), stretch.t.item(-1), _score(certainty), finished=False))
            trail.reason = _described(trail, stretch)

    def _find_partner(self, trail: Trail, t: float) -> Trail | None:
        """Join the trail to someone whom it has just met again, if their two ways since they parted are one figure."""
        for other in self._turned.values():
            if other is trail or other.partner or not halves.just_met(trail.recent, other.recent):
                continue
            if not (both := halves.between(trail.window(t), other.window(t))):
                continue
            pairs = list(zip((trail, other), both, strict=True))
            if any(one.growing and halves.began_earlier(one.drawings[-1], half) for one, half in pairs):
                continue
            whole = halves.joined(*both)
            opinion = recognise(whole)
            if opinion.certainty < self._needed or _flaw(whole) or self._excuse(both[0], opinion.route.mean()):
                continue
            for (one, half), partner in zip(pairs, (other, trail), strict=True):
                if one.growing:
                    one.drawings.pop()
                score = _score(opinion.certainty)
                one.drawings.append(Drawing(half.t.item(0), half.t.item(-1), score, partner.id, finished=False))
                one.partner, one.reason = partner, f"Drew half of a figure, with track {partner.id}."
            return other
        return None

    @property
    def _needed(self) -> float:
        return CERTAIN + KEENNESS_RANGE * (0.5 - self.keenness)

    def _excuse(self, stretch: Marks, route: float) -> str | None:
        if route > SURELY_NO_ROUTE and self._habits.excuse(stretch):
            return "Turns where many others have just turned the same way."
        return None


def _turns_notably(marks: Marks) -> bool:
    """Without the turning that went before. The recogniser has learnt nothing about windows that hardly turn."""
    track = Track(0, marks.t, marks.places.view(float).reshape(-1, 2))
    return bool(Trail(track).add(track))


def _flaw(stretch: Marks) -> str | None:
    shape = shape_of(stretch.places)
    if (guessed := stretch.guessed.mean()) > MOST_GUESSED:
        return f"Turns, but {guessed:.0%} of that stretch is gaps and jumps in the tracking."
    if shape.c_rect < LEAST_C_RECT:
        return f"Turns, but within too small a spot (cRect {shape.c_rect:.1f} m)."
    if shape.d_fit < LEAST_D_FIT:
        return f"Turns, but too close to a straight line (dFit {shape.d_fit:.2f} m)."
    if shape.c_main > MOST_C_MAIN:
        return f"Turns, but mostly to and fro (cMain {shape.c_main:.1f})."
    return None


def _grow(trail: Trail, t: float, moment: Moment) -> None:
    """While it is walked a drawing only grows, so that it does not flicker. The last query sets both of its ends."""
    marks, drawing = trail.window(t), trail.drawings[-1]
    opinion = _doubt_way_out(marks, recognise(marks)) if moment == Moment.ENDED else recognise(marks)
    shown = (marks.t >= drawing.t_start) & (marks.t <= drawing.t_end)
    drawn = _extent(marks, opinion, int(np.where(shown, opinion.drawn, -np.inf).argmax()))
    stretch = marks.part(drawn)
    start, end = _span(stretch.t)
    if len(marks.t) == WINDOW and drawing.t_start < marks.t[CONTEXT_MARKS]:
        start = drawing.t_start
    way_out, gap = marks.places[drawn.stop :], abs(stretch.places[-1] - stretch.places[0])
    admiring = moment == Moment.HALTED and (gap < OPEN or len(way_out) * SPACING > OPEN)
    over = moment >= Moment.STOPPED_TURNING or bool(admiring) or _has_left(way_out, _size(stretch))
    if over and len(stretch.t) < FEWEST_MARKS:  # second thoughts do not take back what the wall has shown
        start, end = drawing.t_start, drawing.t_end
    elif over:
        start, end = max(start - MARGIN_SECONDS, trail.free_since), min(end + MARGIN_SECONDS, t)
        trail.reason = _described(trail, trail.resampler.marks(start, end, MARKS_KEPT))
    else:
        start, end = min(start, drawing.t_start), max(end, drawing.t_end)
    trail.drawings[-1] = Drawing(start, end, max(drawing.score, _score(opinion.certainty)), finished=over)
    trail.queries_to_skip = 1  # a metre at a time is enough for a highlight to grow by
    if over:
        trail.free_since = end


def _doubt_way_out(marks: Marks, opinion: Opinion) -> Opinion:
    """Not knowing that the track has ended, the recogniser may take the straight way to the door for a stroke."""
    to_walk = SPACING * np.arange(len(marks.t))[::-1]
    (straight,) = np.nonzero(np.abs(marks.places[-1] - marks.places) >= DEAD_STRAIGHT * to_walk)
    if opinion.drawn[-FEWEST_MARKS:].mean() < 0 or straight[0] > len(marks.t) - FEWEST_MARKS:
        return opinion
    return opinion._replace(drawn=np.where(marks.t > marks.t[straight[0]], DOUBT, opinion.drawn))


def _has_left(way_out: Points, size: float) -> bool:
    """Whether the way since a drawing is too long for a stroke of it. One that bends may still be a wide swing."""
    stroke = round(max(LEAST_WAY_OUT, LONGEST_STROKE * size) / SPACING)
    straight = len(way_out) > stroke and abs(way_out[-1] - way_out[-1 - stroke]) > STRAIGHT * stroke * SPACING
    return bool(straight) or len(way_out) * SPACING > WIDEST_SWING


def _grow_half(trail: Trail, partner: Trail, t: float, moment: Moment) -> None:
    """A half grows until the two have come as near as they will."""
    marks, drawing = trail.window(t), trail.drawings[-1]
    end = halves.end_of(marks, partner.resampler.marks(-math.inf, t, WINDOW), drawing.t_end)
    over = moment >= Moment.HALTED or np.count_nonzero(marks.t > end) * SPACING > halves.MEETING
    trail.drawings[-1] = replace(drawing, t_end=end, finished=bool(over))
    if over:
        trail.free_since, trail.partner = end, None


def _extent(marks: Marks, opinion: Opinion, surest: int) -> slice:
    """The run of marks round `surest` with the greatest sum of log-odds, and a bonus if it ends where it began.

    A figure's first and last strokes resemble the way in and out, and only its closing tells them apart.
    """
    level = min(opinion.drawn[surest] - 2, 0)  # even a doubtful drawing has an extent
    votes = np.clip(opinion.drawn - level, -STRONGEST_VOTE, STRONGEST_VOTE)
    sums = votes.cumsum()
    was_at = marks.caught_up().places
    gaps = np.abs(was_at[: surest + 1, None] - was_at[surest:])
    worth = sums[surest:] - (sums - votes)[: surest + 1, None] + CLOSING_VOTES * np.maximum(1 - gaps / OPEN, 0)
    worth[-1, 0] = -np.inf if worth.size > 1 else 0
    first, last = divmod(int(worth.argmax()), worth.shape[1])
    return slice(first, surest + last + 1)


def _span(times: Floats) -> Span:
    """From the first mark to the last, without standing about at either end."""
    if len(times) < FEWEST_MARKS:
        return times.item(0), times.item(-1)
    waits = np.diff(times)
    usual = np.sort(waits)[len(waits) // 2]
    # A short wait at the start may be a turn on the spot and the first stroke after it, so less is dropped there.
    before = np.maximum(waits[:END_MARKS] - SLOWEST * usual, 0).sum()
    after = sum(wait - usual for wait in waits[-END_MARKS:] if wait > SLOWEST * usual)
    return float(times[0] + before), float(times[-1] - after)


def _described(trail: Trail, stretch: Marks) -> str:
    shape, count = shape_of(stretch.places), len(trail.drawings)
    what = "a figure" if count == 1 else f"{count} figures, the last"
    return (
        f"Drew {what} {_size(stretch):.1f} m across in {shape.dist:.0f} m of walking "
        f"(dFit {shape.d_fit:.2f} m, cRect {shape.c_rect:.1f} m, cMain {shape.c_main:.1f})."
    )


def _size(stretch: Marks) -> float:
    return float(max(np.ptp(stretch.places.real), np.ptp(stretch.places.imag)))


def _score(certainty: float) -> float:
    """Near 0 for an ordinary walk, and near the log-odds for a drawing."""
    return float(np.logaddexp(0, certainty))


def _chance(certainty: float) -> str:
    return f"{1 - math.exp(-_score(certainty)):.1%}"
