"""Optical flow: where each person has gone, independently of the Kalman filter."""

import cv2
import numpy as np

from installation.model import Floats, Image

UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.05)


def flow(before: Image, after: Image, points: Floats, expected: Floats, person_pixels: float) -> Floats:
    """Where `points` of the grey picture `before` are in `after`; NaN where that cannot be told."""
    side = int(1.4 * person_pixels) | 1
    found, tracked, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points.astype(np.float32),
        expected.astype(np.float32),
        winSize=(side, side),
        maxLevel=1,
        criteria=UNTIL,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.where(tracked.reshape(-1, 1) > 0, found.reshape(-1, 2), np.nan)
