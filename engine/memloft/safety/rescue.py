"""Read what can still be read from a damaged store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memloft.store import migrate
from memloft.store.connection import Connection, connect, driver, is_damage
from memloft.store.snapshot import KEPT_TABLES, Forgotten

_LAST_ID = 2**40
Values = tuple[Any, ...]


@dataclass
class Rescued:
    rows: dict[str, list[Values]] = field(default_factory=dict)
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
            return db
    return None


class _Reader:
    def __init__(self, path: Path, keys: Sequence[bytes]) -> None:
        self._path, self._keys = path, keys
        self.db = connect_to_damaged(path, keys)

    def read(self, query: str, *values: object) -> list[Values] | None:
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

    def memories_around_the_damage(self) -> list[Values]:
        """Walk up to each bad stretch, leap past it, and walk back down to its other edge."""
        found: dict[int, Values] = {}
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
    rescued, reader = Rescued(), _Reader(path, keys)
    try:
        if reader.db is None:
            return rescued
        is_todays_format = migrate.format_of(reader.db) == len(migrate.migrations())
        for table in KEPT_TABLES if is_todays_format else ("tombstones", "tombstone_secrets"):
            if (rows := reader.read(f"SELECT * FROM {table} NOT INDEXED")) is not None:
                rescued.rows[table] = rows
                rescued.whole.add(table)
            elif table == "memory_items":
                rescued.rows[table] = reader.memories_around_the_damage()
        return rescued
    finally:
        if reader.db:
            reader.db.close()
