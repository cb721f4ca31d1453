"""Track tables: CSV as the product writes it and as spreadsheets save it."""

import csv
import datetime as dt
import io
import re
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import numpy as np

from installation.errors import Problem
from installation.formats import cells, decimals
from installation.formats.points import LARGEST, spelt
from installation.model import Floats, Track
from installation.progress import progress

BLOCK = 1 << 18  # characters read at a time; its arrays fit the processor's cache
SLOW_SIZE = 10_000_000  # from here on, reading may take seconds
HEAD_LINES = 100  # how far down a header may stand
LONGEST_HEADER = 20_000
WIDEST = 500  # metres; on a floor that is no wider, 14.647 m has a fraction, but 14.647 mm may mean thousands
MIDNIGHT, NEAR = 86_400, 60  # seconds
DELIMITERS = (",", ";", "\t", "|", None)  # None is any white space
# The names of each column without case or punctuation, best first.
NAMES = (
    ("trackid", "track", "personid", "pedestrianid", "id"),
    ("t", "time", "timestamp", "datetime"),
    ("x", "posx", "positionx"),
    ("y", "posy", "positiony"),
)
LENGTHS = {"": 1.0, "m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001}
UNITS = ({"": 1.0}, {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001}, LENGTHS, LENGTHS)
# A row of totals, or a comment; a spreadsheet's error such as #REF! is neither.
_NO_DATA = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#+$)|(?i:(grand )?totals?|sum|average|mean):?$")
_WITH_UNIT = re.compile(r"(.*?)(?:[(\[/](.*?)[)\]]?|[_ ](?:in )?(m|met(?:re|er)s|cm|mm|px|s|sec|seconds|ms))?")


@dataclass(frozen=True)
class Layout:
    """Where a table keeps its ids, times and positions."""

    header_lines: int
    delimiter: str | None
    header: list[str]
    columns: tuple[int, ...]
    scales: tuple[float, ...] = (1, 1, 1, 1)  # to seconds and metres
    date_column: int | None = None  # for times of day


def write(tracks: Iterable[Track]) -> Iterator[str]:
    yield "track_id,t,x,y\n"
    for track in tracks:
        yield spelt(f"{track.id},%s,%s,%s\n", track.t, track.xy)


def find_layout(head: list[str]) -> Layout:
    """The layout that the first header among a file's first lines describes."""
    nearest: tuple[int, list[str]] = (0, [])
    for number, line in enumerate(head, 1):
        for delimiter in DELIMITERS if re.search("[A-Za-z]", line) else ():
            header = _split(line.lstrip("#"), delimiter)
            names = [_name_and_unit(cell)[0] for cell in header]
            found = [next((name for name in choices if name in names), None) for choices in NAMES]
            missing = [column for column, name in zip(("track_id", "t", "x", "y"), found, strict=True) if not name]
            if not missing:
                if twice := next((name for name in found if name and names.count(name) > 1), None):
                    raise Problem(f"line {number}: two columns are called {twice!r}. Rename or delete one.")
                columns = tuple(names.index(name) for name in found if name)
                below = _split("".join(head[number : number + 1]), delimiter)
                date = names.index("date") if "date" in names else None
                return _with_units(Layout(number, delimiter, header, columns, date_column=date), below)
            if len(missing) < (len(nearest[1]) or 3):
                nearest = number, missing
    lack = f"line {nearest[0]}: the header lacks {' and '.join(nearest[1])}" if nearest[0] else "no header was found"
    raise Problem(f"{lack}. A track table is UTF-8 text with the columns track_id, t, x and y.")


def read(text: TextIO, layout: Layout, zone: dt.tzinfo | None) -> Floats:
    """The table's points. A block that is not all regular rows is read, or refused, cell by cell."""
    size = text.seek(0, io.SEEK_END)
    mark = _decimal_mark(_below_header(text, layout), layout)
    _below_header(text, layout)
    blocks: Iterable[str] = iter(lambda: text.read(BLOCK) + text.readline(), "")
    if size > SLOW_SIZE:
        blocks = iter(progress(blocks, "Reading tracks", size / BLOCK))
    parts, above, has_clock_times = [np.empty((0, 4))], layout.header_lines, False
    for block in blocks:
        points = _read_regular(block, layout, mark, zone)
        if points is None:
            rest = blocks if '"' in block else ()  # a quoted cell may run on into the next block
            points = _read_cells(chain.from_iterable(map(io.StringIO, chain([block], rest))), above, layout, mark, zone)
            above += block.count("\n")
        else:
            above += len(points)
        parts.append(points)
        has_clock_times |= ":" in block
    points = np.concatenate(parts)
    if has_clock_times:
        _refuse_midnight(points)
    return points


def _refuse_midnight(points: Floats) -> None:
    """Times of day without a date start again at midnight, which would turn a track back to front."""
    ids, t = points[:, cells.ID], points[:, cells.TIME]
    if len(t) and MIDNIGHT - NEAR < t.max() <= MIDNIGHT:
        early, late = t < NEAR, t > MIDNIGHT - NEAR
        for id in np.setdiff1d(np.intersect1d(ids[early], ids[late]), ids[np.abs(t - MIDNIGHT / 2) < MIDNIGHT / 4]):
            raise Problem(f"track {id:.0f} crosses midnight, and its times have no date. Add a column `date`.")


def _split(line: str, delimiter: str | None) -> list[str]:
    line = line[:LONGEST_HEADER]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else line.split()


def _with_units(layout: Layout, below: list[str]) -> Layout:
    """Units stand beside the names, or in a row of their own `below` them."""
    units = [_name_and_unit(layout.header[column])[1] for column in layout.columns]
    own_row = [below[column].strip(" -()[]").lower() if column < len(below) else "" for column in layout.columns]
    if all(unit in known for unit, known in zip(own_row, UNITS, strict=True)):
        units = [beside or under for beside, under in zip(units, own_row, strict=True)]
        layout = replace(layout, header_lines=layout.header_lines + 1)
    for column, unit, known in zip(layout.columns, units, UNITS, strict=True):
        if unit not in known:
            name = layout.header[column].strip()
            raise Problem(f"column {name!r}: the unit is unknown. Give times in seconds and positions in metres.")
    return replace(layout, scales=tuple(known[unit] for unit, known in zip(units, UNITS, strict=True)))


def _name_and_unit(cell: str) -> tuple[str, str]:
    parts = _WITH_UNIT.fullmatch(" ".join(cell[:60].lower().split()))
    assert parts
    unit = (parts[2] or parts[3] or "").strip()
    return re.sub(r"[\W_]", "", parts[1]), unit


def _below_header(text: TextIO, layout: Layout) -> TextIO:
    text.seek(0)
    for _ in range(layout.header_lines):
        text.readline()
    return text


def _rows(lines: Iterable[str], delimiter: str | None, above: int) -> Iterator[tuple[int, list[str]]]:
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
    """Positions show the mark best: they are seldom whole, and only small units run into thousands."""
    rows = [row for _, row in islice(_rows(text, layout.delimiter, layout.header_lines), 100)]
    doubtful = None
    for column, scale in list(zip(layout.columns, layout.scales, strict=True))[: cells.ID : -1]:
        for row in rows:
            if column < len(row) and (number := re.fullmatch(r"([^:]*)([.,])\d+", row[column][:40].strip())):
                if not cells.THOUSAND_OR_FRACTION.fullmatch(number[0]) or abs(int(number[1])) * 1000 * scale > WIDEST:
                    return number[2]
                doubtful = doubtful or f"column {layout.header[column].strip()!r}: {number[0]!r}"
    if doubtful:
        raise Problem(f"{doubtful} could be thousands or a fraction. Save the numbers without thousands marks.")
    return "."


def _read_regular(block: str, layout: Layout, mark: str, zone: dt.tzinfo | None) -> Floats | None:
    """The block's points at once, or None if any row needs a closer look."""
    if mark == layout.delimiter:
        return None
    points = None if '"' in block else decimals.read(block, layout.delimiter, len(layout.header), layout.columns, mark)
    if points is None and mark == "." and layout.date_column is None:
        points = _load(block, layout, zone)
    if points is None:
        return None
    for values, scale, largest in zip(points.T, layout.scales, LARGEST, strict=True):
        values *= scale
        if not np.abs(values).max() <= largest:  # or NaN
            return None
    return points if np.array_equal(ids := points[:, cells.ID], ids.round()) else None


def _load(block: str, layout: Layout, zone: dt.tzinfo | None) -> Floats | None:
    """Rows with quotes, spaces, exponents or clock times, as programs write them."""
    if "#" in block or "E+" in block or not block.strip():  # comments, and what spreadsheets have shortened
        return None
    if block.count('"') % 2:
        return None
    lines = block.removesuffix("\n").split("\n")
    kinds = [("", "f8" if column in layout.columns else "U1") for column in range(len(layout.header))]
    clock: dict[int | str, Callable[[str], float]] = {
        layout.columns[cells.TIME]: lambda text: cells.clock_time(text, zone) / layout.scales[cells.TIME]
    }
    for converters in None, clock:
        with suppress(ValueError):
            rows = np.loadtxt(lines, kinds, None, layout.delimiter, converters, ndmin=1, quotechar='"')
            if len(rows) == len(lines):  # or a stray quote has swallowed some
                return np.column_stack([rows[f"f{column}"] for column in layout.columns])
    return None


def _read_cells(lines: Iterable[str], above: int, layout: Layout, mark: str, zone: dt.tzinfo | None) -> Floats:
    values = array("d")
    width = len(layout.header)
    wanted = list(enumerate(zip(layout.columns, layout.scales, strict=True)))
    date, time = layout.date_column, layout.columns[cells.TIME]
    for line, row in _rows(lines, layout.delimiter, above):
        if not "".join(row).strip() or _NO_DATA.match(row[0]) or row == layout.header:
            continue
        if "".join(row[width:]).strip():
            raise Problem(
                f"line {line}: there are {len(row)} values for {width} columns. "
                "If numbers have decimal commas, separate the columns with semicolons."
            )
        row += [""] * (width - len(row))
        if date is not None and cells.STOPWATCH.match(row[time]):
            row[time] = f"{row[date]} {row[time]}"
        for index, (column, scale) in wanted:
            try:
                values.append(cells.value(row[column], index, mark, zone, scale))
            except ValueError as error:
                raise Problem(f"line {line}, column {layout.header[column].strip()!r}: {error}.") from None
    return np.frombuffer(values).reshape(-1, 4)
