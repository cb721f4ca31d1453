"""From frames to tracks, on staged scenes: discs that walk over a tiled floor, seen from far above."""

import json
from collections import defaultdict

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.config import FloorSettings, Site
from installation.errors import Problem
from installation.geometry.learnt import learnt_from_json, learnt_to_json
from installation.geometry.lens import Lens
from installation.model import STAGES, Frame, Track
from installation.sensing.camera_sensor import LONGEST_BACKLOG
from installation.sensing.fusion import Fusion
from tests.support.clips import alone, tracks_in

PIXELS, SIZE, FPS = 20, (240, 160), 10  # pixels a metre
CORNERS = np.array([(0, 0), (12, 0), (12, 8), (0, 8)])
RED, BLUE, GREY, BLACK = (40, 40, 190), (170, 70, 30), (105, 105, 105), (25, 25, 25)
TILES = np.random.default_rng(0).integers(140, 165, (8, 12, 1), np.uint8).repeat(20, 0).repeat(20, 1).repeat(3, 2)


def site(**camera):
    floor = {"image_points": (CORNERS * PIXELS).tolist(), "floor_points": CORNERS.tolist()}
    return Site.model_validate({"floor": floor, "camera": {"position": (6, 4, 60), **camera}})


def walk(colour, *stops):
    """Someone who is at each (t, x, y), and nowhere before or after."""
    t, x, y = np.transpose(stops)
    return lambda at: [(colour, np.interp(at, t, x), np.interp(at, t, y))] if t[0] <= at <= t[-1] else []


def frames(seconds, *walks, shadow=0.0):
    for t in np.arange(seconds * FPS) / FPS:
        image, people = TILES.copy(), [person for each in walks for person in each(t)]
        for _, x, y in people if shadow else ():
            shade = cv2.circle(np.zeros(SIZE[::-1]), (round((x + 0.7) * PIXELS), round(y * PIXELS)), 9, shadow, -1)
            image = (image * (1 - cv2.GaussianBlur(shade, (0, 0), 3))[..., None]).astype(np.uint8)
        for colour, x, y in people:
            cv2.circle(image, (round(16 * x * PIXELS), round(16 * y * PIXELS)), 80, colour, -1, cv2.LINE_AA, 4)
        yield Frame(image, float(t))


def standing_at(y):
    """A disc is a body a metre above the floor, so it stands a little nearer to the camera than it is drawn."""
    return y + (4 - y) / 60


def ends(tracks):
    return sorted((*track.xy[0].round().tolist(), *track.xy[-1].round().tolist()) for track in tracks)


ACROSS = walk(RED, (1, 1, 4), (9, 11, 4))


@pytest.mark.parametrize(
    "change",
    [
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        lambda image: image.astype(np.uint16) * 257,
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.uint16) * 40,
        lambda image: image[:-3, :-5],
    ],
    ids=["grey", "16 bits", "dim 16-bit grey", "odd size"],
)
def test_any_kind_of_frame_gives_the_same_track(change):
    fusion = Fusion(site())
    assert ends(fusion.track(alone(Frame(change(each.image), each.t) for each in frames(10, ACROSS)))) == [
        (1, 4, 11, 4)
    ]
    shape = change(TILES).shape[:2]
    assert all(fusion.view(stage).shape == (*shape, 3) and fusion.view(stage).dtype == np.uint8 for stage in STAGES)


@pytest.mark.parametrize("colour", [GREY, BLACK, (235, 235, 235)])
def test_shadows_are_nobody_and_plain_clothes_are_no_shadow(colour):
    (track,) = tracks_in(frames(9, walk(colour, (1, 1, 4), (9, 11, 4)), shadow=0.3), site())
    assert np.abs(track.xy[:, 0] - (1 + 1.25 * (track.t - 1))).max() < 0.25


def test_a_hard_shadow_is_nobody():
    shadow = walk((98, 98, 98), (1, 1.45, 4), (9, 11.45, 4))
    assert len(tracks_in(frames(9, shadow, ACROSS), site())) == 1


def test_two_who_meet_and_turn_back_are_told_by_their_colours():
    walks = (
        walk(RED, (1, 2, 4), (4, 5.9, 4), (5, 5.9, 4), (8, 2, 4)),
        walk(BLUE, (1, 10, 4), (4, 6.1, 4), (5, 6.1, 4), (8, 10, 4)),
    )
    assert ends(tracks_in(frames(9, *walks), site())) == [(2, 4, 2, 4), (10, 4, 10, 4)]


@pytest.mark.parametrize(("width", "tracks"), [(2, 1), (8, 2)])
def test_a_track_is_joined_across_a_mask_only_within_six_seconds(width, tracks):
    mask = np.array([(2, 0), (2 + width, 0), (2 + width, 8), (2, 8)]) * PIXELS
    found = tracks_in(frames(12, walk(RED, (1, 1, 4), (12, 11, 4))), site(masks=[mask.tolist()]))
    assert len(found) == tracks
    assert all(np.allclose(np.diff(track.t), 1 / FPS) for track in found)


def test_frames_that_a_camera_skips_without_saying_lose_nobody():
    walks = walk(RED, (1, 1, 3.5), (9, 11, 3.5)), walk(BLUE, (1, 11, 4.5), (9, 1, 4.5))
    shown = [frame for frame in frames(10, *walks) if not 4.55 < frame.t < 5.35]
    tracks = tracks_in((Frame(frame.image, k / FPS) for k, frame in enumerate(shown)), site())
    assert [abs(track.xy[-1, 0] - track.xy[0, 0]) > 9 and np.ptp(track.xy[:, 1]) < 0.3 for track in tracks] == [
        True
    ] * 2


def test_sun_on_most_of_the_floor_is_no_knock_and_loses_nobody():
    def sunlit(frame):
        image = frame.image.copy()
        image[:, 60:] = cv2.convertScaleAbs(image[:, 60:], alpha=2.2 if frame.t > 6 else 1)
        return Frame(image, frame.t)

    fusion = Fusion(site())
    assert ends(fusion.track(alone(map(sunlit, frames(14, walk(BLACK, (5, 1, 4), (13, 11, 4))))))) == [(1, 4, 11, 4)]
    assert fusion.cameras["camera"].notice is None and fusion.cameras["camera"].fault is None


def test_a_floor_that_is_overexposed_from_the_start_has_no_false_rim():
    def glaring(frame):
        image = frame.image.copy()
        image[:, :100] = (60, 140, 90)
        image[:, 100:] = cv2.convertScaleAbs(image[:, 100:], alpha=2)
        image[30:50, 150:156] = (40, 40, 120)
        return Frame(image, frame.t)

    fusion = Fusion(site())
    fusion.update("camera", glaring(next(frames(1))))
    assert not fusion.view("foreground").any()


def test_someone_half_out_of_the_picture_is_drawn_where_they_are():
    (track,) = tracks_in(frames(9, walk(RED, (1, 1, -0.08), (9, 11, -0.08))), site())
    assert abs(np.median(track.xy[:, 1]) - standing_at(-0.08)) < 0.09  # the middle of what shows is 0.15 m further in


def test_a_slow_drift_is_undone_and_is_no_knock():
    def drifted(frame):
        shift = np.array([[1, 0, 0.7 * frame.t], [0, 1, 0]])
        return Frame(cv2.warpAffine(frame.image, shift, SIZE, borderMode=cv2.BORDER_REPLICATE), frame.t)

    fusion = Fusion(site())
    (track,) = fusion.track(alone(map(drifted, frames(12, walk(RED, (4, 1, 4), (12, 11, 4))))))
    assert fusion.cameras["camera"].fault is None and track.xy[-1, 0] == pytest.approx(
        1 + 1.25 * (track.t[-1] - 4), abs=0.1
    )


def test_a_wide_lens_leaves_a_straight_walk_straight(tmp_path):
    lens = Lens(SIZE, (200, 200), (120, 80), (-0.3, 0.1, 0, 0))
    lens.save(tmp_path / "lens.yml", 0)
    ideal = lens.undistort(np.mgrid[: SIZE[0], : SIZE[1]].T.reshape(-1, 2) * 1.0).reshape(*SIZE[::-1], 2)
    floor = FloorSettings(image_points=lens.distort(CORNERS * 20.0).tolist(), floor_points=CORNERS.tolist())
    bent = (
        Frame(cv2.remap(each.image, ideal.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT), each.t)
        for each in frames(9, walk(RED, (1, 1, 1), (9, 11, 1)))
    )
    (track,) = tracks_in(bent, site(lens=tmp_path / "lens.yml").model_copy(update={"floor": floor}))
    assert np.abs(track.xy[:, 1] - standing_at(1)).max() < 0.04


@pytest.mark.parametrize(("seconds", "share"), [(8, 0.5), (2.5, 1)], ids=["a walker", "a runner"])
def test_a_runner_is_looked_at_more_often_and_every_frame_gets_a_point(seconds, share):
    fusion, looks = Fusion(site()), set()

    def note(name):
        looks.update(each.t for each in fusion.cameras[name].stages.detections)

    (track,) = fusion.track(alone(frames(seconds + 2, walk(RED, (1, 1, 4), (1 + seconds, 11, 4)))), note)
    late = track.t[track.t > 2]
    assert np.isin(late, list(looks)).mean() == pytest.approx(share, abs=0.05)
    assert np.allclose(np.diff(track.t), 1 / FPS)


def test_tracking_goes_on_after_a_finish_with_new_ids():
    fusion, clip = Fusion(site()), list(frames(10, ACROSS))
    assert fusion.finish().ended == ()
    assert [track.id for part in (clip[:50], clip[50:]) for track in fusion.track(alone(part))] == [1, 2]


def test_no_line_crosses_a_gap_in_time():
    before, after = tracks_in((frame for frame in frames(10, ACROSS) if not 4 < frame.t < 5.5), site())
    assert before.t[-1] <= 4 and after.t[0] >= 5.5


def test_a_larger_picture_of_the_same_view_goes_on_with_the_same_line():
    resized = (
        Frame(cv2.resize(each.image, (480, 320)), each.t) if each.t >= 5 else each for each in frames(10, ACROSS)
    )
    assert ends(tracks_in(resized, site())) == [(1, 4, 11, 4)]


def test_a_picture_of_another_shape_ends_tracks_and_is_reported():
    fusion = Fusion(site())
    (track,) = fusion.track(
        alone(Frame(each.image[:100], each.t) if each.t >= 5 else each for each in frames(7, ACROSS))
    )
    assert track.t[-1] < 5 and "240x160 to 240x100" in fusion.cameras["camera"].fault[1]


def test_the_scale_comes_from_the_people_and_survives_a_restart():
    first = Fusion(Site())
    first.update("camera", next(frames(1)))
    assert first.rig.floor is None
    (track,) = first.track(alone(frames(10, ACROSS)))
    assert np.linalg.norm(track.xy[-1] - track.xy[0]) / np.ptp(track.t) == pytest.approx(1.25, rel=0.25)
    assert track.t[0] < 1.25  # the frames from which the scale was learnt are tracked afterwards
    second = Fusion(Site(), learnt_from_json(json.loads(json.dumps(learnt_to_json(first.rig.learnt)))))
    second.update("camera", next(frames(1)))
    assert second.rig.floor == first.rig.floor


def test_a_clip_too_short_to_learn_the_scale_still_gives_its_track():
    assert len(tracks_in(frames(3.2, walk(RED, (0.5, 2, 4), (3.2, 2.9, 4))), Site())) == 1


def test_each_frame_is_shown_once_and_in_order_while_the_scale_is_learnt():
    clip, fusion, shown = list(frames(12, walk(RED, (7, 1, 4), (12, 7, 4)))), Fusion(Site()), []
    assert fusion.track(alone(clip), lambda _: shown.append(fusion.view("camera")))
    assert np.array_equal(shown, [frame.image for frame in clip])


def test_a_picture_of_the_empty_floor_shows_who_is_in_the_first_frame(tmp_path):
    cv2.imwrite(str(tmp_path / "empty.png"), TILES)
    (track,) = tracks_in(
        frames(6, walk(RED, (0, 5, 4), (3, 5, 4), (6, 9, 4))), site(empty_floor=tmp_path / "empty.png")
    )
    assert track.t[0] == 0


@pytest.mark.parametrize(("picture", "message"), [(TILES[:100], "is 240x100"), (None, "Cannot read")])
def test_a_wrong_picture_of_the_empty_floor_is_refused(tmp_path, picture, message):
    if picture is not None:
        cv2.imwrite(str(tmp_path / "empty.png"), picture)
    with pytest.raises(Problem, match=message):
        tracks_in(frames(1), site(empty_floor=tmp_path / "empty.png"))


places = st.tuples(st.floats(-1, 13), st.floats(-1, 9))
strolls = st.builds(
    lambda colour, start, stops: walk(colour, *((start + 2.5 * k, x, y) for k, (x, y) in enumerate(stops))),
    st.sampled_from([RED, BLUE, GREY, BLACK]),
    st.floats(0, 2),
    st.lists(places, min_size=2, max_size=4),
)


@settings(max_examples=15)
@given(st.lists(strolls, max_size=6), st.sets(st.integers(0, 79), max_size=30), st.booleans())
def test_steps_keep_their_contract_whatever_happens(walks, dropped, calibrated):
    fusion, pieces, known, ended = Fusion(site() if calibrated else Site()), defaultdict(list), set(), []
    steps = [fusion.update("camera", frame) for k, frame in enumerate(frames(8, *walks)) if k not in dropped]
    patience = 3.3 if calibrated else 3.3 + LONGEST_BACKLOG  # frames wait for the scale
    for step in [*steps, fusion.conclude()]:
        ids = {each.id for each in (*step.visitors, *step.settled)}
        assert not ids & set(ended) and len({piece.id for piece in step.settled}) == len(step.settled)
        for piece in step.settled:
            pieces[piece.id].append(piece)
        assert all(step.t - each.unsettled.t[0] < patience for each in step.visitors if each.unsettled)
        known |= ids
        ended += step.ended
    assert sorted(ended) == sorted(known) == sorted(pieces)
    for track in map(Track.joined, pieces.values()):
        assert (np.diff(track.t) > 0).all() and np.isfinite(track.xy).all()


@settings(max_examples=25)
@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([(), (3,)]), st.integers(0, 99))
def test_noise_of_any_size_draws_nothing(width, height, channels, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (8, height, width, *channels), np.uint8)
    assert tracks_in((Frame(image, k / 5) for k, image in enumerate(noise)), Site()) == []
