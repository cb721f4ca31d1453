"""Runs in norfair's own environment: blobs as JSON in, the tracks of each setting as JSON out."""

import json
import sys
from collections import defaultdict
from itertools import product

import numpy as np
from norfair import Detection, Tracker

GATES = (0.8, 1.5)  # metres
LIVES = (0.7, 1.5, 3.0)  # seconds


def track(blobs: list, gate: float, life_frames: int) -> list:
    tracker = Tracker("euclidean", gate, hit_counter_max=life_frames, initialization_delay=2)
    rows, last_seen = defaultdict(list), {}
    for t, places in blobs:
        for each in tracker.update([Detection(np.array([place]), data=t) for place in places]):
            rows[each.id].append([t, *each.estimate[0].tolist()])
            last_seen[each.id] = each.last_detection.data
    # Coasting through a gap is kept, and coasting after the last sighting is not: that scores best.
    tracks = ([row for row in rows[id] if row[0] <= last_seen[id]] for id in rows)
    return [each for each in tracks if each]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    json.dump([track(job["blobs"], gate, round(life * job["fps"])) for gate, life in product(GATES, LIVES)], sys.stdout)
