"""Whether a stretch that turns is a figure: large enough (cRect), bent (dFit) and no sliver (cMain)."""

from typing import NamedTuple

import numpy as np

from installation.anomaly.shape import shape_of
from installation.model import Floats

# Each criterion counts for nothing at the first value and in full at the second.
C_RECT = (2.8, 5.3)  # people who stand and talk shift about within a box of 0.7 m
D_FIT = (0.06, 0.19)  # less is a stagger along a straight line
C_MAIN = (5.5, 1.2)  # there and back again is long and thin
# A name or a squiggle is long and thin too, but its strokes point in all directions, which makes up for most of that.
VARIETY = (0.25, 0.7)
VARIETY_WORTH = 0.75


class Figure(NamedTuple):
    merit: float  # 0 to 1
    flaw: str  # the weakest criterion, in words


def judge_figure(xy: Floats, headings: Floats) -> Figure:
    shape = shape_of(xy)
    variety = 1 - abs(np.exp(2j * headings).sum()) / len(headings)
    roundness = max(_ramp(shape.c_main, *C_MAIN), VARIETY_WORTH * _ramp(variety, *VARIETY))
    return min(
        Figure(_ramp(shape.c_rect, *C_RECT), f"within too small a spot (cRect {shape.c_rect:.1f} m)"),
        Figure(_ramp(shape.d_fit, *D_FIT), f"too close to a straight line (dFit {shape.d_fit:.2f} m)"),
        Figure(roundness, f"only to and fro (cMain {shape.c_main:.1f})"),
        key=lambda figure: figure.merit,
    )


def _ramp(value: float, none: float, full: float) -> float:
    return min(max(float(value - none) / (full - none), 0), 1)
