"""The wall's picture, kept up to date as people walk."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from installation.model import DayStyle, Floats, Scene, Span, Step
from installation.progress import progress
from installation.render.canvas import Canvas
from installation.render.edits import NO_STROKE
from installation.render.look import Look, Traffic
from installation.render.paths import NO_PATH, T, split, stretches
from installation.render.pens import Pens
from installation.render.screen import Screen
from installation.render.smoothing import roughened, smooth
from installation.render.view import View, curve_tolerance

PREVIEW_WIDTH = 1280
TRACKS_PER_PASS = 2000


class Painter:
    """Call `show` first. Between two calls of `show`, time only runs forwards.

    The other changes only take note; the work is done when the picture is next asked for.
    """

    def __init__(self, screen: Screen, slow_fresh: float = 1.0) -> None:
        """`slow_fresh` makes fresh ink last that many times longer, for a time-lapse."""
        screen.activate()
        self._screen = screen
        self._canvas = Canvas(screen)
        self._slow_fresh = slow_fresh
        self._resting = False

    def show(self, scene: Scene, t: float) -> None:
        """Start again from this scene."""
        self._scene = replace(scene, tracks=(), highlights={})
        self._t = max([t, *(float(track.t[-1]) for track in scene.tracks)])
        self._view = View(scene, self._screen.size)
        self._spans = dict(scene.highlights)
        self._respanned: set[int] = set()
        self._traffic = Traffic()
        tolerance = curve_tolerance(scene)
        finished = [track for track in scene.tracks if track.id not in scene.walking]
        self._paths = dict(zip((track.id for track in finished), smooth(finished, tolerance), strict=True))
        self._traffic.add(np.concatenate([NO_PATH, *self._paths.values()]))
        self._pens = Pens(self._traffic, tolerance)
        self._pens.take(Step(t, settled=tuple(track for track in scene.tracks if track.id in scene.walking)))
        self._walking: set[int] = set()
        self._outdated = True

    def advance(self, step: Step) -> None:
        self._pens.take(step)
        self._t = max(self._t, step.t)

    def highlight(self, track_id: int, spans: Sequence[Span]) -> None:
        """Light up these stretches of a track, and no others."""
        if tuple(spans) != self._spans.get(track_id, ()):
            self._spans[track_id] = tuple(spans)
            self._respanned.add(track_id)

    def withdraw(self, track_ids: Iterable[int]) -> None:
        """Take these tracks off the wall. Later steps must leave them out. Unlike `show`, this smooths nothing."""
        for track_id in track_ids:
            path = self._paths.pop(track_id, NO_PATH)
            if not self._pens.drop(track_id):
                self._traffic.add(path, sign=-1)
            self._walking.discard(track_id)
            self._outdated |= len(path) > 0

    def restyle(self, style: DayStyle) -> None:
        old, self._scene = self._scene.style, replace(self._scene, style=style)
        self._outdated |= (style.width, style.fade) != (old.width, old.fade)
        if style != old and not self._outdated:
            self._canvas.look.style = style
            self._screen.damaged = True

    def paint(self, t: float) -> bool:
        """Paint the wall as it is at `t`. False means that nothing has changed, so there is nothing to present."""
        self._ink(t)
        self._screen.damaged |= self._resting
        self._resting = False
        return self._canvas.tone()

    def rest(self, t: float) -> bool:
        """Like `paint`, but the screen is black. The drawing goes on unseen."""
        self._ink(t)
        changed = self._screen.damaged or not self._resting
        self._canvas.blacken(changed)
        self._resting = True
        return changed

    def pixels(self, width: int | None = None) -> NDArray[np.uint8]:
        """The picture as rows of RGBA, at most `width` wide."""
        self._ink(self._t)
        return self._canvas.pixels(width)

    def picture(self) -> Image.Image:
        return _image(self.pixels())

    def preview(self) -> Image.Image:
        """The picture scaled down by GL, at a fraction of the cost."""
        return _image(self.pixels(PREVIEW_WIDTH))

    @property
    def pointer(self) -> tuple[float, float] | None:
        """Where on the floor the mouse is being dragged."""
        return self._view.to_floor(self._screen.drag) if self._screen.drag else None

    def _ink(self, t: float) -> None:
        self._screen.activate()
        self._t = max(self._t, t)
        moved, ended = self._pens.move(self._t)
        self._paths.update(moved)
        self._walking = (self._walking | moved.keys()).difference(ended)
        if self._outdated or self._view.size != self._screen.size:
            self._ink_everything()
        else:
            self._canvas.look.catch_up(self._t)
            self._canvas.age(self._t)
            self._redraw(moved, self._inked, highlight=False)
            self._relight((moved.keys() & self._spans.keys()) | self._respanned)
        self._respanned.clear()
        for track_id in ended:
            self._inked.pop(track_id, None)

    def _ink_everything(self) -> None:
        self._outdated = False
        self._view = View(self._scene, self._screen.size)
        look = Look(self._scene.style, self._view, self._traffic, self._slow_fresh)
        self._canvas.clear(look, self._screen.size, self._t)
        # The strokes on the canvas that may yet change.
        self._inked: dict[int, Floats] = {}
        self._lit: dict[int, Floats] = {}
        done = [i for i, path in self._paths.items() if len(path) and i not in self._walking]
        ends = np.array([self._paths[i][-1, T] for i in done])
        faint = dict.fromkeys(compress(done, self._canvas.faint(ends)))
        if faint:
            with self._canvas.coarsely() as tolerance_px:
                self._draw_anew(list(faint), tolerance_px / self._view.scale)
        self._draw_anew([i for i in self._paths if i not in faint])
        self._relight(self._spans.keys() - compress(done, self._canvas.unlit(ends)))

    def _draw_anew(self, ids: list[int], roughness: float = 0) -> None:
        passes = range(0, len(ids), TRACKS_PER_PASS)
        for first in progress(passes, "Drawing") if len(passes) > 2 else passes:
            laid: dict[int, Floats] = {}
            paths = {i: self._paths[i] for i in ids[first : first + TRACKS_PER_PASS]}
            if roughness:
                paths = dict(zip(paths, roughened(list(paths.values()), roughness), strict=True))
            self._redraw(paths, laid, highlight=False)
            self._inked.update({i: laid[i].copy() for i in self._walking & laid.keys()})

    def _relight(self, ids: set[int]) -> None:
        lit = {i: stretches(self._paths[i], self._spans[i]) for i in sorted(ids) if i in self._paths}
        self._redraw(lit, self._lit, highlight=True)
        self._lit.update({i: self._lit[i].copy() for i in lit})  # a view would keep its whole batch alive

    def _redraw(self, paths: Mapping[int, Floats], strokes: dict[int, Floats], highlight: bool) -> None:
        """Replace these tracks' `strokes`, here and on the canvas, with strokes along `paths`."""
        if not paths:
            return
        rows = np.concatenate(list(paths.values()))
        rows = np.column_stack([self._view.to_canvas(rows[:, :2]), rows[:, 2:], self._canvas.look.clocks(rows[:, T])])
        new = dict(zip(paths, split(rows, map(len, paths.values())), strict=True))
        self._canvas.edit([(strokes.get(i, NO_STROKE), stroke) for i, stroke in new.items()], highlight)
        strokes.update(new)


def _image(pixels: NDArray[np.uint8]) -> Image.Image:
    # GL's rows lie bottom first in memory, and Pillow turns them over as it drops the alpha.
    return Image.frombytes("RGB", (pixels.shape[1], pixels.shape[0]), pixels[::-1].data, "raw", "RGBX", 0, -1)


def end_of(scene: Scene, t: float) -> float:
    """`t`, or the time of the scene's last point if `t` is infinite."""
    return max((float(track.t[-1]) for track in scene.tracks), default=0.0) if t == math.inf else t
