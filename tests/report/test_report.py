import csv
import datetime as dt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from installation.archive.folder import Archive
from installation.archive.overview import Overview
from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.formats.track_files import write_tracks
from installation.model import Moderation
from installation.report.counts import count_day
from installation.report.writing import days_in_archive, write_report
from installation.scene.days import start_of
from tests.archive.days import MONDAY, after, record, style, ten_on, walk

UTC = CalendarSettings(timezone="UTC")


def overview(arrivals, states=()):
    return Overview(style(), dict(enumerate(arrivals)), {}, Moderation(), False, states)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_hours_in_which_the_wall_could_not_see_have_no_count():
    ten = ten_on(MONDAY)
    states = [(-1, 0, "resting"), (0, 2.5, "live"), (2.5, 4, "blind")]
    spans = tuple((ten + start * 3600, ten + end * 3600, state) for start, end, state in states)
    day = count_day(MONDAY, overview([ten + 5, ten + 50, ten + 7300], spans), UTC)
    assert [(dict(day.hours)[hour].visitors, dict(day.hours)[hour].status) for hour in range(9, 15)] == [
        (None, "closed"),
        (2, "seen"),
        (0, "seen"),
        (1, "partly seen"),
        (None, "not seen"),
        (None, "not seen"),
    ]
    assert (day.whole.visitors, day.whole.minutes_seen, day.whole.status) == (3, 150, "partly seen")


@pytest.mark.parametrize(("date", "hours"), [(dt.date(2027, 3, 27), 23), (dt.date(2027, 10, 30), 25)])
def test_a_day_on_which_the_clocks_change_has_its_own_number_of_hours(date, hours):
    assert len(count_day(date, overview([]), CalendarSettings(timezone="Europe/Berlin")).hours) == hours


@given(st.lists(st.floats(0, 86_399)), st.sampled_from(["UTC", "Asia/Kathmandu"]), st.sampled_from(["05:00", "03:40"]))
def test_everyone_counts_once_in_the_hour_of_the_clock_at_which_they_came(seconds, zone, reset):
    calendar = CalendarSettings(timezone=zone, reset=reset)
    day = overview([start_of(MONDAY, calendar) + second for second in seconds])
    found = [0] * 24
    for hour, count in count_day(MONDAY, day, calendar).hours:
        found[hour] += count.visitors
    assert found == day.by_hour(calendar.zone)


def test_a_range_of_stored_days_is_reported_without_what_was_withdrawn(tmp_path):
    archive, site, folder = Archive(tmp_path / "archive"), Site(calendar=UTC), tmp_path / "report"
    record(archive, MONDAY, after(2))
    write_report(days_in_archive(MONDAY, after(2), archive, site), site, folder)
    assert [(row["visitors"], row["drawings"]) for row in table(folder / "days.csv")] == [
        ("3", "1"),
        ("", ""),
        ("3", "1"),
    ]
    assert [row["hour"] for row in table(folder / "hours.csv") if row["drawings"] == "1"] == ["11", "11"]
    poster = np.asarray(Image.open(folder / "poster.png"), int)
    tiles = [np.median(third, axis=0) for third in np.array_split(poster[len(poster) // 2], 3)]
    assert [np.abs(tile - (0x10, 0x20, 0x30)).max() < 4 for tile in tiles] == [True, False, True]
    assert {"days.png", "hours.png", "drawings.png"} < {path.name for path in folder.iterdir()}

    (archive.day_folder(MONDAY) / "withdrawn-3").touch()
    write_report(days_in_archive(MONDAY, MONDAY, archive, site), site, folder)
    assert [(row["visitors"], row["drawings"]) for row in table(folder / "days.csv")] == [("2", "0")]
    assert not (folder / "drawings.png").exists()
    with pytest.raises(Problem, match="no day from"):
        days_in_archive(after(3), after(9), archive, site)


def test_the_command_counts_footage_by_its_own_hours(command, tmp_path):
    write_tracks([walk(1, 10), walk(2, 20), walk(3, 3700)], tmp_path / "clip.csv")
    assert "Visitors: 3" in command("report", "clip.csv", "-o", "report").stdout
    hours = table(tmp_path / "report/hours.csv")
    assert [(row["date"], row["hour"], row["visitors"]) for row in hours[:2]] == [
        ("day 1", "0", "2"),
        ("day 1", "1", "1"),
    ]
