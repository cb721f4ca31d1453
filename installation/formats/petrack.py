"""Writes PeTrack text, which PedPy loads: rows of id, frame and position, all at one frame rate."""

from collections.abc import Iterator, Sequence

import numpy as np

from installation.errors import Problem
from installation.formats.hints import RATES
from installation.formats.points import FIRST_UNIX_TIME, MAX_ROWS, spelt
from installation.model import Track
from installation.ragged import ragged

LONGEST_FILLED_GAP = 3.0  # PedPy takes a track's rows for consecutive frames, so short gaps are interpolated
USUAL_RATE = 15.0  # for tracks of single points, which have none


def write(tracks: Sequence[Track]) -> Iterator[str]:
    rate = _rate(tracks)
    first = min((track.t[0] for track in tracks), default=0)
    # Frames count from zero and fit 32 bits. The start keeps them on the grid of the first point.
    start = round(float(first), 6) if not 0 <= first < FIRST_UNIX_TIME else 0
    yield f"# framerate: {rate:g} fps\n" + (f"# start: {start} s\n" if start else "") + "# id frame x/m y/m z/m\n"
    rows = 0
    for track in tracks:
        at = (track.t - start) * rate
        nearest = at.round()
        lengths = np.append(np.where(np.diff(track.t) > LONGEST_FILLED_GAP, 1, np.diff(nearest)), 1).astype(int)
        if (rows := rows + lengths.sum()) > MAX_ROWS:
            raise Problem(f"At {rate:g} fps these tracks take over {MAX_ROWS:,} rows. Export them as CSV.")
        point, later = ragged(lengths)
        frames = np.unique(nearest[point] + later)
        at = np.where(np.abs(at - nearest) < 0.02, nearest, at)  # a time that was only rounded keeps its position
        xy = np.column_stack([np.interp(frames, at, axis) for axis in track.xy.T])
        yield spelt(f"{track.id} %s %s %s 0\n", frames, xy).replace(".0 ", " ")  # frames are whole


def _rate(tracks: Sequence[Track]) -> float:
    """The rate at which most points were taken."""
    steps = np.concatenate([np.diff(track.t) for track in tracks] or [np.empty(0)])
    if not len(steps):
        return USUAL_RATE
    usual = np.quantile(steps, 0.5, method="lower")
    rate = float(np.clip(1 / steps[np.abs(steps - usual) <= usual / 4].mean(), *RATES))
    return round(rate) if abs(rate - round(rate)) < 0.0005 * rate else float(f"{rate:.4g}")
