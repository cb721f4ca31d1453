"""Letting someone hear how the wall is: a heartbeat while it is well, and a message when a fault lasts.

Each has a thread of its own, so a slow receiver holds up nothing else. The addresses hold secrets, and the libraries
repeat them in their errors and logs, so neither is ever passed on.
"""

import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from installation import clock
from installation.config import Site
from installation.errors import Problem
from installation.wall.faults import Fault

if TYPE_CHECKING:
    from apprise import NotifyBase

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
HEARTBEAT_SECONDS = 60.0
ANSWER_SECONDS = 10.0
LASTING_SECONDS = 300.0  # most faults mend themselves sooner, and should wake nobody
ENDED_SECONDS = 10.0  # a fault that is back within this has not ended
RESTART_GRACE = 60.0  # after a start, some faults take this long to show again
RETRY_SECONDS = 300.0
MOST_WAITING = 50  # messages for one address that cannot be reached


def repeat(name: str, tick: Callable[[], None]) -> None:
    """Until the process ends: nothing here needs saving, and a stop must not wait for a receiver."""

    def run() -> None:
        while True:
            tick()
            clock.sleep_until(clock.steady() + TICK_SECONDS)

    threading.Thread(target=run, name=name, daemon=True).start()


class Heartbeat:
    def __init__(self) -> None:
        self.notice: Fault | None = None
        self._address: str | None = None
        self._due = -math.inf

    def tick(self, address: str | None, well: bool) -> None:
        if address != self._address:
            self._address, self._due, self.notice = address, -math.inf, None
        if not well:
            self._due = min(self._due, clock.steady() + ENDED_SECONDS)  # a monitor hears soon that it is well again
        elif address and clock.steady() >= self._due:
            self._due = clock.steady() + HEARTBEAT_SECONDS
            failure = _request(address)
            self.notice = _log_notice(self.notice, failure and f"alerts.heartbeat {failure}.")


@dataclass
class _Episode:
    """One fault, from its beginning to its end."""

    words: str
    began: float
    seen: float
    told: bool = False


class Notifier:
    def __init__(self, told: Mapping[str, str], remember: Callable[[dict[str, str]], None]) -> None:
        """`told` is what was last given to `remember`: so a fault that a restart mends still gets its last message."""
        self.notice: Fault | None = None
        self._episodes = {topic: _Episode(words, 0, RESTART_GRACE, told=True) for topic, words in told.items()}
        self._remember = remember
        self._waiting: dict[str, deque[tuple[str, str]]] = {}  # titles and bodies, by address
        self._retry: dict[str, float] = {}  # when, for the addresses that have failed

    def tick(self, site: Site, faults: Sequence[Fault], t: float) -> None:
        """`t` is the wall's running time."""
        addresses = site.alerts.notify
        self._waiting = {address: self._waiting.get(address, deque(maxlen=MOST_WAITING)) for address in addresses}
        if messages := self._review(site, faults, t):
            self._remember({topic: each.words for topic, each in self._episodes.items() if each.told})
        for address, waiting in self._waiting.items():
            waiting.extend(messages)
            while waiting and clock.steady() >= self._retry.get(address, -math.inf):
                if _send(address, *waiting[0]):
                    waiting.popleft()
                else:
                    self._retry[address] = clock.steady() + RETRY_SECONDS
        stuck = [_label(number, address) for number, address in enumerate(addresses, 1) if self._waiting[address]]
        failure = f"An alert could not be sent to {' or '.join(stuck)}." if stuck else None
        self.notice = _log_notice(self.notice, failure)

    def _review(self, site: Site, faults: Sequence[Fault], t: float) -> list[tuple[str, str]]:
        """Bring the episodes up to date, and give the messages that are due."""
        for fault in faults:
            episode = self._episodes.setdefault(fault.topic, _Episode("", t, t))
            episode.words, episode.seen = fault.words(private=True), t
        messages = []
        for topic, episode in list(self._episodes.items()):
            if t - episode.seen > ENDED_SECONDS:
                del self._episodes[topic]
                if episode.told:
                    messages.append((f"{site.web.title}: a fault has ended", f"This is over: {episode.words}"))
            elif site.alerts.notify and not episode.told and episode.seen - episode.began >= LASTING_SECONDS:
                episode.told = True
                messages.append((f"{site.web.title}: a fault has lasted five minutes", episode.words))
        return messages


def check_addresses(addresses: Sequence[str]) -> None:
    for number, address in enumerate(addresses, 1):
        if _service(address) is None:
            raise Problem(
                f"alerts.notify, item {number}: Apprise cannot use this address. Write it like "
                '"mailtos://USER:PASSWORD@mail.example.org?to=technician@example.org".'
            )


def send_test(site: Site) -> str:
    """Send a message to each address, and say so; a `Problem` names those that did not take it."""
    if not site.alerts.notify:
        raise Problem("There is nobody to send to. Add an address to alerts.notify in the site file.")
    message = f"{site.web.title}: a test", "Someone asked for this test in the wall's console. Nothing is wrong."
    addresses = list(enumerate(site.alerts.notify, 1))
    if failed := [_label(number, address) for number, address in addresses if not _send(address, *message)]:
        others = " The others took it." if len(failed) < len(addresses) else ""
        raise Problem(f"The test could not be sent to {' or '.join(failed)}. Check it, and the network.{others}")
    return f"The test was sent to {' and '.join(_label(*each) for each in addresses)}."


def _label(number: int, address: str) -> str:
    return f"address {number} ({address.partition('://')[0].strip()})"


def _log_notice(before: Fault | None, failure: str | None) -> Fault | None:
    """The notice of a failure, which is logged when it is new."""
    notice = Fault("alert", detail=failure) if failure else None
    if notice and notice != before:
        log.warning("%s", failure, extra={"fault": notice})
    return notice


def _request(address: str) -> str | None:
    """What went wrong, if anything."""
    import requests  # most walls send nothing, and start sooner without these libraries

    try:
        with requests.get(address, timeout=ANSWER_SECONDS, stream=True) as answer:
            return None if answer.ok else f"was answered with status {answer.status_code}"
    except (OSError, ValueError):
        return "gets no answer"


def _service(address: str) -> "NotifyBase | None":
    from apprise import Apprise

    logging.getLogger("apprise").disabled = True
    return Apprise.instantiate(address.strip())


def _send(address: str, title: str, body: str) -> bool:
    from apprise import Apprise, NotifyFormat

    service = _service(address)
    return bool(service and Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT))
