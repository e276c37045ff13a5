"""Stage 2: the pool of texts worth a closer look, from one SQL statement."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from memloft.memories.memory import StoredMemory
from memloft.notes.rows import ENTRY_COLUMNS
from memloft.search.keyword_budget import Keyword, keyword_queries
from memloft.search.narrowing import Admitted, Narrowing, Scope
from memloft.search.periods import Period
from memloft.search.plan import Plan
from memloft.settings.levels import Level
from memloft.settings.settings import SearchSettings
from memloft.store.connection import Connection, Row, statement
from memloft.store.keyword_index import NOTE_INDEX, PUBLIC_INDEX
from memloft.store.vector_index import ITEM_STEP, MODEL_STEP
from memloft.text.identity import text_hash
from memloft.text.stop_words import is_stop_term

if TYPE_CHECKING:
    from memloft.embeddings.space import QueryVector, VectorSpace

# How many of the fused candidates go on, in pools. Memories have more arms.
NOTES_KEPT, MEMORIES_KEPT = 1.0, 2.25
ARM_WEIGHTS = {"keyword": 1.0, "synonym": 0.5, "exact": 2.0, "tag": 0.4, "date": 0.8}
WITH_NEIGHBOURS = 12
DATE_SLACK_DAYS = 1
MOST_DAILY_CHUNKS = 200
# In a longer text a marked word is seldom the point, and finding it means reading rows.
LONGEST_WITH_EXACT_WORDS = 200
_LAST_ID = 2**63 - 1


@dataclass
class Candidate:
    text: str
    text_hash: int
    labels: str
    day: date | None
    note: Row | None = None
    memory: StoredMemory | None = None
    arms: dict[str, int] = field(default_factory=dict)
    rrf: float = 0.0
    rrf_rank: int | None = None
    cosine: float | None = None
    parts: list[Row] = field(default_factory=list)
    """The chunks that `text` was joined from, unless it is only that of `note`."""
    more: bool = False

    @property
    def seen(self) -> str:
        """What a reader sees of the text, which is what is scored."""
        return str(self.note["seen"]) if self.note else self.text

    @property
    def text_hashes(self) -> list[int]:
        return [part["text_hash"] for part in self.parts] or [self.text_hash]

    @property
    def heading(self) -> str:
        first = self.parts[0] if self.parts else self.note
        return str(first["heading"]) if first else ""


def keyword_parameters(plan: Plan, narrowing: Narrowing, budgets: float = 1) -> dict[str, str]:
    content = {
        term: weight for term, weight in plan.weights.items() if not is_stop_term(term)
    } or plan.weights
    keywords: list[Keyword] = [(weight, (term,)) for term, weight in content.items()]
    synonyms: list[Keyword] = []
    for expansion in plan.expansions:
        worth = sum(plan.weights[term] for term in expansion.terms)
        for substitute in expansion.substitutes:
            (keywords if substitute.relation in ("typo", "prefix") else synonyms).append(
                (worth * substitute.share, substitute.terms)
            )
    return keyword_queries(plan, keywords, synonyms, narrowing, budgets)


def _mask_parameters(kind: str, admitted: Admitted | None) -> dict[str, Any]:
    first, last = (admitted.first, admitted.first + len(admitted.mask) - 1) if admitted else (0, _LAST_ID)
    return {f"{kind}_mask": admitted and admitted.mask, f"{kind}_first": first, f"{kind}_last": last}


def parameters(
    plan: Plan,
    scope: Scope,
    narrowing: Narrowing,
    settings: SearchSettings,
    space: "VectorSpace | None",
    vector: "QueryVector | None",
    limit: int,
) -> dict[str, Any]:
    exact = [part for part in plan.exact if part.is_phrase or len(plan.text) <= LONGEST_WITH_EXACT_WORDS]
    pool = max(settings.candidate_pool, limit)
    has_model = space is not None and not space.is_hashed
    survivors = min(int(pool * (2.5 if has_model else 1.5)), 4096)
    return {
        **keyword_parameters(plan, narrowing),
        **_mask_parameters("note", narrowing.notes),
        **_mask_parameters("memory", narrowing.memories),
        "exact": json.dumps([way for part in exact for way in part.for_sql()]),
        "category": plan.intent.category if plan.intent else None,
        "periods": json.dumps([period.for_sql(DATE_SLACK_DAYS) for period in plan.periods]),
        "model": space.model_id if space else None,
        "model_step": MODEL_STEP,
        "item_step": ITEM_STEP,
        "vector": vector.int8 if vector else None,
        "bits": vector.bits if vector else None,
        "survivors": survivors,
        "nearest": None,
        "nearest_memories": None,
        "clearance": int(scope.clearance),
        "folders": json.dumps(list(scope.folder_ids)),
        "every_folder": int(scope.is_every_folder),
        "pool": pool,
        "notes_kept": int(pool * NOTES_KEPT),
        "memories_kept": int(pool * MEMORIES_KEPT),
        "with_neighbours": WITH_NEIGHBOURS,
        "rrf_k": float(settings.rrf_k),
        "arm_weights": json.dumps(ARM_WEIGHTS | {"vector": 1.0 if has_model else 0.3}),
    }


def _statement(values: dict[str, Any]) -> str:
    index = PUBLIC_INDEX if values["clearance"] == Level.PUBLIC else NOTE_INDEX
    return statement("candidates").replace(NOTE_INDEX.table, index.table)


def runnable_statement(values: dict[str, Any]) -> str:
    """The statement with its values written in, for `memloft sql`."""

    def literal(name: re.Match[str]) -> str:
        value = values[name[1]]
        if isinstance(value, str):
            return "'{}'".format(value.replace("'", "''"))
        return "NULL" if value is None else f"x'{value.hex()}'" if isinstance(value, bytes) else repr(value)

    return re.sub(r":(\w+)", literal, _statement(values))


def fetch_candidates(db: Connection, values: dict[str, Any]) -> list[Candidate]:
    pool = db.execute(_statement(values), values).fetchall()
    found = _read(db, [(row["kind"], row["id"]) for row in pool], values["clearance"])
    for row, candidate in zip(pool, found, strict=True):
        candidate.arms, candidate.rrf = json.loads(row["arms"]), row["rrf"]
        candidate.rrf_rank, candidate.cosine = row["rrf_rank"], row["cosine"]
    return found


def newest_candidates(db: Connection, values: dict[str, Any], limit: int) -> list[Candidate]:
    """For a filter without words: the memories that pass it, and the opening of each note that does."""
    rows = db.execute(statement("newest"), values | {"limit": limit})
    return _read(db, [(row["kind"], row["id"]) for row in rows], values["clearance"])


def _read(db: Connection, wanted: Sequence[tuple[str, int]], clearance: int) -> list[Candidate]:
    ids = {kind: json.dumps([row for own, row in wanted if own == kind]) for kind in ("note", "memory")}
    notes = db.execute(
        f"""SELECT wanted.value ->> 1 AS id, c.id AS chunk_id, c.file_id, c.level, c.line, c.text_hash, c.heading,
                  c.text, c.section, f.path, f.real_path, f.day, f.copy, f.spec, d.path AS root, {ENTRY_COLUMNS}
           FROM json_each(?) wanted CROSS JOIN note_chunks c ON c.id = wanted.value ->> 0
           JOIN note_files f ON f.id = c.file_id JOIN note_folders d ON d.id = c.folder_id""",
        (json.dumps(_shown_ids(db, ids["note"], clearance)),),
    )
    found = {("note", row["chunk_id"]): _note_candidate(row) for row in notes}
    memories = db.execute(
        "SELECT m.* FROM json_each(?) wanted CROSS JOIN memory_items m ON m.id = wanted.value",
        (ids["memory"],),
    )
    found |= {("memory", row["id"]): memory_candidate(StoredMemory.from_row(row)) for row in memories}
    return [found[key] for key in wanted]


def _shown_ids(db: Connection, chunk_ids: str, clearance: int) -> list[tuple[int, int]]:
    """The gaps between row ids would tell a guest how much is hidden, so a guest's ids come from the place."""
    if clearance > Level.PUBLIC:
        return [(chunk, chunk) for chunk in json.loads(chunk_ids)]
    places = db.execute(
        """SELECT c.id, json_array(f.real_path, c.line, c.text_hash) FROM json_each(?) wanted
           CROSS JOIN note_chunks c ON c.id = wanted.value JOIN note_files f ON f.id = c.file_id""",
        (chunk_ids,),
    )
    return [(chunk, text_hash(place) % 2**48) for chunk, place in places]


def daily_notes(db: Connection, periods: Sequence[Period], scope: Scope) -> list[Candidate]:
    """The prose of the notes that are dated in these periods, in reading order, without front matter or copies."""
    chunks = db.execute(
        f"""SELECT c.*, f.path, f.real_path, f.day, f.copy, d.path AS root, {ENTRY_COLUMNS}
           FROM json_each(?) period
           CROSS JOIN note_files f ON f.day BETWEEN period.value ->> 'first' AND period.value ->> 'last'
           CROSS JOIN note_chunks c ON c.file_id = f.id CROSS JOIN note_folders d ON d.id = f.folder_id
           WHERE +f.folder_id IN (SELECT value FROM json_each(?)) AND c.level <= ? AND c.text <> ''
             AND c.section >= 0 AND c.link_words IS NULL AND f.copy IS NULL
           GROUP BY c.id ORDER BY f.day DESC, f.id, c.line, c.position LIMIT ?""",
        (
            json.dumps([p.for_sql(0) for p in periods]),
            json.dumps(scope.folder_ids),
            scope.clearance,
            MOST_DAILY_CHUNKS,
        ),
    )
    return [_note_candidate(row) for row in chunks]


def _note_candidate(row: Row) -> Candidate:
    day = date.fromisoformat(row["day"]) if row["day"] else None
    return Candidate(row["text"], row["text_hash"], row["labels"], day, note=row)


def memory_candidate(memory: StoredMemory) -> Candidate:
    day = datetime.fromtimestamp(memory.time).date()
    return Candidate(memory.text, memory.text_hash, memory.labels, day, memory=memory)
