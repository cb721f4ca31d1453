"""Strokes on a screen: their density, and the tones that the screen shows for it."""

from collections.abc import Sequence

import moderngl
import numpy as np
from PIL import ImageColor

from installation.model import Floats, Image, Size
from installation.render.density import CLOCKS, Density
from installation.render.edits import Edit, segments_for
from installation.render.gl import Shader, Surface, Vertices, area_shader, whole
from installation.render.look import FRESH, HIGHLIGHT, MEMORY, Look
from installation.render.paths import batches
from installation.render.screen import Screen
from installation.render.sweep import Sweep

BATCH_ROWS = 8000
PIXELS_PER_QUAD = 400  # what setting up one small quad costs, in pixels toned


class Canvas:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._density = Density(screen.resources)
        self._tone = area_shader(screen.resources, "tone.glsl", "tone.frag")
        self._shrink = area_shader(screen.resources, "tone.glsl", "shrink.frag")
        self._read_back = Surface(screen.resources)

    def clear(self, look: Look, size: Size, t: float) -> None:
        self.look = look
        self._t, self._clocks = t, look.clocks(np.array([t]))[0]
        self._density.clear(size, self._clocks)
        self._sweep = Sweep(size)
        self._toned_at = t, self._clocks[FRESH]
        self._touched: list[Vertices] = []
        self._touched_px = 0.0
        self._screen.damaged = True

    def age(self, t: float) -> None:
        """Let the ink fade until `t`."""
        self._t, self._clocks = t, self.look.clocks(np.array([t]))[0]
        self._density.keep_in_range(self._clocks)

    def edit(self, edits: Sequence[Edit], highlight: bool) -> None:
        width_px = self.look.highlight_width_px if highlight else self.look.ink_width_px
        layers = [HIGHLIGHT] if highlight else [MEMORY, FRESH]
        for batch in batches(edits, (1 + len(old) + len(new) for old, new in edits), BATCH_ROWS):
            segments = segments_for(batch, width_px)
            if not len(segments.ends):
                continue
            quads = self._density.lay(segments.rows, segments.ends, segments.stroke, segments.signs, width_px, layers)
            quads, ends = quads[segments.changed], segments.ends[segments.changed]
            self._sweep.note(quads, segments.rows[ends, CLOCKS], layers)
            self._touch(quads, width_px)

    def tone(self) -> bool:
        """Bring the screen's canvas up to date, and tell whether that changed it."""
        (then, fresh_then), self._toned_at = self._toned_at, (self._t, self._clocks[FRESH])
        gains = self._gains()
        if self._screen.damaged:
            self._sweep.all_toned(gains)
            areas = whole(self._screen.size)
        else:
            faded = self._sweep.faded(gains, self._t - then, self._clocks[FRESH] - fresh_then)
            areas = np.concatenate([*self._touched, faded])
        self._touched, self._touched_px, self._screen.damaged = [], 0.0, False
        if len(areas):
            self._draw(self._tone, self._screen.canvas, areas, gains)
        return len(areas) > 0

    def blacken(self, needed: bool) -> None:
        if needed:
            self._screen.canvas.clear(alpha=1.0)
        self._touched, self._touched_px, self._screen.damaged = [], 0.0, False

    def pixels(self, width: int | None = None) -> Image:
        """RGBA, toned afresh from the density: so it is exact, whatever covers the window."""
        full = size = self._density.surface.texture.size
        if width and width < full[0]:
            size = width, max(round(full[1] * width / full[0]), 1)
        target = self._read_back.sized(size)
        self._draw(self._tone if size == full else self._shrink, target, whole(size), self._gains())
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        target.read_into(pixels, components=4)
        return pixels[::-1]

    def _touch(self, quads: Vertices, width_px: float) -> None:
        if self._screen.damaged:
            return
        self._touched.append(quads)
        self._touched_px += np.hypot(*(quads[:, 2] - quads[:, 0]).T).sum() * width_px + len(quads) * PIXELS_PER_QUAD
        self._screen.damaged = self._touched_px > self._screen.size[0] * self._screen.size[1]

    def _gains(self) -> Floats:
        """The base-2 logarithm of what ink with a clock of 0 is now worth."""
        return np.log2(self.look.strengths(self._t)) - self._clocks

    def _draw(self, shader: Shader, target: moderngl.Framebuffer, areas: Vertices, gains: Floats) -> None:
        style = self.look.style
        self._screen.resources.context.enable_only(moderngl.NOTHING)
        self._density.surface.texture.use()
        shader.draw(
            target,
            areas,
            gain=tuple(np.exp2(gains + self._density.origin)),
            memory_cap=self.look.memory_cap,
            background=_rgb(style.background),
            ink=_rgb(style.ink),
            highlight=_rgb(style.highlight),
        )


def _rgb(colour: str) -> tuple[float, ...]:
    return tuple(level / 255 for level in ImageColor.getrgb(colour))
