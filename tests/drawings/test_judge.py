"""The live verdict: it agrees with the batch, survives a restart and odd tracks, and keeps little."""

import math
import tracemalloc
from dataclasses import astuple
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.atypical.models import Models
from installation.config import DrawingSettings
from installation.drawings.judge import Judge, find_drawings, judge_all, judge_with_models
from installation.model import Floor, Step, Track, Verdict, figures
from tests.support import walks

SETTINGS = DrawingSettings()


def heart(rng, **manner):
    return walks.drawing(walks.placed(walks.heart(), 4), rng, **manner)[0]


@pytest.fixture(scope="module")
def day():
    rng = np.random.default_rng(0)
    doings = [walks.crossing, walks.slalom] * 30 + [heart, walks.chatting, walks.pacing] + [walks.slalom, heart] * 5
    tracks = [doing(rng, track_id=n, start=1.8e9 + 7 * n, hz=8) for n, doing in enumerate(doings)]
    whole = walks.placed(walks.heart(), 5)
    halves = [np.vstack([(8, 12), half, (8, 0)]) for half in (whole[99::-1], whole[100:])]
    return [walks.walk(half, rng, track_id=200 + n, start=1.8e9 + n, hz=8) for n, half in enumerate(halves)] + tracks


def live(judge, steps):
    return {verdict.track_id: verdict for step in steps for verdict in judge.update(step)}


def measures(verdict):
    return [value or 0 for value in astuple(verdict)[4:]]


def assert_alike(one, other):
    assert (one.drawings, one.score, one.reason, one.atypical) == (
        other.drawings,
        other.score,
        other.reason,
        other.atypical,
    )
    assert measures(one) == pytest.approx(measures(other), rel=1e-3, abs=1e-9)


@pytest.mark.parametrize("seconds", [1 / 15, 3])
def test_live_and_batch_agree(day, seconds):
    models = Models.learn(day)
    batch = judge_all(day, walks.FLOOR, SETTINGS, models)
    heard = live(Judge(walks.FLOOR, SETTINGS, models), walks.steps_of(day, seconds))
    quick = find_drawings(day, SETTINGS)
    assert any("many others" in verdict.reason for verdict in batch.values())
    assert batch[200].drawings[0].partner == 201
    for track in day:
        assert_alike(heard[track.id], batch[track.id])
        assert quick[track.id].drawings == batch[track.id].drawings


@given(st.sets(st.integers(1, 200), max_size=30), st.integers(0, 100))
def test_the_pieces_in_which_points_arrive_do_not_matter(cuts, seed):
    track = heart(np.random.default_rng(seed))
    edges = pairwise([0, *sorted(cuts), len(track.t)])
    steps = [Step(0, settled=(Track(0, track.t[a:b], track.xy[a:b]),)) for a, b in edges] + [Step(0, ended=(0,))]
    assert_alike(live(Judge(walks.FLOOR, SETTINGS), steps)[0], judge_all([track], walks.FLOOR, SETTINGS)[0])


@given(st.integers(0, 1000))
def test_a_drawing_only_grows_until_it_is_finished_and_then_never_changes(seed):
    rng = np.random.default_rng(seed)
    track = walks.walk(rng.normal(0, 2.5, (14, 2)).cumsum(axis=0), rng, hz=5)
    judge = Judge(walks.FLOOR, SETTINGS)
    heard = [verdict.drawings for step in walks.steps_of([track], 0.2) for verdict in judge.update(step)]
    for before, after in pairwise(heard):
        assert len(after) >= len(before)
        for old, new in zip(before, after, strict=False):
            assert new == old if old.finished else new.finished or new.t_start <= old.t_start <= old.t_end <= new.t_end
    assert all(drawing.finished for drawing in heard[-1])
    times = [track.t[0], *(t for drawing in heard[-1] for t in (drawing.t_start, drawing.t_end)), track.t[-1]]
    assert times == sorted(times)


@pytest.mark.parametrize("afterwards", [{"waits": {200: 60}}, {}], ids=["stands and looks", "walks on"])
def test_a_drawing_is_finished_soon_after_it_ends_and_long_before_its_track(afterwards):
    route = np.vstack([(0, 0), walks.placed(walks.heart(), 4), (8, -40)])
    judge, track = Judge(walks.FLOOR, SETTINGS), walks.walk(route, np.random.default_rng(0), **afterwards)
    steps = walks.steps_of([track], 0.5)
    told = [step.t for step in steps for verdict in judge.update(step) if verdict.drawings[0].finished]
    assert 0 < told[0] - walks.timed(route, 1.2)[200] < 10


def test_a_plain_walk_is_reported_only_when_it_ends():
    judge, track = Judge(walks.FLOOR, SETTINGS), walks.crossing(np.random.default_rng(0))
    *walking, last = (judge.update(step) for step in walks.steps_of([track]))
    assert not any(walking)
    assert [verdict.n_points for verdict in last] == [len(track.t)]


def test_a_visitor_who_never_settled_a_point_gets_a_verdict():
    assert Judge(walks.FLOOR, SETTINGS).update(Step(0, ended=(7,))) == [Verdict(7)]


def test_a_restart_restores_the_array_the_threshold_and_the_habits(day):
    rng, start = np.random.default_rng(1), day[-1].t[0] + 300
    wrong_way = walks.walk([(3, 11.5), (9, 11.5)], rng, speed=0.3, track_id=101, start=start)
    later = [walks.slalom(rng, track_id=100, start=start), wrong_way]
    unbroken = judge_all(day + later, walks.FLOOR, SETTINGS)
    judge = Judge(walks.FLOOR, SETTINGS)
    judge.remember(day, unbroken)
    restarted = live(judge, walks.steps_of(later))
    assert not restarted[100].drawn
    assert restarted[101].atypical
    for track in later:
        assert_alike(restarted[track.id], unbroken[track.id])


def test_new_settings_apply_to_a_running_judge():
    arc = walks.walk(walks.placed(walks.circle(), 4)[:180], np.random.default_rng(0))
    judge = Judge(walks.FLOOR, DrawingSettings(keenness=0))
    assert not live(judge, walks.steps_of([arc]))[0].drawn
    judge.settings = DrawingSettings(keenness=1)
    assert live(judge, walks.steps_of([arc]))[0].drawn


gaps = st.sampled_from([1e-6, 0.07, 0.5, 3.0, 1e8])
places = st.sampled_from([0.0, 0.3, 1.0, 5.0, -12.0, 1e7])


@given(st.lists(st.lists(st.tuples(gaps, places, places), min_size=1, max_size=25), max_size=4))
def test_any_tracks_get_finite_verdicts(rows):
    tracks = [Track(n, np.array(points)[:, 0].cumsum(), np.array(points)[:, 1:]) for n, points in enumerate(rows)]
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        verdicts = judge_with_models(tracks, Floor.around(tracks), SETTINGS).verdicts
    assert sorted(verdicts) == list(range(len(tracks)))
    for verdict in verdicts.values():
        assert verdict.reason
        assert all(math.isfinite(value) for value in astuple(verdict) if isinstance(value, float))


@settings(max_examples=12)
@given(st.integers(0, 1000))
def test_in_a_scribbling_crowd_every_drawing_is_finished_and_partners_name_each_other(seed):
    rng = np.random.default_rng(seed)
    loops = [walks.placed(walks.circle()[:: rng.choice([1, -1])], 4, rng.normal(0, 0.3, 2)) for _ in range(4)]
    routes = [np.vstack([loop, rng.uniform(-3, 3, (3, 2))]) for loop in loops]
    tracks = [walks.walk(route, rng, track_id=n, start=rng.uniform(0, 2), hz=5) for n, route in enumerate(routes)]
    verdicts = live(Judge(walks.FLOOR, SETTINGS), walks.steps_of(tracks, 1))
    found = figures(verdicts)
    assert sum(len(figure.parts) for figure in found) == sum(len(verdict.drawings) for verdict in verdicts.values())
    for figure in found:
        assert figure.finished
        assert all((part.partner is None) == (len(figure.parts) == 1) for part in figure.parts.values())


def held_after(steps, judge):
    for step in steps:
        judge.update(step)
    return tracemalloc.get_traced_memory()[0]


def test_memory_grows_neither_with_a_long_track_nor_with_many_tracks(monkeypatch):
    monkeypatch.setattr("installation.atypical.normality.RING_TRACKS", 20)
    monkeypatch.setattr("installation.drawings.habits.RECENT_TRACKS", 20)
    rng, judge = np.random.default_rng(0), Judge(walks.FLOOR, SETTINGS)
    endless = walks.steps_of([walks.walk(rng.uniform(0, 8, (170, 2)), rng, hz=3, track_id=999)], 10)[:-1]
    many = walks.steps_of([walks.slalom(rng, track_id=n, start=60 * n, hz=2) for n in range(120)], 30)
    tracemalloc.start()
    try:
        for steps in (endless, many):
            half = len(steps) // 2
            assert -held_after(steps[:half], judge) + held_after(steps[half:], judge) < 100_000
    finally:
        tracemalloc.stop()
