"""Where the pen lifts: nobody walked across a gap or a jump in a track."""

import numpy as np

from installation.model import Floats, Points
from installation.render.paths import Flags, Indices

LONGEST_BRIDGE = 3.5  # seconds; the tracker itself joins gaps of up to 3 s
SLOWEST_SAMPLING = 30.0  # seconds between the points of a track that is sparse throughout
SPRINT_SPEED = 6.0
JUMP_SLACK = 0.75  # metres by which a measured position may hop
ODD_STEP = 3.0  # a gap or jump is this many times longer or faster than a step next to it


def line_starts(t: Floats, points: Points, owner: Indices) -> Flags:
    """The first point of each track, and those that come after a gap or a jump."""
    same_track = owner[1:] == owner[:-1]
    seconds, metres = np.where(same_track, np.diff(t), np.nan), abs(np.diff(points))
    gap = (seconds > SLOWEST_SAMPLING) | ((seconds > LONGEST_BRIDGE) & _stands_out(seconds))
    jump = (metres > JUMP_SLACK + SPRINT_SPEED * seconds) & _stands_out(metres / seconds)
    return np.append(True, ~same_track | gap | jump)


def _stands_out(steps: Floats) -> Flags:
    around = np.concatenate([[np.nan], steps, [np.nan]])
    return steps > ODD_STEP * np.fmin(around[:-2], around[2:])
