"""Groups of different sizes that lie end to end in one array, so that NumPy can work on all of them at once."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def ragged(counts: Indices) -> tuple[Indices, Indices]:
    """For groups of these sizes laid end to end: each member's group, and its place within the group."""
    group = np.arange(len(counts)).repeat(counts)
    return group, np.arange(len(group)) - (counts.cumsum() - counts)[group]
