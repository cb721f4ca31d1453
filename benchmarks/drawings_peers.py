"""Other ways to score a track, for comparison. Higher is more like a drawing."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

CELL = 0.2  # metres
TOLLS = (0.1, 0.25, 0.5)  # radians a metre; each gets a row, so that the peer's best setting shows


def hausdorff_neighbours(tracks):
    """The Hausdorff distance to the nearest other track, which beats the mean of several. By distance transforms."""
    low = np.min([track.xy.min(axis=0) for track in tracks], axis=0)
    cells = [((track.xy - low) / CELL).astype(np.int32) for track in tracks]
    width, height = np.max([path.max(axis=0) for path in cells], axis=0) + 1
    every = np.concatenate(cells) @ [1, width]
    starts = np.cumsum([0] + [len(path) for path in cells[:-1]])
    directed = np.empty((len(tracks), len(tracks)))
    for row, path in zip(directed, cells, strict=True):
        blank = np.ones((height, width), np.uint8)
        blank[path[:, 1], path[:, 0]] = 0
        row[:] = np.maximum.reduceat(cv2.distanceTransform(blank, cv2.DIST_L2, 5).ravel()[every], starts)
    return np.sort(np.maximum(directed, directed.T), axis=1)[:, 1] * CELL


def turning_run(tracks, toll):
    """Turning alone: the best stretch of absolute turning at walking speed, less a toll for each metre."""
    return np.array([_best_run(track, toll) for track in tracks])


def _best_run(track, toll, tick=0.1, spacing=0.25):
    t = np.arange(track.t[0], track.t[-1] + tick, tick)
    xy = np.column_stack(
        [gaussian_filter1d(np.interp(t, track.t, axis), 0.35 / tick, mode="nearest") for axis in track.xy.T]
    )
    kept = [0]
    for index, point in enumerate(xy):
        if np.hypot(*(point - xy[kept[-1]])) >= 0.4:
            kept.append(index)
    walked = np.append(0, np.hypot(*np.diff(xy[kept], axis=0).T).cumsum())
    x, y, when = (np.interp(np.arange(0, walked[-1], spacing), walked, part[kept]) for part in (*xy.T, t))
    turns = np.abs(np.diff(np.unwrap(np.arctan2(np.diff(y), np.diff(x)))))
    walking = np.diff(when)[1:] < spacing / 0.3
    total = np.append(0, (np.minimum(turns, 0.5) * walking - toll * spacing).cumsum())
    return (total - np.minimum.accumulate(total)).max()
