"""The made-up pictures that the network learns from must be labelled rightly, and must repeat."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.detection.network import ANCHOR, SCALE, best_scale, scale_at
from installation.simulator.training.pictures import SIDE, training_picture
from installation.simulator.training.viewpoint import Viewpoint


def picture(seed):
    return training_picture(np.random.default_rng(seed), best_scale, ANCHOR)


def test_a_seed_gives_one_picture():
    assert np.array_equal(picture(1).frame, picture(1).frame) and not np.array_equal(picture(1).frame, picture(2).frame)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_a_viewpoint_agrees_with_itself_and_with_the_detector(seed):
    view = Viewpoint(np.random.default_rng(seed), SIDE, lambda _: SCALE, ANCHOR)

    def pixels(xy, height):
        return view.pixels(np.column_stack([xy, np.full(len(xy), height)]))

    xy = np.array([(0, 0), (0.3, -0.2)])
    assert pixels(xy, ANCHOR)[0] == pytest.approx(SIDE / 2)
    assert view.standing_at(pixels(xy, ANCHOR), ANCHOR) == pytest.approx(xy, abs=1e-4)
    assert scale_at(pixels, xy, ANCHOR)[0] == pytest.approx(SCALE, rel=0.02)


def test_people_who_are_said_to_show_have_a_body_at_their_anchor():
    on_a_body = []
    for each in map(picture, range(40)):
        plain = each.xy[each.shown > 0.25]
        anchors = each.viewpoint.pixels(np.column_stack([plain, np.full(len(plain), ANCHOR)])).round().astype(int)
        x, y = anchors[((anchors >= 0) & (anchors < SIDE)).all(axis=1)].T
        on_a_body += (each.bodies[y, x] > 127).tolist()
    assert len(on_a_body) > 50 and np.mean(on_a_body) > 0.85
