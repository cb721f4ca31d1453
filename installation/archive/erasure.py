"""Removing a track for good. Its mark stays, so that it goes again if an old copy of the day ever brings it back."""

import datetime as dt
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from installation.archive import moderation, recovery, store
from installation.archive.folder import Archive
from installation.archive.writer import write_whole


def erase(archive: Archive, date: dt.date, track_id: int) -> None:
    """A running wall that holds the track in memory sees the mark, and drops it too."""
    if not ((heading := archive.heading(date)) and heading.expired):  # then only its pictures still show the track
        archive.withdraw(date, track_id)
    archive.decide(date, [moderation.erasure(track_id)])
    purge(archive, date)
    archive.write_note("models", None)  # so that they are learnt again, without it


def purge(archive: Archive, date: dt.date) -> None:
    """Write each of the day's stores anew that holds an erased track, also those that were set aside."""
    if erased := archive.moderation(date).erased:
        with moderation.lock(archive.day_folder(date)):
            for path in sorted(archive.day_folder(date).glob("*.sqlite")):
                _purge_store(path, erased)


def remove_store(path: Path) -> None:
    for file in store.files_of(path):
        with suppress(FileNotFoundError):
            file.unlink()


def _purge_store(path: Path, erased: Set[int]) -> None:
    """The unreadable part of a damaged store could hold the track, so only the readable part is kept."""
    contents, damage = recovery.salvage(path)
    if contents:
        held = {*contents.verdicts, *contents.all_points()[:, 0].astype(int).tolist()}
        if damage or held & erased:
            contents.revision += 1
            write_whole(path, contents.without(erased))
    elif damage:
        remove_store(path)
