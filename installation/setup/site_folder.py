"""A new site folder: the site file, its palettes, the console's secret and a systemd unit."""

import os
import pwd
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from string import Template

import tomlkit
from tzlocal import get_localzone_name

from installation import files, tomlfile
from installation.config import Site, names_a_file
from installation.errors import Problem
from installation.values import typed_path
from installation.web.secret import create_secret

SITE_FILE, UNIT_FILE = "site.toml", "leave-a-trace.service"
SEEDS = 10**9


def create(folder: Path, source: str | None, timezone: str | None) -> dict[str, bool]:
    """Write whichever parts `folder` lacks, and tell for each part whether it is new. What is there stays as it is."""
    if folder.is_file():
        raise Problem(f"{folder} is a file. Name a folder for the site, new or empty.")
    site_file = folder.resolve() / SITE_FILE
    site_text = _site_text(source or "demo", timezone or _machine_zone())
    tomlfile.parse(Site, site_text, Path("The new site"))
    unit_text = _unit_text(site_file)
    makers: dict[str, Callable[[Path], object]] = {
        "palettes": files.copy_shipped_palettes,
        "secret.txt": create_secret,
        UNIT_FILE: lambda path: _write(path, unit_text),
        SITE_FILE: lambda path: _write(path, site_text, private="://" in (source or "")),  # a URL can hold a password
    }
    new = {name: not os.path.lexists(folder / name) for name in makers}
    if not any(new.values()) or (not new[SITE_FILE] and (source or timezone)):
        raise Problem(
            f"{folder} is a site already, so nothing was changed. Edit its {SITE_FILE}, or name a new folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in makers.items():
        if new[name]:
            make(folder / name)
    return new


def _machine_zone() -> str:
    try:
        if name := get_localzone_name():
            return name
    except (LookupError, ValueError):
        pass
    raise Problem("This machine's time zone has no name. Give the wall's, like --timezone Europe/Berlin.")


def _site_text(source: str, timezone: str) -> str:
    if names_a_file(source):
        path = typed_path(source)
        if not path.exists():
            raise Problem(f"There is no file or folder {path}. For a camera, give basler, a webcam's number or a URL.")
        source = str(path.absolute())
    values = {"source": source, "timezone": timezone, "seed": secrets.randbelow(SEEDS)}
    texts = {name: tomlkit.item(value).as_string() for name, value in values.items()}
    # A clip would end before anyone could calibrate on it.
    return _filled(SITE_FILE, {**texts, "loop_off": "" if names_a_file(source) else "# "})


def _unit_text(site_file: Path) -> str:
    if not f"{site_file}{sys.executable}".isprintable():
        raise Problem(
            f"{str(site_file.parent)!r} has characters that a systemd unit cannot hold. Choose another folder."
        )
    # systemd expands $ in arguments, but not in the program's own path.
    command = f"{_quoted(sys.executable)} -m installation run --site {_quoted(str(site_file).replace('$', '$$'))}"
    return _filled(f"{UNIT_FILE}.in", {"user": _user(), "command": command})


def _user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def _quoted(word: str) -> str:
    """One word of a unit's command line, in which % starts a specifier."""
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _filled(template: str, values: dict[str, str]) -> str:
    return Template(tomlfile.read_text(files.shipped("assets") / template)).substitute(values)


def _write(path: Path, text: str, private: bool = False) -> None:
    with files.replacing(path) as draft:
        draft.touch(0o600 if private else 0o666)
        draft.write_text(text, encoding="utf-8")
