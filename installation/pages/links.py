"""Addresses: the link that a visitor takes home, and the links between pages."""

import datetime as dt
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import urlencode

from installation.values import Language


class DrawingKey(NamedTuple):
    """Names one drawing in an address. It holds no time of day."""

    date: dt.date
    track_id: int
    place: int = 0  # among the track's drawings

    def __str__(self) -> str:
        return f"{self.date:%Y%m%d}-{self.track_id}" + (f"-{self.place}" if self.place else "")

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """What follows the key is ignored, since apps add parameters of their own to a shared link."""
        if match := re.match(r"([0-9]{8})-([0-9]{1,15})(?:-([0-9]{1,4}))?(?![\w-])", text):
            with suppress(ValueError):
                return cls(dt.date.fromisoformat(match[1]), int(match[2]), int(match[3] or 0))
        return None


def drawing_link(public_url: str, date: dt.date, track_id: int, index: int) -> str:
    """For the QR code. A static host gets the drawing's page only some moments after the code shows, so the link
    leads to a page that is always there, which waits for the drawing's own and then opens it."""
    return f"{public_url}/d/?{DrawingKey(date, track_id, index)}"


@dataclass(frozen=True)
class Links:
    """Links from the page at `path`. They are relative, so that the site may lie in any folder of its host.

    Every page is a folder. A static site keeps its own language in that folder's index.html, and the others beside it,
    as in index.de.html. The live server takes ?lang=de instead.
    """

    path: str
    static: bool = False
    language: Language | None = None  # if it is to be kept from page to page

    def file(self, path: str) -> str:
        return "../" * self.path.count("/") + path or "./"

    def page(self, path: str, **query: object) -> str:
        if self.language and self.static:
            path += index_name(self.language)
        elif self.language:
            query["lang"] = self.language
        return self.file(path) + (f"?{urlencode(query)}" if query else "")


def index_name(language: Language | None) -> str:
    return f"index.{language}.html" if language else "index.html"
