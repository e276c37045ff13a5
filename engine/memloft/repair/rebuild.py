"""Put a new file in the place of a damaged store. The caller holds the `backups` lock."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memloft.backups.snapshot import KEPT_TABLES, insert_rows
from memloft.memories.projects import drop_unused_projects
from memloft.repair.indexes import rebuild_indexes
from memloft.repair.rescue import Rescued, connect_to_damaged, rescue
from memloft.store import migrate
from memloft.store.connection import Connection, connect, driver, explained_failures
from memloft.store.files import draft_at
from memloft.store.home import Home
from memloft.store.key import keyring
from memloft.store.opening import swap_in

_FRESH_IDS = 2**20


@contextmanager
def rescuing(home: Home, keys: Sequence[bytes]) -> Iterator[Rescued]:
    """What can be read. Writers wait meanwhile, so that nothing they store is left in the old file."""
    with explained_failures("read", home.database):
        # Windows moves no open file, so there the swap itself fails if anyone could be writing.
        guard = None if os.name == "nt" else connect_to_damaged(home.database, keys)
    try:
        if guard:
            with suppress(driver.Error):  # then nobody else can write to it either
                guard.execute("BEGIN IMMEDIATE")
        with explained_failures("read", home.database):
            rescued = rescue(home.database, keys)
        yield rescued
    finally:
        if guard:
            guard.close()


def _fill(db: Connection, backup: Connection | None, rescued: Rescued) -> None:
    if backup or rescued.rows.get("tombstone_secrets"):
        db.execute("DELETE FROM tombstone_secrets")
    for table in KEPT_TABLES:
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
    db.execute(
        """DELETE FROM amendments WHERE older_uid NOT IN (SELECT uid FROM memory_items)
                                     OR newer_uid NOT IN (SELECT uid FROM memory_items)"""
    )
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
    with explained_failures("write to", home.folder), draft_at(home.store_draft) as draft:
        with closing(connect(draft, keyring(home)[0])) as db:
            migrate.run_scripts(db, migrate.migrations())
            db.execute("BEGIN")
            _fill(db, backup, rescued)
            finish(db)
            db.commit()
            count = db.execute("SELECT count(*) FROM memory_items WHERE replaced_by IS NULL").fetchone()[0]
            db.execute("PRAGMA journal_mode = WAL")
        return count, swap_in(home, draft)


def rebuild_if_nothing_is_lost(home: Home) -> Path | None:
    """Returns the old file's folder, or None if the damage is in something that cannot be derived."""
    with rescuing(home, keyring(home)) as rescued:
        return replace_store(home, None, rescued)[1] if rescued.is_whole else None
