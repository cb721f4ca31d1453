"""Two curators at once, and fingers that press every button twice."""

import datetime as dt
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from installation.scene.palettes import read_palette
from installation.scene.styles import Stylist
from tests.support.web import PATIENCE


@pytest.fixture
def console(served, browser):
    """Opens a panel in another browser at each call, or in a further tab `beside` one that is open."""
    contexts, faults = [], []

    def console(panel, beside=None, width=1100):
        if not beside:
            contexts.append(browser.new_context(viewport={"width": width, "height": 800}, reduced_motion="reduce"))
        page = (beside.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: faults.append(error))
        page.route("**/api/week", lambda route: route.abort())
        page.goto(f"{served.address}console#{panel}")
        page.locator("[name=secret]").fill(served.secret)
        page.keyboard.press("Enter")
        expect(page.locator(f"#{panel}-panel")).to_be_visible()
        return page

    yield console
    for context in contexts:
        context.close()
    assert not faults


def press_twice(page, name, told):
    """The second click comes late enough for a quick wall to have answered the first."""
    button = page.get_by_role("button", name=re.compile(f"^{name}")).first
    button.hover()  # which waits until an earlier press in this place is over
    for count in 1, 2:
        page.mouse.down(click_count=count), page.mouse.up(click_count=count)
        page.wait_for_timeout(80)
    expect(page.locator("#notice")).to_contain_text(told)


def test_nobody_overwrites_a_palette_that_another_has_saved_meanwhile(served, console):
    one, other, lagoon = console("colours"), console("colours"), served.folder / "palettes/lagoon.toml"
    for page, name in (one, "Mine"), (other, "Theirs"):
        page.get_by_role("radio", name="Lagoon").check()
        page.get_by_role("textbox", name="Name").fill(name)
    press_twice(other, "Save palette", "Theirs is saved")
    one.get_by_role("radio", name="Glacier").check()
    one.get_by_role("textbox", name="Name").fill(" theirs")
    press_twice(one, "Save palette", "a palette called Theirs already")
    one.get_by_role("textbox", name="Name").fill("Ice")
    press_twice(one, "Save palette", "Ice is saved")
    one.get_by_role("radio", name="Theirs").check()
    expect(one.get_by_role("textbox", name="Name")).to_have_value("Mine")
    press_twice(one, "Save palette", "Someone else has changed Theirs")
    assert read_palette(lagoon).name == "Theirs"
    press_twice(one, "Load the new version", "loaded")
    expect(one.get_by_role("textbox", name="Name")).to_have_value("Theirs")

    press_twice(one, "Retire", "Theirs is retired")
    assert [path.name for path in served.folder.glob("palettes/*.retired")] == ["lagoon.toml.retired"]
    other.get_by_text("Retired palettes").click()
    press_twice(other, "Bring back Theirs", "Theirs is back")
    other.get_by_role("textbox", name="Name").fill("A copy")
    press_twice(other, "Save as a new palette", "saved as a new palette")
    assert lagoon.exists() and len(list(served.folder.glob("palettes/a-copy*"))) == 1


def test_unrelated_settings_do_not_conflict_and_a_conflict_loses_nothing_else(served, console):
    one, other = console("hours"), console("lines")
    one.get_by_label("Monday", exact=True).fill("9:00-12:00, 14:00-18:00")
    one.get_by_role("link", name="Lines").click()
    one.get_by_role("slider", name="Monday").press("End")
    one.get_by_label("bright tip").uncheck()
    one.get_by_role("slider", name="highlights last").press("End")
    other.get_by_role("slider", name="Sunday").press("Home")
    press_twice(other, "Save lines", "The lines are saved")
    press_twice(one, "Save lines", "The lines are saved")
    display = served.site.display
    assert (display.monday_width, display.sunday_width, display.tips, display.highlight_fade) == (120, 1, False, 10)

    one.get_by_role("slider", name="Keenness").press("End")
    one.get_by_role("button", name="As the ink").click()
    other.get_by_role("slider", name="Keenness").press("Home")
    press_twice(other, "Save lines", "The lines are saved")
    press_twice(one, "Save lines", "Someone else has changed the setting “The keenness”")
    press_twice(one, "Save mine anyway", "The lines are saved")
    assert (served.site.drawings.keenness, served.site.display.highlight_fade) == (1, None)

    one.get_by_role("link", name="Hours").click()
    press_twice(one, "Save hours", "The hours are saved")
    one.get_by_label("Special day").fill("2027-12-24")
    press_twice(one, "Add this day", "24 December 2027: closed")
    split = ((dt.time(9), dt.time(12)), (dt.time(14), dt.time(18)))
    assert served.site.hours == {"monday": split, dt.date(2027, 12, 24): ()}
    press_twice(one, "Remove 24 December", "hours again")
    assert served.site.hours == {"monday": split}


def test_a_pin_moves_with_its_date_and_never_replaces_another_unasked(served, console):
    served.site_file.write_text(served.site_file.read_text().replace("[pins]", '[pins]\n2027-05-01 = {ink = "red"}'))
    page, june = console("dates"), [dt.date(2027, 6, day) for day in (1, 2)]
    date = page.get_by_label("Date", exact=True)
    page.get_by_text("Dates that are over").click()
    press_twice(page, "Unpin 1 May", "no longer pinned")
    date.fill("2027-06-01")
    page.get_by_label("Occasion").fill("Opening night")
    page.get_by_role("slider", name="Width", exact=True).press("End")
    page.locator("#pin").get_by_role("slider", name="ink lasts").press("End")
    press_twice(page, "Pin this date", "1 June 2027 is pinned")
    page.get_by_role("button", name="Change 1 June").click()
    date.fill("2027-06-02")
    press_twice(page, "Change the pin", "2 June 2027 is pinned")
    assert {day: pin.note for day, pin in served.site.pins.items()} == {june[1]: "Opening night"}
    styles = [Stylist(served.site).style(day) for day in june]
    assert (styles[1].width, styles[1].fade) == (120, 10) and styles[0].width < 48 and styles[0].fade == 1

    date.fill("2027-06-02")
    press_twice(page, "Pin this date", "2 June 2027 is pinned already")
    assert served.site.pins[june[1]].note == "Opening night"
    press_twice(page, "Replace it", "2 June 2027 is pinned.")
    assert served.site.pins[june[1]].note == ""


def test_a_double_tap_does_not_reach_the_row_that_moves_under_the_finger(served, console):
    pins = '[pins]\n2027-06-01 = {ink = "red"}\n2027-06-02 = {ink = "blue"}'
    served.site_file.write_text(served.site_file.read_text().replace("[pins]", pins))
    page = console("dates")
    page.clock.install()
    page.clock.pause_at(dt.datetime.now(dt.UTC) + dt.timedelta(minutes=1))
    page.get_by_role("button", name="Unpin 1 June").hover()
    for _ in range(2):  # each counted as a first click, as some phones do
        page.mouse.down(), page.mouse.up()
        expect(page.locator("#notice")).to_contain_text("1 June 2027 is no longer pinned")
    page.wait_for_timeout(300)
    assert list(served.site.pins) == [dt.date(2027, 6, 2)]


def test_withdrawing_and_clearing_happen_once(served, console):
    def decided():
        return served.archive.moderation(served.today)

    page = console("wall")
    press_twice(page, "Withdraw track 1 ", "The track is withdrawn")
    assert decided().withdrawn == {served.heart}
    press_twice(page, "Clear the wall", "The wall is cleared")
    press_twice(page, "Last 5 minutes", "2 tracks withdrawn")
    assert decided().withdrawn == {served.heart, served.zigzag} and len(decided().clears) == 1
    press_twice(page, "Undo clearing", "The lines are back")
    assert decided().withdrawn == {served.heart} and not decided().clears

    page.get_by_label("From", exact=True).fill("08:58")
    page.get_by_label("Until").fill("09:30")
    press_twice(page, "Withdraw this span", "5 tracks withdrawn")
    with page.expect_download() as download:
        page.get_by_role("button", name="tracks.csv").click()
    assert {line.split(",")[0] for line in download.value.path().read_text().splitlines()[1:]} == {
        "2",
        *map(str, range(8, 29)),
    }
    press_twice(page, "Undo withdrawing 08:58 to 09:30", "are back")
    assert decided().withdrawn == {served.heart}


def test_drawings_wait_in_a_queue_on_the_phone(served, console):
    served.configure(approval=True)
    page, drawing = console("wall", width=360), f"/day/{served.today}/drawing-1-0.svg"
    expect(page.locator("#queue h2")).to_have_text("2 drawings to approve")
    expect(page.locator("#queue .primary").first).to_be_in_viewport()
    assert served.public.get(drawing).status == 404
    press_twice(page, "Approve track 1 ", "in the gallery")
    assert served.public.get(drawing).status == 200 and not served.archive.moderation(served.tuesday).approved
    expect(page.locator("#queue h2")).to_have_text("1 drawing to approve")


def test_locking_locks_every_tab(console):
    one = console("health")
    other = console("colours", beside=one)
    one.get_by_role("button", name="Lock the console").dblclick()
    expect(other.locator("[name=secret]")).to_be_visible()
    other.reload()
    expect(other.locator("[name=secret]")).to_be_visible()


def test_this_week_is_the_walls_own_after_a_typo_and_after_mondays_reset(served, console):
    stylist, page = Stylist(served.site), console("colours")
    marked = page.locator("#shelf label", has_text="this week").locator("input")
    (served.folder / f"palettes/{stylist.palette_of(served.today)}.toml").write_text("colours = [")
    expect(page.locator("#shelf")).to_contain_text("has a mistake")
    expect(marked).to_have_attribute("value", stylist.palette_of(served.today))
    served.wall.style = stylist.style(monday := dt.date(2027, 5, 17))
    expect(marked).to_have_attribute("value", stylist.palette_of(monday))


def test_the_preview_leaves_days_that_are_over_as_they_were(served):
    draft = {"date": str(served.today), "palette": {"colours": ["#501060", "#90ee90"]}}
    draft["changes"] = {"display": {"monday_width": 100}}
    days = served.console.send("POST", "/api/week", draft).json["days"]
    shown = replace(served.archive.heading(served.tuesday).style, date=str(served.tuesday))
    assert days[1] == {**vars(shown), "palette": "Over"}
    assert [day["ink"] in ("#501060", "#90ee90") for day in days] == [False] * 3 + [True] * 4


def test_a_setting_that_the_wall_could_not_start_with_is_not_saved(served):
    text = served.site_file.read_text().replace('source = "demo"', 'source = "demo:nonsense"')
    served.site_file.write_text(text)
    answer = served.console.send("PATCH", "/api/settings", {"changes": {"hours": {"monday": "closed"}}})
    assert answer.status == 422 and "nonsense" in answer.text and served.site_file.read_text() == text


def test_a_gimp_palette_is_edited_as_one_of_ours_and_keeps_its_weeks(served):
    (served.folder / "palettes/port.gpl").write_text("GIMP Palette\nName: Harbour\n#\n 20  30  70\tNavy\n255 250 235\n")
    entry = next(each for each in served.console.get("/api/palettes").json["palettes"] if each["file"] == "port")
    assert (entry["palette"]["name"], entry["palette"]["colours"]) == ("Harbour", ["#141e46", "#fffaeb"])
    edit = {"version": entry["version"], "palette": {**entry["palette"], "highlights": ["red"]}}
    assert served.console.send("PUT", "/api/palettes/port", edit).json["saved"] == "port"
    assert sorted(path.name for path in served.folder.glob("palettes/port*")) == ["port.gpl.converted", "port.toml"]
