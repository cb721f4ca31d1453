"""From a track's measured points to the line that the pen draws: without gait and jitter, and true to its shape.

Every point of the line depends only on the track within REACH seconds of it, and samples lie on whole ticks of the
clock. So the wall, which smooths a moving window, and a restart, which smooths whole tracks, get the same line.

Many lines lie end to end in one array. `first` and `last` give, for each sample, the indices at which its line does.
"""

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from installation.errors import Problem
from installation.model import Flags, Floats, Points, Track, as_complex
from installation.ragged import Indices, ragged
from installation.render.paths import START, batches, split

RATE = 16  # samples a second; a power of two, so that thinning can halve a second down to one tick
REACH = 5.5  # seconds: the filter, two legs, the handovers and the thinning, rounded up

LONGEST_BRIDGE = 3.5  # seconds without a point; the tracker fills the gaps that it joins
SLOWEST_SAMPLING = 30.0  # seconds between the points of a track that is sparse throughout
SPRINT_SPEED = 6.0
JUMP_SLACK = 0.75  # metres by which a measured position may hop
ODD_STEP = 3.0  # a gap or jump is this many times longer or faster than a step next to it

# A walker sways at 0.7 to 1.1 Hz and steers below 0.3 Hz. A windowed sinc this long shrinks a 1 m loop by under 1%.
FILTER_TICKS = 28
ROOM_TICKS = FILTER_TICKS + 1  # before and after each line
CALM_HZ = 0.52
DETAIL_HZ = (1.2, 2.4)
HANDOVER_TICKS = (6, 3)  # from the calm line to each of those
CORNER = np.array([0.08, 0.4, 1.15, 0.4, 0.08])  # what the last of them cuts off a corner, tick by tick

# In a turn, the line may be this far from the samples. A straight walk loses nothing by calming.
LEEWAY = 0.029
JITTER_LEEWAY = 0.75  # it grows by this share of the jitter, so that a poor camera's line is not hairy,
HOP_LEEWAY = 2.0  # and by up to so many metres near a hop, which is the tracker's slip and no corner
SWAY_LEEWAYS, FINE_LEEWAYS, CORNER_LEEWAYS = 1.75, 0.55, 0.25  # how many of them each step in `_true_to` allows
GIVING_WAY = (1.0, 1.6)  # the shares of that between which the line gives way
ROUND_METRES = 0.13  # a bend that bulges less than this within a quarter of a second counts for little
ZIGZAG_METRES = (0.09, 0.13)  # further aside than any sway: turns too quick to show in the calm line
HOP_METRES, HOP_JITTERS = (0.04, 0.15), 2.0  # how much longer than those around it a step is, beyond so many jitters
MOST_JITTER = 0.025  # metres; what seems more is made of hops, and must not excuse them
HOP_TICKS = 20  # how far the filters spread a hop

LEG_TICKS = 10  # a turn is judged by the way there and the way on, each this long
TURNING = (0.3, 0.6)  # radians between the two legs: from a straight walk to a turn
SLOW_LEG_METRES = 0.5  # on longer legs a gentler bend counts, because calming cuts more off it
SHUFFLE_METRES = (0.08, 0.16)  # shorter legs are someone shuffling about
STANDING_SPEED = 0.1

END_FIT_TICKS = 8  # a line ends where a straight fit to this many ticks puts the walker
NIB_TICKS = 3  # the last segment is short, because a gliding pen draws it again in every frame
CREEP_TICKS = 4 * RATE  # someone who seems to stand gets a point this often, if they have crept so far:
CREEP_METRES = 0.08

ROUGH_ROUNDS = 4
BATCH_TICKS = 30_000
LONGEST_TRACK_HOURS = 48

Value = TypeVar("Value", np.float64, np.complex128)


def _low_pass(hertz: float) -> Floats:
    ticks = round(FILTER_TICKS * CALM_HZ / hertz)
    kernel = np.sinc(2 * hertz / RATE * np.arange(-ticks, ticks + 1)) * np.kaiser(2 * ticks + 1, 3.0)
    return kernel / kernel.sum()


@cache
def _window(ticks: int) -> Floats:
    return np.hanning(2 * ticks + 3)[1:-1] / (ticks + 1)


_CALM, *_DETAIL = map(_low_pass, (CALM_HZ, *DETAIL_HZ))
_SWAYLESS = np.array([1, 1, *[0] * 7, 4, *[0] * 7, 1, 1]) / 4  # half a stride away, the sway is the other way
_BULGE = np.array([-0.5, 0, 1, 0, -0.5])
_END_STEPS = np.linspace(0, 1, END_FIT_TICKS + 1)
_END_WEIGHTS = np.linalg.pinv(np.vander(_END_STEPS, 2))[1]


def smooth(tracks: Sequence[Track], tolerance: float) -> list[Floats]:
    """The path of each track, with few points more than it needs to stay within `tolerance` metres of the curve."""
    ticks = [float(track.t[-1] - track.t[0]) * RATE + 2 * ROOM_TICKS for track in tracks]
    return [path for batch in batches(tracks, ticks, BATCH_TICKS) for path in _smooth_together(batch, tolerance)]


def roughened(paths: Sequence[Floats], tolerance: float) -> list[Floats]:
    """The same paths with fewer points: each round drops every other point that is within `tolerance` of its chord."""
    rows, owner = np.concatenate(paths), np.arange(len(paths)).repeat([len(path) for path in paths])
    points, starts, kept = as_complex(rows), rows[:, START] == 1, np.arange(len(rows))
    for _ in range(ROUGH_ROUNDS):
        before, middle, after = kept[:-2:2], kept[1:-1:2], kept[2::2]
        spare = ~starts[middle] & ~starts[after] & (_astray(points[before], points[middle], points[after]) < tolerance)
        kept = np.delete(kept, 2 * np.flatnonzero(spare) + 1)
    return split(rows[kept], np.bincount(owner[kept]))


def _smooth_together(tracks: Sequence[Track], tolerance: float) -> list[Floats]:
    t = np.concatenate([track.t for track in tracks])
    measured = as_complex(np.concatenate([track.xy for track in tracks]))
    owner = np.repeat(np.arange(len(tracks)), [len(track.t) for track in tracks])
    starts = _line_starts(t, measured, owner)
    first_point = np.flatnonzero(starts)
    t_first, t_last = t[first_point], t[np.append(first_point[1:], len(t)) - 1]

    first_tick = np.floor(t_first * RATE).astype(np.intp)
    counts = np.maximum(np.ceil(t_last * RATE).astype(np.intp) - first_tick, 1) + 1

    # All lines share one axis of samples, with room between them for the filters.
    padded = counts + 2 * ROOM_TICKS
    if padded.sum() > LONGEST_TRACK_HOURS * 3600 * RATE:
        longest = tracks[int(np.bincount(owner[first_point], padded).argmax())]
        raise Problem(f"Track {longest.id} lasts over {LONGEST_TRACK_HOURS} hours. Check that its times are seconds.")
    line, within = ragged(counts)
    ticks = first_tick[line] + within
    last = np.cumsum(counts) - 1
    first = last - counts + 1
    shift = np.cumsum(padded) - padded + ROOM_TICKS - first_tick
    places = t * RATE + shift[np.cumsum(starts) - 1]
    samples = _resampled(places, measured, t_first * RATE + shift, t_last * RATE + shift, padded)
    walked, bounds = ticks + shift[line], (first[line], last[line])
    calm = _filtered(samples, _CALM)
    turning, standing = _legs(calm[walked], *bounds)
    curve = _shaped(samples, calm, _shaping(samples, calm, walked, turning), places, measured)[walked]
    times = ticks / RATE
    head = curve[first] + (t_first - times[first]) * RATE * (curve[first + 1] - curve[first])
    tail = curve[last] + (t_last - times[last]) * RATE * (curve[last] - curve[last - 1])
    curve[first], curve[last], times[first], times[last] = head, tail, t_first, t_last

    keep = _needed(curve, ticks, *bounds, tolerance) & ~standing
    keep[_creeping(calm[walked], ticks, *bounds)] = True
    keep[1:] |= standing[1:] != standing[:-1]
    keep[first] = keep[last] = keep[np.maximum(last - NIB_TICKS, first)] = True
    xy = np.round(curve[keep], 6)  # or rounding noise would make an unchanged point look new
    rows = np.column_stack([xy.real, xy.imag, times[keep], within[keep] == 0])
    return split(rows, np.bincount(owner[first_point][line[keep]]))


def _line_starts(t: Floats, points: Points, owner: Indices) -> Flags:
    """The first point of each track, and those after a gap or a jump: nobody walked across either."""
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


def _legs(calm: Points, first: Indices, last: Indices) -> tuple[Floats, Flags]:
    """From the way to each sample and the way on from it: how surely the walker turns, and whether they stand."""
    index = np.arange(len(calm))
    before, after = np.maximum(index - LEG_TICKS, first), np.minimum(index + LEG_TICKS, last)
    there, on = calm - calm[before], calm[after] - calm
    metres_there, metres_on = abs(there), abs(on)
    leg = np.minimum(metres_there, metres_on)
    turn = abs(np.angle(on * there.conj())) * _ramp(leg, *SHUFFLE_METRES) * np.maximum(leg / SLOW_LEG_METRES, 1)
    return _ramp(turn, *TURNING), metres_there + metres_on < STANDING_SPEED / RATE * (after - before)


def _shaping(samples: Points, calm: Points, walked: Indices, turning: Floats) -> Floats:
    """From 0 to 1 for each sample: whether its detail is shape, as it is around turns."""
    heading = calm[walked + 1] - calm[walked - 1]
    detail = (_filtered(samples, _DETAIL[0]) - calm)[walked]
    aside = abs((detail * heading.conj()).imag) / (abs(heading) + STANDING_SPEED / RATE)
    bending, shaping = np.zeros((2, len(samples)))
    bending[walked] = np.maximum(turning, _ramp(aside, *ZIGZAG_METRES))
    shaping[walked] = _widened(bending, LEG_TICKS)[walked]
    return shaping


def _shaped(samples: Points, calm: Points, shaping: Floats, places: Floats, measured: Points) -> Points:
    """The finished line. Most samples are far from any turn, and are spared the work."""
    sharp, late = samples.copy(), np.zeros(len(samples))  # resampling cuts corners, so these are the nearest points
    nearest = np.rint(places).astype(np.intp)
    sharp[nearest], late[nearest] = measured, places - nearest
    curve, near = calm.copy(), _widened(shaping, FILTER_TICKS) > 0
    if near.any():
        curve[near] = _true_to(samples[near], calm[near], shaping[near], sharp[near], late[near])
    return curve


def _true_to(samples: Points, calm: Points, shaping: Floats, sharp: Points, late: Floats) -> Points:
    """The calm line, with as much detail put back as it takes to keep it near the samples.

    The faster a figure is walked, the more of it a filter takes for gait. So wherever the line strays beyond its
    leeway, it gives way to a less filtered one, and what is still cut off a corner is then drawn out to a point.
    `sharp` are measured points, each `late` by that share of a tick.
    """
    swaying, fine = (_filtered(samples, kernel) for kernel in _DETAIL)
    weight, lost = shaping / _leeway(samples, fine), shaping * (fine - calm)
    astray = np.maximum(abs(_filtered(lost, _SWAYLESS)), abs(lost) / SWAY_LEEWAYS)  # a quick zigzag is like a sway
    given_way = _giving_way(weight * astray, HANDOVER_TICKS[0])
    curve = calm + given_way * (swaying - calm)
    curve += _giving_way(weight * given_way * abs(fine - curve) / FINE_LEEWAYS, HANDOVER_TICKS[1]) * (fine - curve)

    cut_off, outwards = sharp - curve - late * np.gradient(curve), _filtered(curve, _BULGE)
    beyond = (cut_off * outwards.conj()).real / (abs(outwards) + ROUND_METRES)  # jitter on a gentle bend is no corner
    astray = weight * np.minimum(beyond, abs(outwards)) / CORNER_LEEWAYS
    astray = np.round(1024 * astray) / 1024  # rounding noise must decide no tie
    return curve + _filtered(cut_off * (astray == _widened(astray, 2)) * _ramp(astray, *GIVING_WAY), CORNER)


def _leeway(samples: Points, fine: Points) -> Floats:
    jitter = _filtered(np.sqrt(abs(samples - fine)), _window(RATE)) ** 2  # the root discounts corners
    steps: Floats = np.abs(np.diff(samples, append=0))
    hop = _widened(steps - _filtered(steps, _window(FILTER_TICKS - HOP_TICKS - 1)), HOP_TICKS)
    hop -= HOP_JITTERS * np.minimum(jitter, MOST_JITTER)
    return LEEWAY + JITTER_LEEWAY * jitter + HOP_LEEWAY * _ramp(hop, *HOP_METRES) ** 2


def _giving_way(astray: Floats, ticks: int) -> Floats:
    """From 0 to 1, and smoothly: fully within `ticks` of where the line is too far astray."""
    return _filtered(_widened(_ramp(astray, *GIVING_WAY), ticks), _window(ticks))


def _filtered(values: NDArray[Value], kernel: Floats) -> NDArray[Value]:
    channels = values.view(np.float64).reshape(1, len(values), -1)
    return cv2.filter2D(channels, -1, kernel[None]).ravel().view(values.dtype)


def _widened(shares: Floats, ticks: int) -> Floats:
    """The largest share within `ticks` of each."""
    single = shares.astype(np.float32)[None]  # OpenCV is several times faster with these
    return cv2.dilate(single, np.ones((1, 2 * ticks + 1), np.uint8)).ravel().astype(np.float64)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


def _creeping(calm: Points, ticks: Indices, first: Indices, last: Indices) -> Indices:
    (due,) = (ticks % CREEP_TICKS == 0).nonzero()
    before, after = np.maximum(due - CREEP_TICKS // 2, first[due]), np.minimum(due + CREEP_TICKS // 2, last[due])
    return due[abs(calm[after] - calm[before]) > CREEP_METRES]


def _needed(curve: Points, ticks: Indices, first: Indices, last: Indices, tolerance: float) -> Flags:
    """Whole seconds, and between them the halves, quarters and so on that stray from the chord around them."""
    phase = ticks & (RATE - 1)
    keep = phase == 0
    for level in range(RATE.bit_length() - 1):
        stride = 1 << level
        middle = np.flatnonzero(phase & (2 * stride - 1) == stride)
        before, after = np.maximum(middle - stride, first[middle]), np.minimum(middle + stride, last[middle])
        (needed,) = (keep[middle] | (_astray(curve[before], curve[middle], curve[after]) > tolerance)).nonzero()
        keep[middle[needed]] = keep[before[needed]] = keep[after[needed]] = True
    return keep


def _astray(before: Points, middle: Points, after: Points) -> Floats:
    """How far `middle` is from the segment between the other two."""
    chord, offset = after - before, middle - before
    along = np.clip((offset * chord.conj()).real / (chord.real**2 + chord.imag**2 + 1e-18), 0, 1)
    return np.abs(offset - along * chord)
