"""Learns what the site file leaves out from lone walkers: the camera's position, or the whole view and its scale."""

from collections import deque
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from scipy.optimize import least_squares

from installation.detection.picture import above, square
from installation.geometry.perspective import FOCAL_LENGTH, RADIUS, Perspective
from installation.geometry.projection import Projection, inverse
from installation.model import Floats, Image, Size

SMALLEST_WALKER = 14  # pixels
SAMPLE_EVERY = 0.1
WALKED = 1.5  # times its own size; until then a blob may be a scrap of someone, or joined to their ghost
STIRRED, PATIENCE = 0.6, 4.0  # so far will do after so many seconds without a view, as in a crowd or from close by
STEADY_FRAMES = 4
FIRST_FIT, ENOUGH = 10, 600  # samples; the view is fitted again each time they grow by half
FIRST_LOOK = 1.0  # seconds of samples behind the first view, which fixes the floor for good
STUBBORN = 10  # samples that the usual camera counts for, since those of one walker all err alike
FITTED_AT_ONCE = 150  # bounds the time for one frame
MISFIT = 0.15  # of a silhouette's size; blobs much further off, such as couples, hardly count
STEEPEST_TILT = 1.35  # radians from straight down
SOLID, SLIMMEST = 0.55, 5.0  # a walker fills this much of their ellipse, and is at most so many times as long as wide
RECEDING = 1.8  # the far side of the picture is this many times as distant as the near side
SURE_LEEWAY = 0.008  # then walkers may move the camera by a few percent, and groups cannot mislead it
ROLL_LEEWAY = 0.1  # radians; most cameras are level
ZOOM_LEEWAY = 0.3  # in the logarithm of the focal length
MOST_BLOBS = 200


@dataclass(eq=False)
class _Blob:
    """A blob that is followed just long enough to see it walk. A sample is x, y and the moments xx, xy, yy."""

    area: float
    latest: Floats
    origin: Floats
    frames: int = 0

    def has_gone(self, sizes: float) -> bool:
        return self.frames >= STEADY_FRAMES and np.hypot(*(self.latest - self.origin)[:2]) >= sizes * self.area**0.5


class Survey:
    def __init__(self, image_size: Size, projection: Projection | None, learnt: dict[str, Any]) -> None:
        self._size, self._projection = image_size, projection
        self._blobs: list[_Blob] = []
        self._samples: list[tuple[float, Floats]] = []  # each with its time
        self._doubtful: deque[tuple[float, Floats]] = deque(maxlen=ENOUGH)
        self._sampled_at = -np.inf
        self._calibration = projection.homography.round(6).tolist() if projection else None
        known = learnt if learnt.get("frame") == list(image_size) and learnt.get("floor") == self._calibration else {}
        self._fit_at: int = known.get("fit_at", FIRST_FIT)  # a view is replaced only by one with more behind it
        self._first_view: list[float] | None = known.get("first_view")
        self._view: list[float] | None = known.get("view")
        if projection and not self._view:
            self._view = _likely_view(projection, image_size)

    @property
    def learnt(self) -> dict[str, Any]:
        return {
            "frame": list(self._size),
            "floor": self._calibration,
            "first_view": self._first_view,
            "view": self._view,
            "fit_at": self._fit_at,
        }

    @property
    def perspective(self) -> Perspective | None:
        """The best view so far. An uncalibrated floor keeps the shape that the first view gave it."""
        if self._view is None:
            return None
        best = self._perspective(np.array(self._view))
        floor = self._perspective(np.array(self._first_view)).projection if self._first_view else best.projection
        return Perspective(floor, best.camera)

    @property
    def wants_more(self) -> bool:
        return self._fit_at <= ENOUGH

    def observe(self, t: float, foreground: Image, scale: float) -> bool:
        """Look for lone walkers in a picture of the foreground; True if that changed the perspective."""
        self._follow(_whole_blobs(foreground, scale))
        if t - self._sampled_at >= SAMPLE_EVERY:
            self._sampled_at = t
            for samples, sizes in (self._samples, WALKED), (self._doubtful, STIRRED):
                samples.extend((t, blob.latest) for blob in self._blobs if blob.has_gone(sizes))
        if len(self._samples) >= self._fit_at and t - self._samples[0][0] >= FIRST_LOOK:
            self._fit_at = len(self._samples) * 3 // 2
            self._fit([sample for _, sample in self._samples])
            return True
        if self._view is None and len(self._doubtful) >= FIRST_FIT / 2 and t - self._doubtful[0][0] >= PATIENCE:
            self.make_do()
            return True
        return False

    def make_do(self) -> None:
        """Fit a view to what little has been seen, if anything."""
        if samples := [sample for _, sample in self._doubtful] + [
            blob.latest for blob in self._blobs if blob.has_gone(0)
        ]:
            self._fit(samples)

    def _follow(self, found: list[tuple[float, Floats]]) -> None:
        before, self._blobs = self._blobs, []
        places = np.array([blob.latest[:2] for blob in before])
        for area, sample in found:
            blob = _Blob(area, sample, sample)
            if before:
                steps = np.linalg.norm(places - sample[:2], axis=1)
                nearest = before[steps.argmin()]
                if steps.min() < np.sqrt(area) and 2 / 3 < area / nearest.area < 3 / 2:
                    blob = _Blob(area, sample, nearest.origin, nearest.frames + 1)
            self._blobs.append(blob)

    def _fit(self, every_sample: list[Floats]) -> None:
        samples = np.array(every_sample[:: len(every_sample) // FITTED_AT_ONCE + 1])
        moments = 4 * samples[:, [2, 3, 3, 4]].reshape(-1, 2, 2)  # a filled ellipse's variance is a quarter
        if self._projection:
            prior = np.array(_likely_view(self._projection, self._size))
            leeway = np.array([np.exp(prior[2]), np.exp(prior[2]), 1, 0.3])
            leeway[:3] *= SURE_LEEWAY if _recedes(self._projection, self._size) else 1
            starts = [prior + leeway * [x, y, 0, 0] for x, y in product((-0.5, 0, 0.5), repeat=2)]
            limits = prior - 4 * leeway, prior + 4 * leeway
            limits[0][2] = max(limits[0][2], min(np.log(2.5), prior[2] - 0.01))  # above people's heads
        else:
            width = np.median(np.sqrt(np.linalg.eigvalsh(moments)[:, 0]))
            prior = np.array([0, np.log(max(FOCAL_LENGTH * max(self._size) * RADIUS / width, 3)), 0, 0])
            leeway = np.array([3.0, 3.0, ROLL_LEEWAY, ZOOM_LEEWAY])
            tilts, rolls = np.linspace(0.05, STEEPEST_TILT - 0.05, 6), np.pi * np.array([0, 0.5, -0.5, 1])
            starts = [prior + np.array([tilt, 0, roll, 0]) for tilt, roll in product(tilts, rolls)]
            limits = np.array([0, np.log(2.5), -np.inf, -1]), np.array([STEEPEST_TILT, np.inf, np.inf, 1])

        def misfit(view: Floats) -> Floats:
            perspective = self._perspective(view)
            shapes = perspective.silhouettes(perspective.standing_at(samples[:, :2]))
            to_body, (side, spine) = shapes.to_body, (shapes.axes**2).sum(axis=1).T
            across, slant, _, along = (to_body @ moments @ to_body.transpose(0, 2, 1)).reshape(-1, 4).T
            build = view[3] if self._projection else 0  # the metres are known, so people may be slimmer or stouter
            shape = (
                np.log(across) / 2 - build,
                np.log(along) / 2 - build * side / spine,
                slant / np.sqrt(across * along),
            )
            oddness = np.tile((view - prior) / leeway, STUBBORN)
            return np.nan_to_num(np.concatenate([np.ravel(shape) / MISFIT, oddness]), nan=10)

        starts += [np.clip(self._view, *limits)] if self._view else []
        with np.errstate(all="ignore"):
            start = min(starts, key=lambda view: np.log1p(misfit(view) ** 2).sum())
            self._view = least_squares(
                misfit, start, bounds=limits, loss="cauchy", x_scale=leeway, max_nfev=6
            ).x.tolist()
        if not self._projection:
            self._first_view = self._first_view or self._view

    def _perspective(self, view: Floats) -> Perspective:
        """A view is x, y, log height, log build over a calibrated floor, else tilt, log distance, roll, log zoom."""
        if self._projection:
            return Perspective.seen_from(self._projection, np.array([view[0], view[1], np.exp(view[2])]))
        return Perspective.tilted(self._size, view[0], np.exp(view[1] + view[3]), view[2], np.exp(view[3]))


def _likely_view(projection: Projection, image_size: Size) -> list[float]:
    """Where the floor's perspective puts the camera. From straight above it says nothing of the lens: assume one."""
    usual = FOCAL_LENGTH * max(image_size)
    focals = usual * np.geomspace(0.3, 4, 40)
    lenses = [np.array([[f, 0, image_size[0] / 2], [0, f, image_size[1] / 2], [0, 0, 1]]) for f in focals]

    def skew(lens: Floats) -> float:
        longer, shorter = np.linalg.svd(np.linalg.solve(lens, projection.homography)[:, :2], compute_uv=False)
        return float(np.log(longer / shorter) ** 2 + 0.002 * np.log(lens[0, 0] / usual) ** 2)

    pose = np.linalg.solve(projection.lens.matrix if projection.lens else min(lenses, key=skew), projection.homography)
    pose /= np.linalg.norm(pose[:, :2], axis=0).mean()
    x, y, height = np.linalg.solve(np.column_stack([pose[:, :2], np.cross(pose[:, 0], pose[:, 1])]), -pose[:, 2])
    return [float(x), float(y), float(np.log(max(abs(height), 2.5))), 0.0]


def _recedes(projection: Projection, image_size: Size) -> bool:
    """Whether the floor's own perspective is strong enough to place the camera."""
    corners = np.array([(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]) * [*image_size, 1]
    nearness = corners @ inverse(projection.homography)[2]
    return bool(nearness.max() > RECEDING * nearness.min())


def _whole_blobs(foreground: Image, scale: float) -> list[tuple[float, Floats]]:
    """The area and sample, in the camera's pixels, of each solid blob that the picture's edge does not cut."""
    solid = cv2.morphologyEx(above(foreground, 80), cv2.MORPH_CLOSE, square(3))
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
