"""The data that ships with the package, and writing that never leaves half a file."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Literal

from installation.errors import Problem


def shipped(folder: Literal["assets", "palettes", "shaders"]) -> Path:
    return Path(str(files("installation") / folder))


def check_destination(path: Path, what: str, suffixes: Sequence[str]) -> None:
    if path.suffix.lower().replace(".jpeg", ".jpg") not in suffixes:
        raise Problem(f"Cannot write {what} to {path}. End its name in {' or '.join(suffixes)}.")
    check_writable(path)


def check_writable(path: Path) -> None:
    """Call before long work, so that a slip in the name does not waste it."""
    if not path.parent.is_dir():
        raise Problem(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir():
        raise Problem(f"Cannot write {path}: it is a folder. Give a file name.")
    if not os.access(path.parent, os.W_OK):
        raise Problem(f"Cannot write {path}: its folder is read-only. Choose another, or change its permissions.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden draft beside `path`, with the same suffix, that becomes `path` if the block succeeds."""
    check_writable(path)
    draft = path.with_name(f".draft-{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)) and error.strerror:
            error.filename = str(path)  # nobody knows the draft's name
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def copy_shipped_palettes(folder: Path) -> None:
    """The contents only: an installed package may be read-only, and curators must be able to edit their copies."""
    folder.mkdir()
    for palette in shipped("palettes").glob("*.toml"):
        with replacing(folder / palette.name) as draft:
            draft.write_bytes(palette.read_bytes())
