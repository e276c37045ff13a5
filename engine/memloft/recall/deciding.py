"""Recall and explain, for any caller: what a prompt is given, and why."""

from memloft.api.searching import checked_limit
from memloft.memories import conversations
from memloft.recall import selection as recalling
from memloft.recall.context import record_showing
from memloft.recall.gate import Verdict, judge
from memloft.runtime.engine import Engine
from memloft.search.candidates import runnable_statement
from memloft.search.results import ExplainedHit, Explanation, GateDecision, Hit, Recall, hit_of, reasons_for
from memloft.search.searcher import Found, Situation, find
from memloft.settings.roles import Caller, Role
from memloft.text.chatter import is_chatter
from memloft.text.identity import accepted
from memloft.text.prompts import prose_of


def _decide(
    engine: Engine, situation: Situation, prompt: str, limit: int, *, without_secrets: bool = False
) -> tuple[Found, Verdict, recalling.Selection]:
    found = find(engine.store, situation, prose_of(prompt), limit)
    session = situation.caller.session
    with engine.store.read() as db:
        since = conversations.compacted_at(db, session) if session else 0.0
    ranked = [evidence for evidence in found.matches if recalling.may_be_recalled(evidence, session, since)]
    if without_secrets:
        ranked = [evidence for evidence in ranked if not recalling.shows_a_secret([evidence])]
    if is_chatter(prompt):
        verdict = Verdict(
            [], GateDecision(False, 0.0, 1.0, ["the prompt is only a greeting, thanks or assent"])
        )
    else:
        verdict = judge(found, ranked, situation.model.space, situation.settings)
    with engine.store.read() as db:
        return found, verdict, recalling.select(db, situation, found, verdict, prompt)


def recall(engine: Engine, caller: Caller, prompt: str, *, wait: float | None = None) -> Recall:
    prompt = accepted(prompt, "prompt")
    if not engine.settings.recall.enabled:
        return Recall("", [])
    situation = engine.situation(caller, wait=wait)
    event, without_secrets = None, False
    while event is None:
        found, verdict, selection = _decide(engine, situation, prompt, 1, without_secrets=without_secrets)
        shown = [evidence for evidence, _ in selection.chosen]
        event = record_showing(engine, situation, found, shown, prompt, verdict.decision.confidence)
        without_secrets = True
    return Recall(recalling.framed(selection, prompt), [hit for _, hit in selection.chosen], event)


def would_recall(engine: Engine, prompt: str) -> list[Hit]:
    """What `recall` would inject into a new conversation, less the pinned memories. Nothing is recorded."""
    _, verdict, selection = _decide(engine, engine.situation(Caller()), accepted(prompt, "prompt"), 1)
    admitted = {hit_of(evidence, highlighted=False).id for evidence in verdict.admitted}
    return [hit for _, hit in selection.chosen if hit.id in admitted]


def explain(
    engine: Engine, caller: Caller, query: str, limit: int, *, every_folder: bool = False
) -> Explanation:
    query, limit = accepted(query, "query"), checked_limit(limit)
    situation = engine.situation(caller, every_folder=every_folder)
    found, verdict, selection = _decide(engine, situation, query, limit)
    decision, notes = verdict.decision, found.notes
    injected = {hit.id for _, hit in selection.chosen}
    if not situation.settings.recall.enabled:
        decision, injected = (
            GateDecision(False, decision.confidence, decision.threshold, ["recall.enabled is false"]),
            set(),
        )
    if found.plan.text != query.strip():
        notes = [
            *notes,
            "As in a recall, pasted logs and code, and the middle of a long text, were left out.",
        ]
    # The owner also sees what no model is sent, and that it is not injected.
    if situation.role is Role.OWNER:
        found = find(engine.store, situation.for_person(), prose_of(query), limit)
    candidates = [
        ExplainedHit(
            hit := hit_of(evidence),
            rank=place if evidence.score else None,
            rrf_rank=evidence.candidate.rrf_rank,
            rrf=round(evidence.candidate.rrf, 4),
            arms=evidence.candidate.arms,
            bm25=round(evidence.bm25, 3),
            cosine=None if evidence.candidate.cosine is None else round(evidence.candidate.cosine, 3),
            coverage=round(evidence.coverage, 3),
            reasons=reasons_for(found.plan, evidence),
            injected=hit.id in injected,
        )
        for place, evidence in enumerate(found.pool[:limit], 1)
    ]
    space = situation.model.space
    # The statement names terms from the whole index, which only the owner may learn of.
    sql = runnable_statement(found.values) if situation.role is Role.OWNER else ""
    return Explanation(
        found.plan.text,
        situation.settings.recall.mode,
        space.name if space else None,
        candidates,
        decision,
        notes,
        sql,
    )
