"""Removing a track for good. Its mark stays, so that it goes again if an old copy of the day ever brings it back."""

import datetime as dt
import shutil
from collections.abc import Set
from pathlib import Path

import numpy as np

from installation.archive import moderation, recovery, store
from installation.archive.contents import Contents
from installation.archive.folder import Archive
from installation.archive.published import WORKBENCH
from installation.archive.writer import write_whole


def erase(archive: Archive, date: dt.date, track_id: int, backup: Archive | None) -> None:
    """From the archive. A running wall that holds the track in memory sees the mark, and drops it too.

    The `backup` is only asked whether it has a track that the archive lacks.
    """
    heading = archive.heading(date)
    only_in_pictures = heading and heading.expired and track_id <= heading.highest_id
    stores = (path for each in filter(None, [archive, backup]) for path in _stores(each, date))
    if not (only_in_pictures or any(track_id in _ids_in(recovery.salvage(path)[0]) for path in stores)):
        archive.withdraw(date, track_id)  # which says what is wrong, unless the track still waits for the disk
    archive.decide(date, [moderation.erasure(track_id)])
    purge(archive, date)
    for unfinished in (archive.folder / WORKBENCH).glob(f"{date}-*"):  # a stop leaves half a film or download there
        shutil.rmtree(unfinished, ignore_errors=True)
    archive.write_note("models", None)  # so that they are learnt again, without it


def purge(archive: Archive, date: dt.date) -> None:
    """Write each of the day's stores anew that holds an erased track, also those that were set aside."""
    if erased := archive.moderation(date).erased:
        with moderation.lock(archive.day_folder(date)):
            for draft in archive.day_folder(date).glob(".draft-*"):
                draft.unlink(missing_ok=True)
            for path in _stores(archive, date):
                _purge_store(path, erased)


def _purge_store(path: Path, erased: Set[int]) -> None:
    """The unreadable part of a damaged store could hold the track, so only the readable part is kept."""
    contents, damage = recovery.salvage(path)
    if contents and (damage or _ids_in(contents) & erased):
        contents.revision += 1
        write_whole(path, contents.without(erased))
    elif damage:
        store.remove(path)


def _stores(archive: Archive, date: dt.date) -> list[Path]:
    return sorted(archive.day_folder(date).glob("[!.]*.sqlite"))


def _ids_in(contents: Contents | None) -> set[int]:
    return {*contents.verdicts, *map(int, np.unique(contents.all_points()[:, 0]))} if contents else set()
