"""A curator's work in a browser, and what the real wall then shows."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from installation.archive.moderation import marks_in
from installation.files import replacing
from installation.scene.styles import Stylist
from tests.support.walls import until
from tests.support.web import Client

MARKUP = '<img src=x onerror="alert(1)"> & "Søs"'


def picture_of(jpeg):
    return np.array(Image.open(io.BytesIO(jpeg)), int)


def inked(picture):
    """Whether the heart's and the zigzag's halves of the wall hold any ink, above the plain walks."""
    upper = picture[: len(picture) * 3 // 4]
    return [bool(np.abs(half - picture[0, 0]).max() > 40) for half in np.split(upper, 2, axis=1)]


def shows(pixel, colour):
    return np.abs(pixel - ImageColor.getrgb(colour)).max() < 6


def comments(path):
    return [line[line.index("# ") :] for line in path.read_text().splitlines() if "# " in line]


def save(path, content):
    """In one step, or the wall of a busy machine could read the file while it is empty."""
    with replacing(path) as draft:
        draft.write_bytes(content)


@pytest.fixture
def restored(wall):
    """The wall, with its settings, palettes and decisions put back afterwards."""
    before, style = wall.files(), wall.archive.heading(wall.today).style
    yield wall
    wall.archive.decide(wall.today, marks_in(wall.archive.day_folder(wall.today)), stand=False)
    for path, content in before.items() - wall.files().items():
        if not path.is_relative_to(wall.archive.folder):
            save(path, content)
    until(lambda: wall.archive.heading(wall.today).style == style and inked(wall.live()) == [True, True])


def test_the_console_opens_only_with_the_secret_and_can_be_locked(served, page):
    page.goto(f"{served.address}console#health")
    page.locator("[name=secret]").fill("a wrong guess ü")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("not this wall's secret")
    expect(page.get_by_role("navigation")).to_be_hidden()
    page.locator("[name=secret]").fill(served.secret)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("All is well")
    page.reload()
    page.get_by_role("button", name="Lock the console").press("Enter")
    expect(page.locator("[name=secret]")).to_be_focused()
    assert page.context.cookies() == []


def test_one_key_withdraws_a_drawing_from_everywhere_and_another_brings_it_back(restored, page, enter, tab_to):
    wall, files = restored, f"/day/{restored.today}/"
    until(lambda: inked(wall.live()) == [True, True])
    assert "\n1," in Client(wall.address, wall.secret).get(f"{files}tracks.csv").text
    panel = enter(wall, "wall")
    tab_to(panel.get_by_role("button", name="Withdraw track 1 "))
    page.keyboard.press("Enter")

    until(lambda: inked(wall.live()) == [False, True])
    assert "drawing-1-0" not in wall.public.get("/").text
    assert wall.public.get(f"{files}drawing-1-0.svg").status == 404
    assert "\n1," not in Client(wall.address, wall.secret).get(f"{files}tracks.csv").text
    assert inked(picture_of(wall.public.get(f"{files}picture.jpg").body)) == [False, True]

    expect(panel.get_by_role("button", name="Undo withdrawing track 1 ")).to_be_focused()
    page.keyboard.press("Enter")
    until(lambda: inked(wall.live()) == [True, True])
    assert "drawing-1-0" in wall.public.get("/").text


def test_a_track_that_was_not_recognised_is_found_by_its_turns_or_by_a_click(restored, page, enter):
    panel = enter(restored, "wall")
    cards = panel.locator("#tracks button")
    panel.get_by_label("Other winding tracks").check()
    expect(cards.first).to_have_accessible_name("Withdraw track 2 of 09:59")
    panel.get_by_role("button", name="More").click()
    expect(cards).to_have_count(3)

    expect(panel.locator("#live")).to_have_js_property("naturalWidth", 320)
    box = panel.locator("#live").bounding_box()
    panel.locator("#live").click(position={"x": box["width"] * 0.74, "y": box["height"] * 0.235})
    expect(cards).to_have_count(1)
    cards.click()
    until(lambda: inked(restored.live()) == [True, False])
    assert restored.archive.moderation(restored.today).withdrawn == {restored.zigzag}

    panel.get_by_label("Day", exact=True).fill("2027-05-12")
    expect(panel.locator("#no-tracks")).to_have_text("The wall has no record of that day.")
    expect(cards).to_have_count(0)


def test_clearing_empties_the_wall_keeps_the_archive_and_can_be_undone(restored, enter):
    panel = enter(restored, "wall")
    panel.get_by_role("button", name="Clear the wall").press("Enter")
    until(lambda: np.ptp(restored.live(), axis=(0, 1)).max() < 6)
    assert len(restored.archive.read(restored.today).tracks) == 28
    panel.get_by_role("button", name="Undo clearing").press("Enter")
    until(lambda: inked(restored.live()) == [True, True])


def test_a_palette_is_tried_on_real_tracks_warned_about_and_saved(restored, page, enter):
    wall = restored
    path = wall.folder / "palettes" / f"{Stylist(wall.site).palette_of(wall.today)}.toml"
    save(path, b'# Ours.\nname = "Harbour"\ncolours = [\n  "navy",  # water\n  "ivory",  # sails\n]\n')
    panel = enter(wall, "colours")
    expect(panel.get_by_label("Name")).to_have_value("Harbour")
    panel.get_by_label("ink 1", exact=True).fill("#6a6a6a")
    panel.get_by_label("ink 2, typed").fill("888")
    expect(panel.locator(".warnings")).to_contain_text("#888888 beside #6a6a6a has a contrast of only 1.5:1")
    panel.get_by_label("ink 2, typed").fill("oragne")
    expect(panel.locator(".warnings")).to_contain_text("'oragne' is not a colour")

    panel.get_by_label("ink 1", exact=True).fill("#501060")
    panel.get_by_label("ink 2, typed").fill("lightgreen")
    panel.get_by_label("Name").fill(MARKUP)
    panel.get_by_role("button", name="Later").click()
    expect(panel.locator(".days[aria-busy=false] img")).to_have_count(7)
    expect(panel.locator(".week")).to_contain_text("On the tracks of 13 May")
    expect(panel.locator(".warnings li")).to_have_count(0)
    corners = [picture_of(day.screenshot())[4, 4, :3] for day in panel.locator(".days img").all()[1:3]]
    assert {colour for colour in ("#501060", "#90ee90") for corner in corners if shows(corner, colour)} == {
        "#501060",
        "#90ee90",
    }
    assert "Harbour" in path.read_text()

    panel.get_by_role("button", name="Save palette").press("Enter")
    expect(panel.locator("#shelf label:has(:checked)")).to_contain_text(MARKUP)
    assert comments(path) == ["# Ours.", "# water", "# sails"]
    until(lambda: wall.archive.heading(wall.today).style.ink in ("#501060", "#90ee90"))
    until(lambda: inked(wall.live()) == [True, True])
    assert page.locator("img[src=x]").count() == 0


def test_palettes_are_added_and_retired(served, page, enter):
    page.route("**/api/week", lambda route: route.abort())
    panel = enter(served, "colours")
    panel.get_by_label("Bauhaus").check()
    panel.get_by_label("Name").fill("../Our spring")
    panel.get_by_role("button", name="Remove ink 1", exact=True).press("Enter")
    expect(panel.get_by_label("ink 2", exact=True)).to_be_focused()
    panel.get_by_role("button", name="Add highlight").press("Enter")
    panel.get_by_label("highlight 5, typed").fill("rgb(255, 136, 0)")
    panel.get_by_role("button", name="Save as a new palette").click()
    expect(panel.locator("#shelf label:has(:checked)")).to_contain_text("../Our spring")
    text = (served.folder / "palettes/our-spring.toml").read_text()
    assert "#ff8800" in text and "#10308f" not in text
    panel.get_by_role("button", name="Retire").click()
    expect(panel.locator("#shelf")).not_to_contain_text("Our spring")
    assert (served.folder / "palettes/our-spring.toml.retired").read_text() == text
    page.get_by_role("button", name="Undo", exact=True).press("Enter")
    expect(panel.get_by_role("radio", name="Our spring")).to_be_focused()
    assert [path.read_text() for path in served.folder.glob("palettes/our-spring*")] == [text]


def test_colours_are_pinned_to_a_date_and_unpinned(restored, enter):
    wall, before = restored, comments(restored.site_file)
    usual = wall.archive.heading(wall.today).style
    panel = enter(wall, "dates")
    panel.get_by_label("Date", exact=True).fill(str(wall.today))
    panel.get_by_label("Occasion").fill(MARKUP)
    panel.get_by_label("Background colour, typed").fill("black")
    panel.get_by_label("Ink colour, typed").fill("#222")
    expect(panel.locator(".warnings")).to_contain_text("contrast of only 1.3:1")
    panel.get_by_label("Ink colour, typed").fill("white")
    panel.get_by_role("button", name="Pin this date").press("Enter")
    expect(panel.locator("#pins")).to_contain_text(MARKUP)
    until(lambda: shows(wall.live()[0, 0], "black"))

    panel.get_by_role("button", name="Unpin 13 May 2027").press("Enter")
    expect(panel.locator("#pins li")).to_have_count(0)
    until(lambda: shows(wall.live()[0, 0], usual.background))
    assert comments(wall.site_file) == before


def test_lines_are_set_by_keyboard_and_a_hand_edit_is_not_overwritten(restored, page, enter, tab_to):
    wall = restored
    panel = enter(wall, "lines")
    for label, key in (("Monday", "End"), ("Sunday", "End"), ("ink lasts", "End"), ("Keenness", "ArrowLeft")):
        tab_to(panel.get_by_role("slider", name=label))
        page.keyboard.press(key)
    tab_to(panel.get_by_label("The wall lights up"))
    page.keyboard.press("End")
    tab_to(panel.get_by_role("button", name="Save lines"))
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text("The lines are saved.")
    until(lambda: wall.archive.heading(wall.today).style.width == 120)
    assert (wall.site.display.fade, wall.site.display.highlight, wall.site.drawings.keenness) == (10, "off", 0.45)

    by_hand = wall.site_file.read_text().replace("monday_width = 120", "monday_width = 7")
    panel.get_by_role("slider", name="Monday").press("Home")
    save(wall.site_file, by_hand.encode())
    panel.get_by_role("button", name="Save lines").press("Enter")
    expect(page.locator("#notice")).to_contain_text("Someone else has changed the setting “Monday's width”")
    assert wall.site_file.read_text() == by_hand
    page.get_by_role("button", name="Load the new version").press("Enter")
    expect(panel.get_by_role("slider", name="Monday")).to_have_value("7")


def test_every_panel_fits_a_phone_and_names_its_controls(served, page, enter):
    page.route("**/api/week", lambda route: route.abort())
    page.set_viewport_size({"width": 360, "height": 740})
    enter(served, "health")
    for link in page.get_by_role("navigation").get_by_role("link").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, link.text_content()
        assert not re.findall(r"- (?:button|checkbox|combobox|radio|slider|textbox)(?! \")", page.aria_snapshot())
