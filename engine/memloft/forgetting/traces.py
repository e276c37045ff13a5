"""Remove what a deleted row leaves behind: in indexes, in pages, in the WAL and in the backups.

The caller holds the home's `backups` lock.
"""

from memloft.backups.files import (
    damaged_stores,
    remove_drafts,
)
from memloft.backups.scrub import Unreached, offline_copies, scrub_backups
from memloft.errors import StoreError
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.store.database import Store

# Each group is one transaction, so that other writers get a turn in between.
_TABLES_WITH_WORDS = (
    ("memory_index_data", "memory_index_idx"),
    ("memory_items", "projects"),
    ("term_counts",),
    ("recall_items", "turns", "announced_calls"),
)
# Vectors share their table with the notes'. Past this many, rewriting it is left to `compact`.
MOST_VECTORS_REWRITTEN = 60_000
_UNUSED_ROWID = 2**62


def rewrite_table(db: Connection, table: str) -> None:
    """`secure_delete` zeroes a row where it is, but not where it was before SQLite last shuffled its page."""
    db.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
    db.execute(f"DELETE FROM {table}")
    db.execute(f"INSERT INTO {table} SELECT * FROM temp.kept")
    db.execute("DROP TABLE temp.kept")


def merge_index(db: Connection, table: str) -> None:
    """Write an FTS5 index afresh. Until then, a deleted term that began a page stays in its directory."""
    # An index of one segment would be left as it is, so it is given a second.
    db.execute(f"INSERT INTO {table} (rowid, body) VALUES (?, '0')", (_UNUSED_ROWID,))
    db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    if table == "memory_index":
        db.execute(f"INSERT INTO {table} ({table}, rowid, body) VALUES ('delete', ?, '0')", (_UNUSED_ROWID,))
    else:
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (_UNUSED_ROWID,))


def vectors_not_rewritten(store: Store) -> list[Unreached]:
    with store.read() as db:
        vectors = db.execute("SELECT count(*) FROM embeddings").fetchone()[0]
    reason = say("memories.stray_vector")
    return [Unreached(str(store.home.database), reason)] if vectors > MOST_VECTORS_REWRITTEN else []


def _wipe_store(store: Store) -> None:
    with store.write(durable=False) as db:
        merge_index(db, "memory_index")
        groups = [*_TABLES_WITH_WORDS, *([] if vectors_not_rewritten(store) else [("embeddings",)])]
    with store.between_transactions() as db:
        db.execute("PRAGMA foreign_keys = OFF")  # only then does emptying a table zero its pages whole
    try:
        for tables in groups:
            store.let_others_write()
            with store.write(durable=False) as db:
                for table in tables:
                    rewrite_table(db, table)
    finally:
        store.reconnect()


def wal_unless_emptied(store: Store) -> list[Unreached]:
    reason = say("memories.old_pages_in_use")
    return [] if store.empty_wal() else [Unreached(str(store.home.database), reason)]


def wipe_traces(store: Store) -> list[Unreached]:
    """Returns the copies that it could not reach. The rows themselves are already gone."""
    home = store.home
    remove_drafts(home)
    unreached = scrub_backups(store) + offline_copies(store)
    reason = say("memories.delete_damaged_store")
    unreached += [Unreached(str(folder), reason) for folder in damaged_stores(home)]
    try:
        _wipe_store(store)
        unreached += wal_unless_emptied(store)
    except StoreError as error:
        return [*unreached, Unreached(str(home.database), say("memories.then_compact", cause=error))]
    home.unfinished_forgetting.unlink(missing_ok=True)
    return unreached
