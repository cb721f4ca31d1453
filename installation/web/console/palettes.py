"""The site's palette files. Those that ship with the package are copied before the first change, never written."""

import itertools
import re
import shutil
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from installation.errors import Problem
from installation.files import replacing, shipped
from installation.scene.palettes import Palette, palette_files, palette_folder
from installation.scene.styles import Stylist
from installation.tomlfile import Table
from installation.web.console.settings import Settings
from installation.web.editing import Changes, EditedFile, revised, tried
from installation.web.wall import Wall

MAX_PALETTES = 500
RETIRED = ".toml.retired"
NEW_FILE = '# Made in the console. Write a colour as "#ff8800", "orange" or "rgb(255, 136, 0)".\n'


class PaletteVersion(Table):
    version: str


class NewPalette(Table):
    palette: Palette


class PaletteEdit(NewPalette, PaletteVersion):
    pass


class Palettes:
    def __init__(self, wall: Wall, settings: Settings) -> None:
        self._wall, self._settings = wall, settings

    def readable(self) -> dict[str, Palette]:
        return {path.stem: palette for path in self._files() if (palette := _read(path)[0])}

    def show(self) -> dict[str, Any]:
        entries, readable = [], {}
        for path in self._files():
            palette, version, problem = _read(path)
            shown = palette.model_dump() if palette else {"colours": [], "highlights": []}
            shown["name"] = shown.get("name") or path.stem
            entries.append({"file": path.stem, "version": version, "problem": problem, "palette": shown})
            if palette:
                readable[path.stem] = palette
        this_week = readable and Stylist(self._settings.current()[0], readable).palette_of(self._wall.style.date)
        return {"palettes": entries, "this_week": this_week or None}

    def save(self, stem: str, edit: PaletteEdit) -> dict[str, Any]:
        changes = _changes(edit.palette)
        EditedFile(Palette, self._file(stem), edit.version).content(changes)
        versions = self._own_folder()
        EditedFile(Palette, self._file(stem), edit.version).save(changes)
        return {**self.show(), **versions, "saved": stem}

    def create(self, new: NewPalette) -> dict[str, Any]:
        if len(self._files()) >= MAX_PALETTES:
            raise Problem(f"There are {MAX_PALETTES} palettes already. Retire one first.")
        if any(palette.name == new.palette.name for palette in self.readable().values()):
            raise Problem(f"There is a palette called {new.palette.name} already. Give the new one another name.")
        tried(Palette, NEW_FILE, _changes(new.palette), Path())
        versions = self._own_folder()
        stem = "-".join(re.findall(r"\w+", new.palette.name.lower()))[:40] or "palette"
        path = _unused(self._files()[0].parent, stem, ".toml")
        with replacing(path) as draft:
            draft.write_text(revised(NEW_FILE, _changes(new.palette)), encoding="utf-8")
        return {**self.show(), **versions, "saved": path.stem}

    def retire(self, stem: str, edit: PaletteVersion) -> dict[str, Any]:
        EditedFile(Palette, self._file(stem), edit.version)
        if not self.readable().keys() - {stem}:
            raise Problem("The wall needs at least one palette.")
        versions = self._own_folder()
        path = self._file(stem)
        retired = path.rename(_unused(path.parent, stem, RETIRED))
        return {**self.show(), **versions, "retired": retired.name}

    def bring_back(self, name: str) -> dict[str, Any]:
        for path in self._files()[0].parent.glob(f"*{RETIRED}"):
            if path.name == name:
                back = path.rename(_unused(path.parent, name.removesuffix(RETIRED), ".toml"))
                return {**self.show(), "saved": back.stem}
        raise HTTPException(404, "That palette is not among the retired ones any more.")

    def _files(self) -> list[Path]:
        return palette_files(palette_folder(self._settings.current()[0]))

    def _file(self, stem: str) -> Path:
        """Chosen from the folder's listing, so no request can spell a path."""
        for path in self._files():
            if path.stem == stem:
                return path
        raise HTTPException(404, "There is no such palette any more.")

    def _own_folder(self) -> dict[str, list[str]]:
        """Give the site palettes of its own if it has none. Returns the site file's version before and after."""
        site_file = self._settings.file()
        if palette_folder(site_file.content()).resolve() == shipped("palettes").resolve():
            folder = _unused(site_file.path.parent, "palettes", "")
            folder.mkdir()
            for path in palette_files(shipped("palettes")):
                shutil.copyfile(path, folder / path.name)
            site_file.save({"calendar": {"palettes": folder.name}})
        return {"site_versions": [site_file.version, self._settings.file().version]}


def _read(path: Path) -> tuple[Palette | None, str, str]:
    """The palette and its version, or else what is wrong with it."""
    version = ""
    try:
        file = EditedFile(Palette, path)
        version = file.version
        return file.content(), version, ""
    except Problem as problem:
        return None, version, str(problem)


def _changes(palette: Palette) -> Changes:
    return {key: value or None for key, value in palette.model_dump(mode="json").items()}


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    taken = {path.name.lower() for path in folder.iterdir()}
    names = itertools.chain([stem + suffix], (f"{stem}-{number}{suffix}" for number in itertools.count(2)))
    return folder / next(name for name in names if name.lower() not in taken)
