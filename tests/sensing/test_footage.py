"""Real footage, and the `track` command."""

from math import inf

import av
import numpy as np
import pytest

from installation.config import Site
from installation.formats.track_files import read_tracks
from installation.sources.opening import open_source
from tests.support.clips import from_all_views, real, tracks_in

SLACK = 2  # points of IDF1 below what was measured


@pytest.mark.parametrize(
    ("name", "form", "seconds", "measured"),
    [
        ("pets09", "as it is", inf, 98.8),
        ("pets09", "night mode", 25, 99.4),
        ("pets09", "started cold", 25, 99.9),
        ("pets09", "no site file", 20, 95.3),
        ("pets09_crowd", "as it is", inf, 97.5),
        ("pets09_column", "as it is", inf, 94.1),
        ("white_hall_steady", "as it is", inf, 96.5),
        ("low_packed", "as it is", inf, 76.4),
        ("long_shadows", "as it is", 15, 71.1),
        ("dancers", "as it is", inf, 100.0),
        ("dancers", "night mode", inf, 100.0),
        ("dancers", "out of night mode", inf, 100.0),
        ("dancers", "re-encoded", inf, 98.9),
        ("dancers", "started cold", inf, 100.0),
        ("dancers", "no site file", inf, 99.8),
    ],
)
def test_real_people_keep_their_identity(data, name, form, seconds, measured):
    with real(data, name, form) as clip:
        score = clip.first(seconds).tracked()
    assert score.idf1 >= measured - SLACK, score


@pytest.mark.parametrize(("name", "seconds", "measured"), [("pets09_column", inf, 92.3), ("pets09", 25, 99.4)])
def test_further_real_cameras_keep_the_score(data, name, seconds, measured):
    score = from_all_views(data, name).first(seconds).tracked()
    assert score.idf1 >= measured - SLACK, score


def pace(track):
    return np.linalg.norm(np.diff(track.xy, axis=0), axis=1).sum() / np.ptp(track.t)


def test_a_crowd_without_calibration_walks_at_a_human_pace(data):
    with open_source(str(data / "footage/white_hall/clip.mp4"), Site().camera) as frames:
        tracks = tracks_in(frames, Site())
    long = [track for track in tracks if np.ptp(track.t) > 5]
    assert len(long) >= 25 and len(tracks) < 90
    assert 0.6 < np.median([pace(track) for track in long]) < 1.6


def test_track_needs_no_set_up_and_films_what_it_saw(data, command, tmp_path):
    command("track", data / "footage/pale_floor/clip.avi", "-o", "out.csv", "--overlay", "seen.mp4")
    tracks = read_tracks(tmp_path / "out.csv")
    assert 9 <= len(tracks) <= 11  # ten people show, some of them only at the picture's edge
    assert sum(np.linalg.norm(track.xy[-1] - track.xy[0]) > 2.5 for track in tracks) >= 7
    with av.open(str(tmp_path / "seen.mp4")) as film:
        assert film.streams.video[0].frames == 497


def test_track_follows_the_demo_in_the_halls_own_metres(command, tmp_path):
    command("track", "demo", "--duration", 7, "-o", "out.xml")
    xy = np.concatenate([track.xy for track in read_tracks(tmp_path / "out.xml")])
    assert (xy > -0.2).all() and (xy < [20.2, 11.45]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Name the footage"),
        (("demo",), "--duration"),
        (("demo", "--duration", "0"), "above zero"),
        (("missing.mp4",), "missing.mp4"),
        (("demo", "--duration", "1", "--overlay", "seen.avi"), ".mp4"),
        (("demo", "--duration", "1", "--overlay", "seen.mp4", "--method", "features"), "does not go with"),
        (("clip.mp4", "--overlay", "clip.mp4"), "being read"),
    ],
)
def test_track_refuses_with_the_reason(command, tmp_path, arguments, message):
    (tmp_path / "clip.mp4").write_text("footage")
    assert message in command("track", *arguments, "-o", "out.csv", succeeds=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["clip.mp4"]
