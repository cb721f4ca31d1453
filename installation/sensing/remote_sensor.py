"""Another system's tracker as a sensor. Its people are detections like any other, so one can pass to a camera."""

import numpy as np

from installation.config import NamedCamera
from installation.geometry.rig import CameraGeometry
from installation.model import Coverage, Detection
from installation.osc.receiver import RemotePositions

LONGEST_SILENCE = 2.0  # seconds; while nobody moves, a TUIO sender speaks only once a second
NOISE = 0.06**2 * np.eye(2)
# The sender's id serves as an appearance: the same id is fully alike, and any other hardly at all. So two ids are
# never joined, and one id is still no reason to draw a line that nobody could have walked.
_WAVES = np.random.default_rng(0).uniform(0, 2 * np.pi, 64)


class RemoteSensor:
    def __init__(self, settings: NamedCamera, geometry: CameraGeometry) -> None:
        self.settings, self.geometry = settings, geometry

    def sense(self, report: RemotePositions) -> tuple[list[Detection], Coverage]:
        geometry = self.geometry
        assert geometry.projection, "a tracker always has floor points"
        kept = ~geometry.masked(report.xy)
        appearances = np.cos((report.ids[kept, None] + 0.5) * _WAVES).astype(np.float32)
        appearances /= np.linalg.norm(appearances, axis=1, keepdims=True)
        places = geometry.projection.to_floor(report.xy[kept]).tolist()
        detections = [
            Detection(report.t, (x, y), NOISE, 1.0, each) for (x, y), each in zip(places, appearances, strict=True)
        ]
        return detections, Coverage(
            geometry.name, report.t, lambda xy: geometry.sees(xy).astype(float), identifies=True
        )
