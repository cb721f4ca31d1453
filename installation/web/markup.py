"""HTML from templates, in which every value is text unless it is already `Html`."""

import html
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from string import Template

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from installation.files import shipped
from installation.model import DayStyle
from installation.scene import colour
from installation.web.wall import Wall

TYPES = {".css": "text/css", ".js": "text/javascript"}
READABLE = 7.0  # WCAG's best grade for small text; a background of middle tone allows less


class Html(str):
    """Markup that we built ourselves."""


def fill(template: str, /, **values: object) -> Html:
    escaped = {name: value if isinstance(value, Html) else html.escape(str(value)) for name, value in values.items()}
    return Html(Template(template).substitute(escaped))


def joined(parts: Iterable[Html]) -> Html:
    return Html("\n".join(parts))


@cache
def template(name: str) -> str:
    return (shipped("assets") / "web" / "templates" / f"{name}.html").read_text(encoding="utf-8")


@cache
def _static_files() -> dict[str, bytes]:
    folder = shipped("assets") / "web" / "static"
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.suffix in TYPES
    }


async def static_file(request: Request) -> Response:
    """From memory, so no request ever names a file on the disk."""
    name = request.path_params["name"]
    if name not in _static_files():
        raise HTTPException(404)
    return Response(_static_files()[name], headers={"Cache-Control": "max-age=60"}, media_type=TYPES[Path(name).suffix])


def page(name: str, request: Request, wall: Wall, heading: str, style: DayStyle, /, **values: object) -> HTMLResponse:
    """The template `name` in the colours of `style`. Links are relative, so a proxy may put the site in a folder."""
    path, title = request.scope["path"], wall.site.web.title
    root = "../" * (path.count("/") - 1) or "./"
    body = fill(template(name), root=root, heading=heading, **values)
    masthead = fill(template("console-masthead" if name == "console" else "masthead"), root=root, title=title)
    here = f'href="{root}{path[1:].partition("/")[0]}"'
    return HTMLResponse(
        fill(
            template("frame"),
            root=root,
            title=f"{heading} \N{MIDDLE DOT} {title}",
            masthead=Html(masthead.replace(f"<a {here}", f'<a aria-current="page" {here}')),
            body=body,
            colours=_colours(style.background, style.ink, style.highlight),
            background=style.background,
            icon_ground=style.background[1:],
            icon_ink=style.ink[1:],
        )
    )


@lru_cache(maxsize=64)
def _colours(background: str, ink: str, highlight: str) -> str:
    dark = colour.is_dark(background)
    towards = colour.WHITE if dark else colour.BLACK
    text = colour.shade(ink, towards, lambda shade: colour.contrast(shade, background) >= READABLE)
    scheme = "dark" if dark else "light"
    return f"--ground:{background};--ink:{ink};--highlight:{highlight};--text:{text};color-scheme:{scheme}"
