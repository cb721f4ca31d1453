import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import Site
from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.geometry.perspective import Aim, Perspective
from installation.geometry.polygons import clearance
from installation.geometry.projection import Projection
from installation.geometry.rig import Rig

SIZE = (640, 480)
PIXELS = np.array([(0, 0), (640, 0), (640, 480), (0, 480)], float)
WIDE = Lens(SIZE, (530, 530), (320, 240), (-0.26, 0.04, 0.001, 0, 0.1))


def site(metres, pixels=PIXELS):
    return Site.model_validate({"floor": {"image_points": pixels.tolist(), "floor_points": metres.tolist()}})


@given(st.floats(0, 6.28), st.sampled_from([1, -1]), st.floats(-5e6, 5e6))
def test_the_floor_lies_as_the_camera_sees_it_for_any_origin_and_handedness(angle, handedness, origin):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    metres = (PIXELS / 40 * [1, handedness]) @ turn + origin
    assert np.allclose(Projection.fit(PIXELS, metres).to_floor(PIXELS), metres, atol=1e-3, rtol=0)
    floor = Rig.from_site(site(metres), {"camera": SIZE}).floor
    assert len(floor.outline) == 4
    right, down = (
        np.array(floor.axes) @ (metres[1] - metres[0]) / 16,
        np.array(floor.axes) @ (metres[3] - metres[0]) / 12,
    )
    assert np.allclose([right, down], np.eye(2), atol=0.15)


@given(st.floats(0, 640), st.floats(0, 480))
def test_a_lens_is_undone_to_a_fraction_of_a_pixel(x, y):
    projection = Projection.fit(PIXELS, PIXELS / 40, WIDE)
    assert np.allclose(projection.to_image(projection.to_floor((x, y))), (x, y), atol=0.05)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        ([(0, 0), (100, 100), (200, 200), (300, 301)], "collinear"),
        ([(0, 0), (100, 0), (200, 0), (0, 300)], "collinear"),
        ([(0, 0), (0, 0), (640, 480), (0, 480)], "collinear"),
        (PIXELS[[0, 1, 3, 2]], "same order"),
    ],
)
def test_points_that_fix_no_floor_are_refused(pixels, message):
    with pytest.raises(Problem, match=message):
        Projection.fit(pixels, PIXELS / 40)


def test_a_view_of_the_horizon_has_a_bounded_floor():
    projection = Perspective.aimed(SIZE, Aim(1.4, 20)).projection
    outline = projection.footprint(SIZE)
    assert np.abs(outline).max() < 100 and clearance(outline, projection.to_floor((320, 300))) > 0


def test_height_shows_from_the_side_and_not_from_above():
    above = Perspective.seen_from(Projection.fit(PIXELS, PIXELS / 40), (8, 6, 1000))
    assert above.slopes(np.array([[8.0, 6]]))[0] == pytest.approx(40 * np.eye(2, 3), abs=0.1)
    (across, _, _), (_, _, up) = Perspective.aimed(SIZE, Aim(1.5, 50)).slopes(np.zeros((1, 2)))[0]
    assert up == pytest.approx(-across, rel=0.02)


@pytest.mark.parametrize("first_tilt", [1.2, 1.4, 1.5])
def test_what_moves_in_the_sky_is_placed_far_away(first_tilt):
    low, first = (
        Perspective.aimed((240, 160), Aim(tilt, 20)) for tilt in (1.4, first_tilt)
    )  # the horizon is at y = 30
    view = Perspective(first.projection, low.camera)
    places = view.standing_at(np.mgrid[0:240:20, 0:30:5].reshape(2, -1).T * 1.0)
    assert (places[:, 1] < -15).all() and np.isfinite(view.slopes(places)).all()
