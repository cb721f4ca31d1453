"""Ports, the secret, and viewers in numbers."""

import datetime as dt
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from installation import clock
from installation.archive.retention import expire_tracks
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import Day, Drawing, Verdict
from installation.web.server import WebServer
from tests.support.walls import until
from tests.support.web import Client, store_day


def test_a_busy_usual_port_gives_way_and_a_busy_chosen_one_is_refused(place):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        place.wall.site = Site.model_validate({"web": {"port": port}})
        with pytest.raises(Problem, match=f"Port {port} is in use"):
            WebServer(place.wall, place.archive.folder, None, port)
        with WebServer(place.wall, place.archive.folder, None) as server:
            assert server.address == f"http://127.0.0.1:{server.port}/" != f"http://127.0.0.1:{port}/"
            assert Client(server.address).get("/health").status == 200
            started = server.progress
            until(lambda: server.progress > started)
    until(lambda: "web" not in [thread.name for thread in threading.enumerate()])


def test_a_missing_secret_is_made_for_its_owner_alone(place):
    (place.folder / "secret.txt").unlink()
    with WebServer(place.wall, place.archive.folder, place.site_file, 0) as server:
        assert (place.folder / "secret.txt").stat().st_mode & 0o777 == 0o600
        assert place.secret not in server.greeting
        assert Client(server.address, place.secret).get("/api/settings").status == 200


def test_without_a_site_the_secret_is_printed_and_settings_can_be_tried_but_not_saved(place):
    place.wall.site = Site()
    with WebServer(place.wall, place.folder / "no archive yet", None, 0) as server:
        console = Client(server.address, server.greeting.split()[-1].rstrip(")"))
        changes = {"display": {"sunday_width": 90}}
        week = console.send("POST", "/api/week", {"date": "2027-05-13", "changes": changes}).json
        assert week["days"][6]["width"] == 90
        square = [[100, 100], [300, 100], [300, 300], [100, 300]]
        floor = {"points": square, "distances": [5, 5, 5, 5, None, None], "area": square, "masks": [square[:3]]}
        assert console.send("POST", "/api/floor/grid", floor).status == 200
        for refused in (
            console.send("PATCH", "/api/settings", {"changes": changes}),
            console.send("POST", "/api/palettes", {"palette": {"name": "Ours", "colours": ["red"]}}),
        ):
            assert refused.status == 422
            assert "leave-a-trace init" in refused.json["error"]
        assert "first visitor" in console.get("/").text
        assert "Thursday 13 May" in console.get("/calendar").text


def test_the_live_picture_is_taken_once_for_all_and_never_for_nobody(served, monkeypatch):
    now = [clock.steady()]
    monkeypatch.setattr(clock, "steady", lambda: now[0])
    for path in ("/", "/calendar", "/health"):
        served.public.get(path)
    assert served.wall.pictures_taken == 0
    with ThreadPoolExecutor(20) as viewers:
        assert {answer.status for answer in viewers.map(served.public.get, ["/live.jpg"] * 200)} == {200}
    assert served.wall.pictures_taken == 1
    now[0] += 1
    served.wall.picture = None
    assert served.public.get("/live.jpg").status == 503
    assert served.wall.pictures_taken == 2


def test_silent_connections_make_way_for_a_visitor(served, monkeypatch):
    monkeypatch.setattr("installation.web.server.MAX_CONNECTIONS", 5)
    with ExitStack() as stack:
        silent = [stack.enter_context(closing(served.public.connect())) for _ in range(6)]
        for connection in silent:
            connection.connect()
        assert served.public.get("/health").status == 200
        assert silent[0].sock.recv(1) == b""


def test_a_download_is_revalidated_resumed_and_outlives_its_file(served, monkeypatch):
    content = b"0123456789" * 2_000_000  # more than the sockets hold
    monkeypatch.setattr(day_files, "write_tracks", lambda _, path: path.write_bytes(content))
    day_files.make(served.archive, served.site, served.tuesday, "tracks.csv")
    address = f"/day/{served.tuesday}/tracks.csv"
    served.configure(downloads=True)
    part = served.public.get(address, {"Range": "bytes=2-4"})
    assert (part.status, part.body, part.headers["Cache-Control"]) == (206, b"234", "no-cache")
    assert served.public.get(address, {"If-None-Match": part.headers["ETag"]}).status == 304
    with closing(served.public.connect()) as stalled:
        stalled.request("GET", address)
        response = stalled.getresponse()
        served.archive.withdraw(served.tuesday, served.heart)
        assert served.public.get(address, {"If-None-Match": part.headers["ETag"]}).text.startswith("track_id")
        assert response.read() == content


def test_a_long_gallery_comes_in_pages(served):
    day = served.archive.read(served.today)
    verdicts = {track.id: Verdict(track.id, (Drawing(track.t[0], track.t[-1], 1),)) for track in day.tracks}
    store_day(served.archive, replace(day, style=replace(day.style, date=dt.date(2026, 12, 31)), verdicts=verdicts))
    first, second = (served.public.get(f"/day/2026-12-31?page={page}&from=poster").text for page in (1, 2))
    assert (first.count("A drawing walked"), second.count("A drawing walked")) == (24, 4)
    assert 'href="../day/2026-12-31/?page=2#drawings"' in first
    assert [served.public.get(f"/day/2026-12-31?page={junk}").text for junk in ("abc", "-1", "")] == [first] * 3
    assert 'href="../day/2027-05-11/" rel="next"' in first
    assert 'href="../calendar/2026/" aria-current' in served.public.get("/calendar/2026").text


def test_a_day_on_which_nobody_came_offers_no_blank_pictures_but_has_its_tile(served):
    day = served.archive.read(served.today)
    store_day(served.archive, Day(replace(day.style, date=dt.date(2027, 5, 1)), None))
    assert not re.search(r"2027-05-01/\w", served.public.get("/day/2027-05-01").text)
    assert served.public.get("/day/2027-05-01/tile.jpg").status == 200


def test_an_expired_day_offers_nothing_that_is_gone_and_a_damaged_one_names_no_path(served):
    expire_tracks(served.archive, [served.tuesday], pictures=(), set_aside=False)
    text = served.public.get(f"/day/{served.tuesday}").text
    assert "no longer kept" in text
    assert not re.search(rf"{served.tuesday}/\w", text)
    for date in (served.tuesday, served.today):
        served.archive.store_path(date).write_bytes(b"scribble" * 1000)
    damaged = served.public.get(f"/day/{served.tuesday}")
    assert damaged.status == 503
    assert "sqlite" not in damaged.text
    assert served.public.get("/").status == served.public.get("/calendar").status == 200
