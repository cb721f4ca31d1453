"""`render` and `timelapse`: pictures, prints and films."""

import datetime as dt
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from installation.cli.options import (
    IMAGE_SUFFIXES,
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_to_write,
    open_archive,
    parse_size,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints

if TYPE_CHECKING:
    from installation.config import CalendarSettings, Site
    from installation.model import Day, Scene

DateOption = Annotated[str | None, typer.Option(metavar="D", help="Use this day's colours and width.")]
SizeOption = Annotated[str, typer.Option(metavar="WxH", help="The size in pixels.")]
AtOption = Annotated[
    str | None,
    typer.Option(metavar="T", help="Seconds on the tracks' own time axis, or a time such as 14:30. [default: the end]"),
]
WholeOption = Annotated[bool, typer.Option("--whole", help="A portrait of all the tracks, with no fading by age.")]
PaperOption = Annotated[str | None, typer.Option(metavar="SIZE", help="Make a print of this size, as 100x56cm or A2.")]
DpiOption = Annotated[int | None, typer.Option(min=10, max=2400, metavar="N", help="For a print. [default: 300]")]
MarginOption = Annotated[str | None, typer.Option(metavar="LENGTH", help="Around a print, as 3cm or 0.")]
CaptionOption = Annotated[str, typer.Option(metavar="TEXT", help="A line below a print.")]
SecondsOption = Annotated[int, typer.Option(min=2, max=3600, metavar="N", help="The film's length at most.")]

SCREEN_SIZE, PRINT_DPI = "3840x2160", 300
PICTURE_SUFFIXES, ONLY_FOR_PRINTS = (*IMAGE_SUFFIXES, ".svg"), (".tif", ".tiff", ".pdf")


@reads_track_files
def render(
    tracks: TracksArgument,
    output: OutputOption,
    date: DateOption = None,
    at: AtOption = None,
    whole: WholeOption = False,
    size: SizeOption = SCREEN_SIZE,
    paper: PaperOption = None,
    dpi: DpiOption = None,
    margin: MarginOption = None,
    caption: CaptionOption = "",
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Draw the wall's picture of some tracks, as .png, .jpg or .svg.

    With --paper it is a print, also as .tif or .pdf, and the .svg is for a pen plotter.
    """
    from installation.export.day_files import closing_time
    from installation.scene.compose import compose

    if whole and at:
        raise Problem("--whole draws all the tracks, and --at one moment. Give only one of them.")
    if paper and size != SCREEN_SIZE:
        raise Problem("--size is in pixels, and --paper in centimetres. Give only one of them.")
    if not paper and (dpi or margin or caption or output.suffix.lower() in ONLY_FOR_PRINTS):
        raise Problem("A print needs its size. Add it like --paper 100x56cm or --paper A2.")
    check_to_write(output, "a picture", PICTURE_SUFFIXES + ONLY_FOR_PRINTS if paper else PICTURE_SUFFIXES, tracks)
    save = _printer(output, paper, dpi or PRINT_DPI, margin, caption) if paper else _picture_saver(output, size)
    if whole:
        return save(_portrait(tracks, date, site, data, hints), math.inf)
    day, settings = _day_to_draw(tracks, date, site, data, hints)
    end = math.inf if Path(tracks).is_file() else closing_time(day)  # a stored day looks like its published picture
    t = _moment(at, day, settings.calendar) if at else end
    scene = compose(day, settings.display, t)
    save(scene, t)
    walked = day.published_on_any_floor
    if at and walked and t < (first := min(track.t[0] for track in walked)):
        typer.echo(f"This is empty, since --at {at} is before the first track, at second {first:.0f}.", err=True)
    if walked and not scene.tracks and not at:
        before = dt.datetime.fromtimestamp(max(track.t[-1] for track in walked) - 1, settings.calendar.zone)
        typer.echo(f"The wall was cleared, so this is empty. To see it before, add --at {before:%H:%M:%S}", err=True)


@reads_track_files
def timelapse(
    tracks: TracksArgument,
    output: OutputOption,
    date: DateOption = None,
    seconds: SecondsOption = 30,
    size: SizeOption = "1920x1080",
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Make a film of a day, as .mp4."""
    from installation.export.film import write_film

    check_to_write(output, "a film", [".mp4"], tracks)
    canvas = parse_size(size)
    day, settings = _day_to_draw(tracks, date, site, data, hints)
    write_film(day, settings.display, output, canvas, seconds)


def _day_to_draw(
    tracks: str, date: str | None, site: Path | None, data: Path | None, hints: TableHints
) -> tuple["Day", "Site"]:
    from installation.archive.lookup import open_day
    from installation.config import load_site
    from installation.scene.days import parse_date

    settings = load_site(site)
    return open_day(tracks, settings, data, parse_date(date) if date else None, hints=hints), settings


def _portrait(tracks: str, date: str | None, site: Path | None, data: Path | None, hints: TableHints) -> "Scene":
    """A range is read a day at a time, for a year of them would fill the memory."""
    from installation.archive.lookup import each_day, style_of
    from installation.scene.compose import portrait
    from installation.scene.days import parse_date

    settings, archive = open_archive(site, data)
    style = style_of(settings, archive, parse_date(date)) if date else None
    scene = portrait(each_day(tracks, settings, data, hints=hints), settings.display)
    if not scene.tracks:
        typer.echo("This is empty: nobody came, or all that they drew was withdrawn or cleared.", err=True)
    return replace(scene, style=style or scene.style)


def _picture_saver(output: Path, size: str) -> Callable[["Scene", float], None]:
    """Slips in the options are refused now, before the tracks are read."""
    from installation.export.picture import save_picture

    return partial(save_picture, size=parse_size(size), path=output)


def _printer(output: Path, size: str, dpi: int, margin: str | None, caption: str) -> Callable[["Scene", float], None]:
    from installation.export.paper import Paper
    from installation.export.prints import save_print

    return partial(save_print, paper=Paper.parse(size, margin, caption), dpi=dpi, path=output)


def _moment(typed: str, day: "Day", calendar: "CalendarSettings") -> float:
    """A time as a track file would spell it, or a time of day if the tracks are dated."""
    from installation.formats import cells
    from installation.formats.points import FIRST_UNIX_TIME
    from installation.scene.days import ONE_DAY, date_of, start_of

    start = min((track.t[0] for part in day.parts for track in part.tracks), default=0)
    try:
        if start < FIRST_UNIX_TIME and typed.count(":") == 1:
            raise Problem(f"These tracks have no time of day. Give --at in seconds, or like 0:14:30, not as {typed}.")
        if start < FIRST_UNIX_TIME or not re.fullmatch(r"\d\d?:\d\d(:\d\d)?", typed.strip()):
            return cells.value(typed, cells.TIME, ".", calendar.zone)
        date = date_of(start, calendar)
        today, tomorrow = (cells.value(f"{d} {typed}", cells.TIME, ".", calendar.zone) for d in (date, date + ONE_DAY))
    except ValueError as error:
        raise Problem(f"--at {error}.") from None
    return today if today >= start_of(date, calendar) else tomorrow
