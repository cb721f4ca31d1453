"""What the wall has done on one day that the day's store has yet to be told."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from installation.formats.points import points_of
from installation.model import DayStyle, Floats, Floor, Step, Track, Verdict


@dataclass
class Changes:
    styles: list[tuple[float | None, DayStyle]]  # each with the time of the step before it; never empty
    floor: Floor | None
    points: list[Floats] = field(default_factory=list)
    tails: Floats = field(default_factory=lambda: points_of(()))
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    ids: set[int] = field(default_factory=set)  # all that this run has seen
    now: float | None = None
    unwritten: int = 1  # edits; the day's beginning is one
    inherits_tails: bool = True  # until the first write, any tails in the store were left by a crash

    @property
    def style(self) -> DayStyle:
        return self.styles[-1][1]

    def show(self, style: DayStyle, floor: Floor | None) -> None:
        if style != self.style:
            self.styles.append((self.now, style))
            self.unwritten += 1
        if floor and floor != self.floor:
            self.floor = floor
            self.unwritten += 1

    def add(self, steps: Sequence[Step], verdicts: Iterable[Verdict]) -> None:
        judged = {verdict.track_id: verdict for verdict in verdicts}
        points = _finite(piece for step in steps for piece in step.settled)
        tails = _finite(visitor.unsettled for visitor in steps[-1].visitors if visitor.unsettled)
        ids = {visitor.id for step in steps for visitor in step.visitors}.union(map(int, np.unique(points[:, 0])))
        self.unwritten += bool(judged or len(points) or ids - self.ids or not np.array_equal(tails, self.tails))
        if len(points):
            self.points.append(points)
        self.tails, self.now = tails, float(steps[-1].t)
        self.verdicts |= judged
        self.ids |= ids

    def copy(self) -> "Changes":
        return replace(self, styles=[*self.styles], points=[*self.points], verdicts={**self.verdicts}, ids={*self.ids})

    def forget(self, written: "Changes") -> None:
        """Drop what an earlier copy held, now that the store has it."""
        del self.styles[: len(written.styles) - 1], self.points[: len(written.points)]
        self.verdicts = {key: new for key, new in self.verdicts.items() if new is not written.verdicts.get(key)}
        self.unwritten -= written.unwritten
        self.inherits_tails = False


def _finite(pieces: Iterable[Track]) -> Floats:
    points = points_of(pieces)
    return points[np.isfinite(points).all(axis=1)]
