"""Detections made from known walks, with noise, misses and clutter, to test the tracker without pictures."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from installation.model import Coverage, Detection, Track
from installation.tracking.tracker import Tracker, whole_tracks
from tests.support.truth import everywhere


@dataclass(frozen=True)
class MadeUpSensor:
    name: str = "camera"
    fps: float = 15.0
    phase: float = 0.0  # the time of its first frame
    sees: Callable = everywhere
    noise: float = 0.05  # metres
    misses: float = 0.05  # share of frames
    confidences: tuple[float, float] = (0.5, 0.95)  # the least and the most, for a person
    clutter: float = 0.1  # false detections in a frame
    merges: float = 0.35  # metres within which two people give one detection
    offset: tuple[float, float] = (0.0, 0.0)  # of its calibration
    late: float = 0.0  # seconds by which its clock is behind
    colours: float | None = 0.3  # how much an appearance varies, where 1 is as much as people differ

    def frames(self, walks, floor, seed=0):
        """Each frame's detections and coverage."""
        random = np.random.default_rng([seed, *self.name.encode()])
        clothes = {walk.id: random.normal(size=16) for walk in walks}
        bounds = np.min(floor.outline, axis=0), np.max(floor.outline, axis=0)
        for t in np.arange(self.phase, max(walk.t[-1] for walk in walks) + 0.5 / self.fps, 1 / self.fps).tolist():
            present = [walk for walk in walks if walk.t[0] - 1e-3 <= t - self.late <= walk.t[-1] + 1e-3]
            places = np.reshape([place_of(walk, t - self.late) for walk in present], (-1, 2))
            found = []
            for row in random.permutation(np.flatnonzero(self.sees(places))):
                if random.random() >= self.misses and all(
                    np.hypot(*places[row] - xy) >= self.merges for xy, *_ in found
                ):
                    found.append((places[row], random.uniform(*self.confidences), clothes[present[row].id]))
            false = random.uniform(*bounds, (random.poisson(self.clutter), 2))
            found += [(xy, random.uniform(0.1, 0.6), random.normal(size=16)) for xy in false[self.sees(false)]]
            detections = [self._detection(t, *each, random) for each in found]
            yield detections, Coverage(self.name, t, lambda xy: self.sees(xy) * 1.0)

    def _detection(self, t, xy, confidence, clothes, random):
        xy, appearance = xy + self.offset + random.normal(0, self.noise, 2), None
        if self.colours is not None:
            appearance = (1.5 + clothes + random.normal(0, self.colours, 16)).astype(np.float32)
            appearance /= np.linalg.norm(appearance)
        return Detection(t, tuple(xy), np.eye(2) * self.noise**2, confidence, appearance)


def place_of(walk, t):
    return np.interp(t, walk.t, walk.xy[:, 0]), np.interp(t, walk.t, walk.xy[:, 1])


def walk(id, *stops):
    """Someone who is at each (t, x, y), and nowhere before or after."""
    rows = np.array(stops, float)
    return Track(id, rows[:, 0], rows[:, 1:])


def steps_of(tracker, walks, floor, sensors, seed=0):
    frames = sorted((each for sensor in sensors for each in sensor.frames(walks, floor, seed)), key=lambda f: f[1].t)
    return [*(tracker.update(*frame) for frame in frames), tracker.finish()]


def followed(walks, floor, *sensors, seed=0):
    sensors = sensors or [MadeUpSensor()]
    return whole_tracks(steps_of(Tracker(floor, [each.name for each in sensors]), walks, floor, sensors, seed))
