"""A sheet of paper, and where the picture and its caption lie on it. Lengths are millimetres."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from installation.errors import Problem

MM_PER_INCH = 25.4
UNITS = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": MM_PER_INCH}
ISO_A_SIDES = (1189, 841, 594, 420, 297, 210, 148, 105)  # An is entry n by entry n + 1
SIDES = (50, 5000)  # a PDF's page ends at 200 inches
MARGIN_SHARE = 0.05  # of the shorter side
CAPTION_SHARE = 0.016  # likewise: the height of the letters
CAPTION_LINES = 3  # the room for a caption, in letter heights
LONGEST_CAPTION = 200
_NUMBER = r"(\d{1,5}(?:[.,]\d{1,3})?)"
_UNIT = "(mm|cm|m|in)"


@dataclass(frozen=True)
class Paper:
    width: float
    height: float
    margin: float
    caption: str = ""
    turnable: bool = False  # a size with a name, such as A2, does not say which way up it is

    @staticmethod
    def parse(size: str, margin: str | None, caption: str) -> "Paper":
        width, height, turnable = _sides(size)
        if not SIDES[0] <= min(width, height) <= max(width, height) <= SIDES[1]:
            raise Problem(f"--paper {size} is out of range. Each side is 5 cm to 5 m.")
        if len(caption := " ".join(caption.split())) > LONGEST_CAPTION:
            raise Problem(f"The caption is over the limit of {LONGEST_CAPTION} letters. Shorten it.")
        border = _length(margin) if margin else MARGIN_SHARE * min(width, height)
        if border > min(width, height) / 3:
            raise Problem(f"--margin {margin} leaves little of the paper. Give a third of its shorter side at most.")
        return Paper(width, height, border, caption, turnable)

    def turned(self) -> "Paper":
        return replace(self, width=self.height, height=self.width)

    @property
    def letter_height(self) -> float:
        return CAPTION_SHARE * min(self.width, self.height)

    @property
    def picture_box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        below = max(self.margin, CAPTION_LINES * self.letter_height) if self.caption else self.margin
        return self.margin, self.margin, self.width - self.margin, self.height - below

    @property
    def caption_box(self) -> tuple[float, float, float]:
        """The left end of its baseline, and its greatest width."""
        left = max(self.margin, self.letter_height)
        return left, self.picture_box[3] + 1.8 * self.letter_height, self.width - 2 * left


def caption_font(caption: str) -> Path:
    """matplotlib's DejaVu Sans, which has Europe's alphabets."""
    from matplotlib import ft2font, get_data_path  # slow to import

    path = Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    letters = ft2font.FT2Font(str(path)).get_charmap()
    if missing := [letter for letter in caption if ord(letter) not in letters]:
        raise Problem(f"The caption's font has no {missing[0]!r}. Leave it out, or add the caption in another program.")
    return path


def _sides(size: str) -> tuple[float, float, bool]:
    typed = "".join(size.lower().split())
    if named := re.fullmatch("a([0-6])", typed):
        long, short = ISO_A_SIDES[int(named[1]) :][:2]
        return long, short, True
    if given := re.fullmatch(rf"{_NUMBER}{_UNIT}?[x\u00d7]{_NUMBER}{_UNIT}", typed):
        return _length(given[1] + (given[2] or given[4])), _length(given[3] + given[4]), False
    raise Problem(
        f"--paper '{size}' is no size. Write it like 100x56cm, with mm, cm, m or in; or name one of A0 to A6."
    )


def _length(typed: str) -> float:
    if given := re.fullmatch(rf"{_NUMBER} *{_UNIT}|0", typed.strip().lower()):
        return float(given[1].replace(",", ".")) * UNITS[given[2]] if given[1] else 0.0
    raise Problem(f"--margin '{typed}' is no length. Write it like 3cm, with mm, cm, m or in; or give 0.")
