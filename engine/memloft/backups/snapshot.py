"""One backup file: a store whose derived tables are empty, and the marks that let forgetting reach into it."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from memloft.errors import StoreDamagedError
from memloft.store import migrate
from memloft.store.connection import Connection, connect, connect_with_any, explained_failures
from memloft.store.marks import Trait, marks, secrets_of, words_of

# Everything else is an index, a copy of the notes, or a log of recent turns.
KEPT_TABLES = (
    "settings", "added_folders", "projects", "memory_items", "amendments", "conversations", "capture_receipts",
    "tombstones", "tombstone_secrets",
)  # fmt: skip

_OWN_TABLES = """
CREATE TABLE backup_facts (taken_at REAL NOT NULL, digest BLOB NOT NULL);
CREATE TABLE backup_marks (
    mark INTEGER, item INTEGER, is_id INTEGER NOT NULL, PRIMARY KEY (mark, item)
) WITHOUT ROWID;
"""
# Deleting a row would shuffle its neighbours and leave stray copies of them. Shrinking it moves nothing.
_BLANK: dict[str, object] = {
    "text": "", "prompt": None, "reply": None, "tags": "", "speaker": None, "project": None, "project_key": None,
    "session": None, "origins": "", "runners_up": "", "category_reasons": "", "text_hash": 0,
}  # fmt: skip
# What forgetting may take from a memory that stays.
_REWRITTEN = (
    "text", "text_hash", "prompt", "reply", "prompt_states", "only_asks", "session", "position", "origins",
    "category_reasons",
)  # fmt: skip


class Forgotten(NamedTuple):
    """What a store knows to be forgotten, and the memories that it still holds."""

    secrets: frozenset[bytes] = frozenset()
    tombstones: frozenset[tuple[int, float]] = frozenset()
    spared: frozenset[str] = frozenset()
    remainders: Mapping[str, Mapping[str, object]] = {}
    """By uid, what is left of the spared memories that lost a sentence or an origin."""

    @classmethod
    def known_to(cls, db: Connection, *, sparing: bool) -> "Forgotten":
        held = [uid for (uid,) in db.execute("SELECT uid FROM memory_items")] if sparing else []
        secrets, tombstones = secrets_of(db), dict(db.execute("SELECT mark, forgotten_at FROM tombstones"))
        query = f"SELECT {', '.join(_REWRITTEN)} FROM memory_items WHERE uid = ?"
        remainders = {
            uid: dict(zip(_REWRITTEN, db.execute(query, (uid,)).fetchone(), strict=True))
            for uid in (held if tombstones else ())
            if next(marks(secrets, [(Trait.ID, uid)])) in tombstones
        }
        return cls(frozenset(secrets), frozenset(tombstones.items()), frozenset(held), remainders)

    def joined(self, other: "Forgotten") -> "Forgotten":
        return Forgotten(
            self.secrets | other.secrets,
            self.tombstones | other.tombstones,
            self.spared | other.spared,
            {**self.remainders, **other.remainders},
        )


def _kept_tables(db: Connection) -> list[str]:
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    return [table for table in KEPT_TABLES if table in present]


def content_digest(db: Connection) -> bytes:
    digest = hashlib.blake2b(digest_size=16)
    for table in _kept_tables(db):
        for row in db.execute(f"SELECT * FROM {table}"):
            digest.update(repr(tuple(row)).encode())
    return digest.digest()


def insert_rows(db: Connection, table: str, rows: Iterable[Sequence[object]]) -> None:
    width = len(db.execute(f"PRAGMA table_info({table})").fetchall())
    db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * width)})", rows)


def write_snapshot(source: Connection, path: Path, key: bytes) -> None:
    """`source` is inside a transaction, and `path` is an empty file."""
    with explained_failures("write the backup in", path.parent), closing(connect(path, key)) as copy:
        migrate.run_scripts(copy, migrate.migrations()[: migrate.format_of(source)])
        copy.executescript(f"BEGIN; {_OWN_TABLES} DELETE FROM tombstone_secrets;")
        for table in _kept_tables(source):
            insert_rows(copy, table, source.execute(f"SELECT * FROM {table}"))
        _mark_memories(copy, secrets_of(copy))
        copy.execute("INSERT INTO backup_facts VALUES (?, ?)", (time.time(), content_digest(copy)))
        copy.commit()


def _mark_memories(copy: Connection, secrets: list[bytes]) -> None:
    found = []
    for row in copy.execute("SELECT * FROM memory_items WHERE text <> ''") if secrets else ():
        traits = [(Trait.CONVERSATION, row["session"]), (Trait.PROJECT, row["project_key"])]
        subjects = [*words_of(row["text"], row["prompt"]), *(trait for trait in traits if trait[1])]
        found += [(mark, row["id"], True) for mark in marks(secrets, [(Trait.ID, row["uid"])])]
        found += [(mark, row["id"], False) for mark in marks(secrets, subjects)]
    insert_rows(copy, "backup_marks", sorted(found))


@contextmanager
def opened_snapshot(path: Path, keys: Sequence[bytes], action: str = "read") -> Iterator[Connection]:
    with explained_failures(action, path, is_backup=True), closing(connect_with_any(path, keys)[0]) as copy:
        if not copy.execute("SELECT 1 FROM sqlite_schema WHERE name = 'backup_facts'").fetchone():
            raise StoreDamagedError(f"{path} is empty, or is not a memloft backup.")
        yield copy


def count_memories(copy: Connection) -> int:
    query = "SELECT count(*) FROM memory_items WHERE replaced_by IS NULL AND text <> ''"
    return int(copy.execute(query).fetchone()[0])


def unknown_tombstones(copy: Connection, forgotten: Forgotten) -> frozenset[tuple[int, float]]:
    known = dict(copy.execute("SELECT mark, forgotten_at FROM tombstones"))
    return frozenset((mark, time) for mark, time in forgotten.tombstones if time > known.get(mark, 0))


def scrub(copy: Connection, forgotten: Forgotten) -> None:
    """Erase what has been forgotten since the backup was taken."""
    news = unknown_tombstones(copy, forgotten)
    if not news:
        return
    copy.execute("BEGIN IMMEDIATE")
    other_secrets = list(forgotten.secrets.difference(secrets_of(copy)))
    insert_rows(copy, "tombstone_secrets", ((secret,) for secret in other_secrets))
    _mark_memories(copy, other_secrets)
    doomed: dict[int, str] = {}
    for tombstone in news:
        # Words forgotten before the backup was taken can only be in it because they were saved again.
        doomed.update(
            copy.execute(
                """SELECT id, uid FROM backup_marks JOIN memory_items ON id = item
                   WHERE mark = ? AND (is_id OR ? >= (SELECT taken_at FROM backup_facts))""",
                tombstone,
            ).fetchall()
        )
    waiting = [(item, uid) for item, uid in doomed.items() if uid not in forgotten.spared]
    erased = set()
    while waiting:
        item, uid = waiting.pop()
        erased.add(item)
        history = copy.execute("SELECT id, uid FROM memory_items WHERE replaced_by = ?", (uid,))
        waiting += [(i, older) for i, older in history if i not in erased and older not in forgotten.spared]
    for item, uid in doomed.items():
        if remainder := forgotten.remainders.get(uid):
            _overwrite(copy, [item], remainder)
    _overwrite(copy, sorted(erased), _BLANK)
    if "projects" in _kept_tables(copy):
        copy.execute(
            """DELETE FROM projects WHERE NOT EXISTS (
                   SELECT 1 FROM memory_items WHERE project_key = key OR instr(origins, json_quote(key)))"""
        )
    insert_rows(copy, "tombstones", sorted(news))
    copy.commit()


def _overwrite(copy: Connection, items: list[int], values: Mapping[str, object]) -> None:
    """A backup stays in the format that it was taken in, which may lack some of the columns."""
    columns = [column["name"] for column in copy.execute("PRAGMA table_info(memory_items)")]
    assignments = ", ".join(f"{name} = :{name}" for name in columns if name in values)
    copy.executemany(
        f"UPDATE memory_items SET {assignments} WHERE id = :item",
        ({**values, "item": item} for item in items),
    )


def turn_into_store(copy: Connection, path: Path) -> None:
    """Make a scratch copy of a backup a store of today's format. Its indexes are still empty."""
    copy.executescript(
        """DROP TABLE backup_facts; DROP TABLE backup_marks; DELETE FROM memory_items WHERE text = '';
           UPDATE memory_items SET replaced_by = NULL WHERE replaced_by NOT IN (SELECT uid FROM memory_items);"""
    )
    migrate.require_known_format(migrate.format_of(copy), path)
    migrate.run_scripts(copy, migrate.migrations())
    copy.execute(
        """DELETE FROM amendments WHERE older_uid NOT IN (SELECT uid FROM memory_items)
                                     OR newer_uid NOT IN (SELECT uid FROM memory_items)"""
    )
