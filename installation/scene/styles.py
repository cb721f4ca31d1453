"""Each day's colours and line width, from the site's seed alone.

Dark and light inks take turns, so each is legible on the one before, and any date can be worked out without the
days before it. Only a pin, or an ink that the wall really showed, can change whose turn it is.
"""

import datetime as dt
import random
from collections.abc import Mapping
from functools import lru_cache

from installation.config import Pin, Site
from installation.model import DayStyle
from installation.scene import colour
from installation.scene.days import ONE_DAY
from installation.scene.palettes import Palette, palette_folder, read_palettes

DISTINCT = 0.15  # the least difference at which a highlight reads as another colour than the ink
WEEKS_OF_REST = 3  # before a palette may come again, if there are enough others

Shown = tuple[dt.date, str]  # a day, and the ink that it ended with


class Stylist:
    def __init__(self, site: Site, palettes: Mapping[str, Palette] | None = None) -> None:
        self._site = site
        self._palettes = palettes or read_palettes(palette_folder(site))
        self._draw = lru_cache(maxsize=32)(self._draw_palette)
        self._collection = lru_cache(maxsize=8)(self._mix_collection)

    def style(self, date: dt.date, background: str | None = None) -> DayStyle:
        """`background` is the ink that yesterday ended with, if that is known."""
        pin = self._site.pins.get(date, Pin())
        background = pin.background or background or self.background(date)
        if pin.ink and not pin.background and colour.contrast(pin.ink, background) < colour.LEGIBLE:
            background = self._ink_on(pin.ink, date)  # the curator asked for this ink, so the background gives way
        ink = colour.legible(pin.ink, background) if pin.ink else self._ink_on(background, date)
        highlight = colour.legible(pin.highlight, background) if pin.highlight else self._accent(date, background, ink)
        display = self._site.display
        width, fade = pin.width or self._width(date), pin.fade or display.fade
        return DayStyle(
            date, background, ink, highlight, width, fade, display.highlight_fade, display.tips, display.highlight
        )

    def background(self, date: dt.date, shown: Shown | None = None) -> str:
        """Yesterday's ink, carried on from the latest earlier day that the wall really showed."""
        pinned = sorted(pin for pin in self._site.pins if pin < date and (not shown or pin > shown[0]))
        for day in pinned:
            shown = day, self.style(day, self._carried(shown, day)).ink
        return self._carried(shown, date)

    def palette_of(self, date: dt.date) -> str:
        return self._draw(_week(date))

    def _draw_palette(self, week: int) -> str:
        """Weeks draw lots in a fixed order of rank, each avoiding what the weeks around it have already drawn.

        Unlike a shuffled deck, this leaves most weeks as they were when a curator adds a palette.
        """
        names = sorted(self._palettes)
        if len(names) <= 2:
            return names[(week + self._site.calendar.seed) % len(names)]
        rest = min(WEEKS_OF_REST, (len(names) - 1) // 2)
        near = range(week - rest, week + rest + 1)
        taken = {self._draw(other) for other in near if other % (rest + 1) < week % (rest + 1)}
        return min(set(names) - taken, key=lambda name: self._chance(week, name).random())

    def _chance(self, *about: object) -> random.Random:
        return random.Random(" ".join(map(str, (self._site.calendar.seed, *about))))

    def _carried(self, shown: Shown | None, date: dt.date) -> str:
        yesterday = date - ONE_DAY
        if shown is None:
            return self._usual_ink(yesterday, dark=yesterday.toordinal() % 2 == 0)
        day, ink = shown
        missed = (yesterday - day).days
        if missed < 2:  # after that, an ink no longer depends on more than whose turn it is
            return self._ink_on(ink, yesterday) if missed else ink
        return self._usual_ink(yesterday, dark=colour.is_dark(ink) == (missed % 2 == 0))

    def _ink_on(self, background: str, date: dt.date) -> str:
        return colour.legible(self._usual_ink(date, dark=not colour.is_dark(background)), background)

    def _usual_ink(self, date: dt.date, dark: bool) -> str:
        """A dark ink is as the curator typed it; a light one is lifted until it suits the dark ones on either side."""
        darks, lights = self._collection(_week(date))
        turn = date.weekday() // 2
        if dark:
            return darks[turn % len(darks)]
        before, after = (self._usual_ink(date + step, dark=True) for step in (-ONE_DAY, ONE_DAY))
        return colour.legible(lights[turn % len(lights)], max(before, after, key=colour.luminance))

    def _mix_collection(self, week: int) -> tuple[list[str], list[str]]:
        return self._palettes[self._draw(week)].collection(self._chance(week))

    def _accent(self, date: dt.date, background: str, ink: str) -> str:
        darks, lights = self._collection(_week(date))
        wanted = self._palettes[self.palette_of(date)].highlights or (*darks, *lights)
        on_inks_side = [each for each in wanted if colour.is_dark(each) != colour.is_dark(background)]
        choices = [colour.legible(each, background) for each in on_inks_side or wanted]
        if distinct := [each for each in choices if colour.difference(each, ink) >= DISTINCT]:
            return max(distinct, key=lambda each: colour.difference(each, ink) * colour.difference(each, background))
        return colour.legible(colour.complement(ink, dark=not colour.is_dark(background)), background)

    def _width(self, date: dt.date) -> float:
        """Even steps in the square root look even: the early days stay delicate."""
        thin, thick = self._site.display.monday_width**0.5, self._site.display.sunday_width**0.5
        return round((thin + (thick - thin) * date.weekday() / 6) ** 2, 1)


def warnings(colours: Palette | Pin) -> list[str]:
    """Where the wall will not show colours just as they were typed, and why."""
    if isinstance(colours, Pin):
        pairs = [(each, colours.background) for each in (colours.ink, colours.highlight)]
        return [
            f"{each} on {background} has a contrast of only {colour.contrast(each, background):.1f}:1, "
            f"so the wall will show {colour.legible(each, background)}."
            for each, background in pairs
            if each and background and colour.contrast(each, background) < colour.LEGIBLE
        ]
    typed = (*colours.recipe.dark, *colours.recipe.light) if colours.recipe else colours.colours
    darks = [each for each in typed if colour.is_dark(each)]
    lights = [each for each in typed if not colour.is_dark(each)]
    if not darks or not lights:
        lacking = "light" if darks else "dark"
        return [f"There is no {lacking} colour for contrast, so the wall will mix {lacking} shades of these."]
    palest_dark = max(darks, key=colour.luminance)
    return [
        f"{light} beside {palest_dark} has a contrast of only {colour.contrast(light, palest_dark):.1f}:1, "
        f"so on such days the wall will lighten it to {colour.legible(light, palest_dark)}."
        for light in lights
        if colour.contrast(light, palest_dark) < colour.LEGIBLE
    ]


def _week(date: dt.date) -> int:
    """Weeks from Monday, counted without regard to years, so week 53 is nothing special."""
    return (date.toordinal() - 1) // 7
