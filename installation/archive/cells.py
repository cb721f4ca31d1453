"""Ids, times and positions as people and spreadsheets spell them. A ValueError says what is wrong with one."""

import datetime as dt
import math
import re

from installation.archive.points import LARGEST

ID, TIME, X, Y = range(4)

_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other} '\u2019\u00a0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_THOUSAND_OR_FRACTION = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_STOPWATCH = re.compile(r"(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)[T ]+(\d\d?)(:.*)")
_DAY_FIRST = re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})")  # with slashes, nobody can tell the day from the month
_MONTH_BY_NAME = re.compile(r"^(\d\d?)[- ]([A-Z]{3})[A-Z]*[- ](\d{4})")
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
        number = _time(text, zone) if column == TIME and ":" in text else _number(text, mark, column == ID) * scale
        if not math.isfinite(number):
            raise ValueError("is not a number")
        if abs(number) > LARGEST[column]:
            raise ValueError(_TOO_LARGE[column])
        if column == ID and not number.is_integer():
            raise ValueError(_NOT_AN_ID)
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
    if other in text and not whole and _THOUSAND_OR_FRACTION.fullmatch(text):
        raise ValueError(f"could be thousands or a fraction, as the file's decimal mark is '{mark}'; use one mark")
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^-+\d{mark}]", "", text)
    try:
        return float(text.replace(",", ".").replace("_", "?"))
    except ValueError:
        raise ValueError(_NOT_AN_ID if whole else "is not a number") from None


def _time(text: str, zone: dt.tzinfo | None) -> float:
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        if watch := _STOPWATCH.fullmatch(text):
            return int(watch[1]) * 3600 + int(watch[2]) * 60 + float(watch[3].replace(",", "."))
        moment = _loosely_iso(text)
    if not 1970 <= moment.year < 2900:
        raise ValueError("is out of range; give a time from 1970 to 2899")
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def _loosely_iso(text: str) -> dt.datetime:
    try:
        text = _MONTH_BY_NAME.sub(lambda date: f"{date[1]}.{_MONTHS.index(date[2]) + 1}.{date[3]}", text.upper())
        parts = _YEAR_FIRST.fullmatch(_DAY_FIRST.sub(r"\3-\2-\1", text).replace(" UTC", "Z"))
        return dt.datetime.fromisoformat("{}-{:0>2}-{:0>2}T{:0>2}{}".format(*parts.groups()) if parts else "")
    except ValueError:
        raise ValueError("is not a time; give seconds, or put the year first as in 2027-01-04T10:00:00") from None
