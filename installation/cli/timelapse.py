"""`leave-a-trace timelapse`."""

from typing import Annotated

import typer

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    parse_date,
    parse_size,
)
from installation.cli.render import DateOption, SizeOption

SecondsOption = Annotated[int, typer.Option(min=2, max=3600, metavar="N", help="The film's length at most.")]


def timelapse(
    tracks: TracksArgument,
    output: OutputOption,
    date: DateOption = None,
    seconds: SecondsOption = 30,
    size: SizeOption = "1920x1080",
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Make a film of a day, as .mp4."""
    from installation.archive.lookup import open_day
    from installation.config import load_site
    from installation.outputs.film import check_film_name, write_film

    check_film_name(output)
    check_not_input(output, tracks)
    canvas, settings = parse_size(size), load_site(site)
    day = open_day(tracks, settings, data, parse_date(date) if date else None, settings.display.highlight != "off")
    write_film(day, settings.display, output, canvas, seconds)
