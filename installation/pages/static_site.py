"""The public pages as plain files, for a web server that cannot reach the wall.

The site is written in sections: one for each day, one for the calendar, and one for the rest.
"""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock

from installation.archive.folder import Archive, NoSuchDay
from installation.archive.overview import ModeratedFigure, Overview
from installation.archive.published import FOLDERS_NOTE, digest, digest_of_decisions
from installation.archive.store import Heading
from installation.config import Site
from installation.errors import Problem
from installation.export import day_files
from installation.export.studio import Studio
from installation.model import Moderation
from installation.pages.languages import CATALOGUES, LANGUAGES
from installation.pages.links import Links, index_name
from installation.pages.public import PublicPages
from installation.pages.section import LIST, Content, Section, Tally
from installation.pages.templating import WEB, Page, logo_name
from installation.progress import progress

LOCK = ".publishing.lock"  # in the archive
SHAPE_THE_PAGES = {"web", "display", "calendar", "archive"}  # tables of the site file; none holds a secret
CODES_LEAD_TO = "d/"
LIVE_ONLY = ("console.css", "today.js")


def publish(archive: Archive, site: Site, folder: Path, take_over: bool = False) -> Tally:
    """Bring `folder` up to date. A file that fails holds up no other: its Problem is raised at the end.

    Pages that came from another archive are replaced only to `take_over`, or a trial run could empty the real site.
    """
    _check_folder(folder, archive, site)
    with archive.opened(archive.today()) as stored:
        pages = PublicPages(site, archive, stored.heading().style, static=True)
    with FileLock(archive.folder / LOCK):
        known, name = _folders(archive), str(folder.resolve())
        if name not in known and (folder / LIST).exists() and not take_over:
            raise Problem(f"{folder} holds the pages of another archive. To replace them, run `publish` once.")
        if known.get(name) != (settings := site.model_dump(mode="json", include=SHAPE_THE_PAGES, exclude_none=True)):
            archive.write_note(FOLDERS_NOTE, known | {name: settings})
        folder.mkdir(exist_ok=True)
        with Studio() as studio:
            return _SiteWriter(pages, folder, studio).run()


def retract_from_sites(archive: Archive, site: Site) -> list[Path]:
    """Take what curators have taken away out of the folders that were published by hand, and return those that changed.

    Each keeps the settings that it was published with, and gains no day and no drawing.
    """
    own, changed, problems = site.web.publish_folder and site.web.publish_folder.resolve(), [], []
    for name, settings in _folders(archive).items():
        try:
            if (folder := Path(name)) != own and _revise(archive, Site.model_validate(settings), folder):
                changed.append(folder)
        except (Problem, OSError) as error:  # the other folders still follow
            problems.append(Problem(f"{name} may still show what was taken away. {error}"))
    if problems:
        raise problems[0]
    return changed


def is_published_to(archive: Archive, folder: Path) -> bool:
    return str(folder.resolve()) in _folders(archive)


def _folders(archive: Archive) -> dict[str, Any]:
    """Every folder that this archive was published to, with the settings of that time."""
    return dict(archive.note(FOLDERS_NOTE) or {})


def _revise(archive: Archive, site: Site, folder: Path) -> bool:
    with FileLock(archive.folder / LOCK):
        dates = [date for date in archive.dates_before() if (folder / f"day/{date}" / LIST).exists()]
        sections = ((date, Section(folder, f"day/{date}", Tally())) for date in dates)
        if all(section.heeds(digest_of_decisions(archive.moderation(date))) for date, section in sections):
            return False
        with archive.opened(dates[0]) as stored:
            pages = _PublishedPages(site, archive, stored.heading().style, static=True, folder=folder)
        with Studio() as studio:
            _SiteWriter(pages, folder, studio).run()
        return True


@dataclass(frozen=True, kw_only=True)
class _PublishedPages(PublicPages):
    """Only the days and the drawings that a folder already holds."""

    folder: Path

    def gallery(self, overview: Overview) -> list[ModeratedFigure]:
        return self._held(overview, super().gallery(overview))

    def waiting(self, overview: Overview) -> list[ModeratedFigure]:
        return self._held(overview, super().waiting(overview))

    def _held(self, overview: Overview, figures: list[ModeratedFigure]) -> list[ModeratedFigure]:
        return [each for each in figures if (self.folder / self.card(overview, each).path).is_dir()]


def _check_folder(folder: Path, archive: Archive, site: Site) -> None:
    if folder.is_file() or not folder.parent.is_dir():
        raise Problem(f"Cannot publish to {folder}. Name a folder, or a new one inside a folder that exists.")
    for private in (archive.folder, site.archive.backup, site.web.secret_file):
        if private and private.exists() and private.resolve().is_relative_to(folder.resolve()):
            raise Problem(f"{folder} holds {private}, which must not be public. Publish to a folder of its own.")


class _SiteWriter:
    def __init__(self, pages: PublicPages, folder: Path, studio: Studio) -> None:
        self._pages, self._site, self._archive = pages, pages.site, pages.archive
        self._folder, self._studio, self._tally = folder, studio, Tally()
        self._settings = digest(self._site.web, self._site.display, self._site.calendar, _design())
        self._overview = lru_cache(1)(pages.overview)  # so that the front page shows just what its day's page does
        self._untiled: set[dt.date] = set()

    def run(self) -> Tally:
        """Visitors are waiting for the latest day, so that comes first, with the pages that lead to it."""
        *earlier, latest = dates = [date for year in self._pages.years() for date in self._pages.dates(year)]
        front = self._section("")
        front.check_free(["index.html"])
        for gone in {path.parent.name for path in self._folder.glob(f"day/*/{LIST}")} - {*map(str, dates)}:
            self._section(f"day/{gone}").update({})
        front_files = dict(self._front())
        if not front.has(CODES_LEAD_TO + index_name(None)):  # the day's pictures take seconds, and a code may show now
            front.update(front_files)
        self._day(latest)
        front.update(front_files)
        for date in progress(earlier[::-1], "Publishing"):
            self._day(date)
        self._section("calendar").update(dict(self._calendars()))
        if self._tally.problems:
            raise Problem(f"Not everything could be published. {self._tally.problems[0]}")
        return self._tally

    def _section(self, path: str) -> Section:
        return Section(self._folder, path, self._tally)

    def _day(self, date: dt.date) -> None:
        section = self._section(f"day/{date}")
        try:
            with self._archive.opened(date) as stored:
                heading = stored.heading()
            decided = self._archive.moderation(date)
            files = self._day_files(heading, decided)
            sources = {name: content.version for name, content in files.items()}
            whole = digest(heading, decided, sources, self._pages.neighbours(date), self._settings)
            if date == self._pages.today.date or not section.is_complete(whole):
                overview = self._overview(date)
                section.update(dict(self._drawings(overview)) | files | self._page(self._pages.day(overview)), whole)
        except NoSuchDay:
            section.update({})
        except Problem as problem:
            self._tally.problems.append(problem)
        if not section.has(f"day/{date}/{day_files.TILE}"):
            self._untiled.add(date)

    def _day_files(self, heading: Heading, decided: Moderation) -> dict[str, Content]:
        date, files = heading.style.date, {}
        sources = digest(heading, self._site.display, self._site.web.approval and sorted(decided.approved))
        for name in self._pages.files(date, heading.expired, walked=heading.last_time is not None):
            if heading.expired or name == day_files.FILM:
                content = _copy(self._archive.published_folder(date) / name)
            else:
                content = Content(sources, partial(self._made, date, name))
            files[f"day/{date}/{name}"] = content._replace(decisions=digest_of_decisions(decided))
        return files

    def _drawings(self, overview: Overview) -> Iterator[tuple[str, Content]]:
        """Newest first, and each one's pictures before its page."""
        date = overview.style.date
        for figure in self._pages.gallery(overview):
            card = self._pages.card(overview, figure)
            for path in (f"{card.file}.svg", f"{card.file}.png"):
                yield path, Content(card.version, partial(self._made, date, PurePath(path).name))
            yield from self._page(self._pages.drawing(overview, figure)).items()
        for figure in self._pages.waiting(overview):
            yield from self._page(self._pages.drawing(overview, figure)).items()

    def _made(self, date: dt.date, name: str) -> bytes:
        while True:
            path = day_files.make(self._archive, self._site, date, name, exact=True, studio=self._studio)
            with suppress(FileNotFoundError):  # a curator has decided something this instant
                return path.read_bytes()

    def _front(self) -> Iterator[tuple[str, Content]]:
        pages, web = self._pages, self._site.web
        for path in sorted((WEB / "static").glob("*.*")):
            if path.name not in LIVE_ONLY:
                yield f"static/{path.name}", _known(path.read_bytes())
        if web.logo and web.logo.is_file():
            yield str(logo_name(web)), _copy(web.logo)
        elif web.logo:
            self._tally.problems.append(Problem(f"There is no file {web.logo}. Check web.logo."))
        plain = map(pages.plain, ["about", "sign", *(["imprint"] if web.imprint else [])])
        home = replace(pages.day(self._overview(pages.today.date)), path="")
        for page in (Page("arriving", CODES_LEAD_TO, pages.today), home, *plain):
            yield from self._page(page).items()

    def _calendars(self) -> Iterator[tuple[str, Content]]:
        calendars = [self._pages.calendar(year, self._untiled) for year in self._pages.years()]
        for page in (*calendars, replace(calendars[-1], path="calendar/")):
            yield from self._page(page).items()

    def _page(self, page: Page) -> dict[str, Content]:
        files = {}
        for language in LANGUAGES:
            links = Links(page.path, static=True, language=None if language == self._site.web.language else language)
            files[page.path + index_name(links.language)] = _known(page.html(self._site, language, links).encode())
        return files


def _known(data: bytes) -> Content:
    return Content(digest(data), lambda: data)


def _copy(path: Path) -> Content:
    status = path.stat()
    return Content(digest(status.st_size, status.st_mtime_ns), path.read_bytes)


def _design() -> str:
    """Changes when an upgrade brings other templates or translations."""
    paths = sorted([*WEB.glob("templates/*.html"), *CATALOGUES.glob("*.po")])
    return digest(*(path.read_bytes() for path in paths))
