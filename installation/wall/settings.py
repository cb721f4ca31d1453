"""The site file and the palettes, read and checked again when they are saved. A mistake keeps what was last good."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from installation.config import Site, load_site, names_a_file
from installation.errors import Problem
from installation.files import shipped
from installation.scene.palettes import Palette, palette_files, palette_folder, read_palette, read_palettes
from installation.wall.faults import Fault
from installation.wall.feed import has_real_cameras, replayed_file
from installation.wall.site_check import check_site

if TYPE_CHECKING:
    from installation.sensing.sensors import Sensors

log = logging.getLogger(__name__)

CAMERA_TABLES = ("camera", "cameras", "floor")


@dataclass(frozen=True)
class Settings:
    site: Site
    palettes: Mapping[str, Palette]
    complete: bool = True  # False while a palette has been unreadable since the start


class SettingsFiles:
    """A bad site file is refused at the start. A bad palette is not: the wall must come back after a power cut."""

    def __init__(self, site_file: Path | None, source: str | None = None) -> None:
        """`source` is that of the command line, which stands in for the site's."""
        self.fault: Fault | None = None  # the site file as it is now would not start
        self.notices: list[Fault] = []
        self._site_file, self._source = site_file, source
        self._good: dict[str, Palette] = {}
        self._at_start = self._in_file = site = load_site(site_file)
        self.check(site)
        self.current = Settings(site, {})
        self._stamps_seen = self._stamps_read = self._stamps()
        self._offer(site)

    def check(self, site: Site, sensors: Sensors | None = None) -> None:
        unused = [camera.source for camera in self._at_start.all_cameras] if self._source else []
        check_site(site, self._source, sensors, unused)

    def poll(self, sensors: Sensors | None = None) -> None:
        """Editors empty a file before they fill it, so a change counts once two polls in a row agree."""
        before, self._stamps_seen = self._stamps_seen, self._stamps()
        if self._stamps_seen != before or self._stamps_seen == self._stamps_read:
            return
        self._stamps_read, site = self._stamps_seen, self.current.site
        try:
            self._in_file = load_site(self._site_file)
            self.check(self._in_file, sensors)
            site, self.fault = self._in_file, None
        except Problem as problem:
            self.refuse(problem)
        known = self.notices
        self._offer(site)
        self.log_notices(known)

    def refuse(self, problem: Problem) -> None:
        fault = Fault("site_file", self._site_file.name if self._site_file else "The site", str(problem))
        if fault != self.fault:
            log.warning("%s", problem, extra={"fault": fault})
        self.fault = fault

    def log_notices(self, known: Collection[Fault] = ()) -> None:
        for notice in self.notices:
            if notice not in known:
                log.warning("%s", notice.detail, extra={"fault": notice})

    def _offer(self, site: Site) -> None:
        notices, paths = [], {}
        with suppress(Problem, OSError):  # a folder that has gone is the site's fault, and its palettes stay in use
            paths = palette_files(palette_folder(site))
            self._good = {key: self._good[key] for key in paths if key in self._good}
        for key, path in paths.items():
            try:
                self._good[key] = read_palette(path)
            except Problem as problem:
                notices.append(Fault("palette", path.name, str(problem)))
        if self._feed_for(site) != self._feed_for(self._at_start):  # the archive and the clock depend on it
            site = site.model_copy(update={key: getattr(self.current.site, key) for key in CAMERA_TABLES})
            notices.append(Fault("restart", detail="The new camera source takes effect at the next start."))
        if _read_at_start(site) != _read_at_start(self._at_start):
            notices.append(Fault("restart", detail="A new archive folder or web address waits for the next start."))
        palettes = dict(sorted(self._good.items())) or read_palettes(shipped("palettes"))
        self.current, self.notices = Settings(site, palettes, len(self._good) >= len(paths)), notices

    def _feed_for(self, site: Site) -> tuple[bool, Path | None]:
        return has_real_cameras(site, self._source), replayed_file(site, self._source)

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        """Of all that a start would read. A missing file has none, so its coming or going is a change too."""
        paths = [self._site_file, *palette_folder(self.current.site).glob("*"), palette_folder(self._in_file)]
        for camera in self._in_file.all_cameras:
            paths += [camera.lens, camera.empty_floor, camera.pfs]
            paths += [Path(camera.source)] if names_a_file(camera.source) else []
        stamps = {}
        for path in filter(None, paths):
            with suppress(OSError):
                stamps[path] = (stat := path.stat()).st_mtime_ns, stat.st_size
        return stamps


def _read_at_start(site: Site) -> tuple[object, ...]:
    return site.archive.folder, site.web.host, site.web.port
