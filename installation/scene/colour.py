"""Colour arithmetic on `#rrggbb`: contrast as WCAG defines it, and mixing and likeness in Oklab."""

from collections.abc import Callable
from functools import lru_cache

from coloraide import Color

LEGIBLE = 3.0  # WCAG's least contrast for graphics
MID_LUMINANCE = 0.179  # as far from black as from white in contrast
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
