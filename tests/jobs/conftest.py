from tests.archive.conftest import archive, monday, recorder  # noqa: F401
