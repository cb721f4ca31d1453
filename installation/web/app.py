"""Every address that the server answers, and how it answers when something is wrong."""

import logging
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from installation.archive.folder import Archive, NoSuchDay
from installation.errors import Problem
from installation.export.day_files import NotPublished
from installation.web import hosts
from installation.web.calendar_page import calendar_page
from installation.web.console.api import Console
from installation.web.day_page import DayPages
from installation.web.downloads import Downloads
from installation.web.editing import ChangedMeanwhile
from installation.web.health import health
from installation.web.live import LivePicture
from installation.web.markup import page, static_file
from installation.web.secret import Secret
from installation.web.wall import Wall
from installation.web.workshop import Workshop

log = logging.getLogger(__name__)

GUARDS = {
    # Colours travel in style attributes; scripts come only from our own files.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def build_app(wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, workshop: Workshop) -> ASGIApp:
    days = DayPages(wall, archive)
    routes = [
        Route("/live.jpg", LivePicture(wall).answer),
        Route("/", days.today),
        Route("/health", lambda request: health(request, wall, secret, [archive.folder, site_file])),
        Route("/calendar", lambda request: calendar_page(request, wall, archive)),
        Route("/calendar/{year}", lambda request: calendar_page(request, wall, archive)),
        Route("/day/{date}", days.past),
        Route("/day/{date}/{name}", Downloads(wall, archive, workshop).file),
        Route("/static/{name:path}", static_file),
        Route("/console", lambda request: page("console", request, wall, "Console", wall.style)),
        *Console(wall, archive, site_file, secret, workshop.console).routes(),
    ]

    def refuse(request: Request, error: Exception) -> Response:
        in_console = request.scope["path"].startswith("/api/")
        refusal = _refusal(error, in_console)
        if in_console:
            return JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)
        heading = "No trace of that" if refusal.status_code < 500 else "Not just now"
        response = page("error", request, wall, heading, wall.style, message=refusal.detail)
        return Response(response.body, refusal.status_code, refusal.headers, response.media_type)

    kinds = HTTPException, Problem, OSError, ClientDisconnect, Exception
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, refuse))
    app.router.redirect_slashes = False  # behind a proxy we do not know our own address
    return _guarded(app, wall)


def _refusal(error: Exception, in_console: bool) -> HTTPException:
    """Only the console hears a Problem's own words, since they name paths."""
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return HTTPException(404, "There is no page at this address.")
        case HTTPException():
            return error
        case ClientDisconnect():
            return HTTPException(400)
        case NoSuchDay():
            return HTTPException(404, "The wall has no record of that day.")
        case NotPublished():
            return HTTPException(404, "That is not among the day's pictures and downloads.")
        case ChangedMeanwhile():
            return HTTPException(409, str(error))
        case Problem() if in_console:
            return HTTPException(422, str(error))
        case OSError() if in_console:
            return HTTPException(507, f"Cannot use {error.filename or 'the disk'}: {error.strerror}.")
    log.warning(
        "The web page could not answer a request: %s", error, exc_info=None if isinstance(error, Problem) else error
    )
    return HTTPException(503, "The wall cannot do that at the moment. Try again later.")


def _guarded(app: ASGIApp, wall: Wall) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in GUARDS.items():
                    headers.setdefault(name, value)
            await send(message)

        host = Headers(scope=scope).get("host", "localhost")  # only programs that speak HTTP/1.0 name none
        answer = app if hosts.is_ours(host, wall.site.web) else hosts.refusal()
        await answer(scope, receive, send_guarded)

    return guarded
