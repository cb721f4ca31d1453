import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import av
import pytest
from PIL import Image

from installation.archive import retention
from installation.archive.backup import back_up
from installation.archive.folder import Archive
from installation.archive.lookup import open_day
from installation.archive.published import WORKBENCH
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.formats.track_files import read_tracks
from installation.jobs import daily, publisher, scheduler
from installation.jobs.worker import Worker
from tests.archive.days import FLOOR, MONDAY, after, drawn, ended, record, same, sample, style, ten_on, walk
from tests.support.walls import until


def site(**archive):
    return Site.model_validate({"archive": archive})


def due(archive, settings, today):
    return dict(daily.due(archive, settings, today))


def ended_process(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture
def worker():
    worker = Worker(niceness=1, linger=0.2)
    yield worker
    worker.close()


def test_the_child_has_low_priority_and_leaves_when_idle(worker):
    assert worker.submit(os.nice, 0).result(120) == min(os.nice(0) + 1, 19)
    pid = worker.submit(os.getpid).result(120)
    until(lambda: ended_process(pid))
    assert worker.submit(os.getpid).result(120) != pid


def test_a_failed_job_or_a_dead_child_does_not_stop_the_next(worker, tmp_path):
    with pytest.raises(Problem, match="Cannot read"):
        worker.submit(read_tracks, tmp_path / "none.csv").result(120)
    with pytest.raises(RuntimeError, match="ValueError"):
        worker.submit(int, "?").result(120)
    with pytest.raises(RuntimeError, match="terminated"):
        worker.submit(os._exit, 1).result(120)
    assert worker.submit(int, "7").result(120) == 7


def test_closing_interrupts_the_work(worker):
    first, *jobs = worker.submit(os.getpid), *(worker.submit(time.sleep, 1000) for _ in range(2))
    pid = first.result(120)
    worker.close()
    assert all(isinstance(job.exception(120), RuntimeError) for job in jobs) and ended_process(pid)


def test_a_busy_child_dies_with_a_killed_wall():
    script = """
import os, time
from installation.jobs.worker import Worker
worker = Worker(niceness=0)
worker.submit(exec, "import os, time; print(os.getpid(), flush=True); time.sleep(300)").result()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as wall:
        child = int(wall.stdout.readline())
        wall.send_signal(signal.SIGKILL)
    until(lambda: ended_process(child))


def test_a_day_and_its_reset(archive, recorder, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "NICENESS", 0)  # or a loaded machine would starve the child
    renewals, ten = [], ten_on(MONDAY)
    running = scheduler.Scheduler(archive, site(backup=tmp_path / "backup"), lambda: renewals.append(True))
    published = archive.published_folder(MONDAY)

    def at(date, t, *tracks):
        recorder.show(style(date), FLOOR)
        for track in tracks:
            recorder.record(ended(track))
        assert recorder.flush(60)
        running.tick(date, t)
        assert running.wait(900) and running.fault is None
        return len(read_tracks(published / day_files.XML)), (published / day_files.STILL).stat().st_mtime_ns

    try:
        tracks, still = at(MONDAY, ten + 10, walk(1, ten, 120))
        assert tracks == 1 and Image.open(published / day_files.STILL).size == (3840, 2160)
        assert at(MONDAY, ten + 30, walk(2, ten + 20, 120)) == (1, still)
        assert at(MONDAY, ten + 80) == (2, still)
        assert not renewals and not (published / day_files.FILM).exists()
        assert at(after(3), ten_on(after(3)))[1] != still
    finally:
        running.close()
    with av.open(published / day_files.FILM) as film:
        assert film.streams.video[0].codec_context.name == "h264"
    assert renewals == [True] and Models.load(archive.models_path).tracks == 2
    backup = Archive(tmp_path / "backup")
    assert len(backup.read(MONDAY).tracks) == 2
    assert {path.name for path in backup.published_folder(MONDAY).iterdir()} == set(daily.PICTURES)
    assert list(due(archive, Site(), after(3))) == ["Tidying the archive", daily.DELETING]


def test_a_failing_routine_is_reported_once_and_the_others_go_on(monday, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(scheduler, "NICENESS", 0)
    monkeypatch.setattr(scheduler.Scheduler, "_refresh", lambda *_: None)
    record(monday, after(5))
    running = scheduler.Scheduler(monday, site(backup=tmp_path / "disk/backup", keep_pictures_days=1))
    try:
        running.tick(after(5), 0)
        assert running.wait(600) and "mounted" in running.fault and caplog.text.count("mounted") == 1
        assert monday.models_path.exists()
        running.site = site(keep_pictures_days=1)
        assert running.wait(600) and running.fault is None
    finally:
        running.close()


def test_after_an_outage_every_missed_day_is_due_newest_first(archive):
    record(archive, MONDAY, after(1), after(2), after(9))
    films = [label for label in due(archive, site(keep_pictures_days=8), after(9)) if "film" in label]
    assert films == ["Making film.mp4 of 2027-01-06", "Making film.mp4 of 2027-01-05"]


def test_a_day_left_by_a_crash_is_closed_and_a_damaged_one_set_aside(archive):
    script = f"""
import os
from pathlib import Path
from tests.archive.days import *
from installation.archive.folder import Archive
recorder = Recorder(Archive(Path({str(archive.folder)!r})))
recorder.show(style(), FLOOR)
recorder.record(ended(sample()[0]))
os._exit(not recorder.flush(60))
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
    record(archive, after(1), after(2))
    archive.store_path(after(1)).write_bytes(b"?" * 5000)
    chores = due(archive, Site(), after(2))
    chores["Closing 2027-01-04"]()
    with pytest.raises(Problem, match="damaged-1"):
        chores["Closing 2027-01-05"]()
    assert [path.name for path in archive.day_folder(MONDAY).iterdir()] == ["day.sqlite"]
    same(archive.read(MONDAY).tracks, sample()[:1])
    assert not any("Closing" in label for label in due(archive, Site(), after(2)))


def test_a_past_day_cut_to_nothing_is_reported_once(archive):
    record(archive, MONDAY, after(1))
    archive.store_path(MONDAY).write_bytes(b"")
    with pytest.raises(Problem, match=r"empty.*backup"):
        due(archive, Site(), after(1))["Closing 2027-01-04"]()
    assert "Closing 2027-01-04" not in due(archive, Site(), after(1))


def test_a_log_left_behind_by_a_deleted_store_is_no_fault(archive):
    record(archive, MONDAY, after(1))
    log = archive.store_path(MONDAY).rename(f"{archive.store_path(MONDAY)}-wal")
    assert "Closing 2027-01-04" not in due(archive, Site(), after(1))
    assert list(archive.day_folder(MONDAY).iterdir()) == [log]


def test_retention_deletes_old_pictures_and_by_default_no_tracks(archive):
    record(archive, *map(after, range(4)))
    files = [day_files.make(archive, Site(), after(days), day_files.XML) for days in range(4)]
    due(archive, site(keep_pictures_days=2), after(3))[daily.DELETING]()
    assert [path.exists() for path in files] == [False, True, True, True]
    same(archive.read(MONDAY).tracks, sample())


def test_expired_tracks_leave_only_the_days_colours_and_pictures(archive):
    record(archive, *map(after, range(3)))
    download, picture = (day_files.make(archive, Site(), MONDAY, name) for name in (day_files.XML, day_files.THUMBNAIL))
    due(archive, site(keep_tracks_days=1), after(2))[daily.DELETING]()
    assert not archive.read(MONDAY).tracks and archive.read(after(1)).tracks
    assert b"a loop" not in archive.store_path(MONDAY).read_bytes() and not download.exists()
    assert (
        archive.overview(MONDAY).style == style() and day_files.fresh(archive, Site(), MONDAY, picture.name) == picture
    )
    assert day_files.fresh(archive, Site(), MONDAY, day_files.TILE) == picture
    with pytest.raises(day_files.NotPublished):
        day_files.make(archive, Site(), MONDAY, day_files.XML)
    with pytest.raises(Problem, match="keep_tracks_days"):
        open_day("2027-01-04", Site(), archive.folder)


def test_undoing_a_withdrawal_never_deletes_a_picture_that_cannot_be_made_again(archive):
    record(archive, *map(after, range(3)))
    archive.withdraw(MONDAY, 3)
    kept = day_files.make(archive, Site(), MONDAY, day_files.XML)
    retention.expire_tracks(archive, [MONDAY], [kept.name], set_aside=False)
    with pytest.raises(Problem, match="no longer kept"):
        archive.withdraw(MONDAY, 3, undo=True)
    assert kept.exists()


def test_a_withdrawal_from_a_day_that_is_over_reaches_the_backup_at_once(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "NICENESS", 0)
    monkeypatch.setattr(scheduler.Scheduler, "_refresh", lambda *_: None)
    record(archive, MONDAY, after(5))
    backup = Archive(tmp_path / "backup")
    running = scheduler.Scheduler(archive, site(backup=backup.folder, keep_pictures_days=1))
    try:
        running.tick(after(5), 0)
        assert running.wait(600) and len(backup.read(MONDAY).published) == 3
        backup.published_folder(MONDAY).mkdir()
        archive.withdraw(MONDAY, 3)
        assert running.wait(600) and running.fault is None
    finally:
        running.close()
    assert len(backup.read(MONDAY).published) == 2 and not backup.published_folder(MONDAY).exists()


@pytest.mark.parametrize(
    ("days", "expired"),
    [
        ([0, 1, 2, 3], [0]),
        ([0, 1, 2, 20_000], []),  # the clock leaps decades ahead
        ([0, 1, 20_000, 20_001], []),
        ([0, 1, 2, 20_000, 3, 4], [1, 0]),  # and is put right
        ([0, 1, -9000, 2], []),  # it falls back to 2002 for a day
        ([0, 1, 2, 3, 4, 1], []),
        ([0, 3, 4, 7], [0]),  # the wall is off at weekends
    ],
)
def test_a_wrong_clock_does_not_expire_recent_days(archive, days, expired):
    record(archive, *map(after, days))
    assert list(retention.older_than(archive, after(days[-1]), 2)) == list(map(after, expired))


def test_the_backup_follows_moderation_and_later_tracks(monday, tmp_path):
    backup = Archive(tmp_path / "backup")
    day_files.make(monday, Site(), MONDAY, day_files.XML)
    back_up(monday, backup.folder, [MONDAY], [day_files.XML])
    assert (backup.published_folder(MONDAY) / day_files.XML).exists()
    monday.withdraw(MONDAY, 3)
    recorder = Recorder(monday)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(4, ten_on(MONDAY))))
    assert recorder.flush(60)
    back_up(monday, backup.folder, [MONDAY], [day_files.XML])
    recorder.close()
    assert sorted(path.name for path in backup.day_folder(MONDAY).iterdir()) == ["day.sqlite", "withdrawn-3"]
    assert [track.id for track in backup.read(MONDAY).published] == [1, 2, 4]


def test_the_backup_keeps_a_copy_that_has_more_than_the_day_now_has(monday, tmp_path, recorder):
    backup = Archive(tmp_path / "backup")
    back_up(monday, backup.folder, [MONDAY], [])
    whole = backup.store_path(MONDAY).read_bytes()
    monday.store_path(MONDAY).unlink()
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(1, ten_on(MONDAY) + 18_000)))
    recorder.close()
    back_up(monday, backup.folder, [MONDAY], [])
    assert (backup.day_folder(MONDAY) / "earlier-1.sqlite").read_bytes() == whole
    assert len(backup.read(MONDAY).tracks) == 1


def test_a_damaged_day_does_not_keep_the_others_from_the_backup(archive, tmp_path):
    record(archive, MONDAY, after(1))
    with closing(sqlite3.connect(archive.store_path(MONDAY))) as connection, connection:
        connection.execute("UPDATE blocks SET points = x'00'")
    with pytest.raises(Problem, match="damaged-1"):
        back_up(archive, tmp_path / "backup", [MONDAY, after(1)], [])
    same(Archive(tmp_path / "backup").read(after(1)).tracks, sample(after(1)))


def test_empty_days_do_not_replace_models_that_had_enough_tracks(archive, recorder, monkeypatch):
    recorder.show(style(), FLOOR)
    assert recorder.flush(60)
    learn = due(archive, Site(), after(1))[daily.LEARNING]
    for enough, kept in (3, 3), (4, 0):
        monkeypatch.setattr("installation.atypical.models.TRACKS_FOR_RAREST", enough)
        Models.learn(walk(number, 0, 120) for number in range(3)).save(archive.models_path)
        learn()
        assert Models.load(archive.models_path).tracks == kept


def test_what_a_kill_left_half_made_is_tidied_away(monday):
    old, busy = (monday.folder / WORKBENCH / name for name in ("old", "busy"))
    old.mkdir(parents=True), busy.mkdir(), (draft := monday.folder / ".draft-1-current.json").touch()
    os.utime(old, (0, 0)), os.utime(draft, (0, 0))
    due(monday, Site(), MONDAY)["Tidying the archive"]()
    assert [old.exists(), draft.exists(), busy.exists()] == [False, False, True]


def test_a_wall_that_ends_with_a_worker_at_hand_prints_no_warning():
    program = "import os; from installation.jobs.worker import Worker; (w := Worker()).do(os.getpid); os._exit(0)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr == ""


def test_nobody_waits_for_closed_routines(archive):
    running = scheduler.Scheduler(archive, Site())
    running.close(), running.close()
    assert not running.wait(10_000)


def test_the_static_site_follows_drawings_and_decisions_by_itself(archive, recorder, tmp_path, monkeypatch):
    monkeypatch.setattr(publisher, "NICENESS", 0)
    monkeypatch.setattr(publisher, "POLL_SECONDS", 0.05)
    settings = Site.model_validate({"web": {"publish_folder": tmp_path / "www"}})
    picture, track = tmp_path / f"www/day/{MONDAY}/drawing-3-0.svg", sample()[2]
    recorder.show(style(), FLOOR)
    with closing(publisher.Publisher(archive, lambda: settings)) as running:
        recorder.record(ended(track), [drawn(track)])
        until(picture.exists)
        archive.withdraw(MONDAY, 3)
        until(lambda: not picture.exists())
        assert running.fault is None
