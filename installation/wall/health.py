"""How the wall is: what makes it unwell, what is worth a notice, and its figures."""

from __future__ import annotations

import logging
import resource
from typing import TYPE_CHECKING, Any

from installation import clock
from installation.wall.alerts import Heartbeat, Notifier, repeat
from installation.wall.faults import Fault
from installation.wall.logs import RecentWarnings
from installation.wall.meters import RECENT_SECONDS

if TYPE_CHECKING:
    from installation.sensing.sensors import SensorReport
    from installation.wall.running_wall import RunningWall

log = logging.getLogger(__name__)

STUCK_SECONDS = 5.0
LOW_DISK_GB = 0.2
LOWEST_FPS = 4.5  # just under 5, at which a walker moves half their own width from frame to frame
SLOW_SECONDS = 8.0  # a rate is judged over this long at least, so that a start or a hiccup is no fault
LONGEST_LATENCY_MS = 500  # at the median, so that one pause is no fault; a line then trails its walker by a stride


class Health:
    """Any thread may ask."""

    def __init__(self, wall: RunningWall, warnings: RecentWarnings, notifier: Notifier) -> None:
        self._files, self._sensors, self._pipeline = wall.files, wall.sensors, wall.pipeline
        self._recorder, self._loop, self._poller, self._display = wall.recorder, wall.loop, wall.poller, wall.display
        self._warnings, self._heartbeat, self._notifier = warnings, Heartbeat(), notifier
        self._started = clock.steady()
        self._present: set[tuple[str, str]] = set()  # the faults' codes and names, when last looked at

    def faults(self) -> list[Fault]:
        """What makes the wall unwell just now."""
        faults = [fault for report in self._reports() if (fault := self._camera_fault(report))]
        if self._in_real_time() and (latency := self._latency(50) or 0) > LONGEST_LATENCY_MS:
            advice = "Look for other work on the computer, or lower the cameras' size or rate."
            faults.append(Fault("latency", detail=f"The lines come {latency / 1000:.1f} s late. {advice}"))
        if self._recorder.fault:
            faults.append(Fault("archive", detail=self._recorder.fault))
        if self._poller.scheduler and self._poller.scheduler.fault:
            faults.append(Fault("routine", detail=self._poller.scheduler.fault))
        if self._at_work() and clock.steady() - self._display.progress > STUCK_SECONDS:
            faults.append(Fault("screen"))
        if self._poller.disk_free_gb is not None and self._poller.disk_free_gb < LOW_DISK_GB:
            faults.append(Fault("disk"))
        return [*faults, *filter(None, [self._files.fault])]

    def _notices(self) -> list[Fault]:
        """What the wall can go on with."""
        cameras = [notice for report in self._reports() if (notice := self._camera_notice(report))]
        return [*cameras, *self._files.notices, *filter(None, [self._heartbeat.notice, self._notifier.notice])]

    def _is_surely_well(self) -> bool:
        """Just after a start, a dead camera has not been missed yet."""
        seen = self._pipeline.state == "live" and all(report.frames for report in self._reports())
        return (seen or clock.steady() - self._started > STUCK_SECONDS) and not self.faults()

    def _log_new_faults(self) -> None:
        """Those that the part at fault has not logged itself."""
        present = {(fault.code, fault.name): fault for fault in self.faults()}
        lately = clock.unix() - STUCK_SECONDS
        logged = [fault.words(private=True) for t, fault in [*self._warnings.recent] if t > lately]
        for key, fault in present.items():
            if key not in self._present and fault.words(private=True) not in logged:
                log.warning("%s", fault.words(private=True), extra={"fault": fault})
        self._present = set(present)

    def start(self) -> None:
        def send_heartbeat() -> None:
            address = self._pipeline.settings.site.alerts.heartbeat
            self._heartbeat.tick(address, bool(address) and self._is_surely_well())

        repeat("health", self._log_new_faults)
        repeat("heartbeat", send_heartbeat)
        repeat("notifier", lambda: self._notifier.tick(self._pipeline.settings.site, self.faults(), self._loop.elapsed))

    def report(self, private: bool) -> dict[str, Any]:
        """What `/health` answers. Only a `private` report names paths and hosts."""
        faults, notices, today = self.faults(), self._notices(), self._pipeline.today
        return {
            "well": not faults,
            "state": self._pipeline.state,
            "problems": [fault.words(private) for fault in faults],
            "notices": [notice.words(private) for notice in notices],
            "codes": [fault.code for fault in faults],
            "notice_codes": [notice.code for notice in notices],
            "date": today.style.date.isoformat(),
            "resting": not self._pipeline.open,
            "frame_age": _age(self._loop.frames.last),
            "camera_fps": self._loop.frames.recent_rate(),
            "display_fps": self._display.frames.recent_rate(),
            "frames_dropped": self._dropped(),
            "latency_ms_p95": self._latency(95),
            "cameras": [self._camera_figures(report) for report in self._reports()],
            "disk_free_gb": self._poller.disk_free_gb,
            "visitors": len(today.visitors),
            "tracks": today.track_count,
            "gl_objects": self._display.screen.gl_objects,
            "uptime": round(clock.steady() - self._started),
            "faults": [
                {"t": t, "code": fault.code, "message": fault.words(private)} for t, fault in [*self._warnings.recent]
            ],
        }

    def stats(self) -> dict[str, Any]:
        """What `--stats` writes, for the whole run."""
        return {
            "frames_tracked": self._loop.frames.count,
            "frames_dropped": self._dropped(),
            "tracks": self._pipeline.track_count,
            "camera_fps": self._loop.frames.rate(),
            "display_fps": self._display.frames.rate(),
            "render_ms_p50": self._display.work.milliseconds(50) or 0.0,
            "render_ms_p99": self._display.work.milliseconds(99) or 0.0,
            "latency_ms_p95": self._display.latency.milliseconds(95) or 0.0,
            "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "renderer": self._display.screen.renderer,
        }

    def _camera_fault(self, report: SensorReport) -> Fault | None:
        if report.code:
            return Fault(f"camera_{report.code}", self._name(report), report.fault or "")
        rate = self._poller.frame_rates.recent(report.name, SLOW_SECONDS)
        # Footage that was filmed slowly is no fault of the wall's, as long as that keeps up.
        lowest = LOWEST_FPS if self._sensors and self._sensors.live else min(LOWEST_FPS, (report.fps or 0) / 2)
        if report.size and rate is not None and rate < lowest and self._in_real_time():
            advice = "Check the camera's rate and exposure, its network, and the computer's load."
            detail = f"Only {rate:.1f} frames a second are tracked, too few to follow a walker. {advice}"
            return Fault("camera_slow", self._name(report), detail)
        return None

    def _camera_notice(self, report: SensorReport) -> Fault | None:
        if not report.size and (rate := self._poller.drop_rates.recent(report.name)):
            detail = f"{rate:.1f} packets a second are dropped: they are malformed, late, or part of a flood."
            return Fault("camera_flooded", self._name(report), detail)
        return Fault("camera_notice", self._name(report), report.notice) if report.notice else None

    def _camera_figures(self, report: SensorReport) -> dict[str, Any]:
        fault = self._camera_fault(report)
        return {
            "name": report.name,
            "code": fault and fault.code,
            "fps": round(self._poller.frame_rates.recent(report.name) or 0, 1),
            "frame_age": _age(report.heard if report.frames else None),
            "dropped": report.dropped,
        }

    def _reports(self) -> tuple[SensorReport, ...]:
        return self._sensors.reports if self._sensors else ()

    def _name(self, report: SensorReport) -> str:
        return report.name if len(self._reports()) > 1 else ""

    def _dropped(self) -> int:
        return sum(report.dropped for report in self._reports())

    def _latency(self, percentile: float) -> float | None:
        return self._display.latency.milliseconds(percentile, RECENT_SECONDS)

    def _at_work(self) -> bool:
        """Neither closed, nor stopping and only waiting for the disk."""
        return self._pipeline.open and self._loop.is_alive()

    def _in_real_time(self) -> bool:
        """Whether there are frames to keep up with."""
        return bool(self._sensors and not self._sensors.finished and self._display.speed == 1 and self._at_work())


def _age(moment: float | None) -> float | None:
    return None if moment is None else round(clock.steady() - moment, 2)
