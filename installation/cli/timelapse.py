"""`leave-a-trace timelapse`."""

from typing import Annotated

import typer

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    parse_size,
    reads_track_files,
)
from installation.cli.render import DateOption, SizeOption, day_to_draw
from installation.formats.hints import NO_HINTS, TableHints

SecondsOption = Annotated[int, typer.Option(min=2, max=3600, metavar="N", help="The film's length at most.")]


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
    from installation.export.film import check_film_name, write_film

    check_film_name(output)
    canvas = parse_size(size)
    day, settings = day_to_draw(tracks, output, date, site, data, hints)
    write_film(day, settings.display, output, canvas, seconds)
