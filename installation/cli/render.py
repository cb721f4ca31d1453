"""`leave-a-trace render`."""

import datetime as dt
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    parse_date,
    parse_size,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints

if TYPE_CHECKING:
    from installation.config import CalendarSettings, Site
    from installation.model import Day

DateOption = Annotated[str | None, typer.Option(metavar="D", help="Use this day's colours and width.")]
SizeOption = Annotated[str, typer.Option(metavar="WxH", help="The size in pixels.")]
AtOption = Annotated[
    str | None,
    typer.Option(metavar="T", help="Seconds on the tracks' own time axis, or a time such as 14:30. [default: the end]"),
]
WholeOption = Annotated[bool, typer.Option("--whole", help="A portrait of all the tracks, with no fading by age.")]


@reads_track_files
def render(
    tracks: TracksArgument,
    output: OutputOption,
    date: DateOption = None,
    at: AtOption = None,
    whole: WholeOption = False,
    size: SizeOption = "3840x2160",
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Draw the wall's picture of some tracks, as .png, .jpg or .svg."""
    from installation.export.day_files import closing_time
    from installation.export.picture import check_picture_name, save_picture
    from installation.scene.compose import compose, portrait

    check_picture_name(output)
    if whole and at:
        raise Problem("--whole draws all the tracks, and --at one moment. Give only one of them.")
    canvas = parse_size(size)
    day, settings = day_to_draw(tracks, output, date, site, data, hints)
    if whole:
        return save_picture(portrait([day], settings.display), math.inf, canvas, output)
    end = math.inf if Path(tracks).is_file() else closing_time(day)  # a stored day looks like its published picture
    t = _moment(at, day, settings.calendar) if at else end
    scene = compose(day, settings.display, t)
    save_picture(scene, t, canvas, output)
    if at and day.published and t < (first := min(track.t[0] for track in day.published)):
        typer.echo(f"This is empty, since --at {at} is before the first track, at second {first:.0f}.", err=True)
    if day.published and not scene.tracks and not at:
        before = dt.datetime.fromtimestamp(max(track.t[-1] for track in day.published) - 1, settings.calendar.zone)
        typer.echo(f"The wall was cleared, so this is empty. To see it before, add --at {before:%H:%M:%S}", err=True)


def day_to_draw(
    tracks: str, output: Path, date: str | None, site: Path | None, data: Path | None, hints: TableHints
) -> tuple["Day", "Site"]:
    from installation.archive.lookup import open_day
    from installation.config import load_site

    check_not_input(output, tracks)
    settings = load_site(site)
    return open_day(tracks, settings, data, parse_date(date) if date else None, hints=hints), settings


def _moment(typed: str, day: "Day", calendar: "CalendarSettings") -> float:
    """A time as a track file would spell it, or a time of day if the tracks are dated."""
    from installation.formats import cells
    from installation.formats.points import FIRST_UNIX_TIME
    from installation.scene.days import ONE_DAY, date_of, start_of

    start = min((track.t[0] for track in day.tracks), default=0)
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
