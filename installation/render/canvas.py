"""From ink and highlights to colours on the screen, with the walkers' tips and the codes on top.

Toning all of a 4K canvas takes software GL several frames. So a frame tones only what was drawn on, and a share of
the tiles whose ink has visibly faded.
"""

import math
from collections.abc import Mapping
from typing import Any

import moderngl
import numpy as np

from installation.model import Flags, Floats, Image, Size
from installation.ragged import Indices
from installation.render.codes import Codes
from installation.render.exposure import FRESH
from installation.render.gl import NO_QUADS, Shader, Surface, Vertices, rectangles, whole
from installation.render.highlights import Highlights
from installation.render.ink import PILE_UP, Ink
from installation.render.screen import Screen
from installation.render.tiles import LEVEL

# Rounds of the tiles in a half-life of fresh ink, which so fades by 3% or 0.3% before it is toned again.
SOFTWARE_ROUNDS, GPU_ROUNDS = 24, 240
CROWDED = 3  # past this many times the quiet pace of fading, ink is faint and never still, and the rounds stay put
SOFTWARE_TILES_A_FRAME = 700  # a third of 4K; a new picture comes in over three frames, and holds none of them up
MOST_UNTONED = 8  # changes; a film and a resting wall never tone, and must not gather them
CEILING = np.array([-1, 0, 0])  # in half-lives, for each layer: where its tone stops following it

# In pixels at 4K. On an 80-inch screen a tip is 15 mm across or more, which from 10 m is five times the least one sees.
TIP_RADIUS, TIP_SHARE = 15.0, 0.25  # this much, and this share of the line's width
TIP_RING = 0.45  # of its radius: a clear ring that parts it from the busiest route


class Canvas:
    """Call `use` first."""

    def __init__(self, screen: Screen, highlights: Highlights, codes: Codes) -> None:
        self._screen, self._resources = screen, screen.resources
        self._highlights, self._codes = highlights, codes
        self._tone_ink, self._tone_lit, self._shrink = (
            screen.resources.shader("tone.vert", ["tone.glsl", f"{name}.frag"]) for name in ("ink", "lit", "shrink")
        )
        self._tip = screen.resources.shader("tip.vert", ["tip.frag"], {"position": "2f", "offset": "2f"})
        self._read_back = Surface(screen.resources)
        self._tones: Mapping[str, Any] = {}
        self._tips = self._shown_tips = NO_QUADS

    def use(self, ink: Ink, tones: Mapping[str, Any]) -> None:
        """Show this ink in these colours from now on."""
        self._ink, self._tones = ink, tones
        self._stale = np.ones(ink.tiles.count, bool)  # the tiles that must be toned
        self._touched: list[Vertices] = []
        self._toned = np.zeros((ink.tiles.count, 3))  # the gains with which each tile was last toned
        self._toned_at, self._cursor = (ink.t, ink.clocks[FRESH]), 0.0

    def warm_up(self) -> None:
        """Drivers compile a shader when it first draws: so now, not when the first drawing, walker or viewer comes."""
        self._draw(self._tone_lit, self._read_back.framebuffer, whole((0, 0)))
        self._draw(self._shrink, self._read_back.framebuffer, whole((0, 0)))
        self._draw_tips(self._read_back.framebuffer, whole((0, 0)))

    def touch(self, quads: Vertices, work: float) -> None:
        """The ink has changed in these quads. Past a point, it is cheaper to tone everything."""
        if work > math.prod(self._screen.size) / 2 or len(self._touched) > MOST_UNTONED:
            self._screen.damaged = True
        elif len(quads):
            self._touched.append(quads)

    def outdate(self, tiles: Flags) -> None:
        self._stale |= tiles

    def place_tips(self, xy: Floats) -> None:
        """At these places on the floor."""
        view = self._ink.view
        radius = (TIP_RADIUS + TIP_SHARE * self._ink.exposure.width) * (1 + TIP_RING) * view.zoom + 1
        centres = view.to_canvas(xy)
        self._tips = rectangles(np.hstack([centres - radius, centres + radius]))

    def tone(self) -> bool:
        """Bring the screen's canvas up to date, and tell whether that changed it."""
        target, tiles = self._screen.canvas, self._ink.tiles
        uncovered = self._codes.take_changes()
        if self._screen.damaged:
            self._tone_all(target)
            self._toned[:], self._stale[:] = self._gains, False
            changed = whole(self._screen.size)
        else:
            stale = self._take_stale()
            quads = np.concatenate([uncovered, *self._touched])
            if not (stale.any() or len(quads)) and np.array_equal(self._tips, self._shown_tips):
                return False
            quads = np.concatenate([quads, self._shown_tips])  # they are translucent, so all are wiped and drawn anew
            lit = tiles.touching(quads, self._highlights.lit())
            self._tone(target, stale, quads[~lit], quads[lit])
            changed = np.concatenate([quads, self._tips, tiles.quads(stale)])
        self._draw_tips(target, self._tips)
        self._codes.draw(target, changed)
        self._screen.repainted(changed)
        self._touched, self._shown_tips, self._screen.damaged = [], self._tips, False
        return True

    def blacken(self) -> None:
        self._screen.canvas.clear(alpha=1.0)
        self._screen.repainted(whole(self._screen.size))
        self._screen.damaged = False

    def pixels(self, width: int | None = None) -> Image:
        """RGBA, toned afresh: so it is exact, whatever covers the window."""
        size: Size = self._ink.tiles.size
        if width and width < size[0]:
            size = width, max(round(size[1] * width / size[0]), 1)
            self._resources.finish()
            self._draw(self._shrink, self._read_back.sized(size), whole(self._ink.tiles.size))
        else:
            self._tone_all(self._read_back.sized(size))
        self._draw_tips(self._read_back.framebuffer, self._tips)
        self._codes.draw(self._read_back.framebuffer, whole(self._ink.tiles.size))
        pixels = np.empty((size[1], size[0], 4), np.uint8)
        self._resources.finish()
        self._read_back.framebuffer.read_into(pixels, components=4)
        return pixels[::-1]

    @property
    def _gains(self) -> Floats:
        return np.append(self._ink.gains, self._highlights.gain)

    def _take_stale(self) -> Flags:
        """The tiles to tone in this frame."""
        stale = self._stale.copy()
        if self._screen.is_software:
            stale &= stale.cumsum() <= SOFTWARE_TILES_A_FRAME
        stale[self._roll_cursor()] = True
        self._stale &= ~stale
        self._toned[stale] = self._gains
        return stale

    def _roll_cursor(self) -> Indices:
        """Roll a cursor on over the tiles, and return those of them whose ink has visibly faded."""
        ink, count = self._ink, self._ink.tiles.count
        (then, fresh_then), self._toned_at = self._toned_at, (ink.t, ink.clocks[FRESH])
        half_lives = min(ink.clocks[FRESH] - fresh_then, CROWDED * (ink.t - then) / ink.exposure.quiet_half_life)
        half_lives = max(half_lives, (ink.t - then) / self._highlights.half_life)
        rounds = half_lives * (SOFTWARE_ROUNDS if self._screen.is_software else GPU_ROUNDS)
        start, end = self._cursor, self._cursor + min(max(rounds, 0), 1) * count
        tiles, self._cursor = np.arange(int(start), int(end)) % count, end % count
        newest = np.column_stack([ink.newest.T[tiles] + PILE_UP, self._highlights.newest[tiles]])
        toned, gains = self._toned[tiles], self._gains
        most = np.exp2(np.minimum(newest + np.maximum(toned, gains), CEILING))
        return tiles[(most * (1 - np.exp2(-abs(toned - gains)))).sum(axis=1) > LEVEL]

    def _tone_all(self, target: moderngl.Framebuffer) -> None:
        red, green, blue = self._tones["background"]
        target.clear(red, green, blue, 1.0)
        self._tone(target, self._ink.inked() | self._highlights.lit())

    def _tone(
        self, target: moderngl.Framebuffer, tiles: Flags, plain: Vertices = NO_QUADS, lit: Vertices = NO_QUADS
    ) -> None:
        """What may hold a highlight needs a slower shader, and is toned last."""
        self._resources.finish()  # or drawing would wait for the ink, and hold Python's lock meanwhile
        lit_tiles = self._highlights.lit()
        self._draw(self._tone_ink, target, np.concatenate([plain, self._ink.tiles.quads(tiles & ~lit_tiles)]))
        self._draw(self._tone_lit, target, np.concatenate([lit, self._ink.tiles.quads(tiles & lit_tiles)]))

    def _draw(self, shader: Shader, target: moderngl.Framebuffer, quads: Vertices) -> None:
        if not len(quads):
            return
        ink = self._ink
        self._resources.overwrite()
        for unit, surface in enumerate((ink.surface, self._highlights.surface)):
            surface.sample(unit, smooth=shader is self._shrink)
        shader.draw(
            target,
            quads,
            canvas=ink.tiles.size,
            ink_density=0,
            highlights=1,
            worth=(*ink.worth, self._highlights.worth),
            memory_cap=ink.exposure.memory_cap,
            corner=(ink.view.corner[0], ink.view.size[1] - ink.view.corner[1] - ink.tiles.size[1]),
            **self._tones,
        )

    def _draw_tips(self, target: moderngl.Framebuffer, quads: Vertices) -> None:
        if len(quads):
            offsets = quads - quads.mean(axis=1, keepdims=True)
            radius = float(offsets[0, 3, 0] - 1)
            self._resources.blend(moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA)
            radii = radius / (1 + TIP_RING), radius
            self._tip.draw(target, np.dstack([quads, offsets]), canvas=self._ink.tiles.size, radii=radii, **self._tones)
