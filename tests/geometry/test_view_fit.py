import numpy as np
import pytest

from installation.geometry.perspective import Aim, Perspective
from installation.geometry.projection import Projection
from installation.geometry.view_fit import body_in_pixels, fit_aim, fit_position

SIZE = (640, 480)


def outlines(view, couples=0.25):
    """Of people all over the picture, who differ in size, and some of whom walk side by side."""
    chance = np.random.default_rng(0)
    centres = chance.uniform((60, 120), (580, 440), (120, 2))
    reach = body_in_pixels(view, centres) * chance.normal(1, 0.07, (120, 1, 3))
    reach[: round(120 * couples), :, 0] *= 2.5
    return np.column_stack([centres, (reach @ reach.transpose(0, 2, 1) / 4).reshape(-1, 4)[:, [0, 1, 3]]])


@pytest.mark.parametrize("true", [Aim(0.1, 20), Aim(0.7, 14), Aim(1.2, 25), Aim(0.9, 15, roll=np.pi / 2)])
def test_peoples_outlines_give_the_tilt_and_the_scale(true):
    found = fit_aim(outlines(Perspective.aimed(SIZE, true)), SIZE, None)
    assert found.distance / found.zoom == pytest.approx(true.distance, rel=0.08)
    assert found.tilt * np.exp(1j * found.roll) == pytest.approx(true.tilt * np.exp(1j * true.roll), abs=0.12)


def test_the_way_that_people_lean_gives_the_cameras_position():
    corners = np.array([(0, 0), (640, 0), (640, 480), (0, 480)])
    floor = Projection.fit(corners, corners / 40)
    found = fit_position(outlines(Perspective.seen_from(floor, (5, 7, 9))), floor, SIZE)
    assert found == pytest.approx((5, 7, 9), abs=0.6)
