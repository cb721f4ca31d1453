"""Live outputs over UDP. Each receiver has a thread of its own, so no name look-up or network holds up the wall."""

import logging
import socket
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from installation import clock
from installation.config import OutputSettings
from installation.model import Drawing, Floor, Step, Visitor
from installation.osc.encoding import AugmentaEncoder, DrawingsEncoder, Encoder, Person, Snapshot, TuioEncoder

log = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 1.0
SILENCE_SECONDS = 3.0  # with no frame for this long the camera is lost, and everyone is reported gone
LOOK_UP_SECONDS = 30.0  # a receiver known by name may come up later, or move to another address
WAITING_FRAMES = 64  # older frames are of no use to a receiver that could not be reached in time
FAREWELL_SECONDS = 0.5
LARGEST_INT = 2**31 - 1  # OSC's; frame numbers reach it in the wall's fifth year

Recognised = Sequence[tuple[int, Drawing]]


class Broadcast:
    """Tells the receivers that the site names where everyone is. No method blocks or raises."""

    def __init__(self, settings: OutputSettings) -> None:
        wanted: list[tuple[str, tuple[str, int] | None, Encoder]] = [
            ("tuio", settings.tuio, TuioEncoder()),
            ("augmenta", settings.augmenta, AugmentaEncoder()),
            ("drawings", settings.drawings, DrawingsEncoder()),
        ]
        self._senders = [_Sender(name, address, encoder) for name, address, encoder in wanted if address]
        self._present: dict[int, Visitor] = {}

    def send(self, step: Step, floor: Floor | None, recognised: Recognised = ()) -> None:
        """Pass on one frame. `recognised` holds the drawings that are new in it, each with its track's id."""
        if not self._senders or floor is None:
            return
        # A verdict can come with the end of its track, so the last frame's visitors are still looked up.
        present = {visitor.id: visitor for visitor in step.visitors}
        known, self._present = self._present | present, present
        artists = [(known[id_], drawing) for id_, drawing in recognised if id_ in known]
        visitors = sorted(present.values(), key=lambda visitor: (visitor.since, visitor.id))
        size, people = _in_unit_square([*visitors, *(artist for artist, _ in artists)], floor, step.t)
        drawings = [(person, drawing) for person, (_, drawing) in zip(people[len(visitors) :], artists, strict=True)]
        snapshot = Snapshot(step.t, size, people[: len(visitors)], drawings)
        for sender in self._senders:
            sender.post(snapshot)

    def close(self) -> None:
        """Tell the receivers that everyone has left."""
        for sender in self._senders:
            sender.post(None)
        deadline = clock.steady() + FAREWELL_SECONDS
        for sender in self._senders:
            sender.join(max(deadline - clock.steady(), 0))
        self._senders = []


def _in_unit_square(visitors: Sequence[Visitor], floor: Floor, t: float) -> tuple[tuple[float, float], list[Person]]:
    """The size of the floor's bounds as the camera sees them, and the visitors within those bounds."""
    outline = floor.as_seen(floor.outline)
    corner, size = outline.min(axis=0), np.ptp(outline, axis=0)
    motion = np.reshape([(*visitor.xy, *visitor.velocity) for visitor in visitors], (-1, 4))
    places = ((floor.as_seen(motion[:, :2]) - corner) / size).clip(0, 1)
    rows = np.hstack([places, floor.as_seen(motion[:, 2:]) / size]).tolist()
    people = [Person(v.id & LARGEST_INT, max(t - v.since, 0), *row) for v, row in zip(visitors, rows, strict=True)]
    return (float(size[0]), float(size[1])), people


class _Sender(threading.Thread):
    def __init__(self, name: str, address: tuple[str, int], encoder: Encoder) -> None:
        super().__init__(name=name, daemon=True)
        self._encoder = encoder
        self._link = _Link(name, address)
        self._waiting: deque[Snapshot | None] = deque(maxlen=WAITING_FRAMES)
        self._posted = threading.Event()
        self._frames = 0
        self.start()

    def post(self, snapshot: Snapshot | None) -> None:
        """Queue a frame, or None for the end."""
        self._waiting.append(snapshot)
        self._posted.set()

    def run(self) -> None:
        latest = Snapshot()
        heard = kept_alive = clock.steady()
        while True:
            self._posted.wait(kept_alive + KEEP_ALIVE_SECONDS - clock.steady())
            self._posted.clear()
            while self._waiting:
                if (snapshot := self._waiting.popleft()) is None:
                    self._tell(replace(latest, people=(), drawings=()))
                    self._link.close()
                    return
                latest, heard = self._tell(snapshot), clock.steady()
            if latest.people and clock.steady() > heard + SILENCE_SECONDS:
                latest = self._tell(replace(latest, people=(), drawings=()))
            if clock.steady() >= kept_alive + KEEP_ALIVE_SECONDS:
                self._link.send(self._encoder.keep_alive())
                kept_alive = clock.steady()

    def _tell(self, snapshot: Snapshot) -> Snapshot:
        self._frames = self._frames % LARGEST_INT + 1
        self._link.send(self._encoder.encode(snapshot, self._frames))
        return snapshot


class _Link:
    """The way to one receiver. What cannot be sent is dropped, and the fault is logged once."""

    def __init__(self, name: str, address: tuple[str, int]) -> None:
        self._name, self._address = name, address
        self._route: tuple[socket.socket, Any] | None = None
        self._next_look_up = clock.steady()
        self._failing = False

    def send(self, datagrams: list[bytes]) -> None:
        try:
            if clock.steady() >= self._next_look_up:
                self._next_look_up = clock.steady() + LOOK_UP_SECONDS
                self._look_up()
            if self._route:
                for datagram in datagrams:
                    self._route[0].sendto(datagram, self._route[1])
                    self._failing = False
        except (OSError, UnicodeError) as error:
            if not self._failing:
                advice = "Check the address in the site file, and the network. The wall keeps trying."
                log.warning("outputs.%s cannot send to %s:%d (%s). %s", self._name, *self._address, error, advice)
            self._failing = True

    def close(self) -> None:
        if self._route:
            self._route[0].close()
            self._route = None

    def _look_up(self) -> None:
        found = socket.getaddrinfo(*self._address, type=socket.SOCK_DGRAM)
        # Most receivers listen on IPv4 only, also when their name, such as localhost, has both kinds of address.
        family, kind, _, _, target = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        self.close()
        self._route = socket.socket(family, kind), target
        self._route[0].setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)  # one address can reach a whole room
