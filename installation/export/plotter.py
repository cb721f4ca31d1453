"""A scene for a pen plotter: bare lines in millimetres, a layer for each pen, ordered so that it seldom travels far."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from installation.export import svg
from installation.export.paper import Paper, caption_font
from installation.export.picture import CAPTION_COLOUR
from installation.model import Flags, Floats, Scene
from installation.render.paths import NO_PATH, START, stretches
from installation.render.smoothing import smooth
from installation.render.view import View, curve_tolerance

PEN_WIDTHS_MM = {"ink": 0.3, "highlight": 0.6, "caption": 0.3}
STEPS_PER_MM = 10  # the canvas on which lines are fitted; a plotter is no finer
SHORTEST_LINE_MM = 0.5  # anything less is a blot


def plotter_svg(scene: Scene, paper: Paper) -> str:
    left, top, right, bottom = paper.picture_box
    size = round((right - left) * STEPS_PER_MM), round((bottom - top) * STEPS_PER_MM)
    view, paths = View(scene, size), smooth(scene.tracks, curve_tolerance(scene, size))
    lit = [stretches(path, scene.highlights.get(track.id, ())) for track, path in zip(scene.tracks, paths, strict=True)]

    def on_paper(paths: list[Floats]) -> list[Floats]:
        rows = np.concatenate([NO_PATH, *paths])
        lines = _clipped(view.to_canvas(rows[:, :2]), rows[:, START] > 0, np.array(size))
        return [line / STEPS_PER_MM + (left, top) for line in lines]

    layers = [
        ("ink", scene.style.ink, on_paper(paths)),
        ("highlight", scene.style.highlight, on_paper(lit)),
        ("caption", CAPTION_COLOUR, _lettering(paper)),
    ]
    pens = (text for number, layer in enumerate(layers, 1) if layer[2] for text in _layer(number, *layer))
    # The ground is the paper's own colour. As a style it shows in a browser, and no plotter draws it.
    return svg.document((paper.width, paper.height), pens, "mm", f"background:{scene.style.background}")


def nearest_first(lines: list[Floats]) -> Iterator[Floats]:
    """The lines from the paper's corner on, each begun at whichever free end is nearest to the pen."""
    free, pen = np.ones(len(lines), bool), np.zeros(2)
    ends = np.array([line[[0, -1]] for line in lines])
    while len(remaining := np.flatnonzero(free)):
        tree = KDTree(ends[remaining].reshape(-1, 2))
        for _ in range(len(remaining) // 2 or 1):  # then the tree is made anew, without the half that is drawn
            asked, near = 4, np.empty(0, np.intp)
            while not len(near := near[free[remaining[near // 2]]]):
                near, asked = np.ravel(tree.query(pen, min(asked, tree.n))[1]), asked * 8
            place, backwards = divmod(int(near[0]), 2)
            line = lines[remaining[place]][:: -1 if backwards else 1]
            free[remaining[place]], pen = False, line[-1]
            yield line


def _clipped(points: Floats, starts: Flags, size: Floats) -> list[Floats]:
    """The parts of the lines that lie between 0 and `size`, by Liang and Barsky's method."""
    first, step = points[:-1], np.diff(points, axis=0)
    crossings = np.stack([-first, size - first]) / np.where(step == 0, 1e-12, step)
    enter, leave = crossings.min(axis=0).max(axis=1, initial=0), crossings.max(axis=0).min(axis=1, initial=1)
    kept = np.flatnonzero(~starts[1:] & (enter < leave))
    begins, ends = (first[kept] + step[kept] * share[kept, None] for share in (enter, leave))
    breaks = np.flatnonzero((np.diff(kept, prepend=-2) > 1) | (enter[kept] > 0))
    lines = (np.vstack([begins[at], run]) for at, run in zip(breaks, np.split(ends, breaks)[1:], strict=True))
    return [line for line in lines if np.ptp(line, axis=0).max() >= SHORTEST_LINE_MM * STEPS_PER_MM]


def _lettering(paper: Paper) -> list[Floats]:
    """The outlines of the caption's letters, since a plotter cannot draw text."""
    if not paper.caption:
        return []
    from matplotlib.font_manager import FontProperties  # slow to import
    from matplotlib.textpath import TextPath, TextToPath

    font, em = FontProperties(fname=caption_font(paper.caption)), TextToPath.FONT_SCALE
    letters = TextPath((0, 0), paper.caption.replace("$", r"\$"), em, font)  # or it would be read as mathematics
    x, y, room = paper.caption_box
    scale = min(paper.letter_height / em, room / letters.get_extents().x1)
    return [np.multiply(outline, (scale, -scale)) + np.array([x, y]) for outline in letters.to_polygons()]


def _layer(number: int, name: str, colour: str, lines: list[Floats]) -> list[str]:
    moves = ("L".join(f"{x:.2f} {y:.2f}" for x, y in line.tolist()) for line in nearest_first(lines))
    return svg.layer(name, colour, PEN_WIDTHS_MM[name], (f'<path d="M{each}"/>' for each in moves), f"{number} {name}")
