"""The day so far, in memory, and what of it the screen has yet to see. Any thread may call."""

import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from installation.config import DisplaySettings
from installation.model import Day, DayStyle, Moderation, Scene, Span, Step, Track, Verdict, Visitor, figures
from installation.pages.links import drawing_link
from installation.render.codes import SECONDS as CODE_SECONDS
from installation.render.codes import Code
from installation.scene.compose import compose

MAX_BACKLOG = 900  # steps; a screen that is further behind starts again from the whole scene
MAX_PIECES = 256  # of one track, before they are joined to save memory


@dataclass
class ScreenUpdate:
    """To apply in the order of the fields."""

    scene: Scene | None = None
    style: DayStyle | None = None
    steps: list[Step] = field(default_factory=list)
    highlights: dict[int, tuple[Span, ...]] = field(default_factory=dict)
    withdrawn: frozenset[int] = frozenset()
    codes: tuple[Code, ...] = ()
    t: float = 0.0  # of the latest step
    stride: float = 0.0  # from the step before it
    received: tuple[float, ...] = ()  # when the frames that are new to the screen came


class Today:
    def __init__(self, day: Day, display: DisplaySettings, t: float) -> None:
        self.style, self.floor, self.moderation = day.style, day.floor, day.moderation
        self.t, self._stride = t, 0.0
        self.visitors: tuple[Visitor, ...] = ()
        self._received: deque[float] = deque(maxlen=MAX_BACKLOG)
        self._display = display
        self._pieces = {track.id: [track] for track in day.tracks}
        self._verdicts = dict(day.verdicts)
        self._walking: set[int] = set()
        self._codes: deque[Code] = deque(maxlen=MAX_BACKLOG)
        self._offered: set[str] = set()
        self._update: ScreenUpdate | None = None  # None while the screen needs the whole scene
        self._lock = threading.Lock()

    @property
    def track_count(self) -> int:
        return len(self._pieces)

    def add(self, step: Step, verdicts: Iterable[Verdict], received: float | None = None) -> None:
        with self._lock:
            self.t, self._stride = step.t, step.t - self.t
            if received is not None:
                self._received.append(received)
            for piece in step.settled:
                self._pieces.setdefault(piece.id, []).append(piece)
                if len(self._pieces[piece.id]) > MAX_PIECES:
                    self._join(piece.id)
            self._walking.update((each.id for each in step.visitors), (piece.id for piece in step.settled))
            self._walking.difference_update(step.ended)
            for id in step.ended:
                self._join(id)
            if self.visitors or step.visitors or step.settled or step.ended:
                self._queue(step)
            self.visitors = step.visitors
            for verdict in verdicts:
                self._note(verdict)

    def offer_codes(self, verdicts: Iterable[Verdict], public_url: str) -> None:
        """Queue a QR code for each drawing that these verdicts, already added, have just finished."""
        with self._lock:
            ids = {id for each in verdicts for drawing in each.drawings for id in (each.track_id, drawing.partner)}
            for figure in figures({id: self._verdicts[id] for id in ids if id is not None and id in self._verdicts}):
                if any(part.partner not in (None, *figure.parts) for part in figure.parts.values()):
                    continue  # its other half has yet to be judged, and may be the one that names it
                link = drawing_link(public_url, self.style.date, figure.track_id, figure.index)
                if figure.finished and link not in self._offered and self.t - figure.t_end < CODE_SECONDS:
                    self._offered.add(link)
                    parts = {id: (part.t_start, part.t_end) for id, part in figure.parts.items()}
                    self._codes.append(Code(link, parts, self.t))

    def restyle(self, style: DayStyle) -> None:
        with self._lock:
            self.style = style
            if self._update:
                self._update.style = style

    def arrange(self, display: DisplaySettings) -> None:
        with self._lock:
            if _layout(display) != _layout(self._display):
                self._update = None
            self._display = display

    def moderate(self, moderation: Moderation) -> None:
        with self._lock:
            before, self.moderation = self.moderation, moderation
            if moderation.clears != before.clears or before.withdrawn - moderation.withdrawn:
                self._update = None
            elif self._update:  # the screen has all that stays, so it need not start again
                self._update.withdrawn |= moderation.withdrawn - before.withdrawn

    def take_update(self) -> ScreenUpdate:
        with self._lock:
            update, self._update = self._update, ScreenUpdate()
            codes = tuple(code for code in self._codes if self._is_on_the_wall(code))
            timed = replace(
                update or ScreenUpdate(), codes=codes, t=self.t, stride=self._stride, received=tuple(self._received)
            )
            self._codes.clear()
            self._received.clear()
            if update:
                return timed
            day, walking = self._day(), frozenset(self._walking - self.moderation.withdrawn)
        return replace(timed, scene=compose(day, self._display, walking=walking))

    def day(self) -> Day:
        with self._lock:
            return self._day()

    def without_withdrawn(self, step: Step) -> Step:
        if not (ids := self.moderation.withdrawn):
            return step
        return replace(
            step,
            visitors=tuple(visitor for visitor in step.visitors if visitor.id not in ids),
            settled=tuple(piece for piece in step.settled if piece.id not in ids),
            ended=tuple(id for id in step.ended if id not in ids),
        )

    def _is_on_the_wall(self, code: Code) -> bool:
        wiped = self.moderation.last_wipe()
        return all(id not in self.moderation.withdrawn and end > wiped for id, (_, end) in code.parts.items())

    def _day(self) -> Day:
        tracks = [Track.joined(pieces) if pieces[1:] else pieces[0] for pieces in self._pieces.values()]
        return Day(self.style, self.floor, tracks, dict(self._verdicts), self.moderation)

    def _join(self, id: int) -> None:
        if id in self._pieces:
            self._pieces[id] = [Track.joined(self._pieces[id])]

    def _queue(self, step: Step) -> None:
        if self._update and len(self._update.steps) >= MAX_BACKLOG:
            self._update = None
        if self._update:
            self._update.steps.append(self.without_withdrawn(step))

    def _note(self, verdict: Verdict) -> None:
        id, mode = verdict.track_id, self.style.highlight_mode or self._display.highlight
        before = self._verdicts[id].highlighted(mode) if id in self._verdicts else ()
        self._verdicts[id] = verdict
        if self._update and verdict.highlighted(mode) != before and id not in self.moderation.withdrawn:
            self._update.highlights[id] = verdict.highlighted(mode)


def _layout(display: DisplaySettings) -> tuple[object, ...]:
    return display.highlight, display.rotate, display.mirror
