"""Read what can still be read from a damaged store, and put a new file in its place.

The caller holds the `backups` lock.
"""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from memloft.backups.scrub import Forgotten
from memloft.backups.snapshot import drop_dangling_links, insert_rows, kept_tables
from memloft.memories.projects import drop_unused_projects
from memloft.memories.rows import pool_size
from memloft.messages import say
from memloft.search.indexes import rebuild_indexes
from memloft.store import migrate
from memloft.store.connection import (
    Connection,
    Row,
    connect,
    connect_in_memory,
    driver,
    explained_failures,
    is_damage,
)
from memloft.store.files import draft_at
from memloft.store.home import Home
from memloft.store.key import keyring
from memloft.store.opening import swap_in

_LAST_ID = 2**40
_FRESH_IDS = 2**20


@dataclass
class Rescued:
    rows: dict[str, list[Row]] = field(default_factory=dict)
    whole: set[str] = field(default_factory=set)
    """The tables that were read to their end."""

    @property
    def is_whole(self) -> bool:
        return self.whole == set(kept_tables())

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
        for table in present.intersection(kept_tables()):
            if (rows := reader.read(f"SELECT * FROM {table} NOT INDEXED")) is not None:
                rescued.rows[table] = rows
                rescued.whole.add(table)
            elif table == "memory_items":
                rescued.rows[table] = reader.memories_around_the_damage()
    finally:
        if reader.db:
            reader.db.close()
    if version < len(migrate.migrations()):
        _upgrade(rescued, version, set(kept_tables()) - present)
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


@contextmanager
def rescuing(home: Home, keys: Sequence[bytes]) -> Iterator[Rescued]:
    """What can be read. Writers wait meanwhile, so that nothing they store is left in the old file."""
    with explained_failures(say("action.read"), home.database):
        # Windows moves no open file, so there the swap itself fails if anyone could be writing.
        guard = None if os.name == "nt" else connect_to_damaged(home.database, keys)
    try:
        if guard:
            with suppress(driver.Error):  # then nobody else can write to it either
                guard.execute("BEGIN IMMEDIATE")
        with explained_failures(say("action.read"), home.database):
            rescued = rescue(home.database, keys)
        yield rescued
    finally:
        if guard:
            guard.close()


def _fill(db: Connection, backup: Connection | None, rescued: Rescued) -> None:
    if backup or rescued.rows.get("tombstone_secrets"):
        db.execute("DELETE FROM tombstone_secrets")
    for table in kept_tables():
        # The backup's memories may belong to projects that the store had let go.
        has_gaps = table not in rescued.whole or table == "projects"
        earlier = backup.execute(f"SELECT * FROM {table}") if backup and has_gaps else ()
        rows = [*map(tuple, earlier), *rescued.rows.get(table, ())]
        # A memory is known by its uid; the two sources may use one id for different memories.
        insert_rows(db, table, [(None, *row[1:]) for row in rows] if table == "memory_items" else rows)
    db.execute(
        """UPDATE memory_items SET replaced_by = NULL
           WHERE replaced_by IS NOT NULL AND replaced_by NOT IN (SELECT uid FROM memory_items)"""
    )
    drop_dangling_links(db)
    # A project whose row is lost still keeps its memories apart, and can be named to move them.
    db.execute(
        """INSERT OR IGNORE INTO projects (key, name, paths)
           SELECT project_key, project_key, '[]' FROM memory_items WHERE project_key IS NOT NULL"""
    )
    drop_unused_projects(db)
    # Running processes hold ids from the old file, which must not come to mean something else.
    for table in ("note_folders", "vector_models"):
        db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, secrets.randbelow(_FRESH_IDS)))
    rebuild_indexes(db)


def replace_store(
    home: Home,
    backup: Connection | None,
    rescued: Rescued,
    finish: Callable[[Connection], None] = lambda db: None,
) -> tuple[int, Path | None]:
    """What was rescued wins, and the backup fills the gaps. Returns the count of memories and the old file's folder."""
    with explained_failures(say("action.write_to"), home.folder), draft_at(home.store_draft) as draft:
        with closing(connect(draft, keyring(home)[0])) as db:
            migrate.run_scripts(db, migrate.migrations())
            db.execute("BEGIN")
            _fill(db, backup, rescued)
            finish(db)
            db.commit()
            count = pool_size(db)
            db.execute("PRAGMA journal_mode = WAL")
        return count, swap_in(home, draft)


def rebuild_if_nothing_is_lost(home: Home) -> Path | None:
    """Returns the old file's folder, or None if the damage is in something that cannot be derived."""
    with rescuing(home, keyring(home)) as rescued:
        return replace_store(home, None, rescued)[1] if rescued.is_whole else None
