"""What of a day is on the wall at one moment."""

import math

from installation.config import DisplaySettings
from installation.model import Day, Scene


def compose(day: Day, display: DisplaySettings, at: float = math.inf, walking: frozenset[int] = frozenset()) -> Scene:
    """The ink laid down since the last wipe and up to `at`, without withdrawn tracks."""
    wiped = max((t for t in day.moderation.clears if t <= at), default=-math.inf)
    pieces = (track.after(wiped, at) for track in day.published)
    tracks = [piece for piece in pieces if piece]
    highlights = {
        track.id: spans
        for track in tracks
        if track.id in day.verdicts and (spans := day.verdicts[track.id].highlighted(display.highlight))
    }
    return Scene(day.style, day.floor, tracks, highlights, walking, display.rotate, display.mirror)
