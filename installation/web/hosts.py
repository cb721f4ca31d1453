"""The names under which the page answers.

Any web site can point its own name at this machine, and then read the page through a visitor's browser as if it were
its own (DNS rebinding). Such a request still carries that site's name, so a name must be known. An address cannot be
borrowed in this way, and so every address will do.
"""

import ipaddress
import socket
from contextlib import suppress

from starlette.responses import HTMLResponse, Response

from installation.config import WebSettings
from installation.values import host_name
from installation.web.markup import template


def is_ours(host: str, web: WebSettings) -> bool:
    """`host` is a request's Host header. Its port is of no account, since tunnels and proxies change that."""
    with suppress(ValueError):
        name, machine = host_name(host), socket.gethostname().lower()
        if name in ("localhost", machine, f"{machine}.local", web.host.lower(), *web.names):
            return True
        ipaddress.ip_address(name)
        return True
    return False


def refusal() -> Response:
    """Not one of our pages, which would give away the title and the day's colours."""
    return HTMLResponse(template("unknown-host"), 403)
