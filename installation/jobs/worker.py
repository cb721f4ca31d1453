"""A child process for work that would hold up the wall. It exists only while it has work, and dies with the wall."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any, TypeVar

from installation import clock
from installation.errors import Problem

LONGEST_JOB = 1800  # seconds; far beyond a crowded day's film on a busy machine
ORPHAN_SECONDS = 0.5  # how often a child looks whether the wall is still there
# One thread each in the software renderer and in NumPy leaves the other cores to the wall.
MODEST = {"LP_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

R = TypeVar("R")


class Worker:
    """Does jobs one at a time, in order. A job and its result can be pickled."""

    def __init__(self, niceness: int = 10, linger: float = 10) -> None:
        """The process waits `linger` seconds for another job before it leaves."""
        self._niceness, self._linger = niceness, linger
        self._pool: Any = None
        self._closed = False
        self._guard = threading.Lock()

    def submit(self, job: Callable[..., R], *arguments: Any) -> Future[R]:
        """The future fails with the job's own Problem or OSError, and with a RuntimeError for anything else."""
        with self._guard:
            if self._closed:
                raise RuntimeError("the wall is stopping")
            try:
                self._pool = self._pool or self._new_pool()
                return self._pool.submit(_do, job, *arguments)
            except BrokenExecutor:  # the last child died, and took its pool along
                self._pool = self._new_pool()
                return self._pool.submit(_do, job, *arguments)

    def do(self, job: Callable[..., R], *arguments: Any) -> R:
        """Wait for the job. However it fails, that comes as a `Problem`."""
        try:
            return self.submit(job, *arguments).result()
        except (BrokenExecutor, CancelledError):
            raise Problem("the work was interrupted") from None
        except (OSError, RuntimeError) as error:
            raise Problem(str(error)) from error

    def close(self) -> None:
        """Interrupts the job in hand, and fails those that wait."""
        with self._guard:
            self._closed = True
            if self._pool:
                self._pool.shutdown(kill_workers=True)

    def _new_pool(self) -> Any:
        from loky import ProcessPoolExecutor  # slow to import, and a short run needs no child

        # The wall ends at once, and leaves its semaphores to loky's helper, which would warn as it frees them.
        sys.warnoptions = [*dict.fromkeys([*sys.warnoptions, "ignore:resource_tracker"])]
        settle, environment = (self._niceness, os.getpid()), {**MODEST, **os.environ}
        return ProcessPoolExecutor(1, timeout=self._linger, initializer=_settle_in, initargs=settle, env=environment)


def _settle_in(niceness: int, wall: int) -> None:
    def leave_with_the_wall() -> None:
        while os.getppid() == wall:
            clock.sleep_until(clock.steady() + ORPHAN_SECONDS)
        os._exit(0)

    os.setpgrp()  # Ctrl-C is for the wall
    os.nice(niceness)
    threading.Thread(target=leave_with_the_wall, daemon=True).start()


def _do(job: Callable[..., R], *arguments: Any) -> R:
    signal.alarm(LONGEST_JOB)
    try:
        return job(*arguments)
    except (Problem, OSError):
        raise
    except Exception as error:  # of any library's kind, which may not survive pickling
        raise RuntimeError(repr(error)) from error
    finally:
        signal.alarm(0)
