"""The installation's days, which run from one morning's reset to the next, and its opening hours."""

import datetime as dt
from collections.abc import Callable

from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.model import Span
from installation.values import WEEKDAYS

ONE_DAY = dt.timedelta(days=1)
AROUND_THE_CLOCK = ((dt.time(0), dt.time(0)),)


class NotADate(Problem):
    pass


def parse_date(typed: str, today: Callable[[], dt.date] | None = None) -> dt.date:
    """A date on the command line. Where `today` can say which day that is, the word 'today' is one too."""
    if today and typed.strip().lower() == "today":
        return today()
    try:
        date = dt.datetime.strptime(typed.strip(), "%Y-%m-%d").date()  # noqa: DTZ007 (a date has no zone)
    except ValueError:
        raise NotADate(f"'{typed}' is not a date. Write it like 2027-01-04.") from None
    if not 1970 <= date.year < 3000:
        raise Problem(f"{date} is out of range. Give a date from 1970 to 2999.")
    return date


def start_of(date: dt.date, calendar: CalendarSettings) -> float:
    """When the wall clears on `date`. A reset time that happens twice counts once; one that is skipped comes late."""
    return _moment(date, calendar.reset, calendar)


def date_of(t: float, calendar: CalendarSettings) -> dt.date:
    date = dt.datetime.fromtimestamp(t, calendar.zone).date() + ONE_DAY
    while t < start_of(date, calendar):
        date -= ONE_DAY
    return date


def opening_spans(date: dt.date, site: Site) -> list[Span]:
    """The hours that begin on `date`, in Unix time. Hours that close no later than they open run past midnight."""
    hours = site.hours.get(date, site.hours.get(WEEKDAYS[date.weekday()], AROUND_THE_CLOCK))
    return [
        (_moment(date, opens, site.calendar), _moment(date + ONE_DAY * (closes <= opens), closes, site.calendar))
        for opens, closes in hours
    ]


def is_open(t: float, site: Site) -> bool:
    return any(opens <= t < closes for opens, closes in _spans_around(t, site))


def last_opened_or_closed(t: float, site: Site) -> float:
    """The latest opening or closing time up to `t`, or a day before `t` if there has been none since."""
    moments = [moment for span in _spans_around(t, site) for moment in span if moment <= t]
    return max([t - ONE_DAY.total_seconds(), *moments])


def _spans_around(t: float, site: Site) -> list[Span]:
    date = dt.datetime.fromtimestamp(t, site.calendar.zone).date()
    return opening_spans(date - ONE_DAY, site) + opening_spans(date, site)


def _moment(date: dt.date, time: dt.time, calendar: CalendarSettings) -> float:
    return dt.datetime.combine(date, time, calendar.zone).timestamp()
