"""One camera's detections, against where the simulator put its people."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from installation.config import NamedCamera
from installation.detection.background import STILL_FIGURE, STILL_FIXTURE, STILL_THING, Background
from installation.detection.detector import TOO_SMALL, Detector
from installation.detection.light import TOO_DARK
from installation.detection.network import WEIGHTS
from installation.detection.working_view import WorkingView
from installation.errors import Problem
from installation.geometry.polygons import as_points, clearance
from installation.geometry.rig import CameraGeometry
from installation.model import Expected, Frame
from installation.simulator import SCENARIOS, Atrium
from installation.simulator.scenarios import OVERHEAD
from installation.tracking.appearance import Appearances

FPS, SECONDS = 4, 5


class StagedFrame:
    """A hall, empty and with a crowd."""

    def __init__(self, scenario="ordinary", size=(480, 270), crowd=25):
        hall = Atrium(replace(SCENARIOS[scenario], crowd=crowd, drawings=False), 4, size, 1, 16)
        *_, last = hall
        self.crowded, self.empty, self.camera, self.area = last.image, hall.background(), hall.settings, hall.area
        self.people = np.array([track.xy[-1] for track in hall.truth() if track.t[-1] == last.t])

    def detector(self, **changes):
        camera = self.camera.model_copy(update=changes)
        return Detector(camera, CameraGeometry.from_settings(camera, self.area).sized(self.empty.shape[1::-1]))

    def found_and_invented(self, detections):
        """The share of the people who have a detection, and the number of detections on the floor that have nobody."""
        xy = sure(detections)
        near = cdist(self.people, xy) < 0.35
        return near.any(axis=1).mean(), np.sum(~near.any(axis=0) & (clearance(as_points(self.area), xy) > 0.3))


scene = cache(StagedFrame)


def sure(detections):
    return as_points([each.xy for each in detections if each.confidence > 0.5])


def show(detector, images, start=0.0, expected=None):
    """The detections in each image."""
    frames = (Frame(image, start + k / FPS) for k, image in enumerate(images))
    return [detector.detect(frame, expected or Expected()) for frame in frames]


def grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def test_the_weights_are_small():
    assert len(files("installation").joinpath(WEIGHTS).read_bytes()) < 2_000_000


@pytest.mark.parametrize(
    ("scenario", "size"),
    [("ordinary", (480, 270)), ("long_shadows", (480, 270)), ("oblique", (800, 450)), ("fisheye", (800, 640))],
)
def test_a_crowd_is_found_where_it_stands(scenario, size):
    hall = scene(scenario, size)
    detector = hall.detector()
    nobody, crowd = show(detector, [hall.empty, hall.crowded])
    found, invented = hall.found_and_invented(crowd)
    assert nobody == [] and len(hall.people) > 10 and found >= 0.9 and invented <= 1
    assert detector.coverage.eye == pytest.approx(hall.camera.position, abs=0.05)
    assert all(np.linalg.eigvalsh(each.covariance).min() > 0 for each in crowd)
    worths = [np.linalg.norm(each.appearance) for each in crowd]
    assert np.median(worths) == pytest.approx(1, abs=1e-3) and max(worths) < 1.001


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_camera_on_its_side_finds_the_same_people(turns):
    hall = scene("oblique", (800, 450))
    points, size = as_points(hall.camera.image_points), hall.empty.shape[1::-1]
    for _ in range(turns):
        points, size = np.column_stack([points[:, 1], size[0] - 1 - points[:, 0]]), size[::-1]
    camera = hall.camera.model_copy(update={"image_points": tuple(map(tuple, points.tolist()))})
    detector = Detector(camera, CameraGeometry.from_settings(camera, hall.area).sized(size))
    _, crowd = show(detector, [np.rot90(image, turns).copy() for image in (hall.empty, hall.crowded)])
    found, invented = hall.found_and_invented(crowd)
    assert found >= 0.9 and invented <= 1


def test_distance_is_less_sure_than_direction_from_an_oblique_camera():
    hall = scene("oblique", (800, 450))
    _, crowd = show(hall.detector(), [hall.empty, hall.crowded])
    across, along = np.median([each.covariance.diagonal() for each in crowd], axis=0)
    assert along > 1.5 * across


def test_people_who_stand_in_the_first_frame_are_found_and_leave_no_ghosts():
    hall = scene()
    detector = hall.detector()
    found, invented = hall.found_and_invented(show(detector, [hall.crowded] * SECONDS * FPS)[-1])
    assert found >= 0.85 and invented <= 1
    after = show(detector, [hall.empty] * SECONDS * FPS, start=SECONDS)
    # One of them hid the corner of a mat. Uncovered, that is a figure which never walks, and goes as those do.
    assert max(len(sure(each)) for each in after) <= 1 and len(after[-1]) <= 1
    later = [detector.detect(Frame(hall.empty, 2 * SECONDS + t), Expected()) for t in np.arange(STILL_FIGURE)]
    assert later[-1] == []


def test_a_fixture_that_looks_like_somebody_in_the_first_frame_becomes_background():
    hall = scene()
    detector, visitors = hall.detector(), Expected(hall.people, np.ones(len(hall.people), bool))
    first, *_, last = show(detector, [hall.crowded] * round(STILL_FIXTURE + 2) * FPS, expected=visitors)
    assert len(sure(first)) > 10 and len(sure(last)) == 0


def test_a_start_in_a_throng_keeps_its_background_and_is_no_knock():
    hall = Atrium(replace(SCENARIOS["crowd_200"], cameras=(replace(OVERHEAD, delay=-30),)), 4, (480, 270), FPS, 7)
    detector = Detector(hall.settings, CameraGeometry.from_settings(hall.settings, hall.area).sized(hall.size))
    assert min(len(detector.detect(frame, Expected())) for frame in hall) > 100 and not detector.knocked


def test_a_figure_that_never_walks_becomes_background_and_a_visitor_does_not():
    hall = scene()
    detector, visitor = hall.detector(), hall.people[np.argmax(clearance(as_points(hall.area), hall.people))]
    show(detector, [hall.empty])
    counts = []
    for t in np.arange(1, STILL_FIGURE + 5):
        xy = sure(detector.detect(Frame(hall.crowded, t), Expected(visitor[None], np.array([True]))))
        counts.append(len(xy))
    assert counts[int(10 * STILL_THING)] >= 0.9 * len(hall.people)
    assert counts[-1] <= 3 and cdist([visitor], xy).min() < 0.3


def test_people_whom_the_pictures_edge_cuts_in_half_are_found():
    hall = scene()
    whole = hall.detector()
    anchors = whole.geometry.perspective.to_image(hall.people, 1.0)
    errors = []
    for person in np.flatnonzero(anchors[:, 0] > 150)[:8]:
        width = round(anchors[person, 0])
        geometry = replace(whole.geometry, size=(width, len(hall.empty)))
        _, crowd = show(
            Detector(hall.camera, geometry), [each[:, :width].copy() for each in (hall.empty, hall.crowded)]
        )
        errors.append(cdist(hall.people[[person]], as_points([each.xy for each in crowd])).min())
    assert len(errors) == 8 and np.sort(errors)[-2] < 0.25


def test_nobody_is_found_behind_a_mask_and_the_coverage_says_so():
    hall = scene()
    detector = hall.detector(masks=(((0, 0), (240, 0), (240, 270), (0, 270)),))
    _, crowd = show(detector, [hall.empty, hall.crowded])
    assert 9.5 < sure(crowd)[:, 0].min() < 13
    assert detector.coverage.in_view(as_points([(5, 5), (15, 5), (40, 5), (15, 1e4)])).tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("modes", [(np.copy, grey), (grey, np.copy)], ids=["into night mode", "out of it"])
def test_a_switch_between_colour_and_grey_changes_nobody(modes, tmp_path):
    hall = scene()
    stain = np.zeros_like(hall.empty)
    stain[::40, ::40] = 0, 0, 90
    stain = cv2.dilate(stain, np.ones((11, 11)))  # red patches of a person's size, which a grey picture lacks
    empty, crowded = (cv2.subtract(image, stain) for image in (hall.empty, hall.crowded))
    cv2.imwrite(str(tmp_path / "empty.png"), modes[0](empty))
    before, after = show(hall.detector(empty_floor=tmp_path / "empty.png"), [mode(crowded) for mode in modes])
    found, invented = hall.found_and_invented(after)
    assert found >= 0.85 and invented <= 1
    before, after = ([each for each in crowd if each.confidence > 0.5] for crowd in (before, after))
    same = cdist([each.xy for each in before], [each.xy for each in after]).argmin(axis=1)
    old, new = (np.array([each.appearance for each in crowd]) for crowd in (before, after))
    known = Appearances(len(old), old.shape[1], identifies=False)
    known.record(0, np.arange(len(old)), old, np.ones(len(old)))
    known.conform_to(new)
    likeness = 1 - cdist(known.recent, new, "cosine")
    own = likeness[np.arange(len(before)), same]
    assert np.mean(own[:, None] >= likeness) > 0.85  # chance would give a half
    assert np.median(own) > 0.8  # two people are about 0.75 alike, and a line would break


@pytest.mark.parametrize(("gain", "sigma", "notice"), [(0.1, 6, TOO_DARK), (0.1, 12, TOO_DARK), (0.1, 2, None)])
def test_lights_out_with_a_raised_gain_is_neither_people_nor_a_knock(gain, sigma, notice):
    hall, random = scene(), np.random.default_rng(0)
    detector = hall.detector()
    show(detector, [hall.empty] * 6 * FPS)
    noises = random.normal(0, sigma, (SECONDS * FPS, *hall.empty.shape[:2], 1))
    dark = [(gain * hall.empty + 15 + noise).clip(0, 255).astype(np.uint8) for noise in noises]
    assert not any(len(sure(each)) for each in show(detector, dark, start=6))
    assert detector.notice == notice and (detector.coverage is None) == bool(notice)
    assert not any(len(sure(each)) for each in show(detector, [hall.empty] * SECONDS * FPS, start=6 + SECONDS))
    assert detector.notice is None and not detector.knocked
    assert hall.found_and_invented(show(detector, [hall.crowded], start=6 + 2 * SECONDS)[0])[0] >= 0.9


@pytest.mark.parametrize(("shift", "knocked"), [((2, 1), False), ((30, -12), True)])
def test_a_small_shift_is_undone_and_a_large_one_is_a_knock(shift, knocked):
    hall = scene()
    detector = hall.detector()
    show(detector, [hall.empty] * 6 * FPS)
    assert not any(len(sure(each)) for each in show(detector, [np.roll(hall.empty, shift, (1, 0))] * 3 * FPS, start=6))
    assert detector.knocked == knocked
    if not knocked:
        assert hall.found_and_invented(show(detector, [np.roll(hall.crowded, shift, (1, 0))], start=9)[0])[0] >= 0.9


def test_creeping_sun_does_not_drag_the_picture_along():
    hall = Atrium("changing_light", 1, (480, 270), 2, 250)
    view = WorkingView(CameraGeometry.from_settings(hall.settings, hall.area).sized(hall.size))
    background, nobody = Background(view.picture(hall.background()), view, live=False), np.zeros_like(view.watched)
    for frame in hall:
        background.compare(view.picture(frame.image))
        background.learn(frame.t, nobody, nobody)
    assert np.abs(background.stabiliser.shift).max() < 0.3


def test_the_papers_detector_finds_people_who_walk_apart():
    hall = scene(crowd=8)
    detector = hall.detector(detector="blobs")
    *_, nobody, crowd = show(detector, [hall.empty] * 3 + [hall.crowded])
    alone = hall.people[np.sort(cdist(hall.people, hall.people))[:, 1] > 1.5]
    assert nobody == [] and len(alone) >= 2 and np.mean(cdist(alone, sure(crowd)).min(axis=1) < 0.4) >= 0.75
    assert crowd[0].appearance is None


@pytest.mark.parametrize(("content", "message"), [(None, "Cannot read"), (np.zeros((9, 16)), "is 16x9, but")])
def test_an_unusable_picture_of_the_empty_floor_is_named(tmp_path, content, message):
    path = tmp_path / "empty.png"
    path.write_bytes(b"junk" if content is None else cv2.imencode(".png", content.astype(np.uint8))[1].tobytes())
    with pytest.raises(Problem, match=message):
        scene().detector(empty_floor=path)


@pytest.mark.parametrize("size", [(16, 12), (33, 200), (97, 61)])
@pytest.mark.parametrize("method", ["network", "blobs"])
@pytest.mark.parametrize("scale", [8, 40, 4])
def test_tiny_pictures_and_unseeable_people_do_no_harm(size, method, scale):
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    points = {"image_points": (corners * size).tolist(), "floor_points": (corners * size / scale).tolist()}
    camera = NamedCamera(name="camera", detector=method, position=(1, 1, 30), **points)
    detector = Detector(camera, CameraGeometry.from_settings(camera).sized(size))
    images = np.random.default_rng(0).integers(60, 200, (4, *size[::-1], 3), np.uint8)
    far_off = Expected(np.array([(1.0, 1), (-1e3, 1e3)]), np.array([True, False]))
    assert all(np.isfinite(each.xy).all() for found in show(detector, images, expected=far_off) for each in found)
    assert (detector.notice == TOO_SMALL) == (scale == 4)
