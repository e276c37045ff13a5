"""Read what can still be read from a damaged store."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from memloft.backups.snapshot import KEPT_TABLES, Forgotten, insert_rows
from memloft.store import migrate
from memloft.store.connection import Connection, Row, connect, connect_in_memory, driver, is_damage

_LAST_ID = 2**40


@dataclass
class Rescued:
    rows: dict[str, list[Row]] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)
    """The tables that were read to their end."""

    @property
    def is_whole(self) -> bool:
        return self.whole == set(KEPT_TABLES)

    @property
    def forgotten(self) -> Forgotten:
        return Forgotten(
            frozenset(secret for (secret,) in self.rows.get("tombstone_secrets", ())),
            frozenset((mark, time) for mark, time in self.rows.get("tombstones", ())),
            frozenset(uid for _, uid, *_ in self.rows.get("memory_items", ())),
        )


def connect_to_damaged(path: Path, keys: Sequence[bytes]) -> Connection | None:
    """None if not even the first page and the schema can be read."""
    for key in keys if path.exists() and path.stat().st_size else ():
        db = connect(path, key, probe=False)
        try:
            db.execute("PRAGMA writable_schema = ON")  # or SQLite refuses a file that is shorter than it says
            db.execute("SELECT 1 FROM memory_items LIMIT 0")
        except driver.Error as error:
            db.close()
            if not is_damage(error) and error.sqlite_errorname != "SQLITE_ERROR":
                raise
        else:
            db.row_factory = Row
            return db
    return None


class _Reader:
    def __init__(self, path: Path, keys: Sequence[bytes]) -> None:
        self._path, self._keys = path, keys
        self.db = connect_to_damaged(path, keys)

    def read(self, query: str, *values: object) -> list[Row] | None:
        """None if the query met damage."""
        if self.db is None:
            return None
        try:
            return self.db.execute(query, values).fetchall()
        except driver.Error as error:
            if not is_damage(error):
                raise
        self.db.close()  # after one bad page, SQLCipher refuses the good ones too
        self.db = connect_to_damaged(self._path, self._keys)
        return None

    def memories_around_the_damage(self) -> list[Row]:
        """Walk up to each bad stretch, leap past it, and walk back down to its other edge."""
        found: dict[int, Row] = {}
        after, leap = 0, 0
        while after + leap < _LAST_ID:
            rows = self.read("SELECT * FROM memory_items WHERE id > ? ORDER BY id LIMIT 1", after + leap)
            if rows is None:
                leap = 2 * leap + 1
                continue
            before = rows[0][0] if rows else _LAST_ID
            while leap and (
                earlier := self.read(
                    "SELECT * FROM memory_items WHERE id < ? AND id > ? ORDER BY id DESC LIMIT 1",
                    before,
                    after,
                )
            ):
                before = earlier[0][0]
                found[before] = earlier[0]
            if not rows:
                break
            after, leap = rows[0][0], 0
            found[after] = rows[0]
        return [found[item] for item in sorted(found)]


def rescue(path: Path, keys: Sequence[bytes]) -> Rescued:
    """The rows are in today's format, whichever the file is in."""
    rescued, reader = Rescued(), _Reader(path, keys)
    try:
        if reader.db is None:
            return rescued
        version = migrate.format_of(reader.db)
        migrate.require_known_format(version, path)
        present = {name for (name,) in reader.read("SELECT name FROM sqlite_schema") or ()}
        for table in present.intersection(KEPT_TABLES):
            if (rows := reader.read(f"SELECT * FROM {table} NOT INDEXED")) is not None:
                rescued.rows[table] = rows
                rescued.whole.add(table)
            elif table == "memory_items":
                rescued.rows[table] = reader.memories_around_the_damage()
    finally:
        if reader.db:
            reader.db.close()
    if version < len(migrate.migrations()):
        _upgrade(rescued, version, set(KEPT_TABLES) - present)
    return rescued


def _upgrade(rescued: Rescued, version: int, later_tables: set[str]) -> None:
    """The migrations run on what was read. The tables that they add are made from the memories."""
    with closing(connect_in_memory()) as db:
        migrate.run_scripts(db, migrate.migrations()[:version])
        db.execute("DELETE FROM tombstone_secrets")
        for table, rows in rescued.rows.items():
            insert_rows(db, table, rows)
        migrate.run_scripts(db, migrate.migrations())
        for table in later_tables.union(rescued.rows):
            rescued.rows[table] = db.execute(f"SELECT * FROM {table}").fetchall()
    if "memory_items" in rescued.whole:
        rescued.whole |= later_tables
