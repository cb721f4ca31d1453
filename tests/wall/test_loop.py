"""The pipeline's loop with a live feed, on a clock that the test sets: opening hours, jumps, and what is sent."""

import datetime as dt
import socket
from contextlib import suppress
from dataclasses import replace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.config import Site
from installation.geometry.rig import Rig
from installation.model import Floor, Moderation, Step, Track, Visitor
from installation.wall.loop import PipelineLoop
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.replay import Replay
from installation.wall.settings import SettingsFiles
from tests.archive.days import walk
from tests.support.clocks import SetClock

MONDAY, TUESDAY = dt.date(2027, 1, 4), dt.date(2027, 1, 5)


def local(text):
    return dt.datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


class WalkingFeed:
    """A camera that sees one visitor, whose x counts the seconds, and who is tracked even while the wall is closed."""

    live, sees, finished, closed = True, True, False, False
    floor = Floor(((0, 0), (999, 0), (999, 12), (0, 12)))

    def __init__(self):
        self.t, self.events, self.closed_at = 0, {}, []

    def start(self):
        pass

    def take(self, timeout):
        self.t += 1
        clock.source.sleep(1)
        self.events.get(self.t, lambda: None)()
        self.closed_at += [self.t] * self.closed
        xy = (float(self.t), 5.0)
        piece = Track(1, np.array([self.t], float), np.array([xy]))
        return Step(self.t, (Visitor(1, xy, (1, 0), 0),), (piece,)), clock.steady()

    def finish(self):
        return Step(self.t, ended=(1,))

    def configure(self, site):
        pass


class LoopBench:
    def __init__(self, folder, start, site=""):
        clock.source.unix = local(start)
        self.site_file, self.archive, self.feed = folder / "site.toml", Archive(folder / "archive"), WalkingFeed()
        self.site_file.write_text(f'[calendar]\ntimezone = "Europe/Berlin"\n{site}')
        self.files, self.recorder = SettingsFiles(self.site_file), Recorder(self.archive)
        self.pipeline = Pipeline(self.files.current, self.archive, self.recorder, clock.unix(), self.feed.floor)

    def run(self, seconds, events=()):
        self.feed.events = dict(events)
        PipelineLoop(self.feed, self.pipeline, self.files, clock.unix(), 1, Options(duration=seconds)).run()
        assert self.recorder.flush(60)
        self.recorder.close()

    def save(self, more):
        self.site_file.write_text(self.site_file.read_text() + more)
        for _ in range(2):
            self.files.poll()

    def seconds_stored(self, date):
        return [track.xy[[0, -1], 0].tolist() for track in self.archive.read(date).tracks]


@pytest.fixture(autouse=True)
def time(monkeypatch):
    monkeypatch.setattr(clock, "source", SetClock())
    return clock.source


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listening:
        listening.bind(("127.0.0.1", 0))
        listening.settimeout(0.2)
        yield listening


def seconds_sent(receiver):
    """Where the walker was in each TUIO message that places a cursor."""
    sent = []
    with suppress(TimeoutError):
        while True:
            messages = [each.message.params for each in OscPacket(receiver.recv(9999)).messages]
            sent += [round(words[2] * 999) for words in messages if words[0] == "set"]
    return sorted(set(sent))  # a keep-alive repeats the last place


def set_clock(seconds):
    def step():
        clock.source.unix += seconds

    return step


def test_while_closed_nothing_is_stored_shown_or_sent(tmp_path, receiver):
    site = f'[hours]\nmonday = "08:00-12:00, 12:01-20:00"\n[outputs]\ntuio = "127.0.0.1:{receiver.getsockname()[1]}"'
    hall, states = LoopBench(tmp_path, "2027-01-04T11:59:54.5", site), []
    hall.run(
        70, {at: lambda: states.append((hall.pipeline.state, len(hall.pipeline.today.visitors))) for at in (3, 30)}
    )
    assert hall.seconds_stored(MONDAY) == [[1, 5], [66, 70]]
    assert [len(track.t) for track in hall.pipeline.today.take_update().scene.tracks] == [5, 5]
    assert seconds_sent(receiver) == [1, 2, 3, 4, 5, 66, 67, 68, 69, 70]
    assert states == [("live", 1), ("resting", 0)]
    noon, recorded = local("2027-01-04T12:00"), hall.archive.overview(MONDAY).states
    assert [(start - noon, end - noon, state) for start, end, state in recorded if end > start] == [
        (-5.5, 0, "live"),
        (0, 60, "resting"),
        (60, 64.5, "live"),
    ]
    assert hall.feed.closed_at == list(range(7, 67))


def test_hours_that_are_saved_close_the_wall_from_then_on(tmp_path):
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.run(9, {4: lambda: hall.save('[hours]\n2027-01-04 = "08:00-10:00"')})
    assert hall.seconds_stored(MONDAY) == [[1, 4]]


def test_nothing_is_sent_of_a_withdrawn_visitor(tmp_path, receiver):
    hall = LoopBench(tmp_path, "2027-01-04T12:00", f'[outputs]\ntuio = "127.0.0.1:{receiver.getsockname()[1]}"')
    hall.run(9, {4: lambda: hall.pipeline.today.moderate(Moderation(withdrawn=frozenset({1})))})
    assert seconds_sent(receiver) == [1, 2, 3]
    assert hall.seconds_stored(MONDAY) == [[1, 9]]


@pytest.mark.parametrize("hours", [8, 32, 72 * 8766, -30])
def test_a_clock_that_is_wrong_for_six_seconds_leaves_no_trace(tmp_path, hours):
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.run(40, {5: set_clock(hours * 3600), 11: set_clock(-hours * 3600)})
    assert list(hall.archive.dates_before()) == [MONDAY]
    (track,) = hall.archive.read(MONDAY).tracks
    assert track.t == pytest.approx(local("2027-01-04T12:00") + np.arange(1, 41), abs=0.01)


def test_a_clock_that_stays_as_it_was_set_is_followed(tmp_path):
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.run(40, {5: set_clock(86400)})
    assert (hall.seconds_stored(MONDAY), hall.seconds_stored(TUESDAY)) == ([[1, 20]], [[21, 40]])
    assert hall.archive.read(TUESDAY).tracks[0].t[-1] == pytest.approx(local("2027-01-05T12:00:40"), abs=0.01)


@pytest.mark.parametrize("hours", [3, 32, 72 * 8766])
def test_a_jump_and_any_day_that_it_began_are_taken_back_when_the_clock_returns(tmp_path, hours):
    hall = LoopBench(tmp_path, "2027-01-04T18:00")

    def back():
        assert hall.recorder.flush(60)
        assert len(list(hall.archive.dates_before())) == 1 + (hours > 24)
        set_clock(-hours * 3600)()

    hall.run(130, {5: set_clock(hours * 3600), 100: back})
    assert list(hall.archive.dates_before()) == [MONDAY]
    stored = Track.joined(hall.archive.read(MONDAY).tracks)
    assert sorted(stored.xy[:, 0]) == list(range(1, 131))
    assert stored.t == pytest.approx(local("2027-01-04T18:00") + stored.xy[:, 0], abs=0.01)
    assert hall.archive.last_time(MONDAY) == pytest.approx(hall.pipeline.today.t, abs=0.01)
    assert sum(len(track.t) for track in hall.pipeline.today.take_update().scene.tracks) == 130


def test_a_wall_that_boots_in_2099_leaves_no_such_day(tmp_path):
    LoopBench(tmp_path, "2027-01-04T12:00").run(3)
    hall = LoopBench(tmp_path, "2099-06-01T12:00")
    hall.run(40, {5: set_clock(local("2027-01-05T09:00") - local("2099-06-01T12:00"))})
    assert list(hall.archive.dates_before()) == [TUESDAY, MONDAY]
    stored = Track.joined(hall.archive.read(TUESDAY).tracks)
    assert stored.t == pytest.approx(local("2027-01-05T09:00") + np.arange(1, 41), abs=0.01)
    assert hall.pipeline.today.style.background == hall.archive.read(MONDAY).style.ink


@pytest.mark.parametrize("while_running", [False, True])
def test_a_clock_that_falls_back_to_2001_leaves_no_such_day(tmp_path, while_running):
    (first := LoopBench(tmp_path, "2027-01-04T12:00")).run(3)
    behind = local("2027-01-04T13:00") - local("2001-01-01T12:00")
    hall = LoopBench(tmp_path, "2027-01-04T13:00" if while_running else "2001-01-01T12:00")
    hall.run(60, {2: set_clock(-behind * while_running), 30: set_clock(behind)})
    assert list(hall.archive.dates_before()) == [MONDAY]
    stored = Track.joined(hall.archive.read(MONDAY).tracks[1:])
    assert sorted(stored.xy[:, 0]) == list(range(1, 61))
    assert stored.t == pytest.approx(local("2027-01-04T13:00") + stored.xy[:, 0], abs=0.01)
    assert hall.pipeline.today.style == first.pipeline.today.style


@pytest.mark.parametrize("hours", [3, 32])
def test_a_wipe_under_a_wrong_clock_moves_with_its_tracks(tmp_path, hours):
    hall = LoopBench(tmp_path, "2027-01-04T12:00")

    def wipe():
        today = hall.pipeline.today
        hall.archive.clear(today.style.date, today.t)
        today.moderate(hall.recorder.moderation(today.style.date))

    hall.run(70, {5: set_clock(hours * 3600), 31: wipe, 40: set_clock(-hours * 3600)})
    assert hall.archive.moderation(MONDAY).clears == pytest.approx([local("2027-01-04T12:00:30")], abs=0.01)


def test_a_later_reset_after_a_closure_takes_no_day_back(tmp_path):
    LoopBench(tmp_path, "2027-01-02T12:00").run(3)
    hall = LoopBench(tmp_path, "2027-01-05T09:00")
    hall.run(9, {4: lambda: hall.save('reset = "10:00"')})
    assert hall.seconds_stored(TUESDAY) == [[1, 9]]


def test_the_time_that_a_jump_skips_does_not_count_as_watched(tmp_path):
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.run(40, {5: set_clock(3600)})
    assert sum(end - start for start, end, _ in hall.archive.overview(MONDAY).states) == pytest.approx(40)


def floor_of(metres, area=None):
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    points = {"image_points": (corners * 600).tolist(), "floor_points": (corners * metres).tolist(), "area": area}
    return Rig.from_site(Site(camera={"source": "basler"}, floor=points)).floor


@pytest.mark.parametrize(
    ("floor", "on_the_wall"),
    [(floor_of(20), [[5, 9]]), (floor_of(10, area=[(0, 0), (9, 0), (9, 9)]), [[1, 4], [5, 9]])],
    ids=["new floor points", "a new area"],
)
def test_ink_stays_on_the_wall_only_while_its_metres_mean_the_same(tmp_path, monkeypatch, floor, on_the_wall):
    monkeypatch.setattr(WalkingFeed, "floor", floor_of(10))
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.run(9, {4: lambda: setattr(hall.feed, "floor", floor)})
    scene = hall.pipeline.today.take_update().scene
    assert [track.xy[[0, -1], 0].tolist() for track in scene.tracks] == hall.seconds_stored(MONDAY) == on_the_wall
    assert sum(len(track.t) for part in hall.archive.read(MONDAY).parts for track in part.tracks) == 9


def test_a_replayed_file_stays_on_the_wall_when_a_camera_takes_over(tmp_path, monkeypatch):
    replay = Replay([Track(1, np.arange(2.0), np.eye(2) * 50)], Site(), 1)
    for floor in (replay.floor, floor_of(10)):
        monkeypatch.setattr(WalkingFeed, "floor", floor)
        (hall := LoopBench(tmp_path, "2027-01-04T12:00")).run(3)
    assert len(hall.pipeline.today.take_update().scene.tracks) == 2


@pytest.mark.parametrize(("metres", "scored"), [(10, True), (20, False)])
def test_models_judge_only_in_the_metres_that_they_were_learnt_in(tmp_path, monkeypatch, metres, scored):
    monkeypatch.setattr(WalkingFeed, "floor", floor_of(10))
    hall = LoopBench(tmp_path, "2027-01-04T12:00")
    hall.pipeline.models = replace(Models.learn(walk(number, 0, 120) for number in range(3)), floor=floor_of(metres))
    hall.run(12)
    assert (hall.archive.read(MONDAY).verdicts[1].markov is not None) == scored
