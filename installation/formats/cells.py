"""Ids, times and positions as people and spreadsheets spell them. A ValueError says what is wrong with one."""

import datetime as dt
import math
import re

from installation.formats.points import LARGEST

ID, TIME, X, Y = range(4)
LOST = {"nan", "-nan", "na", "n/a", "#n/a"}  # how trackers, R and spreadsheets mark a position that they lack

_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other} '\u2019\u00a0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
THOUSAND_OR_FRACTION = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
STOPWATCH = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_MOMENT = re.compile(r"(\w+)([-/. ]+)(\w+)[-/., ]+(\d+)[T, ]+(\d\d?)(:[\d:.,]+) ?([AP]M)?(.*)")
SHORTENED_IDS = 1e10  # from here on, a spreadsheet may have shortened an id to its first digits
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d{1,5})?E\+1\d")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_NOT_AN_ID = "is not a whole number; give each track a number of its own"
_TOO_LARGE = (
    "is too large for an id",
    "is too large for a time; times are in seconds, unless the header says (ms)",
    "is too large for a position; positions are in metres",
    "is too large for a position; positions are in metres",
)


def value(text: str, column: int, mark: str, zone: dt.tzinfo | None, scale: float = 1.0) -> float:
    """The cell's value in seconds or metres. `mark` is the file's decimal mark, and `zone` that of local times."""
    text = text.strip()
    if not text:
        raise ValueError("the value is missing; fill it in or delete the row")
    try:
        number = clock_time(text, zone) if column == TIME and ":" in text else _number(text, mark, column == ID) * scale
        if not math.isfinite(number):
            raise ValueError("is not a number")
        if abs(number) > LARGEST[column]:
            raise ValueError(_TOO_LARGE[column])
        if column == ID and not number.is_integer():
            raise ValueError(_NOT_AN_ID)
        if column == ID and _ROUNDED_ID.fullmatch(text):
            raise ValueError("has lost its last digits; save the ids in full")
    except ValueError as error:
        raise ValueError(f"{text[:40]!r} {error}") from None
    return number


def _number(text: str, mark: str, whole: bool) -> float:
    other = "," if mark == "." else "."
    if other not in text and "_" not in text:  # Python alone reads 1_0 as ten
        try:
            return float(text.replace(",", "."))
        except ValueError:
            pass
    text = text.replace("\u2212", "-").removeprefix("'")  # a typeset minus, and a spreadsheet's sign for text
    if other in text and not whole and THOUSAND_OR_FRACTION.fullmatch(text):
        raise ValueError(f"could be thousands or a fraction, as the file's decimal mark is '{mark}'; use one mark")
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^-+\d{mark}]", "", text)
    try:
        return float(text.replace(",", ".").replace("_", "?"))
    except ValueError:
        raise ValueError(_NOT_AN_ID if whole else "is not a number") from None


def clock_time(text: str, zone: dt.tzinfo | None) -> float:
    if ":" not in text:
        raise ValueError("has no time of day")
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        if watch := STOPWATCH.fullmatch(text):
            return int(watch[1]) * 3600 + int(watch[2]) * 60 + float(watch[3].replace(",", "."))
        moment = _as_people_spell_it(text)
    if not 1970 <= moment.year < 2900:
        raise ValueError("is out of range; give a time from 1970 to 2899")
    moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    if (seconds := moment.timestamp()) != moment.replace(fold=1).timestamp():
        raise ValueError("comes twice or never, as the clocks change; add its offset, such as +01:00")
    return seconds


def _as_people_spell_it(text: str) -> dt.datetime:
    try:
        if parts := _MOMENT.fullmatch(" ".join(text.upper().split())):
            first, separator, second, third, hour, rest, half, zone = parts.groups()
            year, month, day = _date(first, second, third, separator)
            hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
            return dt.datetime.fromisoformat(f"{year}-{month:02}-{day:02}T{hours:02}{rest}{zone.replace('UTC', 'Z')}")
    except ValueError:
        pass
    raise ValueError("is not a time, or not a clear one; give seconds, or put the year first as in 2027-01-04T10:00:00")


def _date(first: str, second: str, third: str, separator: str) -> tuple[int, int, int]:
    if first[:3] in _MONTHS:
        return int(third), _MONTHS.index(first[:3]) + 1, int(second)
    one, other = int(first), _MONTHS.index(second[:3]) + 1 if second.isalpha() else int(second)
    if len(first) == 4:
        return one, other, int(third)
    if second.isalpha() or "." in separator or one > 12 or one == other:
        return int(third), other, one
    if other > 12:
        return int(third), one, other
    raise ValueError  # 01/02 is in January in some countries, and in February in others
