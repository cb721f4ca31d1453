"""Changes to one camera, for a site file that has [camera] with [floor] or a list of [[cameras]]."""

import tomllib
from collections.abc import Mapping
from typing import Any

from installation.config import ONLY_CAMERA, FloorMarks, Site
from installation.simulator import with_demo_calibration
from installation.web.editing import Entries

CameraKeys = Mapping[str, Mapping[str, Any] | None]  # by name; None removes a camera, and a new name adds one


def camera_edit(site: Site, name: str, keys: Mapping[str, Any]) -> dict[str, Any]:
    """For a camera that the file names, in the way that the file writes it."""
    if site.cameras:
        return {"cameras": Entries({name: keys})} if keys else {}
    marks = {key: value for key, value in keys.items() if key in FloorMarks.model_fields}
    others = {key: value for key, value in keys.items() if key not in marks}
    return {table: values for table, values in (("camera", others), ("floor", marks)) if values}


def cameras_edit(site: Site, text: str, edits: CameraKeys) -> dict[str, Any]:
    """For any cameras of the `site` that a file's `text` holds. The file takes the form of a list when it must."""
    if not site.cameras and {*edits} <= {ONLY_CAMERA}:
        return camera_edit(site, ONLY_CAMERA, edits.get(ONLY_CAMERA) or {})
    entries, changes = Entries(), {}
    if not site.cameras:
        typed = {name.lower(): table for name, table in tomllib.loads(text).items()}
        camera = dict(typed.get("camera", {}))
        marks = {key: value for key, value in typed.get("floor", {}).items() if key.lower() != "area"}
        changes = {table: dict.fromkeys(keys) for table, keys in (("camera", camera), ("floor", marks)) if keys}
        entries[ONLY_CAMERA] = {key.lower(): value for key, value in {**camera, **marks}.items()}
    for each in site.all_cameras:
        if len(parts := with_demo_calibration(site.with_cameras([each], None)).all_cameras) > 1:  # a whole hall
            if entries.pop(each.name, None) is None:
                entries[each.name] = None
            entries.update({part.name: {"source": part.source} for part in parts})
    for name, keys in edits.items():
        if keys is not None:
            entries[name] = {**(entries.get(name) or {}), **keys}
        elif entries.pop(name, None) is None:
            entries[name] = None
    return {**changes, "cameras": entries}
