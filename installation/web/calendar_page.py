"""A year of days, each in its own colours."""

import calendar
import datetime as dt
from functools import lru_cache

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from installation.archive.folder import Archive
from installation.model import DayStyle
from installation.web.markup import Html, fill, joined, page
from installation.web.wall import Wall

STROKES = 5  # in the template; not seven, so that no weekday has always the same one
WEEKDAYS = joined(fill('<abbr aria-hidden="true">$letter</abbr>', letter=name[0]) for name in calendar.day_name)
DAY = (
    '<a href="${root}day/$date" aria-label="$name" style="background:$background;color:$ink"$current>$number'
    '<svg viewBox="0 0 40 40"><use href="#stroke$stroke" stroke="$ink" stroke-width="$width"/></svg></a>'
)


def calendar_page(request: Request, wall: Wall, archive: Archive) -> Response:
    today = wall.style
    years = sorted({*archive.years(), today.date.year})
    year = request.path_params.get("year", str(today.date.year))
    if year not in map(str, years):
        raise HTTPException(404, "The wall did not run in that year.")
    root = "../" if request.path_params else "./"
    styles = archive.styles(archive.dates(int(year)))
    if this_year := today.date.year == int(year):
        styles[today.date] = today
    months = sorted({date.replace(day=1) for date in styles}, reverse=this_year)  # so that yesterday is near the top
    link = '<a href="${root}calendar/$year"$current>$year</a>'
    return page(
        "calendar",
        request,
        wall,
        year,
        today,
        years=joined(
            fill(link, root=root, year=other, current=_current(str(other) == year, "page")) for other in years
        ),
        months=joined(_month(first, styles, today.date, root) for first in months),
    )


def _month(first: dt.date, styles: dict[dt.date, DayStyle], today: dt.date, root: str) -> Html:
    cells = [Html("<i></i>")] * first.weekday()
    for number in range(1, calendar.monthrange(first.year, first.month)[1] + 1):
        style = styles.get(first.replace(day=number))
        cells.append(
            _day(style, style.date == today, root)
            if style
            else fill('<span aria-hidden="true">$day</span>', day=number)
        )
    markup = '<section><h2>$name</h2><div class="month">$weekdays$cells</div></section>'
    return fill(markup, name=f"{first:%B}", weekdays=WEEKDAYS, cells=joined(cells))


@lru_cache(maxsize=4096)  # ten years
def _day(style: DayStyle, is_today: bool, root: str) -> Html:
    return fill(
        DAY,
        root=root,
        date=style.date,
        name=f"{style.date:%A} {style.date.day} {style.date:%B}",
        number=style.date.day,
        current=_current(is_today, "date"),
        background=style.background,
        ink=style.ink,
        stroke=style.date.toordinal() % STROKES,
        width=f"{min(0.5 + style.width / 14, 6):.1f}",
    )


def _current(is_current: bool, kind: str) -> Html:
    return Html(f' aria-current="{kind}"' if is_current else "")
