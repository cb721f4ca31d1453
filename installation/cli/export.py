"""`leave-a-trace export`."""

from installation.cli.options import (
    DataOption,
    OutputOption,
    SiteOption,
    TracksArgument,
    check_not_input,
    counted,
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
