"""What a finished track looks like, on pixels."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from installation.model import Floor, Track, as_complex
from installation.render import ink
from installation.render.smoothing import smooth
from installation.render.view import View, curve_tolerance
from tests.render.walks import (
    BACKGROUND,
    HIGHLIGHT,
    MORNING,
    SIZE,
    at,
    circle,
    drawn,
    heart,
    passers_by,
    scene_of,
    then_stand,
    walk,
)
from tests.support.render import SkiaWall

LASTING = 1e6  # a fade so slow that all of a stroke is equally fresh
STRAIGHT = [(2, 4.5), (14, 4.5)]
REFERENCES = Path(__file__).parent / "references"

corners = st.lists(st.tuples(st.integers(2, 30), st.integers(2, 16)), min_size=2, max_size=7, unique=True)


def single_ink(painter, width):
    return drawn(painter, scene_of(walk(STRAIGHT), width=width, fade=LASTING))[..., 0].max()


@pytest.mark.parametrize("width", [18, 48, 120])
@pytest.mark.parametrize(
    "track",
    [
        walk([(2, 2), (14, 7), (14, 2), (2, 7)]),
        walk([(2, 4), (8, 4), (2, 4), (8, 4.1)]),
        walk(circle((8, 4), 0.3, laps=12), noise=0.02),
        then_stand(walk(STRAIGHT), 300),
    ],
    ids=["crossing", "to and fro", "spinning", "standing"],
)
def test_a_track_never_darkens_itself(painter, plain_nib, track, width):
    darkest = drawn(painter, scene_of(track, width=width, fade=LASTING))[..., 0].max()
    single = single_ink(painter, width)
    assert single - 8 <= darkest <= single + 1  # a longer walk lowers the exposure a little


def test_the_rim_runs_round_the_outside_of_a_track_that_crosses_itself(painter):
    pixels = drawn(painter, scene_of(walk([(2, 4.5), (12, 4.5), (8, 8), (8, 1)]), width=120, fade=LASTING))[..., 0]
    assert np.ptp(pixels[178:182, 200:400]) <= 2
    assert pixels[168:192, 250].max() > pixels[180, 250] + 30


def test_different_tracks_add_up(painter):
    pixels = drawn(painter, scene_of(walk(STRAIGHT), walk([(8, 1), (8, 8)], id=2), fade=LASTING))
    assert at(pixels, 8, 4.5)[0] > at(pixels, 5, 4.5)[0] + 30


@settings(max_examples=25)
@given(corners=corners, width=st.sampled_from([24, 48, 120]), speed=st.sampled_from([0.4, 1.3, 3]))
def test_a_stroke_covers_what_skia_and_geometry_say(shared_wall, plain_nib, corners, width, speed):
    """Round joints and caps, antialiased edges, and no seam or double ink anywhere."""
    screen, painter = shared_wall
    screen.size = SIZE
    scene = scene_of(walk(np.array(corners) / 2, speed=speed, noise=0.03), width=width, fade=LASTING)
    ours = drawn(painter, scene)[..., 0]
    ours = ours / ours.max()
    (path,) = smooth(scene.tracks, curve_tolerance(scene))
    skia = SkiaWall(replace(scene, tracks=[Track(1, path[:, 2], path[:, :2])]), SIZE, alpha=1).pixels()[..., 0] / 255
    assert abs(ours - skia)[skia > 0].mean() < 0.08

    rows, columns = (ours + skia).nonzero()
    pixels, points = (columns + 0.5 + 1j * (rows + 0.5))[:, None], as_complex(View(scene, SIZE).to_canvas(path[:, :2]))
    offsets, segments = pixels - points[:-1], np.diff(points) + 1e-9
    distances = abs(offsets - np.clip((offsets / segments).real, 0, 1) * segments).min(axis=1)
    exact = np.clip(width / 12 + 0.5 - distances, 0, 1)
    error = abs(ours[rows, columns] - exact)
    assert error[exact % 1 == 0].max() < 0.01
    assert error.max() < 0.16  # at the edge, half the cover gives a little more than half the opacity


@pytest.mark.parametrize("size", [(960, 540), (1920, 1080), (540, 960)])
def test_width_scales_with_the_canvas(painter, screen, plain_nib, size):
    screen.size = size
    column = drawn(painter, scene_of(walk(STRAIGHT)))[:, size[0] // 2, 0]
    assert column.sum() / column.max() == pytest.approx(48 * max(size) / 3840, abs=0.4)


def test_a_line_thinner_than_a_pixel_is_unbroken_and_faint(painter):
    ink = drawn(painter, scene_of(walk([(2, 3), (14, 4)]), width=2, fade=LASTING))[:, 120:520, 0].sum(axis=0)
    assert 0.8 * ink.max() < ink.min() and ink.max() < single_ink(painter, 18)


def test_a_single_point_is_a_round_dot(painter, plain_nib):
    dot = drawn(painter, scene_of(Track(1, np.array([MORNING]), np.array([[8.0, 4.5]])), width=120))[..., 0]
    assert dot.sum() / dot.max() == pytest.approx(np.pi * 10**2, rel=0.03)


def test_ink_fades_steadily_to_the_exact_background(painter):
    scene = scene_of(*passers_by(60, 60), colours=("#1b3a57", "#ffd282", "#ff0000"), highlights={100: ((0, 9e9),)})
    ink = [abs(drawn(painter, scene, MORNING + t) - (0x1B, 0x3A, 0x57)).sum() for t in (90, 200, 3600, 14400, 90_000)]
    assert ink == sorted(set(ink), reverse=True) and ink[-1] == 0


def test_the_fade_setting_stretches_time(painter):
    track = walk(STRAIGHT)
    usual, slow = (drawn(painter, scene_of(track, fade=fade), track.t[-1] + 600 * fade) for fade in (1, 4))
    assert abs(usual - slow).max() <= 1 < usual.max()


def test_only_the_drawn_stretch_lights_up(painter):
    track = walk([(2, 2), (8, 2), (8, 7), (14, 7)], speed=1)
    pixels = drawn(painter, scene_of(track, highlights={1: ((MORNING + 6, MORNING + 11),)}))
    assert at(pixels, 8, 2.2) == at(pixels, 8, 6.8) == HIGHLIGHT
    for red, green, _ in (at(pixels, 7.6, 2), at(pixels, 8.4, 7)):
        assert red == green > 100


@pytest.mark.parametrize(
    ("rotate", "mirror", "corner"),
    [
        (0, False, (0, 0)),
        (0, True, (1, 0)),
        (90, False, (1, 0)),
        (180, False, (1, 1)),
        (270, False, (0, 1)),
        (90, True, (1, 1)),
    ],
)
def test_rotation_and_mirroring(painter, rotate, mirror, corner):
    pixels = drawn(painter, scene_of(walk([(1, 1), (2, 1)]), rotate=rotate, mirror=mirror))
    rows, columns = pixels[..., 0].nonzero()
    assert (columns.mean() > SIZE[0] / 2, rows.mean() > SIZE[1] / 2) == corner
    assert (np.ptp(rows) > np.ptp(columns)) == (rotate % 180 == 90)


def test_the_floor_is_centred_unstretched_and_seen_as_the_camera_sees_it(painter):
    floor = Floor(((100, -5), (104, -5), (104, -1), (100, -1)), axes=((1, 0), (0, -1)))
    scene = replace(
        scene_of(walk(circle((102, -3), 1.5), speed=0.5), walk([(102, -2.1), (102, -2)], id=2)), floor=floor
    )
    ink = drawn(painter, scene)[..., 0]
    rows, columns = ink.nonzero()
    assert np.ptp(rows) == pytest.approx(np.ptp(columns), abs=2)
    assert (columns.min() + columns.max(), rows.min() + rows.max()) == pytest.approx(SIZE, abs=3)
    assert ink[70:180, 320].any() and not ink[180:290, 320].any()


def test_a_track_far_outside_the_floor_draws_nothing(painter):
    assert (drawn(painter, scene_of(walk([(1e7, -1e7), (1e7 + 5, -1e7)]))) == BACKGROUND).all()


@pytest.mark.parametrize("width", [4, 48])
def test_ten_times_the_traffic_is_no_mud(painter, width):
    usual, busy = (drawn(painter, scene_of(*passers_by(count, 7200), width=width))[..., 0] for count in (300, 3000))
    assert busy.mean() < 1.7 * usual.mean()
    assert (busy > 230).mean() < 0.02


@pytest.mark.parametrize("size", [(1280, 720), (1921, 1081)])
def test_faint_ink_is_drawn_coarsely_and_still_adds_up(painter, screen, monkeypatch, size):
    screen.size = size
    scene = scene_of(*passers_by(600, 600), walk(STRAIGHT, start=MORNING + 5.8 * 3600), width=48)
    coarse = drawn(painter, scene)
    monkeypatch.setattr(ink, "FEWEST_FAINT", np.inf)
    exact = drawn(painter, scene)
    assert (exact[: size[1] // 3] > 10).any()
    assert 0 < abs(coarse - exact).max() <= 8  # at the doors, where hundreds of rims fall together
    assert coarse.mean() == pytest.approx(exact.mean(), rel=0.005)


@pytest.mark.parametrize(
    ("name", "width", "colours"),
    [
        ("monday", 4, ("#0b1a30", "#ffd282", "#ff5d8f")),
        ("thursday", 18, ("#f0e4cc", "#96102a", "#04607a")),
        ("sunday", 48, ("#093d47", "#bff5e0", "#ffb347")),
    ],
)
def test_reference_pictures(painter, tmp_path, name, width, colours):
    """After a deliberate change, look at the new pictures, then renew them with LEAVE_A_TRACE_RENEW_REFERENCES=1."""
    drawing = walk([(8, 8.7), *heart((5, 4), 2), (0.3, 7)], start=MORNING + 1780, sway=0.04, noise=0.015)
    highlights = {1: ((drawing.t[0] + 3.1, drawing.t[-1] - 3.7),)}
    scene = scene_of(*passers_by(80, 1800), drawing, width=width, colours=colours, highlights=highlights)
    pixels, reference = drawn(painter, scene), REFERENCES / f"{name}.png"
    if os.environ.get("LEAVE_A_TRACE_RENEW_REFERENCES"):
        painter.picture().save(reference, optimize=True)
    difference = abs(pixels - np.asarray(Image.open(reference))).max(axis=2)
    Image.fromarray(np.minimum(difference * 40, 255).astype(np.uint8)).save(tmp_path / "difference.png")
    assert difference.max() <= 1, f"see {tmp_path / 'difference.png'}"
