import struct
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import CameraSettings
from installation.errors import Problem
from installation.sources.opening import is_live, open_source
from installation.sources.video import believable_times


def numbered(count, size=(64, 48)):
    """Pictures that can be told apart by their brightness, each with a red top left corner."""
    images = [np.full((size[1], size[0], 3), 20 + 5 * index, np.uint8) for index in range(count)]
    for image in images:
        image[:16, :16] = (0, 0, 255)
    return images


def numbers(frames):
    brightness = np.array([frame.image[-8:, -8:].mean() for frame in frames])
    return np.rint((brightness - brightness[0]) / 5).tolist()


def film(path, images, codec="libx264", layout="yuv420p", given="bgr24", milliseconds=None, **options):
    with av.open(f"file:{path}", "w", container_options=options) as container:
        stream = container.add_stream(codec, 10, options={"x264-params": "bframes=2:b-adapt=0:scenecut=0:qp=10"})
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = layout
        if milliseconds:
            stream.codec_context.time_base = Fraction(1, 1000)
        for index, image in enumerate(images):
            picture = av.VideoFrame.from_ndarray(image, given)
            picture.pts = milliseconds[index] if milliseconds else index
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def read(path, **settings):
    with open_source(str(path), CameraSettings(**settings)) as source:
        return list(source)


@pytest.mark.parametrize(
    "name", ["clip.mp4", "clip.avi", "clip.mkv", "clip.ts", "clip.h264", "Süd Halle: 100%d (1).MOV"]
)
def test_every_frame_comes_in_order_at_the_files_rate(tmp_path, name):
    frames = read(film(tmp_path / name, numbered(20)))
    assert numbers(frames) == list(range(20))
    assert [frame.t for frame in frames] == pytest.approx(np.arange(20) / 10)


def test_a_source_knows_its_rate_and_length(tmp_path):
    with open_source(str(film(tmp_path / "clip.mkv", numbered(20))), CameraSettings()) as source:
        assert (is_live(str(tmp_path / "clip.mkv")), source.fps, source.frame_count) == (False, 10, 20)


def test_a_variable_frame_rate_is_followed_unless_the_site_sets_a_rate(tmp_path):
    milliseconds = [0, 33, 66, 166, 266, 300, 2300, 2333, 2400]
    path = film(tmp_path / "phone.mp4", numbered(9), milliseconds=milliseconds)
    assert [frame.t * 1000 for frame in read(path)] == pytest.approx(milliseconds)
    assert [frame.t for frame in read(path, fps=7)] == pytest.approx(np.arange(9) / 7)


@pytest.mark.parametrize(
    ("matrix", "clockwise"), [((1, 0, 0, 1), 0), ((0, 1, -1, 0), 1), ((-1, 0, 0, -1), 2), ((0, -1, 1, 0), 3)], ids=str
)
@pytest.mark.parametrize("mirrored", [False, True])
def test_phone_video_is_turned_and_mirrored_as_a_player_shows_it(tmp_path, matrix, clockwise, mirrored):
    path = film(tmp_path / "phone.mp4", numbered(3))
    plain = read(path)[0].image
    content = bytearray(path.read_bytes())
    a, b, c, d = (65536 * each for each in matrix)
    a, c = (-a, -c) if mirrored else (a, c)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    assert np.array_equal(read(path)[0].image, np.rot90(plain, -clockwise)[:, :: -1 if mirrored else 1])


@pytest.mark.parametrize(("codec", "layout"), [("mjpeg", "yuvj420p"), ("ffv1", "yuv420p"), ("ffv1", "yuv420p10le")])
def test_odd_sizes_keep_every_pixel(tmp_path, codec, layout):
    frames = read(film(tmp_path / "odd.mkv", numbered(3, size=(67, 45)), codec, layout))
    assert {(frame.image.shape, frame.image.dtype.name) for frame in frames} == {((45, 67, 3), "uint8")}
    assert frames[0].image[4, 4] == pytest.approx([0, 0, 255], abs=8)
    assert frames[0].image[-1, -1] == pytest.approx([20, 20, 20], abs=4)


@pytest.mark.parametrize(("layout", "dtype"), [("gray", np.uint8), ("gray16le", np.uint16)])
def test_grey_video_is_exact(tmp_path, layout, dtype):
    image = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (45, 67), dtype)
    (frame,) = read(film(tmp_path / "grey.mkv", [image], "ffv1", layout, given=layout))
    assert frame.image.dtype == dtype
    assert np.array_equal(frame.image, image)


@pytest.mark.parametrize(("name", "options"), [("a.avi", {}), ("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_truncated_ending_gives_the_whole_frames_before_it(tmp_path, name, options):
    path = film(tmp_path / name, numbered(40), "mjpeg", "yuvj420p", **options)
    with av.open(str(path)) as container:
        last = [packet for packet in container.demux() if packet.size][30]
        cut = last.pos + last.size // 2
    path.write_bytes(path.read_bytes()[:cut])
    assert numbers(read(path)) == list(range(30))


def test_a_change_of_size_midway_is_scaled_back(tmp_path):
    parts = [film(tmp_path / f"{side}.h264", numbered(5, (side, side))).read_bytes() for side in (64, 96)]
    (tmp_path / "both.h264").write_bytes(b"".join(parts))
    frames = read(tmp_path / "both.h264")
    assert {frame.image.shape for frame in frames} == {(64, 64, 3)}
    assert [frame.t for frame in frames] == pytest.approx(np.arange(10) / 10)


@pytest.mark.parametrize(
    ("name", "content"), [("empty.mp4", b""), ("noise.avi", bytes(range(256)) * 9), ("notes.txt", b"notes\n" * 900)]
)
def test_what_is_no_video_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Problem, match=f"Cannot play .*{name}"):
        read(tmp_path / name)


def test_a_missing_file_is_named_with_the_other_kinds_of_source(tmp_path):
    with pytest.raises(Problem, match=r"no file or folder .*gone\.mp4.*demo, basler"):
        read(tmp_path / "gone.mp4")


def test_a_name_that_starts_with_a_tilde_is_no_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(read(film(tmp_path / "~clip.mp4", numbered(3)).name)) == 3


def test_an_oversized_video_is_refused_on_opening(tmp_path, monkeypatch):
    monkeypatch.setattr("installation.sources.source.MAX_PIXELS", 64 * 48 - 1)
    with pytest.raises(Problem, match="over the limit"):
        open_source(str(film(tmp_path / "clip.mp4", numbered(1))), CameraSettings())


def times(stamps):
    return [t for t, _ in believable_times(((stamp, None) for stamp in stamps), fps=10)]


@pytest.mark.parametrize(
    "stamps",
    [
        [0] * 6,
        [None] * 6,
        [index / 90000 for index in range(6)],
        [0, 0.1, 9000, 0.3, 0.4, 0.5],
        [50, 50.1, 0, 50.3, 50.4, 50.5],
        [0, 9000.1, 9000.2, 9000.3, 9000.4, 9000.5],
        [7, 7.1, 7.2, 0, 0.1, 0.2],
    ],
    ids=["zero", "absent", "made up", "one far ahead", "one far behind", "first is zero", "starts again"],
)
def test_wrong_timestamps_give_way_to_the_frame_rate(stamps):
    assert times(stamps) == pytest.approx(np.arange(6) / 10)


@given(st.lists(st.none() | st.floats(-1e9, 1e9), min_size=1))
def test_times_start_at_zero_and_rise_whatever_the_stamps(stamps):
    t = times(stamps)
    assert len(t) == len(stamps)
    assert t[0] == 0
    assert (np.diff(t) > 0).all()


def test_real_footage_with_shuffled_stamps_is_evenly_timed(data):
    with open_source(str(data / "footage/pale_floor/clip.avi"), CameraSettings()) as source:
        t = [frame.t for frame, _ in zip(source, range(30), strict=False)]
    assert t == pytest.approx(np.arange(30) / 24)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.avi", "clip.mkv", "clip.ts"])
def test_damage_anywhere_gives_rising_frames_or_a_message(tmp_path, name):
    path = film(tmp_path / name, numbered(12))
    intact, random = np.fromfile(path, np.uint8), np.random.default_rng(0)
    played = 0
    for _ in range(25):
        damaged = intact.copy()
        damaged[random.integers(len(damaged), size=8)] = random.integers(256, size=8)
        damaged.tofile(path)
        with suppress(Problem):
            frames = read(path)
            assert (np.diff([frame.t for frame in frames]) > 0).all()
            assert len({frame.image.shape for frame in frames}) == 1
            played += 1
    assert played
