"""A small site whose archive holds Tuesday and today, a Thursday, each with a heart, a zigzag and some plain walks."""

import datetime as dt
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from installation.archive.folder import Archive
from installation.config import WebSettings, load_site
from installation.files import shipped
from installation.geometry.rig import Rig
from installation.model import Day, Drawing, Floor, Track, Verdict
from installation.scene.palettes import read_palettes
from installation.scene.styles import Stylist
from installation.setup import site_folder
from installation.simulator import Atrium, with_demo_calibration
from installation.wall.site_check import check_site
from installation.web.server import WebServer
from tests.support.walls import WallProcess
from tests.support.web import PATIENCE, Client, store_day

TODAY = dt.date(2027, 5, 13)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The console's confirmations fade after 6 s, which a busy machine could miss.
LASTING_CONFIRMATIONS = "{const set = setTimeout; setTimeout = (work, ms) => set(work, ms == 6000 ? 6e5 : ms)}"
# The camera sees 16 by 9 metres, and so does the wall.
CALIBRATION = """[floor]
image_points = [[0, 0], [640, 0], [640, 360], [0, 360]]
floor_points = [[0, 0], [16, 0], [16, 9], [0, 9]]
"""

expect.set_options(timeout=PATIENCE * 1000)


@dataclass
class Place:
    folder: Path
    heart = 1  # recognised as a drawing, in the left half of the wall
    zigzag = 2  # not recognised, in the right half
    today = TODAY
    tuesday = TODAY - dt.timedelta(2)  # too long ago for the routines to spend a minute on its film

    @property
    def site_file(self):
        return self.folder / "site.toml"

    @property
    def site(self):
        return load_site(self.site_file)

    @property
    def archive(self):
        return Archive(self.folder / "archive")

    @property
    def secret(self):
        return (self.folder / "secret.txt").read_text().strip()

    def configure(self, **web):
        """Give the stand-in for the wall these keys of [web]."""
        self.wall.site = self.wall.site.model_copy(
            update={"web": WebSettings.model_validate(self.wall.site.web.model_dump() | web)}
        )

    def files(self):
        """What a request could have changed."""
        paths = [*self.folder.glob("*.*"), *self.folder.glob("palettes*/*"), *self.folder.glob("archive/2*/*/*-*")]
        return {path: path.read_bytes() for path in paths if "sqlite" not in path.name}


def _day(style, zone):
    ten = dt.datetime.combine(style.date, dt.time(10), zone).timestamp()
    along = np.linspace(0, 1, 120)
    turn = along * 2 * np.pi
    lobes = 13 * np.cos(turn) - 5 * np.cos(2 * turn) - 2 * np.cos(3 * turn) - np.cos(4 * turn)
    heart = Track(1, ten - 40 + 20 * along, np.column_stack([4 + 2.5 * np.sin(turn) ** 3, 4 - lobes / 7]))
    zigzag = Track(2, ten - 40 + 20 * along, np.column_stack([10 + 4 * along, 2 + 4 * abs(along * 3 % 1 - 0.5) * 2]))
    walks = [
        Track(3 + k, ten - 3600 - 30 * k + 12 * along, np.column_stack([1 + 14 * along, np.full(120, 8 + k / 50)]))
        for k in range(26)
    ]
    verdicts = {1: Verdict(1, (Drawing(heart.t[0], heart.t[-1], 1.0),))}
    return Day(style, Floor(((0, 0), (16, 0), (16, 9), (0, 9))), [heart, zigzag, *walks], verdicts)


def _place(folder, source="demo", calibrated=True):
    site_folder.create(folder, str(source), "Europe/Berlin")
    place = Place(folder)
    text = place.site_file.read_text().replace(f"seed = {place.site.calendar.seed}", "seed = 1")
    text = text.replace("# fps = 15", "fps = 2").replace("# keep_pictures_days = 400", "keep_pictures_days = 1")
    place.site_file.write_text(text.replace("[floor]\n", CALIBRATION) if calibrated else text)
    for date in (place.tuesday, place.today):
        store_day(place.archive, _day(Stylist(place.site).style(date), place.site.calendar.zone))
    return place


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """Half an hour of an empty floor, which costs the tracker next to nothing."""
    folder = tmp_path_factory.mktemp("footage")
    cv2.imwrite(folder / "0.jpg", Atrium(size=(640, 360)).background())
    for number in range(1, 3600):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")
    return folder


@contextmanager
def _running(place):
    options = "--site", place.site_file, "--data", place.archive.folder, "--size", "320x180"
    with WallProcess("--headless", *options, "--start", f"{TODAY}T10:00") as running:
        place.address, place.public = running.address, Client(running.address)
        place.live = lambda: running.picture().astype(int)
        place.live()
        yield place


@pytest.fixture(scope="session")
def wall(tmp_path_factory, footage):
    """The real `leave-a-trace run`. Tests put back what they change."""
    with _running(_place(tmp_path_factory.mktemp("wall") / "site", footage)) as place:
        yield place


@pytest.fixture
def new_wall(tmp_path, footage):
    """The real `leave-a-trace run`, straight from `init`."""
    with _running(_place(tmp_path / "site", footage, calibrated=False)) as place:
        yield place


@dataclass
class StandIn:
    """A wall whose health can be dictated, and which counts how often its picture is asked for."""

    site: object
    style: object
    figures: dict = field(default_factory=lambda: {"well": True, "problems": [], "faults": []})
    picture: object = field(default_factory=lambda: np.zeros((90, 160, 3), np.uint8))
    pictures_taken: int = 0
    relearnt: int = 0
    state: str = "live"
    visitors: tuple = ()
    disagreements: tuple = ()
    floor: Floor = field(default_factory=lambda: Floor.around([]))

    @property
    def palettes(self):
        return read_palettes(shipped("palettes"))

    def health(self, private):
        return {"cameras": [], **self.figures, "private": private}

    @property
    def cameras(self):
        return with_demo_calibration(self.site).all_cameras

    @property
    def rig(self):
        return self._rig(self.site)

    def check(self, site):
        check_site(site)
        self._rig(site)

    def _rig(self, site):
        site = with_demo_calibration(site)
        return Rig.from_site(site, {camera.name: (640, 360) for camera in site.all_cameras})

    def flush(self):
        pass

    def live_picture(self):
        self.pictures_taken += 1
        return self.picture

    def camera_view(self, stage, camera=None):
        return np.full((360, 640, 3), 128, np.uint8)

    def relearn(self, camera=None):
        self.relearnt += 1


@pytest.fixture(scope="session")
def pattern(tmp_path_factory):
    return _place(tmp_path_factory.mktemp("pattern") / "site")


@pytest.fixture
def place(tmp_path, pattern):
    """A site of the test's own, with a stand-in for its wall."""
    place = Place(shutil.copytree(pattern.folder, tmp_path / "my site"))
    place.wall = StandIn(place.site, place.archive.heading(TODAY).style)
    return place


@pytest.fixture
def served(place):
    with WebServer(place.wall, place.archive.folder, place.site_file, port=0) as server:
        place.address = server.address
        place.public, place.console = Client(server.address), Client(server.address, place.secret)
        yield place


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "The tests need Chromium on the PATH. ./check installs it."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab, in which no script may fail and nothing may be asked of another host."""
    with browser.new_context(viewport={"width": 1100, "height": 800}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.add_init_script(LASTING_CONFIRMATIONS)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda asked: "127.0.0.1" in asked.url or asked.url[:5] == "data:" or faults.append(asked))
        yield page
        assert not faults


@pytest.fixture
def enter(page):
    """Open a panel of the console, by keyboard."""

    def enter(place, panel):
        page.goto(f"{place.address}console#{panel}")
        expect(page.get_by_label("The site’s secret")).to_be_focused()  # noqa: RUF001
        page.keyboard.type(place.secret)
        page.keyboard.press("Enter")
        expect(page.locator(f"#{panel}-panel")).to_be_visible()
        return page.locator(f"#{panel}-panel")

    return enter


@pytest.fixture
def tab_to(page):
    """Press Tab until an element has the focus."""

    def tab_to(locator):
        expect(locator).to_be_attached()
        for _ in range(80):
            if locator.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        raise AssertionError(f"the keyboard does not reach {locator}")

    return tab_to
