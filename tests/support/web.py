"""What the web page is measured and tested with: stored days, and a plain client."""

import datetime as dt
import http.client
import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from installation.archive.contents import Contents
from installation.archive.folder import Archive
from installation.archive.writer import write_whole
from installation.model import Day, Step, Track

PATIENCE = 120  # seconds, for a machine that is busy with other things


def store_day(archive: Archive, day: Day) -> None:
    contents = Contents()
    contents.show(day.style, day.floor)
    contents.add([(Step(0, settled=tuple(day.tracks)), list(day.verdicts.values()), None)])
    archive.day_folder(day.style.date).mkdir(parents=True)
    write_whole(archive.store_path(day.style.date), contents)


def starting_at(tracks: Sequence[Track], start: dt.datetime) -> list[Track]:
    shift = start.timestamp() - min(track.t[0] for track in tracks)
    return [replace(track, t=track.t + shift) for track in tracks]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Client:
    """Sends paths just as they are spelt, which a browser would tidy first."""

    address: str
    secret: str | None = None

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=PATIENCE)

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Reply:
        return self.send("GET", path, headers=headers)

    def send(self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Reply:
        usual = {"Content-Type": "application/json"} | ({"X-Console-Secret": self.secret} if self.secret else {})
        payload = body if isinstance(body, bytes | None) else json.dumps(body)
        with closing(self.connect()) as connection:
            connection.request(method, path, payload, usual | dict(headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
