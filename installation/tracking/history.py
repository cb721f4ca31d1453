"""The last few seconds of every track, as a table with a row for each track and a column for each moment."""

import numpy as np
from numpy.typing import NDArray

from installation.geometry.matrices import inverse
from installation.model import Flags, Floats
from installation.tracking import kalman
from installation.tracking.smoothing import smooth

Rows = NDArray[np.intp]

NOBODY = -1  # in place of a row
FITTED = 1.5  # seconds of sightings that say where someone was heading
HELD_FAST = 1e6 * np.eye(2)  # the weight of a settled point, which smoothing may not move
LEAD_IN = 0.3  # seconds of settled line from which the rest goes on without a kink
LONGEST_CURVED_GAP = 0.5  # seconds; a longer one is bridged straight, so that a guess never looks like a drawing

# A cell holds the sighting (2), its inverse covariance (4), the point of the line (2), its support and its trust.
_XY, _WEIGHT, _LINE, _SUPPORT, _TRUST, _CELL = slice(0, 2), slice(2, 6), slice(6, 8), 8, 9, 10


class History:
    """A sighting is a detection that was given to a track. The line is what gets drawn through the sightings."""

    def __init__(self) -> None:
        self.t: Floats = np.zeros(0)
        self._room = np.zeros((0, 0, _CELL))  # larger than the table, so that it is seldom copied
        self._rows = 0

    @property
    def _cells(self) -> Floats:
        return self._room[: self._rows, : len(self.t)]

    @property
    def line(self) -> Floats:
        return self._cells[..., _LINE]

    @property
    def seen(self) -> Flags:
        return self._cells[..., _WEIGHT.start] > 0

    @property
    def support(self) -> Floats:
        """Seconds of sure detection that each cell is worth."""
        return self._cells[..., _SUPPORT]

    def trust(self, columns: slice = slice(None)) -> Floats:
        """From 0 to 1, how sure each row's sightings are, as a share of what is usual for their sensor."""
        trust = self._cells[:, columns, _TRUST]
        return np.asarray(trust.sum(axis=1) / np.maximum(np.count_nonzero(trust, axis=1), 1))

    def line_at(self, rows: Rows, t: Floats) -> Floats:
        return self._room[rows, self.t.searchsorted(t, side="right") - 1, _LINE]

    def add_column(self, t: float, predicted: Floats) -> None:
        self.t = np.append(self.t, t)
        self.add_rows(0)
        self.line[:, -1] = predicted

    def add_rows(self, count: int) -> None:
        self._rows += count
        rows, columns, _ = self._room.shape
        if self._rows > rows or len(self.t) > columns:
            room = np.zeros((max(self._rows + 8, rows), max(len(self.t) + 16, columns), _CELL))
            room[:rows, :columns] = self._room
            self._room = room

    def record(self, rows: Rows, xy: Floats, noise: Floats, line: Floats, support: Floats, trust: Floats) -> None:
        """Add sightings to the last column, where those of several sensors are averaged."""
        cells, weight = self._room[rows, len(self.t) - 1], inverse(noise)
        total = cells[:, _WEIGHT].reshape(-1, 2, 2) + weight
        cells[:, _XY] += (inverse(total) @ weight @ (xy - cells[:, _XY])[..., None])[..., 0]
        cells[:, _WEIGHT], cells[:, _LINE] = total.reshape(-1, 4), line
        cells[:, _SUPPORT] = np.maximum(cells[:, _SUPPORT], support)
        cells[:, _TRUST] = np.maximum(cells[:, _TRUST], trust)
        self._room[rows, len(self.t) - 1] = cells

    def regroup(self, heads: Rows, tails: Rows, cut: float) -> None:
        """Make new rows, each of one row's cells up to `cut` and another's after it. Either may be NOBODY."""
        cells, split = np.concatenate([self._cells, np.zeros((1, len(self.t), _CELL))]), self.columns_until(cut)
        self._room, self._rows = np.concatenate([cells[heads, :split], cells[tails, split:]], axis=1), len(heads)

    def forget(self, until: float) -> None:
        old = self.columns_until(until)
        self.t, self._room = self.t[old:], self._room[:, old:]

    def columns_until(self, t: float) -> int:
        return int(self.t.searchsorted(t, side="right"))

    def last_seen(self, until: Floats | float) -> Floats:
        """Each row's last sighting up to a time, or minus infinity."""
        eligible = self.seen & (self.t <= np.reshape(until, (-1, 1)))
        return np.asarray(np.where(eligible, self.t, -np.inf).max(axis=1, initial=-np.inf))

    def first_seen(self, after: float) -> Floats:
        """Each row's first sighting after a time, or infinity."""
        return np.asarray(np.where(self.seen & (self.t > after), self.t, np.inf).min(axis=1, initial=np.inf))

    def states(self, rows: Rows, at: Floats, side: Floats) -> tuple[Floats, Floats]:
        """The rows' states at sightings of theirs, judged by what came before (side -1) or after (side 1)."""
        reach = np.arange(int((self.t.searchsorted(self.t + FITTED) - np.arange(len(self.t))).max()))
        columns = self.t.searchsorted(at)[:, None] + side.astype(np.intp)[:, None] * reach
        inside = (columns >= 0) & (columns < len(self.t))
        columns *= inside
        cells = self._room[rows[:, None], columns]
        weight = (cells[..., _WEIGHT] * inside[..., None]).reshape(*columns.shape, 2, 2)
        origin = cells[:, 0, _XY]
        state, covariance = kalman.fit(self.t[columns] - at[:, None], cells[..., _XY] - origin[:, None], weight)
        state[:, :2] += origin
        return state, covariance

    def draw_line(self, settled: Floats) -> None:
        """Draw each row's line afresh, from its last settled point to its last sighting."""
        first, last = np.maximum(self.first_seen(-np.inf), settled - LEAD_IN), self.last_seen(np.inf)
        rows, columns = np.nonzero((self.t >= first[:, None]) & (self.t <= last[:, None]) & (last > settled)[:, None])
        if not len(rows):
            return
        t, cells = self.t[columns], self._room[rows, columns]
        xy, weight, fixed = cells[:, _XY], cells[:, _WEIGHT].reshape(-1, 2, 2), t <= settled[rows]
        xy[fixed], weight[fixed] = cells[fixed, _LINE], HELD_FAST
        line = smooth(t, rows, xy, weight)
        line[fixed] = xy[fixed]
        known = np.flatnonzero(weight[:, 0, 0])
        if len(unknown := np.flatnonzero(weight[:, 0, 0] == 0)):
            following = known.searchsorted(unknown)
            before, after = known[following - 1], known[following]
            gap = t[after] - t[before]
            straight = line[before] + (line[after] - line[before]) * ((t[unknown] - t[before]) / gap)[:, None]
            line[unknown] = np.where((gap > LONGEST_CURVED_GAP)[:, None], straight, line[unknown])
        self._room[rows, columns, _LINE] = line
