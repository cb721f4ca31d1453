"""One day's verdicts as the papers plot them: figure 8 of "leave a trace", figure 3c of the other, and the drawings."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure as Sheet

from installation.atypical.chains import STRIDE
from installation.atypical.models import Primitive
from installation.atypical.normality import threshold
from installation.atypical.resampling import path_of
from installation.config import DrawingSettings
from installation.drawings.judge import Analysis
from installation.model import Floats, Floor, Track, figures

FAINT, GREY, RED, YELLOW, GREEN, BLUE = "#d9d9d9", "#555555", "#d7261e", "#f2b705", "#2e8b57", "#2b6cb0"
# By rank among the day's values, so that a few very usual tracks do not turn all the others red.
RARE_TO_USUAL = LinearSegmentedColormap.from_list(
    "rank", [(0, RED), (0.03, RED), (0.15, "#f2a33a"), (0.35, "#9ccbb0"), (0.9, BLUE), (1, BLUE)]
)
MOST_DRAWINGS = 108  # twelve by nine
BARS = 50


def plot_analysis(tracks: Sequence[Track], analysis: Analysis, floor: Floor, settings: DrawingSettings) -> Sheet:
    verdicts, by_id = analysis.verdicts, {track.id: track for track in tracks}
    known = sorted((verdict.normality, id) for id, verdict in verdicts.items() if verdict.normality is not None)
    normality, ranked = np.array([value for value, _ in known]), [by_id[id] for _, id in known]
    atypical = np.array([verdicts[id].atypical for _, id in known], bool)
    line = threshold(normality, settings)

    sheet = Sheet(figsize=(21, 11.5), dpi=100)
    spacing = {"left": 0.03, "right": 0.99, "top": 0.96, "bottom": 0.04, "wspace": 0.1, "hspace": 0.15}
    (everyone, histogram, detour), (rare, fairly_rare, drawings) = sheet.subplots(2, 3, gridspec_kw=spacing)

    _floor_plan(everyone, floor, f"Tracks by normality, from rare (red) to usual (blue): {len(ranked):,}")
    _trace(everyone, floor, [track.xy for track in ranked[::-1]], RARE_TO_USUAL(np.linspace(1, 0, len(ranked))))
    _histogram(histogram, normality, normality[atypical], line)
    _strangest_detour(detour, floor, by_id, analysis)

    flagged = [track.xy for track in tracks if verdicts[track.id].atypical]
    _floor_plan(rare, floor, f"Atypical by the {settings.atypical_model} model: {len(flagged):,}")
    _trace(rare, floor, flagged, RED)
    band = [track.xy for track, value in zip(ranked, normality, strict=True) if line <= value < 2 * line]
    _floor_plan(fairly_rare, floor, f"Normality from the threshold to twice the threshold: {len(band):,}")
    _trace(fairly_rare, floor, band, GREY)
    _gallery(drawings, floor, by_id, analysis)
    return sheet


def _floor_plan(axes: Axes, floor: Floor, title: str) -> None:
    """In metres, and the same way round as the wall."""
    outline = floor.as_seen([*floor.outline, floor.outline[0]])
    axes.plot(*outline.T, color=FAINT)
    axes.set(title=title, aspect="equal", xlim=axes.get_xlim(), ylim=axes.get_ylim()[::-1])


def _trace(axes: Axes, floor: Floor, lines: Iterable[Floats], colours: Any, width: float = 0.7, **style: Any) -> None:
    axes.add_collection(LineCollection([floor.as_seen(xy) for xy in lines], colors=colours, linewidths=width, **style))


def _histogram(axes: Axes, normality: Floats, atypical: Floats, line: float) -> None:
    """`normality` is sorted."""
    top = (float(np.quantile(normality, 0.99)) if len(normality) else 0) or 1.0  # the last bar holds all above
    counts, edges = np.histogram(normality.clip(0, top), BARS, (0, top))
    ranks = np.searchsorted(normality, (edges[1:] + edges[:-1]) / 2) / max(len(normality), 1)
    axes.bar(edges[:-1], counts, 0.9 * top / BARS, align="edge", color=RARE_TO_USUAL(ranks))
    axes.stairs(np.histogram(atypical.clip(0, top), edges)[0], edges, fill=True, color=GREY)
    axes.set(title="Tracks at each normality; grey marks the atypical")
    if math.isinf(line):
        axes.legend([], title="Too few tracks for a threshold")
    else:
        axes.axvline(line, color="black", label=f"Threshold, {line:.3f}")
        axes.legend()


def _strangest_detour(axes: Axes, floor: Floor, tracks: dict[int, Track], analysis: Analysis) -> None:
    if not analysis.detours:
        _floor_plan(axes, floor, "No track is long enough for the pursuit model")
        return
    _, track_id = min((analysis.verdicts[id].pursuit, id) for id in analysis.detours)
    track, detour = tracks[track_id], analysis.detours[track_id]
    title = f"Strangest detour: track {track_id} walks {detour.walked:.0f} m, where {detour.usual:.0f} m is usual"
    _floor_plan(axes, floor, title)
    _trace(axes, floor, [track.xy], GREEN, 1.5, label="The track")
    primitives = analysis.models.primitives_of(path_of(track))
    _trace(axes, floor, map(_dash, primitives), YELLOW, 3, label="Its primitives")
    _trace(axes, floor, map(_dash, (detour.start, detour.goal)), RED, 5, label="The strangest pair")
    axes.legend(loc="upper right")


def _dash(primitive: Primitive) -> Floats:
    along = STRIDE / 2 * np.array([math.cos(primitive.direction), math.sin(primitive.direction)])
    return np.array([-along, along]) + primitive[:2]


def _gallery(axes: Axes, floor: Floor, tracks: dict[int, Track], analysis: Analysis) -> None:
    """Each drawing in a cell of its own, since in their places they would hide each other. The surest come first."""
    found = sorted(figures(analysis.verdicts), key=lambda figure: -figure.score)
    shown = [(figure, strokes) for figure in found[:MOST_DRAWINGS] if (strokes := figure.strokes(tracks))]
    columns = max(math.ceil(math.sqrt(len(shown) * 4 / 3)), 3)
    lines = []
    for place, (figure, strokes) in enumerate(shown):
        cell = np.array([place % columns, place // columns]) + 0.5
        parts = [floor.as_seen(stroke.xy) for stroke in strokes]
        low, high = np.vstack(parts).min(axis=0), np.vstack(parts).max(axis=0)
        lines += [cell + 0.7 * (part - (low + high) / 2) / max(*(high - low), 1) for part in parts]
        axes.text(cell[0], cell[1] + 0.38, " + ".join(map(str, figure.parts)), size=8, ha="center", va="top")
    axes.add_collection(LineCollection(lines, colors=BLUE, linewidths=1))
    axes.set(title=f"Drawings, with their tracks: {len(found):,}", aspect="equal", xticks=[], yticks=[])
    axes.set(xlim=(0, columns), ylim=(math.ceil(columns * 3 / 4) + 0.2, 0))
