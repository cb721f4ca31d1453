"""What all commands have in common."""

import subprocess
import sys

import pytest

from installation.cli.main import main

# Ctrl-C arrives just as a library is imported, which passes it on or, as compiled ones do, reports a failed import.
INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(name, *_):
        if name == {library!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error}

sys.meta_path.insert(0, Finder)
from installation.cli.main import main
main(["palette", "show"])
"""


@pytest.mark.parametrize(("library", "error"), [("typer", "KeyboardInterrupt"), ("numpy", "ImportError")])
def test_ctrl_c_during_the_start_ends_a_command_quietly(library, error):
    program = INTERRUPTED_IMPORT.format(library=library, error=error)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


@pytest.fixture
def tracks(tmp_path):
    (tmp_path / "day.csv").write_text(text := "track_id,t,x,y\n1,600,0,0\n1,605,5,3\n")
    yield "day.csv"
    assert (tmp_path / "day.csv").read_text() == text


def test_a_run_does_not_report_into_its_own_source(command, tracks):
    done = command("run", "--source", tracks, "--stats", tracks, "--port", "0", succeeds=False)
    assert "is the file being read" in done.stderr


def test_a_moment_that_the_tracks_do_not_have_is_explained(command, tracks):
    assert "no time of day" in command("render", tracks, "-o", "a.svg", "--at", "14:30", succeeds=False).stderr
    assert "first track, at second 600" in command("render", tracks, "-o", "a.svg", "--at", "0:05:00").stderr


def test_another_system_than_linux_gets_one_sentence(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(SystemExit, match=r"^[^.]*only on Linux[^.]*\.$"):
        main(["run"])
