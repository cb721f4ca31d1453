"""From a track's measured points to the line that the pen draws.

Every point of the line depends only on the track within REACH seconds of it, and samples lie on whole ticks of the
clock. So the wall, which smooths a moving window, and a restart, which smooths whole tracks, get the same line.
"""

from collections.abc import Sequence

import numpy as np

from installation.model import Floats, Track
from installation.render.paths import Flags, Indices, Points, batches, points_of, ragged, split

RATE = 16  # samples a second; a power of two, so that thinning can halve a second down to one tick
REACH = 3.0  # WOBBLE_TICKS + 2 * LEG_TICKS, rounded up to whole seconds

# A walker sways at 0.7 to 1.1 Hz and steers below 0.3 Hz. Unlike a Gaussian, a windowed sinc does not shrink loops.
WOBBLE_TICKS = 22
WOBBLE_CUTOFF_HZ = 0.42
CORNER_SIGMA = 0.09  # seconds: at a corner only the camera's jitter is taken out
LEG_TICKS = 12  # a corner is judged by the way there and the way on, each this long
CORNER_TURN = (0.35, 0.9)  # radians more than just before and after: from no corner to a full one
CORNER_LEG = (0.25, 0.45)  # metres: shorter legs are someone shuffling about
END_FIT_TICKS = 8  # a line ends where a straight fit to this many ticks puts the walker

STANDING_SPEED = 0.1
STANDING_TICKS = 8 * RATE  # one point this often, so that someone who only creeps still draws

LONGEST_BRIDGE = 3.5  # seconds; the tracker itself joins gaps of up to 3 s
SLOWEST_SAMPLING = 30.0  # seconds between the points of a track that is sparse throughout
SPRINT_SPEED = 6.0
JUMP_SLACK = 0.75  # metres by which a measured position may hop
ODD_STEP = 3.0  # a gap or jump is this many times longer or faster than a step next to it

BATCH_TICKS = 30_000

_TAPS = np.arange(-WOBBLE_TICKS, WOBBLE_TICKS + 1) / RATE
_WOBBLE_FILTER = np.sinc(2 * WOBBLE_CUTOFF_HZ * _TAPS) * np.kaiser(len(_TAPS), 3.0)
_JITTER_FILTER = np.exp(-0.5 * (_TAPS[abs(_TAPS) < 3 * CORNER_SIGMA] / CORNER_SIGMA) ** 2)
_END_STEPS = np.linspace(0, 1, END_FIT_TICKS + 1)
_END_WEIGHTS = np.linalg.pinv(np.vander(_END_STEPS, 2))[1]


def smooth(tracks: Sequence[Track], tolerance: float) -> list[Floats]:
    """The path of each track, with few points more than it needs to stay within `tolerance` metres of the curve."""
    ticks = ((track.t[-1] - track.t[0]) * RATE + 2 * WOBBLE_TICKS for track in tracks)
    return [path for batch in batches(tracks, ticks, BATCH_TICKS) for path in _smooth_together(batch, tolerance)]


def _smooth_together(tracks: Sequence[Track], tolerance: float) -> list[Floats]:
    t = np.concatenate([track.t for track in tracks])
    measured = points_of(np.concatenate([track.xy for track in tracks]))
    owner = np.repeat(np.arange(len(tracks)), [len(track.t) for track in tracks])
    starts = _line_starts(t, measured, owner)
    first_point = np.flatnonzero(starts)
    t_first, t_last = t[first_point], t[np.append(first_point[1:], len(t)) - 1]

    first_tick = np.floor(t_first * RATE).astype(np.intp)
    counts = np.maximum(np.ceil(t_last * RATE).astype(np.intp) - first_tick, 1) + 1
    line, within = ragged(counts)
    ticks = first_tick[line] + within
    last = np.cumsum(counts) - 1
    first = last - counts + 1

    # All lines share one axis of samples, with room between them for the filters.
    padded = counts + 2 * WOBBLE_TICKS
    shift = np.cumsum(padded) - padded + WOBBLE_TICKS - first_tick
    places = t * RATE + shift[np.cumsum(starts) - 1]
    samples = _resampled(places, measured, t_first * RATE + shift, t_last * RATE + shift, padded)
    calm, sharp = (_filtered(samples, taps)[ticks + shift[line]] for taps in (_WOBBLE_FILTER, _JITTER_FILTER))

    bounds = first[line], last[line]
    corner, standing = _corners_and_standing(calm, *bounds)
    curve = calm + corner * (sharp - calm)
    times = ticks / RATE
    head = curve[first] + (t_first - times[first]) * RATE * (curve[first + 1] - curve[first])
    tail = curve[last] + (t_last - times[last]) * RATE * (curve[last] - curve[last - 1])
    curve[first], curve[last], times[first], times[last] = head, tail, t_first, t_last

    keep = np.where(standing, ticks % STANDING_TICKS == 0, _needed(curve, ticks, *bounds, tolerance))
    keep[1:] |= standing[1:] != standing[:-1]
    keep[first] = keep[last] = True
    xy = np.round(curve[keep], 6)  # or rounding noise would make an unchanged point look new
    rows = np.column_stack([xy.real, xy.imag, times[keep], within[keep] == 0])
    return split(rows, np.bincount(owner[first_point][line[keep]]))


def _line_starts(t: Floats, points: Points, owner: Indices) -> Flags:
    """The first point of each track, and those that come after a gap or a jump."""
    same_track = owner[1:] == owner[:-1]
    seconds, metres = np.where(same_track, np.diff(t), np.nan), abs(np.diff(points))
    gap = (seconds > SLOWEST_SAMPLING) | ((seconds > LONGEST_BRIDGE) & _stands_out(seconds))
    jump = (metres > JUMP_SLACK + SPRINT_SPEED * seconds) & _stands_out(metres / seconds)
    return np.append(True, ~same_track | gap | jump)


def _stands_out(steps: Floats) -> Flags:
    around = np.concatenate([[np.nan], steps, [np.nan]])
    return steps > ODD_STEP * np.fmin(around[:-2], around[2:])


def _resampled(places: Floats, points: Points, begin: Floats, end: Floats, counts: Indices) -> Points:
    """A point at each whole place. Each line goes on past its ends as its own mirror image, so the ends stay put."""
    inwards = np.minimum(end - begin, END_FIT_TICKS)[:, None] * _END_STEPS
    head = np.interp(begin[:, None] + inwards, places, points) @ _END_WEIGHTS
    tail = np.interp(end[:, None] - inwards, places, points) @ _END_WEIGHTS
    low, high = np.repeat(begin, counts), np.repeat(end, counts)
    wanted = np.arange(len(low))
    samples = np.interp(np.clip(2 * np.clip(wanted, low, high) - wanted, low, high), places, points)
    pivots = np.where(wanted < low, np.repeat(head, counts), np.repeat(tail, counts))
    return np.where((wanted < low) | (wanted > high), 2 * pivots - samples, samples)


def _filtered(samples: Points, taps: Floats) -> Points:
    taps = taps / taps.sum()
    return np.convolve(samples.real, taps, "same") + 1j * np.convolve(samples.imag, taps, "same")


def _corners_and_standing(curve: Points, first: Indices, last: Indices) -> tuple[Floats, Flags]:
    """How much of a corner each sample is, from 0 to 1, and whether the visitor stands there."""
    index = np.arange(len(curve))
    before, after = np.maximum(index - LEG_TICKS, first), np.minimum(index + LEG_TICKS, last)
    there, on = curve - curve[before], curve[after] - curve
    metres_there, metres_on = abs(there), abs(on)
    shorter = np.minimum(metres_there, metres_on)
    turn = abs(np.angle(on * there.conj())) * _ramp(shorter, *CORNER_LEG)
    corner = _ramp(turn - (turn[before] + turn[after]) / 2, *CORNER_TURN)
    return corner, metres_there + metres_on < STANDING_SPEED * (after - before) / RATE


def _ramp(values: Floats, low: float, high: float) -> Floats:
    share = np.clip((values - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def _needed(curve: Points, ticks: Indices, first: Indices, last: Indices, tolerance: float) -> Flags:
    """Whole seconds, and between them the halves, quarters and so on that stray from the chord around them."""
    phase = ticks & (RATE - 1)
    keep = phase == 0
    for level in range(RATE.bit_length() - 1):
        stride = 1 << level
        middle = np.flatnonzero(phase & (2 * stride - 1) == stride)
        before, after = np.maximum(middle - stride, first[middle]), np.minimum(middle + stride, last[middle])
        chord, offset = curve[after] - curve[before], curve[middle] - curve[before]
        along = np.clip((offset * chord.conj()).real / (chord.real**2 + chord.imag**2 + 1e-18), 0, 1)
        needed = keep[middle] | (abs(offset - along * chord) > tolerance)
        keep[middle[needed]] = keep[before[needed]] = keep[after[needed]] = True
    return keep
