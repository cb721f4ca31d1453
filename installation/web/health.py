"""The wall's health for everyone: the same figures and faults, without the paths and addresses that they name."""

import re
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from installation.web.secret import HEADER, Secret
from installation.web.wall import Wall

HIDDEN = "\N{HORIZONTAL ELLIPSIS}"
_ADDRESS = r"\w+://\S*[^\s.,:;)'\"]"
# A folder's name may hold spaces, so a path runs to its last slash before any punctuation, and on to the next space.
_PATH = r"(?:(?<![\w/])[~.]*/|[A-Za-z]:\\|[\w.-]+/(?=[^\s/]*[/.]\w))(?:[^:;,'\"]*[/\\])?[^\s:;,'\"]*[^\s.:;,'\")]"


def health(request: Request, wall: Wall, secret: Secret, paths: list[Path | None]) -> Response:
    figures = wall.health()
    if HEADER in request.headers:
        secret.require(request)
    else:
        files = [path.absolute() for path in paths if path]
        figures = discreet(figures, [*files, *(path.parent for path in files), wall.site.camera.source])
    return JSONResponse(figures, 200 if figures["well"] else 503)


def discreet(value: Any, private: list[Path | str]) -> Any:
    """`value` with every text in it cleaned. What is known to be `private` goes however it is spelt."""
    if isinstance(value, dict):
        return {key: discreet(item, private) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [discreet(item, private) for item in value]
    if not isinstance(value, str):
        return value
    for name in sorted((str(name) for name in private if "/" in str(name)[1:]), key=len, reverse=True):
        value = value.replace(name, "/private")
    return re.sub(f"{_ADDRESS}|{_PATH}", HIDDEN, value)
