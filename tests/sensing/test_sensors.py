"""The threads that read several sources, as `track` and the wall use them. The walkers are discs."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain

import av
import cv2
import numpy as np
import pytest

from installation.cli.track import Method, track
from installation.config import NamedCamera, load_site
from installation.errors import Problem
from installation.formats.track_files import read_tracks
from installation.sensing.inputs import running_site
from installation.sensing.sensors import Sensors
from installation.sources import live
from installation.tracking.tracker import whole_tracks

CAMERA = """
[[cameras]]
name = "{name}"
source = "{source}"
fps = {fps}
detector = "blobs"
position = [{middle}, 3, 60]
image_points = [[0, 0], [140, 0], [140, 120], [0, 120]]
floor_points = [[{left}, 0], [{right}, 0], [{right}, 6], [{left}, 6]]
"""
FLOOR = "[floor]\narea = [[0, 0], [12, 0], [12, 6], [0, 6]]\n"


def pictures(left, fps, seconds=9):
    """Seven metres of a floor, across all twelve of which a disc walks."""
    for t in np.arange(0, seconds, 1 / fps):
        middle = round(16 * 20 * (1.5 * t - 1 - left)), 16 * 60
        yield cv2.circle(np.full((120, 140, 3), 150, np.uint8), middle, 80, (40, 40, 190), -1, cv2.LINE_AA, 4)


def camera(name, left, fps, source=None):
    return CAMERA.format(name=name, source=source or name, fps=fps, left=left, middle=left + 3.5, right=left + 7)


@pytest.fixture(scope="module")
def site_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hall")
    for name, left, fps in ("west", 0, 15), ("east", 5, 10):
        (folder / name).mkdir()
        for number, picture in enumerate(pictures(left, fps)):
            cv2.imwrite(str(folder / name / f"{number:03}.png"), picture)
    (folder / "site.toml").write_text(FLOOR + camera("west", 0, 15) + camera("east", 5, 10))
    return folder / "site.toml"


def steps_until(sensors, t):
    while not sensors.finished:
        if taken := sensors.take(1):
            yield taken[0]
            if taken[0].t >= t:
                return


def test_track_reads_the_sites_cameras_together_and_films_them_side_by_side(site_file, tmp_path):
    track(tmp_path / "out.csv", site=site_file, overlay=tmp_path / "seen.mp4")
    (line,) = read_tracks(tmp_path / "out.csv")
    assert np.ptp(line.xy[:, 0]) > 11.5 and np.abs(line.xy[:, 0] - (1.5 * line.t - 1))[3:-3].max() < 0.2
    assert np.allclose(np.diff(line.t), 1 / 15, atol=0.002)
    with av.open(str(tmp_path / "seen.mp4")) as film:
        assert (film.streams.video[0].frames, film.streams.video[0].width) == (135, 280)


def test_features_come_from_each_camera(site_file, tmp_path):
    track(tmp_path / "out.csv", site=site_file, method=Method.features)
    x = np.concatenate([each.xy[:, 0] for each in read_tracks(tmp_path / "out.csv")])
    assert x.min() < 4 and x.max() > 8


def test_one_source_cannot_stand_in_for_several_but_the_demo_can(site_file):
    with pytest.raises(Problem, match="has 2 cameras"):
        running_site(load_site(site_file), "clip.mp4")
    assert len(running_site(load_site(site_file), "demo:hall").all_cameras) == 3


def test_track_writes_what_it_had_when_a_stream_stalls(tmp_path, monkeypatch):
    done = threading.Event()

    class StallingCamera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=x")
            self.end_headers()
            for picture in pictures(0, 8, seconds=5):
                jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
                self.wfile.write(
                    b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )
                done.wait(1 / 16)
            done.wait()

    monkeypatch.setattr(live, "SILENCE", 1.5)
    with ThreadingHTTPServer(("127.0.0.1", 0), StallingCamera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (tmp_path / "site.toml").write_text(FLOOR + camera("west", 0, 16, f"http://127.0.0.1:{server.server_port}/"))
        try:
            with pytest.raises(Problem, match="until then has been written"):
                track(tmp_path / "out.csv", site=tmp_path / "site.toml", duration=3600)
        finally:
            done.set()
            server.shutdown()
    assert sum(np.ptp(each.xy[:, 0]) for each in read_tracks(tmp_path / "out.csv")) > 2


def test_cameras_are_added_and_removed_while_the_others_go_on(site_file):
    both = load_site(site_file)
    west, east = both.cameras
    unplaced = NamedCamera(name="east", source=east.source, fps=10)
    sensors = Sensors(both.with_cameras([west], both.floor.area), speed=np.inf)
    sensors.start()
    steps = list(steps_until(sensors, 2.5))
    assert sensors.configure(both.with_cameras([west], both.floor.area)) is None
    steps += [sensors.configure(both.with_cameras([west, unplaced], both.floor.area)), *steps_until(sensors, 5)]
    assert [(each.name, each.code, each.size) for each in sensors.reports] == [
        (n, None, (140, 120)) for n in ("west", "east")
    ]
    assert "no floor points" in sensors.reports[1].notice and sensors.view("tracks", "east").shape == (120, 140, 3)
    with pytest.raises(Problem, match="Camera 'east'"):
        sensors.configure(both.with_cameras([west, east.model_copy(update={"source": "missing.mp4"})], both.floor.area))
    assert sensors.cameras == (west, unplaced)
    steps += [sensors.configure(both.with_cameras([west], both.floor.area)), *steps_until(sensors, np.inf)]
    assert sensors.view("camera", "east") is None
    assert [each.id for each in whole_tracks(steps)][:2] == [1, 2]
    assert (np.diff([step.t for step in steps]) >= 0).all()
    sensors.close()


def test_while_closed_nobody_is_tracked_or_shown(site_file):
    sensors = Sensors(load_site(site_file), speed=np.inf)
    sensors.start()
    before = list(steps_until(sensors, 3))
    sensors.closed = True
    closed = list(steps_until(sensors, 5))
    assert closed[0].ended == (1,) and not any(step.visitors for step in closed) and sensors.view("camera") is None
    sensors.closed = False
    first, second = whole_tracks(chain(before, closed, steps_until(sensors, np.inf)))
    assert first.t[-1] <= 3.1 and second.t[0] >= 5
    sensors.close()
