"""A video file, upright and on a believable time axis."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import TypeVar

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.format import Flags

from installation.errors import Problem
from installation.model import Frame, Image
from installation.sources.source import Source, assumed_fps, check_size

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_FPS = 1000  # timestamps closer together than this were made up by the recorder
PAUSE = 0.5  # a longer step than a variable frame rate makes
FLIPS = {(True, False): 1, (False, True): 0, (True, True): -1}  # OpenCV's codes, by whether x and y run backwards


class Video(Source):
    def __init__(self, path: Path, fps: float | None) -> None:
        self._path = path
        try:
            # The prefix keeps a name with a colon in it from being taken for a protocol.
            self._container = av.open(f"file:{path}", metadata_errors="replace")
        except av.FFmpegError as error:
            raise self._unreadable(str(error.strerror)) from None
        try:
            if not is_playable(self._container):
                raise self._unreadable("it holds no video of a known kind")
            stream = self._container.streams.video[0]
            check_size(path, stream.width * stream.height)
        except Problem:
            self.close()
            raise
        stream.thread_type = "AUTO"
        self._fixed_rate = fps is not None or not is_stamped(self._container)
        rates = (stream.average_rate, stream.guessed_rate) if is_stamped(self._container) else ()
        stated = [float(rate) for rate in (fps, *rates, stream.codec_context.framerate) if rate and rate <= MAX_FPS]
        self.fps = stated[0] if stated else assumed_fps(path)
        length = (self._container.duration or 0) / av.time_base
        self.frame_count = stream.frames or round(length * float(stream.average_rate or 0)) or None

    def __iter__(self) -> Iterator[Frame]:
        pictures = ((self._stamp(picture), picture) for picture in self._decoded())
        first = None
        for t, picture in believable_times(pictures, self.fps):
            first = first or picture
            yield Frame(upright_image(picture, like=first), t)
        if first is None:
            raise self._unreadable("none of its pictures can be decoded")
        if self.missed:
            log.warning("%s is damaged or cut short; what could not be decoded is left out.", self._path)

    def close(self) -> None:
        self._container.close()

    def _decoded(self) -> Iterator[av.VideoFrame]:
        for packet in _packets(self._container):
            try:
                if packet is not None and packet.is_corrupt:
                    self.missed += 1
                else:
                    yield from self._container.streams.video[0].decode(packet)
            except av.FFmpegError:
                self.missed += 1

    def _stamp(self, picture: av.VideoFrame) -> float | None:
        # AVI stores no time of showing, and FFmpeg's guess at one is out of order where there are B-frames.
        ticks = picture.dts if self._container.format.name == "avi" else picture.pts
        tick = self._container.streams.video[0].time_base
        return None if self._fixed_rate or ticks is None or tick is None else float(ticks * tick)

    def _unreadable(self, reason: str) -> Problem:
        return Problem(
            f"Cannot play {self._path}: {reason}. Give a video that a player can show, or a folder of frames. "
            "An MP4 or MOV whose recording was never stopped has no index, and must be repaired first."
        )


def is_playable(container: InputContainer) -> bool:
    streams = container.streams.video
    # FFmpeg would play a text file as a scrolling terminal.
    return bool(streams) and streams[0].codec_context is not None and container.format.name != "tty"


def is_stamped(container: InputContainer) -> bool:
    """Whether the format stores times. For one that does not, FFmpeg makes them up at 25 fps."""
    return Flags.no_timestamps not in Flags(container.format.flags)


def _packets(container: InputContainer) -> Iterator["av.Packet[av.VideoStream] | None"]:
    """The video's packets as far as the file is intact, and then None, which flushes the decoder."""
    try:
        yield from (packet for packet in container.demux(container.streams.video[0]) if packet.size)
    except av.FFmpegError as error:
        log.warning("%s breaks off: %s.", container.name.removeprefix("file:"), error.strerror)
    yield None


def believable_times(stamped: Iterable[tuple[float | None, T]], fps: float) -> Iterator[tuple[float, T]]:
    """Times that start at 0 and always rise: the file's own steps where they can be believed, else 1 / `fps`.

    A long step is believed only if the stamps rise on both sides of it. So a pause in the recording stays a pause,
    while one wild stamp, or a clock that starts again, leaves no mark.
    """
    t = -1 / fps
    last_stamp = last_step = None
    for current, following in pairwise(chain(stamped, [None])):
        assert current is not None
        stamp, item = current
        step = _rise(last_stamp, stamp)
        confirmed = last_step is not None and (following is None or _rise(stamp, following[0]) is not None)
        t += step if step and (step <= PAUSE or confirmed) else 1 / fps
        last_stamp, last_step = stamp, step
        yield t, item


def _rise(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None or after - before < 0.99 / MAX_FPS else after - before


def upright_image(picture: av.VideoFrame, like: av.VideoFrame) -> Image:
    """The picture as a player shows it, with the size and depth of `like`, should the source change them midway."""
    components = like.format.components
    grey = len(components) <= 2 and not like.format.has_palette
    deep = components[0].bits > 10  # phones' 10 bits are for display; 8 convert much faster and track the same
    layout = ("gray16le" if deep else "gray") if grey else ("bgr48le" if deep else "bgr24")
    image: Image = picture.to_ndarray(
        width=like.width, height=like.height, format=layout, interpolation="FAST_BILINEAR", threads=1
    )
    if (matrix := like.side_data.get("DISPLAYMATRIX")) is None:
        return image
    # A pixel at x, y is shown at ax + cy, bx + dy: turned, mirrored or both.
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        image, a, d = cv2.transpose(image), c, b
    flip = FLIPS.get((a < 0, d < 0))
    return image if flip is None else cv2.flip(image, flip)
