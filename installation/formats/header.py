"""Where a table keeps its ids, times and positions, and in which units: by its header, its notes and the user."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from installation.errors import Problem
from installation.formats.cells import ID, TIME, X, Y
from installation.formats.hints import LENGTHS, RATES, TableHints

HEAD_LINES = 100  # how far down a header may stand
SPACES = " "  # as a delimiter, any run of white space
DELIMITERS = (",", ";", "\t", "|", SPACES)
FRAME_NAMES = ("frame", "fr", "frameid", "framenumber")
# The names of each column without case or punctuation, best first.
NAMES = (
    ("trackid", "track", "personid", "pedestrianid", "trajectoryid", "pedid", "id"),
    ("t", "time", "timestamp", "datetime", *FRAME_NAMES),
    ("x", "posx", "positionx"),
    ("y", "posy", "positiony"),
)
DURATIONS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001}
_WITH_UNIT = re.compile(r"(.*?)(?:[(\[/](.*?)[)\]]?|[_ ](?:in )?(m|met(?:re|er)s|cm|mm|px|s|sec|seconds|ms))?")
_LENGTH = "|".join(LENGTHS)
_NAME_THEM = "Name the columns for id, time, x and y with --columns, as in --columns id,frame,x,y."


@dataclass(frozen=True)
class Layout:
    header_lines: int
    delimiter: str
    header: list[str]
    columns: tuple[int, ...]  # of the id, the time, x and y
    scales: tuple[float, ...] = (1, 1, 1, 1)  # to seconds and metres
    fps: float | None = None  # if times are frame numbers
    start: float = 0.0  # the time of frame 0

    @property
    def date_column(self) -> int | None:
        """Where times of day find their date."""
        names = _names(self.header)
        return names.index("date") if "date" in names else None


def find_layout(head: list[str], hints: TableHints) -> Layout:
    """The layout of the table that begins with the lines `head`."""
    layout = _as_given(head, hints.columns) if hints.columns else _by_header(head)
    units = [_name_and_unit(layout.header[column])[1] for column in layout.columns]
    if own_row := _row_of_units(head, layout):
        units = [beside or under for beside, under in zip(units, own_row, strict=True)]
        layout = replace(layout, header_lines=layout.header_lines + 1)
    for column, unit, known in zip(layout.columns, units, ({}, DURATIONS, LENGTHS, LENGTHS), strict=True):
        if unit and unit not in known:
            name = layout.header[column].strip()
            raise Problem(f"column {name!r}: the unit is unknown. Give times in seconds and positions in metres.")
    notes = "".join(line[:200].lower().rstrip() + "\n" for line in head[: layout.header_lines])
    clock = _names(layout.header)[layout.columns[TIME]]
    if clock in FRAME_NAMES or (hints.fps and clock not in NAMES[TIME] and not units[TIME]):
        layout = replace(layout, fps=_frame_rate(notes, hints), start=_start(notes))
    elif hints.fps and _counts_in_whole_numbers(head, layout):
        raise Problem(
            f"column {clock!r} names a time, but --fps is for frames. "
            "Leave --fps out, or say which column counts frames, as in --columns id,frame,x,y."
        )
    noted = units[X] or units[Y] or _noted_unit(notes, hints)
    x, y = (_scale(unit or noted, hints) for unit in (units[X], units[Y]))
    return replace(layout, scales=(1, DURATIONS.get(units[TIME], 1), x, y))


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == SPACES:
        return line.split()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _by_header(head: list[str]) -> Layout:
    nearest: tuple[int, list[str]] = (0, [])
    for layout in _possible_headers(head):
        names = _names(layout.header)
        found = [next((name for name in choices if name in names), None) for choices in NAMES]
        missing = [column for column, name in zip(("track_id", "t", "x", "y"), found, strict=True) if not name]
        if not missing:
            if twice := next((name for name in found if name and names.count(name) > 1), None):
                raise Problem(f"line {layout.header_lines}: two columns are called {twice!r}. Rename or delete one.")
            return replace(layout, columns=tuple(names.index(name) for name in found if name))
        if len(missing) < (len(nearest[1]) or 4):
            nearest = layout.header_lines, missing
    if any(re.match(r"\s*#\s*frame ?rate", line, re.IGNORECASE) for line in head) and len(nearest[1]) in (0, 3):
        return _by_position(head, ("id", "frame", "x", "y"))  # PeTrack's order
    lack = f"line {nearest[0]}: the header lacks {' and '.join(nearest[1])}" if nearest[0] else "no header was found"
    raise Problem(f"{lack}. {_NAME_THEM}")


def _possible_headers(head: list[str]) -> Iterator[Layout]:
    for number, line in enumerate(head, 1):
        bare = re.sub(r"^\s*(#+|\$\w+:)", "", line)  # a header may be a comment, or follow its table's name
        for delimiter in DELIMITERS if re.search("[A-Za-z]", bare) else ():
            yield Layout(number, delimiter, split(bare, delimiter), ())


def _as_given(head: list[str], given: Sequence[str]) -> Layout:
    """Four names from the file's own header, or else what each column holds, from left to right."""
    wanted = _names([name.rpartition(":")[2] for name in given])
    for layout in _possible_headers(head) if len(set(wanted)) == len(wanted) == 4 else ():
        if set(wanted) <= set(names := _names(layout.header)):
            known = {role: name for name in wanted for role, choices in enumerate(NAMES) if name in choices}
            others = (name for name in wanted if name not in known.values())
            return replace(layout, columns=tuple(names.index(known.get(role) or next(others)) for role in range(4)))
    return _by_position(head, given)


def _by_position(head: list[str], given: Sequence[str]) -> Layout:
    names = _names(given)
    columns = tuple(names.index(name) for choices in NAMES for name in [each for each in choices if each in names][:1])
    if len(columns) < 4:
        raise Problem(
            f"--columns {','.join(given)} does not fit. Give four of the header's names, for id, time, x and y. "
            "Or say what each column holds, from the left, with - for one to skip: id, t or frame, x and y."
        )
    for above, line in enumerate(head):
        # A comma comes last, since with any other delimiter it may be a decimal mark.
        for delimiter in ";", "\t", "|", ",", SPACES:
            row = split(line, delimiter)
            if len(row) >= len(names) and all(_is_numeral(row[columns[role]]) for role in (ID, X, Y)):
                header = [*given, *[""] * (len(row) - len(given))]
                for own in _possible_headers(head[:above][-1:]):
                    if own.delimiter == delimiter and len(own.header) == len(header):
                        header = list(map(_with_unit_of, header, own.header))
                return Layout(above, delimiter, header, columns)
    raise Problem(f"no row has numbers in the columns {','.join(given)}. {_NAME_THEM}")


def _is_numeral(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?|nan", cell.strip().lower()))


def _with_unit_of(name: str, own_name: str) -> str:
    unit = _name_and_unit(own_name)[1]
    return f"{name} ({unit})" if unit and not _name_and_unit(name)[1] else name


def _names(header: Sequence[str]) -> list[str]:
    return [_name_and_unit(cell)[0] for cell in header]


def _name_and_unit(cell: str) -> tuple[str, str]:
    parts = _WITH_UNIT.fullmatch(" ".join(cell[:60].lower().split()))
    assert parts
    return re.sub(r"[\W_]", "", parts[1]), (parts[2] or parts[3] or "").strip()


def _row_of_units(head: list[str], layout: Layout) -> list[str] | None:
    below = split("".join(head[layout.header_lines :][:1]), layout.delimiter)
    units = [below[column].strip(" -()[]").lower() if column < len(below) else "" for column in layout.columns]
    return units if set(units) <= {"", *DURATIONS, *LENGTHS} else None


def _counts_in_whole_numbers(head: list[str], layout: Layout) -> bool:
    rows = (split(line, layout.delimiter) for line in head[layout.header_lines :])
    return all(cell.strip().isdecimal() for row in rows for cell in row[layout.columns[TIME] :][:1])


def _noted_unit(notes: str, hints: TableHints) -> str:
    """A note about positions counts. One about, say, heights does not."""
    about_positions = (
        rf"\b(?:x|y|xy|coordinates?|positions?|units?)\b(?:(?!height|\bz\b).)*?(?<!\d )\b({_LENGTH})\b(?!/s)"
    )
    if found := re.search(about_positions, notes):
        return found[1]
    if _noted("frame ?rate", notes) and not hints.unit:  # PeTrack writes metres or centimetres, by its version
        if not (found := re.search(rf"\bin ({_LENGTH})\b", notes)):
            raise Problem("the unit is missing. Give it with --unit, or with a line like '# id frame x/m y/m z/m'.")
        return found[1]
    return ""


def _scale(stated: str, hints: TableHints) -> float:
    if stated and hints.unit and LENGTHS[stated] != LENGTHS[hints.unit]:
        raise Problem(f"it gives its positions in {stated}, not in {hints.unit}. Leave out --unit, or mend the file.")
    return LENGTHS[stated or hints.unit or "m"]


def _frame_rate(notes: str, hints: TableHints) -> float:
    stated = _noted("(?:frame ?rate|fps)", notes)
    if stated and hints.fps and stated != hints.fps:
        raise Problem(f"it gives its frame rate as {stated:g}, not {hints.fps:g}. Leave out --fps, or mend the file.")
    if not (rate := stated or hints.fps) or not RATES[0] <= rate <= RATES[1]:
        raise Problem(
            "it counts frames, and the frame rate is missing or unusable. Give it with --fps, as in --fps 25."
        )
    return rate


def _start(notes: str) -> float:
    start = _noted("start", notes)
    if start is None and re.search(r"#\s*start\s*[:=]", notes):
        raise Problem("the start is not in seconds. Write it like '# start: 1799056800 s', or delete the line.")
    return start or 0.0


def _noted(name: str, notes: str) -> float | None:
    found = re.search(rf"#\s*{name}\s*[:=]?\s*(-?\d+(?:[.,]\d+)?)\s*(?:fps|hz|s)?\s*$", notes, re.MULTILINE)
    return float(found[1].replace(",", ".")) if found else None
