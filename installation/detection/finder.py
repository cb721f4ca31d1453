"""The default way of finding people: the network, shown each frame beside the background."""

from dataclasses import replace

import cv2
import numpy as np

from installation.detection.appearance import appearances
from installation.detection.background import Background
from installation.detection.grid import Grid
from installation.detection.picture import Mask, as_grey, grown, nonzero
from installation.detection.search import Search
from installation.detection.stabiliser import lines_up
from installation.detection.working import Sightings, WorkingView
from installation.model import Expected, Image

UPSET_FOR = 1.5  # seconds; a picture that stays out of place this long is the new background
STEADY_FOR = 5.0  # only a camera that has been in place this long can be knocked out of it
HALO = 1.4  # the background is not learnt within this multiple of a person's width
LIKELY, SURE = 0.3, 0.6  # confidences: to be kept out of the background, and to be painted out of it


class NetworkFinder:
    def __init__(self, view: WorkingView, empty: Image | None) -> None:
        self.knocked = False
        self.foreground: Mask | None = None
        self._background: Background | None = None
        self._view = view
        self._search = view.grid and Search(view.grid)
        self._upset: tuple[float, Image] | None = None  # since when, and how the picture looked then
        self._steady_from, self._may_hold_people = -np.inf, False
        if empty is not None:
            self._take_background(empty, live=False)

    @property
    def sun(self) -> Mask | None:
        return self._background.sun if self._background else None

    def adopt(self, view: WorkingView) -> None:
        """More has been learnt of the camera."""
        before, self._view, self._search = self._view, view, view.grid and Search(view.grid)
        if self._background and (view.size != before.size or not before.grid):
            picture = cv2.resize(self._background.picture, view.size, interpolation=cv2.INTER_AREA)
            self._take_background(picture, live=self._may_hold_people)

    def relearn(self) -> None:
        self._background, self.knocked = None, False

    def find(self, t: float, picture: Image, expected: Expected) -> Sightings | None:
        """None if the picture is out of place, or nothing is known yet of how people look in it."""
        background, grid = self._background, self._view.grid
        if background is None:
            background, self._steady_from = self._take_background(picture, live=True), t + STEADY_FOR
        if self._may_hold_people and grid and self._search:
            self._paint_people_out(background, grid, self._search)
        background.compare(picture)
        if not background.stabiliser.in_place and not lines_up(as_grey(background.frame), background.grey):
            self._endure_upset(t, as_grey(background.frame))
            return None
        self._upset = None
        if not (grid and self._search):
            self.foreground = background.solid()
            if background.due(t):
                background.learn(t, *np.zeros((2, *background.grey.shape), np.uint8))
            return None

        awaited = grid.pixels(expected.xy)
        stirred = grid.stirred(background.changed)
        stirred[grid.spots(awaited)] = True
        found = self._search.find(background.frame, background.picture, stirred)
        self.foreground = found.bodies
        if background.due(t):
            figures = np.concatenate([awaited[~expected.walked], found.anchors[found.confidences > LIKELY]])
            visitors, figures = (nonzero(grid.silhouettes(each, HALO)) for each in (awaited[expected.walked], figures))
            background.learn(t, visitors, figures | grown(found.bodies, 5))
        if not len(found.anchors):
            return found
        return replace(
            found,
            appearances=appearances(background.frame, found.bodies, grid, found.anchors, found.confidences > LIKELY),
        )

    def _take_background(self, picture: Image, live: bool) -> Background:
        view, self._may_hold_people = self._view, live
        self._background = Background(picture, view.watched, view.unmasked, view.person_pixels, live)
        return self._background

    def _paint_people_out(self, background: Background, grid: Grid, search: Search) -> None:
        """Whoever stood in the first frame would be invisible until they moved, and would then leave a ghost."""
        self._may_hold_people = False
        found = search.find(background.picture, background.plain(), grid.watched)
        people = nonzero(grid.silhouettes(found.anchors[found.confidences > SURE], 2 * HALO))
        background.paint_out(grown(found.bodies & people, self._view.person_pixels / 2))

    def _endure_upset(self, t: float, grey: Image) -> None:
        since, then = self._upset = self._upset or (t, grey)
        if t < self._steady_from:  # the first landmarks were people, who have walked off
            self._background = self._upset = None
        elif t - since >= UPSET_FOR:
            self.knocked |= lines_up(then, grey)  # noise does not even line up with itself
            self._background = self._upset = None
