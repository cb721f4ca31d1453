import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.errors import Problem
from installation.model import Track, as_complex
from installation.render.paths import START, T, stretches
from installation.render.smoothing import roughened, smooth
from tests.render.walks import MORNING, circle, heart, passers_by, then_stand, walk


def path_of(track):
    return smooth([track], 0.002)[0]


def distance(path, x, y):
    return abs(
        np.interp(np.linspace(path[0, T], path[-1, T], 5000), path[:, T], as_complex(path)) - complex(x, y)
    ).min()


def track_of(*rows):
    table = np.array(rows, float)
    return Track(1, table[:, 0], table[:, 1:])


def test_the_gait_wobble_is_gone():
    path = path_of(walk([(0, 0), (14, 0)], sway=0.06, noise=0.01))
    assert abs(stretches(path, [(MORNING + 1, path[-1, T] - 1)])[:, 1]).max() < 0.01
    assert abs(path[:, 1]).max() < 0.07


@pytest.mark.parametrize("onward", [(5, 5), (1, 2), (0, 0.5), (8, 5)])
def test_corners_survive(onward):
    assert distance(path_of(walk([(0, 0), (5, 0), onward], sway=0.04, noise=0.01)), 5, 0) < 0.13


@pytest.mark.parametrize("radius", [1, 3])
def test_a_loop_keeps_its_size_and_loses_its_wobble(radius):
    path = path_of(walk(circle((0, 0), radius, laps=2), speed=1.1, sway=0.05))
    radii = abs(as_complex(stretches(path, [(MORNING + 2, path[-1, T] - 2)])))
    assert radii.mean() == pytest.approx(radius, abs=0.02) and np.ptp(radii) < 0.02


FIGURES = {
    "heart": heart((0, 0), 1.1),
    "house": [(0, 0), (0, -1.3), (1.1, -2.2), (2.2, -1.3), (2.2, 0), (0, 0)],
    "star": [(1.1 * np.sin(turn), 1.1 * np.cos(turn)) for turn in np.arange(6) * 0.8 * np.pi],
    "circle": circle((0, 0), 1),
}


def densely(points):
    metres = np.append(0, abs(np.diff(points)).cumsum())
    return np.interp(np.arange(0, metres[-1], 0.02), metres, points)


def furthest_astray(name, **manner):
    """Of the figure from its line, or of the line from the way that was walked."""
    figure = np.array(FIGURES[name], float)
    way = np.array([figure[0] + (-2, 2), *figure, figure[-1] + (2, 2)])
    line = densely(as_complex(path_of(walk(way, **manner))))
    missed = abs(densely(as_complex(figure))[:, None] - line).min(axis=1).max()
    return max(missed, abs(densely(as_complex(way))[:, None] - line).min(axis=0).max())


@pytest.mark.parametrize(("sway", "noise"), [(0.03, 0.012), (0.04, 0.02)])
@pytest.mark.parametrize("speed", [0.3, 0.8, 1.4, 1.9, 2.5])
@pytest.mark.parametrize("name", FIGURES)
def test_the_line_stays_within_10_cm_of_a_figure_at_any_pace(name, speed, sway, noise):
    assert furthest_astray(name, speed=speed, sway=sway, noise=noise) < 0.1


@pytest.mark.parametrize("name", FIGURES)
def test_a_poor_cameras_jitter_is_not_taken_for_hops_that_cost_a_figure_its_corners(name):
    errors = [furthest_astray(name, id=seed, speed=1.9, sway=0.04, noise=0.03) for seed in range(20)]
    assert np.median(errors) < 0.1 and max(errors) < 0.25


def test_a_trackers_hop_to_the_side_and_back_is_no_corner():
    track = walk([(0, 0), (14, 0)], noise=0.01)
    track.xy[70:76, 1] += 0.5
    steps = np.diff(as_complex(path_of(track)))
    assert abs(np.angle(steps)).max() < 0.5


def test_a_line_begins_and_ends_at_the_walker():
    track = walk([(1, 1), (5, 2)], start=MORNING + 0.013)
    ends = path_of(track)[[0, -1]]
    assert ends[:, :2] == pytest.approx(track.xy[[0, -1]], abs=0.005)
    assert ends[:, T].tolist() == track.t[[0, -1]].tolist()


def test_standing_scribbles_nothing():
    path = path_of(then_stand(walk([(0, 0), (3, 0)]), 300, noise=0.03))
    assert len(path) < 80
    assert abs(as_complex(path[path[:, T] > MORNING + 4]) - 3).max() < 0.04


def test_someone_who_creeps_still_draws():
    assert distance(path_of(walk([(0, 0), (3, 0), (3, 3)], speed=0.04)), 3, 0) < 0.25


@pytest.mark.parametrize(
    ("pause", "metres", "lines"),
    [(1 / 15, 4, 2), (20, 4, 2), (4, 4, 2), (3000, 0, 2), (2.9, 3.5, 1), (1 / 15, 0.5, 1)],
)
def test_the_pen_lifts_over_gaps_and_jumps(pause, metres, lines):
    first = walk([(0, 0), (3, 0)])
    path = path_of(Track.joined([first, walk([(3 + metres, 0), (9 + metres, 0)], start=first.t[-1] + pause)]))
    assert path[:, START].sum() == lines


def test_one_wild_point_pulls_no_line_towards_it():
    track = walk([(0, 0), (9, 0)])
    track.xy[50, 1] = 5
    path = path_of(track)
    assert abs(np.diff(path[:, 1]))[path[1:, START] == 0].max() < 0.01


@pytest.mark.parametrize(
    "track",
    [track_of((0, 0, 0), (10, 10, 0)), track_of((0, 0, 0), (5, 5, 0), (10, 5, 5)), walk([(0, 0), (20, 0)], speed=20)],
    ids=["two points", "corners only", "fast throughout"],
)
def test_an_evenly_sparse_track_is_one_line(track):
    path = path_of(track)
    assert path[:, START].sum() == 1
    assert max(distance(path, *xy) for xy in track.xy) < 0.1


def test_a_track_of_many_days_is_refused_at_once():
    with pytest.raises(Problem, match="Track 1 lasts over 48 hours"):
        path_of(Track(1, np.arange(100_000) * 20.0, np.zeros((100_000, 2))))


def test_tracks_smoothed_together_do_not_touch_each_other():
    tracks = passers_by(200, 100)
    for track, path in list(zip(tracks, smooth(tracks, 0.002), strict=True))[::20]:
        assert path == pytest.approx(path_of(track), abs=2e-6)


def test_rough_paths_keep_their_lines_and_stay_near_them():
    gap = Track.joined([walk(circle((0, 0), 2)), walk([(9, 0), (12, 0), (9, 0)], start=MORNING + 60)])
    paths = smooth([gap, track_of((0, 1, 1)), *passers_by(8, 10)], 0.002)
    rough = roughened(paths, 0.02)
    assert sum(map(len, rough)) < 0.5 * sum(map(len, paths))
    for path, fewer in zip(paths, rough, strict=True):
        ends, rough_ends = (rows[(rows[:, START] + np.roll(rows[:, START], -1)) > 0] for rows in (path, fewer))
        assert ends.tolist() == rough_ends.tolist()
        assert max(distance(fewer, x, y) for x, y in path[::3, :2]) < 0.04


@given(st.lists(st.tuples(st.floats(1e-3, 40), st.floats(-9, 9), st.floats(-9, 9)), min_size=1, max_size=30))
def test_any_track_gives_a_finite_path_in_time_order(steps):
    rows = np.array(steps)
    path = path_of(Track(1, MORNING + rows[:, 0].cumsum(), rows[:, 1:]))
    assert np.isfinite(path).all() and path[0, START] == 1 and path[-1, START] == 0
    assert (np.diff(path[:, T]) >= 0).all()
