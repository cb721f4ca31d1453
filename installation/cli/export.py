"""`leave-a-trace export`."""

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
def export(
    tracks: TracksArgument,
    output: OutputOption,
    site: SiteOption = None,
    data: DataOption = None,
    hints: TableHints = NO_HINTS,
) -> None:
    """Write tracks as .csv, .xml or .txt (PeTrack, for PedPy).

    A day of the archive comes without its withdrawn tracks.
    """
    from installation.archive.lookup import open_tracks
    from installation.config import load_site
    from installation.formats.track_files import check_output, write_tracks

    check_output(output)
    check_not_input(output, tracks)
    found = open_tracks(tracks, load_site(site), data, hints)
    write_tracks(found, output)
    print(f"Wrote {len(found):,} {'track' if len(found) == 1 else 'tracks'} to {output}.")
