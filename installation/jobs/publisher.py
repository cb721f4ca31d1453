"""Keeping the museum's static site up to date. A visitor waits for it at their link, so it has a process of its own."""

import datetime as dt
import logging
import math
import threading
from collections.abc import Callable
from contextlib import suppress

from installation import clock
from installation.archive.folder import Archive
from installation.archive.published import FOLDERS_NOTE
from installation.config import Site
from installation.errors import Problem
from installation.jobs.worker import Worker

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RETRY_SECONDS = 60.0
LINGER_SECONDS = 120  # drawings come in bursts, and starting a process would add a second to each
NICENESS = 10


class Publisher:
    """Keeps `web.publish_folder` up to date. Folders that were published by hand only follow curators' decisions."""

    def __init__(self, archive: Archive, site: Callable[[], Site]) -> None:
        self.fault: str | None = None
        self._archive, self._site = archive, site
        self._requests = 0
        self._published: tuple[object, ...] = ()
        self._due = math.inf  # on the steady clock, whether or not there is news
        self._one_at_a_time = threading.Lock()
        self._closing = threading.Event()
        self._worker = Worker(NICENESS, LINGER_SECONDS)
        threading.Thread(target=self._run, name="publisher", daemon=True).start()

    def request(self) -> None:
        """There are new files to copy, such as a film."""
        self._requests += 1

    def catch_up(self) -> None:
        """Publish now, if anything calls for it."""
        with self._one_at_a_time, suppress(OSError):  # a failing disk is the recorder's to report
            site = self._site()
            if not (site.web.publish_folder or self._archive.note(FOLDERS_NOTE)):
                self.fault, self._published = None, ()
            elif today := self._archive.current():
                news = self._news(site, today)
                if news != self._published or clock.steady() >= self._due:
                    self._published = news
                    fault = self._publish(site)
                    rest = site.archive.still_minutes * 60 if site.web.publish_folder else math.inf
                    self._due = clock.steady() + (RETRY_SECONDS if fault else rest)
                    # A withdrawal in the middle of a run fails it, and the next run, which is then due, mends that.
                    if not self._closing.is_set() and not (fault and news != self._news(site, today)):
                        self._report(fault)

    def close(self) -> None:
        self._closing.set()
        self._worker.close()

    def _run(self) -> None:
        while not self._closing.wait(POLL_SECONDS):
            self.catch_up()

    def _news(self, site: Site, today: dt.date) -> tuple[object, ...]:
        """Changes when the site must follow at once. Plain walks wait for `archive.still_minutes`."""
        finished = None
        if site.web.publish_folder:
            with suppress(Problem):  # the recorder reports a day that is not on the disk
                finished = [figure for figure in self._archive.overview(today).drawings if figure.finished]
        return site, today, finished, self._archive.moderation(today), self._archive.revised(), self._requests

    def _publish(self, site: Site) -> str | None:
        try:
            self._worker.do(_publish, self._archive, site)
        except Problem as problem:
            return f"Publishing the site failed: {problem}"
        return None

    def _report(self, fault: str | None) -> None:
        if fault and fault != self.fault:
            log.warning("%s", fault)
        self.fault = fault


def _publish(archive: Archive, site: Site) -> None:
    from installation.pages.static_site import publish, retract_from_sites  # only the child needs its libraries

    try:
        if site.web.publish_folder:
            publish(archive, site, site.web.publish_folder)
    finally:
        retract_from_sites(archive, site)
