"""What our tracking is compared with: the paper's pipeline written plainly, norfair, and DETR with ByteTrack."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from installation.config import Site
from installation.detection import light
from installation.detection.blobs import BlobFinder
from installation.detection.picture import as_grey
from installation.detection.working_view import WorkingView
from installation.geometry.polygons import as_points, within
from installation.geometry.rig import Rig
from installation.model import Expected, Frame, Size, Track

# Each has an environment of its own: norfair needs NumPy 1, and PyTorch is no dependency of ours.
PACKAGES = {"norfair": ["norfair==2.3.0", "numpy<2"], "detr": ["torch", "transformers", "timm", "trackers"]}
GATE, CONFIRM_FRAMES, LIFE = 1.0, 3, 1.0


@dataclass
class _Followed:
    kalman: cv2.KalmanFilter
    pixel: np.ndarray
    rows: list = field(default_factory=list)


class Plain:
    """Light check, sun mask, MOG2 and blobs, then Kalman and flow, Hungarian matching and confirmation.

    The first half is the product's own `blobs` detector, on the same small working picture as our network.
    """

    def __init__(self, site: Site, size: Size) -> None:
        self._view = WorkingView(Rig.from_site(site).cameras[0].sized(size))
        empty = site.all_cameras[0].empty_floor
        self._finder = BlobFinder(self._view, self._view.picture(cv2.imread(str(empty))) if empty else None)
        self._area = as_points(site.floor.area)
        self._before, self._t = None, 0.0
        self._alive, self._all = [], []

    def update(self, frame: Frame) -> None:
        picture = self._view.picture(frame.image)
        grey, pixels = as_grey(picture), np.zeros((0, 2))
        if not light.complaint(grey, self._view.watched):
            pixels = self._finder.find(frame.t, picture, Expected()).anchors
        places = self._view.grid.standing_at(pixels) if len(pixels) else pixels
        self._alive = [each for each in self._alive if frame.t - each.rows[-1][0] <= LIFE]
        owner = self._match(grey, places, frame.t - self._t) if self._alive else {}
        for index, (pixel, place) in enumerate(zip(pixels, places, strict=True)):
            followed = owner.get(index) or self._start(pixel, place)
            followed.kalman.correct(place.astype(np.float32).reshape(2, 1))
            followed.pixel = pixel
            followed.rows.append((frame.t, *place))
        self._before, self._t = grey, frame.t

    def tracks(self) -> list[Track]:
        return on_the_floor([each.rows for each in self._all if len(each.rows) >= CONFIRM_FRAMES], self._area)

    def _match(self, grey: np.ndarray, places: np.ndarray, elapsed: float) -> dict[int, _Followed]:
        step = np.eye(4, dtype=np.float32) + elapsed * np.eye(4, k=2, dtype=np.float32)
        for each in self._alive:
            each.kalman.transitionMatrix = step
        predicted = np.array([each.kalman.predict()[:2, 0] for each in self._alive])
        pixels = np.array([each.pixel for each in self._alive], np.float32)
        flowed = self._view.grid.standing_at(as_points(cv2.calcOpticalFlowPyrLK(self._before, grey, pixels, None)[0]))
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


def on_the_floor(paths: list, area: np.ndarray) -> list[Track]:
    """Tracks from lists of (t, x, y), cut at the floor's outline as ours are."""
    kept = [rows[within(area, rows[:, 1:])] for rows in map(np.array, paths)]
    return [Track(id, rows[:, 0], rows[:, 1:]) for id, rows in enumerate(kept) if len(rows)]


def norfair_tracks(detections: list, fps: float, site: Site) -> list[list[Track]]:
    """norfair's tracks for each of several settings, from each frame's time and its (x, y, confidence)."""

    def in_every_frame(rows: list) -> np.ndarray:
        t, x, y = np.transpose(rows)
        frames = np.arange(round(t[0] * fps), round(t[-1] * fps) + 1) / fps
        return np.column_stack([frames, np.interp(frames, t, x), np.interp(frames, t, y)])

    runs = _ask("norfair", {"fps": len(detections) / detections[-1][0], "detections": detections})
    return [on_the_floor(list(map(in_every_frame, run)), as_points(site.floor.area)) for run in runs]


def detr_tracks(frames: list[Frame], fps: float, site: Site) -> tuple[list[list[Track]], float]:
    """ByteTrack's tracks of DETR's boxes for each of several settings, and the CPU seconds for a frame."""
    with tempfile.TemporaryDirectory() as folder:
        pictures = [(frame.t, f"{folder}/{k}.bmp") for k, frame in enumerate(frames)]
        for frame, (_, path) in zip(frames, pictures, strict=True):
            cv2.imwrite(path, frame.image)
        answer = _ask("detr", {"fps": fps, "pictures": pictures})
    view, runs = Rig.from_site(site).cameras[0].sized(frames[0].image.shape[1::-1]).perspective, []
    for run in answer["runs"]:
        boxes = [np.array(rows) for rows in run]
        # The foot of a box suits a view from the side, and its middle one from above. Both are tried.
        for share, height in (1, 0.0), (0.5, 0.875):
            pixels = [np.column_stack([b[:, [1, 3]].mean(axis=1), b[:, [2, 4]] @ (1 - share, share)]) for b in boxes]
            paths = [
                np.column_stack([b[:, 0], view.standing_at(p, height)]) for b, p in zip(boxes, pixels, strict=True)
            ]
            runs.append(on_the_floor(paths, as_points(site.floor.area)))
    return runs, answer["seconds"]


def _ask(peer: str, job: dict) -> list | dict:
    """Run a peer's script in its own environment, which is made the first time unless a variable names its Python."""
    folder = Path.home() / ".cache" / "leave-a-trace" / peer
    python, ready = os.environ.get(f"{peer.upper()}_PYTHON"), folder / "ready"
    if not (python or ready.exists()):
        print(f"Installing {peer} in {folder}", file=sys.stderr)
        venv.create(folder, symlinks=True, with_pip=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *PACKAGES[peer]], check=True)
        ready.touch()
    command = [python or folder / "bin/python", "-I", Path(__file__).with_name(f"tracking_{peer}.py")]
    return json.loads(
        subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    )
