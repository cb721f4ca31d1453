"""Which tiles of the canvas hold ink, and which must be toned again because it has faded.

Toning all of a 4K canvas takes software GL several frames. So a cursor rolls over the tiles, and only those whose ink
has visibly faded are toned. A `gain` is the base-2 logarithm of what ink with a clock of 0 is now worth, in each layer.
"""

from typing import NamedTuple

import numpy as np

from installation.model import Floats, Size
from installation.render.gl import Vertices, rectangles
from installation.render.look import HIGHLIGHT
from installation.render.paths import Flags, Indices, ragged

TILE = 64
BOX_COST = 0.65  # what a pixel of one large box costs software GL, as a share of what it costs in a tile
LEVEL = 1 / 255  # less than this is toned as nothing
# In half-lives, for each layer: how far its strokes together may exceed the newest, and where its tone saturates.
PILE_UP = np.array([12, 0, 2])
CEILING = np.array([-1, 0, 0])


class Areas(NamedTuple):
    """Quads to tone. Those that may hold a highlight need a slower shader, and are toned last."""

    quads: Vertices
    lit: Flags


class Tiles:
    def __init__(self, size: Size) -> None:
        self._grid = -(-np.array(size) // TILE)
        self._count = int(self._grid.prod())
        self._newest = np.full((self._count, 3), -np.inf)  # the clocks of each tile's newest ink
        self._toned = np.zeros((self._count, 3))  # the gains with which each tile was last toned
        self._cursor = 0.0
        row, column = np.divmod(np.arange(self._count), self._grid[0])
        self._quads = rectangles(np.column_stack([column, row, column + 1, row + 1]) * TILE)

    def note(self, quads: Vertices, clocks: Floats, layers: slice, gains: Floats) -> Areas:
        """Ink with these clocks has changed in these quads."""
        cells = np.minimum(np.maximum(quads.T / TILE, 0), self._grid[:, None, None] - 1).astype(np.intp, order="C")
        (left, top), (right, bottom) = cells.min(axis=1), cells.max(axis=1)
        across = right - left + 1
        quad, within = ragged(across * (bottom - top + 1))
        row, column = np.divmod(within, across[quad])
        tiles = (top * self._grid[0] + left)[quad] + row * self._grid[0] + column
        for layer in range(layers.start, layers.stop):
            np.maximum.at(self._newest[:, layer], tiles, clocks[:, layer][quad])
        return Areas(quads, np.bincount(quad, self._lit(tiles, gains)) > 0)

    def inked(self, gains: Floats) -> Areas:
        """Everywhere else shows the plain background."""
        (tiles,) = (self._newest + gains + PILE_UP > np.log2(LEVEL)).any(axis=1).nonzero()
        quads, lit = self._quads[tiles], self._lit(tiles, gains)
        if not lit.all():
            box = np.concatenate([quads[~lit, 0].min(axis=0), quads[~lit, 3].max(axis=0)])
            if (~lit).sum() * TILE**2 > BOX_COST * np.prod(box[2:] - box[:2]):
                return Areas(np.concatenate([rectangles(box[None]), quads[lit]]), np.arange(1 + lit.sum()) > 0)
        return Areas(quads, lit)

    def all_toned(self, gains: Floats) -> None:
        self._toned[:] = gains

    def faded(self, gains: Floats, rounds: float) -> Areas:
        """Roll on by a share of one round, and return the tiles that must now be toned."""
        start, self._cursor = self._cursor, self._cursor + min(max(rounds, 0), 1) * self._count
        tiles = np.arange(int(start), int(self._cursor)) % self._count
        self._cursor %= self._count
        toned = self._toned[tiles]
        most = np.exp2(np.minimum(self._newest[tiles] + np.maximum(toned, gains) + PILE_UP, CEILING))
        tiles = tiles[(most * (1 - np.exp2(-abs(toned - gains)))).sum(axis=1) > LEVEL]
        self._toned[tiles] = gains
        return Areas(self._quads[tiles], self._lit(tiles, gains))

    def _lit(self, tiles: Indices, gains: Floats) -> Flags:
        return self._newest[:, HIGHLIGHT][tiles] > np.log2(LEVEL) - gains[HIGHLIGHT] - PILE_UP[HIGHLIGHT]
