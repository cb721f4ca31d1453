"""Child processes for work that would hold up the wall: reading a whole day, drawing it, encoding it."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from installation.jobs.worker import Worker

LINGER_SECONDS = 30  # someone who is browsing does not wait for a new process at every page

R = TypeVar("R")


class Bench:
    """One queue of jobs, which turns newcomers away once `places` are taken."""

    def __init__(self, places: int) -> None:
        self._free = places
        self.worker = Worker(linger=LINGER_SECONDS)

    async def do(self, job: Callable[..., R], *arguments: Any) -> R:
        if not self._free:
            raise HTTPException(503, "The wall is busy making pictures. Try again in a minute.", {"Retry-After": "60"})
        self._free -= 1
        try:
            return await asyncio.wrap_future(self.worker.submit(job, *arguments))
        finally:
            self._free += 1


class Workshop:
    """A film never holds up a gallery, and the public never holds up a curator."""

    def __init__(self) -> None:
        self.films, self.downloads, self.console = Bench(4), Bench(100), Bench(20)

    def close(self) -> None:
        for bench in (self.films, self.downloads, self.console):
            bench.worker.close()
