"""The console's requests. None of them is answered without the secret."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast, get_args

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from installation.archive.folder import Archive
from installation.files import shipped
from installation.scene.palettes import read_palettes
from installation.tomlfile import Table
from installation.web import asking
from installation.web.console import week
from installation.web.console.floor import FloorDraft, FloorEdit, FloorTools
from installation.web.console.palettes import NewPalette, PaletteEdit, Palettes, PaletteVersion
from installation.web.console.settings import Settings, SiteEdit
from installation.web.console.tracks import Search, find_tracks
from installation.web.secret import Secret
from installation.web.wall import Stage, Wall
from installation.web.workshop import Bench


class Console:
    def __init__(self, wall: Wall, archive: Archive, site_file: Path | None, secret: Secret, bench: Bench) -> None:
        self._wall, self._archive, self._secret, self._bench = wall, archive, secret, bench
        self._settings = Settings(wall, site_file)
        self._palettes = Palettes(wall, self._settings)
        self._floor = FloorTools(wall, self._settings)

    def routes(self) -> list[Route]:
        settings, palettes, floor, route = self._settings, self._palettes, self._floor, self._route
        return [
            route("GET /settings", lambda _: settings.show()),
            route("PATCH /settings", lambda _, edit: settings.save(edit), SiteEdit),
            route("GET /palettes", lambda _: palettes.show()),
            route("POST /palettes", lambda _, new: palettes.create(new), NewPalette),
            route("PUT /palettes/{file}", lambda to, edit: palettes.save(to.path_params["file"], edit), PaletteEdit),
            route(
                "DELETE /palettes/{file}", lambda to, of: palettes.retire(to.path_params["file"], of), PaletteVersion
            ),
            route("DELETE /retired/{file}", lambda to: palettes.bring_back(to.path_params["file"])),
            route("POST /week", self._week, week.WeekDraft),
            route("GET /days/{date}/tracks", self._tracks),
            route("PUT /days/{date}/withdrawn/{track}", self._withdraw),
            route("DELETE /days/{date}/withdrawn/{track}", self._withdraw),
            route("POST /clears", self._clear),
            route("DELETE /clears", self._clear),
            route("GET /camera/{stage}", self._stage),
            route("GET /floor", lambda _: floor.show()),
            route("PUT /floor", lambda _, edit: floor.save(edit), FloorEdit),
            route("POST /floor/check", lambda _, draft: floor.check(draft), FloorDraft),
            route("POST /floor/grid", lambda _, draft: floor.grid(draft), FloorDraft),
            route("POST /relearn", lambda _: self._wall.relearn()),
        ]

    def _route(self, address: str, answer: Callable[..., Any], body: type[Table] | None = None) -> Route:
        """`answer` gets the request and its checked `body`, and returns a JPEG or what is sent as JSON."""

        async def endpoint(request: Request) -> Response:
            self._secret.require(request)
            arguments = [request, await asking.body(request, body)] if body else [request]
            if inspect.iscoroutinefunction(answer):
                result = await answer(*arguments)
            else:
                result = await run_in_threadpool(answer, *arguments)
            return Response(result, media_type="image/jpeg") if isinstance(result, bytes) else JSONResponse(result)

        method, path = address.split()
        return Route(f"/api{path}", endpoint, methods=[method])

    async def _week(self, _: Request, draft: week.WeekDraft) -> dict[str, Any]:
        def plan() -> week.Week:
            site = self._settings.with_changes(self._settings.allowed(draft.changes))
            palettes = self._palettes.readable() or read_palettes(shipped("palettes"))  # as the wall does
            return week.plan_week(draft, site, palettes, self._archive, self._wall.style.date)

        planned = await run_in_threadpool(plan)
        if draft.pictures:
            drawn = await self._bench.do(week.draw_week, self._archive, planned.site, planned.styles)
            planned.words["tracks"], pictures = drawn
            for day, picture in zip(planned.words["days"], pictures, strict=True):
                day["picture"] = picture
        return planned.words

    async def _tracks(self, request: Request) -> dict[str, Any]:
        date, search = asking.date_in_path(request), asking.query(request, Search)
        found = await self._bench.do(find_tracks, self._archive, self._wall.site, date, search)
        return {**found, **self._today()}

    def _withdraw(self, request: Request) -> None:
        track = request.path_params["track"]
        if not (track.isdecimal() and len(track) < 20):
            raise HTTPException(404, "A track is named by its number.")
        self._archive.withdraw(asking.date_in_path(request), int(track), undo=request.method == "DELETE")

    def _clear(self, request: Request) -> dict[str, Any]:
        if request.method == "DELETE":
            self._archive.undo_clear(self._wall.style.date)
        else:
            self._archive.clear(self._wall.style.date)
        return self._today()

    def _today(self) -> dict[str, Any]:
        today = self._wall.style.date
        return {"today": str(today), "cleared": bool(self._archive.moderation(today).clears)}

    def _stage(self, request: Request) -> bytes:
        if (stage := request.path_params["stage"]) not in get_args(Stage):
            raise HTTPException(404, f"The stages are {', '.join(get_args(Stage))}.")
        return self._floor.stage(cast(Stage, stage))
