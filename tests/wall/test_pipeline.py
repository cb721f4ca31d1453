import datetime as dt
import errno
import math
import os
from contextlib import contextmanager
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import Site
from installation.model import Floor, Moderation, Step, Track, Visitor
from installation.scene.palettes import Palette
from installation.scene.styles import Stylist
from installation.wall.pipeline import Pipeline
from installation.wall.relabel import Relabeller
from installation.wall.replay import Replay
from installation.wall.settings import Settings

SITE = Site(calendar={"timezone": "Europe/Berlin"})
PALETTES = {"only": Palette(colours=["navy", "maroon", "darkgreen", "ivory", "gold", "pink"])}
EDITED = {"only": Palette(colours=["indigo", "lavender"])}
FLOOR = Floor(((0, 0), (20, 0), (20, 12), (0, 12)))
MONDAY, TUESDAY = dt.date(2027, 1, 4), dt.date(2027, 1, 5)


def local(text):
    return dt.datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


class PipelineBench:
    """A pipeline with one visitor who never stops walking, and a calendar that a test can set."""

    def __init__(self, archive, recorder, start, palettes):
        self.now, self.t = local(start), 0.0
        self.pipeline = Pipeline(Settings(SITE, palettes), archive, recorder, self.now, FLOOR)

    def walk(self, seconds):
        for _ in range(seconds):
            self.t, self.now = self.t + 1, self.now + 1
            xy = (self.t % 20, 5.0)
            piece = Track(1, np.array([self.t]), np.array([xy]))
            self.pipeline.advance(Step(self.t, (Visitor(1, xy, (1, 0), 0),), (piece,)), self.now, FLOOR)

    def wait(self, seconds):
        self.t, self.now = self.t + seconds, self.now + seconds
        self.pipeline.advance(Step(self.t, ended=(1,)), self.now, FLOOR)

    @property
    def style(self):
        return self.pipeline.today.style


@contextmanager
def running(folder, start, palettes=PALETTES):
    recorder = Recorder(Archive(folder))
    wall = PipelineBench(Archive(folder), recorder, start, palettes)
    yield wall
    wall.wait(0)
    recorder.close()


def points(folder, date):
    return np.concatenate([track.t for track in Archive(folder).read(date).tracks])


def test_a_walk_across_the_reset_is_shared_between_the_days(tmp_path):
    with running(tmp_path, "2027-01-05T04:59:54.5") as wall:
        wall.walk(12)
        on_the_wall = wall.pipeline.today.take_update().scene
    assert len(points(tmp_path, MONDAY)) == 5
    assert len(points(tmp_path, TUESDAY)) == len(on_the_wall.tracks[0].t) == 7
    assert points(tmp_path, MONDAY).max() < local("2027-01-05T05:00") < points(tmp_path, TUESDAY).min()


@pytest.mark.parametrize("night", ["2027-03-27", "2027-10-30", "2026-12-30"])
def test_the_colour_chain_holds_through_daylight_saving_and_week_53(tmp_path, night):
    with running(tmp_path, f"{night}T12:00") as wall:
        styles = [wall.style]
        for _ in range(5 * 48):
            wall.wait(1800)
            if wall.style != styles[-1]:
                styles.append(wall.style)
    assert styles == [Stylist(SITE, PALETTES).style(styles[0].date + dt.timedelta(day)) for day in range(6)]


def test_an_edit_changes_today_and_tomorrows_background_but_no_past_day(tmp_path):
    with running(tmp_path, "2027-01-04T12:00") as wall:
        monday = wall.style
        wall.wait(86400)
        wall.walk(3)
        wall.pipeline.configure(Settings(SITE, EDITED))
        tuesday = wall.style
        assert wall.pipeline.today.track_count == 1
    with running(tmp_path, "2027-01-06T12:00", PALETTES) as wall:
        assert wall.style.background == tuesday.ink
    assert tuesday.ink in EDITED["only"].colours
    assert tuesday.background == monday.ink
    assert Archive(tmp_path).styles([MONDAY, TUESDAY]) == {MONDAY: monday, TUESDAY: tuesday}


def test_the_day_turns_while_the_disk_answers_only_errors_and_no_point_is_lost(tmp_path, monkeypatch):
    def failing(real):
        def call(path=".", *arguments, **options):
            if str(path).startswith(str(tmp_path)):
                raise OSError(errno.EIO, "Input/output error")
            return real(path, *arguments, **options)

        return call

    with running(tmp_path, "2027-01-05T04:59:54.5") as wall, monkeypatch.context() as disk:
        wall.walk(2)
        for name in "stat", "listdir", "scandir", "mkdir", "open":
            disk.setattr(os, name, failing(getattr(os, name)))
        wall.walk(10)
        assert wall.style.date == TUESDAY
        assert Archive(tmp_path).unsaved() is None  # which the scheduler's thread asks
    assert [len(points(tmp_path, date)) for date in (MONDAY, TUESDAY)] == [5, 7]


def test_missed_resets_catch_up(tmp_path):
    with running(tmp_path, "2027-01-04T12:00") as wall:
        wall.walk(3)
    with running(tmp_path, "2027-01-13T12:00") as wall:
        assert wall.style == Stylist(SITE, PALETTES).style(dt.date(2027, 1, 13))
        assert wall.pipeline.today.track_count == 0


def normality_of_the_last(folder, runs, floor_at_start=FLOOR):
    """Each run is a start of the wall, given as the days on which it runs: a date in January, and how many walk."""
    for run in runs:
        archive, t, id = Archive(folder), 0.0, 0
        recorder, zero = Recorder(archive), local(f"2027-01-{run[0][0]:02}T12:00")
        pipeline = Pipeline(Settings(SITE, PALETTES), archive, recorder, zero, floor_at_start)
        for day, walkers in run:
            t = (day - run[0][0]) * 86400.0
            pipeline.advance(Step(t), zero + t, FLOOR)
            for lane in range(walkers):
                t, id = t + 20, id + 1
                walk = Track(id, t + np.arange(-16, 0.0), np.column_stack([np.arange(16.0), np.full(16, lane + 2.0)]))
                pipeline.advance(Step(t, settled=(walk,), ended=(id,)), zero + t, FLOOR)
        recorder.close()
    return pipeline.today.day().verdicts[id].normality


@pytest.mark.parametrize("floor_at_start", [FLOOR, None])  # a camera has no floor until its first frame
@pytest.mark.parametrize("closed", [[], [(9, 0), (10, 0)]])
def test_a_restart_in_the_morning_knows_what_is_normal(tmp_path_factory, floor_at_start, closed):
    before, morning = [(7, 8), (8, 3), *closed], [(11, 1)]
    unbroken = normality_of_the_last(tmp_path_factory.mktemp("unbroken"), [before + morning])
    restarted = normality_of_the_last(tmp_path_factory.mktemp("restarted"), [before, morning], floor_at_start)
    assert restarted == pytest.approx(unbroken)
    assert unbroken > 0


def test_going_back_to_a_finished_day_adds_to_it_in_its_own_colours(tmp_path):
    with running(tmp_path, "2027-01-04T12:00") as wall:
        monday = wall.style
        wall.walk(4)
        wall.wait(86400)
    with running(tmp_path, "2027-01-04T09:00", EDITED) as wall:
        wall.walk(3)
    day = Archive(tmp_path).read(MONDAY)
    assert day.style == monday
    assert [len(track.t) for track in day.tracks] == [4, 3]


def test_a_clock_set_back_over_the_reset_does_not_clear_the_wall_again(tmp_path):
    with running(tmp_path, "2027-01-05T06:00") as wall:
        wall.walk(3)
        wall.now -= 3 * 3600
        wall.walk(3)
        wall.wait(4 * 3600)
        assert (wall.style.date, wall.pipeline.today.track_count) == (TUESDAY, 1)
    assert Archive(tmp_path).dates(2027) == [TUESDAY]


@settings(max_examples=15)
@given(st.lists(st.sampled_from([-400 * 24, -30, -3, -0.01, 0.01, 3, 30, 400 * 24]), min_size=1, max_size=4))
def test_however_the_clock_is_stepped_every_point_is_kept_once_and_no_line_spans_a_gap(tmp_path_factory, hours):
    archive = Archive(tmp_path_factory.mktemp("archive"))
    with running(archive.folder, "2027-01-04T12:00") as wall:
        wall.walk(3)
        for step in hours:
            wall.now += step * 3600
            wall.walk(3)
    tracks = [track for date in archive.dates_before() for track in archive.read(date).tracks]
    assert sorted(x for track in tracks for x in track.xy[:, 0]) == list(range(1, 3 * len(hours) + 4))
    assert all(after - before == pytest.approx(1) for track in tracks for before, after in pairwise(track.t))


def test_a_screen_that_falls_behind_gets_the_whole_scene_instead_of_a_backlog(tmp_path):
    with running(tmp_path, "2027-01-04T12:00") as wall:
        today = wall.pipeline.today
        today.take_update()
        wall.walk(5)
        assert len(today.take_update().steps) == 5
        wall.walk(1000)
        changes = today.take_update()
    assert (changes.steps, len(changes.scene.tracks[0].t), changes.scene.walking) == ([], 1005, {1})


def test_a_withdrawn_visitor_stops_drawing_but_is_still_recorded(tmp_path):
    with running(tmp_path, "2027-01-04T12:00") as wall:
        today = wall.pipeline.today
        wall.walk(3)
        assert today.take_update().scene.walking == {1}
        today.moderate(Moderation(withdrawn=frozenset({1})))
        assert today.take_update().withdrawn == {1}
        wall.walk(3)
        assert not any(step.visitors or step.settled for step in today.take_update().steps)
        today.moderate(Moderation())
        assert len(today.take_update().scene.tracks[0].t) == 6
    assert len(points(tmp_path, MONDAY)) == 6


@given(st.lists(st.lists(st.integers(0, 40_000), min_size=1, max_size=8, unique=True), max_size=5))
def test_a_replay_gives_each_point_once_and_ends_each_track(times):
    tracks = [Track(id, np.sort(t) / 10, np.column_stack([t, t]) / 1000) for id, t in enumerate(times)]
    replay, steps = Replay(tracks, Site(), math.inf), []
    while not replay.finished:
        steps.append(replay.take(1)[0])
    for track in tracks:
        again = Track.joined([piece for step in steps for piece in step.settled if piece.id == track.id])
        assert np.array_equal(again.xy, track.xy)
        assert np.allclose(np.diff(again.t), np.diff(track.t))
    assert sorted(id for step in steps for id in step.ended) == list(range(len(tracks)))


@given(st.integers(0, 9), st.lists(st.integers(-3, 12), max_size=12))
def test_ids_never_repeat_in_a_day_and_can_be_typed(highest_stored, own_ids):
    ids, given_out = Relabeller(), []
    ids.begin_day(highest_stored)
    for t, own in enumerate(own_ids):
        given_out += ids.relabel(Step(t, settled=(Track(own, np.array([t]), np.zeros((1, 2))),), ended=(own,))).ended
    assert len(set(given_out)) == len(own_ids)
    assert all(id >= 0 and id not in range(1, highest_stored + 1) for id in given_out)
