"""The quads that draw a stroke, and those that change a stroke which is already on the wall.

 round end            mitred joint
+-------------------+--------------+
|   a------------- b \\ ----------- c ...      At a gentle joint two quads share an edge, so no pixel is
+---------------------+------------+           inked twice. At a sharp one both reach past it, and overlap.

To change a stroke, its old end is subtracted and its new one added. The unchanged segments that overlap that end are
subtracted and added with it. They cancel out, but they keep the end from inking pixels that the stroke already has.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from installation.model import Flags, Floats, Points, as_complex
from installation.ragged import Indices, ragged
from installation.render.gl import Vertices
from installation.render.paths import START, X, Y

SHARPEST_MITRE = 0.5  # the tangent of half the turn
ONWARD = 0.1  # the cosine of the angle to its stroke's overall direction within which a segment cannot double back

CLOCKS = slice(4, 6)  # on the canvas, a path's rows go on with the clock of each layer
NO_STROKE: Floats = np.empty((0, 6))

# Only the newest nearby segments take part, or a child running in circles would make every frame slower.
NEIGHBOURS = 128
NEIGHBOURS_PER_CHANGE = 4

Edit = tuple[Floats, Floats]  # a stroke's rows before and after


@dataclass(frozen=True)
class Quads:
    corners: Points  # (n, 4): at the start to the left and to the right, then likewise at the end
    local: Points  # (n, 4): the same corners, along and across the segment from its start
    lengths: Floats
    tangled: Flags

    def only(self, chosen: Flags) -> "Quads":
        if chosen.all():
            return self
        return Quads(self.corners[chosen], self.local[chosen], self.lengths[chosen], self.tangled[chosen])

    def vertices(self, floats: int) -> Vertices:
        """Each corner's position and its place (see nib.glsl), with zeros after them up to so many floats."""
        vertices = np.zeros((len(self.lengths), 4, floats), np.float32)
        vertices[..., 0], vertices[..., 1] = self.corners.real, self.corners.imag
        vertices[..., 2], vertices[..., 3] = -self.local.real, self.local.real - self.lengths[:, None]
        vertices[..., 4] = self.local.imag
        return vertices


def cover(rows: Floats, ends: Indices, stroke: Indices, reach: float) -> Quads:
    """Quads for the segments that end at the rows `ends`, covering all that is within `reach` of them.

    `stroke` numbers the stroke of each of these segments, and never falls.
    """
    points = as_complex(rows)
    steps = np.zeros(len(rows) + 1, complex)  # steps[i] leads to row i, unless a line starts there
    steps[1:-1] = (points[1:] - points[:-1]) * (1 - rows[1:, START])
    lengths: Floats = np.abs(steps)
    directions = np.divide(steps, lengths, out=np.ones_like(steps), where=lengths > 0)
    room = lengths / (2 * reach)
    turns = directions[1:] * directions[:-1].conj()
    slants = turns.imag / np.maximum(1 + turns.real, 1e-9)
    mitred = (turns.real > 0) & (abs(slants) < np.minimum(np.minimum(room[1:], room[:-1]), SHARPEST_MITRE))
    mitres = reach * directions[1:] * (slants + 1j)

    starts, direction = ends - 1, directions[ends]
    corners = np.empty((len(ends), 4), complex)
    for column, joint, outwards in ((0, starts, -reach), (2, ends, reach)):
        middle = np.where(mitred[joint], points[joint], points[joint] + outwards * direction)
        left = np.where(mitred[joint], mitres[joint], reach * 1j * direction)
        corners[:, column], corners[:, column + 1] = middle + left, middle - left
    local = (corners - points[starts, None]) * direction.conj()[:, None]
    flush = mitred[starts]
    flush[1:] &= starts[1:] == ends[:-1]
    return Quads(corners, local, lengths[ends], _tangled(points[starts], points[ends], stroke, flush, reach))


def _tangled(a: Points, b: Points, stroke: Indices, flush: Flags, reach: float) -> Flags:
    """Which segments from `a` to `b` may overlap another of their stroke. It errs only towards yes.

    Segments that join flush and all head one way cannot overlap. So an overlap needs a kink between the two, and
    they must lie level with each other along the stroke's overall direction.
    """
    borders = np.ones(len(stroke) + 1, bool)
    borders[1:-1] = stroke[1:] != stroke[:-1]
    opens, closes = borders[:-1], borders[1:]
    group = opens.cumsum() - 1
    heading = np.exp(-1j * np.angle(b[closes] - a[opens]))[group]
    from_, to = (a * heading).real, (b * heading).real
    kink = (to - from_ < ONWARD * abs(b - a)) | ~(flush | opens)
    low, high = np.minimum(from_, to), np.maximum(from_, to)
    apart = group * (high.max() - low.min() + 4 * reach)
    low, high = low + apart, high + apart
    furthest_before = np.maximum.accumulate(np.where(kink, np.maximum.accumulate(high), -np.inf))
    nearest_after = np.minimum.accumulate(np.where(kink[::-1], np.minimum.accumulate(low[::-1]), np.inf))[::-1]
    return (low < furthest_before + 2 * reach) | (high > nearest_after - 2 * reach)


@dataclass(frozen=True)
class Segments:
    """The segments to add and subtract."""

    quads: Quads
    clocks: Floats  # (n, start and end, layer)
    stroke: Indices  # edit i subtracts the stroke 2 * i and adds the stroke 2 * i + 1
    changed: Flags  # the picture changes only within these


def segments_for(edits: Sequence[Edit], reach: float) -> Segments | None:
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
    return Segments(quads.only(needed), rows[ends[:, None] - (1, 0), CLOCKS], stroke[ends], changed[ends])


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
