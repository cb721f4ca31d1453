"""A wall on which people play: tips, many drawings, wide strokes and clean colours."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest
from coloraide import Color
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.config import DisplaySettings, Site
from installation.model import Day, Step
from installation.scene.colour import contrast
from installation.scene.compose import compose
from installation.scene.styles import Stylist
from tests.render.walks import (
    BACKGROUND,
    FLOOR,
    HIGHLIGHT,
    MORNING,
    assert_like_a_restart,
    at,
    circle,
    drawn,
    heart,
    on_screen,
    passers_by,
    play,
    scene_of,
    then_stand,
    walk,
)
from tests.support.render import steps_of

GREEN_INK = ("#000000", "#00a000", "#ff0000")
ALL = ((-np.inf, np.inf),)


def tips_in(pixels):
    """With green ink, only a tip has this much blue."""
    return pixels[..., 2] > 130


def moment(scene, t):
    return compose(Day(scene.style, FLOOR, scene.tracks), DisplaySettings(), t)


def lit(*tracks, **rest):
    return scene_of(*tracks, highlights={track.id: ALL for track in tracks}, colours=GREEN_INK, **rest)


def hearts(count, every, seed=0):
    random = np.random.default_rng(seed)
    centres, radii = random.normal((8, 4), 0.7, (count, 2)), random.uniform(1.5, 3, count)
    return [walk(heart(centres[n], radii[n]), n + 1, MORNING + every * n) for n in range(count)]


def test_a_tip_follows_its_walker_rests_while_they_stand_and_leaves_with_them(painter, screen):
    track, places = then_stand(walk([(2, 4), (7.2, 4)]), 6, noise=0.01), {}
    painter.show(scene_of(colours=GREEN_INK), MORNING)
    for step in steps_of([track], np.arange(MORNING, MORNING + 11, 0.25).tolist()):
        painter.advance(step)
        painter.paint(step.t)
        places[step.t - MORNING] = np.argwhere(tips_in(on_screen(screen)))
    assert places[3].mean(axis=0) - places[2].mean(axis=0) == pytest.approx((0, 1.3 * 38.4), abs=2)
    assert np.ptp(places[3][:, 1]) < 12, "it leaves no smear"
    assert np.ptp([places[second].mean(axis=0) for second in (6, 7, 8, 9)], axis=0).max() < 1.5
    assert not len(places[10.75])


def test_a_still_has_the_tips_that_the_wall_had_unless_they_are_switched_off(painter, screen):
    scene, now = scene_of(*passers_by(12, 10), colours=GREEN_INK), MORNING + 9
    tracks = [piece for track in scene.tracks if (piece := track.between(0, now))]
    walking = [track for track in scene.tracks if track.t[0] <= now < track.t[-1]]
    painter.show(replace(scene, tracks=()), MORNING)
    painter.advance(Step(now, settled=tuple(tracks), ended=tuple({t.id for t in tracks} - {t.id for t in walking})))
    painter.paint(now)
    assert tips_in(on_screen(screen)).sum() > 40 * len(walking) > 200
    assert_like_a_restart(painter, screen, moment(scene, now), now)
    painter.restyle(replace(scene.style, tips=False))
    painter.paint(now)
    assert not tips_in(on_screen(screen)).any()


def test_the_picture_at_a_stop_has_the_tips_of_those_who_were_there(painter):
    painter.show(scene_of(colours=GREEN_INK), MORNING)
    painter.advance(next(steps_of([walk([(2, 4), (9, 4)])], [MORNING + 3])))
    painter.advance(Step(MORNING + 3, ended=(1,)))
    assert tips_in(painter.pixels()).any()
    painter.paint(MORNING + 3.1)
    assert not tips_in(painter.pixels()).any()


def test_a_tip_stands_out_of_the_busiest_route_on_every_palette_and_width(painter, screen):
    screen.size = (1280, 720)
    route = [walk([(2, 4.5), (14, 4.5)], id, MORNING - id / 10, speed=2) for id in range(30, 60)]
    scene, stylist = moment(scene_of(*route, walk([(2, 4.5), (14, 4.5)], speed=2)), MORNING + 3), Stylist(Site())
    for day in range(0, 70, 3):
        pixels = drawn(painter, replace(scene, style=stylist.style(dt.date(2027, 1, 4) + dt.timedelta(day))))
        bead, *behind = ("#" + bytes(pixels[360, 640 - left].tolist()).hex() for left in range(14))
        assert behind[:4] == [bead] * 4, "it is over 24 pixels across at 4K"
        assert max(contrast(bead, ring) for ring in behind) > 7


@pytest.mark.parametrize("width", [4, 48])
def test_with_a_drawing_a_minute_the_newest_is_whole_and_the_rest_recede(painter, screen, width):
    screen.size = (1280, 720)
    tracks = hearts(30, 60)
    alone, together = (drawn(painter, lit(*some, width=width)) for some in (tracks[-1:], tracks))
    newest = (alone == HIGHLIGHT).all(axis=2)
    assert (abs(together[newest] - HIGHLIGHT) <= 3).all(axis=1).mean() > 0.99
    assert (together[..., 0] > 128).sum() < 3 * (alone[..., 0] > 128).sum()


def test_a_newer_drawing_lies_over_an_older_one(painter, screen):
    screen.size = (1280, 720)
    pixels = drawn(painter, lit(walk([(2, 4.5), (14, 4.5)]), walk([(8, 1), (8, 8)], 2, MORNING + 30)))
    older, beside, newer = pixels[360, [600, 630, 640], 0]
    assert newer == 255 and 120 < older < 200 and beside < older / 2


def test_on_a_quiet_day_a_drawing_lasts_as_if_it_were_alone(painter):
    first, later = walk(circle((3, 4), 2)), [walk(circle((12, 4), 2), n, MORNING + 780 * n) for n in (2, 3, 4)]
    alone, with_others = (drawn(painter, lit(first, *others), MORNING + 3200) for others in ([], later))
    assert at(alone, 5, 4)[0] == pytest.approx(at(with_others, 5, 4)[0], abs=1)
    assert at(alone, 5, 4)[0] > 20


def test_two_halves_of_one_drawing_are_equally_strong(painter):
    left, right = walk([(8, 8), (3, 3), (8, 2)]), walk([(8, 8), (13, 3), (8, 2)], 2, MORNING + 4, speed=0.7)
    pixels = drawn(painter, lit(left, right))
    assert at(pixels, 5.5, 5.5) == at(pixels, 10.5, 5.5) == HIGHLIGHT


@pytest.mark.parametrize(("fade", "own", "red"), [(1, None, 147), (0.5, None, 73), (0.5, 1, 147), (1, 0.25, 18)])
def test_highlights_follow_the_inks_fade_unless_they_have_their_own(painter, fade, own, red):
    scene = scene_of(walk([(2, 4), (3, 4)]), highlights={1: ALL}, colours=("#000000", "#000000", "#ff0000"))
    scene = replace(scene, style=replace(scene.style, fade=fade, highlight_fade=own))
    assert at(drawn(painter, scene, MORNING + 900), 2.5, 4)[0] == pytest.approx(red, abs=0.3 * red + 5)


@settings(max_examples=4)
@given(seed=st.integers(0, 99), every=st.sampled_from([3, 12]), fade=st.sampled_from([0.01, 1]))
def test_many_drawings_look_the_same_live_as_after_a_restart(shared_wall, seed, every, fade):
    screen, painter = shared_wall
    scene = lit(*hearts(5, every, seed))
    scene = replace(scene, style=replace(scene.style, highlight_fade=fade))
    painter.show(replace(scene, tracks=()), MORNING)
    end = play(painter, scene.tracks, MORNING, max(track.t[-1] for track in scene.tracks) + 3, 1.5)
    assert_like_a_restart(painter, screen, scene, end)


def test_a_wide_stroke_has_a_rim_that_shows_through_a_pile_of_others(painter, screen):
    screen.size = (1920, 1080)
    single = drawn(painter, scene_of(walk([(2, 4.5), (14, 4.5)])))[520:540, 960, 0]
    edge = single.nonzero()[0][0]
    assert single[edge : edge + 2].max() > single[-1] + 40, "the edge is crisp, and stronger than the body"
    pile = [walk([(8, 2), (8, 7)], id) for id in range(2, 8)]
    crossing = drawn(painter, scene_of(walk([(6, 4.5), (10, 4.5)]), *pile, colours=GREEN_INK))[520:540, 960, 0]
    assert crossing[edge : edge + 2].max() > crossing[-1] > crossing[0]


@pytest.mark.parametrize(
    ("background", "ink"),
    [("#5a1030", "#9cf0c4"), ("#7a2e0e", "#cdb8f5"), ("#0b1a30", "#ffd282"), ("#9cf0c4", "#5a1030")],
    ids=["mint on wine", "lilac on rust", "gold on navy", "wine on mint"],
)
def test_ink_of_the_opposite_hue_never_fades_through_grey(painter, background, ink):
    scene = scene_of(walk([(2, 4), (14, 4)]), colours=(background, ink, "#ff0000"))
    pictures = (drawn(painter, scene, MORNING + age) for age in np.geomspace(10, 20_000, 14))
    shades = [Color("srgb", np.divide(at(pixels, 8, 4), 255)).convert("oklch") for pixels in pictures]
    dullest = min(Color(end).convert("oklch")["chroma"] for end in (background, ink))
    assert min(shade["chroma"] for shade in shades) > 0.75 * dullest
    lightness = [shade["lightness"] for shade in shades]
    assert (np.diff(lightness) * (lightness[-1] - lightness[0]) > -1e-3).all()


def test_a_redraw_goes_on_behind_the_picture_which_follows_the_walkers_meanwhile(painter, screen):
    others, rude = passers_by(900, 900), walk([(0.2, 0.5), (2, 0.5)], start=MORNING + 890)
    walker, now = walk([(15.8, 8.8), (15.8, 6)], 2, MORNING + 930, speed=1), MORNING + 930
    painter.show(scene_of(*others, rude, highlights={1: ALL}), now)
    painter.settle()
    painter.paint(now)
    before = on_screen(screen)
    painter.withdraw([1])
    painter.advance(Step(now + 1, settled=(walker.between(0, now + 1),)))
    painter.paint(now + 1)
    meanwhile = on_screen(screen)
    assert painter.redrawing and abs(meanwhile - before)[50:250].max() < 8
    assert at(before, 1, 0.5) == HIGHLIGHT != at(meanwhile, 1, 0.5), "the highlight goes at once"
    assert at(before, 15.8, 8.4) == BACKGROUND != at(meanwhile, 15.8, 8.4)
    end = play(painter, [walker], now + 1.75, now + 5, 0.25, before=now + 1)
    assert_like_a_restart(painter, screen, scene_of(*others, walker), end)


def test_a_clock_that_is_set_back_a_day_shows_the_earlier_scene_at_once(painter, screen):
    earlier = lit(*passers_by(300, 300), fade=0.01)
    drawn(painter, lit(walk([(2, 4), (9, 4)], start=MORNING + 86_400), fade=0.01))
    painter.show(earlier, MORNING + 320)
    painter.paint(MORNING + 320)
    assert_like_a_restart(painter, screen, earlier, MORNING + 320)
