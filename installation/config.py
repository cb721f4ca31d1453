"""The site file: everything that is particular to one place. Every key is optional."""

import datetime as dt
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from installation import tomlfile
from installation.model import HighlightMode
from installation.tomlfile import Table
from installation.values import (
    WEEKDAYS,
    Address,
    AnyCase,
    Colour,
    Date,
    Days,
    FolderAddress,
    HostName,
    Language,
    ListeningHost,
    OneOrMore,
    OpeningHours,
    PingAddress,
    Port,
    Prose,
    SitePath,
    Text,
    TimeOfDay,
    TimeZone,
    Turn,
    WebAddress,
    WebPicture,
    beside_file,
)

ONLY_CAMERA = "camera"  # the name of one that is written as [camera]
MOST_CAMERAS = 16
WEBCAM = r"\d+|/dev/video\d+|/dev/v4l/by-\w+/[^/]+"


def names_a_file(source: str) -> bool:
    """Whether a camera source is a path, rather than the demo, a Basler camera, a webcam or a stream."""
    return not re.fullmatch(rf"(demo|basler)(:.*)?|{WEBCAM}|\w+://.*", source, re.IGNORECASE)


def names_a_tracker(source: str) -> bool:
    """Whether a source is another system's tracker, which sends people's places from 0 to 1 and no pictures."""
    return source.lower().startswith(("tuio://", "augmenta://"))


def names_the_demo(source: str) -> bool:
    return source.lower().partition(":")[0] == "demo"


def reachable(host: str) -> str:
    """The address at which this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def _source(source: str, info: ValidationInfo) -> str:
    if not (source := source.strip()):
        raise ValueError('it is empty; write for example "basler", "demo" or the name of a video')
    return str(beside_file(source, info)) if names_a_file(source) else source


def _camera_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,39}", name := name.strip()):
        raise ValueError('give a name of up to 40 letters, digits, spaces and hyphens, like "west door"')
    return name


Width = Annotated[float, Field(ge=1, le=120)]  # of a line, in pixels at 4K
Fade = Annotated[float, Field(ge=0.01, le=10)]  # how long ink lasts, as a multiple of the usual
Point = tuple[float, float]
Polygon = Annotated[tuple[Point, ...], Field(min_length=3)]


class CameraSettings(Table):
    source: Annotated[Text, AfterValidator(_source)] = "demo"
    fps: float | None = Field(default=None, gt=0, le=1000)
    loop: bool = False  # a video or a folder of frames starts again when it ends, on the wall
    empty_floor: SitePath | None = None
    position: tuple[float, float, Annotated[float, Field(gt=2)]] | None = None
    lens: SitePath | None = None
    masks: tuple[Polygon, ...] = ()  # in pixels
    detector: Annotated[Literal["network", "blobs"], AnyCase] = "network"
    pixel_format: str | None = None
    exposure_ms: float | None = Field(default=None, gt=0)
    gain: float | None = Field(default=None, ge=0)
    packet_size: int | None = Field(default=None, gt=0)
    packet_delay: int | None = Field(default=None, ge=0)
    pfs: SitePath | None = None


class FloorMarks(Table):
    """Marks on the floor, each in one camera's pixels and in the site's metres."""

    image_points: tuple[Point, ...] = ()
    floor_points: tuple[Point, ...] = ()

    @model_validator(mode="after")
    def _points_pair_up(self) -> Self:
        pixels, metres = len(self.image_points), len(self.floor_points)
        if pixels != metres or 0 < pixels < 4:
            raise ValueError(f"give four or more image_points and as many floor_points, not {pixels} and {metres}")
        return self


class FloorSettings(FloorMarks):
    area: Polygon | None = None


class NamedCamera(FloorMarks, CameraSettings):
    """An entry of [[cameras]]."""

    name: Annotated[Text, AfterValidator(_camera_name)]


class DisplaySettings(Table):
    highlight: Annotated[HighlightMode, AnyCase] = "drawings"
    monday_width: Width = 4
    sunday_width: Width = 48
    fade: Fade = 1
    highlight_fade: Fade | None = None  # None follows `fade`
    tips: bool = True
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
    """What is fixed for one date: any of its colours, its line width and its fade."""

    ink: Colour | None = None
    background: Colour | None = None
    highlight: Colour | None = None
    width: Width | None = None
    fade: Fade | None = None
    note: Text = ""


class CalendarSettings(Table):
    timezone: TimeZone | None = None
    reset: TimeOfDay = dt.time(5)
    seed: int = Field(default=0, ge=0)
    palettes: SitePath | None = None

    @property
    def zone(self) -> ZoneInfo:
        from tzlocal import get_localzone

        return ZoneInfo(self.timezone) if self.timezone else get_localzone()


class ArchiveSettings(Table):
    folder: SitePath = Field(default=Path("archive"), validate_default=True)
    backup: SitePath | None = None
    still_minutes: float = Field(default=15, ge=1)
    keep_pictures_days: Days = 400
    keep_tracks_days: Days | None = None
    expire_copies: bool = False  # the two limits reach the backup, and stores that were set aside


class WebSettings(Table):
    title: Text = "leave a trace"
    host: ListeningHost = "127.0.0.1"
    port: Port = 8400
    names: Annotated[tuple[HostName, ...], OneOrMore] = ()
    secret_file: SitePath = Field(default=Path("secret.txt"), validate_default=True)
    public_url: FolderAddress | None = None
    publish_folder: SitePath | None = None
    downloads: bool = False
    approval: bool = False
    language: Annotated[Language, AnyCase] = "en"
    place: Text = ""
    logo: WebPicture | None = None
    about: Prose = Field(default_factory=dict)
    imprint: Prose = Field(default_factory=dict)
    privacy_url: WebAddress | None = None


class OutputSettings(Table):
    tuio: Address | None = None
    augmenta: Address | None = None
    drawings: Address | None = None


class AlertSettings(Table):
    """These addresses hold secrets, so nothing may print them."""

    heartbeat: PingAddress | None = Field(default=None, repr=False)
    notify: Annotated[tuple[str, ...], OneOrMore] = Field(default=(), repr=False)


class Site(Table):
    camera: CameraSettings = Field(default_factory=CameraSettings)
    cameras: Annotated[tuple[NamedCamera, ...], Field(max_length=MOST_CAMERAS)] = ()
    floor: FloorSettings = Field(default_factory=FloorSettings)
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    drawings: DrawingSettings = Field(default_factory=DrawingSettings)
    calendar: CalendarSettings = Field(default_factory=CalendarSettings)
    pins: dict[Date, Pin] = Field(default_factory=dict)
    hours: OpeningHours = Field(default_factory=dict, examples=[*WEEKDAYS])  # a day that is not named never closes
    archive: ArchiveSettings = Field(default_factory=ArchiveSettings)
    web: WebSettings = Field(default_factory=WebSettings)
    outputs: OutputSettings = Field(default_factory=OutputSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)

    @model_validator(mode="before")
    @classmethod
    def _default_paths_lie_beside_the_file(cls, site: Any) -> Any:
        named = {key.lower() for key in site}
        return {**{table: {} for table in ("archive", "web") if table not in named}, **site}

    @model_validator(mode="after")
    def _cameras_are_written_one_way(self) -> Self:
        if self.cameras and (self.camera != CameraSettings() or self.floor.image_points):
            raise ValueError("with [[cameras]], the keys of [camera] and the points of [floor] go in a camera's entry")
        names = [camera.name.casefold() for camera in self.cameras]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"cameras: two are named '{twice[0]}'; give each a name of its own")
        if self.floor.area and not any(
            camera.image_points or names_a_tracker(camera.source) or names_the_demo(camera.source)
            for camera in self.all_cameras
        ):
            raise ValueError("floor: area is in metres, so it needs image_points and floor_points")
        return self

    @property
    def all_cameras(self) -> tuple[NamedCamera, ...]:
        """One or more, whether the file has [[cameras]], or [camera] with its points in [floor]."""
        keys = {**dict(self.camera), "image_points": self.floor.image_points, "floor_points": self.floor.floor_points}
        return self.cameras or (NamedCamera.model_construct(name=ONLY_CAMERA, **keys),)

    def with_cameras(self, cameras: Iterable[NamedCamera], area: Polygon | None) -> Self:
        floor = FloorSettings(area=area)
        return self.model_copy(update={"camera": CameraSettings(), "cameras": tuple(cameras), "floor": floor})


def load_site(path: Path | None) -> Site:
    """The site in the file at `path`, or the defaults without one."""
    if path is None:
        return Site()
    return tomlfile.read(Site, path)
