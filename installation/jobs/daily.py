"""The work that follows each reset. What is due is worked out from the archive, so an interruption loses nothing."""

import datetime as dt
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from installation import clock
from installation.archive import recovery, retention, store
from installation.archive.backup import back_up, backup_of
from installation.archive.erasure import purge
from installation.archive.floors import may_share_coordinates
from installation.archive.folder import Archive
from installation.archive.published import WORKBENCH
from installation.config import ArchiveSettings, Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import Track

Chore = tuple[str, Callable[[], object]]  # what a technician would call it, and the job

PICTURES = (day_files.TILE, day_files.THUMBNAIL, day_files.WHOLE, day_files.STILL, day_files.FILM)
LEARNING, DELETING = "Learning the anomaly models", "Deleting what is past its time"
# Four weeks hold every weekday's habits; more tracks than this add memory, not knowledge.
LEARNING_DAYS, LEARNING_TRACKS = 28, 40_000
ABANDONED_SECONDS = 3600  # no file takes this long to make


def due(archive: Archive, site: Site, today: dt.date) -> list[Chore]:
    """In order: safety for the tracks, the latest day, the models, days missed in an outage, and deletions."""
    settings, dates = site.archive, list(archive.dates_before(today))
    recent = [date for date in dates if (today - date).days <= settings.keep_pictures_days]
    backup: list[Chore] = []
    if settings.backup:
        backup.append(("The backup", partial(back_up, archive, settings.backup, dates, PICTURES)))
    chores: list[Chore] = [("Tidying the archive", partial(_tidy, archive, today))]
    unclosed = [date for date in dates if _needs_closing(archive, date)]
    chores += [(f"Closing {date}", partial(recovery.mend, archive, date)) for date in unclosed]
    chores += [*backup, *_publishing(archive, site, recent[:1])]
    if dates and (archive.note("models") != str(dates[0]) or not archive.models_path.exists()):
        chores.append((LEARNING, partial(_learn, archive, today, dates[:LEARNING_DAYS])))
    deleting: Chore = DELETING, partial(_retain, archive, settings, today)
    return [*chores, *_publishing(archive, site, recent[1:]), *backup, deleting]


def _publishing(archive: Archive, site: Site, dates: list[dt.date]) -> Iterator[Chore]:
    for date in dates:
        heading = archive.heading(date)
        if heading and heading.last_time is not None and not heading.expired:
            for name in (day_files.XML, *PICTURES):
                if not day_files.fresh(archive, site, date, name, exact=True):
                    yield f"Making {name} of {date}", partial(_make, archive, site, date, name)


def _make(archive: Archive, site: Site, date: dt.date, name: str) -> None:
    try:
        day_files.make(archive, site, date, name, exact=True)
    except store.Damaged:
        recovery.mend(archive, date)
        raise


def _needs_closing(archive: Archive, date: dt.date) -> bool:
    """Whether the wall left the day by a crash, or its store has since been damaged."""
    path = archive.store_path(date)
    try:
        with store.reading(path) as stored:
            return bool(stored.heading() and store.log_of(path).exists()) if stored else path.exists()
    except store.Unreadable as fault:  # a newer version's store is left as it is
        return isinstance(fault, store.Damaged)


def _retain(archive: Archive, settings: ArchiveSettings, today: dt.date) -> None:
    """Delete what is past its time. A day's tile stays, so that the calendar need not draw a year anew."""

    def expire(copy: Archive) -> None:
        old = list(retention.older_than(archive, today, settings.keep_pictures_days, copy))
        bare = [date for date in old if (heading := copy.heading(date)) and heading.expired]
        retention.expire_pictures(copy, old, kept=[day_files.TILE])
        retention.expire_pictures(copy, bare)
        if settings.keep_tracks_days:
            old = list(retention.older_than(archive, today, settings.keep_tracks_days, copy))
            retention.expire_tracks(copy, old, PICTURES, set_aside=settings.expire_copies)

    expire(archive)
    if settings.expire_copies and settings.backup:
        expire(backup_of(archive, settings.backup))


def _tidy(archive: Archive, today: dt.date) -> None:
    for date in archive.dates_before(today):
        purge(archive, date)  # a restored day may hold an erased track again
    archive.styles(archive.dates_before(today))  # so that no visitor waits for the calendar's index
    unfinished = f"{WORKBENCH}/*", ".draft-*", "[12]*/*/.draft-*"
    for left in [path for pattern in unfinished for path in archive.folder.glob(pattern)]:  # by a kill
        with suppress(FileNotFoundError):
            if abs(clock.unix() - left.stat().st_mtime) > ABANDONED_SECONDS:
                shutil.rmtree(left) if left.is_dir() else left.unlink()


def _learn(archive: Archive, today: dt.date, dates: list[dt.date]) -> None:
    from installation.atypical.models import Models  # slow to import, and no other chore needs it

    headings = filter(None, map(archive.heading, [today, *dates]))
    floor = next((heading.floor for heading in headings if heading.floor), None)

    def tracks() -> Iterator[Track]:
        """Those that were measured in the coordinates that the wall has now."""
        for date in dates:
            with suppress(Problem):  # closing that day reports it
                for part in reversed(archive.read(date).parts):
                    if may_share_coordinates(floor, part.floor):
                        yield from part.published

    models, sound = replace(Models.learn(islice(tracks(), LEARNING_TRACKS)), floor=floor), False
    with suppress(Problem, OSError):
        old = Models.load(archive.models_path)
        sound = not old.caveat and may_share_coordinates(floor, old.floor)
    if not (models.caveat and sound):  # a new site's first days, or a long closure, must not undo good models
        models.save(archive.models_path)
    archive.write_note("models", str(dates[0]))
