"""Second thoughts about who is who: cut every track in two at one moment, and join the halves in the likeliest way.

The half before the cut is a head, and the one after it a tail. A track that was lost is a head without a tail, and a
newcomer a tail without a head. So this one step mends broken tracks, undoes swaps, and parts two people who were taken
for one at a door.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from installation.geometry.polygons import clearance
from installation.model import Coverage, Flags, Floats, as_complex
from installation.tracking import kalman
from installation.tracking.association import best_pairs, gate, misfit, near_pairs
from installation.tracking.history import NOBODY, History, Rows
from installation.tracking.table import LATELY, TrackTable

# The log-odds against a track's beginning or ending: in the open, and where the floor or all views end.
IN_THE_OPEN, AT_AN_EDGE = 6.0, 2.0
SUPPORT = 9.0  # the log-odds that a second of sure detections is worth; a scrap is cheap to leave loose
SCRAP = 2.0  # what a join with a scrap can gain beyond that: it only moves a beginning or an end, and spares none
STEP_OUT, EDGE = (0, 0.4, 0.8), 0.5  # an edge is the nearer, the fewer of these seconds lead within these metres of it
WIDEST_GAP = 2.5  # metres between two views, or behind a pillar
AMBLE = 0.4  # m/s; anyone slower is not heading anywhere

LONGEST_UNSEEN = 6.0  # seconds: a slow walker's way across a blind gap
HOP, COMMON_HOP = 1.2, 2.0  # metres by which one person's place may jump, and everybody's when frames are skipped
BRISK, HASTE = 2.5, 1.3  # nobody is assumed to have gone faster unseen than this in m/s, or this times their speed
LEEWAY = np.diag([0.04, 0.04, 0.1, 0.1]) ** 2  # by which a half may be off however well it is seen
SHARP_TURN, SELDOM = np.diag([0.1, 0.1, 1.3, 1.3]) ** 2, 1.0  # by which halves may differ now and then, and the odds
SKIPPED, A_SKIP = np.diag([0.65, 0.65, 1.0, 1.0]) ** 2, 1.0  # likewise for skipped frames, which move everybody at once
BYSTANDER = 0.1  # the log-odds against a skip, for each who stays where they stood
LOYALTY = 1.0  # the log-odds by which a new arrangement must beat the present one
RIVALRY = 6.0  # a join that comes within these log-odds of the chosen ones leaves both tracks in doubt


@dataclass(frozen=True, eq=False)
class Halves:
    """Either the heads or the tails at one cut."""

    rows: Rows
    t: Floats  # of the sighting nearest to the cut
    xy: Floats  # at that sighting
    state: Floats  # carried on to the cut
    covariance: Floats
    blur: Floats  # the misfit that even a perfect join has, by how vaguely this half was seen
    loose: Floats  # the log-odds against its being joined to nothing
    worth: Floats  # the most that any join can gain by it


@dataclass(frozen=True, eq=False)
class Edges:
    """Where and when it is no surprise that a track begins or ends."""

    outline: Floats
    coverages: Sequence[Coverage]
    began: float  # whoever was there when the sensors began to look has come from nowhere

    def nearness(self, t: Floats, xy: Floats, velocity: Floats) -> Floats:
        """From 0 to 1, how soon these courses leave the floor, or leave all views for good and not for a blind gap."""
        speed = np.maximum(np.linalg.norm(velocity, axis=1, keepdims=True), AMBLE)
        soon = xy + np.reshape(STEP_OUT, (-1, 1, 1)) * velocity
        ahead = np.stack([soon, soon + WIDEST_GAP * velocity / speed])
        watched = np.zeros(ahead.shape[:-1], bool)
        for coverage in self.coverages:
            watched |= coverage.in_view(ahead.reshape(-1, 2)).reshape(watched.shape) > 0.5
        stays = watched.any(axis=0) & (clearance(self.outline, soon.reshape(-1, 2)) > EDGE).reshape(soon.shape[:-1])
        return np.where(t < self.began + LATELY, 1, 1 - stays.mean(axis=0))


def cut_in_two(
    history: History, cut: float, unsettled: Flags, estimates: TrackTable, absence: Floats, edges: Edges
) -> tuple[Halves, Halves]:
    """`absence` is the log-odds that each track has really gone; by that much it has less need of a tail."""
    last, first, split = history.last_seen(cut), history.first_seen(cut), history.columns_until(cut)
    heads, tails = np.flatnonzero(unsettled & (last > -np.inf)), np.flatnonzero(unsettled & (first < np.inf))
    rows, t = np.concatenate([heads, tails]), np.concatenate([last[heads], first[tails]])
    side = np.repeat([-1.0, 1.0], [len(heads), len(tails)])
    swerve = kalman.swerving(estimates["acceleration"][rows])
    state, covariance = history.states(rows, t, side)
    covariance += LEEWAY
    blur = np.linalg.slogdet(2 * covariance)[1] / 4

    seconds = np.concatenate([history.support[heads, :split].sum(axis=1), history.support[tails, split:].sum(axis=1)])
    nearness = edges.nearness(t, state[:, :2], -side[:, None] * state[:, 2:])
    loose = np.minimum(IN_THE_OPEN + nearness * (AT_AN_EDGE - IN_THE_OPEN), SUPPORT * seconds)
    # Faint sightings may be of nobody, as between dancers. They must not have the same claim on a tail as sure ones.
    loose *= np.concatenate([history.trust(slice(split))[heads], history.trust(slice(split, None))[tails]])
    loose[: len(heads)] -= absence[heads]
    just_begun = history.first_seen(-np.inf)[heads] > cut - LATELY
    already_over = history.t[-1] - estimates["seen"][tails] > LATELY / 2
    worth = np.where(np.concatenate([just_begun, already_over]), SUPPORT * seconds + SCRAP, np.inf)
    columns = t, state[:, :2], *kalman.predict(state, covariance, cut - t, swerve), blur, loose, worth
    parts = slice(len(heads)), slice(len(heads), None)
    before, after = (Halves(rows[part], *(each[part] for each in columns)) for part in parts)
    return before, after


def possible_joins(heads: Halves, tails: Halves) -> tuple[Rows, Rows, Floats]:
    """The rows of the heads and tails that one person could have walked, and each join's gain by motion alone.

    The gains have two rows: as usual, and supposing that the camera skipped frames at the cut without saying so.
    """
    reach = gate(heads.covariance) + COMMON_HOP
    head, tail = near_pairs(heads.state[:, :2], reach, tails.state[:, :2], gate(tails.covariance))
    own, speed = heads.rows[head] == tails.rows[tail], np.linalg.norm(heads.state[:, 2:], axis=1)[head]
    metres, seconds = abs(as_complex(heads.xy)[head] - as_complex(tails.xy)[tail]), tails.t[tail] - heads.t[head]
    hop = np.where(seconds <= LONGEST_UNSEEN, metres - np.maximum(BRISK, HASTE * speed) * seconds, np.inf)
    possible = own | (hop <= COMMON_HOP)
    head, tail, own, speed, near = (each[possible] for each in (head, tail, own, speed, own | (hop <= HOP)))

    gain = np.minimum(heads.loose[head] + tails.loose[tail], np.minimum(heads.worth[head], tails.worth[tail]))
    gain += heads.blur[head] + tails.blur[tail] + LOYALTY * own
    offset, covariance = heads.state[head] - tails.state[tail], heads.covariance[head] + tails.covariance[tail]
    usual, skipped = np.full(len(head), np.inf), misfit(offset, covariance + SKIPPED)
    offset, covariance = offset[near], covariance[near]
    usual[near] = np.minimum(misfit(offset, covariance), misfit(offset, covariance + SHARP_TURN) + SELDOM)
    stays = own & (speed < AMBLE)  # a skip moves nobody who stands
    skipped[stays] = np.minimum(skipped[stays], usual[stays] + BYSTANDER)
    return heads.rows[head], tails.rows[tail], gain - [usual, skipped]


def best_joins(head: Rows, tail: Rows, gains: Floats) -> Rows:
    """Which joins to make, by the row of `gains` that explains the whole crowd best."""
    usual, skipped = gains
    chosen = best_pairs(head, tail, usual)
    if np.maximum(skipped, 0).sum() - A_SKIP > usual[chosen].sum():
        others = best_pairs(head, tail, skipped)
        lone_leap = np.isinf(usual[others]).any() and (usual[others] <= 0).sum() < 2
        if skipped[others].sum() - A_SKIP > usual[chosen].sum() and not lone_leap:
            return others
    return chosen


def rivals(count: int, head: Rows, tail: Rows, gains: Floats, chosen: Rows) -> Rows:
    """The rows that are part of a join with another row which was chosen, or nearly so by either row of `gains`."""
    gain, earned = gains.max(axis=0), np.zeros((2, count))
    earned[0, head[chosen]] = earned[1, tail[chosen]] = gain[chosen]
    # An exchange gives up two joins and gains two, so each is set against half of what it would displace.
    displaced = np.where(earned[0, head] * earned[1, tail] > 0, 0.5, 1) * (earned[0, head] + earned[1, tail])
    close = (head != tail) & (gain > displaced - RIVALRY)
    return np.concatenate([head[close], tail[close]])


def regrouping(count: int, heads: Halves, tails: Halves, head: Rows, tail: Rows) -> tuple[Rows, Rows]:
    """For the tracks after these joins, the old row of each one's head and of its tail. Either may be NOBODY."""
    joined = np.zeros((2, count), bool)
    joined[0, head] = joined[1, tail] = True
    has = np.zeros((2, count), bool)
    has[0, heads.rows] = has[1, tails.rows] = True
    touched = joined.any(axis=0) | has.all(axis=0)
    same, bereft, loose = map(np.flatnonzero, (~touched, *(has & ~joined & touched)))
    new_heads = np.concatenate([same, head, bereft, np.full(len(loose), NOBODY)])
    return new_heads, np.concatenate([same, tail, np.full(len(bereft), NOBODY), loose])
