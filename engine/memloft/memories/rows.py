"""Read and write memory_items, keeping the indexes in step."""

import json
import re
import secrets
import time
from collections.abc import Iterable

from memloft.errors import InputError
from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.store.connection import Connection
from memloft.store.keyword_index import MEMORY_INDEX, Entry
from memloft.store.vector_index import MEMORY_FOLDER, drop_unused_embeddings, remove_vectors
from memloft.text.fold import fold
from memloft.text.identity import passage, text_hash

SHORTEST_PREFIX = 4
_EVICTABLE = "replaced_by IS NULL AND NOT pinned AND rule IS NOT 'standing'"
_COLUMNS = StoredMemory.__struct_fields__
_INSERT = f"INSERT INTO memory_items ({', '.join(_COLUMNS)}) VALUES ({', '.join(f':{c}' for c in _COLUMNS)})"


def new_uid(db: Connection) -> str:
    while by_uid(db, uid := secrets.token_hex(5)):
        pass
    return uid


def select(db: Connection, condition: str, *values: object) -> list[StoredMemory]:
    return [
        StoredMemory.from_row(row)
        for row in db.execute(f"SELECT * FROM memory_items WHERE {condition}", values)
    ]


def _count(db: Connection, condition: str, *values: object) -> int:
    return int(db.execute(f"SELECT count(*) FROM memory_items WHERE {condition}", values).fetchone()[0])


def said_in(db: Connection, session_or_project_key: str) -> list[StoredMemory]:
    """Every memory and earlier version with such an origin."""
    has_it = "EXISTS (SELECT 1 FROM json_each(origins) WHERE ?1 IN (value ->> 0, value ->> 1))"
    return select(db, f"instr(origins, json_quote(?1)) AND {has_it}", session_or_project_key)


def next_position(db: Connection, session: str | None) -> int:
    query = "SELECT coalesce(max(position), 0) + 1 FROM memory_items WHERE session = ?"
    return int(db.execute(query, (session,)).fetchone()[0])


def pool_size(db: Connection) -> int:
    return int(db.execute("SELECT items FROM index_sizes WHERE name = 'memories'").fetchone()[0])


def by_uid(db: Connection, uid: str | None) -> StoredMemory | None:
    return next(iter(select(db, "uid = ?", uid)), None)


def find(db: Connection, typed: str) -> StoredMemory:
    """By its id or the start of it, with or without #, or as a hit names it: memory:#ID:1."""
    prefix = fold(typed[:100]).strip().removeprefix("memory:").removeprefix("#").removesuffix(":1")
    if not re.fullmatch(f"[0-9a-f]{{{SHORTEST_PREFIX},}}", prefix):
        raise InputError(say("memories.bad_id", typed=typed[:60], shortest=SHORTEST_PREFIX))
    found = select(db, "uid >= ?1 AND uid < ?1 || 'g' LIMIT 5", prefix)
    if not found:
        raise InputError(say("memories.no_such_id", id=prefix))
    if len(found) > 1:
        raise InputError(say("memories.ambiguous_id", id=prefix, candidates=[f"#{m.uid}" for m in found]))
    return found[0]


def current_version(db: Connection, memory: StoredMemory) -> StoredMemory:
    while memory.replaced_by and (successor := by_uid(db, memory.replaced_by)):
        memory = successor
    return memory


def every(db: Connection) -> list[StoredMemory]:
    """With the earlier versions, in the order of their rows."""
    return select(db, "1 ORDER BY id")


def current(db: Connection, limit: int = -1, offset: int = 0, **columns: object) -> list[StoredMemory]:
    """Newest first, those with the given value in each of the named columns."""
    conditions = " AND ".join(["replaced_by IS NULL", *(f"{column} IS ?" for column in columns)])
    return select(
        db, f"{conditions} ORDER BY time DESC, id DESC LIMIT ? OFFSET ?", *columns.values(), limit, offset
    )


def outside_projects(db: Connection, limit: int) -> list[StoredMemory]:
    """Current ones: the saved first, and then the newest."""
    condition = "project_key IS NULL AND replaced_by IS NULL AND speaker IS NULL"
    return select(db, f"{condition} ORDER BY kind = 'saved' DESC, time DESC LIMIT ?", limit)


def of_project(db: Connection, key: str) -> list[StoredMemory]:
    return select(db, "project_key = ?", key)


def with_hash(db: Connection, hashed: int) -> list[StoredMemory]:
    """The current ones come before the earlier versions."""
    return select(db, "text_hash = ? ORDER BY replaced_by IS NOT NULL", hashed)


def current_with_hash(db: Connection, hashed: int, limit: int) -> list[StoredMemory]:
    return select(db, "text_hash = ? AND replaced_by IS NULL LIMIT ?", hashed, limit)


def same_or_replaced(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    """The current ones with its text, and those that it replaced."""
    return select(
        db, "replaced_by = ? OR (text_hash = ? AND replaced_by IS NULL)", memory.uid, memory.text_hash
    )


def history_with(db: Connection, words: str) -> list[StoredMemory]:
    """History is in no index, so it is sought as it was written."""
    return select(db, "replaced_by IS NOT NULL AND instr(text, ?)", words)


def unanswered(db: Connection, before: float) -> list[StoredMemory]:
    return select(db, "only_asks AND speaker IS NULL AND NOT pinned AND stored_at < ?", before)


def matching(db: Connection, match: str, best: int = -1) -> list[StoredMemory]:
    ranked = "SELECT rowid FROM memory_index WHERE memory_index MATCH ? ORDER BY rank LIMIT ?"
    return select(db, f"id IN ({ranked})", match, best)


def best_of_newest_matches(
    db: Connection, match: str, newest: int, limit: int, project_key: str | None
) -> list[StoredMemory]:
    """Those of other projects come last."""
    found = db.execute(
        """SELECT m.* FROM (
               SELECT * FROM (SELECT rowid AS id, rank FROM memory_index WHERE memory_index MATCH ?1
                              ORDER BY rowid DESC LIMIT ?2) ORDER BY rank, id DESC LIMIT 4 * ?3) alike
           JOIN memory_items m USING (id) ORDER BY coalesce(project_key <> ?4, 0), rank, id DESC LIMIT ?3""",
        (match, newest, limit, project_key),
    )
    return [StoredMemory.from_row(row) for row in found]


def least_valuable(db: Connection, kind: str, count: int, newest_uid: str) -> list[StoredMemory]:
    return select(
        db,
        f"""id IN (
            SELECT id FROM memory_items WHERE {_EVICTABLE} AND kind = ?4 AND uid <> ?1
            -- What amends another memory goes last, or the outdated one would be left to stand alone.
            ORDER BY uid IN (SELECT newer_uid FROM amendments),
                importance  -- which feedback and merges have moved
                - 0.2 * only_asks - 0.1 * min(useless_in_a_row, 3) + 0.02 * min(recalls, 10)
                + 0.3 / (1 + max(?2 - time, 0) / (90 * 86400.0)),  -- halved at 90 days
                id
            LIMIT ?3)""",
        newest_uid,
        time.time(),
        count,
        kind,
    )


def current_counts(db: Connection) -> tuple[int, int, int]:
    """All, the saved and the pinned."""
    memories, saved, pins = db.execute(
        "SELECT count(*), total(kind = 'saved'), total(pinned) FROM memory_items WHERE replaced_by IS NULL"
    ).fetchone()
    return memories, int(saved), int(pins)


def saved_count(db: Connection) -> int:
    return _count(db, "kind = 'saved' AND replaced_by IS NULL")


def evictable_saved_count(db: Connection) -> int:
    return _count(db, f"{_EVICTABLE} AND kind = 'saved'")


def is_empty(db: Connection) -> bool:
    return not db.execute("SELECT 1 FROM memory_items").fetchone()


def history_of(db: Connection, uid: str) -> list[StoredMemory]:
    """Newest first."""
    return select(
        db,
        """uid IN (WITH RECURSIVE older (uid) AS (
               SELECT uid FROM memory_items WHERE replaced_by = ?
               UNION SELECT m.uid FROM older JOIN memory_items m ON m.replaced_by = older.uid)
           SELECT uid FROM older) ORDER BY time DESC, id DESC""",
        uid,
    )


def memory_entry(memory: StoredMemory) -> Entry:
    return Entry.of(memory.text, memory.labels)


def insert_unindexed(db: Connection, memory: StoredMemory) -> int:
    """Returns the new row's id, under which the caller enters a current memory in the keyword index."""
    return db.execute(_INSERT, memory.to_row() | {"id": None}).lastrowid or 0


def put(db: Connection, memory: StoredMemory) -> None:
    """Store it, in place of any row with its uid."""
    memory.text_hash = text_hash(passage("", memory.text))
    old = by_uid(db, memory.uid)
    if old and (old.text, old.labels, bool(old.replaced_by)) == (
        memory.text,
        memory.labels,
        bool(memory.replaced_by),
    ):
        memory.id = old.id
        changed = {
            name: value
            for name, value in memory.to_row().items()
            if getattr(old, name) != getattr(memory, name)
        }
        if changed:
            assignments = ", ".join(f"{name} = :{name}" for name in changed)
            db.execute(f"UPDATE memory_items SET {assignments} WHERE id = :row", changed | {"row": old.id})
        return
    if old:
        _remove_rows(db, [old])
    memory.id = insert_unindexed(db, memory)
    if not memory.replaced_by:
        MEMORY_INDEX.add(db, [(memory.id, memory_entry(memory))])
    if old:
        drop_unused_embeddings(db, [old.text_hash])


def mark_changed(db: Connection, uids: Iterable[str]) -> None:
    db.executemany(
        "UPDATE memory_items SET changed_at = ? WHERE uid = ?", ((time.time(), uid) for uid in uids)
    )


def move_to_project(db: Connection, key: str, old_key: str) -> None:
    db.execute(
        """UPDATE memory_items SET project_key = iif(project_key = :old, :key, project_key),
                                   origins = replace(origins, json_quote(:old), json_quote(:key))
           WHERE project_key = :old OR instr(origins, json_quote(:old))""",
        {"key": key, "old": old_key},
    )


def delete_all(db: Connection) -> int:
    """Table by table, which is far quicker than row by row. Returns how many were current."""
    gone = db.execute("SELECT id, text_hash FROM memory_items WHERE replaced_by IS NULL").fetchall()
    for table in ("memory_items", "amendments"):
        db.execute(f"DELETE FROM {table}")
    MEMORY_INDEX.clear(db)
    remove_vectors(db, MEMORY_FOLDER, [row["id"] for row in gone])
    drop_unused_embeddings(db, {row["text_hash"] for row in gone})
    return len(gone)


def delete(db: Connection, memories: Iterable[StoredMemory]) -> None:
    """Remove them with their history."""
    doomed = {memory.uid: memory for memory in memories}
    for uid in list(doomed):
        doomed |= {old.uid: old for old in history_of(db, uid)}
    withdraw(db, doomed.values())


def withdraw(db: Connection, memories: Iterable[StoredMemory]) -> None:
    """Remove them as if they had never been said, so that what they had replaced stands again."""
    doomed = {memory.uid: memory for memory in memories}
    uids = json.dumps(list(doomed))
    for old in select(db, "replaced_by IN (SELECT value FROM json_each(?))", uids):
        if old.uid not in doomed:
            while old.replaced_by in doomed:
                old.replaced_by = doomed[old.replaced_by].replaced_by
            put(db, old)
    _remove_rows(db, list(doomed.values()))
    drop_unused_embeddings(db, {memory.text_hash for memory in doomed.values()})
    for table, column in (
        ("recall_items", "memory_uid"),
        ("amendments", "older_uid"),
        ("amendments", "newer_uid"),
    ):
        db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))", (uids,))


def _remove_rows(db: Connection, memories: list[StoredMemory]) -> None:
    db.executemany("DELETE FROM memory_items WHERE id = ?", ((memory.id,) for memory in memories))
    indexed = sorted((memory for memory in memories if not memory.replaced_by), key=lambda m: m.id or 0)
    ids = [memory.id or 0 for memory in indexed]
    MEMORY_INDEX.remove(db, ids, map(memory_entry, indexed))
    remove_vectors(db, MEMORY_FOLDER, ids)
