"""The one check of a site's settings: at the start, before they are adopted, and before the console saves them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from installation.config import Site, names_a_file
from installation.detection.picture import size_of
from installation.errors import Problem
from installation.geometry.rig import Rig, naming_camera
from installation.scene.palettes import palette_files, palette_folder
from installation.sources.opening import check_source, open_source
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
    if replayed_file(site, source):
        Rig.from_site(site)
    else:
        _check_cameras(site, source, sensors)


def _check_cameras(site: Site, source: str | None, sensors: Sensors | None) -> None:
    from installation.detection.detector import read_empty_floor  # a replay starts sooner without these
    from installation.sensing.inputs import running_site

    site = running_site(site, source)
    sizes = sensors.sizes(site) if sensors else {}
    for camera in site.all_cameras:
        with naming_camera(camera.name, site):
            if sensors and names_a_file(camera.source) and camera.name not in sizes:  # a start opens it at once anyway
                with open_source(camera.source, camera) as footage:
                    if frame := next(iter(footage), None):
                        sizes[camera.name] = size_of(frame.image)
            if camera.empty_floor:
                read_empty_floor(camera.empty_floor, sizes.get(camera.name))
            if camera.pfs and not camera.pfs.is_file():
                raise Problem(f"There is no file {camera.pfs}. Correct camera.pfs, or remove it.")
    Rig.from_site(site, sizes)
    if sensors:
        sensors.check_settings(site)
