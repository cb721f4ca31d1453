"""From the text of `--source` or `camera.source` to an open source. Each kind's library is imported only for it."""

import importlib.util
import math
import re
from pathlib import Path

from installation.camera.base import Source
from installation.config import WEBCAM, Site, names_a_file
from installation.errors import Problem
from installation.values import typed_path


def is_demo(spec: str) -> bool:
    return spec.lower().partition(":")[0] == "demo"


def is_live(spec: str) -> bool:
    """Whether `spec` names a camera, which runs in real time, can be lost and can come back."""
    return not names_a_file(spec) and not is_demo(spec)


def open_source(spec: str, site: Site) -> Source:
    if is_demo(spec):
        from installation.camera.atrium import Atrium

        return Atrium(spec.lower().partition(":")[2] or "ordinary", seconds=math.inf)
    if names_a_file(spec):
        return _open_footage(typed_path(spec), site.camera.fps)
    if re.fullmatch(WEBCAM, spec, re.IGNORECASE):
        from installation.camera.webcam import Webcam

        return Webcam(spec, site.camera.fps)
    kind, _, serial = spec.partition(":")
    if kind.lower() == "basler":
        if importlib.util.find_spec("pypylon") is None:
            raise Problem("A Basler camera needs the package pypylon. Install it with: pip install pypylon")
        from installation.camera.basler import Basler

        return Basler(serial.strip(), site.camera)
    from installation.camera.stream import Stream

    return Stream(spec, site.camera.fps)


def _open_footage(path: Path, fps: float | None) -> Source:
    if path.is_dir():
        from installation.camera.folder import Folder

        return Folder(path, fps)
    if not path.exists():
        raise Problem(
            f"There is no file or folder {path}. A source is demo, basler, a webcam's number, a stream's URL, "
            "a video or a folder of frames."
        )
    from installation.camera.video import Video

    return Video(path, fps)
