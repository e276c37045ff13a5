"""Keep the pool under its cap, and drop bookkeeping that has had its day.

Talk goes first, and only a save can push out a saved memory. That, and any large eviction, follows a backup.
"""

import json
import time
from collections.abc import Callable

from memloft.memories import rows
from memloft.memories.memory import StoredMemory
from memloft.settings.layers import require_cap_holds_the_saved
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.text.times import DAY_SECONDS, to_iso

# Finding the least valuable reads every row, so a full pool makes room for this share at once.
SLACK = 0.002
# More than this many over the cap means that the cap was lowered.
ROUTINE_EXCESS = 2
BOOKKEEPING_SECONDS = 90 * DAY_SECONDS
UNANSWERED_SECONDS = 7 * DAY_SECONDS
MARKS_SECONDS = 7 * DAY_SECONDS
NOTICE_SECONDS = 30 * DAY_SECONDS

_EVICTABLE = "replaced_by IS NULL AND NOT pinned AND rule IS NOT 'standing'"


def _least_valuable(db: Connection, kind: str, count: int, newest_uid: str) -> list[StoredMemory]:
    return rows.select(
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


def _saved_count(db: Connection) -> int:
    return rows.count(db, "kind = 'saved' AND replaced_by IS NULL")


def require_room_for_a_save(db: Connection, cap: int) -> None:
    """A process may have been started with a cap that was never checked against the store."""
    if rows.pool_size(db) > cap and rows.count(db, f"{_EVICTABLE} AND kind = 'saved'") > cap:
        require_cap_holds_the_saved(db, cap)


def evict_talk(db: Connection, cap: int, newest_uid: str) -> None:
    """The everyday eviction, inside the write that added a memory."""
    if 0 < (excess := rows.pool_size(db) - cap) <= ROUTINE_EXCESS:
        rows.delete(db, _least_valuable(db, "captured", excess + int(cap * SLACK), newest_uid))


def _surplus(db: Connection, cap: int, newest_uid: str) -> list[StoredMemory]:
    if (excess := rows.pool_size(db) - cap) <= 0:
        return []
    doomed = _least_valuable(db, "captured", excess, newest_uid)
    newest = rows.by_uid(db, newest_uid)
    if newest and newest.kind == "saved" and len(doomed) < excess and (over := _saved_count(db) - cap) > 0:
        doomed += _least_valuable(db, "saved", over + int(cap * SLACK), newest_uid)
    return doomed


def evict_after_a_backup(
    store: Store, cap: int, back_up: Callable[[Connection], str], newest_uid: str
) -> None:
    """Whatever is still over the cap once a write has ended. `back_up` returns the name of its backup."""
    with store.read() as db:
        if not _surplus(db, cap, newest_uid):
            return
    with store.home.lock("backups"), store.write() as db:
        if doomed := _surplus(db, cap, newest_uid):
            backup = back_up(db)
            rows.delete(db, doomed)
            saved = sum(memory.kind == "saved" for memory in doomed)
            fact = json.dumps([time.time(), saved, len(doomed) - saved, backup])
            db.execute("INSERT OR REPLACE INTO store_facts VALUES ('eviction', ?)", (fact,))


def eviction_notice(db: Connection) -> str | None:
    row = db.execute("SELECT value FROM store_facts WHERE name = 'eviction'").fetchone()
    when, saved, captured, backup = json.loads(row[0]) if row else (0, 0, 0, "")
    if when < time.time() - NOTICE_SECONDS:
        return None
    return (
        f"On {to_iso(when)[:10]} the store was over memory.maxCount, so {saved:,} saved and {captured:,} captured "
        f"memories were evicted. The backup {backup} has them. Raise memory.maxCount to keep more."
    )


def drop_old_bookkeeping(db: Connection) -> None:
    now = time.time()
    db.execute("DELETE FROM turns WHERE started_at < ?", (now - BOOKKEEPING_SECONDS,))
    db.execute(
        """UPDATE turns SET word_marks = NULL, secret_marks = NULL
           WHERE coalesce(word_marks, secret_marks) NOT NULL
             AND session IN (SELECT session FROM turns GROUP BY session HAVING max(started_at) < ?)""",
        (now - MARKS_SECONDS,),
    )
    db.execute("DELETE FROM recall_events WHERE time < ?", (now - BOOKKEEPING_SECONDS,))
    unanswered = "only_asks AND speaker IS NULL AND NOT pinned AND stored_at < ?"
    rows.delete(db, rows.select(db, unanswered, now - UNANSWERED_SECONDS))
