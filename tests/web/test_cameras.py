"""Several cameras in the console, and what it refuses to save about any."""

import numpy as np
import pytest
from playwright.sync_api import expect

from installation.config import Site
from installation.geometry.lens import Lens
from installation.geometry.rig import Rig
from installation.model import Visitor
from installation.simulator import with_demo_calibration
from installation.tracking.offsets import Disagreement
from tests.support.walls import until

SQUARE, SIDES = [[100, 100], [200, 100], [200, 200], [100, 200]], [4, 4, 4, 4, None, None]
EVERYTHING = [[0, 0], [640, 0], [640, 360], [0, 360]]


def click(board, *pixels, width=640):
    expect(board).to_be_visible()
    scale = board.bounding_box()["width"] / width
    for x, y in pixels:
        board.click(position={"x": x * scale, "y": y * scale})


def save_floor(served, **draft):
    version = served.console.get(f"/api/floor?camera={draft.get('camera', 'camera')}").json["version"]
    return served.console.send("PUT", "/api/floor", {"version": version, **draft})


def test_a_second_camera_is_added_calibrated_on_shared_marks_and_refined(served, page, enter):
    panel = enter(served, "camera")
    expect(panel.locator("#plan-band")).to_be_hidden()
    panel.get_by_label("Its name").fill("east door")
    panel.get_by_label("Where its pictures come from").fill("basler:emulator")
    panel.get_by_role("button", name="Add camera").dblclick()
    expect(panel.get_by_role("radio", name="east door (not calibrated)")).to_be_checked()
    expect(page.locator("#notice")).to_contain_text("east door is added")
    first, _ = served.site.cameras
    assert (first.name, first.fps, len(first.image_points)) == ("camera", 2, 4)

    # It hangs upside down, 10 m further along, and sees the first camera's last 6 m.
    marks = np.array([(440, 40), (600, 40), (600, 320), (440, 320)])
    click(panel.locator("#board"), *((640, 360) - (marks - (400, 0))), (40, 180))
    click(panel.locator("#shared"), *marks)
    expect(panel.get_by_label("Mark 4, y")).not_to_have_value("")
    panel.get_by_role("button", name="Save floor").click()
    expect(page.locator("#notice")).to_contain_text("Mark 5, x needs a number")
    panel.get_by_label("Mark 5, x").fill("25")
    panel.get_by_label("Mark 5, y").fill("4,5")
    panel.get_by_role("button", name="Save floor").dblclick()
    expect(page.locator("#notice")).to_contain_text("The floor is saved")
    calibrated = Rig.from_site(served.site).camera("east door").projection
    assert calibrated.to_floor((320, 180))[0] == pytest.approx((18, 4.5), abs=0.1)

    served.wall.site, served.wall.visitors = served.site, (Visitor(1, (13, 4), (0, 0), 0),)
    walked = np.random.default_rng(0).uniform((10, 0), (16, 9), (300, 1, 2))
    served.wall.disagreements = [Disagreement("camera", "east door", walked + np.array([(0, 0), (0.4, -0.3)]))]
    expect(panel.locator("#plan .cover")).to_have_text(["camera", "east door"])
    expect(panel.locator("#visitors circle")).to_have_count(1)
    expect(panel.locator("#disagreements")).to_contain_text("camera and east door: 50 cm apart")
    panel.get_by_role("button", name="Refine the fit").dblclick()
    expect(page.locator("#notice")).to_contain_text("from 50 cm to 0 cm")
    refined = Rig.from_site(served.site).camera("east door").projection
    assert refined.to_floor((320, 180)) - calibrated.to_floor((320, 180)) == pytest.approx(
        np.array([(-0.4, 0.3)]), abs=0.01
    )
    assert served.site.cameras[0] == first
    assert served.console.send("POST", "/api/plan/refine").status == 422  # those walkers were seen with the old points

    click(panel.locator("#plan"), (100, 200), (1100, 200), (1100, 500), width=1200)
    panel.get_by_role("button", name="Save area").dblclick()
    assert np.ptp(until(lambda: served.site.floor.area), axis=0) == pytest.approx((22.8, 6.8), abs=0.3)

    panel.get_by_label("Name", exact=True).fill("east")
    panel.get_by_role("button", name="Save camera").dblclick()
    expect(panel.get_by_role("radio", name="east", exact=True)).to_be_checked()
    page.once("dialog", lambda question: question.accept())
    panel.get_by_role("button", name="Remove this camera").dblclick()
    expect(page.locator("#notice")).to_contain_text("east is removed")
    assert served.site.cameras == (first,)


def test_a_list_from_before_a_change_does_not_turn_the_console_to_another_camera(served, page, enter):
    panel, held = enter(served, "camera"), []
    expect(panel.get_by_label("Source:")).to_have_value("demo")
    old = served.console.get("/api/cameras").json
    page.route(
        "**/api/cameras", lambda route: held.append(route) if route.request.method == "GET" else route.fallback()
    )
    until(lambda: page.wait_for_timeout(50) or held)
    panel.get_by_label("Its name").fill("east")
    panel.get_by_label("Where its pictures come from").fill("basler:emulator")
    panel.get_by_role("button", name="Add camera").click()
    expect(page.locator("#notice")).to_contain_text("east is added")
    held[0].fulfill(json=old)
    until(lambda: page.wait_for_timeout(50) or held[1:])  # the next turn waits for that one
    assert panel.get_by_label("Source:").input_value() == "basler:emulator"


def test_a_camera_that_goes_while_its_floor_is_fetched_does_no_harm(served, page, enter):
    panel = enter(served, "camera")
    expect(panel.get_by_label("Source:")).to_have_value("demo")
    listed = served.console.get("/api/cameras").json
    listed["cameras"][0]["name"] = "gone"
    with page.expect_response(lambda response: response.status == 404 and "gone" in response.url):
        page.route("**/api/cameras", lambda route: route.fulfill(json=listed))
    page.unroute("**/api/cameras")
    expect(panel.locator("#cameras input")).to_have_value("camera")


def test_a_dead_cameras_last_picture_is_not_shown(served, enter):
    panel = enter(served, "camera")
    expect(panel.locator("#board image[href]")).to_have_count(1)
    served.wall.camera_view = lambda stage, camera: None
    expect(panel.locator("#no-camera")).to_contain_text("sends no picture")
    expect(panel.locator("#board image[href]")).to_have_count(0)


def test_what_could_not_work_is_not_saved(served):
    served.site_file.write_text(served.site_file.read_text().replace('source = "demo"', 'source = "basler:emulator"'))
    served.wall.site = served.site
    (served.folder / "junk.yml").write_text("no lens")
    Lens((1280, 960), (900, 900), (640, 480), (0, 0, 0, 0)).save(served.folder / "large.yml", 0)
    before = served.files()
    for draft, why in [
        ({"points": SQUARE[:3], "distances": SIDES}, "four points"),
        ({"points": [[0, 0], [10, 10], [20, 20], [30, 30]], "distances": SIDES}, "collinear"),
        ({"points": [[x * 9, y] for x, y in SQUARE], "distances": SIDES}, "outside the camera's picture"),
        ({"points": SQUARE, "places": [[0, 0], [4, 4], [4, 0], [0, 4]]}, "same order"),
        ({"points": SQUARE, "places": [[0, 0]]}, "each one its place"),
        ({"area": SQUARE[:2]}, "three points"),
        ({"area": [[0, 0], [1, 0], [0, 1]]}, "square metre"),
        ({"masks": [EVERYTHING]}, "masks hide all"),
    ]:
        assert why in save_floor(served, **draft).json["error"]
    version = served.console.get("/api/cameras").json["cameras"][0]["version"]
    for keys, why in [
        ({"source": "../photos"}, "The source is"),
        ({"source": "file:///photos/a.jpg"}, "The source is"),
        ({"source": "tuio://127.0.0.1:3333"}, "The source is"),
        ({"source": "demo:nonsense"}, "no scenario"),
        ({"lens": "../secret.txt"}, "Choose a lens file"),
        ({"lens": "junk.yml"}, "not a lens file"),
        ({"lens": "large.yml"}, "for pictures of 1280x960"),
        ({"gain": 3, "version": "old"}, "Someone else"),
    ]:
        assert why in served.console.send("PATCH", "/api/cameras/camera", {"version": version, **keys}).json["error"]
    assert "already" in served.console.send("POST", "/api/cameras", {"name": "Camera", "source": "0"}).json["error"]
    assert "needs one camera" in served.console.send("DELETE", "/api/cameras/camera").json["error"]
    served.wall.site = served.site.model_copy(update={"camera": Site().camera})  # as with --source demo
    assert "started on the demo" in save_floor(served, masks=[SQUARE]).json["error"]
    assert served.files() == before


def test_only_a_save_of_the_same_camera_stands_in_the_way(served):
    version = served.console.get("/api/floor").json["version"]
    served.site_file.write_text(served.site_file.read_text().replace("seed = 1", "seed = 2"))
    assert served.console.send("PUT", "/api/floor", {"version": version, "masks": [SQUARE]}).status == 200
    assert served.console.send("PUT", "/api/floor", {"version": version, "masks": []}).status == 409


def test_a_mask_on_one_of_the_demo_halls_cameras_writes_them_all_out(served):
    served.site_file.write_text('[camera]\nsource = "demo:hall"  # to try it\n')
    served.wall.site = served.site
    before = with_demo_calibration(served.site)
    assert save_floor(served, camera="east", masks=[SQUARE]).status == 200
    after = with_demo_calibration(served.site)
    assert (after.cameras[:2], after.floor) == (before.cameras[:2], before.floor)
    assert after.cameras[2] == before.cameras[2].model_copy(update={"masks": (tuple(map(tuple, SQUARE)),)})
    assert served.console.send("DELETE", "/api/cameras/north").status == 200
    assert [camera.name for camera in served.site.cameras] == ["corner", "east"]
