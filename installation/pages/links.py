"""The link that a visitor takes home."""

import datetime as dt
import re
from contextlib import suppress
from typing import NamedTuple, Self


class DrawingKey(NamedTuple):
    """Names one drawing in an address. It holds no time of day."""

    date: dt.date
    track_id: int
    place: int = 0  # among the track's drawings

    def __str__(self) -> str:
        return f"{self.date:%Y%m%d}-{self.track_id}" + (f"-{self.place}" if self.place else "")

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if match := re.fullmatch(r"([0-9]{8})-([0-9]{1,15})(?:-([0-9]{1,4}))?", text):
            with suppress(ValueError):
                return cls(dt.date.fromisoformat(match[1]), int(match[2]), int(match[3] or 0))
        return None


def drawing_link(public_url: str, date: dt.date, track_id: int, index: int) -> str:
    """For the QR code. A static host gets the drawing's page only some moments after the code shows, so the link
    leads to a page that is always there, which waits for the drawing's own and then opens it."""
    return f"{public_url}/d/?{DrawingKey(date, track_id, index)}"
