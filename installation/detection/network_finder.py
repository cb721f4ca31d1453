"""The default way of finding people: the network, shown each frame beside the background."""

from dataclasses import replace

import cv2
import numpy as np

from installation.detection.appearance import appearances
from installation.detection.background import Background
from installation.detection.picture import Mask, as_grey, grown, nonzero, square
from installation.detection.plain_figures import with_plain_figures
from installation.detection.search import Search
from installation.detection.stabiliser import lines_up
from installation.detection.working_view import Sightings, WorkingView
from installation.model import Expected, Image

UPSET_FOR = 1.5  # seconds; a picture that stays out of place this long is the new background
STEADY_FOR = 5.0  # only a camera that has been in place this long can be knocked out of it
PLAIN_FOR = 2.0  # plain figures are rare, so every frame is searched for them only this long after the last
HALO = 1.4  # the background is not learnt within this multiple of a person's width
LIKELY, SURE = 0.3, 0.7  # confidences: to be kept out of the background, and to be painted out of it


class NetworkFinder:
    """Without a picture of the `empty` floor, the first frame becomes the background."""

    def __init__(self, view: WorkingView, empty: Image | None) -> None:
        self.view, self._search = view, Search(view.grid)
        self.knocked = False
        self.foreground: Mask | None = None
        self._background = None if empty is None else Background(empty, view, live=False)
        self._upset: tuple[float, Image] | None = None  # since when, and how the picture looked then
        self._steady_from = self._plain_until = -np.inf

    @property
    def sun(self) -> Mask | None:
        return self._background.sun if self._background else None

    def adopt(self, view: WorkingView) -> None:
        """More has been learnt of the camera."""
        self.view, self._search = view, Search(view.grid)
        self._background = self._background and self._background.in_view(view)

    def find(self, t: float, picture: Image, expected: Expected) -> Sightings | None:
        """None while the picture is out of place."""
        if self._background is None:
            self._background, self._steady_from = self._background_from(picture), t + STEADY_FOR
        background, grid = self._background, self.view.grid
        background.compare(picture)
        if not background.stabiliser.in_place and not lines_up(as_grey(background.frame), background.grey):
            self._endure_upset(t, as_grey(background.frame))
            return None
        self._upset = None

        awaited = grid.pixels(expected.xy) if len(expected.xy) else expected.xy
        stirred = grid.stirred(background.changed)
        stirred[grid.spots(awaited)] = True
        found = self._search.find(background.frame, background.picture, stirred)
        if stirred.any() and (background.due(t) or t < self._plain_until):
            amended = with_plain_figures(found, as_grey(background.frame), background.grey, grid)
            if amended is not found:
                found, self._plain_until = amended, t + PLAIN_FOR
        self.foreground, likely = found.bodies, found.confidences > LIKELY
        if background.due(t):
            figures = np.concatenate([awaited[~expected.walked], found.anchors[likely]])
            visitors, figures = (nonzero(grid.silhouettes(each, HALO)) for each in (awaited[expected.walked], figures))
            background.learn(t, visitors, figures | grown(found.bodies, 5))
        if not len(found.anchors):
            return found
        return replace(found, appearances=appearances(background.frame, found.bodies, grid, found.anchors, likely))

    def _background_from(self, picture: Image) -> Background:
        """People are painted out of it, or they would be invisible until they moved, and would then leave ghosts."""
        background, grid = Background(picture, self.view, live=True), self.view.grid
        found = self._search.find(background.picture, background.plain(), grid.watched)
        figures, rim = grid.silhouettes(found.anchors[found.confidences > SURE], 2 * HALO), self.view.person_pixels / 2
        background.paint_out(cv2.dilate(cv2.copyTo(figures, found.bodies), square(rim)))
        return background

    def _endure_upset(self, t: float, grey: Image) -> None:
        since, then = self._upset = self._upset or (t, grey)
        if t < self._steady_from:  # the first landmarks were people, who have walked off
            self._background = self._upset = None
        elif t - since >= UPSET_FOR:
            self.knocked |= lines_up(then, grey)  # noise does not even line up with itself
            self._background = self._upset = None
