"""Figures 7 and 8 of "leave a trace" for one day, and its drawings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from installation.atypical import thresholds
from installation.config import DrawingSettings
from installation.model import Floats, Floor, Size, Track, Verdict

PANEL = (900, 660)
MARGIN, TITLE = 40, 56
PAPER, TEXT, FAINT, RED, BLUE = "#ffffff", "#222222", "#d9d9d9", "#d7261e", "#2b6cb0"
RARE_TO_USUAL = {0.03: RED, 0.15: "#f2a33a", 0.35: "#9ccbb0", 0.9: BLUE}  # by rank
MOST_DRAWINGS = 108  # in the gallery: twelve by nine
BARS = 50
SUBPIXEL_BITS = 4

Stroke = tuple[Track, Sequence[float]]  # with its colour


def plot_verdicts(
    tracks: Sequence[Track], verdicts: Mapping[int, Verdict], floor: Floor, settings: DrawingSettings
) -> Image.Image:
    tracks = sorted(tracks, key=lambda track: -(verdicts[track.id].normality or 0))  # the rarest on top
    normality = np.array([verdicts[track.id].normality or 0 for track in tracks])
    atypical = np.array([verdicts[track.id].atypical for track in tracks], dtype=bool)
    ordered = np.sort(normality)
    faint: list[Stroke] = [(track, ImageColor.getrgb(FAINT)) for track in tracks]
    rare: list[Stroke] = [(track, ImageColor.getrgb(RED)) for track in tracks if verdicts[track.id].atypical]
    drawn = [
        stretch
        for track in sorted(tracks, key=lambda track: -verdicts[track.id].score)
        for drawing in verdicts[track.id].drawings
        if (stretch := track.between(drawing.t_start, drawing.t_end))
    ]
    coloured = zip(tracks, _colours(normality, ordered), strict=True)
    line = thresholds.threshold(normality, settings)
    panels = {
        f"Tracks by normality, from rare (red) to usual (blue): {len(tracks):,}": _map(coloured, floor),
        "Histogram of normality; grey marks the atypical": _histogram(ordered, normality[atypical], line),
        f"Atypical by the {settings.atypical_model} model: {len(rare):,}": _map(faint + rare, floor),
        f"Drawings: {len(drawn):,}": _gallery(drawn, floor),
    }
    width, height = PANEL[0] + MARGIN, PANEL[1] + TITLE
    sheet = Image.new("RGB", (2 * width + MARGIN, 2 * height + MARGIN), PAPER)
    for place, (title, panel) in enumerate(panels.items()):
        left, upper = MARGIN + place % 2 * width, TITLE + place // 2 * height
        sheet.paste(panel, (left, upper))
        ImageDraw.Draw(sheet).text((left, upper - 8), title, TEXT, ImageFont.load_default(24), anchor="ls")
    return sheet


def _colours(normality: Floats, ordered: Floats) -> list[list[float]]:
    """By rank among the day's values, so that a few very usual tracks do not turn all the others red."""
    ranks = np.searchsorted(ordered, normality) / max(len(ordered), 1)
    stops = np.array([ImageColor.getrgb(colour) for colour in RARE_TO_USUAL.values()])
    return np.column_stack([np.interp(ranks, list(RARE_TO_USUAL), ramp) for ramp in stops.T]).tolist()


def _map(strokes: Iterable[Stroke], floor: Floor, size: Size = PANEL, border: str = FAINT) -> Image.Image:
    axes = np.array(floor.axes).T
    outline = np.array(floor.outline) @ axes
    middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    scale = ((np.array(size) - 12) / np.maximum(np.ptp(outline, axis=0), 1)).min()
    canvas = np.full((size[1], size[0], 3), ImageColor.getrgb(PAPER), np.uint8)

    def trace(xy: Floats, closed: bool, colour: Sequence[float]) -> None:
        pixels = np.clip((xy - middle) * scale + np.array(size) / 2, -1e4, 1e4) * 2**SUBPIXEL_BITS
        cv2.polylines(canvas, [pixels.astype(np.int32)], closed, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)

    trace(outline, True, ImageColor.getrgb(border))
    for track, colour in strokes:
        trace(track.xy @ axes, False, colour)
    return Image.fromarray(canvas)


def _gallery(drawn: Sequence[Track], floor: Floor) -> Image.Image:
    """Each drawing in a cell of its own, since in their places they would hide each other."""
    panel = Image.new("RGB", PANEL, PAPER)
    drawn = drawn[:MOST_DRAWINGS]
    columns = max(math.ceil(math.sqrt(len(drawn) * 4 / 3)), 3)
    width, height = PANEL[0] // columns, PANEL[1] // max(math.ceil(len(drawn) / columns), 2)
    for place, stretch in enumerate(drawn):
        corner = (place % columns * width, place // columns * height)
        around = replace(Floor.around([stretch]), axes=floor.axes)
        panel.paste(_map([(stretch, ImageColor.getrgb(BLUE))], around, (width, height - 12), PAPER), corner)
        label = (corner[0] + width / 2, corner[1] + height - 16)
        ImageDraw.Draw(panel).text(label, str(stretch.id), TEXT, ImageFont.load_default(13), anchor="mt")
    return panel


def _histogram(ordered: Floats, atypical: Floats, threshold: float) -> Image.Image:
    top = (float(np.quantile(ordered, 0.99)) if len(ordered) else 0) or 1.0  # the last bar holds all above
    panel = Image.new("RGB", PANEL, PAPER)
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(18)
    left, right, upper, base = 70, PANEL[0] - 30, 30, PANEL[1] - 34
    counts, flagged = (np.histogram(values.clip(0, top), BARS, (0, top))[0] for values in (ordered, atypical))
    tallest = max(counts.max(), 1)
    edges = np.linspace(left, right, BARS + 1)
    for bar, colour in enumerate(_colours((np.arange(BARS) + 0.5) / BARS * top, ordered)):
        for count, fill in ((counts[bar], tuple(map(round, colour))), (flagged[bar], "#555555")):
            if count:
                draw.rectangle((edges[bar], base - (base - upper) * count / tallest, edges[bar + 1] - 2, base), fill)
    draw.line([(left, upper), (left, base), (right, base)], TEXT)
    for share in np.linspace(0, 1, 5):
        draw.text((left + share * (right - left), base + 8), f"{share * top:.3f}", TEXT, font, anchor="mt")
    for count in {0, tallest // 2, tallest}:
        draw.text((left - 8, base - (base - upper) * count / tallest), f"{count:,}", TEXT, font, anchor="rm")
    if math.isinf(threshold):
        draw.text((left + 8, 0), "too few tracks for a threshold", TEXT, font)
    else:
        x = left + threshold / top * (right - left)
        draw.line([(x, 0), (x, base)], TEXT, 2)
        draw.text((x + 8, 0), f"threshold {threshold:.3f}", TEXT, font)
    return panel
