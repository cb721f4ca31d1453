"""What is a drawing, and what is not."""

from dataclasses import replace

import numpy as np
import pytest

from installation.config import DrawingSettings
from installation.drawings import finder, habits
from installation.drawings.judge import find_drawings, judge_all
from installation.model import Floor, Track, figures
from installation.simulator import Atrium
from tests.support import drawing_scores, walks
from training.drawing_examples import real_walks

FIGURES = {
    "heart": walks.placed(walks.heart(), 4),
    "small heart": walks.placed(walks.heart(), 2),
    "circle of 10 m": walks.placed(walks.circle(), 10),
    "square": walks.placed(walks.polygon(4), 7),
    "star": walks.placed(walks.polygon(5, skip=2), 5),
    "spiral": walks.placed(walks.spiral(), 5),
    "eight": walks.placed(walks.eight(), 5),
    "squiggle": walks.placed(walks.squiggle(4), 7, angle=np.pi),
    "name": walks.placed(walks.name("ANNA"), 9),
}
MANNERS = {
    "15 Hz with a sway": {},
    "slowly": {"speed": 0.3},
    "at 2 Hz": {"hz": 2},
    "without noise": {"sway": 0, "noise": 0},
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def verdict_of(track, **settings):
    return judge_all([track], walks.FLOOR, DrawingSettings(**settings))[track.id]


def overlap(drawing, span):
    both = min(drawing.t_end, span[1]) - max(drawing.t_start, span[0])
    return both / (max(drawing.t_end, span[1]) - min(drawing.t_start, span[0]))


def flags(tracks, floor=walks.FLOOR):
    verdicts = judge_all(tracks, floor, DrawingSettings())
    return [verdicts[track.id].drawn for track in tracks]


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_lights_up_before_it_is_finished_and_without_the_way_in_and_out(name, manner, rng):
    track, span = walks.drawing(FIGURES[name], rng, **MANNERS[manner])
    verdict = verdict_of(track)
    (drawing,) = verdict.drawings
    assert overlap(drawing, span) > 0.7
    assert verdict.reason.startswith("Drew a figure")
    assert verdict_of(track.between(0, span[1] - 0.5)).drawn


@pytest.mark.parametrize(
    "doing", [walks.crossing, walks.queueing, walks.chatting, walks.turning_back, walks.pacing, walks.browsing]
)
def test_everyday_life_is_left_alone(doing, rng):
    assert not any(verdict_of(doing(rng)).drawn for _ in range(6))


def test_a_strong_sway_and_the_trackers_slips_are_no_drawing(rng):
    track = walks.walk([(0, 0), (16, 12)], rng, speed=0.6, sway=0.12, noise=0.04)
    track.xy[50::60] += rng.normal(0, 3, track.xy[50::60].shape)
    assert not verdict_of(track).drawn


@pytest.mark.parametrize("error", ["gaps", "bridges", "jumps"])
def test_a_figure_made_of_tracking_errors_is_no_drawing(error, rng):
    corners = walks.placed(walks.polygon(5, skip=2), 4)
    track = walks.walk(np.vstack([(0, 0), corners, (16, 0)]), rng, waits=dict.fromkeys(range(1, 7), 0.6))
    assert verdict_of(track).drawn
    apart = np.hypot(*(track.xy[:, None] - corners).T).min(axis=0)
    first, *_, last = np.flatnonzero(apart < 0.3)
    seen = (apart < 0.3) | (track.t < track.t[first]) | (track.t > track.t[last])
    bridged = np.column_stack([np.interp(track.t, track.t[seen], axis) for axis in track.xy[seen].T]).round(4)
    spoilt = {
        "gaps": Track(0, track.t[seen], track.xy[seen]),
        "bridges": Track(0, track.t, bridged),
        "jumps": Track(0, track.t[: seen.sum()], track.xy[seen]),
    }
    assert not verdict_of(spoilt[error]).drawn


def test_a_figure_that_is_hidden_for_a_moment_is_still_a_drawing(rng):
    track, span = walks.drawing(FIGURES["heart"], rng)
    seen = np.abs(track.t - span[0] - 4) > 0.8
    (drawing,) = verdict_of(Track(0, track.t[seen], track.xy[seen])).drawings
    assert overlap(drawing, span) > 0.85


def test_a_visitor_who_stops_halfway_to_look_at_the_wall_still_draws_one_whole_figure(rng):
    track, (start, end) = walks.drawing(FIGURES["heart"], rng, waits={140: 14})
    (drawing,) = verdict_of(track).drawings
    assert overlap(drawing, (start, end + 14)) > 0.9


def test_a_flat_wave_is_a_drawing(rng):
    wave = walks.placed(walks.squiggle(3, 0.1), 6)
    assert verdict_of(walks.walk(np.vstack([(0, 6), wave, (16, 6)]), rng)).drawn


def test_closed_figures_light_up_whole_and_without_the_way_in_and_out(rng):
    outcomes = [drawing_scores.outcome(*drawing_scores.closed_figure(rng)) for _ in range(50)]
    assert np.mean([outcome.kept >= 0.95 for outcome in outcomes]) >= 0.96
    assert np.median([outcome.overlap for outcome in outcomes]) > 0.93


def friends(halves, rng, late=0.0):
    """Two who come in together, walk a half each, and leave."""
    routes = [
        np.vstack([half[0] + (side, 5), half, half[-1] + (side / 4, -5)])
        for side, half in zip((1, -1), halves, strict=True)
    ]
    return [walks.walk(route, rng, track_id=n, start=n * late, speed=0.9) for n, route in enumerate(routes)]


HEART = walks.placed(walks.heart(), 4.5)
HALF_HEARTS = (HEART[99::-1], HEART[100:])


@pytest.mark.parametrize("late", [0, 2])
def test_two_who_each_walk_half_a_heart_make_one_drawing(late, rng):
    tracks = friends(HALF_HEARTS, rng, late)
    (figure,) = figures(judge_all(tracks, walks.FLOOR, DrawingSettings()))
    assert figure.finished and {part.partner for part in figure.parts.values()} == {0, 1}
    for track, half in zip(tracks, HALF_HEARTS, strict=True):
        start = track.t[0] + np.hypot(1, 5) / 0.9
        assert overlap(figure.parts[track.id], (start, start + walks.timed(half, 0.9)[-1])) > 0.85


def test_halves_may_be_very_large_or_uneven(rng):
    huge, lopsided = (
        [(half - walks.CENTRE) * scale for half, scale in zip(HALF_HEARTS, scales, strict=True)]
        for scales in ([3, 3], [(0.85, 1), (1.15, 1)])
    )
    for halves in (huge, lopsided):
        assert [len(figure.parts) for figure in figures(find_drawings(friends(halves, rng), DrawingSettings()))] == [2]


def test_halves_are_not_joined_across_time_nor_round_a_pillar(rng):
    later = judge_all(friends(HALF_HEARTS, rng, late=40), walks.FLOOR, DrawingSettings())
    assert all(len(figure.parts) == 1 for figure in figures(later))
    y = np.linspace(9, 3, 40)
    bows = [np.column_stack([8 + side * np.sin((y - 3) * np.pi / 6), y]) for side in (1.2, -1.2)]
    assert not any(flags(friends(bows, rng)))


def test_two_whole_figures_that_cross_stay_two_drawings(rng):
    hearts = [walks.placed(walks.heart(), 4, (x, 6)) for x in (7, 9)]
    tracks = [walks.walk(np.vstack([(8, 0), one, (8, 0)]), rng, track_id=n) for n, one in enumerate(hearts)]
    assert [len(figure.parts) for figure in figures(find_drawings(tracks, DrawingSettings()))] == [1, 1]


def test_a_heart_without_a_corner_at_its_tip_lights_up_to_the_tip(rng):
    lobe = np.column_stack([1 + np.cos(np.linspace(-0.8, np.pi, 40)), np.sin(np.linspace(-0.8, np.pi, 40))])
    heart = np.vstack([(0, -2.4), lobe, lobe[::-1] * [-1, 1], (0, -2.4)])
    route = np.vstack([(-4, -6.4), heart, (4, -6.4)])
    (drawing,) = verdict_of(walks.walk(route, rng)).drawings
    tip, _ = span = walks.timed(route, 1.2)[[1, -2]]
    assert overlap(drawing, span) > 0.9 and drawing.t_start == pytest.approx(tip, abs=0.3)


def test_a_figure_that_swings_far_out_after_it_is_recognised_stays_one_drawing(rng):
    route = np.vstack([(-5, 0), walks.circle()[:150], walks.placed(walks.circle()[::-1], 7, (0, -4.5), np.pi / 2)])
    track = walks.walk(route, rng)
    (drawing,) = verdict_of(track).drawings
    assert overlap(drawing, (4, track.t[-1])) > 0.85


@pytest.mark.parametrize(("shape", "size", "speed"), [(walks.eight(), 12, 1), (walks.polygon(5, skip=2), 7, 4.2)])
def test_a_large_eight_and_a_star_at_a_run_are_one_drawing_each(shape, size, speed, rng):
    track, span = walks.drawing(walks.placed(shape, size), rng, speed=speed)
    (drawing,) = verdict_of(track).drawings
    assert overlap(drawing, span) > 0.85


@pytest.mark.parametrize("bend", [0.7, 1.1, 1.5])
def test_a_corner_on_the_way_out_is_no_second_drawing(bend, rng):
    door = FIGURES["star"][-1] + (9, 0)
    route = np.vstack([(0, 0), FIGURES["star"], door, door + 4.5 * np.array([np.cos(bend), np.sin(bend)])])
    assert len(verdict_of(walks.walk(route, rng, sway=0)).drawings) == 1


def test_one_track_holds_two_drawings(rng):
    hearts = [walks.placed(walks.heart(), 3, centre) for centre in [(3, 6), (13, 6)]]
    route = np.vstack([(0, 0), *hearts, (16, 0)])
    times = walks.timed(route, 1.2)
    first, second = verdict_of(walks.walk(route, rng)).drawings
    assert overlap(first, times[[1, 200]]) > 0.8
    assert overlap(second, times[[201, 400]]) > 0.8


@pytest.mark.parametrize(
    ("limit", "strict", "words"),
    [
        ("LEAST_C_RECT", 50, "too small"),
        ("LEAST_D_FIT", 5, "straight line"),
        ("MOST_C_MAIN", 0.1, "to and fro"),
        ("MOST_GUESSED", -1, "gaps and jumps"),
        ("CERTAIN", 50, "as ordinary walks do"),
    ],
)
def test_each_criterion_can_decide_and_gives_its_reason(limit, strict, words, rng, monkeypatch):
    monkeypatch.setattr(finder, limit, strict)
    verdict = verdict_of(walks.drawing(FIGURES["heart"], rng)[0])
    assert not verdict.drawn
    assert words in verdict.reason


@pytest.mark.parametrize(("name", "excused"), [("heart", False), ("star", False), ("loop", True)])
def test_when_everybody_walks_it_on_one_spot_only_a_plain_loop_is_a_habit(name, excused, rng):
    line = walks.placed(walks.circle(), 4, angle=np.pi / 2) if name == "loop" else FIGURES[name]
    routes = [np.vstack([(16, 8), line + rng.normal(0, 0.15, 2), (0, 8)]) for _ in range(30)]
    flagged = flags([walks.walk(route, rng, track_id=n, start=60 * n, hz=8) for n, route in enumerate(routes)])
    assert flagged == [True] * 20 + [not excused] * 10


@pytest.mark.parametrize("floor", [walks.FLOOR, Floor(((0, 0), (200, 0), (200, 200)))])
def test_a_slalom_that_everybody_walks_is_excused_but_hearts_in_its_place_are_not(floor, rng):
    before = [walks.crossing(rng, track_id=n, start=10 * n, hz=5) for n in range(60)]
    slaloms = [walks.slalom(rng, track_id=n, start=10 * n, hz=5) for n in range(60, 150)]
    hearts = [walks.drawing(FIGURES["heart"], rng, track_id=n, start=40 * n)[0] for n in range(150, 161)]
    flagged = flags(before + slaloms + hearts, floor)
    assert all(flagged[60:70])
    assert not any(flagged[90:150])
    assert all(flagged[150:])


def test_a_heart_lights_up_on_the_very_spot_where_everybody_walks_a_loop(rng):
    lines = [walks.placed(walks.circle(), 4, angle=np.pi / 2)] * 24 + [FIGURES["heart"]]
    routes = [np.vstack([(16, 8), line, (0, 8)]) for line in lines]
    assert flags([walks.walk(route, rng, track_id=n, start=60 * n) for n, route in enumerate(routes)])[-2:] == [
        False,
        True,
    ]


def test_it_is_the_normality_array_that_excuses_the_slalom(rng, monkeypatch):
    slaloms = [walks.slalom(rng, track_id=n, start=20 * n, hz=5) for n in range(30)]
    assert "many others" in judge_all(slaloms, walks.FLOOR, DrawingSettings())[29].reason
    elsewhere = replace(slaloms[-1], xy=slaloms[-1].xy + np.array([0, 10 * habits.CELL]))
    assert flags([*slaloms[:-1], elsewhere])[-1]
    monkeypatch.setattr(habits, "TRODDEN", np.inf)
    assert all(flags(slaloms))


def test_a_habit_is_forgotten_once_the_stands_have_gone(rng):
    doings = [walks.slalom] * 30 + [walks.crossing] * 200 + [walks.slalom]
    assert flags([doing(rng, track_id=n, start=20 * n, hz=3) for n, doing in enumerate(doings)])[-1]


def test_a_day_on_which_everybody_draws_something_else_excuses_nobody(rng):
    figures = [walks.heart(), walks.polygon(5, skip=2), walks.spiral(), walks.name("TOM"), walks.eight()]
    spots = [walks.placed(figures[n % 5], 4, walks.CENTRE + rng.uniform(-2, 2, 2), n) for n in range(80)]
    assert all(flags([walks.drawing(spot, rng, track_id=n, start=30 * n, hz=5)[0] for n, spot in enumerate(spots)]))


def test_keenness_makes_it_shyer_or_keener(rng):
    arcs = [walks.walk(walks.placed(walks.circle(), 4)[:end], rng) for end in range(60, 201, 10)]
    shy, usual, keen = (sum(verdict_of(arc, keenness=k).drawn for arc in arcs) for k in (0, 0.5, 1))
    assert 0 < shy < usual < keen


def test_the_verdict_does_not_depend_on_origin_clock_or_handedness(rng):
    track, _ = walks.drawing(FIGURES["star"], rng)
    moved = Track(0, track.t + 1.8e9, track.xy[:, ::-1] + [4e5, 5e6])
    (here,), (there,) = verdict_of(track).drawings, verdict_of(moved).drawings
    assert (there.t_start - 1.8e9, there.t_end - 1.8e9) == pytest.approx((here.t_start, here.t_end), abs=0.01)


def test_the_demos_earlier_hours_hold_its_drawings_and_few_false_flags():
    tracks = Atrium().earlier(hours=1)
    verdicts = find_drawings(tracks, DrawingSettings())
    assert 2 <= sum(verdict.drawn for verdict in verdicts.values()) <= 2 + len(tracks) / 50


def test_labelled_drawings_meet_the_targets(data):
    outcomes = [drawing_scores.outcome(track, span) for track, span, _ in drawing_scores.labelled_drawings(data)]
    assert np.mean([outcome.found for outcome in outcomes]) >= 0.95
    assert np.median([outcome.overlap for outcome in outcomes]) >= 0.9
    assert np.mean([outcome.in_time for outcome in outcomes]) >= 0.9


def test_real_walks_that_were_left_out_of_fitting_flag_at_most_one_in_a_thousand(data):
    places = real_walks(data, "left out").values()
    verdicts = [verdict for tracks in places for verdict in find_drawings(tracks, DrawingSettings()).values()]
    assert np.mean([verdict.drawn for verdict in verdicts]) <= 0.001


def test_milling_about_where_a_figure_ends_is_not_part_of_it(rng):
    track, (_, finished) = walks.drawing(FIGURES["star"], rng)
    drawn = track.between(0, finished)
    later = np.arange(1, 150) / 15
    shuffling = drawn.xy[-1] + 0.3 * np.column_stack([np.sin(later), np.sin(2 * later)])
    (drawing,) = verdict_of(Track.joined([drawn, Track(track.id, finished + later, shuffling)])).drawings
    assert drawing.t_end == pytest.approx(finished, abs=2)
