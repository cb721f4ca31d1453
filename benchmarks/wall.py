"""The whole wall at 3840x2160 in a window under Xvfb: python -m benchmarks.wall DATA_FOLDER"""

import datetime as dt
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from installation.archive.folder import Archive
from tests.support.walls import WallProcess, table, until, virtual_screen

DAYS = {"Monday, 4 px": "2027-01-04", "Sunday, 48 px": "2027-01-10"}
SECONDS = 40


def demo(folder, screen):
    for name, date in DAYS.items():
        arguments = ("--size", "3840x2160", "--start", f"{date}T14:00", "--duration", SECONDS)
        with WallProcess(*arguments, "--stats", folder / "stats.json", env=screen) as wall:
            wall.wait()
        stats = json.loads((folder / "stats.json").read_text())
        figures = ("display_fps", "render_ms_p50", "render_ms_p99", "latency_ms_p95", "peak_memory_mb")
        dropped = f"{stats['frames_dropped']} of {stats['frames_dropped'] + stats['frames_tracked']}"
        yield name, f"{wall.startup_seconds:.1f}", dropped, *(f"{stats[key]:.1f}" for key in figures)


def responses(folder, screen, day):
    """On the real day, replayed into an archive and then restarted at its end with an empty atrium."""
    (folder / "palettes").mkdir()
    palette, site = folder / "palettes/only.toml", folder / "site.toml"
    site.write_text('[calendar]\npalettes = "palettes"\n')
    for name, date in DAYS.items():
        palette.write_text('colours = ["navy", "ivory"]')
        archive, common = Archive(folder / date), ("--site", site, "--data", folder / date)
        with WallProcess(
            "--source", day, *common, "--headless", "--size", "64x36", "--start", f"{date}T08:00", "--speed", "max"
        ) as wall:
            wall.wait()
        with WallProcess(
            "--source", "demo:empty", *common, "--size", "3840x2160", "--start", f"{date}T18:00", env=screen
        ) as wall:
            until(
                lambda archive=archive, date=date: (
                    archive.published_folder(dt.date.fromisoformat(date)) / "picture.png"
                ).exists()
            )
            time.sleep(5)
            before = wall.cpu_seconds()
            time.sleep(20)
            idle = (wall.cpu_seconds() - before) / 20
            restyled = seconds_until_shown(screen, lambda: palette.write_text('colours = ["maroon", "pink"]'))
            today = archive.read(archive.today())
            freshest = max((track for track in today.tracks if len(track.t) > 50), key=lambda track: track.t[-1])
            withdrawn = seconds_until_shown(screen, lambda a=archive, t=freshest: a.withdraw(a.today(), t.id))
            began = time.monotonic()
            wall.stop()
            stopped = time.monotonic() - began
        yield name, f"{wall.startup_seconds:.1f}", f"{idle:.0%}", *(f"{s:.1f}" for s in (restyled, withdrawn, stopped))


def seconds_until_shown(screen, change):
    def grab():
        return np.asarray(ImageGrab.grab(xdisplay=screen["DISPLAY"]))[::4, ::4].astype(np.int16)

    time.sleep(2)
    before, began = grab(), time.monotonic()
    change()
    until(lambda: time.sleep(0.15) or (np.abs(grab() - before) > 16).sum() > 50)
    return time.monotonic() - began


def main(data):
    with tempfile.TemporaryDirectory() as scratch, virtual_screen("3840x2160") as display:
        folder, screen = Path(scratch), {"DISPLAY": display}
        header = ("First picture, s", "Frames dropped", "Display, fps", "Render p50, ms", "Render p99, ms")
        table((f"The demo, {SECONDS} s", *header, "Latency p95, ms", "Peak memory, MB"), demo(folder, screen))
        header = ("Restart, s", "Empty atrium, of one core", "Palette saved, s", "Withdrawal, s", "SIGTERM, s")
        table(("The real day", *header), responses(folder, screen, data / "days/forum_01Jul.csv.gz"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
