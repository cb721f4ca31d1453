"""Another system's tracker as the sensor: its people draw, and its mishaps never do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from installation.config import NamedCamera, Site
from installation.osc.receiver import RemotePositions
from installation.sensing.fusion import Fusion
from tests.support.made_up_sensors import place_of, walk

AREA = ((0, 0), (16, 0), (16, 12), (0, 12))


def lidar(name="lidar", **settings):
    return NamedCamera(name=name, source="tuio://127.0.0.1:3333", **settings)


def reports(walks, times, name="lidar", left=0, width=16):
    for t in times:
        there = [each for each in walks if each.t[0] <= t <= each.t[-1] and 0 <= place_of(each, t)[0] - left <= width]
        xy = (np.reshape([place_of(each, t) for each in there], (-1, 2)) - (left, 0)) / (width, 12)
        yield name, RemotePositions(float(t), 0, np.array([each.id for each in there], int), xy)


def drawn(walks, times, **settings):
    return Fusion(Site().with_cameras([lidar(**settings)], AREA)).track(reports(walks, times))


@pytest.mark.parametrize(("rate", "speed"), [(2, 1.2), (10, 5), (40, 0.4)])
def test_a_walker_is_drawn_where_the_sender_says(rate, speed):
    walker = walk(3, (0, 2, 3), (4, 2 + 2.4 * speed, 3 + 1.6 * speed))
    (track,) = drawn([walker], np.arange(0, 4.01, 1 / rate))
    assert track.t[0] == 0 and np.allclose(track.xy, np.transpose(place_of(walker, track.t)), atol=0.02)


def test_people_closer_together_than_a_camera_would_believe_each_draw():
    walks = [walk(id, (0, 2, 1 + id / 4), (2, 4.6, 1 + id / 4)) for id in range(30)]
    tracks = drawn(walks, np.arange(0, 2, 0.05))
    assert len(tracks) == 30 and all(np.ptp(track.xy[:, 1]) < 0.01 for track in tracks)


@given(st.floats(0.05, 2.5), st.floats(0, 3), st.floats(0, 6.3), st.booleans())
def test_no_line_leads_from_one_id_to_another(pause, metres, angle, silent):
    x, y = 6 + metres * np.cos(angle), 6 + metres * np.sin(angle)
    first, second = walk(1, (0, 4, 6), (1.5, 6, 6)), walk(2, (1.5 + pause, x, y), (3 + pause, x + 2, y))
    times = [t for t in np.arange(0, 3 + pause, 0.1) if not (silent and 1.5 < t < 1.5 + pause)]
    before, after = drawn([first, second], times)
    assert before.t[-1] <= 1.5 < after.t[0]


@pytest.mark.parametrize("pause", [0.05, 0.5])
def test_an_id_that_is_used_again_elsewhere_begins_a_new_line(pause):
    walks = walk(1, (0, 2, 3), (2, 5, 3)), walk(1, (2 + pause, 5, 6), (4, 8, 6))
    assert [np.ptp(track.xy[:, 1]) < 0.01 for track in drawn(walks, np.arange(0, 4, 0.05))] == [True, True]


def test_someone_who_stands_while_the_sender_speaks_once_a_second_keeps_their_line():
    times = np.r_[0:2:0.05, 2:8:1.05, 8:10:0.05]
    assert len(drawn([walk(1, (0, 2, 3), (2, 5, 3), (8, 5, 3), (10, 5, 6))], times)) == 1


def test_a_mask_hides_part_of_the_senders_floor():
    (track,) = drawn(
        [walk(1, (0, 2, 3), (8, 12, 3))], np.arange(0, 8, 0.1), masks=[[(0.5, 0), (1, 0), (1, 1), (0.5, 1)]]
    )
    assert track.xy[:, 0].max() == pytest.approx(8, abs=0.15)


def test_a_walker_passes_from_one_tracker_to_the_next_under_another_id():
    def half(name, left):
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        return lidar(name, image_points=corners.tolist(), floor_points=(corners * (9, 12) + (left, 0)).tolist())

    stops, times = ((0, 3, 5), (8, 13, 5)), np.arange(0, 8, 0.1)
    both = [*reports([walk(1, *stops)], times, "west", 0, 9), *reports([walk(8, *stops)], times + 0.03, "east", 7, 9)]
    site = Site().with_cameras([half("west", 0), half("east", 7)], AREA)
    (track,) = Fusion(site).track(sorted(both, key=lambda reading: reading[1].t))
    assert np.ptp(track.xy[:, 0]) > 9.5
