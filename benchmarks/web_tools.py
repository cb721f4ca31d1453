"""What the web page is measured and tested with: stored days, a wall in a process of its own, and a plain client."""

import datetime as dt
import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from installation.archive.changes import Changes
from installation.archive.folder import Archive
from installation.archive.writer import Writer
from installation.model import Day, Step, Track

PATIENCE = 180  # seconds, for a machine that is busy with other things


def store_day(archive: Archive, day: Day) -> None:
    changes = Changes([(None, day.style)], day.floor)
    changes.add([Step(0, settled=tuple(day.tracks))], day.verdicts.values())
    archive.day_folder(day.style.date).mkdir(parents=True)
    with Writer(archive.store_path(day.style.date)) as writer:
        writer.write(changes, finished=True)


def starting_at(tracks: Sequence[Track], start: dt.datetime) -> list[Track]:
    shift = start.timestamp() - min(track.t[0] for track in tracks)
    return [replace(track, t=track.t + shift) for track in tracks]


def until(condition: Callable[[], Any]) -> Any:
    """Wait for `condition` to give something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


@dataclass(frozen=True)
class Answer:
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

    def get(self, path: str, headers: Mapping[str, str] | None = None) -> Answer:
        return self.send("GET", path, headers=headers)

    def send(self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None) -> Answer:
        usual = {"Content-Type": "application/json"} | ({"X-Console-Secret": self.secret} if self.secret else {})
        payload = body if isinstance(body, bytes | None) else json.dumps(body)
        with closing(self.connect()) as connection:
            connection.request(method, path, payload, usual | dict(headers or {}))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())


@dataclass(frozen=True)
class RunningWall:
    process: subprocess.Popen[bytes]
    address: str
    printed: str


@contextmanager
def running_wall(folder: Path, *arguments: object) -> Iterator[RunningWall]:
    """`leave-a-trace run` on a free port, with what it prints in `folder`/printed.txt."""
    command = [sys.executable, "-u", "-m", "installation", "run", "--headless", "--port", "0", *map(str, arguments)]
    printed = folder / "printed.txt"
    with (
        printed.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, cwd=Path(__file__).parents[1]) as process,
    ):
        try:
            until(lambda: "Console:" in printed.read_text() or process.poll() is not None)
            address = re.search(r"Web page: (\S+)", printed.read_text())
            assert address, printed.read_text()
            until(lambda: Client(address[1]).get("/live.jpg").status == 200)
            yield RunningWall(process, address[1], printed.read_text())
        finally:
            process.terminate()
