"""The site's palette files. Those that ship with the package are copied before the first change, never written."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from installation import tomlfile
from installation.errors import Problem
from installation.files import copy_shipped_palettes, replacing, shipped
from installation.scene.palettes import Palette, is_toml, palette_files, palette_folder, read_palette
from installation.scene.styles import Stylist
from installation.tomlfile import Table
from installation.web.console.settings import SiteEditor
from installation.web.editing import ChangedMeanwhile, EditedFile, Edits, parse_revised, revised, version_of
from installation.web.wall import Wall

MAX_PALETTES = 500
RETIRED, CONVERTED = ".retired", ".converted"  # added to a file's name, so that the wall passes over it
NEW_FILE = '# Made in the console. Write a colour as "#ff8800", "orange" or "rgb(255, 136, 0)".\n'


class PaletteVersion(Table):
    version: str


class NewPalette(Table):
    palette: Palette


class PaletteEdit(NewPalette, PaletteVersion):
    pass


@dataclass(frozen=True)
class PaletteFile:
    path: Path
    palette: Palette | None
    version: str
    problem: str  # why there is no palette

    @staticmethod
    def read(path: Path) -> "PaletteFile":
        version = ""
        with suppress(Problem):
            version = version_of(tomlfile.read_text(path))
        try:
            return PaletteFile(path, read_palette(path, _before_retiring(path)), version, "")
        except Problem as problem:
            return PaletteFile(path, None, version, str(problem).replace(str(path), path.name))

    @property
    def name(self) -> str:
        return (self.palette and self.palette.name) or _before_retiring(self.path).stem

    def shown(self) -> dict[str, Any]:
        colours = self.palette.model_dump() if self.palette else {"colours": [], "highlights": []}
        return {"version": self.version, "problem": self.problem, "palette": {**colours, "name": self.name}}


class Palettes:
    def __init__(self, wall: Wall, site: SiteEditor) -> None:
        self._wall, self._site = wall, site

    def in_use(self) -> dict[str, Palette]:
        """As the wall has them, or will in a moment: a file with a mistake keeps its last good colours."""
        found = {key: file.palette or self._wall.palettes.get(key) for key, file in self._files().items()}
        return {key: palette for key, palette in found.items() if palette} or dict(self._wall.palettes)

    def show(self) -> dict[str, Any]:
        files = self._files()
        uses = Counter(_plain(file.name) for file in files.values())
        return {
            "palettes": [
                {"file": key, "twin": uses[_plain(file.name)] > 1 and file.path.name, **file.shown()}
                for key, file in files.items()
            ],
            "retired": [{"file": path.name, **PaletteFile.read(path).shown()} for path in self._retired()],
            "this_week": self._this_week(complete=all(file.palette for file in files.values())),
        }

    def save(self, key: str, edit: PaletteEdit) -> dict[str, Any]:
        edits = _edits(edit.palette)
        with self._site.saving:
            self._check_name(edit.palette.name, but=key)
            if is_toml((file := self._unchanged(key, edit.version)).path):
                EditedFile(Palette, file.path).content(edits)  # a mistake is named before anything is copied
                self._own_folder()
                EditedFile(Palette, self._unchanged(key, edit.version).path).save(edits)
            else:  # other programs' files have no place for highlights
                key = self._write_new(file.path.stem, edits)
                file.path.rename(_unused(file.path.parent, file.path.name, CONVERTED))
        return {**self.show(), "saved": key}

    def create(self, new: NewPalette) -> dict[str, Any]:
        with self._site.saving:
            if len(self._files()) >= MAX_PALETTES:
                raise Problem(f"There are {MAX_PALETTES} palettes already. Retire one first.")
            self._check_name(new.palette.name)
            stem = "-".join(re.findall(r"\w+", new.palette.name.lower()))[:40] or "palette"
            taken = {key.lower() for key in self._files()}
            key = self._write_new(next(each for each in _numbered(stem) if each not in taken), _edits(new.palette))
        return {**self.show(), "saved": key}

    def retire(self, key: str, edit: PaletteVersion) -> dict[str, Any]:
        with self._site.saving:
            self._unchanged(key, edit.version)
            if not any(file.palette for other, file in self._files().items() if other != key):
                raise Problem("The wall needs at least one palette.")
            self._own_folder()
            path = self._files()[key].path
            retired = path.rename(_unused(path.parent, path.stem, path.suffix + RETIRED))
        return {**self.show(), "just_retired": retired.name}

    def bring_back(self, name: str) -> dict[str, Any]:
        with self._site.saving:
            if not (path := next((path for path in self._retired() if path.name == name), None)):
                raise HTTPException(404, "That palette is not among the retired ones any more.")
            self._check_name(PaletteFile.read(path).name, advice="Rename that one first.")
            own = _before_retiring(path)
            back = path.rename(_unused(path.parent, own.stem, own.suffix))
            key = next(key for key, file in self._files().items() if file.path == back)
        return {**self.show(), "saved": key}

    def _folder(self) -> Path:
        return palette_folder(self._site.current()[0])

    def _files(self) -> dict[str, PaletteFile]:
        """Requests choose from this listing, so none can spell a path."""
        return {key: PaletteFile.read(path) for key, path in palette_files(self._folder()).items()}

    def _retired(self) -> list[Path]:
        return sorted(self._folder().glob(f"[!.~]*.*{RETIRED}"))

    def _this_week(self, complete: bool) -> str | None:
        """A wall that started with a broken palette may still show that one's colours, and then no other is marked."""
        site, shown = self._wall.site, self._wall.style
        stylist = Stylist(site, self.in_use())
        if complete or stylist.style(shown.date, shown.background).ink == shown.ink:
            return stylist.palette_of(shown.date)
        return None

    def _unchanged(self, key: str, version: str) -> PaletteFile:
        if not (file := self._files().get(key)):
            raise HTTPException(404, "That palette has been retired or removed. You can save yours as a new one.")
        if file.version != version:
            raise ChangedMeanwhile(f"Someone else has changed {file.name} meanwhile")
        return file

    def _check_name(self, name: str, but: str | None = None, advice: str = "Give this one another name.") -> None:
        if not _plain(name):
            raise Problem("Give the palette a name.")
        for key, file in self._files().items():
            if key != but and _plain(file.name) == _plain(name):
                raise Problem(f"There is a palette called {file.name} already. {advice}")

    def _write_new(self, stem: str, edits: Edits) -> str:
        parse_revised(Palette, NEW_FILE, edits, Path())
        self._own_folder()
        with replacing(path := _unused(self._folder(), stem, ".toml")) as draft:
            draft.write_text(revised(NEW_FILE, edits), encoding="utf-8")
        return path.stem

    def _own_folder(self) -> None:
        """Give the site palettes of its own if it has none."""
        site_file = self._site.file()
        if palette_folder(site_file.content()).resolve() == shipped("palettes").resolve():
            copy_shipped_palettes(folder := _unused(site_file.path.parent, "palettes", ""))
            self._site.write(site_file, {"calendar": {"palettes": folder.name}})


def _before_retiring(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(RETIRED))


def _plain(name: str) -> str:
    """Names that read alike are the same name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _edits(palette: Palette) -> Edits:
    return {key: value or None for key, value in palette.model_dump(mode="json").items()}


def _numbered(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    taken = {path.name.lower() for path in folder.iterdir()}
    return folder / next(name for each in _numbered(stem) if (name := each + suffix).lower() not in taken)
