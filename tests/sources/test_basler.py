"""On pylon's emulator only: no test may search the network for cameras."""

import sys
import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pypylon import genicam, pylon

from installation import clock
from installation.config import CameraSettings
from installation.errors import Problem
from installation.sources import basler
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source

SETTINGS = {"pixel_format": "mono12", "exposure_ms": 4, "gain": 6, "fps": 20, "packet_size": 1400, "packet_delay": 50}


@pytest.fixture(autouse=True)
def two_emulated_cameras_and_no_search(monkeypatch):
    monkeypatch.setenv("PYLON_CAMEMU", "2")
    monkeypatch.setattr(pylon.TlFactory, "EnumerateDevices", lambda *_: pytest.fail("searched the network"))


def settings_of(device):
    nodes = "PixelFormat", "ExposureTime", "Gain", "AcquisitionFrameRate", "GevSCPSPacketSize", "GevSCPD"
    return {key: getattr(device, node).Value for key, node in zip(SETTINGS, nodes, strict=True)}


def assert_configured(device):
    expected = {**SETTINGS, "pixel_format": "Mono12", "exposure_ms": 4000}
    assert settings_of(device) == pytest.approx(expected, abs=0.1)


def seen(folder, image, pixel_format):
    """What the camera makes of `image`."""
    cv2.imwrite(str(folder / "scene.png"), image)
    with open_source("basler:emulator", CameraSettings(pixel_format=pixel_format)) as camera:
        device = camera.device
        device.StopGrabbing()
        device.Height.Value, device.Width.Value = image.shape[:2]
        device.TestImageSelector.Value = "Off"
        device.ImageFileMode.Value = "On"
        device.ImageFilename.Value = str(folder)
        device.StartGrabbing(pylon.GrabStrategy_LatestImageOnly)
        return next(iter(camera)).image


def test_mono_keeps_every_bit(tmp_path):
    twelve_bits = np.arange(4096, dtype=np.uint16).reshape(64, 64) << 4
    assert np.array_equal(seen(tmp_path, twelve_bits, "Mono12"), twelve_bits)
    eight_bits = (twelve_bits >> 8).astype(np.uint8)
    assert np.array_equal(seen(tmp_path, eight_bits, "Mono8"), eight_bits)


@pytest.mark.parametrize("layout", ["BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8", "RGB8Packed", "BGR8Packed"])
def test_colours_come_as_blue_green_red(tmp_path, layout):
    image = np.full((64, 64, 3), (30, 120, 220), np.uint8)
    assert np.array_equal(seen(tmp_path, image, layout), image)


@pytest.mark.parametrize("layout", ["BayerRG12", "BayerGB12"])
def test_bayer_keeps_twelve_bits(tmp_path, layout):
    image = np.full((64, 64, 3), (301, 1203, 4005), np.uint16) << 4
    assert np.array_equal(seen(tmp_path, image, layout), image)


@pytest.mark.parametrize("layout", ["Mono12p", "Mono12packed"])
def test_packed_pixels_which_the_emulator_lacks_keep_twelve_bits(layout):
    picture, white = pylon.PylonImage(), memoryview(bytearray(b"\xff" * 96))
    picture.AttachMemoryView(white, getattr(pylon, f"PixelType_{layout}"), 8, 8, 0)
    with open_source("basler:emulator", CameraSettings()) as camera:
        assert np.array_equal(camera._converted(picture), np.full((8, 8), 4095 << 4))


def test_settings_reach_the_camera():
    with open_source("basler:emulator", CameraSettings(**SETTINGS)) as camera:
        assert_configured(camera.device)
        assert is_live("basler:emulator")
        assert camera.fps == pytest.approx(20)


def test_a_camera_with_only_the_old_node_names_is_configured():
    class Classic:
        def __getattr__(self, name):
            return getattr(
                camera.device, "Absent" if name in ("ExposureTime", "Gain", "AcquisitionFrameRate") else name
            )

    with open_source("basler:emulator", CameraSettings()) as camera:
        basler.configure(Classic(), CameraSettings(exposure_ms=4, gain=300, fps=20))
        old = camera.device.ExposureTimeAbs, camera.device.GainRaw, camera.device.AcquisitionFrameRateAbs
        assert [node.Value for node in old] == pytest.approx([4000, 300, 20])


def test_a_pfs_file_is_loaded_and_the_site_file_wins(tmp_path):
    pfs = tmp_path / "Süd Halle.pfs"
    with open_source("basler:emulator", CameraSettings(**SETTINGS)) as camera:
        camera.device.StopGrabbing()
        pylon.FeaturePersistence.Save(str(pfs), camera.device.GetNodeMap())
    with open_source("basler:emulator", CameraSettings(pfs=pfs, exposure_ms=7)) as camera:
        loaded = settings_of(camera.device)
    assert (loaded["pixel_format"], round(loaded["gain"]), loaded["exposure_ms"]) == ("Mono12", 6, 7000)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gain": 100}, "camera.gain is 100, but this camera takes 0 to 48"),
        ({"exposure_ms": 1e6}, "camera.exposure_ms is 1e.06, but this camera takes 0.001 to 10000"),
        ({"pixel_format": "Mono9"}, "no camera.pixel_format 'Mono9'. Choose from Mono8, "),
        ({"pfs": "gone.pfs"}, "Cannot load camera.pfs, gone.pfs"),
        ({"pfs": __file__}, "Cannot load camera.pfs"),
    ],
)
def test_a_setting_that_the_camera_refuses_is_named(settings, message):
    with pytest.raises(Problem, match=message):
        open_source("basler:emulator", CameraSettings(**settings))


def test_a_camera_is_chosen_by_its_serial_number():
    with open_source("basler:0815-0001", CameraSettings()) as camera:
        assert camera.device.GetDeviceInfo().GetSerialNumber() == "0815-0001"
    with pytest.raises(Problem, match=r"0815-0007 is not found.*basler:0815-0000 or basler:0815-0001"):
        open_source("basler:0815-0007", CameraSettings())


def test_without_a_serial_number_only_a_lone_camera_is_taken(monkeypatch):
    emulator = basler.emulator()
    monkeypatch.setattr(pylon, "TlFactory", SimpleNamespace(GetInstance=lambda: emulator))
    with pytest.raises(Problem, match="several Basler cameras"):
        open_source("basler", CameraSettings())
    monkeypatch.setenv("PYLON_CAMEMU", "1")
    with open_source("basler", CameraSettings()) as camera:
        assert camera.name == "Basler camera 0815-0000"


class FailingDriver:
    @property
    def genicam(self):
        raise genicam.RuntimeException("No shared memory. : RuntimeException thrown (")


@pytest.mark.parametrize(
    ("package", "words"), [(None, "pip install pypylon"), (FailingDriver(), "No shared memory. It")]
)
def test_a_pypylon_that_is_missing_or_does_not_start_is_explained(monkeypatch, package, words):
    monkeypatch.delitem(sys.modules, basler.__name__)
    monkeypatch.setitem(sys.modules, "pypylon", package)
    with pytest.raises(Problem, match=words):
        open_source("basler:emulator", CameraSettings())


def unplug(device):
    device.FirePnPCallback.Execute()


def stall(device):
    device.TriggerMode.Value = "On"


def break_buffers(device, count=1000):
    device.ForceFailedBufferCount.Value = count
    device.ForceFailedBuffer.Execute()


def fail(device):
    device.StreamGrabber.ImposedError.Value = "0xE1000014"


@pytest.mark.parametrize(
    ("inject", "words"),
    [(unplug, "is unplugged"), (stall, "sends no pictures"), (break_buffers, "only broken pictures"), (fail, "camera")],
)
def test_a_lost_camera_is_reported_and_comes_back_with_its_settings(eventually, impatient, caplog, inject, words):
    with Capture("basler:emulator", CameraSettings(**SETTINGS)) as capture:
        before = eventually(lambda: capture.take(0.1))
        lost = capture.source
        inject(lost.device)
        for _ in range(3 * (inject is break_buffers)):  # until the last whole picture is certainly through
            eventually(lambda seen=lost.missed: lost.missed > seen)
        if inject in (stall, break_buffers):
            impatient(0.3)
        eventually(lambda: words in caplog.text)
        impatient(120)
        eventually(lambda: capture.source is not lost and capture.fault is None)
        patient_since = clock.steady()
        after = eventually(lambda: (frame := capture.take(0.1)) and frame.received > patient_since and frame)
        assert_configured(capture.source.device)
    assert after.t > before.t
    assert after.t - before.t == pytest.approx(after.received - before.received, abs=0.01)


def test_a_few_broken_buffers_are_only_counted():
    with open_source("basler:emulator", CameraSettings(fps=50)) as camera:
        frames = iter(camera)
        next(frames)
        break_buffers(camera.device, count=3)
        for _ in range(6):
            next(frames)
        assert camera.missed >= 3


def test_a_camera_that_is_absent_at_boot_is_reported_once_and_picked_up(eventually, impatient, monkeypatch, caplog):
    attempts = []
    choose = basler._chosen
    monkeypatch.setattr(basler, "_chosen", lambda *arguments: attempts.append(1) or choose(*arguments))
    with Capture("basler:0815-0002", CameraSettings()) as capture:
        with pytest.raises(Problem, match="0815-0002 is not found"):
            capture.wait_until_open()
        eventually(lambda: len(attempts) > 3)
        assert "not found" in capture.fault
        monkeypatch.setenv("PYLON_CAMEMU", "3")
        eventually(lambda: capture.take(0.1))
        assert capture.fault is None
    assert caplog.text.count("not found") == 1


def test_a_camera_still_locked_from_a_crash_is_opened_when_the_lock_lapses(eventually, impatient, monkeypatch):
    def locked(_):
        raise genicam.RuntimeException("The device is controlled by another application. : RuntimeException thrown (")

    with monkeypatch.context() as lock:
        lock.setattr(pylon.InstantCamera, "Open", locked)
        capture = Capture("basler:emulator", CameraSettings(**SETTINGS))
        assert "controlled by another application. Check" in eventually(lambda: capture.fault)
    with capture:
        eventually(lambda: capture.take(0.1))
        assert_configured(capture.source.device)


def test_a_driver_that_hangs_after_unplugging_stops_progress_but_not_close(eventually, monkeypatch):
    hanging, released = threading.Event(), threading.Event()
    destroy = pylon.InstantCamera.DestroyDevice
    monkeypatch.setattr(pylon.InstantCamera, "DestroyDevice", lambda d: (hanging.set(), released.wait(), destroy(d)))
    capture = Capture("basler:emulator", CameraSettings())
    try:
        eventually(lambda: capture.take(0.1))
        unplug(capture.source.device)
        eventually(hanging.is_set)
        progress = capture.progress
        capture.close()
        assert capture.progress == progress
        assert "unplugged" in capture.fault
    finally:
        released.set()


def test_closing_lets_go_of_a_silent_camera(eventually, impatient):
    impatient(1000)
    with Capture("basler:emulator", CameraSettings()) as capture:
        capture.wait_until_open()
        stall(capture.source.device)
    eventually(lambda: not capture.source.device.IsPylonDeviceAttached())


def test_an_open_camera_checks_settings_without_taking_them_on():
    with open_source("basler:emulator", CameraSettings(**SETTINGS)) as camera:
        camera.check(CameraSettings(exposure_ms=9, pixel_format="mono8"))
        for key, value in {"exposure_ms": 1e9, "gain": 1e6, "pixel_format": "sepia"}.items():
            with pytest.raises(Problem, match=f"camera.{key}"):
                camera.check(CameraSettings(**{key: value}))
        assert_configured(camera.device)


def test_broken_pictures_are_reported_in_pylons_own_words(impatient):
    with open_source("basler:emulator", CameraSettings(fps=100)) as camera:
        camera.device.ForceFailedBufferCount.Value = camera.device.ForceFailedBufferCount.Max
        camera.device.ForceFailedBuffer.Execute()
        with pytest.raises(Problem, match=r"broken pictures: \w+ \w+.*rmem_max, raise camera.packet_size"):
            impatient(1)
            list(camera)
