"""Ask the running wall how it is."""

import datetime as dt
import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from installation.archive.lookup import archive_of
from installation.config import Site, reachable
from installation.errors import Problem

ADDRESS_NOTE = "address"  # where the archive's wall last served its page
WAIT_SECONDS = 5
FAULTS_SHOWN = 5


def ask(site: Site, data: Path | None, port: int | None) -> dict[str, Any]:
    host = reachable(site.web.host)
    port = port or urlsplit(str(archive_of(site, data).note(ADDRESS_NOTE))).port or site.web.port
    try:
        with closing(HTTPConnection(host, port, timeout=WAIT_SECONDS)) as connection:
            connection.request("GET", "/health")
            health = json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError):
        health = None
    if not isinstance(health, dict) or "well" not in health:
        raise Problem(f"No wall answers at {host}, port {port}. Start it, or name it with --site, --data or --port.")
    return health


def describe(health: dict[str, Any]) -> str:
    age = "none yet" if health["frame_age"] is None else f"the last {health['frame_age']:.1f} s ago"
    lines = [
        f"The wall is {'well' if health['well'] else 'unwell'}, and has run for {dt.timedelta(0, health['uptime'])}.",
        f"Day     {health['date']}: {health['tracks']} tracks, {health['visitors']} visitors now",
        f"Camera  {health['camera_fps']} frames a second, {age}, {health['frames_dropped']} dropped",
        "Screen  " + ("resting" if health["resting"] else f"{health['display_fps']} pictures a second"),
        f"Disk    {health['disk_free_gb']} GB free",
        *(f"Notice  {notice}" for notice in health["notices"]),
    ]
    for fault in health["faults"][-FAULTS_SHOWN:]:
        when = dt.datetime.fromtimestamp(fault["t"], dt.UTC).astimezone()
        lines.append(f"Fault   {when:%Y-%m-%d %H:%M} {fault['message']}")
    return "\n".join(lines)
