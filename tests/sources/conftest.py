import threading
import time

import pytest

from installation.sources import capture, live


@pytest.fixture
def eventually():
    """Wait for a condition, for as long as a very busy machine may need, and return its value."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.005)
        return value

    return wait


@pytest.fixture(autouse=True)
def patient(monkeypatch, eventually):
    """A busy machine is no silent camera, and a capture thread that is slow to end does not live into the next test."""
    monkeypatch.setattr(live, "SILENCE", 120)
    before = threading.enumerate()
    yield
    eventually(lambda: all(thread in before for thread in threading.enumerate() if thread.name == "capture"))


@pytest.fixture
def impatient(monkeypatch):
    """Call it to have silence noticed within `seconds`. A lost camera is tried again at once."""
    monkeypatch.setattr(capture, "RETRY", 0.05)
    return lambda seconds: monkeypatch.setattr(live, "SILENCE", seconds)
