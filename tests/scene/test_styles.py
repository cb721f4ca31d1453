import datetime as dt
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import Pin, Site
from installation.files import shipped
from installation.scene.colour import contrast, difference
from installation.scene.palettes import Palette, read_palettes
from installation.scene.styles import Stylist, warnings

MONDAY = dt.date(2026, 12, 21)  # ISO week 53 follows
SHIPPED = read_palettes(shipped("palettes"))
colours = st.integers(0, 0xFFFFFF).map("#{:06x}".format)
palettes = st.builds(
    Palette, colours=st.lists(colours, min_size=1, max_size=5), highlights=st.lists(colours, max_size=2)
)
pins = st.builds(Pin, ink=st.none() | colours, background=st.none() | colours, highlight=st.none() | colours)


def day(number):
    return MONDAY + dt.timedelta(number)


def styles(count, palettes=SHIPPED, **site):
    stylist = Stylist(Site(**site), palettes)
    return [stylist.style(day(number)) for number in range(count)]


def assert_legible(style):
    assert contrast(style.ink, style.background) >= 3
    assert contrast(style.highlight, style.background) >= 3


@pytest.mark.parametrize("seed", [0, 1, 987654321])
def test_two_years_are_one_legible_chain_of_weeks_that_all_differ(seed):
    days = styles(7 * 105, calendar={"seed": seed})
    assert all(today.ink == tomorrow.background for today, tomorrow in pairwise(days))
    for style in days:
        assert_legible(style)
        assert difference(style.ink, style.highlight) >= 0.15
    weeks = [days[first : first + 7] for first in range(0, len(days), 7)]
    for number, week in enumerate(weeks):
        for other in weeks[:number]:
            assert max(difference(a.ink, b.ink) for a, b in zip(week, other, strict=True)) > 0.02


def test_the_seed_alone_decides_the_colours():
    assert styles(30, calendar={"seed": 5}) == styles(30, calendar={"seed": 5}) != styles(30, calendar={"seed": 6})


def test_a_palette_lasts_from_monday_to_sunday_and_then_rests():
    stylist = Stylist(Site(), SHIPPED)
    weeks = [{stylist.palette_of(day(7 * week + weekday)) for weekday in range(7)} for week in range(200)]
    assert all(len(week) == 1 for week in weeks)
    assert all(len(set.union(*weeks[first : first + 4])) == 4 for first in range(196))
    assert set.union(*weeks) == set(SHIPPED)


def test_lines_thicken_from_monday_to_sunday():
    widths = [style.width for style in styles(8, display={"monday_width": 3, "sunday_width": 60})]
    assert widths[:7] == sorted(set(widths))
    assert (widths[0], widths[6], widths[7]) == (3, 60, 3)


def test_the_shipped_palettes_are_shown_as_typed():
    assert len(SHIPPED) >= 6
    assert not any(warnings(palette) for palette in SHIPPED.values())
    assert {style.ink for style in styles(70, {"only": SHIPPED["nocturne"]})} <= set(SHIPPED["nocturne"].colours)


@given(st.lists(palettes, min_size=1, max_size=4))
def test_any_palettes_give_a_legible_chain(some):
    days = styles(16, {str(number): palette for number, palette in enumerate(some)})
    assert all(today.ink == tomorrow.background for today, tomorrow in pairwise(days))
    for style in days:
        assert_legible(style)


@given(palettes, st.dictionaries(st.integers(0, 12).map(day), pins, max_size=4))
def test_pins_are_honoured_and_the_chain_goes_on_from_them(palette, pinned):
    days = styles(18, {"only": palette}, pins=pinned)
    for yesterday, today in pairwise(days):
        assert_legible(today)
        pin = pinned.get(today.date, Pin())
        if pin.background:
            assert today.background == pin.background
        elif pin.ink:
            assert today.ink == pin.ink
        else:
            assert today.background == yesterday.ink


@given(palettes, colours, st.integers(1, 9))
def test_after_an_outage_the_chain_is_where_it_would_have_been(palette, last_ink, missed):
    stylist, ink = Stylist(Site(), {"only": palette}), last_ink
    for number in range(1, missed):
        ink = stylist.style(day(number), ink).ink
    assert stylist.background(day(missed), (day(0), last_ink)) == ink


def test_poor_contrast_is_named():
    assert "#999999 beside #666666" in warnings(Palette(colours=["#666", "#999"]))[0]
    assert "no dark colour" in warnings(Palette(colours=["pink", "ivory"]))[0]
    assert "1.3:1" in warnings(Pin(ink="navy", background="black"))[0]
