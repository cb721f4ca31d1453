"""Strokes on a screen: their density, and the tones that the screen shows for it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import moderngl
import numpy as np

from installation.model import Floats, Image, Size
from installation.render.density import Density
from installation.render.edits import Edit, marks_for
from installation.render.gl import Shader, Surface, Vertices, whole
from installation.render.look import FRESH, HIGHLIGHT, MEMORY, Look
from installation.render.paths import Flags, batches
from installation.render.screen import Screen
from installation.render.tiles import LEVEL, Areas, Tiles

BATCH_ROWS = 12_000  # at two strokes an edit, a batch must fit the ranks of Density
PIXELS_PER_QUAD = 400  # what setting up one small quad costs, in pixels toned
UNSEEN_BLUR = 14  # a blur does not show while its pixels, times the stroke's strength in levels, are below this
ROUGHNESS = 0.25  # of that blur: how far such a stroke may also stray from its path
UNLIT_HALF_LIVES = 14  # by then it takes 64 highlights on one spot to make one level
FEWEST_FAINT = 1600  # strokes times the grain squared; fewer save less than it costs to enlarge them

# Rounds of the tiles in a half-life of fresh ink, which so fades by 3% or 0.3% before it is toned again.
SOFTWARE_ROUNDS, GPU_ROUNDS = 24, 240
CROWDED = 3  # past this many times the quiet pace of fading, ink is faint and never still, and the rounds stay put


class Canvas:
    """Call `clear` first."""

    def __init__(self, screen: Screen) -> None:
        self._screen, resources = screen, screen.resources
        self._ink = Density(resources, slice(MEMORY, FRESH + 1))
        self._light = Density(resources, slice(HIGHLIGHT, HIGHLIGHT + 1))
        self._tone_ink = Shader(resources, "tone.vert", ["tone.glsl", "ink.frag"])
        self._tone_lit = Shader(resources, "tone.vert", ["tone.glsl", "lit.frag"])
        self._shrink = Shader(resources, "tone.vert", ["tone.glsl", "shrink.frag"])
        self._rounds_per_half_life = SOFTWARE_ROUNDS if screen.is_software else GPU_ROUNDS
        self._read_back = Surface(resources)

    def clear(self, look: Look, size: Size, t: float) -> None:
        self.look = look
        # 7 px at 4K on Sunday: about 3 cm of floor, and far less than the walks of one route differ by.
        self._grain = round(look.ink_width_px / math.sqrt(look.style.width))
        self._set_time(t)
        self._ink.clear(size, self._clocks, look.ink_width_px)
        self._light.clear(size, self._clocks, look.highlight_width_px)
        self._tiles = Tiles(size)
        self._toned_at = t, self._clocks[FRESH]
        self._mark_clean()
        self._screen.damaged = True
        # As in Density: have the driver compile these now, and not when the first drawing or viewer comes.
        self._draw(self._tone_lit, self._screen.canvas, whole((0, 0)))
        self._draw(self._shrink, self._read_back.framebuffer, whole((0, 0)))

    def age(self, t: float) -> None:
        """Let the ink fade until `t`."""
        self._set_time(t)
        self._ink.keep_in_range(self._clocks)
        self._light.keep_in_range(self._clocks)

    def faint(self, ends: Floats) -> Flags:
        """Which of the strokes that end at these times to draw `coarsely`: on faint ink, a soft edge does not show."""
        worth = np.exp2(self.look.clocks(ends) + self._gains)
        faint = worth[:, MEMORY] * self.look.memory_cap + worth[:, FRESH] < LEVEL * UNSEEN_BLUR / max(self._grain, 1)
        return faint & (faint.sum() * self._grain**2 >= FEWEST_FAINT and self._grain > 1)

    def unlit(self, ends: Floats) -> Flags:
        """Which of the strokes that end at these times are too old for a highlight to show."""
        return self.look.clocks(ends)[:, HIGHLIGHT] + self._gains[HIGHLIGHT] < -UNLIT_HALF_LIVES

    @contextmanager
    def coarsely(self) -> Iterator[float]:
        """For the first edits after `clear`, which can never be edited again. Yields the pixels they may stray by."""
        self._ink.coarsen(self._grain)
        yield ROUGHNESS * self._grain
        self._ink.refine(self._tiles.inked(self._gains).quads)

    def edit(self, edits: Sequence[Edit], highlight: bool) -> None:
        density = self._light if highlight else self._ink
        for batch in batches(edits, [1 + len(old) + len(new) for old, new in edits], BATCH_ROWS):
            if marks := marks_for(batch, density.reach):
                self._screen.resources.finish()  # GL worked on the last batch meanwhile, and must not fall behind
                density.lay(marks)
                self._screen.resources.flush()  # or software GL would not begin until the next `finish`
                quads = marks.quads.corners[marks.changed, :, None].view(np.float64).astype(np.float32)
                areas = self._tiles.note(quads, marks.clocks[marks.changed, 1], density.layers, self._gains)
                self._touch(areas, marks.quads.lengths[marks.changed].sum() * 2 * density.reach)

    def tone(self) -> bool:
        """Bring the screen's canvas up to date, and tell whether that changed it."""
        (then, fresh_then), self._toned_at = self._toned_at, (self._t, self._clocks[FRESH])
        changed = self._screen.damaged
        if changed:
            self._tiles.all_toned(self._gains)
            self._tone_all(self._screen.canvas)
            self._screen.repainted(whole(self._screen.size))
        else:
            half_lives = min(self._clocks[FRESH] - fresh_then, CROWDED * (self._t - then) / self.look.quiet_half_life)
            faded = self._tiles.faded(self._gains, half_lives * self._rounds_per_half_life)
            if changed := bool(self._touched or len(faded.quads)):
                areas = Areas(*map(np.concatenate, zip(*self._touched, faded, strict=True)))
                self._tone(self._screen.canvas, areas)
                self._screen.repainted(areas.quads)
        self._mark_clean()
        return changed

    def blacken(self, needed: bool) -> None:
        if needed:
            self._screen.canvas.clear(alpha=1.0)
            self._screen.repainted(whole(self._screen.size))
        self._mark_clean()

    def pixels(self, width: int | None = None) -> Image:
        """RGBA, toned afresh from the density: so it is exact, whatever covers the window."""
        size = self._ink.surface.texture.size
        if width and width < size[0]:
            size = width, max(round(size[1] * width / size[0]), 1)
            self._screen.resources.finish()
            self._draw(self._shrink, self._read_back.sized(size), whole(size))
        else:
            self._tone_all(self._read_back.sized(size))
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        self._screen.resources.finish()
        self._read_back.framebuffer.read_into(pixels, components=4)
        return pixels[::-1]

    def _set_time(self, t: float) -> None:
        self._t, self._clocks = t, self.look.clocks(np.array([t]))[0]
        self._gains = np.log2(self.look.strengths(t)) - self._clocks

    def _touch(self, areas: Areas, area_px: float) -> None:
        """Past a whole canvas's worth of small areas, it is cheaper to tone everything."""
        if not self._screen.damaged:
            self._touched.append(areas)
            self._touched_px += area_px + len(areas.quads) * PIXELS_PER_QUAD
            self._screen.damaged = bool(self._touched_px > self._screen.size[0] * self._screen.size[1])

    def _mark_clean(self) -> None:
        self._touched: list[Areas] = []
        self._touched_px, self._screen.damaged = 0.0, False

    def _tone_all(self, target: moderngl.Framebuffer) -> None:
        target.clear(color=(*rgb_of(self.look.style.background), 1.0))
        self._tone(target, self._tiles.inked(self._gains))

    def _tone(self, target: moderngl.Framebuffer, areas: Areas) -> None:
        self._screen.resources.finish()  # or drawing would wait for the density, and hold Python's lock meanwhile
        self._draw(self._tone_ink, target, areas.quads[~areas.lit])
        self._draw(self._tone_lit, target, areas.quads[areas.lit])

    def _draw(self, shader: Shader, target: moderngl.Framebuffer, quads: Vertices) -> None:
        if not len(quads):
            return
        style = self.look.style
        self._screen.resources.context.enable_only(moderngl.NOTHING)
        sampling = moderngl.LINEAR if shader is self._shrink else moderngl.NEAREST
        for unit, density in enumerate((self._ink, self._light)):
            density.surface.texture.filter = sampling, sampling
            density.surface.texture.use(unit)
        shader.draw(
            target,
            quads,
            ink_density=0,
            light_density=1,
            gain=tuple(np.exp2(self._gains + np.concatenate([self._ink.origin, self._light.origin]))),
            memory_cap=self.look.memory_cap,
            background=rgb_of(style.background),
            ink=rgb_of(style.ink),
            highlight=rgb_of(style.highlight),
        )


def rgb_of(colour: str) -> tuple[float, float, float]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red / 255, green / 255, blue / 255
