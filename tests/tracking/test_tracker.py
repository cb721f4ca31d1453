"""The tracker's promises, on made-up detections."""

from collections import defaultdict
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_t

from installation.model import Coverage, Detection, Floor, Track
from installation.tracking.association import TAILS, misfit
from installation.tracking.tracker import Tracker, whole_tracks
from tests.support.made_up_sensors import MadeUpSensor, followed, place_of, steps_of, walk

FLOOR = Floor(((0, 0), (12, 0), (12, 8), (0, 8)))
ACROSS = walk(1, (1, 1, 4), (9, 11, 4))
CAMERA = MadeUpSensor()
WEST = MadeUpSensor("west", sees=lambda xy: xy[:, 0] < 7)
EAST = MadeUpSensor("east", fps=10, phase=0.03, sees=lambda xy: xy[:, 0] > 5)


def ends(tracks):
    return sorted((*track.xy[0].round().tolist(), *track.xy[-1].round().tolist()) for track in tracks)


def strays(track, truth):
    return np.linalg.norm(track.xy - np.transpose(place_of(truth, track.t)), axis=1)


def paces(track):
    return np.linalg.norm(np.diff(track.xy, axis=0), axis=1) / np.diff(track.t)


def test_a_lone_walker_is_where_they_are_and_settles_soon():
    steps = steps_of(Tracker(FLOOR, ["camera"]), [ACROSS], FLOOR, [replace(CAMERA, misses=0, noise=0.02)])
    for step in steps[35:-1]:
        (visitor,) = step.visitors
        assert np.allclose(visitor.xy, place_of(ACROSS, step.t), atol=0.1)
        assert step.t - visitor.unsettled.t[0] < 0.8
    errors = np.subtract([step.visitors[0].velocity for step in steps[35:-1]], (1.25, 0))
    assert np.abs(errors.mean(axis=0)).max() < 0.05 and errors.std() < 0.2
    (track,) = whole_tracks(steps)
    assert track.t[0] == pytest.approx(1) and np.allclose(np.diff(track.t), 1 / 15)


@pytest.mark.parametrize("speed", [0.3, 1.4, 2.5])
def test_a_figure_keeps_its_size_at_any_pace(speed):
    angle = np.linspace(0, 4 * np.pi, 200)
    circle = Track(1, angle / speed, np.column_stack([6 + np.cos(angle), 4 + np.sin(angle)]))
    (track,) = followed([circle], FLOOR)
    radii = np.linalg.norm(track.xy - (6, 4), axis=1)
    assert radii.mean() == pytest.approx(1, abs=0.02) and strays(track, circle).max() < 0.12


def test_a_straight_walk_is_smoother_than_its_detections():
    (track,) = followed([ACROSS], FLOOR)
    assert track.xy[:, 1].std() < 0.6 * CAMERA.noise


def test_lookalikes_who_cross_keep_their_course():
    walks = walk(1, (1, 1, 3), (9, 11, 5)), walk(2, (1, 11, 3), (9, 1, 5))
    assert ends(followed(walks, FLOOR, replace(CAMERA, colours=None))) == [(1, 3, 11, 5), (11, 3, 1, 5)]


@pytest.mark.parametrize("seed", range(4))
def test_two_who_meet_and_turn_back_are_told_by_their_colours(seed):
    walks = (
        walk(1, (1, 2, 4), (4, 5.9, 4), (5, 5.9, 4), (8, 2, 4)),
        walk(2, (1, 10, 4), (4, 6.1, 4), (5, 6.1, 4), (8, 10, 4)),
    )
    assert ends(followed(walks, FLOOR, seed=seed)) == [(2, 4, 2, 4), (10, 4, 10, 4)]


def eased(t, start, stop):
    share = np.clip((t - start) / (stop - start), 0, 1)
    return share**2 * (3 - 2 * share)


def ring_dance(dancers, radius, turning):
    """They come together, go round at so many radians a second, stop, and part."""
    t = np.linspace(0, 12, 601)
    angle = turning * np.cumsum(eased(t, 1.5, 2.5) - eased(t, 8.5, 9.3)) * t[1]
    reach = radius + 2 * (1 - eased(t, 0, 2) + eased(t, 9, 12))
    places = (6 + 4j + reach * np.exp(1j * (angle + 2 * np.pi * k / dancers)) for k in range(dancers))
    return [Track(k, t, np.column_stack([each.real, each.imag])) for k, each in enumerate(places)]


def each_keeps_one_line(tracks, walks):
    return len(tracks) == len(walks) and all(
        min(strays(track, each).max() for each in walks) < 0.45 for track in tracks
    )


@pytest.mark.parametrize("fps", [9, 15])
@pytest.mark.parametrize(("dancers", "radius", "turning"), [(2, 0.45, 4), (3, 0.55, 3.3), (4, 0.7, 3), (6, 1, 2)])
def test_lookalikes_who_hold_hands_and_spin_are_not_swapped(dancers, radius, turning, fps):
    ring, camera = ring_dance(dancers, radius, turning), replace(CAMERA, fps=fps, noise=0.07, colours=None)
    assert all(each_keeps_one_line(followed(ring, FLOOR, camera, seed=seed), ring) for seed in range(2))


@pytest.mark.parametrize("seed", range(4))
def test_a_runner_who_wheels_round_near_the_edge_keeps_one_line(seed):
    t = np.linspace(0, 12, 601)
    runner = Track(1, t, np.column_stack([1.5 + 0.75 * t, 4 + 3.1 * np.arcsin(0.97 * np.sin(1.5 * t)) / 1.33]))
    assert each_keeps_one_line(followed([runner], FLOOR, seed=seed), [runner])


@pytest.mark.parametrize("seed", range(4))
def test_a_faint_figure_between_dancers_takes_over_nobodys_line(seed):
    ring, random, tracker = ring_dance(4, 0.7, 2.6), np.random.default_rng(seed), Tracker(FLOOR, ["camera"])
    steps = []
    for found, coverage in replace(CAMERA, fps=9, confidences=(0.85, 1), colours=None).frames(ring, FLOOR, seed):
        faint = Detection(coverage.t, tuple(random.normal((6, 4), 0.15)), 0.15**2 * np.eye(2), 0.45, None)
        steps.append(tracker.update(found + [faint] * (2 < coverage.t < 9), coverage))
    assert each_keeps_one_line(whole_tracks([*steps, tracker.finish()]), ring)


def test_what_never_walks_never_draws():
    assert followed([walk(1, (0, 5, 4), (30, 5, 4))], FLOOR, replace(CAMERA, clutter=2, noise=0.1)) == []


def test_a_fixture_does_not_walk_by_being_measured_anew():
    tracker, fixture = Tracker(FLOOR, ["camera"]), walk(2, (0, 5, 7), (5, 5, 7), (5.01, 5.9, 7), (9, 5.9, 7))
    frames = list(CAMERA.frames([ACROSS, fixture], FLOOR))
    steps = [tracker.update(*frame) for frame in frames if frame[1].t <= 5]
    tracker.remeasure(lambda xy: np.add(xy, (0.9, 0)))
    steps += [tracker.update(*frame) for frame in frames if frame[1].t > 5]
    assert ends(whole_tracks([*steps, tracker.finish()])) == [(1, 4, 11, 4)]


def test_someone_who_stood_from_the_first_frame_is_drawn_from_it():
    (track,) = followed([walk(1, (0, 5, 4), (20, 5, 4), (23, 9, 4))], FLOOR)
    assert track.t[0] < 0.1 and track.t[-1] > 22.8


@pytest.mark.parametrize(("behind", "lines"), [(0.55, 1), (1.0, 2)])
def test_a_suitcase_draws_no_line_but_a_follower_does(behind, lines):
    walks = ACROSS, replace(ACROSS, id=2, xy=ACROSS.xy - (behind, 0))
    assert len(followed(walks, FLOOR)) == lines


@pytest.mark.parametrize("apart", [(0, 0.4), (0.55, 0)], ids=["arm in arm", "in a close file"])
def test_two_whom_the_detector_is_sure_of_each_draw_however_close(apart):
    walks = ACROSS, replace(ACROSS, id=2, xy=ACROSS.xy - apart)
    assert len(followed(walks, FLOOR, replace(CAMERA, confidences=(0.9, 1)))) == 2


@pytest.mark.parametrize(("aside", "lines"), [(0.7, 1), (2.0, 2)])
def test_a_faint_figure_draws_only_away_from_a_sure_one(aside, lines):
    tracker, steps = Tracker(FLOOR, ["camera"]), []
    for found, coverage in replace(CAMERA, confidences=(0.9, 1), colours=None, clutter=0).frames([ACROSS], FLOOR):
        faint = [replace(each, xy=(each.xy[0], each.xy[1] + aside), confidence=0.42) for each in found]
        steps.append(tracker.update(found + faint, coverage))
    assert len(whole_tracks([*steps, tracker.finish()])) == lines


def test_whoever_comes_in_where_another_has_just_left_is_somebody_else():
    walks = walk(1, (0, 8, 4), (3, 12, 4)), walk(2, (3.3, 12, 4.2), (6, 8, 6))
    assert ends(followed(walks, FLOOR)) == [(8, 4, 12, 4), (12, 4, 8, 6)]


@pytest.mark.parametrize("hop", [0.8, 1.2])
def test_frames_that_a_camera_skips_just_as_everybody_sets_off_lose_nobody(hop):
    walks = [walk(y, (0, 3, y), (2, 3, y), (2.01, 3 + hop, y), (6, 9, y)) for y in (2, 4, 6)]
    assert all(ends(followed(walks, FLOOR, seed=seed)) == [(3, y, 9, y) for y in (2, 4, 6)] for seed in range(5))


def test_an_impossible_jump_is_two_tracks():
    walks = walk(1, (1, 1, 2), (4, 5, 2)), walk(1, (4.05, 5, 6), (7, 9, 6))
    assert ends(followed(walks, FLOOR)) == [(1, 2, 5, 2), (5, 6, 9, 6)]


def test_what_was_not_seen_is_bridged_straight_and_evenly():
    bend = walk(1, (1, 1, 3), (5, 6, 3), (9, 10, 6))
    (track,) = followed([bend], FLOOR, replace(CAMERA, sees=lambda xy: np.abs(xy[:, 0] - 6) > 1))
    assert np.allclose(np.diff(track.between(4.3, 5.9).xy, 2, axis=0), 0, atol=1e-9)


def test_nothing_is_drawn_outside_the_floor_and_a_return_is_a_new_visit():
    steps = steps_of(Tracker(FLOOR, ["camera"]), [walk(1, (0, 8, 2), (6, 15, 4), (12, 8, 6))], FLOOR, [CAMERA])
    assert ends(whole_tracks(steps)) == [(8, 2, 12, 3), (12, 5, 8, 6)]
    visitors = [visitor for step in steps for visitor in step.visitors]
    assert max(max(each.xy[0], *(each.unsettled.xy[:, 0] if each.unsettled else [0])) for each in visitors) < 12.11


def test_no_line_crosses_a_gap_in_time_and_ids_go_on():
    tracker = Tracker(FLOOR, ["camera"], last_id=7)
    steps = [tracker.update(*frame) for frame in CAMERA.frames([ACROSS], FLOOR) if not 4 < frame[1].t < 5.5]
    before, after = whole_tracks([*steps, tracker.finish()])
    assert before.t[-1] <= 4 and after.t[0] >= 5.5 and (before.id, after.id) == (8, 9)


def test_a_floor_far_from_its_origin_gives_the_same_line():
    far = np.array([4e5, 5.8e6])
    floor = Floor(tuple(map(tuple, FLOOR.outline + far)))
    (near,), (distant,) = followed([ACROSS], FLOOR), followed([replace(ACROSS, xy=ACROSS.xy + far)], floor)
    assert np.allclose(distant.xy - far, near.xy, atol=1e-3)


@pytest.mark.parametrize(
    "east",
    [
        EAST,
        replace(EAST, offset=(0, 0.9)),
        replace(EAST, offset=(-0.6, 0.6)),
        replace(EAST, late=0.3),
        replace(EAST, fps=30, colours=None),
    ],
    ids=["slower", "0.9 m aside", "0.9 m aslant", "late", "faster and colour-blind"],
)
@pytest.mark.parametrize("walker", [ACROSS, walk(1, (1, 11, 4), (9, 1, 4))], ids=["eastwards", "westwards"])
def test_the_very_first_walker_crosses_a_seam_with_one_line_and_no_step(east, walker):
    (track,) = followed([walker], FLOOR, WEST, east)
    assert np.ptp(track.t) > 7.5 and paces(track).max() < 2.0
    assert np.diff(track.t).min() > 0.9 / max(WEST.fps, east.fps)


@pytest.mark.parametrize("speed", [0.5, 1.3, 2.5])
def test_a_blind_gap_of_two_metres_is_crossed(speed):
    walks = walk(1, (0, 1, 3), (10 / speed, 11, 3)), walk(2, (0, 11, 5), (10 / speed, 1, 5))
    west, east = replace(WEST, sees=lambda xy: xy[:, 0] < 5), replace(EAST, sees=lambda xy: xy[:, 0] > 7)
    assert ends(followed(walks, FLOOR, west, east)) == [(1, 3, 11, 3), (11, 5, 1, 5)]


def test_the_disagreement_of_two_cameras_is_measured():
    tracker = Tracker(FLOOR, ["west", "east"])
    walks = [walk(k, (2 * k, 1, 2 + k), (2 * k + 8, 11, 2 + k)) for k in range(5)]
    assert len(whole_tracks(steps_of(tracker, walks, FLOOR, [WEST, replace(EAST, offset=(0.3, 0.4))]))) == 5
    (pair,) = tracker.disagreements
    assert (pair.first, pair.second) == ("west", "east") and pair.metres == pytest.approx(0.5, abs=0.05)
    assert np.median(pair.places[:, 1] - pair.places[:, 0], axis=0) == pytest.approx((0.3, 0.4), abs=0.05)


def test_companions_are_not_crossed_at_the_seam_of_cameras_that_have_agreed_so_far():
    earlier = [walk(k, (k, 1, 2 + k % 5), (k + 8, 11, 2 + k % 5)) for k in range(10)]
    companions = walk(20, (20, 1, 4), (28, 11, 4)), walk(21, (20, 1.3, 4.6), (28, 11.3, 4.6))
    for seed in range(4):
        tracks = followed([*earlier, *companions], FLOOR, WEST, replace(EAST, misses=0.3), seed=seed)[10:]
        assert len(tracks) == 2 and all(np.ptp(track.xy[:, 1]) < 0.3 for track in tracks)


def test_agreement_at_one_seam_does_not_break_the_first_line_across_a_poor_one():
    floor = Floor(((0, 0), (24, 0), (24, 8), (0, 8)))
    middle = replace(EAST, sees=lambda xy: (xy[:, 0] > 5) & (xy[:, 0] < 19))
    far = MadeUpSensor("far", phase=0.05, sees=lambda xy: xy[:, 0] > 17, offset=(0, 0.9))
    earlier = [walk(k, (k, 1, 2 + k % 5), (k + 8, 11, 2 + k % 5)) for k in range(30)]
    assert len(followed([*earlier, walk(40, (40, 23, 4), (48, 13, 4))], floor, WEST, middle, far)) == 31


@given(st.integers(0, 99), st.sampled_from([2, 4]))
def test_a_misfit_is_the_negative_log_likelihood_of_students_t(seed, size):
    random = np.random.default_rng(seed)
    offsets, roots = random.normal(size=(3, size)), random.normal(size=(3, size, size + 1))
    covariances = roots @ roots.mT
    true = [-multivariate_t(shape=shape, df=TAILS).logpdf(x) for x, shape in zip(offsets, covariances, strict=True)]
    assert np.ptp(misfit(offsets, covariances) - true) < 1e-6


def test_a_poor_second_camera_does_no_harm():
    walks = [walk(k, (k, 1, 1.5 + k), (k + 8, 11, 6.5 - k)) for k in range(5)]
    poor = MadeUpSensor("poor", noise=0.5, misses=0.5, clutter=1, merges=1, colours=1)
    tracks = followed(walks, FLOOR, CAMERA, poor)
    assert len(tracks) == 5 and all(min(strays(track, each).max() for each in walks) < 0.4 for track in tracks)


def test_a_vaguer_camera_starts_no_line_where_a_better_one_sees_nobody():
    tracker, phantom = Tracker(FLOOR, ["camera", "poor"]), walk(2, (5, 2, 7), (9, 7, 7))
    poor = replace(CAMERA, name="poor", misses=0.4)
    frames = sorted([*CAMERA.frames([ACROSS], FLOOR), *poor.frames([ACROSS, phantom], FLOOR)], key=lambda f: f[1].t)
    assert ends(whole_tracks([*(tracker.update(*frame) for frame in frames), tracker.finish()])) == [(1, 4, 11, 4)]


def test_memory_stays_flat_while_one_stands_and_others_come_and_go():
    tracker, random = Tracker(FLOOR, ["camera"]), np.random.default_rng(0)

    def held_after(frames):
        for t in np.divide(frames, 4).tolist():
            places = [(min(1 + t, 3), 1), (t % 6 * 2.5 - 1, 5), tuple(random.uniform(0, 8, 2))]
            found = [Detection(t, xy, np.eye(2) / 100, 0.8, np.ones(64, np.float32) / 8) for xy in places]
            tracker.update(found, Coverage("camera", t, lambda xy: np.ones(len(xy))))
        return len(cloudpickle.dumps(tracker))  # all that it holds, and none of the interpreter's own caches

    held = [held_after(range(first, first + 16)) for first in range(0, 480, 16)]
    assert min(held[-10:]) < min(held[3:13]) + 20_000  # its tables are copied with room to spare now and then


places = st.tuples(st.floats(-1, 13), st.floats(-1, 9))
strolls = st.tuples(st.floats(0, 2), st.lists(places, min_size=2, max_size=4))
sensors = st.builds(
    MadeUpSensor,
    fps=st.sampled_from([3, 7, 15]),
    phase=st.floats(0, 0.3),
    noise=st.floats(0.01, 0.5),
    misses=st.floats(0, 0.7),
    clutter=st.floats(0, 3),
    offset=st.tuples(st.floats(-1, 1), st.floats(-1, 1)),
    colours=st.sampled_from([None, 0.1, 1]),
)


@settings(max_examples=20)
@given(st.lists(strolls, min_size=1, max_size=6), st.lists(sensors, min_size=1, max_size=3), st.integers(0, 99))
def test_steps_keep_their_contract_whatever_happens(strolls, sensors, seed):
    walks = [walk(id, *((t + 2.5 * k, *xy) for k, xy in enumerate(stops))) for id, (t, stops) in enumerate(strolls)]
    sensors = [replace(sensor, name=str(k)) for k, sensor in enumerate(sensors)]
    pieces, known, ended = defaultdict(list), set(), []
    for step in steps_of(Tracker(FLOOR, [each.name for each in sensors]), walks, FLOOR, sensors, seed):
        ids = {each.id for each in (*step.visitors, *step.settled)}
        assert not ids & set(ended) and len({piece.id for piece in step.settled}) == len(step.settled)
        for piece in step.settled:
            pieces[piece.id].append(piece)
        for visitor in step.visitors:
            if visitor.unsettled:
                assert pieces[visitor.id][-1].t[-1] < visitor.unsettled.t[0] > step.t - 3
                assert np.abs(visitor.unsettled.xy).max() < 20
        known |= ids
        ended += step.ended
    assert sorted(ended) == sorted(known) == sorted(pieces)
    for track in map(Track.joined, pieces.values()):
        assert (np.diff(track.t) > 0).all() and (track.xy > -0.11).all() and (track.xy < (12.11, 8.11)).all()
