"""`export`, `report` and `publish`: the archive as track files, as counts and as a static site."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    counted,
    open_archive,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints


@reads_track_files
def export(
    tracks: TracksArgument,
    output: OutputOption,
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Write tracks as .csv, .xml or .txt (PeTrack, for PedPy).

    A day of the archive comes without its withdrawn tracks. Tracks that were measured under earlier floor points go
    into files of their own.
    """
    from installation.archive.lookup import open_tracks_by_floor
    from installation.config import load_site
    from installation.formats.track_files import check_output, write_tracks

    check_output(output)
    check_not_input(output, tracks)
    *earlier, latest = open_tracks_by_floor(tracks, load_site(site), data, hints)
    write_tracks(latest, output)
    print(f"Wrote {counted(len(latest), 'track')} to {output}.")
    ending = "".join(output.suffixes[-2 if output.suffix.lower() == ".gz" else -1 :])
    for number, found in enumerate(earlier, 1):
        if found:
            write_tracks(found, path := output.with_name(f"{output.name.removesuffix(ending)}-floor{number}{ending}"))
            print(f"Wrote {len(found):,} more to {path}: they were measured under other floor points.")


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


def publish(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Without it, web.publish_folder.")
    ] = None,
    site: SiteOption = None,
    data: DataOption = None,
) -> None:
    """Write the public pages as a static site, or bring one up to date."""
    from installation.pages import static_site

    settings, archive = open_archive(site, data)
    if not (folder := output or settings.web.publish_folder):
        raise Problem("Name the folder for the pages, as in `leave-a-trace publish -o public`.")
    tally = static_site.publish(archive, settings, folder, take_over=True)
    print(f"{folder} is up to date. Files written: {tally.written:,}. Files removed: {tally.removed:,}.")
