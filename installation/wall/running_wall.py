"""The wall's parts together, as the main loop, the web page and the watchdog see them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from installation import clock
from installation.config import NamedCamera, Site
from installation.geometry.rig import Rig
from installation.model import DayStyle, Floor, Image, Visitor, WallState
from installation.scene.palettes import Palette
from installation.wall.alerts import send_test
from installation.wall.health import Health
from installation.wall.parts import WallParts
from installation.wall.watchdog import WatchedPart

if TYPE_CHECKING:
    from installation.tracking.sensor_model import Disagreement

SCREEN_OFF_PATIENCE = 1800.0  # then a restart is tried, in case it is the driver and not the screen
FLUSH_SECONDS = 5.0


@dataclass
class RunningWall(WallParts):
    """The properties and the methods from `health` on are `web.wall.Wall`, which describes them."""

    monitor: Health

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

    def parts(self) -> list[WatchedPart]:
        return [
            WatchedPart("camera's driver", self._capture_progress),
            WatchedPart("tracker", lambda: self.loop.progress),
            WatchedPart("recorder", lambda: self.recorder.progress),
            WatchedPart("poller", lambda: self.poller.progress),
            WatchedPart("renderer", self._display_progress),
        ]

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
