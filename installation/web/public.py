"""The public pages on the live server, and the days' files, which are made when they are first asked for."""

import asyncio
import datetime as dt
import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import NotModifiedResponse
from starlette.types import Receive, Scope, Send

from installation import clock
from installation.archive.folder import Archive, NoSuchDay
from installation.errors import Problem
from installation.export import day_files
from installation.pages import languages
from installation.pages.links import DrawingKey, Links
from installation.pages.public import PublicPages
from installation.pages.templating import Page, logo_name
from installation.web.job_queues import JobQueues
from installation.web.secret import Secret
from installation.web.wall import Wall

KEEPSAKES = (day_files.STILL, day_files.WHOLE, "picture.svg")  # whoever asks for today's wants their own walk in it


class PublicRoutes:
    def __init__(self, wall: Wall, archive: Archive, secret: Secret, queues: JobQueues) -> None:
        self._wall, self._archive, self._secret, self._queues = wall, archive, secret, queues
        self._renewing = asyncio.Lock()
        self._renewed = dict.fromkeys(KEEPSAKES, -math.inf)  # when the making of each last began

    def routes(self) -> list[Route]:
        pages: dict[str, Callable[[Request], Response]] = {
            "/calendar": self._calendar,
            "/calendar/{year:number}": self._calendar,
            "/day/{date:date}": self._day,
            "/d": self._redirect_code,
            "/d/{key}": self._drawing,
            **{f"/{name}": partial(self._plain, name) for name in ("about", "imprint", "sign")},
        }
        return [
            Route("/", self._today),
            *(Route(path + slash, endpoint) for path, endpoint in pages.items() for slash in ("", "/")),
            Route("/day/{date:date}/{name}", self._file),
            Route("/logo.{suffix}", self._logo),
        ]

    @property
    def pages(self) -> PublicPages:
        return PublicPages(self._wall.site, self._archive, self._wall.style)

    def respond(self, request: Request, page: Page) -> Response:
        site, links = self._wall.site, _links(request)
        language = links.language or languages.chosen(request.headers.get("accept-language", ""), site.web.language)
        headers = {"Content-Language": language, "Vary": "Accept-Language"}
        return HTMLResponse(page.html(site, language, links), page.status, headers)

    def _today(self, request: Request) -> Response:
        return self.respond(request, self.pages.live(self._wall.state, _page_number(request)))

    def _day(self, request: Request) -> Response:
        pages, date = self.pages, request.path_params["date"]
        if date == pages.today.date:
            return RedirectResponse(_links(request).page(""))
        return self.respond(request, pages.day(pages.overview(date), _page_number(request)))

    def _calendar(self, request: Request) -> Response:
        return self.respond(request, self.pages.calendar(request.path_params.get("year", self._wall.style.date.year)))

    def _plain(self, name: str, request: Request) -> Response:
        if name == "imprint" and not self._wall.site.web.imprint:
            raise HTTPException(404)
        return self.respond(request, self.pages.plain(name))

    def _redirect_code(self, request: Request) -> Response:
        if key := DrawingKey.parse(request.scope["query_string"].decode("latin-1")):
            return RedirectResponse(_links(request).page(f"d/{key}/"))
        return self.respond(request, self.pages.error(404, "drawing"))

    def _drawing(self, request: Request) -> Response:
        key = DrawingKey.parse(request.path_params["key"])
        page = self._find_drawing(key)
        if page.status == 404 and key and key.date == self._wall.style.date:
            self._wall.flush()  # the code shows a moment before the archive has the drawing
            page = self._find_drawing(key)
        return self.respond(request, page)

    def _find_drawing(self, key: DrawingKey | None) -> Page:
        with suppress(NoSuchDay):
            if key:
                overview = self.pages.overview(key.date)
                return self.pages.drawing(overview, overview.figure(key.track_id, key.place))
        return self.pages.error(404, "drawing")

    def _logo(self, request: Request) -> Response:
        web = self._wall.site.web
        if not web.logo or request.scope["path"][1:] != logo_name(web):
            raise HTTPException(404)
        if not web.logo.is_file():
            raise Problem(f"There is no file {web.logo}. Check web.logo.")
        return FileResponse(web.logo, stat_result=web.logo.stat())

    async def _file(self, request: Request) -> Response:
        date, name, site = request.path_params["date"], request.path_params["name"], self._wall.site
        if date > self._wall.style.date:
            raise HTTPException(404)
        if day_files.TIMED.fullmatch(name) and not site.web.downloads:
            self._secret.require(request)
        if date == self._wall.style.date and name in KEEPSAKES:
            await self._renew(date, name)
        queue = self._queues.films if name == day_files.FILM else self._queues.downloads
        while True:
            path = await run_in_threadpool(day_files.fresh, self._archive, site, date, name)
            path = path or await queue.run(day_files.make, self._archive, site, date, name)
            with suppress(FileNotFoundError):  # a curator has withdrawn something this instant
                return OpenedFile(path, date)

    async def _renew(self, date: dt.date, name: str) -> None:
        """Bring one of today's pictures up to this moment. All who are waiting when one is begun share that one."""
        asked = clock.steady()
        async with self._renewing:
            if self._renewed[name] <= asked:
                begun = clock.steady()
                await run_in_threadpool(self._wall.flush)
                await self._queues.downloads.run(day_files.make, self._archive, self._wall.site, date, name, True)
                self._renewed[name] = begun


def _links(request: Request) -> Links:
    asked = request.query_params.get("lang")
    return Links(request.scope["path"][1:], language=asked if asked in languages.LANGUAGES else None)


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
