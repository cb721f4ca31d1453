"""What a day's store holds, or what is yet to be added to it, in memory."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from installation.archive.floors import coordinates_of, day_of
from installation.archive.overview import StateSpan
from installation.formats.points import in_order, points_of, tracks_of
from installation.model import Day, DayStyle, Floats, Floor, Moderation, Period, Step, Track, Verdict, WallState

NOT_YET_SHOWN = math.inf  # the `since` of a period until the first step after it
STEPS_PER_METRE = 10_000  # a store keeps positions to a tenth of a millimetre
# Tracks that cannot be read may have any id, and tracks from elsewhere must not meet ours: each lot gets its own range.
IDS_PER_STORE = 1_000_000

Recorded = tuple[Step, Sequence[Verdict], WallState | None]


@dataclass
class Contents:
    """`points`, `verdicts` and `coordinates` add up over a day. The other fields are always those of the whole day."""

    periods: tuple[Period, ...] = ()
    points: list[Floats] = field(default_factory=list)  # settled ones, as rows of id, t, x and y
    tails: Floats = field(default_factory=lambda: points_of(()))  # the points that the tracker may yet revise
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    coordinates: dict[int, int] = field(default_factory=dict)  # `Period.coordinates` by track, where it is not 0
    states: tuple[StateSpan, ...] = ()
    unbroken: bool = False  # whether the next step carries the last of `states` on
    highest_id: int = 0
    serial: int = 0  # the number of days that the wall had run before this one
    revision: int = 0  # rises whenever a picture of the day could change
    expired: bool = False  # retention has removed the tracks

    @property
    def style(self) -> DayStyle:
        return self.periods[-1].style

    @property
    def floor(self) -> Floor | None:
        return self.periods[-1].floor if self.periods else None

    def settled_points(self) -> Floats:
        return np.concatenate([points_of(()), *self.points])

    def all_points(self) -> Floats:
        return np.concatenate([*self.points, self.tails])

    def tracks(self) -> list[Track]:
        return tracks_of(in_order(self.all_points()))

    def last_time(self) -> float | None:
        points = self.all_points()
        return float(points[:, 1].max()) if len(points) else None

    def day(self, moderation: Moderation, floor: Floor | None = None) -> Day:
        """With a `floor`, as the day would be if the wall turned to that floor now."""
        periods = self._periods_with(self.style, floor)
        tracks: dict[int, list[Track]] = defaultdict(list)
        for track in self.tracks():
            tracks[self.coordinates.get(track.id, 0)].append(track)
        verdicts: dict[int, dict[int, Verdict]] = defaultdict(dict)
        for id, verdict in self.verdicts.items():
            verdicts[self.coordinates.get(id, 0)][id] = verdict
        return day_of(periods, tracks, verdicts, moderation)

    def show(self, style: DayStyle, floor: Floor | None) -> None:
        if (periods := self._periods_with(style, floor)) != self.periods:
            self.periods = periods
            self.revision += 1

    def add(self, steps: Sequence[Recorded]) -> None:
        verdicts = {verdict.track_id: verdict for _, some, _ in steps for verdict in some}
        points = _finite([piece for step, _, _ in steps for piece in step.settled])
        tails = _finite([visitor.unsettled for visitor in steps[-1][0].visitors if visitor.unsettled])
        ids = {visitor.id for step, _, _ in steps for visitor in step.visitors}.union(map(int, np.unique(points[:, 0])))
        if verdicts or len(points) or not np.array_equal(tails, self.tails):
            self.revision += 1
        if len(points):
            self.points.append(points)
            self.expired = False  # a clock that is set far back can reopen such a day
        self.tails = tails
        self.verdicts |= verdicts
        self.highest_id = int(max(self.highest_id, *ids, 0))
        if (period := self.periods[-1]).coordinates:
            self.coordinates |= dict.fromkeys(map(int, ids), period.coordinates)
        if period.since == NOT_YET_SHOWN:
            self.periods = (*self.periods[:-1], replace(period, since=float(steps[0][0].t)))
        for step, _, state in steps:
            if state:
                self.states = _carried_on(self.states, float(step.t), state, self.unbroken)
            self.unbroken = bool(state)

    def continuation(self) -> "Contents":
        """Where to gather what comes next."""
        return replace(self, points=[], verdicts={}, coordinates={})

    def followed_by(self, later: "Contents") -> "Contents":
        return replace(
            later,
            points=[*self.points, *later.points],
            verdicts=self.verdicts | later.verdicts,
            coordinates=self.coordinates | later.coordinates,
        )

    def settled(self) -> "Contents":
        """Once the wall has stopped, the unsettled points count too, and no drawing can grow any more."""
        verdicts = {id: _finished(verdict) for id, verdict in self.verdicts.items()}
        return replace(self, points=[self.all_points()], tails=points_of(()), verdicts=verdicts)

    def without(self, ids: Collection[int]) -> "Contents":
        if not ids:
            return self
        points, tails = (rows[~np.isin(rows[:, 0], list(ids))] for rows in (self.settled_points(), self.tails))
        return replace(
            self,
            points=[points],
            tails=tails,
            verdicts={id: verdict for id, verdict in self.verdicts.items() if id not in ids},
            coordinates={id: number for id, number in self.coordinates.items() if id not in ids},
        )

    def joined_with(self, found: "Contents", first_new_id: int) -> tuple["Contents", dict[int, int]]:
        """All of this, and what only `found` has; and the new ids that some of its tracks needed.

        The wall gives ids from `first_new_id` on to its own visitors, so a stranger with such an id must move.
        """
        ours = {track.id: track for track in self.tracks()}
        known = set(map(_beginning, ours.values()))
        theirs = [
            track
            for track in found.tracks()
            if _beginning(track) not in known and not (track.id in ours and _overlap(track, ours[track.id]))
        ]
        free = (max(self.highest_id, found.highest_id) // IDS_PER_STORE + 1) * IDS_PER_STORE
        strangers = (track.id for track in theirs if track.id >= first_new_id or track.id in ours)
        moved = {id: free + number for number, id in enumerate(strangers, 1)}
        ids = {track.id: moved.get(track.id, track.id) for track in theirs}
        periods, numbers = _preceded_by(self.periods, found.periods)
        added = Contents(
            points=[points_of(replace(track, id=ids[track.id]) for track in theirs)],
            verdicts={new: renumbered(found.verdicts[id], moved) for id, new in ids.items() if id in found.verdicts},
            coordinates={new: numbers.get(found.coordinates.get(id, 0), 0) for id, new in ids.items()},
        )
        began = self.states[0][0] if self.states else math.inf
        whole = replace(
            added.followed_by(self),
            periods=periods,
            states=(*(span for span in found.states if span[1] < began), *self.states),
            highest_id=max([self.highest_id, *ids.values()]),
            revision=max(self.revision, found.revision) + 1,
        )
        return whole, moved

    def _periods_with(self, style: DayStyle, floor: Floor | None) -> tuple[Period, ...]:
        floor = floor or self.floor
        if self.periods and (style, floor) == (self.style, self.floor):
            return self.periods
        # Nobody is tracked before the scale is known, so the first floor also serves the periods before it.
        periods = [replace(period, floor=period.floor or floor) for period in self.periods]
        if periods and (style, floor) == (periods[-1].style, periods[-1].floor):
            return tuple(periods)
        shown = [period for period in periods if period.since != NOT_YET_SHOWN]
        return (*shown, Period(NOT_YET_SHOWN, style, floor, coordinates_of(floor, shown)))


def _carried_on(states: tuple[StateSpan, ...], t: float, state: WallState, unbroken: bool) -> tuple[StateSpan, ...]:
    if not unbroken or t < states[-1][1]:
        return (*states, (t, t, state))
    start, end, before = states[-1]
    return (*states[:-1], (start, t, state)) if state == before else (*states, (end, t, state))


def _finished(verdict: Verdict) -> Verdict:
    drawings = tuple(replace(drawing, finished=True) for drawing in verdict.drawings)
    return replace(verdict, drawings=drawings) if drawings else verdict


def _finite(pieces: Sequence[Track]) -> Floats:
    points = points_of(pieces)
    return points[np.isfinite(points).all(axis=1)]


def _preceded_by(ours: tuple[Period, ...], theirs: Sequence[Period]) -> tuple[tuple[Period, ...], dict[int, int]]:
    """Our periods, after those of theirs that are earlier or on another floor; and our number for each of theirs."""
    numbers = {}
    for period in reversed(theirs):
        number = numbers[period.coordinates] = coordinates_of(period.floor, ours)
        if period.since < ours[0].since or all(number != each.coordinates for each in ours):
            ours = (replace(period, since=min(period.since, ours[0].since), coordinates=number), *ours)
    return ours, numbers


def _beginning(track: Track) -> tuple[float, ...]:
    """Tells a track under any id: when it began, and where, as closely as a store keeps that."""
    return track.t[0], *(track.xy[0] * STEPS_PER_METRE).round()


def _overlap(one: Track, other: Track) -> bool:
    return bool(one.t[0] <= other.t[-1] and other.t[0] <= one.t[-1])


def renumbered(verdict: Verdict, moved: Mapping[int, int]) -> Verdict:
    drawings = tuple(
        drawing if drawing.partner is None else replace(drawing, partner=moved.get(drawing.partner, drawing.partner))
        for drawing in verdict.drawings
    )
    return replace(verdict, track_id=moved.get(verdict.track_id, verdict.track_id), drawings=drawings)
