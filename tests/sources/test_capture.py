import itertools
import math
import threading
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from installation import clock
from installation.config import CameraSettings
from installation.errors import Problem
from installation.model import Frame
from installation.sources.capture import READ_AHEAD, Capture
from installation.sources.opening import check_source, is_live, open_source
from installation.sources.source import Source


class Recording(Source):
    def __init__(self, count, step=0.001, simulated=False, ending=None):
        self.frame_count, self.step, self.simulated, self.ending = count, step, simulated, ending
        self.made, self.closed = 0, False
        self.allowed = threading.Event()
        self.allowed.set()

    def __iter__(self):
        for index in range(self.frame_count):
            self.allowed.wait()
            self.made += 1
            yield Frame(np.array([[index]]), index * self.step)
        if self.ending:
            raise self.ending

    def close(self):
        self.closed = True


def everything(capture):
    return list(iter(capture.take, None))


def test_only_cameras_are_live():
    assert all(map(is_live, ["basler", "Basler:123", "0", "/dev/video0", "/dev/v4l/by-id/usb-0", "rtsp://camera/live"]))
    assert not any(map(is_live, ["demo", "DEMO", "demo:sun", "clip.mp4", "frames", "./0"]))


@pytest.mark.parametrize(("simulated", "speed"), [(False, 1), (False, math.inf), (True, 2), (True, math.inf)])
def test_a_recording_waits_for_a_slow_tracker_and_loses_nothing(eventually, simulated, speed):
    recording = Recording(50, simulated=simulated)
    with Capture(recording, CameraSettings(), speed) as capture:
        eventually(lambda: recording.made > READ_AHEAD)
        progress = capture.progress
        eventually(lambda: capture.progress > progress)
        assert recording.made == READ_AHEAD + 1
        assert not capture.finished
        assert [frame.image.item() for frame in everything(capture)] == list(range(50))
        assert capture.finished
        assert capture.dropped == 0
    assert recording.closed


def test_a_recording_never_runs_ahead_of_its_speed():
    start = clock.steady()
    with Capture(Recording(10, step=0.1), CameraSettings(), speed=4) as capture:
        assert all(frame.received - start >= frame.t / 4 for frame in everything(capture))


def test_the_demo_hands_over_its_newest_frame_and_counts_the_rest(eventually):
    demo = Recording(20, simulated=True)
    demo.allowed.clear()
    with Capture(demo, CameraSettings()) as capture:
        assert capture.take(0) is None
        demo.allowed.set()
        eventually(lambda: demo.closed)
        assert [frame.image.item() for frame in everything(capture)] == [19]
        assert capture.dropped == 19


def test_nothing_counts_as_dropped_before_the_tracker_has_started(eventually):
    demo = Recording(20, simulated=True)
    with Capture(demo, CameraSettings()) as capture:
        eventually(lambda: demo.closed)
        assert capture.dropped == 0


def test_what_kills_the_thread_is_raised_after_the_frames_before_it():
    with Capture(Recording(3, ending=ZeroDivisionError()), CameraSettings(), math.inf) as capture:
        assert all(capture.take() for _ in range(3))
        with pytest.raises(ZeroDivisionError):
            capture.take()
        assert not capture.finished


def test_a_missing_file_is_raised_to_whoever_waits(tmp_path):
    with Capture(str(tmp_path / "gone.mp4"), CameraSettings()) as capture:
        for wait in (capture.wait_until_open, capture.take):
            with pytest.raises(Problem, match=r"gone\.mp4"):
                wait()


def test_closing_ends_a_long_pause_in_a_recording(eventually):
    recording = Recording(3, step=1e6)
    with Capture(recording, CameraSettings()) as capture:
        capture.take()
    eventually(lambda: recording.closed)


@pytest.mark.parametrize("webcam", ["97", "/dev/video97", "/dev/v4l/by-id/absent"])
def test_an_absent_webcam_gets_one_message_and_no_other_output(capfd, webcam):
    with pytest.raises(Problem, match=f"Webcam {webcam} cannot be opened"):
        open_source(webcam, CameraSettings())
    assert capfd.readouterr() == ("", "")


def test_a_webcam_that_stops_is_reported_and_opened_again(tmp_path, monkeypatch, eventually, impatient, caplog):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((48, 64, 3), 99, np.uint8))
    opened, video_capture = [], cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda n: opened.append(n) or video_capture(str(tmp_path / "%d.png")))
    with Capture("3", CameraSettings()) as capture:
        frames = [eventually(lambda: capture.take(0.1)) for _ in range(5)]
    assert opened[:2] == [3, 3]
    assert "Webcam 3 has stopped" in caplog.text
    assert all((frame.image == 99).all() for frame in frames)
    assert (np.diff([frame.t for frame in frames]) > 0).all()


def test_an_empty_webcam_buffer_costs_one_picture(monkeypatch, eventually):
    buffers = itertools.cycle([b"", cv2.imencode(".jpg", np.full((48, 64, 3), 99, np.uint8))[1].tobytes()])
    device = Mock(get=lambda _: 15, retrieve=lambda: (True, cv2.imdecode(np.frombuffer(next(buffers), np.uint8), 1)))
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: device)
    with Capture("3", CameraSettings()) as capture:
        frames = [eventually(lambda: capture.take(0.1)) for _ in range(3)]
    assert all((frame.image == 99).all() for frame in frames)
    assert capture.dropped >= 3 and capture.fault is None


def test_looped_footage_starts_again_after_a_pause(tmp_path):
    for number in range(2):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((48, 64), number, np.uint8))
    with Capture(str(tmp_path), CameraSettings(fps=10), math.inf, loop=True) as capture:
        frames = [capture.take() for _ in range(5)]
    assert [frame.image[0, 0] for frame in frames] == [0, 1, 0, 1, 0]
    assert [frame.t for frame in frames] == pytest.approx([0, 0.1, 2.1, 2.2, 4.2])


@pytest.mark.parametrize("source", ["demo:nonsense", "gone.mp4", "rstp://camera/live", "tuio://:3333", "tuio://a:b"])
def test_a_source_that_could_never_open_is_refused_beforehand(source):
    with pytest.raises(Problem):
        check_source(CameraSettings(source=source))
