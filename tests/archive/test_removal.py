"""What is withdrawn, erased or past its time stays gone, whatever copies there are."""

import datetime as dt
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from installation.archive import moderation, recovery
from installation.archive.backup import back_up
from installation.archive.folder import Archive
from installation.archive.lookup import typed_span
from installation.cli.main import build
from installation.config import CalendarSettings, Site
from installation.errors import Problem
from installation.export import day_files
from installation.formats.track_files import read_tracks
from installation.jobs import daily
from installation.model import Step
from tests.archive.days import FLOOR, MONDAY, after, drawn, ended, loop, record, sample, style, ten_on, walk

SITE, TEN = Site(), ten_on(MONDAY)


@pytest.fixture
def backup(tmp_path):
    return Archive(tmp_path / "backup")


@pytest.fixture
def command(tmp_path):
    (site := tmp_path / "site.toml").write_text('[calendar]\ntimezone = "UTC"\n[archive]\nbackup = "backup"')
    return lambda line: CliRunner().invoke(build(), [*line.split(), "--site", str(site)], catch_exceptions=False).stdout


def stored_ids(path):
    contents = recovery.salvage(path)[0]
    return {*contents.all_points()[:, 0], *contents.verdicts}


def test_a_backup_from_before_a_withdrawal_brings_no_published_file_back(monday, backup, tmp_path):
    path = day_files.make(monday, SITE, MONDAY, day_files.XML)
    back_up(monday, backup.folder, [MONDAY], [path.name])
    old = shutil.copytree(backup.folder, tmp_path / "old")
    monday.withdraw(MONDAY, 3)
    day_files.make(monday, SITE, MONDAY, path.name)
    back_up(monday, backup.folder, [MONDAY], [path.name])
    for whole_folder in False, True:
        if whole_folder:
            shutil.rmtree(monday.day_folder(MONDAY))
        shutil.copytree(old, monday.folder, dirs_exist_ok=True)
        assert day_files.fresh(monday, SITE, MONDAY, path.name) is None
        back_up(monday, backup.folder, [MONDAY], [path.name])
        for file in backup.published_folder(MONDAY) / path.name, day_files.make(monday, SITE, MONDAY, path.name):
            assert [track.id for track in read_tracks(file)] == [1, 2]


def test_a_withdrawal_while_the_wall_is_off_outlives_restoring_the_day(monday, backup, command):
    back_up(monday, backup.folder, [MONDAY], [])
    command(f"withdraw {MONDAY} 3")
    shutil.rmtree(monday.day_folder(MONDAY))
    shutil.copytree(backup.folder, monday.folder, dirs_exist_ok=True)
    assert [track.id for track in monday.read(MONDAY).published] == [1, 2]


@settings(max_examples=20, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["withdrawn-1", "cleared-5.5"]), st.booleans()), max_size=6), st.integers(0, 6)
)
def test_no_older_copy_of_the_marks_changes_the_latest_decisions(tmp_path_factory, decisions, copied_at):
    (folder := tmp_path_factory.mktemp("marks") / "day").mkdir()
    old = []
    for number, (decision, stand) in enumerate(decisions):
        old = [*folder.iterdir()] if number == copied_at else old
        moderation.decide(folder, [decision], stand)
    for path in old:
        path.touch()
    assert moderation.standing(moderation.marks_in(folder)) == {
        name for name, stand in dict(decisions).items() if stand
    }


def test_a_span_is_withdrawn_at_once_and_its_undo_leaves_other_decisions(monday, command):
    command("withdraw today 2")
    assert command("withdraw today --from 10:30") == "2 tracks of 2027-01-04 withdrawn.\n"
    assert monday.moderation(MONDAY).withdrawn == {2, 3} and "everyone      10:30:00 to 11:00" in command("withdraw")
    assert command("withdraw today --from 10:30 --undo") == "1 track of 2027-01-04 put back.\n"
    assert command("withdraw today --from 06:00 --to 07:00") == "Nobody was on the floor then.\n"
    assert "2 tracks withdrawn" in command("clear --withdraw 10")
    command("withdraw today 3 --undo")
    assert monday.moderation(MONDAY).withdrawn == {2}
    command("clear --withdraw 100"), command("clear --undo")
    assert (monday.moderation(MONDAY).withdrawn, monday.moderation(MONDAY).clears) == ({2}, ())


def test_a_span_in_the_hour_that_comes_twice_takes_in_both(archive):
    calendar = CalendarSettings(timezone="Europe/Berlin")
    span = typed_span(archive, dt.date(2027, 10, 30), "02:20", "02:40", calendar)
    assert [f"{dt.datetime.fromtimestamp(t, dt.UTC):%d %H:%M}" for t in span] == ["31 00:20", "31 01:40"]


def test_a_drawing_by_two_goes_with_either_half(archive, recorder, command):
    halves = loop(1, TEN), loop(2, TEN)
    verdicts = [drawn(half) for half in halves]
    shared = [replace(each, drawings=(replace(each.drawings[0], partner=3 - each.track_id),)) for each in verdicts]
    recorder.show(style(), FLOOR)
    recorder.record(Step(TEN + 20, (), halves, (1, 2)), shared)
    recorder.close()
    archive.approve(MONDAY, 2, 0)
    assert [(each.track_id, len(each.parts)) for each in archive.overview(MONDAY).gallery(True)] == [(1, 2)]
    command("erase today 2")
    assert not archive.overview(MONDAY).gallery(False)


def test_an_erased_track_leaves_every_copy_and_does_not_return_with_an_old_one(archive, backup, command, tmp_path):
    record(archive, MONDAY, after(1))
    download = day_files.make(archive, SITE, MONDAY, day_files.XML)
    back_up(archive, backup.folder, [MONDAY], [download.name])
    old = shutil.copy(archive.store_path(MONDAY), tmp_path)
    shutil.copy(old, archive.day_folder(MONDAY) / "damaged-1.sqlite")
    shutil.copy(old, backup.day_folder(MONDAY) / "earlier-1.sqlite")
    (archive.day_folder(MONDAY) / "damaged-2.sqlite").write_bytes(b"?" * 5000 + b"a loop")
    assert "backup" in command("erase 2027-01-04 3")
    files = [path for each in (archive, backup) for path in each.day_folder(MONDAY).rglob("*") if path.stat().st_size]
    assert [stored_ids(path) for path in files] == [{1, 2}] * 4
    assert not any(b"a loop" in path.read_bytes() for path in files)
    with pytest.raises(Problem, match="for good"):
        command("withdraw 2027-01-04 3 --undo")
    with pytest.raises(Problem, match="no track 9"):
        command("erase 2027-01-04 9")

    shutil.copy(old, archive.store_path(MONDAY))
    assert [track.id for track in archive.read(MONDAY).tracks] == [1, 2]
    dict(daily.due(archive, SITE, after(1)))["Tidying the archive"]()
    assert stored_ids(archive.store_path(MONDAY)) == {1, 2}


def test_a_running_wall_does_not_write_an_erased_track_back(archive, recorder, command):
    recorder.show(style(), FLOOR)
    for track in sample():
        recorder.record(Step(track.t[-1], settled=(track,)), [drawn(track)])
    assert recorder.flush(60)
    command("erase today 3")
    recorder.record(ended(walk(3, TEN + 4000)))
    recorder.record(ended(walk(4, TEN + 4000)))
    recorder.close()
    assert stored_ids(archive.store_path(MONDAY)) == {1, 2, 4}


def test_erasing_takes_a_download_that_is_being_made_and_that_is_made_again(monday, command, monkeypatch):
    write, left = day_files.write_tracks, []

    def erased_meanwhile(tracks, path):
        write(tracks, path)
        if not left:
            command("erase 2027-01-04 3")
            left.append(path.exists())
            write(tracks, path)

    monkeypatch.setattr(day_files, "write_tracks", erased_meanwhile)
    assert [track.id for track in read_tracks(day_files.make(monday, SITE, MONDAY, day_files.XML))] == [1, 2]
    assert left == [False]


def test_erasing_does_not_claim_a_backup_whose_mount_point_is_empty(monday, backup, command):
    backup.folder.mkdir()
    assert "has no copy of that day" in command("erase today 3")


def test_erasing_says_so_if_it_cannot_reach_the_backup(monday, command, tmp_path):
    (tmp_path / "site.toml").write_text('[archive]\nbackup = "unplugged/backup"')
    with pytest.raises(Problem, match=r"backup may still hold it.*mounted"):
        command("erase today 3")
    assert stored_ids(monday.store_path(MONDAY)) == {1, 2}


@pytest.mark.parametrize("reach", [False, True])
def test_retention_reaches_the_backup_and_set_aside_copies_only_when_told(archive, backup, reach):
    record(archive, *map(after, range(4)))
    back_up(archive, backup.folder, map(after, range(3)), [])
    copies = [each.day_folder(MONDAY) / "damaged-1.sqlite" for each in (archive, backup)]
    copies.append(backup.published_folder(MONDAY) / day_files.FILM)
    for path in copies:
        path.parent.mkdir(exist_ok=True), path.touch()
    limits = {"keep_tracks_days": 2, "keep_pictures_days": 2, "backup": backup.folder, "expire_copies": reach}
    dict(daily.due(archive, Site.model_validate({"archive": limits}), after(3)))[daily.DELETING]()
    assert [path.exists() for path in copies] == [not reach] * 3
    assert [len(backup.read(after(days)).tracks) for days in (0, 1)] == [0 if reach else 3, 3]


def test_a_track_that_only_the_backup_still_has_is_erased_there(archive, backup, command):
    record(archive, MONDAY, after(1))
    back_up(archive, backup.folder, [MONDAY], [])
    shutil.rmtree(archive.day_folder(MONDAY))
    command("erase 2027-01-04 3")
    assert stored_ids(backup.store_path(MONDAY)) == {1, 2}
