"""The simulated atrium as a source of pictures, with its calibration and its ground truth."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from installation.config import CameraSettings, FloorSettings, Site
from installation.errors import Problem
from installation.model import Frame, Image, Size, Track
from installation.simulator.bodies import Kind
from installation.simulator.crowd import Crowd
from installation.simulator.earlier import earlier_tracks
from installation.simulator.exposure import SCREEN, Exposure
from installation.simulator.hall import CORNERS, GALLERY, OVERHEAD, View, as_pairs, inside
from installation.simulator.puppet import Trail
from installation.simulator.scenarios import SCENARIOS, Scenario
from installation.simulator.stage import Stage
from installation.sources.base import USUAL_FPS, Source


class Atrium(Source):
    """The same arguments give the same pictures. It runs for the scenario's own time unless `seconds` is given."""

    simulated = True

    def __init__(
        self,
        scenario: str | Scenario = "ordinary",
        seed: int = 0,
        size: Size = (1920, 1080),
        fps: float = USUAL_FPS,
        seconds: float | None = None,
    ) -> None:
        if isinstance(scenario, str) and scenario not in SCENARIOS:
            raise Problem(f"The demo has no scenario '{scenario}'. Choose from {', '.join(SCENARIOS)}.")
        self.scenario = SCENARIOS[scenario] if isinstance(scenario, str) else scenario
        self.fps, self.size = fps, size
        seconds = self.scenario.seconds if seconds is None else seconds
        self.frame_count = None if seconds == math.inf else round(seconds * fps)
        self._seed, self._trail = seed, Trail()
        self._view = View(size, GALLERY if self.scenario.oblique else OVERHEAD)

    def __iter__(self) -> Iterator[Frame]:
        stage = Stage(self._view, self.scenario.white, np.random.default_rng(self._seed))
        exposure = Exposure(self._view, self.scenario, self._seed)
        crowd = Crowd(self.scenario, self._seed, self._trail)
        for index in count() if self.frame_count is None else range(self.frame_count):
            t = index / self.fps
            crowd.advance(t)
            yield Frame(exposure.picture(stage.paint(crowd), t), t)

    def calibrated(self, site: Site) -> Site:
        """`site` with this hall's camera and floor in place of its own."""
        corners = as_pairs(CORNERS).tolist()
        floor = FloorSettings(image_points=self._view.pixels(CORNERS).tolist(), floor_points=corners, area=corners)
        around_screen = SCREEN.mean() + 1.2 * (SCREEN - SCREEN.mean())
        camera = CameraSettings(
            position=self._view.eye,
            masks=(self._view.pixels(around_screen).tolist(),) if self.scenario.screen else (),
        )
        return site.model_copy(update={"camera": camera, "floor": floor})

    def empty_floor(self) -> Image:
        """The hall with nobody in it, in plain light."""
        nobody = replace(
            SCENARIOS["empty"], **{k: getattr(self.scenario, k) for k in ("white", "oblique", "monochrome")}
        )
        return next(iter(Atrium(nobody, self._seed, self.size))).image

    def steer(self, xy: tuple[float, float] | None) -> None:
        """Call a visitor to where the mouse is dragged on the floor, or let them go with None. For any one thread."""
        self._trail.lay(xy)

    def truth(self, kind: Kind = "person") -> list[Track]:
        """Where everyone's feet are in each frame, while they are in the hall and as if nobody steered."""
        if self.frame_count is None:
            raise ValueError("an endless atrium has no complete truth")
        crowd = Crowd(self.scenario, self._seed)
        seen = defaultdict(list)
        for index in range(self.frame_count):
            crowd.advance(index / self.fps)
            there = inside(crowd.state["place"]) & np.array([actor.body.kind == kind for actor in crowd.actors], bool)
            for number, place in crowd.state[["id", "place"]][there].tolist():
                seen[number].append((index / self.fps, place.real, place.imag))
        rows = {number: np.array(points) for number, points in sorted(seen.items())}
        return [Track(number, points[:, 0], points[:, 1:]) for number, points in rows.items()]

    def earlier(self, hours: float = 4.0) -> list[Track]:
        """The tracks of the `hours` before the first frame, so with negative times."""
        return earlier_tracks(hours, self._seed)
