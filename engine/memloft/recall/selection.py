"""Choose, from what the gate let through, what a model is given and in which order."""

from memloft.memories import rows
from memloft.memories.draft import is_about_the_user
from memloft.memories.links import amendments_of
from memloft.memories.revision.compare import Relation, relate
from memloft.messages import say, worded
from memloft.recall.context import Context
from memloft.recall.frame import Frame
from memloft.search.candidates import memory_candidate
from memloft.search.evidence import Evidence, weigh
from memloft.search.ranking import WEIGHTINGS
from memloft.search.results import hit_of
from memloft.search.searcher import Found
from memloft.settings.roles import Role
from memloft.store.connection import Connection
from memloft.text.fold import language_of
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

PINNED_LIMIT = 2
PINNED_BUDGET_CHARS = 760
AMENDMENTS_SHOWN = 2


def select(db: Connection, context: Context, found: Found, admitted: list[Evidence]) -> Frame:
    settings, frame = context.situation.settings, Frame(context)
    floor = WEIGHTINGS[settings.recall.mode].margin * max(
        (evidence.score for evidence in admitted), default=0
    )
    admitted = [evidence for evidence in admitted if evidence.score >= floor]

    def offer(offered: list[Evidence], limit: int, budget: int, label: str = "") -> None:
        used = 0
        # What the model already has keeps its place, so that asking again does not bring in the next best.
        for evidence in offered[:limit]:
            amends = worded(
                say("recall.amends", older=f"#{hit_of(evidence, highlighted=False).id}"),
                language_of(context.prompt),
            )
            group = [(evidence, label), *((later, amends) for later in _amending(db, found, evidence))]
            used += frame.add(group, budget - used, may_cut=not used)

    if context.is_opening and context.situation.role is Role.OWNER:
        offer(
            _pinned(db, found),
            PINNED_LIMIT,
            PINNED_BUDGET_CHARS,
            worded(say("recall.pinned"), language_of(context.prompt)),
        )
    pinned = {hit.id for hit in frame.hits}
    memories = [e for e in admitted if e.candidate.memory and e.candidate.memory.uid not in pinned]
    offer(
        _in_order_of_need(db, memories, context.project_key),
        settings.memory.recall_limit,
        settings.memory.budget_chars,
    )
    offer([e for e in admitted if e.candidate.note], settings.recall.limit, settings.recall.budget_chars)
    return frame


def _amending(db: Connection, found: Found, evidence: Evidence) -> list[Evidence]:
    if (memory := evidence.candidate.memory) is None:
        return []
    later = [newer for newer in amendments_of(db, memory) if not (newer.blocked or newer.muted)]
    amending = [weigh(found.plan, memory_candidate(newer)) for newer in later[-AMENDMENTS_SHOWN:]]
    for newer in amending:
        newer.score, newer.boosts = evidence.score, [say("recall.may_amend", id=memory.uid)]
    return amending


def _in_order_of_need(db: Connection, admitted: list[Evidence], project: str | None) -> list[Evidence]:
    """Without copies, and without another project's word on what this one has its own word on."""
    memories = [(evidence, memory) for evidence in admitted if (memory := evidence.candidate.memory)]
    own = [evidence for evidence, memory in memories if project and memory.project_key == project]
    # What amends another of them comes with that one.
    amending = {later.uid for _, memory in memories[:2] for later in amendments_of(db, memory)}
    chosen: list[Evidence] = []
    for evidence, memory in memories:
        is_foreign = memory.project_key not in (None, project) and not is_about_the_user(memory)
        if memory.uid in amending or (is_foreign and any(_are_alike(evidence, other) for other in own)):
            continue
        if not any(_is_copy(evidence, other) for other in chosen):
            chosen.append(evidence)
    return chosen or admitted[:1]


def _are_alike(*pair: Evidence) -> bool:
    """Cheap enough for every recall, and it needs no dictionary."""
    first, second = ({term for term in terms(e.candidate.text) if not is_stop_term(term)} for e in pair)
    return len(first & second) >= 0.25 * min(len(first), len(second))


def _is_copy(one: Evidence, other: Evidence) -> bool:
    return _are_alike(one, other) and relate(one.candidate.text, other.candidate.text) is Relation.DUPLICATE


def _pinned(db: Connection, found: Found) -> list[Evidence]:
    """Those that bear on the prompt first, then the most important."""
    scores = {e.candidate.memory.uid: e.score for e in found.pool if e.candidate.memory}
    memories = [memory for memory in rows.pinned(db) if not (memory.blocked or memory.muted)]
    memories.sort(key=lambda memory: (-scores.get(memory.uid, 0.0), -memory.importance, -memory.time))
    chosen = [weigh(found.plan, memory_candidate(memory)) for memory in memories[:PINNED_LIMIT]]
    for evidence, memory in zip(chosen, memories, strict=False):
        evidence.score, evidence.boosts = scores.get(memory.uid) or 0.0001, [say("reason.pinned")]
    return chosen
