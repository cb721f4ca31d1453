"""Faults injected into a running wall. Each begins when the test creates the file `now`."""

import datetime as dt
import socket

import numpy as np
import pytest

from installation.archive.folder import Archive
from installation.formats.track_files import write_tracks
from installation.model import Track
from installation.wall.watchdog import RESTART
from tests.support.walls import WallProcess, until

MONDAY = dt.date(2027, 1, 4)
HANG = "watchdog.PATIENCE = 3; time.sleep(600)"
HANG_WITH_THE_GIL = "watchdog.PATIENCE = 2; time.sleep(1); ctypes.PyDLL(None).sleep(600)"
DIE = "raise RuntimeError('injected')"
EMULATOR = ("--source", "basler:emulator")


def injecting(method, fault):
    module, owner, name = method.rsplit(".", 2)
    return f"""
import ctypes, os, time
from installation.wall import watchdog
from installation.{module} import {owner}
sound = {owner}.{name}
def faulty(*arguments, **keywords):
    if os.path.exists("now"):
        {fault}
    return sound(*arguments, **keywords)
{owner}.{name} = faulty
"""


@pytest.fixture
def start(tmp_path):
    t = np.arange(0, 600, 0.1)
    write_tracks([Track(1, t, np.column_stack([np.cos(t / 4), np.sin(t / 4)]) * 5)], tmp_path / "walk.csv")

    def started(*arguments, **more):
        usual = ("--source", "walk.csv", "--data", "archive", "--headless", "--size", "320x180")
        return WallProcess(*usual, "--start", "2027-01-04T10:00", *arguments, cwd=tmp_path, **more)

    return started


def stored_points(tmp_path):
    archive = Archive(tmp_path / "archive")
    return sum(len(track.t) for track in archive.read(MONDAY).tracks) if archive.heading(MONDAY) else 0


@pytest.mark.parametrize(
    ("method", "fault", "said", "source"),
    [
        ("wall.pipeline.Pipeline.advance", DIE, "pipeline thread has died", ()),
        ("archive.writer.Writer.add", DIE, "recorder thread has died", ()),
        ("wall.pipeline.Pipeline.advance", HANG, "hangs", ()),
        ("render.painter.Painter.paint", HANG, "hangs", ()),
        ("sources.capture.Capture._hand_over", HANG, "hangs", EMULATOR),
    ],
)
def test_a_thread_that_dies_or_hangs_ends_the_process(start, tmp_path, method, fault, said, source):
    with start(*source, prelude=injecting(method, fault)) as wall:
        until(lambda: source or stored_points(tmp_path))
        (tmp_path / "now").touch()
        assert wall.wait(60) == RESTART
        assert said in wall.log


def test_a_driver_that_hangs_holding_the_gil_ends_the_process(start, tmp_path):
    with start(prelude=injecting("render.painter.Painter.paint", HANG_WITH_THE_GIL)) as wall:
        (tmp_path / "now").touch()
        assert wall.wait(60) != 0
        assert "Timeout" in wall.log


def test_recording_goes_on_while_a_swap_blocks_and_sigterm_still_saves(start, tmp_path, command):
    with start(prelude=injecting("render.screen.Screen.present", "time.sleep(600)")) as wall:
        (tmp_path / "now").touch()
        until(lambda: wall.get("health")[0] == 503)
        blocked = stored_points(tmp_path)
        assert "The screen takes no pictures" in command("status", "--data", "archive", succeeds=False).stderr
        until(lambda: stored_points(tmp_path) > blocked)
        assert wall.stop() == 0
    assert Archive(tmp_path / "archive").read(MONDAY).verdicts[1].n_points > 0


def test_a_forced_exit_leaves_no_temporary_archive(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    write_tracks([Track(1, np.array([600.0, 1200.0]), np.eye(2))], tmp_path / "walk.csv")
    stuck = injecting("render.painter.Painter.paint", "os.remove('now'); time.sleep(600)")
    arguments = ("--source", "walk.csv", "--headless", "--size", "320x180", "--start", "2027-01-04T10:00")
    with WallProcess(*arguments, cwd=tmp_path, prelude=stuck, env={"TMPDIR": str(scratch)}) as wall:
        until(lambda: any(scratch.rglob("day.sqlite")))
        (tmp_path / "now").touch()
        until(lambda: not (tmp_path / "now").exists())
        assert wall.stop() == 0
    assert not any(scratch.rglob("day.sqlite"))


def test_the_wall_runs_without_its_camera_and_says_so(start):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"http://user:hunter2@127.0.0.1:{mute.getsockname()[1]}/video"
        # The mute camera holds a thread inside FFmpeg, which may crash if it wakes while Python shuts down.
        with start("--source", address, prelude="import atexit, os; atexit.register(os.abort)") as wall:
            health = until(lambda: (health := wall.health())["problems"] and health)
            assert wall.get("health")[0] == 503
            assert wall.picture().shape == (180, 320, 3)
            assert wall.stop() == 0
            assert "hunter2" not in str(health) + wall.log


def test_systemd_hears_of_progress(start, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(60)
        with start(env={"NOTIFY_SOCKET": f"@{tmp_path}"}):
            until(lambda: systemd.recv(99) == b"READY=1")
            assert systemd.recv(99) == b"WATCHDOG=1"


def test_a_knocked_camera_makes_the_wall_unwell(start):
    with start("--source", "demo:knocked", "--speed", "max") as wall:
        assert "knocked" in until(lambda: wall.health()["problems"])[0]


@pytest.mark.parametrize("stop", ["by itself", "SIGTERM"])
def test_a_stop_waits_for_a_slow_disk(start, tmp_path, stop):
    (tmp_path / "now").touch()
    slow = injecting("archive.writer.Writer.add", "time.sleep(2)")
    with start("--speed", "max" if stop == "by itself" else 20, prelude=slow) as wall:
        until(lambda: stop == "by itself" or wall.health()["tracks"])
        assert (wall.wait() if stop == "by itself" else wall.stop()) == 0
    day = Archive(tmp_path / "archive").read(MONDAY)
    assert day.verdicts[1].n_points > 0  # which comes only with the track's end
    assert stop == "SIGTERM" or len(day.tracks[0].t) == 6000


def test_a_stop_that_leaves_tracks_unsaved_fails_loudly(start, tmp_path):
    with start(prelude=injecting("archive.writer.Writer.add", "raise OSError(5, 'Input/output error')")) as wall:
        (tmp_path / "now").touch()
        until(lambda: "archive" in wall.health()["codes"])
        assert wall.stop() == 1
        assert "The latest tracks are lost" in wall.log
        assert "Traceback" not in wall.log
