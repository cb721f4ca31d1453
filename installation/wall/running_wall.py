"""The wall's parts together, as the main loop, the web page and the watchdog see them."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import NamedCamera, Site
from installation.formats.track_files import read_tracks
from installation.geometry.learnt import learnt_from_json
from installation.geometry.rig import Rig
from installation.model import UHD, DayStyle, Floor, Image, Visitor, WallState
from installation.render.screen import Headless, Screen
from installation.render.window import Window, has_display
from installation.scene.palettes import Palette
from installation.wall.alerts import Notifier, send_test
from installation.wall.display import Display
from installation.wall.feed import Feed, has_real_cameras, replayed_file
from installation.wall.health import Health
from installation.wall.logs import logging_to
from installation.wall.loop import PipelineLoop
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.poller import LEARNT_NOTE, Poller
from installation.wall.replay import Replay
from installation.wall.settings import SettingsFiles
from installation.wall.watchdog import Progress, Watchdog

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors
    from installation.tracking.offsets import Disagreement

log = logging.getLogger(__name__)

ALERTS_NOTE = "alerts"
SCREEN_OFF_PATIENCE = 1800.0  # then a restart is tried, in case it is the driver and not the screen
FLUSH_SECONDS = 5.0


class RunningWall:
    """The properties and the methods from `health` on are `web.wall.Wall`, which describes them."""

    def __init__(self, options: Options, stack: ExitStack, watchdog: Watchdog) -> None:
        """`stack` closes all that is opened here."""
        self.files = SettingsFiles(options.site, options.source)
        site = self.files.current.site
        live = has_real_cameras(site, options.source)
        folder = options.data or (site.archive.folder if live else None)
        if not folder:
            folder = watchdog.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leave-a-trace-")))
        self.archive = archive = Archive(folder)
        speed = 1.0 if live else options.speed

        feed: Feed
        self.sensors: Sensors | None = None  # a replay has none
        recorded_at = None
        if path := replayed_file(site, options.source):
            feed = replay = Replay(read_tracks(path, site.calendar.zone, options.hints), site, speed, options.duration)
            recorded_at = replay.origin
        else:
            from installation.sensing import sensors  # a replay starts sooner without the tracker's libraries

            learnt = learnt_from_json(archive.note(LEARNT_NOTE)) if live else None
            feed = self.sensors = sensors.Sensors(site, options.source, speed, learnt)
            stack.callback(self.sensors.close)
            if not (options.site or options.data):  # an installed wall waits for its camera; someone trying one is told
                self.sensors.check()

        options = replace(options, headless=options.headless or not has_display())
        screen = stack.enter_context(_open_screen(site, options))
        self.recorder = recorder = stack.enter_context(closing(Recorder(archive)))
        warnings = stack.enter_context(logging_to(archive.folder / "wall.log"))
        self.files.log_notices()
        if speed != options.speed:
            log.warning("A live camera runs in real time, so --speed is ignored.")

        start = _chosen_start(options, site) or recorded_at or clock.unix()
        self.pipeline = Pipeline(self.files.current, archive, recorder, start, feed.floor)
        if self.sensors and self.sensors.demos and not options.data:
            self.pipeline.add_history(self.sensors.demos[0].earlier())
        self.loop = PipelineLoop(feed, self.pipeline, self.files, start, speed, options)
        self.poller = Poller(self.files, self.sensors, self.pipeline, archive, recorder, lasting=not watchdog.scratch)
        self.display = Display(screen, speed)
        told = archive.note(ALERTS_NOTE)
        notifier = Notifier(told if isinstance(told, dict) else {}, partial(recorder.note, ALERTS_NOTE))
        self.monitor = Health(self, warnings, notifier)

    def start(self) -> None:
        self.poller.start()
        self.loop.start()
        self.monitor.start()

    def show(self) -> None:
        self.display.show(self.pipeline.today.take_update(), resting=not self.pipeline.open)
        for demo in self.sensors.demos if self.sensors else ():
            demo.steer(self.display.painter.pointer)

    def save(self) -> None:
        """Any thread may call this, and more than once."""
        self.loop.stop()
        self.poller.note_learnt()
        try:
            self.recorder.close()
        finally:
            self.poller.stop()

    def parts(self) -> dict[str, Progress]:
        return {
            "camera's driver": self._capture_progress,
            "tracker": lambda: self.loop.progress,
            "recorder": lambda: self.recorder.progress,
            "poller": lambda: self.poller.progress,
            "renderer": self._display_progress,
        }

    @property
    def site(self) -> Site:
        return self.pipeline.settings.site

    @property
    def palettes(self) -> Mapping[str, Palette]:
        return self.pipeline.settings.palettes

    @property
    def style(self) -> DayStyle:
        return self.pipeline.today.style

    @property
    def state(self) -> WallState:
        return self.pipeline.state

    @property
    def floor(self) -> Floor:
        return self.pipeline.today.floor

    @property
    def visitors(self) -> tuple[Visitor, ...]:
        return self.pipeline.today.visitors

    @property
    def cameras(self) -> tuple[NamedCamera, ...]:
        return self.sensors.cameras if self.sensors else ()

    @property
    def rig(self) -> Rig:
        return self.sensors.rig if self.sensors else Rig(())

    @property
    def disagreements(self) -> Sequence[Disagreement]:
        return self.sensors.disagreements if self.sensors else ()

    def health(self, private: bool) -> dict[str, Any]:
        return self.monitor.report(private)

    def check(self, site: Site) -> None:
        self.files.check(site, self.sensors)

    def flush(self) -> None:
        self.recorder.flush(FLUSH_SECONDS)

    def send_test_alert(self) -> str:
        return send_test(self.site)

    def live_picture(self) -> Image | None:
        return self.display.preview()

    def camera_view(self, stage: str, camera: str | None = None) -> Image | None:
        return self.sensors.view(stage, camera) if self.sensors and self.pipeline.open else None

    def relearn(self, camera: str | None = None) -> None:
        if self.sensors:
            self.sensors.relearn(camera)

    def _capture_progress(self) -> float:
        reports = self.sensors.reports if self.sensors and self.sensors.live else ()
        return min((report.progress for report in reports), default=clock.steady())

    def _display_progress(self) -> float:
        if not self.display.presenting:
            return self.display.progress
        return self.display.progress + SCREEN_OFF_PATIENCE if self.pipeline.open else clock.steady()


def _open_screen(site: Site, options: Options) -> Screen:
    if options.headless:
        return Headless(options.size or UHD)
    fullscreen = options.fullscreen or (site.display.fullscreen and not options.size)
    return Window(options.size, fullscreen, site.display.monitor)


def _chosen_start(options: Options, site: Site) -> float | None:
    if not options.start:
        return None
    return options.start.replace(tzinfo=options.start.tzinfo or site.calendar.zone).timestamp()
