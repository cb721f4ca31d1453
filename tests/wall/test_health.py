"""A running wall with several sources on loopback: what health says, and which settings it takes."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

from installation.archive.folder import Archive
from tests.support.walls import WallProcess, until
from tests.support.web import Client

TINY = ("--headless", "--size", "160x90")
# Faults show after a second or two, and lateness only if the test asks for it, however busy the machine is.
IMPATIENT = """
from installation.sensing import camera_sensor
from installation.wall import health, meters
camera_sensor.FROZEN_AFTER, health.SLOW_SECONDS, meters.RECENT_SECONDS, health.LONGEST_LATENCY_MS = 1.5, 1, 2, 1e9
"""
FLOOR = np.random.default_rng(0).integers(90, 160, (9, 12, 3), np.uint8).repeat(10, 0).repeat(10, 1)


class MoodyCamera(BaseHTTPRequestHandler):
    """Motion JPEG of an empty floor. The server has a mood for each path."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=x")
        self.end_headers()
        chance = np.random.default_rng(0)
        with suppress(OSError):
            while (mood := self.server.moods[self.path[1:]]) != "unplugged":
                picture = FLOOR if mood == "frozen" else FLOOR + chance.integers(0, 4, FLOOR.shape, np.uint8)
                jpeg = cv2.imencode(".jpg", picture)[1].tobytes()
                head = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                self.wfile.write(head + jpeg + b"\r\n")
                time.sleep(1 / 2.6 if mood == "slow" else 1 / 15)

    def log_message(self, *_):
        pass


@contextmanager
def cameras(*names):
    with ThreadingHTTPServer(("127.0.0.1", 0), MoodyCamera) as server:
        server.moods = dict.fromkeys(names, "well")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.moods = dict.fromkeys(names, "unplugged")
            server.shutdown()


def entry(name, port, left):
    corners = np.array([(0, 0), (4, 0), (4, 3), (0, 3)])
    return (
        f'[[cameras]]\nname = "{name}"\nsource = "http://me:hunter2@127.0.0.1:{port}/{name}"\n'
        f"position = [{left + 2}, 1.5, 9]\nimage_points = {(corners * 30).tolist()}\n"
        f"floor_points = {np.add(corners, (left, 0)).tolist()}\n"
    )


def codes(wall):
    return {camera["name"]: camera["code"] for camera in wall.health()["cameras"]}


def test_each_camera_has_its_own_faults_and_the_others_go_on(tmp_path, command):
    with cameras("west", "east") as server:
        site = tmp_path / "site.toml"
        site.write_text(entry("west", server.server_port, 0) + entry("east", server.server_port, 3))
        with WallProcess("--site", site, *TINY, prelude=IMPATIENT) as wall:
            console = Client(wall.address, (tmp_path / "secret.txt").read_text().strip())
            until(lambda: (health := wall.health())["well"] and all(each["fps"] for each in health["cameras"]))
            for mood, code in (("slow", "camera_slow"), ("frozen", "camera_frozen"), ("unplugged", "camera_lost")):
                server.moods["east"] = mood
                until(lambda code=code: codes(wall) == {"west": None, "east": code})
                if mood == "frozen":
                    assert "not live" in console.get("/api/cameras").text
            until(lambda: wall.health()["state"] == "live")
            assert "Camera 'east' sends no pictures." in wall.health()["problems"]
            assert "127.0.0.1" not in wall.get("health")[1].decode()
            status = command("status", "--site", site, succeeds=False)
            assert "Camera  west: " in status.stdout
            assert f"Camera 'east': The stream http://127.0.0.1:{server.server_port}" in status.stderr
            assert "hunter2" not in status.stdout + status.stderr + console.get("/health").text + wall.log

            server.moods["west"] = "unplugged"
            until(lambda: wall.health()["state"] == "blind")
            assert "cannot see" in wall.get("")[1].decode()
            server.moods |= {"west": "well", "east": "well"}
            until(lambda: wall.health()["well"])
            assert wall.stop() == 0
    archive = Archive(tmp_path / "archive")
    assert "live blind live" in " ".join(state for _, _, state in archive.overview(archive.today()).states)


def tuio_frame(number, x):
    bundle = OscBundleBuilder(IMMEDIATELY)
    for words in (["alive", 5], ["set", 5, x, 0.5, 0.0, 0.0, 0.0], ["fseq", number]):
        bundle.add_content(build_msg("/tuio/2Dcur", words))
    return bundle.build().dgram


def test_another_tracker_draws_beside_a_camera_and_its_dropped_packets_are_counted(tmp_path):
    with cameras("west") as server, socket.socket(type=socket.SOCK_DGRAM) as sender:
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            address = free.getsockname()
        lidar = f'[[cameras]]\nname = "lidar"\nsource = "tuio://127.0.0.1:{address[1]}"\n'
        area = "[floor]\narea = [[0, 0], [20, 0], [20, 3], [0, 3]]\n"
        (tmp_path / "site.toml").write_text(entry("west", server.server_port, 0) + lidar + area)
        with WallProcess("--site", tmp_path, *TINY) as wall:
            for number in range(60):
                sender.sendto(tuio_frame(number + 1, 0.5 + number * 0.0035), address)
                sender.sendto(b"rubbish", address)
                time.sleep(0.05)
            health = until(lambda: (health := wall.health())["cameras"][1]["dropped"] == 60 and health)
            assert "camera_flooded" in health["notice_codes"]
            assert wall.stop() == 0
    archive = Archive(tmp_path / "archive")
    (track,) = archive.read(archive.today()).tracks
    assert np.allclose(track.xy[[0, -1]], [(10, 1.5), (14.1, 1.5)], atol=0.5)


def test_lines_that_come_late_make_the_wall_unwell(tmp_path):
    late = """
import time
from installation.wall.pipeline import Pipeline
prompt = Pipeline.advance
Pipeline.advance = lambda *arguments: time.sleep(0.7) or prompt(*arguments)
"""
    with cameras("west") as server:
        (tmp_path / "site.toml").write_text(entry("west", server.server_port, 0))
        with WallProcess("--site", tmp_path, *TINY, prelude=late) as wall:
            until(lambda: "latency" in wall.health()["codes"])
            assert wall.get("health")[0] == 503


def test_what_only_the_open_camera_knows_is_checked_before_saving_and_adopting(tmp_path):
    (site := tmp_path / "site.toml").write_text(good := '[camera]\nsource = "basler:emulator"\nfps = 5\n')
    with WallProcess("--site", site, *TINY) as wall:
        console = Client(wall.address, (tmp_path / "secret.txt").read_text().strip())
        until(lambda: wall.health()["frame_age"] is not None)
        for mistake, said in (("exposure_ms = 1e9", "takes"), ("masks = [[[-9, -9], [9999, -9], [-9, 9999]]]", "hide")):
            site.write_text(good + mistake)
            until(lambda said=said: said in json.dumps(console.get("/health").json["problems"]))
            health = wall.health()
            assert "site_file" in health["codes"]
            assert "camera_lost" not in health["codes"]
        site.write_text(good)
        until(lambda: "site_file" not in wall.health()["codes"])
