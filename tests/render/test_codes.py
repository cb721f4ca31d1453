"""The QR codes in the corner of the live wall, read as a phone would read them."""

import datetime as dt
from dataclasses import replace

import cv2
import numpy as np
import pytest

from installation.config import Site
from installation.model import UHD
from installation.scene.styles import Stylist
from tests.render.walks import HIGHLIGHT, MORNING, heart, on_screen, paint_until_redrawn, scene_of, walk

DRAWINGS = [walk(heart((3 + id, 4), 2), id) for id in range(1, 6)]
NOW = MORNING + 20
FULL_HD = (1920, 1080)


def link(id):
    return f"https://wall.example.org/d/?20270104-{id}"


def offer(painter, *ids, t=NOW):
    for id in ids:
        painter.offer(link(id), {id: (MORNING, DRAWINGS[id - 1].t[-1])}, t)


def scanned(pixels):
    """From the picture shrunk to a third: for each link, where its code lies as shares of the picture."""
    small = cv2.resize(pixels[..., :3].astype(np.uint8), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    found, links, corners, _ = cv2.QRCodeDetectorAruco().detectAndDecodeMulti(small)
    places = corners.mean(axis=1) / small.shape[1::-1] if found else ()
    return {text: tuple(place.round(2)) for text, place in zip(links, places, strict=True)}


def shown_at(painter, screen, t):
    paint_until_redrawn(painter, t)
    return scanned(on_screen(screen))


@pytest.fixture
def wall(painter, screen):
    screen.size = FULL_HD
    painter.show(scene_of(*DRAWINGS), NOW)
    yield painter
    painter.show(scene_of(), NOW)


def test_a_code_scans_on_every_palette(wall):
    stylist, palettes = Stylist(Site()), {}
    for day in (dt.date(2027, 1, 4) + dt.timedelta(days) for days in range(400)):
        palettes[stylist.palette_of(day), day.toordinal() % 2] = day
    offer(wall, 1)
    for day in palettes.values():
        wall.restyle(replace(stylist.style(day), width=48))
        assert list(scanned(wall.pixels())) == [link(1)], stylist.style(day)
    assert len(palettes) >= 20


@pytest.mark.parametrize(
    ("size", "rotate", "mirror", "corner"),
    [(UHD, 0, True, (1, 1)), (FULL_HD, 90, False, (0, 1)), (FULL_HD, 180, True, (0, 0)), (FULL_HD, 270, False, (1, 0))],
)
def test_three_codes_scan_and_turn_with_the_picture(wall, screen, size, rotate, mirror, corner):
    screen.size = size
    wall.show(scene_of(*DRAWINGS, rotate=rotate, mirror=mirror), NOW)
    offer(wall, 1, 2, 3)
    codes = scanned(wall.pixels())
    assert codes.keys() == {link(1), link(2), link(3)}
    assert tuple(np.round(codes[link(1)])) == corner


def test_a_code_stands_beside_its_drawing_for_a_minute_and_leaves_no_mark(wall, screen):
    offer(wall, 1)
    assert list(shown_at(wall, screen, NOW + 59)) == [link(1)]
    assert (on_screen(screen)[850:, 1400:1700] == HIGHLIGHT).all(axis=2).sum() > 2000
    assert not shown_at(wall, screen, NOW + 61) and not on_screen(screen)[850:, 1400:].any()


def test_a_fourth_code_waits_for_a_place_and_the_others_keep_theirs(wall, screen):
    offer(wall, 1, 2, 3, 4)
    first, later = (shown_at(wall, screen, NOW + seconds) for seconds in (1, 21))
    assert first.keys() == {link(1), link(2), link(3)}
    assert later == {link(4): first[link(1)], link(2): first[link(2)], link(3): first[link(3)]}


def test_a_code_goes_with_a_withdrawal_or_a_wipe_and_outlives_any_other_fresh_start(wall, screen):
    offer(wall, 1, 2, 3)
    assert len(shown_at(wall, screen, NOW)) == 3
    wall.withdraw([2])
    wall.paint(NOW + 1)
    assert scanned(on_screen(screen)).keys() == {link(1), link(3)}
    walked_on = walk([(1, 1), (3, 1)], 3, MORNING + 18)
    wall.show(scene_of(DRAWINGS[0], walked_on), NOW + 2)
    assert list(shown_at(wall, screen, NOW + 2)) == [link(1)]
