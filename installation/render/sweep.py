"""Which parts of the canvas to tone again as ink fades.

Toning all of a 4K canvas takes software GL several frames. So a cursor rolls over the canvas's tiles, and only those
whose ink has visibly faded are toned. Amounts of ink are base-2 logarithms here.
"""

import numpy as np

from installation.model import Floats, Size
from installation.render.gl import Vertices, rectangles
from installation.render.paths import ragged

TILE = 64
ROUNDS_PER_HALF_LIFE = 40  # of fresh ink, which so fades by under 2% before the cursor is back
MOST_ROUNDS_A_SECOND = 3
VISIBLE = 0.5 / 255
PILE_UP = np.array([8, 2, 1])  # how far a layer's strokes together may exceed its newest one


class Sweep:
    def __init__(self, size: Size) -> None:
        self._grid = -(-np.array(size) // TILE)
        self._count = int(self._grid.prod())
        self._newest = np.full((self._count, 3), -np.inf)  # the clocks of each tile's newest ink
        self._toned = np.zeros((self._count, 3))  # the gains with which each tile was last toned
        self._cursor = 0.0

    def note(self, quads: Vertices, clocks: Floats, layers: list[int]) -> None:
        """New ink lies in these quads."""
        a, b, c, d = quads.transpose(1, 0, 2)
        low, high = np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d))
        first, last = (np.clip(corner / TILE, 0, self._grid - 1).astype(np.intp) for corner in (low, high))
        across, down = (last - first + 1).T
        quad, within = ragged(across * down)
        row, column = np.divmod(within, across[quad])
        tiles = (first[quad, 1] + row) * self._grid[0] + first[quad, 0] + column
        for layer in layers:
            np.maximum.at(self._newest[:, layer], tiles, clocks[quad, layer])

    def all_toned(self, gains: Floats) -> None:
        self._toned[:] = gains

    def faded(self, gains: Floats, seconds: float, half_lives: float) -> Vertices:
        """Roll on as far as this much time and fading call for, and return the areas that must now be toned."""
        rounds = min(half_lives * ROUNDS_PER_HALF_LIFE, seconds * MOST_ROUNDS_A_SECOND, 1)
        start, self._cursor = self._cursor, self._cursor + max(rounds, 0) * self._count
        tiles = np.arange(int(start), int(self._cursor)) % self._count
        self._cursor %= self._count
        toned = self._toned[tiles]
        most = np.exp2(np.minimum(self._newest[tiles] + np.maximum(toned, gains) + PILE_UP, 0))
        tiles = tiles[(most * (1 - np.exp2(-abs(toned - gains)))).sum(axis=1) > VISIBLE]
        self._toned[tiles] = gains
        row, column = np.divmod(tiles, self._grid[0])
        return rectangles(np.column_stack([column, row, column + 1, row + 1]) * TILE)
