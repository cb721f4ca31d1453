"""The paths of the people who are still walking."""

import math
from dataclasses import dataclass, field

import numpy as np

from installation.model import Floats, Step, Track, Visitor
from installation.render.exposure import Traffic
from installation.render.paths import NO_PATH, START, T
from installation.render.smoothing import LONGEST_BRIDGE, REACH, smooth

LONGEST_GLIDE = 0.25  # seconds that a pen moves on by itself when the next camera frame is late
SLIP_SECONDS = 0.07  # a pen that a camera frame finds astray slides over to the visitor, and does not hop
LONGEST_SLIP = 0.5  # metres; beyond that the tracker has corrected itself, and nobody walked the way between

# Inking a wide stroke again is most of a frame's work, so a pen does no more of it than shows.
SHAPING_SECONDS = 0.06  # with faster or several cameras, it glides through the sightings in between

# A standing visitor's pen rests, and does not tremble with the camera's jitter. That also makes a reception cheap.
RESTING_SPEED = 0.2
RESTING_METRES = 0.07
RESTING_SECONDS = 2.0  # after which it takes fresh ink


@dataclass
class Pen:
    """One walker's path: a dry part that is final, a wet part that later points reshape, and the nib."""

    pieces: list[Track] = field(default_factory=list)  # the settled points on which the wet part depends
    dry: Floats = field(default_factory=lambda: NO_PATH)
    dry_until: float = -math.inf
    wet: Floats = field(default_factory=lambda: NO_PATH)
    sighting: tuple[float, Visitor] | None = None
    ended: bool = False
    stirred: bool = True
    rests_until: float = -math.inf
    heard_of: float = -math.inf  # the latest sighting or point
    shaped_for: float = -math.inf  # the latest that the wet part takes account of
    # The nib is the last point of the wet part, which glides on between sightings.
    seen: float = -math.inf
    foot: complex = 0j
    velocity: complex = 0j
    slip: complex = 0j
    slipped_at: float = -math.inf

    @property
    def rests(self) -> bool:
        if self.ended or not self.sighting:
            return False
        t, visitor = self.sighting
        return t < self.rests_until and abs(complex(*visitor.xy) - self.foot) < RESTING_METRES

    def is_due(self, t: float) -> bool:
        """Whether to reshape it now."""
        waited = max(self.heard_of, t - SHAPING_SECONDS) - self.shaped_for
        return self.stirred and (self.ended or waited >= SHAPING_SECONDS) and not self.rests

    def window(self) -> Track | None:
        """All the points, settled or not, that shape the wet part."""
        pieces = list(self.pieces)
        if self.sighting and not self.ended:
            t, visitor = self.sighting
            for piece in (visitor.unsettled, Track(visitor.id, np.array([t]), np.array([visitor.xy]))):
                if piece and (not pieces or piece.t[0] > pieces[-1].t[-1]):
                    pieces.append(piece)
        return Track.joined(pieces) if pieces else None

    def reshape(self, path: Floats, tolerance: float) -> Floats:
        """Take the window's smoothed path, and return the rows that have dried, after the row that leads to them.

        Rows that have moved by less than `tolerance` stay as they were, until the next ones dry.
        """
        shown, self.wet = self.wet, path[path[:, T] > self.dry_until]
        self.stirred, self.shaped_for = False, self.heard_of
        if len(self.pieces) > 1:
            self.pieces = [Track.joined(self.pieces)]
        settled = self.pieces[0].t if self.pieces else np.empty(0)
        if self.ended:
            self.dry_until = math.inf
        elif len(settled) > 1 and (until := math.floor(settled[-2] - REACH)) > self.dry_until:
            self.dry_until = until
            # Whether a step is a gap depends on the step before it.
            first = max(int(np.searchsorted(settled, until - REACH)) - 3, 0)
            self.pieces = [Track(self.pieces[0].id, settled[first:], self.pieces[0].xy[first:])]
        else:
            shared = min(len(shown), len(self.wet))
            moved = (abs(shown[:shared] - self.wet[:shared]) > (tolerance, tolerance, 0, 0)).any(axis=1)
            kept = np.append(moved, True).argmax()
            self.wet[:kept] = shown[:kept]
            return NO_PATH
        known, dried = len(self.dry), np.searchsorted(self.wet[:, T], self.dry_until, side="right")
        self.dry, self.wet = np.concatenate([self.dry, self.wet[:dried]]), self.wet[dried:]
        news = self.dry[max(known - 1, 0) :].copy()
        news[:1, START] = 1
        return news

    def aim(self, t: float) -> None:
        """Glide on from the latest sighting, starting at `t` from where the nib was going."""
        if self.ended or not self.sighting or not len(self.wet):
            self.seen = -math.inf
            return
        was = self.nib(t) if self.seen > -math.inf else None
        self.seen, visitor = self.sighting
        self.foot, self.velocity, self.slip = complex(*self.wet[-1, :2].tolist()), complex(*visitor.velocity), 0j
        if abs(self.velocity) < RESTING_SPEED:
            self.rests_until, self.seen = self.seen + RESTING_SECONDS, -math.inf
            return
        self.rests_until = -math.inf
        if was is not None and abs(slip := was - self.nib(t)) < LONGEST_SLIP:
            self.slip, self.slipped_at = slip, t

    def nib(self, t: float) -> complex:
        t = min(max(t, self.seen), self.seen + LONGEST_GLIDE)
        slip = self.slip * math.exp(min(self.slipped_at - t, 0) / SLIP_SECONDS)
        return self.foot + self.velocity * (t - self.seen) + slip

    def path(self, t: float) -> Floats:
        path = np.concatenate([self.dry, self.wet])
        if self.seen > -math.inf:
            nib = self.nib(t)
            path[-1, :START] = nib.real, nib.imag, max(path[-1, T], min(t, self.seen + LONGEST_GLIDE))
        return path


class Pens:
    """Steps are only noted as they come, and smoothed together once a frame, however many there were."""

    def __init__(self, traffic: Traffic, tolerance: float) -> None:
        self._traffic = traffic
        self._tolerance = tolerance
        self._pens: dict[int, Pen] = {}
        self._moved_at = -math.inf
        self._cut_off: dict[int, float] = {}  # a stop ends the tracks of people who, at that instant, are still there

    def take(self, step: Step) -> None:
        for track_id, pen in self._pens.items():
            if pen.sighting:
                if pen.sighting[0] >= step.t and track_id in step.ended:
                    self._cut_off[track_id] = step.t
                pen.sighting, pen.stirred = None, True
        for visitor in step.visitors:
            pen = self._stir(visitor.id)
            pen.sighting, pen.heard_of = (step.t, visitor), step.t
        for piece in step.settled:
            pen = self._stir(piece.id)
            pen.pieces.append(piece)
            pen.heard_of = max(pen.heard_of, float(piece.t[-1]))
        for track_id in step.ended:
            if track_id in self._pens:
                self._stir(track_id).ended = True

    def drop(self, track_id: int) -> bool:
        """Forget this track's pen and its traffic. False means that it has none."""
        if pen := self._pens.pop(track_id, None):
            self._traffic.add(pen.dry, sign=-1)
        return pen is not None

    def present(self, t: float) -> list[int]:
        """Who is on the floor at `t`. Someone who is lost for longer than a line bridges is not."""
        followed = [track_id for track_id, pen in self._pens.items() if t - pen.heard_of <= LONGEST_BRIDGE]
        return followed + [track_id for track_id, until in self._cut_off.items() if t <= until]

    def move(self, t: float) -> tuple[dict[int, Floats], list[int]]:
        """The paths that have changed by `t`, and the ids of those that have ended and are now forgotten."""
        stirred = {track_id: pen for track_id, pen in self._pens.items() if pen.is_due(t)}
        windows = [window for pen in stirred.values() if (window := pen.window())]
        smoothed = dict(zip((window.id for window in windows), smooth(windows, self._tolerance), strict=True))
        dried = [pen.reshape(smoothed.get(track_id, NO_PATH), self._tolerance) for track_id, pen in stirred.items()]
        if any(len(rows) for rows in dried):
            self._traffic.add(np.concatenate(dried))
        for pen in stirred.values():
            pen.aim(self._moved_at)
        paths = {
            track_id: pen.path(t)
            for track_id, pen in self._pens.items()
            if track_id in stirred or self._moved_at < min(t, pen.seen + LONGEST_GLIDE)
        }
        self._moved_at = t
        ended = [track_id for track_id, pen in stirred.items() if pen.ended]
        for track_id in ended:
            del self._pens[track_id]
        return paths, ended

    def _stir(self, track_id: int) -> Pen:
        pen = self._pens.get(track_id) or self._pens.setdefault(track_id, Pen())
        pen.stirred = True
        return pen
