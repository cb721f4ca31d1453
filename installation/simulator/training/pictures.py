"""One training picture: a patch of a frame, the same patch of the background, and where the people are."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from installation.model import Floats, Image
from installation.simulator.training.figures import NOBODY, Capsules, clothes, clutter, figures
from installation.simulator.training.scenery import Scenery, blurred
from installation.simulator.training.viewpoint import Viewpoint

SIDE = 96  # pixels
FINE = 3  # figures are drawn this many times as large, and shrunk
SUBPIXEL_BITS = 3
THING = 255  # in a picture of owners, where 0 is the floor and people count from 1
DRAWN_SCALES = 7, 90  # pixels a metre; nobody is put farther or nearer
MOST_PEOPLE = 60
CLOSEST = 0.35  # metres between two people


@dataclass(frozen=True, eq=False)
class TrainingPicture:
    frame: Image
    background: Image
    bodies: Image  # the share of each pixel that shows somebody
    viewpoint: Viewpoint
    xy: Floats  # where each person stands
    shown: Floats  # how much of each shows, in square metres


def training_picture(random: Generator, scale: Callable[[float], float], height: float) -> TrainingPicture:
    """In the middle of the patch, something `height` above the floor has `scale(distance)` pixels a metre."""
    viewpoint, scenery = Viewpoint(random, SIDE, scale, height), Scenery(random, SIDE)
    drawn = scenery.chance(0.05)
    studio, chance = _Staging(random, viewpoint, scenery), scenery.chance
    xy, heading, holds = _gathering(
        random, viewpoint, height, random.choice([0, 1, 2, 4, 7, 12], p=[0.05, 0.2, 0.25, 0.25, 0.15, 0.1])
    )
    people = figures(random, xy, heading, holds, scenery.colour)

    frame = background = scenery.flooring()
    if chance(0.4):
        frame = background = studio.add(frame, clutter(random, _spots(random, viewpoint, 0.4, 6)))[0]
    if chance(0.17):
        where, leaves, swayed = scenery.foliage()
        frame, background = frame + where * (leaves - frame), background + where * (swayed - background)
    if chance(0.12):  # a door, a screen or a mat has changed
        background = scenery.painted(background)
    if chance(0.08):
        frame = scenery.painted(frame)
    if chance(0.22):
        frame = studio.add(frame, clutter(random, _spots(random, viewpoint, 0.4, 2)))[0]
    if chance(0.2):  # ghosts, whole or half forgotten
        gone = figures(random, *_gathering(random, viewpoint, height, 2), scenery.colour)
        background = background + min(random.uniform(0.3, 2), 1) * (studio.add(background, gone)[0] - background)
    if chance(0.08):  # some stood there already when the background was taken, and have shifted a little
        shift = random.normal(0, 0.1, (len(xy), 3)) * [1, 1, 0]
        stood = people[((random.random(len(xy)) < 0.5) & (np.linalg.norm(shift, axis=1) > 0.05))[people.bearer]]
        background = studio.add(background, replace(stood, ends=stood.ends + shift[stood.bearer, None]))[0]
    frame, owners = _add_tokens(random, viewpoint, frame, xy) if drawn else studio.add(frame, people)

    hidden = np.zeros((SIDE, SIDE, 1), np.float32)
    if chance(0.15):  # a post, a sign or a branch in front
        hidden, cover = scenery.patch(), scenery.painted(scenery.flooring())
        frame, background = frame + hidden * (cover - frame), background + hidden * (cover - background)
    frame, background = scenery.filmed(*_relit(random, scenery, frame, background))
    if chance(0.04):  # nothing is known of the empty floor yet
        background = cv2.medianBlur(frame, 2 * int(random.integers(12, 28)) + 1)
    for _ in range(random.choice(4, p=[0.68, 0.2, 0.07, 0.05])):  # the picture's edges
        outside = np.rot90(np.mgrid[:SIDE, :SIDE][0] < random.integers(4, 36), int(random.integers(4)))
        frame[outside], background[outside], hidden[outside] = 0, 0, 1

    owners[cv2.resize(hidden, owners.shape, interpolation=cv2.INTER_NEAREST) > 0.6] = 0
    pixels = np.bincount(owners.ravel(), minlength=THING)[1 : len(xy) + 1] / FINE**2
    shown = pixels / viewpoint.scale(np.column_stack([xy, np.full(len(xy), height)])) ** 2
    return TrainingPicture(frame, background, _shrunk(cv2.inRange(owners, 1, THING - 1)), viewpoint, xy, shown)


def _relit(random: Generator, scenery: Scenery, frame: Image, background: Image) -> tuple[Image, Image]:
    """The light has changed since the background was taken, and the camera may have stirred."""
    if scenery.chance(0.25):
        light = scenery.sunlight()
        moved = np.roll(light, random.normal(0, 3, 2).astype(int), (0, 1)) ** np.float32(random.uniform(0.3, 1.3))
        frame, background = frame * light, background * (moved if scenery.chance(0.5) else light)
    if scenery.chance(0.18):
        frame = frame * scenery.sunlight()
    if scenery.chance(0.12):
        background = background * scenery.sunlight()
    drift = (random.normal(0, 0.04) + random.normal(0, 0.012, 3)).astype(np.float32)
    background = background * np.exp(drift + scenery.noise(40) * np.float32(random.exponential(0.03)))
    if scenery.chance(0.15):  # a film's compression carries scraps of earlier frames along
        frame = frame + np.clip(0.3 * scenery.noise(random.uniform(1.5, 5)), 0, 0.8) * (background - frame)
    if scenery.chance(0.3):
        shift = np.column_stack([np.eye(2), random.normal(0, 0.5, 2)])
        background = cv2.warpAffine(background, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return frame, background


def _spots(random: Generator, viewpoint: Viewpoint, height: float, count: int) -> Floats:
    """Up to `count` places on the floor, in or near the patch."""
    xy = viewpoint.standing_at(random.uniform(-10, SIDE + 10, (6 * count, 2)), height)
    scale = viewpoint.scale(np.column_stack([xy, np.full(len(xy), height)]))
    return xy[(scale > 2 * DRAWN_SCALES[0]) & (scale < DRAWN_SCALES[1] / 1.5)][:count]


def _gathering(
    random: Generator, viewpoint: Viewpoint, height: float, groups: int
) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Places, headings and held hands of people who are alone, abreast, in a ring, in a file or packed."""
    places: list[complex] = []
    headings: list[float] = []
    holds: list[int] = []
    for spot in _spots(random, viewpoint, height, groups) @ [1, 1j]:
        kind, way = random.choice(5, p=[0.45, 0.22, 0.09, 0.08, 0.16]), random.uniform(0, 2 * np.pi)
        n = (1, random.integers(2, 4), random.integers(2, 6), random.integers(3, 8), random.integers(5, 40))[kind]
        k, gap, facing = np.arange(n), random.uniform(0.42, 1.0), np.full(n, way)
        if kind == 2:
            facing = way + 2 * np.pi * k / n
            offsets = -np.exp(1j * facing) * gap * 0.6 / np.sin(np.pi / n)
        elif kind == 4:
            offsets = (
                (random.uniform(-1, 1, n) * 1.4 + 1j * random.uniform(-1, 1, n) / 1.4)
                * np.exp(1j * way)
                * gap
                * n**0.5
                / 2.4
            )
            facing += random.normal(0, random.choice([0.2, 2]), n)
        else:
            offsets = (k - n / 2 + 0.5) * gap * np.exp(1j * way) * (-1j if kind == 1 else 1)
        first, hand_in_hand = len(places), kind in (1, 2) and random.random() < 0.5
        for place, heading in zip(spot + offsets + random.normal(0, 0.06, (n, 2)) @ [1, 1j], facing, strict=True):
            if len(places) < MOST_PEOPLE and all(abs(place - other) > CLOSEST for other in places):
                places.append(place)
                headings.append(heading + random.normal(0, 0.2))
        ring = np.roll(np.arange(first, len(places)), -1).tolist()
        holds += ring if hand_in_hand and len(ring) > 1 else [NOBODY] * len(ring)
    return np.column_stack([np.real(places), np.imag(places)]), np.array(headings), np.array(holds, np.intp)


def _add_tokens(random: Generator, viewpoint: Viewpoint, picture: Image, xy: Floats) -> tuple[Image, Image]:
    """People as flat discs, ovals or boxes, as under a hood or an umbrella, or in a clip that somebody has drawn."""
    canvas = np.zeros((FINE * SIDE, FINE * SIDE, 4), np.uint8)
    feet, middle, head = (np.column_stack([xy, np.full(len(xy), z)]) for z in (0.05, 0.95, 1.62))
    scale = viewpoint.scale(middle)
    feet, middle, head = (viewpoint.pixels(each) @ [1, 1j] for each in (feet, middle, head))
    radius, depth, corners = (
        random.uniform(0.17, 0.33),
        min(random.uniform(0.5, 1.7), 1),
        random.choice([4, 20, 20, 20]),
    )
    upright = viewpoint.tilt > 0.6 or random.random() < 0.5
    headed, two_tone = random.random(2) < 0.25
    rim = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners) / np.cos(np.pi / corners)
    for person in np.argsort(-np.linalg.norm(xy - viewpoint.position[:2], axis=1)):
        spine, size = upright * (head[person] - feet[person]) / 2, radius * scale[person]
        along = np.exp(1j * (np.angle(spine) if abs(spine) > size else random.uniform(0, 7)))
        outline = along * (rim.real * np.hypot(abs(spine), depth * size) + 1j * rim.imag * size)
        shapes = [middle[person] + outline]
        shapes += [middle[person] - spine / 2 + outline * 0.55] * int(two_tone)
        shapes += [middle[person] + 0.8 * spine + 0.11 * scale[person] * rim] * int(headed)
        colours = (
            clothes(random, 3)
            if random.random() < 0.5
            else random.uniform(0, 255, (3, random.choice([1, 3]))) * np.ones(3)
        )
        for shape, colour in zip(shapes, colours.tolist(), strict=False):
            points = _fine(np.column_stack([shape.real, shape.imag]))
            cv2.fillConvexPoly(canvas, points, (*colour, int(person) + 1), cv2.LINE_8, SUBPIXEL_BITS)
    layer, owners = _with_alpha(canvas)
    shade = np.roll(layer[..., 3], random.normal(0, 9, 2).astype(int), (0, 1))
    shade = blurred(cv2.dilate(shade, np.ones((random.choice([1, 1, 4, 9]),) * 2)), random.uniform(0.4, 4))
    picture = picture * (1 - shade[..., None] * np.float32(max(random.uniform(-0.15, 0.6), 0) / 255))
    return picture * (1 - layer[..., 3:] / 255) + layer[..., :3], owners


def _with_alpha(canvas: Image) -> tuple[Image, Image]:
    """A FINE canvas whose fourth channel names the owners, as a layer to paste and as those owners."""
    owners = canvas[..., 3].copy()
    canvas[..., 3] = cv2.threshold(owners, 0, 255, cv2.THRESH_BINARY)[1]
    return _shrunk(canvas).astype(np.float32), owners


class _Staging:
    """Paints capsules into a picture, with their shadows and reflections, all in one light."""

    def __init__(self, random: Generator, viewpoint: Viewpoint, scenery: Scenery) -> None:
        self._random, self._viewpoint, self._scenery = random, viewpoint, scenery
        self._sunny = scenery.chance(0.6 if viewpoint.position[2] > 8 and viewpoint.tilt < 0.9 else 0.35)
        self._lamps = [(self._towards(0, 0.3), random.uniform(0, 0.45), random.uniform(2, 5))]
        if self._sunny:
            self._lamps.append(
                (self._towards(0.3, random.choice([1.5, 3.5])), random.uniform(0.3, 0.9), random.uniform(0.3, 0.9))
            )
        elif scenery.chance(0.5):
            for _ in range(random.integers(1, 3)):
                self._lamps.append((self._towards(0.2, 1.8), random.uniform(0.05, 0.45), random.uniform(1, 3.5)))
        self._shade_tint = np.array([0.94, 1, 1.03]) + random.normal(0, 0.05, 3)
        self._gloss = random.uniform(0.08, 0.55) if scenery.chance(0.2) else 0
        self._relief = random.uniform(0, 0.65 if self._sunny else 0.45)
        self._lit_side = random.normal(0, 0.25, 2)
        self._brightness = 1.1 * np.exp(random.normal(0.15 * self._sunny, 0.2))
        self._dimming = random.uniform(0, 0.4)  # for each metre down from the head

    def add(self, picture: Image, capsules: Capsules) -> tuple[Image, Image]:
        """The picture with the capsules in it, and who owns each of its FINE pixels."""
        random, noise = self._random, self._scenery.noise
        scale = self._viewpoint.scale(capsules.ends)
        capsules = capsules[(scale.min(axis=1) > DRAWN_SCALES[0] / 2) & (scale.max(axis=1) < 3 * DRAWN_SCALES[1])]
        stout = capsules[capsules.radius > 0.055]
        for slant, depth, softness in self._lamps:
            shade = _shrunk(self._shadows(capsules if softness < 1 else stout, slant)).astype(np.float32)
            shade = blurred(shade, softness)[..., None] * (1 + noise(2.5) * np.float32(random.exponential(0.05)))
            picture = picture * np.maximum(1 - shade * (depth / 255 * self._shade_tint).astype(np.float32), 0.03)
        if self._gloss:
            mirrored = blurred(self._layer(replace(stout, ends=stout.ends * [1, 1, -1]))[0], random.uniform(0.6, 2.5))
            picture = picture + self._gloss * (mirrored[..., :3] - picture * mirrored[..., 3:] / 255)
        layer, owners = self._layer(capsules)
        folds = sum(noise(grain) * np.float32(random.uniform(0, 0.18)) for grain in (1.6, 4))
        patterned = (random.uniform(0.2, 0.5, THING + 1) * (random.random(THING + 1) < 0.15)).astype(np.float32)
        layer[..., :3] *= np.exp(folds + noise(2) * patterned[owners[1::FINE, 1::FINE, None]])
        if self._scenery.chance(0.15):  # a long exposure
            layer = cv2.blur(layer, (3, 1) if self._scenery.chance(0.5) else (1, 3))
        return picture * (1 - layer[..., 3:] / 255) + layer[..., :3], owners

    def _layer(self, capsules: Capsules) -> tuple[Image, Image]:
        """Far capsules first. Each is drawn dark, and again lighter and thinner, which makes it look round."""
        middles = capsules.ends.mean(axis=1)
        order = np.argsort(-np.linalg.norm(middles - self._viewpoint.position, axis=1))
        capsules, middles = capsules[order], middles[order]
        ends, radius = self._viewpoint.pixels(capsules.ends), capsules.radius * self._viewpoint.scale(middles)
        colour = (
            capsules.colour
            * (self._brightness * (1 - self._dimming * (1.6 - np.abs(middles[:, 2:]))))
            * self._random.uniform(0.92, 1.08, (len(ends), 1))
        )
        owner = np.where(capsules.owner == NOBODY, THING, capsules.owner + 1)
        dark, light = (
            np.column_stack([colour * gain, owner]).tolist() for gain in (1 - self._relief, 1 + self._relief / 3)
        )
        canvas = np.zeros((FINE * SIDE, FINE * SIDE, 4), np.uint8)
        lit_ends = _fine(ends + radius[:, None, None] * self._lit_side).tolist()
        widths = np.maximum(2 * FINE * radius - 0.7, 1).round().astype(int).tolist()
        for outer, inner, rim, face, width in zip(_fine(ends).tolist(), lit_ends, dark, light, widths, strict=True):
            cv2.line(canvas, outer[0], outer[1], rim, width, cv2.LINE_8, SUBPIXEL_BITS)
            if width > 3:
                cv2.line(canvas, inner[0], inner[1], face, width * 2 // 3, cv2.LINE_8, SUBPIXEL_BITS)
        return _with_alpha(canvas)

    def _shadows(self, capsules: Capsules, slant: complex) -> Image:
        """A mask, for a lamp that throws each metre of height `slant` along the floor."""
        start, end = (capsules.ends[..., :2] @ [1, 1j] + capsules.ends[..., 2] * slant).T
        along = np.exp(1j * np.angle(end - start)) * capsules.radius
        rim = np.where([True] * 3 + [False] * 3, start[:, None], end[:, None]) + along[:, None] * np.exp(
            1j * np.pi / 3 * np.arange(2, 8)
        )
        outlines = self._viewpoint.pixels(np.stack([rim.real, rim.imag, np.zeros(rim.shape)], axis=-1))
        mask = np.zeros((FINE * SIDE, FINE * SIDE), np.uint8)
        for outline in _fine(outlines):
            cv2.fillConvexPoly(mask, outline, 255, cv2.LINE_8, SUBPIXEL_BITS)
        return mask

    def _towards(self, shortest: float, longest: float) -> complex:
        return complex(self._random.uniform(shortest, longest) * np.exp(1j * self._random.uniform(0, 2 * np.pi)))


def _fine(pixels: Floats) -> Image:
    return (((pixels.clip(-500, 500) + 0.5) * FINE - 0.5) * 2**SUBPIXEL_BITS).round().astype(np.int32)


def _shrunk(fine: Image) -> Image:
    return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
