"""What visitors mean to do: cross the hall, alone or together, stop to talk, or draw."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from installation.model import Floats, Points, Span
from installation.simulator.hall import Door, Hall
from installation.simulator.shapes import SHAPES

APPROACH = 4.0  # walks begin and end this far outside a door, out of the camera's sight
SPACING = 0.1  # between the points of a path
TALKERS, GROUPS = 0.07, 0.2  # shares of all parties; the rest cross alone
WALL_ROOM = 0.5  # that people leave when they round a corner
ABREAST = 0.7  # between companions
BRAKING = 1.5  # m/s^2, which also limits the pace in a bend
_ALONG = np.linspace(0, 1, 40)
_BEZIER = np.stack([math.comb(3, k) * _ALONG**k * (1 - _ALONG) ** (3 - k) for k in range(4)], axis=1)
_ROUNDING = np.hanning(7)[1:-1] / np.hanning(7).sum()  # nobody walks a perfectly sharp corner

Pose = tuple[complex, complex]  # a place, and a unit direction


@dataclass(frozen=True, eq=False)
class Walk:
    """Where one visitor plans to be, from time 0."""

    t: Floats
    places: Points
    drawing: Span | None = None


class Planner:
    """Makes up walks. `spread` scales the width of the doors."""

    def __init__(self, hall: Hall, random: Random, spread: float = 1.0) -> None:
        self._hall, self._random, self._spread = hall, random, spread

    def party(self, groups: float = GROUPS) -> list[Walk]:
        """The next people to arrive together."""
        kind = self._random.random()
        while True:
            if kind < TALKERS:
                walks = self.talk(self._spot(2.5), self._random.uniform(6, 20), people=self._random.choice((2, 2, 3)))
            else:
                walks = self.crossing(people=self._random.choice((2, 2, 2, 3)) if kind > 1 - groups else 1)
            if all(self._keeps_to_the_floor(walk) for walk in walks):
                return walks

    def crossing(self, people: int) -> list[Walk]:
        entrance = self._door(self._hall.doors)
        way_out = self._door(
            [door for door in self._hall.doors if door.inward != entrance.inward and _far(door, entrance)]
        )
        start, end = self._doorway(entrance), self._doorway(way_out)
        path = self._meandering(_evenly(np.r_[_outside(start), self._curve(start, _reverse(end)), _outside(end)]))
        t = _timed(path, self._pace())
        if people == 1:
            return [Walk(t, path)]
        sideways = 1j * _directions(path) * ABREAST
        return [Walk(t, path + sideways * (k - (people - 1) / 2)) for k in range(people)]

    def talk(self, spot: complex, seconds: float, people: int) -> list[Walk]:
        """People come from different doors, stand together for at least `seconds`, and go their ways."""
        legs = []
        entrances = sorted(self._random.sample(self._hall.doors, people), key=lambda door: _bearing(door, spot))
        for k, entrance in enumerate(entrances):
            stand = spot + cmath.rect(0.5, _bearing(entrances[0], spot) + 2 * math.pi * k / people)
            way_out = max(self._random.sample(self._hall.doors, 4), key=lambda door: abs(door.place - entrance.place))
            pose = stand, _unit(way_out.place - entrance.place)
            start, end, pace = self._doorway(entrance), self._doorway(way_out), self._pace()
            there = _evenly(np.r_[_outside(start), self._curve(start, pose)])
            away = _evenly(np.r_[self._curve(pose, _reverse(end)), _outside(end)])
            legs.append((there, _timed(there, pace, halt=-1), away, _timed(away, pace, halt=0)))
        parting = max(t_there[-1] for _, t_there, _, _ in legs) + seconds
        return [Walk(np.r_[t_there, parting + t_away], np.r_[there, away]) for there, t_there, away, t_away in legs]

    def drawing(self, shape: str | None = None, centre: complex | None = None, across: float | None = None) -> Walk:
        """What is not given is left to chance."""
        while True:
            walk = self._drawing(shape, centre, across or self._random.uniform(3.0, 5.0))
            if not self._hall.walled_off(walk.places, WALL_ROOM).any():
                return walk

    def _keeps_to_the_floor(self, walk: Walk) -> bool:
        in_and_out_once = np.count_nonzero(np.diff(self._hall.holds(walk.places))) == 2
        return bool(in_and_out_once and not self._hall.walled_off(walk.places, WALL_ROOM).any())

    def _drawing(self, shape: str | None, centre: complex | None, across: float) -> Walk:
        slant = cmath.rect(across, self._random.gauss(0, 0.12))
        figure = SHAPES[shape or self._random.choice(list(SHAPES))] * slant
        figure = _evenly(figure + (centre or self._spot(margin=across / 2 + 0.8)))
        heading = _directions(figure)
        first, last = (figure[0], heading[0]), (figure[-1], heading[-1])
        start = self._doorway(min(self._hall.doors, key=lambda door: _effort(door, _reverse(first))))
        end = self._doorway(min(self._hall.doors, key=lambda door: _effort(door, last)))
        way_in = _evenly(np.r_[_outside(start), self._curve(start, first, reach=0.25)])[:-1]
        way_out = _evenly(np.r_[self._curve(last, _reverse(end), reach=0.25), _outside(end)])[1:]
        path = np.r_[way_in, figure, way_out]
        path[2:-2] = np.convolve(path, _ROUNDING, "valid")
        t = _timed(path, self._random.uniform(1.05, 1.25))
        return Walk(t, path, (t[len(way_in)], t[-len(way_out) - 1]))

    def _door(self, doors: Sequence[Door]) -> Door:
        return self._random.choices(doors, [door.use for door in doors])[0]

    def _doorway(self, door: Door) -> Pose:
        across = self._random.triangular(-0.5, 0.5) * door.width * self._spread
        return door.place + 1j * door.inward * across, door.inward * cmath.rect(1, self._random.gauss(0, 0.2))

    def _spot(self, margin: float) -> complex:
        uniform = self._random.uniform
        return complex(uniform(margin, self._hall.width - margin), uniform(margin, self._hall.depth - margin))

    def _pace(self) -> float:
        return min(max(self._random.gauss(1.3, 0.18), 0.8), 1.8)

    def _curve(self, start: Pose, end: Pose, reach: float = 0.52) -> Points:
        handles = [abs(end[0] - start[0]) * reach * self._random.uniform(0.15, 1) for _ in range(2)]
        return _BEZIER @ np.array([start[0], start[0] + start[1] * handles[0], end[0] - end[1] * handles[1], end[0]])

    def _meandering(self, path: Points) -> Points:
        """Nobody holds a perfect line: a wide bow of their own, and a slight drift about it."""
        gauss, uniform = self._random.gauss, self._random.uniform
        walked = np.arange(len(path)) * SPACING
        inner = np.clip((walked - APPROACH + 1) / (walked[-1] - 2 * APPROACH + 2), 0, 1)
        bow = np.sin(np.pi * inner) ** 2 * gauss(0, 0.03) * walked[-1]
        drift = np.sin(walked * uniform(0.5, 1.0) + uniform(0, 2 * np.pi)) * gauss(0, 0.06)
        return path + 1j * _unit(path[-1] - path[0]) * (bow + drift)


def _unit(direction: complex) -> complex:
    return direction / abs(direction)


def _reverse(pose: Pose) -> Pose:
    return pose[0], -pose[1]


def _outside(doorway: Pose) -> complex:
    return doorway[0] - doorway[1] * APPROACH


def _far(one: Door, other: Door) -> bool:
    return abs(one.place - other.place) > 7


def _bearing(door: Door, spot: complex) -> float:
    return cmath.phase(door.place - spot)


def _effort(door: Door, pose: Pose) -> float:
    """How far the door is from someone at `pose`, counting a turn towards it as a few more metres."""
    way = door.place - pose[0]
    return abs(way) + 6 * abs(cmath.phase(way / pose[1]))


def _evenly(line: Points) -> Points:
    walked = np.r_[0, np.cumsum(np.abs(np.diff(line)))]
    return np.interp(np.linspace(0, walked[-1], round(walked[-1] / SPACING) + 1), walked, line)


def _directions(path: Points) -> Points:
    return np.exp(1j * np.angle(np.gradient(path)))


def _timed(path: Points, pace: float, halt: int | None = None) -> Floats:
    """When each point is reached by someone who slows for bends, and stands still at the index `halt`."""
    steps = np.diff(path)
    lengths = np.abs(steps)
    limit = np.full(len(steps), pace**2)
    bend = np.abs(np.angle(steps[1:] / steps[:-1])) / lengths[1:]
    limit[1:] = np.clip(BRAKING / (bend + 1e-9), 0.4**2, pace**2)
    if halt is not None:
        limit[halt] = 0.2**2
    # The squared speed changes by at most 2 a s over a distance s, both before and after a slow point.
    gain = 2 * BRAKING * np.cumsum(lengths)
    after = np.minimum.accumulate(limit - gain) + gain
    before = np.minimum.accumulate((limit + gain)[::-1])[::-1] - gain
    return np.r_[0, np.cumsum(lengths / np.sqrt(np.minimum(before, after)))]
