"""The thread that looks at the disk for the others: saved settings, curators' decisions, new models, free room."""

from __future__ import annotations

import logging
import shutil
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.errors import Problem
from installation.geometry.learnt import LearntView, learnt_to_json
from installation.jobs.scheduler import Scheduler
from installation.wall.meters import Rates
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
LEARNT_NOTE = "tracker"
LEARNT_SECONDS = 10.0


class Poller(threading.Thread):
    def __init__(
        self,
        files: SettingsFiles,
        sensors: Sensors | None,
        pipeline: Pipeline,
        archive: Archive,
        recorder: Recorder,
        lasting: bool,
    ) -> None:
        """Only a `lasting` archive gets the daily routines."""
        super().__init__(name="poller", daemon=True)
        self.progress = clock.steady()
        self.disk_free_gb: float | None = None
        self.frame_rates, self.drop_rates = Rates(), Rates()
        self.scheduler = Scheduler(archive, pipeline.settings.site, self._load_models) if lasting else None
        self._files, self._sensors, self._pipeline = files, sensors, pipeline
        self._archive, self._recorder = archive, recorder
        self._learnt: dict[str, LearntView] | None = None
        self._noted = clock.steady()
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        if self.scheduler:
            self.scheduler.close()

    def finish_routines(self, timeout: float) -> None:
        if self.scheduler and self._recorder.flush(timeout / 10):
            log.info("Making the pictures of the days that have ended. Ctrl-C leaves them for the next start.")
            self.scheduler.tick(self._pipeline.today.style.date, self._pipeline.today.t)
            self.scheduler.wait(timeout)

    def run(self) -> None:
        self._load_models()
        while not self._stopping.is_set():
            self.poll()
            self.progress = clock.steady()
            self._stopping.wait(POLL_SECONDS)

    def poll(self) -> None:
        today = self._pipeline.today
        self._files.poll(self._sensors)
        with suppress(OSError):  # a failing disk is the recorder's to report
            today.moderate(self._recorder.moderation(today.style.date))
            self.disk_free_gb = round(shutil.disk_usage(self._archive.folder).free / 1e9, 1)
        reports = self._sensors.reports if self._sensors else ()
        self.frame_rates.sample({report.name: report.frames for report in reports if report.frames and not report.code})
        self.drop_rates.sample({report.name: report.dropped for report in reports})
        if self.scheduler:
            self.scheduler.site = self._pipeline.settings.site
            self.scheduler.tick(today.style.date, today.t)
        if clock.steady() - self._noted > LEARNT_SECONDS:
            self.note_learnt()

    def note_learnt(self) -> None:
        """Keep what the cameras have learnt of their views for the next start."""
        self._noted = clock.steady()
        if self._sensors and self._sensors.live and (learnt := self._sensors.rig.learnt) != self._learnt:
            self._learnt = learnt
            self._recorder.note(LEARNT_NOTE, learnt_to_json(learnt))

    def _load_models(self) -> None:
        if self._archive.models_path.exists():
            try:
                self._pipeline.models = Models.load(self._archive.models_path)
            except Problem as problem:
                log.warning("%s", problem)
