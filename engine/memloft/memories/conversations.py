"""What each conversation has been shown, and whether it may write to the pool."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from memloft.memories.project import is_excluded
from memloft.store.connection import Connection, Row
from memloft.store.roles import Caller, Role
from memloft.store.settings import Settings

_SINCE_COMPACTION = "time >= coalesce((SELECT compacted_at FROM conversations WHERE session = ?1), 0)"
_RECENTLY_SHOWN = 40


class Shown(NamedTuple):
    text_hash: int
    memory_uid: str | None
    place: str | None
    score: float
    reasons: list[str]


def why_nothing_is_kept(db: Connection, caller: Caller, role: Role, settings: Settings) -> str | None:
    if role is not Role.OWNER:
        return "only the owner's conversations write to memory"
    if not settings.memory.capture:
        return "memory is paused; `memloft config set memory.capture true` resumes it"
    session = caller.parent or caller.session
    if db.execute("SELECT 1 FROM conversations WHERE session = ? AND capture_off", (session,)).fetchone():
        return "memory is off for this conversation; `/memory on` turns it on"
    if caller.cwd and is_excluded(caller.cwd, settings.memory.exclude_projects):
        return "this project is listed in memory.excludeProjects"
    return None


def set_capture(db: Connection, session: str, on: bool) -> None:
    db.execute(
        "INSERT INTO conversations (session, capture_off) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET capture_off = ?2",
        (session, not on),
    )


def mark_compacted(db: Connection, session: str) -> None:
    db.execute(
        "INSERT INTO conversations (session, compacted_at) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET compacted_at = ?2",
        (session, time.time()),
    )


def compacted_at(db: Connection, session: str) -> float:
    row = db.execute("SELECT compacted_at FROM conversations WHERE session = ?", (session,)).fetchone()
    return float(row[0]) if row else 0.0


def is_first_step(db: Connection, session: str) -> bool:
    """Compaction empties the model's context, so the step after it is a first one too."""
    query = f"SELECT 1 FROM recall_events WHERE session = ?1 AND automatic AND {_SINCE_COMPACTION}"
    return db.execute(query, (session,)).fetchone() is None


def still_in_context(db: Connection, session: str) -> set[int]:
    """Hashes of the texts that the model can still see."""
    query = f"""SELECT text_hash FROM recall_events JOIN recall_items ON event_id = id
                WHERE session = ?1 AND {_SINCE_COMPACTION}"""
    return {row[0] for row in db.execute(query, (session,))}


def recently_shown_texts(db: Connection, session: str) -> list[str]:
    rows = db.execute(
        """SELECT coalesce((SELECT text FROM memory_items WHERE uid = i.memory_uid AND NOT only_asks),
                           (SELECT text FROM note_chunks WHERE text_hash = i.text_hash))
           FROM recall_events e JOIN recall_items i ON i.event_id = e.id
           WHERE e.session = ? ORDER BY e.time DESC LIMIT ?""",
        (session, _RECENTLY_SHOWN),
    )
    return [text for (text,) in rows if text]


def recalled_in(db: Connection, session: str, limit: int) -> list[Row]:
    return db.execute(
        """SELECT i.place, i.memory_uid, m.text FROM recall_events e JOIN recall_items i ON i.event_id = e.id
           LEFT JOIN memory_items m ON m.uid = i.memory_uid
           WHERE e.session = ? AND e.automatic ORDER BY e.time DESC, i.score DESC LIMIT ?""",
        (session, limit),
    ).fetchall()


def record_shown(db: Connection, session: str, items: Sequence[Shown], confidence: float | None) -> int:
    """`confidence` is the gate's; a search that the model asked for has none."""
    event = db.execute(
        "INSERT INTO recall_events (session, time, automatic, confidence) VALUES (?, ?, ?, ?)",
        (session, time.time(), confidence is not None, confidence),
    ).lastrowid
    db.executemany(
        "INSERT INTO recall_items VALUES (?, ?, ?, ?, ?, ?)",
        ((event, *item[:-1], json.dumps(item.reasons, ensure_ascii=False)) for item in items),
    )
    _count_recalls(db, event or 0, 1)
    return event or 0


def retract(db: Connection, event_id: int) -> None:
    """The recall came too late for its turn, so the model never saw it."""
    _count_recalls(db, event_id, -1)
    db.execute("DELETE FROM recall_events WHERE id = ?", (event_id,))


def _count_recalls(db: Connection, event_id: int, change: int) -> None:
    db.execute(
        """UPDATE memory_items SET recalls = recalls + ?
           WHERE uid IN (SELECT memory_uid FROM recall_items WHERE event_id = ?)""",
        (change, event_id),
    )
