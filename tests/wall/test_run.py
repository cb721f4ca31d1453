"""The whole wall, through its command."""

import datetime as dt
import itertools
import json
import os
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image

from installation.archive.folder import Archive
from installation.formats.track_files import read_tracks, write_tracks
from installation.model import Track
from tests.support.walls import WallProcess, until

SMALL = ("--headless", "--size", "480x270")
MONDAY = dt.date(2027, 1, 4)
AT_TEN = ("--start", "2027-01-04T10:00")


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def is_near(picture, colour, tolerance=12):
    return np.abs(picture - np.array(list(bytes.fromhex(colour[1:])))).max(axis=2) <= tolerance


@pytest.fixture
def walks(tmp_path):
    """Three straight walks and two rounds of a circle, all within 24 seconds."""
    t = np.arange(0, 24, 0.1)
    straight = [
        Track(id, t[:150] + id, np.column_stack([t[:150] * 1.3, np.full(150, 4.0 * id - 4)])) for id in (1, 2, 3)
    ]
    circle = Track(7, t, np.column_stack([10 + 2.5 * np.cos(t / 2), 4 + 2.5 * np.sin(t / 2)]))
    write_tracks([*straight, circle], tmp_path / "walks.csv")
    return tmp_path / "walks.csv"


@pytest.fixture
def site(tmp_path):
    (tmp_path / "palettes").mkdir()
    (tmp_path / "palettes/only.toml").write_text(
        'colours = ["#000080", "#ffffe0"]\nhighlights = ["#c00000", "#ff9000"]'
    )
    (tmp_path / "site.toml").write_text('[calendar]\npalettes = "palettes"\n[display]\nmonday_width = 48\n')
    return tmp_path / "site.toml"


def test_the_demo_opens_half_drawn_and_leaves_no_files(command, tmp_path):
    done = command("run", *AT_TEN, "--size", "480x270", "--duration", 8, "--speed", "max", "--port", 0,
                   "--screenshot", "wall.png", "--stats", "stats.json")  # fmt: skip
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert "live.jpg" in done.stdout
    assert stats["tracks"] > 0
    assert (stats["frames_tracked"], stats["frames_dropped"]) == (121, 0)
    assert 0 < stats["render_ms_p50"] <= stats["render_ms_p99"]
    picture = pixels(tmp_path / "wall.png")
    assert (np.abs(picture - picture[0, 0]).max(axis=2) > 8).mean() > 0.15
    assert sorted(path.name for path in tmp_path.iterdir()) == ["stats.json", "wall.png"]


def test_run_draws_what_track_writes_of_real_people_with_no_set_up(command, data, tmp_path):
    clip = data / "footage/pale_floor/clip.avi"
    command("track", clip, "-o", "tracks.csv")
    command("run", "--source", clip, *SMALL, *AT_TEN, "--speed", "max", "--data", "archive", "--port", 0)
    written, drawn = read_tracks(tmp_path / "tracks.csv"), Archive(tmp_path / "archive").read(MONDAY).tracks
    assert len(written) == len(drawn) >= 3
    for one, other in zip(written, drawn, strict=True):
        assert np.allclose(one.xy, other.xy, atol=0.002)


def test_a_live_camera_is_archived_unasked_and_tracked_for_the_whole_duration(command, tmp_path):
    command("run", "--source", "basler:emulator", *SMALL, *AT_TEN, "--duration", 2, "--port", 0, "--stats", "s.json")
    stats = json.loads((tmp_path / "s.json").read_text())
    assert stats["frames_tracked"] > 1
    assert Archive(tmp_path / "archive").today() == MONDAY


def test_a_restart_and_render_give_the_picture_that_the_wall_showed(command, tmp_path, walks, site):
    common = ("--site", site, "--data", "archive", *SMALL, "--speed", "max", "--port", 0)
    command("run", "--source", walks, *common, *AT_TEN, "--screenshot", "before.png")
    write_tracks([], tmp_path / "nobody.csv")
    command("run", "--source", "nobody.csv", *common, "--start", "2027-01-04T10:00:24", "--screenshot", "after.png")
    command("render", walks, "--site", site, "--date", MONDAY, "--size", "480x270", "-o", "rendered.png")
    style = Archive(tmp_path / "archive").read(MONDAY).style
    before = pixels(tmp_path / "before.png")
    assert is_near(before, style.highlight, 40).sum() > 500
    assert np.abs(before - pixels(tmp_path / "rendered.png")).mean() < 0.3
    assert np.abs(before - pixels(tmp_path / "after.png")).max() <= 3


def test_the_wall_follows_palettes_withdrawals_and_wipes(command, tmp_path, walks, site):
    archive = Archive(tmp_path / "archive")
    write_tracks([*read_tracks(walks), Track(99, np.array([80_000.0]), np.zeros((1, 2)))], walks)
    with WallProcess(
        "--source", walks, "--site", site, "--data", archive.folder, *SMALL, *AT_TEN, "--speed", 5
    ) as wall:
        until(lambda: wall.health()["tracks"] == 4 and not wall.health()["visitors"] and archive.heading(MONDAY))
        style = archive.read(MONDAY).style
        until(lambda: is_near(wall.picture(), style.highlight, 70).sum() > 300)
        command("withdraw", MONDAY, 7, "--data", archive.folder)
        until(lambda: is_near(wall.picture(), style.highlight, 70).sum() == 0)

        (tmp_path / "palettes/only.toml").write_text('colours = ["#004000", "#ffd0e0"]')
        until(lambda: archive.read(MONDAY).style.ink in ("#004000", "#ffd0e0"))
        background = archive.read(MONDAY).style.background
        until(lambda: 0.5 < is_near(wall.picture(), background).mean() < 0.98)

        command("clear", "--data", archive.folder)
        until(lambda: is_near(wall.picture(), background).all())
        assert "The wall is well" in command("status", "--data", archive.folder).stdout
        second = command("run", "--source", walks, "--data", archive.folder, *SMALL, succeeds=False)
        assert "already running" in second.stderr
        assert wall.stop() == 0
    assert len(archive.read(MONDAY).tracks) == 4
    assert "No wall answers" in command("status", "--data", archive.folder, succeeds=False).stderr


def test_a_finished_drawing_brings_a_code_whose_link_works_at_once(tmp_path, walks, site):
    site.write_text(site.read_text() + '[web]\npublic_url = "https://wall.example.org"\n')
    write_tracks([*read_tracks(walks), Track(99, np.array([80_000.0]), np.zeros((1, 2)))], walks)
    with WallProcess(
        "--source", walks, "--site", site, "--headless", "--size", "1280x720", *AT_TEN, "--speed", 6
    ) as wall:
        link = until(lambda: cv2.QRCodeDetector().detectAndDecode(wall.picture())[0])
        assert link == "https://wall.example.org/d/?20270104-7"
        assert wall.get(link.removeprefix("https://wall.example.org/"))[0] == 200


def test_the_reset_clears_the_wall_and_publishes_the_day(command, tmp_path, walks):
    write_tracks([*read_tracks(walks), Track(99, np.array([60.0]), np.zeros((1, 2)))], walks)
    command("run", "--source", walks, "--data", "archive", *SMALL, "--start", "2027-01-05T04:59:30", "--speed", "max",
            "--duration", 50, "--port", 0, "--screenshot", "wall.png",
            env={"TZ": "Europe/Berlin"})  # fmt: skip
    monday = Archive(tmp_path / "archive").read(MONDAY)
    assert len(monday.tracks) == 4
    assert is_near(pixels(tmp_path / "wall.png"), monday.style.ink, 0).all()
    assert (Archive(tmp_path / "archive").published_folder(MONDAY) / "picture.png").exists()


def test_the_screen_rests_outside_opening_hours(display, tmp_path, walks, site):
    site.write_text(site.read_text() + '[hours]\nmonday = "12:00-18:00"\n')
    arguments = ("--source", walks, "--site", site, "--size", "480x270", *AT_TEN, "--speed", 10)
    with WallProcess(*arguments, env={"DISPLAY": display}) as wall:

        def brightest():
            photo = subprocess.run(["xwd", "-root", "-silent", "-display", display], capture_output=True, check=True)
            return np.frombuffer(photo.stdout[-1280 * 720 * 4 :], np.uint8).reshape(-1, 4)[:, :3].astype(bool).sum()

        assert wall.health()["resting"]
        assert brightest() < 1000
        site.write_text(site.read_text().replace("12:00", "09:00"))
        until(lambda: brightest() > 100_000)


def test_dragging_the_mouse_walks_a_visitor_and_escape_closes_the_window(display, tmp_path):
    screen = {"DISPLAY": display}

    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], env=os.environ | screen, check=True)

    arguments = ("--source", "demo:empty", "--data", tmp_path, "--fullscreen", *AT_TEN, "--speed", 2)
    with WallProcess(*arguments, env=screen) as wall:
        xdotool("mousemove", 300, 360, "mousedown", 1)
        places = itertools.cycle([*range(300, 900, 20), *range(900, 300, -20)])
        until(lambda: xdotool("mousemove", next(places), 360) or wall.health()["visitors"])
        until(lambda: xdotool("mousemove", next(places), 360) or wall.health()["tracks"])
        xdotool("mouseup", 1, "key", "Escape")
        assert wall.wait() == 0
    assert Archive(tmp_path).read(MONDAY).tracks[0].xy[-1, 1] == pytest.approx(11.25 / 2, abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--source", "nothing.avi"], "There is no file or folder nothing.avi"),
        (["--site", "nothing.toml"], "Cannot read nothing.toml"),
        (["--source", "97"], "97"),
        (["--speed", "fast"], "--speed"),
        (["--start", "Monday"], "--start"),
        (["--screenshot", "no/folder.png"], "does not exist"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(command, tmp_path, arguments, message):
    done = command("run", *SMALL, *arguments, succeeds=False)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_the_pages_are_loaded_after_the_first_picture_and_before_anyone_asks(walks):
    telling = """
import sys
from installation.pages.templating import Page
from installation.wall.display import Display
def tell(owner, name):
    method = getattr(owner, name)
    def told(*arguments, **keywords):
        result = method(*arguments, **keywords)
        sys.stderr.write(f"{name} with babel: {'babel' in sys.modules}\\n")
        return result
    setattr(owner, name, told)
tell(Display, "show"), tell(Page, "html")
"""
    with WallProcess("--source", walks, *SMALL, prelude=telling) as wall:
        until(lambda: "html with babel: True" in wall.log)
        assert wall.log.index("show with babel: False") < wall.log.index("html with")


def test_a_machine_without_gl_is_told_what_to_install(command, walks):
    done = command("run", "--source", walks, succeeds=False, env={"__EGL_VENDOR_LIBRARY_DIRS": "/nonexistent"})
    assert "apt install" in done.stderr
