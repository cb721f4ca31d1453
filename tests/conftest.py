import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # as the command does, before NumPy loads
os.environ.pop("DISPLAY", None)
os.environ.pop("WAYLAND_DISPLAY", None)


@pytest.fixture(scope="session")
def data():
    """Real footage and days, which live outside the project."""
    folder = Path(os.environ.get("LEAVE_A_TRACE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no test data in {folder}")
    return folder


@pytest.fixture
def command(tmp_path):
    """Run `leave-a-trace` in a scratch folder, and check that it succeeds, or fails without a traceback."""

    def run(*arguments, succeeds=True, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "installation", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def display():
    """The name of a private X display with a 1280x720 screen."""
    from tests.support.walls import virtual_screen

    with virtual_screen("1280x720") as name:
        yield name
