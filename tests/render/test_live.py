"""The wall as people walk: it must show what a restart would show."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.model import Step, Track, Visitor, as_complex
from installation.render import ink
from installation.render.exposure import Traffic
from installation.render.pens import Pens
from tests.render.walks import (
    BACKGROUND,
    HIGHLIGHT,
    MORNING,
    assert_like_a_restart,
    at,
    circle,
    drawn,
    heart,
    on_screen,
    paint_until_redrawn,
    passers_by,
    play,
    scene_of,
    then_stand,
    walk,
)
from tests.support.render import steps_of


@pytest.mark.parametrize("width", [4, 48])
def test_live_and_batch_agree(painter, screen, width):
    gap = Track.joined([walk([(1, 1), (4, 1)], id=3), walk([(9, 1), (12, 2)], id=3, start=MORNING + 7)])
    tracks = [
        walk(heart((8, 4), 2), sway=0.04, noise=0.02),
        then_stand(walk([(2, 8), (5, 6), (2, 7), (4, 8)], id=2, noise=0.02), 9),
        gap,
        *passers_by(5, 3),
    ]
    painter.show(scene_of(width=width), MORNING)
    end = play(painter, tracks, MORNING, MORNING + 20, 1 / 15)
    assert_like_a_restart(painter, screen, scene_of(*tracks, width=width), end)


@settings(max_examples=12)
@given(
    corners=st.lists(st.tuples(st.integers(8, 20), st.integers(4, 12)), min_size=2, max_size=6, unique=True),
    every=st.sampled_from([0.3, 1.1, 7]),
    fps=st.sampled_from([2, 9, 15]),
    width=st.sampled_from([18, 120]),
)
def test_any_walk_at_any_pace_of_frames_agrees_with_a_restart(shared_wall, corners, every, fps, width):
    screen, painter = shared_wall
    track = walk(np.array(corners) / 2, sway=0.04, noise=0.03, fps=fps)
    painter.show(scene_of(width=width), MORNING)
    end = play(painter, [track], MORNING, track.t[-1] + 1 + every, every)
    assert_like_a_restart(painter, screen, scene_of(track, width=width), end)


def test_a_crowd_sets_the_same_exposure_live_as_in_a_restart(painter, screen):
    tracks = passers_by(300, 240)
    painter.show(scene_of(), MORNING)
    end = play(painter, tracks, MORNING, MORNING + 265, 2)
    assert_like_a_restart(painter, screen, scene_of(*tracks), end)


def test_a_day_of_25_hours_at_speed_stays_exact_and_leaks_nothing(painter, screen, monkeypatch):
    monkeypatch.setattr(ink, "RANKS", 40 * ink.RANKS_PER_STROKE)
    tracks = [*passers_by(60, 90_000), *(walk(circle((8, 4), 2, laps=2), n, MORNING + 3000 * n) for n in range(1, 31))]
    painter.show(scene_of(), MORNING)
    objects = screen.gl_objects
    end = play(painter, tracks, MORNING, MORNING + 90_400, 300)
    assert_like_a_restart(painter, screen, scene_of(*tracks), end)
    assert screen.gl_objects == objects


def test_a_restart_goes_on_with_those_who_are_walking(painter, screen):
    track, restart = walk(heart((8, 4), 3), sway=0.04), MORNING + 8
    painter.show(scene_of(track.between(0, restart), walking=frozenset([1])), restart)
    painter.paint(restart)
    end = play(painter, [track], restart + 0.6, track.t[-1] + 1, 0.2, before=restart)
    assert_like_a_restart(painter, screen, scene_of(track), end)


def test_the_screen_reaches_the_exact_background_and_then_rests(painter, screen):
    painter.show(scene_of(*passers_by(200, 60), highlights={100: ((0, 9e9),)}), MORNING + 80)
    for t in MORNING + np.geomspace(80, 90_000, 150):
        painter.paint(t)
    assert (on_screen(screen) == BACKGROUND).all()
    assert not any(painter.paint(MORNING + 90_000 + second) for second in range(1, 30))


def test_an_empty_floor_rarely_needs_presenting(painter):
    painter.show(scene_of(*passers_by(100, 600)), MORNING + 1800)
    paint_until_redrawn(painter, MORNING + 1800)
    assert not any(painter.paint(MORNING + 1800 + frame / 60) for frame in range(120))


def test_points_that_never_settle_leave_no_trace(painter, screen):
    guess = walk([(2, 4), (5, 4)])
    painter.show(scene_of(), MORNING)
    painter.advance(Step(guess.t[-1], (Visitor(1, (5, 4), (1.3, 0), MORNING, guess),)))
    painter.paint(guess.t[-1])
    assert at(on_screen(screen), 3, 4)[0] > 150
    painter.advance(Step(guess.t[-1] + 0.1, ended=(1,)))
    painter.paint(guess.t[-1] + 0.1)
    assert (on_screen(screen) == BACKGROUND).all()


def nibs(track, frames_per_step=4):
    pens = Pens(Traffic(), 0.002)
    for step in steps_of([track], track.t.tolist()):
        pens.take(step)
        for frame in range(frames_per_step):
            t = step.t + 0.03 + frame / 60
            if paths := pens.move(t)[0]:
                yield t, as_complex(paths[1])[-1]


def test_the_pen_stays_at_the_feet_and_glides():
    track = walk([(1, 1), (8, 1), (8, 6)], sway=0.04, noise=0.01)
    times, pen = map(np.array, zip(*list(nibs(track))[30:-4], strict=True))
    astray = abs(pen - np.interp(times, track.t, as_complex(track.xy)))
    assert np.median(astray) < 0.05 and astray.max() < 0.3
    assert np.percentile(abs(np.diff(pen)), [2, 98]) == pytest.approx(1.3 / 60, rel=0.5)


def test_with_four_cameras_the_pen_stays_at_the_feet_and_the_line_ends_up_the_same(painter, screen):
    track = walk([(1, 1), (5, 1), (5, 4)], sway=0.04, noise=0.01, fps=60)
    times, pen = map(np.array, zip(*list(nibs(track, frames_per_step=1))[30:-4], strict=True))
    assert np.median(abs(pen - np.interp(times, track.t, as_complex(track.xy)))) < 0.05
    painter.show(scene_of(), MORNING)
    assert_like_a_restart(painter, screen, scene_of(track), play(painter, [track], MORNING, MORNING + 6.5, 1 / 60))


def test_the_pen_of_someone_who_stands_rests_and_then_walks_on():
    standing = then_stand(walk([(1, 1), (3, 1)]), 20, noise=0.01)
    track, pens, moves = (
        Track.joined([standing, walk([(3, 1), (3, 5)], start=standing.t[-1] + 0.1)]),
        Pens(Traffic(), 0.002),
        [],
    )
    for step in steps_of([track], track.t.tolist()):
        pens.take(step)
        moves.append(bool(pens.move(step.t + 0.01)[0]))
    assert 5 < sum(moves[60 : len(standing.t)]) < 20
    assert all(moves[len(standing.t) + 2 :])


def test_a_pen_stops_when_the_camera_does(painter, screen):
    painter.show(scene_of(), MORNING)
    painter.advance(Step(MORNING, (Visitor(1, (4, 4), (1.5, 0), MORNING),)))
    painter.paint(MORNING + 10)
    assert at(on_screen(screen), 4.3, 4) != BACKGROUND == at(on_screen(screen), 4.6, 4)


def test_a_highlight_grows_shrinks_and_goes_during_and_after_the_walk(painter, screen):
    track = walk([(1, 8), *heart((8, 4), 2), (15, 8)], sway=0.04)
    painter.show(scene_of(), MORNING)
    for step in steps_of([track], np.arange(MORNING, track.t[-1] + 1, 0.2).tolist()):
        painter.advance(step)
        if MORNING + 9 < step.t < MORNING + 16:
            painter.highlight(1, [(MORNING + 6 - step.t % 1, step.t - 0.5)])
        painter.paint(step.t)
    assert at(on_screen(screen), *track.xy[150]) == HIGHLIGHT
    for spans in ([(MORNING + 7, MORNING + 9), (MORNING + 12, MORNING + 20)], [(-np.inf, np.inf)], []):
        painter.highlight(1, spans)
        painter.paint(step.t)
        assert_like_a_restart(painter, screen, scene_of(track, highlights={1: tuple(spans)}), step.t)
        painter.paint(step.t)


@pytest.mark.parametrize("change", [{"ink": "#00ff00", "background": "#202020"}, {"width": 10}, {"fade": 0.1}])
def test_a_new_style_keeps_the_drawing(painter, screen, change):
    tracks, half_way = passers_by(6, 10), MORNING + 12
    scene = scene_of(*tracks, highlights={100: ((0, 9e9),)})
    painter.show(replace(scene, tracks=()), MORNING)
    play(painter, tracks, MORNING, half_way + 0.1, 0.5)
    painter.restyle(replace(scene.style, **change))
    end = play(painter, tracks, half_way + 0.5, MORNING + 28, 0.5, before=half_way - 0.5)
    assert_like_a_restart(painter, screen, replace(scene, style=replace(scene.style, **change)), end)


def test_a_withdrawal_leaves_the_wall_as_if_they_had_never_come(painter, screen):
    others, now = passers_by(40, 60), MORNING + 70
    restored = [walk(circle((8, 4), 3, laps=3), id) for id in range(1, 30)]
    ended, walking = (walk(heart((8, 4), 3), id, start) for id, start in ((30, MORNING + 45), (31, now - 12)))
    painter.show(scene_of(*restored, *others, highlights={1: ((0, 9e9),), 31: ((0, 9e9),)}), MORNING + 45)
    play(painter, [ended, walking], MORNING + 45, now, 1)
    painter.withdraw(range(1, 33))
    paint_until_redrawn(painter, now + 40)
    assert_like_a_restart(painter, screen, scene_of(*others), now + 40)


def test_a_highlight_of_hours_ago_is_gone_and_can_still_be_changed(painter, screen):
    scene = scene_of(walk([(2, 4), (9, 4)]), highlights={1: ((0, 9e9),)})
    red, green, _ = at(drawn(painter, scene, MORNING + 5400), 5, 4)
    assert red > green + 1
    before = drawn(painter, scene, MORNING + 14_400)
    assert (before[..., 0] == before[..., 1]).all() and before.any()
    painter.highlight(1, [(MORNING, MORNING + 2)])
    assert (painter.pixels()[..., :3] == before).all()


def test_a_resize_keeps_the_drawing(painter, screen):
    scene = scene_of(*passers_by(6, 10))
    painter.show(scene, MORNING + 30)
    painter.paint(MORNING + 30)
    screen.size = (333, 471)
    assert painter.paint(MORNING + 30)
    assert_like_a_restart(painter, screen, scene, MORNING + 30)


def test_a_resting_screen_is_black_and_the_drawing_goes_on(painter, screen):
    scene = scene_of(walk([(2, 4), (9, 4)]), colours=("#f0e4cc", "#96102a", "#04607a"))
    painter.show(replace(scene, tracks=()), MORNING)
    assert painter.rest(MORNING)
    painter.advance(Step(MORNING + 9, settled=scene.tracks, ended=(1,)))
    assert not painter.rest(MORNING + 9) and not on_screen(screen).any()
    assert painter.paint(MORNING + 10)
    assert_like_a_restart(painter, screen, scene, MORNING + 10)


def test_the_preview_is_the_picture_scaled_down(painter, screen):
    screen.size = (2560, 1440)
    painter.show(scene_of(*passers_by(20, 100), width=12, highlights={100: ((0, 9e9),)}), MORNING + 120)
    preview, expected = np.asarray(painter.preview(), int), np.asarray(painter.picture().reduce(2), int)
    assert preview.shape == (720, 1280, 3)
    assert abs(preview - expected)[expected > 0].mean() < 6
