"""The work that follows each reset. What is due is worked out from the archive, so an interruption loses nothing."""

import datetime as dt
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from installation import clock
from installation.archive import recovery, retention, store
from installation.archive.backup import back_up
from installation.archive.folder import Archive
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import Track

Chore = tuple[str, Callable[[], object]]  # what a technician would call it, and the job

PICTURES = (day_files.THUMBNAIL, day_files.STILL, day_files.FILM)
LEARNING = "Learning the anomaly models"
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
    chores: list[Chore] = [("Tidying the archive", partial(_tidy, archive, site, today))]
    chores += [(f"Closing {date}", partial(_close, archive, date)) for date in dates if _needs_closing(archive, date)]
    chores += [*backup, *_publishing(archive, site, recent[:1])]
    if dates and (archive.note("models") != str(dates[0]) or not archive.models_path.exists()):
        chores.append((LEARNING, partial(_learn, archive, dates[:LEARNING_DAYS])))
    chores += [*_publishing(archive, site, recent[1:]), *backup]
    if settings.keep_tracks_days:
        expire = partial(retention.expire_tracks, archive, today, settings.keep_tracks_days, PICTURES)
        chores.append(("Deleting old tracks", expire))
    return chores


def _publishing(archive: Archive, site: Site, dates: list[dt.date]) -> Iterator[Chore]:
    for date in dates:
        heading = archive.heading(date)
        if heading and heading.last_time is not None and not heading.expired:
            for name in (day_files.XML, *PICTURES):
                if not day_files.fresh(archive, date, name, exact=True):
                    yield f"Making {name} of {date}", partial(_make, archive, site, date, name)


def _make(archive: Archive, site: Site, date: dt.date, name: str) -> None:
    try:
        day_files.make(archive, site, date, name, exact=True)
    except store.Damaged:
        _close(archive, date)
        raise


def _needs_closing(archive: Archive, date: dt.date) -> bool:
    """Whether the wall left the day by a crash, or its store has since become unreadable."""
    path = archive.store_path(date)
    return store.is_open(path) or (path.exists() and not archive.heading(date))


def _close(archive: Archive, date: dt.date) -> None:
    path = archive.store_path(date)
    if path.exists() and not path.stat().st_size:  # SQLite takes that for a store yet to be created
        aside = recovery.rename_store(path, "damaged")
        raise Problem(f"The file of {date} is empty, and is kept as {aside}. Restore the day from a backup.")
    with suppress(store.Newer):
        if damage := recovery.damage(archive, date):
            raise Problem(recovery.set_aside(archive, date, damage))
        if archive.heading(date):
            with recovery.open_writer(archive, date) as writer:
                writer.finish()


def _tidy(archive: Archive, site: Site, today: dt.date) -> None:
    retention.expire_pictures(archive, today, site.archive.keep_pictures_days)
    archive.styles(archive.dates_before(today))  # so that no visitor waits for the calendar's index
    for left in [*archive.folder.glob(f"{day_files.WORKBENCH}/*"), *archive.folder.glob(".draft-*")]:  # by a kill
        with suppress(FileNotFoundError):
            if abs(clock.unix() - left.stat().st_mtime) > ABANDONED_SECONDS:
                shutil.rmtree(left) if left.is_dir() else left.unlink()


def _learn(archive: Archive, dates: list[dt.date]) -> None:
    from installation.atypical.models import Models  # slow to import, and no other chore needs it

    def tracks() -> Iterator[Track]:
        for date in dates:
            with suppress(Problem):  # closing that day reports it
                yield from archive.read(date).published

    models, sound = Models.learn(islice(tracks(), LEARNING_TRACKS)), False
    with suppress(Problem, OSError):
        sound = not Models.load(archive.models_path).caveat
    if not (models.caveat and sound):  # a new site's first days, or a long closure, must not undo good models
        models.save(archive.models_path)
    archive.write_note("models", str(dates[0]))
