"""The site file: everything that is particular to one place. Every key is optional."""

import datetime as dt
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from installation import tomlfile
from installation.model import HighlightMode
from installation.tomlfile import Table
from installation.values import (
    Address,
    AnyCase,
    Colour,
    Date,
    Days,
    HostName,
    Hours,
    ListeningHost,
    OneOrMore,
    Port,
    SitePath,
    Text,
    TimeOfDay,
    Turn,
    Zone,
    beside_file,
)

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEBCAM = r"\d+|/dev/video\d+|/dev/v4l/by-\w+/[^/]+"


def names_a_file(source: str) -> bool:
    """Whether a camera source is a path, rather than the demo, a Basler camera, a webcam or a stream."""
    return not re.fullmatch(rf"(demo|basler)(:.*)?|{WEBCAM}|\w+://.*", source, re.IGNORECASE)


def reachable(host: str) -> str:
    """The address at which this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def _source(source: str, info: ValidationInfo) -> str:
    if not (source := source.strip()):
        raise ValueError('it is empty; write for example "basler", "demo" or the name of a video')
    return str(beside_file(source, info)) if names_a_file(source) else source


Point = tuple[float, float]
Polygon = Annotated[tuple[Point, ...], Field(min_length=3)]


class CameraSettings(Table):
    source: Annotated[Text, AfterValidator(_source)] = "demo"
    fps: float | None = Field(default=None, gt=0, le=1000)
    empty_floor: SitePath | None = None
    position: tuple[float, float, Annotated[float, Field(gt=2)]] | None = None
    lens: SitePath | None = None
    masks: tuple[Polygon, ...] = ()  # in pixels
    pixel_format: str | None = None
    exposure_ms: float | None = Field(default=None, gt=0)
    gain: float | None = Field(default=None, ge=0)
    packet_size: int | None = Field(default=None, gt=0)
    packet_delay: int | None = Field(default=None, ge=0)
    pfs: SitePath | None = None


class FloorSettings(Table):
    image_points: tuple[Point, ...] = ()
    floor_points: tuple[Point, ...] = ()
    area: Polygon | None = None

    @model_validator(mode="after")
    def _points_pair_up(self) -> Self:
        pixels, metres = len(self.image_points), len(self.floor_points)
        if pixels != metres or 0 < pixels < 4:
            raise ValueError(f"give four or more image_points and as many floor_points, not {pixels} and {metres}")
        if self.area and not pixels:
            raise ValueError("area is in metres, so it needs image_points and floor_points")
        return self


class DisplaySettings(Table):
    highlight: Annotated[HighlightMode, AnyCase] = "drawings"
    monday_width: float = Field(default=4, ge=1, le=120)  # pixels at 4K
    sunday_width: float = Field(default=48, ge=1, le=120)
    fade: float = Field(default=1, ge=0.01, le=10)
    fullscreen: bool = False
    monitor: int = Field(default=0, ge=0)
    rotate: Turn = 0
    mirror: bool = False


class DrawingSettings(Table):
    keenness: float = Field(default=0.5, ge=0, le=1)
    atypical_model: Annotated[Literal["normality", "markov", "pursuit"], AnyCase] = "normality"
    atypical_threshold: Annotated[Literal["gap", "percentage"], AnyCase] = "gap"
    atypical_percent: float = Field(default=10, gt=0, le=50)


class Pin(Table):
    """Colours fixed for one date."""

    ink: Colour | None = None
    background: Colour | None = None
    highlight: Colour | None = None
    note: Text = ""


class CalendarSettings(Table):
    timezone: Zone | None = None
    reset: TimeOfDay = dt.time(5)
    seed: int = Field(default=0, ge=0)
    palettes: SitePath | None = None

    @property
    def zone(self) -> ZoneInfo:
        from tzlocal import get_localzone

        return ZoneInfo(self.timezone) if self.timezone else get_localzone()


class OpeningHours(Table):
    """A day that is not named is open around the clock; a closed one is None."""

    monday: Hours = (dt.time(0), dt.time(0))
    tuesday: Hours = (dt.time(0), dt.time(0))
    wednesday: Hours = (dt.time(0), dt.time(0))
    thursday: Hours = (dt.time(0), dt.time(0))
    friday: Hours = (dt.time(0), dt.time(0))
    saturday: Hours = (dt.time(0), dt.time(0))
    sunday: Hours = (dt.time(0), dt.time(0))


class ArchiveSettings(Table):
    folder: SitePath = Field(default=Path("archive"), validate_default=True)
    backup: SitePath | None = None
    still_minutes: float = Field(default=15, ge=1)
    keep_pictures_days: Days = 400
    keep_tracks_days: Days | None = None


class WebSettings(Table):
    title: Text = "leave a trace"
    host: ListeningHost = "127.0.0.1"
    port: Port = 8400
    names: Annotated[tuple[HostName, ...], OneOrMore] = ()
    secret_file: SitePath = Field(default=Path("secret.txt"), validate_default=True)


class OutputSettings(Table):
    tuio: Address | None = None
    augmenta: Address | None = None
    drawings: Address | None = None


class Site(Table):
    camera: CameraSettings = Field(default_factory=CameraSettings)
    floor: FloorSettings = Field(default_factory=FloorSettings)
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    drawings: DrawingSettings = Field(default_factory=DrawingSettings)
    calendar: CalendarSettings = Field(default_factory=CalendarSettings)
    pins: dict[Date, Pin] = Field(default_factory=dict)
    hours: OpeningHours = Field(default_factory=OpeningHours)
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    outputs: OutputSettings = Field(default_factory=OutputSettings)

    @model_validator(mode="before")
    @classmethod
    def _default_paths_lie_beside_the_file(cls, site: Any) -> Any:
        named = {key.lower() for key in site}
        return {**{table: {} for table in ("archive", "web") if table not in named}, **site}


def load_site(path: Path | None) -> Site:
    """The site in the file at `path`, or the defaults without one."""
    if path is None:
        return Site()
    return tomlfile.read(Site, path)
