"""The panel's own queries: projects, conversations, what was lately recalled, and the quality of what is held."""

import json
import time

from msgspec import Struct

from memloft import Memloft
from memloft.doors.panel.listing import Wanted, condition_of
from memloft.memories.memory import MUTED_AFTER
from memloft.memories.projects import every_project
from memloft.memories.repository import is_excluded
from memloft.memories.rows import pool_size
from memloft.messages import from_data, say
from memloft.store.connection import Connection
from memloft.store.files import expanded
from memloft.text.times import DAY_SECONDS, to_iso

LATEST_RECALLS = 20
LATEST_CONVERSATIONS = 30
RECENT_DAYS = 30
_DOUBTFUL_CONFIDENCE = 0.5
_SHOWN_CHARS = 300


def stamps(loft: Memloft) -> dict[str, str]:
    """`store` changes with every write, and `memories` only when one comes, goes or is reworded."""
    with loft.read_tables() as db:
        (by_others,) = db.execute("PRAGMA data_version").fetchone()
        (newest,) = db.execute("SELECT max(id) FROM memory_items").fetchone()
        return {"store": f"{id(db)} {by_others} {db.total_changes}", "memories": f"{newest} {pool_size(db)}"}


class KnownProject(Struct, frozen=True):
    key: str
    name: str
    folder: str | None


def known_projects(loft: Memloft) -> list[KnownProject]:
    with loft.read_tables() as db:
        return [KnownProject(p.key, p.name, p.paths[-1] if p.paths else None) for p in every_project(db)]


def covered_by(loft: Memloft, patterns: list[str]) -> list[list[str]]:
    """For each entry of memory.excludeProjects, the known projects that it covers, or else the folder that it is."""
    with loft.read_tables() as db:
        known = every_project(db)

    def covered(pattern: str) -> list[str]:
        names = [p.name for p in known if any(is_excluded(path, [pattern]) for path in p.paths)]
        folder = expanded(pattern)
        return names or ([str(folder)] if folder.is_absolute() and folder.is_dir() else [])

    return [covered(pattern) for pattern in patterns]


class PastConversation(Struct, frozen=True):
    id: str
    time: str
    turns: int
    opening: str
    project: str | None


def latest_conversations(loft: Memloft, project: str) -> list[PastConversation]:
    with loft.read_tables() as db:
        condition, values = condition_of(db, Wanted(project=project))
        newest_first = db.execute(
            f"SELECT session, time FROM memory_items WHERE {condition} AND +position NOTNULL ORDER BY time DESC",
            values,
        )
        latest: dict[str, float] = {}
        for session, when in newest_first:
            if len(latest) == LATEST_CONVERSATIONS:
                break
            if session:
                latest.setdefault(session, when)
        newest_first.close()
        return [_conversation(db, session, when) for session, when in latest.items()]


def _conversation(db: Connection, session: str, when: float) -> PastConversation:
    turns, _, opening, project = db.execute(
        """SELECT count(*), min(position), substr(coalesce(prompt, text), 1, ?),
                  (SELECT name FROM projects WHERE key = project_key)
           FROM memory_items WHERE session = ? AND position NOTNULL AND replaced_by IS NULL""",
        (_SHOWN_CHARS, session),
    ).fetchone()
    return PastConversation(session, to_iso(when), turns, opening, project)


class RecalledItem(Struct, frozen=True):
    id: str | None
    """A memory's id; a note has `place` instead."""
    place: str | None
    text: str | None
    """None when the note has changed since."""
    score: float
    reasons: list[str]
    briefed: bool
    """It opened the conversation, whatever the prompt."""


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
    items, briefing = [], {say("reason.pinned"), say("reason.rule"), say("reason.last_time")}
    for uid, place, text, score, stored in rows:
        reasons = from_data(json.loads(stored))
        items.append(RecalledItem(uid, place, text, score, reasons, briefed=not briefing.isdisjoint(reasons)))
    return items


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
