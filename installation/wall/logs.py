"""The log goes to standard error and to a file of bounded size. Its warnings are the wall's recent faults."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from installation import clock
from installation.wall.faults import Fault

FILE_BYTES, OLDER_FILES = 1_000_000, 4
RECENT = 20
# A warning that carries no fault of its own gets the code of the folder that it comes from.
FOLDER_CODES = {"archive": "archive", "jobs": "routine", "osc": "output", "sources": "camera", "sensing": "camera"}


class RecentWarnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.recent: deque[tuple[float, Fault]] = deque(maxlen=RECENT)

    def emit(self, record: logging.LogRecord) -> None:
        code = FOLDER_CODES.get(record.name.split(".")[1], "other")
        self.recent.append((clock.unix(), getattr(record, "fault", Fault(code, detail=record.getMessage()))))


class _File(RotatingFileHandler):
    def emit(self, record: logging.LogRecord) -> None:
        """Lines are few, so the file is opened for each. Then it is found again when its folder has been replaced."""
        super().emit(record)
        with suppress(OSError):
            self.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """A full or read-only disk is reported once, by the recorder."""


@contextmanager
def logging_to(file: Path) -> Iterator[RecentWarnings]:
    warnings = RecentWarnings()
    written = _File(file, maxBytes=FILE_BYTES, backupCount=OLDER_FILES, encoding="utf-8", delay=True)
    written.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    handlers: list[logging.Handler] = [logging.StreamHandler(), written, warnings]
    log = logging.getLogger("installation")
    log.setLevel(logging.INFO)
    for handler in handlers:
        log.addHandler(handler)
    try:
        yield warnings
    finally:
        for handler in handlers:
            log.removeHandler(handler)
