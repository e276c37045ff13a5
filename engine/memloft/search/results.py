"""What a search, a recall and an explanation give back."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from memloft.memories.memory import Version
from memloft.messages import say
from memloft.search.evidence import Evidence
from memloft.search.highlight import matching_spans
from memloft.search.plan import Plan
from memloft.text.stop_words import is_stop_term
from memloft.text.times import to_iso

SearchState = Literal["ok", "no-match", "empty-query", "empty-index", "indexing", "restricted"]
Part = Literal["rule", "pinned", "last-time", "timeline", "match"]
Outcome = Literal[
    "given", "blocked", "muted", "other-project", "private", "barred", "repeat", "no-room", "outranked", "too-weak"
]  # fmt: skip


class Hit(Struct, frozen=True, omit_defaults=True, rename="camel"):
    id: str
    kind: Literal["note", "memory"]
    text: str
    score: float
    path: str | None = None
    line: int | None = None
    heading: str | None = None
    time: str | None = None
    category: str | None = None
    highlights: list[tuple[int, int]] = []
    """Start and end, in code points, of each part of `text` that matched."""
    project: str | None = None
    amended_by: list[Version] = []
    """Later memories that may amend this one, oldest first."""
    copy: Literal["backup", "conflict"] | None = None
    """Set when the note is a copy that an app or a sync tool made, and so may be out of date."""
    part: Part | None = None
    """Why a recall's text holds it."""
    more: bool = False
    """Whether the note's section goes on after `text`."""


class SearchResult(Struct, frozen=True):
    hits: list[Hit]
    state: SearchState
    notes: list[str]
    """Why there are no hits, or what makes them partial, in the query's language."""


class Recall(Struct, frozen=True):
    text: str
    hits: list[Hit]
    id: int | None = None


class Briefing(Struct, frozen=True, rename="camel"):
    text: str
    hits: list[Hit]
    left_out: list[Version]
    """The rules and pins that did not fit."""
    room: int
    """How many more characters of them would."""
    id: int | None = None


class ExplainedHit(Struct, frozen=True, rename="camel"):
    hit: Hit
    rank: int | None
    """None for a candidate that matches too little to be a hit."""
    rrf_rank: int | None
    rrf: float
    arms: dict[str, int]
    bm25: float
    cosine: float | None
    coverage: float
    reasons: list[str]
    injected: bool
    outcome: Outcome
    why: str
    """What decided the outcome, as a sentence."""


class GateDecision(Struct, frozen=True):
    open: bool
    confidence: float
    threshold: float
    reasons: list[str]


class Explanation(Struct, frozen=True):
    query: str
    mode: str
    model: str | None
    candidates: list[ExplainedHit]
    gate: GateDecision
    notes: list[str]
    sql: str
    given: list[Hit]
    """All that a recall would give, with the briefing, whether or not it is among the candidates."""


def _matching_terms(evidence: Evidence) -> set[str]:
    found = {term for term in evidence.matched if not is_stop_term(term)} or set(evidence.matched)
    return found.union(*(substitute.terms for _, substitute in evidence.substituted))


def hit_of(evidence: Evidence, *, highlighted: bool = True) -> Hit:
    candidate, score = evidence.candidate, round(evidence.score, 4)
    spans = matching_spans(candidate.text, _matching_terms(evidence)) if highlighted else []
    if memory := candidate.memory:
        return Hit(
            memory.uid,
            "memory",
            memory.text,
            score,
            time=to_iso(memory.time),
            category=memory.category,
            highlights=spans,
        )
    note = candidate.note
    assert note is not None
    path = str(Path(note["root"], note["path"]))
    return Hit(
        f"note:{note['id']}",
        "note",
        candidate.text,
        score,
        path,
        (candidate.parts or [note])[0]["line"],
        candidate.heading,
        highlights=spans,
        copy=note["copy"],
        more=candidate.more,
    )


def reasons_for(plan: Plan, evidence: Evidence) -> list[str]:
    reasons = []
    wanted = {term for term in evidence.matched if not is_stop_term(term)} or set(evidence.matched)
    for analysis, is_body in ((evidence.body, True), (evidence.context, False)):
        query = plan.text[:2000]
        spans = matching_spans(query, {term for term in wanted if term in analysis})
        if words := list(dict.fromkeys(query[start:end] for start, end in spans)):
            reasons.append(say("reason.in_text" if is_body else "reason.in_context", words=words[:8]))
    reasons += [
        say("reason.date_respelled", word=expansion.word)
        if substitute.relation == "date"
        else say(f"substitute.{substitute.relation}", word=expansion.word, other=substitute.text)
        for expansion, substitute in evidence.substituted
    ]
    if evidence.phrase >= 0.5:
        reasons.append(say("reason.phrase"))
    if evidence.similarity >= 0.4:
        reasons.append(say("reason.close_vector"))
    if not evidence.score:
        reasons.append(say("reason.too_weak"))
    return reasons + evidence.boosts
