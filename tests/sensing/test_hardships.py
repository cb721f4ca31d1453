"""Each hardship of the simulated atrium, against its ground truth."""

from dataclasses import replace

import numpy as np
import pytest

from installation.config import Site
from installation.detection.detector import KNOCKED
from installation.detection.light import TOO_BRIGHT, TOO_DARK
from installation.sensing.fusion import Fusion
from installation.simulator import LONG_STAND, SCENARIOS, SPELL, UPSET, Atrium
from tests.support.clips import alone, simulated, with_camera
from tests.support.truth import kept_across

SEED = 1


def atrium(scenario, seconds, fps=8, **changes):
    return Atrium(replace(SCENARIOS[scenario], **changes), SEED, (640, 360), fps, seconds)


def track_in(hall, site=None):
    """The tracks, the fault or notice after each frame, and the fusion."""
    fusion, notices = Fusion(site or hall.calibrated(Site())), []
    camera = fusion.cameras["camera"]
    tracks = fusion.track(alone(hall), lambda _: notices.append(camera.fault[1] if camera.fault else camera.notice))
    return tracks, np.array(notices, object), fusion


@pytest.mark.parametrize(
    ("scenario", "seconds", "idf1"),
    [
        ("ordinary", 24, 95),
        ("flicker", 20, 95),
        ("exposure", 24, 95),
        ("clouds", 20, 95),
        ("shaking", 20, 95),
        ("monochrome", 20, 95),
        ("white_coats", 24, 90),
        ("sun", 24, 90),
        ("crowd_60", 20, 90),
    ],
)
def test_people_keep_their_identity(scenario, seconds, idf1):
    hall = atrium(scenario, seconds)
    tracks, notices, _ = track_in(hall)
    score = simulated(hall).truth.score(tracks)
    assert score.idf1 >= idf1 and score.mota >= 88, score
    assert not notices.any()


def test_a_raised_oblique_view_finds_the_feet():
    hall = Atrium("oblique", 0, (640, 360), 8, 20)
    score = simulated(hall).truth.score(track_in(hall)[0])
    assert score.idf1 >= 90 and score.mota >= 88, score


def test_a_floor_cut_between_two_unlike_cameras_is_tracked_as_by_one():
    clip = simulated(*Atrium(replace(SCENARIOS["two_cameras"], crowd=24), SEED, seconds=16).each_camera(shrink=2))
    tracks = clip.tracks()
    crossings, kept = kept_across(clip.truth, tracks, seam=10)
    assert clip.truth.score(tracks).idf1 >= 97 and kept == crossings >= 3


def test_a_fisheye_places_people_within_a_quarter_of_a_metre():
    assert simulated(Atrium("fisheye", SEED, (1200, 960), 6, 14), match=0.25).tracked().idf1 >= 95


def test_the_view_of_a_camera_on_its_side_is_learnt():
    fusion = Fusion(Site())
    fusion.track(alone(replace(frame, image=np.rot90(frame.image).copy()) for frame in atrium("oblique", 14)))
    aim = fusion.rig.learnt["camera"].aim
    assert aim.tilt == pytest.approx(1.0, abs=0.25) and aim.roll == pytest.approx(-np.pi / 2, abs=0.25)


def test_people_who_stand_for_five_minutes_keep_their_tracks():
    hall = atrium("standing", LONG_STAND + 30, fps=3, crowd=0)
    tracks, _, _ = track_in(hall)
    assert [np.ptp(track.t) > LONG_STAND for track in tracks] == [True] * 3
    assert simulated(hall).truth.score(tracks).idf1 >= 95


@pytest.mark.parametrize(("scenario", "seconds"), [("changing_light", 80), ("shaking", 15), ("screen", 15)])
def test_an_empty_floor_draws_nothing(scenario, seconds):
    tracks, notices, _ = track_in(atrium(scenario, seconds, fps=5, crowd=0, drawings=False))
    assert tracks == [] and not notices.any()


def test_light_is_not_taken_for_people_where_nothing_is_calibrated():
    fusion = Fusion(Site())
    for frame in atrium("changing_light", 60, fps=5):
        fusion.update("camera", frame)
    assert fusion.rig.floor is None


def test_the_screen_stirs_the_picture_unless_it_is_masked_and_then_draws_nothing():
    hall = atrium("screen", 6, crowd=0, drawings=False)
    masked = hall.calibrated(Site())
    unmasked = with_camera(masked, masks=())
    stirs = [
        track_in(hall, with_camera(site, detector="blobs"))[2].view("foreground").any() for site in (unmasked, masked)
    ]
    assert stirs == [True, False] and track_in(hall, masked)[0] == []


@pytest.mark.parametrize(("scenario", "people"), [("moved_table", 0), ("pushed_table", 1)])
def test_a_table_draws_nothing_and_is_learnt(scenario, people):
    tracks, _, fusion = track_in(atrium(scenario, UPSET + 25))
    assert len(tracks) == people
    assert not fusion.view("foreground").any()


def test_someone_in_the_first_frame_leaves_no_ghost():
    tracks, _, fusion = track_in(atrium("first_frame", 10, crowd=0, drawings=False))
    assert len(tracks) == 1 and tracks[0].xy[-1, 1] < 0.5
    assert not fusion.view("foreground").any()


@pytest.mark.parametrize(("scenario", "notice"), [("too_dark", TOO_DARK), ("too_bright", TOO_BRIGHT)])
def test_bad_light_pauses_tracking_and_no_line_crosses_it(scenario, notice):
    hall = atrium(scenario, SPELL[1] + 4, fps=6)
    tracks, notices, _ = track_in(hall)
    t = np.arange(len(notices)) / hall.fps
    during = (t >= SPELL[0]) & (t < SPELL[1])
    assert (notices[during] == notice).all() and not notices[~during & (np.abs(t - SPELL[1]) > 0.5)].any()
    assert all(track.t[-1] < SPELL[0] or track.t[0] >= SPELL[1] for track in tracks)
    assert any(track.t[0] >= SPELL[1] for track in tracks)


def test_a_knock_is_reported_until_the_background_is_relearnt(caplog):
    hall = atrium("knocked", UPSET + 5, fps=5, crowd=0, drawings=False)
    tracks, notices, fusion = track_in(hall)
    assert tracks == []
    assert not notices[: int(UPSET * hall.fps)].any() and notices[-1] == KNOCKED
    assert fusion.cameras["camera"].notice is None and caplog.messages == [KNOCKED]
    fusion.relearn()
    fusion.update("camera", replace(next(iter(hall)), t=UPSET + 5))
    assert fusion.cameras["camera"].fault is None


def test_two_grey_coats_that_merge_in_the_sun_are_told_apart():
    assert simulated(Atrium("sun", 41, (960, 540), seconds=30)).tracked().idf1 >= 95
