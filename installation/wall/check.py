"""The one check of a site's settings: at the start, before they are adopted, and before the console saves them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from installation.config import Site
from installation.errors import Problem
from installation.geometry.rig import Rig, naming_camera
from installation.scene.palettes import palette_files, palette_folder
from installation.sources.opening import check_source
from installation.wall.alerts import check_addresses
from installation.wall.feed import replayed_file

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors


def check_site(
    site: Site, source: str | None = None, sensors: Sensors | None = None, unused: Collection[str] = ()
) -> None:
    """Raise a `Problem` that names the first mistake.

    `source` stands in for the site's own, and `unused` ones are not looked for. Running `sensors` know what no file
    says: how large the pictures are, and which exposures the camera takes.
    """
    palette_files(palette_folder(site))
    check_addresses(site.alerts.notify)
    for camera in site.all_cameras:
        with naming_camera(camera.name, site):
            if camera.source not in unused:
                check_source(camera)
            for key, path in (("empty_floor", camera.empty_floor), ("pfs", camera.pfs)):
                if path and not path.is_file():
                    raise Problem(f"There is no file {path}. Correct camera.{key}, or remove it.")
    if replayed_file(site, source):
        Rig.from_site(site)
        return
    from installation.sensing.inputs import running_site  # a replay starts sooner without the tracker's libraries

    running = running_site(site, source)
    Rig.from_site(running, sensors.sizes(running) if sensors else None)
    if sensors:
        sensors.check_settings(running)
