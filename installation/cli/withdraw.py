"""`leave-a-trace withdraw`."""

import datetime as dt
from typing import Annotated

import typer

from installation.cli.options import DataOption, SiteOption, parse_date
from installation.errors import Problem


def withdraw(
    date: Annotated[str, typer.Argument(metavar="DATE", help="Such as 2027-01-04, or 'today'.")] = "today",
    track: Annotated[int | None, typer.Argument(metavar="TRACK", help="Without it, list the day's drawings.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Put the track back.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Take a track off the wall and out of all that is published."""
    from installation.archive.lookup import archive_of
    from installation.config import load_site

    if date.isdecimal():
        raise Problem(f"Name the day before the track, as in `leave-a-trace withdraw today {date}`.")
    settings = load_site(site)
    archive = archive_of(settings, data)
    day = archive.today() if date.strip().lower() == "today" else parse_date(date)
    if track is not None:
        archive.withdraw(day, track, undo)
        print(f"Track {track} of {day} is {'back' if undo else 'withdrawn'}.")
        return
    if undo:
        raise Problem(f"Name the track to put back, as in `leave-a-trace withdraw {day} 17 --undo`.")
    overview, zone = archive.overview(day), settings.calendar.zone
    print(f"{day}: {len(overview.drawings)} drawing{'s' * (len(overview.drawings) != 1)}")
    for sketch in overview.drawings:
        start, end = (dt.datetime.fromtimestamp(t, zone) for t in (sketch.t_start, sketch.t_end))
        print(f"track {sketch.track_id:<7} {start:%H:%M:%S} to {end:%H:%M:%S}{'  withdrawn' * sketch.withdrawn}")
    for track_id in sorted(overview.moderation.withdrawn - {sketch.track_id for sketch in overview.drawings}):
        print(f"track {track_id:<7} {'no drawing':<20}  withdrawn")
