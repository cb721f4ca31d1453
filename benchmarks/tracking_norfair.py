"""Runs in norfair's own environment: our detections as JSON in, the tracks of each setting as JSON out."""

import json
import sys
from collections import defaultdict
from itertools import product

import numpy as np
from norfair import Detection, Tracker

CONFIDENCES = (0.3, 0.55)
GATES = (0.5, 1.2)  # metres
LIVES = (1.0, 3.0)  # seconds


def track(detections: list, confidence: float, gate: float, life_frames: int) -> list:
    tracker = Tracker("euclidean", gate, hit_counter_max=life_frames, initialization_delay=2)
    rows, last_seen = defaultdict(list), {}
    for t, found in detections:
        for each in tracker.update(
            [Detection(np.array([(x, y)]), data=t) for x, y, sure in found if sure >= confidence]
        ):
            rows[each.id].append([t, *each.estimate[0].tolist()])
            last_seen[each.id] = each.last_detection.data
    # Coasting through a gap is kept, and coasting after the last sighting is not: that scores best.
    tracks = ([row for row in rows[id] if row[0] <= last_seen[id]] for id in rows)
    return [each for each in tracks if each]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    settings = product(CONFIDENCES, GATES, (round(life * job["fps"]) for life in LIVES))
    json.dump([track(job["detections"], *setting) for setting in settings], sys.stdout)
