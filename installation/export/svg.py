"""A scene as vectors, for print or a pen plotter: one path for each track, and a layer for each pen."""

import numpy as np

from installation.model import Floats, Scene, Size
from installation.render.look import FRESH, HIGHLIGHT, MEMORY, Look, Traffic
from installation.render.paths import NO_PATH, START, T, stretches
from installation.render.smoothing import smooth
from installation.render.view import View, curve_tolerance

# The file is the whole day, so what has faded from the wall is still faintly there.
FAINTEST_INK = 0.12  # of what the newest line in the memory is worth
FAINTEST_HIGHLIGHT = 0.35
# Vector layers cover each other faster than the wall's memory fills up, so each is thinner.
MEMORY_SHARE = 0.7


def svg_of(scene: Scene, t: float, size: Size) -> str:
    view, style = View(scene, size), scene.style
    paths = smooth(scene.tracks, curve_tolerance(scene))
    traffic = Traffic()
    traffic.add(np.concatenate([NO_PATH, *paths]))
    look = Look(style, view, traffic)
    strengths = look.strengths(t)
    left = np.exp2(look.clocks(np.array([path[-1, T] for path in paths])) - look.clocks(np.array([t])))
    memory = MEMORY_SHARE * look.memory_cap * strengths[MEMORY] * np.maximum(left[:, MEMORY], FAINTEST_INK)
    inks = 1 - (1 - np.minimum(strengths[FRESH] * left[:, FRESH], 1)) / (1 + memory)
    highlights = np.clip(strengths[HIGHLIGHT] * left[:, HIGHLIGHT], FAINTEST_HIGHLIGHT, 1)

    ink, lit = [], []
    for track, path, ink_opacity, lit_opacity in zip(scene.tracks, paths, inks, highlights, strict=True):
        ink.append(_path(path, view, ink_opacity))
        if len(drawn := stretches(path, scene.highlights.get(track.id, ()))):
            lit.append(_path(drawn, view, lit_opacity))
    width, height = size
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
            f' width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
            f"<title>leave a trace, {style.date}</title>",
            f'<rect id="background" width="{width}" height="{height}" fill="{style.background}"/>',
            *_layer("ink", style.ink, look.ink_width_px, ink),
            *_layer("highlight", style.highlight, look.highlight_width_px, lit),
            "</svg>\n",
        ]
    )


def _layer(name: str, colour: str, width_px: float, paths: list[str]) -> list[str]:
    opening = (
        f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{name}" fill="none" stroke="{colour}"'
        f' stroke-width="{width_px:.4g}" stroke-linecap="round" stroke-linejoin="round">'
    )
    return [opening, *paths, "</g>"]


def _path(path: Floats, view: View, opacity: float) -> str:
    points = zip(path[:, START].tolist(), view.to_canvas(path[:, :2]).tolist(), strict=True)
    moves = "".join(f"{'M' if start else 'L'}{x:.1f} {y:.1f}" for start, (x, y) in points)
    return f'<path stroke-opacity="{opacity:.4f}" d="{moves}"/>'
