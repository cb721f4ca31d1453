"""Who comes into the hall and when: the steady flow of visitors, and those whom a hardship calls for."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from random import Random

import numpy as np

from installation.simulator import bodies
from installation.simulator.bodies import Body
from installation.simulator.scenarios import LONG_STAND, UPSET, Scenario
from installation.simulator.walks import Planner, Walk

HEAD_START = 30.0  # of the visitors who are there in the first frame
DRAWING_INTERVAL = (35.0, 70.0)
DOOR_CAPACITY = 15  # a larger crowd needs wider doors
FOR_EVER = 1e9


@dataclass(frozen=True, eq=False)
class Role:
    start: float
    walk: Walk
    body: Body

    def walk_until(self, t: float) -> complex:
        return complex(np.interp(t - self.start, self.walk.t, self.walk.places))

    def over(self, t: float) -> bool:
        return t - self.start > self.walk.t[-1]

    def gives_way(self, t: float) -> float:
        """How readily, from 0 to 1. Others walk round someone who is drawing."""
        if self.body.kind != "person":
            return 0.0
        drawing = self.walk.drawing
        return 0.05 if drawing and drawing[0] - 2 < t - self.start < drawing[1] else 1.0


def roles(scenario: Scenario, seed: int) -> Iterator[Role]:
    """In order of their start, and endless if the scenario has a crowd."""
    parts = (_visitors, _artists, _extras)
    return merge(*(part(scenario, Random(f"{seed} {part.__name__}")) for part in parts), key=lambda role: role.start)


def _visitors(scenario: Scenario, random: Random) -> Iterator[Role]:
    planner = Planner(scenario.hall, random, spread=min(max(scenario.crowd / DOOR_CAPACITY, 1), 6))
    t = -HEAD_START if scenario.cast == "early_birds" else 0.0
    while scenario.crowd:
        stay = 0.0
        for walk in planner.party():
            yield Role(t, walk, bodies.person(random, scenario.white))
            stay += np.ptp(walk.t[scenario.hall.holds(walk.places)])
        # By Little's law, spacing parties by the time that they spend in the hall keeps the crowd at its size.
        t += stay / scenario.crowd * random.uniform(0.4, 1.6)


def _artists(scenario: Scenario, random: Random) -> Iterator[Role]:
    planner = Planner(scenario.hall, random)
    t, walk = 0.5, planner.drawing("heart", scenario.hall.centre + 0.2 - 0.4j, across=4.8)
    while scenario.drawings:
        yield Role(t, walk, bodies.person(random, scenario.white))
        t, walk = t + random.uniform(*DRAWING_INTERVAL), planner.drawing()


def _extras(scenario: Scenario, random: Random) -> Iterator[Role]:
    def someone(start: float, walk: Walk) -> Role:
        return Role(start, walk, bodies.person(random, scenario.white))

    match scenario.cast:
        case "standers":
            planner = Planner(scenario.hall, random)
            walks = planner.talk(6 + 3.2j, LONG_STAND, people=1) + planner.talk(14.5 + 7.5j, LONG_STAND, people=2)
            yield from (someone(0, walk) for walk in walks)
        case "early_birds":
            yield someone(0, _script((0, 8 + 3j), (3, 8 + 3j), (9, 6.4 - 4j)))
        case "moved_table":
            stops = (0, 7 + 4j), (UPSET, 7 + 4j), (UPSET + 1e-6, 10 + 4j), (FOR_EVER, 10 + 4j)
            yield Role(0, _script(*stops), bodies.table())
        case "pushed_table":
            stops = (0, 7 + 4j), (UPSET, 7 + 4j), (UPSET + 5, 10 + 4j), (FOR_EVER, 10 + 4j)
            yield Role(0, _script(*stops), bodies.table())
            pushing = (0, -4 + 8.6j), (3, 8.6j), (9, 6.15 + 4j), (10, 6.15 + 4j), (15, 9.15 + 4j), (16, 9.15 + 4j)
            yield someone(UPSET - 10, _script(*pushing, (19, 9 + 7j), (23, 12.4 + 11j), (26, 12.4 + 15j)))
        case "cleaning_machine":
            lanes = [complex(x, y) for y in np.arange(2.0, 10, 1.6) for x in (2, 18)]
            corners = np.array([-4 + 1.6j, *(lanes[k ^ (k >> 1 & 1)] for k in range(len(lanes))), 24 + 9.9j])
            times = np.r_[0, np.cumsum(np.abs(np.diff(corners)))] / 0.7
            yield Role(0, Walk(times, corners), bodies.machine())


def _script(*stops: tuple[float, complex]) -> Walk:
    times, places = zip(*stops, strict=True)
    return Walk(np.array(times, float), np.array(places, complex))
