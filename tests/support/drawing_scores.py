"""How well a known drawing is found."""

import csv
from typing import NamedTuple

import numpy as np

from installation.config import DrawingSettings
from installation.drawings.judge import find_drawings
from installation.formats.track_files import read_tracks
from tests.support import walks

SETTLING_SECONDS = 0.5  # the tracker's delay, which counts against an early highlight


class Outcome(NamedTuple):
    found: bool
    overlap: float  # of the lit and the drawn time: what they share, over what either covers
    kept: float  # the share of the drawn time that its best single highlight covers
    in_time: bool  # lit before it ended


def outcome(track, span):
    start, end = span
    lit = _drawings(track)
    shared = [max(min(end, drawing.t_end) - max(start, drawing.t_start), 0) for drawing in lit]
    either = end - start + sum(drawing.t_end - drawing.t_start for drawing in lit) - sum(shared)
    in_time = bool(lit and _drawings(track.between(-np.inf, end - SETTLING_SECONDS)))
    return Outcome(bool(lit), sum(shared) / either, max(shared, default=0) / (end - start), in_time)


def _drawings(track):
    return find_drawings([track], DrawingSettings())[track.id].drawings


def labelled_drawings(data):
    """Each drawing of the labelled days: its track, its span and its shape."""
    for path in sorted((data / "drawings").glob("*.csv.gz")):
        with path.with_name(path.name.replace(".csv.gz", ".labels.csv")).open() as file:
            rows = {int(row["track_id"]): row for row in csv.DictReader(file) if row["drawn"] == "1"}
        for track in read_tracks(path):
            if row := rows.get(track.id):
                yield track, (float(row["t_start"]), float(row["t_end"])), row["shape"]


def closed_figure(rng):
    """A heart, star or square of any size and slant, walked at one pace from door to door; and its span."""
    heart, outline = walks.heart(), walks.polygon(10) * np.where(np.arange(11) % 2, 0.42, 1)[:, None]
    shapes = [heart, np.vstack([heart[100:], heart[1:101]]), walks.polygon(5, skip=2), outline, walks.polygon(4)]
    figure = walks.placed(shapes[rng.integers(len(shapes))], rng.uniform(2.5, 7), angle=rng.uniform(0, 7))
    return walks.drawing(figure, rng, speed=rng.uniform(0.6, 1.4), sway=0.04)
