"""How well drawings are found, and every method side by side: python -m benchmarks.drawings DATA_FOLDER."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import drawings_peers as peers
from installation.config import DrawingSettings
from installation.drawings.judge import find_drawings, judge_with_models
from installation.model import Floor, Track
from tests.support import walks
from tests.support.drawing_scores import closed_figure, labelled_drawings, outcome
from training.drawing_examples import LEFT_OUT_SHAPES, ExampleMaker, real_walks

SETTINGS = DrawingSettings()
MADE_UP = 200  # tracks of each made-up kind
DRAWING_SHARE = 0.06  # of the tracks on which the methods are compared


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


def false_flags(data):
    print("| Real walks | Used for | Walks | Lit | In 1,000 |\n|---|---|--:|--:|--:|")
    for part in ("left out", "tuning", "fitting"):
        flags = {
            place: [verdict.drawn for verdict in find_drawings(tracks, SETTINGS).values()]
            for place, tracks in real_walks(data, part).items()
        }
        flags["pooled"] = np.concatenate(list(flags.values()))
        for place, lit in flags.items():
            row(place, part, len(lit), sum(lit), f"{1000 * np.mean(lit):.1f}")
    rng = np.random.default_rng(1)
    for doing in (walks.queueing, walks.chatting, walks.turning_back, walks.pacing, walks.browsing):
        lit = [find_drawings([doing(rng, hz=8)], SETTINGS)[0].drawn for _ in range(MADE_UP)]
        row(f"made-up {doing.__name__.replace('_', ' ')}", "tests", len(lit), sum(lit), f"{1000 * np.mean(lit):.0f}")


def at_rate(track, hz):
    kept = np.unique(track.t * hz // 1, return_index=True)[1]
    return Track(track.id, track.t[kept], track.xy[kept])


def found(data):
    rng, maker = np.random.default_rng(2), ExampleMaker.of(data, "left out", seed=2)
    labelled = list(labelled_drawings(data))
    unseen = [(track, span) for track, span, shape in labelled if shape in LEFT_OUT_SHAPES]
    sets = {
        "Labelled days, left-out shapes": unseen,
        "The same at a third of the speed": [(replace(one, t=3 * one.t), 3 * np.array(span)) for one, span in unseen],
        "The same at 2 Hz": [(at_rate(one, 2), span) for one, span in unseen],
        "The same with 8 cm more noise": [(replace(one, xy=rng.normal(one.xy, 0.08)), span) for one, span in unseen],
        "Left-out shapes spliced into left-out walks": [maker.pen_drawing()[:2] for _ in range(2 * MADE_UP)],
        "Labelled days, tuning shapes": [(one, span) for one, span, shape in labelled if shape not in LEFT_OUT_SHAPES],
        "Made-up closed hearts, stars and squares": [closed_figure(rng) for _ in range(MADE_UP)],
        "Made-up names": [
            walks.drawing(walks.placed(walks.name(rng.choice(walks.NAMES)), rng.uniform(4, 12)), rng)
            for _ in range(MADE_UP // 2)
        ],
    }
    print("| Drawings | Number | Found | Median overlap | Lit before the end | 95% whole |\n|---|--:|--:|--:|--:|--:|")
    for title, drawings in sets.items():
        lit, overlap, kept, in_time = np.array([outcome(*drawing) for drawing in drawings]).T
        shares = (f"{share.mean():.1%}" for share in (in_time, kept >= 0.95))
        row(title, len(lit), f"{lit.mean():.1%}", f"{np.median(overlap):.2f}", *shares)


def with_drawings(tracks, maker):
    """The place's walks, and after them drawings that begin where and when some of them do, at the place's rate."""
    hz = 1 / np.median(np.concatenate([np.diff(track.t) for track in tracks]))
    drawings = []
    for number in range(round(DRAWING_SHARE * len(tracks))):
        host, drawn = tracks[maker.rng.integers(len(tracks))], maker.pen_drawing().track
        middle = drawn.xy - drawn.xy.mean(axis=0) + host.xy.mean(axis=0)
        drawings.append(at_rate(Track(-1 - number, drawn.t - drawn.t[0] + host.t[0], middle), hz))
    return tracks + drawings


def methods(data):
    """Every method scores the same tracks. A drawing is found if it outscores nearly all walks of its own place."""
    columns = {
        "dFit": lambda verdict: verdict.d_fit,
        "dCurve": lambda verdict: verdict.d_curve or 0,
        "dist": lambda verdict: verdict.dist,
        "cRect": lambda verdict: verdict.c_rect,
        "cMain": lambda verdict: -verdict.c_main,
        "Normality array": lambda verdict: -np.inf if verdict.normality is None else -verdict.normality,
        "Markov ensemble": lambda verdict: -(verdict.markov or 0),
        "Pursuit model": lambda verdict: -(verdict.pursuit or 0),
    }
    others = {
        f"Peer: turning, less {toll} a metre": lambda one, toll=toll: peers.turning_run(one, toll)
        for toll in peers.TOLLS
    }
    others |= {"Peer: Hausdorff neighbours": peers.hausdorff_neighbours, "`score`": scores_of}
    outscored, seconds = {name: [] for name in columns | others}, dict.fromkeys(others, 0.0)
    maker, count = ExampleMaker.of(data, "left out", seed=3), 0
    for ordinary in real_walks(data, "left out").values():
        tracks = with_drawings(ordinary, maker)
        count += len(tracks)
        verdicts = judge_with_models(tracks, Floor.around(ordinary), SETTINGS).verdicts
        scores = {name: [column(verdicts[track.id]) for track in tracks] for name, column in columns.items()}
        for name, method in others.items():
            began = time.process_time()
            scores[name] = method(tracks)
            seconds[name] += time.process_time() - began
        for name, values in scores.items():
            walked, drawn = np.split(np.array(values), [len(ordinary)])
            outscored[name] += list(np.searchsorted(np.sort(walked), drawn) / len(walked))
    print(
        "| Method | AUROC | Found at 1 false in 100 | At 1 in 1,000 | CPU ms for 1,000 tracks |\n|---|--:|--:|--:|--:|"
    )
    for name, shares in outscored.items():
        cost = f"{seconds[name] / count * 1e6:.0f}" if name in seconds else ""
        row(name, f"{np.mean(shares):.3f}", *(f"{np.mean(np.array(shares) >= at):.0%}" for at in (0.99, 0.999)), cost)


def scores_of(tracks):
    verdicts = find_drawings(tracks, SETTINGS)
    return [verdicts[track.id].score for track in tracks]


if __name__ == "__main__":
    for table in (false_flags, found, methods):
        table(Path(sys.argv[1]))
        print()
