"""`track`: from footage to a track file."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from installation.cli.options import OutputOption, SiteOption, check_not_input, check_to_write, counted
from installation.errors import Problem


class Method(StrEnum):
    people = "people"
    features = "features"


def track(
    output: OutputOption,
    source: Annotated[
        str | None,
        typer.Argument(metavar="SOURCE", help="A video, a folder of frames, a camera or demo; else the site's."),
    ] = None,
    site: SiteOption = None,
    method: Annotated[
        Method, typer.Option(case_sensitive=False, help="features follows corners, in crowds too dense to separate.")
    ] = Method.people,
    overlay: Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Also film what the tracker saw.")] = None,
    duration: Annotated[float | None, typer.Option(metavar="SECONDS", help="Stop after this much footage.")] = None,
    min_spread: Annotated[
        float | None, typer.Option(min=0, metavar="METRES", help="Leave out feature tracks that spread less.")
    ] = None,
) -> None:
    """Turn footage into tracks, as the wall would."""
    from installation.config import load_site
    from installation.formats.track_files import check_output, write_tracks
    from installation.sensing.footage import Footage
    from installation.sensing.fusion import Fusion
    from installation.sensing.inputs import running_site

    settings = running_site(load_site(site), source)
    if source is None and site is None and duration is None:
        raise Problem("Name the footage to track, as in: leave-a-trace track clip.mp4 -o tracks.csv")
    if overlay and method == Method.features:
        raise Problem("--overlay shows the people tracker, so it does not go with --method features.")
    if min_spread is not None and method == Method.people:
        raise Problem("--min-spread applies only to --method features.")
    sources = [camera.source for camera in settings.all_cameras]
    check_output(output)
    check_not_input(output, *sources)
    if overlay:
        check_to_write(overlay, "the overlay", [".mp4"], *sources)

    with Footage(settings, duration) as footage:
        if method == Method.features:
            from installation.sensing.features import MIN_SPREAD, feature_tracks

            tracks = feature_tracks(footage, settings, MIN_SPREAD if min_spread is None else min_spread)
        else:
            fusion = Fusion(settings)
            if overlay:
                from installation.export.overlay import overlay_film
            with overlay_film(overlay, fusion, footage.fps) if overlay else nullcontext() as film_frame:
                tracks = fusion.track(footage, film_frame)
    if footage.problem and not tracks:
        raise footage.problem
    write_tracks(tracks, output)
    print(f"Wrote {counted(len(tracks), 'track')} to {output}.")
    if footage.problem:
        raise Problem(f"{footage.problem} What was tracked until then has been written.")
