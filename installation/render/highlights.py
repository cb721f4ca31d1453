"""The drawings that are lit up: how strong each is, and the texture that holds them.

Unlike ink, highlights do not add up. Each pixel keeps the strongest line that covers it, so many drawings make no
blot. It also keeps the strongest *casing*, a clear band along a line, which parts that line from whatever lies below.
As with ink, newer highlights are stored larger, and a drawing that has receded is stored as if it were older.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import moderngl
import numpy as np

from installation.model import Flags, Floats, Scene, Span
from installation.ragged import Indices
from installation.render.gl import Resources, Surface, Vertices
from installation.render.paths import START, T, stretches
from installation.render.strokes import cover
from installation.render.tiles import LEVEL, Tiles
from installation.render.view import View

HALF_LIFE = 900.0
STRENGTH = 1.15  # over 1, so that a drawing holds its full colour for three minutes
MAX_HALF_LIVES = 60  # from the origin to now; float32 ends at 2 ** 127

# Widths are pixels at 4K.
THINNEST = 10.0  # it must stand out of Monday's thicket
OVERHANG = 2.0  # more than the ink's width, so that no ink shows at its edge
CASING, CASING_SHARE = 4.0, 0.1  # on each side: this much, and this share of the width

# Each newer drawing puts an older one at least this many half-lives behind. Up to five an hour, age alone does that.
RECEDING = 0.8
TOGETHER = 6.0  # seconds; drawings begun or ended closer together are equally new, as are two halves of one
MOST_SHOWN = 200  # all before these have receded out of sight
THINNING, THINNEST_SHARE = 0.5, 0.4  # a drawing's width halves so many times for each half-life that it has receded

# In a portrait the drawings that keep clear of each other stand in front, and the rest are fine lines behind them.
PORTRAIT_WIDEST = 16.0
PORTRAIT_OVERLAP = 0.12  # of the smaller one's box
HALVES_APART = 1.0  # metres; drawings this near that end together stand or step back as one
PORTRAIT_BEHIND = 1.7  # half-lives
PORTRAIT_CROWD = 40  # more than so many behind, and each is fainter

LAYOUT = {"position": "2f", "place": "3f", "amount": "1f", "reaches": "2f"}


@dataclass(frozen=True)
class Lit:
    """One drawing as it lies on the texture."""

    rows: Floats
    behind: float
    vertices: Vertices
    clock: float  # of its end
    quad: Indices  # with `tile`, the tiles that each quad touches
    tile: Indices

    def tiles_unlike(self, other: "Lit | None") -> Indices:
        """The tiles under the quads that `other` does not have."""
        if other is None:
            return self.tile
        own, others = (lit.vertices.sum(axis=(1, 2), dtype=float) for lit in (self, other))
        return self.tile[~np.isin(own, others)[self.quad]] if self.behind == other.behind else self.tile


class Highlights:
    """Call `begin` first. `light` only takes note, and `draw` does the work."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self.surface = Surface(resources, floats=2)
        self._line = resources.shader("highlight.vert", ["nib.glsl", "highlight.frag"], LAYOUT)
        self._scale = resources.shader("area.vert", ["scale.frag"])
        self._tiles = Tiles((0, 0))

    def begin(self, scene: Scene, view: View, tiles: Tiles, ink_width: float) -> None:
        if tiles.size != self._tiles.size:
            self.surface.sized((1, 1)).clear()  # many stills show no highlight, and a full texture is slow to get
            self.newest = np.full(tiles.count, -np.inf)  # the clock of each tile's newest highlight
        self._view, self._tiles, self._scene = view, tiles, scene
        self.half_life, self._width = half_life_in(scene), width_in(scene, ink_width)
        self._drawings: dict[int, list[Floats]] = {}  # by track
        self._lit: dict[tuple[int, int], Lit] = {}
        self._origin, self._changed = -math.inf, True

    def warm_up(self) -> None:
        self._draw(np.zeros((1, 4, 8), np.float32))

    def light(self, track_id: int, path: Floats, spans: Sequence[Span]) -> None:
        """Light up these stretches of a track, and no others."""
        old, new = self._drawings.pop(track_id, []), [rows for span in spans if len(rows := stretches(path, [span]))]
        if new:
            self._drawings[track_id] = new
        self._changed |= len(old) != len(new) or not all(map(np.array_equal, old, new))

    def light_all(self, paths: Mapping[int, Floats], spans: Mapping[int, Sequence[Span]], t: float) -> None:
        """Those that have faded away by `t` are skipped. Whatever they made recede has gone too."""
        oldest = self._oldest(t)
        for track_id in sorted(spans.keys() & paths.keys()):
            if len(path := paths[track_id]) and path[-1, T] > oldest:
                self.light(track_id, path, spans[track_id])

    def draw(self, t: float) -> Flags:
        """Bring the texture up to date, and return the tiles that have changed."""
        clock, dirty = t / self.half_life, np.zeros(self._tiles.count, bool)
        self.gain = math.log2(STRENGTH) - clock
        if clock - self._origin > MAX_HALF_LIVES:
            self._origin, self._lit, self._changed = math.floor(clock), {}, True
            dirty |= self.newest > -np.inf
        if not self._changed:
            return dirty
        oldest = self._oldest(t)
        self._drawings = {id: own for id, own in self._drawings.items() if own[-1][-1, T] > oldest}
        old, self._lit, self._changed = self._lit, self._visible(), False
        for one, other in ((old, self._lit), (self._lit, old)):
            for key, lit in one.items():
                if lit is not other.get(key):
                    dirty[lit.tiles_unlike(other.get(key))] = True
        self._resources.finish()
        self._resources.overwrite()
        self._scale.draw(self.surface.framebuffer, self._tiles.quads(dirty), factors=(0, 0))
        self.newest[dirty] = -np.inf
        for lit in self._lit.values():  # keeping the strongest, it does no harm to draw beyond the dirty tiles
            self._draw(lit.vertices[np.unique(lit.quad[dirty[lit.tile]])])
            self.newest[lit.tile] = np.maximum(self.newest[lit.tile], lit.clock)
        return dirty

    @property
    def worth(self) -> float:
        """What a stored 1 is now worth."""
        return 2 ** (self.gain + self._origin)

    def lit(self) -> Flags:
        """The tiles in which a highlight may show."""
        return self.newest + self.gain > np.log2(LEVEL)

    def _oldest(self, t: float) -> float:
        """What was drawn before this has faded away by `t`."""
        return t + self.half_life * math.log2(LEVEL / STRENGTH)

    def _visible(self) -> dict[tuple[int, int], Lit]:
        drawings = {(id, index): rows for id, own in self._drawings.items() for index, rows in enumerate(own)}
        behinds = standing_back(list(drawings.values()), self._scene)
        visible = {}
        for (key, rows), behind in zip(drawings.items(), behinds.tolist(), strict=True):
            if rows[-1, T] / self.half_life - behind + self.gain > math.log2(LEVEL):
                known = self._lit.get(key)
                same = known and known.behind == behind and np.array_equal(known.rows, rows)
                visible[key] = known if known and same else self._lay_out(rows, behind)
        return visible

    def _lay_out(self, rows: Floats, behind: float) -> Lit:
        width = self._width * max(2 ** (-THINNING * behind), THINNEST_SHARE)
        width_px = width * self._view.zoom
        line = (max(width_px, 1) + 1) / 2
        casing = line + max((CASING + CASING_SHARE * width) * self._view.zoom, 1)
        (ends,) = (rows[:, START] == 0).nonzero()
        on_canvas = np.column_stack([self._view.to_canvas(rows[:, :2]), rows[:, 2:]])
        vertices = cover(on_canvas, ends, np.zeros_like(ends), casing).vertices(8)
        clocks = rows[:, T] / self.half_life - behind + math.log2(min(width_px, 1))
        vertices[..., 5] = np.exp2(clocks[ends[:, None] - (1, 1, 0, 0)] - self._origin)
        vertices[..., 6:] = line, casing
        return Lit(rows, behind, vertices, clocks[-1], *self._tiles.under(vertices))

    def _draw(self, vertices: Vertices) -> None:
        if self.surface.texture.size != self._tiles.size:
            self.surface.sized(self._tiles.size).clear()
        self._resources.blend(moderngl.ONE, moderngl.ONE, moderngl.MAX)
        self._line.draw(self.surface.framebuffer, vertices)


def half_life_in(scene: Scene) -> float:
    return math.inf if scene.whole else HALF_LIFE * (scene.style.highlight_fade or scene.style.fade)


def width_in(scene: Scene, ink_width: float) -> float:
    return max(min(ink_width + OVERHANG, PORTRAIT_WIDEST if scene.whole else math.inf), THINNEST)


def standing_back(drawings: Sequence[Floats], scene: Scene) -> Floats:
    """For each drawing, by how many half-lives it is fainter than its age alone would make it."""
    return _behind_in_portrait(drawings) if scene.whole else _receded(drawings, half_life_in(scene))


def _receded(drawings: Sequence[Floats], half_life: float) -> Floats:
    starts, ends = (np.array([rows[index, T] for rows in drawings]) for index in (0, -1))
    behind, by_start = np.full(len(drawings), np.inf), np.argsort(starts)[-MOST_SHOWN:]
    starts, ends = starts[by_start], ends[by_start]
    newer = (starts > starts[:, None] + TOGETHER) & (ends > ends[:, None] + TOGETHER)
    aged = np.maximum(starts - ends[:, None], 0) / half_life
    behind[by_start] = np.where(newer, RECEDING * newer.cumsum(axis=1) - aged, 0).max(axis=1, initial=0)
    return behind


def _behind_in_portrait(drawings: Sequence[Floats]) -> Floats:
    """Closed figures read best, and small ones leave room for more. So these choose their places first."""
    boxes = np.reshape([(rows[:, :2].min(axis=0), rows[:, :2].max(axis=0)) for rows in drawings], (-1, 2, 2))
    starts, ends = (np.reshape([rows[index] for rows in drawings], (-1, 4)) for index in (0, -1))
    areas, front = np.prod(boxes[:, 1] - boxes[:, 0], axis=1), np.zeros(len(drawings), bool)
    gaps = np.hypot(*(ends - starts)[:, :2].T)
    for index in np.argsort(gaps + np.sqrt(areas) / 2, kind="stable").tolist():
        halves = (abs(ends[:, T] - ends[index, T]) < TOGETHER) & (_shared(boxes, boxes[index], HALVES_APART) > 0)
        overlaps = (
            _shared(boxes[front], boxes[half]) > PORTRAIT_OVERLAP * np.minimum(areas[front], areas[half])
            for half in np.flatnonzero(halves)
        )
        front[halves] |= not any(overlap.any() for overlap in overlaps)
    return np.where(front, 0, PORTRAIT_BEHIND + math.log2(max(len(drawings) / PORTRAIT_CROWD, 1)))


def _shared(boxes: Floats, box: Floats, margin: float = 0) -> Floats:
    """The area that each box has in common with another, given as its low and high corners and a margin."""
    sides = np.minimum(boxes[:, 1], box[1] + margin) - np.maximum(boxes[:, 0], box[0] - margin)
    return np.maximum(sides, 0).prod(axis=1)
