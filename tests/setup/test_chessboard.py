import shutil

import cv2
import numpy as np
import pytest

from installation.config import Site
from installation.errors import Problem
from installation.geometry.lens import Lens, read_lens
from installation.geometry.rig import Rig
from installation.setup.chessboard import fit_lens

SIZE = (640, 480)
TRUE = Lens(SIZE, (600, 600), (325, 236), (-0.2, 0.06, 0, 0, 0))
PIXELS = np.mgrid[:480, :640][::-1].reshape(2, -1).T.astype(float)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return photograph(tmp_path_factory.mktemp("Schachbrett für Tür"), TRUE, distance=0.46, aside=0)


def photograph(folder, lens, distance, aside):
    """Ten photos of a 9x6 board through a known lens, which is turned away from it by up to `aside` radians."""
    chance, pitch = np.random.default_rng(1), 40
    print_out = np.pad(np.kron(np.indices((7, 10)).sum(axis=0) % 2, np.ones((pitch, pitch))), pitch, constant_values=1)
    print_out = cv2.GaussianBlur(print_out * 200 + 20, None, 1.5).astype(np.uint8)
    ideal = lens.undistort(PIXELS)[None]
    for number in range(10):
        way = np.array([np.cos(number * 0.63), np.sin(number * 0.63)])
        turn = cv2.Rodrigues(np.array([*chance.uniform(-0.5, 0.5, 2), chance.uniform(-0.15, 0.15)]))[0]
        pose = np.column_stack([turn[:, 0], turn[:, 1], [*(way * (0.185, 0.13) * distance), distance]])
        pose = cv2.Rodrigues(np.array([-way[1] * 0.7, way[0], 0]) * aside * (number % 3) / 2)[0] @ pose
        centred = np.array([[1, 0, -6 * pitch], [0, 1, -4.5 * pitch], [0, 0, pitch / 0.025]])
        where = cv2.perspectiveTransform(ideal, np.linalg.inv(lens.matrix @ pose @ centred))
        where = where.reshape(480, 640, 2).astype(np.float32)
        cv2.imwrite(folder / f"{number}.png", cv2.remap(print_out, where, None, cv2.INTER_LINEAR, borderValue=128))
    return folder


def test_a_known_lens_is_found_among_stray_files(photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    (folder / "notes.txt").write_text("taken on Monday")
    (folder / "broken.jpg").write_bytes(b"")
    cv2.imwrite(folder / "icon.png", np.zeros((4, 4), np.uint8))
    cv2.imwrite(folder / "0.png", cv2.imread(folder / "0.png", 0).astype(np.uint16) * 16)

    fit = fit_lens(folder, (9, 6), 0.025)
    assert (fit.used, fit.left_out) == (10, {"broken.jpg": "not a picture", "icon.png": "no whole board"})
    assert not fit.lens.fisheye
    assert fit.lens.matrix == pytest.approx(TRUE.matrix, abs=1.5)

    fit.lens.save(tmp_path / "lens.yml", fit.rms_px)
    middle = np.array([(100.0, 100), (540, 100), (540, 380), (100, 380)])
    assert read_lens(tmp_path / "lens.yml").undistort(middle) == pytest.approx(TRUE.undistort(middle), abs=0.5)
    corners = {"image_points": middle.tolist(), "floor_points": (middle / 50).tolist()}
    with pytest.raises(Problem, match="for pictures of 640x480"):
        Rig.from_site(Site(camera={"lens": tmp_path / "lens.yml"}, floor=corners), {"camera": (1280, 960)})


@pytest.mark.parametrize(("focal", "distance", "aside"), [(215, 0.16, 0.7), (215, 0.2, 0.2), (330, 0.25, 0.3)])
def test_a_fisheye_is_recognised_and_measured(focal, distance, aside, tmp_path):
    true = Lens(SIZE, (focal, focal), (322, 238), (-0.03, 0.005, -0.002, 0.0004), fisheye=True)
    lens = fit_lens(photograph(tmp_path, true, distance, aside), (9, 6), 0.025).lens
    at_fifty_degrees = np.array([(1.19, 0), (-0.95, 0.71)]) * focal + true.centre
    assert lens.fisheye and lens.focal == pytest.approx(true.focal, rel=0.01)
    assert lens.distort(at_fifty_degrees) == pytest.approx(true.distort(at_fifty_degrees), abs=1.5)


def test_the_real_photos_give_the_reference_focal_length(command, data, tmp_path):
    command("calibrate", "lens", data / "chessboard", "--board", "9x6", "--square", "0.025", "-o", "lens.yml")
    lens, reference = read_lens(tmp_path / "lens.yml"), read_lens(data / "chessboard/left_intrinsics.yml")
    assert not lens.fisheye
    assert lens.matrix.diagonal() == pytest.approx(reference.matrix.diagonal(), rel=0.005)
    # The boards never reach the corners, where a careless fit folds back on itself.
    corners = np.array([(0.0, 0), (640, 0), (640, 480), (0, 480)])
    assert lens.distort(lens.undistort(corners)) == pytest.approx(corners, abs=0.1)


def test_photos_that_cannot_fix_a_lens_are_refused(photos, tmp_path):
    with pytest.raises(Problem, match="holds no photos"):
        fit_lens(tmp_path, (9, 6), 0.025)
    for number in range(6):
        shutil.copy(photos / "1.png", tmp_path / f"{number}.png")
    with pytest.raises(Problem, match="inner corners"):
        fit_lens(tmp_path, (10, 7), 0.025)
    with pytest.raises(Problem, match="Tilt it"):
        fit_lens(tmp_path, (9, 6), 0.025)
    cv2.imwrite(tmp_path / "large.png", cv2.resize(cv2.imread(photos / "2.png"), (1920, 1440)))
    with pytest.raises(Problem, match=r"large\.png is 1920x1440"):
        fit_lens(tmp_path, (9, 6), 0.025)


@pytest.mark.parametrize(
    ("option", "reason"), [("--board=9", "like 9x6"), ("--square=25", "in metres"), ("--output=0.png", "ends in .yml")]
)
def test_bad_options_are_explained(command, option, reason):
    assert reason in command("calibrate", "lens", ".", option, succeeds=False).stderr
