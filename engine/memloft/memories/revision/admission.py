"""Let a new memory into the pool: merge it with its duplicate, and link or replace what it may correct.

Only a save replaces anything. Talk is only ever linked, and changes no saved memory.
"""

import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import structs

from memloft.memories import links, rows
from memloft.memories.draft import MAX_TAGS, distinct_tags, is_about_the_user
from memloft.memories.memory import StoredMemory
from memloft.memories.revision import amendments
from memloft.memories.revision.amendments import Claim, Topic
from memloft.memories.revision.compare import Relation, relate
from memloft.memories.revision.statement import read_statement
from memloft.store.connection import Connection
from memloft.store.keyword_index import match_any
from memloft.store.marks import wording
from memloft.store.term_counts import Statistics
from memloft.text.fold import fold
from memloft.text.identity import passage, text_hash
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

Outcome = Literal["created", "merged", "replaced"]

SIMILAR_MEMORIES = 10
SIMILAR_POSTINGS = 600
CLAIMS_SOUGHT = 3
SIMILAR_TO_A_CLAIM = 4
SAME_TEXTS = 200
MERGE_IMPORTANCE = 0.03


@dataclass
class Admission:
    memory: StoredMemory
    outcome: Outcome
    replaced: list[StoredMemory] = field(default_factory=list)
    amended: list[StoredMemory] = field(default_factory=list)


def similar_memories(
    db: Connection, text: str, also: Iterable[str] = (), project_key: str | None = None
) -> list[StoredMemory]:
    """Those that share the rarest terms of the text and of `also`: the project's first, then the most alike."""
    wanted = {term for term in terms(" ".join([text, *also])) if not is_stop_term(term)}
    counts = Statistics(db).counts(wanted)
    rarest: list[str] = []
    postings = 0
    for count, term in sorted((memories, term) for term, (_, memories) in counts.items() if memories):
        postings += count
        if len(rarest) >= 24 or (postings > SIMILAR_POSTINGS and rarest):
            break
        rarest.append(term)
    # When even the rarest term is common, only the newest of its rows are worth ranking.
    match = match_any([term] for term in rarest)
    alike = rows.best_of_newest_matches(db, match, SIMILAR_POSTINGS, SIMILAR_MEMORIES, project_key)
    same = rows.current_with_hash(db, text_hash(passage("", text)), SAME_TEXTS)
    return list({memory.uid: memory for memory in same + alike}.values())


def _is_copy(old: StoredMemory, new: StoredMemory) -> bool:
    lengths = sorted(len(memory.statement or memory.text) for memory in (old, new))
    if old.speaker != new.speaker or lengths[1] > 2 * lengths[0] + 40:
        return False
    if old.statement is None or new.statement is None:
        return old.statement == new.statement and relate(old.text, new.text) is Relation.DUPLICATE
    return relate(old.statement, new.statement) is Relation.DUPLICATE


def _can_merge(old: StoredMemory, new: StoredMemory) -> bool:
    if old.project_key != new.project_key:
        return False
    if old.rule == "standing" and old.kind == "captured":
        return False
    if old.rule == "standing" and new.rule != "standing":  # merging could give a rule a model's wording
        return wording(old.text) == wording(new.text)
    if old.kind != new.kind:  # repeating a saved fact word for word adds no copy
        return new.kind == "captured" and wording(old.text) == wording(new.text)
    return old.category == new.category or old.category_is_manual or old.statement == new.statement


def _neighbours(db: Connection, memory: StoredMemory, asserted: list[Claim]) -> list[StoredMemory]:
    """A claim is also sought in its plain form, since "I moved to Porto" shares no word with "I live in Berlin"."""
    text = memory.statement or memory.text
    plain = {claim.text: [token.word for token in claim.statement.claim] for claim in asserted}
    found = similar_memories(db, text, plain.get(text, ()), memory.project_key)
    parts = [claim for claim in asserted if claim.text != text and not claim.statement.hedged]
    parts = [claim for claim in parts if claim.statement.verb or claim.statement.current]
    for claim in sorted(parts, key=lambda claim: not claim.statement.current)[:CLAIMS_SOUGHT]:
        found += similar_memories(db, claim.text, plain[claim.text], memory.project_key)[:SIMILAR_TO_A_CLAIM]
    topic = Topic([text, *plain])
    distinct = {old.uid: old for old in found if old.uid != memory.uid}
    return [old for old in distinct.values() if topic.touches(fold(old.text))]


def _bears_on(old: StoredMemory, new: StoredMemory) -> bool:
    """Each project may have its own port, but the user has one home."""
    if old.speaker != new.speaker:
        return False
    is_shared = None in (old.project_key, new.project_key) or old.project_key == new.project_key
    return is_shared or (is_about_the_user(old) and is_about_the_user(new))


def _may_succeed(old: StoredMemory, new: StoredMemory) -> bool:
    if old.kind != "saved" or new.kind != "saved" or old.rule == "standing" or new.rule == "suggested":
        return False
    is_personal = new.project_key is None and not old.project_is_manual and is_about_the_user(old)
    return old.project_key == new.project_key or (is_personal and is_about_the_user(new))


def admit(
    db: Connection,
    memory: StoredMemory,
    replaces: StoredMemory | None = None,
    *,
    may_replace: Callable[[StoredMemory], bool] = lambda old: True,
    same_turn: Collection[str | None] = (),
    is_dated: bool = False,
) -> Admission:
    """Unless it `is_dated` by its caller, it is the latest word, whatever the clock says."""
    asserted = amendments.claims_of(memory)
    settled = {*same_turn, replaces.uid if replaces else None}
    neighbours = [
        old for old in _neighbours(db, memory, asserted) if old.uid not in settled and _bears_on(old, memory)
    ]
    copies = [old for old in neighbours if _is_copy(old, memory)]
    others = [old for old in neighbours if old not in copies]
    later = [old for old in others if is_dated and old.time > memory.time]
    amended = [old for old in others if old not in later and amendments.may_amend(old, asserted)]
    replaced = [replaces] if replaces else []
    replaced += [
        old
        for old in amended
        if _may_succeed(old, memory) and amendments.corrects_all_of(old, asserted) and may_replace(old)
    ]
    # Talk that goes back to an amended value is news, and takes its own place in the order.
    twins = [old for old in copies if memory.kind == "saved" or not links.amendments_of(db, old)]
    twin = next((old for old in twins if _can_merge(old, memory)), None)

    memory = _merged(db, twin, memory) if twin else memory
    memory.uid = memory.uid or rows.new_uid(db)
    for old in replaced:
        _succeed(memory, old)
        rows.put(db, old)
    rows.put(db, memory)

    if twin and not is_dated:
        links.settle(db, memory)
    amended = [old for old in amended if old not in replaced]
    for old in [*amended, *_talk_repeating(db, replaced, memory)]:
        links.link(db, old, memory)
    for newer in later:
        if amendments.may_amend(memory, amendments.claims_of(newer)):
            links.link(db, memory, newer)
    return Admission(memory, "replaced" if replaced else "merged" if twin else "created", replaced, amended)


def relink(db: Connection, memory: StoredMemory) -> None:
    """Its text has just been changed by the user, which makes it the latest word on its subject."""
    links.settle(db, memory)
    asserted = amendments.claims_of(memory)
    for old in _neighbours(db, memory, asserted):
        if _bears_on(old, memory) and amendments.may_amend(old, asserted):
            links.link(db, old, memory)


def _talk_repeating(db: Connection, outdated: list[StoredMemory], new: StoredMemory) -> list[StoredMemory]:
    return [
        talk
        for old in outdated[:CLAIMS_SOUGHT]
        for talk in similar_memories(db, old.statement or old.text, project_key=new.project_key)
        if talk.kind == "captured"
        and _bears_on(talk, new)
        and amendments.repeats_the_outdated(talk, old, new)
    ]


def _merged(db: Connection, old: StoredMemory, new: StoredMemory) -> StoredMemory:
    """The wording that says more stays current, and the other becomes its history."""
    if old.kind == new.kind:
        other = new
        if old.kind == "saved" and read_statement(new.text).keys > read_statement(old.text).keys:
            other = structs.replace(old, pinned=False)
            old.text, old.changed_at = new.text, time.time()
        known = [old, *rows.history_of(db, old.uid)]
        if wording(other.text) not in {wording(said) for m in known for said in (m.text, m.prompt) if said}:
            rows.put(db, structs.replace(other, uid=rows.new_uid(db), replaced_by=old.uid))
        if new.rule == "standing" or (new.rule and old.rule != "standing"):
            old.rule, old.rule_rank = new.rule, new.rule_rank
        old.merges += 1
        old.time = max(old.time, new.time)
        old.importance = min(1.0, old.importance + MERGE_IMPORTANCE)
        old.tags = distinct_tags([*old.tags, *new.tags])[:MAX_TAGS]
    old.set_origins([*old.origins, *new.origins])
    return old


def _succeed(new: StoredMemory, old: StoredMemory) -> None:
    """What the user decided about a fact holds for its new value."""
    new.pinned, new.blocked = new.pinned or old.pinned, new.blocked or old.blocked
    new.pinned_everywhere = new.pinned_everywhere or old.pinned_everywhere
    new.importance = max(new.importance, old.importance)
    new.tags = new.tags or old.tags
    if old.category_is_manual and not new.category_is_manual:
        new.category, new.confidence, new.category_is_manual = old.category, 1.0, True
        new.category_reasons = old.category_reasons
    old.pinned, old.replaced_by = False, new.uid
