"""Several days of the archive as one, for the commands that take a range of dates."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from installation.archive.contents import renumbered
from installation.archive.floors import coordinates_of, day_of
from installation.errors import Problem
from installation.model import Day, Moderation, Period, Track, Verdict

IDS_PER_DAY = 10_000_000  # track 17 of 2027-01-04 becomes 202701040000017
MOST_POINTS = 50_000_000  # 1.2 GB, or fifteen months of real days


def one_after_another(days: Iterable[Day]) -> Day:
    """Each day keeps its styles and begins with a wipe, as it did on the wall. Withdrawn tracks are left out."""
    periods: list[Period] = []
    clears: list[float] = []
    tracks: dict[int, list[Track]] = defaultdict(list)  # like the verdicts, by `Period.coordinates`
    verdicts: dict[int, dict[int, Verdict]] = defaultdict(dict)
    points = 0
    for day in days:
        walked = day.published_on_any_floor
        if (points := points + sum(len(track.t) for track in walked)) > MOST_POINTS:
            raise Problem(f"These days hold over {MOST_POINTS:,} points. End the range before {day.style.date}.")
        if periods and not walked:
            continue
        morning = math.nextafter(min((track.t[0] for track in walked), default=-math.inf), -math.inf)
        clears += [*([morning] if periods else []), *day.moderation.clears]
        numbers = {}
        for index, period in enumerate(day.periods):
            numbers[period.coordinates] = coordinates_of(period.floor, periods)
            since = max(period.since, morning) if index else morning
            if since < math.inf:
                periods.append(replace(period, since=since, coordinates=numbers[period.coordinates]))
        ids = _dated_ids(day, walked)
        for own, part in zip([*day.other_floors, day.periods[-1].coordinates], day.parts, strict=True):
            tracks[numbers[own]] += [replace(track, id=ids[track.id]) for track in part.published]
            verdicts[numbers[own]] |= {
                ids[id]: renumbered(each, ids) for id, each in part.verdicts.items() if id in ids
            }
    return day_of(periods, tracks, verdicts, Moderation(clears=tuple(sorted(clears))))


def _dated_ids(day: Day, tracks: list[Track]) -> dict[int, int]:
    """A replayed file's ids may be too large to keep, and are then counted anew."""
    first, ids = int(f"{day.style.date:%Y%m%d}") * IDS_PER_DAY, [track.id for track in tracks]
    fit = all(0 <= id < IDS_PER_DAY for id in ids)
    return {id: first + (id if fit else count) for count, id in enumerate(ids, 1)}
