"""The wall's picture, kept up to date as people walk."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from installation.model import UHD, DayStyle, Floats, Scene, Size, Span, Step, Track
from installation.render.canvas import Canvas
from installation.render.codes import Code, Codes
from installation.render.exposure import Traffic, exposure_of
from installation.render.highlights import Highlights
from installation.render.ink import STEP_WORK, Ink
from installation.render.paths import NO_PATH, batches
from installation.render.pens import Pens
from installation.render.screen import Screen
from installation.render.smoothing import RATE, ROOM_TICKS, smooth
from installation.render.tones import tones
from installation.render.view import View, curve_tolerance

PREVIEW_WIDTH = 1280
SMOOTHING_WORK = 1000  # for a second of walking, in the unit of ink.py
LONGEST_SET_BACK = 5.0  # seconds; ink that is aged backwards for longer would flare up
FRAME_WORK = 1.5 * STEP_WORK  # how much of a redraw one frame does
UNHURRIED_STEP_WORK = 8 * STEP_WORK  # software GL does the same work faster in larger steps


class Painter:
    """Call `show` first. Between two calls of `show`, time only runs forwards.

    The other changes only take note; the work is done when the picture is next asked for. Some of them need all the
    ink drawn again, which for a full day takes a second. So there are two inks: while `paint` fills the spare one a
    slice at a time, the other stays on the screen and goes on following the walkers.
    """

    def __init__(self, screen: Screen, slow_fresh: float = 1.0, ycbcr: bool = False, size: Size | None = None) -> None:
        """`slow_fresh` and `ycbcr` are for a film. With `size`, the screen is a piece of a canvas that large."""
        screen.activate()
        self._screen, self._slow_fresh, self._ycbcr, self._size = screen, slow_fresh, ycbcr, size
        self._corner = (0, 0)
        self._ready_for: Size | None = None
        self._ink = Ink(screen.resources)
        self._spare = Ink(screen.resources, self._ink.coarse)
        self._highlights, self._codes = Highlights(screen.resources), Codes(screen.resources)
        self._canvas = Canvas(screen, self._highlights, self._codes)
        self._redraw: Iterator[float] | None = None
        self._walking: set[int] = set()
        self._resting = False
        self._t, self._set_back = -math.inf, False

    def show(self, scene: Scene, t: float) -> None:
        """Start again from this scene."""
        if self._has_picture:
            self._ink.dry(self._walking - scene.walking)
        self._set_back |= t < self._t - LONGEST_SET_BACK
        self._scene = replace(scene, tracks=(), highlights={})
        self._t = max([t, *(float(track.t[-1]) for track in scene.tracks)])
        self._spans = dict(scene.highlights)
        self._respanned: set[int] = set()
        self._traffic = Traffic()
        self._tolerance = curve_tolerance(scene, self._size or UHD)
        self._unsmoothed = {track.id: track for track in scene.tracks if track.id not in scene.walking}
        self._paths: dict[int, Floats] = {}
        self._walking = set()
        self._pens = Pens(self._traffic, self._tolerance)
        self._pens.take(Step(t, settled=tuple(track for track in scene.tracks if track.id in scene.walking)))
        offered = self._codes.drawn_until
        kept = {track.id for track in scene.tracks if track.id in offered and track.t[0] < offered[track.id]}
        self._codes.drop(offered.keys() - kept)
        self._redraw = self._draw_all()

    def advance(self, step: Step) -> None:
        self._pens.take(step)
        self._t = max(self._t, step.t)

    def highlight(self, track_id: int, spans: Sequence[Span]) -> None:
        """Light up these stretches of a track, and no others."""
        if tuple(spans) != self._spans.get(track_id, ()):
            self._spans[track_id] = tuple(spans)
            self._respanned.add(track_id)

    def offer(self, link: str, parts: Mapping[int, Span], t: float) -> None:
        """From `t`, show a code that leads to `link`, beside the drawing that these stretches of tracks make."""
        self._codes.offer(Code(link, parts, t))

    def withdraw(self, track_ids: Iterable[int]) -> None:
        """Take these tracks off the wall. Later steps must leave them out. Their highlights and codes go at once."""
        for track_id in track_ids:
            path = self._paths.pop(track_id, NO_PATH)
            if not self._pens.drop(track_id):
                self._traffic.add(path, sign=-1)
            self._walking.discard(track_id)
            self.highlight(track_id, ())
            self._codes.drop({track_id})
            if self._unsmoothed.pop(track_id, None) or len(path):
                self._redraw = self._draw_all()

    def restyle(self, style: DayStyle) -> None:
        old, self._scene = self._scene.style, replace(self._scene, style=style)
        if (style.width, style.fade, style.highlight_fade) != (old.width, old.fade, old.highlight_fade):
            self._redraw = self._draw_all()
        elif style != old and not self._redraw:
            self._screen.activate()
            self._use_ink()

    def pan(self, left: int, top: int) -> None:
        """Put the screen's top left corner at this pixel of the larger canvas."""
        self._corner, self._redraw = (left, top), self._draw_all()

    @property
    def redrawing(self) -> bool:
        """Whether the screen still shows the ink from before a change."""
        return self._redraw is not None

    def paint(self, t: float) -> bool:
        """Paint the wall as it is at `t`. False means that nothing has changed, so there is nothing to present."""
        self._update_live(t)
        self._screen.damaged |= self._resting
        self._resting = False
        return self._canvas.tone()

    def rest(self, t: float) -> bool:
        """Like `paint`, but the screen is black. The drawing goes on unseen."""
        changed = self._screen.damaged or not self._resting
        self._update_live(t)
        if changed:
            self._canvas.blacken()
        self._resting, self._screen.damaged = True, False
        return changed

    def settle(self) -> None:
        """Finish a redraw at once."""
        self._update(self._t, math.inf)

    def pixels(self) -> NDArray[np.uint8]:
        """The picture as rows of RGBA, with every change in it."""
        self.settle()
        return self._canvas.pixels()

    def picture(self) -> Image.Image:
        return _image(self.pixels())

    def preview(self) -> Image.Image:
        """What the screen shows, scaled down by GL at a fraction of the cost."""
        self._update(self._t, 0)
        return _image(self._canvas.pixels(PREVIEW_WIDTH))

    @property
    def pointer(self) -> tuple[float, float] | None:
        """Where on the floor the mouse is being dragged."""
        return self._ink.view.to_floor(self._screen.drag) if self._screen.drag else None

    @property
    def _has_picture(self) -> bool:
        """Whether the ink on the screen can stay up during a redraw."""
        return self._ink.surface.texture.size == self._screen.size and not self._set_back

    def _update_live(self, t: float) -> None:
        self._update(t, FRAME_WORK)
        if self._ready_for != self._screen.size:  # pauses that a still never needs are best had before anyone walks
            self._ready_for = self._screen.size
            self._spare.reserve(self._screen.size)
            for part in self._ink, self._highlights, self._canvas:
                part.warm_up()

    def _update(self, t: float, work: float) -> None:
        """Bring ink and highlights up to `t`, and do about this much of a redraw."""
        self._screen.activate()
        self._t, self._step_work = max(self._t, t), UNHURRIED_STEP_WORK if work == math.inf else STEP_WORK
        moved, ended = self._pens.move(self._t)
        self._paths.update(moved)
        self._walking = (self._walking | moved.keys()).difference(ended)
        if not self._has_picture:
            self._redraw, work, self._screen.damaged = self._draw_all(), math.inf, True
        while self._redraw and work > 0:
            work -= next(self._redraw, 0)
            moved = moved if self._redraw else {}
        if not self._redraw:  # until then the ink on the screen keeps the traffic that it was drawn with
            self._ink.exposure.catch_up(self._t)
        self._ink.age(self._t)
        self._canvas.touch(*self._ink.draw(moved))
        self._ink.dry(ended)
        for track_id in (moved.keys() & self._spans.keys()) | self._respanned:
            self._highlights.light(track_id, self._paths.get(track_id, NO_PATH), self._spans[track_id])
        self._respanned.clear()
        self._canvas.outdate(self._highlights.draw(self._t))
        tipped = self._pens.present(self._t) if self._scene.style.tips else []
        ends = [path[-1, :2] for track_id in tipped if len(path := self._paths.get(track_id, NO_PATH))]
        self._canvas.place_tips(np.reshape(ends, (-1, 2)))
        if not self._unsmoothed:
            self._codes.update(self._t, self._scene, self._screen.size, self._paths)

    def _draw_all(self) -> Iterator[float]:
        """Fill the spare ink step by step, telling how much work each was, and then put it on the screen."""
        tracks = list(self._unsmoothed.values())
        for batch in batches(tracks, map(_smoothing_work, tracks), STEP_WORK):
            paths = smooth(batch, self._tolerance)
            self._traffic.add(np.concatenate(paths))
            for track, path in zip(batch, paths, strict=True):
                self._paths[self._unsmoothed.pop(track.id).id] = path
            yield sum(map(_smoothing_work, batch))
        ink, view = self._spare, View(self._scene, self._size or self._screen.size, self._corner)
        exposure = exposure_of(self._scene, view, self._traffic, self._slow_fresh)
        yield from ink.begin(view, self._screen.size, exposure, self._t)
        laid = self._paths.keys() - self._walking
        finished = [path for track_id, path in self._paths.items() if track_id in laid and len(path)]
        yield from ink.lay_first(finished, self._step_work)
        exposure.catch_up(self._t)
        ink.age(self._t)
        later = {track_id: path for track_id, path in self._paths.items() if track_id not in laid}
        work = ink.draw(later)[1]
        ink.dry(later.keys() - self._walking)
        self._highlights.begin(self._scene, view, ink.tiles, exposure.width)
        self._highlights.light_all(self._paths, self._spans, self._t)
        self._highlights.draw(self._t)
        self._ink, self._spare, self._redraw, self._set_back = ink, self._ink, None, False
        self._use_ink()
        yield work

    def _use_ink(self) -> None:
        style = self._scene.style
        self._canvas.use(self._ink, tones(style.background, style.ink, style.highlight, self._ycbcr))


def _smoothing_work(track: Track) -> float:
    return SMOOTHING_WORK * (float(track.t[-1] - track.t[0]) + 2 * ROOM_TICKS / RATE)


def _image(pixels: NDArray[np.uint8]) -> Image.Image:
    # GL's rows lie bottom first in memory, and Pillow turns them over as it drops the alpha.
    return Image.frombytes("RGB", (pixels.shape[1], pixels.shape[0]), pixels[::-1].data, "raw", "RGBX", 0, -1)


def end_of(scene: Scene, t: float) -> float:
    """`t`, or the time of the scene's last point if `t` is infinite."""
    return max((float(track.t[-1]) for track in scene.tracks), default=0.0) if t == math.inf else t
