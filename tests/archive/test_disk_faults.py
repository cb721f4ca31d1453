"""Full and read-only disks. The real ones are small RAM disks that only the test's own process can see."""

import os
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from installation.archive import recorder as recording
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from tests.archive.days import FLOOR, MONDAY, after, ended, record, same, sample, style, ten_on, walk

TEN = ten_on(MONDAY)


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
        while True:
            filler.write(bytes(4096))


def full_disk(disk):
    archive = Archive(disk / "archive")
    record(archive, after(-1))
    recorder = Recorder(archive)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(1, TEN)))
    assert recorder.flush(60)
    fill(disk)
    recorder.record(ended(walk(2, TEN, 5000)))
    assert recorder.flush(60) and "using up the room kept for them" in recorder.fault
    archive.withdraw(MONDAY, 2)

    tracks = use_up_the_reserve(disk, recorder)
    assert "wait in memory" in recorder.fault
    same(archive.read(after(-1)).tracks, sample(after(-1)))
    archive.withdraw(MONDAY, tracks[-1].id)
    assert archive.clear(MONDAY) == tracks[-1].t[-1]
    with pytest.raises(Problem, match="nearly full"):
        day_files.make(archive, Site(), after(-1), day_files.XML)
    recorder.show(style(after(1)), FLOOR)
    recorder.record(ended(walk(1, TEN + 86400)))
    fill(disk)
    assert not recorder.flush(60)
    assert archive.clear(archive.today()) > TEN + 86400 and len(archive.moderation(MONDAY).clears) == 1

    (disk / "filler").unlink()
    assert recorder.flush(60) and recorder.fault is None
    same(archive.read(MONDAY).published, [walk(1, TEN), *tracks[:-1]])
    same(archive.read(after(1)).tracks, [walk(1, TEN + 86400)])
    assert archive.current() == after(1) and not archive.unsaved()


def use_up_the_reserve(disk, recorder):
    """Something else takes all the room that is freed, until tracks have to wait. Returns those that were walked."""
    tracks = []
    while not tracks or recorder.flush(60):
        fill(disk)
        tracks.append(walk(10 + len(tracks), TEN + 1000 * (1 + len(tracks)), 300))
        recorder.record(ended(tracks[-1]))
    return tracks


def stop_on_a_full_disk(disk):
    archive = Archive(disk / "archive")
    recorder = Recorder(archive)
    recorder.show(style(), FLOOR)
    tracks = use_up_the_reserve(disk, recorder)
    fill(disk)
    recorder.close()
    same(archive.read(MONDAY).tracks, tracks)


def pictures_yield(disk):
    archive = Archive(disk / "archive")
    record(archive, after(-2), after(-1))
    for date in after(-2), after(-1):
        archive.published_folder(date).mkdir()
        (archive.published_folder(date) / day_files.FILM).write_bytes(bytes(1_000_000))
    fill(disk)
    recorder = Recorder(archive)
    recorder.show(style(), FLOOR)
    recorder.record(ended(walk(1, TEN)))
    assert recorder.flush(60) or recorder.flush(60)
    same(archive.read(MONDAY).tracks, [walk(1, TEN)])
    assert [archive.published_folder(date).exists() for date in (after(-2), after(-1))] == [False, True]
    same(archive.read(after(-2)).tracks, sample(after(-2)))


def read_only_disk(disk):
    archive = Archive(disk / "archive")
    record(archive, MONDAY)
    subprocess.run(["mount", "-o", "remount,ro,bind", disk], check=True)
    with closing(Recorder(archive)) as recorder:
        resumed = recorder.resume(MONDAY)
        same(resumed.day.tracks, sample())
        recorder.show(style(), FLOOR)
        recorder.record(ended(walk(resumed.highest_id + 1, TEN)))
        assert not recorder.flush(60) and "writable" in recorder.fault
        with pytest.raises(Problem, match="Read-only"):
            archive.withdraw(MONDAY, 3)
        subprocess.run(["mount", "-o", "remount,rw,bind", disk], check=True)
        assert recorder.flush(60)
    same(archive.read(MONDAY).tracks, [*sample(), walk(4, TEN)])


def read_only_after_a_crash(disk):
    archive = Archive(disk / "archive")
    if not (child := os.fork()):
        recorder = Recorder(archive)
        recorder.show(style(), FLOOR)
        recorder.record(ended(walk(1, TEN)))
        os._exit(not recorder.flush(60))
    assert os.waitpid(child, 0)[1] == 0
    subprocess.run(["mount", "-o", "remount,ro,bind", disk], check=True)
    same(Recorder(archive).resume(MONDAY).day.tracks, [walk(1, TEN)])


@pytest.mark.parametrize(
    "case", [full_disk, stop_on_a_full_disk, pictures_yield, read_only_disk, read_only_after_a_crash]
)
def test_on_a_real_disk(tmp_path, case):
    mounted = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=4m none "$0" && "$@"',
        tmp_path,
    ]
    if subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no process mount a disk of its own")
    script = f"from tests.archive.test_disk_faults import *; {case.__name__}(Path(sys.argv[1]))"
    command = [*mounted, sys.executable, "-c", script, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def test_days_wait_for_a_folder_that_cannot_be_made_up_to_a_limit(archive, recorder, monkeypatch, caplog):
    monkeypatch.setattr(recording, "MAX_WAITING_POINTS", 70)
    (archive.folder / "2027").touch()
    for days in range(3):
        recorder.show(style(after(days)), FLOOR)
        recorder.record(ended(walk(1, ten_on(after(days)))))
        assert not recorder.flush(60)
    assert caplog.text.count("cannot be saved") == 1 and "2027-01-04 are lost" in caplog.text
    (archive.folder / "2027").unlink()
    assert recorder.flush(60)
    assert [len(archive.read(date).tracks) for date in archive.dates(2027)] == [1, 1]
