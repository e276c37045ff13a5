"""How memory is doing: what it lately gave to conversations, and the quality of what it holds."""

import json
import time

from msgspec import Struct

from memloft import Memloft
from memloft.memories.memory import MUTED_AFTER
from memloft.store.connection import Connection
from memloft.text.times import DAY_SECONDS, to_iso

LATEST_RECALLS = 20
RECENT_DAYS = 30
_DOUBTFUL_CONFIDENCE = 0.5
_SHOWN_CHARS = 300


class RecalledItem(Struct, frozen=True):
    id: str | None
    """A memory's id; a note has `place` instead."""
    place: str | None
    text: str | None
    """None when the note has changed since."""
    score: float
    reasons: list[str]


class PastRecall(Struct, frozen=True):
    time: str
    session: str
    confidence: float | None
    """The gate's. A search that the model asked for has none."""
    items: list[RecalledItem]


class Quality(Struct, frozen=True, rename="camel"):
    categories: dict[str, int]
    memories: int
    saved: int
    pinned: int
    silenced: int
    never_recalled: int
    doubtful: int
    merges: int
    useful: int
    useless: int
    prompts: int
    prompts_with_recall: int
    limit: int


def latest_recalls(loft: Memloft) -> list[PastRecall]:
    """Those that gave the model something, newest first."""
    with loft.read_tables() as db:
        events = db.execute(
            """SELECT id, time, session, confidence FROM recall_events
               WHERE id IN (SELECT DISTINCT event_id FROM recall_items ORDER BY event_id DESC LIMIT ?)
               ORDER BY id DESC""",
            (LATEST_RECALLS,),
        ).fetchall()
        return [
            PastRecall(to_iso(at), session, confidence, _items(db, event))
            for event, at, session, confidence in events
        ]


def _items(db: Connection, event: int) -> list[RecalledItem]:
    rows = db.execute(
        """SELECT memory_uid, place,
                  substr(coalesce((SELECT text FROM memory_items WHERE uid = i.memory_uid),
                                  (SELECT text FROM note_chunks WHERE text_hash = i.text_hash)), 1, ?),
                  score, reasons
           FROM recall_items i WHERE event_id = ? ORDER BY score DESC""",
        (_SHOWN_CHARS, event),
    )
    return [RecalledItem(uid, place, text, score, json.loads(why)) for uid, place, text, score, why in rows]


def quality(loft: Memloft) -> Quality:
    with loft.read_tables() as db:
        categories = dict(
            db.execute(
                "SELECT category, count(*) FROM memory_items WHERE replaced_by IS NULL GROUP BY category"
            )
        )
        held = db.execute(
            """SELECT count(*) AS memories, total(kind = 'saved') AS saved, total(pinned) AS pinned,
                      total(blocked OR useless_in_a_row >= ?) AS silenced,
                      total(recalls = 0) AS never_recalled, total(confidence < ?) AS doubtful,
                      total(merges) AS merges, total(useful) AS useful, total(useless) AS useless
               FROM memory_items NOT INDEXED WHERE replaced_by IS NULL""",
            (MUTED_AFTER, _DOUBTFUL_CONFIDENCE),
        ).fetchone()
        asked = db.execute(
            """SELECT count(*) AS prompts,
                      total(EXISTS (SELECT 1 FROM recall_items WHERE event_id = id)) AS prompts_with_recall
               FROM recall_events WHERE automatic AND time > ?""",
            (time.time() - RECENT_DAYS * DAY_SECONDS,),
        ).fetchone()
    counts = {name: int(value) for name, value in (dict(held) | dict(asked)).items()}
    return Quality(categories, **counts, limit=loft.config.get("memory.maxCount"))
