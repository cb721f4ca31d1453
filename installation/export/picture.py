"""Still pictures of a scene, made by the wall's own renderer."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from installation.export.studio import Studio
from installation.export.svg import svg_of
from installation.files import replacing
from installation.model import Scene, Size
from installation.render.painter import Painter, end_of
from installation.render.screen import Headless

# Dither compresses badly whatever the effort, and thin coloured lines need their full chroma.
PNG = (cv2.IMWRITE_PNG_COMPRESSION, 2, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE)
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)

Box = tuple[int, int, int, int]  # left, top, right, bottom in pixels

DRAWING_SIZE = (1200, 1200)  # for the scene of `close_up`

SHEET_GAP = 16
CAPTION_HEIGHT = 34
SHEET_COLOUR, CAPTION_COLOUR = "#f4f2ee", "#222222"


def save_picture(scene: Scene, t: float, size: Size, path: Path, studio: Studio | None = None) -> None:
    if path.suffix.lower() == ".svg":
        with replacing(path) as draft:
            draft.write_text(svg_of(scene, end_of(scene, t), size), encoding="utf-8")
    else:
        with Studio() as own:
            bottom_first = (studio or own).painter(scene, t, size).pixels()[::-1]  # as GL's rows lie in memory
        bgr = cv2.cvtColor(bottom_first, cv2.COLOR_RGBA2BGR)
        _save(cv2.flip(bgr, 0, bgr), path)


def save_image(image: Image.Image, path: Path) -> None:
    _save(cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR), path)


def _save(bgr: NDArray[Any], path: Path) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        draft.write_bytes(cv2.imencode(suffix, bgr, PNG if suffix == ".png" else JPEG)[1].data)


def render_tiles(scene: Scene, t: float, size: Size, boxes: Sequence[Box]) -> Iterator[NDArray[np.uint8]]:
    """Pieces of a picture of any size, each as rows of RGB. They meet without a seam."""
    largest = max(right - left for left, _, right, _ in boxes), max(bottom - top for _, top, _, bottom in boxes)
    with Headless(largest) as screen:
        painter = Painter(screen, size=size)
        painter.show(scene, end_of(scene, t))
        for left, top, right, bottom in boxes:
            painter.pan(left, top)
            yield painter.pixels()[: bottom - top, : right - left, :3]


def render_sheet(
    scenes: Sequence[Scene], t: float, captions: Sequence[str], tile_size: Size = (640, 360), columns: int = 4
) -> Image.Image:
    """Several scenes side by side, each above its caption."""
    columns = min(columns, len(scenes))
    across, down = tile_size[0] + SHEET_GAP, tile_size[1] + CAPTION_HEIGHT + SHEET_GAP
    size = SHEET_GAP + columns * across, SHEET_GAP + math.ceil(len(scenes) / columns) * down
    sheet = Image.new("RGB", size, SHEET_COLOUR)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(CAPTION_HEIGHT // 2)
    for number, (tile, caption) in enumerate(zip(render_pictures(scenes, t, tile_size), captions, strict=True)):
        left, top = SHEET_GAP + number % columns * across, SHEET_GAP + number // columns * down
        sheet.paste(tile, (left, top))
        draw.text((left, top + tile_size[1] + CAPTION_HEIGHT // 2), caption, CAPTION_COLOUR, font, anchor="lm")
    return sheet


def render_pictures(scenes: Sequence[Scene], t: float, size: Size) -> list[Image.Image]:
    """Several scenes, for the cost of one GL context."""
    with Studio() as studio:
        return [studio.painter(scene, t, size).picture() for scene in scenes]
