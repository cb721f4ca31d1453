"""A film of what the tracker saw: the camera's picture with silhouettes and paths, and the foreground in a corner."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2

from installation.detection.picture import size_of
from installation.files import check_suffix, replacing
from installation.model import Image
from installation.sensing.tracker import Tracker

LONGEST_SIDE = 1280
INSET = 4  # the foreground is shown this many times smaller
NOTICE = (60, 60, 255)


@contextmanager
def overlay_film(path: Path, tracker: Tracker, fps: float) -> Iterator[Callable[[], None]]:
    """Yield a function that films the tracker's last frame."""
    check_suffix(path, "the overlay", [".mp4"])
    with replacing(path) as draft, av.open(str(draft.absolute()), "w", "mp4") as film:
        rate = Fraction(fps).limit_denominator(1001)
        stream = film.add_stream("libx264", rate, {"preset": "superfast"}, pix_fmt="yuv420p")

        def film_frame() -> None:
            picture, foreground = tracker.view("tracks"), tracker.view("foreground")
            if picture is None or foreground is None:
                return
            if not stream.codec_context.is_open:
                scale = min(1, LONGEST_SIDE / max(picture.shape))
                stream.width, stream.height = (max(INSET, int(side * scale) // 2 * 2) for side in size_of(picture))
            picture = _composed(
                cv2.resize(picture, (stream.width, stream.height)), foreground, tracker.fault or tracker.notice
            )
            film.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))

        yield film_frame
        film.mux(stream.encode())


def _composed(picture: Image, foreground: Image, notice: str | None) -> Image:
    width, height = (side // INSET for side in size_of(picture))
    picture[-height:, -width:] = cv2.resize(foreground, (width, height))
    if notice:
        cv2.putText(picture, notice.partition(".")[0], (8, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, NOTICE)
    return picture
