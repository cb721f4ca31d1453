"""`leave-a-trace learn`."""

from typing import Annotated

import typer

from installation.cli.options import DataOption, OutputOption, SiteOption, reads_track_files
from installation.errors import Problem
from installation.formats.hints import NO_HINTS, TableHints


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
    from installation.files import check_destination

    check_destination(output, "models", [".npz"])
    settings = load_site(site)
    models = Models.learn(track for argument in tracks for track in open_tracks(argument, settings, data, hints))
    if not models.tracks:
        raise Problem(f"There is nothing to learn: no track is {SCALES[0]:g} m long. Give tracks in metres.")
    models.save(output)
    typer.echo(models.caveat or f"The Markov and pursuit models learnt from {models.tracks:,} tracks.")
    typer.echo(f"They are in {output}.")
