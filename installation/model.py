"""The frozen types that cross the borders between layers. Lengths are metres and times are seconds."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Points = NDArray[np.complex128]  # x + iy, so that a distance is `abs` and a rotation is a product
Image = NDArray[Any]
Size = tuple[int, int]  # width, height in pixels
Span = tuple[float, float]  # from, to in seconds
WallState = Literal["live", "resting", "blind"]  # it sees the floor; it is closed; it is open and cannot see
HighlightMode = Literal["drawings", "atypical", "off"]
STAGES = ("camera", "foreground", "sun", "people", "tracks")  # from a frame to tracks, as technicians are shown it

UHD: Size = (3840, 2160)


def as_complex(rows: Floats) -> Points:
    """The first two columns."""
    return np.ascontiguousarray(rows[:, :2], dtype=np.float64).view(np.complex128)[:, 0]


@dataclass(frozen=True, eq=False)
class Frame:
    """One camera picture: grey or BGR, and uint8 or uint16 with white at the type's maximum."""

    image: Image
    t: float  # since the source's first frame; always rising
    received: float = 0.0  # `clock.steady()` on arrival


@dataclass(frozen=True, eq=False, slots=True)
class Detection:
    """Someone whom a sensor may have seen. This is the border between seeing and following: no pixel crosses it."""

    t: float
    xy: tuple[float, float]  # where they stand on the floor
    covariance: Floats  # (2, 2) in square metres: how far off `xy` may be, and in which direction
    confidence: float  # from 0 to 1: the chance that this is a person
    appearance: NDArray[np.float32] | None = None  # alike if they point one way; of length 1 at full worth


@dataclass(frozen=True, eq=False)
class Coverage:
    """Where one sensor looked at one moment. Finding nobody anywhere else counts for nothing."""

    sensor: str
    t: float
    # For places on the floor (n, 2), how much of a person standing there would be in view (n,), from 0 to 1.
    in_view: Callable[[Floats], Floats]
    eye: tuple[float, float, float] | None = None  # where the sensor is, if known: it tells who hides whom
    identifies: bool = False  # it is another tracker, and gives each of its people an appearance of their own


@dataclass(frozen=True, eq=False)
class Expected:
    """Where the tracker believes people to be, so that a detector looks there and does not learn them as background."""

    xy: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    # (n,) True for visitors. The others have yet to walk, and may be furniture or a ghost.
    walked: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    lively: bool = False  # somebody in this view runs or turns hard, and so cannot be foreseen for long


@dataclass(frozen=True, eq=False)
class Track:
    """One visitor's path, or a piece of it: at least one point, with strictly rising times."""

    id: int
    t: Floats  # (n,)
    xy: Floats  # (n, 2)

    def between(self, start: float, end: float) -> Track | None:
        """The points from `start` to `end` inclusive, if there are any."""
        first, last = np.searchsorted(self.t, start), np.searchsorted(self.t, end, side="right")
        return Track(self.id, self.t[first:last], self.xy[first:last]) if last > first else None

    def after(self, start: float, end: float) -> Track | None:
        """As `between`, but without a point at `start` itself."""
        return self.between(math.nextafter(start, math.inf), end)

    @staticmethod
    def joined(pieces: Sequence[Track]) -> Track:
        return Track(pieces[0].id, np.concatenate([p.t for p in pieces]), np.concatenate([p.xy for p in pieces]))


@dataclass(frozen=True, eq=False)
class Visitor:
    """Someone on the floor now."""

    id: int
    xy: tuple[float, float]
    velocity: tuple[float, float]
    since: float
    unsettled: Track | None = None  # the points after the last settled one, which the tracker may yet revise


@dataclass(frozen=True, eq=False)
class Step:
    """What one frame changed. A track is all its settled pieces in order; a settled point is never taken back.

    A piece may lie up to a few seconds in the past, or further when someone who stood sets off.
    Every id that has appeared in `visitors` or `settled` appears once in `ended`, and never after that.
    """

    t: float
    visitors: tuple[Visitor, ...] = ()
    settled: tuple[Track, ...] = ()  # at most one piece for each id
    ended: tuple[int, ...] = ()  # applies after `settled`


@dataclass(frozen=True)
class Floor:
    """The part of the floor that the wall shows, and which way round the camera sees it."""

    outline: tuple[tuple[float, float], ...]
    # Orthonormal rows: the floor directions that point right and down in the camera's picture.
    axes: tuple[tuple[float, float], tuple[float, float]] = ((1.0, 0.0), (0.0, 1.0))
    rig: str = field(default="", repr=False)  # the geometry that measures on it, as `Rig.to_json`; empty if unknown

    def as_seen(self, xy: ArrayLike) -> Floats:
        """Places, or velocities, with x to the right and y downwards in the camera's picture."""
        return np.asarray(xy, float) @ np.array(self.axes).T

    @staticmethod
    def around(tracks: Iterable[Track]) -> Floor:
        """The tracks' own bounds, at least a metre each way, with y pointing down."""
        xy = np.concatenate([track.xy for track in tracks] or [np.zeros((1, 2))])
        low, high = xy.min(axis=0), xy.max(axis=0)
        padding = np.maximum(1 - (high - low), 0) / 2
        (left, top), (right, bottom) = (low - padding).tolist(), (high + padding).tolist()
        return Floor(((left, top), (right, top), (right, bottom), (left, bottom)))


@dataclass(frozen=True)
class Drawing:
    """The stretch of a track in which a visitor drew: a whole figure, or their half of one that two have walked."""

    t_start: float
    t_end: float
    score: float
    partner: int | None = None  # the track that walked the other half at the same time, and names this one in turn
    finished: bool = True  # until then the stretch may grow, and may find a partner


@dataclass(frozen=True)
class Verdict:
    """What is known about one track. A model that has too little to go on leaves its score None."""

    track_id: int
    drawings: tuple[Drawing, ...] = ()
    score: float = 0.0
    reason: str = ""
    n_points: int = 0
    d_fit: float = 0.0
    dist: float = 0.0
    c_rect: float = 0.0
    c_main: float = 0.0
    normality: float | None = None
    atypical: bool = False
    markov: float | None = None
    pursuit: float | None = None
    d_curve: float | None = None

    @property
    def drawn(self) -> bool:
        return bool(self.drawings)

    def highlighted(self, mode: HighlightMode) -> tuple[Span, ...]:
        """The stretches of the track that the wall lights up."""
        if mode == "drawings":
            return tuple((drawing.t_start, drawing.t_end) for drawing in self.drawings)
        return ((-np.inf, np.inf),) if mode == "atypical" and self.atypical else ()


@dataclass(frozen=True)
class Figure:
    """What gets one card, one code and one picture: a drawing, with its other half if two have walked it.

    `track_id` and `index` name it, and never change once it is finished.
    """

    track_id: int  # of two, the lower
    index: int  # among that track's drawings
    parts: Mapping[int, Drawing]  # by track

    @property
    def t_start(self) -> float:
        return min(part.t_start for part in self.parts.values())

    @property
    def t_end(self) -> float:
        return max(part.t_end for part in self.parts.values())

    @property
    def score(self) -> float:
        return max(part.score for part in self.parts.values())

    @property
    def finished(self) -> bool:
        return all(part.finished for part in self.parts.values())

    def strokes(self, tracks: Mapping[int, Track]) -> list[Track]:
        """The drawn stretch of each of its tracks that is among `tracks`."""
        cut = (tracks[id].between(part.t_start, part.t_end) for id, part in self.parts.items() if id in tracks)
        return [stroke for stroke in cut if stroke]


def figures(verdicts: Mapping[int, Verdict]) -> list[Figure]:
    """A day's drawings in the order in which they were begun, each with its parts."""
    found = []
    for track_id, verdict in verdicts.items():
        for index, drawing in enumerate(verdict.drawings):
            parts = {track_id: drawing}
            if drawing.partner is not None and drawing.partner in verdicts:
                for half in verdicts[drawing.partner].drawings:
                    if half.partner == track_id and half.t_start < drawing.t_end and drawing.t_start < half.t_end:
                        parts[drawing.partner] = half
            if track_id == min(parts):
                found.append(Figure(track_id, index, parts))
    return sorted(found, key=lambda figure: (figure.t_start, figure.track_id))


@dataclass(frozen=True)
class DayStyle:
    """How a day looks. Colours are `#rrggbb`."""

    date: dt.date
    background: str
    ink: str
    highlight: str
    width: float  # pixels on a 4K canvas
    fade: float = 1.0  # how long ink lasts, as a multiple of the usual
    highlight_fade: float | None = None  # the same for highlights; None follows `fade`
    tips: bool = True  # a bright tip marks the end of each walker's line
    highlight_mode: HighlightMode | None = None  # what lights up; None leaves that to the site


@dataclass(frozen=True, eq=False)
class Scene:
    """All that is needed to draw a day."""

    style: DayStyle
    floor: Floor
    tracks: Sequence[Track] = ()
    highlights: Mapping[int, tuple[Span, ...]] = field(default_factory=dict)
    walking: frozenset[int] = frozenset()  # the tracks that later steps will continue
    rotate: int = 0  # degrees clockwise, after mirroring
    mirror: bool = False  # left and right swapped
    whole: bool = False  # a portrait, in which nothing fades by age


@dataclass(frozen=True)
class Moderation:
    """What curators have decided about one day. A withdrawn track stays in the archive, unless it is erased too."""

    withdrawn: frozenset[int] = frozenset()
    clears: tuple[float, ...] = ()  # the times at which the wall was wiped, rising
    spans: tuple[Span, ...] = ()  # times that were withdrawn as a whole; their tracks are among `withdrawn`
    erased: frozenset[int] = frozenset()  # these too are among `withdrawn`
    approved: frozenset[tuple[int, int]] = frozenset()  # drawings, by track and index

    def last_wipe(self, until: float = math.inf) -> float:
        """When the wall was last wiped, up to that time. Minus infinity if it was not."""
        return max((t for t in self.clears if t <= until), default=-math.inf)


@dataclass(frozen=True)
class Period:
    """A stretch of a day in which the wall kept one style and one floor. It lasts until the next one begins."""

    since: float
    style: DayStyle
    floor: Floor | None  # None while the scale is unknown
    coordinates: int = 0  # the floors of a day that measure in the same metres share a number


@dataclass(frozen=True, eq=False)
class Day:
    """All that is known of one day, from the archive or from a track file.

    `style` and `floor` are those that the day ended with, and `tracks` are all in that floor's coordinates. Tracks that
    were measured under other floor points would lie in the wrong place among them, so they are kept in `other_floors`.
    """

    style: DayStyle
    floor: Floor
    tracks: Sequence[Track] = ()
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)
    moderation: Moderation = Moderation()
    periods: tuple[Period, ...] = ()  # by time; none for a track file
    other_floors: Mapping[int, Day] = field(default_factory=dict)  # by `Period.coordinates`

    @property
    def published(self) -> list[Track]:
        return [track for track in self.tracks if track.id not in self.moderation.withdrawn]

    @property
    def published_on_any_floor(self) -> list[Track]:
        return [track for part in self.parts for track in part.published]

    @property
    def parts(self) -> list[Day]:
        """The day once for each of its coordinate systems, with that of `floor` last. Nearly all days have one."""
        return [*map(self._part, self.other_floors), self._part(None)]

    @property
    def turns(self) -> list[float]:
        """The times at which the style or the floor changed."""
        return [period.since for period in self.periods[1:]]

    def part_with(self, track_id: int) -> Day:
        return next((part for part in self.parts if any(track.id == track_id for track in part.tracks)), self)

    def at(self, t: float) -> Day:
        """The day in the style that the wall had at `t`, on the floor that it had, with that floor's tracks."""
        if not self.periods or t >= self.periods[-1].since:
            return self
        period = next((period for period in reversed(self.periods) if period.since <= t), self.periods[0])
        part = self._part(period.coordinates)
        return replace(part, style=period.style, floor=period.floor or part.floor)

    def restyled(self, change: Callable[[DayStyle], DayStyle]) -> Day:
        """The day with every style that it had changed alike."""
        periods = tuple(replace(period, style=change(period.style)) for period in self.periods)
        return replace(self, style=change(self.style), periods=periods)

    def _part(self, coordinates: int | None) -> Day:
        part = self if coordinates is None else self.other_floors.get(coordinates, self)
        return Day(self.style, part.floor, part.tracks, part.verdicts, self.moderation)
