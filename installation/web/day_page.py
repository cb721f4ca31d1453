"""The page of one day: today with its live picture, or a day that is over."""

import datetime as dt

from pydantic import Field
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from installation.archive.folder import Archive
from installation.archive.overview import Overview, Sketch
from installation.errors import Problem
from installation.export import day_files
from installation.model import Moderation
from installation.tomlfile import Table
from installation.web import asking
from installation.web.markup import Html, fill, joined, page, template
from installation.web.wall import Wall

DRAWINGS_A_PAGE = 24
FEWEST_HOURS = 8  # so that the first hour of a day does not fill the chart
DOWNLOADS = {
    day_files.STILL: ("Picture in 4K", "PNG, 3840 by 2160 pixels"),
    "picture.svg": ("Picture as lines", "SVG, for print or a pen plotter"),
    day_files.FILM: ("Time-lapse", "MP4 film"),
    "tracks.csv": ("Tracks as a table", "CSV, for a spreadsheet"),
    day_files.XML: ("Tracks as XML", "For programs"),
    "tracks.txt": ("Tracks as PeTrack text", "For PedPy and crowd research"),
}


class GalleryPage(Table):
    page: int = Field(default=1, ge=1, le=100_000)


class DayPages:
    def __init__(self, wall: Wall, archive: Archive) -> None:
        self._wall, self._archive = wall, archive

    def today(self, request: Request) -> Response:
        style = self._wall.style
        try:
            overview = self._archive.overview(style.date)
        except Problem:  # the day has only just begun, or the disk is in trouble; the wall is worth seeing anyway
            overview = Overview(style, {}, (), Moderation(), expired=False)
        files = f"day/{style.date}/"
        parts = self._parts(request, overview, files, [name for name in DOWNLOADS if name != day_files.FILM])
        return page(
            "day",
            request,
            self._wall,
            f"{style.date:%A} {style.date.day} {style.date:%B}",
            style,
            picture=Html(template("live")),
            eyebrow=Html('<p class="eyebrow" id="state"><i class="pulse"></i><span>Live</span></p>'),
            summary=_summary(overview, " so far") or "The wall is waiting for the day's first visitor.",
            onward=fill('<a class="button" href="$file" download>Download in 4K</a>', file=files + day_files.STILL),
            film="",
            **parts,
        )

    def past(self, request: Request) -> Response:
        date = asking.date_in_path(request)
        if date == self._wall.style.date:
            return RedirectResponse("../")
        overview, files = self._archive.overview(date), f"{date}/"
        kept = [name for name in DOWNLOADS if not overview.expired or self._still_there(date, name)]
        if not overview.arrivals and not overview.expired:
            kept.remove(day_files.FILM)
        picture = Html("")
        if not overview.expired or self._still_there(date, day_files.THUMBNAIL):
            image = '<img src="$file" alt="The wall at the end of the day" width="1280" height="720">'
            picture = fill(image, file=files + day_files.THUMBNAIL)
        return page(
            "day",
            request,
            self._wall,
            f"{date:%A} {date.day} {date:%B}",
            overview.style,
            picture=picture,
            eyebrow=fill('<p class="eyebrow"><a href="../calendar/$year">$year</a></p>', year=date.year),
            summary=_summary(overview, "")
            or ("The tracks are no longer kept." if overview.expired else "Nobody came."),
            onward=self._neighbours(date),
            film=fill(template("film"), files=files) if day_files.FILM in kept else "",
            **self._parts(request, overview, files, kept),
        )

    def _parts(self, request: Request, overview: Overview, files: str, downloads: list[str]) -> dict[str, Html]:
        calendar = self._wall.site.calendar
        link = '<li><a href="$file" download rel="nofollow"><b>$name</b> $kind</a></li>'
        return {
            "drawings": _gallery(overview, files, asking.query(request, GalleryPage).page, calendar.zone),
            "hours": _hours(overview.by_hour(calendar.zone), calendar.reset.hour),
            "downloads": joined(
                fill(link, file=files + name, name=DOWNLOADS[name][0], kind=DOWNLOADS[name][1]) for name in downloads
            ),
        }

    def _still_there(self, date: dt.date, name: str) -> bool:
        return (self._archive.published_folder(date) / name).exists()

    def _neighbours(self, date: dt.date) -> Html:
        earlier = next(self._archive.dates_before(date), None)
        later_years = (year for year in self._archive.years() if year >= date.year)
        later = next((other for year in later_years for other in self._archive.dates(year) if other > date), None)
        link = '<a class="button" href="$date" rel="$rel">$label</a>'
        steps = ((earlier, "prev", "Day before"), (later, "next", "Day after"))
        return joined(fill(link, date=other, rel=rel, label=label) for other, rel, label in steps if other)


def _public(overview: Overview) -> list[Sketch]:
    return [sketch for sketch in reversed(overview.drawings) if not sketch.withdrawn]


def _summary(overview: Overview, ending: str) -> str:
    counts = (len(overview.arrivals), "trace"), (len(_public(overview)), "drawing")
    counted = " and ".join(f"{count:,} {noun}{'s' * (count != 1)}" for count, noun in counts if count)
    return counted and f"{counted}{ending}."


def _gallery(overview: Overview, files: str, number: int, zone: dt.tzinfo) -> Html:
    sketches = _public(overview)
    if not sketches:
        return Html('<p class="empty">No drawings here.</p>')
    last = -(-len(sketches) // DRAWINGS_A_PAGE)
    number = min(number, last)
    cards = (
        fill(
            template("drawing"),
            file=files + day_files.drawing_name(sketch.track_id, sketch.index, ""),
            time=f"{dt.datetime.fromtimestamp(sketch.drawing.t_start, zone):%H:%M}",
            # Today's page renews its gallery only when the markup changes: as a drawing grows, or the colours change.
            state=f"{sketch.drawing.t_end:.0f}{overview.style.highlight[1:]}",
        )
        for sketch in sketches[(number - 1) * DRAWINGS_A_PAGE : number * DRAWINGS_A_PAGE]
    )
    steps = ((number - 1, "Later drawings"), (number + 1, "Earlier drawings"))
    link = '<a href="?page=$other#drawings">$label</a>'
    links = joined(fill(link, other=other, label=label) for other, label in steps if 1 <= other <= last)
    pages = links and fill('<nav class="pages" aria-label="Drawings">$links</nav>', links=links)
    return fill('<ul class="gallery">$cards</ul>$pages', cards=joined(cards), pages=pages)


def _hours(counts: list[int], first_hour: int) -> Html:
    hours = [(first_hour + step) % 24 for step in range(24)]
    busy = [place for place, hour in enumerate(hours) if counts[hour]]
    if not busy:
        return Html('<p class="empty">Nothing to count.</p>')
    start, most = min(busy[0], 24 - FEWEST_HOURS), max(counts)
    bars = (
        fill(
            '<li class="$kind" style="--share:$share"><span>$hour<span class="unseen">:00,</span></span>'
            '<i></i><data value="$count">$count</data></li>',
            kind={0: "none", most: "busiest"}.get(counts[hour], ""),
            share=f"{counts[hour] / most:.3f}",
            count=counts[hour],
            hour=f"{hour:02}",
        )
        for hour in hours[start : max(busy[-1] + 1, start + FEWEST_HOURS)]
    )
    return fill('<ol class="hours">$bars</ol>', bars=joined(bars))
