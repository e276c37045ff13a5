"""Keep the pool under its cap, and drop bookkeeping that has had its day."""

import time

from memloft.memories import rows
from memloft.store.connection import Connection
from memloft.text.times import DAY_SECONDS

# Finding the least valuable reads every row, so a full pool makes room for this share at once.
SLACK = 0.002
BOOKKEEPING_SECONDS = 90 * DAY_SECONDS
UNANSWERED_SECONDS = 7 * DAY_SECONDS


def evict(db: Connection, cap: int, newest_uid: str) -> None:
    excess = rows.pool_size(db) - cap
    if excess <= 0:
        return
    least_valuable = rows.select(
        db,
        """id IN (
            SELECT id FROM memory_items WHERE replaced_by IS NULL AND NOT pinned AND uid <> ?1
            ORDER BY importance  -- which feedback and merges have moved
                + 0.5 * (kind = 'saved') - 0.2 * only_asks - 0.1 * min(useless_in_a_row, 3)
                + 0.02 * min(recalls, 10)
                + 0.3 / (1 + max(?2 - time, 0) / (90 * 86400.0)),  -- halved at 90 days
                id
            LIMIT ?3)""",
        newest_uid,
        time.time(),
        excess + int(cap * SLACK),
    )
    rows.delete(db, least_valuable)


def drop_old_bookkeeping(db: Connection) -> None:
    cutoff = (time.time() - BOOKKEEPING_SECONDS,)
    db.execute("DELETE FROM turns WHERE started_at < ?", cutoff)
    db.execute("DELETE FROM recall_events WHERE time < ?", cutoff)
    unanswered = "only_asks AND speaker IS NULL AND NOT pinned AND stored_at < ?"
    rows.delete(db, rows.select(db, unanswered, time.time() - UNANSWERED_SECONDS))
