"""How the wall is: what makes it unwell, what is worth a notice, and its figures."""

from __future__ import annotations

import logging
import resource
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from installation import clock
from installation.wall.alerts import Heartbeat, Notifier, repeat
from installation.wall.faults import Fault
from installation.wall.logs import RecentWarnings
from installation.wall.meters import RECENT_SECONDS
from installation.wall.parts import WallParts

if TYPE_CHECKING:
    from installation.sensing.sensors import SensorReport

log = logging.getLogger(__name__)

STUCK_SECONDS = 5.0
LOW_DISK_GB = 0.2
LOWEST_FPS = 4.5  # just under 5, at which a walker moves half their own width from frame to frame
SLOW_SECONDS = 8.0  # a rate is judged over this long at least, so that a start or a hiccup is no fault
LONGEST_LATENCY_MS = 500  # at the median, so that one pause is no fault; a line then trails its walker by a stride


@dataclass
class Health(WallParts):
    """Any thread may ask."""

    warnings: RecentWarnings
    heartbeat: Heartbeat
    notifier: Notifier
    started: float = field(default_factory=clock.steady)
    _present: set[tuple[str, str]] = field(default_factory=set)  # the faults' codes and names, when last looked at

    def faults(self) -> list[Fault]:
        """What makes the wall unwell just now."""
        faults = [fault for report in self._reports() if (fault := self._camera_fault(report))]
        if self._in_real_time() and (latency := self._latency(50) or 0) > LONGEST_LATENCY_MS:
            advice = "Look for other work on the computer, or lower the cameras' size or rate."
            faults.append(Fault("latency", detail=f"The lines come {latency / 1000:.1f} s late. {advice}"))
        if self.recorder.fault:
            faults.append(Fault("archive", detail=self.recorder.fault))
        if self.poller.routines and self.poller.routines.fault:
            faults.append(Fault("routine", detail=self.poller.routines.fault))
        if self._at_work() and clock.steady() - self.display.progress > STUCK_SECONDS:
            faults.append(Fault("screen"))
        if self.poller.disk_free_gb is not None and self.poller.disk_free_gb < LOW_DISK_GB:
            faults.append(Fault("disk"))
        return [*faults, *filter(None, [self.files.fault])]

    def notices(self) -> list[Fault]:
        """What the wall can go on with."""
        cameras = [notice for report in self._reports() if (notice := self._camera_notice(report))]
        return [*cameras, *self.files.notices, *filter(None, [self.heartbeat.notice, self.notifier.notice])]

    def is_surely_well(self) -> bool:
        """Just after a start, a dead camera has not been missed yet."""
        seen = self.pipeline.state == "live" and all(report.frames for report in self._reports())
        return (seen or clock.steady() - self.started > STUCK_SECONDS) and not self.faults()

    def log_new_faults(self) -> None:
        """Those that the part at fault has not logged itself."""
        present = {(fault.code, fault.name): fault for fault in self.faults()}
        logged = [fault.words(private=True) for t, fault in [*self.warnings.recent] if t > clock.unix() - STUCK_SECONDS]
        for key, fault in present.items():
            if key not in self._present and fault.words(private=True) not in logged:
                log.warning("%s", fault.words(private=True), extra={"fault": fault})
        self._present = set(present)

    def start(self) -> None:
        def send_heartbeat() -> None:
            address = self.pipeline.settings.site.alerts.heartbeat
            self.heartbeat.tick(address, bool(address) and self.is_surely_well())

        repeat("health", self.log_new_faults)
        repeat("heartbeat", send_heartbeat)
        repeat("notifier", lambda: self.notifier.tick(self.pipeline.settings.site, self.faults(), self.loop.elapsed))

    def report(self, private: bool) -> dict[str, Any]:
        """What `/health` answers. Only a `private` report names paths and hosts."""
        faults, notices, today = self.faults(), self.notices(), self.pipeline.today
        return {
            "well": not faults,
            "state": self.pipeline.state,
            "problems": [fault.words(private) for fault in faults],
            "notices": [notice.words(private) for notice in notices],
            "codes": [fault.code for fault in faults],
            "notice_codes": [notice.code for notice in notices],
            "date": today.style.date.isoformat(),
            "resting": not self.pipeline.open,
            "frame_age": _age(self.loop.frames.last),
            "camera_fps": self.loop.frames.recent_rate(),
            "display_fps": self.display.frames.recent_rate(),
            "frames_dropped": self._dropped(),
            "latency_ms_p95": self._latency(95),
            "cameras": [self._camera_figures(report) for report in self._reports()],
            "disk_free_gb": self.poller.disk_free_gb,
            "visitors": len(today.visitors),
            "tracks": today.track_count,
            "gl_objects": self.display.screen.gl_objects,
            "uptime": round(clock.steady() - self.started),
            "faults": [
                {"t": t, "code": fault.code, "message": fault.words(private)} for t, fault in [*self.warnings.recent]
            ],
        }

    def stats(self) -> dict[str, Any]:
        """What `--stats` writes, for the whole run."""
        return {
            "frames_tracked": self.loop.frames.count,
            "frames_dropped": self._dropped(),
            "tracks": self.pipeline.track_count,
            "camera_fps": self.loop.frames.rate(),
            "display_fps": self.display.frames.rate(),
            "render_ms_p50": self.display.work.milliseconds(50) or 0.0,
            "render_ms_p99": self.display.work.milliseconds(99) or 0.0,
            "latency_ms_p95": self.display.latency.milliseconds(95) or 0.0,
            "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "renderer": self.display.screen.renderer,
        }

    def _camera_fault(self, report: SensorReport) -> Fault | None:
        if report.code:
            return Fault(f"camera_{report.code}", self._name(report), report.fault or "")
        rate = self.poller.frame_rates.recent(report.name, SLOW_SECONDS)
        # Footage that was filmed slowly is no fault of the wall's, as long as that keeps up.
        lowest = LOWEST_FPS if self.sensors and self.sensors.live else min(LOWEST_FPS, (report.fps or 0) / 2)
        if report.size and rate is not None and rate < lowest and self._in_real_time():
            advice = "Check the camera's rate and exposure, its network, and the computer's load."
            detail = f"Only {rate:.1f} frames a second are tracked, too few to follow a walker. {advice}"
            return Fault("camera_slow", self._name(report), detail)
        return None

    def _camera_notice(self, report: SensorReport) -> Fault | None:
        if not report.size and (rate := self.poller.drop_rates.recent(report.name)):
            detail = f"{rate:.1f} packets a second are dropped: they are malformed, late, or part of a flood."
            return Fault("camera_flooded", self._name(report), detail)
        return Fault("camera_notice", self._name(report), report.notice) if report.notice else None

    def _camera_figures(self, report: SensorReport) -> dict[str, Any]:
        fault = self._camera_fault(report)
        return {
            "name": report.name,
            "code": fault and fault.code,
            "fps": round(self.poller.frame_rates.recent(report.name) or 0, 1),
            "frame_age": _age(report.heard if report.frames else None),
            "dropped": report.dropped,
        }

    def _reports(self) -> tuple[SensorReport, ...]:
        return self.sensors.reports if self.sensors else ()

    def _name(self, report: SensorReport) -> str:
        return report.name if len(self._reports()) > 1 else ""

    def _dropped(self) -> int:
        return sum(report.dropped for report in self._reports())

    def _latency(self, percentile: float) -> float | None:
        return self.display.latency.milliseconds(percentile, RECENT_SECONDS)

    def _at_work(self) -> bool:
        """Neither closed, nor stopping and only waiting for the disk."""
        return self.pipeline.open and self.loop.is_alive()

    def _in_real_time(self) -> bool:
        """Whether there are frames to keep up with."""
        return bool(self.sensors and not self.sensors.finished and self.display.speed == 1 and self._at_work())


def _age(moment: float | None) -> float | None:
    return None if moment is None else round(clock.steady() - moment, 2)
