"""The paper's pipeline, written plainly at full resolution, and norfair on the same blobs."""

import json
import subprocess
import sys
import venv
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from installation.config import Site
from installation.geometry.perspective import Perspective
from installation.geometry.projection import as_points, clearance, site_projection
from installation.model import Frame, Track

NORFAIR = ["norfair==2.3.0", "numpy<2"]
GATE, CONFIRM_FRAMES, LIFE = 1.0, 3, 1.0
BLOB_SIZES = (0.25, 5.0)  # as multiples of a person


@dataclass
class _Followed:
    kalman: cv2.KalmanFilter
    pixel: np.ndarray
    rows: list = field(default_factory=list)


class Plain:
    """Light check, sun mask, MOG2, blobs, Kalman and flow, Hungarian matching, confirmation.

    It is given our geometry for the size and floor point of a blob, without which it fails in an oblique view.
    """

    def __init__(self, site: Site) -> None:
        self._perspective = Perspective.seen_from(site_projection(site), np.array(site.camera.position))
        self._area = as_points(site.floor.area)
        self._mixture = cv2.createBackgroundSubtractorMOG2()
        if site.camera.empty_floor:
            self._mixture.apply(cv2.imread(str(site.camera.empty_floor)), learningRate=1)
        self._before = None
        self._alive, self._all = [], []
        self.blobs = []  # each frame's time and floor points

    def update(self, frame: Frame) -> None:
        grey = frame.image if frame.image.ndim == 2 else cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
        pixels, places = self._detect(frame.image, grey) if 5 < cv2.mean(grey)[0] < 250 else (np.zeros((0, 2)),) * 2
        elapsed = frame.t - self.blobs[-1][0] if self.blobs else 0
        self.blobs.append((frame.t, places.tolist()))
        self._alive = [each for each in self._alive if frame.t - each.rows[-1][0] <= LIFE]
        owner = self._match(grey, places, elapsed) if self._alive else {}
        for index, (pixel, place) in enumerate(zip(pixels, places, strict=True)):
            followed = owner.get(index) or self._start(pixel, place)
            followed.kalman.correct(place.astype(np.float32).reshape(2, 1))
            followed.pixel = pixel
            followed.rows.append((frame.t, *place))
        self._before = grey

    def tracks(self) -> list[Track]:
        confirmed = [np.array(each.rows) for each in self._all if len(each.rows) >= CONFIRM_FRAMES]
        return [Track(id, rows[:, 0], rows[:, 1:]) for id, rows in enumerate(confirmed)]

    def _detect(self, image: np.ndarray, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sun = cv2.morphologyEx(cv2.inRange(grey, 250, 255), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
        mask = cv2.inRange(self._mixture.apply(image, learningRate=0.001), 255, 255) & ~sun
        mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        _, _, boxes, centres = cv2.connectedComponentsWithStats(mask)
        centres, boxes = centres[1:], boxes[1:]
        shapes = self._perspective.silhouettes(self._perspective.standing_at(centres))
        # Where people are seen from the side, the lowest pixel is steadier than the barycentre.
        lowest = np.column_stack([centres[:, 0], boxes[:, 1] + boxes[:, 3] + shapes.axes[:, 1, 1]])
        centres = np.where(-shapes.axes[:, 1, 1:] > shapes.width[:, None], lowest, centres)
        places, size = self._perspective.standing_at(centres), boxes[:, 4] / shapes.area
        kept = (size > BLOB_SIZES[0]) & (size < BLOB_SIZES[1]) & (clearance(self._area, places) > 0)
        return centres[kept], places[kept]

    def _match(self, grey: np.ndarray, places: np.ndarray, elapsed: float) -> dict[int, _Followed]:
        for each in self._alive:
            each.kalman.transitionMatrix = np.eye(4, dtype=np.float32) + elapsed * np.eye(4, k=2, dtype=np.float32)
        predicted = np.array([each.kalman.predict()[:2, 0] for each in self._alive])
        pixels = np.array([each.pixel for each in self._alive], np.float32)
        flowed = self._perspective.standing_at(as_points(cv2.calcOpticalFlowPyrLK(self._before, grey, pixels, None)[0]))
        cost = np.minimum(*(np.linalg.norm(guess[:, None] - places, axis=2) for guess in (predicted, flowed)))
        pairs = zip(*linear_sum_assignment(np.minimum(cost, GATE)), strict=True)
        return {column: self._alive[row] for row, column in pairs if cost[row, column] < GATE}

    def _start(self, pixel: np.ndarray, place: np.ndarray) -> _Followed:
        kalman = cv2.KalmanFilter(4, 2)
        kalman.measurementMatrix = np.eye(2, 4, dtype=np.float32)
        kalman.processNoiseCov = np.diag([0.001, 0.001, 0.1, 0.1]).astype(np.float32)
        kalman.measurementNoiseCov = 0.03 * np.eye(2, dtype=np.float32)
        kalman.errorCovPre = np.eye(4, dtype=np.float32)
        kalman.statePre = np.array([*place, 0, 0], np.float32).reshape(4, 1)
        self._alive.append(_Followed(kalman, pixel))
        self._all.append(self._alive[-1])
        return self._alive[-1]


def norfair_python() -> Path:
    """A Python with norfair, which needs NumPy 1 and so an environment of its own. It is made once."""
    folder = Path.home() / ".cache" / "leave-a-trace" / "norfair"
    python = folder / "bin" / "python"
    if not python.exists() or subprocess.run([python, "-c", "import norfair"], capture_output=True).returncode:
        print(f"Installing norfair in {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *NORFAIR], check=True)
    return python


def norfair_tracks(python: Path, blobs: list, fps: float) -> list[list[Track]]:
    """norfair's tracks for each of several settings, so that the best can be taken."""
    job, script = json.dumps({"fps": fps, "blobs": blobs}), Path(__file__).with_name("tracking_norfair.py")
    done = subprocess.run([python, "-I", script], input=job, stdout=subprocess.PIPE, text=True, check=True)
    runs = [[np.array(rows) for rows in run] for run in json.loads(done.stdout)]
    return [[Track(id, rows[:, 0], rows[:, 1:]) for id, rows in enumerate(run)] for run in runs]
