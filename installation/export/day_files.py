"""A day's published files. `fresh` is cheap; `make` is heavy, and belongs in a worker process."""

import datetime as dt
import math
import re
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from installation import clock
from installation.archive import published
from installation.archive.folder import Archive
from installation.archive.overview import ModeratedFigure, Overview
from installation.archive.published import WORKBENCH, Provenance, digest
from installation.archive.store import Heading
from installation.config import Site
from installation.errors import Problem
from installation.export.studio import Studio
from installation.formats.track_files import write_tracks
from installation.model import UHD, Day, Figure, Moderation, figures
from installation.scene.compose import close_up, compose, portrait

STILL, THUMBNAIL, FILM, XML = "picture.png", "picture.jpg", "film.mp4", "tracks.xml"
WHOLE, TILE = "whole.png", "tile.jpg"
PICTURE_SIZES = {STILL: UHD, "picture.svg": UHD, WHOLE: UHD, THUMBNAIL: (1280, 720), TILE: (320, 180)}
PORTRAITS = (WHOLE, THUMBNAIL, TILE)  # all of the day's walks alike; the other pictures show the wall as it was left
DOWNLOADS = ("tracks.csv", XML, "tracks.txt")
# While a day goes on, a file is good for this many seconds, so that visitors cannot keep the machine busy.
PICTURE_LIFE, DOWNLOAD_LIFE, FILM_LIFE = 60, 10, 900
DRAWING = re.compile(r"drawing-(0|[1-9][0-9]{0,14})-(0|[1-9][0-9]{0,3})\.(?:png|svg)")
# Tracks with their exact times. Those that were measured under earlier floor points are files of their own.
TIMED = re.compile(r"tracks(?:-floor([1-9][0-9]{0,2}))?\.(?:csv|xml|txt)")

# A guard's round at night must not make the day's picture an almost faded wall.
LULL, STRAGGLERS = 3600, 0.02


class NotPublished(Problem):
    """No such file: an unknown name, or a drawing that is withdrawn or waits for approval."""


def drawing_name(track_id: int, index: int, suffix: str) -> str:
    return f"drawing-{track_id}-{index}{suffix}"


def fresh(archive: Archive, site: Site, date: dt.date, name: str, exact: bool = False) -> Path | None:
    """The file, if it needs no making. Unless `exact`, it may lack the latest walks, but a picture lacks no drawing.

    A curator's decision deletes published files. So open it at once, and ask again if it has gone.
    """
    wanted, path = _provenance(archive, site, date, name), archive.published_folder(date) / name
    if wanted is None:
        if path.exists() and not published.is_discredited(archive, date, name):
            return path
        if name == TILE:  # a day that expired under version 1 has none
            return fresh(archive, site, date, THUMBNAIL)
        raise NotPublished(f"The tracks of {date} are no longer kept.")
    if (made := published.provenance_of(archive, date, name)) and made.essence == wanted.essence:
        life = FILM_LIFE if name == FILM else DOWNLOAD_LIFE if TIMED.fullmatch(name) else PICTURE_LIFE
        with suppress(FileNotFoundError):
            if made == wanted or (not exact and 0 <= clock.unix() - path.stat().st_mtime < life):
                return path
    return None


def make(
    archive: Archive, site: Site, date: dt.date, name: str, exact: bool = False, studio: Studio | None = None
) -> Path:
    """The file, made if it is not fresh, and made again if a curator changes the day meanwhile."""
    path = fresh(archive, site, date, name, exact)
    while not path:
        if not archive.has_room_for_pictures():
            raise Problem("The disk is nearly full, so no pictures or downloads are made. Make room on it.")
        if not (provenance := _provenance(archive, site, date, name)):
            raise NotPublished(f"The tracks of {date} are no longer kept.")
        day = _read(archive, date, archive.heading(date), archive.moderation(date))
        (archive.folder / WORKBENCH).mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f"{date}-", dir=archive.folder / WORKBENCH) as bench:
            try:
                _write(day, site, draft := Path(bench, name), studio)
                path = published.put_out(archive, date, draft, provenance, day.moderation)
            except (Problem, OSError):
                if archive.moderation(date).erased == day.moderation.erased:  # else erasing took the draft away
                    raise
    return path


def closing_time(day: Day) -> float:
    """The moment that the day's picture shows: when the last visitor left, or the wall was last wiped."""
    ends = np.sort([track.t[-1] for track in day.published_on_any_floor] or [0.0])
    drawn = (each for each in figures(day.verdicts) if day.moderation.withdrawn.isdisjoint(each.parts))
    lulls = np.flatnonzero((np.diff(ends) > LULL) & (ends[:-1] >= max((each.t_end for each in drawn), default=0)))
    late = lulls[len(ends) - 1 - lulls <= STRAGGLERS * len(ends)]
    end = ends[late[0] if len(late) else -1]
    wiped = day.moderation.last_wipe()
    return float(end if end > wiped else max(wiped, ends[-1]))


def _provenance(archive: Archive, site: Site, date: dt.date, name: str) -> Provenance | None:
    """Changes whenever the file would; None once the tracks have expired."""
    if DRAWING.fullmatch(name):
        overview = archive.overview(date)
        parts = _public_figure(overview, name, site.web.approval).parts
        return Provenance(digest(overview.style, parts, site.display.rotate, site.display.mirror))
    is_picture = name in PICTURE_SIZES
    if not (is_picture or name == FILM or TIMED.fullmatch(name)):
        raise NotPublished("No such file is published.")
    with archive.opened(date) as stored:
        heading, drawn = stored.heading(), figures(stored.verdicts(only_drawn=True)) if is_picture else []
    held_back = sorted(_held_back(site, drawn, archive.moderation(date))) if name in PORTRAITS else []
    finished = [(each.track_id, each.index) for each in drawn if each.finished]
    turn = None if TIMED.fullmatch(name) else (site.display.rotate, site.display.mirror)
    essence = digest(heading.floor, finished, held_back, turn)
    return None if heading.expired else Provenance(essence, f"{heading.revision} {heading.last_time}")


@lru_cache(maxsize=1)
def _read(archive: Archive, date: dt.date, *_state: Heading | Moderation | None) -> Day:
    """A gallery asks for many files of one day in a row."""
    return archive.read(date)


def _write(day: Day, site: Site, path: Path, studio: Studio | None) -> None:
    if timed := TIMED.fullmatch(path.name):
        if timed[1] and int(timed[1]) >= len(day.parts):
            raise NotPublished("No such file is published.")
        return write_tracks(day.parts[int(timed[1] or 0) - 1].published, path)
    from installation.export import film, picture  # GL and the encoder are too heavy to load for a download

    if path.name == FILM:
        film.write_film(day, site.display, path)
    elif path.name in PORTRAITS:
        drawn = [figure for part in day.parts for figure in figures(part.verdicts)]
        hidden = day.moderation.withdrawn | _held_back(site, drawn, day.moderation)
        day = replace(day, moderation=replace(day.moderation, withdrawn=hidden))
        picture.save_picture(portrait([day], site.display), math.inf, PICTURE_SIZES[path.name], path, studio)
    elif path.name in PICTURE_SIZES:
        at = closing_time(day)
        picture.save_picture(compose(day, site.display, at), at, PICTURE_SIZES[path.name], path, studio)
    else:
        part = day.part_with(int(path.name.split("-")[1]))
        figure = _public_figure(Overview(day.style, {}, part.verdicts, day.moderation, False), path.name, False)
        picture.save_picture(close_up(day, figure, site.display), math.inf, picture.DRAWING_SIZE, path, studio)


def _held_back(site: Site, drawn: list[Figure], decided: Moderation) -> set[int]:
    """The tracks of drawings that wait for approval. A portrait would show them as plainly as the gallery does."""
    waiting = (each for each in drawn if site.web.approval and (each.track_id, each.index) not in decided.approved)
    return {track_id for each in waiting for track_id in each.parts}


def _public_figure(overview: Overview, name: str, needs_approval: bool) -> ModeratedFigure:
    track_id, index = map(int, re.findall(r"\d+", name))
    if (figure := overview.figure(track_id, index)) and figure.is_public(needs_approval):
        return figure
    raise NotPublished(f"{overview.style.date} has no such drawing.")
