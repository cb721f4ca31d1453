"""What other programs are told about the visitors: TUIO 1.1, Augmenta OSC v2 and recognised drawings, as datagrams."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pythonosc.parsing.osc_types import IMMEDIATELY, write_date, write_float, write_int, write_string

from installation.model import Drawing

TUIO_CURSOR = "/tuio/2Dcur"
PACKET_BYTES = 1472  # what one Ethernet frame carries; a larger datagram is lost whenever any part of it is
MOST_PER_BUNDLE = 22  # as TUIO's own servers send
BODY_WIDTH, BODY_HEIGHT = 0.5, 1.7  # Augmenta wants a box; the camera does not measure one, so everyone gets this
STANDING_SPEED = 0.2  # slower than this, the direction of movement is noise, and the last heading is kept
BUNDLE_HEADER = write_string("#bundle") + write_date(IMMEDIATELY)
_WRITERS: dict[str, Callable[[Any], bytes]] = {"s": write_string, "i": write_int, "f": write_float}


class Person(NamedTuple):
    """A visitor on a floor that runs from 0 to 1 each way, from its top left corner."""

    id: int
    age: float
    x: float
    y: float
    vx: float
    vy: float


@dataclass(frozen=True)
class Snapshot:
    """Everyone on the floor in one frame."""

    t: float = 0.0
    size: tuple[float, float] = (1.0, 1.0)  # of the floor, in metres
    people: Sequence[Person] = ()  # in order of arrival
    drawings: Sequence[tuple[Person, Drawing]] = ()  # those recognised in this frame


class Encoder(ABC):
    """One receiver's protocol. It tells the difference from the last snapshot, so skipped frames lose no departure."""

    @abstractmethod
    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]: ...

    def keep_alive(self) -> list[bytes]:
        return []


class TuioEncoder(Encoder):
    """Each visitor is a 2D cursor."""

    def __init__(self) -> None:
        self._t = 0.0
        self._speeds: dict[int, float] = {}
        self._cursors: list[bytes] = []

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]:
        speeds = {person.id: math.hypot(person.vx, person.vy) for person in snapshot.people}
        elapsed = snapshot.t - self._t if snapshot.t > self._t else math.inf
        self._cursors = []
        for id_, _, x, y, vx, vy in snapshot.people:
            acceleration = (speeds[id_] - self._speeds.get(id_, speeds[id_])) / elapsed
            self._cursors.append(_message(TUIO_CURSOR, "sifffff", "set", id_, x, y, vx, vy, acceleration))
        self._t, self._speeds = snapshot.t, speeds
        return self._state(number)

    def keep_alive(self) -> list[bytes]:
        return self._state(-1)

    def _state(self, number: int) -> list[bytes]:
        source = _message(TUIO_CURSOR, "ss", "source", "leave-a-trace")
        alive = _message(TUIO_CURSOR, "s" + "i" * len(self._speeds), "alive", *self._speeds)
        end = _message(TUIO_CURSOR, "si", "fseq", number)
        return _bundles(self._cursors, [source, alive], [end])


class AugmentaEncoder(Encoder):
    """Each visitor is an object that enters, is updated and leaves."""

    def __init__(self) -> None:
        self._objects: dict[int, tuple[float, ...]] = {}
        self._headings: dict[int, float] = {}

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]:
        width, height = snapshot.size
        box = (BODY_WIDTH / width, BODY_WIDTH / height, 0.0, BODY_HEIGHT)
        objects: dict[int, tuple[float, ...]] = {}
        headings = {}
        for order, (id_, age, x, y, vx, vy) in enumerate(snapshot.people):
            right, up = vx * width, -vy * height  # headings turn anticlockwise from the right
            walking = math.hypot(right, up) > STANDING_SPEED
            headings[id_] = math.degrees(math.atan2(up, right)) % 360 if walking else self._headings.get(id_, 0.0)
            objects[id_] = (id_, order, age, x, y, vx, vy, headings[id_], x, y, *box)
        events = [("leave", values) for id_, values in self._objects.items() if id_ not in objects]
        events += [("update" if id_ in self._objects else "enter", values) for id_, values in objects.items()]
        self._objects, self._headings = objects, headings

        messages = [_message("/scene", "iiff", number, len(objects), width, height)]
        messages += [_message(f"/object/{event}", "iii" + "f" * 12, number, *values) for event, values in events]
        return _bundles(messages)


class DrawingsEncoder(Encoder):
    """One message for each drawing, when it is recognised."""

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]:
        return [
            _message("/drawing", "iffff", artist.id, artist.x, artist.y, drawing.t_end - drawing.t_start, drawing.score)
            for artist, drawing in snapshot.drawings
        ]


def _message(address: str, tags: str, *values: str | float) -> bytes:
    """From python-osc's writers. Its builders parse all that they have built, which takes most of their time."""
    arguments = [_WRITERS[tag](value) for tag, value in zip(tags, values, strict=True)]
    return b"".join([write_string(address), write_string("," + tags), *arguments])


def _bundles(messages: list[bytes], before: Sequence[bytes] = (), after: Sequence[bytes] = ()) -> list[bytes]:
    """The messages in as few packets as hold them, each with those `before` and `after`."""
    room = PACKET_BYTES - len(_bundle([*before, *after]))
    largest = max(map(len, messages), default=0) + 4  # and its length
    each = min(room // largest, MOST_PER_BUNDLE) if room >= largest else MOST_PER_BUNDLE
    return [_bundle([*before, *messages[first : first + each], *after]) for first in range(0, len(messages) or 1, each)]


def _bundle(messages: list[bytes]) -> bytes:
    return BUNDLE_HEADER + b"".join(write_int(len(message)) + message for message in messages)
