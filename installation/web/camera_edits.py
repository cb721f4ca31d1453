"""Changes to one camera, for a site file that has [camera] with [floor] or a list of [[cameras]]."""

import tomllib
from collections.abc import Mapping
from typing import Any

from installation.config import FloorMarks, Site
from installation.web.editing import Entries


def camera_edit(site: Site, name: str, keys: Mapping[str, Any]) -> dict[str, Any]:
    if site.cameras:
        return {"cameras": Entries({name: keys})} if keys else {}
    marks = {key: value for key, value in keys.items() if key in FloorMarks.model_fields}
    others = {key: value for key, value in keys.items() if key not in marks}
    return {table: values for table, values in (("camera", others), ("floor", marks)) if values}


def emptied_for_list(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keys of a file's one camera as they were typed, and the changes that remove them from their tables."""
    tables = {name.lower(): table for name, table in tomllib.loads(text).items()}
    camera, floor = (
        {key.lower(): value for key, value in tables.get(name, {}).items()} for name in ("camera", "floor")
    )
    marks = {key: value for key, value in floor.items() if key in FloorMarks.model_fields}
    removal = {table: dict.fromkeys(keys) for table, keys in (("camera", camera), ("floor", marks)) if keys}
    return {**camera, **marks}, removal
