"""A network camera's stream, such as RTSP or Motion JPEG over HTTP."""

import math
import re
from typing import Any

import av

from installation import clock
from installation.errors import Problem
from installation.model import Image
from installation.sources import live, login
from installation.sources.source import USUAL_FPS, check_size
from installation.sources.video import is_playable, is_stamped, upright_image

OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # over UDP a lost packet smears the picture, and the smear would draw
    "analyzeduration": "300000",  # microseconds; what is read meanwhile arrives late
    "fpsprobesize": "0",
}
JITTER = 0.5  # how late a picture may be, and still count as live
WAITED = 0.003  # a packet that took longer than this to read was not lying in a buffer
CATCH_UP = 1.0  # the longest time spent on skipping what piled up during a stall
BACKLOG = 20.0  # a buffer that has not run empty for this long is growing
LONGEST_KEY_INTERVAL = 30.0  # nothing can be shown before a key frame, and "smart" codecs send few
DRIFT = 0.02  # the share of its lateness that each picture makes up, because the two clocks differ


def without_secrets(url: str) -> str:
    """Only the scheme and the host: cameras take passwords before the host, in the path and in the query."""
    host = re.fullmatch(r"\w+://(?:[^/?#]*@)?([^/?#@]*)(?:[/?#][^@]*)?", url)
    return f"{url.partition('://')[0]}://{host[1] if host else '...'}"


class Stream(live.Camera):
    advice = "Check the address, and the camera's cable and power."

    def __init__(self, url: str, fps: float | None) -> None:
        self.name = f"The stream {without_secrets(url)}"
        try:
            self._container = av.open(url, options=OPTIONS, timeout=live.SILENCE, metadata_errors="replace")
        except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError) as error:
            raise login.refusal(self.name, url, str(error.strerror).removeprefix("Server returned ")[:3]) from None
        except av.FFmpegError as error:
            raise self._failure("cannot be opened", error) from None
        try:
            if not is_playable(self._container):
                raise self._fault("holds no video of a known kind")
            self._video = self._container.streams.video[0]
            check_size(self.name, self._video.width * self._video.height)
        except Problem:
            self.close()
            raise
        self.fps = fps or float(self._video.average_rate or USUAL_FPS)
        self._packets = self._container.demux()  # sound too, or it would keep a read from ever timing out
        self._timing = Timing(clock.steady())
        self._first: av.VideoFrame | None = None
        self._stamp: float | None = None
        self._has_key_frame = False
        self._video_heard = -math.inf

    def close(self) -> None:
        self._container.close()

    def _grab(self) -> Image | None:
        asked = clock.steady()
        packet = self._next_packet()
        fresh = self._timing.admit(asked, clock.steady())
        if self._timing.backlog > BACKLOG and not self._container.duration:
            raise Problem(f"{self.name} comes faster than it can be decoded. Lower its size or rate in the camera.")
        if packet.stream.index != self._video.index:
            return None
        self._video_heard, self._has_key_frame = clock.steady(), self._has_key_frame or packet.is_keyframe
        if self._container.duration and packet.duration and packet.time_base:
            # A recording would come all at once.
            clock.sleep_until(clock.steady() + min(float(packet.duration * packet.time_base), JITTER))
        try:
            pictures = self._video.decode(packet)
        except av.FFmpegError:
            self.missed += 1
            return None
        if not pictures:
            return None
        if not fresh or packet.is_corrupt or pictures[-1].is_corrupt:
            self.missed += 1
            return None
        self._first = self._first or pictures[-1]
        self._stamp = pictures[-1].time if is_stamped(self._container) else None
        return upright_image(pictures[-1], like=self._first)

    def _silence(self, seconds: float, broken: bool) -> Problem | None:
        if self._has_key_frame or clock.steady() - self._video_heard > live.SILENCE:
            return super()._silence(seconds, broken)
        if seconds < LONGEST_KEY_INTERVAL:
            return None
        return Problem(f"{self.name} sends no key frame. In the camera, set the key-frame interval to 4 s or less.")

    def _date_picture(self, arrived: float) -> float:
        return self._timing.date(self._stamp, arrived)

    def _next_packet(self) -> "av.Packet[Any]":
        try:
            packet = next(self._packets, None)
        except av.FFmpegError as error:
            raise self._failure("has broken off", error) from None
        if packet is None:
            raise self._fault("has ended")
        return packet

    def _failure(self, what: str, error: av.FFmpegError) -> Problem:
        # Never the error's whole text, which quotes the URL.
        return self._fault("does not answer" if isinstance(error, av.error.ExitError) else f"{what}: {error.strerror}")


class Timing:
    """Tells a stream's live pictures from those that waited in a buffer, and evens out the network's jitter."""

    def __init__(self, now: float) -> None:
        self.backlog = 0.0  # for how long the buffer has not run empty
        self._emptied, self._stalled = now, False
        self._last: tuple[float, float] | None = None  # a stamp, and when that picture was taken

    def admit(self, asked: float, arrived: float) -> bool:
        """Take note of a packet that was read between these times, and say whether it is live."""
        waited = arrived - asked
        if waited > WAITED:
            self._emptied = arrived
            # After a stall the oldest picture comes first. The next that must be waited for is live again.
            self._stalled = waited > JITTER and not self._stalled
        self.backlog = arrived - self._emptied
        return not self._stalled or self.backlog > CATCH_UP

    def date(self, stamp: float | None, arrived: float) -> float:
        """Steps follow the camera's own stamps, but never run ahead of the arrival, nor far behind it."""
        taken = arrived
        if stamp is not None and self._last and stamp > self._last[0]:
            expected = self._last[1] + stamp - self._last[0]
            if arrived - JITTER < expected < arrived:
                taken = expected + (arrived - expected) * DRIFT
        self._last = None if stamp is None else (stamp, taken)
        return taken
