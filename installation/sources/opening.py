"""From the text of `--source` or `camera.source` to an open source. Each kind's library is imported only for it."""

import re
from pathlib import Path

from installation.config import WEBCAM, CameraSettings, names_a_file, names_a_tracker, names_the_demo
from installation.errors import Problem
from installation.sources.source import PICTURE_SUFFIXES, Source
from installation.values import typed_path

STREAM_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "rtp", "srt", "http", "https", "tcp", "udp", "file")


def is_live(spec: str) -> bool:
    """Whether `spec` names a camera, which runs in real time, can be lost and can come back."""
    return not names_a_file(spec) and not names_the_demo(spec)


def check_source(camera: CameraSettings) -> None:
    """Refuse a source that could never open. No device and no network is touched."""
    spec = camera.source
    if names_a_tracker(spec):
        from installation.osc.receiver import listening_address

        listening_address(spec)
    elif names_the_demo(spec):
        open_source(spec, camera).close()
    elif names_a_file(spec):
        _existing(typed_path(spec))
    elif "://" in spec and (scheme := spec.partition("://")[0].lower()) not in STREAM_SCHEMES:
        raise Problem(f"No source begins with {scheme}://. Streams are mostly rtsp:// or http://.")
    elif re.match(r"(rtsps?|https?)://([^/?#]*@)?(:\d*)?([/?#]|$)", spec, re.IGNORECASE):
        raise Problem("The stream's address lacks the camera's name or number, as in rtsp://192.0.2.7/live.")


def open_source(spec: str, settings: CameraSettings) -> Source:
    if names_the_demo(spec):
        from installation.simulator import open_demo

        return open_demo(spec)
    if names_a_file(spec):
        if (path := _existing(typed_path(spec))).is_dir():
            from installation.sources.folder import Folder

            return Folder(path, settings.fps)
        from installation.sources.video import Video

        return Video(path, settings.fps)
    if names_a_tracker(spec):
        raise Problem(f"{spec} sends people's places, and no pictures.")
    if re.fullmatch(WEBCAM, spec, re.IGNORECASE):
        from installation.sources.webcam import Webcam

        return Webcam(spec, settings.fps)
    kind, _, serial = spec.partition(":")
    if kind.lower() == "basler":
        try:
            from installation.sources.basler import Basler
        except ModuleNotFoundError:
            raise Problem("A Basler camera needs the package pypylon. Install it with: pip install pypylon") from None
        except Exception as error:  # the driver starts as it is imported, and fails with kinds of its own
            reason = str(error).partition(" : ")[0].rstrip(". ")
            raise Problem(f"Basler's driver does not start: {reason}. It needs /dev/shm and /sys.") from None
        return Basler(serial.strip(), settings)
    from installation.sources.stream import Stream

    return Stream(spec, settings.fps)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise Problem(
            f"There is no file or folder {path}. A source is demo, basler, a webcam's number, a stream's URL, "
            "a video or a folder of frames."
        )
    if path.suffix.lower() in PICTURE_SUFFIXES and not path.is_dir():
        raise Problem(f"{path} is a single picture. Give a video, or a folder that holds one picture for each frame.")
    return path
