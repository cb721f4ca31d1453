from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation import tomlfile
from installation.config import Site, load_site
from installation.errors import Problem
from installation.geometry.learnt import LearntView, learnt_from_json, learnt_to_json
from installation.geometry.lens import Lens
from installation.geometry.perspective import Aim, Perspective
from installation.geometry.rig import Rig

SIZE = (900, 1200)
PIXELS = [[0, 0], [900, 0], [900, 1200], [0, 1200]]
WEST = {"name": "west", "source": "basler", "image_points": PIXELS, "floor_points": [[0, 0], [9, 0], [9, 12], [0, 12]]}
EAST = {**WEST, "name": "east", "floor_points": [[16, 12], [7, 12], [7, 0], [16, 0]]}
LIDAR = {"name": "lidar", "source": "tuio://127.0.0.1:3333"}
AREA = [[0, 0], [16, 0], [16, 12], [0, 12]]
SIZES = {"west": SIZE, "east": SIZE, "camera": SIZE}
LENSES = [
    None,
    Lens(SIZE, (1100, 1100), (450, 600), (-0.25, 0.08, 0.001, 0, 0)),
    Lens(SIZE, (285, 285), (450, 600), (-0.03, 0.005, 0, 0), fisheye=True),
]


def rig(*cameras, area=None, sizes=SIZES):
    return Rig.from_site(Site(cameras=cameras, floor={"area": area}), sizes)


def test_one_camera_is_the_same_however_it_is_written():
    marks = {key: WEST[key] for key in ("image_points", "floor_points")}
    single = Site(camera={"source": "basler", "detector": "Blobs"}, floor=marks)
    assert (
        single.all_cameras[0].model_dump()
        == Site(cameras=[{**WEST, "name": "camera", "detector": "blobs"}]).all_cameras[0].model_dump()
    )
    assert Rig.from_site(single, SIZES) == rig({**WEST, "name": "camera"})


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('[camera]\nfps = 9\n[[cameras]]\nname = "a"', "go in a camera's entry"),
        ('[[cameras]]\nname = "a"\n[[cameras]]\nname = "A"', "two are named"),
        ('[[cameras]]\nsource = "basler"', "item 1.name: it is missing"),
        ('[[cameras]]\nname = "../a"', "give a name"),
        ('[cameras]\nname = "a"', "list"),
        ('[camera]\nsource = "basler"\n[floor]\narea = [[0, 0], [1, 0], [1, 1]]', "needs image_points"),
    ],
)
def test_a_list_of_cameras_is_checked(text, reason):
    with pytest.raises(Problem, match=reason):
        tomlfile.parse(Site, text, Path("site.toml"))


def test_the_floor_is_the_area_or_else_all_that_the_cameras_cover():
    assert rig(WEST, EAST, area=AREA).floor.outline == tuple(map(tuple, AREA))
    floor = rig(WEST, EAST, {"name": "new", "source": "basler"}).floor
    assert (np.min(floor.outline, axis=0).tolist(), np.max(floor.outline, axis=0).tolist()) == ([0, 0], [16, 12])
    assert floor.axes == ((1, 0), (0, 1))


def test_a_tracker_spans_the_area_unless_it_has_points():
    assert rig(LIDAR, area=AREA).camera("lidar").projection.to_floor((0.25, 1))[0] == pytest.approx((4, 12), abs=1e-4)
    marked = {**LIDAR, "image_points": [[0, 0], [1, 0], [1, 1], [0, 1]], "floor_points": EAST["floor_points"]}
    (lidar,) = rig(marked).cameras
    assert lidar.projection.to_floor((0, 0))[0] == pytest.approx((16, 12), abs=1e-4)
    assert lidar.sees(np.array([(8.0, 6), (6, 6)])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("camera", "area", "reason"),
    [
        ({**EAST, "lens": "misspelt.yml"}, None, "Cannot read"),
        ({**EAST, "floor_points": [[16, 12], [7, 0], [7, 12], [16, 0]]}, None, "same order"),
        ({**EAST, "floor_points": np.multiply(EAST["floor_points"], 100).tolist()}, None, "in metres"),
        ({**EAST, "masks": [PIXELS]}, None, "masks hide all"),
        ({**EAST, "masks": [[[600, 0], [900, 0], [900, 1200], [600, 1200]]]}, [[0, 0], [9, 0], [9, 9]], "masks hide"),
        (EAST, [[0, 0], [6, 0], [6, 6]], "None of the floor"),
        ({**LIDAR, "name": "east"}, None, "Give floor.area"),
        ({**EAST, "source": "augmenta://127.0.0.1:12000"}, None, "look like pixels"),
    ],
)
def test_geometry_that_cannot_work_is_refused_by_the_cameras_name(camera, area, reason):
    with pytest.raises(Problem, match=f"Camera 'east'.*{reason}"):
        rig(WEST, camera, area=area)


@pytest.mark.parametrize("sizes", [SIZES, None])
def test_floor_points_a_hundred_times_too_small_are_refused_but_one_tile_will_do(sizes):
    with pytest.raises(Problem, match=r"0\.011 square metres.*too small"):
        rig({**WEST, "floor_points": np.divide(WEST["floor_points"], 100).tolist()}, sizes=sizes)
    tile = np.array([[4, 5], [4.6, 5], [4.6, 5.6], [4, 5.6]])
    assert rig({**WEST, "image_points": (100 * tile).tolist(), "floor_points": tile.tolist()}, sizes=sizes).floor


@pytest.mark.parametrize("camera", [WEST, LIDAR])
@pytest.mark.parametrize(
    ("area", "reason"),
    [
        ([[0, 0], [9, 0], [0, 12], [9, 12]], "crosses itself, after its corners 2 and 4"),
        ([[0, 0], [9, 0], [9, 12], [2, 12], [5, -1]], "crosses itself, after its corners 1 and 4"),
        ([[0, 0], [0.09, 0], [0.09, 0.12]], "less than a square metre"),
    ],
)
def test_an_area_that_is_no_floor_is_refused(camera, area, reason):
    with pytest.raises(Problem, match=reason):
        rig(camera, area=area)


def test_an_area_may_have_a_dent_a_hole_and_its_first_corner_again():
    hole = [[2.1, 3.3], [2.1, 6], [4, 6], [4, 3.3], [2.1, 3.3]]
    area = [[0, 0], *hole, [0, 0], [9, 0], [6, 6], [9, 12], [0, 12], [0, 0]]
    assert len(rig(WEST, area=area).floor.outline) == len(area)


def test_a_stored_rig_is_read_even_if_a_site_with_it_is_refused():
    (west,) = rig(WEST).cameras
    tiny = tuple((x / 100, y / 100) for x, y in west.floor_points)
    stored = Rig.from_json(Rig((replace(west, floor_points=tiny, area=(*tiny[:2], *tiny[:1:-1])),)).to_json())
    assert stored.floor and stored.shares_coordinates(stored) and not stored.shares_coordinates(rig(WEST))


def test_real_sites_are_accepted_and_refused_once_shrunk(data):
    sites = [load_site(path) for path in data.glob("footage/**/site.toml")]
    assert sites
    for site in sites:
        assert Rig.from_site(site).floor
        (camera,) = site.all_cameras
        shrunk = camera.model_copy(update={"floor_points": np.divide(camera.floor_points, 100).tolist()})
        with pytest.raises(Problem, match="too small"):
            Rig.from_site(site.with_cameras([shrunk], None))


@given(st.sampled_from(LENSES), st.floats(0, 0.7), st.floats(-2, 2), st.floats(-2, 2), st.floats(0, 2))
def test_a_point_at_any_height_goes_to_its_pixel_and_back(lens, tilt, x, y, height):
    view, place = Perspective.aimed(SIZE, Aim(tilt, 10), lens), np.array([[x, y]])
    pixel = view.to_image(place, height)
    assert view.standing_at(pixel, height) == pytest.approx(place, abs=1e-3)
    moved = view.to_image(np.add(place, (0.02, -0.01)), height + 0.02) - pixel
    assert view.slopes(place, height) @ (0.02, -0.01, 0.02) == pytest.approx(moved, abs=0.05)


def test_a_ceiling_fisheye_finds_its_own_position_and_sees_to_sixty_degrees(tmp_path):
    LENSES[2].save(tmp_path / "lens.yml", 0)
    true, marks = Perspective.aimed(SIZE, Aim(0, 4), LENSES[2]), np.array([(-3.0, -2), (3, -2), (3, 2), (-3, 2)])
    points = {"image_points": true.to_image(marks).tolist(), "floor_points": marks.tolist()}
    built = rig({**WEST, **points, "lens": tmp_path / "lens.yml"})
    edge = 4 * np.tan(np.radians(60)) * np.array([(1.0, 0), (0, -1), (-0.6, 0.8)])
    assert built.cameras[0].sees(edge).all()
    assert built.cameras[0].perspective.standing_at(true.to_image(edge, 0.9), 0.9) == pytest.approx(edge, abs=0.01)
    assert 7 < np.abs(built.floor.outline).max() < 12
    assert Rig.from_json(built.to_json()) == built


def test_a_camera_sees_neither_beyond_its_picture_nor_through_a_mask():
    (west,) = rig(
        {**WEST, "position": [4.5, 6, 12], "masks": [[[400, 500], [500, 500], [500, 700], [400, 700]]]}
    ).cameras
    assert west.sees(np.array([(2.0, 2), (4.5, 6), (10, 6)])).tolist() == [True, False, False]


def test_only_new_points_for_every_camera_make_new_coordinates():
    shifted = {**WEST, "floor_points": np.add(WEST["floor_points"], (1, 0)).tolist()}
    for other in rig(WEST, EAST), rig({**WEST, "name": "camera"}, area=AREA), rig(WEST, sizes=None):
        assert rig(WEST).shares_coordinates(other) and other.shares_coordinates(rig(WEST))
    assert rig(WEST, EAST).shares_coordinates(rig(shifted, EAST))
    assert not rig(WEST).shares_coordinates(rig(shifted))


def test_what_was_learnt_is_kept_and_dropped_with_the_picture_that_it_belongs_to():
    learnt = {"camera": LearntView(SIZE, aim=Aim(0.3, 11), floor_aim=Aim(0.2, 10), samples=40)}
    assert learnt_from_json(learnt_to_json(learnt)) == learnt
    known = Rig.from_site(Site(), SIZES, learnt)
    assert known.floor and known.shares_coordinates(Rig.from_json(known.floor.rig))
    improved = {"camera": replace(learnt["camera"], aim=Aim(0.4, 11), samples=90)}
    assert Rig.from_site(Site(), SIZES, improved).floor == known.floor
    assert Rig.from_site(Site(), {"camera": (640, 480)}, learnt).floor is None
    rescaled = {"camera": replace(learnt["camera"], floor_aim=Aim(0.2, 20))}
    assert not known.shares_coordinates(Rig.from_site(Site(), SIZES, rescaled))


def test_the_first_releases_note_of_what_was_learnt_still_opens():
    note = {"frame": list(SIZE), "floor": None, "first_view": [0, 2, 0, 0], "view": [0.1, 2, 0, 0.5], "fit_at": 60}
    assert learnt_from_json(note)["camera"] == LearntView(
        SIZE, aim=Aim(0.1, np.exp(2.5), 0, np.exp(0.5)), floor_aim=Aim(0, np.exp(2)), samples=40
    )
    floor = rig(WEST).cameras[0].projection.homography.round(6).tolist()
    learnt = learnt_from_json({**note, "floor": floor, "first_view": None, "view": [4, 5, 2, 0]})
    (camera,) = Rig.from_site(Site(cameras=[{**WEST, "name": "camera"}]), SIZES, learnt).cameras
    assert camera.valid_learnt.position == pytest.approx((4, 5, np.exp(2)))
    for junk in None, [], {}, {"cameras": 3}, {**note, "view": None}:
        assert learnt_from_json(junk) == {}
