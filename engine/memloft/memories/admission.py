"""Let a new memory into the pool: merge it with its duplicate, or let it correct what it contradicts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from memloft.memories import rows
from memloft.memories.claims import Claim, Topic
from memloft.memories.compare import Relation, relate
from memloft.memories.corrections import Clash, Outdated, add_echoes, claims_of, find_clash, split_off
from memloft.memories.drafting import MAX_TAGS, distinct_tags
from memloft.memories.memory import StoredMemory
from memloft.memories.statement import read_statement
from memloft.store.connection import Connection
from memloft.store.keyword_index import count_terms, match_any
from memloft.text.fold import fold
from memloft.text.identity import passage, text_hash
from memloft.text.sentences import sentences
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

Outcome = Literal["created", "merged", "replaced"]

SIMILAR_MEMORIES = 10
SIMILAR_POSTINGS = 600
CLAIMS_SOUGHT = 3
SIMILAR_TO_A_CLAIM = 4
MERGE_IMPORTANCE = 0.03


@dataclass
class Admission:
    memory: StoredMemory
    outcome: Outcome
    replaced: list[StoredMemory] = field(default_factory=list)
    may_conflict: list[StoredMemory] = field(default_factory=list)


def similar_memories(db: Connection, text: str, also: Iterable[str] = ()) -> list[StoredMemory]:
    """Those that share the rarest terms of the text and of `also`, the most alike first."""
    wanted = {term for term in terms(" ".join([text, *also])) if not is_stop_term(term)}
    counts = count_terms(db, wanted)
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


def _is_copy(old: StoredMemory, new: StoredMemory) -> bool:
    lengths = sorted(len(memory.statement or memory.text) for memory in (old, new))
    if old.speaker != new.speaker or lengths[1] > 2 * lengths[0] + 40:
        return False
    if old.statement is None or new.statement is None:
        return old.statement == new.statement and relate(old.text, new.text) is Relation.DUPLICATE
    return relate(old.statement, new.statement) is Relation.DUPLICATE


def _can_merge(old: StoredMemory, new: StoredMemory) -> bool:
    if old.kind != new.kind:
        return new.kind == "captured"  # repeating a saved fact adds no copy
    return old.category == new.category or old.category_is_manual or old.statement == new.statement


def _neighbours(db: Connection, memory: StoredMemory, asserted: list[Claim]) -> list[StoredMemory]:
    """A claim is also sought in its plain form, since "I moved to Porto" shares no word with "I live in Berlin"."""
    text = memory.statement or memory.text
    plain = {claim.text: [token.word for token in claim.statement.claim] for claim in asserted}
    found = similar_memories(db, text, plain.get(text, ()))
    parts = [claim for claim in asserted if claim.text != text and not claim.statement.hedged]
    parts = [claim for claim in parts if claim.statement.verb or claim.statement.current]
    for claim in sorted(parts, key=lambda claim: not claim.statement.current)[:CLAIMS_SOUGHT]:
        found += similar_memories(db, claim.text, plain[claim.text])[:SIMILAR_TO_A_CLAIM]
    topic = Topic([text, *plain])
    distinct = {old.uid: old for old in found if old.uid != memory.uid}
    return [old for old in distinct.values() if topic.touches(fold(old.text))]


def admit(db: Connection, memory: StoredMemory, replaces: Sequence[StoredMemory] = ()) -> Admission:
    asserted = claims_of(memory)
    settled = {old.uid for old in replaces}
    neighbours = [old for old in _neighbours(db, memory, asserted) if old.uid not in settled]
    copies = [old for old in neighbours if _is_copy(old, memory)]
    others = [old for old in neighbours if old not in copies]
    clashes = {old.uid: find_clash(old, memory, asserted) for old in others if old.time <= memory.time}
    later = [old for old in others if old.time > memory.time]
    twin = next((old for old in copies if _can_merge(old, memory)), None)

    outdated = [Outdated.of(old.statement or old.text, memory.text) for old in replaces]
    outdated += [Outdated.of(c.text, memory.text) for clash in clashes.values() for c in clash.claims]
    settled |= {memory.uid, *(old.uid for old in copies)}
    for fact in outdated[:CLAIMS_SOUGHT]:
        for old in similar_memories(db, fact.text):
            if old.uid not in settled and old.time <= memory.time:
                clashes.setdefault(old.uid, Clash(old))
    for clash in clashes.values():
        add_echoes(clash, memory, outdated)

    memory = _merged(twin, memory) if twin else memory
    memory.uid = memory.uid or rows.new_uid(db)
    corrected = [*replaces, *(split_off(db, clash) for clash in clashes.values() if clash.claims)]
    if not corrected and not twin:  # something said long ago and stored late may already be history
        memory.replaced_by = next((old.uid for old in later if _corrects_all_of(memory, old)), None)
    for old in corrected:
        _succeed(memory, old)
        rows.put(db, old)
    rows.put(db, memory)
    outcome: Outcome = "replaced" if corrected else "merged" if twin else "created"
    suspects = [clash.memory for clash in clashes.values() if clash.is_suspected and not clash.claims]
    return Admission(memory, outcome, corrected, suspects)


def _corrects_all_of(earlier: StoredMemory, later: StoredMemory) -> bool:
    return any(claim.text == earlier.statement for claim in find_clash(earlier, later, claims_of(later)).said)


def copies_of(db: Connection, memory: StoredMemory) -> list[StoredMemory]:
    """Captured talk that states the same thing, and would outlive a correction."""
    return [
        other
        for other in similar_memories(db, memory.statement or memory.text)
        if other.uid != memory.uid and other.kind == "captured" and _is_copy(other, memory)
    ]


def _merged(old: StoredMemory, new: StoredMemory) -> StoredMemory:
    says_more = read_statement(new.text).keys > read_statement(old.text).keys
    if old.kind == new.kind == "saved" and says_more:  # no acknowledged word may be lost
        old.text = new.text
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
    if old.kind == "saved" and new.text == new.statement and len(sentences(new.text)) == 1:
        new.kind = "saved"
    if old.category_is_manual and not new.category_is_manual:
        new.category, new.confidence, new.category_is_manual = old.category, 1.0, True
        new.category_reasons = old.category_reasons
    old.pinned, old.replaced_by = False, new.uid
