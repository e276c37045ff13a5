"""The `amendments` table: "this later memory may amend that one". A link is a guess, so it hides nothing."""

from collections.abc import Iterable

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection

_MOST_FOLLOWED = 50


def link(db: Connection, older: StoredMemory, newer: StoredMemory) -> None:
    db.execute("DELETE FROM amendments WHERE older_uid = ? AND newer_uid = ?", (newer.uid, older.uid))
    db.execute("INSERT OR IGNORE INTO amendments VALUES (?, ?)", (older.uid, newer.uid))


def settle(db: Connection, memory: StoredMemory) -> None:
    """The user has just said what holds, so what was said before amends it no longer."""
    db.execute("DELETE FROM amendments WHERE older_uid = ?", (memory.uid,))


def every_link(db: Connection) -> list[tuple[str, str]]:
    return [(older, newer) for older, newer in db.execute("SELECT older_uid, newer_uid FROM amendments")]


def add_links(db: Connection, pairs: Iterable[tuple[str, str]]) -> None:
    db.executemany("INSERT OR IGNORE INTO amendments VALUES (?, ?)", pairs)


def amendments_of(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    """What may amend it, what may amend that, and so on, oldest first. A replaced one stands for its successor."""
    found = {memory.uid: memory}
    waiting = [memory.uid]
    while waiting and len(found) <= _MOST_FOLLOWED:
        linked = "uid IN (SELECT newer_uid FROM amendments WHERE older_uid = ?) ORDER BY id DESC"
        for newer in rows.select(db, linked, waiting.pop()):
            current = rows.current_version(db, newer)
            if found.setdefault(current.uid, current) is current:
                waiting.append(current.uid)
    del found[memory.uid]
    return sorted(found.values(), key=lambda newer: newer.time)
