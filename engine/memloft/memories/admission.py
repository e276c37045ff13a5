"""Let a new memory into the pool: merge it with its duplicate, or let it correct what it contradicts."""

from dataclasses import dataclass, field
from typing import Literal

from memloft.memories import rows
from memloft.memories.compare import Relation, relate
from memloft.memories.drafting import MAX_TAGS, distinct_tags
from memloft.memories.memory import StoredMemory
from memloft.store.connection import Connection
from memloft.store.keyword_index import count_terms, match_any
from memloft.text.identity import passage, text_hash
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

Outcome = Literal["created", "merged", "replaced"]

SIMILAR_MEMORIES = 10
SIMILAR_POSTINGS = 600
MERGE_IMPORTANCE = 0.03


@dataclass
class Admission:
    memory: StoredMemory
    outcome: Outcome
    replaced: list[StoredMemory] = field(default_factory=list)
    may_conflict: list[StoredMemory] = field(default_factory=list)


def similar_memories(db: Connection, text: str) -> list[StoredMemory]:
    """Those that share the text's rarest terms, the most alike first."""
    counts = count_terms(db, {term for term in terms(text) if not is_stop_term(term)})
    rarest: list[str] = []
    postings = 0
    for count, term in sorted((memories, term) for term, (_, memories) in counts.items() if memories):
        postings += count
        if len(rarest) >= 24 or (postings > SIMILAR_POSTINGS and rarest):
            break
        rarest.append(term)
    # When even the rarest term is common, only the newest of its rows are worth ranking.
    ids = db.execute(
        """SELECT id FROM (SELECT rowid AS id, rank FROM memory_index WHERE memory_index MATCH ?
                           ORDER BY rowid DESC LIMIT ?) ORDER BY rank, id DESC LIMIT ?""",
        (match_any([term] for term in rarest), SIMILAR_POSTINGS, SIMILAR_MEMORIES),
    ).fetchall()
    same = rows.select(db, "text_hash = ? AND replaced_by IS NULL LIMIT 20", text_hash(passage("", text)))
    alike = [memory for (row_id,) in ids for memory in rows.select(db, "id = ?", row_id)]
    return list({memory.uid: memory for memory in same + alike}.values())


def _relation(old: StoredMemory, new: StoredMemory) -> Relation:
    if old.speaker != new.speaker:
        return Relation.DISTINCT
    if old.statement is None or new.statement is None:
        is_copy = old.statement == new.statement and relate(old.text, new.text) is Relation.DUPLICATE
        return Relation.DUPLICATE if is_copy else Relation.DISTINCT
    relation = relate(old.statement, new.statement)
    # Each project may have its own port, and talk in passing should not hide what was pinned.
    in_two_projects = old.project_key and new.project_key and old.project_key != new.project_key
    if relation is Relation.CORRECTION and (in_two_projects or (old.pinned and new.kind == "captured")):
        return Relation.UNSURE
    return relation


def _can_merge(old: StoredMemory, new: StoredMemory) -> bool:
    if old.kind != new.kind:
        return new.kind == "captured"  # repeating a saved fact adds no copy
    return old.category == new.category or old.category_is_manual or old.statement == new.statement


def admit(db: Connection, memory: StoredMemory, replaces: StoredMemory | None = None) -> Admission:
    related: dict[Relation, list[StoredMemory]] = {relation: [] for relation in Relation}
    for old in similar_memories(db, memory.statement or memory.text):
        if old.uid not in (memory.uid, replaces and replaces.uid):
            related[_relation(old, memory)].append(old)
    twin = next((old for old in related[Relation.DUPLICATE] if _can_merge(old, memory)), None)
    memory = _merged(twin, memory) if twin else memory
    memory.uid = memory.uid or rows.new_uid(db)

    corrected = [old for old in related[Relation.CORRECTION] if old.time <= memory.time]
    if replaces:
        corrected += [replaces, *(old for old in copies_of(db, replaces) if old.uid != memory.uid)]
    else:  # something said long ago and stored late is already history
        later = (old.uid for old in related[Relation.CORRECTION] if old.time > memory.time)
        memory.replaced_by = next(later, None)
    corrected = list({old.uid: old for old in corrected}.values())
    for old in corrected:
        _succeed(memory, old)
        rows.put(db, old)
    rows.put(db, memory)
    outcome: Outcome = "replaced" if corrected else "merged" if twin else "created"
    return Admission(
        memory, outcome, corrected, [old for old in related[Relation.UNSURE] if not old.replaced_by]
    )


def copies_of(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    """Captured talk that states the same thing, and would outlive a correction."""
    return [
        other
        for other in similar_memories(db, memory.statement or memory.text)
        if other.uid != memory.uid
        and other.kind == "captured"
        and _relation(other, memory) is Relation.DUPLICATE
    ]


def _merged(old: StoredMemory, new: StoredMemory) -> StoredMemory:
    if old.kind == new.kind == "saved":
        old.text = new.text  # the newest wording, since nothing acknowledged may be lost
    old.merges += 1
    old.time = max(old.time, new.time)
    old.importance = min(1.0, old.importance + MERGE_IMPORTANCE)
    old.tags = distinct_tags([*old.tags, *new.tags])[:MAX_TAGS]
    return old


def _succeed(new: StoredMemory, old: StoredMemory) -> None:
    """What the user decided about a fact holds for its new value."""
    new.pinned, new.blocked = new.pinned or old.pinned, new.blocked or old.blocked
    new.importance = max(new.importance, old.importance)
    new.tags = new.tags or old.tags
    if old.kind == "saved":
        new.kind = "saved"
    if old.category_is_manual and not new.category_is_manual:
        new.category, new.confidence, new.category_is_manual = old.category, 1.0, True
        new.category_reasons = old.category_reasons
    old.pinned, old.replaced_by = False, new.uid
