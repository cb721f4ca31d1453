"""The static site, as files and in a browser, served from a folder of a plain web server."""

import errno
import re
import shutil
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from installation.archive.folder import Archive
from installation.archive.retention import expire_tracks
from installation.cli.main import main
from installation.errors import Problem
from installation.export import day_files
from installation.formats.track_files import read_tracks
from installation.jobs.publisher import Publisher
from installation.jobs.worker import Worker
from installation.pages import static_site
from installation.pages.links import drawing_link
from installation.scene.days import ONE_DAY
from tests.support.web import store_day


@pytest.fixture
def museum(place, tmp_path, monkeypatch):
    """A site whose pictures are small, and the folder for its pages."""
    for name in day_files.PICTURE_SIZES:
        monkeypatch.setitem(day_files.PICTURE_SIZES, name, (160, 90))
    place.pages = tmp_path / "www" / "wall"
    place.pages.mkdir(parents=True)
    place.publish = lambda: static_site.publish(place.archive, place.wall.site, place.pages)
    return place


@pytest.fixture
def hosted(museum):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=museum.pages.parent)
    ) as host:
        threading.Thread(target=host.serve_forever, args=[0.05], daemon=True).start()
        museum.configure(public_url=f"http://127.0.0.1:{host.server_port}/wall")
        museum.link = drawing_link(museum.wall.site.web.public_url, museum.today, museum.heart, 0)
        yield museum
        host.shutdown()


def stamps(folder):
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def broken_links(folder):
    links = (
        (page, urlsplit(link))
        for page in folder.rglob("*.html")
        for link in re.findall(r'(?:href|src|poster)="([^"]*)"', page.read_text())
    )
    targets = (page.parent / link.path for page, link in links if not link.scheme)
    return {str(path) for path in targets if not (path / "index.html" if path.is_dir() else path).is_file()}


def test_the_site_is_whole_and_only_what_changed_is_written_again(museum, capsys):
    command = ["publish", "--site", str(museum.site_file), "-o", str(museum.pages)]
    with pytest.raises(SystemExit, match="0"):
        main(command)
    before = stamps(museum.pages)
    assert f"written: {sum(not name.endswith('.json') for name in before)}." in capsys.readouterr().out
    assert not broken_links(museum.pages)
    assert not [name for name in before if re.search("tracks|console|live", name)]
    assert "Live" not in (museum.pages / "index.html").read_text()
    assert museum.publish() == static_site.Tally(0, 0)
    assert stamps(museum.pages) == before

    tuesday = museum.pages / f"day/{museum.tuesday}"
    (tuesday / "tile.jpg").write_bytes(b"")  # as after a power cut
    assert museum.publish() == static_site.Tally(1, 0)
    museum.configure(downloads=True)
    museum.publish()
    assert (tuesday / "tracks.csv").read_text().startswith("track_id")
    assert stamps(museum.pages)[f"day/{museum.tuesday}/whole.png"] == before[f"day/{museum.tuesday}/whole.png"]
    museum.configure(downloads=False)
    assert museum.publish().removed == 2 * len(day_files.DOWNLOADS)


def test_what_is_withdrawn_expired_or_deleted_leaves_the_site_and_other_files_stay(museum):
    museum.publish()
    tuesday = museum.pages / f"day/{museum.tuesday}"
    theirs = [museum.pages / "tickets.html", tuesday / "press.txt"]
    for path in theirs:
        path.write_text("ours")
    portrait, before = (tuesday / "whole.png").read_bytes(), stamps(museum.pages)

    museum.archive.withdraw(museum.tuesday, museum.heart)
    museum.publish()
    assert not list(tuesday.glob("drawing*")) and not (museum.pages / "d/20270511-1").exists()
    assert (tuesday / "whole.png").read_bytes() != portrait
    assert all("2027-05-11" in name for name, _ in stamps(museum.pages).items() - before.items())
    assert not broken_links(museum.pages)

    museum.archive.withdraw(museum.tuesday, museum.heart, undo=True)
    museum.publish()
    assert (museum.pages / "d/20270511-1/index.html").exists()
    expire_tracks(museum.archive, [museum.tuesday], pictures=(), set_aside=False)
    museum.publish()
    assert {path.suffix for path in tuesday.glob("[!.]*")} == {".html", ".txt"}
    assert not (museum.pages / "d/20270511-1").exists() and not broken_links(museum.pages)

    shutil.rmtree(museum.archive.day_folder(museum.tuesday))
    museum.publish()
    assert list(tuesday.iterdir()) == [tuesday / "press.txt"]
    assert [path.read_text() for path in theirs] == ["ours", "ours"]
    assert not broken_links(museum.pages)


def test_a_withdrawn_line_leaves_the_site_even_if_no_new_picture_can_be_made(museum, monkeypatch):
    museum.publish()
    museum.archive.withdraw(museum.tuesday, museum.zigzag)
    monkeypatch.setattr(type(museum.archive), "has_room_for_pictures", lambda _: False)
    with pytest.raises(Problem, match="The disk is nearly full"):
        museum.publish()
    assert not [path for name in ("picture.*", "whole.*", "tile.*") for path in museum.pages.glob(f"day/*-11/{name}")]
    assert "2027-05-11/tile.jpg" not in (museum.pages / "calendar/index.html").read_text()


def texts(folder):
    return "".join(path.read_text() for path in folder.rglob("*.html"))


def test_erasing_leaves_a_folder_that_was_published_by_hand_whole_and_with_its_own_settings(museum, capsys):
    museum.configure(title="Our wall", about={"de": "Spuren"}, downloads=True)
    museum.archive.withdraw(museum.tuesday, museum.heart)
    museum.publish()
    before = stamps(museum.pages)
    assert static_site.retract_from_sites(museum.archive, museum.site) == []
    museum.archive.withdraw(museum.tuesday, museum.heart, undo=True)
    later = museum.archive.read(museum.today)
    store_day(museum.archive, later.restyled(lambda style: replace(style, date=style.date + ONE_DAY)))
    with pytest.raises(SystemExit, match="0"):
        main(["erase", str(museum.today), str(museum.heart), "--data", str(museum.archive.folder)])
    assert str(museum.pages) in capsys.readouterr().out
    assert stamps(museum.pages).keys() == {name for name in before if not re.search("0513-1|05-13/drawing", name)}
    assert not re.search("0513-1|drawing-1", texts(museum.pages)) and not broken_links(museum.pages)
    assert "Our wall" in (museum.pages / "index.html").read_text()
    assert museum.heart not in {track.id for track in read_tracks(museum.pages / f"day/{museum.today}/tracks.csv")}


def test_a_running_wall_takes_the_consoles_decisions_to_a_folder_that_was_published_by_hand(museum, monkeypatch):
    monkeypatch.setattr(Worker, "do", lambda _, job, *arguments: job(*arguments))
    museum.publish()
    with closing(Publisher(museum.archive, lambda: museum.site)) as running:
        museum.archive.withdraw(museum.tuesday, museum.heart)
        running.catch_up()
    assert "0511-1" not in texts(museum.pages) and running.fault is None


def test_the_page_to_which_codes_lead_is_there_before_the_first_picture_is_made(museum, monkeypatch):
    make, there = day_files.make, []

    def watched(*arguments, **options):
        there.append((museum.pages / "d/index.html").exists())
        return make(*arguments, **options)

    monkeypatch.setattr(day_files, "make", watched)
    museum.publish()
    assert there[0]


def test_a_trial_on_another_archive_does_not_replace_the_site(museum, tmp_path):
    museum.publish()
    before = stamps(museum.pages)
    store_day(trial := Archive(tmp_path / "trial"), museum.archive.read(museum.today))
    with pytest.raises(Problem, match="another archive"):
        static_site.publish(trial, museum.site, museum.pages)
    assert stamps(museum.pages) == before


def test_a_folder_with_somebodys_home_page_or_with_the_secret_is_refused(museum):
    (museum.pages / "index.html").write_text("The museum")
    with pytest.raises(Problem, match=r"index\.html was not written by `publish`"):
        museum.publish()
    assert stamps(museum.pages).keys() == {"index.html"}
    with pytest.raises(Problem, match="must not be public"):
        static_site.publish(museum.archive, museum.site, museum.folder)


def test_a_code_scanned_before_its_drawing_is_on_the_host_opens_it_by_itself(hosted, page):
    hosted.archive.withdraw(hosted.today, hosted.heart)
    hosted.publish()
    page.clock.install()
    page.goto(hosted.link)
    expect(page.get_by_role("heading")).to_have_text("Your drawing is on its way")
    hosted.archive.withdraw(hosted.today, hosted.heart, undo=True)
    hosted.publish()
    page.clock.fast_forward(3000)
    expect(page.get_by_role("heading")).to_have_text("Drawn by walking")
    expect(page.locator("#figure svg")).to_be_visible()

    page.goto(hosted.link.replace("0513-1", "0511-2"))
    expect(page.get_by_role("heading")).to_have_text("No trace of that")


def test_a_drawing_waits_for_a_curator_and_then_appears_by_itself(hosted, page):
    hosted.configure(approval=True)
    hosted.publish()
    assert not list(hosted.pages.glob("day/*/drawing*"))
    portrait = hosted.pages / f"day/{hosted.today}/whole.png"
    hearts_half = np.s_[:60, :80]  # no other walk goes there
    assert np.ptp(cv2.imread(portrait, cv2.IMREAD_GRAYSCALE)[hearts_half]) < 5
    page.clock.install()
    page.goto(hosted.link)
    expect(page.get_by_role("heading")).to_have_text("Your drawing is waiting")
    own_page = hosted.pages / f"d/{hosted.today:%Y%m%d}-{hosted.heart}/index.html"
    written = own_page.stat().st_mtime
    hosted.archive.approve(hosted.today, hosted.heart, 0)
    hosted.publish()
    assert int(own_page.stat().st_mtime) > int(written)
    page.clock.fast_forward(30_000)
    expect(page.locator("#figure svg")).to_be_visible()
    assert np.ptp(cv2.imread(portrait, cv2.IMREAD_GRAYSCALE)[hearts_half]) > 20
    assert {path.parent.name for path in hosted.pages.glob("day/*/drawing*")} == {str(hosted.today)}


def test_a_static_site_follows_the_browsers_language_until_the_reader_chooses(hosted, browser):
    hosted.configure(language="fr")
    hosted.publish()
    for locale, heading in {"ja": "Dessiné en marchant", "de-CH": "Im Gehen gezeichnet"}.items():
        with browser.new_context(locale=locale) as context:
            page = context.new_page()
            page.goto(hosted.link)
            expect(page.get_by_role("heading")).to_have_text(heading)
            page.get_by_role("link", name="Français").click()
            page.get_by_role("link", name="Voir toute la journée").click()
            expect(page.get_by_role("heading", level=1)).to_have_text("Jeudi 13 mai")


def test_the_publisher_outlives_a_disk_that_fails_for_a_moment(museum, monkeypatch):
    def failing(*_):
        raise OSError(errno.EIO, "Input/output error")

    published = []
    web = museum.site.web.model_copy(update={"publish_folder": museum.pages})
    monkeypatch.setattr(Publisher, "_run", lambda _: None)
    monkeypatch.setattr(Publisher, "_publish", lambda _, site: published.append(site))
    with closing(Publisher(museum.archive, lambda: museum.site.model_copy(update={"web": web}))) as publisher:
        with monkeypatch.context() as disk:
            disk.setattr(Archive, "moderation", failing)
            publisher.catch_up()
        assert not published
        publisher.catch_up()
    assert len(published) == 1
