"""Small pictures of a day's tracks, among which a curator finds the one to withdraw. This runs in a child process."""

import datetime as dt
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from installation.archive.folder import Archive
from installation.archive.overview import ModeratedFigure
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.model import Day, Floats, Scene, Track, Verdict
from installation.render.view import View
from installation.scene.days import ONE_DAY
from installation.tomlfile import Table

TRACKS_A_PAGE = 24
QUEUE_DAYS = 14  # older drawings are approved from their day's own list
CARD, CARD_MARGIN = 200, 20
MOST_POINTS = 400  # on a card
SMALLEST_VIEW = 2.0  # metres across a card, so that someone who stands still does not look like a scribble
REACH = 0.025  # of the picture's height: how near to a line a click must come
STRIDE = 0.5  # metres: turning within less than this is wobble
SIDE = 1000  # any will do, since clicks come as shares of the picture


class TrackQuery(Table):
    """`x` and `y` are a place on the wall, from 0 to 1, and `aspect` is the wall's width over its height."""

    show: Literal["drawings", "winding", "all", "withdrawn", "near"] = "drawings"
    page: int = Field(default=0, ge=0, le=100_000)
    x: float = Field(default=0.5, ge=-1, le=2)
    y: float = Field(default=0.5, ge=-1, le=2)
    aspect: float = Field(default=16 / 9, ge=0.01, le=100)


class CardSubject(NamedTuple):
    """What gets a card: a track, or a drawing with the one or two tracks that walked it."""

    part: Day  # the floor that they were measured on
    tracks: list[Track]
    figure: ModeratedFigure | None = None


def find_tracks(archive: Archive, site: Site, date: dt.date, search: TrackQuery) -> dict[str, Any]:
    day, unsaved = archive.read(date), archive.unsaved(date)
    found = _drawings(day, archive.overview(date).drawings) if search.show == "drawings" else _tracks(day, site, search)
    first, suffixes = search.page * TRACKS_A_PAGE, [name.partition(".")[2] for name in day_files.DOWNLOADS]
    earlier = [f"tracks-floor{number}.{suffix}" for number in range(1, len(day.parts)) for suffix in suffixes]
    return {
        "cards": [_card(each, site) for each in found[first : first + TRACKS_A_PAGE]],
        "more": len(found) > first + TRACKS_A_PAGE,
        "unsaved": bool(unsaved),
        "downloads": [*day_files.DOWNLOADS, *earlier],
        "spans": [
            {"span": span, "words": " to ".join(_clock_time(t, site) for t in span)} for span in day.moderation.spans
        ],
    }


def find_waiting(archive: Archive, site: Site, today: dt.date) -> dict[str, Any]:
    """The drawings that wait for approval. The newest come first, since their visitors may be waiting too."""
    found: list[CardSubject] = []
    count = 0
    for date in islice(archive.dates_before(today + ONE_DAY), QUEUE_DAYS):
        with suppress(Problem):  # the wall's health reports a day that cannot be read
            undecided = (each for each in archive.overview(date).drawings if not (each.approved or each.withdrawn))
            waiting = [each for each in undecided if each.finished]  # until then its walker could add anything
            count += len(waiting)
            if waiting and len(found) < TRACKS_A_PAGE:
                found += _drawings(archive.read(date), waiting)
    return {"cards": [_card(each, site) for each in found[:TRACKS_A_PAGE]], "waiting": count}


def _drawings(day: Day, figures: list[ModeratedFigure]) -> list[CardSubject]:
    walked = {track.id: (part, track) for part in day.parts for track in part.tracks}
    stored = (figure for figure in reversed(figures) if walked.keys() >= figure.parts.keys())
    return [CardSubject(walked[each.track_id][0], [walked[id][1] for id in each.parts], each) for each in stored]


def _tracks(day: Day, site: Site, search: TrackQuery) -> list[CardSubject]:
    parts = day.parts[-1:] if search.show == "near" else day.parts  # only the latest floor is on the wall
    found = [CardSubject(part, [track]) for part in parts for track in part.tracks]
    found.sort(key=lambda each: -each.tracks[0].t[-1])
    match search.show:
        case "winding":
            drawn = {id for part in parts for id, verdict in part.verdicts.items() if verdict.drawn}
            others = (each for each in found if each.tracks[0].id not in drawn)
            return sorted(others, key=lambda each: _turning(each.tracks[0]), reverse=True)
        case "withdrawn":
            return [each for each in found if each.tracks[0].id in day.moderation.withdrawn]
        case "near":  # the newest ink is the brightest, so it is most likely the one that was meant
            view = _view(day, site, search.aspect)
            place = np.array(view.to_floor((search.x * view.size[0], search.y * view.size[1])))
            return [each for each in found if _distance(each.tracks[0].xy, place) * view.scale < REACH * SIDE]
    return found


def _view(day: Day, site: Site, aspect: float) -> View:
    wall = Scene(day.style, day.floor, rotate=site.display.rotate, mirror=site.display.mirror)
    return View(wall, (round(SIDE * aspect), SIDE))


def _turning(track: Track) -> float:
    """Radians turned from stride to stride."""
    points = track.xy @ (1, 1j)
    cells = np.round(points / STRIDE)
    strides = np.diff(points[np.append(True, cells[1:] != cells[:-1])][::2])
    strides = strides[np.abs(strides) > STRIDE]
    return float(np.abs(np.angle(strides[1:] / strides[:-1])).sum())


def _distance(xy: Floats, place: Floats) -> float:
    """To the line, not to its points, which may be far apart."""
    points = (xy - place) @ (1, 1j)
    steps = np.append(np.diff(points), 0)
    along = np.clip(-(points * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-12), 0, 1)
    return float(np.abs(points + along * steps).min())


def _card(found: CardSubject, site: Site) -> dict[str, Any]:
    day, tracks, figure = found
    if figure:
        drawn = figure.strokes({track.id: track for track in tracks})
    else:
        drawings = day.verdicts.get(tracks[0].id, Verdict(tracks[0].id)).drawings
        drawn = [piece for drawing in drawings if (piece := tracks[0].between(drawing.t_start, drawing.t_end))]
    view = _view(day, site, aspect=1)
    framed = view.to_canvas(np.concatenate([piece.xy for piece in drawn or tracks]))
    centre = (framed.min(axis=0) + framed.max(axis=0)) / 2
    scale = (CARD - 2 * CARD_MARGIN) / max(np.ptp(framed, axis=0).max(), SMALLEST_VIEW * view.scale)

    def path(piece: Track) -> str:
        xy = np.vstack([piece.xy[:: len(piece.t) // MOST_POINTS + 1], piece.xy[-1]])
        points = (view.to_canvas(xy) - centre) * scale + CARD / 2
        return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())

    return {
        "date": str(day.style.date),
        "tracks": [track.id for track in tracks],
        "index": figure.index if figure else None,
        "time": _clock_time(figure.t_start if figure else tracks[0].t[0], site),
        "withdrawn": all(track.id in day.moderation.withdrawn for track in tracks),
        "approved": figure.approved if figure and site.web.approval and figure.finished else None,
        "path": "".join(map(path, tracks)),
        "drawn_path": "".join(map(path, drawn)),
        **{role: getattr(day.style, role) for role in ("background", "ink", "highlight")},
    }


def _clock_time(t: float, site: Site) -> str:
    return f"{dt.datetime.fromtimestamp(t, site.calendar.zone):%H:%M}"
