"""What goes into a picture: a moment of a day, a portrait of whole days, or one drawing by itself."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from installation.config import DisplaySettings
from installation.errors import Problem
from installation.model import UHD, Day, Figure, Floats, Floor, Scene, Span, Track

# Some 45,000 walks. More would only melt into a haze and fill the memory, so every second one then stands for two.
MOST_PORTRAIT_POINTS = 4_000_000

# A wipe may have taken down a rude word, but should not cost a portrait the whole morning.
BEFORE_WIPE_SECONDS = 3600

CLOSE_UP_MARGIN = 0.12  # of the drawing's longer side
CLOSE_UP_WIDTHS = ((4, 48), (24, 72))  # the day's line width, and the width of its drawings when seen close up
LASTING = 1e6  # a fade so slow that no part of a drawing has faded, however long it took to walk


def compose(day: Day, display: DisplaySettings, at: float = math.inf, walking: frozenset[int] = frozenset()) -> Scene:
    """The wall at `at`: the ink since the last wipe, without withdrawn tracks. The `walking` tracks are yet to end."""
    day = day.at(at)
    wiped = day.moderation.last_wipe(at)
    tracks, cut_short = [], set()
    for track in day.published:
        if (last := track.t[-1]) <= wiped:
            continue
        if piece := track if wiped < track.t[0] and last <= at else track.after(wiped, at):
            tracks.append(piece)
            if last > at:
                cut_short.add(track.id)
    mode = day.style.highlight_mode or display.highlight
    highlights = {
        track.id: spans
        for track in tracks
        if track.id in day.verdicts and (spans := day.verdicts[track.id].highlighted(mode))
    }
    return Scene(day.style, day.floor, tracks, highlights, walking | cut_short, display.rotate, display.mirror)


def portrait(days: Iterable[Day], display: DisplaySettings) -> Scene:
    """Every walk of these days, in the last one's colours. What was withdrawn stays out."""
    kept: list[tuple[Track, Floor, tuple[Span, ...]]] = []
    scene, count, points, stride = None, 0, 0, 1
    for scene in (compose(_unwiped(part), display) for day in days for part in day.parts):
        for track in scene.tracks:
            if count % stride == 0:  # numbered anew, since each day has its own ids
                kept.append((replace(track, id=count), scene.floor, scene.highlights.get(track.id, ())))
                points += len(track.t)
            count += 1
        if points > MOST_PORTRAIT_POINTS:
            kept, stride = kept[::2], 2 * stride
            points = sum(len(track.t) for track, _, _ in kept)
    if scene is None:
        raise Problem("There is no day to portray.")
    tracks = [track if floor == scene.floor else _moved(track, floor, scene.floor) for track, floor, _ in kept]
    return replace(scene, tracks=tracks, highlights={track.id: lit for track, _, lit in kept if lit}, whole=True)


def close_up(day: Day, figure: Figure, display: DisplaySettings) -> Scene:
    """One drawing by itself, the same way up as on the wall. A wipe leaves it alone."""
    day = day.part_with(figure.track_id)
    strokes = figure.strokes({track.id: track for track in day.published})
    if len(strokes) < len(figure.parts):
        raise Problem(f"Track {figure.track_id} has no drawing at that time.")
    seen = [Track(own.id, own.t - own.t[0], day.floor.as_seen(own.xy)) for own in strokes]
    outline = np.array(Floor.around(seen).outline)
    outline += np.sign(outline - outline.mean(axis=0)) * CLOSE_UP_MARGIN * np.ptp(outline, axis=0).max()
    style = day.at(figure.t_end).style
    style = replace(style, width=float(np.interp(style.width, *CLOSE_UP_WIDTHS)), fade=LASTING, highlight_fade=None)
    floor, highlights = Floor(tuple(map(tuple, outline.tolist()))), {own.id: ((-math.inf, math.inf),) for own in seen}
    return Scene(style, floor, seen, highlights, rotate=display.rotate, mirror=display.mirror)


def _unwiped(day: Day) -> Day:
    """The day as if each wipe had taken only the walks just before it."""

    def rest_of(track: Track) -> Track | None:
        wipes = [t for t in day.moderation.clears if track.t[0] <= t < track.t[-1] + BEFORE_WIPE_SECONDS]
        return track.after(max(wipes), math.inf) if wipes else track

    tracks = list(filter(None, map(rest_of, day.tracks)))
    return replace(day, tracks=tracks, moderation=replace(day.moderation, clears=()))


def _moved(track: Track, old: Floor, new: Floor) -> Track:
    """Where the wall showed it on one floor, in the metres of another."""
    (old_centre, old_span), (new_centre, new_span) = map(_framing, (old, new))
    seen = (old.as_seen(track.xy) - old_centre) * new_span / old_span + new_centre
    return replace(track, xy=seen @ np.array(new.axes))


@lru_cache
def _framing(floor: Floor) -> tuple[Floats, float]:
    """The floor's middle as the camera sees it, and its metres for each pixel of the wall."""
    outline = floor.as_seen(floor.outline)
    return (outline.min(axis=0) + outline.max(axis=0)) / 2, float((np.ptp(outline, axis=0) / UHD).max())
