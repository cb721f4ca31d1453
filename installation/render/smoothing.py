"""From a track's measured points to the line that the pen draws.

Every point of the line depends only on the track within REACH seconds of it, and samples lie on whole ticks of the
clock. So the wall, which smooths a moving window, and a restart, which smooths whole tracks, get the same line.
"""

from collections.abc import Sequence

import numpy as np

from installation.errors import Problem
from installation.model import Floats, Points, Track, as_complex
from installation.render.gait import RATE, WOBBLE_TICKS, Legs, calmed, corners_of
from installation.render.gaps import line_starts
from installation.render.paths import START, Flags, Indices, batches, ragged, split

REACH = 6.0  # seconds: the filter, three legs, the search for a corner and its shape (see gait.py), rounded up
END_FIT_TICKS = 8  # a line ends where a straight fit to this many ticks puts the walker

NIB_TICKS = 3  # the last segment is short, because a gliding pen draws it again in every frame
CREEP_TICKS = 4 * RATE  # someone who seems to stand gets a point this often, if they have crept so far:
CREEP_METRES = 0.08

ROUGH_ROUNDS = 4

BATCH_TICKS = 30_000
LONGEST_TRACK_HOURS = 48

_END_STEPS = np.linspace(0, 1, END_FIT_TICKS + 1)
_END_WEIGHTS = np.linalg.pinv(np.vander(_END_STEPS, 2))[1]


def smooth(tracks: Sequence[Track], tolerance: float) -> list[Floats]:
    """The path of each track, with few points more than it needs to stay within `tolerance` metres of the curve."""
    ticks = [float(track.t[-1] - track.t[0]) * RATE + 2 * WOBBLE_TICKS for track in tracks]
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
    starts = line_starts(t, measured, owner)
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
    if padded.sum() > LONGEST_TRACK_HOURS * 3600 * RATE:
        longest = tracks[int(np.bincount(owner[first_point], padded).argmax())]
        raise Problem(f"Track {longest.id} lasts over {LONGEST_TRACK_HOURS} hours. Check that its times are seconds.")
    shift = np.cumsum(padded) - padded + WOBBLE_TICKS - first_tick
    places = t * RATE + shift[np.cumsum(starts) - 1]
    samples = _resampled(places, measured, t_first * RATE + shift, t_last * RATE + shift, padded)
    walked, bounds = ticks + shift[line], (first[line], last[line])
    calm = calmed(samples)[walked]
    legs = Legs(calm, *bounds)
    curve = calm + corners_of(calm, samples[walked], legs, *bounds)
    times = ticks / RATE
    head = curve[first] + (t_first - times[first]) * RATE * (curve[first + 1] - curve[first])
    tail = curve[last] + (t_last - times[last]) * RATE * (curve[last] - curve[last - 1])
    curve[first], curve[last], times[first], times[last] = head, tail, t_first, t_last

    keep = _needed(curve, ticks, *bounds, tolerance) & ~legs.standing
    keep[_creeping(calm, ticks, *bounds)] = True
    keep[1:] |= legs.standing[1:] != legs.standing[:-1]
    keep[first] = keep[last] = keep[np.maximum(last - NIB_TICKS, first)] = True
    xy = np.round(curve[keep], 6)  # or rounding noise would make an unchanged point look new
    rows = np.column_stack([xy.real, xy.imag, times[keep], within[keep] == 0])
    return split(rows, np.bincount(owner[first_point][line[keep]]))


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
