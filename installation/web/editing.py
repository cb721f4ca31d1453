"""Changing a TOML file that people also edit by hand, so that all else in it stays as they wrote it."""

import codecs
import difflib
import hashlib
import os
import shutil
import threading
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, cast

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from installation import tomlfile
from installation.errors import Problem
from installation.files import replacing
from installation.tomlfile import T
from installation.values import parse_colour

Edits = Mapping[str, Any]  # a mapping changes a table, None removes a key, and anything else is the key's new value

_parsed = lru_cache(maxsize=64)(tomlfile.parse)  # most requests read the site, unchanged
_saving = threading.Lock()  # or two curators could both find the file unchanged


class Entries(dict[str, Mapping[str, Any] | None]):
    """Changes to a list of tables, such as [[cameras]], by each one's `name`. An unknown name adds a table."""


class ChangedMeanwhile(Problem):
    def __init__(self, what_happened: str) -> None:
        super().__init__(f"{what_happened}, so nothing was saved.")


class EditedFile(Generic[T]):
    """A file as it is now."""

    def __init__(self, kind: type[T], path: Path) -> None:
        self._kind, self.path = kind, path
        self.text = tomlfile.read_text(path)

    def content(self, changes: Edits | None = None) -> T:
        """What the file holds, or would hold with `changes`."""
        content = cast(T, _parsed(self._kind, self.text, self.path))
        return parse_revised(self._kind, self.text, changes, self.path) if changes else content

    def save(self, changes: Edits) -> None:
        self.content(changes)
        target = self.path.resolve()  # a link stays a link
        with _saving, replacing(target) as draft:
            saved = target.read_bytes()
            draft.touch()
            shutil.copymode(target, draft)  # a site file may hold a stream's password
            with suppress(PermissionError):  # saved by root, it must still be the wall's to read
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            encoding = "utf-8-sig" if saved.startswith(codecs.BOM_UTF8) else "utf-8"
            draft.write_text(revised(self.text, changes), encoding, newline="\r\n" if b"\r\n" in saved else "\n")
            if tomlfile.read_text(target) != self.text:
                raise ChangedMeanwhile(f"{self.path.name} was changed in this very moment")


def version_of(values: object) -> str:
    """It covers only what a form shows, so that an unrelated save elsewhere costs nobody their work."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def parse_revised(kind: type[T], text: str, changes: Edits, path: Path) -> T:
    """`text` with `changes`. A mistake is then in the changes, so it is not blamed on the file."""
    try:
        return tomlfile.parse(kind, revised(text, changes), path)
    except Problem as problem:
        raise Problem(str(problem).removeprefix(f"{path}: ")) from None


def revised(text: str, changes: Edits) -> str:
    try:
        document = tomlkit.parse(text)
        _apply(document, changes)
        return _with_lost_comments(text, document.as_string())
    except (TOMLKitError, ValueError, TypeError) as error:
        raise Problem(f"That cannot be saved: {error}.") from None


def _apply(table: MutableMapping[str, Any], changes: Edits) -> None:
    for name, value in changes.items():
        key = next((key for key in table if key.lower() == name.lower()), name)
        old = table.get(key)
        if value is None:
            table.pop(key, None)
        elif isinstance(value, Entries):
            _apply_by_name(table.setdefault(key, tomlkit.aot()), value)
        elif isinstance(value, Mapping) and isinstance(old, MutableMapping):
            _apply(old, value)
        elif isinstance(value, Mapping):
            # Deeper down, a new [heading] could swallow dotted keys that follow it.
            new = tomlkit.table() if isinstance(table, tomlkit.TOMLDocument) else tomlkit.inline_table()
            _apply(new, value)
            table[key] = new
        elif isinstance(old, Array) and isinstance(value, list) and all(isinstance(x, str) for x in (*old, *value)):
            _recolour(old, value)
        elif old != value:
            table[key] = value


def _apply_by_name(tables: list[Any], changes: Entries) -> None:
    for name, keys in changes.items():
        names = [str(value).strip() for table in tables for key, value in table.items() if key.lower() == "name"]
        if keys is None:
            del tables[names.index(name)]
        elif name in names:
            _apply(tables[names.index(name)], keys)
        else:
            new = tomlkit.inline_table() if isinstance(tables, Array) else tomlkit.table()
            _apply(new, {"name": name, **keys})
            tables.append(new)


def _recolour(array: Array, colours: list[str]) -> None:
    """Touch only the colours that differ, since each may have a comment and a spelling of its own."""
    matcher = difflib.SequenceMatcher(None, [parse_colour(old) for old in array], [*map(parse_colour, colours)], False)
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind == "equal":
            continue
        for place, colour in enumerate(colours[new_start:new_end], start):
            if place < end:
                array[place] = colour
            else:
                array.insert(place, colour)
        for place in reversed(range(start + new_end - new_start, end)):
            del array[place]


def _with_lost_comments(before: str, after: str) -> str:
    """tomlkit counts the comments above a table as part of the table before it, and removes them with that one."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    kept = {line.strip() for line in new}
    lines: list[str] = []
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        lost = [
            line.rstrip() + "\n" for line in old[start:end] if line.lstrip()[:1] == "#" and line.strip() not in kept
        ]
        lines += lost + new[new_start:new_end]
    return "".join(lines)
