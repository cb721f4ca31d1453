"""Writing a day's store: whole and at once, and then adding to it one transaction at a time."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from installation.archive import store
from installation.archive.contents import Contents
from installation.archive.store import Block
from installation.files import replacing
from installation.formats.points import in_order
from installation.model import Floats, Period

BLOCKS_PER_MERGE = 150  # about a minute of walking
POINTS_PER_BLOCK = 4096  # in a store that is written whole: damage to one block costs no more than these
LOG_PAGES = 100  # keeps the write-ahead log at 400 kB, where SQLite's default would outweigh the day
# Starting or ending the log changes a few bytes of the header. A journal left by a kill would lock readers out.
NO_JOURNAL_FILE = "PRAGMA journal_mode = MEMORY"


def write_whole(path: Path, contents: Contents) -> None:
    """Put a new store in the place of any old one. Nothing that `contents` lacks stays in it, even in free pages."""
    with replacing(path) as draft:
        with store.naming_faults(path), closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.executescript(f"{NO_JOURNAL_FILE}; BEGIN; {store.SCHEMA}")
            connection.execute("INSERT INTO day (date, serial) VALUES (?, 0)", [contents.style.date.isoformat()])
            _set_periods(connection, contents.periods)
            _add(connection, contents, Block.MERGED)
            connection.commit()  # it is on the disk before the old store loses its log
        for stale in store.files_of(path)[1:]:
            stale.unlink(missing_ok=True)


class Writer:
    """The only connection that adds to a store, which `write_whole` has made. Errors come as `store.Unreadable`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._periods: tuple[Period, ...] = ()
        with store.naming_faults(path):
            self._connection = sqlite3.connect(path, timeout=store.BUSY_SECONDS, isolation_level=None)
            try:
                self._connection.executescript(
                    f"""{NO_JOURNAL_FILE}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                    PRAGMA wal_autocheckpoint = {LOG_PAGES}; PRAGMA journal_size_limit = {LOG_PAGES * 4096 * 2};
                    SELECT count() FROM day"""
                )
            except BaseException:
                self._connection.close()
                raise

    def add(self, news: Contents, finished: bool = False) -> None:
        connection = self._connection
        with store.naming_faults(self._path), connection:
            connection.execute("BEGIN IMMEDIATE")
            if news.periods != self._periods:
                _set_periods(connection, news.periods)
            _add(connection, news, Block.RECENT)
            (recent,) = connection.execute("SELECT count() FROM blocks WHERE kind = ?", [Block.RECENT]).fetchone()
            if finished:
                _merge(connection, Block.RECENT, Block.UNSETTLED)
            elif recent >= BLOCKS_PER_MERGE:
                _merge(connection, Block.RECENT)
        self._periods = news.periods

    def seal(self) -> None:
        """Leave one plain file, which can be copied by itself and read from a full or read-only disk."""
        with suppress(sqlite3.Error):  # a reader is in the way, and the store is as good with its log
            self._connection.executescript(f"PRAGMA busy_timeout = 100; {NO_JOURNAL_FILE}")
        self.close()

    def close(self) -> None:
        self._connection.close()


def _add(connection: sqlite3.Connection, news: Contents, kind: Block) -> None:
    connection.execute("DELETE FROM blocks WHERE kind = ?", [Block.UNSETTLED])
    _add_points(connection, kind, news.settled_points())
    _add_points(connection, Block.UNSETTLED, news.tails)
    verdicts = [(int(id), verdict.drawn, store.as_json(verdict)) for id, verdict in news.verdicts.items()]
    _insert(connection, "REPLACE INTO verdicts", verdicts)
    _insert(connection, "INSERT OR IGNORE INTO coordinates", [row for row in news.coordinates.items() if row[1]])
    connection.execute("DELETE FROM states")
    _insert(connection, "INSERT INTO states", news.states)
    connection.execute(
        """UPDATE day SET serial = :serial, revision = :revision, expired = :expired, highest_id = :highest_id,
        last_time = coalesce(max(last_time, :t), :t, last_time)""",
        {**vars(news), "t": news.last_time()},
    )


def _set_periods(connection: sqlite3.Connection, periods: tuple[Period, ...]) -> None:
    """`periods` is what the wall reads. `styles` and the day's `floor` give the main part of it in plain columns."""
    connection.execute("DELETE FROM periods")
    connection.execute("DELETE FROM styles")
    for period in periods:
        style = period.style
        row = period.since, style.background, style.ink, style.highlight, float(style.width), float(style.fade)
        connection.execute("INSERT INTO periods VALUES (?)", [store.as_json(period)])
        connection.execute("INSERT INTO styles VALUES (?, ?, ?, ?, ?, ?)", row)
    floor = periods[-1].floor
    connection.execute(
        "UPDATE day SET floor = ?", [floor and store.as_json({"outline": floor.outline, "axes": floor.axes})]
    )


def _add_points(connection: sqlite3.Connection, kind: Block, points: Floats) -> None:
    if not len(points):
        return
    points = in_order(points)
    for start in range(0, len(points), POINTS_PER_BLOCK):
        block = store.pack(points[start : start + POINTS_PER_BLOCK])
        connection.execute("INSERT INTO blocks VALUES (?, ?)", [kind, block])
    if kind != Block.UNSETTLED:
        firsts = points[np.append(True, points[1:, 0] != points[:-1, 0]), :2].tolist()
        _insert(connection, "INSERT OR IGNORE INTO arrivals", [(int(id), t) for id, t in firsts])


def _merge(connection: sqlite3.Connection, *kinds: Block) -> None:
    points = store.Store(connection).points(*kinds)
    connection.executemany("DELETE FROM blocks WHERE kind = ?", [[kind] for kind in kinds])
    _add_points(connection, Block.MERGED, points)


def _insert(connection: sqlite3.Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    """All the rows travel as one JSON value, for the reason that `store.Store` gives."""
    if rows:
        columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(len(rows[0])))
        connection.execute(f"{statement} SELECT {columns} FROM json_each(?)", [json.dumps(rows)])
