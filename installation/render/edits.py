"""Changing a stroke that is already on the wall: subtract its old end, and add its new one.

The unchanged segments near that end are subtracted and added with it. They cancel out, but they keep the end from
inking pixels that the stroke already has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from installation.model import Floats
from installation.render.paths import START, Flags, Indices, X, Y, ragged

# Only the newest nearby segments take part, or a child running in circles would make every frame slower.
NEIGHBOURS = 128
NEIGHBOURS_PER_CHANGE = 4

Edit = tuple[Floats, Floats]  # a stroke's rows before and after


@dataclass(frozen=True)
class Segments:
    """The segments to lay, named by the rows at which they end."""

    rows: Floats
    ends: Indices
    stroke: Indices  # edit i has the old stroke 2 * i and the new stroke 2 * i + 1
    changed: Flags

    @property
    def signs(self) -> Floats:
        return (self.stroke & 1) * 2.0 - 1


def segments_for(edits: Sequence[Edit], width_px: float) -> Segments:
    versions = [rows for edit in edits for rows in edit]
    rows = np.concatenate(versions)
    counts = np.array([len(version) for version in versions])
    stroke, within = ragged(counts)
    edit = stroke >> 1
    is_segment = rows[:, START] == 0
    if not counts[::2].any():
        ends = np.flatnonzero(is_segment)
        return Segments(rows, ends, stroke[ends], is_segment[ends])

    # A segment's joints depend on the next point too, so the change begins one segment before the first new row.
    changed = is_segment & (within >= _first_differences(rows, counts, stroke, within)[edit] - 1)
    near = is_segment & ~changed & _near(rows, edit, changed, width_px + 2)
    newer = np.cumsum(near)
    newer = newer[np.cumsum(counts)[stroke] - 1] - newer
    allowed = NEIGHBOURS + NEIGHBOURS_PER_CHANGE * np.bincount(edit, changed)
    ends = np.flatnonzero(changed | (near & (newer < allowed[edit])))
    return Segments(rows, ends, stroke[ends], changed[ends])


def _first_differences(rows: Floats, counts: Indices, stroke: Indices, within: Indices) -> Indices:
    """For each edit, the first row that its two versions do not share. It lies far past both if they are equal."""
    old, new = counts[::2], counts[1::2]
    first = np.where(old == new, len(rows), np.minimum(old, new))
    paired = np.flatnonzero((stroke & 1 == 0) & (within < new[stroke >> 1]))
    differing = paired[(rows[paired] != rows[paired + old[stroke[paired] >> 1]]).any(axis=1)]
    np.minimum.at(first, stroke[differing] >> 1, within[differing])
    return first


def _near(rows: Floats, edit: Indices, changed: Flags, distance: float) -> Flags:
    """Which segments come within `distance` of the box around their edit's changes."""
    near = np.ones(len(rows), bool)
    for axis in (X, Y):
        previous = np.roll(rows[:, axis], 1)
        low, high = np.minimum(previous, rows[:, axis]), np.maximum(previous, rows[:, axis])
        box_low, box_high = np.full(edit[-1] + 1, np.inf), np.full(edit[-1] + 1, -np.inf)
        np.minimum.at(box_low, edit[changed], low[changed])
        np.maximum.at(box_high, edit[changed], high[changed])
        near &= (low < box_high[edit] + distance) & (high > box_low[edit] - distance)
    return near
