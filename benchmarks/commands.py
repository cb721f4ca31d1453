"""Every command and page, on three sizes of input: python -m benchmarks.commands DATA_FOLDER"""

import datetime as dt
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from installation.formats.track_files import read_tracks, write_tracks
from installation.model import Track
from installation.simulator import Atrium
from tests.support.walls import ROOT, WallProcess, table

DATE = dt.date(2027, 1, 7)
# What grows is the day: {tracks} is its file, {data} its archive, and {clip} some footage.
GROWING = (
    f"run --source {{tracks}} --data {{data}} --headless --size 1920x1080 --start {DATE}T08:00 --speed max --port 0",
    "track {clip} -o out.csv",
    "analyse {tracks} -o out.csv",
    "analyse {tracks} -o out.csv --plot out.png",
    "learn {tracks} -o out.npz",
    f"render {{tracks}} --date {DATE} -o out.png",
    f"render {DATE} --data {{data}} -o out.jpg",
    f"render {DATE} --data {{data}} -o out.svg",
    f"render {DATE} --data {{data}} --whole -o out.png",
    f"timelapse {DATE} --data {{data}} -o out.mp4",
    "export {tracks} -o out.csv",
    "export {tracks} -o out.xml",
    f"export {DATE} --data {{data}} -o out.txt",
    f"report {DATE} --data {{data}} -o report",
    "publish --data {data} -o public",
    "palette preview --data {data}",
    f"withdraw {DATE} 1 --data {{data}}",
    "clear --data {data}",
    "clear --undo --data {data}",
    f"erase {DATE} 2 --data {{data}}",
)
FIXED = (
    "--help",
    "palette show --days 730 --json",
    "palette check",
    "calibrate lens {chessboard} --board 9x6 --square 0.025 -o lens.yml",
    "calibrate floor --site {site} -o check.png",
    "init site --source demo",
    "doctor",
)
PAGES = ("", "live.jpg", "health", "calendar", f"day/{DATE}", "console")


def timed(command, folder, **inputs):
    arguments = [word.format(**inputs) for word in command.split()]
    # A child reports at least its parent's size as its peak, so a small process stands between.
    launch = "import os, subprocess, sys; _, status, use = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)"
    launch += "; print(status, use.ru_maxrss // 1024)"
    began = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-IS", "-c", launch, sys.executable, "-m", "installation", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    status, megabytes = done.stdout.split()[-2:]
    return f"{time.monotonic() - began:.2f} s, {megabytes} MB" if status == "0" else f"FAILED: {done.stderr[-200:]!r}"


def make_inputs(folder, day):
    """Ten times the day is ten copies, each shifted a little in time and place."""
    tracks, chance = read_tracks(day), np.random.default_rng(1)
    tenfold = [
        Track(copy * 10_000 + track.id, track.t + chance.uniform(0, 1800), track.xy + chance.normal(0, 0.2, 2))
        for copy in range(10)
        for track in tracks
    ]
    for name, some, seconds in (("small", tracks[:20], 1), ("day", tracks, 10), ("tenfold", tenfold, 100)):
        write_tracks(some, folder / f"{name}.csv")
        with av.open(folder / f"{name}.mp4", "w") as film:
            stream = film.add_stream("libx264", 15, {"preset": "ultrafast"}, width=1920, height=1080)
            for frame in Atrium(seed=5, seconds=seconds):
                film.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
            film.mux(stream.encode())
        yield {"tracks": folder / f"{name}.csv", "data": folder / name, "clip": folder / f"{name}.mp4"}


def page_times(folder, data):
    arguments = ("--source", "demo:empty", "--data", data, "--headless", "--start", f"{DATE}T19:00")
    with WallProcess(*arguments) as wall:
        times = []
        for page in PAGES:
            began = time.monotonic()
            status = wall.get(page)[0]
            times.append(f"{1000 * (time.monotonic() - began):.0f} ms" if status == 200 else f"FAILED: {status}")
        status = timed("status --data {data}", folder, data=data)
        return [f"{wall.startup_seconds:.2f} s, {wall.holdings()['memory in MB']} MB", status, *times]


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sizes = list(make_inputs(folder, data / "days/forum_01Jul.csv.gz"))
        header = ("20 tracks; 1 s of video", "The real day; 10 s", "Ten times that")
        table(("Command", *header), ((f"`{c}`", *(timed(c, folder, **size) for size in sizes)) for c in GROWING))
        names = ("restart at 4K", "`status`", *(f"`/{page}`" for page in PAGES))
        columns = [page_times(folder, size["data"]) for size in sizes]
        table(("A running wall, first request", *header), zip(names, *columns, strict=True))
        inputs = {"chessboard": data / "chessboard", "site": data / "footage/pets09/site.toml"}
        table(("Command", "Time, peak memory"), ((f"`{c}`", timed(c, folder, **inputs)) for c in FIXED))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
