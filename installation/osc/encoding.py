"""What other programs are told about the visitors: TUIO 1.1, Augmenta OSC v2 and recognised drawings, as datagrams."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from installation.model import Drawing

TUIO_CURSOR = "/tuio/2Dcur"
PACKET_BYTES = 1472  # what one Ethernet frame carries; a larger datagram is lost whenever any part of it is
MOST_PER_BUNDLE = 22  # as TUIO's own servers send
BODY_WIDTH, BODY_HEIGHT = 0.5, 1.7  # Augmenta wants a box; the camera does not measure one, so everyone gets this
STANDING_SPEED = 0.2  # slower than this, the direction of movement is noise, and the last heading is kept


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


class Encoder(Protocol):
    """One receiver's protocol. It tells the difference from the last snapshot, so skipped frames lose no departure."""

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]: ...

    def keep_alive(self) -> list[bytes]: ...


class TuioEncoder:
    """Each visitor is a 2D cursor."""

    def __init__(self) -> None:
        self._t = 0.0
        self._speeds: dict[int, float] = {}
        self._cursors: list[OscMessage] = []

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]:
        speeds = {person.id: math.hypot(person.vx, person.vy) for person in snapshot.people}
        elapsed = snapshot.t - self._t if snapshot.t > self._t else math.inf
        self._cursors = []
        for id_, _, x, y, vx, vy in snapshot.people:
            acceleration = (speeds[id_] - self._speeds.get(id_, speeds[id_])) / elapsed
            self._cursors.append(_message(TUIO_CURSOR, "ifffff", (id_, x, y, vx, vy, acceleration), "set"))
        self._t, self._speeds = snapshot.t, speeds
        return self._state(number)

    def keep_alive(self) -> list[bytes]:
        return self._state(-1)

    def _state(self, number: int) -> list[bytes]:
        source = _message(TUIO_CURSOR, "", (), "source", "leave-a-trace")
        alive = _message(TUIO_CURSOR, "i" * len(self._speeds), self._speeds, "alive")
        end = _message(TUIO_CURSOR, "i", [number], "fseq")
        return _bundles(self._cursors, [source, alive], [end])


class AugmentaEncoder:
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

        messages = [_message("/scene", "iiff", (number, len(objects), width, height))]
        messages += [_message(f"/object/{event}", "iii" + "f" * 12, (number, *values)) for event, values in events]
        return _bundles(messages)

    def keep_alive(self) -> list[bytes]:
        return []


class DrawingsEncoder:
    """One message for each drawing, when it is recognised."""

    def encode(self, snapshot: Snapshot, number: int) -> list[bytes]:
        return [
            _message(
                "/drawing", "iffff", (artist.id, artist.x, artist.y, drawing.t_end - drawing.t_start, drawing.score)
            ).dgram
            for artist, drawing in snapshot.drawings
        ]

    def keep_alive(self) -> list[bytes]:
        return []


def _message(address: str, tags: str, numbers: Iterable[float], *words: str) -> OscMessage:
    """The words, then the numbers."""
    builder = OscMessageBuilder(address)
    values: list[str | float] = [*words, *numbers]
    for value, tag in zip(values, "s" * len(words) + tags, strict=True):
        builder.add_arg(value, tag)
    return builder.build()


def _bundles(
    messages: list[OscMessage], before: Sequence[OscMessage] = (), after: Sequence[OscMessage] = ()
) -> list[bytes]:
    """The messages in as few packets as hold them, each with those `before` and `after`."""
    room = PACKET_BYTES - len(_bundle([*before, *after]))
    largest = max((message.size for message in messages), default=0) + 4  # and its length
    each = min(room // largest, MOST_PER_BUNDLE) if room >= largest else MOST_PER_BUNDLE
    return [_bundle([*before, *messages[first : first + each], *after]) for first in range(0, len(messages) or 1, each)]


def _bundle(messages: Iterable[OscMessage]) -> bytes:
    builder = OscBundleBuilder(IMMEDIATELY)
    for message in messages:
        builder.add_content(message)
    return builder.build().dgram
