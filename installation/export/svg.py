"""A scene as vectors, for print or a pen plotter: one path for each track, and a layer for each pen."""

from collections.abc import Iterable

import numpy as np

from installation.model import Floats, Scene, Size
from installation.render import highlights
from installation.render.exposure import FRESH, MEMORY, Traffic, exposure_of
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
    exposure = exposure_of(scene, view, traffic)
    strengths = exposure.strengths(t)
    left = np.exp2(exposure.clocks(np.array([path[-1, T] for path in paths])) - exposure.clocks(np.array([t])))
    memory = MEMORY_SHARE * exposure.memory_cap * strengths[MEMORY] * np.maximum(left[:, MEMORY], FAINTEST_INK)
    inks = 1 - (1 - np.minimum(strengths[FRESH] * left[:, FRESH], 1)) / (1 + memory)

    ink = [_path(path, view, opacity) for path, opacity in zip(paths, inks, strict=True)]

    spans = (scene.highlights.get(track.id, ()) for track in scene.tracks)
    drawings = [rows for path, own in zip(paths, spans, strict=True) if len(rows := stretches(path, own))]
    ages = (t - np.array([rows[-1, T] for rows in drawings])) / highlights.half_life_in(scene)
    lights = highlights.STRENGTH * np.exp2(-ages - highlights.standing_back(drawings, scene))
    lit = [_path(drawings[i], view, np.clip(lights[i], FAINTEST_HIGHLIGHT, 1)) for i in lights.argsort(kind="stable")]
    width, height = size
    return document(
        size,
        [
            f"<title>leave a trace, {style.date}</title>",
            f'<rect id="background" width="{width}" height="{height}" fill="{style.background}"/>',
            *layer("ink", style.ink, exposure.width_px, ink),
            *layer("highlight", style.highlight, highlights.width_in(scene, exposure.width) * view.zoom, lit),
        ],
    )


def document(size: tuple[float, float], lines: Iterable[str], unit: str = "", style: str = "") -> str:
    width, height = size
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
        f' width="{width:g}{unit}" height="{height:g}{unit}" viewBox="0 0 {width:g} {height:g}"'
    )
    return "\n".join([opening + (f' style="{style}">' if style else ">"), *lines, "</svg>\n"])


def layer(name: str, colour: str, width: float, paths: Iterable[str], label: str = "") -> list[str]:
    opening = (
        f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{label or name}" fill="none" stroke="{colour}"'
        f' stroke-width="{width:.4g}" stroke-linecap="round" stroke-linejoin="round">'
    )
    return [opening, *paths, "</g>"]


def _path(path: Floats, view: View, opacity: float) -> str:
    points = zip(path[:, START].tolist(), view.to_canvas(path[:, :2]).tolist(), strict=True)
    moves = "".join(f"{'M' if start else 'L'}{x:.1f} {y:.1f}" for start, (x, y) in points)
    return f'<path stroke-opacity="{opacity:.4f}" d="{moves}"/>'
