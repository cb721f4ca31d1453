"""What a camera's walkers have shown of it, where the site file says too little. It is kept across restarts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from installation.config import ONLY_CAMERA
from installation.geometry.perspective import Aim, Position
from installation.model import Size


@dataclass(frozen=True)
class LearntView:
    """Over a calibrated floor, the camera's `position`; over any other, its `aim` and with that the scale."""

    image_size: Size
    calibration: tuple[tuple[float, ...], ...] | None = None  # the homography that `position` belongs to
    position: Position | None = None
    aim: Aim | None = None
    floor_aim: Aim | None = None  # gives the floor its metres, and stays while `aim` improves by small steps
    samples: int = 0  # sightings of walkers behind it; the more, the longer it stands before it is checked


def learnt_to_json(views: Mapping[str, LearntView]) -> dict[str, Any]:
    return {"cameras": TypeAdapter(dict[str, LearntView]).dump_python(dict(views), mode="json")}


def learnt_from_json(stored: Any) -> dict[str, LearntView]:
    """By camera. What cannot be read is left out, and so is learnt again."""
    try:
        if "cameras" in stored:
            return TypeAdapter(dict[str, LearntView]).validate_python(stored["cameras"])
        return {ONLY_CAMERA: TypeAdapter(LearntView).validate_python(_from_version_1(stored))}
    except (ValueError, TypeError, KeyError):
        return {}


def _from_version_1(stored: Mapping[str, Any]) -> dict[str, Any]:
    """One camera, with its view as four numbers, of which the lengths are logarithms."""

    def aim(tilt: float, distance: float, roll: float, zoom: float) -> Aim:
        return Aim(tilt, float(np.exp(distance + zoom)), roll, float(np.exp(zoom)))

    known = {"image_size": stored["frame"], "calibration": stored["floor"], "samples": stored["fit_at"] * 2 // 3}
    if stored["floor"]:
        x, y, height, _ = stored["view"]
        return {**known, "position": (x, y, np.exp(height))}
    return {**known, "aim": aim(*stored["view"]), "floor_aim": aim(*stored["first_view"])}
