"""Tracklets, the Markov ensemble and the pursuit model."""

import math

import numpy as np
import pytest

from installation.atypical import chains, tracklets
from installation.atypical.chains import Counts, Words
from installation.atypical.models import Models
from installation.atypical.resampling import path_of
from installation.config import DrawingSettings
from installation.drawings.judge import Judge, judge_all
from installation.errors import Problem
from installation.model import Floor
from tests.support import walks

# A block with a street on each side. Everybody takes the short way: one side, or two round a corner.
BLOCK = np.array([(0, 0), (24, 0), (24, 24), (0, 24)], dtype=float)
FLOOR = Floor(tuple(map(tuple, BLOCK)))


def round_the_block(corners, rng, track_id=9999):
    route = BLOCK[np.array(corners) % 4] + rng.normal(0, 0.3, (len(corners), 2))
    return walks.walk(route, rng, track_id=track_id, start=60 * track_id, hz=2)


@pytest.fixture(scope="module")
def everyday():
    rng = np.random.default_rng(0)
    routes = [rng.integers(4) + rng.choice([1, -1]) * np.arange(rng.choice([2, 3])) for _ in range(600)]
    return [round_the_block(corners, rng, number) for number, corners in enumerate(routes)]


@pytest.fixture(scope="module")
def models(everyday):
    return Models.learn(iter(everyday))


@pytest.fixture
def detour():
    """From one corner to the next by the three other sides."""
    return round_the_block([0, 3, 2, 1], np.random.default_rng(1))


def verdict_by(model, track, models):
    return judge_all([track], FLOOR, DrawingSettings(atypical_model=model), models)[track.id]


def test_tracklets_overlap_by_half_and_ignore_the_way_round():
    line = np.linspace((0, 0), (7.6, 0), 40)
    pieces = tracklets.cut([line, np.empty((0, 2)), line[:5], line[::-1, ::-1]], scale=3)
    assert pieces.path.tolist() == [0, 0, 0, 0, 3, 3, 3, 3]
    assert pieces.rows[:4] == pytest.approx(np.array([(x, 0, 0) for x in (1.5, 3, 4.5, 6)]))
    assert pieces.rows[4] == pytest.approx([0, 6.1, np.pi / 2])


def test_jumps_and_endless_paths_make_few_tracklets():
    outlier, endless = np.array([(0, 0), (1e7, 0), (0, 1)]), np.linspace((0, 0), (5000, 0), 2000)
    assert np.bincount(tracklets.cut([outlier, endless], scale=3).path).tolist() == [5, 165]


def test_clusters_average_directions_across_the_wrap_at_pi():
    near_level = [(0, 0, 0.05), (0.4, 0, np.pi - 0.09), (0.2, 0.3, np.pi - 0.02)]
    primitives = tracklets.cluster(np.array([*near_level, (0, 0, 1.0), (5, 0, 0.05)]))
    expected = [(0, 0, 1.0), (0.2, 0.1, np.pi - 0.02), (5, 0, 0.05)]
    assert primitives[primitives[:, 0].argsort()] == pytest.approx(np.array(expected))


def test_the_nearest_primitive_minimises_equation_13():
    rng = np.random.default_rng(0)
    pieces, primitives = (rng.uniform(0, (20, 20, np.pi), (count, 3)) + np.array([4e5, 5e6, 0]) for count in (900, 70))
    apart = pieces[:, None] - primitives
    cost = (apart[..., :2] ** 2).sum(axis=2) + (1.5 / np.tan(np.pi / 16) * np.tan(apart[..., 2])) ** 2
    assert tracklets.nearest(pieces, primitives).tolist() == cost.argmin(axis=1).tolist()


def words_of(*paths):
    letters = ["ABC".index(letter) for path in paths for letter in path]
    return Words(np.array(letters), np.repeat(np.arange(len(paths)), list(map(len, paths))))


def counts_of(paths, reach):
    return Counts.of(np.array([(0, 0, 0), (1.5, 0, 0), (3.0, 0, 0)]), words_of(*paths), reach)


def test_equation_15_by_hand():
    """A is 3 of 8 tracklets, B follows it 2 times of 3, and C always follows B. Smoothing adds one to each count."""
    chain = counts_of(["ABC", "ABC", "AC"], chains.MARKOV_REACH)
    chances = [(3 + 1) / (8 + 3), (2 + 1 / 3) / (3 + 1), (2 + 1 / 3) / (2 + 1)]
    assert chains.markov_likelihoods(chain, words_of("ABC"), 1, learnt=False) == pytest.approx([np.log(chances).mean()])


def test_equation_23_by_hand():
    """C comes 3 m after A, in 2 of A's 4 pairs. A walk that takes 7.5 m over it is three sigmas of 1.5 m too long."""
    model = counts_of(["ABC", "ABC"], chains.PURSUIT_REACH)
    chance = (2 + 1) / (6 + 3) * (2 + 1 / 3) / (4 + 1) * math.exp(-9 / 2) / (1.5 * math.sqrt(2 * math.pi))
    (row,) = chains.strangest_pairs(model, words_of("AAABBC"), 1, learnt=False)
    assert row == pytest.approx([math.log(chance), 0, 0, 0, 3, 0, 0, 7.5, 3])


def test_scales_are_matched_to_the_finest_before_the_lowest_counts():
    finest, coarse = np.linspace(-10, -1, 10), np.linspace(-1, -0.1, 10)
    scores = [np.array([-2.0, -9.0, -3.0, -2.0]), np.array([coarse[2], coarse[8], np.inf, -3.0])]
    assert chains.markov_conformity(scores, [finest, coarse]) == pytest.approx([-8, -9, -3, -12])


def test_a_long_detour_of_ordinary_steps_is_caught_by_pursuit_and_missed_by_the_ensemble(models, detour):
    assert not verdict_by("markov", detour, models).atypical
    verdict = verdict_by("pursuit", detour, models)
    assert verdict.atypical
    strangest = models.conformity([path_of(detour)])[0].detour
    assert math.dist(strangest.start[:2], BLOCK[0]) < 6
    assert math.dist(strangest.goal[:2], BLOCK[1]) < 6
    assert strangest.walked > 2 * strangest.usual
    assert {strangest.start, strangest.goal} < set(models.primitives_of(path_of(detour)))
    assert str(strangest) in verdict.reason


def test_strange_steps_are_caught_by_the_ensemble_and_an_everyday_walk_by_neither(models):
    rng = np.random.default_rng(2)
    assert verdict_by("markov", walks.walk([(0, 0), (12, 12), (24, 3), (3, 20)], rng), models).atypical
    everyday = round_the_block([0, 1, 2], rng)
    assert not any(verdict_by(model, everyday, models).atypical for model in ("markov", "pursuit"))


def test_a_detour_among_the_training_tracks_does_not_vouch_for_itself(everyday, detour):
    verdicts = judge_all([*everyday[:200], detour], FLOOR, DrawingSettings(atypical_model="pursuit"))
    assert [id for id, verdict in verdicts.items() if verdict.atypical] == [detour.id]


def test_the_threshold_leaves_one_training_track_in_two_thousand_below_it():
    rng = np.random.default_rng(0)
    paths = [np.linspace(*rng.uniform(0, 3, (2, 2)) + np.diag([0, 11])[:, ::-1], 5) for _ in range(6000)]
    models, scores = Models.learn_paths(paths)
    assert models.caveat is None
    assert sum(score.pursuit < models.pursuit_threshold for score in scores) == 3
    assert 0 < sum(score.markov < models.markov_threshold for score in scores) <= 3


def test_few_tracks_are_said_to_be_few_and_very_few_flag_nothing(everyday, models, detour):
    assert "600 tracks" in models.caveat
    for count in (0, 10):
        assert not verdict_by("pursuit", detour, Models.learn(everyday[:count])).atypical


def test_a_running_judge_takes_new_models(models, detour):
    judge = Judge(FLOOR, DrawingSettings(atypical_model="pursuit"))
    *walking, last = walks.steps_of([detour], 5)
    assert not any(verdict.atypical for step in walking for verdict in judge.update(step))
    judge.models = models
    assert judge.update(last)[0].atypical


def test_saved_models_judge_alike(models, detour, tmp_path):
    models.save(tmp_path / "models.npz")
    loaded = Models.load(tmp_path / "models.npz")
    assert verdict_by("pursuit", detour, loaded) == verdict_by("pursuit", detour, models)


def test_damaged_pickled_or_foreign_files_are_refused(models, tmp_path):
    path = tmp_path / "models.npz"
    models.save(path)
    whole = path.read_bytes()
    for spoil in (
        lambda: path.write_bytes(b""),
        lambda: path.write_bytes(whole[: len(whole) // 2]),
        lambda: path.write_bytes(whole[:900] + bytes(200) + whole[1100:]),
        lambda: np.savez(path, format=np.array({}, dtype=object)),
        lambda: np.savez(path, format=2),
        lambda: np.savez(path, other=1),
    ):
        spoil()
        with pytest.raises(Problem, match="leave-a-trace learn"):
            Models.load(path)
