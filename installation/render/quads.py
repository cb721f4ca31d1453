"""The quad that covers each segment of a stroke, and which quads may overlap others of their stroke.

 round end            mitred joint
+-------------------+--------------+
|   a------------- b \\ ----------- c ...      At a gentle joint two quads share an edge, so no pixel is
+---------------------+------------+           inked twice. At a sharp one both reach past it, and overlap.
"""

from dataclasses import dataclass

import numpy as np

from installation.model import Floats, Points, as_complex
from installation.render.paths import START, Flags, Indices

SHARPEST_MITRE = 0.5  # the tangent of half the turn
ONWARD = 0.1  # the cosine of the angle to its stroke's overall direction within which a segment cannot double back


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
