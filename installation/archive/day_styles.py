"""The colours of a run of days: as the wall showed them where it did, and as it will from then on."""

import datetime as dt
from collections.abc import Iterator

from installation.archive.folder import Archive
from installation.model import DayStyle
from installation.scene.days import ONE_DAY
from installation.scene.styles import Stylist


def day_styles(stylist: Stylist, archive: Archive, first: dt.date, days: int) -> Iterator[DayStyle]:
    today = archive.current() or dt.date.min  # its colours can still change
    background = stylist.background(first, archive.last_ink(before=min(first, today)))
    for date in (first + number * ONE_DAY for number in range(days)):
        shown = archive.heading(date) if date < today else None
        style = shown.style if shown else stylist.style(date, background)
        background = style.ink
        yield style
