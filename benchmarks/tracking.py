"""Identity and speed of tracking, scored by TrackEval, beside peers that get the same input.

python -m benchmarks.tracking DATA_FOLDER [PART ...]

real       the real clips, with those that were left out of tuning apart (the default, with `speed`)
speed      CPU time for a 2 MP frame, beside the paper's plain pipeline, and of `track` on uncalibrated video
peers      the real clips beside the plain pipeline, and norfair on our detections
detr       a stretch of each real clip beside DETR with ByteTrack; about twelve minutes
cameras    several cameras on one floor, and a fisheye
simulated  the simulator's hardships, on seeds that were not tuned on
forms      two real clips re-encoded, mirrored, without calibration and so on; `hard` has harsher forms
long       five minutes' standing, and an empty hour of changing light
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.tracking_peers import Plain, detr_tracks, norfair_tracks
from installation.model import Track
from installation.sensing.fusion import Fusion
from installation.simulator import LONG_STAND, SCENARIOS, Atrium, site_of
from tests.support.clips import FORMS, HARD_FORMS, Clip, from_all_views, real, simulated
from tests.support.truth import LEFT_OUT, REAL, Truth, kept_across
from tests.support.walls import table

SEED = 41
FRESH_SEEDS = range(60, 63)
HALF_SIZE = (960, 540)  # the detector works on the same small picture as at 2 MP
DETR_SECONDS, DETR_FPS = 10, 7  # it takes over a second for a frame
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, subprocess, sys, time
start = time.monotonic()
used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2]
print(f"{time.monotonic() - start:.1f} {used.ru_utime + used.ru_stime:.1f} {used.ru_maxrss / 1024:.0f}")
"""


def _named(name: str) -> str:
    return f"{name} (left out)" if name in LEFT_OUT else name


def _best(truth: Truth, runs: list[list[Track]]) -> str:
    return str(max(map(truth.score, runs), key=lambda score: score.idf1))


def _hall(name: str, seed: int, seconds: float, shrink: int = 2, **changes: object) -> list[Atrium]:
    return Atrium(replace(SCENARIOS[name], **changes), seed, seconds=seconds).each_camera(shrink)


def real_clips(data: Path) -> None:
    rows = []
    for name in REAL:
        with real(data, name) as clip:
            score = clip.tracked()
        rows.append([_named(name), str(score), str(score.switches)])
    table(["Real clips", "IDF1 / MOTA", "Identity switches"], rows)


def peers(data: Path) -> None:
    def row(clip: Clip) -> list[str]:
        fusion, detections = Fusion(clip.site), []
        plain = Plain(clip.site, next(clip.frames()).image.shape[1::-1])

        def readings():
            for name, frame in clip.readings():
                yield name, frame
                plain.update(frame)
                found = fusion.cameras[name].stages.detections
                if not found or found[0].t == frame.t:  # not all frames of a fast camera are looked at
                    detections.append((frame.t, [(*each.xy, each.confidence) for each in found]))

        scores = [str(clip.truth.score(tracks)) for tracks in (fusion.track(readings()), plain.tracks())]
        return [*scores, _best(clip.truth, norfair_tracks(detections, clip.truth.fps, clip.site))]

    rows = []
    for name in REAL:
        with real(data, name) as clip:
            rows.append([_named(name), *row(clip)])
    table(["IDF1 / MOTA", "Ours", "The paper's, plainly", "norfair on our detections, best of 8"], rows)


def detr(data: Path) -> None:
    """Both get the same frames, from the middle of each clip."""
    rows = []
    for name in REAL:
        with real(data, name) as clip:
            truth, stride = clip.truth, max(round(clip.truth.fps / DETR_FPS), 1)
            first = round((max(track.t[-1] for track in truth.tracks) - DETR_SECONDS) / 2 * truth.fps)
            frames = list(islice(clip.frames(), first, first + round(DETR_SECONDS * truth.fps), stride))
            numbers = [round(frame.t * truth.fps) for frame in frames]
            shown = [(track, np.isin(np.round(track.t * truth.fps), numbers)) for track in truth.tracks]
            truth = replace(truth, tracks=[Track(each.id, each.t[at], each.xy[at]) for each, at in shown if at.any()])
            ours = clip.showing(frames.__iter__, truth=truth).tracked()
            runs, _ = detr_tracks(frames, truth.fps / stride, clip.site)
            rows.append([_named(name), str(ours), _best(truth, runs)])
    table([f"IDF1 / MOTA, {DETR_SECONDS} s", "Ours", "DETR with ByteTrack, best of 12"], rows)
    hall = Atrium("ordinary", SEED, seconds=14)
    _, seconds = detr_tracks(list(islice(hall, hall.frame_count - 4, None)), hall.fps, site_of([hall]))
    ours = _frame_costs("ordinary", 14)[:, 1].mean()
    table(
        ["CPU ms for a 2 MP frame", "DETR", "Ratio"],
        [[f"{ours:.1f}", f"{1000 * seconds:.0f}", f"{1000 * seconds / ours:.0f}x"]],
    )


def cameras(data: Path) -> None:
    rows, crossings = [], np.zeros(2, int)
    for seed in FRESH_SEEDS:
        whole, cut = (simulated(*_hall(name, seed, 40, crowd=30)) for name in ("ordinary", "two_cameras"))
        tracks = cut.tracks()
        crossings += kept_across(cut.truth, tracks, seam=10.0)
        rows.append(
            [f"Seed {seed}: one camera; the floor cut in two", str(whole.tracked()), str(cut.truth.score(tracks))]
        )
    plain, fisheye = (
        simulated(*_hall(name, FRESH_SEEDS[0], 30, 1, crowd=15), match=0.25) for name in ("ordinary", "fisheye")
    )
    rows.append(["Within 0.25 m: a plain lens; a fisheye", str(plain.tracked()), str(fisheye.tracked())])
    for name, others in ("pets09_column", "with views 2 and 3"), ("pets09", "with the tripod"):
        with real(data, name) as clip:
            rows.append(
                [f"{_named(name)}: alone; {others}", str(clip.tracked()), str(from_all_views(data, name).tracked())]
            )
    rows.append(["Crossings of the seam; those that kept their line", *map(str, crossings)])
    table(["IDF1 / MOTA", "First", "Second"], rows)


def simulated_halls(_: Path) -> None:
    rows = []
    for name, crowd in ("ordinary", 40), ("white_coats", 15), ("sun", 15), ("long_shadows", 15), ("oblique", 15):
        scores = [simulated(*_hall(name, seed, 30, crowd=crowd)).tracked().idf1 for seed in FRESH_SEEDS]
        rows.append([f"{name}, {crowd} people", f"{np.mean(scores):.1f}", f"{min(scores):.1f}"])
    table(["IDF1, three fresh seeds", "Mean", "Worst"], rows)


def forms(data: Path, names: Sequence[str] = FORMS[1:]) -> None:
    def score(name: str, form: str) -> str:
        with real(data, name, form) as clip:
            return str(clip.tracked())

    table(
        ["IDF1 / MOTA", "pets09", _named("dancers")],
        [[each, score("pets09", each), score("dancers", each)] for each in names],
    )


def _frame_costs(scenario: str, warm_up: float) -> np.ndarray:
    """For each frame after the warm-up: the visitors, our CPU milliseconds, the plain pipeline's, and if we looked."""
    hall = Atrium(scenario, SEED, seconds=warm_up + 8)
    fusion, plain, costs = Fusion(site_of([hall])), Plain(site_of([hall]), hall.size), []
    for frame in hall:
        stages, start = fusion.cameras[hall.camera.name].stages, time.process_time()
        visitors = len(fusion.update(hall.camera.name, frame).visitors)
        between = time.process_time()
        if frame.t >= warm_up - 1 or frame.t < 0.5:  # it needs only a look at the empty floor beforehand
            plain.update(frame)
        if frame.t >= warm_up:
            times = 1000 * (between - start), 1000 * (time.process_time() - between)
            looked = fusion.cameras[hall.camera.name].stages.detections is not stages.detections  # or they are kept
            costs.append((visitors, *times, looked))
    return np.array(costs)


def speed(_: Path) -> None:
    rows = []
    for name, warm_up in ("empty", 2), ("ordinary", 14), ("crowd_60", 20), ("crowd_200", 34):
        costs = _frame_costs(name, warm_up)
        (visitors, mine, theirs, share), look = costs.mean(axis=0), costs[costs[:, 3] > 0, 1].mean()
        times = (f"{each:.1f}" for each in (look, mine, theirs))
        rows.append([name, f"{visitors:.0f}", f"{share:.0%}", *times, f"{theirs / mine:.1f}x"])
    heads = "People", "Frames looked at", "One of those", "Our mean", "The paper's, plainly", "Ratio"
    table(["CPU ms for a 2 MP frame", *heads], rows)
    command(_)


def command(_: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with av.open(f"{folder}/clip.mp4", "w") as film:
            stream = film.add_stream("libx264", 15, {"preset": "veryfast"}, width=1920, height=1080)
            for frame in islice(Atrium("ordinary", SEED, seconds=14), 60, None):
                film.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
            film.mux(stream.encode())
        arguments = [sys.executable, "-m", "installation", "track", f"{folder}/clip.mp4", "-o", f"{folder}/tracks.csv"]
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *arguments], stdout=subprocess.PIPE, text=True, check=True
        )
    figures = done.stdout.split()[-3:]
    table(["`track`", "Seconds", "CPU seconds", "MB"], [["10 s of uncalibrated 2 MP video", *figures]])


def long(_: Path) -> None:
    standing = simulated(Atrium("standing", SEED, HALF_SIZE))
    tracks = standing.tracks()
    kept, stood = (sum(np.ptp(track.t) > LONG_STAND for track in each) for each in (tracks, standing.truth.tracks))
    hour = simulated(Atrium("changing_light", SEED, HALF_SIZE, fps=5))  # all that is looked at
    rows = [
        ["People standing, IDF1 / MOTA", str(standing.truth.score(tracks))],
        ["Tracks kept through five minutes' standing", f"{kept} of {stood}"],
        ["Tracks in an empty hour of changing light", str(len(hour.tracks()))],
    ]
    table(["Long runs", "Ours"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (speed, command, peers, detr, cameras, forms, long)}
    parts |= {"real": real_clips, "simulated": simulated_halls, "hard": lambda data: forms(data, HARD_FORMS)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    for name in sys.argv[2:] or ("real", "speed"):
        parts[name](Path(sys.argv[1]))
