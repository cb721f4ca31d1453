"""TOML files that people edit: read into a checked model, with mistakes named by file and key or line."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from installation.errors import Problem

MAX_BYTES = 1_000_000


class Table(BaseModel):
    """A TOML table whose keys may be typed in any letter case, and which refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lowered = {key.lower(): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key appears twice, in different letter case")
        for key in sorted(lowered.keys() - cls.model_fields.keys()):
            similar = difflib.get_close_matches(key, cls.model_fields, n=1)
            hint = f"did you mean '{similar[0]}'?" if similar else f"choose from {', '.join(cls.model_fields)}"
            raise ValueError(f"unknown setting '{key}'; {hint}")
        return lowered


T = TypeVar("T", bound=Table)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Problem(f"{path} is larger than {MAX_BYTES:,} bytes, so it is not a settings file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Problem(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def parse(kind: type[T], text: str, path: Path) -> T:
    """Check `text` as the content of the file at `path`, to which the paths in it are relative."""
    try:
        return kind.model_validate(tomllib.loads(text), context=path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        hint = "Text and colours go in straight quotes, decimals take a point, and a pasted space may need retyping."
        raise Problem(f"{path}: {error}. {hint}") from None
    except ValidationError as error:
        raise Problem(f"{path}: {_in_words(error.errors()[0])}") from None


def read(kind: type[T], path: Path) -> T:
    return parse(kind, read_text(path), path)


def _in_words(error: ErrorDetails) -> str:
    key = "".join(f", item {part + 1}" if isinstance(part, int) else f".{part}" for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    return f"{key.removeprefix('.').removesuffix('.[key]')}: {message}" if key else message
