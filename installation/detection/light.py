"""Whether the light allows tracking, where the sun lies, and how the light differs from the background."""

import math

import cv2
import numpy as np

from installation.detection.picture import Mask, Singles, above, as_bytes, as_colour, as_grey, grown, size_of
from installation.model import Image

TOO_DARK = "The camera's picture is too dark to track in. Check the lights, the lens cap and the exposure."
TOO_BRIGHT = "The camera's picture is too bright to track in. Shorten the exposure or close the aperture."

DARKEST = 9  # of 255, for the brightest tenth of the floor; below it there is little but noise
DIM, MOST_NOISE = 50, 0.13  # below this level, noise may be at most this share of it
RECOVERED = 1.2  # such a picture must get this much better, so that the notice does not flicker
SAMPLES = 32  # pixels each way by which the light is judged
SATURATED = 249
MOST_SATURATED = 0.85  # of the floor; sun patches take up less
LEVEL = 120  # every picture is brought to this brightness, which leaves room for white clothes
CELL_PEOPLE = 1.3  # light is measured in cells this many people wide, so a median over 5 x 5 passes over a group
FEWEST_SAMPLES = 300  # a low camera has few cells, and then takes several in each
BLACK = 3.0  # the least level of which a ratio is taken, or noise on black would count as a change of light


def complaint(image: Image, watched: Mask | None = None, before: str | None = None) -> str | None:
    """Why nobody can be tracked in a camera's picture, if that is so. `before` is the answer for the last one."""
    rows, columns = (np.arange(SAMPLES) * side // SAMPLES for side in image.shape[:2])
    sample = as_colour(as_bytes(image[rows[:, None], columns]))
    levels = as_grey(sample)
    if watched is not None:
        levels = levels[cv2.resize(watched, size_of(levels)) > 0]
    if np.count_nonzero(levels >= SATURATED) > MOST_SATURATED * levels.size:
        return TOO_BRIGHT
    if np.count_nonzero(levels >= DARKEST) < 0.1 * levels.size:
        return TOO_DARK
    # When the lights go out and the camera raises its gain, the picture is not black but mostly noise.
    level = cv2.mean(sample)[1] / (RECOVERED if before else 1)
    if level < DIM:
        beside = as_colour(as_bytes(image[rows[:, None], (columns + 2) % image.shape[1]]))
        return TOO_DARK if np.median(cv2.absdiff(sample, beside)) > MOST_NOISE * level else None
    return None


def sun_patches(grey: Image, person_pixels: float) -> Mask:
    """The saturated pixels that belong to an area larger than a white coat."""
    saturated = above(grey, SATURATED - 1)
    if cv2.countNonZero(saturated) < person_pixels**2:
        return np.zeros_like(saturated)
    side = int(2 * person_pixels) | 1
    cores = above(cv2.blur(saturated, (side, side)), 0.55 * 255)
    return saturated & grown(cores, 2 * side)


def level_of(picture: Image) -> float:
    """How bright a picture is, as a multiple of LEVEL."""
    return max(float(np.percentile(picture[::8, ::8, 1], 75)), BLACK) / LEVEL


class Light:
    """The light on the floor now, as a smooth gain for each colour on the background."""

    def __init__(self, watched: Image, person_pixels: float) -> None:
        self._size = size_of(watched)
        columns, rows = (max(3, round(side / (CELL_PEOPLE * person_pixels))) for side in self._size)
        each = math.ceil(math.sqrt(FEWEST_SAMPLES / (rows * columns)))
        self._cells, self._samples = (rows, each, columns, each), (columns * each, rows * each)
        self._unwatched = self._sampled(watched)[..., 0] == 0
        self._log_gain = np.zeros((rows, columns, 3), np.float32)

    def compensate(self, picture: Image, background: Image, covered: Mask, changed: Mask) -> Image:
        """`picture` as it would look in the light of `background`.

        The `covered` pixels say nothing about light. Those that have `changed` say nothing about their own place, but
        count towards the light of the whole, or a gain that had once gone wrong would see only what agrees with it.
        """
        unit = np.iinfo(picture.dtype).max / 255
        seen = self._sampled(picture).astype(np.float32) / np.float32(unit)
        changes = np.log(np.maximum(seen, BLACK) / np.maximum(self._sampled(background), BLACK))
        changes -= self._log_gain[:, :, None]
        blind = self._unwatched | (self._sampled(covered)[..., 0] > 0)
        if not blind.all():
            everywhere = _commonest(changes[~blind])
            np.copyto(changes, everywhere, where=blind[..., None] | (self._sampled(changed) > 0))
            in_cells = np.sort(changes, axis=2)[:, :, changes.shape[2] // 2]
            self._log_gain = cv2.blur(cv2.medianBlur(self._log_gain + in_cells, 5), (3, 3))
        undo = cv2.resize(np.exp(-self._log_gain) / np.float32(unit), self._size)
        return cv2.multiply(picture, undo, dtype=cv2.CV_8U)

    def fold_into(self, background: Image, share: float) -> None:
        """Move a share of the light into the background, or over the years the two would drift apart."""
        uneven = self._log_gain - self._log_gain.mean() - np.float32(np.log(level_of(background)))
        background *= cv2.resize(np.exp(share * uneven), self._size)

    def _sampled(self, image: Image) -> Image:
        """By row and column of the cells, then by sample, then by colour."""
        rows, each, columns, _ = self._cells
        samples = cv2.resize(image, self._samples, interpolation=cv2.INTER_NEAREST_EXACT).reshape(*self._cells, -1)
        return samples.swapaxes(1, 2).reshape(rows, columns, each * each, -1)


def _commonest(changes: Singles) -> Singles:
    """The median of the third of these colours that agree most in lightness. The floor's do, and a throng's scatter."""
    order = np.argsort(lightness := changes[:, 1])
    third, lightness = len(order) // 3, lightness[order]
    first = (lightness[third:] - lightness[: len(order) - third]).argmin()
    return np.sort(changes[order[first : first + third + 1]], axis=0)[third // 2]
