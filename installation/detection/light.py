"""Whether the light allows tracking, where the sun lies, and how the light differs from the floor's picture."""

import cv2
import numpy as np

from installation.detection.picture import Mask, above, as_bytes, as_grey, grown, size_of, square
from installation.model import Image

TOO_DARK = "The camera's picture is too dark to track in. Check the lights, the lens cap and the exposure."
TOO_BRIGHT = "The camera's picture is too bright to track in. Shorten the exposure or close the aperture."

DARKEST = 9  # of 255, for the brightest tenth of the floor; below it there is little but noise
DIM, MOST_NOISE = 50, 0.13  # below this level, noise may be at most this share of it
SATURATED = 249
MOST_SATURATED = 0.85  # of the floor; sun patches take up less
FLOOR_LEVEL = 120  # every picture is brought to this brightness, which leaves room for white clothes
CELL_PEOPLE = 1.3  # light is measured in cells this many people wide, so a median over 5 x 5 passes over a group
BLACK = 3.0  # added before a ratio is taken, or noise on black would count as a change of light


def complaint(grey: Image, watched: Image) -> str | None:
    """Why nobody can be tracked in this light, if that is so."""
    levels = grey[::4, ::4][watched[::4, ::4] > 0]
    if np.count_nonzero(levels >= DARKEST) < 0.1 * levels.size:
        return TOO_DARK
    return TOO_BRIGHT if np.count_nonzero(levels >= SATURATED) > MOST_SATURATED * levels.size else None


def is_drowned(image: Image, strictness: float) -> bool:
    """Whether a camera's picture is dim and mostly noise, as when the lights go out and it raises its gain."""
    green = image[..., 1] if image.ndim == 3 else image
    down, along = (max(side // 32, 1) for side in green.shape)
    here, beside = (as_bytes(each[::down, ::along]).astype(np.int16) for each in (green[:, :-2], green[:, 2:]))
    level = here.mean() / strictness
    return bool(level < DIM and np.median(np.abs(here - beside)) > MOST_NOISE * level)


def sun_patches(grey: Image, person_pixels: float) -> Mask:
    """The saturated pixels that belong to an area larger than a white coat."""
    saturated = above(grey, SATURATED - 1)
    if cv2.countNonZero(saturated) < person_pixels**2:
        return np.zeros_like(saturated)
    side = int(2 * person_pixels) | 1
    cores = above(cv2.blur(saturated, (side, side)), 0.55 * 255)
    return saturated & grown(cores, 2 * side)


def near_wide_patches(lighter: Mask, person_pixels: float) -> Mask:
    """Where a mask of lighter pixels is unbroken and wider than anybody, as sun is that does not saturate."""
    if cv2.countNonZero(lighter) < 2 * person_pixels**2:
        return np.zeros_like(lighter)
    cores = cv2.erode(lighter, square(1.6 * person_pixels))
    return grown(cores, 5 * person_pixels)


def without_sun(picture: Image, sun: Mask, person_pixels: float) -> Image:
    """A guess at the floor in the shade, in float32: the patches' rim keeps its hue, and lends it to what saturates."""
    floor, lit = picture.astype(np.float32), grown(sun, person_pixels / 2) > 0
    rim = lit & (sun == 0)
    if rim.any() and not lit.all():
        grey = as_grey(floor) + 1
        floor[rim] *= np.minimum(np.median(grey[~lit]) / grey[rim], 1)[:, None]
        floor[sun > 0] = np.median(floor[rim], axis=0)
    return floor


def level_of(picture: Image) -> float:
    """How bright a picture is, as a multiple of FLOOR_LEVEL."""
    return max(float(np.percentile(picture[::8, ::8, 1], 75)), BLACK) / FLOOR_LEVEL


class Light:
    """The light on the floor now, as a smooth gain for each colour on the floor's picture."""

    def __init__(self, watched: Image, person_pixels: float) -> None:
        self._size = size_of(watched)
        self._cells = tuple(max(3, round(side / (CELL_PEOPLE * person_pixels))) for side in self._size)
        self._unwatched = self._sampled(watched) == 0
        self._log_gain = np.zeros((*self._unwatched.shape, 3), np.float32)

    def compensate(self, picture: Image, floor: Image, covered: Image) -> Image:
        """`picture` as it would look in the light of `floor`. The `covered` pixels say nothing about light."""
        unit = np.iinfo(picture.dtype).max / 255
        seen = self._sampled(picture).astype(np.float32) / np.float32(unit)
        log_gain = np.log(np.maximum(seen, BLACK) / np.maximum(self._sampled(floor), BLACK))
        blind = self._unwatched | (self._sampled(covered) > 0)
        if not blind.all():
            overall = np.median((log_gain - self._log_gain)[~blind], axis=0)
            log_gain[blind] = self._log_gain[blind] + overall
            self._log_gain = cv2.blur(cv2.medianBlur(log_gain, 5), (3, 3))
        undo = cv2.resize(np.exp(-self._log_gain) / np.float32(unit), self._size)
        return cv2.multiply(picture, undo, dtype=cv2.CV_8U)

    def fold_into(self, floor: Image, share: float) -> None:
        """Move a share of the light into the floor's picture, or over the years the two would drift apart."""
        uneven = self._log_gain - self._log_gain.mean() - np.float32(np.log(level_of(floor)))
        floor *= cv2.resize(np.exp(share * uneven), self._size)

    def _sampled(self, image: Image) -> Image:
        return cv2.resize(image, self._cells, interpolation=cv2.INTER_NEAREST_EXACT)
