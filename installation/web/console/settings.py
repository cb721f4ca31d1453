"""The part of the site file that the console shows and edits."""

import datetime as dt
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import Field, JsonValue

from installation.config import Pin, Site
from installation.errors import Problem
from installation.tomlfile import Table
from installation.values import Hours, WeekdayOrDate
from installation.web.editing import ChangedMeanwhile, EditedFile, Edits, parse_revised
from installation.web.validation import AskedDate
from installation.web.wall import Wall

# With what a curator calls them. No key names a path to write to, or an address to serve on or send to.
EDITABLE = {
    "display": {
        "highlight": "What the wall lights up",
        "monday_width": "Monday's width",
        "sunday_width": "Sunday's width",
        "fade": "How long ink lasts",
        "highlight_fade": "How long highlights last",
        "tips": "The walkers' tips",
        "rotate": "The picture's turn",
        "mirror": "The picture's mirroring",
    },
    "drawings": {"keenness": "The keenness", "atypical_model": "What makes a walk unusual"},
}
NO_SITE = (
    "This wall runs without a site file, so settings can be tried here but not saved. "
    "Make a site with the command leave-a-trace init, and start the wall with --site."
)

Keys = dict[str, JsonValue]


class SiteChanges(Table):
    """None removes a key."""

    display: Keys = Field(default_factory=dict)
    drawings: Keys = Field(default_factory=dict)
    pins: dict[AskedDate, Pin | None] = Field(default_factory=dict)
    hours: dict[WeekdayOrDate, Hours | None] = Field(default_factory=dict)

    def edits(self) -> dict[str, dict[str, Any]]:
        edits = {table: keys for table, keys in self.model_dump(mode="json").items() if keys}
        for table, editable in EDITABLE.items():
            for key in sorted(edits.get(table, {}).keys() - editable):
                raise Problem(f"The console cannot change {table}.{key}.")
        for pin in filter(None, edits.get("pins", {}).values()):
            pin["note"] = pin["note"] or None
        return edits


class SiteEdit(Table):
    """`seen` holds what the changed keys were when the curator began. A key that it lacks was not set."""

    changes: SiteChanges
    seen: SiteChanges = Field(default_factory=SiteChanges)


class SiteEditor:
    def __init__(self, wall: Wall, site_file: Path | None) -> None:
        self.saving = threading.RLock()  # two consoles that save at the same moment take turns
        self._wall, self._site_file = wall, site_file

    def file(self) -> EditedFile[Site]:
        if self._site_file is None:
            raise Problem(NO_SITE)
        return EditedFile(Site, self._site_file)

    def current(self) -> tuple[Site, str]:
        """The site, and why it cannot be saved, if so. The wall's own copy lags behind the file."""
        try:
            return self.file().content(), ""
        except Problem as problem:
            return self._wall.site, str(problem)

    def with_changes(self, edits: Edits) -> Site:
        """The site as it would be, with or without a file."""
        if self._site_file:
            return self.file().content(edits)
        return parse_revised(
            Site, tomlkit.dumps(self._wall.site.model_dump(mode="json", exclude_none=True)), edits, Path()
        )

    def show(self) -> dict[str, Any]:
        site, unsaveable = self.current()
        return {
            "unsaveable": unsaveable,
            "today": str(self._wall.style.date),
            "timezone": site.calendar.zone.key if site.calendar.timezone else None,
            "approval": self._wall.site.web.approval,
            "values": _values(site),
        }

    def save(self, edit: SiteEdit) -> dict[str, Any]:
        edits, seen = edit.changes.edits(), edit.seen.model_dump(mode="json")
        for date, pin in edit.changes.pins.items():
            if pin and date < self._wall.style.date:
                raise Problem(f"{_day_in_words(str(date))} is over, and keeps the look that it had.")
        with self.saving:
            file = self.file()
            before, after = _values(file.content()), _values(file.content(edits))
            for table, key in ((table, key) for table, keys in edits.items() for key in keys):
                now, wanted, known = (values[table].get(key) for values in (before, after, seen))
                if now not in (known, wanted):
                    raise ChangedMeanwhile(_conflict(table, key, was_set=known is not None))
                if table not in EDITABLE and edits[table][key] is None and wanted is not None:
                    raise Problem(f"{key} is spelt in another way in {file.path.name}. Remove it there.")
            self.write(file, edits)
        return self.show()

    def write(self, file: EditedFile[Site], edits: Edits) -> None:
        """Save only what the wall could adopt now, and start with later."""
        self._wall.check(file.content(edits))
        file.save(edits)


def _values(site: Site) -> dict[str, dict[str, Any]]:
    shown = {table: set(keys) for table, keys in EDITABLE.items()}
    return site.model_dump(mode="json", include={**shown, "pins": True, "hours": True})


def _conflict(table: str, key: str, was_set: bool) -> str:
    if table in EDITABLE:
        return f"Someone else has changed the setting “{EDITABLE[table][key]}” meanwhile"
    if was_set:
        return f"Someone else has changed the {'pin' if table == 'pins' else 'hours'} of {_day_in_words(key)} meanwhile"
    return f"{_day_in_words(key)} {'is pinned' if table == 'pins' else 'has hours of its own'} already"


def _day_in_words(day: str) -> str:
    with suppress(ValueError):
        return f"{(date := dt.date.fromisoformat(day)).day} {date:%B %Y}"
    return day.capitalize()
