"""Changing a stroke that is already on the wall: subtract its old end, and add its new one.

The unchanged segments that overlap that end are subtracted and added with it. They cancel out, but they keep the end
from inking pixels that the stroke already has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from installation.model import Floats
from installation.render.paths import START, Flags, Indices, X, Y, ragged
from installation.render.quads import Quads, cover

CLOCKS = slice(4, 7)  # on the canvas, a path's rows go on with the clock of each layer
NO_STROKE: Floats = np.empty((0, 7))

# Only the newest nearby segments take part, or a child running in circles would make every frame slower.
NEIGHBOURS = 128
NEIGHBOURS_PER_CHANGE = 4

Edit = tuple[Floats, Floats]  # a stroke's rows before and after


@dataclass(frozen=True)
class Marks:
    """The segments to add and subtract."""

    quads: Quads
    clocks: Floats  # (n, start and end, layer)
    stroke: Indices  # edit i subtracts the stroke 2 * i and adds the stroke 2 * i + 1
    changed: Flags  # the picture changes only within these


def marks_for(edits: Sequence[Edit], reach: float) -> Marks | None:
    """`reach` is how far ink spreads from a segment. None means that nothing has changed."""
    versions = [rows for edit in edits for rows in edit]
    rows = np.concatenate(versions)
    counts = np.array([len(version) for version in versions])
    stroke, within = ragged(counts)
    is_segment = rows[:, START] == 0
    changed = is_segment & (within >= _first_differences(rows, counts, stroke, within)[stroke >> 1])
    if not changed.any():
        return None
    chosen = changed
    if (unchanged := is_segment & ~changed).any():
        near = unchanged & _near(rows, stroke >> 1, changed, 2 * reach + 1)
        so_far = near.cumsum()
        newer = so_far[counts.cumsum()[stroke] - 1] - so_far
        allowed = NEIGHBOURS + NEIGHBOURS_PER_CHANGE * np.bincount(stroke >> 1, changed)
        chosen = changed | (near & (newer < allowed[stroke >> 1]))

    (ends,) = chosen.nonzero()
    joints = np.convolve(chosen, np.ones(4, bool))[2:-1]  # a segment's two rows, and one more on either side
    quads = cover(rows[joints], joints.cumsum()[ends] - 1, stroke[ends], reach)
    needed = _needed(quads, stroke[ends], changed[ends])
    ends = ends[needed]
    return Marks(quads.only(needed), rows[ends[:, None] - (1, 0), CLOCKS], stroke[ends], changed[ends])


def _first_differences(rows: Floats, counts: Indices, stroke: Indices, within: Indices) -> Indices:
    """For each edit, the first row that its two versions do not share."""
    old, new = counts[::2], counts[1::2]
    first = np.minimum(old, new)
    (paired,) = ((stroke & 1 == 0) & (within < first[stroke >> 1])).nonzero()
    differing = paired[(rows[paired] != rows[paired + old[stroke[paired] >> 1]]).any(axis=1)]
    np.minimum.at(first, stroke[differing] >> 1, within[differing])
    return first


def _near(rows: Floats, edit: Indices, changed: Flags, distance: float) -> Flags:
    """Which segments come within `distance` of the box around their edit's changes."""
    near = np.ones(len(rows), bool)
    edit, changed = edit[1:], changed[1:]
    for axis in (X, Y):
        low, high = np.minimum(rows[:-1, axis], rows[1:, axis]), np.maximum(rows[:-1, axis], rows[1:, axis])
        box_low, box_high = np.full(edit[-1] + 1, np.inf), np.full(edit[-1] + 1, -np.inf)
        np.minimum.at(box_low, edit[changed], low[changed] - distance)
        np.maximum.at(box_high, edit[changed], high[changed] + distance)
        near[1:] &= (low < box_high[edit]) & (high > box_low[edit])
    return near


def _needed(quads: Quads, stroke: Indices, changed: Flags) -> Flags:
    """The changes, and the neighbours that may overlap one or that have a new joint, in both their versions."""
    old, new = ((~changed & (stroke & 1 == version)).nonzero()[0] for version in (0, 1))
    needed = changed.copy()
    rejoined = (quads.corners[old] != quads.corners[new]).any(axis=1)
    needed[old] = needed[new] = quads.tangled[old] | quads.tangled[new] | rejoined
    return needed
