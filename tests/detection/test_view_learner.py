"""Learning the scale and the camera's position from walkers."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from installation.config import ONLY_CAMERA, CameraSettings, Site
from installation.detection.view_learner import ViewLearner
from installation.geometry.learnt import LearntView
from installation.geometry.perspective import STATURE, Aim
from installation.geometry.rig import CameraGeometry
from installation.sensing.fusion import Fusion
from installation.simulator import SCENARIOS, Atrium
from installation.sources.opening import open_source

SIZE = (960, 540)


def hall(scenario, fps=1.6, seconds=15):
    return Atrium(replace(SCENARIOS[scenario], cast="early_birds"), 1, SIZE, fps, seconds)


def learnt(geometry, frames):
    learner = ViewLearner(geometry)
    for frame in frames:
        learner.observe(frame)
    assert learner.geometry.learnt
    return learner.geometry.perspective


def height_in_pixels(view, pixel):
    place = view.standing_at(np.array([pixel], float))
    return np.linalg.norm(view.to_image(place, STATURE) - view.to_image(place))


@pytest.mark.parametrize("scenario", ["ordinary", "oblique", "long_shadows"])
def test_without_the_cameras_position_feet_are_still_found(scenario):
    atrium = hall(scenario, seconds=40)
    true = CameraGeometry.from_settings(atrium.settings).sized(SIZE)
    found = learnt(replace(true, position=None), atrium)
    pixels = np.mgrid[240:721:120, 180:361:90].reshape(2, -1).T * 1.0
    assert np.linalg.norm(found.standing_at(pixels) - true.perspective.standing_at(pixels), axis=1).max() < 0.25


def test_a_wrong_first_scale_is_corrected_and_earlier_tracks_follow_it():
    atrium, too_large = hall("ordinary", fps=8, seconds=12), Aim(0, 14.3)  # people would be twice as large
    fusion = Fusion(Site(), {ONLY_CAMERA: LearntView(SIZE, aim=too_large, floor_aim=too_large, samples=5)})
    tracks = fusion.track((ONLY_CAMERA, frame) for frame in atrium)
    assert np.ptp(fusion.rig.floor.outline, axis=0)[0] == pytest.approx(
        SIZE[0] / atrium.camera.pixels_per_metre, rel=0.25
    )  # the simulator's people are stouter than real ones
    view, true = (
        fusion.rig.cameras[0].perspective,
        CameraGeometry.from_settings(atrium.settings).sized(SIZE).perspective,
    )
    starts = np.array([track.xy[0] for track in tracks if track.t[0] < 1])
    there = np.array([track.xy[0] for track in atrium.truth() if track.t[0] == 0])
    misses = np.linalg.norm(true.standing_at(view.to_image(starts, STATURE / 2))[:, None] - there, axis=2).min(axis=1)
    assert len(misses) >= 2 and np.median(misses) < 0.5


def test_people_on_a_platform_are_learnt_at_their_own_size(data):
    with open_source(str(data / "footage/platform/clip.mp4"), CameraSettings()) as clip:
        view = learnt(CameraGeometry(ONLY_CAMERA, size=(428, 240)), islice(clip, 450))
    assert height_in_pixels(view, (353, 186)) == pytest.approx(92, rel=0.2)  # a man who stands there, model-labelled
