"""The background, which is the picture of the empty floor: what differs from it, and how it is kept up to date."""

import cv2
import numpy as np

from installation.detection import light
from installation.detection.picture import (
    Mask,
    above,
    as_bytes,
    as_colour,
    as_grey,
    edges,
    exceeds,
    grown,
    nonzero,
    size_of,
)
from installation.detection.stabiliser import Stabiliser
from installation.detection.working_view import WorkingView
from installation.model import Image, Size

NOISE_MARGIN, RESTLESS_MARGIN = 3.0, 2.5  # times the usual difference, in the whole picture and in one pixel
FAINTEST = 0.04  # share of the background's brightness that a change must reach
EDGE_SLACK = 0.2  # share of the local contrast that is put down to blur and shaking
COLOURLESS, COLOURED = 0.3, 1.0  # mean levels from grey at which night mode is taken to begin, and to end

LEARN_EVERY = 0.25  # seconds, as are all the times below
CHORES_EVERY = 2.0  # choosing landmarks, and folding the light into the picture
MEMORY, LIGHT_MEMORY, RESTLESS_MEMORY = 5.0, 60.0, 10.0
# What lies still becomes background: soon if it is nobody, later if it looks like somebody, and last if it has walked.
STILL_THING, STILL_FIGURE, STILL_VISITOR = 2.0, 60.0, 900.0
YOUNG, STILL_GHOST = 5.0, 0.5  # a live first frame is full of ghosts, so at first things are taken in sooner
# What was painted out of that frame is a fixture if it stays this long, to within this share of its contrast.
STILL_FIXTURE, STIRRING = 15.0, 0.25


class _PaintedOut:
    """The figures that were painted out of the first frame. Each has a number of its own, and the floor has 0."""

    def __init__(self, first_frame: Image, figures: Image) -> None:
        self._first_frame, self.waited, self._figures = first_frame, 0.0, figures
        self._still = np.zeros(int(figures.max()) + 1)  # seconds, which a passer-by does not set back

    def resize(self, size: Size) -> None:
        self._first_frame = cv2.resize(self._first_frame, size, interpolation=cv2.INTER_AREA)
        self._figures = cv2.resize(self._figures, size, interpolation=cv2.INTER_NEAREST)

    def fixtures(self, frame: Image, background: Image, elapsed: float) -> Mask:
        """Let time pass, and give those that prove to be fixtures just now."""
        inside = self._figures > 0
        stirred, contrast = (
            np.bincount(self._figures[inside], _apart(each, self._first_frame)[inside], len(self._still))
            for each in (frame, background)
        )
        self._still += elapsed * (stirred < STIRRING * contrast)
        self.waited, proven = self.waited + elapsed, self._still > STILL_FIXTURE
        self._still[proven] = -np.inf
        return np.asarray((255 * proven).astype(np.uint8)[self._figures])


class Background:
    """It is `live` if its picture is a frame, in which there may have been people."""

    def __init__(self, picture: Image, view: WorkingView, live: bool) -> None:
        watched, unmasked, person_pixels = view.watched, view.unmasked, view.person_pixels
        self._watched, self._unmasked, self._person_pixels = watched, unmasked, person_pixels
        self._masked = None if unmasked.all() else ~unmasked
        self._noise = 0.0
        self._mean = picture.astype(np.float32)
        self._mean /= light.level_of(self._mean)
        self._light, self._grey_mode = (
            light.Light(watched, person_pixels),
            _colourfulness(as_bytes(picture)) < COLOURLESS,
        )
        self.stabiliser = Stabiliser()
        self.sun = self.changed = self._people = np.zeros_like(watched)
        self._still: Image = np.zeros(watched.shape, np.float32)  # seconds
        self._restless: Image = np.zeros(watched.shape, np.float32)  # grey levels
        self._learnt_at, self._chores_at, self._age = -np.inf, -np.inf, 0.0 if live else np.inf
        self._painted_out: _PaintedOut | None = None
        self._refresh()
        self._earlier = self.frame = self.picture
        self.stabiliser.choose_landmarks(self.grey, self.grey, unmasked)

    def in_view(self, view: WorkingView) -> "Background":
        """The same background, once more has been learnt of the camera."""
        same = Background(cv2.resize(self.picture, view.size, interpolation=cv2.INTER_AREA), view, live=False)
        if painted_out := self._painted_out:
            painted_out.resize(view.size)
            same._painted_out = painted_out
        return same

    def compare(self, picture: Image) -> None:
        """Set `frame` to the picture in the background's light and place, and find what has `changed`."""
        seen = as_bytes(picture)
        if (_colourfulness(seen) < (COLOURED if self._grey_mode else COLOURLESS)) != self._grey_mode:
            self._switch_mode(picture)
        self.sun = light.sun_patches(as_grey(seen), self._person_pixels)
        even = self._light.compensate(picture, self._mean, self._people | self.sun, self.changed)
        self.stabiliser.find_shift(as_grey(even), self.sun, self._people)
        self.frame = self.stabiliser.shifted(even, self.picture)
        if self._masked is not None:
            cv2.copyTo(self.picture, self._masked, self.frame)
        self._difference = _apart(self.frame, self.picture)
        self.changed = self._beyond_tolerance(self._difference)

    def due(self, t: float) -> bool:
        return not 0 <= t - self._learnt_at < LEARN_EVERY

    def learn(self, t: float, visitors: Mask, figures: Mask) -> None:
        """Take in the last frame, except where there are `visitors`, or `figures` that look like people."""
        elapsed = float(np.clip(t - self._learnt_at, 0, 1)) if np.isfinite(self._learnt_at) else 0.0
        self._learnt_at, self._people, self._age = t, visitors | figures, self._age + elapsed
        # Noise is measured between frames, since sun may set most of the picture apart from the background.
        motion, self._earlier = _apart(self.frame, self._earlier), self.frame
        sample = np.sort(motion[::9, ::9][self._unmasked[::9, ::9] > self._people[::9, ::9]])
        if len(sample):  # whoever has just come in is among the louder half
            self._noise = NOISE_MARGIN * 2**0.5 * float(sample[: len(sample) // 2 + 1].mean())
        slack = cv2.convertScaleAbs(self._difference, alpha=0.25, beta=self._noise + 2)
        self._still = cv2.copyTo(self._still + np.float32(elapsed), self.changed & ~exceeds(motion, slack))

        free = ~self._people
        # Leaves and banners never lie still. They are given more slack, until they count as unchanged.
        cv2.accumulateWeighted(self._difference, self._restless, elapsed / RESTLESS_MEMORY, free)
        cv2.accumulateWeighted(self.frame, self._mean, elapsed / MEMORY, free & ~self.changed)
        adopted = grown(above(self._still, STILL_GHOST if self._age < YOUNG else STILL_THING), 3) & free
        if self._still.max() > STILL_FIGURE:
            adopted |= grown(above(self._still, STILL_FIGURE) & ~visitors | above(self._still, STILL_VISITOR), 3)
        if self._painted_out and self._painted_out.waited < 4 * STILL_FIXTURE:
            adopted |= self._painted_out.fixtures(self.frame, self.picture, elapsed)
        cv2.accumulateWeighted(self.frame, self._mean, 1, adopted)
        cv2.accumulateWeighted(np.zeros_like(adopted), self._restless, 1, adopted)
        if not 0 <= t - self._chores_at < CHORES_EVERY:
            self._chores_at = t
            self._light.fold_into(self._mean, CHORES_EVERY / LIGHT_MEMORY)
            usable = self._unmasked & ~(self.sun | self._people | self.changed)
            self.stabiliser.choose_landmarks(self.grey, as_grey(self.frame), usable)
        self._refresh()

    def plain(self) -> Image:
        """A guess at the picture with nothing in it that is as small as a person."""
        size = size_of(self.picture)
        coarse = cv2.resize(
            self.picture, [max(1, round(3 * side / self._person_pixels)) for side in size], interpolation=cv2.INTER_AREA
        )
        return cv2.resize(cv2.medianBlur(coarse, 15), size)

    def paint_out(self, figures: Image) -> None:
        """These seem to have been in the frame that the background was taken from. Each has a number of its own."""
        people, first_grey = nonzero(figures), self.grey
        self._painted_out = _PaintedOut(self.picture, figures)
        self._mean = cv2.inpaint(self.picture, people, 3, cv2.INPAINT_TELEA).astype(np.float32)
        self._people = people
        self._refresh()
        self.stabiliser.choose_landmarks(self.grey, first_grey, self._unmasked & ~people)

    def _switch_mode(self, picture: Image) -> None:
        """Between colour and the grey of night mode. The background keeps its lightness, and takes the frame's hues."""
        self._grey_mode = not self._grey_mode
        self._light = light.Light(self._watched, self._person_pixels)
        self._mean = as_colour(as_grey(self._mean))
        if not self._grey_mode:
            lightness = self._light.compensate(as_colour(as_grey(picture)), self._mean, self._people, self.changed)
            hidden = self._beyond_tolerance(_apart(lightness, cv2.convertScaleAbs(self._mean))) | self._people
            seen = self.stabiliser.shifted(as_bytes(picture), as_bytes(picture))
            colours = cv2.inpaint(seen, grown(hidden, 3), 3, cv2.INPAINT_TELEA) + np.float32(1)
            self._mean *= colours / as_colour(as_grey(colours))
        self._refresh()

    def _beyond_tolerance(self, difference: Image) -> Mask:
        return above(cv2.subtract(difference, self._tolerance), self._noise) & self._watched

    def _refresh(self) -> None:
        self.picture = cv2.convertScaleAbs(self._mean)
        self.grey = as_grey(self.picture)
        slack = cv2.addWeighted(self.grey, FAINTEST, edges(self.grey), EDGE_SLACK, 0)
        restless = cv2.addWeighted(self._restless, RESTLESS_MARGIN, self._restless, 0, -self._noise, dtype=cv2.CV_8U)
        self._tolerance = cv2.max(slack, restless)


def _apart(one: Image, other: Image) -> Image:
    return as_grey(cv2.absdiff(one, other))


def _colourfulness(picture: Image) -> float:
    sample = cv2.resize(picture, (48, 48), interpolation=cv2.INTER_NEAREST)
    return cv2.norm(sample, as_colour(as_grey(sample)), cv2.NORM_L1) / sample.size
