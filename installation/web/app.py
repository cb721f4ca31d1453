"""Every address that the server answers."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from installation.web.live import LivePicture
from installation.web.secret import Secret
from installation.web.wall import Wall


def build_app(wall: Wall, archive_folder: Path, site_file: Path | None, secret: Secret) -> Starlette:
    live = LivePicture(wall)

    async def picture(request: Request) -> Response:
        if not (jpeg := await live.jpeg()):
            raise HTTPException(503, "The wall has no picture just now.")
        return Response(jpeg, media_type="image/jpeg")

    def health(request: Request) -> Response:
        figures = wall.health()
        return JSONResponse(figures, 200 if figures["well"] else 503)

    def today(request: Request) -> Response:
        return HTMLResponse('<!doctype html><img src="live.jpg" alt="The wall now">')

    return Starlette(routes=[Route("/", today), Route("/live.jpg", picture), Route("/health", health)])
