"""A telling moment of a real day, on which to try colours."""

import itertools
from contextlib import suppress
from dataclasses import replace

import numpy as np

from installation.archive.folder import Archive
from installation.config import Site
from installation.drawings.judge import judge_for_highlight
from installation.errors import Problem
from installation.model import Day, DayStyle, Floor, Scene
from installation.scene.compose import compose
from installation.simulator import Atrium

FEWEST_TRACKS = 20  # a day with fewer says little about a palette
MOST_TRACKS = 800  # up to the moment shown; older ink has faded, and would only slow the preview
MOMENT = 0.75  # the share of the day's visitors who have come by then: the wall is full, and still busy


def sample_day(archive: Archive, style: DayStyle) -> tuple[Day, str]:
    """The fullest of the last seven days, and a sentence that names it. A new wall has none, so it gets the demo's."""
    visitors = {}
    for date in itertools.islice(archive.dates_before(), 7):
        with suppress(Problem):
            overview = archive.overview(date)
            visitors[date] = 0 if overview.expired else len(overview.arrivals)
    if max(visitors.values(), default=0) >= FEWEST_TRACKS:
        date = max(visitors, key=visitors.__getitem__)
        return archive.read(date), f"On the tracks of {date.day} {date:%B}."
    tracks = Atrium().earlier()
    return Day(style, Floor.around(tracks), tracks), "On simulated tracks, until the wall has a day of its own."


def telling_moment(day: Day, site: Site) -> tuple[Scene, float]:
    """Late in the day, and if possible just after a drawing, so that the highlight can be judged too."""
    tracks = sorted(day.published, key=lambda track: track.t[-1])
    if not tracks:
        raise Problem("There are no tracks to try the colours on.")
    verdicts = judge_for_highlight(tracks, day.floor, site)  # anew, since the keenness may be what is being tried
    ends = np.array([track.t[-1] for track in tracks])
    usual = ends[round(MOMENT * (len(ends) - 1))]
    drawn = [track.t[-1] for track in tracks[len(tracks) // 2 :] if verdicts[track.id].drawn]
    at = float(min(drawn, key=lambda end: abs(end - usual), default=usual))
    count = int(np.searchsorted(ends, at, side="right"))
    style = replace(day.style, highlight_mode=site.display.highlight)
    recent = Day(style, day.floor, tracks[max(count - MOST_TRACKS, 0) : count], verdicts)
    return compose(recent, site.display, at), at
