"""`leave-a-trace report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import (
    DataOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    open_archive,
    reads_track_files,
)
from installation.formats.hints import NO_HINTS, TableHints


@reads_track_files
def report(
    tracks: TracksArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The folder to write into.")],
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Count the visitors of many days, with charts and a poster.

    Writes days.csv, hours.csv, days.png, hours.png, poster.png and drawings.png.
    """
    from installation.archive.lookup import date_range, is_file, open_day
    from installation.drawings.judge import find_drawings
    from installation.report.writing import days_in_archive, days_in_file, write_report

    for name in "days.csv", "hours.csv":
        check_not_input(output / name, tracks)
    settings, archive = open_archive(site, data)
    if is_file(tracks):
        day = open_day(tracks, settings, data, judged=False, hints=hints)
        reported = days_in_file(replace(day, verdicts=find_drawings(day.tracks, settings.drawings)), archive, settings)
    else:
        reported = days_in_archive(*date_range(tracks, archive), archive, settings)
    days = [day.whole for day in write_report(reported, settings, output)]
    visitors, drawings = sum(day.visitors or 0 for day in days), sum(day.drawings or 0 for day in days)
    print(f"Days: {len(days):,}. Visitors: {visitors:,}. Drawings: {drawings:,}. The report is in {output}.")
    if unseen := sum(day.status in ("partly seen", "not seen", "no record") for day in days):
        print(f"Days that were not seen in full: {unseen:,}. The counts mark them.")
