"""Frames in, visitors out."""

from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from installation.config import Site
from installation.model import Floats, Floor, Frame, Image, Step, Track, Visitor
from installation.vision.geometry import Projection, site_floor, site_projection

STAGES = ("camera", "foreground", "sun", "people", "tracks")


class Tracker:
    def __init__(self, site: Site, learnt: dict[str, Any] | None = None) -> None:
        self.site = site
        self.floor: Floor | None = None
        self.notice: str | None = None
        self.learnt = learnt or {}
        self._image: Image | None = None
        self._paths: dict[int, list[tuple[float, Floats]]] = {}
        self._next_id = 1
        self._t = 0.0
        self.relearn()

    def relearn(self) -> None:
        self._mixture = cv2.createBackgroundSubtractorMOG2()

    def view(self, stage: str) -> Image | None:
        return self._image

    def update(self, frame: Frame) -> Step:
        image = frame.image if frame.image.dtype == np.uint8 else (frame.image >> 8).astype(np.uint8)
        self._image = image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
        size = image.shape[1], image.shape[0]
        if self.floor is None:
            self._projection = site_projection(self.site, size) or Projection(np.diag([size[0] / 12, size[0] / 12, 1]))
            self.floor = site_floor(self.site, size) or self._projection.floor(self._projection.footprint(size))
        scale = 400 / size[0]
        mask = self._mixture.apply(cv2.resize(image, None, fx=scale, fy=scale), learningRate=0.002)
        mask = cv2.morphologyEx((mask > 200).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
        found = self._projection.to_floor(centres[1:][stats[1:, 4] > 15] / scale)
        self._t = t = frame.t
        dead = [id for id, path in self._paths.items() if t - path[-1][0] > 0.7]
        ended = tuple(id for id in dead if len(self._paths.pop(id)) > 5)
        ids = list(self._paths)
        last = np.array([self._paths[id][-1][1] for id in ids]).reshape(-1, 2)
        cost = np.minimum(np.linalg.norm(last[:, None] - found, axis=2), 1)
        owner = {j: ids[i] for i, j in zip(*linear_sum_assignment(cost), strict=True) if cost[i, j] < 1}
        visitors, settled = [], []
        for j, xy in enumerate(found):
            if j not in owner:
                owner[j], self._next_id = self._next_id, self._next_id + 1
            path = self._paths.setdefault(owner[j], [])
            path.append((t, xy))
            if len(path) > 5:
                vx, vy = (xy - path[-5][1]) / (t - path[-5][0])
                visitors.append(Visitor(owner[j], (xy[0], xy[1]), (vx, vy), path[0][0]))
                settled.append(Track(owner[j], np.array([t]), xy[None]))
        return Step(t, tuple(visitors), tuple(settled), ended)

    def finish(self) -> Step:
        ended = tuple(id for id, path in self._paths.items() if len(path) > 5)
        self._paths = {}
        return Step(self._t, ended=ended)
