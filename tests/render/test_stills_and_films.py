"""Stills, vectors and films, as functions and as commands."""

import math
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import skia
from PIL import Image

from installation.archive.folder import Archive
from installation.config import DisplaySettings, Site
from installation.errors import Problem
from installation.export import day_files
from installation.export.film import FPS, write_film
from installation.export.picture import DRAWING_SIZE, render_sheet, save_picture
from installation.export.studio import Studio
from installation.formats.track_files import write_tracks
from installation.model import Day, Drawing, Figure, Moderation, Period, Verdict
from installation.scene.compose import close_up
from tests.archive.days import MONDAY, record
from tests.render.walks import FLOOR, HIGHLIGHT, MORNING, SIZE, at, circle, drawn, passers_by, scene_of, walk
from tests.support.render import render_picture

COLOURS = ("#204060", "#f0d080", "#ff0000")
LOOP = walk([(1, 8), *circle((8, 4), 2), (15, 8)], speed=1)
LOOP_SPAN = (MORNING + 9.9, MORNING + 22.3)
LOOP_FIGURE = Figure(1, 0, {1: Drawing(*LOOP_SPAN, 1)})


def pixels_of(path):
    if path.suffix != ".svg":
        return np.asarray(Image.open(path), int)
    root = ElementTree.parse(path).getroot()
    surface = skia.Surface(int(root.get("width")), int(root.get("height")))
    skia.SVGDOM.MakeFromStream(skia.Stream.MakeFromFile(str(path))).render(surface.getCanvas())
    return surface.toarray(colorType=skia.kRGBA_8888_ColorType)[..., :3].astype(int)


def frames_of(path):
    with av.open(str(path)) as film:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in film.decode()]


@pytest.mark.parametrize(("name", "tolerance"), [("day.png", 0), ("day.JPG", 4), ("day.svg", 18)])
def test_each_format_shows_the_wall(painter, plain_nib, tmp_path, name, tolerance):
    scene = scene_of(LOOP, *passers_by(20, 20), colours=COLOURS, highlights={1: (LOOP_SPAN,)}, mirror=True)
    save_picture(scene, math.inf, SIZE, tmp_path / name)
    wall = drawn(painter, scene)
    assert abs(pixels_of(tmp_path / name) - wall)[(wall != wall[0, 0]).any(axis=2)].mean() <= tolerance


def test_vectors_hold_every_track_once_however_faded(tmp_path):
    save_picture(scene_of(*passers_by(30, 80_000)), math.inf, SIZE, tmp_path / "day.svg")
    paths = ElementTree.parse(tmp_path / "day.svg").findall("{*}g[@id='ink']/{*}path")
    assert len(paths) == 30 and min(float(path.get("stroke-opacity")) for path in paths) > 0.01


@pytest.mark.parametrize("name", ["empty.png", "empty.svg"])
def test_a_day_without_visitors_is_its_background(tmp_path, name):
    save_picture(scene_of(colours=COLOURS), math.inf, SIZE, tmp_path / name)
    assert (pixels_of(tmp_path / name) == (0x20, 0x40, 0x60)).all()


@pytest.mark.parametrize("name", ["drawing.png", "drawing.svg"])
def test_a_drawing_is_cropped_without_the_way_in_and_out_or_other_people(tmp_path, name):
    day = Day(scene_of().style, FLOOR, [LOOP, *passers_by(20, 20)])
    save_picture(close_up(day, LOOP_FIGURE, DisplaySettings()), math.inf, DRAWING_SIZE, tmp_path / name)
    pixels = pixels_of(tmp_path / name)
    rows, columns = pixels.any(axis=2).nonzero()
    radii = np.hypot(rows - 600, columns - 600)
    assert radii.min() > 430 and radii.max() < 560
    assert tuple(np.median(pixels[rows, columns], axis=0)) == HIGHLIGHT


def test_a_withdrawn_drawing_cannot_be_cropped():
    with pytest.raises(Problem, match="no drawing"):
        close_up(Day(scene_of().style, FLOOR, [LOOP], {}, Moderation(frozenset([1]))), LOOP_FIGURE, DisplaySettings())


def test_a_sheet_shows_each_scene():
    scenes = [scene_of(LOOP, colours=(f"#{level:02x}0000", "#ffffff", "#ff0000")) for level in range(10, 80, 10)]
    sheet = np.asarray(render_sheet(scenes, math.inf, ["A day"] * 7, tile_size=(160, 90)))
    assert all((sheet == (level, 0, 0)).all(axis=2).sum() > 0.9 * 160 * 90 for level in range(10, 80, 10))


def test_a_still_owes_nothing_to_those_made_before_it_in_the_same_studio():
    lit, plain = scene_of(LOOP, highlights={1: (LOOP_SPAN,)}), scene_of(*passers_by(9, 20), colours=COLOURS, width=4)
    stills = [(lit, SIZE), (plain, SIZE), (lit, (200, 300)), (plain, SIZE), (lit, SIZE)]
    with Studio() as studio:
        shared = [studio.painter(scene, math.inf, size).picture() for scene, size in stills]
    assert shared == [render_picture(scene, math.inf, size) for scene, size in stills]


def test_threads_render_side_by_side(painter):
    scene = scene_of(LOOP)
    with ThreadPoolExecutor(3) as pool:
        pictures = list(pool.map(lambda _: np.asarray(render_picture(scene, math.inf, SIZE)), range(6)))
    assert (np.array(pictures) == drawn(painter, scene)).all()


def test_a_film_is_h264_for_browsers_and_ends_on_the_wall(painter, tmp_path):
    scene = scene_of(LOOP, *passers_by(9, 20), colours=COLOURS, highlights={1: (LOOP_SPAN,)})
    day = Day(scene.style, FLOOR, scene.tracks, {1: Verdict(1, (Drawing(*LOOP_SPAN, 1),))})
    write_film(day, DisplaySettings(), tmp_path / "day.mp4", (641, 361), seconds=2)
    with av.open(str(tmp_path / "day.mp4")) as film:
        codec = film.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", *SIZE)
    content, frames = (tmp_path / "day.mp4").read_bytes(), frames_of(tmp_path / "day.mp4")
    assert content.index(b"moov") < content.index(b"mdat")
    assert len(frames) == 2 * FPS
    assert tuple(frames[0][5, 5]) == pytest.approx((0x20, 0x40, 0x60), abs=3)
    assert abs(frames[-1] - drawn(painter, scene)).mean() < 4


def test_a_film_has_the_days_colours(tmp_path):
    scene = scene_of(LOOP, colours=("#20c040", "#f0d080", "#d020a0"), width=200)
    day = Day(scene.style, FLOOR, scene.tracks, {1: Verdict(1, (Drawing(*LOOP_SPAN, 1),))})
    write_film(day, DisplaySettings(), tmp_path / "day.mp4", (320, 180), seconds=2)
    last = frames_of(tmp_path / "day.mp4")[-1]
    assert tuple(last[5, 5]) == pytest.approx((0x20, 0xC0, 0x40), abs=4)
    assert at(last, 6, 4) == pytest.approx((0xD0, 0x20, 0xA0), abs=12)


def test_a_film_honours_withdrawals_and_wipes(tmp_path):
    tracks = [walk([(1, y), (15, y)], id=y, speed=1) for y in (2, 6)]
    day = Day(scene_of().style, FLOOR, tracks, moderation=Moderation(frozenset([2]), clears=(MORNING + 7,)))
    write_film(day, DisplaySettings(), tmp_path / "day.mp4", SIZE, seconds=2)
    frames = frames_of(tmp_path / "day.mp4")
    assert max(at(frame, 4, 2)[0] for frame in frames) < 10
    assert at(frames[12], 4, 6)[0] > 100 and at(frames[-1], 4, 6)[0] < 10 and at(frames[-1], 12, 6)[0] > 100


def test_a_film_hurries_through_the_night(tmp_path):
    guard = walk([(1, 1), (2, 1)], start=MORNING - 40_000)
    day = Day(scene_of().style, FLOOR, [guard, *passers_by(40, 7200)])
    write_film(day, DisplaySettings(), tmp_path / "day.mp4", (160, 90), seconds=2)
    assert frames_of(tmp_path / "day.mp4")[FPS // 3][20:].max() > 40


def test_a_fast_film_has_its_length_and_lines_fade_in(tmp_path):
    day = Day(scene_of().style, FLOOR, [walk([(1, y), (15, y)], y, MORNING + 400 * y) for y in (1, 4, 7)])
    write_film(day, DisplaySettings(), tmp_path / "day.mp4", SIZE, seconds=2)
    middle = np.array([at(frame, 8, 4)[0] for frame in frames_of(tmp_path / "day.mp4")])
    assert len(middle) == 2 * FPS
    assert (np.diff(middle) > 20).sum() == 4


def test_a_film_shows_each_moment_in_the_look_that_it_had(tmp_path):
    morning, evening = (
        scene_of(colours=(background, "#ffffff", "#ff0000")).style for background in ("#204060", "#602020")
    )
    periods = Period(MORNING, morning, FLOOR, 0), Period(MORNING + 10, evening, FLOOR, 0)
    write_film(Day(evening, FLOOR, [LOOP], periods=periods), DisplaySettings(), tmp_path / "day.mp4", SIZE, seconds=2)
    frames = frames_of(tmp_path / "day.mp4")
    assert tuple(frames[3][5, 5]) == pytest.approx((0x20, 0x40, 0x60), abs=3)
    assert tuple(frames[-1][5, 5]) == pytest.approx((0x60, 0x20, 0x20), abs=3)
    assert at(frames[-1], *LOOP.xy[30])[1] > 100


def test_a_film_of_nobody_is_short(tmp_path):
    write_film(Day(scene_of().style, FLOOR), DisplaySettings(), tmp_path / "day.mp4", (64, 36))
    assert len(frames_of(tmp_path / "day.mp4")) < 2 * FPS


@pytest.fixture
def two_walks(tmp_path):
    """One at 10:00 in Berlin along the top, and one at 10:05 along the bottom."""
    write_tracks([walk([(0, 0), (16, 0)]), walk([(0, 9), (16, 9)], id=2, start=MORNING + 300)], tmp_path / "day.csv")
    (tmp_path / "site.toml").write_text('[calendar]\ntimezone = "Europe/Berlin"\n')
    return "day.csv", "--site", "site.toml", "--size", "320x180", "--date", "2027-01-10"


@pytest.mark.parametrize(("at_option", "lines"), [((), 2), (("--at", "10:02"), 1), (("--at", MORNING + 120), 1)])
def test_render_draws_up_to_a_moment(command, tmp_path, two_walks, at_option, lines):
    command("render", *two_walks, "-o", "wall.png", *at_option)
    column = pixels_of(tmp_path / "wall.png")[:, 160]
    assert sum((half != column[90]).any() for half in (column[:90], column[90:])) == lines


def test_a_stored_day_is_portrayed_as_published_and_a_wiped_one_says_how_to_see_it(command, tmp_path):
    archive, arguments = Archive(tmp_path), ("render", MONDAY, "--data", ".", "-o", "wall.jpg", "--size", "1280x720")
    record(archive, MONDAY)
    command(*arguments, "--whole")
    wall = pixels_of(tmp_path / "wall.jpg")
    assert (wall == pixels_of(day_files.make(archive, Site(), MONDAY, day_files.THUMBNAIL))).all()
    assert (wall != wall[0, 0]).any()
    archive.clear(MONDAY)
    assert not command(*arguments, "--whole").stderr, "the portrait keeps the morning"
    advice, wall = command(*arguments).stderr, pixels_of(tmp_path / "wall.jpg")
    assert (wall == wall[0, 0]).all() and "cleared" in advice
    command(*arguments, *advice.split()[-2:])
    assert (pixels_of(tmp_path / "wall.jpg") != wall).any()


def test_timelapse_writes_a_film(command, tmp_path, two_walks):
    command("timelapse", *two_walks, "-o", "day.mp4", "--seconds", 2)
    assert len(frames_of(tmp_path / "day.mp4")) == 2 * FPS


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("render", ("-o", "day.csv"), ".png"),
        ("render", ("-o", "wall.png", "--at", "noon"), "--at 'noon'"),
        ("render", ("-o", "wall.png", "--at", "10:02", "--whole"), "only one"),
        ("timelapse", ("-o", "day.gif"), ".mp4"),
    ],
)
def test_mistakes_get_advice_and_write_nothing(command, tmp_path, two_walks, name, options, advice):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert advice in command(name, *two_walks, *options, succeeds=False).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_machine_without_gl_is_told_what_to_install(command, two_walks):
    without_drivers = {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    assert "apt install" in command("render", *two_walks, "-o", "wall.png", succeeds=False, env=without_drivers).stderr
