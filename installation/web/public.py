"""The public pages on the live server, and the days' files, which are made when they are first asked for."""

import datetime as dt
import os
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import NotModifiedResponse
from starlette.types import Receive, Scope, Send

from installation.archive.folder import Archive
from installation.export import day_files
from installation.pages.public import PublicPages
from installation.pages.templating import Page
from installation.web.job_queues import JobQueues
from installation.web.wall import Wall


class PublicRoutes:
    def __init__(self, wall: Wall, archive: Archive, queues: JobQueues) -> None:
        self._wall, self._archive, self._queues = wall, archive, queues

    def routes(self) -> list[Route]:
        pages = {"/calendar": self._calendar, "/calendar/{year:number}": self._calendar, "/day/{date:date}": self._day}
        return [
            Route("/", self._home),
            *(Route(path + slash, endpoint) for path, endpoint in pages.items() for slash in ("", "/")),
            Route("/day/{date:date}/{name}", self._file),
        ]

    def respond(self, request: Request, page: Page, status: int = 200) -> Response:
        return HTMLResponse(page.html(self._wall.site.web, request.scope["path"][1:]), status)

    @property
    def _pages(self) -> PublicPages:
        return PublicPages(self._wall.site, self._archive, self._wall.style)

    def _home(self, request: Request) -> Response:
        return self.respond(request, self._pages.home(_page_number(request)))

    def _day(self, request: Request) -> Response:
        if (date := request.path_params["date"]) == self._wall.style.date:
            return RedirectResponse("../" * (request.scope["path"].count("/") - 1))
        return self.respond(request, self._pages.day(date, _page_number(request)))

    def _calendar(self, request: Request) -> Response:
        return self.respond(request, self._pages.calendar(request.path_params.get("year", self._wall.style.date.year)))

    async def _file(self, request: Request) -> Response:
        date, name = request.path_params["date"], request.path_params["name"]
        queue = self._queues.films if name == day_files.FILM else self._queues.downloads
        while True:
            path = await run_in_threadpool(day_files.fresh, self._archive, date, name)
            path = path or await queue.run(day_files.make, self._archive, self._wall.site, date, name)
            with suppress(FileNotFoundError):  # a curator has withdrawn something this instant
                return OpenedFile(path, date)


def _page_number(request: Request) -> int:
    """A link that was mangled on its way leads to the first page."""
    with suppress(KeyError, ValueError):
        return max(int(request.query_params["page"]), 1)
    return 1


class OpenedFile(FileResponse):
    """Holds the file open from the start, so that its length stays true if a newer one replaces it meanwhile."""

    def __init__(self, path: Path, date: dt.date) -> None:
        self._file = path.open("rb")
        super().__init__(
            f"/dev/fd/{self._file.fileno()}",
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
