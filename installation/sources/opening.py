"""From the text of `--source` or `camera.source` to an open source. Each kind's library is imported only for it."""

import math
import re
from pathlib import Path

from installation.config import WEBCAM, Site, names_a_file
from installation.errors import Problem
from installation.sources.base import Source
from installation.values import typed_path


def is_demo(spec: str) -> bool:
    return spec.lower().partition(":")[0] == "demo"


def is_live(spec: str) -> bool:
    """Whether `spec` names a camera, which runs in real time, can be lost and can come back."""
    return not names_a_file(spec) and not is_demo(spec)


def open_source(spec: str, site: Site) -> Source:
    if is_demo(spec):
        from installation.simulator import Atrium

        return Atrium(spec.lower().partition(":")[2] or "ordinary", seconds=math.inf)
    if names_a_file(spec):
        return _open_footage(typed_path(spec), site.camera.fps)
    if re.fullmatch(WEBCAM, spec, re.IGNORECASE):
        from installation.sources.webcam import Webcam

        return Webcam(spec, site.camera.fps)
    kind, _, serial = spec.partition(":")
    if kind.lower() == "basler":
        try:
            from installation.sources.basler import Basler
        except ModuleNotFoundError:
            raise Problem("A Basler camera needs the package pypylon. Install it with: pip install pypylon") from None
        except Exception as error:  # the driver starts as it is imported, and fails with kinds of its own
            reason = str(error).partition(" : ")[0].rstrip(". ")
            raise Problem(f"Basler's driver does not start: {reason}. It needs /dev/shm and /sys.") from None
        return Basler(serial.strip(), site.camera)
    from installation.sources.stream import Stream

    return Stream(spec, site.camera.fps)


def _open_footage(path: Path, fps: float | None) -> Source:
    from installation.sources.folder import SUFFIXES, Folder

    if path.is_dir():
        return Folder(path, fps)
    if not path.exists():
        raise Problem(
            f"There is no file or folder {path}. A source is demo, basler, a webcam's number, a stream's URL, "
            "a video or a folder of frames."
        )
    if path.suffix.lower() in SUFFIXES:
        raise Problem(f"{path} is a single picture. Give a video, or a folder that holds one picture for each frame.")
    from installation.sources.video import Video

    return Video(path, fps)
