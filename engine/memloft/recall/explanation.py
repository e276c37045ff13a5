"""How each candidate for a prompt scored, and whether it would be recalled."""

from memloft.messages import say
from memloft.recall.recall import decide
from memloft.search.candidates import runnable_statement
from memloft.search.evidence import Evidence
from memloft.search.filter import Filter
from memloft.search.results import ExplainedHit, Explanation, GateDecision, Hit, hit_of, reasons_for
from memloft.search.searcher import Found, Situation, find
from memloft.settings.roles import Role
from memloft.store.database import Store


def would_recall(store: Store, situation: Situation, prompt: str) -> list[Hit]:
    """The matches that a recall would give, without what opens every conversation."""
    decision = decide(store, situation, prompt)
    admitted = {hit_of(evidence, highlighted=False).id for evidence in decision.verdict.admitted}
    return [hit for hit in decision.frame.hits if hit.id in admitted]


def explain(store: Store, situation: Situation, query: str, limit: int, wanted: Filter) -> Explanation:
    decision = decide(store, situation, query, limit)
    found, gate, notes = decision.found, decision.verdict.decision, list(decision.found.notes)
    injected = {place for evidence in decision.frame.evidence for place in _places(evidence)}
    if not situation.settings.recall.enabled:
        gate, injected = (
            GateDecision(False, gate.confidence, gate.threshold, [say("recall.disabled")]),
            set(),
        )
    if found.plan.text != query.strip():
        notes.append(say("recall.prompt_trimmed"))
    is_owner, space = situation.role is Role.OWNER, situation.model.space
    # The candidates are those of a search, in which the owner also sees what no model is sent.
    query = found.plan.text
    found = find(store, situation.for_person(), query, limit, wanted)
    if found.narrowing.is_empty:
        notes = found.notes
    return Explanation(
        query,
        situation.settings.recall.mode,
        space.name if space else None,
        [
            _explained(found, evidence, place, injected)
            for place, evidence in enumerate(found.pool[:limit], 1)
        ],
        gate,
        notes,
        # The statement names terms from the whole index, which only the owner may learn of.
        runnable_statement(found.values) if is_owner else "",
    )


def _places(evidence: Evidence) -> list[object]:
    """A recalled passage stands for each of its chunks."""
    candidate = evidence.candidate
    if (note := candidate.note) is None:
        return [hit_of(evidence, highlighted=False).id]
    return [(note["real_path"], row["line"], row["text_hash"]) for row in candidate.parts or [note]]


def _explained(found: Found, evidence: Evidence, place: int, injected: set[object]) -> ExplainedHit:
    hit, candidate = hit_of(evidence), evidence.candidate
    return ExplainedHit(
        hit,
        rank=place if evidence.score else None,
        rrf_rank=candidate.rrf_rank,
        rrf=round(candidate.rrf, 4),
        arms=candidate.arms,
        bm25=round(evidence.bm25, 3),
        cosine=None if candidate.cosine is None else round(candidate.cosine, 3),
        coverage=round(evidence.coverage, 3),
        reasons=reasons_for(found.plan, evidence),
        injected=not injected.isdisjoint(_places(evidence)),
    )
