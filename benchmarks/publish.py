"""`publish` on a few real days and on a year of them, in CPU seconds.

python -m benchmarks.publish DATA_FOLDER
"""

import datetime as dt
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

from installation.archive.folder import Archive
from installation.config import Site
from installation.export import day_files
from installation.formats.track_files import read_tracks
from installation.model import Day, Drawing, Floor, Track, Verdict
from installation.pages.static_site import publish
from installation.progress import progress
from installation.scene.styles import Stylist
from tests.support.walls import table
from tests.support.web import starting_at, store_day

LAST_DAY = dt.date(2027, 12, 31)
DRAWINGS_A_DAY = 20
FULL_DAYS = 2  # the latest ones; the others have only their drawings, since `publish` never reads their points again


def fill(archive: Archive, site: Site, real: list[Track], days: int) -> None:
    floor, style = Floor.around(real), Stylist(site).style(LAST_DAY)
    drawn = sorted(real, key=lambda track: len(track.t))[-100:][:DRAWINGS_A_DAY]
    for back in progress(range(days), "Storing days"):
        date = LAST_DAY - dt.timedelta(back)
        opening = dt.datetime.combine(date, dt.time(8), site.calendar.zone)
        tracks = starting_at(real if back < FULL_DAYS else drawn, opening)
        walked = (track for track in tracks if track.id in {each.id for each in drawn})
        verdicts = {track.id: Verdict(track.id, (Drawing(track.t[0], track.t[-1], 1),)) for track in walked}
        store_day(archive, Day(replace(style, date=date), floor, tracks, verdicts))


def runs(scratch: Path, real: list[Track], days: int) -> Iterator[list[object]]:
    site, archive, folder = Site(), Archive(scratch / f"archive of {days}"), scratch / f"site of {days}"
    fill(archive, site, real, days)

    def timed(label: str) -> list[object]:
        start = time.process_time()
        tally = publish(archive, site, folder)
        return [days, label, f"{time.process_time() - start:.2f}", tally.written, tally.removed]

    if days > FULL_DAYS:
        (stand_in := scratch / "picture").write_bytes(b"picture")
        with mock.patch.object(day_files, "make", return_value=stand_in):
            yield timed("First run, without making or copying its pictures")
    else:
        yield timed("First run, making every picture")
    yield timed("Nothing has changed")
    newest = archive.overview(LAST_DAY).drawings[-1].track_id
    archive.withdraw(LAST_DAY, newest)
    yield timed("A drawing is withdrawn")
    archive.withdraw(LAST_DAY, newest, undo=True)
    began = time.time()
    yield timed("A drawing is added")
    (page,) = folder.glob(f"d/{LAST_DAY:%Y%m%d}-{newest}/index.html")
    yield [days, "Its page is there, by the clock", f"{page.stat().st_mtime - began:.2f}", "", ""]


def main(data: Path) -> None:
    real = read_tracks(data / "days/forum_01Jul.csv.gz")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for days in (FULL_DAYS, 365) for row in runs(Path(scratch), real, days)]
    table(["Days", f"Run, with {DRAWINGS_A_DAY} drawings a day", "Seconds", "Files written", "Removed"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
