"""Every address that the server answers, and how it answers when something is wrong."""

import logging
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from installation.archive.folder import Archive, NoSuchDay, NotSavedYet
from installation.errors import Problem
from installation.export.day_files import NotPublished
from installation.pages.links import Links
from installation.pages.templating import WEB, Page
from installation.web.console.api import console_routes
from installation.web.editing import ChangedMeanwhile
from installation.web.guards import guarded
from installation.web.job_queues import JobQueues
from installation.web.live import LivePicture
from installation.web.public import PublicRoutes
from installation.web.secret import HEADER, Secret
from installation.web.wall import Wall

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 100_000  # a palette of 200 colours takes 3,000


def build_app(wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, queues: JobQueues) -> ASGIApp:
    public = PublicRoutes(wall, archive, secret, queues)

    def console_page(_: Request) -> Response:
        return HTMLResponse(Page("console/page", "console", wall.style).html(wall.site, "en", Links("console")))

    def health(request: Request) -> Response:
        """Everyone gets the figures and the faults' codes. The secret adds their details, which may name paths."""
        if private := HEADER in request.headers:
            secret.require(request)
        report = wall.health(private)
        return JSONResponse(report, 200 if report["well"] else 503)

    routes = [
        Route("/live.jpg", LivePicture(wall).answer),
        Route("/health", health),
        *public.routes(),
        Mount("/static", StaticFiles(directory=WEB / "static")),
        Route("/console", console_page),
        Route("/console/", lambda _: RedirectResponse("../console")),
        *console_routes(wall, archive, site_file, secret, queues.console),
    ]

    def refuse(request: Request, error: Exception) -> Response:
        in_console = request.scope["path"].startswith("/api/")
        refusal = _refusal(error, in_console)
        if in_console:
            return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
        response = public.respond(request, public.pages.error(refusal.status_code))
        response.headers.update(refusal.headers or {})
        return response

    kinds = HTTPException, Problem, OSError, ClientDisconnect, Exception
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, refuse), max_body_size=MAX_BODY_BYTES)
    app.router.redirect_slashes = False  # behind a proxy we do not know our own address
    return guarded(app, wall)


def _refusal(error: Exception, in_console: bool) -> HTTPException:
    """Only the console hears a Problem's own words, since they name paths."""
    match error:
        case HTTPException():
            return error
        case ClientDisconnect():
            return HTTPException(400)
        case NotSavedYet():
            return HTTPException(404, str(error))
        case NoSuchDay():
            return HTTPException(404, "The wall has no record of that day.")
        case NotPublished():
            return HTTPException(404)
        case ChangedMeanwhile():
            return HTTPException(409, str(error))
        case Problem() if in_console:
            return HTTPException(422, str(error))
        case OSError() if in_console:
            return HTTPException(507, f"Cannot use {error.filename or 'the disk'}: {error.strerror}.")
    traceback = None if isinstance(error, Problem) else error
    log.warning("The web page could not answer a request: %s", error, exc_info=traceback)
    return HTTPException(503, "The wall cannot do that at the moment. Try again later.")
