"""The watch over one camera's picture: from a frame to its foreground, and what keeps that from working."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from installation.config import Site
from installation.detection import light
from installation.detection.foreground import Foreground
from installation.detection.old_background import Background
from installation.detection.picture import Mask, as_bytes, as_colour, as_grey, grown, shrink, size_of, working_scale
from installation.detection.survey import Survey
from installation.errors import Problem
from installation.geometry.perspective import FOCAL_LENGTH, RADIUS, STATURE, Perspective
from installation.geometry.projection import as_points, clearance, site_floor, site_projection
from installation.model import Floats, Floor, Frame, Image, Size
from installation.sources.folder import read_picture

KNOCKED = (
    "The camera has been knocked out of place, so lines may be drawn in the wrong spot. "
    "Put it back, or calibrate the floor again; then relearn the background."
)

NO_SCALE = "The floor is not calibrated, so its scale is taken from the first person who walks in full view."

PEOPLE_ACROSS = 36  # the picture's width in people, as a guess until the first has been measured
MOST_CHANGED = 0.5  # share of the floor; no crowd covers more, so the light has changed beyond compensation
UPSET_FOR = 1.5  # a picture that stays unrecognisable this long is the new floor
STEADY_FOR = 5.0  # only a camera that has been in place this long can be knocked out of it
HALO = 1.5  # the floor is not learnt within this multiple of a silhouette


@dataclass(frozen=True, eq=False)
class Sight:
    """One frame, as the tracker sees it."""

    foreground: Foreground
    relief: Image  # the difference from the floor, in grey
    floor: Image
    perspective: Perspective
    person_pixels: float


class Watch:
    def __init__(self, site: Site, image_size: Size, learnt: dict[str, Any]) -> None:
        self.image_size, self._site = image_size, site
        self.floor: Floor | None = site_floor(site, image_size)
        self.background: Background | None = None
        self.perspective: Perspective | None = None
        self.stirring = False  # whether anything differed from the floor in the last frame
        self.scale = 0.0
        self._light_notice: str | None = None
        self.knocked = False
        self._upset_since: float | None = None
        self._steady_from = np.inf
        projection = site_projection(site, image_size)
        self._survey: Survey | None = None
        if projection and site.camera.position:
            self._adopt(Perspective.seen_from(projection, np.array(site.camera.position)))
        else:
            self._survey = Survey(image_size, projection, learnt)
            self._adopt(self._survey.perspective)
        if site.camera.empty_floor:
            self.background = self._new_background(self._empty_floor(site.camera.empty_floor), live=False)
            self._steady_from = -np.inf

    @property
    def notice(self) -> str | None:
        return self._light_notice or (NO_SCALE if self.perspective is None else None)

    @property
    def learnt(self) -> dict[str, Any]:
        return self._survey.learnt if self._survey else {}

    def relearn(self) -> None:
        self.background, self.knocked = None, False

    def settle_for_a_guess(self) -> None:
        """Give the floor a scale even though nobody has walked far on it."""
        if self._survey and self.perspective is None:
            self._survey.make_do()
            distance = FOCAL_LENGTH * PEOPLE_ACROSS * 2 * RADIUS
            self._adopt(self._survey.perspective or Perspective.tilted(self.image_size, 0, distance))

    def look(self, frame: Frame) -> Sight | None:
        """What the frame shows, or None while tracking has to pause."""
        picture = as_colour(shrink(frame.image, self.scale))
        grey = as_grey(as_bytes(picture))
        self.stirring = False
        self._light_notice = light.complaint(grey, self._watched)
        if self._light_notice:
            return None
        if self.background is None:
            self.background, self._steady_from = self._new_background(picture), frame.t + STEADY_FOR
        changed = cv2.countNonZero(self.background.compare(picture, grey, self.perspective is not None))
        moved = not self.background.steadier.in_place
        if moved and frame.t < self._steady_from:  # the first landmarks were people, who have walked off
            moved, self._steady_from = False, frame.t + STEADY_FOR
        if moved or changed > MOST_CHANGED * self._watched_pixels:
            self._endure_upset(frame.t, moved)
            return None
        self._upset_since = None
        foreground = self.background.foreground()
        self.stirring = foreground.weight.sum() > 0.04 * self._person_pixels**2
        survey = self._survey
        if survey and survey.wants_more and self.stirring and survey.observe(frame.t, foreground.image(), self.scale):
            first = self.perspective is None
            self._adopt(survey.perspective)
            if first:  # the floor's picture has been made anew
                return None
        if self.perspective is None:
            self.learn(frame.t, as_points([]), as_points([]))
            return None
        return Sight(foreground, self.background.relief, self.background.floor, self.perspective, self._person_pixels)

    def learn(self, t: float, proven: Floats, unproven: Floats) -> None:
        """Let the floor's picture take in the last frame, except where people stand or may stand."""
        if self.background and self.background.due(t):
            surely = self._covered(proven)
            self.background.learn(t, surely | self._covered(unproven), surely)

    def _covered(self, places: Floats) -> Mask:
        covered = np.zeros(self._watched.shape, np.uint8)
        if self.perspective and len(places):
            for outline in self.perspective.silhouettes(places).outlines(HALO).round().astype(np.int32):
                cv2.fillConvexPoly(covered, outline, 255)
        return covered

    def _endure_upset(self, t: float, moved: bool) -> None:
        if self._upset_since is None:
            self._upset_since = t
        if t - self._upset_since >= UPSET_FOR or t < self._steady_from:
            self.knocked |= moved
            self.background = self._upset_since = None

    def _adopt(self, perspective: Perspective | None) -> None:
        """Take up a perspective. The first one decides the floor and the scale of the working picture."""
        if self.perspective is None:
            width = max(self.image_size) / PEOPLE_ACROSS
            if perspective:
                projection = perspective.projection
                self.floor = self.floor or projection.floor(projection.footprint(self.image_size))
                width = self._usual_width(perspective, as_points(self.floor.outline))
            self.scale = working_scale(self.image_size, width)
            self._person_pixels = float(np.clip(width * self.scale, 4, 30))
            self._watched = self._watched_mask(perspective)
            self._watched_pixels = cv2.countNonZero(self._watched)
            if self.background:
                floor = cv2.resize(self.background.floor, size_of(self._watched), interpolation=cv2.INTER_AREA)
                self.background = self._new_background(floor)
        self.perspective = perspective and replace(perspective, scale=self.scale)

    def _usual_width(self, perspective: Perspective, outline: Floats) -> float:
        """In pixels, of the smaller people on the floor that is in the picture."""
        grid = np.mgrid[0.05:1:0.1, 0.05:1:0.1].reshape(2, -1).T * self.image_size
        places = perspective.projection.to_floor(grid)
        places = places[clearance(outline, places) > 0]
        return float(np.percentile(perspective.silhouettes(places if len(places) else outline).width, 25))

    def _watched_mask(self, perspective: Perspective | None) -> Image:
        """The pixels in which someone on the floor can appear, less the site's masks."""
        watched = shrink(np.full(self.image_size[::-1], 255, np.uint8), self.scale)
        if perspective and self._site.floor.area:
            step = max(round(self._person_pixels), 6)
            grid = np.mgrid[: watched.shape[1] : step, : watched.shape[0] : step].reshape(2, -1).T
            scaled, area = replace(perspective, scale=self.scale), as_points(self._site.floor.area)
            reachable = np.zeros_like(watched)
            for height in np.linspace(0, STATURE, 3):
                x, y = grid[clearance(area, scaled.standing_at(grid * 1.0, height)) > 0].T
                reachable[y, x] = 255
            watched = grown(reachable, 3 * self._person_pixels)
        for mask in self._site.camera.masks:
            cv2.fillPoly(watched, [np.clip(as_points(mask) * self.scale, -1e6, 1e6).round().astype(np.int32)], 0)
        if not watched.any():
            raise Problem("None of the floor is in the camera's picture. Check floor.area and camera.masks.")
        return watched

    def _new_background(self, picture: Image, live: bool = True) -> Background:
        return Background(picture, self._watched, self._person_pixels, live)

    def _empty_floor(self, path: Path) -> Image:
        image = read_picture(path)
        if image is None:
            raise Problem(f"Cannot read the picture {path}. Check camera.empty_floor in the site file.")
        if size_of(image) != self.image_size:
            sizes = "is {}x{}, but the camera gives {}x{}".format(*size_of(image), *self.image_size)
            raise Problem(f"The picture {path} {sizes}. Take it again, or remove camera.empty_floor.")
        return as_colour(shrink(image, self.scale))
