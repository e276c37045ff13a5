"""One backup file: a store whose derived tables are empty, and the marks that let forgetting reach into it."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from memloft.errors import StoreDamagedError
from memloft.messages import say
from memloft.store import migrate
from memloft.store.connection import (
    Connection,
    connect,
    connect_in_memory,
    connect_with_any,
    explained_failures,
)
from memloft.store.marks import Trait, marks, secrets_of, words_of

# Indexes, copies of the notes and logs of recent turns. A table that is not named here is backed up.
DERIVED_TABLES = frozenset({
    "note_folders", "note_files", "note_chunks", "note_reviews", "note_mount_points", "released_texts",
    "note_names", "note_links", "note_tags", "note_properties", "note_tasks", "note_attachments",
    "note_index", "note_public_index", "memory_index", "term_counts", "index_sizes",
    "note_vocabulary", "note_public_vocabulary", "note_recount",
    "vector_models", "embeddings", "vector_index", "vector_progress",
    "turns", "announced_calls", "recall_events", "recall_items", "store_facts",
})  # fmt: skip

_OWN_TABLES = """
CREATE TABLE backup_facts (taken_at REAL NOT NULL, digest BLOB NOT NULL);
CREATE TABLE backup_marks (
    mark INTEGER, item INTEGER, is_id INTEGER NOT NULL, PRIMARY KEY (mark, item)
) WITHOUT ROWID;
"""


@cache
def kept_tables() -> tuple[str, ...]:
    """Those of today's schema that a backup holds."""
    with closing(connect_in_memory()) as db:
        migrate.run_scripts(db, migrate.migrations())
        tables = dict(db.execute("SELECT name, type FROM pragma_table_list WHERE schema = 'main'"))
    # SQLite has tables of its own, and a virtual table keeps its data in others that begin with its name.
    internal = ("sqlite_", *(f"{name}_" for name in DERIVED_TABLES if tables.get(name) == "virtual"))
    return tuple(sorted(name for name in tables.keys() - DERIVED_TABLES if not name.startswith(internal)))


def kept_tables_in(db: Connection) -> list[str]:
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    return [table for table in kept_tables() if table in present]


def content_digest(db: Connection) -> bytes:
    digest = hashlib.blake2b(digest_size=16)
    for table in kept_tables_in(db):
        for row in db.execute(f"SELECT * FROM {table}"):
            digest.update(repr(tuple(row)).encode())
    return digest.digest()


def insert_rows(db: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    width = len(db.execute(f"PRAGMA table_info({table})").fetchall())
    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * width)})", rows)


def write_snapshot(source: Connection, path: Path, key: bytes) -> None:
    """`source` is inside a transaction, and `path` is an empty file."""
    with explained_failures(say("action.write_backup"), path.parent), closing(connect(path, key)) as copy:
        migrate.run_scripts(copy, migrate.migrations()[: migrate.format_of(source)])
        copy.executescript(f"BEGIN; {_OWN_TABLES} DELETE FROM tombstone_secrets;")
        for table in kept_tables_in(source):
            insert_rows(copy, table, source.execute(f"SELECT * FROM {table}"))
        mark_memories(copy, secrets_of(copy))
        copy.execute("INSERT INTO backup_facts VALUES (?, ?)", (time.time(), content_digest(copy)))
        copy.commit()


def mark_memories(copy: Connection, secrets: list[bytes]) -> None:
    found = []
    for row in copy.execute("SELECT * FROM memory_items WHERE text <> ''") if secrets else ():
        traits = [(Trait.CONVERSATION, row["session"]), (Trait.PROJECT, row["project_key"])]
        subjects = [*words_of(row["text"], row["prompt"]), *(trait for trait in traits if trait[1])]
        found += [(mark, row["id"], True) for mark in marks(secrets, [(Trait.ID, row["uid"])])]
        found += [(mark, row["id"], False) for mark in marks(secrets, subjects)]
    insert_rows(copy, "backup_marks", sorted(found))


@contextmanager
def opened_snapshot(path: Path, keys: Sequence[bytes], action: str = "") -> Iterator[Connection]:
    with (
        explained_failures(action or say("action.read"), path, is_backup=True),
        closing(connect_with_any(path, keys)[0]) as copy,
    ):
        if not copy.execute("SELECT 1 FROM sqlite_schema WHERE name = 'backup_facts'").fetchone():
            raise StoreDamagedError(say("backups.not_a_backup", path=path))
        yield copy


def count_memories(copy: Connection) -> int:
    query = "SELECT count(*) FROM memory_items WHERE replaced_by IS NULL AND text <> ''"
    return int(copy.execute(query).fetchone()[0])


def turn_into_store(copy: Connection, path: Path) -> None:
    """Make a scratch copy of a backup a store of today's format. Its indexes are still empty."""
    copy.executescript(
        """DROP TABLE backup_facts; DROP TABLE backup_marks; DELETE FROM memory_items WHERE text = '';
           UPDATE memory_items SET replaced_by = NULL WHERE replaced_by NOT IN (SELECT uid FROM memory_items);"""
    )
    migrate.require_known_format(migrate.format_of(copy), path)
    migrate.run_scripts(copy, migrate.migrations())
    drop_dangling_links(copy)


def drop_dangling_links(db: Connection) -> None:
    db.execute(
        """DELETE FROM amendments WHERE older_uid NOT IN (SELECT uid FROM memory_items)
                                     OR newer_uid NOT IN (SELECT uid FROM memory_items)"""
    )
