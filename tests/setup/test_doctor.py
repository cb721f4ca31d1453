import shutil
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import Site
from installation.setup import doctor
from installation.setup.doctor import Doctor
from installation.setup.site_folder import create
from installation.wall.faults import Fault

FLOOR = {"image_points": [[0, 0], [320, 0], [320, 240], [0, 240]], "floor_points": [[0, 0], [8, 0], [8, 6], [0, 6]]}


@pytest.fixture
def findings(tmp_path, monkeypatch):
    """What the doctor says of a site, by subject. OpenGL is tried by the tests of the command."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Doctor, "_gl", lambda _: iter(()))
    (tmp_path / "frames").mkdir()
    cv2.imwrite("frames/1.png", np.random.default_rng(0).integers(90, 150, (240, 320), np.uint8))

    def examine(**site):
        said = {}
        for finding in Doctor(Site(**site)).examine():
            said[finding.subject] = f"{said.get(finding.subject, '')}{finding.level}: {finding.text}\n"
        return said

    return examine


def test_a_new_site_passes_with_a_display_and_a_basler_camera(command, display, tmp_path):
    create(tmp_path / "site", "basler:emulator", "Europe/Berlin")
    report = command("doctor", "--site", "site/site.toml", env={"DISPLAY": display}).stdout
    for subject in ("OpenGL", "Display", "Camera", "Calibration", "Palettes", "Disk", "Time zone"):
        assert subject in report
    for fact in ("Monitor 0 shows 1280x720", "pictures of", "Mark four floor points", "Europe/Berlin"):
        assert fact in report
    assert report.count("Calibration") == 1
    assert not (tmp_path / "site/archive").exists()


def test_one_failure_does_not_hide_the_next(command, display, tmp_path):
    (tmp_path / "site.toml").write_text('[camera]\nsource = "gone.avi"\n[display]\nmonitor = 3\n')
    without_gl = {"DISPLAY": display, "__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    done = command("doctor", "--site", "site.toml", env=without_gl, succeeds=False)
    assert "FAIL above: OpenGL, Display, Camera, Settings." in done.stderr
    assert "libgl1-mesa-dri" in done.stdout


def test_no_camera_is_touched_unless_named_nor_while_the_wall_holds_it(findings, tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "one_picture", lambda *_: pytest.fail("the camera was opened"))
    assert "simulated demo" in findings()["Camera"]
    monkeypatch.setattr(doctor.status, "ask", lambda *_, **__: {"cameras": [], "problems": ["It is unplugged."]})
    with closing(Recorder(Archive(tmp_path / "archive"))):
        said = findings(camera={"source": "basler:emulator"}, floor=FLOOR)
    assert said["Camera"] == "FAIL: The running wall holds it, and gets 0 frames a second. It is unplugged.\n"
    assert said["Calibration"].startswith("ok")


@pytest.mark.parametrize(("problems", "level"), [([], "ok"), (["The camera was knocked."], "FAIL")])
def test_pictures_alone_do_not_make_a_running_walls_camera_well(findings, tmp_path, monkeypatch, problems, level):
    monkeypatch.setattr(
        doctor.status, "ask", lambda *_, **__: {"cameras": [{"name": "camera", "fps": 15}], "problems": problems}
    )
    with closing(Recorder(Archive(tmp_path / "archive"))):
        assert findings(camera={"source": "basler:emulator"})["Camera"].startswith(level)


def test_a_lost_camera_of_a_running_wall_is_not_held_against_the_tracker_beside_it(findings, tmp_path, monkeypatch):
    lost = Fault("camera_lost", "west").words(private=True)
    health = {"cameras": [{"name": "west", "fps": 0}, {"name": "lidar", "fps": 30}], "problems": [lost]}
    monkeypatch.setattr(doctor.status, "ask", lambda *_, **__: health)
    cameras = [{"name": "west", "source": "basler:emulator", **FLOOR}, {"name": "lidar", "source": "tuio://127.0.0.1"}]
    with closing(Recorder(Archive(tmp_path / "archive"))):
        said = findings(cameras=cameras, floor={"area": FLOOR["floor_points"]})
    west, lidar = said["Camera"].splitlines()
    assert west.startswith("FAIL") and lost in west and lidar.startswith("ok")
    assert ["pixel" in line for line in said["Calibration"].splitlines()] == [True, False]


def test_the_calibration_is_held_against_the_cameras_picture(findings):
    camera = {"source": "frames", "fps": 15}
    assert findings(camera=camera, floor=FLOOR)["Calibration"].startswith("ok")
    larger = {**FLOOR, "image_points": np.multiply(FLOOR["image_points"], 2).tolist()}
    assert "FAIL: Point 2 lies outside" in findings(camera=camera, floor=larger)["Calibration"]
    assert "FAIL: Cannot read" in findings(camera={**camera, "lens": "gone.yml"})["Calibration"]


def test_every_broken_palette_is_named(findings, tmp_path):
    for name, text in {"a": 'colours = ["bleu"]', "b": "colours = [", "c": 'colours = ["navy"]'}.items():
        (tmp_path / f"{name}.toml").write_text(text)
    first, second, third = findings(calendar={"palettes": "."})["Palettes"].splitlines()
    assert first.startswith("FAIL: a.toml") and second.startswith("FAIL: b.toml")
    assert third.startswith("note: c.toml: There is no light colour")


@pytest.mark.parametrize(("free", "level"), [(10**11, "ok"), (10**9, "note"), (10**6, "FAIL")])
def test_a_filling_disk_is_a_note_and_a_full_one_a_failure(findings, monkeypatch, free, level):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    assert findings()["Disk"].startswith(level)


def test_folders_that_cannot_keep_the_archive_safe_are_named(findings):
    assert "FAIL: Cannot write in" in findings(archive={"folder": "frames/1.png/archive"})["Disk"]
    assert "Mount the backup disk" in findings(archive={"backup": "unmounted/archive"})["Disk"]
    assert "archive's own disk" in findings(archive={"backup": "frames"})["Disk"]


def test_an_unnamed_zone_and_a_clock_behind_the_archive_are_noted(findings, tmp_path):
    assert findings(calendar={"timezone": "Asia/Tokyo"})["Time zone"].startswith("ok")
    (tmp_path / "archive/2999/2999-01-01").mkdir(parents=True)
    said = findings()["Time zone"]
    assert "calendar.timezone" in said and "2999-01-01, which is in the future" in said


def test_each_of_several_cameras_is_tried_and_named(findings):
    cameras = [{"name": "west", "source": "frames", "fps": 15, **FLOOR}, {"name": "east", "source": "gone.avi"}]
    said = findings(cameras=cameras)
    assert said["Camera"].startswith("ok: west: It sends grey") and "FAIL: east: There is no file" in said["Camera"]
    assert said["Calibration"].startswith("ok: west") and "FAIL: east: There is none" in said["Calibration"]


@pytest.mark.parametrize(
    ("buffer", "mtu", "levels"),
    [(212_992, 1500, ["note", "FAIL"]), (2**25, 4000, ["ok", "note"]), (2**25, 9000, ["ok", "ok"])],
)
def test_a_gige_camera_needs_large_buffers_and_packets_that_fit_the_link(
    findings, tmp_path, monkeypatch, buffer, mtu, levels
):
    for name, value in {
        "proc/sys/net/core/rmem_max": buffer,
        "sys/class/net/eth0/mtu": mtu,
        "sys/class/net/lo/mtu": 65536,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"{value}\n")
    monkeypatch.setattr("installation.setup.gige.SYSTEM", tmp_path)
    said = findings(camera={"source": "basler:emulator", "packet_size": 3000})["Network"]
    assert [line.partition(":")[0] for line in said.splitlines()] == levels
