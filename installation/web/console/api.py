"""The console's requests. None of them is answered without the secret."""

import datetime as dt
import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from installation.archive.folder import Archive
from installation.files import shipped
from installation.scene.palettes import read_palettes
from installation.tomlfile import Table
from installation.web.console import week
from installation.web.console.cameras import CameraList, DeviceEdit, NewCamera, Which
from installation.web.console.floor import FloorDraft, FloorEdit, FloorTools, Marked
from installation.web.console.palettes import NewPalette, PaletteEdit, Palettes, PaletteVersion
from installation.web.console.plan import AreaEdit, FloorPlan
from installation.web.console.settings import Settings, SiteEdit
from installation.web.console.tracks import Search, find_tracks
from installation.web.job_queues import JobQueue
from installation.web.secret import Secret
from installation.web.validation import validated
from installation.web.wall import Wall


class Console:
    def __init__(self, wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, queue: JobQueue) -> None:
        self._wall, self._archive, self._secret, self._queue = wall, archive, secret, queue
        self._settings = Settings(wall, site_file)
        self._palettes = Palettes(wall, self._settings)
        self._cameras = CameraList(wall, self._settings, site_file)

    def routes(self) -> list[Route]:
        settings, palettes, cameras, route = self._settings, self._palettes, self._cameras, self._route
        floor, plan = FloorTools(self._wall, cameras), FloorPlan(self._wall, cameras)
        return [
            route("GET /settings", settings.show),
            route("PATCH /settings", settings.save, SiteEdit),
            route("GET /palettes", palettes.show),
            route("POST /palettes", palettes.create, NewPalette),
            route("PUT /palettes/{file}", palettes.save, PaletteEdit),
            route("DELETE /palettes/{file}", palettes.retire, PaletteVersion),
            route("DELETE /retired/{file}", palettes.bring_back),
            route("POST /week", self._week, week.WeekDraft),
            route("GET /days/{date:date}/tracks", self._tracks, Search),
            route("PUT /days/{date:date}/withdrawn/{track:number}", self._archive.withdraw),
            route("DELETE /days/{date:date}/withdrawn/{track:number}", partial(self._archive.withdraw, undo=True)),
            route("POST /clears", self._clear),
            route("DELETE /clears", self._undo_clear),
            route("GET /cameras", cameras.show),
            route("POST /cameras", cameras.add, NewCamera),
            route("PATCH /cameras/{name}", cameras.set_device, DeviceEdit),
            route("DELETE /cameras/{name}", cameras.remove),
            route("GET /camera/{stage}", floor.stage, Which),
            route("GET /floor", floor.show, Which),
            route("PUT /floor", floor.save, FloorEdit),
            route("POST /floor/check", floor.check, FloorDraft),
            route("POST /floor/grid", floor.grid, FloorDraft),
            route("POST /alerts/test", lambda: self._wall.send_test_alert()),
            route("POST /floor/places", floor.places, Marked),
            route("GET /plan", plan.show),
            route("PUT /plan/area", plan.save_area, AreaEdit),
            route("POST /plan/refine", plan.refine),
            route("POST /relearn", cameras.relearn, Which),
        ]

    def _route(self, address: str, answer: Callable[..., Any], kind: type[Table] | None = None) -> Route:
        """`answer` gets the path's values in order, and then the query or body as a checked `kind`. It returns a JPEG,
        or what is sent as JSON."""

        async def endpoint(request: Request) -> Response:
            self._secret.require(request)
            arguments = [*request.path_params.values(), *([await validated(request, kind)] if kind else [])]
            if inspect.iscoroutinefunction(answer):
                result = await answer(*arguments)
            else:
                result = await run_in_threadpool(answer, *arguments)
            return Response(result, media_type="image/jpeg") if isinstance(result, bytes) else JSONResponse(result)

        method, path = address.split()
        return Route(f"/api{path}", endpoint, methods=[method])

    async def _week(self, draft: week.WeekDraft) -> dict[str, Any]:
        def plan() -> week.Week:
            site = self._settings.with_changes(self._settings.allowed(draft.changes))
            palettes = self._palettes.readable() or read_palettes(shipped("palettes"))  # as the wall does
            return week.plan_week(draft, site, palettes, self._archive, self._wall.style.date)

        planned = await run_in_threadpool(plan)
        if draft.pictures:
            drawn = await self._queue.run(week.draw_week, self._archive, planned.site, planned.styles)
            planned.words["tracks"], pictures = drawn
            for day, picture in zip(planned.words["days"], pictures, strict=True):
                day["picture"] = picture
        return planned.words

    async def _tracks(self, date: dt.date, search: Search) -> dict[str, Any]:
        found = await self._queue.run(find_tracks, self._archive, self._wall.site, date, search)
        return {**found, **self._today()}

    def _clear(self) -> dict[str, Any]:
        self._archive.clear(self._wall.style.date)
        return self._today()

    def _undo_clear(self) -> dict[str, Any]:
        self._archive.undo_clear(self._wall.style.date)
        return self._today()

    def _today(self) -> dict[str, Any]:
        today = self._wall.style.date
        return {"today": str(today), "cleared": bool(self._archive.moderation(today).clears)}
