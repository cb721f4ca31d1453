"""Reading a store whatever state it is in, and setting a damaged one aside."""

import datetime as dt
from contextlib import suppress
from itertools import count
from pathlib import Path

from installation.archive import moderation, store
from installation.archive.contents import IDS_PER_STORE, Contents
from installation.archive.folder import Archive
from installation.archive.writer import write_whole
from installation.errors import Problem


def salvage(path: Path) -> tuple[Contents | None, store.Damaged | None]:
    """What the store holds, as far as it can be read, and the damage if it has any. Passing trouble is raised."""
    try:
        with store.reading(path) as stored:
            if stored:
                stored.check()
            return stored.contents() if stored else None, None
    except store.Damaged as damage:
        with suppress(store.Damaged), store.reading(path) as stored:
            return stored.remains(path) if stored else None, damage
        return None, damage


def set_aside(path: Path, reason: str) -> Path:
    """Rename a store to `REASON-1.sqlite`, or the next number that is free."""
    names = (path.with_name(f"{reason}-{number}.sqlite") for number in count(1))
    aside = next(name for name in names if not name.exists())
    for old, new in reversed(list(zip(store.files_of(path), store.files_of(aside), strict=True))):
        with suppress(FileNotFoundError):  # the store goes last, so that a new one never meets an old log
            old.rename(new)
    return aside


def set_damaged_aside(path: Path, damage: store.Damaged, remains: Contents | None) -> str:
    """Returns what a technician should be told."""
    aside = set_aside(path, "damaged")
    outcome = "what could be read is back in the day" if remains else "none of it could be read"
    return f"The file of {path.parent.name} is damaged ({damage.__cause__}). It is kept as {aside}, and {outcome}."


def mend(archive: Archive, date: dt.date) -> None:
    """Leave a day that is over as one sound file, after a crash or damage. Damage is then raised as a `Problem`."""
    path = archive.store_path(date)
    if path.exists() and not path.stat().st_size:  # SQLite takes that for a store yet to be created
        aside = set_aside(path, "damaged")
        raise Problem(f"The file of {date} is empty, and is kept as {aside}. Restore the day from a backup.")
    with moderation.lock(path.parent):
        contents, damage = salvage(path)
        complaint = damage and set_damaged_aside(path, damage, contents)
        if contents:
            contents.revision += bool(damage)
            write_whole(path, contents.settled())
    if complaint:
        raise Problem(complaint)


def ids_out_of_reach(day_folder: Path) -> int:
    """No lower than any id in the day's damaged stores."""
    with suppress(OSError):
        return IDS_PER_STORE * len(list(day_folder.glob("damaged-*.sqlite")))
    return 0
