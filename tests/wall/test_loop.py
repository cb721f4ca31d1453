"""The pipeline's loop with a live feed, on a clock that the test sets: opening hours, jumps, and what is sent."""

import datetime as dt
import socket
from contextlib import suppress
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

from installation import clock
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.model import Floor, Moderation, Step, Track, Visitor
from installation.wall.loop import PipelineLoop
from installation.wall.options import Options
from installation.wall.pipeline import Pipeline
from installation.wall.settings import SettingsFiles
from tests.support.clocks import SetClock

MONDAY, TUESDAY = dt.date(2027, 1, 4), dt.date(2027, 1, 5)


def local(text):
    return dt.datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


class Walker:
    """A camera that sees one visitor, whose x counts the seconds, and who is tracked even while the wall is closed."""

    live, finished, closed = True, False, False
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


class Hall:
    def __init__(self, folder, start, site=""):
        clock.source.unix = local(start)
        self.site_file, self.archive, self.feed = folder / "site.toml", Archive(folder / "archive"), Walker()
        self.site_file.write_text(f'[calendar]\ntimezone = "Europe/Berlin"\n{site}')
        self.files, self.recorder = SettingsFiles(self.site_file), Recorder(self.archive)
        self.pipeline = Pipeline(self.files.current, self.archive, self.recorder, clock.unix(), self.feed.floor)

    def run(self, seconds, events=()):
        self.feed.events = dict(events)
        PipelineLoop(self.feed, self.pipeline, self.files, clock.unix(), 1, Options(duration=seconds)).run()
        self.recorder.close()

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
    return sent


def set_clock(seconds):
    def step():
        clock.source.unix += seconds

    return step


def test_while_closed_nothing_is_stored_shown_or_sent(tmp_path, receiver):
    site = f'[hours]\nmonday = "08:00-12:00, 12:01-20:00"\n[outputs]\ntuio = "127.0.0.1:{receiver.getsockname()[1]}"'
    hall, states = Hall(tmp_path, "2027-01-04T11:59:54.5", site), []
    hall.run(
        70, {at: lambda: states.append((hall.pipeline.state, len(hall.pipeline.today.visitors))) for at in (3, 30)}
    )
    assert hall.seconds_stored(MONDAY) == [[1, 5], [66, 70]]
    assert [len(track.t) for track in hall.pipeline.today.take_update().scene.tracks] == [5, 5]
    assert seconds_sent(receiver) == [1, 2, 3, 4, 5, 66, 67, 68, 69, 70]
    assert states == [("live", 1), ("resting", 0)]
    assert hall.feed.closed_at == list(range(7, 67))


def test_hours_that_are_saved_close_the_wall_from_then_on(tmp_path):
    hall = Hall(tmp_path, "2027-01-04T12:00")

    def save():
        hall.site_file.write_text(hall.site_file.read_text() + '[hours]\n2027-01-04 = "08:00-10:00"')
        hall.files.poll(), hall.files.poll()

    hall.run(9, {4: save})
    assert hall.seconds_stored(MONDAY) == [[1, 4]]


def test_nothing_is_sent_of_a_withdrawn_visitor(tmp_path, receiver):
    hall = Hall(tmp_path, "2027-01-04T12:00", f'[outputs]\ntuio = "127.0.0.1:{receiver.getsockname()[1]}"')
    hall.run(9, {4: lambda: hall.pipeline.today.moderate(Moderation(withdrawn=frozenset({1})))})
    assert seconds_sent(receiver) == [1, 2, 3]
    assert hall.seconds_stored(MONDAY) == [[1, 9]]


@pytest.mark.parametrize("hours", [8, 32, 72 * 8766, -30])
def test_a_clock_that_is_wrong_for_six_seconds_leaves_no_trace(tmp_path, hours):
    hall = Hall(tmp_path, "2027-01-04T12:00")
    hall.run(40, {5: set_clock(hours * 3600), 11: set_clock(-hours * 3600)})
    assert list(hall.archive.dates_before()) == [MONDAY]
    (track,) = hall.archive.read(MONDAY).tracks
    assert track.t == pytest.approx(local("2027-01-04T12:00") + np.arange(1, 41), abs=0.01)


def test_a_clock_that_stays_as_it_was_set_is_followed(tmp_path):
    hall = Hall(tmp_path, "2027-01-04T12:00")
    hall.run(40, {5: set_clock(86400)})
    assert (hall.seconds_stored(MONDAY), hall.seconds_stored(TUESDAY)) == ([[1, 20]], [[21, 40]])
    assert hall.archive.read(TUESDAY).tracks[0].t[-1] == pytest.approx(local("2027-01-05T12:00:40"), abs=0.01)
