"""What people and disks do to an archive while the wall records into it."""

import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from dataclasses import replace
from time import sleep

import pytest

from installation.archive import recorder as recording
from installation.archive import store, writer
from installation.archive.folder import Archive, Unsaved
from installation.archive.recorder import Recorder
from installation.errors import Problem
from installation.model import Step
from tests.archive.days import FLOOR, MONDAY, after, drawn, ended, record, same, sample, style, ten_on, walk

TEN = ten_on(MONDAY)
WALKS = [walk(number, TEN + 10 * number) for number in range(1, 7)]


def walked(recorder, tracks):
    recorder.show(style(), FLOOR)
    for track in tracks:
        recorder.record(ended(track), [drawn(track)])
    assert recorder.flush(60), recorder.fault


def untar(copy, folder):
    packed = subprocess.run(["tar", "-c", "-C", copy, "."], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)


def overwrite(copy, folder):
    """As `cp` does it: into the files that are there."""
    subprocess.run(["cp", copy / "day.sqlite", folder], check=True)


def swap(copy, folder):
    subprocess.run(["sh", "-c", 'rm -r "$1"; mkdir -p "$1"; cp -r "$0"/. "$1"', copy, folder], check=True)


@pytest.mark.parametrize("restore", [untar, overwrite, swap])
@pytest.mark.parametrize("of_a_running_wall", [True, False])
def test_an_older_copy_put_over_today_loses_no_track_and_no_decision(archive, tmp_path, restore, of_a_running_wall):
    folder, recorder = archive.day_folder(MONDAY), Recorder(archive)
    walked(recorder, WALKS[:2])
    archive.withdraw(MONDAY, 1)
    if not of_a_running_wall:
        recorder.close()
    subprocess.run(["cp", "-r", folder, tmp_path / "copy"], check=True)
    with closing(recorder if of_a_running_wall else Recorder(archive)) as recorder:
        walked(recorder, WALKS[2:4])
        archive.withdraw(MONDAY, 1, undo=True), archive.withdraw(MONDAY, 3)
        assert recorder.flush(60)
        restore(tmp_path / "copy", folder)
        recorder.flush(60)
        walked(recorder, WALKS[4:])
        same(archive.read(MONDAY).tracks, WALKS)
    day = archive.read(MONDAY)
    same(day.tracks, WALKS)
    assert len(day.verdicts) == 6 and day.moderation.withdrawn == {3}


def test_a_restored_morning_joins_a_day_that_began_anew_without_merging_ids(archive, recorder, tmp_path):
    record(other := Archive(tmp_path / "other"), MONDAY)
    evening = [walk(number, TEN + 30_000) for number in (1, 2, 3)]
    walked(recorder, evening[:1])
    for _ in range(2):
        untar(other.day_folder(MONDAY), archive.day_folder(MONDAY))
        recorder.flush(60)
    walked(recorder, evening[1:])
    day = archive.read(MONDAY)
    same(day.tracks[:3], evening)
    assert [track.t[0] for track in day.tracks[3:]] == [track.t[0] for track in sample()]
    assert day.verdicts[day.tracks[-1].id].drawn and day.at(TEN + 5).style == style()


def test_a_wall_whose_archive_is_moved_away_keeps_its_lock_its_decisions_and_its_day(archive, recorder, tmp_path):
    recorder.note("tracker", [1])
    walked(recorder, WALKS[:2])
    archive.withdraw(MONDAY, 2)
    assert recorder.flush(60)
    archive.folder.rename(tmp_path / "archive.old")
    assert recorder.moderation(MONDAY).withdrawn == {2}
    recorder.flush(60)
    walked(recorder, WALKS[2:])
    with pytest.raises(Problem, match="already running"):
        Recorder(archive)
    same(archive.read(MONDAY).published, WALKS[:1] + WALKS[2:])
    assert (archive.note("current"), archive.note("tracker")) == (str(MONDAY), [1])


def test_a_stop_waits_for_a_slow_disk(archive, recorder, monkeypatch):
    walked(recorder, WALKS[:1])
    add = writer.Writer.add
    monkeypatch.setattr(writer.Writer, "add", lambda *arguments: sleep(1.2) or add(*arguments))
    for track in WALKS[1:]:
        recorder.record(ended(track))
    recorder.close()
    same(archive.read(MONDAY).tracks, WALKS)


def test_a_stop_fails_loudly_if_the_disk_hangs(archive, recorder, monkeypatch):
    walked(recorder, WALKS[:1])
    released = threading.Event()
    with monkeypatch.context() as patched:
        patched.setattr(recording, "STALLED_SECONDS", 0.2)
        patched.setattr(writer.Writer, "add", lambda *_: released.wait(120))
        with pytest.raises(Problem, match=r"tracks are lost.*does not answer"):
            recorder.close()
    released.set()


def test_turning_to_a_damaged_day_leaves_the_day_before_whole(archive, recorder):
    walked(recorder, WALKS)
    archive.day_folder(after(1)).mkdir()
    archive.store_path(after(1)).write_bytes(b"?" * 5000)
    track = walk(recorder.resume(after(1)).highest_id + 1, ten_on(after(1)))
    recorder.show(style(after(1)), FLOOR)
    recorder.record(ended(track))
    assert recorder.flush(60)
    same(archive.read(MONDAY).tracks + archive.read(after(1)).tracks, [*WALKS, track])


@pytest.mark.parametrize("error", [TypeError, ValueError, KeyError, sqlite3.ProgrammingError, sqlite3.OperationalError])
def test_only_damage_counts_as_damage(monday, monkeypatch, error):
    def fail(*_, **__):
        raise error("no such function: json_each")

    monkeypatch.setattr(sqlite3, "connect", fail)
    with pytest.raises((error, store.Unreadable)) as raised:
        monday.read(MONDAY)
    assert not isinstance(raised.value, store.Damaged)


def test_a_day_that_a_wrong_clock_began_leaves_nothing(archive, recorder):
    walked(recorder, WALKS[:1])
    recorder.show(style(wrong := after(26_300)), FLOOR)
    recorder.record(Step(ten_on(wrong)))
    assert recorder.flush(60) and archive.years() == [2027, 2099]
    recorder.show(style(), FLOOR)
    recorder.discard(wrong)
    walked(recorder, WALKS[1:])
    assert (archive.years(), archive.current()) == ([2027], MONDAY)
    same(archive.read(MONDAY).tracks, WALKS)


def test_a_killed_walls_note_of_unsaved_tracks_does_not_hold_the_next_one_to_that_day(monday):
    record(monday, after(1))
    with closing(Recorder(monday)) as recorder:
        monday.note_unsaved(Unsaved(MONDAY, TEN, 9))
        assert recorder.flush(60) and monday.today() == after(1)


def test_a_day_that_never_reached_the_disk_is_not_said_to_be_missing(monday):
    monday.note_unsaved(Unsaved(after(1), TEN + 86400, 9))
    with pytest.raises(Problem, match="wait for the disk"):
        monday.overview(monday.today())


def test_a_drawing_that_a_kill_cut_short_is_finished_at_the_next_start(archive, recorder, tmp_path):
    verdict = drawn(track := walk(1, TEN))
    recorder.show(style(), FLOOR)
    recorder.record(ended(track), [replace(verdict, drawings=(replace(verdict.drawings[0], finished=False),))])
    assert recorder.flush(60)
    killed = Archive(shutil.copytree(archive.folder, tmp_path / "killed"))
    assert not killed.overview(MONDAY).drawings[0].finished
    with closing(Recorder(killed)) as restarted:
        restarted.show(style(), FLOOR)
        assert restarted.flush(60)
        assert killed.overview(MONDAY).drawings[0].finished
