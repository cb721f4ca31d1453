"""Where another system's tracker says that people are, from its TUIO 1.1 or Augmenta OSC v2 datagrams.

UDP loses, delays and repeats packets, and senders use their ids again. So a late frame is refused, and each person gets
a number of ours, which ends as soon as there is doubt that the sender still means the same person.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from pythonosc import osc_message
from pythonosc.parsing import osc_types

from installation.osc.encoding import BUNDLE_HEADER, TUIO_CURSOR

RESTART_SECONDS = 0.5  # a sender whose frames have all been old for this long has begun to count anew
FORGET_SECONDS = 2.0  # a silence that outlasts TUIO's keep-alives; ids may mean other people after it
UNMENTIONED_SECONDS = 0.5  # Augmenta tells of everyone in every frame, so this person's farewell was lost
MOST_PEOPLE = 1000
BEYOND_EDGE = 1.0  # places run from 0 to 1; one much further out is in pixels or metres, or is noise
_PLAIN_MESSAGE = re.compile(rb"/[^\0]*\0+,[ifdhsTF]*\0")

Message = tuple[str, list[Any]]


class Unusable(Exception):
    """A datagram that is malformed, late, or from a second sender. It has changed nothing."""


@dataclass
class _RemotePerson:
    number: int
    xy: tuple[float, float]
    mentioned: float
    frame: int = 0
    age: float = 0.0


class Decoder(ABC):
    def __init__(self) -> None:
        self._people: dict[int, _RemotePerson] = {}  # by the sender's ids
        self._numbers = count(1)
        self._sender: object = None
        self._frame = -1
        self._heard = -math.inf

    @property
    def places(self) -> dict[int, tuple[float, float]]:
        """Everyone's place from 0 to 1, by numbers that are never used again."""
        return {person.number: person.xy for person in self._people.values()}

    def hear(self, datagram: bytes, host: str, now: float) -> bool:
        """Take in a datagram, and return whether it told of people or of their absence."""
        try:
            return self._hear(list(_messages(datagram)), host, now)
        except (osc_message.ParseError, osc_types.ParseError, ValueError, RecursionError) as error:
            raise Unusable(f"malformed: {error}") from None

    @abstractmethod
    def _hear(self, messages: list[Message], host: str, now: float) -> bool:
        """Checks all the messages before it acts on any."""

    def _begin_frame(self, sender: object, frame: int, now: float) -> None:
        """The same number again is the rest of a split frame, or a repeat, which does no harm."""
        follows = sender == self._sender and frame >= self._frame
        if not follows and now - self._heard < RESTART_SECONDS:
            raise Unusable("late, or from a second sender")
        if not follows or now - self._heard > FORGET_SECONDS:
            self._people.clear()
        self._sender, self._frame, self._heard = sender, frame, now

    def _place(self, id: int, xy: tuple[float, float], now: float) -> _RemotePerson | None:
        if id not in self._people and len(self._people) < MOST_PEOPLE:
            self._people[id] = _RemotePerson(next(self._numbers), xy, now)
        if person := self._people.get(id):
            person.xy, person.mentioned = xy, now
        return person


class TuioDecoder(Decoder):
    """People are 2D cursors. Those who have not moved are only listed as alive."""

    def __init__(self) -> None:
        super().__init__()
        self._numbered = -math.inf  # when a frame last had a number

    def _hear(self, messages: list[Message], host: str, now: float) -> bool:
        source, frame, alive, places = None, -1, None, {}
        cursors = [arguments for address, arguments in messages if address == TUIO_CURSOR]
        for arguments in cursors:
            match arguments:
                case ["source", str(name)]:
                    source = name
                case ["alive", *ids] if all(isinstance(id, int) for id in ids):
                    alive = set(ids)
                case ["set", int(id), x, y, *_]:
                    places[id] = _place_of(x, y)
                case ["fseq", int(number)]:
                    frame = number
                case _:
                    raise ValueError("an unknown TUIO message")
        if alive is None and not places:
            return False
        # Frame -1 repeats the state, perhaps late. Yet some senders give every frame that number.
        if frame < 0 and now - self._numbered < RESTART_SECONDS:
            return False
        self._begin_frame((host, source), self._frame if frame < 0 else frame, now)
        self._numbered = now if frame >= 0 else self._numbered
        for id, xy in places.items():
            self._place(id, xy, now)
        if alive is not None:
            self._people = {id: person for id, person in self._people.items() if id in alive}
        return True


class AugmentaDecoder(Decoder):
    def _hear(self, messages: list[Message], host: str, now: float) -> bool:
        frames, events = [], []
        for address, arguments in messages:
            match address.strip("/").split("/"), arguments:
                case ["scene"], [int(frame), *_]:
                    frames.append(frame)
                case ["object", "enter" | "update" | "leave" as event], [int(frame), int(id), _, age, x, y, *_]:
                    frames.append(frame)
                    events.append((event, frame, id, _number(age), _place_of(x, y)))
                case ((["scene"] | ["object", "enter" | "update" | "leave"]), _):
                    raise ValueError("an Augmenta message of another version")
        if not frames:
            return False
        self._begin_frame(host, max(frames), now)
        self._people = {id: each for id, each in self._people.items() if now - each.mentioned < UNMENTIONED_SECONDS}
        for event, frame, id, age, xy in events:
            known = self._people.get(id)
            if known and (event == "leave" or age < known.age or (event == "enter" and frame > known.frame)):
                del self._people[id]
            if event != "leave" and (person := self._place(id, xy, now)):
                person.frame, person.age = frame, age
        return True


def _messages(datagram: bytes) -> Iterator[Message]:
    """python-osc's own bundle reader never ends on a negative size, and logs each thing that it does not know."""
    if not datagram.startswith(b"#bundle\0"):
        if _PLAIN_MESSAGE.match(datagram):
            message = osc_message.OscMessage(datagram)
            yield message.address, message.params
        elif not datagram.startswith(b"/"):
            raise ValueError("no OSC")
        return
    start = len(BUNDLE_HEADER)
    while start < len(datagram):
        size, start = osc_types.get_int(datagram, start)
        if not 0 < size <= len(datagram) - start:
            raise ValueError("a bundle that is cut short")
        yield from _messages(datagram[start : start + size])
        start += size


def _number(value: object) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError("a value that is no number")
    return value


def _place_of(x: object, y: object) -> tuple[float, float]:
    xy = _number(x), _number(y)
    if not all(-BEYOND_EDGE <= each <= 1 + BEYOND_EDGE for each in xy):
        raise ValueError("a place that does not run from 0 to 1")
    return xy
