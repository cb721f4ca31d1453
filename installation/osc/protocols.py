"""What other programs are told about the visitors: TUIO 1.1, Augmenta OSC v2 and recognised drawings, as datagrams."""

import itertools
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

from pythonosc.parsing import osc_types

from installation.model import Drawing

BUNDLE_HEADER = b"#bundle\0" + osc_types.write_date(osc_types.IMMEDIATELY)
CURSORS_PER_BUNDLE = 22  # as many as TUIO's own servers fit into an Ethernet packet
OBJECTS_PER_BUNDLE = 12  # likewise, for Augmenta's longer messages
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
class Crowd:
    """Everyone on the floor in one frame."""

    t: float = 0.0
    size: tuple[float, float] = (1.0, 1.0)  # of the floor, in metres
    people: Sequence[Person] = ()  # in order of arrival
    drawings: Sequence[tuple[Person, Drawing]] = ()  # those recognised in this frame


class Dialect(Protocol):
    """One receiver's protocol. It tells the difference from the last crowd, so skipped frames lose no departure."""

    def frame(self, crowd: Crowd, number: int) -> list[bytes]: ...

    def keep_alive(self) -> list[bytes]: ...


class Tuio:
    """Each visitor is a 2D cursor."""

    ADDRESS = "/tuio/2Dcur"

    def __init__(self) -> None:
        self._t = 0.0
        self._speeds: dict[int, float] = {}
        self._cursors: list[bytes] = []

    def frame(self, crowd: Crowd, number: int) -> list[bytes]:
        speeds = {person.id: math.hypot(person.vx, person.vy) for person in crowd.people}
        elapsed = crowd.t - self._t if crowd.t > self._t else math.inf
        self._cursors = []
        for id_, _, x, y, vx, vy in crowd.people:
            acceleration = (speeds[id_] - self._speeds.get(id_, speeds[id_])) / elapsed
            self._cursors.append(_message(self.ADDRESS, "ifffff", (id_, x, y, vx, vy, acceleration), "set"))
        self._t, self._speeds = crowd.t, speeds
        return self._bundles(number)

    def keep_alive(self) -> list[bytes]:
        return self._bundles(-1)

    def _bundles(self, number: int) -> list[bytes]:
        source = _message(self.ADDRESS, "", (), "source", "leave-a-trace")
        alive = _message(self.ADDRESS, "i" * len(self._speeds), self._speeds, "alive")
        end = _message(self.ADDRESS, "i", [number], "fseq")
        batches = _batches(self._cursors, CURSORS_PER_BUNDLE) or [[]]
        return [_bundle([source, alive, *cursors, end]) for cursors in batches]


class Augmenta:
    """Each visitor is an object that enters, is updated and leaves."""

    def __init__(self) -> None:
        self._objects: dict[int, tuple[float, ...]] = {}
        self._headings: dict[int, float] = {}

    def frame(self, crowd: Crowd, number: int) -> list[bytes]:
        width, height = crowd.size
        box = (BODY_WIDTH / width, BODY_WIDTH / height, 0.0, BODY_HEIGHT)
        objects: dict[int, tuple[float, ...]] = {}
        headings = {}
        for order, (id_, age, x, y, vx, vy) in enumerate(crowd.people):
            right, up = vx * width, -vy * height  # headings turn anticlockwise from the right
            walking = math.hypot(right, up) > STANDING_SPEED
            headings[id_] = math.degrees(math.atan2(up, right)) % 360 if walking else self._headings.get(id_, 0.0)
            objects[id_] = (id_, order, age, x, y, vx, vy, headings[id_], x, y, *box)
        events = [("leave", values) for id_, values in self._objects.items() if id_ not in objects]
        events += [("update" if id_ in self._objects else "enter", values) for id_, values in objects.items()]
        self._objects, self._headings = objects, headings

        messages = [_message("/scene", "iiff", (number, len(objects), width, height))]
        messages += [_message(f"/object/{event}", "iii" + "f" * 12, (number, *values)) for event, values in events]
        return [_bundle(batch) for batch in _batches(messages, OBJECTS_PER_BUNDLE)]

    def keep_alive(self) -> list[bytes]:
        return []


class Drawings:
    """One message for each drawing, when it is recognised."""

    def frame(self, crowd: Crowd, number: int) -> list[bytes]:
        return [
            _message(
                "/drawing", "iffff", (artist.id, artist.x, artist.y, drawing.t_end - drawing.t_start, drawing.score)
            )
            for artist, drawing in crowd.drawings
        ]

    def keep_alive(self) -> list[bytes]:
        return []


def _message(address: str, tags: str, numbers: Iterable[float], *words: str) -> bytes:
    """An OSC message: the words, then the numbers. python-osc's builders parse all that they build, which is slow."""
    return _opening(address, tags, words) + struct.pack(f">{tags}", *numbers)


@lru_cache(maxsize=64)
def _opening(address: str, tags: str, words: tuple[str, ...]) -> bytes:
    return b"".join(map(osc_types.write_string, [address, f",{'s' * len(words)}{tags}", *words]))


def _bundle(messages: Iterable[bytes]) -> bytes:
    sized = ((len(message).to_bytes(4, "big"), message) for message in messages)
    return BUNDLE_HEADER + b"".join(itertools.chain.from_iterable(sized))


def _batches(messages: list[bytes], size: int) -> list[list[bytes]]:
    return [messages[first : first + size] for first in range(0, len(messages), size)]
