"""A bound on open connections, so that stalled ones never use up the file descriptors that the archive needs."""

import asyncio
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from installation import clock

MAX_CONNECTIONS = 256  # a download takes three descriptors, and the usual limit is 1024


class BoundedConnection(H11Protocol):
    """When the house is full, a newcomer takes the place of whoever has been silent longest."""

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
