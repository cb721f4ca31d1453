"""What pictures cost before the tracker sees them: `python -m benchmarks.camera DATA_FOLDER`."""

import math
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import cv2

from installation.config import CameraSettings
from installation.simulator import Atrium
from installation.sources.capture import Capture

SETTINGS = CameraSettings(fps=15)


def cost(count_frames):
    """Milliseconds a frame, of CPU and on the clock: the best of three runs."""
    runs = []
    for _ in range(3):
        cpu, clock = time.process_time(), time.perf_counter()
        frames = count_frames()
        runs.append(((time.process_time() - cpu) * 1000 / frames, (time.perf_counter() - clock) * 1000 / frames))
    return min(cpu for cpu, _ in runs), min(clock for _, clock in runs)


def ours(path):
    with Capture(str(path), SETTINGS, math.inf) as capture:
        return sum(1 for _ in iter(capture.take, None))


def opencv(path):
    if path.is_dir():
        return sum(cv2.imread(str(frame)) is not None for frame in path.iterdir())
    video = cv2.VideoCapture(str(path))
    return sum(1 for _ in iter(lambda: video.read()[0], False))


def simulation():
    print("| Simulated atrium, 2 MP | CPU ms |\n|---|---|")
    for scenario in ("empty", "ordinary", "sun", "crowd_60", "crowd_200"):
        frames = iter(Atrium(scenario, seconds=math.inf))
        for _ in islice(frames, 20 * 15):  # until the hall has filled
            pass
        print(f"| A frame of `{scenario}` | {cost(lambda frames=frames: sum(1 for _ in islice(frames, 60)))[0]:.1f} |")
    print(f"| The four hours before the demo | {cost(lambda: bool(Atrium().earlier(hours=4)))[0]:.0f} |\n")


def footage(data, scratch):
    for index, frame in enumerate(Atrium("first_frame", seconds=2)):
        cv2.imwrite(str(scratch / f"{index}.png"), frame.image)
    names = "pale_floor/clip.avi", "pets09/clip.avi", "white_hall/clip.mp4", "dancers/frames"
    print("| Reading, ms a frame | CPU | Clock | OpenCV's CPU | OpenCV's clock |\n|---|---|---|---|---|")
    for name, path in {**{f"`{name}`": data / "footage" / name for name in names}, "2 MP PNG files": scratch}.items():
        figures = *cost(lambda path=path: ours(path)), *cost(lambda path=path: opencv(path))
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    simulation()
    with tempfile.TemporaryDirectory() as folder:
        footage(Path(sys.argv[1]), Path(folder))
