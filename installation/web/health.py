"""`/health`. Everyone gets the figures and the faults' codes; the secret adds their details, which may name paths."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from installation.web.secret import HEADER, Secret
from installation.web.wall import Wall


def health(request: Request, wall: Wall, secret: Secret) -> Response:
    if private := HEADER in request.headers:
        secret.require(request)
    report = wall.health(private)
    return JSONResponse(report, 200 if report["well"] else 503)
