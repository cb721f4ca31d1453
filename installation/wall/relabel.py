"""A source counts its own seconds and ids. The day needs Unix time, and ids that never repeat."""

import math

from installation.model import Step, Track, Visitor


class Relabeller:
    def __init__(self) -> None:
        self.offset = 0.0  # Unix time less the source's time
        self._cut = -math.inf  # source time up to which every point has been passed on
        self._ids: dict[int, int] = {}  # source's to day's, for those still walking
        self._used: set[int] = set()
        self._lowest_free = self._highest = 0

    @property
    def anyone_walking(self) -> bool:
        return bool(self._ids)

    def begin_day(self, highest_stored: int) -> None:
        self._used, self._highest = set(), highest_stored
        self._lowest_free = highest_stored + 1 if highest_stored else 0

    def relabel(self, step: Step) -> Step:
        settled = tuple(piece for track in step.settled if (piece := self._relabel_piece(track)))
        visitors = tuple(map(self._relabel_visitor, step.visitors))
        ended = tuple(self._ids.pop(id) for id in step.ended if id in self._ids)
        return Step(step.t + self.offset, visitors, settled, ended)

    def cut(self, step: Step, at: float) -> Step:
        """End every track at the source time `at`. Relabelling the same step then gives the rest, as new tracks."""
        known = {track.id: [track] for track in step.settled}
        for visitor in step.visitors:
            if visitor.unsettled:
                known.setdefault(visitor.id, []).append(visitor.unsettled)
        settled = tuple(piece for pieces in known.values() if (piece := self._relabel_piece(Track.joined(pieces), at)))
        ended = tuple(self._ids.values())
        self._ids, self._cut = {}, at
        return Step(at + self.offset, (), settled, ended)

    def skip(self, until: float) -> None:
        """Leave out all points up to this source time."""
        self._cut = max(self._cut, until)

    def give_out_id(self) -> int:
        return self._use(self._highest + 1)

    def _relabel_piece(self, track: Track, until: float = math.inf) -> Track | None:
        whole = self._cut < track.t[0] and track.t[-1] <= until
        piece = track if whole else track.after(self._cut, until)
        return piece and Track(self._assign_id(track.id), piece.t + self.offset, piece.xy)

    def _relabel_visitor(self, visitor: Visitor) -> Visitor:
        since = max(visitor.since, self._cut) + self.offset
        unsettled = visitor.unsettled and self._relabel_piece(visitor.unsettled)
        return Visitor(self._assign_id(visitor.id), visitor.xy, visitor.velocity, since, unsettled)

    def _assign_id(self, own: int) -> int:
        """The source's own id where it is free, so that a replayed file keeps its ids."""
        if own not in self._ids:
            self._ids[own] = self.give_out_id() if own in self._used or own < self._lowest_free else self._use(own)
        return self._ids[own]

    def _use(self, id: int) -> int:
        self._used.add(id)
        self._highest = max(self._highest, id)
        return id
