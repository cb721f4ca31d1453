"""Values as people type them into a settings file. What could be misread is refused, with an example."""

import datetime as dt
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationInfo

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FROM_TO = r"\s*(?:[-\u2013\u2014]|to)\s*"


def host_name(typed: str) -> str:
    """The name or address in a URL or a Host header, as browsers send it."""
    name = urlsplit(typed.strip() if "://" in typed else f"//{typed.strip()}").hostname or ""
    if not re.fullmatch(r"[\w.:-]+", name):
        raise ValueError(f'{typed!r} is not a host name; write it in full, like "wall.example.org"')
    return name.rstrip(".").encode("idna").decode()


def parse_colour(text: Any) -> str:
    """A colour as curators type it, as `#rrggbb`."""
    from coloraide import Color  # slow to import, and most commands meet no colour

    if not isinstance(text, str):  # 255 would pass for #225555
        raise ValueError(f'{text!r} is not a colour; write it in quotes, like "#ff8800" or "rgb(255, 136, 0)"')
    typed = name if (name := text.replace(" ", "")).isalpha() else text.strip()  # "light blue"
    try:
        colour = Color(f"#{typed}" if re.fullmatch(r"[0-9a-fA-F]{3}|[0-9a-fA-F]{6}", typed) else typed)
    except ValueError:
        raise ValueError(f'{text!r} is not a colour; write it like "#ff8800", "orange" or "rgb(255, 136, 0)"') from None
    if colour.alpha() < 1:
        raise ValueError(f"{text!r} is transparent; give a solid colour")
    return colour.convert("srgb").to_string(hex=True)


def typed_path(typed: str) -> Path:
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (this one leaves a name such as ~clip.mp4 alone)


def beside_file(typed: Any, info: ValidationInfo) -> Path:
    if not isinstance(typed, str | Path) or not str(typed).strip():
        raise ValueError("give the name of a file or folder in quotes, or remove the line")
    if re.search(r"[\0-\x1f]", str(typed)):  # "clips\new" holds a line break
        raise ValueError("write a path with / instead of \\")
    return (info.context or Path()) / typed_path(str(typed).replace("\\", "/"))


def _time_of_day(typed: Any) -> dt.time:
    if isinstance(typed, dt.time):
        return typed
    match = re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)(?::00)?", str(typed).strip())
    if not match or not isinstance(typed, str):
        raise ValueError(f'{typed!r} is not a time of day; write it like "05:00"')
    return dt.time(int(match[1]), int(match[2]))


def _hours(typed: Any) -> Any:
    """One day's openings, each as its two times: from "08:00-12:00, 14:00-20:00", "closed", or the same in a list."""
    if isinstance(typed, list | tuple):
        if all(isinstance(each, list | tuple) for each in typed):
            return typed
        texts = [str(each) for each in typed]
        typed = (", " if any(re.search(FROM_TO, text) for text in texts) else "-").join(texts)
    if str(typed).strip().lower() == "closed":
        return ()
    openings = [re.split(FROM_TO, part.strip()) for part in re.split(r"[,;&]|\band\b", str(typed))]
    if any(len(times) != 2 for times in openings):
        examples = '"08:00-20:00", "08:00-12:00, 14:00-20:00" or "closed"'
        raise ValueError(f"{typed!r} is no opening time; write it like {examples}")
    return [["00:00" if time == "24:00" else time for time in times] for times in openings]


def _hours_text(openings: tuple[tuple[dt.time, dt.time], ...]) -> str:
    return ", ".join(f"{opens:%H:%M}-{closes:%H:%M}" for opens, closes in openings) or "closed"


def _weekday_or_date(typed: Any) -> str | dt.date:
    if (day := str(typed).strip().lower()) in WEEKDAYS:
        return day
    with suppress(ValueError):
        return dt.date.fromisoformat(_date(day))
    raise ValueError("this is no day; write a weekday such as monday, or a date such as 2030-12-24")


def _each_day_once(table: Any) -> Any:
    if isinstance(table, dict) and len({str(day).strip().lower() for day in table}) < len(table):
        raise ValueError("a day appears twice, in different letter case")
    return table


def _ping_address(typed: str) -> str:
    """The message leaves out what was typed, which may hold a secret."""
    with suppress(ValueError):
        if (parts := urlsplit(typed.strip())).scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return typed.strip()
    raise ValueError('this is no web address; write it like "https://monitor.example.org/ping/wall"')


@cache
def _zone(name: str) -> str:
    known, typed = {zone.lower(): zone for zone in available_timezones()}, "_".join(name.lower().split())
    if typed not in known:
        raise ValueError(f'{name!r} is not a time zone; write it like "Europe/Berlin"')
    return known[typed]


def _address(typed: Any) -> Any:
    if isinstance(typed, list | tuple):
        return typed
    host, _, port = str(typed).strip().rpartition(":")
    if not host or "/" in host or not port.isdecimal():
        raise ValueError(f'{typed!r} is not an address; write it like "127.0.0.1:3333"')
    return host.strip("[]"), int(port)


def _listening_host(typed: str) -> str:
    """To a socket, an empty host means the whole network."""
    if not re.fullmatch(r"[\w.-]+|[\w%]*:[\w%.]*:[\w%.:]*", host := typed.strip().strip("[]")):
        raise ValueError(f'{typed!r} is no host; write "127.0.0.1" for this machine only, or "0.0.0.0" for the network')
    return host


def _web_address(typed: str) -> str:
    """It is shown to everyone, so it may hold no password."""
    if not re.fullmatch(r"https?://[^\s/?#@]+([/?#]\S*)?", address := typed.strip(), re.IGNORECASE):
        raise ValueError('this is no public web address; write it in full, like "https://wall.example.org"')
    host_name(address)
    return address


def _folder_address(address: str) -> str:
    if re.search(r"[?#]", address):
        raise ValueError('give the address of the pages with no ? or #, like "https://example.org/wall"')
    return address.removesuffix("/index.html").rstrip("/")


def _web_picture(path: Path) -> Path:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".svg", ".webp"):
        raise ValueError("give a PNG, JPEG, SVG or WebP picture")
    return path


def _in_each_language(typed: Any) -> Any:
    return typed if isinstance(typed, dict) else dict.fromkeys(get_args(Language), typed)


def _number(typed: Any) -> Any:
    return int(typed) if isinstance(typed, str) and typed.strip().isdecimal() else typed


def _days(typed: Any) -> Any:
    """What comes after these days is deleted, so 1.000 must not pass for 1."""
    if not str(typed).strip().isdecimal():
        raise ValueError("write a whole number of days with no point or comma, like 1000")
    return typed


def _date(typed: Any) -> Any:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(typed)):  # a number would pass for seconds since 1970
        raise ValueError("this is not a date; write it like 2030-05-04")
    return typed


AnyCase = BeforeValidator(lambda typed: typed.strip().lower() if isinstance(typed, str) else typed)
Text = Annotated[str, BeforeValidator(lambda typed: str(typed) if isinstance(typed, int) else typed)]
OneOrMore = BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed)
HostName = Annotated[str, AfterValidator(host_name)]
Colour = Annotated[str, BeforeValidator(parse_colour)]
SitePath = Annotated[Path, BeforeValidator(beside_file)]
TimeOfDay = Annotated[dt.time, BeforeValidator(_time_of_day)]
Hours = Annotated[tuple[tuple[TimeOfDay, TimeOfDay], ...], BeforeValidator(_hours), PlainSerializer(_hours_text)]
WeekdayOrDate = Annotated[str | dt.date, BeforeValidator(_weekday_or_date)]
OpeningHours = Annotated[dict[WeekdayOrDate, Hours], BeforeValidator(_each_day_once)]
PingAddress = Annotated[str, AfterValidator(_ping_address)]
Days = Annotated[int, Field(ge=1), BeforeValidator(_days)]
Port = Annotated[int, Field(ge=0, le=65535)]
Address = Annotated[tuple[str, Port], BeforeValidator(_address)]
Date = Annotated[dt.date, BeforeValidator(_date)]
TimeZone = Annotated[str, AfterValidator(_zone)]
ListeningHost = Annotated[str, AfterValidator(_listening_host)]
Turn = Annotated[Literal[0, 90, 180, 270], BeforeValidator(_number)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
FolderAddress = Annotated[WebAddress, AfterValidator(_folder_address)]  # without a slash at its end
WebPicture = Annotated[SitePath, AfterValidator(_web_picture)]
Language = Literal["en", "de", "fr"]
Prose = Annotated[dict[Annotated[Language, AnyCase], Text], BeforeValidator(_in_each_language)]  # or one text for all
