"""Small pictures of a day's tracks, among which a curator finds the one to withdraw. This runs in a child process."""

import datetime as dt
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from pydantic import Field

from installation.archive.folder import Archive
from installation.config import Site
from installation.model import Day, Floats, Scene, Track, Verdict
from installation.render.view import View
from installation.tomlfile import Table

TRACKS_A_PAGE = 24
CARD, CARD_MARGIN = 200, 20
MOST_POINTS = 400  # on a card
SMALLEST_VIEW = 2.0  # metres across a card, so that someone who stands still does not look like a scribble
REACH = 0.025  # of the picture's height: how near to a line a click must come
STRIDE = 0.5  # metres: turning within less than this is wobble
SIDE = 1000  # any will do, since clicks come as shares of the picture


class Search(Table):
    """`x` and `y` are a place on the wall, from 0 to 1, and `aspect` is the wall's width over its height."""

    show: Literal["drawings", "winding", "all", "withdrawn", "near"] = "drawings"
    page: int = Field(default=0, ge=0, le=100_000)
    x: float = Field(default=0.5, ge=-1, le=2)
    y: float = Field(default=0.5, ge=-1, le=2)
    aspect: float = Field(default=16 / 9, ge=0.01, le=100)


def find_tracks(archive: Archive, site: Site, date: dt.date, search: Search) -> dict[str, Any]:
    day = archive.read(date)
    wall = Scene(day.style, day.floor, rotate=site.display.rotate, mirror=site.display.mirror)
    view = View(wall, (round(SIDE * search.aspect), SIDE))
    found, first = _matching(day, view, search), search.page * TRACKS_A_PAGE
    return {
        "date": str(date),
        "style": {**asdict(day.style), "date": str(date)},
        "tracks": [_card(track, day, view, site.calendar.zone) for track in found[first : first + TRACKS_A_PAGE]],
        "more": len(found) > first + TRACKS_A_PAGE,
    }


def _matching(day: Day, view: View, search: Search) -> list[Track]:
    newest_first = sorted(day.tracks, key=lambda track: -track.t[-1])
    drawn = {track_id for track_id, verdict in day.verdicts.items() if verdict.drawn}
    match search.show:
        case "drawings":
            return [track for track in newest_first if track.id in drawn]
        case "winding":
            return sorted((track for track in newest_first if track.id not in drawn), key=_turning, reverse=True)
        case "withdrawn":
            return [track for track in newest_first if track.id in day.moderation.withdrawn]
        case "near":  # the newest ink is the brightest, so it is most likely the one that was meant
            place = np.array(view.to_floor((search.x * view.size[0], search.y * view.size[1])))
            return [track for track in newest_first if _distance(track.xy, place) * view.scale < REACH * SIDE]
    return newest_first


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


def _card(track: Track, day: Day, view: View, zone: dt.tzinfo) -> dict[str, Any]:
    drawings = day.verdicts.get(track.id, Verdict(track.id)).drawings
    drawn = [piece for drawing in drawings if (piece := track.between(drawing.t_start, drawing.t_end))]
    framed = view.to_canvas(np.concatenate([piece.xy for piece in drawn or [track]]))
    centre = (framed.min(axis=0) + framed.max(axis=0)) / 2
    scale = (CARD - 2 * CARD_MARGIN) / max(np.ptp(framed, axis=0).max(), SMALLEST_VIEW * view.scale)

    def path(piece: Track) -> str:
        xy = np.vstack([piece.xy[:: len(piece.t) // MOST_POINTS + 1], piece.xy[-1]])
        points = (view.to_canvas(xy) - centre) * scale + CARD / 2
        return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())

    return {
        "id": track.id,
        "time": f"{dt.datetime.fromtimestamp(track.t[0], zone):%H:%M}",
        "withdrawn": track.id in day.moderation.withdrawn,
        "path": path(track),
        "drawn_path": "".join(map(path, drawn)),
    }
