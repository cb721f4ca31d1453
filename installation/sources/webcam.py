"""A USB webcam, by its number or its device file."""

import cv2

from installation.model import Image
from installation.sources.live import Camera
from installation.sources.source import USUAL_FPS

WANTED_SIZE = (1920, 1080)  # the driver picks the nearest that it has
MAX_NUMBER = 99  # OpenCV takes the hundreds for a choice of driver


class Webcam(Camera):
    advice = "Check its cable and number, that no other program is using it, and that this user is in the group video."

    def __init__(self, device: str, fps: float | None) -> None:
        self.name = f"Webcam {device}"
        # OpenCV would print several lines of its own at every attempt.
        chatter = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        if not device.isdecimal():
            self._device = cv2.VideoCapture(device, cv2.CAP_V4L2)
        else:
            self._device = cv2.VideoCapture(int(device)) if int(device) <= MAX_NUMBER else cv2.VideoCapture()
        cv2.utils.logging.setLogLevel(chatter)
        if not self._device.isOpened():
            raise self._fault("cannot be opened")
        for setting, value in (
            (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG")),  # raw 2 MP pictures outrun USB 2
            (cv2.CAP_PROP_FRAME_WIDTH, WANTED_SIZE[0]),
            (cv2.CAP_PROP_FRAME_HEIGHT, WANTED_SIZE[1]),
            (cv2.CAP_PROP_FPS, fps or USUAL_FPS),
            (cv2.CAP_PROP_BUFFERSIZE, 2),  # one being filled and one being read, so none grows stale
        ):
            self._device.set(setting, value)
        self.fps = max(self._device.get(cv2.CAP_PROP_FPS), 0) or fps or USUAL_FPS

    def _grab(self) -> Image | None:
        if not self._device.grab():
            raise self._fault("has stopped sending pictures")
        try:
            whole, image = self._device.retrieve()
        except cv2.error:  # as OpenCV answers an empty buffer, which USB cameras send now and then
            whole = False
        self.missed += not whole
        return image if whole else None

    def close(self) -> None:
        self._device.release()
