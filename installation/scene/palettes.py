"""Palette files: a list of colours, or a recipe from which each week mixes its own.

Our own are TOML. GIMP's .gpl and plain .hex lists, which palette sites and drawing programs export, are read too.
"""

import random
import re
from collections.abc import Sequence
from functools import lru_cache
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

MAX_COLOURS = 256
UNREAD_SUFFIXES = (".ase", ".aco", ".act", ".pal")  # other programs' palettes, which get a message rather than silence
GIMP_LINE = re.compile(r"(\d{1,3})\s+(\d{1,3})\s+(\d{1,3})(?:\s.*)?")  # red, green, blue and perhaps a name
HEX_LINE = re.compile(r"#?([0-9a-f]{6})", re.IGNORECASE)
NO_COLOUR = re.compile(r"|[#;].*|GIMP Palette|(Columns|Channels):.*")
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


def palette_files(folder: Path) -> dict[str, Path]:
    """By the key under which each takes part in the weekly lots: its stem, unless another file has that already.

    Editors' hidden backups and lock files are no palettes.
    """
    if not folder.is_dir():
        raise Problem(f"The palette folder {folder} does not exist. Correct calendar.palettes in the site file.")
    files: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.~]*"), key=lambda path: (not is_toml(path), path)):
        if _suffix(path) in (".toml", ".gpl", ".hex", *UNREAD_SUFFIXES):
            files[path.name if path.stem in files else path.stem] = path
    if not files:
        raise Problem(f"There is no palette in {folder}. Put at least one .toml, .gpl or .hex file there.")
    return dict(sorted(files.items()))


def read_palettes(folder: Path) -> dict[str, Palette]:
    return {key: read_palette(path) for key, path in palette_files(folder).items()}


def read_palette(path: Path, as_named: Path | None = None) -> Palette:
    """`as_named` tells the kind of a file that has been renamed."""
    if _suffix(as_named or path) in UNREAD_SUFFIXES:
        raise Problem(f"{path}: this kind of palette cannot be read. Export it as .gpl or .hex, and remove this file.")
    return _parse(tomlfile.read_text(path), as_named or path)


def is_toml(path: Path) -> bool:
    return _suffix(path) not in (".gpl", ".hex", *UNREAD_SUFFIXES)


def _suffix(path: Path) -> str:
    """Notepad adds .txt to the name of a new file."""
    return Path(path.name.lower().removesuffix(".txt")).suffix


@lru_cache(maxsize=64)  # the console reads every palette every few seconds
def _parse(text: str, path: Path) -> Palette:
    if is_toml(path):
        return tomlfile.parse(Palette, text, path)
    name, colours = "", []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if match := HEX_LINE.fullmatch(line) if _suffix(path) == ".hex" else None:
            colours.append(f"#{match[1]}")
        elif (match := GIMP_LINE.fullmatch(line)) and max(levels := [*map(int, match.groups())]) < 256:
            colours.append(f"#{bytes(levels).hex()}")
        elif line.startswith("Name:"):
            name = line.removeprefix("Name:").strip()
        elif not NO_COLOUR.fullmatch(line) or (_suffix(path) == ".hex" and re.match(r"#\w", line)):
            example = "141e46" if _suffix(path) == ".hex" else "20 30 70 Navy"
            raise Problem(f"{path}: line {number} is no colour. Write one in each line, like {example}.")
    if not 0 < len(colours := list(dict.fromkeys(colours))) <= MAX_COLOURS:
        raise Problem(f"{path} holds {len(colours)} colours. A palette needs 1 to {MAX_COLOURS}.")
    return Palette(name=name, colours=tuple(colours))


def _along(ramp: Sequence[str], chance: random.Random) -> list[str]:
    """A shade from each quarter of the gradient, so that no two of a week are alike."""
    places = [(part + chance.random()) / SHADES_A_WEEK * (len(ramp) - 1) for part in range(SHADES_A_WEEK)]
    return [colour.mix(ramp[int(place)], ramp[int(place) + 1], place % 1) for place in places]


def _deep(light: str) -> str:
    return colour.shade(light, colour.BLACK, lambda shade: colour.luminance(shade) <= DEEP_LUMINANCE)


def _pale(dark: str) -> str:
    return colour.shade(dark, colour.WHITE, lambda shade: colour.luminance(shade) >= PALE_LUMINANCE)
