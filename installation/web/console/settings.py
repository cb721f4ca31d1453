"""The part of the site file that the console shows and edits."""

from pathlib import Path
from typing import Any

import tomlkit
from pydantic import JsonValue

from installation.config import Site
from installation.errors import Problem
from installation.tomlfile import Table
from installation.web.editing import Changes, EditedFile, tried
from installation.web.validation import Date
from installation.web.wall import Wall

# No key that names a path to write to, or an address to serve on or send to.
EDITABLE = {
    "display": {"highlight", "monday_width", "sunday_width", "fade", "rotate", "mirror"},
    "drawings": {"keenness", "atypical_model"},
}
NO_SITE = (
    "This wall runs without a site file, so settings can be tried here but not saved. "
    "Make a site with the command leave-a-trace init, and start the wall with --site."
)

Keys = dict[str, JsonValue]


class SiteChanges(Table):
    display: Keys | None = None
    drawings: Keys | None = None
    pins: dict[Date, Keys | None] | None = None


class SiteEdit(Table):
    version: str
    changes: SiteChanges


class Settings:
    def __init__(self, wall: Wall, site_file: Path | None) -> None:
        self._wall, self._site_file = wall, site_file

    def file(self, version: str | None = None) -> EditedFile[Site]:
        if self._site_file is None:
            raise Problem(NO_SITE)
        return EditedFile(Site, self._site_file, version)

    def current(self) -> tuple[Site, str, str]:
        """The site, its version, and why it cannot be saved, if so. The wall's own copy lags behind the file."""
        try:
            file = self.file()
            return file.content(), file.version, ""
        except Problem as problem:
            return self._wall.site, "", str(problem)

    def with_changes(self, changes: Changes) -> Site:
        """The site as it would be, with or without a file."""
        if self._site_file:
            return self.file().content(changes)
        return tried(Site, tomlkit.dumps(self._wall.site.model_dump(mode="json", exclude_none=True)), changes, Path())

    def show(self) -> dict[str, Any]:
        site, version, unsaveable = self.current()
        values = site.model_dump(mode="json", include={**EDITABLE, "pins": True})
        return {
            "version": version,
            "unsaveable": unsaveable,
            "today": str(self._wall.style.date),
            "timezone": site.calendar.zone.key if site.calendar.timezone else None,
            "values": values,
        }

    def save(self, edit: SiteEdit) -> dict[str, Any]:
        self.file(edit.version).save(self.allowed(edit.changes))
        return self.show()

    def allowed(self, asked: SiteChanges) -> Changes:
        changes = asked.model_dump(mode="json", exclude_defaults=True)
        for table, editable in EDITABLE.items():
            for key in sorted(changes.get(table, {}).keys() - editable):
                raise Problem(f"The console cannot change {table}.{key}.")
        return changes
