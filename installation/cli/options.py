"""Arguments that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from installation.errors import Problem
from installation.formats.hints import TableHints

if TYPE_CHECKING:
    from installation.archive.folder import Archive
    from installation.config import Site

MAX_CANVAS_SIDE = 8192
IMAGE_SUFFIXES = (".png", ".jpg")


def _site_file(path: Path | None) -> Path | None:
    return path / "site.toml" if path and path.is_dir() else path


SiteOption = Annotated[
    Path | None, typer.Option("--site", metavar="FILE", callback=_site_file, help="The site file, or its folder.")
]
DataOption = Annotated[Path | None, typer.Option("--data", metavar="FOLDER", help="The archive folder.")]
OutputOption = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
DateArgument = Annotated[str, typer.Argument(metavar="DATE", help="Such as 2027-01-04, or 'today'.")]
TracksArgument = Annotated[
    str,
    typer.Argument(metavar="TRACKS", help="A track file, a date in the archive such as 2027-01-04, or FIRST..LAST."),
]


def _hints(
    columns: Annotated[
        str | None, typer.Option(metavar="NAMES", help="A track file's columns if it does not say, as id,frame,x,y.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="A track file's frame rate if it does not say.")
    ] = None,
    unit: Annotated[str | None, typer.Option(metavar="m|cm|mm", help="A track file's unit if it does not say.")] = None,
) -> TableHints:
    return TableHints(tuple(map(str.strip, columns.split(","))) if columns else (), fps, unit and unit.strip().lower())


def reads_track_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options --columns, --fps and --unit, which reach it together as `hints`."""
    options = inspect.signature(_hints).parameters
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "hints"]

    @functools.wraps(command)
    def with_hints(**given: Any) -> None:
        command(hints=_hints(*map(given.pop, options)), **given)

    with_hints.__signature__ = inspect.Signature([*own, *options.values()])  # type: ignore[attr-defined]
    with_hints.__annotations__ = {**command.__annotations__, **_hints.__annotations__}
    return with_hints


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9}) *[xX\u00d7] *(\d{1,9})", text.strip())
    if not match or not all(16 <= int(side) <= MAX_CANVAS_SIDE for side in match.groups()):
        raise Problem(f"'{text}' is not a usable size. Write it like 1920x1080, each side 16 to {MAX_CANVAS_SIDE}.")
    return int(match[1]), int(match[2])


def check_to_write(output: Path, what: str, suffixes: Sequence[str], *inputs: Path | str | None) -> None:
    """Refuse a slip in the name now, before it wastes long work or destroys one of the `inputs`."""
    from installation.files import check_destination

    check_destination(output, what, suffixes)
    check_not_input(output, *inputs)


def check_not_input(output: Path, *inputs: Path | str | None) -> None:
    if output.exists() and any(each and Path(each).exists() and output.samefile(each) for each in inputs):
        raise Problem(f"{output} is the file being read. Give the output another name.")


def open_archive(site: Path | None, data: Path | None) -> tuple["Site", "Archive"]:
    from installation.archive.lookup import archive_of
    from installation.config import load_site

    settings = load_site(site)
    return settings, archive_of(settings, data)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
