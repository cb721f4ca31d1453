"""Taking the gait out of evenly sampled walks, and leaving their corners in.

Many walks lie end to end in one array. `first` and `last` give, for each sample, the indices at which its walk does.
"""

import cv2
import numpy as np

from installation.model import Floats, Points
from installation.render.paths import Indices

RATE = 16  # samples a second; a power of two, so that thinning can halve a second down to one tick

# A walker sways at 0.7 to 1.1 Hz and steers below 0.3 Hz. Unlike a Gaussian, a windowed sinc hardly shrinks loops.
WOBBLE_TICKS = 22
WOBBLE_CUTOFF_HZ = 0.52

LEG_TICKS = 12  # a corner is judged by the way there and the way on, each this long
CORNER_TURN = (0.3, 0.75)  # radians more than just before and after: from no corner to a full one
CORNER_LEG = (0.2, 0.4)  # metres: shorter legs are someone shuffling about
CORNER_SEARCH = np.arange(-3, 4)  # ticks from the sharpest turn
CORNER_ROUNDING = 0.05  # seconds; nobody turns on the spot at full speed
STANDING_SPEED = 0.1

_TICKS = np.arange(-WOBBLE_TICKS, WOBBLE_TICKS + 1)
_FILTER = np.sinc(2 * WOBBLE_CUTOFF_HZ * _TICKS / RATE) * np.kaiser(len(_TICKS), 2.0)
_FILTER /= _FILTER.sum()
_ROUNDING = np.exp(-0.5 * (_TICKS / RATE / CORNER_ROUNDING) ** 2)
# What the filter cuts off an ideal corner, scaled to a length of 1.
_CORNER = abs(_TICKS[:, None] - _TICKS) @ (_ROUNDING / _ROUNDING.sum() - _FILTER)
_CORNER /= np.linalg.norm(_CORNER)


def calmed(samples: Points) -> Points:
    """Without sway and jitter, but with rounded corners."""
    two_channels = samples.view(np.float64).reshape(1, -1, 2)
    return cv2.filter2D(two_channels, -1, _FILTER[None]).view(np.complex128).ravel()


class Legs:
    """The way to each sample of calmed walks, and the way on from it."""

    def __init__(self, calm: Points, first: Indices, last: Indices) -> None:
        index = np.arange(len(calm))
        self.before, self.after = np.maximum(index - LEG_TICKS, first), np.minimum(index + LEG_TICKS, last)
        there, on = calm - calm[self.before], calm[self.after] - calm
        metres_there, metres_on = abs(there), abs(on)
        self.turn = abs(np.angle(on * there.conj())) * _ramp(np.minimum(metres_there, metres_on), *CORNER_LEG)
        self.standing = metres_there + metres_on < STANDING_SPEED / RATE * (self.after - self.before)


def corners_of(calm: Points, samples: Points, legs: Legs, first: Indices, last: Indices) -> Points:
    """What to add to `calm` to restore its corners. Each is a fitted ideal corner, so no sway comes back with it."""
    turn = legs.turn
    excess = np.round(turn - (turn[legs.before] + turn[legs.after]) / 2, 6)  # so that noise decides no tie
    (peaks,) = (excess > CORNER_TURN[0]).nonzero()  # never the end of a walk, where one leg has no length
    peaks = peaks[(excess[peaks] > excess[peaks - 1]) & (excess[peaks] >= excess[peaks + 1])]

    around = peaks[:, None, None] + CORNER_SEARCH[:, None] + _TICKS
    within = np.clip(around, first[peaks, None, None], last[peaks, None, None])
    shapes = _CORNER * (within == around)
    sizes = ((samples - calm)[within] * shapes).sum(axis=2)
    best = np.arange(len(peaks)), np.round(abs(sizes), 6).argmax(axis=1)
    # Two peaks that are close together see the same corner.
    strengths = _ramp(excess[peaks], *CORNER_TURN)
    strengths[1:] *= (np.diff(peaks) > LEG_TICKS) | (peaks[:-1] < first[peaks[1:]])
    cut = np.zeros_like(calm)
    np.add.at(cut, within[best], (strengths * sizes[best])[:, None] * shapes[best])
    return cut


def _ramp(values: Floats, low: float, high: float) -> Floats:
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)
