"""Measuring lone walkers in a picture of which nothing is known: neither their size, nor which way is up.

The network is sure of a person only when it is shown them at about the right size and told their slant. So it is shown
each thing that moved at several sizes and slants, and the one that it is surest of wins. Its outline of that body,
which has no shadow or reflection, is the measurement.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from installation.detection import network
from installation.detection.network import CELL, CUE_CELL, SCALE
from installation.detection.picture import above, as_grey, size_of, square
from installation.model import Floats, Image, Points

CHANGE = 20  # grey levels
MOST_SPOTS = 5  # bounds the time for one picture
THINNEST = 1.9  # pixels from a blob's edge to its middle; less is noise, or a person too small to measure
HALF_THICKNESS = 0.2  # metres, of one person's blob
SIZES = (0.55, 0.85, 1.3, 2.0)  # multiples of what that suggests: a group's blob is thicker, and a scrap is thinner
# Degrees from straight down, and quarter turns of the picture. From nearly above, no way is up.
POSES = ((15, 0), (45, 0), (70, 0), (55, 1), (55, 2), (55, 3))
SIDE = 56  # of what the network is shown, in its pixels: 2.7 m
SURE = 1.5  # log-odds
TURNED = 1.5  # held against a camera on its side, or a couple seen from above would pass for one person lying across
LONGEST_STEP = 5.0  # half widths of a body, between the two pictures
ALIKE, CLEARLY = 0.4, 0.15  # correlations

_TRIALS = list(product(SIZES, POSES))
_SLANTS = np.sin(np.radians([slant for _, (slant, _) in _TRIALS])).repeat(SIDE // CUE_CELL)
_CUES = np.tile(_SLANTS[:, None, None] * [0, -1, 1, 0, 0], (SIDE // CUE_CELL, 1)).astype(np.float32)  # network.cues
_MIDDLE = SIDE // CELL // 2


class Walker(NamedTuple):
    sureness: float  # the network's log-odds, or 0 for a plain blob
    outline: Floats  # the centre x, y and the variances xx, xy, yy of its pixels


def lone_walkers(picture: Image, earlier: Image, background: Image, chance: np.random.Generator) -> list[Walker]:
    """A few of them. `earlier` is from half a second before: a patch of sun can look like a person, but not walk."""
    now, before = (as_grey(cv2.absdiff(each, background)) for each in (picture, earlier))
    changed = cv2.morphologyEx(above(now, CHANGE), cv2.MORPH_CLOSE, square(3))
    found = (
        _measure(picture, background, *spot) or _plain(changed, spot[0]) for spot in _thickest_spots(changed, chance)
    )
    return [each for each in found if each and _has_walked(each.outline, now, before)]


def _plain(changed: Image, spot: complex) -> Walker | None:
    """The blob as it is, shadow and all, for something that the network does not know."""
    _, filled, _, (left, top, width, height) = cv2.floodFill(changed.copy(), None, (int(spot.real), int(spot.imag)), 1)
    rows, columns = np.nonzero(filled[top : top + height, left : left + width] == 1)
    outline = _outline(columns + left + 1j * (rows + top), 1, changed)
    return None if outline is None else Walker(0, outline)


def _outline(places: Points, cell: float, picture: Image) -> Floats | None:
    """Of square cells at these places. None if the picture's edge cuts them."""
    points = np.column_stack([places.real, places.imag])
    if not ((points > cell) & (points < np.subtract(size_of(picture), cell + 1))).all():
        return None
    (xx, xy), (_, yy) = np.cov(points.T, bias=True) + cell**2 / 12 * np.eye(2)
    return np.array([*points.mean(axis=0), xx, xy, yy])


def _has_walked(outline: Floats, now: Image, before: Image) -> bool:
    """Whether the change that it makes was there before, and clearly somewhere else."""
    x, y, xx, xy, yy = outline.tolist()
    reach = round(LONGEST_STEP * 2 * np.sqrt(np.linalg.eigvalsh([[xx, xy], [xy, yy]])[0]))
    width, height = round(5 * xx**0.5), round(5 * yy**0.5)
    around = cv2.getRectSubPix(before, (width + 2 * reach, height + 2 * reach), (x, y))
    likeness = cv2.matchTemplate(around, cv2.getRectSubPix(now, (width, height), (x, y)), cv2.TM_CCOEFF_NORMED)
    return bool(likeness.max() > max(ALIKE, likeness[reach, reach] + CLEARLY))


def _thickest_spots(changed: Image, chance: np.random.Generator) -> list[tuple[complex, float]]:
    """Of some blobs, each with the pixels a metre that it suggests. Thick ones are likelier to be whole people."""
    spots = []
    for contour in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if min(width, height) > 2 * THINNEST:
            depth = cv2.distanceTransform(np.pad(changed[y : y + height, x : x + width], 1), cv2.DIST_L2, 3)
            _, thickness, _, (right, down) = cv2.minMaxLoc(depth)
            spots += [(complex(x + right - 1, y + down - 1), thickness / HALF_THICKNESS)] * (thickness > THINNEST)
    return sorted(spots, key=lambda spot: -spot[1] * chance.uniform(0.3, 1))[:MOST_SPOTS]


def _measure(picture: Image, background: Image, spot: complex, scale: float) -> Walker | None:
    peaks, bodies = _answers(picture, background, spot, scale)
    surest, winner = SURE, None
    for trial in np.flatnonzero(peaks.max(axis=(1, 2)) > SURE):
        labels = cv2.connectedComponents(bodies[trial])[1]
        body = (labels == labels[_MIDDLE, _MIDDLE]) & (labels > 0)
        size, (_, turns) = _TRIALS[trial]
        if (sure := float(peaks[trial][body].max(initial=-np.inf)) - TURNED * bool(turns)) > surest:
            surest, winner = sure, (body, peaks[trial][body], CELL * scale * size / SCALE * 1j**turns)
    if winner is None:
        return None
    body, its_peaks, cell = winner
    rows, columns = np.nonzero(body)
    outline = _outline(spot + cell * (columns + 1j * rows - (_MIDDLE - 0.5) * (1 + 1j)), abs(cell), picture)
    whole_and_alone = body[1:-1, 1:-1].sum() == len(rows) and np.count_nonzero(its_peaks > 0) == 1
    return Walker(surest, outline) if whole_and_alone and outline is not None else None


def _answers(picture: Image, background: Image, spot: complex, scale: float) -> tuple[Floats, Image]:
    """For each trial, a plane with the log-odds at each peak, and a mask of the bodies."""

    def stacked(image: Image) -> Image:
        crops = (_crop(image, spot, scale * size) for size in SIZES)
        return np.vstack([np.rot90(crop, turns) for crop in crops for _, turns in POSES])

    answer = network.ask(network.shown(stacked(picture), stacked(background)), _CUES)
    heat, confidence, body = (network.plane(part) for part in (answer.heat, answer.confidence, answer.body))
    peaks = np.where(heat >= np.maximum(cv2.dilate(heat, square(3)), network.FAINTEST_PEAK), confidence, -np.inf)
    shape = len(_TRIALS), 2 * _MIDDLE, 2 * _MIDDLE
    return peaks.reshape(shape), (body > 0).astype(np.uint8).reshape(shape)


def _crop(image: Image, middle: complex, scale: float) -> Image:
    """What the network is shown of people at `middle` who have `scale` pixels a metre."""
    side = round(SIDE * scale / SCALE)
    patch = cv2.getRectSubPix(image, (side, side), (middle.real, middle.imag))
    return cv2.resize(patch, (SIDE, SIDE), interpolation=cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR)
