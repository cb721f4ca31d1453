"""What the public pages say: a day, and the calendar."""

import calendar
import datetime as dt
from dataclasses import dataclass
from typing import Any

from installation.archive.folder import Archive, NoSuchDay
from installation.archive.overview import Overview
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import DayStyle, Moderation
from installation.pages.templating import Page

DRAWINGS_A_PAGE = 24
FEWEST_HOURS = 8  # so that the first hour of a day does not fill the chart
FILES = (day_files.THUMBNAIL, day_files.STILL, "picture.svg", day_files.FILM, *day_files.DOWNLOADS)


@dataclass(frozen=True)
class PublicPages:
    site: Site
    archive: Archive
    today: DayStyle

    def home(self, number: int) -> Page:
        try:
            overview = self.archive.overview(self.today.date)
        except Problem:  # the day has only just begun, or the disk is in trouble; the wall is worth seeing anyway
            overview = Overview(self.today, {}, {}, Moderation(), expired=False)
        files = [name for name in FILES if name != day_files.FILM]
        return Page("today", self.today, self._contents(overview, number) | {"files": files})

    def day(self, date: dt.date, number: int) -> Page:
        overview, folder = self.archive.overview(date), self.archive.published_folder(date)
        files = [name for name in FILES if not overview.expired or (folder / name).exists()]
        if not overview.arrivals and not overview.expired:
            files.remove(day_files.FILM)
        later_years = (year for year in self.archive.years() if year >= date.year)
        neighbours = {
            "earlier": next(self.archive.dates_before(date), None),
            "later": next((other for year in later_years for other in self.archive.dates(year) if other > date), None),
        }
        return Page("day", overview.style, self._contents(overview, number) | neighbours | {"files": files})

    def calendar(self, year: int) -> Page:
        years = sorted({*self.archive.years(), self.today.date.year})
        if year not in years:
            raise NoSuchDay(f"The wall did not run in {year}.")
        styles = self.archive.styles(self.archive.dates(year))
        if this_year := self.today.date.year == year:
            styles[self.today.date] = self.today
        firsts = sorted({date.replace(day=1) for date in styles}, reverse=this_year)  # so yesterday is near the top
        months = {first: list(calendar.Calendar().itermonthdates(year, first.month)) for first in firsts}
        return Page("calendar", self.today, {"year": year, "years": years, "months": months, "styles": styles})

    def _contents(self, overview: Overview, number: int) -> dict[str, Any]:
        zone = self.site.calendar.zone
        drawings = [
            {
                "file": day_files.drawing_name(sketch.track_id, sketch.index, ""),
                "time": f"{dt.datetime.fromtimestamp(sketch.t_start, zone):%H:%M}",
                "end": round(sketch.t_end),
            }
            for sketch in reversed(overview.drawings)
            if not sketch.withdrawn
        ]
        last = max(-(-len(drawings) // DRAWINGS_A_PAGE), 1)
        number = min(number, last)
        return {
            "traces": len(overview.arrivals),
            "drawings": len(drawings),
            "expired": overview.expired,
            "gallery": drawings[(number - 1) * DRAWINGS_A_PAGE : number * DRAWINGS_A_PAGE],
            "number": number,
            "last": last,
            "hours": _hours(overview.by_hour(zone), self.site.calendar.reset.hour),
        }


def _hours(counts: list[int], first_hour: int) -> dict[int, int]:
    """The counts from the first busy hour to the last."""
    hours = [(first_hour + step) % 24 for step in range(24)]
    busy = [place for place, hour in enumerate(hours) if counts[hour]]
    if not busy:
        return {}
    start = min(busy[0], 24 - FEWEST_HOURS)
    return {hour: counts[hour] for hour in hours[start : max(busy[-1] + 1, start + FEWEST_HOURS)]}
