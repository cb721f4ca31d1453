"""Tracks as one table of points, with the columns id, t, x and y, and the limits of such a table."""

from collections.abc import Iterable

import numpy as np
from pydantic_core import to_json

from installation.model import Floats, Track

MAX_ROWS = 20_000_000  # 180 real days
MAX_BYTES = 1_000_000_000
# Ids that a float holds exactly; times until the year 2920; positions as far as map coordinates go.
LARGEST = (1e15, 3e10, 1e7, 1e7)
FIRST_UNIX_TIME = 1e8  # 1973: no footage lasts three years, so later times are dates


def points_of(tracks: Iterable[Track]) -> Floats:
    pieces = list(tracks)
    points = np.empty((sum(len(piece.t) for piece in pieces), 4))
    if pieces:
        points[:, 0] = np.repeat([piece.id for piece in pieces], [len(piece.t) for piece in pieces])
        points[:, 1] = np.concatenate([piece.t for piece in pieces])
        points[:, 2:] = np.concatenate([piece.xy for piece in pieces])
    return points


def in_order(points: Floats) -> Floats:
    """The points by id, then by time. Most tables need no sorting, or only by id."""
    if (points[1:, 0] < points[:-1, 0]).any():
        points = points.take(np.argsort(points[:, 0], kind="stable"), axis=0)
    if ((points[1:, 1] < points[:-1, 1]) & (points[1:, 0] == points[:-1, 0])).any():
        points = points.take(np.lexsort((points[:, 1], points[:, 0])), axis=0)
    return points


def tracks_of(points: Floats) -> list[Track]:
    """The tracks in a table that is `in_order`. Points of one track at one time become their mean."""
    if not len(points):
        return []
    ids, t, x, y = points.T
    first = np.append(True, (t[1:] != t[:-1]) | (ids[1:] != ids[:-1]))
    xy = np.column_stack([x, y])
    if len(again := np.flatnonzero(~first)):
        ids, t, xy = ids[first], t[first], xy.compress(first, axis=0)
        kept = again - np.arange(1, len(again) + 1)  # where each repeat's first row is once the repeats are gone
        np.add.at(xy, kept, np.column_stack([x[again], y[again]]))
        merged, counts = np.unique(kept, return_counts=True)
        xy[merged] /= counts[:, None] + 1
    t = t.copy()  # or the tracks would keep the whole table in memory
    starts = [0, *(np.flatnonzero(ids[1:] != ids[:-1]) + 1).tolist()]
    bounds = zip(ids[starts].astype(int).tolist(), starts, [*starts[1:], len(t)], strict=True)
    return [Track(id, t[first:last], xy[first:last]) for id, first, last in bounds]


def spelt(row: str, t: Floats, xy: Floats) -> str:
    """`row` once for each point, filled with its time to a microsecond and its place to a tenth of a millimetre."""
    values = np.column_stack([t.round(6), xy.round(4)]) + 0.0  # adding zero removes the sign of -0.0
    numbers = to_json(values.ravel().tolist())  # the shortest spelling that reads back, at five times Python's speed
    return (row * len(t)) % tuple(numbers.decode()[1:-1].split(","))
