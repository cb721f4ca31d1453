"""What curators take off a day's wall.

Each decision is an empty file in the day's folder, such as `withdrawn-17`. That needs no room on a full disk, cannot
be half written, and is read by listing the folder.
"""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from installation.model import Moderation

PUBLISHED = "published"
MARK = re.compile(r"withdrawn-(-?\d+)|cleared-(-?\d+(?:\.\d+)?(?:e-\d+)?)")


def withdrawal(track_id: int) -> str:
    return f"withdrawn-{track_id}"


def clearing(t: float) -> str:
    return f"cleared-{t!r}"


def names(decided: Moderation) -> set[str]:
    return {*map(withdrawal, decided.withdrawn), *map(clearing, decided.clears)}


def read(day_folder: Path) -> Moderation:
    try:
        marks = [mark for name in os.listdir(day_folder) if (mark := MARK.fullmatch(name))]  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # then nothing of the day can be read
        return Moderation()
    withdrawn = frozenset(int(mark[1]) for mark in marks if mark[1])
    return Moderation(withdrawn, tuple(sorted(float(mark[2]) for mark in marks if mark[2])))


def set_mark(day_folder: Path, name: str, present: bool) -> None:
    """Published files go first, so that none outlives the decision even if the power fails in between."""
    mark = day_folder / name
    with held(day_folder) as folder:
        if mark.exists() != present:
            with suppress(FileNotFoundError):
                shutil.rmtree(day_folder / PUBLISHED)
            mark.touch() if present else mark.unlink()
            os.fsync(folder)


@contextmanager
def held(day_folder: Path) -> Iterator[int]:
    """Keep other threads and processes from changing the day's moderation or its published files."""
    descriptor = os.open(day_folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)
