"""Identity and speed of the tracker, beside the paper's plain pipeline and norfair, scored by TrackEval.

python -m benchmarks.tracking DATA_FOLDER [peers] [forms] [speed] [hard] [seeds] [long]

Without names it runs the first three. `hard` holds harsher forms of the real clips, `seeds` the simulated hardships
six times over, and `long` the five minutes' stand and the hour of changing light.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tracking_peers import Plain, norfair_python, norfair_tracks
from installation.config import Site
from installation.sensing.tracker import Tracker
from installation.simulator import LONG_STAND, Atrium
from tests.support.tracking_scores import FORMS, HARD_FORMS, Clip, real, simulated
from tests.support.walls import table

CLIPS = ("pets09", "dancers")
HARDSHIPS = {"ordinary": 40, "flicker": 40, "white_coats": 40, "sun": 40, "crowd_60": 25}  # seconds of each
SEED = 41
FRESH_SEEDS = range(60, 66)  # the tracker was not tuned on these
HARD_SEED = 23  # studied during development, for its white coats
HALF_SIZE = (960, 540)  # the tracker works on the same small picture as at 2 MP


def peers(data: Path) -> None:
    python = norfair_python()

    def row(name: str, clip: Clip) -> list[str]:
        plain = Plain(clip.site)
        for frame in clip.frames():
            plain.update(frame)
        norfair = max(map(clip.score, norfair_tracks(python, plain.blobs, clip.fps)), key=lambda score: score.idf1)
        return [name, str(clip.tracked()), str(clip.score(plain.tracks())), str(norfair)]

    def rows() -> Iterator[list[str]]:
        for name in CLIPS:
            with real(data, name) as clip:
                yield row(name, clip)
        for name, seconds in HARDSHIPS.items():
            yield row(f"simulated: {name}, {seconds} s", simulated(Atrium(name, SEED, HALF_SIZE, seconds=seconds)))

    table(["IDF1 / MOTA", "Ours", "The paper's, plainly", "norfair, best of 6 settings"], list(rows()))


def forms(data: Path, names: Sequence[str] = FORMS[1:]) -> None:
    def score(name: str, form: str) -> str:
        with real(data, name, form) as clip:
            return str(clip.tracked())

    table(["IDF1 / MOTA", *CLIPS], [[form, *(score(name, form) for name in CLIPS)] for form in names])


def hard(data: Path) -> None:
    forms(data, HARD_FORMS)


def seeds(_: Path) -> None:
    rows = []
    for name in ("ordinary", "white_coats", "sun", "oblique"):
        scores = [simulated(Atrium(name, seed, HALF_SIZE, seconds=40)).tracked() for seed in FRESH_SEEDS]
        idf1, mota = np.array([(score.idf1, score.mota) for score in scores]).T
        rows.append([name, f"{idf1.mean():.1f} / {mota.mean():.1f}", f"{idf1.min():.1f} / {mota.min():.1f}"])
        rows[-1].append(str(simulated(Atrium(name, HARD_SEED, HALF_SIZE, seconds=40)).tracked()))
    table(["IDF1 / MOTA, six fresh seeds", "Mean", "Worst", "The hard seed"], rows)


def speed(_: Path) -> None:
    rows = []
    for name, warm_up in (("empty", 2), ("ordinary", 14), ("crowd_60", 20), ("crowd_200", 34)):
        atrium = Atrium(name, SEED, seconds=warm_up + 4)
        site = atrium.calibrated(Site())
        tracker, plain = Tracker(site), Plain(site)
        costs = []
        for frame in atrium:
            start = time.process_time()
            visitors = len(tracker.update(frame).visitors)
            between = time.process_time()
            if frame.t >= warm_up or frame.t < 0.5:  # it needs only a look at the empty floor beforehand
                plain.update(frame)
            if frame.t >= warm_up:
                costs.append((visitors, 1000 * (between - start), 1000 * (time.process_time() - between)))
        visitors, mine, theirs = np.mean(costs, axis=0)
        slow = np.percentile(costs, 95, axis=0)[1]
        rows.append([name, f"{visitors:.0f}", f"{mine:.1f}", f"{slow:.1f}", f"{theirs:.1f}", f"{theirs / mine:.1f}x"])
    table(["CPU ms for a 2 MP frame", "People", "Ours", "95th percentile", "The paper's, plainly", "Ratio"], rows)


def long(_: Path) -> None:
    standing = simulated(Atrium("standing", SEED, HALF_SIZE))
    tracks = Tracker(standing.site).track(standing.frames())
    kept, stood = (sum(np.ptp(track.t) > LONG_STAND for track in each) for each in (tracks, standing.truth))
    hour = Atrium("changing_light", SEED, HALF_SIZE, fps=5)  # all that the tracker looks at of an empty floor
    drawn = Tracker(hour.calibrated(Site())).track(hour)
    rows = [
        ["People standing, IDF1 / MOTA", str(standing.score(tracks))],
        ["Tracks kept through five minutes' standing", f"{kept} of {stood}"],
        ["Tracks in an empty hour of changing light", str(len(drawn))],
    ]
    table(["Long runs", "Ours"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (peers, forms, speed, hard, seeds, long)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[2:] or ("peers", "forms", "speed"):
        parts[name](Path(sys.argv[1]))
