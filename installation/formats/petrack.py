"""PeTrack text, which PedPy loads: rows of id, frame and position, all at one frame rate."""

import re
from collections.abc import Iterator, Sequence
from typing import TextIO

import numpy as np

from installation.errors import Problem
from installation.formats import cells, table
from installation.formats.points import FIRST_UNIX_TIME, LARGEST, MAX_ROWS, spelt
from installation.model import Floats, Track

LONGEST_FILLED_GAP = 3.0  # PedPy takes a track's rows for consecutive frames, so short gaps are interpolated
RATES = (0.01, 1000.0)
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
        frames = np.unique(np.repeat(nearest - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum()))
        at = np.where(np.abs(at - nearest) < 0.02, nearest, at)  # a time that was only rounded keeps its position
        xy = np.column_stack([np.interp(frames, at, axis) for axis in track.xy.T])
        yield spelt(f"{track.id} %s %s %s 0\n", frames, xy).replace(".0 ", " ")  # frames are whole


def recognises(head: list[str]) -> bool:
    return bool(re.search(r"frame ?rate|\bid\s+fr(ame)?\s+x", _comments(head)))


def read(text: TextIO, head: list[str]) -> Floats:
    comments = _comments(head)
    rate = _setting("frame ?rate", comments)
    unit = re.search(r"\bx ?[/(\[](?!y\b)(\w+)", comments) or re.search(r"\bin (m|cm|mm)(?:et(?:er|re)s?)?\b", comments)
    if not rate or not RATES[0] <= rate <= RATES[1]:
        raise Problem("the frame rate is missing or unusable. Begin the file with a line like '# framerate: 15 fps'.")
    if not unit or unit[1] not in table.LENGTHS:
        raise Problem("the unit is missing or unknown. Begin the file with a line like '# id frame x/m y/m z/m'.")
    start = _setting("start", comments)
    if start is None and re.search(r"#\s*start\s*[:=]", comments):
        raise Problem("the start is not in seconds. Write it like '# start: 1799056800 s', or delete the line.")
    above = next((number for number, line in enumerate(head) if re.match(r"\s*[-+]?\d", line)), len(head))
    width = len(head[above].split()) if above < len(head) else 0
    header = ["id", "frame", "x", "y", *[""] * (width - 4)]
    scale = table.LENGTHS[unit[1]]
    points = table.read(text, table.Layout(above, None, header, (0, 1, 2, 3), (1, 1, scale, scale)), None)
    points[:, cells.TIME] = points[:, cells.TIME] / rate + (start or 0)
    if (np.abs(points[:, cells.TIME]) > LARGEST[cells.TIME]).any():
        raise Problem("its frames lie too far in the future. Check the frame rate and the start.")
    return points


def _comments(head: list[str]) -> str:
    return "".join(line[:200].lower() for line in head if line.lstrip().startswith("#"))


def _setting(name: str, comments: str) -> float | None:
    found = re.search(rf"#\s*{name}\s*[:=]?\s*(-?\d+(?:[.,]\d+)?)\s*(?:fps|hz|s)?\s*$", comments, re.MULTILINE)
    return float(found[1].replace(",", ".")) if found else None


def _rate(tracks: Sequence[Track]) -> float:
    """The rate at which most points were taken."""
    steps = np.concatenate([np.diff(track.t) for track in tracks] or [np.empty(0)])
    if not len(steps):
        return USUAL_RATE
    usual = np.quantile(steps, 0.5, method="lower")
    rate = float(np.clip(1 / steps[np.abs(steps - usual) <= usual / 4].mean(), *RATES))
    return round(rate) if abs(rate - round(rate)) < 0.0005 * rate else float(f"{rate:.4g}")
