"""Whether a stretch that turns is a figure: large enough (cRect), bent (dFit) and no sliver (cMain)."""

from cmath import rect
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from installation.atypical.resampling import Mark
from installation.atypical.shape import shape_of

# Each criterion counts for nothing at the first value and in full at the second.
C_RECT = (2.8, 5.3)  # people who stand and talk shift about within a box of 0.7 m
D_FIT = (0.06, 0.19)  # less is a stagger along a straight line
C_MAIN = (5.5, 1.2)  # there and back again is long and thin
# A name or a squiggle is long and thin too, but its strokes point in all directions, which makes up for most of that.
VARIETY = (0.25, 0.7)
VARIETY_WORTH = 0.75
# A wave or a zigzag needs less of that: it bends left and right by turns, and unlike pacing it never turns back.
WAVE_VARIETY = (0.25, 0.5)  # less is a straight walk on which the tracker slips
WAVE_BENDS = 3  # in a row
SLIGHTEST_BEND, TURNING_BACK = 0.3, 1.8  # radians, as the pen counts them


class Figure(NamedTuple):
    merit: float  # 0 to 1
    flaw: str  # the weakest criterion, in words


def judge_figure(stretch: Sequence[Mark]) -> Figure:
    shape = shape_of(np.array([mark.place for mark in stretch]))
    variety = 1 - abs(sum([rect(1, 2 * mark.heading) for mark in stretch])) / len(stretch)
    varied = _ramp(variety, *WAVE_VARIETY) if _is_wave(stretch) else VARIETY_WORTH * _ramp(variety, *VARIETY)
    roundness = max(_ramp(shape.c_main, *C_MAIN), varied)
    return min(
        Figure(_ramp(shape.c_rect, *C_RECT), f"within too small a spot (cRect {shape.c_rect:.1f} m)"),
        Figure(_ramp(shape.d_fit, *D_FIT), f"too close to a straight line (dFit {shape.d_fit:.2f} m)"),
        Figure(roundness, f"mostly to and fro (cMain {shape.c_main:.1f})"),
        key=lambda figure: figure.merit,
    )


def _is_wave(stretch: Sequence[Mark]) -> bool:
    turns = [mark.turn for mark in stretch if mark.turn]
    bends = [abs(sum(one_way)) for _, one_way in groupby(turns, key=lambda turn: turn > 0)]
    rows = groupby(bends, key=lambda bend: SLIGHTEST_BEND < bend < TURNING_BACK)
    return any(wavy and len(list(row)) >= WAVE_BENDS for wavy, row in rows)


def _ramp(value: float, none: float, full: float) -> float:
    return min(max((value - none) / (full - none), 0), 1)
