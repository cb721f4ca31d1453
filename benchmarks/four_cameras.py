"""Four 2 MP cameras over 40 people, and the 4K wall in a window under Xvfb: python -m benchmarks.four_cameras [FOLDER]

Making the pictures is left out: they are filmed beforehand into FOLDER, as raw Bayer frames (1 GB). In the wall's
process each camera then reads its next frame and gives it colour, as a Basler camera's capture thread does. The film
runs forwards and backwards in turn, so that nobody jumps.
"""

import itertools
import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import tomlkit

from installation.simulator import SCENARIOS, Atrium
from installation.simulator.camera import HallCamera
from installation.sources import capture
from installation.sources.live import Camera
from tests.support.walls import WallProcess, table, virtual_screen

PEOPLE, FPS, SIZE = 40, 15, (1920, 1080)
FILMED_SECONDS, WARM_UP_SECONDS, SECONDS = 8, 5, 20
FILLING_SECONDS = 32  # the simulated hall begins empty
# The quarters of the atrium, which overlap by 2 m.
CORNERS = {"north-west": 0, "north-east": 9, "south-west": 4.625j, "south-east": 9 + 4.625j}
QUARTER = 11 + 6.625j
DAYS = {"Monday, 4 px": "2027-01-04", "Sunday, 48 px": "2027-01-10"}


class Filmed(Camera):
    name, advice = "The filmed camera", ""

    def __init__(self, path):
        self._file, self._due = path.open("rb"), time.monotonic()
        last = FILMED_SECONDS * FPS - 1
        self._numbers = itertools.cycle([*range(last), *range(last, 0, -1)])

    def _grab(self):
        self._due += 1 / FPS
        while self._due < time.monotonic() - 1 / FPS:  # a real camera would not have waited either
            self._due, self.missed, _ = self._due + 1 / FPS, self.missed + 1, next(self._numbers)
        time.sleep(max(self._due - time.monotonic(), 0))
        self._file.seek(next(self._numbers) * SIZE[0] * SIZE[1])
        mosaic = np.frombuffer(self._file.read(SIZE[0] * SIZE[1]), np.uint8).reshape(SIZE[::-1])
        return cv2.cvtColor(mosaic, cv2.COLOR_BayerRGGB2BGR)


def plug_in(folder):
    """Called in the wall's process."""
    capture.open_source = lambda _, camera: Filmed(Path(folder, f"{camera.name}.raw"))


def film(folder):
    cameras = []
    for name, low in CORNERS.items():
        middle = low + QUARTER / 2
        eye = middle.real, middle.imag, 10.0
        cameras.append(HallCamera(name, eye, low, low + QUARTER, size=SIZE, delay=-FILLING_SECONDS))
    scenario = replace(SCENARIOS["ordinary"], crowd=PEOPLE, cameras=tuple(cameras))
    views, entries = Atrium(scenario, seconds=FILMED_SECONDS).each_camera(), []
    for number, view in enumerate(views):
        cv2.imwrite(folder / f"{view.camera.name}.png", view.background())
        with (folder / f"{view.camera.name}.raw").open("wb") as raw:
            for frame in view:
                mosaic = frame.image[..., 1].copy()
                mosaic[::2, ::2], mosaic[1::2, 1::2] = frame.image[::2, ::2, 2], frame.image[1::2, 1::2, 0]
                raw.write(mosaic.tobytes())
        entry = view.settings.model_dump(mode="json", exclude_defaults=True)
        entries.append(entry | {"source": f"basler:0815-000{number}", "empty_floor": f"{view.camera.name}.png"})
    (folder / "site.toml").write_text(tomlkit.dumps({"cameras": entries, "floor": {"area": views[0].area}}))


def measure(folder, screen):
    prelude = f"from benchmarks.four_cameras import plug_in; plug_in({str(folder)!r})"
    for name, date in DAYS.items():
        with tempfile.TemporaryDirectory() as data:
            stats = Path(data, "stats.json")
            arguments = ("--site", folder, "--data", data, "--size", "3840x2160", "--start", f"{date}T14:00")
            with WallProcess(*arguments, "--stats", stats, prelude=prelude, env=screen) as wall:
                time.sleep(WARM_UP_SECONDS)
                before, cpu, samples = wall.health(), wall.cpu_seconds(), []
                for _ in range(SECONDS // 10):  # health looks back over 10 s
                    time.sleep(10)
                    samples.append(wall.health())
                cores = (wall.cpu_seconds() - cpu) / SECONDS
                wall.stop()
            memory = json.loads(stats.read_text())["peak_memory_mb"]
        dropped = f"{samples[-1]['frames_dropped'] - before['frames_dropped']} of {len(CORNERS) * FPS * SECONDS}"
        people, fps, latency = (
            [each[key] for each in samples] for key in ("visitors", "display_fps", "latency_ms_p95")
        )
        yield name, round(np.mean(people)), dropped, min(fps), max(latency), f"{cores:.2f}", memory


def main(folder):
    if not (folder / "site.toml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        film(folder)
    with virtual_screen("3840x2160") as display:
        header = ("People followed", "Frames dropped", "Display, fps", "Latency p95, ms", "Cores", "Peak memory, MB")
        table((f"Four cameras, {SECONDS} s", *header), measure(folder, {"DISPLAY": display}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
