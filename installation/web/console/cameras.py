"""The site's cameras: adding, removing and setting them, and saving whatever else is changed about them."""

import re
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from installation.config import NamedCamera, Site, names_a_file, names_a_tracker, names_the_demo
from installation.errors import Problem
from installation.geometry.lens import SUFFIXES
from installation.simulator import open_demo, with_demo_calibration
from installation.tomlfile import Table
from installation.web.camera_edits import CameraKeys, cameras_edit
from installation.web.console.settings import SiteEditor
from installation.web.editing import ChangedMeanwhile, version_of
from installation.web.wall import Wall

# The console names no path outside the site's folder, and no address to listen on.
DEVICE_KEYS = {"name", "source", "lens", "exposure_ms", "gain"}


class CameraChoice(Table):
    camera: str | None = None  # the first, if none is named


class NewCamera(Table):
    name: str
    source: str


class DeviceEdit(Table):
    """What is left out stays as it is."""

    version: str
    name: str = ""
    source: str = ""
    lens: str | None = None
    exposure_ms: float | None = None
    gain: float | None = None


class CameraList:
    def __init__(self, wall: Wall, settings: SiteEditor, site_file: Path | None) -> None:
        self._wall, self._settings, self._site_file = wall, settings, site_file

    @property
    def site(self) -> Site:
        """As it is saved, with what the demo knows of its own cameras."""
        return with_demo_calibration(self._settings.current()[0])

    def named(self, name: str | None) -> NamedCamera:
        for camera in self.site.all_cameras:
            if name in (None, camera.name):
                return camera
        raise HTTPException(404, f"There is no camera '{name}' any more.")

    def show(self) -> dict[str, Any]:
        site = self.site
        return {"cameras": [self._entry(camera, site) for camera in site.all_cameras], "lenses": self._lenses()}

    def add(self, new: NewCamera) -> dict[str, Any]:
        if (name := new.name.strip()).casefold() in (camera.name.casefold() for camera in self.site.all_cameras):
            raise Problem(f"There is a camera '{name}' already. Give this one another name.")
        self.save({name: {"source": _allowed_source(new.source)}})
        return self.show()

    def remove(self, name: str) -> dict[str, Any]:
        camera, cameras = self.named(name), self.site.all_cameras
        if len(cameras) == 1:
            raise Problem("The wall needs one camera. Add another first, or change this one's source.")
        # The area is in metres, which go with the last camera that has any.
        measured = any(other.image_points or names_a_tracker(other.source) for other in cameras if other != camera)
        self.save({name: None}, {} if measured else {"area": None})
        return self.show()

    def set_device(self, name: str, edit: DeviceEdit) -> dict[str, Any]:
        require_version(edit.version, _device(self.named(name)))
        keys = edit.model_dump(include=DEVICE_KEYS, exclude_unset=True)
        if keys.get("lens") not in (None, *self._lenses()):
            raise Problem("Choose a lens file from the site's folder.")
        if "source" in keys:
            keys["source"] = _allowed_source(edit.source)
        self.save({name: keys})
        return self.show()

    def relearn(self, chosen: CameraChoice) -> None:
        self._wall.relearn(chosen.camera)

    def save(self, edits: CameraKeys, floor: dict[str, Any] | None = None) -> None:
        """Write these changes, if the wall could run on them."""
        with self._settings.saving:
            file = self._settings.file()
            changes = cameras_edit(file.content(), file.text, edits) if edits else {}
            if floor:
                changes["floor"] = {**changes.get("floor", {}), **floor}
            self._settings.write(file, changes)

    def require_own_pictures(self) -> None:
        """What is marked on the demo's picture must not replace a real camera's calibration."""
        if self._shows_the_demo_instead(self.site):
            raise Problem("The wall was started on the demo, not on the site's camera. Restart it without --source.")

    def _shows_the_demo_instead(self, site: Site) -> bool:
        running, saved = ({camera.source for camera in each} for each in (self._wall.cameras, site.all_cameras))
        return any(map(names_the_demo, running)) and not running & saved

    def _entry(self, camera: NamedCamera, site: Site) -> dict[str, Any]:
        return {
            "name": camera.name,
            "device": _device(camera),
            "version": version_of(_device(camera)),
            "has_pictures": not names_a_tracker(camera.source),
            "calibrated": bool(camera.image_points) or names_a_tracker(camera.source),
            "waiting": self._waiting(camera, site),
        }

    def _waiting(self, camera: NamedCamera, site: Site) -> str:
        """How the running wall differs from what is saved, if it does."""
        faults = {each["name"]: each["code"] for each in self._wall.health(private=False)["cameras"]}
        if faults.get(camera.name) == "camera_frozen":
            return "This picture is not live: the camera sends the same one over and over."
        running = next((each for each in self._wall.cameras if each.name == camera.name), None)
        if running is None or running.source != camera.source:
            return "The wall is not running on this source. It takes it up when it is next started without --source."
        in_use = running == camera and self._wall.rig.cameras[0].area == site.floor.area
        return "" if in_use else "The wall has not taken up what is saved. If this stays, see Health."

    def _lenses(self) -> list[str]:
        files = self._site_file.parent.iterdir() if self._site_file else ()
        return sorted(path.name for path in files if path.suffix.lower() in SUFFIXES)


def require_version(version: str, values: object) -> None:
    if version != version_of(values):
        raise ChangedMeanwhile("Someone else has changed this camera since this page loaded it")


def _device(camera: NamedCamera) -> dict[str, Any]:
    brought = names_the_demo(camera.source) and camera.lens == open_demo(camera.source).settings.lens
    lens = None if brought else camera.lens
    return {**camera.model_dump(mode="json", include=DEVICE_KEYS), "lens": lens and lens.name}


def _allowed_source(typed: str) -> str:
    if names_a_file(source := typed.strip()) or re.match(r"(?!rtsps?:|https?:)\w+://", source, re.IGNORECASE):
        raise Problem(
            "The source is basler, basler:SERIAL, a webcam's number, an rtsp or http address, or demo. "
            "Footage and other systems' trackers are named in the site file."
        )
    return source
