"""Track tables: CSV as the product writes it and as spreadsheets save it."""

import csv
import datetime as dt
import re
import warnings
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

import numpy as np

from installation.archive import cells
from installation.archive.points import LARGEST, spelt
from installation.errors import Problem
from installation.model import Floats, Track
from installation.progress import progress

HEAD_LINES = 100  # how far down a header may stand
LONGEST_HEADER = 20_000
DELIMITERS = (",", ";", "\t", "|", None)  # None is any white space
# The names of each column without case or punctuation, best first.
NAMES = (("trackid", "track", "id"), ("t", "time", "timestamp", "datetime"), ("x",), ("y",))
LENGTHS = {"": 1.0, "m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001}
UNITS = ({"": 1.0}, {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001}, LENGTHS, LENGTHS)
_WITH_UNIT = re.compile(r"(.*?)(?:[(\[/](.*?)[)\]]?|[_ ](m|cm|mm|px|s|ms))?")


@dataclass(frozen=True)
class Layout:
    """Where a table keeps its ids, times and positions."""

    header_lines: int
    delimiter: str | None
    header: list[str]
    columns: tuple[int, ...]
    scales: tuple[float, ...]  # to seconds and metres


def write(tracks: Iterable[Track]) -> Iterator[str]:
    yield "track_id,t,x,y\n"
    for track in tracks:
        yield spelt(f"{track.id},%r,%r,%r\n", track.t, track.xy)


def find_layout(head: list[str]) -> Layout:
    """The layout that the first header among a file's first lines describes."""
    nearest: tuple[int, list[str]] = (0, [])
    for number, line in enumerate(head, 1):
        for delimiter in DELIMITERS:
            line = line[:LONGEST_HEADER].lstrip("#")
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else line.split()
            named = [_name_and_unit(cell) for cell in header]
            names = [name for name, _ in named]
            found = [next((name for name in choices if name in names), None) for choices in NAMES]
            missing = [column for column, name in zip(("track_id", "t", "x", "y"), found, strict=True) if not name]
            if not missing:
                columns = tuple(names.index(name) for name in found if name)
                for column, units in zip(columns, UNITS, strict=True):
                    where = f"line {number}, column {header[column].strip()!r}"
                    if names.count(names[column]) > 1:
                        raise Problem(f"{where}: two columns have this name. Rename or delete one.")
                    if named[column][1] not in units:
                        raise Problem(f"{where}: the unit is unknown. Give times in seconds and positions in metres.")
                scales = tuple(units[named[column][1]] for column, units in zip(columns, UNITS, strict=True))
                return Layout(number, delimiter, header, columns, scales)
            if len(missing) < (len(nearest[1]) or 3):
                nearest = number, missing
    lack = f"line {nearest[0]}: the header lacks {' and '.join(nearest[1])}" if nearest[0] else "no header was found"
    raise Problem(f"{lack}. A track table is UTF-8 text with the columns track_id, t, x and y.")


def read(text: TextIO, layout: Layout, zone: dt.tzinfo | None) -> Floats:
    """The table's points. NumPy reads a regular table; anything else is read, or refused, cell by cell."""
    mark = _decimal_mark(text, layout)
    try:
        return _read_regular(_body(text, layout), layout, mark)
    except ValueError:
        return _read_cells(_body(text, layout), layout, mark, zone)


def _name_and_unit(cell: str) -> tuple[str, str]:
    parts = _WITH_UNIT.fullmatch(" ".join(cell[:60].lower().split()))
    assert parts
    unit = (parts[2] or parts[3] or "").strip()
    return re.sub(r"[\W_]", "", parts[1]), unit


def _body(text: TextIO, layout: Layout) -> Iterator[str]:
    text.seek(0)
    return islice(text, layout.header_lines, None)


def _rows(lines: Iterable[str], delimiter: str | None, above: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its line."""
    if delimiter is None:
        yield from enumerate(map(str.split, lines), above + 1)
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield above + reader.line_num, row
    except csv.Error:
        raise Problem(f"line {above + reader.line_num}: a quote is out of place, here or above. Remove it.") from None


def _decimal_mark(text: TextIO, layout: Layout) -> str:
    """Positions show the mark best: they are seldom whole, and seldom run into thousands."""
    rows = [row for _, row in islice(_rows(_body(text, layout), layout.delimiter, layout.header_lines), 100)]
    for column in reversed(layout.columns[cells.TIME :]):
        for row in rows:
            if column < len(row) and (number := re.fullmatch(r"[^:]*([.,])\d+\s*", row[column][:40])):
                return number[1]
    return "."


def _read_regular(lines: Iterable[str], layout: Layout, mark: str) -> Floats:
    if mark == ",":
        if layout.delimiter == ",":
            raise ValueError("numbers are quoted")
        lines = (line.replace(".", "?").replace(",", ".") for line in lines)
    # Naming every column makes a row of another length an error.
    fields = [(str(column), "f8" if column in layout.columns else "U1") for column in range(len(layout.header))]
    with warnings.catch_warnings(action="ignore"):  # an empty table is no news
        rows = np.loadtxt(lines, dtype=fields, delimiter=layout.delimiter, comments=None, ndmin=1)
    points = np.empty((len(rows), 4))
    for index, (column, scale) in enumerate(zip(layout.columns, layout.scales, strict=True)):
        points[:, index] = values = rows[str(column)] * scale
        if not (np.abs(values) <= LARGEST[index]).all() or (index == cells.ID and (values != values.round()).any()):
            raise ValueError("a value is out of range")
    return points


def _read_cells(lines: Iterable[str], layout: Layout, mark: str, zone: dt.tzinfo | None) -> Floats:
    values = array("d")
    width = len(layout.header)
    wanted = list(enumerate(zip(layout.columns, layout.scales, strict=True)))
    for line, row in progress(_rows(lines, layout.delimiter, layout.header_lines), "Reading tracks"):
        if not "".join(row).strip() or row[0].startswith("#") or row == layout.header:
            continue
        if "".join(row[width:]).strip():
            raise Problem(
                f"line {line}: there are {len(row)} values for {width} columns. "
                "If numbers have decimal commas, separate the columns with semicolons."
            )
        row += [""] * (width - len(row))
        for index, (column, scale) in wanted:
            try:
                values.append(cells.value(row[column], index, mark, zone, scale))
            except ValueError as error:
                raise Problem(f"line {line}, column {layout.header[column].strip()!r}: {error}.") from None
    return np.frombuffer(values).reshape(-1, 4)
