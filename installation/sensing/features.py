"""Tracks of corners rather than of people, for crowds too dense to separate.

The method is section 2.1 of "Contextually Learnt Detection of Unusual Motion-Based Behaviour in Crowded Public Spaces".
"""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from installation.config import Site
from installation.detection.picture import as_bytes, as_grey, shrink
from installation.geometry.polygons import within
from installation.model import Floats, Frame, Image, Track
from installation.sensing.fusion import Fusion, Reading

SHORTEST_SECONDS = 1.2  # the paper's 30 frames
MIN_SPREAD = 0.25  # metres: equation 2's RMS distance from a track's own middle
MOST_PIXELS = 600_000
MOST_CORNERS = 600
CORNER_SPACING = 6  # pixels
SEEK_SECONDS = 0.25  # between searches for new corners, which cost more than following them
CHANGE = 12  # grey levels between two frames; corners are sought only where something moves
WINDOW, LEVELS = (9, 9), 3  # a wider window than a person's body would hold on to the floor
ROUND_TRIP = 1.0  # pixels by which following a corner forwards and back may miss its start
MOST_UNLIKE = 20  # mean grey levels; a window that differs more holds both a person and the floor, and slides
RESTING_PIXELS, RESTING_SECONDS = 3.0, 1.5  # a corner that rests has slipped onto the floor, or was always part of it
LONGEST_GAP = 1.0  # seconds between frames


class Corner:
    def __init__(self, t: float, x: float, y: float) -> None:
        self.points = [(t, x, y)]
        self.moved = 0  # the last point that got anywhere

    def extend(self, t: float, x: float, y: float) -> bool:
        """Add a point, and say whether the corner is still on the move."""
        since, rest_x, rest_y = self.points[self.moved]
        self.points.append((t, x, y))
        if math.hypot(x - rest_x, y - rest_y) > RESTING_PIXELS:
            self.moved = len(self.points) - 1
            return True
        return t - since < RESTING_SECONDS


class CornerTracker:
    """Shi-Tomasi corners, followed by pyramidal Lucas-Kanade. Paths are rows of t, x, y in the camera's pixels."""

    def __init__(self, masks: Iterable[Iterable[tuple[float, float]]] = ()) -> None:
        self._masks = [np.array(mask) for mask in masks]
        self._corners: list[Corner] = []
        self._paths: list[Floats] = []
        self._grey: Image = np.zeros((0, 0), np.uint8)
        self._scale = 1.0
        self._t = self._sought = -math.inf

    def update(self, frame: Frame) -> None:
        scale = min(1.0, math.sqrt(MOST_PIXELS / (frame.image.shape[0] * frame.image.shape[1])))
        grey = as_bytes(shrink(frame.image if frame.image.ndim == 2 else as_grey(frame.image), scale))
        if (grey.shape, scale) == (self._grey.shape, self._scale) and frame.t - self._t <= LONGEST_GAP:
            self._move_corners(grey, frame.t)
            if frame.t - self._sought >= SEEK_SECONDS:
                self._seek(grey, frame.t)
        else:
            self.finish()
        self._grey, self._scale, self._t = grey, scale, frame.t

    def finish(self) -> list[Floats]:
        """End every corner, and give all the paths so far that lasted long enough."""
        for corner in self._corners:
            self._end(corner)
        self._corners = []
        return self._paths

    def _move_corners(self, grey: Image, t: float) -> None:
        if not self._corners:
            return
        before = np.array([corner.points[-1][1:] for corner in self._corners], np.float32)
        after, found = _flow(self._grey, grey, before)
        back, found_back = _flow(grey, self._grey, after)
        sure = found & found_back & (np.linalg.norm(back - before, axis=1) <= ROUND_TRIP)
        corners, self._corners = self._corners, []
        for corner, (x, y), kept in zip(corners, after.tolist(), sure.tolist(), strict=True):
            if kept and corner.extend(t, x, y):
                self._corners.append(corner)
            else:
                self._end(corner)

    def _seek(self, grey: Image, t: float) -> None:
        self._sought = t
        if len(self._corners) >= MOST_CORNERS:
            return
        free = (cv2.absdiff(grey, self._grey) > CHANGE).astype(np.uint8)
        for mask in self._masks:
            cv2.fillPoly(free, [(mask * self._scale).round().astype(np.int32)], 0)
        for corner in self._corners:
            _, x, y = corner.points[-1]
            cv2.circle(free, (round(x), round(y)), CORNER_SPACING, 0, cv2.FILLED)
        found = cv2.goodFeaturesToTrack(grey, MOST_CORNERS - len(self._corners), 0.02, CORNER_SPACING, mask=free)
        if found is not None:
            self._corners += [Corner(t, x, y) for x, y in found.reshape(-1, 2).tolist()]

    def _end(self, corner: Corner) -> None:
        if corner.points[corner.moved][0] - corner.points[0][0] >= SHORTEST_SECONDS:
            path = np.array(corner.points[: corner.moved + 1])
            path[:, 1:] = (path[:, 1:] + 0.5) / self._scale - 0.5
            self._paths.append(path)


def _flow(source: Image, target: Image, points: Image) -> tuple[Image, Image]:
    moved, found, unlike = cv2.calcOpticalFlowPyrLK(
        source, target, points, points.copy(), winSize=WINDOW, maxLevel=LEVELS
    )
    return moved.reshape(-1, 2), (found.ravel() > 0) & (unlike.ravel() <= MOST_UNLIKE)


def feature_tracks(readings: Iterable[tuple[str, Reading]], site: Site, min_spread: float = MIN_SPREAD) -> list[Track]:
    """The corners that moved, in each camera. People are tracked too, but only until they have shown the scale."""
    people = Fusion(site)
    corners = {name: CornerTracker(camera.settings.masks) for name, camera in people.cameras.items()}
    for name, frame in readings:
        if isinstance(frame, Frame):
            corners[name].update(frame)
            if not people.rig.camera(name).perspective:
                people.update(name, frame)
                people.check(name)
    if not people.rig.floor:
        people.conclude()
    if not people.rig.floor:
        return []
    outline, paths = np.array(people.rig.floor.outline), []
    for camera in people.rig.on_floor:
        if camera.perspective:
            paths += [
                (path[:, 0], camera.perspective.standing_at(path[:, 1:])) for path in corners[camera.name].finish()
            ]
    tracks: list[Track] = []
    for t, xy in sorted(paths, key=lambda path: path[0][0]):
        if within(outline, xy.mean(axis=0, keepdims=True))[0] and xy.var(axis=0, ddof=1).sum() >= min_spread**2:
            tracks.append(Track(len(tracks) + 1, t.copy(), xy))
    return tracks
