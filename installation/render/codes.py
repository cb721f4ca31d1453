"""The QR codes in a corner of the live wall, with which visitors take their drawings home."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

import cv2
import moderngl
import numpy as np
from PIL import ImageColor, ImageOps
from PIL.Image import fromarray

from installation.model import Floats, Image, Scene, Size, Span
from installation.render.gl import Resources, Surface, Vertices, rectangles
from installation.render.paths import NO_PATH, START, stretches
from installation.render.view import MARGIN, View
from installation.scene import colour

SLOTS = 3
SECONDS = 60.0
BUSY_SECONDS = 20.0  # while other codes wait, one has its slot only this long

# A code's squares lie on a grid of three pixels, so that they stay sharp in a picture a third the size, as on the page.
GRID_PX = 3
MODULE_AT_4K, SMALLEST_MODULE = 3, 2  # in steps of that grid
QUIET_ZONE = 4  # modules, as the standard asks
PAPER_LUMINANCE, PRINT_LUMINANCE = 0.8, 0.02  # the day's own colours, pushed this far apart
THUMBNAIL_MARGIN, THUMBNAIL_LINE = 0.13, 0.035  # of its side
SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class Code:
    link: str
    parts: Mapping[int, Span]  # the drawing's stretch of each track
    since: float  # when it began to wait, or to show


@dataclass
class Slot:
    """A code keeps its place while it shows, since someone may be aiming a phone at it."""

    surface: Surface
    code: Code | None = None
    box: Floats = field(default_factory=lambda: np.zeros(4))  # left, top, right, bottom


class Codes:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._shader = resources.shader("card.vert", ["stretch.frag"])
        self._slots = [Slot(Surface(resources)) for _ in range(SLOTS)]
        self._waiting: list[Code] = []
        self._changed: list[Floats] = []
        self._size: Size = (1, 1)
        self._layout: tuple[object, ...] = ()

    @property
    def drawn_until(self) -> dict[int, float]:
        """For each track with a part in a drawing on offer: when the first such part ended."""
        parts = sorted(((end, id) for code in self._all for id, (_, end) in code.parts.items()), reverse=True)
        return {id: end for end, id in parts}

    def offer(self, code: Code) -> None:
        if all(other.link != code.link for other in self._all):
            self._waiting.append(code)

    def drop(self, track_ids: Set[int]) -> None:
        """Take down the code of every drawing in which one of these tracks has a part."""
        self._waiting = [code for code in self._waiting if track_ids.isdisjoint(code.parts)]
        for slot in self._slots:
            if slot.code and not track_ids.isdisjoint(slot.code.parts):
                self._empty(slot)

    def update(self, t: float, scene: Scene, size: Size, paths: Mapping[int, Floats]) -> None:
        self._waiting = [code for code in self._waiting if t < code.since + SECONDS]
        for slot in self._slots:
            if slot.code and t >= slot.code.since + SECONDS:
                self._empty(slot)
        layout = scene.style, scene.floor, scene.rotate, scene.mirror, size
        outdated = [slot for slot in self._slots if slot.code and layout != self._layout]
        self._layout = layout
        while self._waiting:
            next_slot = min(self._slots, key=lambda slot: slot.code.since if slot.code else -np.inf)
            if next_slot.code and t < next_slot.code.since + BUSY_SECONDS:
                break
            code = self._waiting.pop(0)
            next_slot.code = replace(code, since=t) if next_slot.code else code
            outdated.append(next_slot)
        for slot in outdated:
            self._fill(slot, scene, size, paths)

    def take_changes(self) -> Vertices:
        """Where a code has come or gone since the last call."""
        changed, self._changed = self._changed, []
        return rectangles(np.reshape(changed, (-1, 4)))

    def draw(self, target: moderngl.Framebuffer, painted: Vertices) -> None:
        """Those codes that the `painted` quads have touched."""
        for slot in self._slots:
            if slot.code and ((painted.max(1) > slot.box[:2]) & (painted.min(1) < slot.box[2:])).all(axis=1).any():
                self._resources.overwrite()
                slot.surface.sample(0, smooth=True)
                self._shader.draw(target, rectangles(slot.box[None]), canvas=self._size, box=tuple(slot.box))

    @property
    def _all(self) -> list[Code]:
        return [*self._waiting, *(slot.code for slot in self._slots if slot.code)]

    def _empty(self, slot: Slot) -> None:
        self._changed.append(slot.box)
        slot.code = None

    def _fill(self, slot: Slot, scene: Scene, size: Size, paths: Mapping[int, Floats]) -> None:
        """The card is laid out as a visitor sees the screen, and then turned as the picture is."""
        assert slot.code
        self._size, turns = size, scene.rotate // 90
        width, height = size[::-1] if turns % 2 else size
        view, margin = View(replace(scene, rotate=0), (width, height)), round(MARGIN * min(size))
        strokes = [stretches(paths.get(id, NO_PATH), [span]) for id, span in slot.code.parts.items()]
        card = _card(slot.code.link, strokes, scene, view)
        number, step = self._slots.index(slot), np.add(card.shape[1::-1], margin // 2)
        in_column = max((height - margin) // step[1], 1)
        far = (width - margin, height - margin) - step * divmod(number, in_column)
        corners = np.array([far - card.shape[1::-1], far], float)
        for _ in range(turns):
            corners, (width, height) = np.column_stack([height - corners[:, 1], corners[:, 0]]), (height, width)
        card = np.rot90(card, -turns)
        slot.surface.sized(card.shape[1::-1])
        slot.surface.texture.write(card.tobytes())
        self._changed.append(slot.box)
        corners.sort(axis=0)
        slot.box = (corners - corners[0] % GRID_PX).ravel()
        self._changed.append(slot.box)


def _card(link: str, strokes: Sequence[Floats], scene: Scene, view: View) -> Image:
    """RGBA: the drawing, and beside it the code. That is always dark on light, which every scanner reads."""
    import segno  # slow to import, and a still has no codes

    style = scene.style
    dark, light = sorted((style.background, style.ink), key=colour.luminance)
    paper = colour.shade(light, colour.WHITE, lambda shade: colour.luminance(shade) >= PAPER_LUMINANCE)
    printed = colour.shade(dark, colour.BLACK, lambda shade: colour.luminance(shade) <= PRINT_LUMINANCE)
    module = GRID_PX * max(round(MODULE_AT_4K * view.zoom), SMALLEST_MODULE)
    # A given mask spares trying all eight, which would hold the wall up for a frame or two.
    modules = np.array(segno.make_qr(link, mask=2).matrix, np.uint8)
    side = len(modules) * module
    modules = np.pad(modules, ((QUIET_ZONE, QUIET_ZONE), (len(modules) + 2 * QUIET_ZONE, QUIET_ZONE)))
    card = np.array([_rgba(paper), _rgba(printed)], np.uint8)[modules].repeat(module, axis=0).repeat(module, axis=1)
    thumbnail = card[QUIET_ZONE * module :, QUIET_ZONE * module :][:side, :side]
    thumbnail[:] = _rgba(style.background)
    if len(rows := np.concatenate(strokes)):
        points = view.to_canvas(rows[:, :2])
        points -= (points.min(axis=0) + points.max(axis=0)) / 2
        points = side * (0.5 + (0.5 - THUMBNAIL_MARGIN) * points / max(abs(points).max(), 1))
        lines = np.split((points * 2**SUBPIXEL_BITS).astype(np.int32), np.flatnonzero(rows[:, START])[1:])
        line_px = round(THUMBNAIL_LINE * side)
        cv2.polylines(thumbnail, lines, False, _rgba(style.highlight), line_px, cv2.LINE_AA, SUBPIXEL_BITS)
    return np.asarray(ImageOps.expand(fromarray(card), GRID_PX, style.highlight))


def _rgba(name: str) -> tuple[int, ...]:
    return (*ImageColor.getrgb(name), 255)
