"""Figures 7 and 8 of "leave a trace" for one day, and its drawings."""

from collections.abc import Iterable, Mapping, Sequence

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from installation.anomaly import thresholds
from installation.config import DrawingSettings
from installation.model import Floor, Track, Verdict

PANEL = (900, 660)
MARGIN, TITLE = 40, 56
PAPER, TEXT, FAINT, RED, BLUE = "#ffffff", "#222222", "#d9d9d9", "#d7261e", "#2b6cb0"
RARE_TO_USUAL = (RED, "#f2a33a", "#7fbf9b", BLUE)
DRAWING_COLOURS = ("#7b2d8e", "#00798c", "#d1495b", "#c77c02", "#2e7d32", "#30638e")
BARS = 50
SUBPIXEL_BITS = 4

Stroke = tuple[Track, Sequence[float], int]  # with its colour and its width


def plot_verdicts(
    tracks: Sequence[Track], verdicts: Mapping[int, Verdict], floor: Floor, settings: DrawingSettings
) -> Image.Image:
    tracks = sorted(tracks, key=lambda track: -(verdicts[track.id].normality or 0))  # the rarest on top
    normality = np.array([verdicts[track.id].normality or 0 for track in tracks])
    atypical = np.array([verdicts[track.id].atypical for track in tracks], dtype=bool)
    top = float(normality.max(initial=0)) or 1.0
    faint: list[Stroke] = [(track, ImageColor.getrgb(FAINT), 1) for track in tracks]
    rare: list[Stroke] = [(track, ImageColor.getrgb(RED), 1) for track in tracks if verdicts[track.id].atypical]
    drawn = [
        stretch
        for track in tracks
        for drawing in verdicts[track.id].drawings
        if (stretch := track.between(drawing.t_start, drawing.t_end))
    ]
    inks = [ImageColor.getrgb(colour) for colour in DRAWING_COLOURS]
    drawings: list[Stroke] = [(stretch, inks[n % len(inks)], 2) for n, stretch in enumerate(drawn)]
    coloured = [(track, colour, 1) for track, colour in zip(tracks, _colours(normality / top), strict=True)]
    line = thresholds.threshold(normality, settings) if len(tracks) >= thresholds.FEWEST_TRACKS else None
    panels = {
        f"Tracks by normality, from rare (red) to usual (blue): {len(tracks):,}": _map(coloured, floor),
        "Histogram of normality; grey marks the atypical": _histogram(normality, atypical, top, line),
        f"Atypical by the {settings.atypical_model} model: {len(rare):,}": _map(faint + rare, floor),
        f"Drawings: {len(drawings):,}": _map(faint + drawings, floor),
    }
    width, height = PANEL[0] + MARGIN, PANEL[1] + TITLE
    sheet = Image.new("RGB", (2 * width + MARGIN, 2 * height + MARGIN), PAPER)
    for place, (title, panel) in enumerate(panels.items()):
        left, upper = MARGIN + place % 2 * width, TITLE + place // 2 * height
        sheet.paste(panel, (left, upper))
        ImageDraw.Draw(sheet).text((left, upper - 8), title, TEXT, ImageFont.load_default(24), anchor="ls")
    return sheet


def _colours(shares: np.ndarray) -> list[list[float]]:
    stops = np.array([ImageColor.getrgb(colour) for colour in RARE_TO_USUAL])
    return np.column_stack([np.interp(shares, np.linspace(0, 0.75, len(stops)), ramp) for ramp in stops.T]).tolist()


def _map(strokes: Iterable[Stroke], floor: Floor) -> Image.Image:
    axes = np.array(floor.axes).T
    outline = np.array(floor.outline) @ axes
    middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    scale = ((np.array(PANEL) - 8) / np.maximum(np.ptp(outline, axis=0), 1)).min()
    canvas = np.full((PANEL[1], PANEL[0], 3), ImageColor.getrgb(PAPER), np.uint8)

    def trace(xy: np.ndarray, closed: bool, colour: Sequence[float], width: int) -> None:
        pixels = np.clip((xy - middle) * scale + np.array(PANEL) / 2, -1e4, 1e4) * 2**SUBPIXEL_BITS
        cv2.polylines(canvas, [pixels.astype(np.int32)], closed, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)

    trace(outline, True, ImageColor.getrgb(FAINT), 1)
    for track, colour, width in strokes:
        trace(track.xy @ axes, False, colour, width)
    return Image.fromarray(canvas)


def _histogram(normality: np.ndarray, atypical: np.ndarray, top: float, threshold: float | None) -> Image.Image:
    panel = Image.new("RGB", PANEL, PAPER)
    draw, font = ImageDraw.Draw(panel), ImageFont.load_default(18)
    left, right, upper, base = 70, PANEL[0] - 30, 30, PANEL[1] - 34
    counts, flagged = (np.histogram(values, BARS, (0, top))[0] for values in (normality, normality[atypical]))
    tallest = max(counts.max(), 1)
    edges = np.linspace(left, right, BARS + 1)
    for bar, colour in enumerate(_colours((np.arange(BARS) + 0.5) / BARS)):
        for count, fill in ((counts[bar], tuple(map(round, colour))), (flagged[bar], "#555555")):
            if count:
                draw.rectangle((edges[bar], base - (base - upper) * count / tallest, edges[bar + 1] - 2, base), fill)
    draw.line([(left, upper), (left, base), (right, base)], TEXT)
    for share in np.linspace(0, 1, 5):
        draw.text((left + share * (right - left), base + 8), f"{share * top:.3f}", TEXT, font, anchor="mt")
    for count in {0, tallest // 2, tallest}:
        draw.text((left - 8, base - (base - upper) * count / tallest), f"{count:,}", TEXT, font, anchor="rm")
    if threshold is None:
        draw.text((left + 8, 0), "too few tracks for a threshold", TEXT, font)
    else:
        x = left + threshold / top * (right - left)
        draw.line([(x, 0), (x, base)], TEXT, 2)
        draw.text((x + 8, 0), f"threshold {threshold:.3f}", TEXT, font)
    return panel
