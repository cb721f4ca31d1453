"""A day's published files. `fresh` is cheap; `make` is heavy, and belongs in a worker process."""

import datetime as dt
import json
import math
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from installation import clock
from installation.archive import moderation
from installation.archive.folder import Archive
from installation.config import Site
from installation.errors import Problem
from installation.files import replacing
from installation.formats.track_files import write_tracks
from installation.model import UHD, Day, figures
from installation.scene.compose import close_up, compose

STILL, THUMBNAIL, FILM, XML = "picture.png", "picture.jpg", "film.mp4", "tracks.xml"
WHOLE, TILE = "whole.png", "tile.jpg"
PICTURE_SIZES = {STILL: UHD, "picture.svg": UHD, WHOLE: UHD, THUMBNAIL: (1280, 720), TILE: (320, 180)}
DOWNLOADS = ("tracks.csv", XML, "tracks.txt")
# While a day goes on, a file is good for this many seconds, so that visitors cannot keep the machine busy.
SHELF_LIFE = {**dict.fromkeys(PICTURE_SIZES, 60), **dict.fromkeys(DOWNLOADS, 10), FILM: 900}
DRAWING = re.compile(r"drawing-(0|[1-9][0-9]{0,14})-(0|[1-9][0-9]{0,3})\.(?:png|svg)")
SOURCES = ".sources.json"  # what each published file was made from
WORKBENCH = ".making"

# A guard's round at night must not make the day's picture an almost faded wall.
LULL, STRAGGLERS = 3600, 0.02


class NotPublished(Problem):
    """No such file: an unknown name, or a drawing that is withdrawn."""


def drawing_name(track_id: int, index: int, suffix: str) -> str:
    return f"drawing-{track_id}-{index}{suffix}"


def fresh(archive: Archive, date: dt.date, name: str, exact: bool = False) -> Path | None:
    """The file, if it needs no making. Unless `exact`, it may lack the day's latest visitors.

    Moderation deletes published files, so one that is there is never older than the day's moderation. Open it at once,
    and ask again if it has gone.
    """
    source, path = _source(archive, date, name), archive.published_folder(date) / name
    with suppress(FileNotFoundError):
        age = clock.unix() - path.stat().st_mtime
        if source in (None, _sources(path.parent).get(name)) or (not exact and 0 <= age < SHELF_LIFE.get(name, 0)):
            return path
    if source is None:
        raise NotPublished(f"The tracks of {date} are no longer kept.")
    return None


def make(archive: Archive, site: Site, date: dt.date, name: str, exact: bool = False) -> Path:
    """The file, made if it is not fresh, and made again if a curator changes the day meanwhile."""
    while not (path := fresh(archive, date, name, exact)):
        if not archive.has_room_for_pictures():
            raise Problem("The disk is nearly full, so no pictures or downloads are made. Make room on it.")
        source, day = _source(archive, date, name), archive.read(date)
        (archive.folder / WORKBENCH).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=archive.folder / WORKBENCH) as bench:
            _write(day, site, draft := Path(bench, name))
            with moderation.held(archive.day_folder(date)):
                if archive.moderation(date) == day.moderation:
                    return _put_out(draft, archive.published_folder(date), source)
    return path


def closing_time(day: Day) -> float:
    """The moment that the day's picture shows: when the last visitor left, or the wall was last wiped."""
    ends = np.sort([track.t[-1] for track in day.published] or [0.0])
    lulls = np.flatnonzero(np.diff(ends) > LULL)
    late = lulls[len(ends) - 1 - lulls <= STRAGGLERS * len(ends)]
    end = ends[late[0] if len(late) else -1]
    wiped = max(day.moderation.clears, default=-math.inf)
    return float(end if end > wiped else max(wiped, ends[-1]))


def _source(archive: Archive, date: dt.date, name: str) -> str | None:
    """Changes whenever the file would; None once the tracks have expired."""
    sketch = DRAWING.fullmatch(name)
    if not sketch and name not in SHELF_LIFE:
        raise NotPublished("No such file is published.")
    with archive.opened(date) as stored:
        heading = stored.heading()
        verdict = stored.verdicts(only_drawn=True).get(int(sketch[1])) if sketch else None
    if not sketch:
        return None if heading.expired else f"{heading.revision} {heading.last_time}"
    if not verdict or int(sketch[2]) >= len(verdict.drawings) or verdict.track_id in archive.moderation(date).withdrawn:
        raise NotPublished(f"{date} has no such drawing.")
    return f"{heading.style} {verdict.drawings[int(sketch[2])]}"


def _sources(folder: Path) -> dict[str, str | None]:
    try:
        return json.loads((folder / SOURCES).read_bytes())
    except (OSError, ValueError):
        return {}


def _put_out(draft: Path, folder: Path, source: str | None) -> Path:
    folder.mkdir(exist_ok=True)
    path = draft.replace(folder / draft.name)
    with replacing(folder / SOURCES) as sources:
        sources.write_text(json.dumps({**_sources(folder), draft.name: source}))
    return path


def _write(day: Day, site: Site, path: Path) -> None:
    if path.name in DOWNLOADS:
        return write_tracks(day.published, path)
    from installation.export import film, picture  # GL and the encoder are too heavy to load for a download

    if path.name == FILM:
        film.write_film(day, site.display, path)
    elif sketch := DRAWING.fullmatch(path.name):
        track_id, index = int(sketch[1]), int(sketch[2])
        own = figures(day.part_with(track_id).verdicts)
        drawings = day.part_with(track_id).verdicts[track_id].drawings[index : index + 1]
        figure = next((each for each in own if each.parts.get(track_id) in drawings), None)
        if not figure or day.moderation.withdrawn.intersection(figure.parts):
            raise NotPublished(f"{day.style.date} has no such drawing.")
        picture.save_picture(close_up(day, figure, site.display), math.inf, picture.DRAWING_SIZE, path)
    else:
        at = closing_time(day)
        picture.save_picture(compose(day, site.display, at), at, PICTURE_SIZES[path.name], path)
