"""How well a camera's view is learnt, and a wrong one refined: `python -m benchmarks.calibration DATA_FOLDER`."""

import heapq
import sys
import time
from itertools import takewhile
from pathlib import Path

import numpy as np

from installation.config import load_site
from installation.detection.network import ANCHOR, scale_at
from installation.detection.view_learner import ViewLearner
from installation.geometry.polygons import as_points, grid_over
from installation.geometry.refinement import refine
from installation.geometry.rig import CameraGeometry
from installation.model import as_complex
from installation.sensing.fusion import Fusion
from installation.simulator import Atrium, site_of
from installation.simulator.hall import as_pairs
from installation.sources.opening import open_source

SECONDS = 20
TUNED_ON = ("pets09", "pets09_crowd", "pets09_tripod", "low_packed", "long_shadows", "dancers")
LEFT_OUT = ("white_hall_steady", *(f"pets09_column/view{number}" for number in (1, 2, 3)))
TURN, SHIFT = 0.025, 0.4 - 0.3j  # by which one camera is calibrated wrongly


def learning(folder: Path) -> str:
    site = load_site(folder / "site.toml")
    (camera,), learner, first, cpu = site.all_cameras, None, None, 0.0
    with open_source(camera.source, camera) as source:
        for frame in takewhile(lambda frame: frame.t < SECONDS, source):
            learner = learner or ViewLearner(CameraGeometry(camera.name, size=frame.image.shape[1::-1]))
            began = time.thread_time()
            if learner.observe(frame):
                first = first or frame.t
            cpu += time.thread_time() - began
    learner.make_do()
    true = CameraGeometry.from_settings(camera).sized(learner.geometry.size)
    places = grid_over(as_points(site.floor.area))
    pixels = true.perspective.to_image(places[true.sees(places)], ANCHOR)
    views = learner.geometry.perspective, true.perspective
    ratio = np.divide(*(scale_at(view.to_image, view.standing_at(pixels, ANCHOR), ANCHOR) for view in views))
    return f"{np.median(ratio):.2f} | {f'{first:.1f} s' if first else 'none'} | {cpu:.2f} s"


def refining(scenario: str) -> str:
    views = Atrium(scenario, seed=11, seconds=50).each_camera(shrink=2)
    site = site_of(views)
    *others, last = site.cameras
    true = as_complex(as_points(last.floor_points))
    wrong = as_pairs((true - true.mean()) * np.exp(1j * TURN) + true.mean() + SHIFT)
    askew = last.model_copy(update={"floor_points": tuple(map(tuple, wrong.tolist()))})
    fusion = Fusion(site.with_cameras([*others, askew], site.floor.area))

    def readings(view):
        return ((view.camera.name, frame) for frame in view)

    fusion.track(heapq.merge(*map(readings, views), key=lambda reading: reading[1].t))
    sightings = {(each.first, each.second): each.places for each in fusion.disagreements}
    correction = refine([camera.name for camera in site.cameras], sightings).corrections[last.name]
    return " | ".join(f"{100 * abs(as_complex(xy) - true).max():.0f} cm" for xy in (wrong, correction.applied(wrong)))


def main(data: Path) -> None:
    print("| Clip, with no site file | Learnt size of people over the true one | First view | CPU |\n|---|---|---|---|")
    for name in (*TUNED_ON, *LEFT_OUT):
        print(f"| `{name}`{', left out of tuning' * (name in LEFT_OUT)} | {learning(data / 'footage' / name)} |")
    print("\n| One camera calibrated wrongly | Its worst corner | After refining |\n|---|---|---|")
    for scenario in "two_cameras", "hall":
        print(f"| `demo:{scenario}` | {refining(scenario)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
