"""`leave-a-trace export`."""

from pathlib import Path

from installation.cli.options import DataOption, OutputOption, SiteOption, TracksArgument
from installation.errors import Problem


def export(tracks: TracksArgument, output: OutputOption, site: SiteOption = None, data: DataOption = None) -> None:
    """Write tracks as .csv, .xml or .txt (PeTrack, for PedPy), without withdrawn ones."""
    from installation.archive.formats import check_output, write_tracks
    from installation.archive.lookup import open_tracks
    from installation.config import load_site

    check_output(output)
    if output.exists() and Path(tracks).exists() and output.samefile(tracks):
        raise Problem(f"{output} is the input. Give another name for the output.")
    write_tracks(open_tracks(tracks, load_site(site), data), output)
