import base64
import http.client
import io
import re
import struct
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice, takewhile
from socketserver import StreamRequestHandler

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import CameraSettings
from installation.errors import Problem
from installation.sources.capture import Capture
from installation.sources.opening import is_live, open_source
from installation.sources.stream import JITTER, Timing, without_secrets

PICTURE = np.full((48, 64, 3), (30, 120, 220), np.uint8)


class NetworkCamera(BaseHTTPRequestHandler):
    """Sends Motion JPEG, or H.264 at /h264, for as long as `server.mood` is "well"."""

    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"admin:hunter2").decode():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        self.send_response(200)
        if self.path.endswith(".avi"):
            self.send_recording()
            return
        self.send_header(
            "Content-Type", "video/mp2t" if "h264" in self.path else "multipart/x-mixed-replace;boundary=x"
        )
        self.end_headers()
        with suppress(OSError, av.FFmpegError):
            self.send_h264() if "h264" in self.path else self.send_jpegs()

    def send_recording(self):
        with av.open(content := io.BytesIO(), "w", "avi") as container:
            stream = container.add_stream("mjpeg", 50, width=64, height=48, pix_fmt="yuvj420p")
            for _ in range(100):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(PICTURE, "bgr24")))
        self.send_header("Content-Length", len(content.getvalue()))
        self.end_headers()
        self.wfile.write(content.getvalue())

    def beats(self):
        while not self.server.stopped.wait(0.02) and self.server.mood != "hangs up":
            if self.server.mood != "stalls":
                yield

    def send_jpegs(self):
        for _ in self.beats():
            jpeg = b"rubbish" * 99 if self.server.mood == "garbles" else cv2.imencode(".jpg", PICTURE)[1].tobytes()
            self.wfile.write(b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg))

    def send_h264(self):
        with av.open(self.wfile, "w", "mpegts", container_options={"flush_packets": "1"}) as container:
            stream = container.add_stream("libx264", 50, options={"tune": "zerolatency"}, width=64, height=48)
            for _ in self.beats():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(PICTURE, "bgr24")))

    def log_message(self, *_):
        pass


class RtspCamera(StreamRequestHandler):
    """Sends H.264 and sound over the connection, or only the sound while `server.mood` is "stalls"."""

    TRACKS = "v=0\nm=video 0 RTP/AVP 96\na=rtpmap:96 H264/90000\na=control:0\nm=audio 0 RTP/AVP 0\na=control:1\n"

    def handle(self):
        with suppress(OSError):
            while request := self.rfile.readline().decode().split():
                asked = http.client.parse_headers(self.rfile)
                if self.server.challenge and request[0] == "DESCRIBE":
                    self.server.logins += "Authorization" in asked
                    head = f"CSeq: {asked['CSeq']}\r\nWWW-Authenticate: {self.server.challenge}"
                    self.wfile.write(f"RTSP/1.0 401 Unauthorized\r\n{head}\r\n\r\n".encode())
                    continue
                body = self.TRACKS if request[0] == "DESCRIBE" else ""
                transport = f"Transport: {asked['Transport']}\r\n" if request[0] == "SETUP" else ""
                head = f"CSeq: {asked['CSeq']}\r\nSession: 1\r\n{transport}Content-Length: {len(body)}"
                self.wfile.write(f"RTSP/1.0 200 OK\r\n{head}\r\n\r\n{body}".encode())
                if request[0] == "PLAY":
                    return self.play()

    def play(self):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = 64, 48, "yuv420p"
        encoder.options = {"tune": "zerolatency", "g": "5"}
        sent = {0: count(), 2: count()}

        def send(channel, kind, stamp, payload):
            header = struct.pack(">BBHII", 0x80, kind, next(sent[channel]) % 65536, stamp, channel + 1)
            self.wfile.write(struct.pack(">cBH", b"$", channel, 12 + len(payload)) + header + payload)

        for beat in takewhile(lambda _: not self.server.stopped.wait(0.02), count()):
            send(2, 0, 160 * beat, bytes(160))
            if self.server.mood == "well":
                (packet,) = encoder.encode(av.VideoFrame.from_ndarray(PICTURE, "bgr24"))
                if packet.is_keyframe and not self.server.key_frames:
                    continue
                for unit in re.split(b"\0?\0\0\1", bytes(packet))[1:]:
                    send(0, 96, 1800 * beat, unit)


@pytest.fixture
def server(request, monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)
    scheme = getattr(request, "param", "http")
    with ThreadingHTTPServer(("127.0.0.1", 0), RtspCamera if scheme == "rtsp" else NetworkCamera) as server:
        server.mood, server.stopped = "well", threading.Event()
        server.challenge, server.logins, server.key_frames = None, 0, True
        server.url = f"{scheme}://admin:hunter2@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.stopped.set()
        server.shutdown()


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_sound_does_not_hide_that_the_pictures_have_stopped(server, impatient):
    with open_source(server.url, CameraSettings()) as stream:
        server.mood = "stalls"
        impatient(0.3)
        with pytest.raises(Problem, match=r"sends (only broken|no) pictures"):
            list(stream)


def test_a_recording_at_a_url_is_played_at_its_own_pace(server):
    with open_source(server.url + "/clip.avi", CameraSettings()) as stream:
        first, *_, last = islice(stream, 11)
    assert last.received - first.received >= 10 / 50


@pytest.mark.parametrize(
    ("server", "path"), [("http", "/mjpeg"), ("http", "/h264"), ("rtsp", "/live")], indirect=["server"]
)
def test_a_stream_gives_its_pictures_at_rising_times(server, path):
    with open_source(server.url + path, CameraSettings()) as stream:
        frames = list(islice(stream, 25))
    assert is_live(server.url + path)
    assert all(np.allclose(frame.image, PICTURE, atol=6) for frame in frames)
    assert frames[0].t == 0
    assert (np.diff([frame.t for frame in frames]) > 0).all()


@pytest.mark.parametrize(
    ("mood", "words"),
    [
        ("stalls", "does not answer"),
        ("hangs up", "has (ended|broken off)"),
        ("garbles", "sends (only broken|no) pictures"),
    ],
)
def test_a_failing_stream_says_how(server, impatient, eventually, mood, words):
    def opened():
        with suppress(Problem):  # a very busy machine may miss a short time-out
            return open_source(server.url, CameraSettings())

    impatient(0.8 if mood == "stalls" else 60)
    with eventually(opened) as stream:
        server.mood = mood
        impatient(0.3 if mood == "garbles" else 60)
        with pytest.raises(Problem, match=words):
            list(stream)


def test_a_lost_stream_comes_back_and_its_password_stays_secret(server, impatient, eventually, caplog, capfd):
    with Capture(server.url + "/live?token=hunter2", CameraSettings()) as capture:
        before = eventually(lambda: capture.take(0.1))
        server.mood = "hangs up"
        fault = eventually(lambda: capture.fault)
        server.mood = "well"
        eventually(lambda: capture.fault is None)
        after = eventually(lambda: capture.take(0.1))
    assert after.t > before.t
    assert f"http://127.0.0.1:{server.server_port} " in fault
    assert "hunter2" not in fault + caplog.text + "".join(capfd.readouterr())


def test_a_wrong_password_is_explained_but_not_repeated(server):
    with pytest.raises(Problem, match=r"401.*password") as refusal:
        open_source(server.url.replace("hunter2", "hunter3"), CameraSettings())
    assert "hunter3" not in "".join(traceback.format_exception(refusal.type, refusal.value, None))


@given(st.text("ab@:/?#&=%", max_size=6), st.sampled_from(["admin:{}@camera:554/live", "camera/a?pwd={}", "camera/{}"]))
def test_no_password_survives_wherever_it_stands(odd, place):
    assert "Z" not in without_secrets("rtsp://" + place.format(f"Z{odd}Z"))


def test_what_piled_up_during_a_stall_is_skipped():
    timing = Timing(0)
    assert timing.admit(0.0, 0.06)
    assert not timing.admit(0.07, 3.0)
    assert not any(timing.admit(t, t) for t in np.linspace(3.0, 3.2, 45))
    assert timing.admit(3.2, 3.26)
    assert timing.admit(3.27, 3.27)


def test_a_buffer_that_never_empties_shows_as_backlog():
    timing = Timing(0)
    timing.admit(0, 1)
    assert timing.admit(30, 30)
    assert timing.backlog == 29


def test_the_cameras_stamps_even_out_the_networks_jitter():
    stamps = np.arange(600) / 15
    arrivals = np.maximum.accumulate(stamps + np.random.default_rng(0).uniform(0, 0.15, 600))
    timing = Timing(0)
    taken = np.array([timing.date(stamp + 777, arrived) for stamp, arrived in zip(stamps, arrivals, strict=True)])
    assert np.diff(taken[30:]).std() < np.diff(arrivals).std() / 5


@given(st.lists(st.tuples(st.none() | st.floats(0, 100), st.floats(0, 2))))
def test_wrong_stamps_cannot_take_a_picture_far_from_its_arrival(packets):
    timing, arrived = Timing(0), 0
    for stamp, wait in packets:
        arrived += wait
        assert arrived - JITTER <= timing.date(stamp, arrived) <= arrived


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
@pytest.mark.parametrize(("algorithm", "advice"), [("MD5", "password"), ("SHA-256", "digest to MD5")])
def test_a_refused_login_is_explained_and_not_tried_until_the_camera_locks(
    server, impatient, eventually, algorithm, advice
):
    server.challenge = f'Digest realm="camera", nonce="1", algorithm={algorithm}'
    with Capture(server.url, CameraSettings()) as capture:
        fault = eventually(lambda: capture.fault)
        assert capture.take(0.5) is None  # ten of the usual pauses
    assert advice in fault and ("password" in fault) == (advice == "password")
    assert server.logins <= 1


@pytest.mark.parametrize("server", ["rtsp"], indirect=True)
def test_a_late_key_frame_is_waited_for_and_a_missing_one_is_named(server, impatient, monkeypatch):
    server.key_frames = False
    with open_source(server.url, CameraSettings()) as stream, monkeypatch.context() as patch:
        patch.setattr("installation.sources.stream.LONGEST_KEY_INTERVAL", 0.3)
        with pytest.raises(Problem, match="key-frame interval"):
            list(stream)
    with open_source(server.url, CameraSettings()) as stream:
        impatient(1)
        threading.Timer(1.5, setattr, (server, "key_frames", True)).start()
        assert np.allclose(next(iter(stream)).image, PICTURE, atol=6)
