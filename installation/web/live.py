"""The live picture: fetched and encoded once a second for all viewers, and not at all when nobody looks."""

import asyncio
import math

import cv2
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from installation import clock
from installation.model import Image
from installation.web.wall import Wall

FRESH_SECONDS = 0.9  # a lone viewer who asks every second gets a new picture each time


class LivePicture:
    def __init__(self, wall: Wall) -> None:
        self._wall = wall
        self._jpeg: bytes | None = None
        self._taken = -math.inf
        self._taking = asyncio.Lock()

    async def answer(self, _: Request) -> Response:
        async with self._taking:
            if clock.steady() - self._taken > FRESH_SECONDS:
                self._jpeg = await run_in_threadpool(self._take)
                self._taken = clock.steady()
        if self._jpeg is None:  # an old picture would not do: it may show what has since been withdrawn
            raise HTTPException(503, "The wall has no picture just now.")
        return Response(self._jpeg, headers={"X-Wall-State": self._wall.state}, media_type="image/jpeg")

    def _take(self) -> bytes | None:
        picture = self._wall.live_picture()
        return None if picture is None else jpeg_of(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))


def jpeg_of(bgr: Image) -> bytes:
    """OpenCV lets go of the GIL meanwhile. Colour keeps its full resolution, or thin lines would turn grey."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 85, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", bgr, options)[1].tobytes()
