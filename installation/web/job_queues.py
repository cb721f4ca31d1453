"""Queues for work that would hold up the wall: reading a whole day, drawing it, encoding it."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from installation.jobs.worker import Worker

LINGER_SECONDS = 30  # someone who is browsing does not wait for a new process at every page

R = TypeVar("R")


class JobQueue:
    """Jobs for one child process. It turns newcomers away once `places` are taken."""

    def __init__(self, places: int) -> None:
        self._free = places
        self.worker = Worker(linger=LINGER_SECONDS)

    async def run(self, job: Callable[..., R], *arguments: Any) -> R:
        if not self._free:
            raise HTTPException(503, "The wall is busy making pictures. Try again in a minute.", {"Retry-After": "60"})
        self._free -= 1
        try:
            return await asyncio.wrap_future(self.worker.submit(job, *arguments))
        finally:
            self._free += 1


class JobQueues:
    """A film never holds up a gallery, and the public never holds up a curator."""

    def __init__(self) -> None:
        self.films, self.downloads, self.console = JobQueue(4), JobQueue(100), JobQueue(20)

    def close(self) -> None:
        for queue in (self.films, self.downloads, self.console):
            queue.worker.close()
