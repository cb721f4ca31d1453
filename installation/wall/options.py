"""What the command line asks of one run. docs/settings.md explains each option."""

import datetime as dt
import math
from dataclasses import dataclass
from pathlib import Path

from installation.formats.hints import NO_HINTS, TableHints
from installation.model import Size


@dataclass(frozen=True)
class Options:
    site: Path | None = None
    source: str | None = None
    data: Path | None = None
    headless: bool = False
    fullscreen: bool = False
    size: Size | None = None
    start: dt.datetime | None = None
    speed: float = 1.0
    duration: float = math.inf
    screenshot: Path | None = None
    stats: Path | None = None
    port: int | None = None
    hints: TableHints = NO_HINTS
