"""Keep the pool under its cap, and drop bookkeeping that has had its day.

Talk goes first, and only a save can push out a saved memory. That, and any large eviction, follows a backup.
"""

import json
import time
from collections.abc import Callable

from memloft.memories import conversations, rows, turns
from memloft.memories.memory import StoredMemory
from memloft.messages import say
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


def require_room_for_a_save(db: Connection, cap: int) -> None:
    """A process may have been started with a cap that was never checked against the store."""
    if rows.pool_size(db) > cap and rows.evictable_saved_count(db) > cap:
        require_cap_holds_the_saved(db, cap)


def evict_talk(db: Connection, cap: int, newest_uid: str) -> None:
    """The everyday eviction, inside the write that added a memory."""
    if 0 < (excess := rows.pool_size(db) - cap) <= ROUTINE_EXCESS:
        rows.delete(db, rows.least_valuable(db, "captured", excess + int(cap * SLACK), newest_uid))


def _surplus(db: Connection, cap: int, newest_uid: str) -> list[StoredMemory]:
    if (excess := rows.pool_size(db) - cap) <= 0:
        return []
    doomed = rows.least_valuable(db, "captured", excess, newest_uid)
    newest = rows.by_uid(db, newest_uid)
    if (
        newest
        and newest.kind == "saved"
        and len(doomed) < excess
        and (over := rows.saved_count(db) - cap) > 0
    ):
        doomed += rows.least_valuable(db, "saved", over + int(cap * SLACK), newest_uid)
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
    return say("memories.evicted", day=to_iso(when)[:10], saved=saved, captured=captured, backup=backup)


def drop_old_bookkeeping(db: Connection) -> None:
    now = time.time()
    turns.drop_old(db, now - BOOKKEEPING_SECONDS, now - MARKS_SECONDS)
    conversations.drop_recalls(db, now - BOOKKEEPING_SECONDS)
    rows.delete(db, rows.unanswered(db, now - UNANSWERED_SECONDS))
