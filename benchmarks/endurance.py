"""Kills, a year, and half an hour of faults: python -m benchmarks.endurance DATA_FOLDER [kills] [year] [live]"""

import datetime as dt
import itertools
import math
import random
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np

from installation.archive.folder import Archive
from installation.config import Site
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import Track
from installation.simulator import Atrium
from tests.support.walls import WallProcess, table

KILLS, DAYS, LIVE_MINUTES = 200, 365, 30
SMALL = ("--headless", "--size", "640x360")
UTC = {"TZ": "UTC"}
TEN = dt.datetime(2027, 1, 4, 10, tzinfo=dt.UTC)


def kills(folder, _data):
    """Ten people walk. Each start is killed at a random moment; one in five while it is still starting."""
    t, chance, archive = np.arange(0, 10, 1 / 15), random.Random(1), Archive(folder / "kills")
    write_tracks([Track(id, t, np.column_stack([t, np.full(len(t), id)])) for id in range(1, 11)], folder / "ten.csv")
    losses, kept, shrunk, unreadable, startup = [], {}, 0, 0, 1.0
    for number in range(KILLS):
        start, early = TEN + dt.timedelta(minutes=number), number % 5 == 4
        arguments = ("--source", folder / "ten.csv", "--data", archive.folder, *SMALL, "--start", start.isoformat())
        with WallProcess(*arguments, env=UTC, wait=not early) as wall:
            shown = time.monotonic()
            startup = startup if early else wall.startup_seconds
            time.sleep(chance.uniform(0.5, 1.1) * startup if early else chance.uniform(0.5, 2.5))
            killed_at = start.timestamp() + time.monotonic() - shown
        with closing(sqlite3.connect(archive.store_path(TEN.date()))) as store:
            unreadable += store.execute("PRAGMA integrity_check").fetchone() != ("ok",)
        tracks = archive.read(TEN.date()).tracks
        now = {track.id: (track.t[0], len(track.t)) for track in tracks}
        shrunk, kept = shrunk + (not kept.items() <= now.items()), now
        if not early:
            ends = [track.t[-1] for track in tracks if track.t[0] >= start.timestamp()]
            losses.append(killed_at - (min(ends) if len(ends) == 10 else start.timestamp()))
    header = ("Kills", "Median loss, s", "Worst loss, s", "Earlier tracks changed", "Days unreadable")
    table(header, [(KILLS, f"{np.median(losses):.2f}", f"{max(losses):.2f}", shrunk, unreadable)])


def year(folder, data):
    """Every tenth track of the real day, on each day of a year in Berlin."""
    day = read_tracks(data / "days/forum_01Jul.csv.gz")[::10]
    days = [Track(n * 10_000 + track.id, track.t + n * 86_400, track.xy) for n in range(DAYS) for track in day]
    write_tracks(days, folder / "year.csv")
    archive = Archive(folder / "year")
    arguments = ("--source", folder / "year.csv", "--data", archive.folder, *SMALL, "--start", "2026-07-01T08:00")
    samples = []
    with WallProcess(*arguments, "--speed", "max", env={"TZ": "Europe/Berlin"}) as wall:
        with suppress(OSError, KeyError):  # it has ended
            while True:
                samples.append((wall.health()["date"], wall.holdings()))
                time.sleep(0.5)
        status = wall.wait()
    samples = [sample for sample in samples if sample[0] < samples[-1][0]]
    holdings("A year, up to", samples)
    styles = list(archive.styles(sorted(archive.dates_before())).values())
    breaks = sum(today.ink != tomorrow.background for today, tomorrow in itertools.pairwise(styles))
    stored = sum(len(archive.overview(style.date).arrivals) for style in styles)
    row = len(styles), f"{stored:,} of {len(days):,}", breaks, status
    table(("Days stored", "Tracks stored", "Breaks in the colour chain", "Exit status"), [row])


class AtriumStream(BaseHTTPRequestHandler):
    """The simulated atrium as Motion JPEG, for as long as the server's mood allows."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=x")
        self.end_headers()
        due = time.monotonic()
        with suppress(OSError):
            while self.server.mood != "unplugged":
                due = max(due + 1 / 15, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
                with self.server.lock:
                    jpeg = cv2.imencode(".jpg", next(self.server.frames).image)[1].tobytes()
                jpeg = jpeg[::-1] if self.server.mood == "broken buffers" else jpeg
                if self.server.mood != "stalled":
                    self.wfile.write(
                        b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                    )

    def log_message(self, *_):
        pass


def live(folder, _data):
    """A fault every minute, a viewer throughout, and the morning reset after ten minutes."""
    atrium, archive = Atrium(size=(960, 540), seconds=math.inf), Archive(folder / "live")
    camera = ThreadingHTTPServer(("127.0.0.1", 0), AtriumStream)
    camera.mood, camera.frames, camera.lock = "well", iter(atrium), threading.Lock()
    threading.Thread(target=camera.serve_forever, daemon=True).start()
    (folder / "palettes").mkdir()
    palette, site, floor = folder / "palettes/only.toml", folder / "site.toml", atrium.calibrated(Site()).floor
    palette.write_text('colours = ["navy", "ivory"]')
    points = "".join(f"{key} = {np.array(value).tolist()}\n" for key, value in floor)
    site.write_text(f'[calendar]\npalettes = "palettes"\n[floor]\n{points}')
    source = f"http://127.0.0.1:{camera.server_port}/video"
    arguments = ("--source", source, "--site", site, "--data", archive.folder, "--headless", "--size", "1920x1080")
    samples, recovered = [], 0
    with WallProcess(*arguments, "--start", "2027-01-04T04:50", env=UTC) as wall:
        faults = itertools.cycle(("unplugged", "stalled", "broken buffers", "bad palette", "withdrawal"))
        for minute, fault in zip(range(1, LIVE_MINUTES + 1), faults, strict=False):
            for second in range(60):
                camera.mood = fault if 10 <= second < 20 else "well"
                if fault == "bad palette" and second in (10, 20):
                    palette.write_text("colours = [" if second == 10 else f'colours = ["#0000{minute + 70}", "ivory"]')
                if fault == "withdrawal" and second == 40:
                    archive.withdraw(archive.today(), max(archive.overview(archive.today()).arrivals))
                wall.get("live.jpg")
                time.sleep(max(1 - time.monotonic() % 1, 0.1))
            recovered += wall.health()["well"]
            samples.append((f"minute {minute}", wall.holdings()))
        status = wall.stop()
    holdings("Live, up to", samples)
    sunday, monday = (archive.read(date) for date in sorted(archive.dates_before()))
    gap = max(np.diff(track.t).max(initial=0) for track in (*sunday.tracks, *monday.tracks))
    row = f"{recovered} of {LIVE_MINUTES}", f"{gap:.1f}", sunday.style.ink == monday.style.background, status
    table(("Well again after the fault", "Longest gap within a track, s", "Colour chain holds", "Exit status"), [row])


def holdings(title, samples):
    """The median of each fifth of the run."""
    names, fifths = list(samples[0][1]), np.array_split(np.arange(len(samples)), 5)
    rows = [
        (samples[part[-1]][0], *(int(np.median([samples[i][1][n] for i in part])) for n in names)) for part in fifths
    ]
    table((title, *(name[0].upper() + name[1:] for name in names)), rows)


if __name__ == "__main__":
    for trial in (kills, year, live):
        if trial.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as scratch:
                trial(Path(scratch), Path(sys.argv[1]))
