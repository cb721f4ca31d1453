"""The site file and the palettes, read again when they are saved. A mistake keeps what was last good."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from installation import tomlfile
from installation.config import Site, load_site
from installation.errors import Problem
from installation.files import shipped
from installation.scene.palettes import Palette, palette_files, palette_folder, read_palettes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    site: Site
    palettes: Mapping[str, Palette]
    complete: bool = True  # False while a palette has been unreadable since the start


class SettingsFiles:
    """A bad site file is refused at the start. A bad palette is not: the wall must come back after a power cut."""

    def __init__(self, site_file: Path | None) -> None:
        self.mistakes: list[str] = []
        self._site_file = site_file
        self._good: dict[str, Palette] = {}
        self.current = Settings(load_site(site_file), {})
        palette_files(palette_folder(self.current.site))
        self._seen = self._read = self._stamps()
        self._read_palettes(self.current.site)

    def poll(self) -> None:
        """Editors empty a file before they fill it, so a change counts once two polls in a row agree."""
        before, self._seen = self._seen, self._stamps()
        if self._seen != before or self._seen == self._read:
            return
        self._read, self.mistakes = self._seen, []
        site = self.current.site
        try:
            site = load_site(self._site_file)
        except Problem as problem:
            self._report(problem)
        self._read_palettes(site)
        for mistake in self.mistakes:
            log.warning("%s", mistake)

    def _read_palettes(self, site: Site) -> None:
        complete = True
        try:
            paths = palette_files(palette_folder(site))
        except Problem as problem:
            self._report(problem)
        else:
            self._good = {path.stem: palette for path in paths if (palette := self._read_palette(path))}
            complete = len(self._good) == len(paths)
        self.current = Settings(site, self._good or read_palettes(shipped("palettes")), complete)

    def _read_palette(self, path: Path) -> Palette | None:
        try:
            return tomlfile.read(Palette, path)
        except Problem as problem:
            self._report(problem)
            return self._good.get(path.stem)

    def _report(self, problem: Problem) -> None:
        self.mistakes = [*self.mistakes, str(problem)]

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for path in [*palette_folder(self.current.site).glob("*"), *filter(None, [self._site_file])]:
            with suppress(OSError):
                stamps[path] = (stat := path.stat()).st_mtime_ns, stat.st_size
        return stamps
