"""A technician's work in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from installation.geometry.rig import Rig
from tests.support.walls import until
from tests.support.web import Client

CORNERS = [(120, 60), (520, 60), (520, 300), (120, 300)]  # 10 by 6 metres


def click(board, *pixels):
    expect(board).to_be_visible()
    scale = board.bounding_box()["width"] / 640
    for x, y in pixels:
        board.click(position={"x": x * scale, "y": y * scale})


def type_distances(panel, *distances):
    for field, distance in zip(panel.locator("#distances input").all(), distances, strict=False):
        field.fill(distance)


def test_from_init_to_a_calibrated_wall_without_an_editor(new_wall, page, enter):
    wall, panel = new_wall, enter(new_wall, "camera")
    board = panel.locator("#board")
    expect(panel.locator("#fit")).to_have_text("The floor is not calibrated yet.")
    for label, stage in {"Foreground": "foreground", "Sun": "sun", "People": "people", "Tracks": "tracks"}.items():
        with page.expect_response(f"**/api/camera/{stage}?*") as answer:
            panel.get_by_role("radio", name=label).check()
        assert answer.value.headers["content-type"] == "image/jpeg"

    click(board, *CORNERS)
    type_distances(panel, "10", "6", "13", "6")
    panel.get_by_role("button", name="Check").click()
    expect(page.locator("#notice")).to_contain_text("Opposite sides differ")
    type_distances(panel, "10", "6", "10,04", "6")
    with page.expect_response("**/api/floor/grid") as grid:
        panel.get_by_role("button", name="Check").click()
    assert grid.value.ok
    expect(panel.locator("#fit")).to_contain_text("agree with each other to within 2 cm")
    assert not wall.site.floor.image_points

    panel.get_by_label("Area", exact=True).check()
    click(board, (160, 100), (480, 100), (480, 260), (160, 260))
    panel.get_by_label("Masks", exact=True).check()
    click(board, (20, 20), (100, 20), (20, 80))
    panel.get_by_role("button", name="Begin another mask").click()
    click(board, (540, 320), (620, 320), (620, 260))
    panel.get_by_role("button", name="Save floor").click()
    expect(page.locator("#notice")).to_contain_text("The floor is saved")
    assert np.array(wall.site.floor.area) == pytest.approx(np.array([(1, 1), (9, 1), (9, 5), (1, 5)]), abs=0.1)
    assert np.array(wall.site.camera.masks)[:, 0] == pytest.approx(np.array([(20, 20), (540, 320)]), abs=2)
    until(lambda: wall.archive.heading(wall.today).floor.outline == wall.site.floor.area)

    panel.get_by_label("Turn the picture").select_option("Upside down")
    panel.get_by_label("Mirror").check()
    panel.get_by_role("button", name="Save orientation").click()
    until(lambda: (wall.site.display.rotate, wall.site.display.mirror) == (180, True))

    page.get_by_role("link", name="Health").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("All is well")
    expect(page.locator("#figures div", has_text="Room on the disk")).to_contain_text("GB")
    assert Client(wall.address).get("/api/camera/camera").status == 401


def test_points_are_placed_moved_and_removed_by_keyboard_and_by_dragging(served, page, enter, tab_to):
    panel = enter(served, "camera")
    expect(panel.get_by_label("1 to 2")).to_have_value("16")
    panel.get_by_label("Masks", exact=True).check()
    tab_to(panel.locator("#board"))
    for key in ("Enter", "Shift+ArrowRight", "Enter", "Shift+ArrowDown", "Enter", "ArrowLeft", "Enter", "Delete"):
        page.keyboard.press(key)
    tab_to(panel.get_by_role("button", name="Point 2"))
    page.keyboard.press("ArrowUp")
    panel.get_by_role("button", name="Point 1").drag_to(panel.locator("#board"), target_position={"x": 0.4, "y": 0.4})
    panel.get_by_role("button", name="Save floor").press("Enter")
    (mask,) = until(lambda: served.site.camera.masks)
    assert np.array(mask) == pytest.approx(np.array([(0, 0), (340, 179), (340, 200)]), abs=0.9)


def test_the_camera_is_chosen_and_the_background_relearnt(served, page, enter):
    panel = enter(served, "camera")
    panel.get_by_label("Source:").fill("basler:emulator")
    panel.get_by_label("Exposure").fill("ten")
    panel.get_by_role("button", name="Save camera").press("Enter")
    expect(page.locator("#notice")).to_contain_text("is not a number")
    panel.get_by_label("Exposure").fill("7,5")
    panel.get_by_role("button", name="Save camera").press("Enter")
    expect(panel.locator("#not-in-use")).to_contain_text("not running on this source")
    assert (served.site.camera.source, served.site.camera.exposure_ms) == ("basler:emulator", 7.5)
    panel.get_by_role("button", name="Relearn the background").press("Enter")
    until(lambda: served.wall.relearnt == 1)


def test_an_unwell_wall_says_why(served, page, enter):
    served.wall.figures = {
        "well": False,
        "problems": ["The camera is <b>gone</b>."],
        "faults": [{"t": 1810195200, "message": "Cannot write /srv/wall"}],
        "frame_age": 12.5,
    }
    panel = enter(served, "health")
    expect(panel.get_by_role("heading", level=1)).to_have_text("The wall is unwell")
    for text in ("The camera is <b>gone</b>.", "12.5 s", "13 May 2027, 10:00:00", "Cannot write /srv/wall"):
        expect(panel).to_contain_text(text)


def test_new_floor_points_leave_the_area_and_the_camera_where_they_were(served):
    text = served.site_file.read_text().replace("# position = [8, 6, 20]", "position = [8, 4.5, 20]")
    served.site_file.write_text(text.replace("[floor]", "[floor]\narea = [[2, 1], [14, 1], [14, 8]]"))
    version = served.console.get("/api/floor").json["version"]
    draft = {"version": version, "points": CORNERS, "distances": [10, 6, 10, 6, None, None]}
    assert served.console.send("PUT", "/api/floor", draft).status == 200
    pixels = Rig.from_site(served.site).cameras[0].projection.to_image(served.site.floor.area)
    assert pixels == pytest.approx(np.array([(80, 40), (560, 40), (560, 320)]), abs=0.5)
    assert served.site.camera.position == pytest.approx((5, 3, 20))
