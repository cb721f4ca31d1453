"""Learns what the site file leaves out from lone walkers: the camera's position, or its whole view and the scale.

It looks at the frames by itself and takes nothing from the view that it has so far, so a wrong first guess cannot
confirm itself.
"""

from collections import deque

import cv2
import numpy as np

from installation.detection.light import level_of
from installation.detection.outlines import Walker, lone_walkers
from installation.detection.picture import as_bytes, as_colour, scaled_to
from installation.geometry.learnt import LearntView
from installation.geometry.perspective import FOCAL_LENGTH, Aim, Perspective
from installation.geometry.polygons import as_points, within
from installation.geometry.rig import CameraGeometry
from installation.geometry.view_fit import fit_aim, fit_position
from installation.model import Floats, Frame, Image

MOST_PIXELS = 1_000_000  # of the pictures that are kept
SAMPLE_EVERY = 0.59  # seconds, in which a walker leaves their place; just under three looks of a calm hall
REMEMBERED = 6  # pictures
THINNING = 3  # once there is a sound view, only one picture in so many is measured, to leave the time to tracking
FIRST_FIT, ENOUGH = 6, 200  # outlines; the view is fitted again each time they double, and checked after a restart
PATIENCE = 4.0  # seconds; then fewer outlines will do for a first view, or even plain blobs
SUREST = 0.6  # the share of the outlines that is used; the rest holds most of the scraps, couples and shadows
WRONG_SCALE = 1.35  # a floor whose metres are off by more is measured anew, although that ends every track
USUAL_WIDTH = 20.0  # metres of floor in the picture, as a guess for footage in which nobody moves


class ViewLearner:
    """`geometry` must have its size. It is replaced whenever more has been learnt."""

    def __init__(self, geometry: CameraGeometry) -> None:
        if geometry.size is None:
            raise ValueError("the camera's size is not known yet")
        self.geometry, self._size = geometry, geometry.size
        self._scale = 0.5 ** max(np.ceil(np.log2(np.prod(self._size) / MOST_PIXELS) / 2), 0)
        self._kept_size = max(int(self._size[0] * self._scale), 1), max(int(self._size[1] * self._scale), 1)
        self._pictures: deque[Image] = deque(maxlen=REMEMBERED)
        self._outlines: list[Walker] = []  # those that the network knew for people
        self._blobs: list[Walker] = []  # one from each picture, for as long as something has kept walking
        self._count, self._sampled_at, self._first_at = 0, -np.inf, np.inf
        self._chance = np.random.default_rng(0)

    def observe(self, frame: Frame) -> bool:
        """True if this frame changed `geometry`."""
        camera = self.geometry
        if (camera.calibration and camera.position) or len(self._outlines) >= ENOUGH:
            self._pictures.clear()
        elif frame.t - self._sampled_at >= SAMPLE_EVERY:
            self._note(frame.t, self._search_frame(frame))
            if len(self._outlines) >= self._next_fit:
                self._fit()
            elif frame.t - self._first_at >= PATIENCE or len(self._blobs) * SAMPLE_EVERY >= PATIENCE:
                self.make_do()
        return self.geometry is not camera

    def make_do(self) -> None:
        """If there is no view yet, take one from what little has been seen."""
        if self.geometry.perspective:
            return
        if self._outlines or self._blobs:
            self._fit()
        else:
            aim = Aim(0, FOCAL_LENGTH * USUAL_WIDTH)
            self.geometry = self.geometry.having_learnt(LearntView(self._size, aim=aim, floor_aim=aim))

    @property
    def _next_fit(self) -> int:
        known = self.geometry.valid_learnt
        fewest = 2 * FIRST_FIT if self.geometry.calibration else FIRST_FIT  # floor points give a fair guess meanwhile
        return min(max(fewest, 2 * known.samples if known else 0), ENOUGH)

    def _search_frame(self, frame: Frame) -> list[Walker]:
        picture = as_colour(as_bytes(scaled_to(frame.image, self._kept_size)))
        picture = cv2.convertScaleAbs(picture, alpha=max(1 / level_of(picture), 1))  # or a dim hall shows only scraps
        self._pictures.append(picture)
        self._count, self._sampled_at = self._count + 1, frame.t
        known = self.geometry.valid_learnt
        if len(self._pictures) < 3 or (known and known.samples >= FIRST_FIT and self._count % THINNING):
            return []
        halfway = (len(self._pictures) - 1) // 2
        oldest, middle, last = (_as_bright_as(picture, self._pictures[index]) for index in (0, halfway, -2))
        found = lone_walkers(picture, last, _median(oldest, middle, picture), self._chance)
        in_frame = (each._replace(outline=each.outline / self._scale ** np.array([1, 1, 2, 2, 2])) for each in found)
        return [each for each in in_frame if self._is_watched(each.outline[None, :2])]

    def _note(self, t: float, walkers: list[Walker]) -> None:
        self._outlines += [each for each in walkers if each.sureness > 0]
        if self._outlines:
            self._first_at = min(self._first_at, t)
        if not walkers:
            self._blobs.clear()
        elif not self.geometry.perspective:
            self._blobs.append(walkers[0])

    def _is_watched(self, pixel: Floats) -> bool:
        camera, view = self.geometry, self.geometry.perspective
        on_floor = not (camera.area and view) or within(as_points(camera.area), view.standing_at(pixel))[0]
        return bool(on_floor and not camera.masked(pixel)[0])

    def _fit(self) -> None:
        camera, samples = self.geometry, len(self._outlines)
        surest = sorted(self._outlines, key=lambda each: -each.sureness)[: int(np.ceil(SUREST * samples))]
        outlines = np.array([each.outline for each in surest or self._blobs])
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
        """By what factor two views disagree about the length of a step, averaged over its directions."""
        views = (Perspective.aimed(self._size, aim, self.geometry.lens) for aim in (one, other))
        first, second = (view.slopes(view.standing_at(pixels))[..., :2] for view in views)
        factors = np.linalg.svd(np.linalg.pinv(first) @ second, compute_uv=False)
        return float(np.exp(np.median(np.abs(np.log(factors + 1e-9)).mean(axis=1))))


def _as_bright_as(model: Image, picture: Image) -> Image:
    """The exposure may have changed between them."""
    gain = np.median((model[::16, ::16] + 1.0) / (picture[::16, ::16] + 1.0))
    return cv2.convertScaleAbs(picture, alpha=float(gain))


def _median(one: Image, two: Image, three: Image) -> Image:
    """Whoever walks is in only one of the pictures at each place, so this is the background."""
    return cv2.max(cv2.min(one, two), cv2.min(cv2.max(one, two), three))
