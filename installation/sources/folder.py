"""A folder of numbered pictures."""

import logging
import math
import re
import warnings
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import islice
from pathlib import Path
from statistics import mode

import cv2
import numpy as np
import PIL.Image

from installation.errors import Problem
from installation.model import Frame, Image
from installation.sources.source import PICTURE_SUFFIXES, Source, assumed_fps, check_size

log = logging.getLogger(__name__)

# Pillow would warn of a size that is refused here anyway.
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)

NUMBER = re.compile(r"(?<!\d)\d{10}\.\d+|\d+")  # in a Unix time, .25 comes before .5
DECODERS = 2  # unpacking a PNG takes several times as long as tracking it
SAMPLES = 5  # pictures from all through the folder, which settle its size and depth
SENSOR_BITS = (8, 10, 12, 14, 16)


class Folder(Source):
    def __init__(self, folder: Path, fps: float | None) -> None:
        self._paths = frame_files(folder)
        self.frame_count = len(self._paths)
        picked = np.unique(np.linspace(0, len(self._paths) - 1, SAMPLES).astype(int))
        self._decoders = ThreadPoolExecutor(DECODERS, "frames")
        read = self._decoders.map(read_picture, (self._paths[index] for index in picked))
        if not (samples := [image for image in read if image is not None]):
            raise Problem(f"The pictures in {folder} cannot be read. Save them as 8- or 16-bit PNG, JPEG or TIFF.")
        self._shape, self._dtype = mode((image.shape, image.dtype) for image in samples)
        # Cameras save 10 or 12 bits in 16-bit files, often without moving them up to white.
        brightest = max(int(image.max()) for image in samples)
        self._white = next(2**bits - 1 for bits in SENSOR_BITS if brightest < 2**bits)
        self.fps = fps or assumed_fps(folder)

    def __iter__(self) -> Iterator[Frame]:
        jobs = (self._decoders.submit(self._read, path) for path in self._paths)
        ahead = deque(islice(jobs, DECODERS))
        for index, path in enumerate(self._paths):
            ahead.extend(islice(jobs, 1))
            image = ahead.popleft().result()
            if image is not None:
                yield Frame(image, index / self.fps)
                continue
            self.missed += 1
            if self.missed == 1:
                log.warning("%s is damaged or has another size. It is left out, as are any more like it.", path)

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)

    def _read(self, path: Path) -> Image | None:
        image = read_picture(path)
        if image is None or image.shape[:2] != self._shape[:2] or image.dtype != self._dtype:
            return None
        if image.shape != self._shape:  # some programs save a picture as grey if it happens to have no colour
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_BGR2GRAY)
        gain = (256**image.itemsize - 1) / self._white
        return image if gain == 1 else cv2.addWeighted(image, gain, image, 0, 0)


def frame_files(folder: Path) -> list[Path]:
    """The folder's one run of pictures whose names differ only in their numbers, in the order of those numbers."""
    runs: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and path.is_file():
            runs[NUMBER.sub("#", path.stem.casefold())].setdefault(path.stem, path)
    if not runs:
        raise Problem(
            f"{folder} holds no pictures. Give a video file, or a folder of numbered JPEG, PNG or TIFF files."
        )
    longest, *others = sorted((list(run.values()) for run in runs.values()), key=len, reverse=True)
    if others and len(longest) < 2 * len(others[0]):
        raise Problem(
            f"{folder} holds more than one run of pictures, such as {longest[0].name} and {others[0][0].name}. "
            "Keep one run in the folder, with names that differ only in their numbers."
        )
    return sorted(longest, key=lambda path: [Decimal(number) for number in NUMBER.findall(path.stem)])


def read_picture(path: Path) -> Image | None:
    """The upright picture in the file, or None if it is damaged."""
    try:
        check_size(path, _pixels_in(path))
        image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
    except (OSError, ValueError, cv2.error):
        return None
    return image if image is not None and image.dtype in (np.uint8, np.uint16) else None


def _pixels_in(path: Path) -> float:
    """From the header alone."""
    try:
        with PIL.Image.open(path) as header:
            return header.width * header.height
    except PIL.Image.DecompressionBombError:
        return math.inf
