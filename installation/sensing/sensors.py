"""The wall's senses: the site's inputs, joined to its detectors and its tracker, and a report on each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from installation import clock
from installation.config import NamedCamera, Site
from installation.detection.detector import NO_SCALE
from installation.geometry.learnt import LearntView
from installation.geometry.rig import Rig, naming_camera
from installation.model import Floor, Image, Size, Step
from installation.sensing.camera_sensor import FROZEN
from installation.sensing.fusion import Fusion
from installation.sensing.inputs import Input, Inputs, running_site
from installation.simulator import Atrium
from installation.sources.capture import Capture
from installation.tracking.offsets import Disagreement

QUIET = 0.5  # seconds without any frame, after which the clock goes on alone
SILENT = 2.0  # seconds without a frame, after which a camera counts as lost
NO_PICTURES = "The camera sends no pictures."


@dataclass(frozen=True)
class SensorReport:
    name: str
    code: str | None  # of the fault: lost, frozen, knocked or misfit
    fault: str | None
    notice: str | None
    frames: int
    dropped: int
    heard: float  # by `clock.steady`, as is the next
    progress: float  # stands still only while a driver hangs
    size: Size | None  # of the last picture
    fps: float | None  # that a recording states
    sees: bool  # whether it would find someone who walked by now


class Sensors:
    """`start`, `take`, `finish` and `configure` belong to the pipeline's thread. The rest is for any."""

    def __init__(
        self, site: Site, source: str | None = None, speed: float = 1.0, learnt: Mapping[str, LearntView] | None = None
    ) -> None:
        """`source` stands in for the site's own. `learnt` is that of an earlier run."""
        self.closed = False  # outside opening hours nobody is tracked or shown
        self.finished = False
        self._source, self._opened = source, clock.steady()
        site = running_site(site, source)
        self._fusion = Fusion(site, learnt)
        self._inputs = Inputs(site, speed, looping=True)
        self.live = self._inputs.live

    def check(self) -> None:
        """Raise the `Problem` of a camera that fails the first attempt to open it."""
        self._inputs.check()

    def start(self) -> None:
        """Now is second 0."""
        self._inputs.start()

    def take(self, timeout: float) -> tuple[Step, float | None] | None:
        """The next step, and when its frame came by `clock.steady`: None if it tells only that time has passed."""
        inputs, fusion = self._inputs, self._fusion
        if taken := inputs.take(timeout):
            name, reading = taken
            step = fusion.pass_over(name, reading) if self.closed else fusion.update(name, reading)
            if not self.live and len(inputs.by_name) == 1:  # nothing else would ever be drawn
                fusion.check(name)
            return step, reading.received
        if inputs.finished:
            if failure := next((each.failure for each in inputs.by_name.values() if each.failure), None):
                raise failure
            self.finished = True
            return replace(fusion.conclude(), t=inputs.t), None
        return (fusion.wait(inputs.now), None) if inputs.now - inputs.t > QUIET else None

    def finish(self) -> Step:
        """End every track."""
        return replace(self._fusion.finish(), t=self._inputs.t)

    def configure(self, site: Site) -> Step | None:
        """Take on new cameras or a new floor, which ends every track. A `Problem` leaves all as it was."""
        site, before = running_site(site, self._source), self._fusion.site
        sizes = self.sizes(site)
        lenses = [[camera.lens for camera in rig.cameras] for rig in (Rig.from_site(site, sizes), self.rig)]
        if (site.all_cameras, site.floor.area, lenses[0]) == (before.all_cameras, before.floor.area, lenses[1]):
            return None
        self._inputs.configure(site)
        self._opened, self.finished = clock.steady(), self._inputs.finished
        return replace(self._fusion.configure(site, sizes), t=self._inputs.t)

    def close(self) -> None:
        self._inputs.close()

    def sizes(self, site: Site) -> dict[str, Size]:
        """The picture sizes that are known for those cameras of a running site whose source stays the same."""
        known = {each.settings.source: each.size for each in self._inputs.by_name.values()}
        return {camera.name: size for camera in site.all_cameras if (size := known.get(camera.source))}

    def check_settings(self, site: Site) -> None:
        """Raise a `Problem` if a camera that is open would refuse its settings in a running site."""
        readers = {each.settings.source: each.reader for each in self._inputs.by_name.values()}
        for camera in site.all_cameras:
            if isinstance(reader := readers.get(camera.source), Capture) and reader.source and not reader.fault:
                with naming_camera(camera.name, site):
                    reader.source.check(camera)

    @property
    def cameras(self) -> tuple[NamedCamera, ...]:
        return self._fusion.site.all_cameras

    @property
    def rig(self) -> Rig:
        return self._fusion.rig

    @property
    def floor(self) -> Floor | None:
        """None until the scale is known."""
        return self.rig.floor

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        return self._fusion.disagreements

    @property
    def demos(self) -> list[Atrium]:
        """The simulated cameras, which all film one crowd."""
        return [each.recording for each in self._inputs.by_name.values() if isinstance(each.recording, Atrium)]

    @property
    def sees(self) -> bool:
        return any(report.sees for report in self.reports)

    @property
    def reports(self) -> tuple[SensorReport, ...]:
        return tuple(map(self._report, self._inputs.by_name.values()))

    def view(self, stage: str, name: str | None = None) -> Image | None:
        """A picture of one of the STAGES. A camera that is lost has none, so that no old picture passes for live."""
        name = name or next(iter(self._fusion.cameras), None)
        each = self._inputs.by_name.get(name or "")
        return self._fusion.view(stage, name) if each and not (self.closed or self._loss(each)) else None

    def relearn(self, name: str | None = None) -> None:
        self._fusion.relearn(name)

    def _report(self, each: Input) -> SensorReport:
        name, reader = each.settings.name, each.reader
        camera = self._fusion.cameras.get(name)
        fault = camera.fault if camera else None
        if loss := self._loss(each):
            fault = "lost", loss
        elif camera and camera.frozen:
            fault = "frozen", FROZEN
        counts = each.frames, reader.dropped if reader else 0
        times = max(each.heard, self._opened), reader.progress if reader and not each.recording else clock.steady()
        fps = each.recording.fps if each.recording else None
        code, words = fault or (None, None)
        notice = camera.notice if camera else None
        sees = each.frames > 0 and code in (None, "knocked") and notice in (None, NO_SCALE)
        return SensorReport(name, code, words, notice, *counts, *times, each.size, fps, sees)

    def _loss(self, each: Input) -> str | None:
        if each.reader and each.reader.fault:
            return each.reader.fault
        if each.recording or not isinstance(each.reader, Capture):
            return None
        # A frame that waits for a busy tracker has been heard too.
        return NO_PICTURES if clock.steady() - max(each.heard, each.reader.progress, self._opened) > SILENT else None
