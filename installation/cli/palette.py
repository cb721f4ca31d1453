"""`palette show`, `palette check` and `palette preview`."""

import datetime as dt
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from installation import clock
from installation.cli.options import (
    IMAGE_SUFFIXES,
    DataOption,
    SiteOption,
    check_to_write,
    open_archive,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints

if TYPE_CHECKING:
    from installation.config import Site
    from installation.model import DayStyle

MAX_DAYS = 36_600

app = typer.Typer(help="See and check the days' colours.", no_args_is_help=True, rich_markup_mode=None)

FromOption = Annotated[str | None, typer.Option("--from", "--date", metavar="D", help="A date. [default: today]")]


@app.command()
def show(
    first: FromOption = None,
    days: Annotated[int, typer.Option(min=1, max=MAX_DAYS, metavar="N", help="How many days.")] = 7,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """List each day's colours and line width.

    The width is in pixels at 4K.
    """
    from installation.archive.day_styles import day_styles
    from installation.scene.styles import Stylist

    settings, archive = open_archive(site, data)
    styles = day_styles(Stylist(settings), archive, _date(first, settings), days)
    if as_json:
        keys = ("date", "background", "ink", "highlight", "width")
        print(json.dumps([{key: getattr(style, key) for key in keys} for style in styles], indent=2, default=str))
        return
    print("date            background  ink      highlight  width")
    for style in styles:
        colours = f"{style.background}     {style.ink}  {style.highlight}"
        typer.echo(f"{style.date:%a} {style.date}  {colours}    {style.width:5.1f}{_swatch(style)}")


@app.command()
def check(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="FILES", help="Palettes or folders. [default: the site's]")
    ] = None,
    site: SiteOption = None,
) -> None:
    """Name every mistake in the palettes.

    Also names every colour that the wall would have to adjust.
    """
    from installation.config import load_site
    from installation.scene.palettes import palette_files, palette_folder, read_palette
    from installation.scene.styles import warnings

    settings, mistakes = load_site(site), []
    given = paths or [palette_folder(settings)]
    for path in (file for each in given for file in (palette_files(each).values() if each.is_dir() else [each])):
        try:
            print(f"{path.name}:", " ".join(warnings(read_palette(path))) or "fine")
        except Problem as problem:
            mistakes.append(str(problem))
    for date, pin in settings.pins.items():
        print(f"The pin on {date}:", " ".join(warnings(pin)) or "fine")
    if mistakes:
        raise Problem("\n".join(mistakes))


@app.command()
@reads_track_files
def preview(
    palette: Annotated[
        Path | None, typer.Argument(metavar="PALETTE", help="Try this file, or this palette of the site.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The sheet.")] = Path("week.png"),
    date: FromOption = None,
    tracks: Annotated[
        str | None, typer.Option("--tracks", metavar="TRACKS", help="A track file or date. [default: a recent day]")
    ] = None,
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Draw the seven days of a date's week on one sheet."""
    from installation.archive.day_styles import day_styles
    from installation.archive.lookup import open_day
    from installation.export.picture import render_sheet, save_image
    from installation.export.sample import sample_day, telling_moment
    from installation.scene.palettes import palette_files, palette_folder, read_palette
    from installation.scene.styles import Stylist

    check_to_write(output, "a picture", IMAGE_SUFFIXES)
    settings, archive = open_archive(site, data)
    chosen = _date(date, settings)
    monday = chosen - dt.timedelta(chosen.weekday())
    if palette:
        if not palette.exists():
            own = {key.lower(): path for key, path in palette_files(palette_folder(settings)).items()}
            palette = own.get(str(palette).lower().removesuffix(".toml"), palette)
        trial = Stylist(settings, {palette.stem: read_palette(palette)})
        styles = [trial.style(monday + dt.timedelta(weekday)) for weekday in range(7)]
    else:
        styles = list(day_styles(Stylist(settings), archive, monday, 7))
    day = open_day(tracks, settings, data, judged=False, hints=hints) if tracks else sample_day(archive, styles[0])[0]
    scene, at = telling_moment(day, settings)
    captions = [f"{style.date:%A} {style.date}    {style.ink} on {style.background}" for style in styles]
    save_image(render_sheet([replace(scene, style=style) for style in styles], at, captions), output)
    print(f"The week of {monday} is in {output}.")


def _date(typed: str | None, site: "Site") -> dt.date:
    from installation.scene.days import date_of, parse_date

    return parse_date(typed or "today", lambda: date_of(clock.unix(), site.calendar))


def _swatch(style: "DayStyle") -> str:
    """Blank unless it is printed on a terminal."""
    background, ink, highlight = (tuple(bytes.fromhex(c[1:])) for c in (style.background, style.ink, style.highlight))
    stripes = (background, ink, background, highlight, background)
    return "  " + "".join(typer.style("  ", bg=(red, green, blue)) for red, green, blue in stripes)
