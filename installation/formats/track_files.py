"""Track files: CSV, XML and PeTrack text, each gzipped or not."""

import datetime as dt
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from installation.errors import Problem
from installation.files import check_writable, replacing
from installation.formats import petrack, table, xmlfile
from installation.formats.points import MAX_BYTES, MAX_ROWS, in_order, repeats, tracks_of
from installation.model import Floats, Track
from installation.progress import progress

WRITERS: dict[str, Callable[[Sequence[Track]], Iterable[str]]] = {
    ".csv": table.write,
    ".xml": xmlfile.write,
    ".txt": petrack.write,
}
GZIP_MAGIC = b"\x1f\x8b"
# Two sightings of one person at one time lie within a stride or two.
SAME_PLACE = 2.0
SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
SHORTEST_STEP = 0.0005  # no camera here is faster; as a fraction of a day it is 43 s


def is_track_file(path: Path) -> bool:
    return _kind(path) in (*WRITERS, ".tsv") and not path.is_dir()


def read_tracks(path: Path, zone: dt.tzinfo | None = None) -> list[Track]:
    """The file's tracks, by id. ISO times without an offset are in `zone`, by default the machine's."""
    try:
        points = in_order(_parse(_content(path), _kind(path), zone))
        _refuse_coarse_times(points)
        _refuse_spreadsheet_dates(points)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(f"{path} is a damaged or incomplete gzip file. Copy or export it again.") from None
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Problem as problem:
        raise Problem(f"{path}: {problem}") from None
    return tracks_of(points)


def check_output(path: Path) -> None:
    """Refuse a name that `write_tracks` would refuse, before long work begins."""
    if _kind(path) not in WRITERS:
        raise Problem(f"Cannot write tracks to {path}. End the name with .csv, .xml or .txt (PeTrack), or add .gz.")
    check_writable(path)


def write_tracks(tracks: Iterable[Track], path: Path) -> None:
    """Write the format that the suffix names, whole or not at all."""
    check_output(path)
    ordered = sorted(tracks, key=lambda track: track.id)
    opened = partial(gzip.open, compresslevel=4) if path.suffix.lower() == ".gz" else open
    with replacing(path) as draft, opened(draft, "wb") as file:
        for text in progress(WRITERS[_kind(path)](ordered), "Writing tracks", len(ordered)):
            file.write(text.encode())


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _content(path: Path) -> io.BytesIO:
    """The file's bytes, unpacked, given up as soon as they pass a limit."""
    content, lines = io.BytesIO(), 0
    size = path.stat().st_size
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
        while block := source.read(1 << 20):
            content.write(block)
            lines += max(int(np.count_nonzero(np.frombuffer(block, np.uint8) == end)) for end in b"\n\r")
            if max(size, content.tell()) > MAX_BYTES or lines > MAX_ROWS:
                raise Problem(f"it is over the limit of {MAX_ROWS:,} rows or {MAX_BYTES / 1e9:g} GB. Split it by day.")
    if not content.tell():
        raise Problem("the file is empty. A track file has at least the header track_id,t,x,y.")
    content.seek(0)
    return content


def _parse(content: io.BytesIO, kind: str, zone: dt.tzinfo | None) -> Floats:
    if kind == ".xml":
        return xmlfile.read(content, zone)
    # Only ASCII matters in a track table, so a title or a note may be in any code page.
    text = io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace")
    head = list(islice(text, table.HEAD_LINES))
    if head and "\0" in head[0]:
        raise Problem("it is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'.")
    try:
        layout = table.find_layout(head)
    except Problem:
        if petrack.recognises(head):
            return petrack.read(text, head)
        raise
    return table.read(text, layout, zone)


def _refuse_coarse_times(points: Floats) -> None:
    """A spreadsheet may round Unix times to 1.79906E+09, which would shrink every track to one point."""
    again = repeats(points)
    if not len(again):
        return
    begins = np.append(True, np.diff(again) > 1)
    first = (again[begins] - 1)[begins.cumsum() - 1]
    apart = again[np.hypot(*(points[again, 2:] - points[first, 2:]).T) > SAME_PLACE]
    if len(apart) > len(points) / 10:
        raise Problem(
            f"many tracks are in several places at one time, such as track {points[apart[0], 0]:.0f} at "
            f"{points[apart[0], 1]:.15g} s. Save the times with all their digits, and give each walk its own id."
        )


def _refuse_spreadsheet_dates(points: Floats) -> None:
    """A date cell without its format is a count of days, such as 46391.41667."""
    t = points[:, 1]
    if len(t) and SPREADSHEET_DAYS[0] < t.min() and t.max() < SPREADSHEET_DAYS[1]:
        steps = np.diff(t)[np.diff(points[:, 0]) == 0]
        if steps.any() and np.median(steps[steps > 0]) < SHORTEST_STEP:
            raise Problem(f"times such as {t[0]:.15g} look like days. Save them as seconds, or as 2027-01-04T10:00:00.")
