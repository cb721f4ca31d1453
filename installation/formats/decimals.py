"""The fast way through a table: a block of plain decimals, read a digit at a time for all rows at once.

`np.loadtxt`, which gets the other blocks, takes several times as long, and every command begins by reading a table.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from installation.model import Floats

LONGEST = 22  # characters; powers of ten are exact up to here, so up to 15 digits give what `float` gives
POWERS = np.array([float(10**power) for power in range(LONGEST + 1)])


def read(block: str, delimiter: str | None, width: int, columns: Sequence[int], mark: str) -> Floats | None:
    """These columns of lines that have `width` cells each, or None unless every one is a plain decimal."""
    chars = np.frombuffer(block.encode() + b"\n" * (not block.endswith("\n")), np.uint8)
    line_end = chars == ord("\n")
    if delimiter:
        ends = np.flatnonzero(line_end | (chars == ord(delimiter)))
        starts = np.append(0, ends[:-1] + 1)
    else:
        edges = np.flatnonzero(np.diff(chars <= ord(" "), prepend=True))
        starts, ends = edges[::2], edges[1::2]
    lines = np.flatnonzero(line_end)
    if len(ends) != width * len(lines) or (chars[starts[::width]] == ord("#")).any():
        return None
    if (ends[width - 1 :: width] > lines).any() or (starts[width::width] <= lines[:-1]).any():
        return None
    numbers = np.empty((len(lines), len(columns)), order="F")  # all that follows works on whole columns
    for index, column in enumerate(columns):
        if (values := _column(chars, starts[column::width], ends[column::width], ord(mark))) is None:
            return None
        numbers[:, index] = values
    return numbers


def _column(chars: NDArray[np.uint8], starts: NDArray[np.intp], ends: NDArray[np.intp], mark: int) -> Floats | None:
    negative = chars[starts] == ord("-")
    lengths = ends - starts - negative
    if lengths.max() > LONGEST:
        return None
    # One row for each character, counted from the cell's end; shorter cells are padded with leading zeros.
    places = np.arange(lengths.max(), 0, -1, dtype=np.uint8)[:, None]
    digits = (chars.take(ends - places, mode="clip") - np.uint8(ord("0"))) * (places <= lengths.astype(np.uint8))
    is_mark = digits == (mark - ord("0")) % 256
    digits *= ~is_mark
    marks = is_mark.sum(axis=0, dtype=np.uint8)
    if (digits > 9).any() or (marks > 1).any() or (lengths <= marks).any():
        return None
    values = np.zeros(len(ends))
    for digit, base in zip(digits, np.uint8(10) - np.uint8(9) * is_mark, strict=True):
        values *= base
        values += digit
    values /= POWERS.take((is_mark * (places - 1)).sum(axis=0, dtype=np.uint8))
    return np.negative(values, out=values, where=negative)
