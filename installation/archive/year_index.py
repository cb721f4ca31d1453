"""A year's colours in one small file, since opening 365 stores takes longer than a page may.

The stores stay the truth: an entry counts only while its store is closed and unchanged.
"""

import datetime as dt
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from installation.archive.store import log_of
from installation.errors import Problem
from installation.files import replacing
from installation.model import DayStyle

StampedStyle = tuple[str, DayStyle]


def styles(
    index: Path, stores: Mapping[dt.date, Path], look_up: Callable[[dt.date], DayStyle | None]
) -> dict[dt.date, DayStyle]:
    """The styles in `stores`. Those that the index lacks are looked up, and added if the disk allows."""
    entries, found, mended = _read(index), {}, False
    for date, path in stores.items():
        stamp = _stamp(path)
        if date in entries and entries[date][0] == stamp:
            found[date] = entries[date][1]
        elif style := look_up(date):
            found[date] = style
            if stamp:
                entries[date], mended = (stamp, style), True
    if mended:
        rows = {str(date): [stamp, *astuple(style)[1:]] for date, (stamp, style) in entries.items()}
        with suppress(OSError, Problem), replacing(index) as draft:
            draft.write_text(json.dumps(rows))
    return found


def _stamp(path: Path) -> str | None:
    with suppress(OSError):
        if not log_of(path).exists():
            status = path.stat()
            return f"{status.st_size} {status.st_mtime_ns}"
    return None


def _read(index: Path) -> dict[dt.date, StampedStyle]:
    try:
        rows = {dt.date.fromisoformat(date): row for date, row in json.loads(index.read_bytes()).items()}
        return {date: (stamp, DayStyle(date, *style)) for date, (stamp, *style) in rows.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
