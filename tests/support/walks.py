"""Made-up walks, with and without drawings, for the benchmark and the tests."""

from collections import defaultdict

import numpy as np

from installation.model import Floor, Step, Track

FLOOR = Floor(((0, 0), (16, 0), (16, 12), (0, 12)))
CENTRE = np.array([8.0, 6.0])
DOORS = np.array([(0, 1), (0, 11), (16, 1), (16, 11), (8, 0)], dtype=float)
ROUND = np.linspace(0, 2 * np.pi, 200)

# One stroke each: pairs of digits are x and y on a grid 4 wide and 8 high.
LETTERS = {
    "A": "00 28 40 34 14",
    "B": "00 08 37 35 04 43 41 00",
    "C": "47 28 06 02 20 41",
    "E": "48 08 04 34 04 00 40",
    "I": "28 20",
    "L": "08 00 40",
    "M": "00 08 24 48 40",
    "N": "00 08 40 48",
    "O": "28 06 02 20 42 46 28",
    "S": "47 28 06 24 42 20 01",
    "T": "08 48 28 20",
}
NAMES = ("ANNA", "TOM", "LISA", "BEN", "LEO", "MIA", "ALI", "NOEL")


def circle():
    return np.column_stack([np.cos(ROUND), np.sin(ROUND)])


def heart():
    height = 13 * np.cos(ROUND) - 5 * np.cos(2 * ROUND) - 2 * np.cos(3 * ROUND) - np.cos(4 * ROUND)
    return np.column_stack([16 * np.sin(ROUND) ** 3, -height])


def polygon(corners, skip=1):
    angles = 2 * np.pi * skip * np.arange(corners + 1) / corners
    return np.column_stack([np.cos(angles), np.sin(angles)])


def spiral():
    return ROUND[:, None] * np.column_stack([np.cos(2.5 * ROUND), np.sin(2.5 * ROUND)])


def eight():
    return np.column_stack([np.sin(ROUND), np.sin(2 * ROUND) / 2])


def squiggle(waves=3, height=0.12):
    return np.column_stack([ROUND / (2 * np.pi), height * np.sin(waves * ROUND)])


def name(text):
    strokes = [(int(x) + 5.5 * n, -int(y)) for n, letter in enumerate(text) for x, y in LETTERS[letter].split()]
    return np.array(strokes, dtype=float)


def placed(figure, size, centre=CENTRE, angle=0.0):
    """The figure, `size` metres across."""
    low, high = figure.min(axis=0), figure.max(axis=0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return (figure - (low + high) / 2) * size / (high - low).max() @ turn + centre


def timed(route, speed):
    """When a walker reaches each corner of a route."""
    return np.append(0, np.hypot(*np.diff(route, axis=0).T).cumsum()) / speed


def walk(route, rng, *, track_id=0, start=0.0, speed=1.2, hz=15, sway=0.06, noise=0.02, waits=None):
    """A route as a tracker sees it. `waits` maps corners of the route to the seconds spent there."""
    route = np.array(route, dtype=float)
    times = timed(route, speed)
    for corner, seconds in sorted((waits or {}).items(), reverse=True):
        route = np.insert(route, corner, route[corner], axis=0)
        times = np.concatenate([times[: corner + 1], times[corner:] + seconds])
    t = np.arange(0, times[-1] + 1 / hz, 1 / hz)
    xy = np.column_stack([np.interp(t, times, axis) for axis in route.T])
    if len(t) > 1:
        ahead = np.gradient(xy, axis=0) * hz / speed
        stride = np.sin(2 * np.pi * rng.uniform(0.8, 1) * min(speed, 1) ** 0.5 * t + rng.uniform(0, 7))
        xy += sway * stride[:, None] * ahead[:, ::-1] * [1, -1]
    return Track(track_id, start + t, xy + rng.normal(0, noise, xy.shape))


def drawing(figure, rng, *, speed=0.9, **manner):
    """A visitor who comes in by one door, draws and leaves by another; and the span of the drawing."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    route = np.vstack([way_in, figure, way_out])
    track = walk(route, rng, speed=speed, **manner)
    return track, tuple(track.t[0] + timed(route, speed)[[1, -2]])


def crossing(rng, **manner):
    """From door to door, on a slight bow."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    along = np.linspace(0, 1, 20)[:, None]
    route = way_in + (way_out - way_in) * along + np.sin(np.pi * along) * rng.normal(0, 0.7, 2)
    return walk(route, rng, speed=rng.uniform(1.1, 1.6), **manner)


def slalom(rng, **manner):
    """Along the hall and round a row of stands, from either end."""
    x = np.linspace(0, 16, 160)
    y = 6 + rng.normal(0, 0.2) + rng.uniform(1.1, 1.5) * np.sin(x * np.pi / 2.7 + rng.normal(0, 0.15))
    return walk(np.column_stack([x, y])[:: rng.choice([1, -1])], rng, speed=rng.uniform(0.8, 1.5), **manner)


def queueing(rng, **manner):
    """Joins a queue, shuffles up to the counter and leaves."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    queue = np.column_stack([np.arange(7, 2, -0.7), np.full(8, 9.0)]) + rng.normal(0, 0.12, (8, 2))
    waits = {corner: rng.uniform(8, 30) for corner in range(1, 9)}
    return walk(np.vstack([way_in, queue, way_out]), rng, waits=waits, **manner)


def chatting(rng, **manner):
    """Stops for some minutes, shifting about on the spot."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    spots = CENTRE + rng.uniform(-3, 3, 2) + rng.normal(0, 0.35, (20, 2))
    waits = {corner: rng.uniform(2, 20) for corner in range(1, 21)}
    return walk(np.vstack([way_in, spots, way_out]), rng, waits=waits, **manner)


def turning_back(rng, **manner):
    """Has forgotten something, and goes back for it."""
    door, spot = rng.permutation(DOORS)[0], CENTRE + rng.uniform(-3, 3, 2)
    return walk([door, spot, spot + rng.normal(0, 0.4, 2), door], rng, **manner)


def pacing(rng, **manner):
    """Up and down one line, on the telephone."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    ends = np.tile(CENTRE + np.array([(-2.5, 0), (2.5, 0)]), (5, 1)) + rng.normal(0, 0.12, (10, 2))
    return walk(np.vstack([way_in, ends, way_out]), rng, speed=0.8, **manner)


def browsing(rng, **manner):
    """From poster to poster, reading each."""
    way_in, way_out = rng.permutation(DOORS)[:2]
    posters = CENTRE + rng.uniform(-4, 4, (5, 2))
    waits = {corner: rng.uniform(15, 60) for corner in range(1, 6)}
    return walk(np.vstack([way_in, posters, way_out]), rng, speed=0.9, waits=waits, **manner)


def steps_of(tracks, seconds=1 / 15):
    """The tracks as the wall gets them: the points of each frame, and each track's end."""
    pieces, ends = defaultdict(list), defaultdict(list)
    for track in tracks:
        frames, starts = np.unique(track.t // seconds, return_index=True)
        for frame, start, stop in zip(frames, starts, [*starts[1:], len(track.t)], strict=True):
            pieces[frame].append(Track(track.id, track.t[start:stop], track.xy[start:stop]))
        ends[frames[-1]].append(track.id)
    return [Step((frame + 1) * seconds, (), tuple(pieces[frame]), tuple(ends[frame])) for frame in sorted(pieces)]
