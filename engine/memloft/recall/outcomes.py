"""What decided whether each candidate is given to a prompt."""

from functools import cached_property
from typing import NamedTuple

from memloft.memories.rules import pins_for, rules_for
from memloft.messages import say
from memloft.recall.eligibility import Bar, in_order_of_nearness
from memloft.recall.recall import Decision
from memloft.recall.selection import is_copy
from memloft.search.evidence import Evidence
from memloft.search.results import Outcome, hit_of
from memloft.settings.roles import Role
from memloft.store.connection import Connection


class Decided(NamedTuple):
    outcome: Outcome
    why: str


def _id(evidence: Evidence) -> str:
    return hit_of(evidence, highlighted=False).id


def _places(evidence: Evidence) -> list[object]:
    """A recalled passage stands for each of its chunks."""
    candidate = evidence.candidate
    if (note := candidate.note) is None:
        return [_id(evidence)]
    return [(note["real_path"], row["line"], row["text_hash"]) for row in candidate.parts or [note]]


class Outcomes:
    """A candidate may come from another search than the recall's own, so they are matched by id."""

    def __init__(self, db: Connection, decision: Decision) -> None:
        self._decision, self._context = decision, decision.frame.context
        self._situation, key = self._context.situation, self._context.project_key
        self._parts = {
            place: hit.part
            for evidence, hit in zip(decision.frame.evidence, decision.frame.hits, strict=True)
            for place in _places(evidence)
        }
        self._bars = {_id(evidence): bar for evidence, bar in decision.barred}
        self._judged = {_id(judgement.evidence): judgement for judgement in decision.verdict.judged}
        self._admitted = {_id(evidence): evidence for evidence in decision.verdict.admitted}
        is_briefed = (
            self._situation.role is Role.OWNER
            and self._context.is_opening
            and self._situation.settings.briefing.enabled
        )
        self._for_the_briefing = (
            {m.uid for m in (*rules_for(db, key), *pins_for(db, key))} if is_briefed else set()
        )

    def of(self, evidence: Evidence) -> Decided:
        id, memory, note = _id(evidence), evidence.candidate.memory, evidence.candidate.note
        if not self._situation.settings.recall.enabled:
            return Decided("barred", say("outcome.disabled"))
        if part := self._parts.get(_places(evidence)[0]):
            is_a_sequel = part == "match" and id not in self._admitted
            return Decided(
                "given", say("outcome.sequel" if is_a_sequel else f"given.{part.replace('-', '_')}")
            )
        if note and note["level"] > self._situation.clearance:
            return Decided("private", say("outcome.private"))
        if memory and (memory.blocked or memory.muted):
            return _barred(Bar.BLOCKED if memory.blocked else Bar.MUTED)
        if self._decision.frame.holds(evidence):
            return Decided("repeat", say("outcome.repeat"))
        if id in self._for_the_briefing:
            return Decided("no-room", say("outcome.briefing_full"))
        if bar := self._bars.get(id):
            return _barred(bar)
        if id in self._admitted:
            return self._crowded_out(self._admitted[id])
        return self._not_admitted(id)

    def _crowded_out(self, evidence: Evidence) -> Decided:
        frame, settings = self._decision.frame, self._situation.settings
        is_note = bool(evidence.candidate.note)
        if not is_note and any(is_copy(evidence, given) for given in frame.evidence):
            return Decided("repeat", say("outcome.repeat"))
        alike = [id for id, other in self._admitted.items() if bool(other.candidate.note) == is_note]
        limit = settings.recall.limit if is_note else settings.memory.recall_limit
        if alike.index(_id(evidence)) >= limit:
            return Decided("no-room", say("outcome.over_limit", limit=limit))
        budget = (settings.recall if is_note else settings.memory).budget_chars
        return Decided("no-room", say("outcome.over_budget", budget=budget))

    def _not_admitted(self, id: str) -> Decided:
        verdict = self._decision.verdict
        if judgement := self._judged.get(id):
            confidence, threshold = judgement.chances(self._situation.settings.recall.eagerness)
            if confidence >= threshold:
                return Decided("outranked", say("outcome.outshone"))
            return Decided("too-weak", say("outcome.unsure", confidence=confidence, threshold=threshold))
        if id not in self._eligible:
            return Decided("too-weak", say("outcome.little_in_common"))
        if not verdict.judged:  # the prompt itself needs nothing
            return Decided("barred", say("outcome.not_for_this_prompt", reason=verdict.decision.reasons[0]))
        return Decided("outranked", say("outcome.outranked"))

    @cached_property
    def _eligible(self) -> set[str]:
        unbarred = [evidence for evidence, bar in self._decision.barred if bar is None]
        return set(map(_id, in_order_of_nearness(self._context, self._decision.found, unbarred)))


def _barred(bar: Bar) -> Decided:
    match bar:
        case Bar.BLOCKED:
            return Decided("blocked", say("outcome.blocked"))
        case Bar.MUTED:
            return Decided("muted", say("outcome.muted"))
        case Bar.OTHER_PROJECT:
            return Decided("other-project", say("outcome.other_project"))
        case _:
            return Decided("barred", say("outcome.barred", reason=bar.reason))
