"""The small network that says, of each mark of a walk, whether it belongs to a drawing.

It is given a window: the latest marks of one track. `measure` describes the line round each mark in terms that do not
depend on where it lies or which way it faces. Layers of convolutions along the line then let each mark hear of those up
to 16 m before and after it. `python -m training.drawings` makes the weights.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from installation.atypical.resampling import SPACING, Marks
from installation.files import shipped
from installation.model import Floats, Points

Singles = NDArray[np.float32]

WEIGHTS = shipped("assets") / "drawings.npz"
WINDOW = 160  # marks, or 40 m: a large figure with some of the way in and out
DILATIONS = (1, 2, 4, 8, 16, 32)  # for each layer, how many marks away it looks
SURE_MARKS = 6  # a drawing is as certain as its most certain marks, of which this many are heard
REACHES = np.array([1, 2, 4, 8, 16, 32])[:, None]  # the line is measured this many marks to either side
SHORTEST_LOOP = 8  # marks
FAR = 3.0  # metres; a line that comes no nearer to itself than this does not return

_APART = np.arange(2 * WINDOW) - np.arange(2 * WINDOW)[:, None]  # a figure by two may take a window of each
# Of two returns that come equally near, the longer loop counts.
_LOOP_COST = np.where(_APART >= SHORTEST_LOOP, np.maximum(_APART, 1) ** -0.5, np.inf).astype(np.float32)


class Opinion(NamedTuple):
    """Log-odds, for each mark."""

    drawn: Singles  # that it belongs to a drawing
    route: Singles  # that, if it does, obstacles could have caused it: a slalom or a plain loop

    @property
    def certainty(self) -> float:
        """The log-odds that the window holds a drawing."""
        return float(np.sort(self.drawn)[-SURE_MARKS:].mean())


def recognise(marks: Marks) -> Opinion:
    (first, *layers, last) = _layers()
    hidden = measure(marks) @ first[0] + first[1]
    width = hidden.shape[1]
    for (weights, bias), away in zip(layers, DILATIONS, strict=True):
        told = hidden @ weights  # side by side: what each mark tells itself, a later one and an earlier one
        heard = told[:, :width] + bias
        heard[away:] += told[:-away, width:-width]
        heard[:-away] += told[away:, -width:]
        hidden += np.maximum(heard, 0)
    return Opinion(*(hidden @ last[0] + last[1]).T)


@cache
def _layers() -> list[tuple[Singles, Singles]]:
    with np.load(WEIGHTS) as arrays:
        return [(arrays[f"weights{number}"], arrays[f"bias{number}"]) for number in range(len(DILATIONS) + 2)]


def measure(marks: Marks) -> Singles:
    """One row for each of at least two marks."""
    places, count = marks.places - marks.places[0], len(marks.t)
    steps = places[1:] - places[:-1]
    if (steps[1:] * steps[:-1].conj()).imag.sum() < 0:  # a figure and its mirror image are judged alike
        places, steps = places.conj(), steps.conj()
    into = np.maximum(np.arange(count) - 1, 0)  # the step that leads to each mark
    slowness = np.log(np.clip((marks.t[1:] - marks.t[:-1]) / SPACING, 0.3, 100))[into]
    from_start = np.log1p(np.minimum(np.arange(count), REACHES[-1])) / 3
    headings = (steps / (np.abs(steps) + 1e-9))[into]
    own = np.array([slowness, marks.guessed, from_start, from_start[::-1]])
    return np.concatenate([own, *_bends(places), *_returns(places, headings)], dtype=np.float32).T


def _bends(places: Points) -> list[Floats]:
    """At each reach: how straight the line runs before and after each mark, the angle there, and the paper's dFit."""
    here = np.arange(len(places))
    first, last = np.maximum(here - REACHES, 0), np.minimum(here + REACHES, len(places) - 1)
    behind, ahead = places - places[first], places[last] - places
    came, goes = np.abs(behind), np.abs(ahead)
    angle = (ahead * behind.conj() + 1e-6) / (came * goes + 1e-6)
    sums = np.zeros((3, len(places) + 1), complex)
    np.cumsum([places, places * places, places * places.conj()], axis=1, out=sums[:, 1:])
    mean, square, norm = (sums[:, last[2:] + 1] - sums[:, first[2:]]) / (last - first + 1)[2:]
    d_fit = np.sqrt(np.maximum((norm - mean * mean.conj()).real - np.abs(square - mean * mean), 0) / 2)
    slack_behind, slack_ahead = (here - first) * SPACING - came, (last - here) * SPACING - goes
    slacks = np.concatenate([(slack_behind / REACHES)[2:], (slack_ahead / REACHES)[2:]]) * (2 / SPACING)
    return [np.clip(slacks, 0, 2), 1 - angle.real, angle.imag, np.log1p(np.minimum(4 * d_fit, 20))]


def _returns(places: Points, headings: Points) -> list[Floats]:
    """Where the line comes back to each mark, later and earlier: how near, after how far, round what, at what angle."""
    here, near = np.arange(len(places)), places.astype(np.complex64)
    cost = (np.abs(near - near[:, None]) + np.float32(SPACING)) * _LOOP_COST[: len(here), : len(here)]
    other = np.array([cost.argmin(axis=1), cost.argmin(axis=0)])
    loop = (other - here) * [[1], [-1]]
    closeness = np.maximum(1 - np.abs(places[other] - places) / FAR, 0) * (loop >= SHORTEST_LOOP)
    swept = np.append(0, (places[:-1].conj() * places[1:]).imag.cumsum())
    area = (swept[other] - swept + (places[other].conj() * places).imag) / 2
    length = np.maximum(loop, 1) * SPACING
    angle = headings[other] * headings.conj()
    details = [closeness**5, np.log(length) / 2, 4 * np.pi * area / length**2, angle.real, angle.imag]
    return [closeness, *(closeness * detail for detail in details)]
