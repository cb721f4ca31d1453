"""Track files against pandas and PedPy, the real day's storage, and look-ups in ten years of archive.

python -m benchmarks.archive DATA_FOLDER
"""

import datetime as dt
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas
import pedpy

from installation.archive.erasure import erase
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import DrawingSettings
from installation.drawings.judge import judge_all
from installation.formats.points import in_order, points_of, tracks_of
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import DayStyle, Floor, Step, Track, Visitor
from tests.support import walls

TODAY = dt.date(2027, 12, 31)
OPENING = dt.datetime.combine(TODAY, dt.time(8), dt.UTC).timestamp()
STYLE = DayStyle(TODAY, "#102030", "#f0e0c0", "#ff4000", 4.0)
COMMIT_SECONDS = 3  # a tenth as often as the wall, which changes neither size much and saves minutes
COLUMNS = ["track_id", "t", "x", "y"]


def cpu_ms(work: Callable[[], object]) -> float:
    """The best of up to five runs, or of as many as two seconds hold."""
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < 2:
        start = time.process_time()
        work()
        runs.append(time.process_time() - start)
    return min(runs) * 1000


def tenfold(tracks: list[Track]) -> list[Track]:
    above = tracks[-1].id + 1
    return [Track(each.id + copy * above, each.t + copy * 7, each.xy) for copy in range(10) for each in tracks]


def pandas_tracks(table: pandas.DataFrame) -> list[np.ndarray]:
    """The same result as ours, the fastest way that pandas offers: a group for each track is ten times slower."""
    rows = table.groupby(COLUMNS[:2], as_index=False).mean().to_numpy()
    return np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)


def file_rows(label: str, tracks: list[Track], folder: Path, with_xml: bool = True) -> Iterator[list[str]]:
    csv, xml, text, theirs = (folder / name for name in ("a.csv", "a.xml", "a.txt", "b"))
    table = pandas.DataFrame(points_of(tracks), columns=COLUMNS).astype({"track_id": int})
    write_tracks(tracks, text)
    jobs = [
        ("Write CSV", lambda: write_tracks(tracks, csv), "pandas", lambda: table.to_csv(theirs, index=False)),
        ("Read CSV", lambda: read_tracks(csv), "pandas, into tracks", lambda: pandas_tracks(pandas.read_csv(csv))),
        ("Read CSV", lambda: read_tracks(csv), "pandas, the bare table", lambda: pandas.read_csv(csv)),
        ("Read PeTrack", lambda: read_tracks(text), "PedPy", lambda: pedpy.load_trajectory(trajectory_file=text)),
    ]
    if with_xml:
        options = {"parser": "etree", "index": False, "attr_cols": COLUMNS}
        jobs += [
            ("Write XML", lambda: write_tracks(tracks, xml), "pandas", lambda: table.to_xml(theirs, **options)),
            ("Read XML", lambda: read_tracks(xml), "pandas", lambda: pandas.read_xml(theirs, parser="etree")),
        ]
    for job, ours, peer, peers in jobs:
        yield row(job, label, cpu_ms(ours), peer, cpu_ms(peers))


def new_process_row(path: Path) -> list[str]:
    """What a command or a script really waits for: imports included."""

    def cpu(script: str) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(
            [sys.executable, "-c", f"import sys, pathlib; {script}(pathlib.Path(sys.argv[1]))", path], check=True
        )
        return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000

    scripts = "from installation.formats.track_files import read_tracks; read_tracks", "import pandas; pandas.read_csv"
    own, other = (min(cpu(script) for _ in range(3)) for script in scripts)
    return row("Read CSV.gz in a new process", "the real day", own, "pandas, the bare table", other)


def row(job: str, label: str, own: float, peer: str, other: float) -> list[str]:
    return [job, label, f"{own:.1f}", peer, f"{other:.1f}", f"{other / own:.1f}"]


def as_if_live(tracks: list[Track]) -> list[Track]:
    """A camera's times and a tracker's positions are never round, so they compress worse than the file's."""
    chance = np.random.default_rng(0)
    return [
        Track(each.id, OPENING + each.t + chance.uniform(0, 0.001, len(each.t)), chance.normal(each.xy, 0.01))
        for each in tracks
    ]


def record(archive: Archive, tracks: list[Track], seconds_per_commit: float) -> int:
    """Record the day piece by piece, with tails and verdicts. Returns the most bytes that it ever took."""
    floor, points = Floor.around(tracks), points_of(tracks)
    verdicts = judge_all(tracks, floor, DrawingSettings())
    whole = {track.id: track for track in tracks}
    points = points[np.argsort(points[:, 1])]
    recorder, largest = Recorder(archive), 0
    recorder.show(STYLE, floor)
    for rows in np.split(points, np.flatnonzero(np.diff(points[:, 1] // seconds_per_commit)) + 1):
        now, pieces = rows[-1, 1], tracks_of(in_order(rows))
        tails = {piece.id: whole[piece.id].between(now + 0.01, now + 0.5) for piece in pieces}
        visitors = tuple(Visitor(key, (0, 0), (0, 0), now, tail) for key, tail in tails.items() if tail)
        ended = tuple(piece.id for piece in pieces if piece.t[-1] == whole[piece.id].t[-1])
        recorder.record(Step(now, visitors, tuple(pieces), ended), [verdicts[key] for key in ended])
        assert recorder.flush(60), recorder.fault
        largest = max(largest, size_of(archive))
    recorder.close()
    assert len(points_of(archive.read(TODAY).tracks)) == len(points)
    return largest


def size_of(archive: Archive) -> int:
    return sum(path.stat().st_size for path in archive.day_folder(TODAY).iterdir())


def add_ten_years(archive: Archive, folder: Path) -> None:
    """Earlier days are small, since no look-up here reads their points."""
    small = Archive(folder / "small")
    record(small, [Track(1, OPENING + np.arange(9.0), np.ones((9, 2)))], 60)
    for date in (TODAY - dt.timedelta(days) for days in range(1, 3653)):
        archive.day_folder(date).mkdir(parents=True)
        shutil.copy(small.store_path(TODAY), archive.store_path(date))
        with closing(sqlite3.connect(archive.store_path(date), isolation_level=None)) as connection:
            dated = f"UPDATE periods SET period = replace(period, '{TODAY}', '{date}'); UPDATE day SET date = '{date}'"
            connection.executescript(f"PRAGMA synchronous = OFF; {dated}")
    archive.styles(archive.dates_before())  # as the daily routines do


def start_up(archive: Archive) -> None:
    with closing(Recorder(archive)) as recorder:
        archive.last_ink(TODAY)
        assert recorder.resume(TODAY).day
        recorder.show(STYLE, None)
        assert recorder.flush(60)


def withdraw_an_hour(archive: Archive) -> None:
    span = OPENING + 3600, OPENING + 7200
    assert archive.withdraw_span(TODAY, span)
    archive.undo_span(TODAY, span)


def look_ups(archive: Archive) -> dict[str, float]:
    ids = iter(archive.overview(TODAY).arrivals)
    jobs: dict[str, Callable[[], object]] = {
        "Start and stop: lock, check today, write it whole, check it again": lambda: start_up(archive),
        "Read today": lambda: archive.read(TODAY),
        "Today's counts by hour and drawings": lambda: archive.overview(TODAY).by_hour(dt.UTC),
        "The colours of a year's calendar": lambda: archive.styles(archive.dates(TODAY.year)),
        "Poll the moderation": lambda: archive.moderation(TODAY),
        "Erase a track": lambda: erase(archive, TODAY, next(ids), None),
        "Withdraw an hour, and undo it": lambda: withdraw_an_hour(archive),
    }
    return {name: cpu_ms(job) for name, job in jobs.items()}


def main(data: Path) -> None:
    day = read_tracks(data / "days/forum_01Jul.csv.gz")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            *file_rows("pets09's truth", read_tracks(data / "footage/pets09/truth.csv"), folder),
            *file_rows("the real day", day, folder),
            *file_rows("ten times the day", tenfold(day), folder, with_xml=False),
            new_process_row(data / "days/forum_01Jul.csv.gz"),
        ]
        walls.table(["Job", "Input", "CPU ms", "Peer", "Peer's CPU ms", "Peer / ours"], rows)

        real, crowded = Archive(folder / "real"), Archive(folder / "crowded")
        largest = record(real, as_if_live(day), COMMIT_SECONDS)
        sizes = {"Closed": size_of(real), "At most while live, with its log": largest}
        rows = [[state, f"{size / 1e6:.2f}"] for state, size in sizes.items()]
        walls.table([f"The real day, committed every {COMMIT_SECONDS} s", "MB"], rows)

        record(crowded, as_if_live(tenfold(day)), 60)
        columns = [look_ups(real), look_ups(crowded)]
        add_ten_years(real, folder)
        columns.append(look_ups(real))
        rows = [[job, *(f"{column[job]:.2f}" for column in columns)] for job in columns[0]]
        walls.table(["CPU ms", "The real day alone", "Ten times the day", "The real day after ten years"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
