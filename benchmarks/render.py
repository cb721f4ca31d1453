"""The renderer against Skia on the real day, at 3840x2160: `python -m benchmarks.render DATA_FOLDER`.

Times are CPU time of all threads, except where a row says otherwise. The window needs Xvfb.
"""

import datetime as dt
import itertools
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from installation.formats.track_files import read_tracks
from installation.model import UHD, DayStyle, Floor, Scene, Track
from installation.render.painter import Painter, end_of
from installation.render.screen import Headless, Screen
from installation.render.window import Window
from tests.support.render import SkiaWall, steps_of
from tests.support.walls import virtual_screen

WIDTHS = (4, 48)
CAMERA_FPS, DISPLAY_FPS = 15, 60
WARM_UP, MEASURED = 60, 5  # seconds of walking; the first fills the wall with fresh ink, which costs the most to fade


def real_day(file: Path, width: float, times: int = 1) -> Scene:
    """Further copies of the day are shifted by some minutes and centimetres."""
    tracks, random = read_tracks(file), np.random.default_rng(0)
    copies = [
        Track(track.id + copy * 10_000, track.t - random.uniform(0, 900), track.xy + random.normal(0, 0.15, 2))
        for copy in range(1, times)
        for track in tracks
    ]
    style = DayStyle(dt.date(2027, 1, 4), "#0b1a30", "#ffd282", "#ff5d8f", width)
    return Scene(style, Floor.around(tracks), tracks + copies)


def crowd(scene: Scene, walkers: int, start: float) -> list[Track]:
    """The day's own walks, at the camera's rate and one after another, so that `walkers` are always under way."""
    walks, tracks = itertools.cycle(scene.tracks), []
    for _ in range(walkers):
        frame = 0
        while frame < (WARM_UP + MEASURED) * CAMERA_FPS:
            walk = next(walks)
            own = np.arange(walk.t[0], walk.t[-1], 1 / CAMERA_FPS)
            xy = np.column_stack([np.interp(own, walk.t, axis) for axis in walk.xy.T])
            tracks.append(Track(1_000_000 + len(tracks), start + (frame + np.arange(len(own))) / CAMERA_FPS, xy))
            frame += len(own)
    return tracks


class Cost(NamedTuple):
    cpu: float
    clock: float

    def __str__(self) -> str:
        return f"{self.cpu:.0f} ms ({self.clock:.0f} by the clock)"


def least_ms(work: Callable[[], Any]) -> Cost:
    def once() -> Cost:
        cpu, clock = time.process_time(), time.perf_counter()
        work()
        return Cost(1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - clock))

    return min(once() for _ in range(3))


def whole_day_ms(screen: Screen, scene: Scene) -> tuple[Cost, Cost]:
    """From the tracks' raw points, and then again without one of them."""
    painter, end, ids = Painter(screen), end_of(scene, np.inf), (track.id for track in scene.tracks)
    return (
        least_ms(lambda: (painter.show(scene, end), painter.paint(end), screen.present())),
        least_ms(lambda: (painter.withdraw([next(ids)]), painter.paint(end), screen.present())),
    )


def frames(screen: Screen, scene: Scene, walkers: int) -> tuple[float, float]:
    """The mean CPU and wall-clock milliseconds of a frame, with everything from the step to finished GL work."""
    start = end_of(scene, np.inf) + 1800
    tracks, now = crowd(scene, walkers, start), start + WARM_UP
    walked = [piece for track in tracks if (piece := track.between(start, now))]
    walking = frozenset(track.id for track in tracks if track.t[0] <= now < track.t[-1])
    times = start + np.arange((WARM_UP + 1) * CAMERA_FPS, (WARM_UP + 1 + MEASURED) * CAMERA_FPS) / CAMERA_FPS
    first, *steps = steps_of(tracks, times.tolist(), before=now)
    painter = Painter(screen)
    painter.show(replace(scene, tracks=[*scene.tracks, *walked], walking=walking), now)
    painter.paint(now)
    painter.advance(first)
    painter.paint(first.t)
    screen.present()
    cpu, wall, between = time.process_time(), time.perf_counter(), DISPLAY_FPS // CAMERA_FPS
    for step in steps:
        painter.advance(step)
        for frame in range(between):
            screen.poll()
            if painter.paint(step.t + (frame + 1) / DISPLAY_FPS):
                screen.present()
    count = len(steps) * between
    return 1000 * (time.process_time() - cpu) / count, 1000 * (time.perf_counter() - wall) / count


def headless(measure: Callable[..., Any], *arguments: Any) -> Any:
    with Headless(UHD) as screen:
        return measure(screen, *arguments)


def window_fps(file: Path, width: float, display: str) -> float:
    os.environ["DISPLAY"] = display
    with Window(fullscreen=True) as screen:
        return 1000 / frames(screen, real_day(file, width), 20)[1]


def crowded(file: Path, width: float) -> tuple[float, float]:
    """A frame's CPU milliseconds with 200 walkers, and the peak megabytes of the whole process."""
    cpu_ms = headless(frames, real_day(file, width), 200)[0]
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return cpu_ms, int(peak.split()[1]) / 1000


def in_own_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def command_seconds(name: str, file: Path, output: str, width: float) -> str:
    date = "2027-01-04" if width == WIDTHS[0] else "2027-01-10"
    with tempfile.TemporaryDirectory() as folder:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        arguments = [name, str(file), "-o", f"{folder}/{output}", "--date", date]
        subprocess.run([sys.executable, "-m", "installation", *arguments], check=True)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return f"{wall:.1f} s ({after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.1f} s CPU)"


def column(file: Path, width: float, display: str) -> dict[str, str]:
    day, tenfold = real_day(file, width), real_day(file, width, times=10)
    skia = least_ms(SkiaWall(day, UHD, alpha=0.3).repaint)
    (anew, redrawn), (tenfold_anew, tenfold_redrawn) = headless(whole_day_ms, day), headless(whole_day_ms, tenfold)
    frame_ms, late_ms, idle_ms = (headless(frames, *case)[0] for case in ((day, 20), (tenfold, 20), (day, 0)))
    crowd_ms, megabytes = in_own_process(crowded, file, width)
    return {
        "Skia repaints the day": str(skia),
        "We smooth, draw and tone the day (target: 3 x Skia)": f"{anew}, {anew.cpu / skia.cpu:.2f} x Skia",
        "We draw and tone it again, for a withdrawal": f"{redrawn}, {redrawn.cpu / skia.cpu:.2f} x Skia",
        "Ten times the day": str(tenfold_anew),
        "A withdrawal from ten times the day": str(tenfold_redrawn),
        "A frame with 20 walkers (target: 1/100 of Skia)": f"{frame_ms:.1f} ms, 1/{skia.cpu / frame_ms:.0f}",
        "The same on ten times the day": f"{late_ms:.1f} ms, 1/{skia.cpu / late_ms:.0f}",
        "The same in a window under Xvfb, by the clock (target: 60 fps)": (
            f"{in_own_process(window_fps, file, width, display):.0f} fps"
        ),
        "A frame with nobody there": f"{idle_ms:.2f} ms",
        "A frame with 200 walkers, and peak memory": f"{crowd_ms:.0f} ms, {megabytes:.0f} MB",
        "`render` to PNG, end to end": command_seconds("render", file, "day.png", width),
        "`timelapse`, end to end (target: 60 s)": command_seconds("timelapse", file, "day.mp4", width),
    }


def main() -> None:
    file = Path(sys.argv[1]).absolute() / "days" / "forum_01Jul.csv.gz"
    with virtual_screen("3840x2160") as display:
        monday, sunday = (column(file, width, display) for width in WIDTHS)
    print("| Rendering at 3840x2160 | Monday, 4 px | Sunday, 48 px |\n|---|---|---|")
    for row in monday:
        print(f"| {row} | {monday[row]} | {sunday[row]} |")


if __name__ == "__main__":
    main()
