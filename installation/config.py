"""The site file: everything that is particular to one place. Every key is optional."""

import datetime as dt
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from installation import tomlfile
from installation.model import HighlightMode
from installation.tomlfile import Table

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def names_a_file(source: str) -> bool:
    """Whether a camera source is a path, rather than the demo, a Basler camera, a webcam or a stream."""
    return not re.fullmatch(r"(demo|basler)(:.*)?|\d+|\w+://.*", source, re.IGNORECASE)


def reachable(host: str) -> str:
    """The address at which this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def host_name(typed: str) -> str:
    """The name or address in a URL or a Host header, as browsers send it."""
    name = urlsplit(typed.strip() if "://" in typed else f"//{typed.strip()}").hostname or ""
    if not re.fullmatch(r"[\w.:-]+", name):
        raise ValueError(f'{typed!r} is not a host name; write it in full, like "wall.example.org"')
    return name.rstrip(".").encode("idna").decode()


def parse_colour(text: Any) -> str:
    """A colour as curators type it, as `#rrggbb`."""
    from coloraide import Color  # slow to import, and most commands meet no colour

    typed = str(text).strip()
    try:
        colour = Color(f"#{typed}" if re.fullmatch(r"[0-9a-fA-F]{3}|[0-9a-fA-F]{6}", typed) else typed)
    except ValueError:
        raise ValueError(f'{text!r} is not a colour; write it like "#ff8800", "orange" or "rgb(255, 136, 0)"') from None
    if colour.alpha() < 1:
        raise ValueError(f"{text!r} is transparent; give a solid colour")
    return colour.convert("srgb").to_string(hex=True)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / Path(str(path).replace("\\", "/")).expanduser()


def _source(source: str, info: ValidationInfo) -> str:
    if not (source := source.strip()):
        raise ValueError('it is empty; write for example "basler", "demo" or the name of a video')
    return str(_beside_file(Path(source), info)) if names_a_file(source) else source


def _time_of_day(typed: Any) -> dt.time:
    if isinstance(typed, dt.time):
        return typed
    match = re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)(?::00)?", str(typed).strip())
    if not match or not isinstance(typed, str):
        raise ValueError(f'{typed!r} is not a time of day; write it like "05:00"')
    return dt.time(int(match[1]), int(match[2]))


def _hours(typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    times = re.split(r"\s*(?:-|\u2013|to)\s*", typed.strip())
    if typed.strip().lower() == "closed":
        return None
    if len(times) != 2:
        raise ValueError(f'{typed!r} is no opening time; write it like "08:00-20:00" or "closed"')
    return ["00:00" if time == "24:00" else time for time in times]


@cache
def _zone(name: str) -> str:
    known = {zone.lower(): zone for zone in available_timezones()}
    if name.strip().lower() not in known:
        raise ValueError(f'{name!r} is not a time zone; write it like "Europe/Berlin"')
    return known[name.strip().lower()]


def _address(typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    host, _, port = typed.strip().rpartition(":")
    if not host or not port.isdecimal():
        raise ValueError(f'{typed!r} is not an address; write it like "127.0.0.1:3333"')
    return host.strip("[]"), int(port)


AnyCase = BeforeValidator(lambda typed: typed.strip().lower() if isinstance(typed, str) else typed)
Text = BeforeValidator(lambda typed: str(typed) if isinstance(typed, int) else typed)
OneOrMore = BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed)
HostName = Annotated[str, AfterValidator(host_name)]
Colour = Annotated[str, BeforeValidator(parse_colour)]
SitePath = Annotated[Path, AfterValidator(_beside_file)]
TimeOfDay = Annotated[dt.time, BeforeValidator(_time_of_day)]
Hours = Annotated[tuple[TimeOfDay, TimeOfDay] | None, BeforeValidator(_hours)]
Port = Annotated[int, Field(ge=0, le=65535)]
Address = Annotated[tuple[str, Port], BeforeValidator(_address)]
Point = tuple[float, float]
Polygon = Annotated[tuple[Point, ...], Field(min_length=3)]


class CameraSettings(Table):
    source: Annotated[str, Text, AfterValidator(_source)] = "demo"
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
    rotate: Literal[0, 90, 180, 270] = 0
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
    note: str = ""


class CalendarSettings(Table):
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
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
    keep_pictures_days: int = Field(default=400, ge=1)
    keep_tracks_days: int | None = Field(default=None, ge=1)


class WebSettings(Table):
    title: str = "leave a trace"
    host: str = "127.0.0.1"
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
    pins: dict[dt.date, Pin] = Field(default_factory=dict)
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
