"""Feature tracks: corners that move, in metres."""

from itertools import islice

import cv2
import numpy as np
import pytest

from installation.config import Site, load_site
from installation.model import Frame
from installation.sensing import features
from installation.sources.opening import open_source
from tests.support.clips import alone

PIXELS = [(0, 0), (320, 0), (320, 240), (0, 240)]
FLOOR = {"image_points": PIXELS, "floor_points": (np.array(PIXELS) / 20).tolist()}
FROM_FAR_ABOVE = {"position": (8, 6, 500)}
SITE = Site.model_validate({"floor": FLOOR, "camera": FROM_FAR_ABOVE})


def footage(speed, seconds=4.0, shake=0.0, times=None):
    """A patterned patch that crosses a patterned floor at `speed` metres a second."""
    rng = np.random.default_rng(0)
    floor, patch = (cv2.resize(rng.integers(40, 220, (n, n), np.uint8), None, fx=5, fy=5) for n in (64, 6))
    for t in np.arange(0, seconds, 0.1) if times is None else times:
        image = floor[:240].copy()
        left = 40 + round(20 * speed * t)
        image[100:130, left : left + 30] = patch
        shift = np.column_stack([np.eye(2), rng.normal(0, shake, 2)])
        yield Frame(cv2.warpAffine(image, shift, (320, 240), borderMode=cv2.BORDER_REFLECT), t)


def feature_tracks(frames, site, **options):
    return features.feature_tracks(alone(frames), site, **options)


def velocities(tracks):
    return np.array([(track.xy[-1] - track.xy[0]) / (track.t[-1] - track.t[0]) for track in tracks])


def test_corners_on_what_moves_give_its_path_in_metres():
    tracks = feature_tracks(footage(1.5, shake=0.3), SITE)
    assert len(tracks) >= 5
    assert np.median(velocities(tracks), axis=0) == pytest.approx([1.5, 0], abs=0.05)
    assert all(4.7 < y < 6.8 for track in tracks for y in track.xy[:, 1])
    assert all(track.t[-1] - track.t[0] >= 1.2 for track in tracks)


def test_sixteen_bit_colour_gives_the_same_tracks():
    deep = (Frame(np.dstack([frame.image.astype(np.uint16) * 257] * 3), frame.t) for frame in footage(1.5, 2))
    assert velocities(feature_tracks(deep, SITE)) == pytest.approx(velocities(feature_tracks(footage(1.5, 2), SITE)))


def test_a_shaking_floor_brief_tracks_and_no_frames_give_nothing():
    assert feature_tracks(footage(0, shake=0.7), SITE) == []
    assert feature_tracks(footage(1.5, seconds=1.1), SITE) == []
    assert feature_tracks([], SITE) == []


def test_the_spread_is_a_setting():
    assert feature_tracks(footage(0.5, 3), SITE, min_spread=0.2)
    assert not feature_tracks(footage(0.5, 3), SITE, min_spread=0.6)


def test_no_track_crosses_a_gap_in_the_footage():
    tracks = feature_tracks(footage(0.6, times=np.r_[0:2:0.1, 3.2:5.2:0.1]), SITE)
    assert {track.t[0] < 2 for track in tracks} == {True, False}
    assert max(np.diff(track.t).max() for track in tracks) < 0.2


def test_masked_places_start_no_tracks():
    masks = [[(0, 80), (320, 80), (320, 150), (0, 150)]]
    masked = Site.model_validate({"floor": FLOOR, "camera": {**FROM_FAR_ABOVE, "masks": masks}})
    assert feature_tracks(footage(1.5, 2), masked) == []


@pytest.mark.parametrize(
    ("clip", "site_file"), [("pets09/clip.avi", "pets09/site.toml"), ("white_hall/clip.mp4", None)]
)
def test_real_crowds_move_at_a_walking_pace(data, clip, site_file):
    site = load_site(site_file and data / "footage" / site_file)
    with open_source(str(data / "footage" / clip), site.camera) as source:
        tracks = feature_tracks(islice(source, 200), site)
    assert len(tracks) > 30
    assert 0.6 < np.median(np.linalg.norm(velocities(tracks), axis=1)) < 1.8
