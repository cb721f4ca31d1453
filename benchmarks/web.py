"""The web page of a real `run`: answers with ten years of archive, and what a crowd of viewers costs the wall.

python -m benchmarks.web DATA_FOLDER
"""

import asyncio
import datetime as dt
import socket
import statistics
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from PIL import ImageColor

from installation.archive.folder import Archive
from installation.config import Site, load_site
from installation.export.day_files import drawing_name
from installation.formats.track_files import read_tracks
from installation.model import Day, Drawing, Floor, Scene, Verdict
from installation.pages.links import DrawingKey
from installation.progress import progress
from installation.render.view import View
from installation.scene.styles import Stylist
from installation.setup import site_folder
from installation.wall.meters import RECENT_SECONDS
from tests.support.walls import WallProcess, table, until
from tests.support.web import Client, starting_at, store_day

TODAY = dt.date(2037, 1, 8)
# The routines would spend the run on the film of a later day, or on learning from a crowded one in the last weeks.
LAST_DAY, REAL_DAY, CROWDED_DAY = (TODAY - dt.timedelta(days) for days in (2, 100, 101))
VIEWERS, REPEATS = 200, 20
TRACKS_A_DRAWING = 30  # these are simply declared drawings, so that the galleries are full
WINDOW = RECENT_SECONDS + 2  # health's rates look back this far


def fill_archive(archive: Archive, site: Site, data: Path) -> None:
    """Ten years, of which three days are full, today among them: the rest only have to be there."""
    real = read_tracks(data / "days/forum_01Jul.csv.gz")
    floor, stylist = Floor.around(real), Stylist(site)
    tenfold = [replace(track, id=track.id * 10 + k, t=track.t + 60 * k) for track in real for k in range(10)]
    weeks = [stylist.style(LAST_DAY - dt.timedelta(days)) for days in range(28)]
    for days in progress([(LAST_DAY - TODAY).days, *range(3653)], "Storing ten years"):
        date = LAST_DAY - dt.timedelta(days)
        tracks = {TODAY: real, REAL_DAY: real, CROWDED_DAY: tenfold}.get(date, real[:1])
        tracks = starting_at(tracks, dt.datetime.combine(date, dt.time(8), site.calendar.zone))
        drawn = tracks[::-TRACKS_A_DRAWING] if len(tracks) > 1 else []
        verdicts = {track.id: Verdict(track.id, (Drawing(track.t[0], track.t[-1], 1),)) for track in drawn}
        store_day(archive, Day(replace(weeks[days % len(weeks)], date=date), floor, tracks, verdicts))


def time_pages(client: Client, archive: Archive) -> None:
    figure = archive.overview(REAL_DAY).drawings[0]
    key = DrawingKey(REAL_DAY, figure.track_id, figure.index)
    pages = {
        "Today": "/",
        "Calendar, a whole year": f"/calendar/{TODAY.year - 1}",
        "Calendar, ten years ago": f"/calendar/{TODAY.year - 10}",
        "A day ten years ago": f"/day/{TODAY.year - 10}-06-01",
        "The real day": f"/day/{REAL_DAY}",
        "Ten times the real day": f"/day/{CROWDED_DAY}",
        "The real day in German": f"/day/{REAL_DAY}?lang=de",
        "A drawing's page": f"/d/{key}/",
        "About": "/about/",
        "Live picture": "/live.jpg",
        "Health": "/health",
        "Console": "/console",
        "Console: settings": "/api/settings",
        "Console: palettes": "/api/palettes",
    }
    times = {name: [_seconds(client, "GET", path) * 1000 for _ in range(REPEATS)] for name, path in pages.items()}
    table(
        ["Page, while the 4K demo runs", "First answer (ms)", "Median (ms)", "Slowest (ms)"],
        ([name, *(round(each) for each in (ms[0], statistics.median(ms), max(ms)))] for name, ms in times.items()),
    )
    made = {
        "Console: the real day's drawings": ("GET", f"/api/days/{REAL_DAY}/tracks"),
        "Console: a week on real tracks": ("POST", "/api/week", {"date": str(TODAY), "pictures": True}),
        "The real day as CSV": ("GET", f"/day/{REAL_DAY}/tracks.csv"),
        "A drawing as lines, for its page": ("GET", f"/day/{REAL_DAY}/{drawing_name(*key[1:], '.svg')}"),
        "A drawing as a picture": ("GET", f"/day/{REAL_DAY}/{drawing_name(*key[1:], '.png')}"),
        "The real day's portrait in 4K": ("GET", f"/day/{REAL_DAY}/whole.png"),
        "The real day in 4K": ("GET", f"/day/{REAL_DAY}/picture.png"),
    }
    table(
        ["Made in a child process", "First answer (s)", "Second (s)"],
        ([name, *(f"{_seconds(client, *request):.2f}" for _ in range(2))] for name, request in made.items()),
    )


def _seconds(client: Client, method: str, path: str, body: object = None) -> float:
    start = time.perf_counter()
    answer = client.send(method, path, body)
    assert answer.status == 200, (path, answer.text)
    return time.perf_counter() - start


@dataclass(frozen=True)
class Spell:
    fps: float
    dropped: int
    cores: float
    pictures_a_second: float


def measure(wall: WallProcess, client: Client, viewers: int) -> Spell:
    with closing(client.connect()) as stalled:
        if viewers:
            stalled.connect()
            stalled.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            stalled.request("GET", f"/day/{CROWDED_DAY}/tracks.csv", headers={"X-Console-Secret": client.secret})
        before, cpu = wall.health(), wall.cpu_seconds()
        pictures = asyncio.run(_watch(wall.address, viewers))
        cores, after = (wall.cpu_seconds() - cpu) / WINDOW, wall.health()
    return Spell(after["display_fps"], after["frames_dropped"] - before["frames_dropped"], cores, pictures / WINDOW)


async def _watch(address: str, viewers: int) -> int:
    """Each viewer asks once a second, as the page does. Returns how many pictures came."""
    place, start = urlsplit(address), time.monotonic()

    async def view(phase: float) -> int:
        await asyncio.sleep(phase)
        reader, writer = await asyncio.open_connection(place.hostname, place.port, limit=2**20)
        pictures = 0
        while time.monotonic() < start + WINDOW:
            writer.write(b"GET /live.jpg HTTP/1.1\r\nHost: localhost\r\n\r\n")
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            assert head.startswith(b"HTTP/1.1 200"), head  # a refusal would cost the wall nothing
            pictures += 1
            await asyncio.sleep(min((start + phase - time.monotonic()) % 1, start + WINDOW - time.monotonic()))
        writer.close()
        return pictures

    _, *counts = await asyncio.gather(asyncio.sleep(WINDOW), *(view(number / viewers) for number in range(viewers)))
    return sum(counts)


def _has_children(pid: int) -> bool:
    """Those that work. The pool's resource tracker stays for good."""
    with suppress(OSError):  # one has just left
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
        return any("resource_tracker" not in Path(f"/proc/{child}/cmdline").read_text() for child in children)
    return True


def time_crowd(wall: WallProcess, console: Client) -> None:
    _seconds(console, "GET", f"/day/{CROWDED_DAY}/tracks.csv")  # so that it has only to be sent
    alone, watched = (measure(wall, console, viewers) for viewers in (0, VIEWERS))
    table(
        [
            "Audience",
            "Wall's frames a second",
            "Camera frames dropped",
            "Cores in use",
            "Pictures sent a second",
        ],
        (
            [name, f"{each.fps:.1f}", each.dropped, f"{each.cores:.2f}", round(each.pictures_a_second)]
            for name, each in {"Nobody": alone, f"{VIEWERS} viewers, one stalled download": watched}.items()
        ),
    )
    print(f"\nThe viewers cost {1 - watched.fps / alone.fps:.1%} of the frame rate.")


def time_withdrawal(wall: WallProcess, console: Client, archive: Archive) -> None:
    """Until the newest drawing has left the live picture, which itself lags the wall by up to a second."""
    figure, day = archive.overview(TODAY).drawings[-1], archive.read(TODAY)
    track = next(track for track in day.tracks if track.id == figure.track_id)
    drawn = track.between(figure.t_start, figure.t_end)
    view = View(Scene(day.style, day.floor), wall.picture().shape[1::-1])
    x, y = view.to_canvas(drawn.xy).round().astype(int).T

    def share_lit() -> float:
        return np.mean(np.abs(wall.picture()[y, x] - np.array(ImageColor.getrgb(day.style.highlight))).max(axis=1) < 60)

    until(lambda: share_lit() > 0.5)
    start = time.perf_counter()
    _seconds(console, "PUT", f"/api/days/{TODAY}/withdrawn/{track.id}")
    until(lambda: share_lit() < 0.1)
    print(f"A withdrawal from a day of {len(day.tracks):,} tracks shows after {time.perf_counter() - start:.1f} s.")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site_folder.create(folder, "demo", "Europe/Berlin")
        site_file, archive = folder / "site.toml", Archive(folder / "archive")
        site_file.write_text(site_file.read_text().replace("# keep_pictures_days = 400", "keep_pictures_days = 1"))
        fill_archive(archive, load_site(site_file), data)
        with WallProcess(
            "--headless", "--site", site_file, "--data", archive.folder, "--start", f"{TODAY}T18:05"
        ) as wall:
            until(
                lambda: archive.models_path.exists() and not _has_children(wall.process.pid)
            )  # the morning's routines
            console = Client(wall.address, (folder / "secret.txt").read_text().strip())
            time_pages(console, archive)
            time_crowd(wall, console)
            time_withdrawal(wall, console, archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
