"""A week as it would look with changes that are not saved yet."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from installation.archive.day_styles import day_styles
from installation.archive.folder import Archive
from installation.config import Site
from installation.model import DayStyle
from installation.scene.days import ONE_DAY
from installation.scene.palettes import Palette
from installation.scene.styles import Stylist, warnings
from installation.tomlfile import Table
from installation.web.console.palettes import Palettes
from installation.web.console.settings import SiteChanges, SiteEditor
from installation.web.job_queues import JobQueue
from installation.web.live import jpeg_of
from installation.web.validation import AskedDate
from installation.web.wall import Wall

PICTURE_SIZE = (640, 360)


class WeekDraft(Table):
    """With a `palette`, the week is shown as if it had drawn that one."""

    date: AskedDate
    palette: Palette | None = None
    changes: SiteChanges = Field(default_factory=SiteChanges)
    pictures: bool = False


@dataclass(frozen=True)
class WeekPreview:
    wall: Wall
    archive: Archive
    queue: JobQueue
    settings: SiteEditor
    palettes: Palettes

    async def show(self, draft: WeekDraft) -> dict[str, Any]:
        site = await run_in_threadpool(self.settings.with_changes, draft.changes.edits())
        styles, answer = await run_in_threadpool(self._plan, draft, site)
        if draft.pictures:
            answer["tracks"], pictures = await self.queue.run(_draw, self.archive, site, styles)
            for day, picture in zip(answer["days"], pictures, strict=True):
                day["picture"] = picture
        return answer

    def _plan(self, draft: WeekDraft, site: Site) -> tuple[list[DayStyle], dict[str, Any]]:
        """Saving changes no day that is over, so those keep their look, and the first day after them its background."""
        palettes, today = self.palettes.in_use(), self.wall.style.date
        saved = Stylist(site, palettes)
        drafted = Stylist(site, {"draft": draft.palette}) if draft.palette else saved
        monday = draft.date - draft.date.weekday() * ONE_DAY
        styles: list[DayStyle] = []
        for real in day_styles(saved, self.archive, monday, 7):
            background = real.background if real.date <= max(monday, today) else styles[-1].ink
            styles.append(real if real.date < today else drafted.style(real.date, background))
        name = draft.palette.name if draft.palette else palettes[key := saved.palette_of(monday)].name or key
        labels = {date: pin.note or "Pinned" for date, pin in site.pins.items()}
        labels |= {style.date: "Over" for style in styles if style.date < today}
        days = [{**vars(style), "date": str(style.date), "palette": labels.get(style.date, name)} for style in styles]
        tried = filter(None, [draft.palette, *(site.pins.get(date) for date in draft.changes.pins)])
        return styles, {"days": days, "warnings": [warning for each in tried for warning in warnings(each)]}


def _draw(archive: Archive, site: Site, styles: Sequence[DayStyle]) -> tuple[str, list[str]]:
    """Whose tracks were used, and a data address for each day's picture. This runs in a child process."""
    from installation.export.picture import render_pictures
    from installation.export.sample import sample_day, telling_moment

    day, whose = sample_day(archive, styles[0])
    scene, at = telling_moment(day, site)
    pictures = render_pictures([replace(scene, style=style) for style in styles], at, PICTURE_SIZE)
    jpegs = (jpeg_of(np.asarray(picture)[..., ::-1]) for picture in pictures)
    return whose, [f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs]
