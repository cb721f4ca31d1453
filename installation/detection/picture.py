"""The small picture that the tracker works on."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from installation.model import Image, Size

Mask = NDArray[np.uint8]  # 0 or 255
Singles = NDArray[Any]  # float32, for whatever there is one of for each pixel or colour

PERSON_PIXELS = 10  # across; enough to tell shirt from trousers, and every pixel more only costs time
MOST_PIXELS = 200_000  # bounds the time for a frame, however small the people are


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def working_scale(image_size: Size, person_pixels: float) -> float:
    """The scale at which a person is about PERSON_PIXELS wide. A near power of two is preferred, as the cheapest."""
    halvings = np.log2(max(1, person_pixels / PERSON_PIXELS, np.sqrt(image_size[0] * image_size[1] / MOST_PIXELS)))
    return float(0.5 ** (np.floor(halvings + 0.15) if (halvings + 0.15) % 1 < 0.55 else halvings))


def shrink(image: Image, scale: float) -> Image:
    """`image` at `scale`. OpenCV halves several times faster than it averages over any other area."""
    while scale <= 0.5 and min(image.shape[:2]) >= 2:
        image = cv2.resize(image[: image.shape[0] & ~1, : image.shape[1] & ~1], None, None, 0.5, 0.5, cv2.INTER_AREA)
        scale *= 2
    return image if scale == 1 else cv2.resize(image, None, fx=scale, fy=scale)


def as_colour(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def as_bytes(image: Image) -> Image:
    return image if image.dtype == np.uint8 else cv2.convertScaleAbs(image, alpha=1 / 257)


def as_grey(image: Image) -> Image:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def strongest_channel(image: Image) -> Image:
    blue, green, red = cv2.split(image)
    return cv2.max(cv2.max(blue, green), red)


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
