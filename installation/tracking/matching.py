"""The Hungarian method. Costs are squared standard deviations."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from installation.model import Floats

LOOK_WEIGHT = 20.0  # the cost of having no colour in common


def cheapest_pairs(cost: Floats, limit: float) -> list[tuple[int, int]]:
    """The rows and columns that are cheapest together, when leaving a pair unmatched costs `limit`."""
    rows, columns = linear_sum_assignment(np.minimum(cost, limit))
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if cost[row, column] < limit]
