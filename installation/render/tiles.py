"""The canvas as a grid of small squares, so that work can be limited to those in which there is something to do."""

import numpy as np

from installation.model import Flags, Floats, Size
from installation.ragged import Indices, ragged
from installation.render.gl import NO_QUADS, Vertices, rectangles

TILE = 64
LEVEL = 1 / 255  # less than this is toned as nothing


class Tiles:
    """Tiles are numbered row by row from the top left."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self._grid = -(-np.array(size) // TILE)
        self.count = int(self._grid.prod())

    def under(self, quads: Vertices) -> tuple[Indices, Indices]:
        """Every pair of a quad and a tile that the box around it touches."""
        cells = quads[..., :2].T / TILE
        cells = np.minimum(np.maximum(cells, 0), self._grid[:, None, None] - 1).astype(np.intp, order="C")
        (left, top), (right, bottom) = cells.min(axis=1), cells.max(axis=1)
        across = right - left + 1
        quad, within = ragged(across * (bottom - top + 1))
        row, column = np.divmod(within, across[quad])
        return quad, (top * self._grid[0] + left)[quad] + row * self._grid[0] + column

    def touching(self, quads: Vertices, chosen: Flags) -> Flags:
        """Which quads touch one of the chosen tiles."""
        touching = np.zeros(len(quads), bool)
        if chosen.any():
            quad, tile = self.under(quads)
            touching[quad[chosen[tile]]] = True
        return touching

    def raise_to(self, highest: Floats, quads: Vertices, values: Floats) -> None:
        """Raise each tile's column of `highest` to the values of the quads that touch it."""
        quad, tile = self.under(quads)
        for row, column in zip(highest, values.T, strict=True):
            np.maximum.at(row, tile, column[quad])

    def quads(self, chosen: Flags) -> Vertices:
        """One quad for each run of chosen tiles in a row."""
        if not chosen.any():
            return NO_QUADS
        rows = np.zeros((self._grid[1], self._grid[0] + 2), bool)
        rows[:, 1:-1] = chosen.reshape(len(rows), -1)
        row, edge = (rows[:, 1:] != rows[:, :-1]).nonzero()
        return rectangles(np.column_stack([edge[::2], row[::2], edge[1::2], row[::2] + 1]) * TILE)
