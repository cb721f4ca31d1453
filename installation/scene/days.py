"""The installation's days, which run from one morning's reset to the next, and its opening hours."""

import datetime as dt

from installation.config import WEEKDAYS, CalendarSettings, Site

ONE_DAY = dt.timedelta(days=1)


def start_of(date: dt.date, calendar: CalendarSettings) -> float:
    """When the wall clears on `date`. A reset time that happens twice counts once; one that is skipped comes late."""
    return dt.datetime.combine(date, calendar.reset, calendar.zone).timestamp()


def date_of(t: float, calendar: CalendarSettings) -> dt.date:
    date = dt.datetime.fromtimestamp(t, calendar.zone).date() + ONE_DAY
    while t < start_of(date, calendar):
        date -= ONE_DAY
    return date


def is_open(t: float, site: Site) -> bool:
    """Hours that close no later than they open run on past midnight."""
    now = dt.datetime.fromtimestamp(t, site.calendar.zone).replace(tzinfo=None)
    for date in (now.date() - ONE_DAY, now.date()):
        if hours := getattr(site.hours, WEEKDAYS[date.weekday()]):
            opens, closes = (dt.datetime.combine(date, time) for time in hours)
            if opens <= now < (closes if closes > opens else closes + ONE_DAY):
                return True
    return False
