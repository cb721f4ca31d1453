import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest

from installation.config import CameraSettings
from installation.errors import Problem
from installation.sources.opening import open_source


def save(path, value, shape=(31, 45, 3), dtype=np.uint8):
    cv2.imencode(path.suffix, np.full(shape, value, dtype))[1].tofile(path)


def read(folder, fps=10):
    with open_source(str(folder), CameraSettings(fps=fps)) as source:
        return list(source)


def values(frames):
    return [int(frame.image.max()) for frame in frames]


@pytest.mark.parametrize("pattern", ["frame{}.png", "{}.PNG", "Übersicht 2 ({}).bmp", "cam1_{:03}.tiff"])
def test_frames_come_in_the_order_of_their_numbers(tmp_path, pattern):
    for number in range(1, 13):
        save(tmp_path / pattern.format(number), number)
    frames = read(tmp_path)
    assert values(frames) == list(range(1, 13))
    assert [frame.t for frame in frames] == pytest.approx(np.arange(12) / 10)


def test_frames_named_by_their_unix_time_come_in_that_order(tmp_path):
    for number in range(30):
        save(tmp_path / f"{1_800_000_000 + number / 20}.png", number)
    assert values(read(tmp_path)) == list(range(30))


def test_one_frame_in_place_of_its_folder_is_refused(tmp_path):
    save(tmp_path / "frame1.JPG", 0)
    with pytest.raises(Problem, match="is a single picture"):
        read(tmp_path / "frame1.JPG")


def test_stray_files_change_nothing(tmp_path):
    for number in range(1, 5):
        save(tmp_path / f"frame{number}.png", number)
    for name in ("empty.jpg", "frame2 (copy).png", "cover1.png"):
        save(tmp_path / name, 200)
    for name in ("Thumbs.db", ".DS_Store", "._frame1.png", "notes.txt"):
        (tmp_path / name).write_text("stray")
    (tmp_path / "frame9.png").mkdir()
    assert values(read(tmp_path)) == [1, 2, 3, 4]


def test_two_runs_in_one_folder_are_refused_by_name(tmp_path):
    for name in ("left1", "left2", "right1", "right2"):
        save(tmp_path / f"{name}.png", 0)
    with pytest.raises(Problem, match=r"left1\.png and right1\.png"):
        read(tmp_path)


def test_a_folder_without_readable_pictures_is_refused(tmp_path):
    with pytest.raises(Problem, match="holds no pictures"):
        read(tmp_path)
    (tmp_path / "frame1.jpg").write_text("no picture")
    with pytest.raises(Problem, match="cannot be read"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_damaged_frames_are_left_out_but_keep_their_time(tmp_path, caplog, suffix):
    noise = np.random.default_rng(0).integers(0, 255, (31, 45, 3))
    for number in range(7):
        save(tmp_path / f"{number}{suffix}", noise)
    save(tmp_path / f"0{suffix}", 0, shape=(8, 8, 3))
    (tmp_path / f"3{suffix}").write_bytes(b"")
    last = tmp_path / f"6{suffix}"
    last.write_bytes(last.read_bytes()[: last.stat().st_size * 3 // 4])
    assert [frame.t for frame in read(tmp_path)] == pytest.approx([0.1, 0.2, 0.4, 0.5])
    assert len(caplog.records) == 1


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_sixteen_bit_files_have_white_at_the_top_whatever_the_sensor(tmp_path, bits):
    for number, value in enumerate([0, 1, 2**bits - 1]):
        save(tmp_path / f"{number}.png", value, shape=(31, 45), dtype=np.uint16)
    frames = read(tmp_path)
    assert frames[0].image.shape == (31, 45)
    assert values(frames) == [0, round(65535 / (2**bits - 1)), 65535]


def test_grey_and_transparent_frames_among_colour_ones_become_colour(tmp_path):
    for number, shape in enumerate([(31, 45, 3), (31, 45), (31, 45, 4)]):
        save(tmp_path / f"{number}.png", 9, shape)
    assert [frame.image.shape for frame in read(tmp_path)] == [(31, 45, 3)] * 3


def test_a_rotated_photo_is_turned_upright(tmp_path):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = 6
    PIL.Image.new("RGB", (45, 31)).save(tmp_path / "1.jpg", exif=exif)
    assert read(tmp_path)[0].image.shape == (45, 31, 3)


def test_without_a_rate_the_assumed_one_is_announced(tmp_path, caplog):
    save(tmp_path / "1.png", 0)
    save(tmp_path / "2.png", 0)
    assert read(tmp_path, fps=None)[1].t == 1 / 15
    assert "camera.fps" in caplog.text


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [8000, 12000, 60000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    path = tmp_path / "1.png"
    save(path, 0)
    content = bytearray(path.read_bytes())
    struct.pack_into(">II", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(Problem, match="limit of 50 megapixels"):
        open_source(str(tmp_path), CameraSettings())
