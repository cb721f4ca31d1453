"""The thread that looks at the disk for the others: saved settings, curators' decisions, new models."""

import logging
import shutil
import threading
from contextlib import suppress
from typing import Any

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.config import Site
from installation.errors import Problem
from installation.jobs.scheduler import Routines
from installation.wall.feed import Feed
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles

log = logging.getLogger(__name__)

ROUND_SECONDS = 0.25
LEARNT_NOTE = "tracker"
LEARNT_SECONDS = 10.0


class Caretaker(threading.Thread):
    def __init__(
        self, files: SettingsFiles, feed: Feed, pipeline: Pipeline, archive: Archive, recorder: Recorder, lasting: bool
    ) -> None:
        """Only a `lasting` archive gets the daily routines."""
        super().__init__(name="caretaker", daemon=True)
        self.progress = clock.steady()
        self.disk_free_gb: float | None = None
        self.routines = Routines(archive, files.current.site, self._load_models) if lasting else None
        self._files, self._feed, self._pipeline = files, feed, pipeline
        self._archive, self._recorder = archive, recorder
        self._learnt: dict[str, Any] | None = None
        self._noted = clock.steady()
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        if self.routines:
            self.routines.close()

    def finish_routines(self, timeout: float) -> None:
        if self.routines and self._recorder.flush(timeout / 10):
            log.info("Making the pictures of the days that have ended. Ctrl-C leaves them for the next start.")
            self.routines.tick(self._pipeline.today.style.date, self._pipeline.today.t)
            self.routines.wait(timeout)

    def run(self) -> None:
        self._load_models()
        while not self._stopping.is_set():
            before = self._files.current.site
            self._files.poll()
            site, today = self._files.current.site, self._pipeline.today
            if site is not before:
                self._follow(before, site)
            with suppress(OSError):  # a failing disk is the recorder's to report
                today.moderate(self._archive.moderation(today.style.date))
                self.disk_free_gb = round(shutil.disk_usage(self._archive.folder).free / 1e9, 1)
            if self.routines:
                self.routines.site = site
                self.routines.tick(today.style.date, today.t)
            if clock.steady() - self._noted > LEARNT_SECONDS:
                self.note_learnt()
            self.progress = clock.steady()
            self._stopping.wait(ROUND_SECONDS)

    def _follow(self, old: Site, new: Site) -> None:
        if _read_at_start(old) != _read_at_start(new):
            log.warning("A new camera source, archive folder or web address takes effect at the next start.")
        if self._feed.live and _coordinates(old) != _coordinates(new):
            # The ink so far was measured on another floor, and would lie in the wrong place.
            with suppress(Problem):
                self._archive.clear(self._pipeline.today.style.date, self._pipeline.today.t)

    def note_learnt(self) -> None:
        self._noted = clock.steady()
        if (learnt := self._feed.learnt) is not None and learnt != self._learnt:
            self._learnt = dict(learnt)
            self._recorder.note(LEARNT_NOTE, self._learnt)

    def _load_models(self) -> None:
        if self._archive.models_path.exists():
            try:
                self._pipeline.models = Models.load(self._archive.models_path)
            except Problem as problem:
                log.warning("%s", problem)


def _read_at_start(site: Site) -> tuple[object, ...]:
    return site.camera.source, site.archive.folder, site.web.host, site.web.port


def _coordinates(site: Site) -> tuple[object, ...]:
    return site.floor.image_points, site.floor.floor_points
