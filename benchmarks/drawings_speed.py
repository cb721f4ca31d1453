"""What verdicts cost: python -m benchmarks.drawings_speed DATA_FOLDER."""

import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from installation.config import DrawingSettings
from installation.drawings.judge import Judge, find_drawings, judge_all, judge_with_models
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import Floor, Track
from tests.support import walks

SETTINGS = DrawingSettings()
PAPERS_TRACKS = 113_700
PEOPLE = 60
# Linux starts a child's peak memory at its parent's, so a small process stands in between.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


def cpu_seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def command(*arguments):
    """CPU seconds and peak memory of one command."""
    line = [sys.executable, "-c", METER, sys.executable, "-m", "installation", *map(str, arguments)]
    seconds, kilobytes = subprocess.run(line, capture_output=True, check=True).stdout.split()[-2:]
    return f"{float(seconds):.1f} s, {int(kilobytes) / 1024:.0f} MB"


def more_days(day, count, rng):
    """The real day over and over, each track a little shifted."""
    for number in range(count):
        track = day[number % len(day)]
        yield Track(number, track.t + number // len(day) * 86_400, track.xy + rng.normal(0, 0.3, 2))


def frame_costs(judge, tracks):
    """CPU ms for each frame in which everybody is there."""
    steps = walks.steps_of(tracks, 1 / 14.999)
    gc.freeze()  # or the collector's pass over the waiting frames is charged to one of them
    costs = [(len(step.settled), 1000 * cpu_seconds(judge.update, step)) for step in steps]
    return np.array([cost for people, cost in costs if people >= 0.9 * PEOPLE])


def comings_and_goings(rng, start):
    """Always a full hall of people, one in five of whom draws."""
    tracks = []
    for _ in range(PEOPLE):
        t = start + rng.uniform(0, 10)
        while t < start + 90:
            manner = {"track_id": len(tracks), "start": t}
            heart = walks.placed(walks.heart(), rng.uniform(2, 6), walks.CENTRE + rng.uniform(-3, 3, 2))
            tracks.append(
                walks.drawing(heart, rng, **manner)[0] if rng.random() < 0.2 else walks.crossing(rng, **manner)
            )
            t = tracks[-1].t[-1] + 1 / 15
    return tracks


def table(day_file):
    rng, day = np.random.default_rng(0), read_tracks(day_file)
    floor, start = Floor.around(day), max(track.t[-1] for track in day)
    verdicts, models, _ = judge_with_models(day, floor, SETTINGS)
    judge = Judge(floor, SETTINGS, models)
    ten_days = list(more_days(day, 10 * len(day), rng))
    rows = {
        "Drawings of the real day": f"{cpu_seconds(find_drawings, day, SETTINGS):.2f} s",
        "Verdicts of the real day, without Markov and pursuit": f"{cpu_seconds(judge_all, day, floor, SETTINGS):.2f} s",
        "The same for ten days": f"{cpu_seconds(judge_all, ten_days, floor, SETTINGS):.2f} s",
        "Restoring the normality array": f"{cpu_seconds(judge.remember, day, verdicts):.2f} s",
    }
    costs = frame_costs(judge, comings_and_goings(rng, start))
    rows[f"A live frame with {PEOPLE} people, one in five drawing, and all models"] = (
        f"mean {costs.mean():.2f} ms, 99th percentile {np.quantile(costs, 0.99):.2f} ms, worst {costs.max():.1f} ms"
    )
    endless = [
        walks.walk(rng.uniform(2, 10, (60, 2)), rng, track_id=number, start=start + 400) for number in range(PEOPLE)
    ]
    costs = frame_costs(judge, endless)
    rows[f"A live frame with {PEOPLE} people who all scribble for three minutes"] = (
        f"first minute {costs[:900].mean():.2f} ms, last {costs[-900:].mean():.2f} ms, worst {costs.max():.1f} ms"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows["`analyse` of the real day, all models"] = command("analyse", day_file, "-o", folder / "verdicts.csv")
        write_tracks(more_days(day, PAPERS_TRACKS, rng), folder / "many.csv")
        rows[f"`learn` from {PAPERS_TRACKS:,} tracks"] = command("learn", folder / "many.csv", "-o", folder / "m.npz")
    print("| Work | CPU |\n|---|---|")
    for work, cost in rows.items():
        print(f"| {work} | {cost} |")


if __name__ == "__main__":
    table(Path(sys.argv[1]) / "days" / "forum_01Jul.csv.gz")
