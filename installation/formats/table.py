"""Track tables: CSV and PeTrack text, as programs write them and as spreadsheets save them. Arrow parses them."""

import datetime as dt
import io
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from installation.errors import Problem
from installation.formats import cells
from installation.formats.cells import ID, TIME, X, Y
from installation.formats.header import HEAD_LINES, SPACES, Layout, find_layout, split
from installation.formats.hints import TableHints
from installation.formats.plausibility import refuse_midnight
from installation.formats.points import LARGEST
from installation.model import Flags, Floats

BLOCK_BYTES = 1 << 23  # a usual day is one block
WIDEST = 500  # metres; on a floor that is no wider, 14.647 m has a fraction, but 14.647 mm may mean thousands
# A row of totals, or a comment; a spreadsheet's error such as #REF! is neither.
_NO_DATA = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|#+$)|(?i:(grand )?totals?|sum|average|mean):?$")


def read(content: bytes, hints: TableHints, zone: dt.tzinfo | None) -> Floats:
    """The table's points in seconds and metres, without the lost ones."""
    # Only ASCII matters in a track table, so a title or a note may be in any code page.
    head = list(islice(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace"), HEAD_LINES))
    if any("\0" in line for line in head[:1]):
        raise Problem("it is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'.")
    layout = find_layout(head, hints)
    if layout.header_lines >= len(head) < HEAD_LINES:
        return np.empty((0, 4))
    rows = [split(line, layout.delimiter) for line in head[layout.header_lines :]]
    table = _TableBody(_tidied(content, layout), layout, rows, zone)
    points = table.plain_numbers()
    if points is None:
        points = table.cell_by_cell()
        if b":" in content and not layout.fps:
            refuse_midnight(points)
    if (lost := np.isnan(points[:, X] + points[:, Y])).any():
        points = points[~lost]
    if layout.fps:
        points[:, TIME] = points[:, TIME] / layout.fps + layout.start
        if (np.abs(points[:, TIME]) > LARGEST[TIME]).any():
            raise Problem("its frames lie too far in the future. Check the frame rate and the start.")
    return points


class _TableBody:
    def __init__(self, body: memoryview, layout: Layout, first_rows: list[list[str]], zone: dt.tzinfo | None) -> None:
        self._body, self._layout, self._zone = body, layout, zone
        self._mark = _decimal_mark(first_rows, layout)
        self._width = len(layout.header)
        if layout.fps and layout.delimiter == SPACES:  # PeTrack's header need not name, or have, all its columns
            full = (len(row) for row in first_rows if len(row) > max(layout.columns) and row[0][0] != "#")
            self._width = next(full, self._width)

    def plain_numbers(self) -> Floats | None:
        """The points, if every cell is a number in range, as in nearly every file that a program writes."""
        layout = self._layout
        if self._mark == layout.delimiter or layout.date_column is not None:
            return None
        try:
            table = self._parse(self._body, pa.float64(), layout.columns, None)
        except pa.ArrowInvalid:
            return None
        points = np.empty((len(table), 4), order="F")  # all that follows works on whole columns
        for values, column, scale in zip(points.T, table.columns, layout.scales, strict=True):
            for block, start in zip(column.chunks, accumulate(map(len, column.chunks), initial=0), strict=False):
                np.multiply(np.from_dlpack(block), scale, out=values[start : start + len(block)])
        shortened = (points[:, ID] >= cells.SHORTENED_IDS).any() and re.search(rb"E\+", self._body)
        return None if shortened or _doubtful(points).any() else points

    def cell_by_cell(self) -> Floats:
        """The points of a table as people save it. Arrow still reads the plain cells; `cells` reads the others."""
        import pyarrow.compute as pc  # slow to import

        layout = self._layout
        ragged: dict[int, str] = {}
        body = memoryview(str(self._body, "utf-8", "replace").encode())  # Arrow hands over ragged rows as text
        shown = sorted({0, *layout.columns, layout.date_column or 0})
        table = self._parse(body, pa.string(), shown, ragged)
        points = np.empty((len(table), 4), order="F")
        filled = np.zeros(len(table), bool)
        plain = rf"^ *-?\d{{1,15}}(\{self._mark}\d+)? *$"
        for values, column, scale in zip(points.T, layout.columns, layout.scales, strict=True):
            texts = table[str(column)]
            numerals = pc.if_else(pc.match_substring_regex(texts, plain), texts, "inf")
            numbers = pc.replace_substring(pc.ascii_trim_whitespace(numerals), ",", ".").cast(pa.float64())
            values[:] = _as_array(numbers) * scale
            filled |= _as_array(pc.binary_length(texts)) > 0
        doubtful = _doubtful(points) | _as_array(pc.starts_with(table["0"], "#").cast(pa.int8())).astype(bool)
        lines = np.delete(np.arange(1, len(table) + len(ragged) + 1), np.array(list(ragged), int) - 1)

        def unread_rows() -> Iterator[tuple[int, list[str]]]:
            unread = np.flatnonzero(doubtful & filled)
            for batch in np.array_split(unread, len(unread) // 10_000 + 1):
                columns = {int(name): texts for name, texts in table.take(batch).to_pydict().items()}
                for index, line in enumerate(lines[batch].tolist()):
                    row = [""] * self._width
                    for column, texts in columns.items():
                        row[column] = texts[index]
                    yield line, row
            for line, text in ragged.items():
                yield line, split(text, layout.delimiter)

        others = np.fromiter(self._points_in(unread_rows()), (float, 4))
        return np.concatenate([points[~doubtful], others])

    def _parse(
        self, body: memoryview, kind: pa.DataType, columns: Iterable[int], ragged: dict[int, str] | None
    ) -> pa.Table:
        """These columns. Rows of another length go into `ragged` by their number; without it they are an error."""

        def set_aside(row: csv.InvalidRow) -> str:
            assert ragged is not None
            ragged[row.number] = row.text
            return "skip"

        names = [str(column) for column in columns]
        return csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES, column_names=list(map(str, range(self._width)))),
            csv.ParseOptions(
                delimiter=self._layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=ragged is None,
                invalid_row_handler=None if ragged is None else set_aside,
            ),
            csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, kind), decimal_point=self._mark, null_values=[]
            ),
        )

    def _points_in(self, rows: Iterable[tuple[int, list[str]]]) -> Iterator[list[float]]:
        layout, date = self._layout, self._layout.date_column
        _, time, x, y = layout.columns
        for number, row in rows:
            line = layout.header_lines + number
            if not "".join(row).strip() or _NO_DATA.match(row[0].strip()):
                continue
            if "".join(row[self._width :]).strip():
                raise Problem(
                    f"line {line}: there are {len(row)} values for {self._width} columns. "
                    "If numbers have decimal commas, separate the columns with semicolons."
                )
            cut_short = len(row) <= max(x, y)
            row = [cell.strip() for cell in row] + [""] * (self._width - len(row))
            repeats_header = all(row[column] == layout.header[column].strip() for column in layout.columns)
            if repeats_header or cells.LOST & {row[x].lower(), row[y].lower()} or not (row[x] or row[y] or cut_short):
                continue
            if date is not None and cells.STOPWATCH.match(row[time]):
                row[time] = f"{row[date]} {row[time]}"
            point = []
            for role, (column, scale) in enumerate(zip(layout.columns, layout.scales, strict=True)):
                try:
                    point.append(cells.value(row[column], role, self._mark, self._zone, scale))
                except ValueError as error:
                    raise Problem(f"line {line}, column {layout.header[column].strip()!r}: {error}.") from None
            yield point


def _tidied(content: bytes, layout: Layout) -> memoryview:
    """What stands below the header, with one delimiter between cells and sound quotes."""
    above = re.match(rb"(?:[^\r\n]*(?:\r\n?|\n)){0,%d}" % layout.header_lines, content)
    assert above
    body = memoryview(content)[above.end() :]
    if layout.delimiter == SPACES:
        spaced = content[above.end() :].replace(b"\t", b" ")
        while b"  " in spaced:
            spaced = spaced.replace(b"  ", b" ")
        for end in b"\n", b"\r":
            spaced = spaced.replace(b" " + end, end).replace(end + b" ", end)
        body = memoryview(spaced.strip(b" "))
    if content.find(b'"', above.end()) >= 0:  # Arrow would let a stray quote swallow the rows below it
        between = re.escape(layout.delimiter.encode())
        quoted = re.sub(rb'(%s) +"' % between, rb'\1"', body)
        cell = rb'(?<![^%b\r\n])"(?:[^"]++|"")*+"(?![^%b\r\n])' % (between, between)
        sound = re.match(rb'(?:[^"]++|%b|(?<=[^%b\r\n])")*+' % (cell, between), quoted)
        if sound and sound.end() < len(quoted):
            line = layout.header_lines + quoted.count(b"\n", 0, sound.end()) + 1
            raise Problem(f"line {line}: a quote is out of place, here or below. Remove it.")
        body = memoryview(quoted)
    return body


def _decimal_mark(rows: list[list[str]], layout: Layout) -> str:
    """Positions show the mark best: they are seldom whole, and only small units run into thousands."""
    doubtful = None
    for role in Y, X, TIME:
        column, scale = layout.columns[role], layout.scales[role]
        for row in rows:
            if column < len(row) and (number := re.fullmatch(r"([^:]*)([.,])\d+", row[column][:40].strip())):
                if not cells.THOUSAND_OR_FRACTION.fullmatch(number[0]) or abs(int(number[1])) * 1000 * scale > WIDEST:
                    return number[2]
                doubtful = doubtful or f"column {layout.header[column].strip()!r}: {number[0]!r}"
    if doubtful:
        raise Problem(f"{doubtful} could be thousands or a fraction. Save the numbers without thousands marks.")
    return "."


def _doubtful(points: Floats) -> Flags:
    """The rows that need a closer look. A lost position does not."""
    ids, t, x, y = points.T
    too_large = (np.abs(ids) > LARGEST[ID]) | (np.abs(x) > LARGEST[X]) | (np.abs(y) > LARGEST[Y])
    return (ids != np.trunc(ids)) | ~(np.abs(t) <= LARGEST[TIME]) | too_large


def _as_array(column: pa.ChunkedArray) -> Floats:
    """`to_numpy` would import pandas where it is installed."""
    return np.asarray(np.from_dlpack(column.combine_chunks()), float)
