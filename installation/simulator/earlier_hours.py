"""The hours before the demo began, as tracks alone, so that the wall opens on a day already half drawn."""

from random import Random

import numpy as np

from installation.model import Track
from installation.simulator.hall import Hall, as_pairs
from installation.simulator.walks import Planner, Walk

PARTIES_AN_HOUR = 170
SAMPLING = 0.2
# Shape, place from the hall's centre, metres across and seconds ago.
# They keep clear of each other and of the live demo's first heart.
DRAWINGS = (
    ("flower", 7.2 + 1.0j, 3.6, 100),
    ("spiral", -7.4 - 1.0j, 3.4, 40),
)


def earlier_tracks(hall: Hall, hours: float, seed: int) -> list[Track]:
    """Tracks that end by time 0, numbered from 1 in the order in which they began."""
    random = Random(f"{seed} earlier")
    planner = Planner(hall, random, spread=0.35)  # paths that gather to a point fan out more gracefully
    span = hours * 3600
    # The hall grows busier towards now, to meet the live demo's pace.
    ago = [span * random.random() ** 1.4 for _ in range(round(hours * PARTIES_AN_HOUR))]
    parties = [(planner.party(groups=0.04), seconds) for seconds in ago]
    parties += [([planner.drawing(shape, hall.centre + at, across)], ago) for shape, at, across, ago in DRAWINGS]
    walked = [
        _sampled(hall, walk, start=-seconds - max(each.t[-1] for each in party))
        for party, seconds in parties
        for walk in party
    ]
    walked = sorted((track for track in walked if track.t[0] >= -span), key=lambda track: track.t[0])
    return [Track(number, track.t, track.xy) for number, track in enumerate(walked, 1)]


def _sampled(hall: Hall, walk: Walk, start: float) -> Track:
    within = np.flatnonzero(hall.holds(walk.places))
    first, last = walk.t[within[0]], walk.t[within[-1]]
    t = np.linspace(first, last, round((last - first) / SAMPLING) + 1)
    return Track(0, start + t, as_pairs(np.interp(t, walk.t, walk.places)))
