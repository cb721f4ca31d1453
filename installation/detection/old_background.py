"""The picture of the empty floor: what differs from it, and how it is kept up to date."""

import cv2
import numpy as np

from installation.detection import light
from installation.detection.foreground import Foreground
from installation.detection.picture import (
    Mask,
    above,
    as_bytes,
    as_grey,
    edges,
    exceeds,
    grown,
    size_of,
    strongest_channel,
)
from installation.detection.steady import Steadier
from installation.model import Floats, Image

NOISE_MARGIN = 3.2  # times the usual difference
FAINTEST = 0.04  # share of the floor's brightness that a change must reach
EDGE_SLACK = 0.25  # share of the local contrast that is put down to blur and shaking

LEARN_EVERY = 0.25
SURVEY_EVERY = 2.0  # the slower chores: landmarks, and folding the light into the picture
FLOOR_MEMORY = 5.0
LIGHT_MEMORY = 60.0
MIXTURE_MEMORY = 60.0
RESTLESS_MEMORY = 10.0
STILL_FOR_FLOOR = 2.0  # whatever lies still this long, and is nobody, becomes floor
STILL_FOR_SUN = 120.0  # a bright patch that lasts this long may as well be a lamp or a carpet
YOUNG = 5.0  # for this long, a picture taken from a live frame is searched for the people who were in it
NEWBORN = 1.2  # and for this long, without waiting to see whether a white coat is passing over a dark mat
PASSING = 1.0  # seconds in which a walker has passed over any one pixel
LIKE_FLOOR = 25  # grey levels
FAINTEST_OUTLINE = 3.0  # grey levels
GHOST_EDGES = 0.6  # a still blob whose outline is this much fainter in the frame than in the floor's picture is a ghost


class Background:
    def __init__(self, picture: Image, watched: Mask, person_pixels: float, live: bool) -> None:
        self.watched, self._person_pixels = watched, person_pixels
        self.sun = light.sun_patches(as_grey(as_bytes(picture)), person_pixels)
        self._floor = light.without_sun(picture, self.sun, person_pixels)
        self._floor /= light.level_of(self._floor)
        self._light = light.Light(watched, person_pixels)
        self.steadier = Steadier()
        self._mixture = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
        self._mixture.setNMixtures(3)
        self._people = self._changed = np.zeros_like(watched)
        self._still: Image = np.zeros(watched.shape, np.float32)  # seconds
        self._restless: Image = np.zeros(watched.shape, np.float32)  # grey levels
        self._learnt_at: float | None = None
        self._surveyed_at, self._age = -np.inf, 0.0 if live else np.inf
        self._refresh()
        self._earlier = self.picture = self.floor
        self.steadier.choose_landmarks(self._grey_floor, ~self.sun)

    def compare(self, picture: Image, grey: Image, scale_known: bool) -> Image:
        """The mask of what differs from the floor. `self.picture` becomes the picture in the floor's light."""
        saturated = light.sun_patches(grey, self._person_pixels)
        even = self._light.compensate(picture, self._floor, self._people | self._changed | self.sun | saturated)
        self.picture = self.steadier.align(even, as_grey(even), saturated, self._people)
        # The difference as a grey picture about 128: optical flow is not held back by the floor's texture in it.
        self.relief = cv2.addWeighted(as_grey(self.picture), 1, self._grey_floor, -1, 128)
        self._difference = strongest_channel(cv2.absdiff(self.picture, self.floor))
        sample = self._difference[::7, ::7][(self.watched & ~(saturated | self.sun))[::7, ::7] > 0]
        self._noise = NOISE_MARGIN * float(np.minimum(sample, np.median(sample) * 2 + 1).mean()) if sample.size else 0
        changed = above(cv2.subtract(self._difference, self._tolerance), self._noise)
        self._saturated = above(self.steadier.shifted(saturated), 0)
        lighter = changed & above(self.relief, 128)
        # Until the scale is known, size says little, and sun is told from a person by lying still.
        if scale_known:
            patches = light.near_wide_patches(lighter, self._person_pixels)
        else:
            patches = light.near_wide_patches(lighter & (above(self._still, 0) | self.sun), self._person_pixels / 2)
        self.sun = self._saturated | (lighter & patches)
        self._near_sun = grown(self.sun, self._person_pixels) if cv2.countNonZero(self.sun) else self.sun
        self._changed = changed & self._inner(~self._saturated)
        return self._changed & ~self.sun

    def foreground(self) -> Foreground:
        bounds = self._covered() - 0.5
        return Foreground.of(self._changed, self.picture, self.floor, self.relief, self._near_sun, self._noise, bounds)

    def due(self, t: float) -> bool:
        return self._learnt_at is None or t - self._learnt_at >= LEARN_EVERY

    def learn(self, t: float, people: Mask, proven: Mask) -> None:
        """Take in the last picture compared, except where there may be `people`, of whom some are `proven`."""
        elapsed = min(t - self._learnt_at, 1.0) if self._learnt_at is not None else 0.0
        self._learnt_at, self._people = t, people
        motion = strongest_channel(cv2.absdiff(self.picture, self._earlier))
        moving = exceeds(motion, cv2.convertScaleAbs(self._difference, alpha=0.25, beta=self._noise + 2))
        self._earlier = self.picture
        self._still = cv2.copyTo(self._still + np.float32(elapsed), self._changed & ~moving)
        free = ~(people | self._near_sun)
        self._learn_restlessness(elapsed, people, moving)
        quiet = free & ~grown(self._changed, 3)
        cv2.accumulateWeighted(self.picture, self._floor, elapsed / FLOOR_MEMORY, quiet)
        adopted = grown(above(self._still, STILL_FOR_FLOOR), 3) & free
        adopted |= above(self._still, STILL_FOR_SUN) & self._near_sun & ~people
        adopted |= self._departed(proven)
        if cv2.countNonZero(proven):  # their shadows reach farther than they do, and leave with them
            adopted &= ~grown(proven, 4 * self._person_pixels) | above(self.relief, 128)
        self._age += elapsed
        cv2.accumulateWeighted(self.picture, self._floor, 1, adopted)
        if t - self._surveyed_at >= SURVEY_EVERY:
            self._surveyed_at = t
            self._light.fold_into(self._floor, SURVEY_EVERY / LIGHT_MEMORY)
            self.steadier.choose_landmarks(self._grey_floor, ~(self._near_sun | people | self._changed))
        self._refresh()

    def _learn_restlessness(self, elapsed: float, people: Mask, moving: Mask) -> None:
        """Banners, leaves and screens have several looks. MOG2 learns them, and their pixels are given more slack."""
        nobody = cv2.copyTo(self.floor, people | self.sun, self.picture.copy())
        novel = above(self._mixture.apply(nobody, learningRate=max(elapsed / MIXTURE_MEMORY, 1e-6)), 0)
        familiar = cv2.copyTo(self._difference, moving & ~(novel | people | self.sun)).astype(np.float32)
        self._restless = cv2.max(self._restless * np.float32(1 - elapsed / RESTLESS_MEMORY), familiar)

    def _departed(self, proven: Mask) -> Mask:
        """Where the floor's picture shows something that has gone."""
        ghosts = self._ghosts()
        sure = ghosts & ~proven
        if self._age < YOUNG:
            ghosts |= above(self._still, PASSING) & ~proven if self._age > NEWBORN else self._changed
        # Somebody may stand on a ghost, so there only what looks like the floor is taken.
        return sure | (ghosts & self._uncovered()) if cv2.countNonZero(ghosts & ~sure) else sure

    def _ghosts(self) -> Mask:
        """Where the floor's picture still shows someone who has left: the outline is there, and not in the frame."""
        still = above(self._still, 0)
        if not cv2.countNonZero(still):
            return still
        rimmed = grown(still, 3)
        count, labels = cv2.connectedComponents(rimmed)
        blobs = np.asarray(labels, np.int32)
        outline = np.flatnonzero((rimmed & ~(self._changed | self._saturated)) > 0)
        blob = blobs.ravel()[outline]
        in_frame = np.bincount(blob, strongest_channel(edges(self.picture)).ravel()[outline] + FAINTEST_OUTLINE, count)
        in_floor = np.bincount(blob, self._floor_edges.ravel()[outline], count)
        ghost = (in_frame < GHOST_EDGES * in_floor) * np.uint8(255)
        return ghost.take(blobs) & still

    def _uncovered(self) -> Mask:
        """Where the frame looks like the floor all around and the floor's picture does not, as it shows a person."""
        step = self._person_pixels / 2
        coarse = cv2.resize(self.floor, [max(1, round(side / step)) for side in size_of(self.floor)])
        around = cv2.resize(cv2.medianBlur(coarse, 13), size_of(self.floor))
        now, then = (strongest_channel(cv2.absdiff(image, around)) for image in (self.picture, self.floor))
        return self._changed & exceeds(np.minimum(then // 3, LIKE_FLOOR), now)

    def _refresh(self) -> None:
        self.floor = cv2.convertScaleAbs(self._floor)
        self._grey_floor = as_grey(self.floor)
        self._floor_edges = strongest_channel(edges(self.floor))
        slack = cv2.addWeighted(self._grey_floor, FAINTEST, self._floor_edges, EDGE_SLACK, 0)
        self._tolerance = cv2.max(slack, cv2.convertScaleAbs(self._restless))

    def _inner(self, mask: Mask) -> Mask:
        """`mask` within what is watched, less the rim that a shifted picture does not cover."""
        mask = mask & self.watched
        (left, top), (right, bottom) = self._covered().astype(int)
        mask[:top] = mask[bottom:] = mask[:, :left] = mask[:, right:] = 0
        return mask

    def _covered(self) -> Floats:
        """The corners of the part of the floor's picture that the shifted frame covers."""
        size = size_of(self.watched)
        return np.clip(np.array([(0, 0), size]) - self.steadier.shift.round(), 0, size)
