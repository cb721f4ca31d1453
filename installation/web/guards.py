"""What keeps other web sites from using the pages: the names under which they answer, and headers for the browser.

Any web site can point its own name at this machine, and then read the page through a visitor's browser as if it were
its own (DNS rebinding). Such a request still carries that site's name, so a name must be known. An address cannot be
borrowed in this way, and so every address will do.
"""

import ipaddress
import socket
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from installation.config import WebSettings
from installation.pages.templating import environment
from installation.values import host_name
from installation.web.wall import Wall

HEADERS = {
    # Colours travel in style attributes; scripts come only from our own files.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # so that a withdrawal reaches browsers and proxies too
}


def guarded(app: ASGIApp, wall: Wall) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if "etag" not in headers:  # all but files, and so the camera's pictures
                    headers["Cache-Control"] = "no-store"
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        host = Headers(scope=scope).get("host", "localhost")  # only programs that speak HTTP/1.0 name none
        answer = app if _is_ours(host, wall.site.web) else _refusal()
        await answer(scope, receive, send_with_headers)

    return guard


def _is_ours(host: str, web: WebSettings) -> bool:
    """`host` is a request's Host header. Its port is of no account, since tunnels and proxies change that."""
    with suppress(ValueError):
        name, machine = host_name(host), socket.gethostname().lower()
        if name in ("localhost", machine, f"{machine}.local", web.host.lower(), *web.names):
            return True
        if web.public_url and name == host_name(web.public_url):
            return True
        ipaddress.ip_address(name)
        return True
    return False


def _refusal() -> HTMLResponse:
    """Not one of our pages, which would give away the title and the day's colours."""
    return HTMLResponse(environment().get_template("unknown-host.html").render(), 403)
