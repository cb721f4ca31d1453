"""The geometry of a figure that two people walk: they part, each walks one side of it, and they meet again."""

from collections.abc import Sequence

import numpy as np

from installation.atypical.resampling import Marks
from installation.model import Drawing, Floats, Points

MEETING = 0.9  # metres between two lines; friends do not tread on each other
LATEST_QUERIES = 10  # the first to arrive may have walked on for this many
JUST = 3  # queries; two who have been together for longer are not asked again
FEWEST_APART = 6  # marks
NEARER = 0.03  # metres; two who gain less than this with a mark are walking side by side
LAG_SECONDS, LAG_SHARE = 3.0, 0.35  # one may set out or arrive later than the other: by either, of a half's duration
SHORTEST = 3.5  # metres: half of a heart 2.2 m across
LEAST_DETOUR = 1.35  # a half's length over the straight way; friends who pass either side of a pillar walk far less
MOST_UNEVEN = 0.35  # how far a half may lie from the other's reflection, as a share of the figure's mean width


def just_met(one: Sequence[complex], other: Sequence[complex]) -> bool:
    """Whether one has just come to where the other has just been, given the places of their latest queries."""
    return bool(other) and _is_near(one[-1], other) and not (len(one) > JUST and _is_near(one[-1 - JUST], other))


def between(one: Marks, other: Marks) -> tuple[Marks, Marks] | None:
    """The two ways since they last parted, if they were walked at the same time and lie like two sides of a figure."""
    one, other = one.caught_up(), other.caught_up()
    apart = np.abs(one.places[:, None] - other.places)
    if not apart.size or not (mine := _last_apart(apart.min(axis=1))) or not (theirs := _last_apart(apart.min(axis=0))):
        return None
    one, other = one.part(mine), other.part(theirs)
    lag = max(LAG_SECONDS, LAG_SHARE * (one.t[-1] - one.t[0]))
    at_once = max(one.t[0], other.t[0]) < min(one.t[-1], other.t[-1])
    if not at_once or np.abs(one.t[[0, -1]] - other.t[[0, -1]]).max() > lag:
        return None
    back = _way_back(one, other).places
    if max(abs(back[0] - one.places[-1]), abs(back[-1] - one.places[0])) > 2 * MEETING:
        return None
    return (one, other) if _is_detour(one.places) and _is_detour(back) and _mirror(one.places, back[::-1]) else None


def joined(one: Marks, other: Marks) -> Marks:
    """The figure as if one visitor had walked all round it."""
    back = _way_back(one, other)
    later = one.t[-1] + np.abs(back.t - back.t[0]) + np.median(np.diff(one.t))
    return Marks(np.append(one.t, later), np.append(one.places, back.places), np.append(one.guessed, back.guessed))


def began_earlier(own: Drawing, half: Marks) -> bool:
    """Whether someone was well into a figure of their own, which merely crosses the other's."""
    return bool(half.t[0] - own.t_start > (half.t[-1] - half.t[0]) / 2)


def end_of(one: Marks, other: Marks, so_far: float) -> float:
    """When `one`, from `so_far` on, came as near to the other's line as it was going to."""
    rest = one.caught_up().part(slice(int(np.searchsorted(one.t, so_far)), None))
    return rest.t.item(_nearest(np.abs(rest.places[:, None] - other.places).min(axis=1)))


def _is_near(place: complex, others: Sequence[complex]) -> bool:
    return min([abs(place - other) for other in others]) < MEETING


def _last_apart(distances: Floats) -> slice | None:
    """The last stretch away from the other's line that both leaves it and returns to it, from nearest to nearest."""
    (together,) = np.nonzero(distances < MEETING)
    (partings,) = np.nonzero(np.diff(together) > FEWEST_APART)
    if not len(partings):
        return None
    left, met = together[partings[-1] : partings[-1] + 2]
    return slice(left - _nearest(distances[left::-1]), met + _nearest(distances[met:]) + 1)


def _nearest(distances: Floats) -> int:
    return int(np.append(np.diff(distances) > -NEARER, True).argmax())


def _way_back(one: Marks, other: Marks) -> Marks:
    """The other half, from where `one` ends to where it began. The two may have walked either way round."""
    same_way = abs(other.places[0] - one.places[0]) < abs(other.places[0] - one.places[-1])
    return other.part(slice(None, None, -1)) if same_way else other


def _is_detour(side: Points) -> bool:
    return bool(np.abs(np.diff(side)).sum() >= max(SHORTEST, LEAST_DETOUR * abs(side[-1] - side[0])))


def _mirror(one: Points, other: Points) -> bool:
    """Whether two ways in the same direction are roughly each other's reflection in the line between their ends."""
    other = np.interp(np.linspace(0, len(other) - 1, len(one)), np.arange(len(other)), other)
    start, end = (one[[0, -1]] + other[[0, -1]]) / 2
    reflected = start + (other - start).conj() * np.exp(2j * np.angle(end - start))
    return bool(np.abs(one - reflected).mean() < MOST_UNEVEN * np.abs(one - other).mean())
