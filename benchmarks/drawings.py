"""How well drawings are found, every method side by side: python -m benchmarks.drawings DATA_FOLDER."""

import csv
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks import drawings_peers as peers
from benchmarks import drawings_speed as speed
from installation.config import DrawingSettings
from installation.drawings.judge import find_drawings, judge_all, judge_with_models
from installation.formats.track_files import read_tracks
from installation.model import Floor, Track
from tests.support import walks

SETTINGS = DrawingSettings()
TUNING_DAY = "01Jul"
TUNING_SHAPES = {"circle", "cloud", "heart", "letter_A-M", "pigtail", "square", "zigzag"}
SETTLING_SECONDS = 0.5  # the tracker's delay, which counts against an early highlight
MADE_UP = 200  # tracks of each made-up kind


@dataclass
class Case:
    """The tracks of one day, and the true span and shape of each drawing in it."""

    name: str
    tracks: list
    truth: dict


def read_case(path):
    with path.with_name(path.name.replace(".csv.gz", ".labels.csv")).open() as file:
        rows = [row for row in csv.DictReader(file) if row["drawn"] == "1"]
    truth = {int(row["track_id"]): (float(row["t_start"]), float(row["t_end"]), row["shape"]) for row in rows}
    return Case(path.name, read_tracks(path), truth)


def slowed(case):
    truth = {id: (3 * start, 3 * end, shape) for id, (start, end, shape) in case.truth.items()}
    return Case(case.name, [replace(track, t=3 * track.t) for track in case.tracks], truth)


def at_2_hz(case):
    kept = [np.unique(track.t // 0.5, return_index=True)[1] for track in case.tracks]
    tracks = [Track(track.id, track.t[keep], track.xy[keep]) for track, keep in zip(case.tracks, kept, strict=True)]
    return replace(case, tracks=tracks)


def elsewhere(case):
    """Mirrored, turned by 37 degrees, in map coordinates and Unix time."""
    turn, later = np.array([(0.8, 0.6), (0.6, -0.8)]), 1.8e9
    truth = {id: (start + later, end + later, shape) for id, (start, end, shape) in case.truth.items()}
    return Case(case.name, [Track(one.id, one.t + later, one.xy @ turn + (4e5, 5e6)) for one in case.tracks], truth)


def noisier(case):
    rng = np.random.default_rng(0)
    return replace(case, tracks=[replace(track, xy=rng.normal(track.xy, 0.08)) for track in case.tracks])


def outcomes(case):
    """For each drawing its shape, whether it was found, its overlap and whether it lit up in time; and the rest."""
    verdicts = find_drawings(case.tracks, SETTINGS)
    drawings = []
    for track in case.tracks:
        if track.id in case.truth:
            start, end, shape = case.truth[track.id]
            lit = [(drawing.t_start, drawing.t_end) for drawing in verdicts[track.id].drawings]
            both = sum(max(min(end, b) - max(start, a), 0) for a, b in lit)
            overlap = both / (end - start + sum(b - a for a, b in lit) - both)
            so_far = track.between(-np.inf, end - SETTLING_SECONDS)
            early = bool(lit) and find_drawings([so_far], SETTINGS)[track.id].drawn
            drawings.append((shape, bool(lit), overlap, early))
    return drawings, [verdict.drawn for id, verdict in verdicts.items() if id not in case.truth]


def report(title, results, shapes=lambda shape: True):
    drawings = np.array([rest for found, _ in results for shape, *rest in found if shapes(shape)]).reshape(-1, 3)
    ordinary = [flag for _, flags in results for flag in flags]
    cells = [""] * 4
    if len(drawings):
        found, overlap, early = drawings.T
        cells = [len(found), f"{found.mean():.1%}", f"{np.median(overlap):.2f}", f"{early.mean():.1%}"]
    cells += [len(ordinary), f"{100 * np.mean(ordinary):.2f}"] if ordinary else ["", ""]
    print("|", " | ".join(map(str, [title, *cells])), "|")


def made_up_drawings(figure, rng):
    """Each in a day of its own, at 15 Hz with a swaying gait."""
    for _ in range(MADE_UP):
        track, span = walks.drawing(figure(), rng, speed=rng.uniform(0.6, 1.3), sway=rng.uniform(0.03, 0.12))
        yield Case("", [track], {0: (*span, "")})


def verdict_table(cases, real_day):
    print("| Tracks | Drawings | Found | Median IoU | Lit before the end | Ordinary | False flags per 100 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    results = [outcomes(case) for case in cases]
    tuning = [result for result, case in zip(results, cases, strict=True) if TUNING_DAY in case.name]
    other = [result for result, case in zip(results, cases, strict=True) if TUNING_DAY not in case.name]
    report("All labelled days", results)
    report("Tuning day, tuning shapes", tuning, lambda shape: shape in TUNING_SHAPES)
    report("Tuning day, other shapes", tuning, lambda shape: shape not in TUNING_SHAPES)
    report("Other day, all shapes", other)
    report("All, at a third of the speed", [outcomes(slowed(case)) for case in cases])
    report("All, at 2 Hz", [outcomes(at_2_hz(case)) for case in cases])
    report("All, mirrored, turned and far from zero", [outcomes(elsewhere(case)) for case in cases])
    report("All, with 8 cm more noise", [outcomes(noisier(case)) for case in cases])
    report("The real day, without drawings", [outcomes(Case("", real_day, {}))])
    rng = np.random.default_rng(2)
    shapes = [walks.polygon(3), walks.polygon(5, skip=2), walks.eight(), walks.spiral()]

    def anyhow(figure, *sizes):
        return walks.placed(figure, rng.uniform(*sizes), angle=rng.uniform(0, 7))

    figures = {
        "circles 10 m across": lambda: walks.placed(walks.circle(), 10, angle=rng.uniform(0, 7)),
        "squiggles": lambda: walks.placed(
            walks.squiggle(rng.integers(2, 5), rng.uniform(0.08, 0.2)), rng.uniform(3, 8)
        ),
        "names": lambda: walks.placed(walks.name(rng.choice(walks.NAMES)), rng.uniform(4, 12)),
        "triangles, stars, eights and spirals": lambda: anyhow(shapes[rng.integers(len(shapes))], 2.5, 7),
        "single letters": lambda: anyhow(walks.name(rng.choice(list("ABCEMNOS"))), 2.5, 7),
        "shapes under 2.5 m": lambda: anyhow(shapes[rng.integers(len(shapes))], 1.5, 2.5),
    }
    for title, figure in figures.items():
        report(f"Made-up {title}", [outcomes(case) for case in made_up_drawings(figure, rng)])
    for doing in (walks.queueing, walks.chatting, walks.turning_back, walks.pacing, walks.browsing):
        title = f"Made-up {doing.__name__.replace('_', ' ')}"
        report(title, [outcomes(Case("", [doing(rng)], {})) for _ in range(MADE_UP)])
    start = real_day[-1].t[-1]
    slaloms = [walks.slalom(rng, track_id=10**6 + n, start=start + 10 * n) for n in range(300)]
    verdicts = judge_all(real_day + slaloms, Floor.around(real_day), SETTINGS)
    last = max(n + 1 for n, track in enumerate(slaloms) if verdicts[track.id].drawn)
    print(f"\nOf {len(slaloms)} visitors who slalom after the real day, number {last} is the last to be flagged.")


def method_table(cases):
    """Each file is scored by itself; a method's threshold is the one that flags 1 in 100 of all ordinary tracks."""
    columns = {
        "nPoints": lambda verdict: verdict.n_points,
        "dFit": lambda verdict: verdict.d_fit,
        "dist": lambda verdict: verdict.dist,
        "cRect": lambda verdict: verdict.c_rect,
        "cMain": lambda verdict: -verdict.c_main,
        "Normality array": lambda verdict: -verdict.normality,
        "Markov ensemble": lambda verdict: -(verdict.markov or 0),
        "Pursuit model": lambda verdict: -(verdict.pursuit or 0),
    }
    others = {
        "Peer: path length": peers.path_length,
        "Peer: Hausdorff neighbours": peers.hausdorff_neighbours,
        "Peer: turning alone": peers.turning_run,
        "`drawn`": lambda tracks: _scores(find_drawings(tracks, SETTINGS), tracks),
    }
    scores, seconds = {name: [] for name in columns | others}, dict.fromkeys(others, 0.0)
    for case in cases:
        verdicts, _ = judge_with_models(case.tracks, Floor.around(case.tracks), SETTINGS)
        for name, column in columns.items():
            scores[name] += [column(verdicts[track.id]) for track in case.tracks]
        for name, method in others.items():
            began = time.process_time()
            scores[name] += list(method(case.tracks))
            seconds[name] += time.process_time() - began
    drawn = np.array([track.id in case.truth for case in cases for track in case.tracks])
    print("| Method | AUROC | Found at 1 false flag in 100 | CPU ms for 1,000 tracks |\n|---|--:|--:|--:|")
    for name, values in scores.items():
        drawings, ordinary = np.array(values)[drawn], np.array(values)[~drawn]
        auroc = mannwhitneyu(drawings, ordinary).statistic / len(drawings) / len(ordinary)
        cost = f"{seconds[name] / len(drawn) * 1e6:.0f}" if name in seconds else ""
        print(f"| {name} | {auroc:.3f} | {np.mean(drawings > np.quantile(ordinary, 0.99)):.1%} | {cost} |")


def _scores(verdicts, tracks):
    return [verdicts[track.id].score for track in tracks]


def main(data):
    day_file = data / "days" / "forum_01Jul.csv.gz"
    cases = [read_case(path) for path in sorted((data / "drawings").glob("*.csv.gz"))]
    verdict_table(cases, read_tracks(day_file))
    print()
    method_table(cases)
    print()
    speed.table(day_file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
