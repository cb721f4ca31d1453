"""Adding to a day's store, one transaction at a time."""

import datetime as dt
import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from installation.archive import store
from installation.archive.changes import Changes
from installation.archive.store import Block
from installation.formats.points import in_order
from installation.model import DayStyle, Floats, Verdict

BLOCKS_PER_MERGE = 150  # about a minute of walking
LOG_PAGES = 100  # keeps the write-ahead log at 400 kB, where SQLite's default would outweigh the day
# Starting or ending the log changes a few bytes of the header. A journal left by a kill would lock readers out.
NO_JOURNAL_FILE = "PRAGMA journal_mode = MEMORY"


class Writer(store.Store):
    """The only connection that writes to a store. Errors come as `store.Unreadable` or its kinds."""

    def __init__(self, path: Path, serial: int = 0) -> None:
        """`serial` is for a store that is yet to be created."""
        self.path, self._serial = path, serial
        with store.naming_faults(path):
            super().__init__(sqlite3.connect(path, store.BUSY_SECONDS, isolation_level=None))
            try:
                store.check_format(self.connection, path)
                if self.connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                    self.connection.execute(NO_JOURNAL_FILE)
                self.connection.executescript(
                    f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                    PRAGMA wal_autocheckpoint = {LOG_PAGES}; PRAGMA journal_size_limit = {LOG_PAGES * 4096 * 2}"""
                )
            except BaseException:
                self.connection.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.seal()

    def write(self, changes: Changes, finished: bool = False) -> None:
        with store.naming_faults(self.path), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            if not store.check_format(self.connection, self.path):
                self._create(changes.style.date)
            if changes.inherits_tails:
                self._merge(Block.RECENT, Block.UNSETTLED)
            points, tails = np.concatenate([np.empty((0, 4)), *changes.points]), changes.tails
            self.connection.execute("DELETE FROM blocks WHERE kind = ?", [Block.UNSETTLED])
            self._add_block(Block.RECENT, points)
            self._add_block(Block.UNSETTLED, tails)
            self._add_styles(changes.styles)
            self._add_verdicts(changes.verdicts.values())
            times = np.concatenate([points[:, 1], tails[:, 1]])
            self.connection.execute(
                """UPDATE day SET revision = revision + 1, expired = 0, floor = ifnull(:floor, floor),
                highest_id = max(highest_id, :id), last_time = coalesce(max(last_time, :t), :t, last_time)""",
                {
                    "floor": json.dumps(vars(changes.floor), default=float) if changes.floor else None,
                    "id": int(max(changes.ids, default=0)),
                    "t": float(times.max()) if len(times) else None,
                },
            )
            (recent,) = self.connection.execute("SELECT count() FROM blocks WHERE kind = ?", [Block.RECENT]).fetchone()
            if finished:
                self._merge(Block.RECENT, Block.UNSETTLED)
            elif recent >= BLOCKS_PER_MERGE:
                self._merge(Block.RECENT)

    def finish(self) -> None:
        """Tidy up after a crash. Readers see the same day as before."""
        with store.naming_faults(self.path), self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            self._merge(Block.RECENT, Block.UNSETTLED)

    def seal(self) -> None:
        """Leave one plain file, which can be copied by itself and read from a full or read-only disk."""
        with suppress(sqlite3.Error):  # a reader is in the way, and the store is as good with its log
            self.connection.executescript(f"PRAGMA busy_timeout = 100; {NO_JOURNAL_FILE}")
        self.connection.close()

    def expire(self) -> None:
        """Remove the visitors, down to the last free page, and keep the colours."""
        with store.naming_faults(self.path):
            self.connection.executescript(
                """PRAGMA secure_delete = ON; BEGIN; DELETE FROM blocks; DELETE FROM arrivals; DELETE FROM verdicts;
                UPDATE day SET expired = 1; COMMIT; VACUUM"""
            )

    def _create(self, date: dt.date) -> None:
        for statement in store.SCHEMA:
            self.connection.execute(statement)
        self.connection.execute("INSERT INTO day (date, serial) VALUES (?, ?)", [date.isoformat(), self._serial])

    def _add_block(self, kind: Block, points: Floats) -> None:
        if not len(points):
            return
        points = in_order(points)
        self.connection.execute("INSERT INTO blocks VALUES (?, ?)", [kind, store.pack(points)])
        if kind != Block.UNSETTLED:
            firsts = points[np.append(True, points[1:, 0] != points[:-1, 0]), :2]
            self.connection.execute(
                """INSERT OR IGNORE INTO arrivals
                SELECT CAST(json_extract(value, '$[0]') AS INTEGER), json_extract(value, '$[1]') FROM json_each(?)""",
                [json.dumps(firsts.tolist())],
            )

    def _merge(self, *kinds: Block) -> None:
        points = self.points(*kinds)
        self.connection.executemany("DELETE FROM blocks WHERE kind = ?", [[kind] for kind in kinds])
        self._add_block(Block.MERGED, points)

    def _add_styles(self, styles: Sequence[tuple[float | None, DayStyle]]) -> None:
        last = self.connection.execute("SELECT * FROM styles ORDER BY rowid DESC LIMIT 1").fetchone() or ()
        for since, style in styles:
            row = since, style.background, style.ink, style.highlight, float(style.width), float(style.fade)
            if row[1:] != last[1:]:
                self.connection.execute("INSERT INTO styles VALUES (?, ?, ?, ?, ?, ?)", last := row)

    def _add_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        if rows := [(int(verdict.track_id), verdict.drawn, store.verdict_text(verdict)) for verdict in verdicts]:
            self.connection.execute(
                """INSERT OR REPLACE INTO verdicts SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'),
                json_extract(value, '$[2]') FROM json_each(?)""",
                [json.dumps(rows)],
            )
