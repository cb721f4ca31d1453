"""`run`: the wall itself."""

import datetime as dt
import math
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import (
    IMAGE_SUFFIXES,
    DataOption,
    SiteOption,
    check_not_input,
    check_to_write,
    parse_size,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints

MAX_SPEED = 1e6
SOURCES = (
    "demo, basler[:SERIAL], basler:emulator, a webcam's number, a URL, a video, a folder of frames or a track file"
)


@reads_track_files
def run(
    site: SiteOption = None,
    source: Annotated[str | None, typer.Option("--source", metavar="SOURCE", help=f"One of: {SOURCES}.")] = None,
    data: DataOption = None,
    headless: Annotated[bool, typer.Option("--headless", help="Open no window.")] = False,
    fullscreen: Annotated[bool, typer.Option("--fullscreen", help="Fill the monitor. Esc leaves.")] = False,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The canvas; 3840x2160 if headless.")] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="Local time, like 2027-01-04T10:00.")] = None,
    speed: Annotated[str, typer.Option(metavar="N|max", help="The pace of the wall's clock.")] = "1",
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop after this long, by that clock.")
    ] = None,
    screenshot: Annotated[Path | None, typer.Option(metavar="OUT.png", help="Save the canvas on exit.")] = None,
    stats: Annotated[Path | None, typer.Option(metavar="OUT.json", help="Save rates and timings on exit.")] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="The web page's port; 0 picks a free one.")] = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Run the installation."""
    from installation.files import check_writable

    if duration is not None and not duration >= 0:
        raise Problem(f"--duration {duration:g} is no length of time. Give 0 or more seconds.")
    canvas, moment, pace = parse_size(size) if size else None, _moment(start) if start else None, _pace(speed)
    if screenshot:
        check_to_write(screenshot, "a picture", IMAGE_SUFFIXES, source, site)
    if stats:
        check_writable(stats)
        check_not_input(stats, source, site)

    from installation.wall.options import Options
    from installation.wall.run import run_wall

    until = math.inf if duration is None else duration
    run_wall(
        Options(site, source, data, headless, fullscreen, canvas, moment, pace, until, screenshot, stats, port, hints)
    )
    # All is saved and closed. A thread left inside a camera's driver would crash if it woke while Python shuts down.
    sys.stdout.flush()
    os._exit(0)


def _moment(typed: str) -> dt.datetime:
    with suppress(ValueError):
        if 1980 <= (moment := dt.datetime.fromisoformat(typed.strip())).year < 3000:
            return moment
    raise Problem(f"--start '{typed}' is not a date and time from 1980 to 2999. Write it like 2027-01-04T10:00.")


def _pace(typed: str) -> float:
    if typed.strip().lower() == "max":
        return math.inf
    with suppress(ValueError):
        if 0.01 <= float(typed) <= MAX_SPEED:
            return float(typed)
    raise Problem(f"--speed '{typed}' is no pace. Give a number from 0.01 to {MAX_SPEED:.0f}, or max.")
