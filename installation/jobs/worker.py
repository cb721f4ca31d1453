"""A child process for work that would hold up the wall. It exists only while it has work, and dies with the wall."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from installation.errors import Problem

LONGEST_JOB = 1800  # seconds; far beyond a crowded day's film on a busy machine
# One thread each in the software renderer and in NumPy leaves the other cores to the wall.
MODEST = {"LP_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

R = TypeVar("R")


class Worker:
    """Does jobs one at a time, in order. A job is a top-level function, and it and its result can be pickled."""

    def __init__(self, niceness: int = 10, linger: float = 10) -> None:
        """The process waits `linger` seconds for another job before it leaves."""
        self._niceness, self._linger = niceness, linger
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[..., Any], tuple[Any, ...]] | None]
        self._jobs = queue.SimpleQueue()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._closed = False
        self._guard = threading.Lock()
        self._thread = threading.Thread(target=self._serve, name="worker", daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        return child[0].pid if (child := self._child) else None

    def submit(self, job: Callable[..., R], *arguments: Any) -> Future[R]:
        """The future fails with the job's own Problem or OSError, and with a RuntimeError for anything else."""
        future: Future[R] = Future()
        with self._guard:
            if self._closed:
                future.set_exception(RuntimeError("the wall is stopping"))
            else:
                self._jobs.put((future, job, arguments))
        return future

    def close(self) -> None:
        """Interrupts the job in hand, and fails those that wait."""
        with self._guard:
            self._closed = True
            self._jobs.put(None)
            if child := self._child:
                child[0].kill()
        self._thread.join(0.5)

    def _serve(self) -> None:
        while True:
            try:
                waiting = self._jobs.get(timeout=self._linger if self._child else None)
            except queue.Empty:
                self._dismiss()
                continue
            if waiting is None:
                return self._dismiss()
            future, job, arguments = waiting
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._ask(job, arguments))
                except Exception as error:
                    future.set_exception(error)

    def _ask(self, job: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if self._child and self._child[0].poll() is not None:
            self._dismiss()
        with self._guard:
            if self._closed:
                raise RuntimeError("the wall is stopping")
            self._child = self._child or self._spawn()
            pipe = self._child[1]
        try:
            pipe.send((job, arguments))
            if not pipe.poll(LONGEST_JOB):
                raise TimeoutError
            result = pipe.recv()
        except (EOFError, OSError):
            self._dismiss()
            raise RuntimeError("the work was interrupted") from None
        if isinstance(result, Exception):
            raise result
        return result

    def _spawn(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(self._niceness)],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={**MODEST, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                process_group=0,  # Ctrl-C is for the wall
            )
        return process, ours

    def _dismiss(self) -> None:
        if child := self._child:
            with child[0] as process, child[1]:
                process.kill()
            self._child = None


def _leave_with_the_wall() -> None:
    os.read(0, 1)  # nothing is ever written: this returns when the wall's end closes, however the wall ends
    os._exit(0)


def _work(pipe: Connection, niceness: int) -> None:
    os.nice(niceness)
    threading.Thread(target=_leave_with_the_wall, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            job, arguments = pipe.recv()
            try:
                result = job(*arguments)
            except (Problem, OSError) as error:
                result = error
            except Exception as error:  # of any library's kind, which may not survive pickling
                result = RuntimeError(repr(error))
            pipe.send(result)


if __name__ == "__main__":
    _work(Connection(int(sys.argv[1])), int(sys.argv[2]))
