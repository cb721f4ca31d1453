"""The process never sits frozen: if a part stops making progress, it saves what it can and exits, to be restarted."""

import faulthandler
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, Self

from installation import clock

log = logging.getLogger(__name__)

PATIENCE = 60.0  # far above the longest honest pause, which is drawing a huge day on software GL
LEAVING_GRACE = 1.0  # for the main thread to answer a signal, so that the process is gone within two seconds
TICK = 0.25
RESTART = 70  # exit status: EX_SOFTWARE


@dataclass(frozen=True)
class Part:
    name: str
    progress: Callable[[], float]  # when it last moved on, by `clock.steady`; minus infinity once it is dead


class Watchdog:
    """Made on the main thread. `stopping` is set by SIGTERM and Ctrl-C, even while that thread is stuck in a driver."""

    def __init__(self, save: Callable[[], None]) -> None:
        self.parts: list[Part] = []
        self.stopping = threading.Event()
        self.answered = threading.Event()  # the main thread has left its loop, and will do the rest
        self.leaving_grace = LEAVING_GRACE
        self._save = save
        self._closed = False
        self._signals, self._wakeup = socket.socketpair()
        self._thread = threading.Thread(target=self._run, name="watchdog", daemon=True)

    def __enter__(self) -> Self:
        self._wakeup.setblocking(False)
        self._signals.settimeout(TICK)
        signal.set_wakeup_fd(self._wakeup.fileno())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._wakeup.send(b"\0")
        self._thread.join()
        faulthandler.cancel_dump_traceback_later()
        signal.set_wakeup_fd(-1)
        self._signals.close()
        self._wakeup.close()

    def _run(self) -> None:
        while not self._closed:
            # A driver that hangs while holding the GIL stops this thread too; this timer needs no GIL.
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            for part in self.parts:
                if not self.answered.is_set() and clock.steady() - part.progress() > PATIENCE:
                    log.error("The %s has stopped, so the wall exits to be started again.", part.name)
                    faulthandler.dump_traceback()
                    self._abandon(RESTART)
            notify_systemd("WATCHDOG=1")
            with suppress(TimeoutError):
                if self._signals.recv(1) != b"\0":
                    self._stop()

    def _stop(self) -> None:
        notify_systemd("STOPPING=1")
        self.stopping.set()
        if not self.answered.wait(self.leaving_grace):
            self._abandon(0)

    def _abandon(self, status: int) -> NoReturn:
        self.stopping.set()
        try:
            self._save()
        finally:
            os._exit(status)


def notify_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
