"""Track files: CSV, XML and PeTrack text, each gzipped or not."""

import datetime as dt
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from installation.errors import Problem
from installation.files import check_writable, replacing
from installation.formats import petrack, xmlfile
from installation.formats.hints import LENGTHS, NO_HINTS, TableHints
from installation.formats.plausibility import check_plausible, without_strays
from installation.formats.points import MAX_BYTES, MAX_ROWS, in_order, spelt, tracks_of
from installation.model import Floats, Track
from installation.progress import progress


def _write_csv(tracks: Iterable[Track]) -> Iterator[str]:
    yield "track_id,t,x,y\n"
    for track in tracks:
        yield spelt(f"{track.id},%s,%s,%s\n", track.t, track.xy)


WRITERS: dict[str, Callable[[Sequence[Track]], Iterable[str]]] = {
    ".csv": _write_csv,
    ".xml": xmlfile.write,
    ".txt": petrack.write,
}
GZIP_MAGIC = b"\x1f\x8b"
LONGEST_ROW = 1 << 16  # bytes


def is_track_file(path: Path) -> bool:
    return _kind(path) in (*WRITERS, ".tsv", ".traj", ".pp") and not path.is_dir()


def read_tracks(path: Path, zone: dt.tzinfo | None = None, hints: TableHints = NO_HINTS) -> list[Track]:
    """The file's tracks, by id. ISO times without an offset are in `zone`, by default the machine's."""
    try:
        points = in_order(_points(path, zone, hints))
        check_plausible(points, hints)
        return tracks_of(without_strays(points))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(f"{path} is a damaged or incomplete gzip file. Copy or export it again.") from None
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Problem as problem:
        raise Problem(f"{path}: {problem}") from None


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


def _content(path: Path, row_marks: bytes, most_rows: int) -> bytes:
    """The file's bytes, unpacked, given up as soon as they pass a limit. Each row has one of the `row_marks`."""
    content, rows = io.BytesIO(), 0
    size = path.stat().st_size
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
        while block := source.read(LONGEST_ROW):
            content.write(block)
            present = [mark for mark in row_marks if mark in block]
            rows += max((int(np.count_nonzero(np.frombuffer(block, np.uint8) == mark)) for mark in present), default=0)
            if max(size, content.tell()) > MAX_BYTES or rows > most_rows:
                raise Problem(f"it is over the limit of {MAX_ROWS:,} rows or {MAX_BYTES / 1e9:g} GB. Split it by day.")
            if not present and len(block) == LONGEST_ROW:
                raise Problem(f"it has a line or tag over the limit of {LONGEST_ROW:,} bytes, so it is no track file.")
    if not content.tell():
        raise Problem("the file is empty. A track file has at least the header track_id,t,x,y.")
    return content.getvalue()


def _points(path: Path, zone: dt.tzinfo | None, hints: TableHints) -> Floats:
    if _kind(path) == ".xml":
        points = xmlfile.read(_content(path, b"<", 2 * MAX_ROWS), zone)  # a point may have a closing tag
        return points * (1, 1, *[LENGTHS[hints.unit]] * 2) if hints.unit else points
    from installation.formats import table  # Arrow is slow to import, and the wall seldom needs it

    return table.read(_content(path, b"\n\r", MAX_ROWS), hints, zone)
