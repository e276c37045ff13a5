"""What each conversation has been shown, and whether it may write to the pool."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memloft.memories import tombstones
from memloft.memories.exclusions import is_or_was_excluded
from memloft.messages import say, to_data, to_stored
from memloft.settings.roles import Caller, Role
from memloft.settings.settings import Settings
from memloft.store.connection import Connection, Row

_IN_CONTEXT = "session = ? AND time >= ? AND id NOT IN (SELECT value FROM json_each(?))"
_RECENTLY_SHOWN = 40


class Shown(NamedTuple):
    text_hash: int
    memory_uid: str | None
    place: str | None
    score: float
    reasons: list[str]


@dataclass
class Showing:
    """A recall or a model's search, for the log. The questions below count it even before it is written."""

    session: str
    time: float
    automatic: bool
    texts: dict[int, str]
    """By their hashes."""
    log: Callable[[Connection], int]
    event_id: int = 0

    def __call__(self, db: Connection) -> None:
        self.event_id = self.log(db)
        db.execute("UPDATE recall_events SET time = ? WHERE id = ?", (self.time, self.event_id))
        gone = db.execute(
            """DELETE FROM recall_items WHERE event_id = ? AND memory_uid IS NOT NULL
               AND NOT EXISTS (SELECT 1 FROM memory_items WHERE uid = memory_uid) RETURNING memory_uid""",
            (self.event_id,),
        ).fetchall()
        # Whoever forgot it meanwhile could not know that this conversation had been shown it.
        if any(tombstones.is_forgotten_id(db, uid) for (uid,) in gone):
            tombstones.bury(db, (), [tombstones.witness(self.session)])


@dataclass
class Retraction:
    """The recall came too late for its turn, so the model never saw it."""

    recall: int | Showing

    @property
    def event_id(self) -> int:
        return self.recall if isinstance(self.recall, int) else self.recall.event_id

    def __call__(self, db: Connection) -> None:
        _count_recalls(db, self.event_id, -1)
        db.execute("DELETE FROM recall_events WHERE id = ?", (self.event_id,))


@dataclass
class Compaction:
    session: str
    time: float

    def __call__(self, db: Connection) -> None:
        mark_compacted(db, self.session, self.time)


def why_nothing_is_kept(db: Connection, caller: Caller, role: Role, settings: Settings) -> str | None:
    if role is not Role.OWNER:
        return say("memories.not_the_owner")
    if not settings.memory.capture:
        return say("memories.paused")
    session = caller.parent or caller.session
    if db.execute("SELECT 1 FROM conversations WHERE session = ? AND capture_off", (session,)).fetchone():
        return say("memories.off_here")
    if caller.cwd and is_or_was_excluded(db, caller.cwd, settings.memory.exclude_projects):
        return say("memories.project_excluded")
    return None


def set_capture(db: Connection, session: str, on: bool) -> None:
    db.execute(
        "INSERT INTO conversations (session, capture_off) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET capture_off = ?2",
        (session, not on),
    )


def mark_compacted(db: Connection, session: str, when: float | None = None) -> None:
    db.execute(
        """INSERT INTO conversations (session, compacted_at) VALUES (?1, ?2)
           ON CONFLICT DO UPDATE SET compacted_at = max(compacted_at, ?2)""",
        (session, when or time.time()),
    )


def compacted_at(db: Connection, session: str) -> float:
    row = db.execute("SELECT compacted_at FROM conversations WHERE session = ?", (session,)).fetchone()
    unwritten = [c.time for c in db.unwritten if isinstance(c, Compaction) and c.session == session]
    return max([float(row[0]) if row else 0.0, *unwritten])


def _in_context(db: Connection, session: str) -> tuple[tuple[str, float, str], list[Showing]]:
    """The values for `_IN_CONTEXT`, and what is in the context but not yet in the log."""
    since = compacted_at(db, session)
    retractions = [change for change in db.unwritten if isinstance(change, Retraction)]
    unlogged = [
        change
        for change in db.unwritten
        if isinstance(change, Showing)
        and change.session == session
        and change.time >= since
        and not any(retraction.recall is change for retraction in retractions)
    ]
    return (session, since, json.dumps([retraction.event_id for retraction in retractions])), unlogged


def prompts_so_far(db: Connection, session: str) -> int:
    """Compaction empties the model's context, so the count starts again there."""
    values, unlogged = _in_context(db, session)
    (logged,) = db.execute(
        f"SELECT count(*) FROM recall_events WHERE automatic AND {_IN_CONTEXT}", values
    ).fetchone()
    return int(logged) + sum(showing.automatic for showing in unlogged)


def still_in_context(db: Connection, session: str) -> set[int]:
    """Hashes of the texts that the model can still see."""
    values, unlogged = _in_context(db, session)
    query = f"SELECT text_hash FROM recall_events JOIN recall_items ON event_id = id WHERE {_IN_CONTEXT}"
    return {row[0] for row in db.execute(query, values)}.union(*(showing.texts for showing in unlogged))


def recently_shown_texts(db: Connection, session: str) -> list[str]:
    rows = db.execute(
        """SELECT coalesce((SELECT text FROM memory_items WHERE uid = i.memory_uid AND NOT only_asks),
                           (SELECT text FROM note_chunks WHERE text_hash = i.text_hash))
           FROM recall_events e JOIN recall_items i ON i.event_id = e.id
           WHERE e.session = ? ORDER BY e.time DESC LIMIT ?""",
        (session, _RECENTLY_SHOWN),
    )
    unlogged = [text for showing in _in_context(db, session)[1] for text in showing.texts.values()]
    return [*unlogged[-_RECENTLY_SHOWN:], *(text for (text,) in rows if text)]


def recalled_in(db: Connection, session: str, limit: int) -> list[Row]:
    return db.execute(
        """SELECT i.place, i.memory_uid, m.text FROM recall_events e JOIN recall_items i ON i.event_id = e.id
           LEFT JOIN memory_items m ON m.uid = i.memory_uid
           WHERE e.session = ? AND e.automatic ORDER BY e.time DESC, i.score DESC LIMIT ?""",
        (session, limit),
    ).fetchall()


def showings_in(db: Connection, session: str) -> list[Row]:
    """Oldest first: a row for each text that it was given, and one for each time that it was given none."""
    return db.execute(
        """SELECT e.time, e.automatic, e.why_silent, i.place, i.memory_uid, i.reasons, m.text
           FROM recall_events e LEFT JOIN recall_items i ON i.event_id = e.id
           LEFT JOIN memory_items m ON m.uid = i.memory_uid
           WHERE e.session = ? ORDER BY e.time, i.rowid""",
        (session,),
    ).fetchall()


def record_shown(
    db: Connection, session: str, items: Sequence[Shown], confidence: float | None, why_silent: str | None
) -> int:
    """`confidence` is the gate's; a search that the model asked for has none."""
    event = db.execute(
        "INSERT INTO recall_events (session, time, automatic, confidence, why_silent) VALUES (?, ?, ?, ?, ?)",
        (session, time.time(), confidence is not None, confidence, to_stored(why_silent)),
    ).lastrowid
    db.executemany(
        "INSERT INTO recall_items VALUES (?, ?, ?, ?, ?, ?)",
        ((event, *item[:-1], json.dumps(to_data(item.reasons), ensure_ascii=False)) for item in items),
    )
    _count_recalls(db, event or 0, 1)
    return event or 0


def drop_reasons(db: Connection, uids: Iterable[str]) -> None:
    """They quote words that these memories no longer have."""
    db.executemany("UPDATE recall_items SET reasons = '[]' WHERE memory_uid = ?", ((uid,) for uid in uids))


def _count_recalls(db: Connection, event_id: int, change: int) -> None:
    db.execute(
        """UPDATE memory_items SET recalls = recalls + ?
           WHERE uid IN (SELECT memory_uid FROM recall_items WHERE event_id = ?)""",
        (change, event_id),
    )


def drop_recalls(db: Connection, before: float) -> None:
    db.execute("DELETE FROM recall_events WHERE time < ?", (before,))


def keep_only_switches(db: Connection) -> None:
    db.execute("DELETE FROM conversations WHERE NOT capture_off")


def still_knows(db: Connection, session: str) -> bool:
    """Its model could say the forgotten thing in any words, which no hash would recognise."""
    return tombstones.buried_since(db, [tombstones.witness(session)], compacted_at(db, session))
