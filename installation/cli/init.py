"""`init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where the site is to live.")],
    source: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="The camera: basler[:SERIAL], a webcam's number or a URL. Default: demo."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin. Default: this machine's.")
    ] = None,
) -> None:
    """Make a folder for a new wall.

    It holds settings, palettes, the console's secret and a systemd unit. Nothing is overwritten.
    """
    from installation.config import load_site, names_the_demo
    from installation.setup.site_folder import SITE_FILE, create

    for name, new in create(folder, source, timezone).items():
        print("Wrote" if new else "Kept ", folder / name)
    settings = load_site(folder / SITE_FILE)
    calendar = settings.calendar
    step = "name a camera in place of the demo" if names_the_demo(settings.camera.source) else "calibrate the floor"
    site = shlex.quote(str(folder / SITE_FILE))
    print(
        f"\nThe wall will clear at {calendar.reset:%H:%M} in the time zone {calendar.zone}.\n"
        f"Check this machine:  leave-a-trace doctor --site {site}\n"
        f"Start the wall:      leave-a-trace run --site {site}\n"
        f"Then open the console at the address that it prints, and {step}."
    )
