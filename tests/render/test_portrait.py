"""The portrait of whole days, and pictures made in pieces."""

import math
from dataclasses import replace

import numpy as np
import pytest

from installation.config import DisplaySettings
from installation.export.picture import render_tiles
from installation.model import Day, Drawing, Figure, Floor, Moderation, Track, Verdict
from installation.scene import compose as composing
from installation.scene.compose import close_up, compose, portrait
from tests.render.walks import BACKGROUND, FLOOR, HIGHLIGHT, MORNING, at, circle, drawn, passers_by, scene_of, walk
from tests.support.render import render_picture

DISPLAY = DisplaySettings()


def day_of(*tracks, drawn=(), floor=FLOOR, moderation=None, **style):
    verdicts = {track.id: Verdict(track.id, (Drawing(track.t[0], track.t[-1], 1),)) for track in drawn}
    return Day(scene_of(**style).style, floor, [*tracks, *drawn], verdicts, moderation or Moderation())


def across(y, id=1, hour=0):
    return walk([(2, y), (14, y)], id, MORNING + 3600 * hour)


def test_every_walk_counts_alike_whenever_it_was(painter):
    pixels = drawn(painter, portrait([day_of(across(2), across(4, 2, 7), across(6, 3, 19))], DISPLAY))
    morning, evening, night = (at(pixels, 8, y)[0] for y in (2, 4, 6))
    assert morning > 100 and (evening, night) == pytest.approx((morning, morning), abs=1)


def test_a_full_day_is_neither_faint_nor_a_solid_mass(painter):
    for width in (4, 48):
        ink = drawn(painter, portrait([day_of(*passers_by(1200, 36_000), width=width)], DISPLAY))[..., 0]
        assert 25 < ink.mean() < 90 and (ink > 240).mean() < 0.01


def test_drawings_that_lie_apart_stand_out_and_those_behind_them_still_show(painter, screen):
    screen.size = (1920, 1080)
    apart = [walk(circle((x, 4.5), 1.5), x, MORNING + 3600 * x, speed=0.6) for x in (3, 8, 13)]
    behind = walk(circle((8, 4.5), 4), 20, MORNING + 60_000)
    pixels = drawn(painter, portrait([day_of(drawn=[*apart, behind])], DISPLAY))
    assert [at(pixels, x, 3) for x in (3, 8, 13)] == [HIGHLIGHT] * 3
    red, green, _ = at(pixels, 8, 0.5)
    assert green + 40 < red < 200


def test_half_a_drawing_never_stands_in_front_alone(painter, screen):
    screen.size = (1920, 1080)
    left, right = walk([(8, 8), (4, 4), (8, 1)]), walk([(8, 8), (12, 4), (8, 1)], 2)
    in_the_way = walk(circle((10, 4.5), 1), 3, MORNING + 900)
    for others, in_front in (([], True), ([in_the_way], False)):
        pixels = drawn(painter, portrait([day_of(drawn=[left, right, *others])], DISPLAY))
        assert [at(pixels, x, 6) == HIGHLIGHT for x in (6, 10)] == [in_front] * 2


def test_what_was_withdrawn_or_wiped_stays_out(painter):
    moderation = Moderation(frozenset([3]), clears=(MORNING + 60,))
    day = day_of(across(2), across(4, 2, 1), across(6, 3, 2), moderation=moderation)
    pixels = drawn(painter, portrait([day], DISPLAY))
    assert at(pixels, 8, 2) == at(pixels, 8, 6) == BACKGROUND != at(pixels, 8, 4)


def test_a_wipe_in_the_afternoon_leaves_the_morning_in_the_portrait():
    walks = [across(2 + hour, id, hour) for id, hour in enumerate([0, 2.1, 2.5, 3, 4])]
    wipe = walks[3].t[len(walks[3].t) // 2]
    scene = portrait([day_of(*walks, moderation=Moderation(clears=(wipe,)))], DISPLAY)
    assert [round(track.xy[0, 1]) for track in scene.tracks] == [2, 5, 6]
    assert scene.tracks[1].t[0] > wipe


def test_of_very_many_walks_an_even_share_of_each_day_stands_for_all(monkeypatch):
    monkeypatch.setattr(composing, "MOST_PORTRAIT_POINTS", 40 * len(across(1).t))
    scene = portrait((day_of(*(across(y, id) for id in range(24))) for y in range(9)), DISPLAY)
    assert np.bincount([round(track.xy[0, 1]) for track in scene.tracks]).tolist() == [3] * 9


def test_days_with_the_same_ids_and_other_floors_lie_as_the_wall_showed_them(painter):
    far = Floor(((100, 0), (132, 0), (132, -18), (100, -18)), axes=((1, 0), (0, -1)))
    earlier = day_of(Track(1, across(2).t, across(2).xy * (2, -2) + (100, 0)), floor=far)
    pixels = drawn(painter, portrait([earlier, day_of(across(6, hour=24))], DISPLAY))
    assert abs(pixels - drawn(painter, portrait([day_of(across(2), across(6, 2))], DISPLAY))).max() <= 2


@pytest.mark.parametrize("whole", [False, True], ids=["a moment", "a portrait"])
def test_pieces_meet_without_a_seam(whole):
    day = day_of(*passers_by(30, 40), drawn=[walk(circle((8, 4.5), 3))], colours=("#3a1245", "#9cf0c4", "#ffd95a"))
    scene, t = (portrait([day], DISPLAY), math.inf) if whole else (compose(day, DISPLAY, MORNING + 30), MORNING + 30)
    boxes = [(left, top, min(left + 333, 900), min(top + 201, 500)) for top in (0, 201, 402) for left in (0, 333, 666)]
    joined = np.zeros((500, 900, 3), int)
    for (left, top, right, bottom), piece in zip(boxes, render_tiles(scene, t, (900, 500), boxes), strict=True):
        joined[top:bottom, left:right] = piece
    difference = abs(joined - np.asarray(render_picture(scene, t, (900, 500))))
    assert difference.max() <= 8 and (difference > 1).mean() < 1e-3


@pytest.mark.parametrize(("rotate", "mirror"), [(0, False), (180, False), (90, True)])
def test_a_close_up_has_both_halves_the_same_way_up_as_the_wall(painter, rotate, mirror):
    long, short = walk([(6, 2), (6, 7)]), walk([(6, 7), (8, 7)], 2, MORNING + 20)
    day, display = day_of(drawn=[long, short]), DisplaySettings(rotate=rotate, mirror=mirror)
    figure = Figure(1, 0, {id: verdict.drawings[0] for id, verdict in day.verdicts.items()})

    def leaning(scene):
        lit = np.argwhere(drawn(painter, replace(scene, highlights={}))[..., 0] > 40)
        return np.sign(lit.mean(axis=0) - (lit.min(axis=0) + lit.max(axis=0)) / 2).tolist()

    assert leaning(close_up(day, figure, display)) == leaning(compose(day, display))
    pixels = drawn(painter, scene := close_up(day, figure, display))
    assert at(pixels, 6, 4, scene) == at(pixels, 7, 7, scene) == HIGHLIGHT
