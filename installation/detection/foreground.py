"""The pixels that differ from the empty floor, and how much each of them speaks for a person."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from installation.detection import looks
from installation.detection.picture import Singles, edges, size_of
from installation.model import Floats, Image, Size

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

SMALLEST_BLOB = 4  # pixels
FAINTEST_WEIGHT, FIRM = 0.04, 0.6
DEEPEST_SHADOW = 0.5  # indoors, shade takes at most this share of the light
TINT = 0.06  # light and shade keep the floor's hue, to within this share of its brightness
SHARP_EDGE = 24.0  # grey levels within three pixels
PLENTY, THINNEST = 9000, 3  # pixels; of so many, every second or third places people as well as all
RATIO_FLOOR = 12.0  # added to both sides of a ratio, which is otherwise all noise on a dark floor
_COLUMNS = "index", "x", "y", "weight", "plain", "colour", "blob", "core"


@dataclass(frozen=True, eq=False)
class Foreground:
    """Changed pixels in reading order; all arrays have one entry for each."""

    size: Size
    bounds: Floats  # the corners of what the frame covers
    index: Indices  # in the flattened picture
    x: Singles
    y: Singles
    weight: Singles  # 1 for surely not floor
    plain: Flags  # the floor's own colour, lighter or darker: light, shade or grey clothes
    colour: Indices
    blob: Indices
    core: Indices  # the blob among firm pixels alone; 0 for a faint one
    each: int = 1  # how many pixels an entry stands for

    @staticmethod
    def of(
        changed: Image, picture: Image, floor: Image, relief: Image, near_sun: Image, noise: float, bounds: Floats
    ) -> "Foreground":
        _, blobs = cv2.connectedComponents(changed)
        index = np.flatnonzero(changed > 0)
        blob = blobs.take(index).astype(np.intp)
        seen = _channels(picture, index)
        now, then = seen + RATIO_FLOOR, _channels(floor, index) + RATIO_FLOOR
        brightness = (then * then).sum(axis=0)
        light = (now * then).sum(axis=0) / brightness
        tint = np.sqrt(((now - light * then) ** 2).sum(axis=0)) / (TINT * np.sqrt(brightness) + noise / 2)
        depth = np.maximum(1 - light, 2 * (light - 1)) / DEEPEST_SHADOW
        weight = np.minimum(depth**2 + np.maximum(tint - 0.5, 0) ** 2 / 2, 1)
        # Shade is soft, so a sharp edge speaks for a body however pale it is.
        contrast = np.abs(relief.take(index).astype(np.float32) - 128)
        sharpness = (np.minimum(edges(relief).take(index), 1.5 * contrast) - noise / 2) / SHARP_EDGE
        weight = np.maximum(weight, np.clip(sharpness, 0, 1) ** 2)
        plain = (tint < 1.5) & (light > 1 - DEEPEST_SHADOW)
        sunlit = (near_sun.take(index) > 0) & (light > 1) & (tint < 2)
        kept = (np.bincount(blob)[blob] >= SMALLEST_BLOB) & (weight > FAINTEST_WEIGHT) & ~sunlit
        index, weight = index[kept], weight[kept]
        y, x = (each.astype(np.float32) for each in np.divmod(index, changed.shape[1]))
        firm = np.zeros_like(changed)
        firm.ravel()[index[weight > FIRM]] = 255
        core = cv2.connectedComponents(firm)[1].take(index).astype(np.intp)
        colour = looks.colour_bins(seen)[kept]
        return Foreground(size_of(changed), bounds, index, x, y, weight, plain[kept], colour, blob[kept], core)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, which: Indices) -> "Foreground":
        return replace(self, **{name: getattr(self, name).take(which) for name in _COLUMNS})

    def thinned(self) -> "Foreground":
        each = min(1 + len(self) // PLENTY, THINNEST)
        return self if each == 1 else replace(self[np.arange(0, len(self), each)], each=each)

    def joined(self, values: Singles | Flags) -> Floats:
        """For each pixel, the sum over those joined to it. Firm pixels are not joined by the shade between them."""
        cores, blobs = (self.each * np.bincount(labels, values) for labels in (self.core, self.blob))
        return np.where(self.core, cores[self.core], blobs[self.blob])

    def image(self) -> Image:
        """The weights as a grey picture."""
        image = np.zeros(self.size[::-1], np.uint8)
        image.ravel()[self.index] = 255 * self.weight
        return image

    def within(self, centre: Floats, reach: Floats) -> tuple[Indices, Indices]:
        """Every pair of a box and a pixel in it. The boxes extend `reach` each way from `centre`."""
        low = np.clip(np.ceil(centre - reach), 0, self.size).astype(np.intp)
        high = np.clip(np.floor(centre + reach) + 1, 0, self.size).astype(np.intp)
        box, row = _ranges(low[:, 1], high[:, 1])
        first, last = (np.searchsorted(self.index, row * self.size[0] + edge[box, 0]) for edge in (low, high))
        line, pixel = _ranges(first, last)
        return box[line], pixel


def _channels(picture: Image, index: Indices) -> Singles:
    return np.ascontiguousarray(picture.reshape(-1, 3).take(index, axis=0).T, np.float32)


def _ranges(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """All the numbers in the ranges, each beside the number of its range."""
    lengths = ends - starts
    which = np.repeat(np.arange(len(starts)), lengths)
    return which, np.arange(len(which)) + (ends - lengths.cumsum())[which]
