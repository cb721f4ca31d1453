"""Where everyone really is: they follow their plans, step round each other, and swing their arms and legs."""

import math
from collections.abc import Iterator
from itertools import count
from random import Random

import numpy as np

from installation.model import Floats, Points
from installation.simulator import bodies
from installation.simulator.cast import Role, roles
from installation.simulator.puppet import PointerPath, Puppet
from installation.simulator.scenarios import Scenario

STEP = 1 / 15  # of the simulation, whatever the frame rate, so that every camera films the same crowd
NOTICE = 3.5  # people heed those within this distance
FORESIGHT = 2.0  # and look this far ahead for a collision
REACTION = 0.15
RETURN = 1.5  # how long a sidestep takes to die away
FASTEST_SIDESTEP = 1.1
STRIDE = 1.4  # two steps
SWAY = 0.035  # of the trunk, from foot to foot
USUAL_PACE = 1.3

_STATE = np.dtype(
    [("id", int), ("room", float), ("gait", float)]
    + [(name, complex) for name in ("planned", "place", "velocity", "sidestep", "heading")]
)


class Crowd:
    def __init__(self, scenario: Scenario, seed: int, pointer: PointerPath | None = None) -> None:
        self.actors: list[Role | Puppet] = []
        self.state = np.zeros(0, _STATE)
        self._pointer = pointer
        self._ids = count(1)
        self._coming: Iterator[Role] = roles(scenario, seed)
        self._next = next(self._coming, None)
        self._steps = math.floor(min(self._next.start if self._next else 0, 0) / STEP) - 1
        self._t = self._steps * STEP
        self._ahead = 0.0  # of the last step, over the moment that was asked for

    def advance(self, t: float) -> None:
        while self._t < t - 1e-9:
            self._steps += 1
            now = self._steps * STEP
            self._let_in_and_out(now)
            if self.actors:
                self._move(now, STEP)
            self._t = now
        self._ahead = self._t - t

    @property
    def places(self) -> Points:
        return np.asarray(self.state["place"] - self.state["velocity"] * self._ahead)

    def posture(self) -> tuple[Points, Floats]:
        """Where each trunk is, swaying with the gait or shifting its weight, and how far the limbs have swung."""
        state = self.state
        alive = np.array([actor.body.kind == "person" for actor in self.actors], bool)
        vigour = np.minimum(np.abs(state["velocity"]) / USUAL_PACE, 1.2)
        sway = np.cos(state["gait"]) * vigour + 0.5 * np.sin(0.7 * self._t + state["id"])
        return self.places + 1j * state["heading"] * SWAY * sway * alive, np.sin(state["gait"]) * vigour

    def _let_in_and_out(self, t: float) -> None:
        staying = [not actor.over(t) for actor in self.actors]
        if not all(staying):
            self.actors = [actor for actor, stays in zip(self.actors, staying, strict=True) if stays]
            self.state = self.state[staying]
        while self._next and self._next.start <= t:
            self._add(self._next)
            self._next = next(self._coming, None)
        if self._pointer and self._pointer.points and not any(isinstance(actor, Puppet) for actor in self.actors):
            self._add(Puppet(self._pointer, bodies.person(Random(t), white=False, wardrobe="c8321e"), self._t))

    def _add(self, actor: Role | Puppet) -> None:
        number, place = next(self._ids), actor.walk_until(self._t)
        self.actors.append(actor)
        self.state = np.append(self.state, np.array((number, actor.body.room, number, place, place, 0, 0, 1), _STATE))

    def _move(self, t: float, elapsed: float) -> None:
        state = self.state
        planned = np.array([actor.walk_until(t) for actor in self.actors])
        astray = state["place"] - state["planned"]
        wanted = self._avoidance() * [actor.gives_way(t) for actor in self.actors] - astray / RETURN
        wanted /= np.maximum(np.abs(wanted) / FASTEST_SIDESTEP, 1)
        state["sidestep"] += (wanted - state["sidestep"]) * (elapsed / (REACTION + elapsed))
        state["velocity"] = (planned - state["planned"]) / elapsed + state["sidestep"]
        state["planned"] = planned
        state["place"] += state["velocity"] * elapsed
        state["gait"] += np.abs(state["velocity"]) * (elapsed * 2 * np.pi / STRIDE)
        state["heading"] = np.exp(1j * np.angle(state["heading"] + state["velocity"] * (elapsed / REACTION)))

    def _avoidance(self) -> Points:
        """For each, the velocity that would open the gap at their closest approach to everyone near."""
        place, velocity, room = self.state["place"], self.state["velocity"], self.state["room"]
        apart = np.abs(place[:, None] - place)
        one, other = np.nonzero((apart < NOTICE) & (apart > 0))
        gap, closing = place[one] - place[other], velocity[one] - velocity[other]
        when = np.clip(-(gap * closing.conj()).real / (np.abs(closing) ** 2 + 0.05), 0, FORESIGHT)
        miss = gap + closing * when
        shortfall = np.maximum(room[one] + room[other] - np.abs(miss), 0)
        push = np.zeros(len(place), complex)
        np.add.at(push, one, np.exp(1j * np.angle(miss)) * shortfall / (0.4 * when + REACTION))
        return push
