"""The TRACKS argument of every command: a track file, a date in the archive, or a range of dates."""

import datetime as dt
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from installation import clock
from installation.archive.folder import WHERE_DAYS_ARE, Archive, NoSuchDay
from installation.archive.ranges import one_after_another
from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints
from installation.formats.points import FIRST_UNIX_TIME
from installation.formats.track_files import read_tracks
from installation.model import Day, DayStyle, Floor, Span, Track
from installation.scene.days import ONE_DAY, NotADate, date_of

log = logging.getLogger(__name__)


def archive_of(site: Site, data: Path | None) -> Archive:
    return Archive(data or site.archive.folder)


def typed_span(archive: Archive, date: dt.date, start: str, end: str | None, calendar: CalendarSettings) -> Span:
    """Between two typed times of one of the wall's days. Without an `end`, up to its latest visitor."""

    def moments(typed: str) -> list[float]:
        """Two, which differ on the nights when the clocks change. The span then takes in both."""
        if not (clock_time := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", typed.strip())):
            raise Problem(f"'{typed}' is not a time of day. Write it like 14:30, or 14:30:15.")
        hour, minute, second = map(int, clock_time.groups("0"))
        time = dt.time(hour, minute, second)
        local = dt.datetime.combine(date + ONE_DAY * (time < calendar.reset), time, calendar.zone)
        return [local.replace(fold=fold).timestamp() for fold in (0, 1)]

    first = min(moments(start))
    last = max(moments(end)) if end else max(first, archive.last_time(date) or first) + 1
    if last <= first:
        raise Problem(f"{end} is not later than {start}. The wall's day begins at {calendar.reset:%H:%M}.")
    return first, last


def is_file(argument: str) -> bool:
    return Path(argument).exists() and not Path(argument).is_dir()


def open_tracks(argument: str, site: Site, data: Path | None, hints: TableHints = NO_HINTS) -> list[Track]:
    """The tracks alone, without withdrawn ones."""
    if is_file(argument):
        return read_tracks(Path(argument), site.calendar.zone, hints)
    return open_tracks_and_floor(argument, site, data)[0]


def open_tracks_and_floor(
    argument: str, site: Site, data: Path | None, hints: TableHints = NO_HINTS
) -> tuple[list[Track], Floor]:
    """For work that needs no colours, whose library is slow to import. Of several floors, it gives the latest."""
    if is_file(argument):
        return _read_file(argument, site, hints)
    day = _stored_day(argument, archive_of(site, data))
    if left_out := sum(len(part.published) for part in day.parts[:-1]):
        log.warning(
            "%d tracks were measured under other floor points and are left out. `export` writes them.", left_out
        )
    return day.published, day.floor


def open_tracks_by_floor(argument: str, site: Site, data: Path | None, hints: TableHints) -> list[list[Track]]:
    """One list for each coordinate system, the latest last."""
    if is_file(argument):
        return [open_tracks(argument, site, data, hints)]
    return [part.published for part in _stored_day(argument, archive_of(site, data)).parts]


def each_day(
    argument: str, site: Site, data: Path | None, judged: bool = True, hints: TableHints = NO_HINTS
) -> Iterator[Day]:
    """One day at a time, in order, so that a year needs no more memory than a day. A file counts as one day."""
    if is_file(argument):
        return iter([open_day(argument, site, data, judged=judged, hints=hints)])
    return _stored_days(argument, archive_of(site, data))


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
    if not is_file(argument):
        stored = _stored_day(argument, archive)
        if date is None or all(period.style.date == date for period in stored.periods):
            return stored
        style = style_of(site, archive, date)
        return stored.restyled(lambda _: style)
    tracks, floor = _read_file(argument, site, hints)
    start = min((track.t[0] for track in tracks), default=0)
    date = date or date_of(start if start > FIRST_UNIX_TIME else clock.unix(), site.calendar)
    day = Day(style_of(site, archive, date), floor, tracks)
    if not judged or site.display.highlight == "off":
        return day
    from installation.drawings.judge import judge_for_highlight  # slow to import, like all that is imported late

    return replace(day, verdicts=judge_for_highlight(tracks, floor, site))


def _read_file(name: str, site: Site, hints: TableHints) -> tuple[list[Track], Floor]:
    tracks = read_tracks(Path(name), site.calendar.zone, hints)
    return tracks, _site_floor(site) or Floor.around(tracks)


def date_range(argument: str, archive: Archive) -> tuple[dt.date, dt.date]:
    """The first and the last date of an argument that is no file."""
    first, dots, last = argument.partition("..")
    try:
        start, end = archive.resolve(first), archive.resolve(last if dots else first)
    except NotADate:
        advice = "Give a track file, a day of the archive such as 2027-01-04 or 'today', or days as FIRST..LAST."
        raise Problem(f"There is no file '{argument}', and it is not a date. {advice}") from None
    if end < start:
        raise Problem(f"{argument} runs backwards. Write the earlier date first.")
    return start, end


def _stored_days(argument: str, archive: Archive) -> Iterator[Day]:
    start, end = date_range(argument, archive)
    dates = [date for year in range(start.year, end.year + 1) for date in archive.dates(year) if start <= date <= end]
    dates = [date for date in dates if archive.store_path(date).exists()] if ".." in argument else [start]
    expired = {date for date in dates if (heading := archive.heading(date)) and heading.expired}
    if dates and len(expired) == len(dates):
        raise Problem(f"The tracks of {argument} were deleted after archive.keep_tracks_days. Look for a backup.")
    if not dates:
        raise NoSuchDay(f"There is no day from {start} to {end} in {archive.folder.absolute()}. {WHERE_DAYS_ARE}")
    if expired:
        log.warning(
            "Days up to %s are left out: their tracks were deleted after archive.keep_tracks_days.", max(expired)
        )
    return (archive.read(date) for date in dates if date not in expired)


def _stored_day(argument: str, archive: Archive) -> Day:
    days = _stored_days(argument, archive)
    return one_after_another(days) if ".." in argument else next(days)


def style_of(site: Site, archive: Archive, date: dt.date) -> DayStyle:
    from installation.archive.day_styles import day_styles
    from installation.scene.styles import Stylist

    return replace(next(day_styles(Stylist(site), archive, date, 1)), highlight_mode=site.display.highlight)


def _site_floor(site: Site) -> Floor | None:
    if not any(camera.image_points for camera in site.all_cameras):
        return None
    from installation.geometry.rig import Rig

    return Rig.from_site(site).floor
