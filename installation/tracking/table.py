"""What is known of each track, as rows of two arrays, so that NumPy works on a whole crowd at once.

When tracks are cut and joined afresh, who a track is goes with its earlier half, and where it is with its later one.
"""

import numpy as np
from numpy.typing import NDArray

TrackTable = NDArray[np.void]

LATELY = 0.6  # seconds within which a track that has been seen counts as present


def no_identity() -> TrackTable:
    fields = [
        ("id", int, 0),  # 0 until it has walked
        ("since", float, np.inf),  # its first point as a visitor
        ("settled", float, -np.inf),  # its last final point
        ("doubted", float, -np.inf),  # the last cut at which another join was nearly as good
        ("resting_at", (float, 2), np.nan),  # where it began, or last came to
        ("resting_since", float, np.inf),
        ("held", object, ()),  # settled pieces that wait for it to walk
    ]
    return np.array([tuple(blank for *_, blank in fields)], [(name, kind) for name, kind, _ in fields])


def no_estimate(sensors: int) -> TrackTable:
    fields = [
        ("existence", float, 0),  # the log-odds that it is somebody who is still there
        ("state", (float, 4), 0),
        ("covariance", (float, (4, 4)), 0),
        ("acceleration", (float, 2), 0),  # of late
        ("sureness", float, 0),  # the confidence of its detections, of late
        ("seen", float, -np.inf),
        # For each sensor:
        ("seen_by", (float, (sensors,)), -np.inf),
        ("missed_by", (float, (sensors,)), -np.inf),  # in plain view
        ("noise", (float, (sensors, 2, 2)), 1e3 * np.eye(2)),  # of its last detection
        ("residual", (float, (sensors, 2)), 0),  # from the track to that detection
        ("offset", (float, (sensors, 2)), 0),  # the part of that which is the sensor's calibration or clock
        ("offset_variance", (float, (sensors,)), 0),
    ]
    return np.array([tuple(blank for *_, blank in fields)], [(name, kind) for name, kind, _ in fields])
