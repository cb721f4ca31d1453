import pytest

from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from tests.archive.days import MONDAY, record


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return Archive(tmp_path / "archive")


@pytest.fixture
def monday(archive):
    record(archive, MONDAY)
    return archive


@pytest.fixture
def recorder(archive):
    recorder = Recorder(archive)
    yield recorder
    recorder.close()
