"""The thread that listens to another system's tracker, at a source such as tuio://127.0.0.1:3333."""

import math
import queue
import socket
import threading
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

import numpy as np

from installation import clock
from installation.errors import Problem
from installation.model import Floats
from installation.osc.decoding import AugmentaDecoder, Decoder, TuioDecoder, Unusable
from installation.ragged import Indices

PROTOCOLS: dict[str, tuple[type[Decoder], int]] = {"tuio": (TuioDecoder, 3333), "augmenta": (AugmentaDecoder, 12000)}
MOST_PACKETS, MOST_BYTES = 5000, 1_000_000  # each second; 200 people at 40 Hz in bundles need less
FLOOD_WINDOW = 0.2  # short, so that a new sender soon gets through a flood
GATHER_SECONDS = 0.005  # the packets of one frame come together
SHORTEST_STEP = 1 / 40  # people are not worth tracking more often
SILENCE_SECONDS = 3.0
IDLE_SECONDS = 0.25
RETRY_SECONDS = 1.0
WAITING_REPORTS = 64
LARGEST_DATAGRAM = 65_535


@dataclass(frozen=True, eq=False)
class RemotePositions:
    """Everyone whom the other tracker sees."""

    t: float  # since listening began
    received: float  # by `clock.steady`
    ids: Indices  # never used again for another person, as far as the packets can tell
    xy: Floats  # from 0 to 1


@dataclass
class _Allowance:
    """What has come since the latest window began."""

    since: float = -math.inf
    packets: int = 0
    size: int = 0

    def spend(self, datagram: bytes, now: float) -> None:
        if now - self.since > FLOOD_WINDOW:
            self.since, self.packets, self.size = now, 0, 0
        self.packets, self.size = self.packets + 1, self.size + len(datagram)
        if self.packets > MOST_PACKETS * FLOOD_WINDOW or self.size > MOST_BYTES * FLOOD_WINDOW:
            raise Unusable("a flood")


def listening_address(source: str) -> tuple[str, int]:
    try:
        parts = urlsplit(source)
        if parts.hostname and not parts.path.strip("/") and parts.port != 0:
            return parts.hostname, parts.port or PROTOCOLS[parts.scheme][1]
    except ValueError:
        pass
    raise Problem(f"'{source}' names no address to listen at. Write it like tuio://127.0.0.1:3333.")


class Receiver:
    """Listens from now until `close`, and is used as a camera's `Capture` is. `arrived` is set with each report."""

    finished = False

    def __init__(self, source: str, arrived: threading.Event | None = None) -> None:
        self.origin = self.progress = clock.steady()
        self.dropped = 0  # packets that were malformed, late or part of a flood
        self._name, self._address = source, listening_address(source)
        self._decoder = PROTOCOLS[urlsplit(source).scheme][0]()
        self._arrived = arrived or threading.Event()
        self._reports: queue.Queue[RemotePositions] = queue.Queue(WAITING_REPORTS)
        self._closing = threading.Event()
        self._heard = self.origin
        self._refused, self._refusal = -math.inf, ""
        self._sender: tuple[str, int] | None = None  # the host and port from which people were last told of
        self._for_sender, self._for_others = _Allowance(), _Allowance()  # so that their flood costs it nothing
        self._problem: Problem | None = None
        self._thread = threading.Thread(target=self._run, args=(self._bind(),), name="receiver", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        if self._problem:
            return str(self._problem)
        if (now := clock.steady()) - self._heard < SILENCE_SECONDS:
            return None
        if now - self._refused < SILENCE_SECONDS:
            return f"The packets at {self._name} cannot be used ({self._refusal}). Check the sender's protocol."
        return f"No tracker is heard at {self._name}. Check that it runs, and that it sends to this address."

    def wait_until_open(self, timeout: float | None = None) -> bool:
        """Raises the reason if the address cannot be had."""
        if self._problem:
            raise self._problem
        return True

    def take(self, timeout: float | None = None) -> RemotePositions | None:
        try:
            return self._reports.get(timeout=timeout)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2 * IDLE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _bind(self) -> socket.socket | None:
        listener = socket.socket(socket.AF_INET6 if ":" in self._address[0] else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, MOST_BYTES)
            listener.bind(self._address)
        except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
            listener.close()
            advice = "Name one of this machine's own addresses, and a port that no other program uses."
            self._problem = Problem(f"Cannot listen at {self._name} ({error}). {advice}")
            return None
        self._problem = None
        return listener

    def _run(self, listener: socket.socket | None) -> None:
        while listener is None:
            self.progress = clock.steady()
            if self._closing.wait(RETRY_SECONDS):
                return
            listener = self._bind()
        with listener:
            self._listen(listener)

    def _listen(self, listener: socket.socket) -> None:
        reported, due = -math.inf, math.inf
        while not self._closing.is_set():
            self.progress = clock.steady()
            if self.progress >= due:
                self._report()
                reported, due = self.progress, math.inf
            listener.settimeout(min(due - self.progress, IDLE_SECONDS))
            try:
                datagram, (host, port, *_) = listener.recvfrom(LARGEST_DATAGRAM)
            except TimeoutError:
                continue
            if self._hear(datagram, (host, port), clock.steady()):
                due = min(due, max(self._heard + GATHER_SECONDS, reported + SHORTEST_STEP))

    def _hear(self, datagram: bytes, sender: tuple[str, int], now: float) -> bool:
        try:
            (self._for_sender if sender == self._sender else self._for_others).spend(datagram, now)
            if told := self._decoder.hear(datagram, sender[0], now):
                self._sender, self._heard = sender, now
            return told
        except Unusable as refusal:
            self.dropped += 1
            self._refused, self._refusal = now, str(refusal)[:80]
            return False

    def _report(self) -> None:
        places = self._decoder.places
        ids, xy = np.array(list(places), np.intp), np.array(list(places.values()), float).reshape(-1, 2)
        if self._reports.full():
            self.take(0)
        self._reports.put(RemotePositions(self._heard - self.origin, self._heard, ids, xy))
        self._arrived.set()
