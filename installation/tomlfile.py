"""TOML files that people edit: read into a checked model, with mistakes named by file and key or line."""

import difflib
import re
import tomllib
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from installation.errors import Problem

MAX_BYTES = 1_000_000
# To TOML, a colour without its quotes is a comment, so it would drop out of its list unnoticed.
BARE_COLOUR = re.compile(
    r"""^(?:[^"'#\n]|"(?:\\.|[^"\\\n])*")*(#(?:[0-9a-f]{3}){1,2}) *[,\]}]|^[ \t]+(#[0-9a-f]{6}) *$""", re.I | re.M
)
ADDRESS = re.compile(r"://|@|\.[a-z]+/", re.I)  # it may hold a secret, so no message repeats one
SYNTAX_HINTS = {
    "twice|overwrite|Duplicate": "It is in the file twice. Keep one of the two.",
    "hex value|Unescaped": "Write a path with / instead of \\.",
    "Unclosed": "A comma goes between the items, and a bracket after the last.",
    "": "Text and colours go in straight quotes, decimals take a point, true and false are in small letters, "
    "and a pasted space may need retyping.",
}
# pydantic speaks to programmers, so none of its own messages is shown. The braces take its `ctx`.
PLAIN_WORDS = {
    "tuple_type": "this takes a list in square brackets, with commas between its items",
    "model_type": "this takes settings with names, under a [heading] or like {{ name = value }}",
    "missing": "it is missing",
    "string_type": "this takes text in quotes",
    "float_parsing": "this takes a plain number, with a point for decimals",
    "int_parsing": "this takes a whole number",
    "int_from_float": "this takes a whole number",
    "bool_parsing": "this takes true or false",
    "literal_error": "choose {expected}",
    "greater_than": "it must be more than {gt}",
    "greater_than_equal": "it must be {ge} or more",
    "less_than": "it must be less than {lt}",
    "less_than_equal": "it must be {le} or less",
    "too_short": "the list needs {min_length} or more items",
    "too_long": "the list may have {max_length} items at most",
    "string_too_short": "it needs {min_length} or more characters",
    "string_too_long": "it may have {max_length} characters at most",
    "date_parsing": "this takes a date, like 2030-05-04",
    "date_from_datetime_parsing": "this takes a date, like 2030-05-04",
    "json_invalid": "this is not JSON",
    "value_error": "{error}",
}


class UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        similar = difflib.get_close_matches(key, known, n=1)
        hint = f"did you mean '{similar[0]}'?" if similar else f"choose from {', '.join(known)}"
        super().__init__(f"unknown setting '{key}'; {hint}")
        self.key = key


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
            raise UnknownKey(key, list(cls.model_fields))
        for key, value in lowered.items():
            if isinstance(value, bool) and cls.model_fields[key].annotation is not bool:  # true would pass for 1
                raise ValueError(f"{key} is no switch, so it cannot be {str(value).lower()}")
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
    if bare := BARE_COLOUR.search(text):
        line, colour = text.count("\n", 0, bare.start()) + 1, bare[1] or bare[2]
        raise Problem(f'{path}: {colour} in line {line} needs quotes, like "{colour}".')
    try:
        # Without a last line end, a mistake in that line would be placed only "at end of document".
        return kind.model_validate(tomllib.loads(text + "\n"), context=path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        hint = next(hint for words, hint in SYNTAX_HINTS.items() if re.search(words, str(error)))
        complaint = re.sub(r"""['"].*['"]""", "…", str(error)) if ADDRESS.search(str(error)) else error
        raise Problem(f"{path}: {complaint}. {hint}") from None
    except ValidationError as error:
        raise Problem(f"{path}: {in_words(error.errors()[0], kind)}") from None


def read(kind: type[T], path: Path) -> T:
    return parse(kind, read_text(path), path)


def in_words(error: ErrorDetails, kind: type[Table]) -> str:
    place, context = tuple(takewhile(lambda part: not ADDRESS.search(str(part)), error["loc"])), error.get("ctx", {})
    unknown = context["error"].key if isinstance(context.get("error"), UnknownKey) else ""
    if place != error["loc"] or ADDRESS.search(unknown):
        message = 'an address stands in place of a setting\'s name; write it like name = "address"'
    elif home := _home(unknown, kind):
        message = f"the line with '{unknown}' belongs {home}"
    else:
        message = PLAIN_WORDS.get(error["type"], "this is not the kind of value that it takes").format(**context)
    key = "".join(f", item {part + 1}" if isinstance(part, int) else f".{part}" for part in place)
    return f"{key.removeprefix('.').removesuffix('.[key]')}: {message}" if key else message


def _home(key: str, kind: type[Table]) -> str | None:
    """Where a key belongs. People add a line at the end of the file, which puts it under the last heading."""
    for name, field in kind.model_fields.items():
        if key in getattr(field.annotation, "model_fields", field.examples or ()):
            return f"under [{name}]"
    return "above the first [heading]" if key in kind.model_fields else None
