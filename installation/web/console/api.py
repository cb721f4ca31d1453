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
from installation.web.console.cameras import CameraChoice, CameraList, DeviceEdit, NewCamera
from installation.web.console.floor import FloorDraft, FloorEdit, FloorTools, MarkedPoints
from installation.web.console.moderation import BeforeWipe, KnownSpan, Moderator, TypedSpan, Wipe
from installation.web.console.palettes import NewPalette, PaletteEdit, Palettes, PaletteVersion
from installation.web.console.plan import AreaEdit, FloorPlan
from installation.web.console.settings import SiteEdit, SiteEditor
from installation.web.console.tracks import TrackQuery
from installation.web.console.week import WeekDraft, WeekPreview
from installation.web.job_queues import JobQueue
from installation.web.secret import Secret
from installation.web.validation import validated
from installation.web.wall import Wall


def console_routes(
    wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, queue: JobQueue
) -> list[Route]:
    settings = SiteEditor(wall, site_file)
    palettes, cameras = Palettes(wall, settings), CameraList(wall, settings, site_file)
    floor, plan = FloorTools(wall, cameras), FloorPlan(wall, cameras)
    moderator, week = Moderator(wall, archive, queue), WeekPreview(wall, archive, queue, settings, palettes)
    route = partial(_route, secret)
    return [
        route("GET /settings", settings.show),
        route("PATCH /settings", settings.save, SiteEdit),
        route("GET /palettes", palettes.show),
        route("POST /palettes", palettes.create, NewPalette),
        route("PUT /palettes/{file}", palettes.save, PaletteEdit),
        route("DELETE /palettes/{file}", palettes.retire, PaletteVersion),
        route("DELETE /retired/{file}", palettes.bring_back),
        route("POST /week", week.show, WeekDraft),
        route("GET /queue", moderator.waiting),
        route("GET /days/{date:date}/tracks", moderator.tracks, TrackQuery),
        route("PUT /days/{date:date}/withdrawn/{track:number}", archive.withdraw),
        route("DELETE /days/{date:date}/withdrawn/{track:number}", partial(archive.withdraw, undo=True)),
        route("PUT /days/{date:date}/approved/{track:number}/{index:number}", archive.approve),
        route("DELETE /days/{date:date}/approved/{track:number}/{index:number}", partial(archive.approve, undo=True)),
        route("POST /days/{date:date}/spans", moderator.withdraw_span, TypedSpan),
        route("DELETE /days/{date:date}/spans", moderator.undo_span, KnownSpan),
        route("POST /clears", moderator.clear),
        route("DELETE /clears", moderator.undo_clear, Wipe),
        route("POST /clears/spans", moderator.withdraw_before_wipe, BeforeWipe),
        route("GET /cameras", cameras.show),
        route("POST /cameras", cameras.add, NewCamera),
        route("PATCH /cameras/{name}", cameras.set_device, DeviceEdit),
        route("DELETE /cameras/{name}", cameras.remove),
        route("GET /camera/{stage}", floor.stage, CameraChoice),
        route("GET /floor", floor.show, CameraChoice),
        route("PUT /floor", floor.save, FloorEdit),
        route("POST /floor/check", floor.check, FloorDraft),
        route("POST /floor/grid", floor.grid, FloorDraft),
        route("POST /alerts/test", lambda: wall.send_test_alert()),
        route("POST /floor/places", floor.places, MarkedPoints),
        route("GET /plan", plan.show),
        route("PUT /plan/area", plan.save_area, AreaEdit),
        route("POST /plan/refine", plan.refine),
        route("POST /relearn", cameras.relearn, CameraChoice),
    ]


def _route(secret: Secret, address: str, answer: Callable[..., Any], kind: type[Table] | None = None) -> Route:
    """`answer` gets the path's values in order, and then the query or body as a checked `kind`. It returns a JPEG,
    or what is sent as JSON."""

    async def endpoint(request: Request) -> Response:
        secret.require(request)
        arguments = [*request.path_params.values(), *([await validated(request, kind)] if kind else [])]
        if inspect.iscoroutinefunction(answer):
            result = await answer(*arguments)
        else:
            result = await run_in_threadpool(answer, *arguments)
        return Response(result, media_type="image/jpeg") if isinstance(result, bytes) else JSONResponse(result)

    method, path = address.split()
    return Route(f"/api{path}", endpoint, methods=[method])
