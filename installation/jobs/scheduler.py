"""When the archive's routines run. This thread only keeps time: the work is done in a child process."""

import datetime as dt
import logging
import math
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from installation import clock
from installation.archive.folder import Archive
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.jobs import daily
from installation.jobs.daily import Chore
from installation.jobs.publisher import Publisher
from installation.jobs.worker import Worker

log = logging.getLogger(__name__)

XML_SECONDS = 60
RETRY_SECONDS = 1800
# In real seconds: the wall's first picture comes first, and a clock at full speed does not keep the child busy.
BREATHER = 5.0
NICENESS = 15


class Scheduler:
    def __init__(self, archive: Archive, site: Site, renewed: Callable[[], None] = lambda: None) -> None:
        """`renewed` is called, on the scheduler's thread, when there are new models at `archive.models_path`."""
        self.site = site
        self._archive, self._renewed = archive, renewed
        self._now: tuple[dt.date, float] | None = None
        self._refreshed: dict[str, float] = {}
        self._planned: tuple[object, ...] = ()
        self._retry = math.inf
        self._chores: deque[Chore] = deque()
        self._faults: dict[str, str] = {}
        self._waiters: deque[threading.Event] = deque()
        self._wake = threading.Event()
        self._closing = False
        self._worker = Worker(NICENESS, linger=1)
        self._publisher = Publisher(archive, lambda: self.site)
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        self._thread.start()

    @property
    def fault(self) -> str | None:
        """A routine that failed, and has not succeeded since."""
        return next(iter(self._faults.copy().values()), self._publisher.fault)

    def tick(self, date: dt.date, t: float) -> None:
        """Tell it the wall's day and time."""
        self._now = date, t

    def wait(self, timeout: float) -> bool:
        """Do what is due now, and say whether that ended in time."""
        idle = threading.Event()
        self._waiters.append(idle)
        self._wake.set()
        return not self._closing and idle.wait(timeout) and not self._closing

    def close(self) -> None:
        """Work in hand is dropped, and done again after the next start."""
        self._closing = True
        self._wake.set()
        for idle in self._waiters.copy():
            idle.set()
        self._worker.close()
        self._publisher.close()
        self._thread.join(0.5)

    def _run(self) -> None:
        while not self._closing:
            self._wake.wait(BREATHER)
            self._wake.clear()
            waiters = [self._waiters.popleft() for _ in range(len(self._waiters))]
            while self._now and not self._closing:
                self._refresh(*self._now)
                self._plan(self._now[0])
                if not self._chores:
                    break
                label, job = self._chores.popleft()
                self._do(label, job)
                if label == daily.LEARNING and label not in self._faults and not self._closing:
                    self._renewed()
                if not self._chores:
                    self._publisher.request()
            if waiters and not self._closing:
                self._publisher.catch_up()
            for idle in waiters:
                idle.set()

    def _refresh(self, date: dt.date, t: float) -> None:
        for name, interval in ((day_files.XML, XML_SECONDS), (day_files.STILL, self.site.archive.still_minutes * 60)):
            if abs(t - self._refreshed.get(name, -math.inf)) >= interval and self._is_stale(date, name):
                self._refreshed[name] = t
                self._do(f"Making today's {name}", partial(day_files.make, self._archive, self.site, date, name, True))

    def _is_stale(self, date: dt.date, name: str) -> bool:
        with suppress(Problem, OSError):  # the day is not on the disk yet; if it cannot be, the recorder says so
            return not day_files.fresh(self._archive, self.site, date, name, exact=True)
        return False

    def _plan(self, date: dt.date) -> None:
        plan = date, self.site.archive, self._archive.revised()  # the backup must not keep what is withdrawn
        if plan == self._planned and clock.steady() < self._retry:
            return
        if self._archive.note("current") != str(date) or self._archive.unsaved():  # the recorder is not through yet
            return
        self._planned, self._retry = plan, math.inf
        chores = self._do("Planning the routines", partial(daily.due, self._archive, self.site, date))
        if chores is not None:
            self._chores = deque(chores)
            labels = {label for label, _ in chores}
            self._faults = {label: fault for label, fault in self._faults.items() if label in labels}

    def _do(self, label: str, job: Callable[[], Any]) -> Any:
        try:
            result = self._worker.do(job)
        except Problem as error:
            if not self._closing:
                if not any(fault.endswith(f": {error}") for fault in self._faults.values()):
                    log.warning("%s failed: %s", label, error)
                self._faults[label] = f"{label} failed: {error}"
                self._retry = min(self._retry, clock.steady() + RETRY_SECONDS)
            return None
        self._faults.pop(label, None)
        return result
