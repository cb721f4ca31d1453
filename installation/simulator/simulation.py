"""A simulated hall as a source of pictures, with its calibration and its ground truth."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from installation.config import CameraSettings, FloorSettings, NamedCamera, Polygon, Site, names_the_demo
from installation.errors import Problem
from installation.model import Frame, Image, Size, Track
from installation.simulator.bodies import Kind
from installation.simulator.camera import HallCamera
from installation.simulator.crowd import Crowd
from installation.simulator.earlier_hours import earlier_tracks
from installation.simulator.hall import as_pairs
from installation.simulator.lighting import SCREEN, Lighting
from installation.simulator.painting import HallPainter
from installation.simulator.puppet import PointerPath
from installation.simulator.scenarios import SCENARIOS, Scenario
from installation.sources.source import Source


class Atrium(Source):
    """One camera's pictures of a scenario, which runs for its own time unless `seconds` is given.

    The same scenario and seed give the same crowd through any camera. A name such as "hall/north" picks one of the
    scenario's cameras; otherwise it is the first.
    """

    simulated = True

    def __init__(
        self,
        scenario: str | Scenario = "ordinary",
        seed: int = 0,
        size: Size | None = None,
        fps: float | None = None,
        seconds: float | None = None,
    ) -> None:
        self.scenario = _named(scenario) if isinstance(scenario, str) else scenario
        camera = self.scenario.cameras[0]
        self.camera: HallCamera = replace(camera, size=size or camera.size, fps=fps or camera.fps)
        self.fps, self.size = self.camera.fps, self.camera.size
        self._seconds = self.scenario.seconds if seconds is None else seconds
        self.frame_count = None if self._seconds == math.inf else round(self._seconds * self.fps)
        self._seed, self._pointer = seed, PointerPath(self.scenario.hall)

    def __iter__(self) -> Iterator[Frame]:
        painter = HallPainter(self.camera, self.scenario, np.random.default_rng(self._seed))
        lighting = Lighting(self.camera, self.scenario, self._seed)
        crowd = Crowd(self.scenario, self._seed, self._pointer)
        for index in count() if self.frame_count is None else range(self.frame_count):
            t = index / self.fps
            crowd.advance(t - self.camera.delay)
            yield Frame(lighting.picture(painter.paint(crowd), t), t)

    def each_camera(self, shrink: int = 1) -> list["Atrium"]:
        """The same crowd through each of the scenario's cameras, in pictures that are `shrink` times smaller."""
        views = ((replace(self.scenario, cameras=(each,)), each.size) for each in self.scenario.cameras)
        return [Atrium(view, self._seed, (w // shrink, h // shrink), seconds=self._seconds) for view, (w, h) in views]

    @property
    def settings(self) -> NamedCamera:
        """What a technician would find out about this camera."""
        camera, around_screen = self.camera, SCREEN.mean() + 1.2 * (SCREEN - SCREEN.mean())
        return NamedCamera(
            name=camera.name,
            position=camera.eye,
            lens=self._lens_file() if camera.fisheye else None,
            masks=(camera.pixels(around_screen).tolist(),) if self.scenario.screen else (),
            image_points=camera.pixels(camera.marks).round(2).tolist(),
            floor_points=as_pairs(camera.marks).tolist(),
        )

    @property
    def area(self) -> Polygon:
        return tuple((x, y) for x, y in as_pairs(self.scenario.hall.corners).tolist())

    def calibrated(self, site: Site) -> Site:
        """`site` with this camera and its floor in place of its own."""
        own = self.settings
        camera = CameraSettings(position=own.position, lens=own.lens, masks=own.masks)
        floor = FloorSettings(image_points=own.image_points, floor_points=own.floor_points, area=self.area)
        return site.model_copy(update={"camera": camera, "cameras": (), "floor": floor})

    def background(self) -> Image:
        """The hall with nobody in it, in plain light."""
        kept = {key: getattr(self.scenario, key) for key in ("hall", "white", "monochrome")}
        return next(iter(Atrium(replace(SCENARIOS["empty"], cameras=(self.camera,), **kept), self._seed))).image

    def steer(self, xy: tuple[float, float] | None) -> None:
        """Call a visitor to where the mouse is dragged on the floor, or let them go with None. For any one thread."""
        self._pointer.lay(xy)

    def truth(self, kind: Kind = "person") -> list[Track]:
        """Where everyone's feet are in each frame, while they are in the hall and as if nobody steered."""
        if self.frame_count is None:
            raise ValueError("an endless atrium has no complete truth")
        crowd = Crowd(self.scenario, self._seed)
        seen = defaultdict(list)
        for index in range(self.frame_count):
            crowd.advance(index / self.fps)
            of_kind = np.array([actor.body.kind == kind for actor in crowd.actors], bool)
            there = self.scenario.hall.holds(crowd.places) & of_kind
            for number, place in zip(crowd.state["id"][there].tolist(), crowd.places[there].tolist(), strict=True):
                seen[number].append((index / self.fps, place.real, place.imag))
        rows = {number: np.array(points) for number, points in sorted(seen.items())}
        return [Track(number, points[:, 0], points[:, 1:]) for number, points in rows.items()]

    def earlier(self, hours: float = 4.0) -> list[Track]:
        """The tracks of the `hours` before the first frame, so with negative times."""
        return earlier_tracks(self.scenario.hall, hours, self._seed)

    def _lens_file(self) -> Path:
        path = Path(_scratch().name, "fisheye-{}x{}.yml".format(*self.size))
        if not path.exists():
            self.camera.lens.save(path, error_px=0)
        return path


def site_of(views: Sequence[Atrium]) -> Site:
    """A site that is calibrated for these cameras, of one hall."""
    return Site().with_cameras((view.settings for view in views), views[0].area)


def open_demo(source: str) -> Atrium:
    return Atrium(source.lower().partition(":")[2] or "ordinary", seconds=math.inf)


def with_demo_calibration(site: Site) -> Site:
    """`site` with what the demo knows in place of what the file leaves out. A hall brings all of its cameras."""
    cameras: list[NamedCamera] = []
    area = site.floor.area
    for camera in site.all_cameras:
        views = open_demo(camera.source).each_camera() if names_the_demo(camera.source) else []
        if len(views) > 1:
            for view in views:
                name, source = view.camera.name, f"{camera.source}/{view.camera.name}"
                cameras.append(_filled(NamedCamera(name=name, source=source, detector=camera.detector), view))
        else:
            cameras.append(_filled(camera, views[0]) if views else camera)
        if views and (len(views) > 1 or not camera.image_points):
            area = area or views[0].area
    return site.with_cameras(cameras, area) if tuple(cameras) != site.all_cameras else site


def _filled(camera: NamedCamera, view: Atrium) -> NamedCamera:
    own = view.settings
    known: dict[str, Any] = {"lens": camera.lens or own.lens, "masks": camera.masks or own.masks, "empty_floor": None}
    if not camera.image_points:
        known |= {"image_points": own.image_points, "floor_points": own.floor_points, "position": own.position}
    return camera.model_copy(update=known)


def _named(name: str) -> Scenario:
    name, _, camera = name.partition("/")
    if name not in SCENARIOS:
        raise Problem(f"The demo has no scenario '{name}'. Choose from {', '.join(SCENARIOS)}.")
    scenario = SCENARIOS[name]
    cameras = {each.name: each for each in scenario.cameras}
    if camera and camera not in cameras:
        raise Problem(f"demo:{name} has no camera '{camera}'. Choose from {', '.join(cameras)}.")
    return replace(scenario, cameras=(cameras[camera],)) if camera else scenario


@cache
def _scratch() -> TemporaryDirectory[str]:
    """A site names its lens by a file. The folder goes when the program ends."""
    return TemporaryDirectory(prefix="leave-a-trace-demo-")
