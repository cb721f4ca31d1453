"""A day's published files, made when they are first asked for."""

import datetime as dt
import os
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import NotModifiedResponse
from starlette.types import Receive, Scope, Send

from installation.archive.folder import Archive
from installation.export import day_files
from installation.web import asking
from installation.web.wall import Wall
from installation.web.workshop import Workshop


class Downloads:
    def __init__(self, wall: Wall, archive: Archive, workshop: Workshop) -> None:
        self._wall, self._archive, self._workshop = wall, archive, workshop

    async def file(self, request: Request) -> Response:
        date, name = asking.date_in_path(request), request.path_params["name"]
        bench = self._workshop.films if name == day_files.FILM else self._workshop.downloads
        while True:
            path = await run_in_threadpool(day_files.fresh, self._archive, date, name)
            path = path or await bench.do(day_files.make, self._archive, self._wall.site, date, name)
            with suppress(FileNotFoundError):  # a curator has withdrawn something this instant
                return OpenedFile(path, date)


class OpenedFile(FileResponse):
    """Holds the file open from the start, so that its length stays true if a newer one replaces it meanwhile."""

    def __init__(self, path: Path, date: dt.date) -> None:
        self._file = path.open("rb")
        super().__init__(
            f"/dev/fd/{self._file.fileno()}",
            headers={"Cache-Control": "no-cache"},  # a withdrawal reaches browsers and proxies too
            filename=f"{date}-{path.name}",
            content_disposition_type="inline",
            stat_result=os.fstat(self._file.fileno()),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            if Headers(scope=scope).get("if-none-match") == self.headers["etag"]:
                await NotModifiedResponse(self.headers)(scope, receive, send)
            else:
                await super().__call__(scope, receive, send)
