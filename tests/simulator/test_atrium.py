import math
from dataclasses import replace
from itertools import islice
from random import Random

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.geometry.rig import Rig
from installation.simulator import (
    LONG_STAND,
    SCENARIOS,
    SPELL,
    UPSET,
    Atrium,
    open_demo,
    site_of,
    with_demo_calibration,
)
from installation.simulator.crowd import Crowd
from installation.simulator.hall import ATRIUM, L_SHAPED, as_pairs
from installation.simulator.puppet import PACE, PointerPath
from installation.simulator.shapes import SHAPES
from installation.simulator.walks import Planner
from installation.sources.opening import is_live, open_source

SMALL = (320, 180)


def pictures(scenario, seconds, fps=1, **changes):
    return [frame.image for frame in Atrium(replace(SCENARIOS[scenario], **changes), 0, SMALL, fps, seconds)]


def places_at(tracks, t):
    return np.array([piece.xy[0] for track in tracks if (piece := track.between(t, t))]).reshape(-1, 2)


def to_pixels(site, xy):
    homography, _ = cv2.findHomography(np.array(site.floor.floor_points), np.array(site.floor.image_points))
    return cv2.perspectiveTransform(np.array([xy], float), homography)[0]


def test_the_demo_is_an_endless_two_megapixel_camera():
    with open_source("demo", Site().camera) as demo:
        first, second = islice(demo, 2)
    assert (is_live("demo"), demo.frame_count, second.t) == (False, None, 1 / 15)
    assert (first.image.shape, first.image.dtype) == ((1080, 1920, 3), np.uint8)
    assert 2 < (second.image.astype(float) - first.image).std() < 5


def test_an_unknown_scenario_lists_the_known():
    with pytest.raises(Problem, match=r"no scenario 'fog'.*white_coats"):
        open_source("demo:fog", Site().camera)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_is_reproducible_at_an_odd_size(scenario):
    def last(seed):
        return list(Atrium(scenario, seed, size=(161, 123), fps=0.5, seconds=6))[-1].image

    image = last(1)
    assert image.shape == ((123, 161) if scenario == "monochrome" else (123, 161, 3))
    assert np.array_equal(image, last(1))
    assert not np.array_equal(image, last(2))


@pytest.mark.parametrize("scenario", ["ordinary", "oblique"])
def test_pictures_truth_and_calibration_agree(scenario):
    atrium = Atrium(scenario, seed=3, size=(960, 540), fps=0.5, seconds=30)
    site, truth, empty = atrium.calibrated(Site()), atrium.truth(), atrium.background()
    *nadir, height = site.camera.position
    hall = cv2.fillPoly(np.zeros((540, 960), np.uint8), [np.int32(site.floor.image_points)], 1)
    hall = cv2.erode(hall, np.ones((121, 121)))  # clear of those who are still outside
    heads_seen = []
    for frame in atrium:
        changed = cv2.blur(cv2.absdiff(frame.image, empty), (3, 3)).max(axis=2) > 12
        if not len(feet := places_at(truth, frame.t)):
            continue
        heads = to_pixels(site, nadir + (feet - nadir) * height / (height - 1.55))
        heads_seen += [changed[y, x] for x, y in np.rint(heads).astype(int) if 0 <= y < 540 and 0 <= x < 960]
        strays = cdist(np.argwhere(changed & (hall > 0))[:, ::-1], np.r_[heads, to_pixels(site, feet)]).min(axis=1)
        assert (strays < 45).all()
    assert len(heads_seen) > 30
    assert np.mean(heads_seen) > 0.95


def test_calibrating_keeps_the_rest_of_the_site():
    assert Atrium().calibrated(Site(calendar=CalendarSettings(seed=7))).calendar.seed == 7


@pytest.mark.parametrize("seed", range(3))
def test_the_first_heart_is_walked_within_thirty_seconds(seed):
    heart = SHAPES["heart"] * 4.8 + ATRIUM.centre + 0.2 - 0.4j
    misses = [cdist(as_pairs(heart), track.xy).min(axis=1).max() for track in Atrium(seed=seed, seconds=30).truth()]
    assert min(misses) < 0.8


def test_sixty_people_walk_at_a_human_pace_and_never_through_each_other():
    truth = Atrium("crowd_60", seconds=40).truth()
    crowds = [places_at(truth, t) for t in range(25, 40)]
    assert 55 < np.mean([len(crowd) for crowd in crowds]) < 70
    assert min(pdist(crowd).min() for crowd in crowds) > 0.25
    speeds = np.concatenate([np.hypot(*np.diff(track.xy, axis=0).T) / np.diff(track.t) for track in truth])
    assert 1.1 < np.median(speeds) < 1.4
    assert speeds.max() < 3


def test_three_people_stand_for_five_minutes():
    truth = Atrium(replace(SCENARIOS["standing"], crowd=0), fps=1).truth()
    assert [np.sum(np.hypot(*np.diff(track.xy, axis=0).T) < 0.01) > LONG_STAND - 5 for track in truth] == [True] * 3


def test_only_one_scenario_has_people_in_the_first_frame():
    assert len(Atrium("first_frame", seconds=0.1).truth()) >= 3
    assert Atrium("ordinary", seconds=1).truth() == []


def test_things_move_but_are_no_people():
    table = Atrium("moved_table", fps=1, seconds=UPSET + 2)
    assert table.truth() == []
    assert np.ptp(table.truth("table")[0].xy[:, 0]) == pytest.approx(3)
    assert np.ptp(Atrium("cleaning_machine", fps=1, seconds=30).truth("machine")[0].xy[:, 0]) > 15


def test_the_light_does_what_each_scenario_says():
    def brightness(scenario, seconds, fps=1):
        return np.array([image.mean() for image in pictures(scenario, seconds, fps, crowd=0, drawings=False)])

    assert np.ptp(brightness("empty", 10)) < 0.5
    assert np.abs(np.diff(brightness("flicker", 1, fps=15))).max() > 10
    assert np.abs(np.diff(brightness("exposure", 15))).max() > 40
    assert np.ptp(brightness("clouds", 30)) > 40
    assert np.flatnonzero(brightness("too_dark", 35) < 10).tolist() == list(range(*map(int, SPELL)))
    assert np.flatnonzero(brightness("too_bright", 35) > 250).tolist() == list(range(*map(int, SPELL)))


def test_sun_patches_saturate_and_move():
    early, late = (image.min(axis=2) == 255 for image in pictures("sun", 24, fps=1 / 8, crowd=0)[1:])
    assert min(early.mean(), late.mean()) > 0.03
    assert (early != late).mean() > 0.005


def test_the_camera_shakes_slightly_and_is_knocked_far():
    def shifts(scenario, seconds, fps):
        atrium = Atrium(replace(SCENARIOS[scenario], crowd=0, drawings=False), 0, (640, 360), fps, seconds)
        greys = [frame.image[..., 1].astype(np.float32) for frame in atrium]
        window = cv2.createHanningWindow((640, 360), cv2.CV_32F)
        return [math.hypot(*cv2.phaseCorrelate(greys[0].copy(), grey.copy(), window)[0]) for grey in greys[1:]]

    assert 0.2 < max(shifts("shaking", 0.5, 15)) < 2
    before, after = shifts("knocked", 1.5 * UPSET, 2 / UPSET)
    assert before < 0.2 < 10 < after


def test_the_screen_moves_only_inside_its_mask():
    atrium = Atrium(replace(SCENARIOS["screen"], crowd=0, drawings=False), size=(640, 360), fps=1, seconds=2)
    moved = cv2.absdiff(*(frame.image for frame in atrium)).max(axis=2) > 40
    mask = cv2.fillPoly(np.zeros((360, 640), np.uint8), np.int32(atrium.calibrated(Site()).camera.masks), 1)
    assert moved.sum() > 100
    assert not moved[mask == 0].any()


@given(st.integers(0), st.sampled_from(list(SHAPES)), st.sampled_from([ATRIUM, L_SHAPED]))
def test_every_walk_comes_from_outside_and_leaves_again(seed, shape, hall):
    planner = Planner(hall, Random(seed))
    for walk in [*planner.party(), planner.drawing(shape)]:
        assert (np.diff(walk.t) > 0).all()
        assert (np.abs(np.diff(walk.places)) / np.diff(walk.t)).max() < 3.5
        assert not hall.walled_off(walk.places).any()
        assert not hall.holds(walk.places[[0, -1]]).any()
    assert hall.holds(walk.places[(walk.t >= walk.drawing[0]) & (walk.t <= walk.drawing[1])]).all()


def test_the_earlier_hours_are_whole_tracks_that_end_before_the_first_frame():
    tracks = Atrium().earlier(hours=2)
    assert [track.id for track in tracks] == list(range(1, len(tracks) + 1))
    assert len(tracks) > 300
    assert -7200 <= tracks[0].t[0] < -7000
    assert -60 < max(track.t[-1] for track in tracks) <= 0
    assert all((np.diff(track.t) > 0).all() and ATRIUM.holds(track.xy @ [1, 1j]).all() for track in tracks)


def test_the_steered_visitor_walks_a_quickly_dragged_shape_and_then_leaves():
    trail = PointerPath(ATRIUM)
    crowd = Crowd(SCENARIOS["empty"], 0, trail)
    square = [(5, 3), (9, 3), (9, 7), (5, 7), (5, 3)]
    for corner in [*square, None]:
        trail.lay(corner)
    walked = []
    for frame in range(15 * 30):
        crowd.advance(frame / 15)
        walked += crowd.state["place"].tolist()
    assert cdist(square, as_pairs(np.array(walked))).min(axis=1).max() < 0.25
    assert np.abs(np.diff(walked)).max() * 15 <= PACE + 1e-6
    assert not ATRIUM.holds(np.array(walked[-1]))
    assert crowd.actors == []


def test_steering_shows_in_the_picture():
    atrium = Atrium("empty", size=(640, 360))
    frames = iter(atrium)
    next(frames)
    atrium.steer((10.4, 7.2))
    blue, _, red = cv2.split(next(frames).image.astype(np.int16))
    x, y = to_pixels(atrium.calibrated(Site()), [(10.4, 7.2)])[0]
    assert np.argwhere(red - blue > 100).mean(axis=0) == pytest.approx([y, x], abs=5)


@pytest.mark.parametrize("scenario", ["hall", "two_cameras", "fisheye"])
def test_every_camera_films_the_same_crowd_where_its_calibration_says(scenario):
    views = Atrium(replace(SCENARIOS[scenario], cast="early_birds", crowd=12), seed=2, seconds=1.05).each_camera(2)
    rig = Rig.from_site(site_of(views), {view.camera.name: view.size for view in views})
    feet, seen = places_at(views[0].truth(), 1.0), 0
    for view, camera in zip(views, rig.cameras, strict=True):
        assert places_at(Atrium(view.scenario, 2, fps=7, seconds=2).truth(), 1.0) == pytest.approx(feet)
        (frame,) = islice(Atrium(view.scenario, 2, view.size, fps=1), 1, 2)
        changed = cv2.blur(cv2.absdiff(frame.image, view.background()), (3, 3)).max(axis=2) > 8
        x, y = camera.perspective.to_image(feet[camera.sees(feet)], 0.875).astype(int).T
        assert changed[y, x].mean() > 0.85 and changed.mean() < 0.15
        seen += camera.sees(feet)
    assert (seen > 0).mean() > 0.9


def test_the_hall_brings_three_cameras_that_see_all_of_it():
    site = with_demo_calibration(Site(camera={"source": "demo:hall"}))
    assert [camera.source for camera in site.cameras] == ["demo:hall/north", "demo:hall/corner", "demo:hall/east"]
    rig = Rig.from_site(site, {camera.name: open_demo(camera.source).size for camera in site.cameras})
    walked = np.concatenate([track.xy for track in Atrium("hall").earlier(hours=0.3)])[::10]
    assert np.any([camera.sees(walked) for camera in rig.cameras], axis=0).mean() > 0.995
    assert with_demo_calibration(site) == site
    with pytest.raises(Problem, match="north, corner, east"):
        open_demo("demo:hall/south")


def test_the_demo_keeps_the_area_and_masks_that_were_saved_for_it():
    corners = ((1, 1), (9, 1), (9, 5))
    site = with_demo_calibration(Site(camera={"masks": [corners]}, floor={"area": corners}))
    assert (site.floor.area, site.cameras[0].masks, len(site.cameras[0].image_points)) == (corners, (corners,), 4)


def test_a_misspelt_lens_is_refused_on_the_demo_too():
    with pytest.raises(Problem, match="Cannot read"):
        Rig.from_site(with_demo_calibration(Site(camera={"lens": "nowhere.yml"})))
