"""The process never sits frozen: if a part dies or hangs, it saves what it can and exits, to be started again."""

import faulthandler
import logging
import os
import shutil
import signal
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, Self

from installation import clock

log = logging.getLogger(__name__)

PATIENCE = 60.0  # far above the longest honest pause, which is drawing a huge day on software GL
FAREWELL = 1.5  # from having saved after a signal to the end of the process, whatever the main thread is stuck in
TICK = 0.25
UNSAVED = 1  # exit status, as for any other problem
RESTART = 70  # exit status: EX_SOFTWARE

Progress = Callable[[], float]  # when a part last moved on, by `clock.steady`


class Watchdog:
    """Entered on the main thread. SIGTERM and Ctrl-C set `stopping` and save, even while that thread is in a driver."""

    def __init__(self, farewell: float | None = None) -> None:
        self.parts: dict[str, Progress] = {}  # by name
        self.save: Callable[[], None] = lambda: None
        self.scratch: Path | None = None  # a folder that even a forced exit must not leave behind
        self.stopping = threading.Event()
        self._farewell = farewell or FAREWELL
        self._closed = threading.Event()
        self._thread_died = False
        self._signals, self._wakeup = socket.socketpair()
        self._thread = threading.Thread(target=self._run, name="watchdog", daemon=True)

    def __enter__(self) -> Self:
        self._wakeup.setblocking(False)
        self._signals.settimeout(TICK)
        signal.set_wakeup_fd(self._wakeup.fileno())
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        threading.excepthook = self._on_death
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._wakeup.send(b"\0")
        self._thread.join()
        faulthandler.cancel_dump_traceback_later()
        signal.set_wakeup_fd(-1)
        self._signals.close()
        self._wakeup.close()

    def _run(self) -> None:
        while not (self._closed.is_set() or self._thread_died):
            # A driver that hangs while holding the GIL stops this thread too; this timer needs no GIL.
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            for name, progress in self.parts.items():
                if clock.steady() - progress() > PATIENCE:
                    log.error("The %s hangs, so the wall exits to be started again.", name)
                    faulthandler.dump_traceback()
                    self._leave(RESTART, self._save())
            notify_systemd("WATCHDOG=1")
            with suppress(TimeoutError):
                if self._signals.recv(1) != b"\0":
                    self._stop()
        if self._thread_died:
            self._leave(RESTART, self._save())

    def _stop(self) -> None:
        notify_systemd("STOPPING=1")
        self.stopping.set()
        problem = self._save()
        if not self._closed.wait(self._farewell):  # or else the main thread reports the problem
            self._leave(UNSAVED if problem else 0, problem)

    def _save(self) -> BaseException | None:
        """Wait for `save`, which gives up by itself if the disk stalls. Until then nothing may end the process."""
        with ThreadPoolExecutor(1, "saving") as other_thread:
            saved = other_thread.submit(self.save)
            while not wait([saved], TICK).done:
                faulthandler.dump_traceback_later(PATIENCE, exit=True)
                notify_systemd(f"WATCHDOG=1\nEXTEND_TIMEOUT_USEC={round(PATIENCE * 1e6)}")
        return saved.exception()

    def _on_death(self, death: threading.ExceptHookArgs) -> None:
        name = threading.current_thread().name
        log.error("The %s thread has died, so the wall exits to be started again.", name, exc_info=death.exc_value)
        self._thread_died = True  # saving may wait for this very thread to end, so the watchdog's does it

    def _leave(self, status: int, problem: BaseException | None) -> NoReturn:
        if problem:
            log.error("%s", problem)
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)
        os._exit(status)


def notify_systemd(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
