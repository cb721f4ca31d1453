"""Keeps a set of published files up to date.

A section keeps a list of its files beside them. Only files on such a list are ever replaced or removed, so the folder
may hold others.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from installation.errors import Problem
from installation.files import replacing

LIST = ".leave-a-trace.json"
DRAFT = ".leave-a-trace.draft"


class Content(NamedTuple):
    """A file's content, which is made only if the file has another version."""

    version: str
    make: Callable[[], bytes]
    decisions: str = ""  # a version of what curators had taken off the wall


@dataclass
class Tally:
    written: int = 0
    removed: int = 0
    problems: list[Problem] = field(default_factory=list)


class _ListedFile(NamedTuple):
    """A file on a section's list. One without a version is about to be written."""

    version: str = ""
    decisions: str = ""
    size: int = 0


class Section:
    """Files that are brought up to date together. Their names count from the site's folder."""

    def __init__(self, folder: Path, path: str, tally: Tally) -> None:
        self._folder, self._list, self._tally = folder, folder / path / LIST, tally
        self._version, self._entries = "", dict[str, _ListedFile]()
        with suppress(FileNotFoundError, NotADirectoryError, ValueError, TypeError, AttributeError):
            self._version, entries = json.loads(self._list.read_bytes())
            self._entries = {name: _ListedFile(*entry) for name, entry in entries.items() if _stays_inside(name)}

    def has(self, name: str) -> bool:
        """Whether the file is there as it was written."""
        with suppress(OSError, KeyError):
            return os.stat(f"{self._folder}/{name}").st_size == self._entries[name].size  # noqa: PTH116 (for speed)
        return False

    def is_complete(self, version: str) -> bool:
        return version == self._version and all(map(self.has, self._entries))

    def heeds(self, decisions: str) -> bool:
        """Whether its pictures were made under these `decisions`."""
        return all(entry.decisions in ("", decisions) for entry in self._entries.values())

    def check_free(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._entries and os.path.lexists(self._folder / name):
                raise Problem(
                    f"{self._folder / name} was not written by `publish`, so it is left alone. "
                    "Move it away, or publish to a folder of its own."
                )

    def update(self, files: Mapping[str, Content], version: str = "") -> None:
        """First of all, remove what is not wanted, and what may show something that a curator has taken away."""
        for name, entry in list(self._entries.items()):
            if name not in files or entry.decisions != files[name].decisions:
                self._remove(name)
        if not files:
            return self._remove_list()
        self.check_free(files)
        due = {name: content for name, content in files.items() if not self._is_current(name, content)}
        if due:  # listed beforehand, so that they are known as ours even if the power fails
            self._entries |= {name: _ListedFile(decisions=content.decisions) for name, content in due.items()}
            self._save("")
        for name, content in due.items():
            try:
                self._write(name, data := content.make())
                self._entries[name] = _ListedFile(content.version, content.decisions, len(data))
            except Problem as problem:
                self._tally.problems.append(problem)
                version = ""
        self._save(version)

    def _is_current(self, name: str, content: Content) -> bool:
        return self.has(name) and self._entries[name].version == content.version

    def _write(self, name: str, data: bytes) -> None:
        """The host never serves half a file, and one that comes out the same keeps its date."""
        path, draft = self._folder / name, self._folder / DRAFT
        if not (path.is_file() and path.read_bytes() == data):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            # Web servers and rsync date a file by the second, and would take a change within one for none.
            if path.is_file() and (later := path.stat().st_mtime + 1) > draft.stat().st_mtime:
                os.utime(draft, (later, later))
            draft.replace(path)
            self._tally.written += 1

    def _remove(self, name: str) -> None:
        del self._entries[name]
        with suppress(FileNotFoundError):
            (self._folder / name).unlink()
            self._tally.removed += 1
        with suppress(OSError):  # it is not empty
            (self._folder / name).parent.rmdir()

    def _remove_list(self) -> None:
        with suppress(OSError):
            self._list.unlink()
            self._list.parent.rmdir()

    def _save(self, version: str) -> None:
        text = json.dumps([version, self._entries])
        if not (self._list.is_file() and self._list.read_bytes() == text.encode()):
            self._list.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._list) as draft:
                draft.write_text(text)


def _stays_inside(name: str) -> bool:
    return not PurePath(name).is_absolute() and ".." not in PurePath(name).parts
