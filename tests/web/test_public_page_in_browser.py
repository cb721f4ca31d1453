"""The public page in a browser, served by the real wall."""

import datetime as dt
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from installation.export import day_files, film
from installation.model import Day
from installation.pages.links import drawing_link
from installation.scene import colour
from tests.support.web import store_day

PHONE = {"width": 360, "height": 740}


def download(page, link):
    with page.expect_download() as downloading:
        link.press("Enter")
    return downloading.value.suggested_filename, downloading.value.path().read_bytes()


def page_colour(page, name):
    rgb = page.evaluate(f"getComputedStyle(document.documentElement).{name}")
    return "#" + "".join(f"{int(part):02x}" for part in re.findall(r"\d+", rgb))


def test_a_visitor_with_a_phone_watches_the_wall_and_takes_a_drawing_home(wall, page):
    page.set_viewport_size(PHONE)
    page.goto(wall.address)
    expect(page.get_by_role("heading", level=1)).to_have_text("Thursday 13 May")
    expect(page.locator(".lead")).to_have_text("28 traces and 1 drawing so far.")
    assert page_colour(page, "backgroundColor") == wall.archive.heading(wall.today).style.background
    assert colour.contrast(page_colour(page, "color"), page_colour(page, "backgroundColor")) >= 4.5
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    live = page.locator("#live")
    for _ in range(2):
        expect(live).not_to_have_attribute("src", live.get_attribute("src"))
    expect(live).to_have_js_property("naturalWidth", 320)

    page.locator(".gallery img").scroll_into_view_if_needed()
    expect(page.locator(".gallery img")).not_to_have_js_property("naturalWidth", 0)
    name, png = download(page, page.get_by_role("link", name="PNG of the drawing at 09:59"))
    assert name == "2027-05-13-drawing-1-0.png"
    assert len(set(Image.open(io.BytesIO(png)).size)) == 1
    _, svg = download(page, page.get_by_role("link", name="SVG of the drawing at 09:59"))
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    _, still = download(page, page.get_by_role("link", name="Download in 4K"))
    assert Image.open(io.BytesIO(still)).size == (3840, 2160)


def test_the_calendar_leads_by_keyboard_to_a_past_day_with_its_counts_and_portrait(wall, page, tab_to):
    style = wall.archive.heading(wall.tuesday).style
    page.goto(wall.address)
    tab_to(page.get_by_role("link", name="Calendar"))
    page.keyboard.press("Enter")
    tuesday = page.get_by_role("link", name="Tuesday 11 May")
    expect(tuesday).to_have_attribute("style", f"background:{style.background};color:{style.ink}")
    tab_to(tuesday)
    page.keyboard.press("Enter")

    expect(page.get_by_alt_text("All the paths of the day in one picture")).to_have_js_property("naturalWidth", 1280)
    assert page_colour(page, "backgroundColor") == style.background
    hours = page.locator(".hours li").all_text_contents()
    assert hours[:3] == ["08:00,25", "09:00,3", "10:00,0"]
    _, portrait = download(page, page.get_by_role("link", name="The whole day"))
    assert Image.open(io.BytesIO(portrait)).size == (3840, 2160)

    page.get_by_role("link", name="Day after").press("Enter")
    expect(page).to_have_url(wall.address)


def test_the_time_lapse_plays_in_the_browser(served, page, monkeypatch):
    whole_film = film.write_film
    monkeypatch.setattr(film, "write_film", lambda *day_and_path: whole_film(*day_and_path, size=(160, 90), seconds=1))
    for name in (day_files.FILM, day_files.THUMBNAIL, day_files.drawing_name(1, 0, ".svg")):
        day_files.make(served.archive, served.site, served.tuesday, name)
    page.goto(f"{served.address}day/{served.tuesday}")
    page.locator("video").press("Space")
    expect(page.locator("video")).to_have_js_property("ended", True)
    expect(page.locator("video")).to_have_js_property("videoWidth", 160)


def test_an_open_page_drops_a_withdrawn_drawing_and_notices_a_silent_wall(served, page):
    day_files.make(served.archive, served.site, served.today, day_files.drawing_name(1, 0, ".svg"))
    page.clock.install()
    page.goto(served.address)
    expect(page.locator(".gallery li")).to_have_count(1)
    served.archive.withdraw(served.today, served.heart)
    served.wall.picture = None
    page.clock.fast_forward(10_000)
    expect(page.locator(".gallery li")).to_have_count(0)
    expect(page.locator(".lead")).to_have_text("27 traces so far.")
    expect(page.locator("#state")).to_have_text("Waiting for the wall")


def test_everything_works_in_a_folder_of_a_reverse_proxy(served, page):
    elsewhere = []
    served.site_file.write_text(served.site_file.read_text().replace('# names = ["wall.', 'names = ["museum.'))
    served.wall.site = served.site

    def proxy(route):
        path = route.request.url.removeprefix(served.address)
        if not path.startswith("art/wall/"):
            elsewhere.append(path)
        headers = {**route.request.headers, "Host": "museum.example.org", "X-Forwarded-For": "192.0.2.1"}
        answer = served.public.send(route.request.method, path.removeprefix("art/wall"), headers=headers)
        route.fulfill(status=answer.status, headers=dict(answer.headers), body=answer.body)

    page.route(f"{served.address}**", proxy)
    page.goto(f"{served.address}art/wall/calendar/2027")
    page.get_by_role("link", name="Console").click()
    page.locator("[name=secret]").fill(served.secret)
    page.get_by_role("button", name="Enter").click()
    page.get_by_role("button", name="Clear the wall").click()
    expect(page.get_by_role("button", name="Undo clearing")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    assert served.archive.moderation(served.today).clears
    assert not elsewhere


def test_the_page_says_live_only_while_the_wall_sees(served, page):
    page.clock.install()
    page.goto(served.address)
    expect(page.locator("#state")).to_have_text("Live")
    for state, said in {"blind": "The camera cannot see", "resting": "Closed", "live": "Live"}.items():
        served.wall.state = state
        assert (">Live<" in served.public.get("/").text) == (state == "live")
        page.clock.fast_forward(30_000)
        expect(page.locator("#state")).to_have_text(said)
        expect(page.locator("#live")).to_have_count(0 if state == "resting" else 1)


def test_an_open_page_outlives_a_hung_request_and_a_failed_picture_and_turns_to_the_next_day(served, page):
    hung, thumbnail = [], page.locator(".gallery img")
    page.route("**/drawing-1-0.svg*", lambda route: route.fulfill(status=503), times=1)
    page.clock.install()
    page.goto(served.address)
    thumbnail.scroll_into_view_if_needed()
    expect(thumbnail).not_to_have_js_property("naturalWidth", 0)

    page.route(served.address, lambda route: hung.append(route), times=1)
    with page.expect_request(served.address):
        page.clock.fast_forward(10_000)
    served.wall.style = replace(served.wall.style, date=served.today + dt.timedelta(1), background="#123456")
    page.clock.fast_forward(30_000)
    expect(page).to_have_title("Friday 14 May · leave a trace")
    expect(page.get_by_role("heading", level=1)).to_have_text("Friday 14 May")
    assert page_colour(page, "backgroundColor") == "#123456"
    assert len(hung) == 1


def test_a_phone_shows_every_count_of_a_long_day(served, page):
    day = served.archive.read(served.today)
    tracks = [replace(track, t=track.t + 3600 * (track.id % 18)) for track in day.tracks]
    store_day(served.archive, Day(replace(day.style, date=dt.date(2027, 5, 1)), day.floor, tracks))
    page.set_viewport_size(PHONE)
    page.route("**/picture.jpg*", lambda route: route.abort())  # or a process would be started to make it
    page.goto(f"{served.address}day/2027-05-01")
    counts = page.locator(".hours data").evaluate_all(
        "all => all.filter(each => each.checkVisibility({opacityProperty: true})).map(each => each.value)"
    )
    assert len(counts) > 15 and sum(map(int, counts)) == len(tracks)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_scanned_code_draws_the_figure_again_and_shares_it(served, page):
    for suffix in (".svg", ".png"):
        day_files.make(served.archive, served.site, served.today, day_files.drawing_name(1, 0, suffix))
    served.configure(public_url="https://museum.example", place="City Museum")
    page.set_viewport_size(PHONE)
    page.emulate_media(reduced_motion="no-preference")
    page.goto(drawing_link(served.address.rstrip("/"), served.today, served.heart, 0))
    expect(page.locator("main")).to_contain_text("City Museum")
    expect(page.locator("main time")).to_have_text("Thursday, 13 May 2027")
    expect(page.get_by_role("button", name="Share")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    def inked(share):
        page.get_by_role("button", name="Draw it again").click()
        page.evaluate(
            "share => document.getAnimations().forEach(each => { each.pause();"
            " each.currentTime = share * each.effect.getTiming().duration })",
            share,
        )
        picture = np.asarray(Image.open(io.BytesIO(page.locator("#figure").screenshot())).convert("L"), int)
        return np.sum(abs(picture - picture[2, 2]) > 30)

    assert inked(0.5) / inked(0.999) == pytest.approx(0.5, abs=0.1)

    link = "https://museum.example/d/20270513-1/"
    page.evaluate("navigator.share = undefined")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_label("The link to this drawing")).to_have_value(link)
    page.evaluate("() => { navigator.share = async (what) => { window.shared = what } }")
    page.get_by_role("button", name="Share").click()
    assert page.evaluate("shared.url") == link
    name, png = download(page, page.get_by_role("link", name="Save the picture"))
    assert (name, Image.open(io.BytesIO(png)).size) == ("2027-05-13-drawing-1-0.png", (1200, 1200))


def test_the_sign_fits_one_sheet_in_every_language(served, page):
    served.configure(place="City Museum", public_url="https://museum.example/art/wall")
    for language in ("en", "de", "fr"):
        page.goto(f"{served.address}sign?lang={language}")
        expect(page.locator("footer")).to_contain_text("museum.example/art/wall")
        assert page.locator("svg").bounding_box()["height"] > 350  # it gives way to the words
        assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1
