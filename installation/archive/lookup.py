"""The TRACKS argument of every command: a track file, or a date in the archive."""

import datetime as dt
from dataclasses import replace
from pathlib import Path

from installation import clock
from installation.archive.folder import Archive
from installation.config import Site
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints
from installation.formats.points import FIRST_UNIX_TIME
from installation.formats.track_files import read_tracks
from installation.model import Day, DayStyle, Floor, Track
from installation.scene.days import date_of


def archive_of(site: Site, data: Path | None) -> Archive:
    return Archive(data or site.archive.folder)


def open_tracks(argument: str, site: Site, data: Path | None, hints: TableHints = NO_HINTS) -> list[Track]:
    """The tracks alone, without withdrawn ones."""
    stored = _stored_day(argument, archive_of(site, data))
    return stored.published if stored else read_tracks(Path(argument), site.calendar.zone, hints)


def open_tracks_and_floor(
    argument: str, site: Site, data: Path | None, hints: TableHints = NO_HINTS
) -> tuple[list[Track], Floor]:
    """For work that needs no colours, whose library is slow to import."""
    if stored := _stored_day(argument, archive_of(site, data)):
        return stored.published, stored.floor
    return _read_file(argument, site, hints)


def open_day(
    argument: str,
    site: Site,
    data: Path | None,
    date: dt.date | None = None,
    judged: bool = True,
    hints: TableHints = NO_HINTS,
) -> Day:
    """`date` asks for that day's style. If `judged`, a file's tracks get the verdicts that highlights need."""
    archive = archive_of(site, data)
    if stored := _stored_day(argument, archive):
        return stored if date in (None, stored.style.date) else replace(stored, style=_style(site, archive, date))
    tracks, floor = _read_file(argument, site, hints)
    start = min((track.t[0] for track in tracks), default=0)
    date = date or date_of(start if start > FIRST_UNIX_TIME else clock.unix(), site.calendar)
    day = Day(_style(site, archive, date), floor, tracks)
    if not judged or site.display.highlight == "off":
        return day
    from installation.drawings.judge import judge_for_highlight  # slow to import, like all that is imported late

    return replace(day, verdicts=judge_for_highlight(tracks, floor, site))


def _read_file(name: str, site: Site, hints: TableHints) -> tuple[list[Track], Floor]:
    tracks = read_tracks(Path(name), site.calendar.zone, hints)
    return tracks, _site_floor(site) or Floor.around(tracks)


def _stored_day(argument: str, archive: Archive) -> Day | None:
    """None if `argument` is a file."""
    if Path(argument).exists() and not Path(argument).is_dir():
        return None
    date = archive.today() if argument.strip().lower() == "today" else _date(argument)
    if (heading := archive.heading(date)) and heading.expired:
        raise Problem(f"The tracks of {date} were deleted after archive.keep_tracks_days. Look for a backup.")
    return archive.read(date)


def _date(argument: str) -> dt.date:
    try:
        return dt.datetime.strptime(argument.strip(), "%Y-%m-%d").date()  # noqa: DTZ007 (a date has no zone)
    except ValueError:
        advice = "Give a track file, or a day of the archive such as 2027-01-04 or 'today'."
        raise Problem(f"There is no file '{argument}', and it is not a date. {advice}") from None


def _style(site: Site, archive: Archive, date: dt.date) -> DayStyle:
    from installation.archive.colours import day_styles
    from installation.scene.styles import Stylist

    return next(day_styles(Stylist(site), archive, date, 1))


def _site_floor(site: Site) -> Floor | None:
    if not site.floor.image_points:
        return None
    from installation.geometry.projection import site_floor

    return site_floor(site)
