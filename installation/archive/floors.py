"""Keeping apart tracks that were measured under different floor points, and so must not be laid over each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from installation.model import Day, Floats, Floor, Moderation, Period, Track, Verdict

SAME_BOUNDS = 0.25  # metres
NO_CAMERAS = '{"cameras":[]}'  # the rig of a replayed track file, whose metres are taken to be the site's


@lru_cache(maxsize=64)
def same_coordinates(one: Floor, other: Floor) -> bool:
    """A new area or a further camera leaves every place its numbers. New floor points do not."""
    if one.rig == other.rig or NO_CAMERAS in (one.rig, other.rig):
        return True
    if not (one.rig and other.rig):  # a track file, or a day stored by version 1: only the outline tells
        return bool(np.allclose(_bounds(one), _bounds(other), rtol=0, atol=SAME_BOUNDS))
    from installation.geometry.rig import Rig  # slow to import, and seldom needed

    try:
        return Rig.from_json(one.rig).shares_coordinates(Rig.from_json(other.rig))
    except ValueError:  # the stored text is damaged
        return False


def may_share_coordinates(one: Floor | None, other: Floor | None) -> bool:
    """A floor that is not known contradicts none."""
    return not (one and other) or same_coordinates(one, other)


def coordinates_of(floor: Floor | None, periods: Sequence[Period]) -> int:
    """The number of a period with the same coordinates, or else a new one. So ink returns when a slip is undone."""
    for period in reversed(periods):
        if may_share_coordinates(floor, period.floor):
            return period.coordinates
    return max((period.coordinates + 1 for period in periods), default=0)


def day_of(
    periods: Sequence[Period],
    tracks: Mapping[int, list[Track]],
    verdicts: Mapping[int, dict[int, Verdict]],
    moderation: Moderation,
) -> Day:
    """`tracks` and `verdicts` come by `Period.coordinates`."""
    parts = {}
    for number, floor in {period.coordinates: period.floor for period in periods}.items():
        own = tracks.get(number, [])
        parts[number] = Day(periods[-1].style, floor or Floor.around(own), own, verdicts.get(number, {}), moderation)
    return replace(parts.pop(periods[-1].coordinates), periods=tuple(periods), other_floors=parts)


def _bounds(floor: Floor) -> Floats:
    """As the camera sees them, so that a floor that was only turned or mirrored has others."""
    seen = floor.as_seen(floor.outline)
    return np.array([seen.min(axis=0), seen.max(axis=0)])
