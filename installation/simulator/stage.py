"""The hall as the camera sees it in even light: a stone floor, soft shadows, and bodies in perspective."""

from collections.abc import Sequence

import cv2
import numpy as np

from installation.model import Floats, Image
from installation.simulator.bodies import Body
from installation.simulator.crowd import Crowd
from installation.simulator.hall import CORNERS, DOORS, Places, View

SUBPIXEL_BITS = 4
TILE = 1.25
STONE, WHITE_STONE = (166, 175, 181), (224, 226, 226)
SHADOW_REACH = 1.1  # from the feet to the edge of the shadow's patch
SHADOW_FALL = 0.3 + 0.22j  # to its middle
_AROUND = np.exp(2j * np.pi * (np.arange(12) + 0.5) / 12)  # the directions in which a part's outline is sampled

Patch = tuple[slice, slice]


class Stage:
    """Keeps one picture, and repaints only the patches that bodies cover."""

    def __init__(self, view: View, white: bool, random: np.random.Generator) -> None:
        self._view = view
        self._floor = _floor(view, WHITE_STONE if white else STONE, random)
        self._picture = self._floor.copy()
        self._shadow = _shadow(view, depth=0.12 if white else 0.26)
        self._covered: list[Patch] = []

    def paint(self, crowd: Crowd) -> Image:
        """The picture, which is valid until the next call."""
        for patch in self._covered:
            self._picture[patch] = self._floor[patch]
        self._covered = []
        if crowd.actors:
            places, swings = crowd.posture()
            cast = [actor.body for actor in crowd.actors]
            feet = self._view.pixels(places)
            outlines = self._view.pixels(_outlines(self._view, cast, places, crowd.state["heading"], swings))
            self._paint_shadows(feet)
            self._paint_bodies(cast, outlines, np.argsort(-np.abs(places - self._view.nadir)).tolist())
        return self._picture

    def _paint_shadows(self, feet: Floats) -> None:
        height, width = self._shadow.shape[:2]
        for left, top in np.rint(feet - [width / 2, height / 2]).astype(int).tolist():
            if patch := self._cover(left, top, left + width, top + height):
                rows, columns = patch
                shadow = self._shadow[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
                cv2.multiply(self._picture[patch], shadow, dst=self._picture[patch], scale=1 / 255)

    def _paint_bodies(self, cast: Sequence[Body], outlines: Floats, far_to_near: list[int]) -> None:
        bounds = np.hstack([outlines.min(axis=(1, 2)) - 3, outlines.max(axis=(1, 2)) + 4]).astype(int).tolist()
        corners = np.rint(outlines * 2**SUBPIXEL_BITS).astype(np.int32)
        for index in far_to_near:
            if self._cover(*bounds[index]):
                for outline, colour in zip(corners[index], cast[index].colours, strict=False):
                    cv2.fillConvexPoly(self._picture, outline, colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def _cover(self, left: int, top: int, right: int, bottom: int) -> Patch | None:
        """Note that a box is painted over, and return the part of it that is in the picture."""
        width, height = self._view.size
        if right <= 0 or bottom <= 0 or left >= width or top >= height:
            return None
        self._covered.append((slice(max(top, 0), min(bottom, height)), slice(max(left, 0), min(right, width))))
        return self._covered[-1]


def _outlines(view: View, cast: Sequence[Body], places: Places, headings: Places, swings: Floats) -> Places:
    """The floor that each part of each body hides from the camera, as a convex polygon: (body, part, corner)."""
    forward, sideways, height, depth, width, swing = np.moveaxis(np.array([body.parts for body in cast]), -1, 0)[
        ..., None
    ]
    each = np.s_[:, None, None, None]
    places, headings, swings = places[each], headings[each], swings[each]
    along, across = depth * _AROUND.real, width * _AROUND.imag
    rims = (depth * along + 1j * width * across) / np.hypot(along, across)  # each ellipse's furthest point each way
    ends = view.floor_behind(places + headings * (forward + swing * swings + 1j * sideways + rims), height)
    upper_is_further = ((ends[:, :, 1] - ends[:, :, 0]) * (headings[:, 0] * _AROUND).conj()).real > 0
    return np.where(upper_is_further, ends[:, :, 1], ends[:, :, 0])


def _shadow(view: View, depth: float) -> Image:
    """What multiplies the floor around someone's feet: darkest there, and trailing away from the windows."""
    width = 2 * SHADOW_REACH * view.pixels_per_metre
    across, down = (np.linspace(-1, 1, max(round(side), 2)) for side in (width, width * view.foreshortening))
    around = SHADOW_REACH * (across + 1j * down[:, None])
    cast = (around - SHADOW_FALL) * abs(SHADOW_FALL) / SHADOW_FALL
    shade = 0.7 * np.exp(-((cast.real / 0.5) ** 4) - (cast.imag / 0.26) ** 2) + 0.5 * np.exp(
        -(np.abs(around / 0.27) ** 2)
    )
    return cv2.cvtColor(np.rint(255 * (1 - depth * shade)).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def _floor(view: View, stone: tuple[int, int, int], random: np.random.Generator) -> Image:
    """Mottled tiles with joints, a darker surround, a mat at each door, and the lens's dimmer corners."""
    tone = np.full(view.size[::-1], 118, np.uint8)  # 128 is plain stone

    def lay(corners: Places, shade: float) -> None:
        outline = np.rint(view.pixels(corners) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(tone, outline, shade, cv2.LINE_AA, SUBPIXEL_BITS)

    square = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
    lay(CORNERS, 112)
    for x in np.arange(TILE / 2, CORNERS[2].real, TILE):
        for y in np.arange(TILE / 2, CORNERS[2].imag, TILE):
            lay(complex(x, y) + square * (TILE - 0.03), random.normal(128, 2))
    for door in DOORS:
        lay(door.place + door.inward * (square.real * 0.8 - 0.5 + 1j * square.imag * (door.width + 0.6)), 72)
    light = tone.astype(np.float32) / 128
    for grain, strength in ((3.0, 0.015), (0.35, 0.012), (0.05, 0.02)):
        cells = [max(round(side / view.pixels_per_metre / grain), 2) for side in tone.shape]
        light += cv2.resize(strength * random.standard_normal(cells, np.float32), view.size)
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in tone.shape)
    light *= 1 - 0.04 * down[:, None] - 0.08 * across
    return cv2.merge([cv2.convertScaleAbs(light, alpha=channel) for channel in stone])
