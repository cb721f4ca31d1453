import datetime as dt
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import CalendarSettings, Site
from installation.scene.days import date_of, is_open, start_of

BERLIN = CalendarSettings(timezone="Europe/Berlin")


def local(text):
    return dt.datetime.fromisoformat(text).replace(tzinfo=BERLIN.zone).timestamp()


def test_the_small_hours_belong_to_the_day_before():
    assert date_of(local("2027-01-04T04:59:59"), BERLIN) == dt.date(2027, 1, 3)
    assert date_of(local("2027-01-04T05:00"), BERLIN) == dt.date(2027, 1, 4)


@pytest.mark.parametrize(("date", "hours"), [(dt.date(2027, 3, 27), 23), (dt.date(2027, 10, 30), 25)])
def test_daylight_saving_changes_the_length_of_a_day(date, hours):
    assert start_of(date + dt.timedelta(1), BERLIN) - start_of(date, BERLIN) == hours * 3600


@given(
    st.sampled_from(["Europe/Berlin", "America/Havana", "America/Santiago", "Australia/Lord_Howe", "America/Nuuk"]),
    st.sampled_from(["0:00", "0:30", "2:00", "2:30", "5:00", "23:30"]),
    st.sampled_from(["2027-03-12", "2027-03-26", "2027-04-02", "2027-09-03", "2027-10-29", "2027-11-05"]),
)
def test_the_wall_clears_once_a_day_whatever_the_clocks_do(zone, reset, first):
    calendar = CalendarSettings(timezone=zone, reset=reset)
    start = start_of(dt.date.fromisoformat(first), calendar)
    dates = [date_of(start + 600 * tick, calendar) for tick in range(int(4.5 * 144))]
    assert [(after - before).days for before, after in pairwise(dates) if after != before] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        ("2027-01-04T07:59", False),
        ("2027-01-04T08:00", True),
        ("2027-01-04T20:00", False),
        ("2027-01-05T03:00", True),
        ("2027-01-09T23:00", True),
        ("2027-01-10T01:59", True),
        ("2027-01-10T12:00", False),
        ("2027-01-06T11:59", True),
        ("2027-01-06T13:00", False),
        ("2027-01-06T14:00", True),
        ("2027-01-11T12:00", False),
        ("2027-01-17T19:00", True),
        ("2027-01-18T00:30", True),
    ],
)
def test_opening_hours(moment, expected):
    hours = {"Monday": "8:00-20:00", "SATURDAY": "18:00 to 02:00", "sunday": "closed"}
    hours |= {"wednesday": "08:00-12:00, 14:00-20:00", "2027-01-11": "closed", "2027-01-17": ["18:00", "01:00"]}
    assert is_open(local(moment), Site(calendar=BERLIN, hours=hours)) == expected


def test_hours_are_written_back_as_they_are_typed():
    hours = {"monday": "08:00-12:00, 14:00-20:00", "2027-12-24": "closed"}
    assert Site(hours=hours).model_dump(mode="json")["hours"] == hours


@pytest.mark.parametrize(
    ("hours", "advice"),
    [
        ({"mondy": "closed"}, "a weekday such as monday"),
        ({"2027-02-30": "closed"}, "a date such as"),
        ({"monday": "8:00-12:00, 14:00"}, "no opening time"),
        ({"monday": True}, "no opening time"),
        ({"monday": "closed", "Monday": "closed"}, "twice"),
    ],
)
def test_hours_that_could_be_misread_are_refused(hours, advice):
    with pytest.raises(ValueError, match=advice):
        Site(hours=hours)
