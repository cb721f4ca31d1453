import datetime as dt
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from installation.archive import writer
from installation.archive.contents import Contents
from installation.archive.folder import Archive, NoSuchDay
from installation.archive.recorder import Recorder
from installation.errors import Problem
from installation.formats.track_files import read_tracks
from installation.model import Moderation, Step, Track, Verdict, Visitor
from tests.archive.days import FLOOR, MONDAY, after, drawn, ended, record, same, sample, style, ten_on, walk
from tests.support.walls import until

TEN = ten_on(MONDAY)
ROOT = Path(__file__).parents[2]


def part(track, start, stop):
    return Track(track.id, track.t[start:stop], track.xy[start:stop])


def walking(track, settled_from, settled_to, tail_to):
    visitor = Visitor(track.id, (0, 0), (0, 0), track.t[0], part(track, settled_to, tail_to))
    return Step(track.t[tail_to - 1], (visitor,), (part(track, settled_from, settled_to),))


def test_a_day_comes_back_as_it_was_recorded(monday):
    day = monday.read(MONDAY)
    same(day.tracks, sample())
    assert (day.style, day.floor, day.moderation) == (style(), FLOOR, Moderation())
    assert day.verdicts == {1: Verdict(1), 2: Verdict(2), 3: drawn(sample()[2])}
    assert [path.name for path in monday.day_folder(MONDAY).iterdir()] == ["day.sqlite"]


def test_a_day_stored_in_format_1_still_opens_and_goes_on(archive):
    shutil.copytree(Path(__file__).with_name("format1"), archive.folder, dirs_exist_ok=True)
    day = archive.read(MONDAY)
    same(day.tracks, [*sample(), walk(4, TEN + 4000)])
    assert (day.style, day.floor, day.verdicts[3]) == (style(), FLOOR, drawn(sample()[2]))
    assert day.moderation == Moderation(frozenset({2}), (TEN + 60.5,))
    recorder = Recorder(archive)
    assert recorder.resume(MONDAY).highest_id == 4
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(5, TEN + 5000)))
    recorder.close()
    same(archive.read(MONDAY).tracks, [*day.tracks, walk(5, TEN + 5000)])


def test_the_overview_counts_by_local_hour_and_lists_drawings(monday):
    overview = monday.overview(MONDAY)
    assert overview.by_hour(ZoneInfo("Asia/Kathmandu")) == [0] * 15 + [1, 2] + [0] * 7
    assert [(each.track_id, each.index, each.withdrawn) for each in overview.drawings] == [(3, 0, False)]


def test_numpy_numbers_and_infinities_in_a_verdict_are_stored(archive, recorder):
    recorder.show(style(), None)
    recorder.record(Step(TEN), [Verdict(np.int64(1), score=np.float32(0.5), atypical=np.True_, markov=-np.inf)])
    assert recorder.flush(60)
    assert archive.read(MONDAY).verdicts == {1: Verdict(1, score=0.5, atypical=True, markov=-np.inf)}


def test_the_last_colours_shown_are_the_days_and_lead_to_the_next(archive, recorder):
    recorder.show(style(), None)
    recorder.record(ended(walk(1, TEN)))
    recorder.show(style(ink="#aaaaaa"), FLOOR)
    recorder.record(Step(TEN + 60))
    recorder.show(style(after(400), "#bbbbbb"), None)
    assert recorder.flush(60)
    assert archive.last_ink(MONDAY) is None
    assert archive.last_ink(after(400)) == (MONDAY, "#aaaaaa")
    assert archive.styles(archive.dates(2027)) == {MONDAY: style(ink="#aaaaaa")}
    assert (archive.years(), archive.current()) == ([2027, 2028], after(400))
    assert (recorder.resume(MONDAY).floor, recorder.resume(after(400)).floor) == (FLOOR, None)
    with archive.opened(MONDAY) as stored:
        shown = stored.connection.execute("SELECT since, ink FROM styles").fetchall()
    assert shown == [(walk(1, TEN).t[-1], "#f0e0c0"), (TEN + 60, "#aaaaaa")]


def test_a_clock_that_jumps_back_adds_to_the_day(archive, request):
    record(archive, MONDAY, after(1))
    recorder = request.getfixturevalue("recorder")
    resumed = recorder.resume(MONDAY)
    assert (resumed.highest_id, resumed.last_time) == (3, sample()[2].t[-1])
    recorder.show(resumed.day.style, resumed.floor)
    recorder.record(ended(walk(4, TEN - 500)))
    assert recorder.flush(60)
    same(archive.read(MONDAY).tracks, [*sample(), walk(4, TEN - 500)])
    same(archive.read(after(1)).tracks, sample(after(1)))
    assert archive.current() == MONDAY


def test_unsettled_points_are_stored_and_then_replaced(archive, recorder):
    track = walk(1, TEN)
    recorder.show(style(), FLOOR)
    recorder.record(walking(track, 0, 10, 20))
    assert recorder.flush(60)
    same(archive.read(MONDAY).tracks, [part(track, 0, 20)])
    same(recorder.read(MONDAY).tracks, [part(track, 0, 10)])
    recorder.record(Step(TEN + 3, (), (), (1,)))
    assert recorder.flush(60)
    same(archive.read(MONDAY).tracks, [part(track, 0, 10)])


def test_recording_goes_on_and_can_be_read_while_the_disk_hangs(archive, recorder, monkeypatch):
    entered, released, write = threading.Event(), threading.Event(), writer.Writer.add

    def hang(*arguments):
        entered.set()
        assert released.wait(120)
        write(*arguments)

    track = walk(1, TEN)
    recorder.show(style(), FLOOR)
    assert recorder.flush(60)
    monkeypatch.setattr(writer.Writer, "add", hang)
    recorder.record(walking(track, 0, 10, 20), [Verdict(1, score=1)])
    assert entered.wait(120)
    progress = recorder.progress
    recorder.record(ended(part(track, 10, 30)), [Verdict(1, score=2)])
    same(recorder.read(MONDAY).tracks, [track])
    assert recorder.progress == progress
    released.set()
    assert recorder.flush(60) and recorder.progress > progress
    same(archive.read(MONDAY).tracks, [track])
    assert archive.read(MONDAY).verdicts[1].score == 2


WALL = """
import sys
from pathlib import Path
from tests.archive.test_store import *
archive = Archive(Path(sys.argv[1]))
with closing(Recorder(archive)) as recorder:
    track_id = recorder.resume(MONDAY).highest_id + 1
    recorder.show(style(), FLOOR)
    track = walk(track_id, TEN, 100_000)
    for at in range(len(track.t)):
        recorder.record(walking(track, at, at + 1, at + 6))
        assert recorder.flush(60)
        print(at + 6, flush=True)
"""


def test_a_kill_keeps_all_that_was_flushed_with_its_tail_and_frees_the_lock(archive):
    expected = []
    for track_id, commits in enumerate([1, writer.BLOCKS_PER_MERGE - 1, writer.BLOCKS_PER_MERGE + 20], 1):
        with subprocess.Popen([sys.executable, "-c", WALL, archive.folder], stdout=subprocess.PIPE, cwd=ROOT) as wall:
            try:
                flushed = [int(wall.stdout.readline()) for _ in range(commits)][-1]
                with pytest.raises(Problem, match="already running"):
                    Recorder(archive)
            finally:
                wall.kill()
        tracks = archive.read(MONDAY).tracks
        assert len(tracks[-1].t) >= flushed
        expected.append(walk(track_id, TEN, len(tracks[-1].t)))
        same(tracks, expected)


def test_notes_outlive_the_wall_and_damage_only_loses_them(archive, recorder):
    recorder.note("tracker", {"scale": 0.02})
    assert until(lambda: archive.note("tracker")) == {"scale": 0.02}
    (archive.folder / "tracker.json").write_bytes(b"\xff{")
    assert archive.note("tracker") is None


def test_a_missing_day_names_the_latest(monday):
    with pytest.raises(NoSuchDay, match="latest day is 2027-01-04"):
        monday.read(after(1))


def test_starting_up_does_not_visit_other_years(monday, recorder, monkeypatch):
    for year in range(2017, 2027):
        monday.day_folder(dt.date(year, 5, 5)).mkdir(parents=True)
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(Path(path).name[:4]) or listdir(path))
    assert monday.last_ink(after(1)) == (MONDAY, "#f0e0c0")
    assert recorder.resume(after(1)).day is None
    recorder.show(style(after(1)), FLOOR)
    assert recorder.flush(60)
    assert set(filter(str.isdecimal, listed)) == {"2027"}


def test_the_real_day_takes_under_3_mb_when_it_arrives_in_pieces(archive, data):
    tracks = read_tracks(data / "days/forum_01Jul.csv.gz")
    archive.day_folder(MONDAY).mkdir(parents=True)
    news, largest = Contents(), 0
    news.show(style(), FLOOR)
    writer.write_whole(archive.store_path(MONDAY), news)
    store = writer.Writer(archive.store_path(MONDAY))
    store._connection.execute("PRAGMA synchronous = OFF")
    for track in tracks:
        for at in range(0, len(track.t), 40):
            piece = part(replace(track, t=track.t + TEN), at, at + 40)
            news = news.continuation()
            news.add([(Step(TEN, (), (piece,)), [replace(drawn(track), reason="why " * 25)], "live")])
            store.add(news)
        largest = max(largest, sum(path.stat().st_size for path in archive.day_folder(MONDAY).iterdir()))
    store.seal()
    assert largest < 3_000_000
    same(archive.read(MONDAY).tracks, [replace(track, t=track.t + TEN) for track in tracks])


@pytest.mark.parametrize("harm", [lambda _: b"not a database" * 99, lambda sound: sound[: len(sound) // 2]])
def test_a_damaged_day_is_set_aside_and_its_ids_are_not_used_again(monday, recorder, caplog, harm):
    path = monday.store_path(MONDAY)
    path.write_bytes(damaged := harm(path.read_bytes()))
    with pytest.raises(Problem, match="damaged"):
        monday.read(MONDAY)
    track = walk(recorder.resume(MONDAY).highest_id + 1, TEN)
    assert track.id > 3 and "damaged-1.sqlite" in caplog.text
    recorder.show(style(), FLOOR)
    recorder.record(ended(track))
    assert recorder.flush(60)
    same(monday.read(MONDAY).tracks, [track])
    assert path.with_name("damaged-1.sqlite").read_bytes() == damaged


def test_damage_that_only_the_writer_meets_is_set_aside_too(monday, recorder):
    monday.store_path(MONDAY).write_bytes(b"?" * 5000)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(9, TEN)))
    assert recorder.flush(60)
    same(monday.read(MONDAY).tracks, [walk(9, TEN)])
    assert (monday.day_folder(MONDAY) / "damaged-1.sqlite").read_bytes() == b"?" * 5000


def test_the_sound_part_of_a_damaged_day_is_rescued(monday, recorder):
    recorder.show(style(), FLOOR)
    assert recorder.flush(60)
    recorder.record(ended(walk(4, TEN)))
    recorder.close()
    with closing(sqlite3.connect(monday.store_path(MONDAY))) as connection, connection:
        connection.execute("UPDATE blocks SET points = x'00' WHERE rowid = (SELECT max(rowid) FROM blocks)")
    again = Recorder(monday)
    resumed = again.resume(MONDAY)
    again.close()
    same(resumed.day.tracks, sample())
    assert resumed.day.verdicts[3].drawn and resumed.highest_id >= 4


def test_no_damage_stops_the_wall(monday, tmp_path):
    chance, sound = random.Random(1), monday.store_path(MONDAY).read_bytes()
    used = [at for at, byte in enumerate(sound) if byte]
    for number in range(80):
        archive, content = Archive(tmp_path / str(number)), bytearray(sound)
        at, length = chance.choice(used), chance.choice([1, 1, 8, 512])
        content[at : at + length] = chance.randbytes(length)
        archive.day_folder(MONDAY).mkdir(parents=True)
        archive.store_path(MONDAY).write_bytes(content)
        recorder = Recorder(archive)
        track = walk(recorder.resume(MONDAY).highest_id + 100, TEN)
        recorder.show(style(), FLOOR)
        recorder.record(ended(track), [Verdict(track.id)])
        recorder.close()
        assert recorder.fault is None, (at, length)
        same(archive.read(MONDAY).tracks[-1:], [track])
        assert archive.read(MONDAY).style == style()


def test_a_store_from_a_newer_version_is_never_touched(monday):
    path = monday.store_path(MONDAY)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    newer = path.read_bytes()
    with pytest.raises(Problem, match="newer version"):
        monday.read(MONDAY)
    recorder = Recorder(monday)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(recorder.resume(MONDAY).highest_id + 1, TEN)))
    assert not recorder.flush(60) and "Upgrade" in recorder.fault
    with pytest.raises(Problem, match=r"lost.*newer version"):
        recorder.close()
    assert [each.read_bytes() for each in path.parent.iterdir()] == [newer]


def test_a_deleted_day_folder_does_not_swallow_later_tracks(archive, recorder):
    recorder.show(style(), FLOOR)
    assert recorder.flush(60)
    shutil.rmtree(archive.day_folder(MONDAY))
    recorder.record(ended(walk(1, TEN)))
    assert recorder.flush(60)
    same(archive.read(MONDAY).tracks, [walk(1, TEN)])


def test_the_calendars_index_spares_the_stores_and_follows_them(monday, recorder, monkeypatch):
    assert monday.styles([MONDAY, after(1)]) == {MONDAY: style()}
    with monkeypatch.context() as patched:
        patched.setattr(Archive, "heading", None)
        assert monday.styles([MONDAY]) == {MONDAY: style()}
    for ink in "#aaaaaa", "#bbbbbb":
        recorder.show(style(ink=ink), FLOOR)
        assert recorder.flush(60)
        assert monday.styles([MONDAY])[MONDAY].ink == ink
    recorder.close()
    assert monday.styles([MONDAY])[MONDAY].ink == "#bbbbbb"
    (monday.folder / "2027/colours.json").write_text("[1]")
    assert monday.styles([MONDAY])[MONDAY].ink == "#bbbbbb"
