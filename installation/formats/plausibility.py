"""Refuses tracks that no walker could have made, since they mean that the file was misread, and names the cause."""

import logging

import numpy as np

from installation.errors import Problem
from installation.formats.hints import TableHints
from installation.model import Floats
from installation.ragged import Indices

log = logging.getLogger(__name__)

SPRINT = 12.0  # metres a second; nobody is faster
SAME_PLACE = 0.5  # two sightings of one person at one time seldom lie further apart
STRIDES = 2.0  # and never further than this
FEWEST_ROWS = 4  # fewer single points may well be as many people
SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
SHORTEST_STEP = 0.0005  # no camera here is faster; as a fraction of a day it is 43 s
LONGEST_STEP = 10.0  # no tracker is slower; in milliseconds it is 100 frames a second
MIDNIGHT, NEAR = 86_400, 60


def check_plausible(points: Floats, hints: TableHints) -> None:
    """`points` are in order."""
    ids, t, x, y = points.T
    within = ids[1:] == ids[:-1]
    if not within.any():
        if len(ids) >= FEWEST_ROWS and not hints.columns:
            raise Problem(
                "every track has one point, so the id seems to number the rows. "
                "Name the columns for the walker's id, time, x and y with --columns."
            )
        return
    seconds, squared = np.diff(t), np.diff(x) ** 2 + np.diff(y) ** 2
    seconds[~within] = np.nan  # from one track to the next is no step
    _refuse_other_time_units(t, seconds, squared, int(np.count_nonzero(within)))
    if (too_fast := squared > (SPRINT * seconds) ** 2).any():
        if not hints.unit and too_fast.sum() > (within & (squared > 0)).sum() / 2:
            _refuse_other_length_units(points)
        _refuse_shared_ids(points, np.flatnonzero(too_fast))


def without_strays(points: Floats) -> Floats:
    """Of one track's points that lie far apart at one time, only that on its way: their mean is where nobody was."""
    ids, t, xy = points[:, 0], points[:, 1], points[:, 2:]
    repeats = np.flatnonzero((ids[1:] == ids[:-1]) & (t[1:] == t[:-1]))
    split = repeats[np.hypot(*(xy[repeats + 1] - xy[repeats]).T) > STRIDES]
    if not len(split):
        return points
    kept = np.ones(len(points), bool)
    for row in split:
        own = np.arange(np.searchsorted(ids, ids[row]), np.searchsorted(ids, ids[row], "right"))
        rivals, others = own[t[own] == t[row]], own[t[own] != t[row]]
        if not len(others):
            raise _shared_id(ids[row], t[row])
        on_its_way = [np.interp(t[row], t[others], axis) for axis in xy[others].T]
        kept[rivals] = False
        kept[rivals[np.hypot(*(xy[rivals] - on_its_way).T).argmin()]] = True
    first = f"Track {ids[split[0]]:.0f} is in two places at {t[split[0]]:.15g} s"
    log.warning("%s. Only the one on its way is kept. Tracks like that: %d.", first, len(split))
    return points[kept]


def refuse_midnight(points: Floats) -> None:
    """Times of day without a date start again at midnight, which would turn a track back to front."""
    ids, t = points[:, 0], points[:, 1]
    if len(t) and MIDNIGHT - NEAR < t.max() <= MIDNIGHT:
        early, late = t < NEAR, t > MIDNIGHT - NEAR
        for id in np.setdiff1d(np.intersect1d(ids[early], ids[late]), ids[np.abs(t - MIDNIGHT / 2) < MIDNIGHT / 4]):
            raise Problem(f"track {id:.0f} crosses midnight, and its times have no date. Add a column `date`.")


def _refuse_other_time_units(t: Floats, seconds: Floats, squared: Floats, steps: int) -> None:
    # A date cell without its format is a count of days, such as 46391.41667.
    as_days = SPREADSHEET_DAYS[0] < t.min() and t.max() < SPREADSHEET_DAYS[1]
    if as_days and (seconds > 0).any() and np.median(seconds[seconds > 0]) < SHORTEST_STEP:
        raise Problem(f"times such as {t[0]:.15g} look like days. Save them as seconds, or as 2027-01-04T10:00:00.")
    if steps >= 10 and np.count_nonzero((seconds >= LONGEST_STEP) & (squared < 1)) > 0.9 * steps:
        raise Problem(
            f"a step takes {np.nanmedian(seconds):g} s, so the times do not seem to be seconds. "
            "If they are milliseconds, call their column t (ms)."
        )


def _refuse_other_length_units(points: Floats) -> None:
    """Two people who share an id are too fast from one point to the next, but not from one to the next but one."""
    for stride in 2, 1:
        steps = points[stride:] - points[:-stride]
        if len(steps := steps[(steps[:, 0] == 0) & (steps[:, 1] > 0) & steps[:, 2:].any(axis=1)]):
            if (speed := np.median(np.hypot(steps[:, 2], steps[:, 3]) / steps[:, 1])) > SPRINT:
                unit = "cm" if speed < 300 else "mm"  # between a walk in the one and a walk in the other
                raise Problem(
                    f"its people move at {speed:,.0f} m/s, so the positions do not seem to be metres. "
                    f"Say what they are with --unit, as in --unit {unit}; pixels need a calibrated camera."
                )
            return


def _refuse_shared_ids(points: Floats, too_fast: Indices) -> None:
    """Real tracks jump now and then. One that jumps all the time, or is in two places at once, is two people."""
    ids, seconds, across, down = points[too_fast, 0], *(points[too_fast + 1, 1:] - points[too_fast, 1:]).T
    metres = np.hypot(across, down)
    jumping, jumps = np.unique(ids[metres > SAME_PLACE + SPRINT * seconds], return_counts=True)
    sizes = np.searchsorted(points[:, 0], jumping, "right") - np.searchsorted(points[:, 0], jumping)
    split, splits = np.unique(ids[(seconds == 0) & (metres > STRIDES)], return_counts=True)
    for id in np.union1d(jumping[(jumps >= 3) & (jumps >= sizes / 4) | (jumps >= 30)], split[splits > 1]):
        raise _shared_id(id, points[too_fast[ids == id][0], 1])


def _shared_id(id: float, since: float) -> Problem:
    return Problem(
        f"track {id:.0f} is in several places at once, from {since:.15g} s on. Give each person an id of their own, "
        "or name the right id column with --columns; and save the times with all their digits."
    )
