"""The wall's parts together, as the main loop, the web page, the watchdog and `--stats` see them."""

import resource
from dataclasses import dataclass, field
from typing import Any

from installation import clock
from installation.archive.recorder import Recorder
from installation.config import Site
from installation.model import DayStyle, Image
from installation.scene.days import is_open
from installation.wall.caretaker import Caretaker
from installation.wall.conductor import Conductor
from installation.wall.display import Display
from installation.wall.feed import Feed
from installation.wall.logs import Faults
from installation.wall.meters import RECENT_SECONDS
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles
from installation.wall.watchdog import Part

STUCK_SECONDS = 5.0
SCREEN_OFF_PATIENCE = 1800.0  # then a restart is tried, in case it is the driver and not the screen
LOW_DISK_GB = 0.2


@dataclass
class RunningWall:
    files: SettingsFiles
    feed: Feed
    pipeline: Pipeline
    recorder: Recorder
    conductor: Conductor
    caretaker: Caretaker
    display: Display
    faults: Faults
    started: float = field(default_factory=clock.steady)

    @property
    def site(self) -> Site:
        return self.files.current.site

    @property
    def style(self) -> DayStyle:
        return self.pipeline.today.style

    @property
    def resting(self) -> bool:
        return not is_open(self.conductor.now, self.site)

    def start(self) -> None:
        self.caretaker.start()
        self.conductor.start()

    def show(self) -> None:
        self.display.show(self.pipeline.today.take_changes(), self.resting)
        self.feed.steer(self.display.painter.pointer)

    def save(self) -> None:
        """Any thread may call this, and more than once."""
        self.conductor.stop()
        self.caretaker.note_learnt()
        self.recorder.close()
        self.caretaker.stop()

    def live_picture(self) -> Image | None:
        return self.display.preview()

    def camera_view(self, stage: str) -> Image | None:
        return self.feed.view(stage)

    def relearn(self) -> None:
        self.feed.relearn()

    def parts(self) -> list[Part]:
        return [
            Part("camera's driver", lambda: self.feed.progress),
            Part("tracker", lambda: self.conductor.progress),
            Part("recorder", lambda: self.recorder.progress),
            Part("watch on the settings", lambda: self.caretaker.progress),
            Part("renderer", self._display_progress),
        ]

    def health(self) -> dict[str, Any]:
        problems, last_frame = self._problems(), self.conductor.frames.last
        return {
            "well": not problems,
            "problems": problems,
            "notices": [*filter(None, [self.feed.notice]), *self.files.mistakes],
            "date": self.style.date.isoformat(),
            "resting": self.resting,
            "frame_age": last_frame and round(clock.steady() - last_frame, 2),
            "camera_fps": self.conductor.frames.recent_rate(),
            "display_fps": self.display.frames.recent_rate(),
            "frames_dropped": self.conductor.dropped,
            "latency_ms_p95": self.display.latency.milliseconds(95, RECENT_SECONDS),
            "disk_free_gb": self.caretaker.disk_free_gb,
            "visitors": self.pipeline.today.visitors,
            "tracks": self.pipeline.today.track_count,
            "gl_objects": self.display.screen.gl_objects,
            "uptime": round(clock.steady() - self.started),
            "faults": list(self.faults.recent),
        }

    def stats(self) -> dict[str, Any]:
        return {
            "frames_tracked": self.conductor.frames.count,
            "frames_dropped": self.conductor.dropped,
            "tracks": self.pipeline.track_count,
            "camera_fps": self.conductor.frames.rate(),
            "display_fps": self.display.frames.rate(),
            "render_ms_p50": self.display.work.milliseconds(50) or 0.0,
            "render_ms_p99": self.display.work.milliseconds(99) or 0.0,
            "latency_ms_p95": self.display.latency.milliseconds(95) or 0.0,
            "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "renderer": self.display.screen.renderer,
        }

    def _problems(self) -> list[str]:
        routines, disk_free_gb = self.caretaker.routines, self.caretaker.disk_free_gb
        problems = [self.feed.fault, self.recorder.fault, routines.fault if routines else None]
        if clock.steady() - self.display.progress > STUCK_SECONDS and not self.resting:
            problems.append("The screen takes no pictures. Check that it is on; tracking and recording go on.")
        if disk_free_gb is not None and disk_free_gb < LOW_DISK_GB:
            problems.append("The archive's disk is nearly full. Make room on it.")
        return [problem for problem in problems if problem]

    def _display_progress(self) -> float:
        if not self.display.presenting:
            return self.display.progress
        return clock.steady() if self.resting else self.display.progress + SCREEN_OFF_PATIENCE
