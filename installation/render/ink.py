"""The ink on the wall, as a float texture with one channel for each layer.

A day has one ink, so strokes simply add up in any order, and can be subtracted again. Newer ink is stored larger,
by 2 ** clock, which makes fading one multiplication when the picture is toned.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

import moderngl
import numpy as np

from installation.model import Flags, Floats, Size
from installation.ragged import Indices
from installation.render.exposure import FRESH, MEMORY, Exposure
from installation.render.gl import NO_QUADS, Resources, Surface, Vertices, whole
from installation.render.paths import START, T, batches, split
from installation.render.smoothing import roughened
from installation.render.strokes import NO_STROKE, Edit, segments_for
from installation.render.tiles import LEVEL, Tiles
from installation.render.view import View

MAX_HALF_LIVES = 60  # from the origin to now; float32 ends at 2 ** 127
RANKS_PER_STROKE = 256  # these two are also in shaders/tangled.frag
RANKS = 2**23
BATCH_ROWS = 12_000  # at two strokes an edit, a batch must fit the ranks
PILE_UP = np.array([12, 1])  # in half-lives, for each layer: how far its strokes together may exceed the newest

# A wide stroke dries like watercolour, with its pigment gathered at the rim. So its outline shows through others.
RIM_WIDTHS = (7, 30)  # pixels at 4K: from a plain line to a full rim
RIM_SHARE = 0.16  # of the width, on each side
RIM_STRENGTH = 2.0  # how much more ink the very edge has than the body
BODY_STRENGTH = 0.8

UNSEEN_BLUR = 14  # a blur does not show while its pixels, times the stroke's strength in levels, are below this
FINE_GRAIN = 2
ROUGHNESS = 0.25  # of that blur: how far such a stroke may also stray from its path
FEWEST_FAINT = 1600  # strokes times their width in pixels; fewer save less than it costs to enlarge them

# Work is counted in pixels inked by software GL, which does about 250,000 in a millisecond.
STEP_WORK = 2_000_000
ROW_WORK = 500
CLEARING_WORK = 0.3

LAYOUT = {"position": "2f", "place": "3f", "amount": "2f"}
AMOUNT, RANK = slice(5, 7), 7


class Ink:
    """Call `begin` first. The methods that yield do long work in steps, and tell how much each step was."""

    def __init__(self, resources: Resources, coarse: Sequence[Surface] = ()) -> None:
        """The `coarse` surfaces of another ink can be shared, if the two never `lay_first` at the same time."""
        self._resources = resources
        self.surface = Surface(resources, floats=2, depth=True)
        self.coarse = coarse or [Surface(resources, floats=2, depth=True) for _ in range(2)]
        self._plain = resources.shader("stroke.vert", ["nib.glsl", "pigment.glsl", "plain.frag"], LAYOUT)
        self._tangled = resources.shader(
            "stroke.vert", ["nib.glsl", "pigment.glsl", "tangled.frag"], LAYOUT | {"rank": "1f"}
        )
        self._scale = resources.shader("area.vert", ["scale.frag"])
        self._enlarge = resources.shader("area.vert", ["stretch.frag"])

    def reserve(self, size: Size) -> None:
        """Take the memory now. Later, that would hold the wall up for a dozen frames."""
        self.surface.sized(size).clear(depth=0.0)
        self.coarse[-1].sized(_shrunk(size, FINE_GRAIN)).clear(depth=0.0)

    def begin(self, view: View, size: Size, exposure: Exposure, t: float) -> Iterator[float]:
        """Start with no ink, on `size` pixels of the view."""
        self.view, self.exposure, self.tiles = view, exposure, Tiles(size)
        self.newest = np.full((2, self.tiles.count), -np.inf)  # the clocks of each tile's newest ink
        self._origin = np.floor(exposure.clocks(np.array([t]))[0])  # the clocks at which ink is stored as 1
        self._wet: dict[int, Floats] = {}  # the strokes that may yet change
        self._target, self._grain = self.surface, 1  # where ink goes, and how many pixels wide one of its pixels is
        rim = float(np.interp(exposure.width, RIM_WIDTHS, (0, 1)))
        self._body, self._edge = 1 + rim * (BODY_STRENGTH - 1), rim * RIM_STRENGTH * BODY_STRENGTH
        self._next_stroke = 0
        self.age(t)
        self.surface.sized(size).clear(depth=0.0)
        yield CLEARING_WORK * math.prod(size)

    def warm_up(self) -> None:
        self._multiply(np.ones(2), (0, 0))
        self._draw(np.zeros((1, 4, RANK), np.float32), np.zeros((1, 4, RANK + 1), np.float32))

    def age(self, t: float) -> None:
        """Let the ink fade until `t`. A gain is the base-2 logarithm of what ink with a clock of 0 is then worth."""
        self.t, self.clocks = t, self.exposure.clocks(np.array([t]))[0]
        self.gains = np.log2(self.exposure.strengths(t)) - self.clocks
        if (self.clocks - self._origin).max() > MAX_HALF_LIVES:  # whole half-lives lose no precision
            old, self._origin = self._origin, np.floor(self.clocks)
            self._multiply(2 ** (old - self._origin), self.tiles.size)

    @property
    def worth(self) -> Floats:
        """What a stored 1 is now worth, in each layer."""
        return np.exp2(self.gains + self._origin)

    def inked(self) -> Flags:
        """The tiles in which ink may show."""
        return (self.newest.T + self.gains + PILE_UP > np.log2(LEVEL)).any(axis=1)

    def lay_first(self, paths: Sequence[Floats], step_work: float) -> Iterator[float]:
        """Add finished strokes, straight after `begin`. Faint ones go on coarser textures, where no blur shows."""
        worth = np.exp2(self.exposure.clocks(np.array([path[-1, T] for path in paths])) + self.gains)
        levels = (worth[:, MEMORY] * self.exposure.memory_cap + worth[:, FRESH]) / LEVEL
        # 7 px at 4K on Sunday: about 3 cm of floor, and far less than the walks of one route differ by.
        coarsest = round(self.exposure.width_px / math.sqrt(self.exposure.width))
        is_whole = self.tiles.size == self.view.size  # the blurs of two pieces of a print would not meet
        left = np.ones(len(paths), bool)
        yield ROW_WORK * len(paths) / 2
        for surface, grain in zip(self.coarse, (coarsest, min(coarsest, FINE_GRAIN)), strict=True):
            faint = left & (levels * grain < UNSEEN_BLUR)
            if is_whole and grain > 1 and faint.sum() * self.exposure.width_px >= FEWEST_FAINT:
                surface.sized(_shrunk(self.tiles.size, grain)).clear(depth=0.0)
                yield from self._move_to(surface, grain)
                yield from self._lay(list(compress(paths, faint)), step_work)
                left &= ~faint
        yield from self._move_to(self.surface, 1)
        yield from self._lay(list(compress(paths, left)), step_work)

    def _lay(self, paths: Sequence[Floats], step_work: float) -> Iterator[float]:
        seconds = np.array([path[-1, T] - path[0, T] for path in paths])
        rows = np.array([len(path) for path in paths]) / min(self._grain, FINE_GRAIN)  # rough paths have about half
        pixels = np.minimum(seconds, rows) * self.view.scale * 2 * self._reach / self._grain**2  # at 1 m/s
        for batch in batches(paths, (ROW_WORK * rows + pixels).tolist(), step_work):
            if self._grain > 1:
                batch = roughened(batch, ROUGHNESS * self._grain / self.view.scale)
            yield self._edit([(NO_STROKE, stroke) for stroke in self._strokes(batch)])[1]

    def draw(self, paths: Mapping[int, Floats]) -> tuple[Vertices, float]:
        """Replace these tracks' strokes. Returns the quads in which the ink has changed, and the work that it was."""
        new = dict(zip(paths, self._strokes(list(paths.values())), strict=True))
        edits = [(self._wet.get(track_id, NO_STROKE), stroke) for track_id, stroke in new.items()]
        self._wet.update(new)
        return self._edit(edits)

    def dry(self, track_ids: Iterable[int]) -> None:
        """These tracks' strokes will not change again."""
        for track_id in track_ids:
            self._wet.pop(track_id, None)

    @property
    def _reach(self) -> float:
        """Cover falls off over one pixel at the edge. A line thinner than that gets fainter instead."""
        return (max(self.exposure.width_px, 1) + self._grain) / 2

    def _move_to(self, target: Surface, grain: int) -> Iterator[float]:
        """Go on inking on a finer texture, which takes over the ink so far."""
        source, self._target, self._grain = self._target, target, grain
        if source is not self.surface:
            work = math.prod(target.texture.size)
            for quads in np.array_split(self.tiles.quads(self.inked()), steps := math.ceil(work / STEP_WORK)):
                self._resources.finish()
                self._resources.overwrite()
                source.sample(0, smooth=True)
                self._enlarge.draw(target.framebuffer, quads, canvas=self.tiles.size)
                yield work / steps

    def _strokes(self, paths: Sequence[Floats]) -> list[Floats]:
        if not paths:
            return []
        rows = np.concatenate(paths)
        rows = np.column_stack([self.view.to_canvas(rows[:, :2]), rows[:, 2:], self.exposure.clocks(rows[:, T])])
        if self.tiles.size != self.view.size:  # a piece of a print, which most segments miss
            sides = np.hstack([rows[:, :2] < -self._reach, rows[:, :2] > np.add(self.tiles.size, self._reach)])
            rows[1:][(sides[1:] & sides[:-1]).any(axis=1), START] = 1
        return split(rows, map(len, paths))

    def _edit(self, edits: Sequence[Edit]) -> tuple[Vertices, float]:
        changed, work = [NO_QUADS], 0.0
        for batch in batches(edits, [1 + len(old) + len(new) for old, new in edits], BATCH_ROWS):
            if not (segments := segments_for(batch, self._reach)):
                continue
            vertices, tangled = segments.quads.vertices(RANK), segments.quads.tangled
            strengths = np.where(segments.stroke & 1, 1, -1) * min(self.exposure.width_px, 1)
            amounts = np.exp2(segments.clocks - self._origin) * strengths[:, None, None]
            vertices[..., AMOUNT] = amounts.repeat(2, axis=1)
            self._resources.finish()  # GL worked on the last batch meanwhile, and must not fall behind
            self._draw(vertices[~tangled], self._contest(vertices[tangled], segments.stroke[tangled]))
            self._resources.flush()  # or software GL would not begin until the next `finish`
            changed.append(vertices[segments.changed, :, :2])
            self.tiles.raise_to(self.newest, changed[-1], segments.clocks[segments.changed, 1])
            work += ROW_WORK * len(vertices) + segments.quads.lengths.sum() * 2 * self._reach / self._grain**2
        return np.concatenate(changed), work

    def _draw(self, plain: Vertices, tangled: Vertices) -> None:
        body, edge = self._body, self._edge
        rim_px = max(RIM_SHARE * self.exposure.width_px, 1)
        if self._grain > max(rim_px / 3, 1):  # the same ink, spread evenly: this is the integral of pigment.glsl's rim
            in_rim = (rim_px - 1 + 1 / (rim_px + 0.5)) / 3
            body, edge, rim_px = body + 2 * edge * in_rim / self.exposure.width_px, 0, self._grain
        profile = (self._reach / self._grain, self._grain / (rim_px + self._grain / 2), body, edge)
        uniforms = {"canvas": self.tiles.size, "profile": profile, "grain": self._grain}
        self._resources.blend(moderngl.ONE, moderngl.ONE)
        self._plain.draw(self._target.framebuffer, plain, **uniforms)
        self._resources.context.enable(moderngl.DEPTH_TEST)
        self._resources.context.depth_func = ">"
        self._tangled.draw(self._target.framebuffer, tangled, **uniforms)

    def _multiply(self, factors: Floats, size: Size) -> None:
        self._resources.blend(moderngl.ZERO, moderngl.SRC_COLOR)
        self._scale.draw(self.surface.framebuffer, whole(size), factors=tuple(factors))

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

    def _clear_ranks(self) -> None:
        framebuffer = self._target.framebuffer
        framebuffer.color_mask = (False,) * 4
        framebuffer.clear(depth=0.0)
        framebuffer.color_mask = (True,) * 4
        self._next_stroke = 0


def _shrunk(size: Size, grain: int) -> Size:
    return -(-size[0] // grain), -(-size[1] // grain)
