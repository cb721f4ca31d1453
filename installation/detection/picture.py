"""Small operations on pictures and masks."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from installation.model import Image, Size

Mask = NDArray[np.uint8]  # 0 or 255
Singles = NDArray[Any]  # float32, for whatever there is one of for each pixel or colour


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def shrink(image: Image, scale: float) -> Image:
    """`image` at `scale`. OpenCV halves several times faster than it averages over any other area."""
    if scale <= 0.25 and min(image.shape[:2]) >= 4:  # the time goes on fetching a frame, so every second row will do
        height, width = (side // 4 for side in image.shape[:2])
        wide = cv2.resize(image[1 : 4 * height : 2, : 4 * width], (2 * width, height), interpolation=cv2.INTER_AREA)
        image, scale = cv2.resize(wide, (width, height)), scale * 4
    while scale <= 0.5 and min(image.shape[:2]) >= 2:
        image = cv2.resize(image[: image.shape[0] & ~1, : image.shape[1] & ~1], None, None, 0.5, 0.5, cv2.INTER_AREA)
        scale *= 2
    return image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale)


def scaled_to(image: Image, size: Size) -> Image:
    """Halved as often as it can be, and then resized if that has not made it `size`."""
    image = shrink(image, 0.5 ** max((image.shape[1] // size[0]).bit_length() - 1, 0))
    return image if size_of(image) == size else cv2.resize(image, size)


def as_colour(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def as_bytes(image: Image) -> Image:
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image, alpha=1 / 257)


def as_grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def square(side: float) -> Image:
    """A kernel for morphology, with a middle pixel."""
    return np.ones((int(side) | 1, int(side) | 1), np.uint8)


def above(image: Image, level: float) -> Mask:
    return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1].astype(np.uint8, copy=False)


def exceeds(image: Image, other: Image) -> Mask:
    return np.asarray(cv2.compare(image, other, cv2.CMP_GT), np.uint8)


def grown(mask: Image, side: float) -> Mask:
    return np.asarray(cv2.dilate(mask, square(side)), np.uint8)


def edges(image: Image) -> Image:
    """The range of levels among each pixel's neighbours."""
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(3))


def nonzero(image: Image) -> Mask:
    return np.asarray(cv2.inRange(image, np.ones(1), np.full(1, 65535.0)), np.uint8)
