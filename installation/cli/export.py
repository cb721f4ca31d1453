"""`leave-a-trace export`."""

from installation.cli.options import DataOption, OutputOption, SiteOption, TracksArgument, check_not_input


def export(tracks: TracksArgument, output: OutputOption, site: SiteOption = None, data: DataOption = None) -> None:
    """Write tracks as .csv, .xml or .txt (PeTrack, for PedPy), without withdrawn ones."""
    from installation.archive.formats import check_output, write_tracks
    from installation.archive.lookup import open_tracks
    from installation.config import load_site

    check_output(output)
    check_not_input(output, tracks)
    write_tracks(open_tracks(tracks, load_site(site), data), output)
