"""The panel's own queries: the list of memories, what was lately recalled, and the quality of what is held."""

import json
import re
import time
from typing import Any

from msgspec import Struct

from memloft import Memloft
from memloft.memories import projects
from memloft.memories.categories import CATEGORY_NAMES_ZH, parse_category
from memloft.memories.memory import MUTED_AFTER
from memloft.messages import from_data, say
from memloft.search.highlight import matching_spans
from memloft.search.results import Hit
from memloft.store.connection import Connection, Row
from memloft.store.keyword_index import match_any
from memloft.text.fold import fold
from memloft.text.identity import accepted
from memloft.text.terms import is_unspaced, runs, terms, word_terms
from memloft.text.times import DAY_SECONDS, to_iso

PAGE_ROWS = 120
NOTE_HITS = 30
MAX_QUERY_CHARS = 200
_SUMMARY_CHARS = 220
_CHARS_BEFORE_A_MATCH = 24
_ID = re.compile("#([0-9a-f]{4,})")
# The time and row id of the last memory shown. Unlike an offset, it holds while memories come and go.
Cursor = tuple[float, int]
LATEST_RECALLS = 20
RECENT_DAYS = 30
_DOUBTFUL_CONFIDENCE = 0.5
_SHOWN_CHARS = 300


class ListedMemory(Struct, frozen=True):
    id: str
    category: str
    time: str
    summary: str
    highlights: list[tuple[int, int]]
    project: str | None
    pinned: bool
    blocked: bool
    muted: bool


class Page(Struct, frozen=True):
    rows: list[ListedMemory]
    next: Cursor | None
    counts: dict[str, int] | None
    """Matches in each category. Only the first page has them."""


def page(loft: Memloft, query: str = "", category: str | None = None, after: Cursor | None = None) -> Page:
    """Newest first."""
    condition, values = _matching(query)
    narrowed = condition
    if category:
        narrowed += " AND +category = :category"  # the plus keeps SQLite on the index that gives the order
        values["category"] = str(parse_category(category))
    if after:
        narrowed += " AND (time, id) < (:time, :id)"
        values["time"], values["id"] = after
    counts = None
    with loft.read_tables() as db:
        found = db.execute(
            f"SELECT * FROM memory_items WHERE {narrowed} ORDER BY time DESC, id DESC LIMIT {PAGE_ROWS + 1}",
            values,
        ).fetchall()
        names = projects.project_names(db)
        if not after:
            counting = f"SELECT category, count(*) FROM memory_items WHERE {condition} GROUP BY category"
            counts = dict(db.execute(counting, values))
    shown, wanted = found[:PAGE_ROWS], set(terms(query))
    cursor = (shown[-1]["time"], shown[-1]["id"]) if len(found) > PAGE_ROWS else None
    return Page([_listed(row, wanted, names.get(row["project_key"])) for row in shown], cursor, counts)


def matching_ids(loft: Memloft, query: str) -> list[str]:
    condition, values = _matching(query)
    with loft.read_tables() as db:
        return [uid for (uid,) in db.execute(f"SELECT uid FROM memory_items WHERE {condition}", values)]


def matching_notes(loft: Memloft, query: str) -> list[Hit]:
    """From every process's folders, best first."""
    query = accepted(query, say("input.query"), MAX_QUERY_CHARS)
    return loft.conversation(wait=0).search(query, limit=NOTE_HITS, kind="note", all_folders=True).hits


def project_names(loft: Memloft) -> list[str]:
    with loft.read_tables() as db:
        return sorted(set(projects.project_names(db).values()))


def _matching(query: str) -> tuple[str, dict[str, Any]]:
    """A condition that holds when each word is in the text or the tags, or names the category or the id."""
    conditions, values = ["replaced_by IS NULL"], dict[str, Any]()
    for n, word in enumerate(dict.fromkeys(accepted(query, say("input.query"), MAX_QUERY_CHARS).split())):
        folded = fold(word)
        ways = [f"instr(lower(text), lower(:word{n}))"]
        values[f"word{n}"] = word
        if match := _match_text(folded):
            ways.insert(0, f"+id IN (SELECT rowid FROM memory_index WHERE memory_index MATCH :match{n})")
            values[f"match{n}"] = match
        ways += [
            f"category = '{category}'"
            for category, chinese in CATEGORY_NAMES_ZH.items()
            if folded in (chinese, category, f"{category}s")
        ]
        if named := _ID.fullmatch(folded):
            ways.append(f"uid GLOB '{named[1]}*'")
        conditions.append(f"({' OR '.join(ways)})")
    return " AND ".join(conditions), values


def _match_text(folded: str) -> str:
    """The last term is a prefix, because the word may still be being typed."""
    wanted = [
        term for _, run in runs(folded) for term in (terms(run) if is_unspaced(run) else word_terms(run)[:1])
    ]
    if not wanted:
        return ""
    return match_any([wanted]) + ("" if is_unspaced(wanted[-1]) else "*")


def _listed(row: Row, wanted: set[str], project: str | None) -> ListedMemory:
    text = " ".join(row["text"].split())
    spans = matching_spans(text, wanted) if wanted else []
    if spans and spans[0][0] > 3 * _CHARS_BEFORE_A_MATCH:
        cut = spans[0][0] - _CHARS_BEFORE_A_MATCH
        text, spans = f"…{text[cut:]}", [(start - cut + 1, end - cut + 1) for start, end in spans]
    return ListedMemory(
        id=row["uid"],
        category=row["category"],
        time=to_iso(row["time"]),
        summary=text[:_SUMMARY_CHARS],
        highlights=[span for span in spans if span[1] <= _SUMMARY_CHARS],
        project=project,
        pinned=bool(row["pinned"]),
        blocked=bool(row["blocked"]),
        muted=row["useless_in_a_row"] >= MUTED_AFTER,
    )


class RecalledItem(Struct, frozen=True):
    id: str | None
    """A memory's id; a note has `place` instead."""
    place: str | None
    text: str | None
    """None when the note has changed since."""
    score: float
    reasons: list[str]
    pinned: bool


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
    items = []
    for uid, place, text, score, stored in rows:
        reasons = from_data(json.loads(stored))
        items.append(RecalledItem(uid, place, text, score, reasons, pinned=say("reason.pinned") in reasons))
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
