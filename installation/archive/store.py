"""One day's SQLite store: its format, and reading it. `docs/data.md` describes both."""

import datetime as dt
import json
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np

from installation.errors import Problem
from installation.formats.points import tracks_of
from installation.model import Day, DayStyle, Drawing, Floats, Floor, Verdict

FORMAT = 1
SCHEMA = (
    """CREATE TABLE day (date TEXT NOT NULL, serial INTEGER NOT NULL, revision INTEGER NOT NULL DEFAULT 0,
        floor TEXT, highest_id INTEGER NOT NULL DEFAULT 0, last_time REAL, expired INTEGER NOT NULL DEFAULT 0)""",
    "CREATE TABLE styles (since REAL, background TEXT, ink TEXT, highlight TEXT, width REAL, fade REAL)",
    "CREATE TABLE blocks (kind INTEGER NOT NULL, points BLOB NOT NULL)",
    "CREATE INDEX blocks_by_kind ON blocks (kind)",
    "CREATE TABLE arrivals (track INTEGER PRIMARY KEY, t REAL NOT NULL)",
    "CREATE TABLE verdicts (track INTEGER PRIMARY KEY, drawn INTEGER NOT NULL, verdict TEXT NOT NULL)",
    "CREATE INDEX drawn_verdicts ON verdicts (track) WHERE drawn",
    f"PRAGMA user_version = {FORMAT}",
)
STEPS_PER_METRE = 10_000
BUSY_SECONDS = 1.0


class Block(IntEnum):
    MERGED = 0
    RECENT = 1  # the settled points of one commit, until enough have gathered to merge
    UNSETTLED = 2  # replaced by each commit; they count once the wall has stopped


class Unreadable(Problem):
    """A store that cannot be read just now, or not by this version."""


class Damaged(Unreadable):
    pass


class Newer(Unreadable):
    pass


@dataclass(frozen=True)
class Heading:
    """What a store says about itself."""

    style: DayStyle  # the last one shown
    floor: Floor | None
    serial: int  # the number of days that the wall had run before this one
    revision: int  # rises with every change
    highest_id: int
    last_time: float | None  # of any point
    expired: bool  # retention has removed the tracks


def pack(points: Floats) -> bytes:
    """Differences between rows compress well. A time goes as its 64 bits, so it comes back exactly."""
    whole = np.empty((4, len(points)), "<i8")
    whole[0] = points[:, 0]
    whole[1] = points[:, 1].view(np.int64)
    whole[2:] = (points[:, 2:].T * STEPS_PER_METRE).round()
    return zlib.compress(np.diff(whole, prepend=0).tobytes())


def unpack(block: bytes) -> Floats:
    whole = np.frombuffer(zlib.decompress(block), "<i8").reshape(4, -1).cumsum(axis=1)
    return np.column_stack([whole[0], whole[1].view(np.float64), whole[2:].T / STEPS_PER_METRE])


def verdict_text(verdict: Verdict) -> str:
    fields = {**vars(verdict), "drawings": [vars(drawing) for drawing in verdict.drawings]}
    return json.dumps(fields, separators=(",", ":"), default=lambda number: number.item())  # NumPy's own numbers


def is_open(path: Path) -> bool:
    """Whether the wall is writing to the store, or was when it crashed."""
    return path.with_name(f"{path.name}-wal").exists()


def check_format(connection: sqlite3.Connection, path: Path) -> int:
    """The store's format; 0 while it is still being created."""
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise Newer(f"{path} was written by a newer version of leave-a-trace. Upgrade to read it.")
    return version


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Tell damage, which lasts, from trouble with the disk or a lock, which passes."""
    try:
        yield
    except (sqlite3.Error, zlib.error, ValueError, TypeError, KeyError) as error:
        lasting = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in lasting:
            raise Damaged(f"{path} is damaged ({error}). Restore it from a backup.") from error
        raise Unreadable(f"Cannot use {path}: {error}. Check the disk and the folder's permissions.") from error


@contextmanager
def reading(path: Path) -> Iterator["Store | None"]:
    """The store as of one moment, whatever the wall writes meanwhile; None if there is none yet."""
    if not os.path.isfile(path):  # noqa: PTH113 (this one never raises)
        yield None
        return
    address = f"{path.absolute().as_uri()}?mode=ro"
    with naming_faults(path), closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as connection:
        connection.execute("BEGIN")
        yield Store(connection) if check_format(connection, path) else None


class Store:
    """Queries on an open store.

    SQLite gives up the GIL for every row, and beside the wall's busy threads winning it back is slow. So tables
    travel as one JSON value, and points in a few large blocks.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def heading(self) -> Heading:
        date, floor, serial, revision, highest_id, last_time, expired, *style = self.connection.execute(
            """SELECT date, floor, serial, revision, highest_id, last_time, expired, background, ink, highlight,
            width, fade FROM day, styles WHERE styles.rowid = (SELECT max(rowid) FROM styles)"""
        ).fetchone()
        if floor:
            floor = Floor(**{name: tuple(map(tuple, rows)) for name, rows in json.loads(floor).items()})  # type: ignore[arg-type]
        shown = DayStyle(dt.date.fromisoformat(date), *style)
        return Heading(shown, floor, serial, revision, highest_id, last_time, bool(expired))

    def points(self, *kinds: Block) -> Floats:
        query = f"SELECT points FROM blocks WHERE kind IN ({','.join('?' * len(kinds))}) ORDER BY rowid"
        return np.concatenate([np.empty((0, 4)), *(unpack(row[0]) for row in self.connection.execute(query, kinds))])

    def arrivals(self) -> dict[int, float]:
        """When each track began."""
        query = "SELECT json_group_array(track), json_group_array(t) FROM arrivals"
        return dict(zip(*map(json.loads, self.connection.execute(query).fetchone()), strict=True))

    def verdicts(self, only_drawn: bool = False) -> dict[int, Verdict]:
        query = "SELECT group_concat(verdict) FROM verdicts" + " WHERE drawn" * only_drawn
        verdicts = {}
        for fields in json.loads(f"[{self.connection.execute(query).fetchone()[0] or ''}]"):
            fields["drawings"] = tuple(Drawing(**drawing) for drawing in fields["drawings"])
            verdicts[fields["track_id"]] = Verdict(**fields)
        return verdicts

    def day(self, without_tails: Collection[int] = ()) -> Day:
        heading, tails = self.heading(), self.points(Block.UNSETTLED)
        tails = tails[~np.isin(tails[:, 0], list(without_tails))]
        tracks = tracks_of(np.concatenate([self.points(Block.MERGED, Block.RECENT), tails]))
        return Day(heading.style, heading.floor or Floor.around(tracks), tracks, self.verdicts())

    def check(self) -> None:
        """Raise if any part is damaged. SQLite checks its own structure, and zlib the points."""
        self.heading(), self.verdicts(), self.points(*Block)
        (finding,) = self.connection.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise ValueError(finding.splitlines()[-1])
