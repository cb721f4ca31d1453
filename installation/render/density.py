"""The ink on the wall, as a float texture with one channel for each layer.

A day has one ink, so strokes simply add up in any order, and can be subtracted again. Newer ink is stored larger,
by 2 ** clock, which makes fading one multiplication when the picture is toned.
"""

from collections.abc import Sequence

import moderngl
import numpy as np

from installation.model import Floats, Size
from installation.render.gl import Resources, Shader, Surface, Vertices, area_shader, whole
from installation.render.paths import Indices
from installation.render.quads import Quads, cover

CLOCKS = slice(4, 7)  # on the canvas, a path's rows go on with the clock of each layer
MAX_HALF_LIVES = 60  # from the origin to now; float32 ends at 2 ** 127
FRINGE_PX = 0.5
RANKS_PER_STROKE = 256  # these two are also in shaders/tangled.frag
RANKS = 2**23

PLAIN = {"position": "2f", "place": "3f", "amount": "3f"}


class Density:
    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._plain = Shader(resources, "stroke.vert", ["nib.glsl", "plain.frag"], PLAIN)
        self._tangled = Shader(resources, "stroke.vert", ["nib.glsl", "tangled.frag"], PLAIN | {"rank": "1f"})
        self._scale = area_shader(resources, "fill.frag")
        self.surface = Surface(resources, deep=True)
        self._next_stroke = 0
        self.origin: Floats = np.zeros(3)  # the clocks at which ink is stored as 1

    def clear(self, size: Size, clocks: Floats) -> None:
        self.surface.sized(size).clear(depth=0.0)
        self._next_stroke = 0
        self.origin = np.floor(clocks)

    def keep_in_range(self, clocks: Floats) -> None:
        """Move the origin up to `clocks` before new ink would overflow. Whole half-lives lose no precision."""
        if (clocks - self.origin).max() > MAX_HALF_LIVES:
            factors, self.origin = 2 ** (self.origin - np.floor(clocks)), np.floor(clocks)
            self._blend(moderngl.ZERO, moderngl.SRC_COLOR)
            self._scale.draw(self.surface.framebuffer, whole(self.surface.texture.size), colour=(*factors, 1))

    def lay(
        self, rows: Floats, ends: Indices, stroke: Indices, signs: Floats, width_px: float, layers: Sequence[int]
    ) -> Vertices:
        """Add or subtract the segments that end at the rows `ends`, and return the quads that this touched.

        Each segment has a stroke's number and a sign. Segments of one stroke ink no pixel twice.
        """
        radius = max(width_px, 1) / 2  # a line thinner than a pixel gets fainter instead
        quads = cover(rows, ends, stroke, radius + FRINGE_PX)
        amounts = np.exp2(rows[np.column_stack([ends - 1, ends]), CLOCKS] - self.origin)
        amounts *= signs[:, None, None] * np.isin(range(3), layers) * min(width_px, 1)
        vertices = _vertices(quads, amounts)
        self._blend(moderngl.ONE, moderngl.ONE)
        self._plain.draw(self.surface.framebuffer, vertices[~quads.tangled], edge=radius + FRINGE_PX)
        if quads.tangled.any():
            contest = self._contest(vertices[quads.tangled], stroke[quads.tangled])
            self._resources.context.enable(moderngl.DEPTH_TEST)
            self._resources.context.depth_func = ">"
            self._tangled.draw(self.surface.framebuffer, contest, edge=radius + FRINGE_PX)
        return vertices[:, :, :2]

    def _contest(self, vertices: Vertices, stroke: Indices) -> Vertices:
        """Each stroke's quads twice: inkless to claim pixels, then newest first to ink them (see tangled.frag)."""
        if (self._next_stroke + stroke[-1] + 1) * RANKS_PER_STROKE > RANKS:
            self._clear_ranks()
        ranks = (self._next_stroke + stroke) * RANKS_PER_STROKE
        self._next_stroke += int(stroke[-1]) + 1
        twice = np.empty((2, len(stroke), 4, 9), np.float32)
        twice[0, ..., :8], twice[0, ..., 8] = vertices, ranks[:, None]
        twice[0, ..., 5:8] = 0
        twice[1, ..., :8], twice[1, ..., 8] = vertices[::-1], ranks[::-1, None] + 1
        return twice.reshape(-1, 4, 9)[np.argsort(twice[:, :, 0, 8].ravel(), kind="stable")]

    def _blend(self, source: int, destination: int) -> None:
        self._resources.context.enable_only(moderngl.BLEND)
        self._resources.context.blend_func = source, destination

    def _clear_ranks(self) -> None:
        framebuffer = self.surface.framebuffer
        framebuffer.color_mask = (False,) * 4
        framebuffer.clear(depth=0.0)
        framebuffer.color_mask = (True,) * 4
        self._next_stroke = 0


def _vertices(quads: Quads, amounts: Floats) -> Vertices:
    vertices = np.empty((len(amounts), 4, 8), np.float32)
    vertices[..., 0], vertices[..., 1] = quads.corners.real, quads.corners.imag
    vertices[..., 2], vertices[..., 3] = -quads.local.real, quads.local.real - quads.lengths[:, None]
    vertices[..., 4] = quads.local.imag
    vertices[:, :2, 5:], vertices[:, 2:, 5:] = amounts[:, :1], amounts[:, 1:]
    return vertices
