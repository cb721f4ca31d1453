"""All of a site's sensors, feeding one tracker. It has no threads: frames go in, and steps come out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from installation.config import Site
from installation.geometry.learnt import LearntView
from installation.geometry.perspective import Perspective
from installation.geometry.rig import Rig, naming_camera
from installation.model import Coverage, Detection, Expected, Floats, Frame, Image, Size, Step, Track
from installation.osc.receiver import RemotePositions
from installation.sensing.camera_sensor import CameraSensor
from installation.sensing.remote_sensor import LONGEST_SILENCE, RemoteSensor
from installation.tracking.offsets import Disagreement
from installation.tracking.tracker import LONGEST_GAP, Tracker, whole_tracks

Reading = Frame | RemotePositions
SHOWN_PIECES = 28  # of each path in the pictures of the stages: about seven seconds


class Fusion:
    """`view`, `relearn` and the attributes are for any thread. The rest belongs to one."""

    def __init__(self, site: Site, learnt: Mapping[str, LearntView] | None = None) -> None:
        self.cameras: dict[str, CameraSensor] = {}
        self._tracker: Tracker | None = None  # once there is a floor
        self._paths: dict[int, tuple[Track, ...]] = {}
        self._misjudged: dict[int, Perspective] = {}  # views whose scale was corrected, by the last id made on each
        self._last, self._last_id = Step(0), 0
        self._set_up(site, Rig.from_site(site, learnt=learnt))

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        return self._tracker.disagreements if self._tracker else ()

    def configure(self, site: Site, sizes: Mapping[str, Size]) -> Step:
        """End every track and take on new settings, or raise a `Problem` and change nothing."""
        rig = Rig.from_site(site, sizes, self.rig.learnt)
        last = self.finish()
        self._set_up(site, rig)
        return last

    def update(self, name: str, reading: Reading) -> Step:
        return _as_one(list(self._steps(name, reading)), reading.t)

    def pass_over(self, name: str, reading: Reading) -> Step:
        """As `update`, while nobody may be tracked."""
        if isinstance(reading, Frame):
            self.cameras[name].pass_over(reading)
        return _as_one([self.finish(), *self._adopt_geometry(name)], reading.t)

    def wait(self, t: float) -> Step:
        """Time has passed without any reading."""
        return self._update_tracker(None, t, (), None)

    def finish(self) -> Step:
        """End every track. Tracking may go on afterwards."""
        return self._keep_paths(self._tracker.finish() if self._tracker else Step(0))

    def conclude(self) -> Step:
        """As `finish`, at the end of a recording: frames that still wait for the scale are tracked at a guess."""
        steps = [step for _, step in self._last_steps()]
        return _as_one([*steps, last := self.finish()], last.t)

    def track(
        self, readings: Iterable[tuple[str, Reading]], after_each: Callable[[str], None] | None = None
    ) -> list[Track]:
        """The whole tracks in some footage. `after_each` gets the sensor's name whenever `view` shows a new frame."""

        def named_steps() -> Iterator[tuple[str, Step]]:
            for name, reading in readings:
                yield from ((name, step) for step in self._steps(name, reading))
                self.check(name)
            yield from self._last_steps()

        def steps() -> Iterator[Step]:
            for name, step in named_steps():
                yield step
                if after_each:
                    after_each(name)
            yield self.finish()

        return [self._on_last_floor(track) for track in whole_tracks(steps())]

    def check(self, name: str) -> None:
        """Raise the `Problem` of a camera whose settings do not fit its pictures."""
        if name in self.cameras and (refusal := self.cameras[name].refusal):
            with naming_camera(name, self.site):
                raise refusal

    def view(self, stage: str, name: str | None = None) -> Image | None:
        """A BGR picture of one of the STAGES, for the last frame of a camera: the first, unless one is named."""
        cameras = self.cameras
        camera = cameras.get(name) if name else next(iter(cameras.values()), None)
        stages = camera and camera.stages
        return stages.draw(stage, self._recent_paths()) if stages else None

    def relearn(self, name: str | None = None) -> None:
        """Take the next frame of this camera, or of each, as its background."""
        for each, camera in self.cameras.items():
            if name in (None, each):
                camera.relearn()

    def _set_up(self, site: Site, rig: Rig) -> None:
        cameras, self._remotes = {}, {}
        for settings, geometry in zip(site.all_cameras, rig.cameras, strict=True):
            before, on_floor = self.cameras.get(settings.name), geometry in rig.on_floor
            if not geometry.has_pictures:
                self._remotes[settings.name] = RemoteSensor(settings, geometry)
            elif before and (before.settings, before.geometry, before.on_floor) == (settings, geometry, on_floor):
                cameras[settings.name] = before  # with the background that it has learnt
            else:
                cameras[settings.name] = CameraSensor(settings, geometry, on_floor)
        self.site, self.rig, self.cameras = site, rig, cameras
        self._start_tracker()

    def _start_tracker(self) -> None:
        self._last_id = self._tracker.last_id if self._tracker else self._last_id
        names = [each.name for each in self.rig.on_floor]
        longest_gap = LONGEST_SILENCE if self._remotes else LONGEST_GAP
        self._tracker = Tracker(self.rig.floor, names, self._last_id, longest_gap) if self.rig.floor else None

    def _steps(self, name: str, reading: Reading) -> Iterator[Step]:
        """One for each frame that is done with now."""
        if isinstance(reading, Frame):
            yield from (self._sense(name, frame) for frame in self.cameras[name].admit(reading))
        else:
            yield self._update_tracker(name, reading.t, *self._remotes[name].sense(reading))

    def _last_steps(self) -> Iterator[tuple[str, Step]]:
        for name, camera in self.cameras.items():
            yield from ((name, self._sense(name, frame)) for frame in camera.last_frames())

    def _sense(self, name: str, frame: Frame) -> Step:
        camera, ended = self.cameras[name], self._adopt_geometry(name)
        expected = self._tracker.expected(name, frame.t) if self._tracker and camera.on_floor else Expected()
        step = self._update_tracker(name if camera.on_floor else None, frame.t, *camera.sense(frame, expected))
        return _as_one([*ended, step], step.t) if ended else step

    def _update_tracker(
        self, name: str | None, t: float, detections: Sequence[Detection], coverage: Coverage | None
    ) -> Step:
        if not self._tracker:
            return Step(t)
        return self._keep_paths(self._tracker.update(detections, coverage) if coverage else self._tracker.wait(t, name))

    def _adopt_geometry(self, name: str) -> list[Step]:
        """Take up what has become known of a camera. If that changes the floor, every track ends."""
        if name not in self.cameras or (geometry := self.cameras[name].geometry) is self.rig.camera(name):
            return []
        before, view, self.rig = self.rig.floor, self.rig.camera(name).perspective, self.rig.replacing(geometry)
        if before and self.rig.floor and before.outline == self.rig.floor.outline:
            if self._tracker and view and (refitted := geometry.perspective):
                self._tracker.remeasure(partial(view.as_placed_by, refitted))
            return []
        last = self.finish()
        self._start_tracker()
        if view and not geometry.calibration:
            self._misjudged.setdefault(self._last_id, view)
        return [last]

    def _on_last_floor(self, track: Track) -> Track:
        """All the tracks of some footage share one scale, even if the first guess at it was wrong."""
        then = next((view for last_id, view in self._misjudged.items() if track.id <= last_id), None)
        now = self.rig.cameras[0].perspective
        return replace(track, xy=then.as_placed_by(now, track.xy)) if then and now else track

    def _keep_paths(self, step: Step) -> Step:
        if step.settled or step.ended:
            paths = self._paths | {
                each.id: (*self._paths.get(each.id, ())[-SHOWN_PIECES:], each) for each in step.settled
            }
            self._paths = {id: pieces for id, pieces in paths.items() if id not in step.ended}
        self._last = step
        return step

    def _recent_paths(self) -> dict[int, Floats]:
        paths = {}
        for visitor in self._last.visitors:
            pieces = [piece.xy for piece in (*self._paths.get(visitor.id, ()), visitor.unsettled) if piece]
            paths[visitor.id] = np.concatenate([*pieces, [visitor.xy]])
        return paths


def _as_one(steps: Sequence[Step], t: float) -> Step:
    if len(steps) == 1:
        return replace(steps[0], t=max(steps[0].t, t))
    pieces = defaultdict(list)
    for step in steps:
        for piece in step.settled:
            pieces[piece.id].append(piece)
    ended = tuple(id for step in steps for id in step.ended)
    return Step(t, steps[-1].visitors if steps else (), tuple(map(Track.joined, pieces.values())), ended)
