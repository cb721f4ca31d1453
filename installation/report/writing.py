"""Writes a report's files. It holds one day at a time, so a year needs no more memory than a day."""

import datetime as dt
import heapq
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from installation.archive.day_styles import day_styles
from installation.archive.folder import Archive, NoSuchDay
from installation.archive.overview import Overview
from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.export.picture import render_sheet, save_image
from installation.formats.points import FIRST_UNIX_TIME
from installation.model import Day, Scene, Track
from installation.progress import progress
from installation.render.painter import Painter, end_of
from installation.render.screen import Headless
from installation.report.charts import chart_days, chart_hours
from installation.report.counts import DayCount, count_day, write_counts
from installation.report.poster import Poster
from installation.scene.compose import close_up, portrait
from installation.scene.days import date_of
from installation.scene.styles import Stylist

log = logging.getLogger(__name__)

MOST_DAYS = 4000  # eleven years
MOST_DRAWINGS = 120  # the clearest
DRAWING_TILE = (320, 320)
UNDATED = CalendarSettings(timezone="UTC", reset=dt.time(0))  # makes hours of the seconds since a first frame

DayRecord = tuple[Day, Overview] | None


@dataclass(frozen=True)
class ReportedDays:
    dates: list[dt.date]
    entries: Iterable[DayRecord]  # one for each date
    calendar: CalendarSettings


def days_in_archive(first: dt.date, last: dt.date, archive: Archive, site: Site) -> ReportedDays:
    def entry(date: dt.date) -> DayRecord:
        try:
            return archive.read(date), archive.overview(date)
        except Problem as problem:
            if not isinstance(problem, NoSuchDay):
                log.warning("%s The report has no record of that day.", problem)
            return None

    if not first <= next(archive.dates_before(last + dt.timedelta(1)), dt.date.min):
        raise Problem(f"{archive.folder.absolute()} has no day from {first} to {last}. Check the dates and --data.")
    dates = _dates(first, last)
    return ReportedDays(dates, map(entry, dates), site.calendar)


def days_in_file(whole: Day, archive: Archive, site: Site) -> ReportedDays:
    """A track file, cut into the days on which its tracks began."""
    if not whole.tracks:
        raise Problem("The file holds no tracks, so there is nothing to report.")
    dated = min(track.t[0] for track in whole.tracks) > FIRST_UNIX_TIME
    calendar = site.calendar if dated else UNDATED
    by_date: defaultdict[dt.date, list[Track]] = defaultdict(list)
    for track in whole.tracks:
        by_date[date_of(track.t[0], calendar)].append(track)
    dates = _dates(min(by_date), max(by_date))

    def entries() -> Iterator[DayRecord]:
        for date, style in zip(dates, day_styles(Stylist(site), archive, whole.style.date, len(dates)), strict=True):
            day = replace(whole, style=style, tracks=by_date[date])
            arrivals = {track.id: float(track.t[0]) for track in day.tracks}
            verdicts = {id: day.verdicts[id] for id in arrivals if id in day.verdicts}
            yield (day, Overview(style, arrivals, verdicts, day.moderation, expired=False)) if arrivals else None

    return ReportedDays(dates, entries(), calendar)


def write_report(reported: ReportedDays, site: Site, folder: Path) -> list[DayCount]:
    folder.mkdir(parents=True, exist_ok=True)
    dates, poster = reported.dates, Poster(reported.dates[0], reported.dates[-1])
    counts: list[DayCount] = []
    clearest: list[tuple[float, float, str, Scene]] = []
    with Headless(poster.tile_size) as screen:
        painter = Painter(screen)
        for date, entry in progress(zip(dates, reported.entries, strict=True), "Reading days", len(dates)):
            counts.append(counted := count_day(date, entry[1] if entry else None, reported.calendar))
            if entry:
                day, overview = entry
                scene = portrait([day], site.display)
                painter.show(scene, end_of(scene, math.inf))
                for each in [] if overview.expired else overview.gallery(site.web.approval):
                    clearest.append((each.score, each.t_start, counted.label, close_up(day, each, site.display)))
                clearest = heapq.nlargest(MOST_DRAWINGS, clearest, key=lambda drawing: drawing[0])
            poster.place(date, counted.label, painter.picture() if entry else None)
    write_counts(counts, folder)
    chart_days(counts, folder / "days.png")
    chart_hours(counts, folder / "hours.png")
    save_image(poster.image, folder / "poster.png")
    _write_drawings(sorted(clearest, key=lambda drawing: drawing[1]), folder / "drawings.png")
    return counts


def _write_drawings(drawings: list[tuple[float, float, str, Scene]], path: Path) -> None:
    if not drawings:
        path.unlink(missing_ok=True)  # an earlier report's may show what has since been withdrawn
        return
    *_, labels, scenes = zip(*drawings, strict=True)
    save_image(render_sheet(scenes, math.inf, labels, DRAWING_TILE, math.ceil(math.sqrt(1.2 * len(scenes)))), path)


def _dates(first: dt.date, last: dt.date) -> list[dt.date]:
    if (count := (last - first).days + 1) > MOST_DAYS:
        raise Problem(f"That is {count:,} days, and a report holds {MOST_DAYS:,} at most. Make one for each year.")
    return [first + dt.timedelta(n) for n in range(count)]
