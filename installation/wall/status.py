"""Ask the running wall how it is."""

import datetime as dt
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from installation import tomlfile
from installation.archive.lookup import archive_of
from installation.config import Site, reachable
from installation.errors import Problem
from installation.web.secret import HEADER

ADDRESS_NOTE = "address"  # where the archive's wall last served its page
WAIT_SECONDS = 5
FAULTS_SHOWN = 5


def ask(site: Site, data: Path | None, port: int | None, with_secret: bool = False) -> dict[str, Any]:
    """With the site's secret, if this user may read it, the faults come in detail."""
    host = reachable(site.web.host)
    port = port or urlsplit(str(archive_of(site, data).note(ADDRESS_NOTE))).port or site.web.port
    health = None
    if with_secret:
        with suppress(Problem):
            health = _get(host, port, {HEADER: quote(tomlfile.read_text(site.web.secret_file).strip())})
    if health := health or _get(host, port, {}):
        return health
    raise Problem(f"No wall answers at {host}, port {port}. Start it, or name it with --site, --data or --port.")


def _get(host: str, port: int, headers: dict[str, str]) -> dict[str, Any] | None:
    try:
        with closing(HTTPConnection(host, port, timeout=WAIT_SECONDS)) as connection:
            connection.request("GET", "/health", headers=headers)
            health = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError):
        return None
    return health if isinstance(health, dict) and "well" in health else None


def describe(health: dict[str, Any]) -> str:
    lines = [
        f"The wall is {'well' if health['well'] else 'unwell'}, and has run for {dt.timedelta(0, health['uptime'])}.",
        f"Day     {health['date']}: {health['tracks']} tracks, {health['visitors']} visitors now",
        *_camera_lines(health),
        "Screen  " + ("resting" if health["resting"] else f"{health['display_fps']} pictures a second"),
        f"Disk    {health['disk_free_gb']} GB free",
        *(f"Notice  {notice}" for notice in health["notices"]),
    ]
    for fault in health["faults"][-FAULTS_SHOWN:]:
        when = dt.datetime.fromtimestamp(fault["t"], dt.UTC).astimezone()
        lines.append(f"Fault   {when:%Y-%m-%d %H:%M} {fault['message']}")
    return "\n".join(lines)


def _camera_lines(health: dict[str, Any]) -> Iterator[str]:
    whole = {"fps": health["camera_fps"], "frame_age": health["frame_age"], "dropped": health["frames_dropped"]}
    several = len(health["cameras"]) > 1
    for camera in health["cameras"] if several else [whole]:
        age = "none yet" if camera["frame_age"] is None else f"the last {camera['frame_age']:.1f} s ago"
        name = f"{camera['name']}: " if several else ""
        yield f"Camera  {name}{camera['fps']} frames a second, {age}, {camera['dropped']} dropped"
