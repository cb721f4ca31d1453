"""The console's requests. None of them is answered without the secret."""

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
from installation.tomlfile import Table
from installation.web.console import week
from installation.web.console.cameras import CameraList, DeviceEdit, NewCamera, Which
from installation.web.console.floor import FloorDraft, FloorEdit, FloorTools, Marked
from installation.web.console.moderation import BeforeWipe, KnownSpan, Moderator, TypedSpan, Wipe
from installation.web.console.palettes import NewPalette, PaletteEdit, Palettes, PaletteVersion
from installation.web.console.plan import AreaEdit, FloorPlan
from installation.web.console.settings import SiteEdit, SiteEditor
from installation.web.console.tracks import TrackQuery
from installation.web.job_queues import JobQueue
from installation.web.secret import Secret
from installation.web.validation import validated
from installation.web.wall import Wall


class Console:
    def __init__(self, wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, queue: JobQueue) -> None:
        self._wall, self._archive, self._secret, self._queue = wall, archive, secret, queue
        self._settings = SiteEditor(wall, site_file)
        self._palettes = Palettes(wall, self._settings)
        self._cameras = CameraList(wall, self._settings, site_file)

    def routes(self) -> list[Route]:
        settings, palettes, cameras, route = self._settings, self._palettes, self._cameras, self._route
        floor, plan = FloorTools(self._wall, cameras), FloorPlan(self._wall, cameras)
        moderator = Moderator(self._wall, self._archive, self._queue)
        hold_back = partial(self._archive.approve, undo=True)
        return [
            route("GET /settings", settings.show),
            route("PATCH /settings", settings.save, SiteEdit),
            route("GET /palettes", palettes.show),
            route("POST /palettes", palettes.create, NewPalette),
            route("PUT /palettes/{file}", palettes.save, PaletteEdit),
            route("DELETE /palettes/{file}", palettes.retire, PaletteVersion),
            route("DELETE /retired/{file}", palettes.bring_back),
            route("POST /week", self._week, week.WeekDraft),
            route("GET /queue", moderator.waiting),
            route("GET /days/{date:date}/tracks", moderator.tracks, TrackQuery),
            route("PUT /days/{date:date}/withdrawn/{track:number}", self._archive.withdraw),
            route("DELETE /days/{date:date}/withdrawn/{track:number}", partial(self._archive.withdraw, undo=True)),
            route("PUT /days/{date:date}/approved/{track:number}/{index:number}", self._archive.approve),
            route("DELETE /days/{date:date}/approved/{track:number}/{index:number}", hold_back),
            route("POST /days/{date:date}/spans", moderator.withdraw_span, TypedSpan),
            route("DELETE /days/{date:date}/spans", moderator.undo_span, KnownSpan),
            route("POST /clears", moderator.clear),
            route("DELETE /clears", moderator.undo_clear, Wipe),
            route("POST /clears/spans", moderator.withdraw_before_wipe, BeforeWipe),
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
            site = self._settings.with_changes(draft.changes.edits())
            return week.plan_week(draft, site, self._palettes.in_use(), self._archive, self._wall.style.date)

        planned = await run_in_threadpool(plan)
        if draft.pictures:
            drawn = await self._queue.run(week.draw_week, self._archive, planned.site, planned.styles)
            planned.words["tracks"], pictures = drawn
            for day, picture in zip(planned.words["days"], pictures, strict=True):
                day["picture"] = picture
        return planned.words
