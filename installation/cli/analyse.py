"""`leave-a-trace analyse`."""

from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    reads_track_files,
)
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
    from installation.files import check_destination, replacing
    from installation.formats.verdicts import write_verdicts

    check_destination(output, "verdicts", [".csv"])
    if plot:
        check_destination(plot, "the plot", [".png", ".jpg"])
    for written in filter(None, (output, plot)):
        check_not_input(written, tracks)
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
        typer.echo("".join(f"Track {verdict.track_id}: {verdict.reason}\n" for verdict in rows), nl=False)
    drawn, atypical = sum(verdict.drawn for verdict in rows), sum(verdict.atypical for verdict in rows)
    typer.echo(f"Tracks: {len(rows):,}. Drawn: {drawn:,}. Atypical: {atypical:,}. The verdicts are in {output}.")
    if analysis.models.caveat:
        typer.echo(analysis.models.caveat)
