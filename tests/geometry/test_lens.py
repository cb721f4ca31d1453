import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from installation.config import load_site
from installation.errors import Problem
from installation.geometry.lens import Lens, read_lens
from installation.geometry.rig import Rig

SIZE = (1280, 960)
FISHEYE = Lens(SIZE, (300, 302), (640, 480), (-0.03, 0.005, -0.002, 0.0004), fisheye=True)
BARREL = Lens(SIZE, (900, 900), (640, 480), (-0.2, 0.03, 0.001, 0, 0))

ROS = """\
# saved by the camera's driver
image_width: 1280
image_height: 960
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: [ 300.,    0.,  640.,
            0.,  302.,  480.,
            0.,    0.,    1.]
distortion_model: equidistant
distortion_coefficients:
  rows: 1
  cols: 4
  data: [-0.03, 0.005, -0.002, 4e-04]
"""
ROS_MESSAGE = """\
header:
  seq: 7
  frame_id: "hall"
height: 960
width: 1280
distortion_model: "plumb_bob"
D: [-0.2, 0.03, 0.001, 0.0, 0.0]
K: [900.0, 0.0, 640.0, 0.0, 900.0, 480.0, 0.0, 0.0, 1.0]
---
"""


@given(st.floats(0, 89), st.floats(0, 6.28))
def test_a_fisheye_bends_rays_as_opencv_does_up_to_a_right_angle(degrees, around):
    ray = np.tan(np.radians(degrees)) * np.array([[np.cos(around), np.sin(around)]])
    ideal = ray * FISHEYE.focal + FISHEYE.centre
    expected = cv2.fisheye.distortPoints(ray[None], FISHEYE.matrix, np.array(FISHEYE.distortion))[0]
    assert FISHEYE.distort(ideal) == pytest.approx(expected, abs=0.01)
    assert FISHEYE.undistort(expected) == pytest.approx(ideal, rel=1e-3, abs=0.05)


@pytest.mark.parametrize(("focal", "distortion"), [(1100, (-0.2, 0, 0, 0)), (700, (-0.35, 0.15, 0.0002, 0, -0.03))])
def test_a_polynomial_that_turns_back_still_gives_each_pixel_one_ray(focal, distortion):
    lens, outwards = Lens(SIZE, (focal, focal), (640, 480), distortion), np.linspace((640, 480), (7040, 5280), 201)
    assert (np.diff(lens.distort(outwards), axis=0) > 0).all()
    assert lens.distort(lens.undistort(outwards[:21])) == pytest.approx(outwards[:21], abs=1)


@pytest.mark.parametrize("lens", [FISHEYE, BARREL])
def test_a_saved_lens_is_read_back(lens, tmp_path):
    lens.save(tmp_path / "lens.yml", 0.2)
    assert read_lens(tmp_path / "lens.yml") == lens


@pytest.mark.parametrize(
    ("text", "lens"),
    [
        (ROS, FISHEYE),
        ("\ufeff" + ROS.replace("\n", "\r\n"), FISHEYE),
        ("---\n" + ROS, FISHEYE),
        (ROS.replace("distortion_model: equidistant", "fisheye_model: true"), FISHEYE),
        (yaml.safe_dump(yaml.safe_load(ROS)), FISHEYE),
        (ROS_MESSAGE, BARREL),
    ],
)
def test_ros_files_are_read(text, lens, tmp_path):
    (tmp_path / "camera.yaml").write_bytes(text.encode())
    assert read_lens(tmp_path / "camera.yaml") == lens


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *((text, "not a lens file") for text in ("", "no lens", "%YAML:1.0\n---\nimage_width: 640\n", "<a>", "[1]")),
        (ROS.replace("300.", "nan"), "not a lens file"),
        (ROS.replace("equidistant", "double_sphere"), "not known here"),
        (ROS.replace("4e-04", "0, 0"), "5 coefficients"),
    ],
)
def test_what_is_no_known_lens_is_refused(text, reason, tmp_path):
    (tmp_path / "lens.yml").write_text(text)
    with pytest.raises(Problem, match=reason):
        read_lens(tmp_path / "lens.yml")


def test_other_programs_files_measure_the_floor_to_a_centimetre(data):
    folder = data.parent / "cases/lenses"
    assert read_lens(folder / "equidistant.yml") == read_lens(folder / "fisheye.xml")
    assert read_lens(folder / "ros.yaml") == Lens(SIZE, (520, 520), (640, 480), (-0.2, 0.05, 0, 0, 0))
    (camera,) = Rig.from_site(load_site(folder / "fisheye_site.toml")).cameras
    assert max(camera.fit.errors_cm) < 1
    assert camera.projection.to_floor((1041.5, 480))[0] == pytest.approx((6, 0), abs=0.01)
