"""What the renderer is measured and tested with: Skia as its peer, and tracks told as a tracker would tell them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import skia

from installation.export.picture import render_pictures
from installation.model import Scene, Size, Step, Track, Visitor
from installation.render.view import View

SETTLING = 0.5


class SkiaWall:
    """Each track as one antialiased, translucent path with round joints and caps."""

    def __init__(self, scene: Scene, size: Size, alpha: float) -> None:
        self._surface = skia.Surface(*size)
        self._background = _colour(scene.style.background)
        view = View(scene, size)
        self._paint = skia.Paint(
            AntiAlias=True,
            Color=_colour(scene.style.ink),
            Style=skia.Paint.kStroke_Style,
            StrokeWidth=scene.style.width * view.zoom,
            StrokeCap=skia.Paint.kRound_Cap,
            StrokeJoin=skia.Paint.kRound_Join,
        )
        self._paint.setAlphaf(alpha)
        points = (view.to_canvas(track.xy).T.tolist() for track in scene.tracks)
        self._paths = [skia.Path.Polygon(list(zip(xs, ys, strict=True)), False) for xs, ys in points]

    def repaint(self) -> None:
        canvas = self._surface.getCanvas()
        canvas.clear(self._background)
        for path in self._paths:
            canvas.drawPath(path, self._paint)

    def pixels(self) -> np.ndarray:
        self.repaint()
        return self._surface.toarray(colorType=skia.kRGBA_8888_ColorType)[..., :3]


def _colour(text: str) -> int:
    return 0xFF000000 | int(text[1:], 16)


def steps_of(tracks: Sequence[Track], times: Sequence[float], before: float = -math.inf) -> Iterator[Step]:
    """A step at each time. Points settle half a second late, and those up to `before` have settled already."""
    for t in times:
        visitors, settled, ended = [], [], []
        for track in tracks:
            if track.t[0] > t or track.t[-1] <= before:
                continue
            if piece := track.after(before, t - SETTLING):
                settled.append(piece)
            if track.t[-1] <= t - SETTLING:
                ended.append(track.id)
                continue
            now = np.searchsorted(track.t, t, side="right") - 1
            earlier = max(now - 5, 0)
            velocity = (track.xy[now] - track.xy[earlier]) / max(track.t[now] - track.t[earlier], 0.1)
            unsettled = track.after(t - SETTLING, t)
            visitors.append(Visitor(track.id, tuple(track.xy[now]), tuple(velocity), track.t[0], unsettled))
        before = t - SETTLING
        yield Step(t, tuple(visitors), tuple(settled), tuple(ended))


def render_picture(scene, t, size):
    """The wall at `t`. An infinite `t` means the scene's last moment."""
    return render_pictures([scene], t, size)[0]
