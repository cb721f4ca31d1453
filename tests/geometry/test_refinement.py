import numpy as np
import pytest

from installation.errors import Problem
from installation.geometry.refinement import refine

CHANCE = np.random.default_rng(0)


def askew(xy, degrees, shift):
    turned = (xy @ [1, 1j] - 10) * np.exp(1j * np.radians(degrees)) + 10 + shift
    return np.column_stack([turned.real, turned.imag])


def sightings(left, one, other, strangers=0.15):
    """Walkers in a strip 2 m wide, with noise, of whom some are mistaken for a neighbour."""
    walked = CHANCE.uniform((left, 0), (left + 2, 12), (600, 2))
    seen = np.stack([askew(walked, *one), askew(walked, *other)], axis=1) + CHANCE.normal(0, 0.06, (600, 2, 2))
    seen[: round(600 * strangers), 1] += (0.7, 0.2)
    return seen


def test_a_chain_of_cameras_is_pulled_onto_the_first_even_far_from_the_overlaps():
    errors = {"a": (0, 0), "b": (2, 0.5 - 0.3j), "c": (-1.5, -0.2 + 0.4j)}
    seen = {("a", "b"): sightings(9, errors["a"], errors["b"]), ("c", "b"): sightings(18, errors["c"], errors["b"])}
    found = refine(["a", "b", "c", "alone"], seen)
    assert found.corrections.keys() == {"b", "c"}
    assert found.before > 0.4 and found.after < 0.15
    for name, place in ("b", (15, 1)), ("c", (26, 11)):
        assert found.corrections[name].applied(askew(np.array([place]), *errors[name]))[0] == pytest.approx(
            place, abs=0.2
        )


def test_cameras_that_agree_or_have_seen_too_little_are_left_alone():
    seen = sightings(9, (0, 0), (0, 0))
    with pytest.raises(Problem, match="agree as closely"):
        refine(["a", "b"], {("a", "b"): seen})
    with pytest.raises(Problem, match="would not make them agree better"):
        refine(["a", "b"], {("a", "b"): seen + CHANCE.normal(0, 0.3, seen.shape)})
    assert refine(
        ["a", "b", "c"], {("a", "b"): seen, ("b", "c"): sightings(18, (0, 0), (0, 0.5))}
    ).corrections.keys() == {"c"}
    with pytest.raises(Problem, match="Too few"):
        refine(["a", "b"], {("a", "b"): seen[:20]})
