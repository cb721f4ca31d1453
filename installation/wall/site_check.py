"""The one check of a site's settings: at the start, before they are adopted, and before the console saves them."""

from __future__ import annotations

import socket
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from installation.config import CameraSettings, NamedCamera, Site, names_a_file
from installation.detection.picture import size_of
from installation.errors import Problem
from installation.geometry.rig import Rig, naming_camera
from installation.scene.palettes import palette_files, palette_folder
from installation.sources.opening import check_source, open_source
from installation.wall.alerts import check_addresses
from installation.wall.feed import replayed_file

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors

BASLER_KEYS = {"fps", "pixel_format", "exposure_ms", "gain", "packet_size", "packet_delay"}


def check_site(
    site: Site, source: str | None = None, sensors: Sensors | None = None, unused: Collection[str] = ()
) -> None:
    """Raise a `Problem` that names the first mistake.

    `source` stands in for the site's own, and `unused` ones are not looked for. Running `sensors` know what no file
    says: how large the pictures are, and which exposures the camera takes.
    """
    try:
        palette_files(palette_folder(site))
        check_addresses(site.alerts.notify)
        _check_archive_folder(site.archive.folder)
        _check_host(site.web.host)
        for camera in site.all_cameras:
            with naming_camera(camera.name, site):
                if camera.source not in unused:
                    check_source(camera)
        if replayed_file(site, source):
            Rig.from_site(site)
        else:
            _check_cameras(site, source, sensors)
    except OSError as error:  # as from a folder that the wall's user may not enter
        raise Problem(f"Cannot use {error.filename}: {error.strerror}. Check the path and its owner.") from None


def _check_archive_folder(folder: Path) -> None:
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise Problem(f"{file} is a file, so the archive cannot be kept there. Correct archive.folder.")


def _check_host(host: str) -> None:
    """Only this machine's own addresses can be bound. Nothing listens or is sent."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            trial.bind((host, 0))
    except OSError:
        raise Problem(f'web.host is {host}, which is not this machine. "0.0.0.0" serves the whole network.') from None


def _check_cameras(site: Site, source: str | None, sensors: Sensors | None) -> None:
    from installation.detection.detector import read_background  # a replay starts sooner without these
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
                read_background(camera.empty_floor, sizes.get(camera.name))
            if camera.pfs and not camera.pfs.is_file():
                raise Problem(f"There is no file {camera.pfs}. Correct camera.pfs, or remove it.")
            if sensors and _sets_a_new_basler(camera, sensors):
                _check_new_basler(camera, sensors)
    Rig.from_site(site, sizes)
    if sensors:
        sensors.check_settings(site)


def _sets_a_new_basler(camera: NamedCamera, sensors: Sensors) -> bool:
    is_new = all(camera.source != running.source for running in sensors.cameras)
    has_settings = any(getattr(camera, key) is not None for key in BASLER_KEYS)
    return is_new and has_settings and camera.source.lower().partition(":")[0] == "basler"


def _check_new_basler(camera: NamedCamera, sensors: Sensors) -> None:
    """Only the device knows which values it takes, so it is opened for a moment. That it is absent is no mistake."""
    try:
        device = open_source(camera.source, CameraSettings())
    except Problem:  # the wall may hold this very device under its old name, such as "basler" for "basler:SERIAL"
        held = [camera.model_copy(update={"source": old.source}) for old in sensors.cameras if old.name == camera.name]
        sensors.check_settings(Site().with_cameras(held, None))
    else:
        with device:
            device.check(camera)
