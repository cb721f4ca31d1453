"""Learns what the site file leaves out from lone walkers: the camera's position, or its whole view and the scale."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from installation.detection.picture import square
from installation.geometry.learnt import LearntView
from installation.geometry.perspective import FOCAL_LENGTH, Aim, Perspective
from installation.geometry.rig import CameraGeometry
from installation.geometry.view_fit import RADIUS, fit_aim, fit_position
from installation.model import Floats, Image

SMALLEST_WALKER = 14  # pixels
MOST_BLOBS = 200
SOLID, SLIMMEST = 0.55, 5.0  # a walker fills this much of their ellipse, and is at most so many times as long as wide
STEADY_FRAMES = 4
WALKED = 1.5  # times its own size; until then a blob may be a scrap of someone, or joined to their ghost
STIRRED, PATIENCE = 0.6, 4.0  # so far will do after so many seconds without a view, as in a crowd or from close by
SAMPLE_EVERY = 0.1  # seconds
FIRST_LOOK = 1.0  # seconds of samples behind the first view
FIRST_FIT, ENOUGH = 10, 600  # samples; the view is fitted again each time they grow by half
FITTED_AT_ONCE = 150  # bounds the time for one frame
WRONG_SCALE = 1.35  # a floor whose metres are off by more is measured anew, although that ends every track
PEOPLE_ACROSS = 36  # the picture's width in people, as a guess for footage in which nobody moves


@dataclass(frozen=True, eq=False)
class _Blob:
    """It is followed just long enough to see it walk. Its outline is as `view_fit` takes it."""

    area: float
    outline: Floats
    origin: Floats
    frames: int = 0

    def has_gone(self, sizes: float) -> bool:
        return self.frames >= STEADY_FRAMES and np.hypot(*self.outline[:2] - self.origin) >= sizes * self.area**0.5


class ViewLearner:
    """`geometry` must have its size. It is replaced whenever more has been learnt."""

    def __init__(self, geometry: CameraGeometry) -> None:
        if geometry.size is None:
            raise ValueError("the camera's size is not known yet")
        self.geometry, self._size = geometry, geometry.size
        self._blobs: list[_Blob] = []
        self._walkers: list[tuple[float, Floats]] = []  # outlines, each with its time
        self._doubtful: deque[tuple[float, Floats]] = deque(maxlen=ENOUGH)
        self._sampled_at = -np.inf

    @property
    def wanted(self) -> bool:
        """Whether more pictures would still teach it anything."""
        return not (self.geometry.calibration and self.geometry.position) and self._next_fit <= ENOUGH

    def observe(self, t: float, people: Image, scale: float) -> bool:
        """Look for lone walkers in a mask that is `scale` times the frame. True if that changed `geometry`."""
        self._follow(_whole_blobs(people, scale))
        if t - self._sampled_at >= SAMPLE_EVERY:
            self._sampled_at = t
            for samples, sizes in (self._walkers, WALKED), (self._doubtful, STIRRED):
                samples.extend((t, blob.outline) for blob in self._blobs if blob.has_gone(sizes))
        before, doubtful = self.geometry, self._doubtful
        if len(self._walkers) >= self._next_fit and t - self._walkers[0][0] >= FIRST_LOOK:
            self._fit([outline for _, outline in self._walkers], len(self._walkers))
        elif len(doubtful) >= FIRST_FIT / 2 and t - doubtful[0][0] >= PATIENCE:
            self.make_do()
        return self.geometry is not before

    def make_do(self) -> None:
        """If there is no view yet, take one from what little has been seen."""
        if self.geometry.perspective:
            return
        if outlines := [each for _, each in self._doubtful] + [
            blob.outline for blob in self._blobs if blob.has_gone(0)
        ]:
            self._fit(outlines, 0)
        else:
            aim = Aim(0, FOCAL_LENGTH * PEOPLE_ACROSS * 2 * RADIUS)
            self.geometry = self.geometry.having_learnt(LearntView(self._size, aim=aim, floor_aim=aim))

    @property
    def _next_fit(self) -> int:
        known = self.geometry.valid_learnt
        return max(FIRST_FIT, known.samples * 3 // 2 if known else 0)

    def _follow(self, found: list[tuple[float, Floats]]) -> None:
        before, self._blobs = self._blobs, []
        places = np.array([blob.outline[:2] for blob in before])
        for area, outline in found:
            blob = _Blob(area, outline, outline[:2])
            if before:
                steps = np.linalg.norm(places - outline[:2], axis=1)
                nearest = before[steps.argmin()]
                if steps.min() < np.sqrt(area) and 2 / 3 < area / nearest.area < 3 / 2:
                    blob = _Blob(area, outline, nearest.origin, nearest.frames + 1)
            self._blobs.append(blob)

    def _fit(self, seen: list[Floats], samples: int) -> None:
        outlines, camera = np.array(seen[:: len(seen) // FITTED_AT_ONCE + 1]), self.geometry
        known = camera.valid_learnt or LearntView(self._size)
        if floor := camera.calibration:
            position = fit_position(outlines, floor, self._size, known.position)
            learnt = LearntView(self._size, tuple(map(tuple, floor.homography.tolist())), position, samples=samples)
        else:
            aim = fit_aim(outlines, self._size, camera.lens, known.aim)
            kept = known.floor_aim and self._stretch(known.floor_aim, aim, outlines[:, :2]) < WRONG_SCALE
            learnt = LearntView(self._size, aim=aim, floor_aim=known.floor_aim if kept else aim, samples=samples)
        self.geometry = camera.having_learnt(learnt)

    def _stretch(self, one: Aim, other: Aim, pixels: Floats) -> float:
        """By what factor two views disagree about the length of a step, in the direction in which they do most."""
        views = (Perspective.aimed(self._size, aim, self.geometry.lens) for aim in (one, other))
        first, second = (view.slopes(view.standing_at(pixels))[..., :2] for view in views)
        factors = np.linalg.svd(np.linalg.pinv(first) @ second, compute_uv=False)
        return float(np.exp(np.median(np.abs(np.log(factors + 1e-9)).max(axis=1))))


def _whole_blobs(people: Image, scale: float) -> list[tuple[float, Floats]]:
    """The area and outline, in the camera's pixels, of each solid blob that the picture's edge does not cut."""
    solid = cv2.morphologyEx(people, cv2.MORPH_CLOSE, square(3))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(solid)
    found = []
    for label in 1 + np.argsort(-boxes[1:count, 4])[:MOST_BLOBS]:
        x, y, width, height, area = boxes[label].tolist()
        if area < SMALLEST_WALKER or min(x, y, solid.shape[1] - x - width, solid.shape[0] - y - height) < 2:
            continue
        m = cv2.moments((labels[y : y + height, x : x + width] == label).astype(np.uint8), True)
        xx, xy, yy = m["mu20"] / area + 1 / 12, m["mu11"] / area, m["mu02"] / area + 1 / 12
        thin, long = np.sqrt(np.linalg.eigvalsh([[xx, xy], [xy, yy]]))
        if area > SOLID * 4 * np.pi * thin * long and thin > max(long / SLIMMEST, 0.9):
            centre = (np.array([x + m["m10"] / area, y + m["m01"] / area]) + 0.5) / scale - 0.5
            found.append((area / scale**2, np.array([*centre, *np.array([xx, xy, yy]) / scale**2])))
    return found
