"""What each public page says. The templates put it into words."""

import calendar
import datetime as dt
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from installation.archive.folder import Archive, NoSuchDay
from installation.archive.overview import ModeratedFigure, Overview
from installation.archive.published import digest
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import DayStyle, Moderation, WallState
from installation.pages.links import DrawingKey
from installation.pages.templating import Page
from installation.scene.days import ONE_DAY, start_of

DRAWINGS_A_PAGE = 24  # on the live server, which makes their pictures on request
FEWEST_HOURS = 8  # so that the first hour of a day does not fill the chart
BLINK_SECONDS = 60  # not seeing for this long, as during a restart, hardly changes a count
PICTURES = (day_files.TILE, day_files.THUMBNAIL, day_files.WHOLE, day_files.STILL, "picture.svg")


@dataclass(frozen=True)
class Card:
    """What the public is told of a drawing."""

    path: str  # of its own page
    file: str  # of its pictures, without their suffix
    time: str  # to the minute, by which a visitor finds theirs
    walkers: int
    version: str  # changes with its pictures


@dataclass(frozen=True)
class PublicPages:
    site: Site
    archive: Archive
    today: DayStyle
    static: bool = False

    def dates(self, year: int) -> list[dt.date]:
        """Without the days that a wrong clock may have left in the future."""
        return [date for date in self.archive.dates(year) if date <= self.today.date]

    def years(self) -> list[int]:
        return [*(year for year in self.archive.years() if year < self.today.date.year), self.today.date.year]

    def overview(self, date: dt.date) -> Overview:
        if date > self.today.date:
            raise NoSuchDay(f"{date} is yet to come.")
        return self.archive.overview(date)

    def gallery(self, overview: Overview) -> list[ModeratedFigure]:
        """Newest first. A static page cannot follow a drawing as it grows, so it waits for its end."""
        figures = [] if overview.expired else overview.gallery(self.site.web.approval)
        return [figure for figure in reversed(figures) if figure.finished or not self.static]

    def waiting(self, overview: Overview) -> list[ModeratedFigure]:
        """The drawings that a curator has yet to see."""
        figures = [] if overview.expired else overview.gallery(needs_approval=False)
        return [figure for figure in figures if not figure.is_public(self.site.web.approval)]

    def card(self, overview: Overview, figure: ModeratedFigure) -> Card:
        date, display = overview.style.date, self.site.display
        return Card(
            f"d/{DrawingKey(date, figure.track_id, figure.index)}/",
            f"day/{date}/{day_files.drawing_name(figure.track_id, figure.index, '')}",
            f"{dt.datetime.fromtimestamp(figure.t_start, self.site.calendar.zone):%H:%M}",
            len(figure.parts),
            digest(figure.parts, overview.style, display.rotate, display.mirror),
        )

    def files(self, date: dt.date, expired: bool, walked: bool) -> list[str]:
        """What a day offers besides its drawings."""
        names = [*PICTURES, *(day_files.DOWNLOADS if self.site.web.downloads else ())]
        if expired:
            return [name for name in (*names, day_files.FILM) if self._is_made(date, name)]
        if date == self.today.date:
            return names
        if not walked:
            return []
        # A film takes long to make, so a static site waits for the wall's daily work to make it.
        return [*names, day_files.FILM] if not self.static or self._is_made(date, day_files.FILM) else names

    def live(self, state: WallState, number: int) -> Page:
        """Today, around the wall's live picture."""
        try:
            overview = self.overview(self.today.date)
        except Problem:  # the day has only just begun, or the disk is in trouble; the wall is worth seeing anyway
            overview = Overview(self.today, {}, {}, Moderation(), expired=False)
        return Page("today", "", self.today, self._contents(overview, number) | {"state": state})

    def day(self, overview: Overview, number: int = 1) -> Page:
        date = overview.style.date
        return Page("day", f"day/{date}/", overview.style, self._contents(overview, number) | self.neighbours(date))

    def neighbours(self, date: dt.date) -> dict[str, dt.date | None]:
        later = (other for year in self.years() if year >= date.year for other in self.dates(year) if other > date)
        return {"earlier": next(self.archive.dates_before(date), None), "later": next(later, None)}

    def drawing(self, overview: Overview, figure: ModeratedFigure | None) -> Page:
        """A drawing's own page, or one that says why it is not shown."""
        if figure is None or figure.withdrawn or overview.expired:
            return self.error(404, "drawing")
        card = self.card(overview, figure)
        template = "drawing" if figure.is_public(self.site.web.approval) else "waiting"
        return Page(template, card.path, overview.style, {"drawing": card})

    def calendar(self, year: int, untiled: Collection[dt.date] = ()) -> Page:
        if year not in (years := self.years()):
            raise NoSuchDay(f"The wall did not run in {year}.")
        styles = self.archive.styles(self.dates(year))
        if this_year := self.today.date.year == year:
            styles[self.today.date] = self.today
        firsts = sorted({date.replace(day=1) for date in styles}, reverse=this_year)  # so yesterday is near the top
        months = {
            first: [
                week
                for week in calendar.Calendar().monthdatescalendar(year, first.month)
                if any(date in styles and date.month == first.month for date in week)
            ]
            for first in firsts
        }
        values = {"year": year, "years": years, "months": months, "styles": styles, "untiled": untiled}
        return Page("calendar", f"calendar/{year}/", self.today, values)

    def plain(self, name: str) -> Page:
        """One of the pages that need only the site file: about, imprint and sign."""
        return Page(name, f"{name}/", self.today)

    def error(self, status: int, about: str = "") -> Page:
        return Page("error", "", self.today, {"status": status, "about": about}, status)

    def _is_made(self, date: dt.date, name: str) -> bool:
        with suppress(day_files.NotPublished):
            exists = (self.archive.published_folder(date) / name).exists()
            return exists and bool(day_files.fresh(self.archive, self.site, date, name))
        return False

    def _was_deserted(self, overview: Overview) -> bool:
        """Whether the wall saw, from reset to reset, that nobody came."""
        date, calendar = overview.style.date, self.site.calendar
        accounted_for = sum(end - start for start, end, state in overview.states if state != "blind")
        missed = start_of(date + ONE_DAY, calendar) - start_of(date, calendar) - accounted_for
        return missed <= BLINK_SECONDS and not overview.arrivals and not overview.moderation.withdrawn

    def _contents(self, overview: Overview, number: int) -> dict[str, Any]:
        figures = self.gallery(overview)
        size = max(len(figures), 1) if self.static else DRAWINGS_A_PAGE
        last = max(-(-len(figures) // size), 1)
        number = min(number, last)
        zone, states = self.site.calendar.zone, {state for _, _, state in overview.states}
        blind = _blind_hours(overview, zone)
        return {
            "traces": len(overview.arrivals),
            "drawings": len(figures),
            "expired": overview.expired,
            "closed": states == {"resting"},
            "blind": blind,
            "deserted": self._was_deserted(overview),
            "over": overview.style.date < self.today.date,
            "files": self.files(overview.style.date, overview.expired, bool(overview.arrivals)),
            "gallery": [self.card(overview, figure) for figure in figures[(number - 1) * size : number * size]],
            "number": number,
            "last": last,
            "hours": _hours(overview.by_hour(zone), blind, self.site.calendar.reset.hour),
        }


def _blind_hours(overview: Overview, zone: dt.tzinfo) -> set[int]:
    """The hours of the clock in which the wall was open, but was blind or off for a while."""
    states = overview.states
    unseen = [(start, end) for start, end, state in states if state == "blind"]
    for (_, stopped, before), (started, _, after) in pairwise(states):
        if started - stopped > BLINK_SECONDS and not before == after == "resting":
            unseen.append((stopped, started))
    shortest = BLINK_SECONDS if any(state == "live" for _, _, state in states) else 0
    return {
        dt.datetime.fromtimestamp(t, zone).hour
        for start, end in unseen
        if end - start > shortest
        for t in (*range(int(start), int(end), 3600), max(start, end - 1))
    }


def _hours(counts: list[int], blind: set[int], first_hour: int) -> dict[int, int]:
    """The counts from the first hour of which there is something to say, to the last."""
    if not any(counts):
        return {}
    hours = [(first_hour + step) % 24 for step in range(24)]
    busy = [place for place, hour in enumerate(hours) if counts[hour] or hour in blind]
    start = min(busy[0], 24 - FEWEST_HOURS)
    return {hour: counts[hour] for hour in hours[start : max(busy[-1] + 1, start + FEWEST_HOURS)]}
