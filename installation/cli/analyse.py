"""`analyse` and `learn`: which tracks are drawings, and which are unusual."""

from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import (
    IMAGE_SUFFIXES,
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_to_write,
    reads_track_files,
)
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints


@reads_track_files
def analyse(
    tracks: TracksArgument,
    output: OutputOption,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also plot normality, the strangest detour and the drawings.")
    ] = None,
    models: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Models made by `learn`. Without it they learn from TRACKS.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Print the reason for each verdict.")] = False,
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Say of each track whether it is a drawing, or unusual."""
    from installation.archive.lookup import open_tracks_and_floor
    from installation.atypical.models import Models
    from installation.config import load_site
    from installation.drawings.judge import judge_with_models
    from installation.files import replacing
    from installation.formats.verdicts import write_verdicts

    check_to_write(output, "verdicts", [".csv"], tracks)
    if plot:
        check_to_write(plot, "the plot", IMAGE_SUFFIXES, tracks)
    settings = load_site(site)
    given = Models.load(models) if models else None
    walked, floor = open_tracks_and_floor(tracks, settings, data, hints)
    analysis = judge_with_models(walked, floor, settings.drawings, given)
    rows = [verdict for _, verdict in sorted(analysis.verdicts.items())]
    write_verdicts(rows, output)
    if plot:
        from installation.export.plot import plot_analysis

        with replacing(plot) as draft:
            plot_analysis(walked, analysis, floor, settings.drawings).savefig(draft)
    if explain:
        print("".join(f"Track {verdict.track_id}: {verdict.reason}\n" for verdict in rows), end="")
    drawn, atypical = sum(verdict.drawn for verdict in rows), sum(verdict.atypical for verdict in rows)
    print(f"Tracks: {len(rows):,}. Drawn: {drawn:,}. Atypical: {atypical:,}. The verdicts are in {output}.")
    if analysis.models.caveat:
        print(analysis.models.caveat)


@reads_track_files
def learn(
    tracks: Annotated[
        list[str], typer.Argument(metavar="TRACKS...", help="Track files, or dates in the archive such as 2027-01-04.")
    ],
    output: OutputOption,
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Learn how people move in a place.

    Writes the Markov and pursuit models as an .npz file, for `analyse --models`.
    """
    from installation.archive.lookup import open_tracks
    from installation.atypical.models import Models
    from installation.atypical.tracklets import SCALES
    from installation.config import load_site

    check_to_write(output, "models", [".npz"], *tracks)
    settings = load_site(site)
    models = Models.learn(track for argument in tracks for track in open_tracks(argument, settings, data, hints))
    if not models.tracks:
        raise Problem(f"There is nothing to learn: no track is {SCALES[0]:g} m long. Give tracks in metres.")
    models.save(output)
    print(models.caveat or f"The Markov and pursuit models learnt from {models.tracks:,} tracks.")
    print(f"They are in {output}.")
