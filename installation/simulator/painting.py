"""The hall as the camera sees it in even light: a stone floor, soft shadows, and bodies in perspective."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np

from installation.model import Floats, Image, Points
from installation.simulator.bodies import Body
from installation.simulator.camera import HallCamera
from installation.simulator.crowd import Crowd
from installation.simulator.hall import Hall, rectangle
from installation.simulator.scenarios import Scenario

SUBPIXEL_BITS = 4
TILE, JOINT = 1.25, 0.03
STONE, WHITE_STONE = (166, 175, 181), (224, 226, 226)
SHADOW_REACH = 1.1  # from the feet to the edge of the shadow's patch
SHADOW_FALL = 0.3 + 0.22j  # to its middle
SHADOW_PIXELS = 64
HARD_SHADE = (150, 128, 115)  # of 255; only the blue sky lights a shadow
_SQUARE = rectangle(-0.5 - 0.5j, 0.5 + 0.5j)
TAPE = rectangle(-0.18 - 0.025j, 0.18 + 0.025j)  # half of a cross that marks the floor
_AROUND = np.exp(2j * np.pi * (np.arange(12) + 0.5) / 12)  # the directions in which a part's outline is sampled

Region = tuple[slice, slice]


class HallPainter:
    """Keeps one picture, and repaints only the patches that bodies cover."""

    def __init__(self, camera: HallCamera, scenario: Scenario, random: np.random.Generator) -> None:
        self._camera, self._sunbeam = camera, scenario.shadows * SHADOW_FALL / abs(SHADOW_FALL)
        self._background = _background(camera, scenario.hall, WHITE_STONE if scenario.white else STONE, random)
        self._picture = self._background.copy()
        self._shade = 0.12 if scenario.white else 0.26
        self._covered: list[Region] = []

    def paint(self, crowd: Crowd) -> Image:
        """The picture, which is valid until the next call."""
        for patch in self._covered:
            self._picture[patch] = self._background[patch]
        self._covered = []
        camera, (places, swings) = self._camera, crowd.posture()
        shown = np.flatnonzero(camera.faces(places))
        if len(shown):
            shown = shown[np.argsort(-np.abs(places[shown] - camera.nadir))]  # the nearest is painted last
            cast = [crowd.actors[index].body for index in shown]
            pose = cast, places[shown], crowd.state["heading"][shown], swings[shown]
            if self._sunbeam:
                self._paint_hard_shadows(camera.pixels(_outlines(lambda at, up: at + self._sunbeam * up, *pose)))
            self._paint_soft_shadows(places[shown])
            self._paint_bodies(cast, camera.pixels(_outlines(camera.floor_behind, *pose)))
        return self._picture

    def _paint_soft_shadows(self, places: Points) -> None:
        squares = self._camera.pixels(places[:, None] + 2 * SHADOW_REACH * _SQUARE)
        sides = (2 * np.rint((squares[:, [1, 3]] - squares[:, :1]) / 2)).clip(-800, 800).reshape(-1, 4).tolist()
        shadows = [_soft_shadow(self._shade, *each) for each in sides]
        sizes = np.array([shadow.shape[1::-1] for shadow in shadows])
        corners = np.rint(squares.mean(axis=1) - sizes / 2)
        patches = self._cover(np.stack([corners, corners + sizes], axis=1), margin=0)
        for shadow, (left, top), patch in zip(shadows, corners.astype(int).tolist(), patches, strict=True):
            if patch:
                rows, columns = patch
                shown = shadow[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
                cv2.multiply(self._picture[patch], shown, dst=self._picture[patch], scale=1 / 255)

    def _paint_hard_shadows(self, outlines: Floats) -> None:
        for parts, patch in zip(outlines, self._cover(outlines), strict=True):
            if patch:
                lit = self._picture[patch]
                shadow = np.full_like(lit, 255)
                for outline in _subpixels(parts - (patch[1].start, patch[0].start)):
                    cv2.fillConvexPoly(shadow, outline, HARD_SHADE, cv2.LINE_AA, SUBPIXEL_BITS)
                shaded = cv2.multiply(self._background[patch], shadow, scale=1 / 255)
                cv2.min(lit, shaded, dst=lit)  # shadows do not add

    def _paint_bodies(self, cast: Sequence[Body], outlines: Floats) -> None:
        for body, parts, patch in zip(cast, _subpixels(outlines), self._cover(outlines), strict=True):
            for outline, colour in zip(parts, body.colours if patch else (), strict=False):
                cv2.fillConvexPoly(self._picture, outline, colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def _cover(self, shapes: Floats, margin: int = 4) -> list[Region | None]:
        """Note that these shapes are painted over, and return the part of the picture that each touches."""
        pixels, size = shapes.reshape(len(shapes), -1, 2), self._camera.size
        bounds = np.hstack([pixels.min(axis=1) - margin, pixels.max(axis=1) + margin])
        boxes = np.clip(bounds, 0, size * 2).astype(int).tolist()
        patches = [
            np.s_[top:low, left:right] if left < right and top < low else None for left, top, right, low in boxes
        ]
        self._covered += filter(None, patches)
        return patches


def _subpixels(pixels: Floats) -> Image:
    return np.rint(np.clip(pixels, -1e5, 1e5) * 2**SUBPIXEL_BITS).astype(np.int32)


def _outlines(
    onto_floor: Callable[[Points, Floats], Points],
    cast: Sequence[Body],
    places: Points,
    headings: Points,
    swings: Floats,
) -> Points:
    """The floor that each part of each body hides from a camera or the sun, as a polygon: (body, part, corner)."""
    parts = np.array([body.parts for body in cast])
    forward, sideways, height, depth, width, swing = np.moveaxis(parts, -1, 0)[..., None]
    each = np.s_[:, None, None, None]
    places, headings, swings = places[each], headings[each], swings[each]
    along, across = depth * _AROUND.real, width * _AROUND.imag
    rims = (depth * along + 1j * width * across) / np.hypot(along, across)  # each ellipse's furthest point each way
    ends = onto_floor(places + headings * (forward + swing * swings + 1j * sideways + rims), height)
    upper_is_further = ((ends[:, :, 1] - ends[:, :, 0]) * (headings[:, 0] * _AROUND).conj()).real > 0
    return np.where(upper_is_further, ends[:, :, 1], ends[:, :, 0])


@lru_cache(maxsize=256)
def _soft_shadow(depth: float, *sides: float) -> Image:
    """What multiplies the floor around someone's feet: darkest there, and trailing away from the windows.

    `sides` are the two edges of its square of floor, in pixels.
    """
    across = np.linspace(-1, 1, SHADOW_PIXELS)
    around = SHADOW_REACH * (across + 1j * across[:, None])
    cast = (around - SHADOW_FALL) * abs(SHADOW_FALL) / SHADOW_FALL
    trailing = 0.7 * np.exp(-((cast.real / 0.5) ** 4) - (cast.imag / 0.26) ** 2)
    shade = trailing + 0.5 * np.exp(-(np.abs(around / 0.27) ** 2))
    edges = np.reshape(sides, (2, 2)).T
    size = np.abs(edges).sum(axis=1) + 1
    onto = np.column_stack([edges / SHADOW_PIXELS, (size - edges.sum(axis=1)) / 2])
    seen = cv2.warpAffine(shade, onto, size.astype(int).tolist())
    return cv2.cvtColor(np.rint(255 * (1 - depth * seen)).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def _background(camera: HallCamera, hall: Hall, stone: tuple[int, int, int], random: np.random.Generator) -> Image:
    """Mottled tiles with joints, a darker surround, a mat at each door, and the lens's dimmer corners."""
    tone = np.full(camera.size[::-1], 118, np.uint8)  # 128 is plain stone

    def lay(corners: Points, shade: float) -> None:
        rim = np.interp(np.arange(0, 4, 0.125), range(5), np.append(corners, corners[0]))  # a fisheye bends the sides
        if camera.faces(rim).all():
            cv2.fillPoly(tone, [_subpixels(camera.pixels(rim))], shade, cv2.LINE_AA, SUBPIXEL_BITS)

    for x in np.arange(0, hall.width, TILE):
        for y in np.arange(0, hall.depth, TILE):
            tile = rectangle(complex(x, y), complex(min(x + TILE, hall.width), min(y + TILE, hall.depth)))
            lay(tile, 112)
            lay(tile - JOINT * _SQUARE, random.normal(128, 2))
    if hall.bend:
        lay(rectangle(hall.bend, hall.width), 64)
    for mark in hall.marks:
        for arm in TAPE, 1j * TAPE:
            lay(mark + arm, 60)
    for door in hall.doors:
        lay(door.place + door.inward * (_SQUARE.real * 0.8 - 0.5 + 1j * _SQUARE.imag * (door.width + 0.6)), 72)
    light = tone.astype(np.float32) / 128
    for grain, strength in ((3.0, 0.015), (0.35, 0.012), (0.05, 0.02)):
        cells = [max(round(side / camera.pixels_per_metre / grain), 2) for side in tone.shape]
        light += cv2.resize(strength * random.standard_normal(cells, np.float32), camera.size)
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in tone.shape)
    light *= 1 - 0.04 * down[:, None] - 0.08 * across
    if camera.fisheye:
        light *= across + down[:, None] * (camera.size[1] / camera.size[0]) ** 2 < 1
    return cv2.merge([cv2.convertScaleAbs(light, alpha=channel) for channel in stone])
