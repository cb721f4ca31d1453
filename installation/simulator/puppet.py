"""The visitor whom the mouse steers."""

from collections import deque

from installation.simulator.bodies import Body
from installation.simulator.hall import Hall
from installation.simulator.walks import APPROACH, SPACING

PACE = 1.7  # a brisk walk
EASING = 0.15  # seconds by which the feet lag the plan, so that they never start or turn in an instant
PATIENCE = 4.0  # how long they wait for another drag before leaving
MOST_POINTS = 1000  # points of the pointer's path still to be walked


class PointerPath:
    """The pointer's path, which the window's thread lays and the capture thread walks."""

    def __init__(self, hall: Hall) -> None:
        self.hall = hall
        self.points: deque[complex] = deque(maxlen=MOST_POINTS)
        self.held = False
        self._last = 0j

    def lay(self, xy: tuple[float, float] | None) -> None:
        if xy is not None:
            point = complex(min(max(xy[0], 0.2), self.hall.width - 0.2), min(max(xy[1], 0.2), self.hall.depth - 0.2))
            if not self.held or abs(point - self._last) >= SPACING:
                self.points.append(point)
                self._last = point
        self.held = xy is not None


class Puppet:
    """Appears under the pointer and follows its whole path, so that a shape dragged quickly is still walked."""

    def __init__(self, pointer: PointerPath, body: Body, t: float) -> None:
        self.body = body
        self._pointer = pointer
        self._goal = self._plan = self._feet = pointer.points.popleft()
        self._t = self._last_wanted = t
        self._way_out: deque[complex] | None = None

    def walk_until(self, t: float) -> complex:
        elapsed, self._t = t - self._t, t
        if self._pointer.held or self._pointer.points or (self._plan != self._goal and self._way_out is None):
            if self._way_out is not None:
                self._goal = self._plan
            self._last_wanted, self._way_out = t, None
        elif t - self._last_wanted > PATIENCE and self._way_out is None:
            door = min(self._pointer.hall.doors, key=lambda door: abs(door.place - self._plan))
            self._way_out = deque([door.place + door.inward, door.place - door.inward * APPROACH])
        self._walk_along(self._pointer.points if self._way_out is None else self._way_out, PACE * elapsed)
        self._feet += (self._plan - self._feet) * elapsed / (EASING + elapsed)
        return self._feet

    def over(self, t: float) -> bool:
        return self._way_out is not None and not self._way_out and self._plan == self._goal

    def gives_way(self, t: float) -> float:
        return 0.0

    def _walk_along(self, points: deque[complex], distance: float) -> None:
        while (gap := abs(self._goal - self._plan)) <= distance:
            self._plan, distance = self._goal, distance - gap
            if not points:
                return
            self._goal = points.popleft()
        self._plan += (self._goal - self._plan) * distance / gap
