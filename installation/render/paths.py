"""Paths: polylines as plain arrays, so that hundreds can be joined and handled in one NumPy call.

A path has one row for each point. A row whose START is 1 begins a new line: no segment leads to it. Every path begins
with such a row, so paths laid end to end remain apart.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from installation.model import Floats, Span

X, Y, T, START = range(4)
NO_PATH: Floats = np.empty((0, 4))

Item = TypeVar("Item")


def split(rows: Floats, counts: Iterable[int]) -> list[Floats]:
    """Undo a concatenation."""
    return [rows[first:last] for first, last in pairwise(accumulate(counts, initial=0))]


def batches(items: Sequence[Item], sizes: Iterable[float], limit: float) -> Iterator[Sequence[Item]]:
    """Slices of `items` that each just reach a total size of `limit`, which bounds memory and suits the CPU's cache."""
    first, total = 0, 0.0
    for last, size in enumerate(sizes, start=1):
        total += size
        if total >= limit or last == len(items):
            yield items[first:last]
            first, total = last, 0.0


def stretches(path: Floats, spans: Iterable[Span]) -> Floats:
    """The parts of a path that were walked within `spans`."""
    pieces = [NO_PATH]
    for start, end in spans:
        first = max(int(np.searchsorted(path[:, T], start)) - 1, 0)
        piece = path[first : np.searchsorted(path[:, T], end, side="right") + 1].copy()
        if len(piece) > 1:
            ends = np.clip(piece[[0, -1], T], start, end)
            for column in (X, Y):
                piece[[0, -1], column] = np.interp(ends, piece[:, T], piece[:, column])
            piece[[0, -1], T] = ends
            piece[0, START] = 1
            pieces.append(piece)
    return np.concatenate(pieces)
