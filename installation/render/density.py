"""The ink on the wall, as a float texture with one channel for each layer.

A day has one ink, so strokes simply add up in any order, and can be subtracted again. Newer ink is stored larger,
by 2 ** clock, which makes fading one multiplication when the picture is toned.
"""

import moderngl
import numpy as np

from installation.model import Floats, Size
from installation.render.edits import Marks
from installation.render.gl import Resources, Shader, Surface, Vertices, whole
from installation.render.paths import Indices
from installation.render.quads import Quads

MAX_HALF_LIVES = 60  # from the origin to now; float32 ends at 2 ** 127
RANKS_PER_STROKE = 256  # these two are also in shaders/tangled.frag
RANKS = 2**23

LAYOUT = {"position": "2f", "place": "3f", "amount": "2f"}
AMOUNT, RANK = slice(5, 7), 7


class Density:
    """One or two layers. Software GL blends two channels twice as fast as three or four."""

    def __init__(self, resources: Resources, layers: slice) -> None:
        self.layers = layers
        self.surface = Surface(resources, floats=layers.stop - layers.start)
        self._coarse = Surface(resources, floats=layers.stop - layers.start)
        self._context, self._finish = resources.context, resources.finish
        self._plain = Shader(resources, "stroke.vert", ["nib.glsl", "plain.frag"], LAYOUT)
        self._tangled = Shader(resources, "stroke.vert", ["nib.glsl", "tangled.frag"], LAYOUT | {"rank": "1f"})
        self._scale = Shader(resources, "area.vert", ["scale.frag"])
        self._enlarge = Shader(resources, "area.vert", ["enlarge.frag"])
        # Drivers compile a shader when it first draws, and that pause is best had before anyone is walking.
        self.clear((1, 1), np.zeros(3), width_px=1)
        self._multiply(np.ones(2))
        self._draw(np.zeros((1, 4, RANK), np.float32), np.zeros((1, 4, RANK + 1), np.float32))

    def clear(self, size: Size, clocks: Floats, width_px: float) -> None:
        self.surface.sized(size).clear(depth=0.0)
        self._target, self._grain = self.surface, 1  # where ink goes, and how many pixels wide one of its pixels is
        self._next_stroke = 0
        self.origin = np.floor(clocks[self.layers])  # the clocks at which ink is stored as 1
        self._width_px = width_px

    @property
    def reach(self) -> float:
        """Cover falls off over one pixel at the edge. A line thinner than that gets fainter instead."""
        return (max(self._width_px, 1) + self._grain) / 2

    def coarsen(self, grain: int) -> None:
        """Ink laid from now until `refine` is blurred over `grain` pixels, and costs far less."""
        width, height = self.surface.texture.size
        self._coarse.sized((-(-width // grain), -(-height // grain))).clear(depth=0.0)
        self._target, self._grain = self._coarse, grain

    def refine(self, areas: Vertices) -> None:
        """Replace the ink in these areas with the coarse ink, enlarged."""
        self._target, self._grain = self.surface, 1
        self._finish()
        self._context.enable_only(moderngl.NOTHING)
        self._coarse.texture.use(0)
        self._enlarge.draw(self.surface.framebuffer, areas)

    def keep_in_range(self, clocks: Floats) -> None:
        """Move the origin up to `clocks` before new ink would overflow. Whole half-lives lose no precision."""
        if (clocks[self.layers] - self.origin).max() > MAX_HALF_LIVES:
            old, self.origin = self.origin, np.floor(clocks[self.layers])
            self._multiply(2 ** (old - self.origin))

    def lay(self, marks: Marks) -> None:
        """The marks of one stroke ink no pixel twice."""
        strengths = np.where(marks.stroke & 1, 1, -1) * min(self._width_px, 1)
        vertices, tangled = _vertices(marks.quads), marks.quads.tangled
        for channel, origin in enumerate(self.origin):
            amounts = np.exp2(marks.clocks[..., self.layers.start + channel] - origin) * strengths[:, None]
            vertices[..., AMOUNT.start + channel] = amounts.repeat(2, axis=1)
        self._draw(vertices[~tangled], self._contest(vertices[tangled], marks.stroke[tangled]))

    def _draw(self, plain: Vertices, tangled: Vertices) -> None:
        uniforms = {"canvas": self.surface.texture.size, "reach": self.reach, "grain": self._grain}
        self._blend(moderngl.ONE, moderngl.ONE)
        self._plain.draw(self._target.framebuffer, plain, **uniforms)
        self._context.enable(moderngl.DEPTH_TEST)
        self._context.depth_func = ">"
        self._tangled.draw(self._target.framebuffer, tangled, **uniforms)

    def _multiply(self, factors: Floats) -> None:
        self._blend(moderngl.ZERO, moderngl.SRC_COLOR)
        size = self.surface.texture.size
        self._scale.draw(self.surface.framebuffer, whole(size), factors=tuple(np.resize(factors, 2)))

    def _contest(self, vertices: Vertices, stroke: Indices) -> Vertices:
        """Each stroke's quads twice: inkless to claim pixels, then newest first to ink them (see tangled.frag)."""
        strokes = int(stroke.max(initial=-1)) + 1
        if (self._next_stroke + strokes) * RANKS_PER_STROKE > RANKS:
            self._clear_ranks()
        ranks = (self._next_stroke + stroke) * RANKS_PER_STROKE
        self._next_stroke += strokes
        twice = np.empty((2, len(stroke), 4, RANK + 1), np.float32)
        twice[0, ..., :RANK], twice[0, ..., RANK] = vertices, ranks[:, None]
        twice[0, ..., AMOUNT] = 0
        twice[1, ..., :RANK], twice[1, ..., RANK] = vertices[::-1], ranks[::-1, None] + 1
        return twice.reshape(-1, 4, RANK + 1)[twice[:, :, 0, RANK].ravel().argsort(kind="stable")]

    def _blend(self, source: int, destination: int) -> None:
        self._context.enable_only(moderngl.BLEND)
        self._context.blend_func = source, destination

    def _clear_ranks(self) -> None:
        framebuffer = self._target.framebuffer
        framebuffer.color_mask = (False,) * 4
        framebuffer.clear(depth=0.0)
        framebuffer.color_mask = (True,) * 4
        self._next_stroke = 0


def _vertices(quads: Quads) -> Vertices:
    """Without their amounts."""
    vertices = np.zeros((len(quads.lengths), 4, RANK), np.float32)
    vertices[..., 0], vertices[..., 1] = quads.corners.real, quads.corners.imag
    vertices[..., 2], vertices[..., 3] = -quads.local.real, quads.local.real - quads.lengths[:, None]
    vertices[..., 4] = quads.local.imag
    return vertices
