"""All that is kept of one track while it lasts."""

from dataclasses import replace

import numpy as np

from installation.atypical.normality import Footprint, Grid
from installation.atypical.shape import Outline
from installation.drawings.finder import Sketch
from installation.drawings.habits import Habits
from installation.model import Track, Verdict, as_complex


class Walk:
    def __init__(self, first: Track, grid: Grid, habits: Habits) -> None:
        self.id = first.id
        self.began = self.now = float(first.t[0])
        self.sketch = Sketch(first, habits)
        self.outline = Outline(as_complex(first.xy)[0])
        self.footprint = Footprint(grid)
        self.atypical = False
        self.measured_at = self.began
        self._waiting: list[Track] = []

    def follow(self, piece: Track, needed: float) -> bool:
        """Take the next piece, and say whether the drawings changed."""
        self.now = float(piece.t[-1])
        self._waiting.append(piece)
        return self.sketch.follow(piece, needed)

    def measure(self, finished: bool) -> None:
        """Fold the waiting points into the outline and the footprint, which is far cheaper for many at once."""
        if self._waiting:
            piece = self._waiting[0] if len(self._waiting) == 1 else Track.joined(self._waiting)
            self.outline.add(as_complex(piece.xy))
            self.footprint.add(piece.t, piece.xy, finished)
        elif finished:
            self.footprint.add(np.empty(0), np.empty((0, 2)), finished)
        self._waiting.clear()
        self.measured_at = self.now

    def verdict(self) -> Verdict:
        """All that the overlay needs."""
        verdict = self.sketch.verdict()
        if not self.atypical:
            return verdict
        return replace(verdict, atypical=True, reason=f"{verdict.reason} Few others move this way here.")
