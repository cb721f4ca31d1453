"""Colour arithmetic on `#rrggbb`: contrast as WCAG defines it, and mixing and likeness in Oklab."""

from collections.abc import Callable
from functools import lru_cache

from coloraide import Color

LEGIBLE = 3.0  # WCAG's least contrast for graphics
MID_LUMINANCE = 0.179  # as far from black as from white in contrast
MUDDY_HUE, MUDDY_RANGE = 100, 28  # in Oklch: yellow, which when dark is olive
DETOUR = 40  # degrees beyond half the circle of hues that a fade goes round to avoid it
HUE_PULL = 2.5  # how much sooner the hue turns than the lightness does
BETWEEN_HUES = 0.25  # the hues on the way are not the palette's own, so they are this much less vivid
BLACK, WHITE = "#000000", "#ffffff"


@lru_cache(maxsize=1024)
def luminance(colour: str) -> float:
    return Color(colour).luminance()


def is_dark(colour: str) -> bool:
    return luminance(colour) < MID_LUMINANCE


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


@lru_cache(maxsize=1024)
def difference(one: str, other: str) -> float:
    """How unlike two colours look: 1 from black to white."""
    return Color(one).distance(other, space="oklab")


def mix(one: str, other: str, share: float) -> str:
    return _hex(Color(one).mix(other, share, space="oklab"))


def faded(ink: str, background: str, opacity: float) -> list[float]:
    """Translucent ink, as red, green and blue from 0 to 1.

    A straight mix of opposite hues is grey half way, so this goes round by the hues between them.
    It takes the ink's hue early, so that a faint line is still known as that ink, and it keeps away from dark yellow.
    """
    ground, full = (Color(each).convert("oklch").normalize(nans=False) for each in (background, ink))
    turn, on_dark = (full["hue"] - ground["hue"]) % 360, is_dark(background)
    yellow = abs(full["hue"] - MUDDY_HUE) < MUDDY_RANGE  # such an ink takes its own hue late, when it is light
    detour = on_dark * DETOUR / (2 if yellow else 1) * (1 if (MUDDY_HUE - ground["hue"]) % 360 > turn else -1)
    if turn > 180 + detour:
        turn -= 360
    pull = opacity * full["chroma"] * (1 if on_dark and yellow else HUE_PULL)
    turned = pull / (pull + (1 - opacity) * ground["chroma"] + 1e-9)
    chroma = ground["chroma"] + opacity * (full["chroma"] - ground["chroma"])
    chroma *= 1 - BETWEEN_HUES * 4 * turned * (1 - turned) * abs(turn) / 180
    straight = Color(background).mix(ink, opacity, space="srgb").convert("oklch")
    clean = Color("oklch", [straight["lightness"], max(chroma, straight["chroma"]), ground["hue"] + turned * turn])
    return clean.convert("srgb").fit().coords()


def complement(colour: str, dark: bool) -> str:
    """A vivid colour of the opposite hue; warm if `colour` is grey."""
    hue = Color(colour).convert("oklch").get("hue", nans=False) or 220
    return _hex(Color("oklch", [0.45 if dark else 0.8, 0.15, hue + 180]))


def legible(colour: str, background: str) -> str:
    """`colour`, darkened or lightened no more than it takes to stand out from `background`."""
    return shade(colour, WHITE if is_dark(background) else BLACK, lambda ink: contrast(ink, background) >= LEGIBLE)


def shade(colour: str, towards: str, enough: Callable[[str], bool]) -> str:
    """The first colour on the way from `colour` to `towards` that is `enough`."""
    if enough(colour):
        return colour
    low, high, found = 0.0, 1.0, towards
    for _ in range(8):
        share = (low + high) / 2
        if enough(tried := mix(colour, towards, share)):
            high, found = share, tried
        else:
            low = share
    return found


def _hex(colour: Color) -> str:
    return colour.convert("srgb").to_string(hex=True)
