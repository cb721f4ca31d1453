"""Plain shapes of a person's size count as people, even if the network doubts them."""

import cv2
import numpy as np
import pytest

from installation.config import NamedCamera
from installation.detection.plain_figures import with_plain_figures
from installation.detection.working_view import Sightings, WorkingView
from installation.geometry.rig import CameraGeometry

CORNERS = np.array([(0, 0), (12, 0), (12, 8), (0, 8)])


@pytest.mark.parametrize("level", [40, 230])
def test_a_shape_in_the_frame_is_somebody_and_one_left_in_the_background_is_not(level):
    points = {"image_points": (20 * CORNERS).tolist(), "floor_points": CORNERS.tolist()}
    camera = CameraGeometry.from_settings(NamedCamera(name="camera", position=(6, 4, 60), **points))
    grid, floor = WorkingView(camera.sized((240, 160))).grid, np.full((160, 240), 140, np.uint8)
    marked = cv2.circle(floor.copy(), (100, 70), 6, level, -1)
    nobody = Sightings(np.zeros((0, 2)), np.zeros((0, 2, 2)), np.zeros(0), np.zeros_like(floor))
    assert with_plain_figures(nobody, marked, floor, grid).anchors == pytest.approx(np.array([(100, 70)]), abs=1)
    assert not len(with_plain_figures(nobody, floor, marked, grid).anchors)
