"""The web server, on a thread of the wall's process."""

import asyncio
import errno
import logging
import socket
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Self, cast

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from installation import clock
from installation.archive.folder import Archive
from installation.config import reachable
from installation.errors import Problem
from installation.web.app import build_app
from installation.web.job_queues import JobQueues
from installation.web.secret import Secret
from installation.web.wall import Wall

log = logging.getLogger(__name__)

STOP_SECONDS = 0.4  # the wall has two seconds to leave, and saving comes first
MAX_CONNECTIONS = 256  # a download takes three descriptors, and the usual limit is 1024


class BoundedConnection(H11Protocol):
    """Stalled connections must never use up the file descriptors that the archive needs. So at the limit, a newcomer
    takes the place of whoever has been silent longest."""

    last_heard = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        if len(self.connections) >= MAX_CONNECTIONS:
            quietest = min(cast(set[BoundedConnection], self.connections), key=lambda other: other.last_heard)
            self.connections.discard(quietest)
            quietest.transport.abort()
        self.last_heard = clock.steady()
        super().connection_made(transport)

    def data_received(self, data: bytes) -> None:
        self.last_heard = clock.steady()
        super().data_received(data)

    def resume_writing(self) -> None:
        self.last_heard = clock.steady()
        super().resume_writing()


class _TickingServer(uvicorn.Server):
    """uvicorn's own `callback_notify` goes by the system clock, and would fall silent when that is stepped back."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.ticked = clock.steady()

    async def on_tick(self, counter: int) -> bool:
        self.ticked = clock.steady()
        return await super().on_tick(counter)


class WebServer:
    """Takes its port when made, and serves inside a `with` block. `port` overrides the site's; 0 picks a free one."""

    def __init__(self, wall: Wall, archive_folder: Path, site_file: Path | None, port: int | None = None) -> None:
        self.secret = Secret(wall, site_file)
        self._socket = _listen(wall.site.web.host, port, wall.site.web.port)
        self._queues = JobQueues()
        config = uvicorn.Config(
            build_app(wall, Archive(archive_folder), site_file, self.secret, self._queues),
            loop="asyncio",
            http=BoundedConnection,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level=logging.CRITICAL,  # a stranger's bad request is no fault of the wall's
            access_log=False,
            server_header=False,
            proxy_headers=False,
        )
        self._server = _TickingServer(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), name="web", daemon=True)
        host, self.port = self._socket.getsockname()[:2]
        self._host = host = reachable(host)
        self.address = f"http://[{host}]:{self.port}/" if ":" in host else f"http://{host}:{self.port}/"

    @property
    def greeting(self) -> str:
        """What `run` prints."""
        return f"Web page: {self.address}\nConsole:  {self.address}console ({self.secret.whereabouts})"

    @property
    def progress(self) -> float:
        """When the server last turned, by `clock.steady`, for the watchdog."""
        return self._server.ticked

    def warm_up(self) -> None:
        """Ask for the front page in the background, so that no visitor waits while its libraries and templates load."""

        def ask() -> None:
            with suppress(OSError, HTTPException), closing(HTTPConnection(self._host, self.port)) as connection:
                connection.request("GET", "/")
                connection.getresponse().read()

        threading.Thread(target=ask, name="warm-up", daemon=True).start()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = self._server.force_exit = True
        self._queues.close()
        self._thread.join(STOP_SECONDS)


def _listen(host: str, chosen: int | None, usual: int) -> socket.socket:
    port = usual if chosen is None else chosen
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) != errno.EADDRINUSE:
            raise Problem(f"Cannot serve the web page at {host}, port {port}. Check [web] and --port.") from None
    if chosen is not None:
        raise Problem(f"Port {port} is in use by another program. Choose another with --port, or 0 for a free one.")
    log.warning("Port %d is in use by another program, so the web page is on a free one.", port)
    return _listen(host, 0, usual)
