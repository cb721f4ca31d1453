"""Palette files: a list of colours, or a recipe from which each week mixes its own."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from installation import tomlfile
from installation.config import Site
from installation.errors import Problem
from installation.files import shipped
from installation.scene import colour
from installation.tomlfile import Table
from installation.values import Colour, OneOrMore, Text

MAX_COLOURS = 200
SHADES_A_WEEK = 4  # of each side: dark and light inks take turns for seven days
DEEP_LUMINANCE, PALE_LUMINANCE = 0.04, 0.7  # where a palette with only one side gets its other

Colours = Annotated[tuple[Colour, ...], Field(max_length=MAX_COLOURS), OneOrMore]
Ramp = Annotated[Colours, Field(min_length=2)]


class Recipe(Table):
    """Two gradients, each through the colours listed."""

    dark: Ramp
    light: Ramp


class Palette(Table):
    name: Text = ""
    colours: Colours = ()
    recipe: Recipe | None = None
    highlights: Colours = ()

    @model_validator(mode="after")
    def _has_colours_of_one_kind(self) -> Self:
        if bool(self.colours) == bool(self.recipe):
            raise ValueError('give either a list such as colours = ["navy", "gold"] or a [recipe], and not both')
        return self

    def collection(self, chance: random.Random) -> tuple[list[str], list[str]]:
        """One week's dark and light colours, each in the order of use."""
        colours = self.colours
        if self.recipe:
            colours = (*_along(self.recipe.dark, chance), *_along(self.recipe.light, chance))
        # Only `random()` is promised to repeat in every Python, so it does the shuffling too.
        shuffled = sorted(colours, key=lambda _: chance.random())
        darks = [each for each in shuffled if colour.is_dark(each)]
        lights = [each for each in shuffled if not colour.is_dark(each)]
        return darks or [_deep(each) for each in lights], lights or [_pale(each) for each in darks]


def palette_folder(site: Site) -> Path:
    return site.calendar.palettes or shipped("palettes")


def palette_files(folder: Path) -> list[Path]:
    """Editors' hidden backups and lock files are no palettes. Notepad adds .txt to the name of a new file."""
    if not folder.is_dir():
        raise Problem(f"The palette folder {folder} does not exist. Correct calendar.palettes in the site file.")
    files = sorted(path for path in folder.glob("[!.~]*") if path.name.lower().endswith((".toml", ".toml.txt")))
    if not files:
        raise Problem(f"There is no palette in {folder}. Put at least one .toml file there.")
    return files


def read_palettes(folder: Path) -> dict[str, Palette]:
    return {path.stem: tomlfile.read(Palette, path) for path in palette_files(folder)}


def _along(ramp: Sequence[str], chance: random.Random) -> list[str]:
    """A shade from each quarter of the gradient, so that no two of a week are alike."""
    places = [(part + chance.random()) / SHADES_A_WEEK * (len(ramp) - 1) for part in range(SHADES_A_WEEK)]
    return [colour.mix(ramp[int(place)], ramp[int(place) + 1], place % 1) for place in places]


def _deep(light: str) -> str:
    return colour.shade(light, colour.BLACK, lambda shade: colour.luminance(shade) <= DEEP_LUMINANCE)


def _pale(dark: str) -> str:
    return colour.shade(dark, colour.WHITE, lambda shade: colour.luminance(shade) >= PALE_LUMINANCE)
