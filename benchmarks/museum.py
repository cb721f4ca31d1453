"""Prints, and the report on a year of real days: python -m benchmarks.museum DATA_FOLDER [DAYS]"""

import datetime as dt
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.commands import timed
from installation.archive.folder import Archive
from installation.archive.lookup import open_day
from installation.config import Site
from installation.scene.styles import Stylist
from tests.support.walls import table
from tests.support.web import store_day

FIRST = dt.date(2027, 1, 4)
COMMANDS = (
    *(f"render {{sunday}} --data year --whole --paper 100x56cm -o out.{kind}" for kind in ("png", "tif", "pdf", "svg")),
    "render {sunday} --data year --whole --paper 200x112cm -o out.tif",
    "report {sunday} --data year -o report",
    "report {all} --data year -o report",
)


def store_days(archive, tracks_file, count):
    """The real day with its drawings on each date, in that date's colours, and each track shifted a little."""
    site, chance = Site(), np.random.default_rng(0)
    real, stylist = open_day(str(tracks_file), site, archive.folder), Stylist(site)
    for date in (FIRST + dt.timedelta(n) for n in range(count)):
        opening = dt.datetime.combine(date, dt.time(8), site.calendar.zone).timestamp()
        tracks = [replace(each, t=each.t + opening, xy=each.xy + chance.normal(0, 0.1, 2)) for each in real.tracks]
        verdicts = {id: later(verdict, opening) for id, verdict in real.verdicts.items()}
        store_day(archive, replace(real, style=stylist.style(date), tracks=tracks, verdicts=verdicts))


def later(verdict, seconds):
    moved = (replace(each, t_start=each.t_start + seconds, t_end=each.t_end + seconds) for each in verdict.drawings)
    return replace(verdict, drawings=tuple(moved))


def main(data, days):
    with tempfile.TemporaryDirectory() as scratch:
        store_days(Archive(Path(scratch, "year")), data / "drawings/forum_01Jul_r0.csv.gz", days)
        dates = {"sunday": FIRST + dt.timedelta(6), "all": f"{FIRST}..{FIRST + dt.timedelta(days - 1)}"}
        rows = ((f"`{command.format(**dates)}`", timed(command, scratch, **dates)) for command in COMMANDS)
        table(("Command", "Time, peak memory"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), int(sys.argv[2]) if sys.argv[2:] else 365)
