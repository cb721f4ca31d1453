"""The renderer against Skia on the real day, at 3840x2160: `python -m benchmarks.render DATA_FOLDER`.

Times are CPU time of all threads, except where a row says otherwise. Without the folder, a made-up day of as many
walks stands in. The row for a window needs Xvfb.
"""

import datetime as dt
import itertools
import math
import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from installation.config import DisplaySettings
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import UHD, Day, DayStyle, Floor, Moderation, Scene, Step, Track
from installation.render.painter import Painter, end_of
from installation.render.paths import T
from installation.render.screen import Headless, Screen
from installation.render.smoothing import smooth
from installation.render.view import curve_tolerance
from installation.render.window import Window
from installation.scene.compose import compose
from tests.render.walks import passers_by
from tests.support.render import SkiaWall, steps_of
from tests.support.walls import virtual_screen

WIDTHS = (4, 48)
CAMERA_FPS, DISPLAY_FPS = 15, 60
WARM_UP, MEASURED = 60, 3  # seconds of walking; the first fills the wall with fresh ink, which costs the most to fade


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
        return f"{self.cpu:.{self.cpu < 10:d}f} ms ({self.clock:.{self.clock < 10:d}f} by the clock)"


def cost_of(work: Callable[[], Any]) -> Cost:
    cpu, clock = time.process_time(), time.perf_counter()
    work()
    return Cost(1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - clock))


def against_skia(screen: Screen, day: Scene) -> dict[str, str]:
    """Skia gets one plain stroke for each track, as a ready path. It is spared our smoothing, rim, fading and tones."""
    painter, end = Painter(screen), end_of(day, math.inf)
    paths = smooth(day.tracks, curve_tolerance(day))
    lines = SkiaWall(replace(day, tracks=[Track(0, path[:, T], path[:, :2]) for path in paths]), UHD, alpha=0.3)
    points = SkiaWall(day, UHD, alpha=0.3)

    def paint_all() -> None:
        painter.settle()
        screen.damaged = True
        painter.paint(end)
        screen.present()

    contests = {
        "From the tracks' points to the picture": (
            points.repaint,
            lambda: (painter.show(day, end), paint_all()),
        ),
        "From the same smoothed lines, ready to draw": (
            lines.repaint,
            lambda: (painter.pan(0, 0), paint_all()),
        ),
    }
    rows = {}
    for name, works in contests.items():
        skia, ours = map(min, zip(*([cost_of(work) for work in works] for _ in range(3)), strict=True))
        rows[f"{name}: Skia"] = str(skia)
        rows[f"{name}: ours"] = f"{ours}, {skia.cpu / ours.cpu:.1f} times as fast"
    return rows


def lively(screen: Screen, scene: Scene, walkers: int) -> tuple[Painter, Scene, list[Step]]:
    """A wall on which people have been walking for a minute, what it shows, and the steps to come."""
    start = end_of(scene, math.inf) + 1800
    tracks, now = crowd(scene, walkers, start), start + WARM_UP
    shown = compose(Day(scene.style, scene.floor, [*scene.tracks, *tracks]), DisplaySettings(), now)
    times = now + np.arange(CAMERA_FPS, (1 + MEASURED) * CAMERA_FPS) / CAMERA_FPS
    first, *steps = steps_of(tracks, times.tolist(), before=now)
    painter = Painter(screen)
    painter.show(shown, now)
    painter.paint(now)
    painter.advance(first)
    painter.paint(first.t)
    screen.present()
    return painter, shown, steps


def frame_costs(screen: Screen, painter: Painter, steps: list[Step], change: Callable[[], Any] = tuple) -> list[Cost]:
    """Each frame, with everything from the step to finished GL work. The first also makes the `change`."""

    def frame(number: int) -> None:
        step, between = divmod(number, DISPLAY_FPS // CAMERA_FPS)
        if number == 0:
            change()
        if between == 0:
            painter.advance(steps[step])
        screen.poll()
        if painter.paint(steps[step].t + (between + 1) / DISPLAY_FPS):
            screen.present()

    return [cost_of(partial(frame, number)) for number in range(len(steps) * DISPLAY_FPS // CAMERA_FPS)]


def mean_frame(screen: Screen, scene: Scene, walkers: int) -> Cost:
    painter, _, steps = lively(screen, scene, walkers)
    return Cost(*np.mean(frame_costs(screen, painter, steps), axis=0))


def pause(screen: Screen, scene: Scene, kind: str) -> str:
    """The longest frame after a change while 20 people walk."""
    painter, shown, steps = lively(screen, scene, 20)
    wiped = Day(shown.style, shown.floor, shown.tracks, moderation=Moderation(clears=(steps[0].t - 2,)))
    change = {
        "a withdrawal": lambda: painter.withdraw([scene.tracks[-1].id]),
        "a wipe": lambda: painter.show(compose(wiped, DisplaySettings(), walking=shown.walking), steps[0].t),
        "a new width": lambda: painter.restyle(replace(scene.style, width=scene.style.width + 1)),
    }[kind]
    costs = frame_costs(screen, painter, steps, change)
    assert not painter.redrawing, "the steps ran out before the new picture was there"
    return str(Cost(*np.max(costs, axis=0)))


def headless(measure: Callable[..., Any], *arguments: Any) -> Any:
    with Headless(UHD) as screen:
        return measure(screen, *arguments)


def window_fps(file: Path, width: float) -> float:
    with virtual_screen("3840x2160") as os.environ["DISPLAY"], Window(fullscreen=True) as screen:
        return 1000 / mean_frame(screen, real_day(file, width), 20).clock


def crowded(file: Path, width: float) -> str:
    cost = headless(mean_frame, real_day(file, width), 200)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return f"{cost}, {int(peak.split()[1]) / 1000:.0f} MB"


def in_own_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def command_seconds(file: Path, width: float, output: str, *command: str) -> str:
    date = "2027-01-04" if width == WIDTHS[0] else "2027-01-10"
    with tempfile.TemporaryDirectory() as folder:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        arguments = [*command, str(file), "-o", f"{folder}/{output}", "--date", date]
        subprocess.run([sys.executable, "-m", "installation", *arguments], check=True)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return f"{after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.1f} s ({wall:.1f} by the clock)"


def column(file: Path, width: float) -> dict[str, str]:
    day, tenfold = real_day(file, width), real_day(file, width, times=10)
    rows: dict[str, str] = headless(against_skia, day)
    rows["A frame with 20 walkers"] = str(headless(mean_frame, day, 20))
    if shutil.which("Xvfb"):
        rows["The same in a window under Xvfb, by the clock"] = f"{in_own_process(window_fps, file, width):.0f} fps"
    rows["A frame with nobody there"] = str(headless(mean_frame, day, 0))
    rows["A frame with 200 walkers, and peak memory"] = in_own_process(crowded, file, width)
    for kind in ("a withdrawal", "a wipe", "a new width"):
        rows[f"The longest frame after {kind}, on ten times the day"] = headless(pause, tenfold, kind)
    rows["`render` to PNG, end to end"] = command_seconds(file, width, "day.png", "render")
    rows["`render --whole`"] = command_seconds(file, width, "day.png", "render", "--whole")
    rows["`timelapse`, 30 s at 1920x1080"] = command_seconds(file, width, "day.mp4", "timelapse")
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:]:
            file = Path(sys.argv[1]).absolute() / "days" / "forum_01Jul.csv.gz"
        else:
            write_tracks(passers_by(1262, 36_000), file := Path(folder, "made-up.csv"))
        monday, sunday = (column(file, width) for width in WIDTHS)
    renderer = headless(lambda screen: screen.renderer)
    print(f"| {file.name} on {renderer} | Monday, 4 px | Sunday, 48 px |\n|---|---|---|")
    for row in monday:
        print(f"| {row} | {monday[row]} | {sunday[row]} |")


if __name__ == "__main__":
    main()
