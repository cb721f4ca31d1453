"""A day as a time-lapse: its tracks replayed through the wall's own painter, as H.264 that browsers play."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from installation.config import DisplaySettings
from installation.files import replacing
from installation.model import Day, Floats, Image, Size
from installation.progress import progress
from installation.render.exposure import FRESH_HALF_LIFE
from installation.render.painter import Painter
from installation.render.screen import Headless
from installation.scene.compose import compose
from installation.scene.playback import Playback

FULL_HD: Size = (1920, 1080)
SECONDS = 30.0
FPS = 30
HELD_FRAMES = FPS  # the film rests on the finished picture
FRESH_FRAMES = 4  # the shortest half-life of fresh ink; any shorter, and the film would strobe
# Where a whole walk falls between two frames, nothing is seen to move. Lines then fade in, over an eighth of a second.
WALK_SECONDS, DISSOLVE_FRAMES = 10.0, 4
LONGEST_LULL = 900.0  # a longer time in which nobody comes or goes is filmed as if it were this long
BT709 = 1  # H.264's code for these primaries and this transfer curve
# Nothing moves or cuts in this film, so searching gains little, and a fixed quantiser needs no look at frames to come.
# The frames of a dissolve are B-frames, which the decoder mixes from the painted ones almost without correction.
X264_PARAMETERS = "b-adapt=0:b-pyramid=0:scenecut=0:weightp=0:subme=0:merange=4:direct=temporal:partitions=i8x8"
X264 = {"preset": "superfast", "qp": "26", "x264-params": X264_PARAMETERS}


def write_film(day: Day, display: DisplaySettings, path: Path, size: Size = FULL_HD, seconds: float = SECONDS) -> None:
    """The film lasts `seconds`, or less if that would be slower than life. Odd sides lose a pixel."""
    size = size[0] // 2 * 2, size[1] // 2 * 2
    times = _frame_times(day, seconds)
    frame_seconds = float(np.median(np.diff(times)))
    stride = DISSOLVE_FRAMES if frame_seconds >= WALK_SECONDS else 1
    painted = np.append(np.arange(0, len(times) - 1, stride), len(times) - 1)
    with (
        Headless(size) as screen,
        replacing(path) as draft,
        av.open(str(draft.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as film,
    ):
        stream = film.add_stream("libx264", FPS, X264, width=size[0], height=size[1], pix_fmt="yuv420p")
        codec = stream.codec_context
        codec.thread_type = "FRAME"
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries = codec.color_trc = BT709
        codec.max_b_frames = DISSOLVE_FRAMES - 1
        painter = Painter(screen, slow_fresh=max(1, FRESH_FRAMES * frame_seconds / FRESH_HALF_LIFE), ycbcr=True)
        frames = _dissolved(map(_planes, _replay(day, display, painter, times[painted])), np.diff(painted).tolist())
        for planes in progress(frames, "Filming", len(times)):
            film.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        for _ in range(HELD_FRAMES):
            film.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        film.mux(stream.encode())


def _dissolved(pictures: Iterator[Image], steps: Iterable[int]) -> Iterator[Image]:
    """Each picture dissolves into the next over so many frames."""
    yield (before := next(pictures))
    for after, frames in zip(pictures, steps, strict=True):
        for share in np.arange(1, frames) / frames:
            yield cv2.addWeighted(before, 1 - share, after, share, 0)
        yield (before := after)


def _planes(picture: Image) -> Image:
    """Y, and below it Cb and Cr at half the size."""
    as_read, width = picture[::-1], picture.shape[1]  # GL's rows lie bottom first in memory
    half = cv2.resize(as_read, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    planes = cv2.extractChannel(as_read, 0), cv2.extractChannel(half, 1), cv2.extractChannel(half, 2)
    return np.concatenate([plane[::-1] for plane in planes], axis=None).reshape(-1, width)


def _frame_times(day: Day, seconds: float) -> Floats:
    """Evenly from the first point to the last, except that the night passes quickly."""
    tracks = day.published_on_any_floor
    moments = np.unique([track.t[index] for track in tracks for index in (0, -1)] or [0.0])
    lived = np.append(0, np.minimum(np.diff(moments), LONGEST_LULL).cumsum())
    moving = max(min(round(seconds * FPS) - HELD_FRAMES, math.ceil(lived[-1] * FPS)), 2)
    return np.interp(np.linspace(0, lived[-1], moving), lived, moments)


def _replay(day: Day, display: DisplaySettings, painter: Painter, times: Floats) -> Iterator[Image]:
    """After a wipe, or a change of style or floor, the wall starts again, as it did on the day."""
    chapters = np.searchsorted(sorted([*day.moderation.clears, *day.turns]), times, side="right")
    for chapter in np.split(times, np.flatnonzero(np.diff(chapters)) + 1):
        first, *later = chapter.tolist()
        then, wiped = day.at(first), day.moderation.last_wipe(first)
        seen = [track for track in then.tracks if track.t[-1] > wiped and track.t[0] <= chapter[-1]]
        then = replace(then, tracks=seen, periods=())
        to_come = compose(replace(then, moderation=replace(then.moderation, clears=())), display)
        playback = Playback(to_come.tracks, after=first)
        painter.show(replace(compose(then, display, first), highlights=to_come.highlights), first)
        yield painter.pixels()
        for t in later:
            painter.advance(playback.advance(t, with_visitors=False))
            yield painter.pixels()
