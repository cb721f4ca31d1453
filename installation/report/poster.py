"""All the days on one sheet, each in its own colours, with Mondays below Mondays as in a calendar."""

import datetime as dt
import math

from PIL import Image, ImageDraw, ImageFont

from installation.export.picture import CAPTION_COLOUR, SHEET_COLOUR
from installation.model import Size

WIDEST_PX = 7200  # 61 cm at 300 dpi
WIDEST_TILE_PX = 960
GAP_SHARE, LABEL_SHARE = 0.03, 0.085  # of a tile's width
OUTLINE_COLOUR = "#cfcac0"


class Poster:
    def __init__(self, first: dt.date, last: dt.date) -> None:
        whole_weeks = (last - first).days >= 7
        self._origin = first - dt.timedelta(first.weekday() * whole_weeks)
        places = (last - self._origin).days + 1
        self._columns = 7 * max(round(math.sqrt(places) / 7), 1) if whole_weeks else min(places, 4)
        width = min(WIDEST_PX // self._columns, WIDEST_TILE_PX)
        self.tile_size: Size = width, width * 9 // 16
        self._gap, label = round(GAP_SHARE * width), round(LABEL_SHARE * width)
        self._pitch = width + self._gap, self.tile_size[1] + label + self._gap
        self._margin = 4 * self._gap
        size = self._columns * self._pitch[0], math.ceil(places / self._columns) * self._pitch[1]
        self.image = Image.new("RGB", (size[0] + 2 * self._margin, size[1] + 2 * self._margin), SHEET_COLOUR)
        self._font = ImageFont.load_default(max(label * 0.55, 1))

    def place(self, date: dt.date, label: str, picture: Image.Image | None) -> None:
        """A day without a picture is an empty frame."""
        row, column = divmod((date - self._origin).days, self._columns)
        left, top = self._margin + column * self._pitch[0], self._margin + row * self._pitch[1]
        draw, (width, height) = ImageDraw.Draw(self.image), self.tile_size
        if picture:
            self.image.paste(picture, (left, top))
        else:
            draw.rectangle((left, top, left + width - 1, top + height - 1), outline=OUTLINE_COLOUR)
        draw.text((left, top + height + self._gap // 2), label, CAPTION_COLOUR, self._font)
