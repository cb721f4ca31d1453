"""Which tracks may draw. Furniture and ghosts never walk, and a suitcase or a double never walks by itself."""

import numpy as np

from installation.geometry.matrices import mahalanobis
from installation.model import Flags, Floats, as_complex
from installation.tracking.association import near_pairs
from installation.tracking.history import Rows
from installation.tracking.table import LATELY, TrackTable

WALKED = 0.55  # metres
BEYOND_NOISE = 2.0  # standard deviations; towards a low camera, any flutter makes half a metre
ELBOW_ROOM = 0.26  # metres that two people keep between their middles, even at rest
HEADWAY, SIDEWAY = 0.4, 0.18  # and the further metres for each m/s, along their course and across it
SURENESS, ROOM = (0.8, 0.95), (1, 0.5)  # whom the detector is sure of needs only a share of that, as arm in arm
FAINTNESS, FAINT_ROOM = (0.55, 0.85), (2, 1)  # and who is seen at such a share of the usual confidence needs more
TWINS_APART, TWINS_DRIFT = 0.6, 1.0  # metres, and m/s


def have_walked(estimates: TrackTable, way: Floats) -> Flags:
    """Whether each track's `way` from its resting place is more than its sharpest sensor could be wrong by."""
    noise = estimates["noise"]
    sharpest = noise[np.arange(len(noise)), (noise[..., 0, 0] + noise[..., 1, 1]).argmin(axis=1)]
    return mahalanobis(way, BEYOND_NOISE**2 * sharpest + WALKED**2 * np.eye(2))[0] > 1


def belongings(estimates: TrackTable, rank: Floats, trust: Floats, now: float) -> Flags:
    """Tracks too near to one of higher rank to be a second person: a suitcase, a pram, a shadow or a reflection."""
    state, velocity = estimates["state"], as_complex(estimates["state"][:, 2:])
    ahead, aside = ELBOW_ROOM + HEADWAY * abs(velocity), ELBOW_ROOM + SIDEWAY * abs(velocity)
    owner, thing = near_pairs(state[:, :2], max(FAINT_ROOM) * ahead, state[:, :2], np.zeros(len(state)))
    offset = as_complex(state[thing] - state[owner]) * np.exp(-1j * np.angle(velocity[owner]))
    room = np.interp(estimates["sureness"][thing], SURENESS, ROOM) * np.interp(trust[thing], FAINTNESS, FAINT_ROOM)
    near = np.hypot(offset.real / ahead[owner], offset.imag / aside[owner]) < room
    belongs = np.zeros(len(state), bool)
    belongs[thing[near & (rank[owner] > rank[thing]) & (now - estimates["seen"][owner] < LATELY)]] = True
    return belongs


def contradicted(estimates: TrackTable, precedence: Flags, now: float) -> Flags:
    """Tracks where a more reliable sensor than any that sees them has a plain view, and finds nobody."""
    sees = now - estimates["seen_by"] < LATELY
    better = (precedence | ~sees[:, None]).all(axis=2)
    return np.asarray((better & (now - estimates["missed_by"] < LATELY)).any(axis=1))


def twins(estimates: TrackTable, since: Floats, first_seen: Floats, now: float) -> tuple[Rows, Rows]:
    """Older tracks and their doubles: they go along together and no sensor sees both, so they are one person."""
    state, reach = estimates["state"], np.full(len(estimates), TWINS_APART / 2)
    sees = now - estimates["seen_by"] < LATELY
    old, new = near_pairs(state[:, :2], reach, state[:, :2], reach)
    together = np.linalg.norm(state[old, 2:] - state[new, 2:], axis=1) < TWINS_DRIFT
    divided = sees[old].any(axis=1) & sees[new].any(axis=1) & ~(sees[old] & sees[new]).any(axis=1)
    doubled = together & divided & (since[old] < since[new]) & (first_seen[new] < now - LATELY)
    return old[doubled], new[doubled]
