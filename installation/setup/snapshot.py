"""One picture from a camera, to check or calibrate it on."""

import math
from pathlib import Path

from installation.config import CameraSettings, names_a_file
from installation.errors import Problem
from installation.model import Image
from installation.sources.capture import Capture
from installation.sources.folder import read_picture
from installation.sources.source import PICTURE_SUFFIXES
from installation.values import typed_path

PATIENCE = 35.0  # for a camera to open, and again for its first picture, which may wait for a key frame


def one_picture(source: str, settings: CameraSettings) -> Image:
    """A photo, or the first picture of any other source."""
    if names_a_file(source) and Path(source).suffix.lower() in PICTURE_SUFFIXES:
        if (photo := read_picture(typed_path(source))) is None:
            raise Problem(f"Cannot read the picture {source}. Check the path, or save it again as PNG or JPEG.")
        return photo
    with Capture(source, settings, math.inf) as capture:
        frame = capture.take(PATIENCE) if capture.wait_until_open(PATIENCE) else None
        if frame is None:
            raise Problem(capture.fault or "The camera sends no picture. Check its power and its cable.")
        return frame.image
