"""One day's SQLite store: its format, and reading it. `docs/data.md` describes both."""

import datetime as dt
import json
import math
import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

from installation.archive.contents import STEPS_PER_METRE, Contents
from installation.archive.overview import StateSpan
from installation.errors import Problem
from installation.model import DayStyle, Floats, Floor, Period, Verdict

FORMAT = 1
SCHEMA = f"""
    CREATE TABLE day (date TEXT NOT NULL, serial INTEGER NOT NULL, revision INTEGER NOT NULL DEFAULT 0,
        floor TEXT, highest_id INTEGER NOT NULL DEFAULT 0, last_time REAL, expired INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE styles (since REAL, background TEXT, ink TEXT, highlight TEXT, width REAL, fade REAL);
    CREATE TABLE blocks (kind INTEGER NOT NULL, points BLOB NOT NULL);
    CREATE INDEX blocks_by_kind ON blocks (kind);
    CREATE TABLE arrivals (track INTEGER PRIMARY KEY, t REAL NOT NULL);
    CREATE TABLE verdicts (track INTEGER PRIMARY KEY, drawn INTEGER NOT NULL, verdict TEXT NOT NULL);
    CREATE INDEX drawn_verdicts ON verdicts (track) WHERE drawn;
    CREATE TABLE periods (period TEXT NOT NULL);
    CREATE TABLE coordinates (track INTEGER PRIMARY KEY, number INTEGER NOT NULL);
    CREATE TABLE states (t_start REAL NOT NULL, t_end REAL NOT NULL, state TEXT NOT NULL);
    PRAGMA user_version = {FORMAT};
"""
BUSY_SECONDS = 1.0
BLOB = "CAST(ifnull(points, '') AS BLOB)"  # bytes, whatever damage has made of them
# How SQLite and its Python module report damage for which they have no code of its own.
GARBLED = re.compile(r"no such (table|column|index)|unsupported file format|Could not decode|.* has no column")

T = TypeVar("T")


class Block(IntEnum):
    MERGED = 0
    RECENT = 1  # the settled points of one commit, until enough have gathered to merge
    UNSETTLED = 2  # replaced by each commit; they count once the wall has stopped


class Unreadable(Problem):
    """A store that cannot be used just now, or not by this version."""


class Damaged(Unreadable):
    pass


class Garbled(Exception):
    """Stored bytes that make no sense."""


@dataclass(frozen=True)
class Heading:
    """What a store says about itself."""

    style: DayStyle  # the last one shown
    floor: Floor | None
    serial: int  # the number of days that the wall had run before this one
    revision: int  # rises whenever a picture of the day could change
    highest_id: int
    last_time: float | None  # of any point
    expired: bool  # retention has removed the tracks


def pack(points: Floats) -> bytes:
    """Differences between rows compress well. A time goes as its 64 bits, so it comes back exactly."""
    whole = np.empty((4, len(points)), "<i8")
    whole[0] = points[:, 0]
    whole[1] = points[:, 1].view(np.int64)
    whole[2:] = (points[:, 2:].T * STEPS_PER_METRE).round()
    return zlib.compress(np.diff(whole, prepend=0).tobytes(), level=1)  # the default takes five times as long for 4%


def unpack(block: bytes) -> Floats:
    try:
        whole = np.frombuffer(zlib.decompress(block), "<i8").reshape(4, -1).cumsum(axis=1)
    except zlib.error as error:
        raise Garbled(error) from None
    return np.column_stack([whole[0], whole[1].view(np.float64), whole[2:].T / STEPS_PER_METRE])


def as_json(value: object) -> str:
    """Any of the model's frozen types, field by field, so that a new field needs no new column."""

    def plain(part: Any) -> object:
        return part.item() if isinstance(part, np.generic) else str(part) if isinstance(part, dt.date) else vars(part)

    return json.dumps(value, separators=(",", ":"), default=plain)


def log_of(path: Path) -> Path:
    """The write-ahead log. It exists while the wall writes to the store, and after a crash."""
    return path.with_name(f"{path.name}-wal")


def files_of(path: Path) -> tuple[Path, Path, Path]:
    """The store, its log, and the log's index."""
    return path, log_of(path), path.with_name(f"{path.name}-shm")


def remove(path: Path) -> None:
    for file in files_of(path):
        file.unlink(missing_ok=True)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Tell damage, which lasts, from trouble with the disk or a lock, which passes. Anything else is neither."""
    try:
        yield
    except (sqlite3.Error, Garbled) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        garbled = isinstance(error, Garbled) or GARBLED.match(str(error))
        if garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(f"{path} is damaged ({error}). Restore it from a backup.") from error
        raise Unreadable(f"Cannot use {path}: {error}. Check the disk and the folder's permissions.") from error


@contextmanager
def reading(path: Path) -> Iterator["Store | None"]:
    """The store as of one moment, whatever the wall writes meanwhile; None if there is none yet."""
    if not os.path.isfile(path):  # noqa: PTH113 (this one never raises)
        yield None
        return
    address = f"{path.absolute().as_uri()}?mode=ro"
    with naming_faults(path), closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as connection:
        connection.execute("BEGIN")
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise Unreadable(f"{path} was written by a newer version of leave-a-trace. Upgrade to use it.")
        yield Store(connection) if version else None


class Store:
    """Queries on an open store.

    SQLite gives up the GIL for every row, and beside the wall's busy threads winning it back is slow. So tables
    travel as one JSON value, and points in a few large blocks.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def heading(self) -> Heading:
        period = self.periods()[-1]
        rows = self._rows("SELECT serial, revision, highest_id, last_time, expired FROM day")
        return Heading(period.style, period.floor, *_parsed(tuple[tuple[int, int, int, float | None, bool]], rows)[0])

    def periods(self) -> tuple[Period, ...]:
        if self._has("periods"):
            periods = _parsed(tuple[Period, ...], self._json_list("SELECT group_concat(period) FROM periods"))
        else:
            periods = self._periods_of_version_1()
        if not periods:
            raise Garbled("it has no colours")
        return periods

    def points(self, *kinds: Block) -> Floats:
        query = f"SELECT {BLOB} FROM blocks WHERE kind IN ({','.join(map(str, kinds))}) ORDER BY rowid"
        return np.concatenate([np.empty((0, 4)), *(unpack(block) for (block,) in self._rows(query))])

    def arrivals(self) -> dict[int, float]:
        """When each track began, also those that have no settled point yet."""
        tails = self.points(Block.UNSETTLED)[::-1]
        settled = self._json_list("SELECT group_concat(printf('[%d,%!.17g]', track, t)) FROM arrivals")
        return {int(id): t for id, t in tails[:, :2].tolist()} | dict(_parsed(list[tuple[int, float]], settled))

    def verdicts(self, only_drawn: bool = False) -> dict[int, Verdict]:
        stored = self._json_list("SELECT group_concat(verdict) FROM verdicts" + " WHERE drawn" * only_drawn)
        return {verdict.track_id: verdict for verdict in _parsed(list[Verdict], stored)}

    def coordinates(self) -> dict[int, int]:
        query = "SELECT group_concat(printf('[%d,%d]', track, number)) FROM coordinates"
        return dict(_parsed(list[tuple[int, int]], self._json_list(query))) if self._has("coordinates") else {}

    def states(self) -> tuple[StateSpan, ...]:
        return _parsed(tuple[StateSpan, ...], self._rows("SELECT * FROM states")) if self._has("states") else ()

    def contents(self) -> Contents:
        points, tails = self.points(Block.MERGED, Block.RECENT), self.points(Block.UNSETTLED)
        return replace(self._outline(), points=[points], tails=tails, verdicts=self.verdicts(), states=self.states())

    def check(self) -> None:
        """Raise if SQLite finds its own structure damaged. Reading the contents checks the rest."""
        ((finding,),) = self._rows("PRAGMA quick_check(1)")
        if finding != "ok":
            raise Garbled(finding.splitlines()[-1])

    def remains(self, path: Path) -> Contents:
        """Whatever can still be read of a damaged store."""
        contents = self._outline()
        with suppress(Damaged), naming_faults(path):
            contents.verdicts = self.verdicts()
        with suppress(Damaged), naming_faults(path):
            contents.states = self.states()
        for (row,) in self._rows("SELECT rowid FROM blocks INDEXED BY blocks_by_kind"):
            with suppress(Damaged), naming_faults(path):
                blocks = self._rows(f"SELECT {BLOB} FROM blocks WHERE rowid = {row}")
                contents.points += [unpack(block) for (block,) in blocks]
        return contents

    def _outline(self) -> Contents:
        """All but the points, the verdicts and the states."""
        heading = self.heading()
        return Contents(
            self.periods(),
            coordinates=self.coordinates(),
            highest_id=heading.highest_id,
            serial=heading.serial,
            revision=heading.revision,
            expired=heading.expired,
        )

    def _periods_of_version_1(self) -> tuple[Period, ...]:
        """It kept one floor for the whole day, and no time for a style that a start began with."""
        periods, since = [], -math.inf
        query = (
            "SELECT floor, since, date, background, ink, highlight, width, fade FROM day, styles ORDER BY styles.rowid"
        )
        row_type = tuple[str | None, float | None, dt.date, str, str, str, float, float]
        for floor, changed, *style in _parsed(list[row_type], self._rows(query)):
            since = since if changed is None else changed
            periods.append(Period(since, DayStyle(*style), _parsed(Floor, floor) if floor else None))  # type: ignore[arg-type]
        return tuple(periods)

    def _has(self, table: str) -> bool:
        """Version 1 made fewer tables."""
        return bool(self._rows(f"SELECT 1 FROM sqlite_master WHERE name = '{table}'"))

    def _json_list(self, query: str) -> str:
        return f"[{self._rows(query)[0][0] or ''}]"

    def _rows(self, query: str) -> list[Any]:
        try:
            return self.connection.execute(query).fetchall()
        except UnicodeDecodeError as error:  # SQLite's complaint quotes the damage
            raise Garbled("its list of tables is unreadable") from error


def _parsed(kind: type[T], stored: str | list[Any]) -> T:
    """JSON text, or rows, as a `kind`."""
    adapter = _adapter(kind)  # type: ignore[arg-type]
    try:
        return adapter.validate_json(stored) if isinstance(stored, str) else adapter.validate_python(stored)
    except ValidationError:
        raise Garbled("a value in it makes no sense") from None


@cache
def _adapter(kind: type[T]) -> TypeAdapter[T]:
    return TypeAdapter(kind)
