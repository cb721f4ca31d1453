"""The methods of "leave a trace", against values worked out by other means."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.atypical.normality import CELLS, Footprint, NormalityArray, NormalityGrid, neighbours, threshold
from installation.atypical.shape import ShapeMeter, d_curve, shape_of
from installation.config import DrawingSettings
from installation.drawings.judge import Judge, judge_all
from installation.model import Floor, Track, as_complex
from tests.support import walks

UNIT_GRID = NormalityGrid.over(Floor(((0, 0), (9, 0), (9, 9))))  # one cell to the metre, and to the metre a second


def footprint(track):
    made = Footprint(UNIT_GRID)
    made.add(track.t, track.xy, finished=True)
    return made


def commuters(count, rng):
    ends = [[(0, 6 + rng.normal(0, 0.4)), (16, 6 + rng.normal(0, 0.4))] for _ in range(count)]
    return [walks.walk(route, rng, track_id=n, start=20 * n, hz=4) for n, route in enumerate(ends)]


def test_the_criteria_of_a_line_a_circle_and_a_spot():
    line = shape_of(np.linspace(0, 3 + 4j, 11))
    assert line == pytest.approx((11, 0, 5, 14, 500), abs=1e-6)
    circle = shape_of(as_complex(2 * walks.circle()))
    assert circle == pytest.approx((200, 2**0.5, 4 * np.pi, 16, 1), rel=0.01)
    assert shape_of(np.array([7 + 7j])) == (1, 0, 0, 0, 1)


@given(st.floats(0, 7))
def test_d_fit_and_c_main_survive_rotation(angle):
    shape = shape_of(as_complex(walks.placed(walks.circle()[:-1] * [3, 1], 6, (4e5, 5e6), angle)))
    assert (shape.d_fit, shape.c_main) == pytest.approx((0.5**0.5, 3), rel=0.01)


@given(st.floats(0, 7))
def test_d_curve_is_the_distance_from_the_best_cubic_whichever_way_the_path_faces(angle):
    path = walks.placed(walks.heart(), 4, (4e5, 5e6), angle)
    along, upright = np.arange(len(path)), walks.placed(walks.heart(), 4)
    assert d_curve(path) == pytest.approx(np.sqrt(np.polyfit(along, upright, 3, full=True)[1].sum() / len(path)))


def test_a_bow_from_door_to_door_is_far_from_a_line_and_close_to_a_curve():
    x = np.linspace(0, 16, 60)
    bow = walks.walk(np.column_stack([x, 3 * np.sin(x * np.pi / 16)]), np.random.default_rng(0))
    spot = Track(1, np.array([0.0]), np.array([(1.0, 1.0)]))
    verdicts = judge_all([bow, spot], walks.FLOOR, DrawingSettings())
    assert verdicts[0].d_fit > 0.8 and verdicts[0].d_curve < 0.1
    assert verdicts[1].d_curve is verdicts[1].normality is None


def test_a_long_line_in_parts_measures_as_it_does_whole():
    places = as_complex(np.random.default_rng(0).normal(0, 0.1, (5000, 2)).cumsum(axis=0))
    meter = ShapeMeter(places[0])
    for part in np.array_split(places, 70):
        meter.add(part)
    assert meter.shape() == pytest.approx(shape_of(places), rel=0.005)


def test_a_step_adds_equation_1_weighted_by_its_speed():
    made = footprint(Track(0, np.array([0, 0.5]), np.array([(3, 4), (3.6, 4.2)])))
    step, sigma = np.array([3.3, 4.1, 1.2 + 2, 0.4 + 2]), np.array([1, 1, 0.5, 0.5])
    expected = [np.exp(-(((step - node) / sigma) ** 2).sum()) for node in itertools.product(*map(range, CELLS))]
    assert made.kernels.ravel() == pytest.approx(np.hypot(1.2, 0.4) * np.array(expected))


@pytest.mark.parametrize("speed", [0.4, 1.8])
def test_each_metre_counts_alike(speed):
    made = footprint(walks.walk([(2, 4), (7, 4)], np.random.default_rng(0), speed=speed, sway=0, noise=0))
    assert made.kernels.sum() == pytest.approx(10 * np.pi * 0.9, rel=0.25)  # 10 m/s of weights, times a kernel's sum


@given(st.lists(st.floats(-30, 30), min_size=4, max_size=4))
def test_a_flat_array_reads_the_same_everywhere(step):
    place, velocity = neighbours(UNIT_GRID.offsets(np.array([step]).T))
    assert place.sum() * velocity.sum() == pytest.approx(1)
    assert np.count_nonzero(place) * np.count_nonzero(velocity) <= 16


def test_the_ring_unloads_old_tracks_by_subtraction(monkeypatch):
    monkeypatch.setattr("installation.atypical.normality.RING_TRACKS", 5)
    rng = np.random.default_rng(0)
    footprints = [footprint(walks.crossing(rng)) for _ in range(40)]
    array = NormalityArray()
    for made in footprints:
        array.add(made)
    assert array.values == pytest.approx(sum(made.kernels for made in footprints[-5:]), abs=1e-9)
    assert array.values.min() >= 0


def test_the_gap_threshold_finds_the_gap_and_the_percentage_its_share():
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.uniform(0, 0.08, 60), rng.uniform(0.16, 0.5, 940)])
    assert 0.08 <= threshold(values, DrawingSettings()) <= 0.16
    by_share = threshold(values, DrawingSettings(atypical_threshold="percentage", atypical_percent=20))
    assert np.count_nonzero(values < by_share) == 200


def test_where_all_walk_alike_the_gap_flags_nobody_and_the_percentage_its_share():
    values = np.random.default_rng(0).normal(0.3, 0.01, 500)
    assert threshold(values, DrawingSettings()) < values.min()
    assert threshold(values, DrawingSettings(atypical_threshold="percentage")) > values.min()


@pytest.mark.parametrize(("known", "flagged"), [(20, False), (80, True)])
def test_walking_against_the_flow_is_atypical_once_enough_is_known(known, flagged):
    rng = np.random.default_rng(0)
    against = walks.walk([(16, 6), (0, 6)], rng, track_id=999, start=1e4)
    verdicts = judge_all([*commuters(known, rng), against], walks.FLOOR, DrawingSettings())
    assert verdicts[999].normality < verdicts[known - 1].normality / 100
    assert verdicts[999].atypical == flagged
    assert not verdicts[999].drawn
    assert sum(verdict.atypical for verdict in verdicts.values()) <= 4 * flagged


def test_an_atypical_walk_lights_up_once_while_it_lasts():
    rng, judge = np.random.default_rng(0), Judge(walks.FLOOR, DrawingSettings())
    judge.remember(commuters(80, rng), {})
    against = walks.walk([(16, 6), (0, 6)], rng, start=1e4)
    heard = [(step.t, verdict) for step in walks.steps_of([against]) for verdict in judge.update(step)]
    assert [bool(verdict.highlighted("atypical")) for _, verdict in heard] == [True, True]
    assert heard[0][0] < 1e4 + 3
