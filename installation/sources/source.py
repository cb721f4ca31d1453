"""What every source of pictures has in common."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from installation.config import CameraSettings
from installation.errors import Problem
from installation.model import Frame

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
USUAL_FPS = 15.0  # for a source that states no rate, at a site that sets none
MAX_PIXELS = 50_000_000  # above 8K video and a phone's largest photo; the work needs 2 million


class Source(ABC):
    """An open camera or recording. It is iterated once, and raises `Problem` if it cannot go on."""

    simulated = False
    fps = USUAL_FPS
    frame_count: int | None = None
    interrupted = False  # set from another thread, to end a wait for a silent camera
    missed = 0  # pictures that arrived damaged or stale, and were left out

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def check(self, settings: CameraSettings) -> None:  # noqa: B027 (most sources take any settings)
        """Raise a `Problem` if this open device would refuse the settings. Any thread may ask."""

    def close(self) -> None:  # noqa: B027 (not every source holds something)
        """Let go of the device or file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def assumed_fps(path: Path) -> float:
    log.warning("%s states no frame rate, so %g fps is assumed. Set camera.fps if that is wrong.", path, USUAL_FPS)
    return USUAL_FPS


def check_size(name: object, pixels: float) -> None:
    if pixels > MAX_PIXELS:
        raise Problem(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down; 2 are plenty.")
