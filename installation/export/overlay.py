"""A film of what the tracker saw: each camera's picture with people and paths, and its foreground in a corner."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from installation.detection.picture import size_of
from installation.errors import Problem
from installation.files import replacing
from installation.model import Image, Size
from installation.sensing.fusion import Fusion

LONGEST_SIDE = 1280
INSET = 4  # the foreground is shown this many times smaller
NOTICE = (60, 60, 255)


@contextmanager
def overlay_film(path: Path, fusion: Fusion, fps_of: Callable[[str], float]) -> Iterator[Callable[[str], None]]:
    """Yield a function to call with a camera's name after each of its frames. The first camera sets the pace."""
    if not (names := list(fusion.cameras)):
        raise Problem("--overlay shows a camera's pictures, and another system's tracker sends none.")
    columns = math.ceil(math.sqrt(len(names)))
    with replacing(path) as draft, av.open(str(draft.absolute()), "w", "mp4") as film:
        stream, tile = None, (0, 0)

        def film_frame(name: str) -> None:
            nonlocal stream, tile
            if name != names[0] or not (stages := fusion.cameras[name].stages):
                return
            if not stream:
                size = fusion.rig.camera(name).size or size_of(stages.image)
                scale = min(1, LONGEST_SIDE / max(size) / math.sqrt(columns))
                tile = max(INSET, int(size[0] * scale) // 2 * 2), max(INSET, int(size[1] * scale) // 2 * 2)
                rate = Fraction(fps_of(name)).limit_denominator(1001)
                stream = film.add_stream("libx264", rate, {"preset": "superfast"}, pix_fmt="yuv420p")
                stream.width, stream.height = columns * tile[0], math.ceil(len(names) / columns) * tile[1]
            sheet = np.zeros((stream.height, stream.width, 3), np.uint8)
            for place, each in enumerate(names):
                _draw_tile(sheet[place // columns * tile[1] :, place % columns * tile[0] :], tile, fusion, each)
            film.mux(stream.encode(av.VideoFrame.from_ndarray(sheet, "bgr24")))

        yield film_frame
        if stream:
            film.mux(stream.encode())


def _draw_tile(sheet: Image, tile: Size, fusion: Fusion, name: str) -> None:
    """Into the sheet's top left corner."""
    picture, foreground, camera = fusion.view("tracks", name), fusion.view("foreground", name), fusion.cameras[name]
    if picture is None or foreground is None:
        return
    scale = min(np.divide(tile, size_of(picture)))
    width, height = (max(INSET, round(side * scale)) for side in size_of(picture))
    picture = cv2.resize(picture, (width, height))
    picture[-(height // INSET) :, -(width // INSET) :] = cv2.resize(foreground, (width // INSET, height // INSET))
    if notice := camera.fault[1] if camera.fault else camera.notice:
        cv2.putText(picture, notice.partition(".")[0], (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, NOTICE)
    sheet[:height, :width] = picture
