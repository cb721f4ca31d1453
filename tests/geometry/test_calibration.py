import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import Site, load_site
from installation.errors import Problem
from installation.geometry.calibration import check_in_picture, fit_floor, floor_from_distances
from installation.geometry.check_picture import check_picture
from installation.geometry.rig import Rig

OBLIQUE = np.array([[40, 12, 60], [-2, 34, 50], [0, 0.03, 1]])  # floor to pixels, in a picture of 640x480
MARKS = np.array([(0, 0), (12, 0), (12, 10), (0, 10), (6, 2), (3, 6), (9, 7)], float)
SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]


def seen(metres):
    return cv2.perspectiveTransform(np.array([metres], float), OBLIQUE)[0]


def site_with(pixels, metres):
    return Site(floor={"image_points": np.asarray(pixels).tolist(), "floor_points": np.asarray(metres).tolist()})


def points(metres=MARKS):
    pairs = zip(seen(metres), metres, strict=True)
    return [f"--point={u:.2f},{v:.2f}={x:g},{y:g}" for (u, v), (x, y) in pairs]


def test_errors_are_centimetres_on_the_floor():
    assert fit_floor(seen(MARKS), MARKS).rms_cm < 0.01
    sloppy = MARKS + np.eye(7)[5][:, None] * (0.2, 0)
    fit = fit_floor(seen(MARKS), sloppy)
    assert 10 < fit.errors_cm[5] < 20
    assert "worst is point 6" in fit.summary
    assert fit_floor(SQUARE, np.divide(SQUARE, 20)).cm_per_pixel == pytest.approx(5)


def test_four_points_do_not_boast_of_their_exact_fit():
    assert "always" in fit_floor(seen(MARKS[:4]), MARKS[:4]).summary


@pytest.mark.parametrize("wrong", range(len(MARKS)))
def test_a_mistyped_point_is_named(wrong):
    typed = MARKS + np.eye(7)[wrong][:, None] * (3, 0)
    with pytest.raises(Problem, match=f"Point {wrong + 1} is 300 cm"):
        fit_floor(seen(MARKS), typed)


@pytest.mark.parametrize(
    ("pixels", "metres", "reason"),
    [
        ([(0, 0), (50, 50), (100, 100), (0, 100)], SQUARE, "collinear"),
        (SQUARE, [(0, 0), (1, 0), (2, 0), (3, 0)], "collinear"),
        (SQUARE, [(0, 0), (5, 0), (0, 5), (5, 5)], "same order"),
        (np.multiply(SQUARE, 9), SQUARE, "Point 2 lies outside"),
        (seen(MARKS[:5]), [*MARKS[:4], (8, 2)], "disagree"),
        ([], [], "needs 4"),
    ],
)
def test_points_that_fix_no_floor_are_refused(pixels, metres, reason):
    with pytest.raises(Problem, match=reason):
        fit_floor(pixels, metres)
        check_in_picture(pixels, (640, 480))


@given(
    st.lists(st.floats(-1.5, 1.5), min_size=8, max_size=8),
    st.sampled_from([(True, False), (False, True), (True, True)]),
    st.booleans(),
)
def test_tape_distances_give_back_the_shape(nudges, measured, anticlockwise):
    corners = (MARKS[:4] + np.reshape(nudges, (4, 2)))[:: -1 if anticlockwise else 1]
    between = np.linalg.norm(corners[:, None] - corners, axis=2)
    diagonals = [between[n, n + 2] if taken else None for n, taken in enumerate(measured)]
    found = np.array(floor_from_distances(seen(corners), [between[n, (n + 1) % 4] for n in range(4)], diagonals))
    assert np.linalg.norm(found[:, None] - found, axis=2) == pytest.approx(between, abs=0.002)
    assert (*found[0], found[1, 1]) == (0, 0, 0)


def test_without_a_diagonal_the_shape_is_a_rectangle():
    assert floor_from_distances(SQUARE, [4.02, 3, 3.98, 3]) == ((0, 0), (4, 0), (4, 3), (0, 3))


@pytest.mark.parametrize(
    ("pixels", "sides", "diagonals", "reason"),
    [
        (SQUARE, [4, 3, 5, 3], (None, None), "no rectangle"),
        (SQUARE, [4, 3, 4, 3], (8, None), "No triangle"),
        (SQUARE, [4, 3, 4, 3], (5, 5.5), "5.00 m, not 5.5 m"),
        (SQUARE, [4, 5, 5, 4], (1.5, None), "dent"),
        (SQUARE, [4, 3, float("nan"), 3], (None, None), "in metres"),
        (SQUARE[:3], [4, 3, 5], (None, None), "four points"),
        ([(0, 0), (9, 0), (0, 9), (9, 9)], [4, 3, 4, 3], (None, None), "in order"),
    ],
)
def test_impossible_distances_are_refused(pixels, sides, diagonals, reason):
    with pytest.raises(Problem, match=reason):
        floor_from_distances(pixels, sides, diagonals)


@pytest.mark.parametrize("camera", [np.zeros((480, 640), np.uint16), np.zeros((480, 640, 3), np.uint8)])
def test_the_check_picture_has_a_line_at_every_metre(camera):
    picture = check_picture(camera, Rig.from_site(site_with(seen(MARKS[:4]), MARKS[:4])).cameras[0])
    brightness = {
        offset: [picture[round(v), round(u)].max() for u, v in seen([(x + offset, 4.5) for x in range(1, 11)])]
        for offset in (0, 0.5)
    }
    assert min(brightness[0]) > 100
    assert max(brightness[0.5]) == 0
    assert not camera.any()


def test_the_command_reports_errors_draws_and_saves(command, tmp_path):
    cv2.imwrite(tmp_path / "hall.png", np.zeros((480, 640), np.uint8))
    (tmp_path / "site.toml").write_text("# Our hall\n")
    done = command("calibrate", "floor", *points(), "--source", "hall.png", "--site", "site.toml", "--save")
    assert "The 7 points fit with an error of 0.0 cm" in done.stdout
    assert cv2.imread(tmp_path / "floor-check.png").any()
    assert np.array_equal(load_site(tmp_path / "site.toml").floor.floor_points, MARKS)
    assert "# Our hall" in (tmp_path / "site.toml").read_text()

    refused = command("calibrate", "floor", *points(), "--source", "hall.png", "-o", "hall.png", succeeds=False)
    assert "another name" in refused.stderr
    assert not cv2.imread(tmp_path / "hall.png").any()


def test_the_command_calibrates_one_of_several_cameras_and_checks_each(command, tmp_path):
    cv2.imwrite(tmp_path / "hall.png", np.zeros((480, 640), np.uint8))
    entries = (f'[[cameras]]  # the {name} one\nname = "{name}"\nsource = "hall.png"\n' for name in ("west", "east"))
    (tmp_path / "site.toml").write_text("\n".join(entries))
    calibrate = "calibrate", "floor", "--site", "site.toml"
    assert "--camera which one" in command(*calibrate, *points(), "--save", succeeds=False).stderr
    command(*calibrate, *points(), "--camera", "east", "--save")
    assert [len(camera.floor_points) for camera in load_site(tmp_path / "site.toml").cameras] == [0, 7]
    assert "# the east one" in (tmp_path / "site.toml").read_text()
    assert "Camera 'west':\nIt has no floor points yet.\nCamera 'east':" in command(*calibrate).stdout
    assert cv2.imread(tmp_path / "floor-check-east.png").any()


def test_the_command_checks_a_real_site(command, data, tmp_path):
    done = command("calibrate", "floor", "--site", data / "footage/pets09/site.toml", "-o", "check.jpg")
    assert "error of 4.8 cm" in done.stdout
    assert cv2.imread(tmp_path / "check.jpg").shape == (576, 768, 3)


def test_points_typed_in_centimetres_are_refused():
    with pytest.raises(Problem, match="in metres"):
        fit_floor(seen(MARKS), MARKS * 100)
