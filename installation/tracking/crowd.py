"""The life of tracks: who is confirmed, whose points settle, and who has gone."""

from collections import deque

import numpy as np

from installation.detection.looks import likenesses
from installation.detection.watch import Sight
from installation.geometry.projection import as_points, clearance
from installation.model import Floats, Floor, Image, Step, Track, Visitor
from installation.tracking import proof, repairs
from installation.tracking.follow import coast, follow
from installation.tracking.path import MEMORY
from installation.tracking.repairs import REPAIR_WITHIN
from installation.tracking.walker import Walker, places_of

FORGET_AFTER = 0.4  # out of sight, for a newcomer and for someone who is leaving
LONGEST_UNPROVEN = 15.0  # at rest, without ever having walked
LONGEST_STAND = 900.0
LONGEST_HIDDEN = 8.0  # behind or within somebody else
SETTLE_AFTER = 0.4
DOUBT_LASTS = 1.0  # after touching someone, until the looks have had their say
DOORSTEP = 0.5  # metres outside the floor, beyond which a track is over
SAME = 0.7  # the likeness of one person's looks at different times, at the least
CUT_OFF = 0.5  # body units from the picture's edge, within which someone is on their way in or out
MARGIN = 0.1  # metres outside the floor's outline that still count as on it


class Crowd:
    def __init__(self) -> None:
        self.walkers: list[Walker] = []
        self._frame_times: list[float] = []
        self._before: Image | None = None
        self._last_id = 0
        self._vanished: deque[tuple[float, complex]] = deque(maxlen=50)

    def update(self, t: float, sight: Sight | None, floor: Floor) -> Step:
        """Advance to `t`. Without a sight, everyone goes on unseen."""
        elapsed = t - self._frame_times[-1] if self._frame_times else 0.0
        self._frame_times.append(t)
        if self._frame_times[0] < t - 2 * MEMORY:
            self._frame_times = [at for at in self._frame_times if at >= t - MEMORY]
        coast(self.walkers, elapsed)
        if sight:
            self.walkers += follow(self.walkers, sight, self._before, t, elapsed)
            self._record(t, sight, floor)
            self._repair(t)
            self._confirm(t, sight)
        self._before = sight.relief if sight else None
        return self._step(t, {walker for walker in self.walkers if self._has_gone(walker, t, elapsed)})

    def disperse(self, t: float) -> Step:
        """End every track."""
        self._before = None
        return self._step(t, set(self.walkers))

    def not_floor(self, t: float) -> tuple[Floats, Floats]:
        """Where proven and unproven people stand, less those who have rested so long that they are furniture."""
        proven = [each for each in self.walkers if each.id is not None and t - each.rested[0] < LONGEST_STAND]
        unproven = [each for each in self.walkers if each.id is None and t - each.rested[0] < LONGEST_UNPROVEN]
        return places_of(proven), places_of(unproven)

    def _record(self, t: float, sight: Sight, floor: Floor) -> None:
        if not self.walkers:
            return
        outline, places = as_points(floor.outline), places_of(self.walkers)
        shapes = sight.perspective.silhouettes(places)
        inside = clearance(outline, places)
        low, high = sight.foreground.bounds
        in_picture = (np.minimum(shapes.centre - low, high - shapes.centre) / shapes.reach).min(axis=1)
        for walker, metres, bodies in zip(self.walkers, inside.tolist(), in_picture.tolist(), strict=True):
            place = walker.body.place
            walker.outside = metres < -MARGIN or bodies < CUT_OFF
            # In a doorway, the body of someone who has left would otherwise pass to the next who comes in.
            walker.left = metres < -DOORSTEP or (
                walker.outside and bool(likenesses(walker.look, walker.body.look) < SAME)
            )
            leaving = walker.id is not None and bodies < CUT_OFF and not walker.body.clear_for
            if walker.body.seen == t and metres > -MARGIN and not leaving:
                walker.path.extend(([t], [place]), self._frame_times)
            if walker.id is None and bodies < CUT_OFF:
                walker.cut_off_until = t
            if walker.born == t:
                walker.walked_in = metres < 1 or bodies < 2
                walker.was_floor = not walker.walked_in and proof.was_floor(walker, sight)
            if walker.born == t or abs(place - walker.rested[1]) > proof.PROOF_METRES:
                walker.rested = t, place

    def _repair(self, t: float) -> None:
        newcomers = [walker for walker in self.walkers if walker.id is None and proof.persists(walker, t)]
        # Whoever comes in where another has just gone out is somebody else.
        lost = [each for each in self.walkers if each.id is not None and each.body.distinct < t and not each.outside]
        for used in repairs.join_lost(newcomers, lost, self._frame_times):
            self._drop(used)
        repairs.undo_swaps(self.walkers, t, self._frame_times)

    def _confirm(self, t: float, sight: Sight) -> None:
        for walker in self.walkers:
            if walker.id is None and proof.persists(walker, t) and proof.has_walked(walker, self.walkers, t, sight):
                walker.path.drop_hook(walker.cut_off_until)
                if not (walker.walked_in or walker.was_floor):
                    # If someone was lost near here, the stretch before that has been drawn already.
                    first = walker.path.places[0]
                    lost = [at for at, place in self._vanished if abs(place - first) < 1.5 * (1 + t - at)]
                    repairs.inherit(walker, self.walkers, not_before=max(lost, default=-np.inf))
                self._last_id += 1
                walker.id, walker.born = self._last_id, walker.path.t[0]

    def _has_gone(self, walker: Walker, t: float, elapsed: float) -> bool:
        body = walker.body
        if walker.id is None:
            return t - body.distinct > max(FORGET_AFTER, 1.5 * elapsed)
        hidden = t - body.distinct > min(LONGEST_HIDDEN, max(walker.known_for, 1.0)) and body.seen == t
        left = walker.left or (walker.outside and not body.clear_for and t - walker.path.t[-1] > FORGET_AFTER)
        return left or hidden or body.doubled > 0.6 or t - walker.path.t[-1] > REPAIR_WITHIN

    def _drop(self, walker: Walker) -> None:
        self.walkers.remove(walker)
        for other in walker.met:
            other.met.pop(walker, None)
        walker.met.clear()

    def _step(self, t: float, gone: set[Walker]) -> Step:
        visitors, settled, ended = [], [], []
        for walker in list(self.walkers):
            walker.path.forget(t)
            until = _settles_until(walker, t)
            if walker in gone:
                self._drop(walker)
            if walker.id is None:
                continue
            if walker in gone:
                if t - walker.body.distinct > REPAIR_WITHIN and walker.body.seen == t:
                    walker.path.cut(walker.body.distinct)
                self._vanished.append((walker.path.t[-1], walker.path.places[-1]))
                ended.append(walker.id)
            times, xy, count = walker.path.settle(np.inf if walker in gone else until)
            if count:
                settled.append(Track(walker.id, times[:count], xy[:count]))
            if walker not in gone:
                rest = Track(walker.id, times[count:], xy[count:]) if count < len(times) else None
                place, velocity = walker.path.places[-1], walker.body.velocity if walker.path.t[-1] == t else 0j
                visitors.append(
                    Visitor(walker.id, (place.real, place.imag), (velocity.real, velocity.imag), walker.born, rest)
                )
        return Step(t, tuple(visitors), tuple(settled), tuple(ended))


def _settles_until(walker: Walker, t: float) -> float:
    """Points wait while their walker touches others or is hidden, for as long as a repair may take."""
    walker.met = {other: at for other, at in walker.met.items() if t - at < REPAIR_WITHIN}
    since, last = walker.in_doubt
    if walker.body.distinct < t or t in walker.met.values():
        since, last = walker.in_doubt = since if t - last < DOUBT_LASTS else t, t
    if t - last >= DOUBT_LASTS:
        return t - SETTLE_AFTER
    return max(since - SETTLE_AFTER, t - REPAIR_WITHIN)
