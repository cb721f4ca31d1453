"""What curators decide about a day.

Each decision is a mark: an empty file in the day's folder, such as `withdrawn-17`. That needs no room on a full disk,
cannot be half written, and is read by listing the folder. Taking a decision back leaves a mark too, such as
`undo1-withdrawn-17`, and taking that back leaves `undo2-withdrawn-17`. The highest number counts. So when two copies of
a day meet, as after restoring a backup, their marks are simply put together, and the later decision holds.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path

from installation.model import Moderation, Span

PUBLISHED = "published"
TIME = r"-?\d+(?:\.\d+)?(?:e-\d+)?"
DECISION = re.compile(
    rf"withdrawn-(?P<track>-?\d+)(?:@(?P<start>{TIME})_(?P<end>{TIME}))?|erased-(?P<erased>-?\d+)"
    rf"|cleared-(?P<wipe>{TIME})|approved-(?P<drawer>-?\d+)-(?P<index>\d+)"
)
MARK = re.compile(rf"(?:undo(\d{{1,9}})-)?({DECISION.pattern})")

DecisionMarks = Mapping[str, int]  # how often each decision has been reversed; it stands if that number is even


def withdrawal(track_id: int, span: Span | None = None) -> str:
    return f"withdrawn-{track_id}" + (f"@{span[0]!r}_{span[1]!r}" if span else "")


def erasure(track_id: int) -> str:
    return f"erased-{track_id}"


def clearing(t: float) -> str:
    return f"cleared-{t!r}"


def approval(track_id: int, index: int) -> str:
    return f"approved-{track_id}-{index}"


def marks_in(day_folder: Path) -> DecisionMarks:
    try:
        return _marks(frozenset(os.listdir(day_folder)))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # then nothing of the day can be read
        return {}


def together(one: DecisionMarks, other: DecisionMarks) -> DecisionMarks:
    return {**one, **{decision: turns for decision, turns in other.items() if turns > one.get(decision, -1)}}


def standing(marks: DecisionMarks) -> frozenset[str]:
    return frozenset(decision for decision, turns in marks.items() if turns % 2 == 0)


def outcome(marks: DecisionMarks) -> Moderation:
    return _outcome(standing(marks))


def decide(day_folder: Path, decisions: Iterable[str], stand: bool = True) -> None:
    """Make these decisions stand, or take them back. One that is so already is left alone."""
    with lock(day_folder):
        marks = marks_in(day_folder)
        now = standing(marks)
        _leave(day_folder, marks, {each: marks.get(each, -1) + 1 for each in decisions if (each in now) != stand})


def adopt(day_folder: Path, others: DecisionMarks) -> None:
    """Add the marks of another copy of the day."""
    if together(marks := marks_in(day_folder), others) != marks:
        day_folder.mkdir(parents=True, exist_ok=True)
        with lock(day_folder):
            _leave(day_folder, marks_in(day_folder), others)


def lock(day_folder: Path) -> AbstractContextManager[object]:
    """Keep other threads and processes from changing the day's marks or its published files."""
    from filelock import FileLock  # slow to import, and readers do without it

    return FileLock(day_folder.parent / ".lock", mode=0o666, poll_interval=0.005, preserve_lock_file=True)


def _leave(day_folder: Path, old: DecisionMarks, new: DecisionMarks) -> None:
    """Published files go first, so that none outlives the decision even if the power fails in between."""
    news = {decision: turns for decision, turns in new.items() if turns > old.get(decision, -1)}
    before, after = outcome(old), outcome({**old, **news})
    if (before.withdrawn, before.clears) != (after.withdrawn, after.clears):
        with suppress(FileNotFoundError):
            shutil.rmtree(day_folder / PUBLISHED)
    for decision, turns in news.items():
        (day_folder / _file_name(decision, turns)).touch()
        if decision in old:
            (day_folder / _file_name(decision, old[decision])).unlink(missing_ok=True)
    folder = os.open(day_folder, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _file_name(decision: str, turns: int) -> str:
    return f"undo{turns}-{decision}" if turns else decision


@lru_cache(maxsize=8)  # the wall asks several times a second, and a withdrawn afternoon has thousands of marks
def _marks(names: frozenset[str]) -> DecisionMarks:
    return dict(sorted((mark[2], int(mark[1] or 0)) for name in names if (mark := MARK.fullmatch(name))))


@lru_cache(maxsize=8)
def _outcome(decisions: frozenset[str]) -> Moderation:
    found = [match for decision in decisions if (match := DECISION.fullmatch(decision))]
    erased = frozenset(int(each["erased"]) for each in found if each["erased"])
    return Moderation(
        withdrawn=erased.union(int(each["track"]) for each in found if each["track"]),
        clears=tuple(sorted(float(each["wipe"]) for each in found if each["wipe"])),
        spans=tuple(sorted({(float(each["start"]), float(each["end"])) for each in found if each["start"]})),
        erased=erased,
        approved=frozenset((int(each["drawer"]), int(each["index"])) for each in found if each["drawer"]),
    )
