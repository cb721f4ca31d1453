"""Frames in, visitors out."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import cv2

from installation.config import Site
from installation.detection.picture import size_of
from installation.detection.watch import KNOCKED, Sight, Watch
from installation.errors import Problem
from installation.model import Floats, Floor, Frame, Image, Size, Step, Track
from installation.sensing.backlog import Backlog, as_one
from installation.sensing.views import STAGES, Glimpse
from installation.tracking.crowd import Crowd

__all__ = ["STAGES", "Tracker"]

log = logging.getLogger(__name__)

LONGEST_GAP = 1.0  # between frames; after a longer one nobody can say who went where
IDLE_GLANCE = 0.19  # while nothing stirs, only one frame in this time is looked at
SHOWN_POINTS = 100  # of each path, in the views


class Tracker:
    """Follows the people in one camera's frames. `learnt` is what an earlier tracker at this site had learnt."""

    def __init__(self, site: Site, learnt: dict[str, Any] | None = None) -> None:
        self._site, self._learnt = site, learnt or {}
        self._watch: Watch | None = None
        self._crowd, self._backlog = Crowd(), Backlog()
        self._glimpse: Glimpse | None = None
        self._size: Size = (1, 1)  # of the last frame
        self._relearning = False
        self._t = self._looked_at = float("-inf")

    @property
    def floor(self) -> Floor | None:
        """None until the scale is known, and fixed from then on."""
        return self._watch.floor if self._watch else None

    @property
    def learnt(self) -> dict[str, Any]:
        """What has been learnt of the view, as plain JSON values."""
        return self._watch.learnt if self._watch else self._learnt

    @property
    def notice(self) -> str | None:
        """Why nobody is tracked just now, for a reason that passes by itself."""
        return self._watch.notice if self._watch else None

    @property
    def fault(self) -> str | None:
        """What a technician has to come for."""
        if self._watch and not self._fits(self._watch):
            return (
                "The camera's picture has changed from {}x{} to {}x{}, so nobody is tracked. "
                "Set it back, or calibrate again and restart."
            ).format(*self._watch.image_size, *self._size)
        return KNOCKED if self._watch and self._watch.knocked else None

    def relearn(self) -> None:
        """Take the next frame as the empty floor. Any thread may ask."""
        self._relearning = True

    def view(self, stage: str) -> Image | None:
        """A BGR picture of one of the STAGES for the last frame. Any thread may ask."""
        if stage not in STAGES:
            raise Problem(f"There is no stage '{stage}'. Choose from {', '.join(STAGES)}.")
        return self._glimpse.draw(stage) if self._glimpse else None

    def update(self, frame: Frame) -> Step:
        return as_one(list(self._steps(frame)), frame.t)

    def finish(self) -> Step:
        """End every track, with all its points."""
        return as_one([*self._remaining_steps(), self._crowd.disperse(max(self._t, 0))], max(self._t, 0))

    def track(self, frames: Iterable[Frame], after_each: Callable[[], None] | None = None) -> list[Track]:
        """The whole tracks in some footage. `after_each` is called once for each frame, when the views show it."""
        pieces: dict[int, list[Track]] = defaultdict(list)
        tracks: list[Track] = []

        def collect(step: Step) -> None:
            for piece in step.settled:
                pieces[piece.id].append(piece)
            tracks.extend(Track.joined(pieces.pop(id)) for id in step.ended)

        for step in chain(chain.from_iterable(map(self._steps, frames)), self._remaining_steps()):
            collect(step)
            if after_each:
                after_each()
        collect(self.finish())
        return sorted(tracks, key=lambda track: track.id)

    def standing_at(self, pixels: Floats) -> Floats:
        """Where on the floor people stand whose middle appears at these pixels, once the floor is known."""
        if not (self._watch and self._watch.perspective):
            raise ValueError("the floor is not known yet")
        return replace(self._watch.perspective, scale=1.0).standing_at(pixels)

    def _steps(self, frame: Frame) -> Iterator[Step]:
        """One step for each frame that is done with now. Frames wait for that until the scale is known."""
        if self._watch is None:
            self._size = size_of(frame.image)
            self._watch = Watch(self._site, self._size, self._learnt)
        before = self.notice, self.fault
        if self._watch.floor is None:
            for untracked in self._backlog.keep(frame):
                self._glimpse = Glimpse(untracked.image)
                yield Step(untracked.t)
            self._advance(frame, self._watch)
        else:
            yield from (self._advance(each, self._watch) for each in self._backlog.up_to(frame))
        for level, was, now in zip((logging.INFO, logging.WARNING), before, (self.notice, self.fault), strict=True):
            if now and now != was:
                log.log(level, "%s", now)

    def _remaining_steps(self) -> Iterator[Step]:
        if self._watch:
            self._watch.settle_for_a_guess()
            yield from (self._advance(frame, self._watch) for frame in self._backlog.rest())

    def _advance(self, frame: Frame, watch: Watch) -> Step:
        gap, self._t = frame.t - self._t, frame.t
        size, size_before = size_of(frame.image), self._size
        self._size = size
        if not self._fits(watch):
            self._glimpse = Glimpse(frame.image)
            return self._crowd.disperse(frame.t)
        if size != watch.image_size:  # the same view, as when a stream changes its quality
            frame = replace(frame, image=cv2.resize(frame.image, watch.image_size))
        interrupted = size != size_before or not 0 < gap <= LONGEST_GAP
        if self._crowd.walkers and (interrupted or self._relearning or watch.background is None):
            return self._crowd.disperse(frame.t)
        if self._relearning:
            self._relearning = False
            watch.relearn()
        elif not (self._crowd.walkers or watch.stirring) and 0 <= frame.t - self._looked_at < IDLE_GLANCE:
            self._glimpse = self._glimpse and replace(self._glimpse, image=frame.image)
            return Step(frame.t)
        self._looked_at = frame.t
        floor, sight = watch.floor, watch.look(frame)
        step = self._crowd.update(frame.t, sight, floor) if floor else Step(frame.t)
        if sight:
            watch.learn(frame.t, *self._crowd.not_floor(frame.t))
        self._glimpse = self._glimpse_of(frame, watch, sight)
        return step

    def _fits(self, watch: Watch) -> bool:
        """Whether the last frame had the shape of the first."""
        (width, height), (first_width, first_height) = self._size, watch.image_size
        return abs(width * first_height / (height * first_width) - 1) < 0.02

    def _glimpse_of(self, frame: Frame, watch: Watch, sight: Sight | None) -> Glimpse:
        if not watch.background:
            return Glimpse(frame.image)
        people = [
            (walker.id, [*walker.path.places[-SHOWN_POINTS:], walker.body.place])
            for walker in self._crowd.walkers
            if walker.body.seen == frame.t
        ]
        perspective = watch.perspective and replace(watch.perspective, scale=1.0)
        foreground = sight.foreground if sight else None
        return Glimpse(frame.image, watch.background.watched, watch.background.sun, foreground, perspective, people)
