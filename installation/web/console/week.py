"""A week as it would look with changes that are not saved yet."""

import base64
import datetime as dt
import io
import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from installation.archive.folder import Archive
from installation.config import Site
from installation.errors import Problem
from installation.model import Day, DayStyle, Floor, Moderation
from installation.scene.compose import compose
from installation.scene.days import ONE_DAY
from installation.scene.palettes import Palette
from installation.scene.styles import Stylist, warnings
from installation.tomlfile import Table
from installation.web.asking import Date
from installation.web.console.settings import SiteChanges

PICTURE_SIZE = (640, 360)
FEWEST_TRACKS = 20  # a day with fewer says little about a palette
MOST_TRACKS = 1500  # up to the moment shown; older ink has faded, and would only slow the preview
MOMENT = 0.75  # the share of the day's visitors who have come by then: the wall is full, and still busy


class WeekDraft(Table):
    """With a `palette`, the week is shown as if it had drawn that one."""

    date: Date
    palette: Palette | None = None
    changes: SiteChanges = Field(default_factory=SiteChanges)
    pictures: bool = False


def week_styles(
    site: Site, palettes: Mapping[str, Palette], date: dt.date, archive: Archive, today: dt.date
) -> list[DayStyle]:
    """From today on, the week follows the ink that the wall really showed last."""
    stylist, shown = Stylist(site, palettes), archive.last_ink(before=today)
    days = (date + (weekday - date.weekday()) * ONE_DAY for weekday in range(7))
    return [stylist.style(day, stylist.background(day, shown if day >= today else None)) for day in days]


def in_words(draft: WeekDraft, site: Site, palettes: Mapping[str, Palette], styles: list[DayStyle]) -> dict[str, Any]:
    stem = Stylist(site, palettes).palette_of(draft.date)
    drafted = [draft.palette, *(site.pins.get(date) for date in draft.changes.pins or ())]
    return {
        "warnings": [warning for colours in drafted if colours for warning in warnings(colours)],
        "days": [
            {
                **vars(style),
                "date": str(style.date),
                "palette": (site.pins[style.date].note or "Pinned") if style.date in site.pins else palettes[stem].name,
            }
            for style in styles
        ],
    }


def draw_week(archive: Archive, site: Site, styles: Sequence[DayStyle]) -> tuple[str, list[str]]:
    """Whose tracks were used, and a data address for each day's picture. This runs in a child process."""
    from installation.anomaly.judge import judge_all
    from installation.outputs.picture import render_picture

    day, whose = _sample(archive, styles[0])
    tracks = sorted(day.published, key=lambda track: track.t[-1])
    verdicts = judge_all(tracks, day.floor, site.drawings)  # anew, since the keenness may be what is being tried
    ends = np.array([track.t[-1] for track in tracks])
    at = ends[round(MOMENT * (len(ends) - 1))]
    # A little later or earlier does not matter, and just after a drawing the highlight can be judged too.
    drawn = [track.t[-1] for track in tracks[len(tracks) // 2 :] if verdicts[track.id].drawn]
    at = min(drawn, key=lambda end: abs(end - at), default=at)
    count = int(np.searchsorted(ends, at, side="right"))
    day = Day(day.style, day.floor, tracks[max(count - MOST_TRACKS, 0) : count], verdicts, Moderation())
    scene, pictures = compose(day, site.display, at), []
    for style in styles:
        encoded = io.BytesIO()
        render_picture(replace(scene, style=style), at, PICTURE_SIZE).save(encoded, "JPEG", quality=88, subsampling=0)
        pictures.append(f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}")
    return whose, pictures


def _sample(archive: Archive, style: DayStyle) -> tuple[Day, str]:
    """The fullest of the last seven days; a new wall has none, so it gets the demo's."""
    visitors = {}
    for date in itertools.islice(archive.dates_before(), 7):
        with suppress(Problem):
            overview = archive.overview(date)
            visitors[date] = 0 if overview.expired else len(overview.arrivals)
    if max(visitors.values(), default=0) >= FEWEST_TRACKS:
        date = max(visitors, key=visitors.__getitem__)
        return archive.read(date), f"On the tracks of {date.day} {date:%B}."
    from installation.camera.atrium import Atrium

    tracks = Atrium().earlier()
    return Day(style, Floor.around(tracks), tracks), "On simulated tracks, until the wall has a day of its own."
