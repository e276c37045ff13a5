"""How each candidate for a prompt scored, and whether it would be recalled."""

from collections.abc import Mapping

from msgspec import structs

from memloft.messages import say
from memloft.notes.review import read_reviewed
from memloft.recall.outcomes import Decided, Outcomes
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
    with read_reviewed(store) as db:
        decision = decide(store, situation, query)  # a larger limit would widen the pool that a recall has
        outcomes = Outcomes(db, decision)
    found, gate, notes = decision.found, decision.verdict.decision, list(decision.found.notes)
    given = decision.frame.hits
    if not situation.settings.recall.enabled:
        gate, given = GateDecision(False, gate.confidence, gate.threshold, [say("recall.disabled")]), []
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
            _explained(found, evidence, place, outcomes.of(evidence), decision.frame.context.project_names)
            for place, evidence in enumerate(found.pool[:limit], 1)
        ],
        gate,
        notes,
        # The statement names terms from the whole index, which only the owner may learn of.
        runnable_statement(found.values) if is_owner else "",
        given,
    )


def _explained(
    found: Found, evidence: Evidence, place: int, decided: Decided, project_names: Mapping[str | None, str]
) -> ExplainedHit:
    hit, candidate = hit_of(evidence), evidence.candidate
    if candidate.memory:
        hit = structs.replace(hit, project=project_names.get(candidate.memory.project_key))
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
        injected=decided.outcome == "given",
        outcome=decided.outcome,
        why=decided.why,
    )
