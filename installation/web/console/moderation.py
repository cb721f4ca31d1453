"""A curator's decisions: what waits for approval, withdrawing spans of time, and clearing the wall."""

import datetime as dt
from typing import Annotated, Any

from pydantic import Field

from installation.archive.folder import Archive
from installation.archive.lookup import typed_span
from installation.tomlfile import Table
from installation.web.console.tracks import TrackQuery, find_tracks, find_waiting
from installation.web.job_queues import JobQueue
from installation.web.wall import Wall

Time = Annotated[float, Field(gt=-1e11, lt=1e11)]


class Wipe(Table):
    t: Time


class BeforeWipe(Wipe):
    minutes: int = Field(ge=1, le=1500)


class TypedSpan(Table):
    start: str
    end: str | None = None


class KnownSpan(Table):
    span: tuple[Time, Time]


class Moderator:
    def __init__(self, wall: Wall, archive: Archive, queue: JobQueue) -> None:
        self._wall, self._archive, self._queue = wall, archive, queue

    async def tracks(self, date: dt.date, search: TrackQuery) -> dict[str, Any]:
        found = await self._queue.run(find_tracks, self._archive, self._wall.site, date, search)
        return {**found, **self._latest_wipe()}

    async def waiting(self) -> dict[str, Any]:
        return await self._queue.run(find_waiting, self._archive, self._wall.site, self._wall.style.date)

    def withdraw_span(self, date: dt.date, typed: TypedSpan) -> int:
        self._wall.flush()
        span = typed_span(self._archive, date, typed.start, typed.end, self._wall.site.calendar)
        return self._archive.withdraw_span(date, span)

    def undo_span(self, date: dt.date, known: KnownSpan) -> None:
        self._archive.undo_span(date, known.span)

    def clear(self) -> dict[str, Any]:
        self._wall.flush()
        self._archive.clear(self._wall.style.date)
        return self._latest_wipe()

    def undo_clear(self, wipe: Wipe) -> dict[str, Any]:
        """The wipe is named, so that two consoles that both undo it do not reach an earlier one."""
        self._archive.undo_clear(self._wall.style.date, wipe.t)
        return self._latest_wipe()

    def withdraw_before_wipe(self, asked: BeforeWipe) -> int:
        return self._archive.withdraw_span(self._wall.style.date, (asked.t - 60 * asked.minutes, asked.t))

    def _latest_wipe(self) -> dict[str, Any]:
        return {"wipe": max(self._archive.moderation(self._wall.style.date).clears, default=None)}
