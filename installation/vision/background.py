"""The picture of the empty floor: what differs from it, and how it is kept up to date."""

import cv2
import numpy as np

from installation.model import Image
from installation.vision import light
from installation.vision.foreground import Foreground
from installation.vision.picture import as_bytes, as_grey, size_of, square, strongest_channel
from installation.vision.steady import Steadier

NOISE_MARGIN = 3.2  # times the median difference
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
FAINTEST_OUTLINE = 3.0  # grey levels
GHOST_EDGES = 0.6  # a still blob whose outline is this much fainter in the frame than in the floor's picture is a ghost


class Background:
    def __init__(self, picture: Image, watched: Image, person_pixels: float, live: bool) -> None:
        self.watched, self._person_pixels = watched, person_pixels
        first = as_bytes(picture)
        self.sun = light.sun_patches(as_grey(first), person_pixels)
        self._floor = picture.astype(np.float32)
        sunlit = cv2.dilate(self.sun, square(person_pixels / 2)) > 0
        if sunlit.any() and not sunlit.all():
            self._floor[sunlit] = np.median(self._floor[~sunlit][::16], axis=0)
        self._floor /= light.level_of(self._floor)
        self._light = light.Light(watched, person_pixels)
        self.steadier = Steadier()
        self._mixture = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
        self._mixture.setNMixtures(3)
        self._people = self._changed = np.zeros_like(watched)
        self._still = np.zeros(watched.shape, np.float32)  # seconds
        self._restless = np.zeros(watched.shape, np.float32)  # grey levels
        self._learnt_at: float | None = None
        self._surveyed_at, self._age = -np.inf, 0.0 if live else np.inf
        self._refresh()
        self._earlier = self.picture = self.floor
        self.steadier.choose_landmarks(self._grey_floor, ~self.sun)

    def compare(self, picture: Image, grey: Image, scale_known: bool) -> Image:
        """The mask of what differs from the floor. `self.picture` becomes the picture in the floor's light."""
        saturated = light.sun_patches(grey, self._person_pixels)
        even = self._light.compensate(picture, self._floor, self._people | self._changed | self.sun | saturated)
        self.picture = self.steadier.align(even, as_grey(even))
        self.relief = cv2.addWeighted(as_grey(self.picture), 1, self._grey_floor, -1, 128)
        self._difference = strongest_channel(cv2.absdiff(self.picture, self.floor))
        sample = self._difference[::7, ::7][self.watched[::7, ::7] > 0]
        self._noise = NOISE_MARGIN * float(np.minimum(sample, np.median(sample) * 2 + 1).mean()) if sample.size else 0
        excess = cv2.subtract(self._difference, self._tolerance)
        changed = cv2.threshold(excess, self._noise, 255, cv2.THRESH_BINARY)[1]
        self.sun = self._near_sun = self._saturated = self.steadier.shifted(saturated)
        if scale_known:  # or a large person in light clothes would be taken for sun
            self.sun = self.sun | light.bright_patches(
                changed & cv2.inRange(self.relief, 129, 255), self._person_pixels
            )
        if cv2.countNonZero(self.sun):
            self._near_sun = cv2.dilate(self.sun, square(self._person_pixels))
        self._changed = changed & self._inner(~self._saturated)
        return self._changed & ~self.sun

    def foreground(self) -> Foreground:
        return Foreground.of(self._changed, self.picture, self.floor, self.relief, self._near_sun, self._noise)

    def due(self, t: float) -> bool:
        return self._learnt_at is None or t - self._learnt_at >= LEARN_EVERY

    def learn(self, t: float, people: Image) -> None:
        """Take in the last picture compared, except where the mask shows `people`."""
        elapsed = min(t - self._learnt_at, 1.0) if self._learnt_at is not None else 0.0
        self._learnt_at, self._people = t, people
        motion = strongest_channel(cv2.absdiff(self.picture, self._earlier))
        moving = cv2.compare(motion, cv2.addWeighted(self._difference, 0.25, motion, 0, self._noise + 2), cv2.CMP_GT)
        self._earlier = self.picture
        self._still = cv2.copyTo(self._still + np.float32(elapsed), self._changed & ~moving)
        free = ~(people | self._near_sun)
        self._learn_restlessness(elapsed, people, moving)
        quiet = free & ~cv2.dilate(self._changed, square(3))
        cv2.accumulateWeighted(self.picture, self._floor, elapsed / FLOOR_MEMORY, quiet)
        adopted = cv2.dilate(self._still_for(STILL_FOR_FLOOR), square(3)) & free
        adopted |= self._still_for(STILL_FOR_SUN) & self._near_sun & ~people | self._ghosts()
        self._age += elapsed
        if self._age < YOUNG and cv2.countNonZero(self._changed):
            adopted |= self._uncovered() & (self._still_for(0.5) if self._age > NEWBORN else 255)
        cv2.accumulateWeighted(self.picture, self._floor, 1, adopted)
        if t - self._surveyed_at >= SURVEY_EVERY:
            self._surveyed_at = t
            self._light.fold_into(self._floor, SURVEY_EVERY / LIGHT_MEMORY)
            self.steadier.choose_landmarks(self._grey_floor, ~(self._near_sun | people | self._changed))
        self._refresh()

    def _still_for(self, seconds: float) -> Image:
        return cv2.threshold(self._still, seconds, 255, cv2.THRESH_BINARY)[1].astype(np.uint8)

    def _learn_restlessness(self, elapsed: float, people: Image, moving: Image) -> None:
        """Banners, leaves and screens have several looks. MOG2 learns them, and their pixels are given more slack."""
        nobody = cv2.copyTo(self.floor, people | self.sun, self.picture.copy())
        novel = self._mixture.apply(nobody, learningRate=max(elapsed / MIXTURE_MEMORY, 1e-6))
        familiar = cv2.copyTo(self._difference, moving & ~(novel | people | self.sun))
        self._restless = cv2.max(
            self._restless * np.float32(1 - elapsed / RESTLESS_MEMORY), familiar.astype(np.float32)
        )

    def _ghosts(self) -> Image:
        """Where the floor's picture still shows someone who has left: the outline is there, and not in the frame."""
        still = self._still_for(0)
        if not cv2.countNonZero(still):
            return still
        grown = cv2.dilate(still, square(3))
        count, blobs = cv2.connectedComponents(grown)
        outline = np.flatnonzero((grown & ~(self._changed | self._saturated)) > 0)
        blob = blobs.ravel()[outline]
        in_frame, in_floor = (
            np.bincount(blob, edges.ravel()[outline], count) for edges in (_edges(self.picture), self._floor_edges)
        )
        ghost = np.where(
            in_frame + FAINTEST_OUTLINE * np.bincount(blob, minlength=count) < GHOST_EDGES * in_floor, 255, 0
        ).astype(np.uint8)
        return ghost.take(blobs) & (still | ~self._changed)

    def _uncovered(self) -> Image:
        """Where the frame looks like the floor all around and the floor's picture does not, as it shows a person."""
        step = self._person_pixels / 2
        coarse = cv2.resize(self.floor, [max(1, round(side / step)) for side in size_of(self.floor)])
        around = cv2.resize(cv2.medianBlur(coarse, 13), size_of(self.floor))
        now, then = (strongest_channel(cv2.absdiff(image, around)) for image in (self.picture, self.floor))
        return self._changed & cv2.compare(now, cv2.min(then // 3, np.array(25.0)), cv2.CMP_LT)

    def _refresh(self) -> None:
        self.floor = cv2.convertScaleAbs(self._floor)
        self._grey_floor = as_grey(self.floor)
        self._floor_edges = _edges(self.floor)
        slack = cv2.addWeighted(self._grey_floor, FAINTEST, self._floor_edges, EDGE_SLACK, 0)
        self._tolerance = cv2.max(slack, cv2.convertScaleAbs(self._restless))

    def _inner(self, mask: Image) -> Image:
        """`mask` within what is watched, less the rim that a shifted picture does not cover."""
        mask = mask & self.watched
        height, width = mask.shape
        right, down = self.steadier.shift.round().astype(int)
        mask[: max(-down, 0)] = mask[height - max(down, 0) :] = 0
        mask[:, : max(-right, 0)] = mask[:, width - max(right, 0) :] = 0
        return mask


def _edges(picture: Image) -> Image:
    return strongest_channel(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, square(3)))
