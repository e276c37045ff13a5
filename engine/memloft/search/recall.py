"""Stage 4 for a turn: choose what the model is shown, and frame it."""

from dataclasses import dataclass, field
from itertools import combinations

from msgspec import structs

from memloft.memories import conversations, rows, turns
from memloft.memories.claims import is_personal
from memloft.memories.compare import Relation, relate
from memloft.memories.conversations import Shown
from memloft.memories.corrections import are_alike, may_conflict
from memloft.memories.project import project_of
from memloft.search.candidates import memory_candidate
from memloft.search.evidence import Evidence, weigh
from memloft.search.gate import Verdict
from memloft.search.ranking import WEIGHTINGS
from memloft.search.results import Hit, hit_of, reasons_for
from memloft.search.searcher import Found, Situation
from memloft.search.wording import say
from memloft.store.connection import Connection
from memloft.text.frame import CLOSING, OPENING
from memloft.text.guard import clean_for_model
from memloft.text.levels import Level

PINNED_LIMIT = 2
PINNED_BUDGET_CHARS = 760
RIVALS_CONSIDERED = 5
# Less of a text than this is not worth showing.
SHORTEST_EXCERPT = 40


@dataclass
class Selection:
    """In the order shown. Each hit's text is exactly what its line holds."""

    chosen: list[tuple[Evidence, Hit]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def may_be_recalled(evidence: Evidence, session: str | None, compacted_at: float) -> bool:
    memory = evidence.candidate.memory
    if memory is None:
        return bool(evidence.candidate.text.strip())
    is_still_in_view = (
        memory.kind == "captured" and memory.session == session and memory.stored_at > compacted_at
    )
    return not (memory.blocked or memory.muted or memory.only_asks or is_still_in_view)


def select(db: Connection, situation: Situation, found: Found, verdict: Verdict, prompt: str) -> Selection:
    session, settings = situation.caller.session, situation.settings
    seen = conversations.still_in_context(db, session) if session else set()
    floor = WEIGHTINGS[settings.recall.mode].margin * max(
        (evidence.score for evidence in verdict.admitted), default=0
    )
    admitted = [evidence for evidence in verdict.admitted if evidence.score >= floor]
    selection = Selection()

    def take(offered: list[Evidence], limit: int, budget: int, label: str = "") -> list[tuple[Evidence, Hit]]:
        taken: list[tuple[Evidence, Hit]] = []
        # What the model already has keeps its place, so that asking again does not bring in the next best.
        for evidence in offered[:limit]:
            if evidence.candidate.text_hash in seen:
                continue
            hit = hit_of(evidence, highlighted=False)
            room = budget - len(_line(structs.replace(hit, text=""), label)) - 1
            text = _one_line(hit.text)
            if len(text) > room:
                if taken or room < SHORTEST_EXCERPT:
                    continue
                text = _one_line(text[: room - 1] + "…")
            hit = structs.replace(hit, text=text, heading=None)
            budget -= len(_line(hit, label)) + 1
            seen.add(evidence.candidate.text_hash)
            taken.append((evidence, hit))
        return taken

    def show(taken: list[tuple[Evidence, Hit]], label: str = "") -> None:
        selection.chosen += taken
        selection.lines += [_line(hit, label) for _, hit in taken]

    pinned = []
    if situation.role.clearance >= Level.PERSONAL and (
        not session or conversations.is_first_step(db, session)
    ):
        label = say("pinned", prompt)
        pinned = take(_pinned(db, found), PINNED_LIMIT, PINNED_BUDGET_CHARS, label)
        show(pinned, label)
    pinned_ids = {hit.id for _, hit in pinned}
    memories = [e for e in admitted if e.candidate.memory and e.candidate.memory.uid not in pinned_ids]
    since = conversations.compacted_at(db, session) if session else 0.0
    others = [e for e in found.matches if e.candidate.memory and may_be_recalled(e, session, since)]
    project = project_of(situation.caller.cwd).key if situation.caller.cwd else None
    offered = _in_order_of_need(memories, others, project, settings.memory.recall_limit)
    taken = take(offered, settings.memory.recall_limit, settings.memory.budget_chars)
    warnings = _conflicts(pinned + taken, prompt) if taken else []
    show(sorted(taken, key=lambda pair: _age(pair[0])) if warnings else taken)
    selection.lines += warnings
    show(take([e for e in admitted if e.candidate.note], settings.recall.limit, settings.recall.budget_chars))
    return selection


def _in_order_of_need(
    admitted: list[Evidence], matches: list[Evidence], project: str | None, limit: int
) -> list[Evidence]:
    """Without copies, and with anything newer that disputes the best, which alone might mislead."""
    if not admitted or (best := admitted[0].candidate.memory) is None:
        return []
    is_local = project is not None and best.project_key == project
    rivals: list[Evidence] = []
    foreign: list[Evidence] = []
    for evidence in sorted(matches[:RIVALS_CONSIDERED], key=_age):
        if (memory := evidence.candidate.memory) is None or memory.time <= best.time:
            continue
        if may_conflict(best, memory):  # another project's port does not dispute this one's
            is_foreign = (
                is_local and memory.project_key not in (None, project) and not is_personal(memory.text)
            )
            (foreign if is_foreign else rivals).append(evidence)
    chosen: list[Evidence] = []
    for evidence in [admitted[0], *rivals[:1], *(e for e in admitted[1:] if e not in foreign)]:
        if len(chosen) < limit and not any(_is_copy(evidence, other) for other in chosen):
            chosen.append(evidence)
    return chosen


def _is_copy(one: Evidence, other: Evidence) -> bool:
    texts = one.candidate.text, other.candidate.text
    return are_alike(*texts) and relate(*texts) is Relation.DUPLICATE


def _pinned(db: Connection, found: Found) -> list[Evidence]:
    """Those that bear on the prompt first, then the most important."""
    scores = {e.candidate.memory.uid: e.score for e in found.pool if e.candidate.memory}
    memories = [memory for memory in rows.select(db, "pinned") if not (memory.blocked or memory.muted)]
    memories.sort(key=lambda memory: (-scores.get(memory.uid, 0.0), -memory.importance, -memory.time))
    chosen = [weigh(found.plan, memory_candidate(memory)) for memory in memories[:PINNED_LIMIT]]
    for evidence, memory in zip(chosen, memories, strict=False):
        evidence.score, evidence.boosts = scores.get(memory.uid) or 0.0001, ["pinned"]
    return chosen


def _age(evidence: Evidence) -> float:
    memory = evidence.candidate.memory
    return -memory.time if memory else 0.0


def _conflicts(shown: list[tuple[Evidence, Hit]], prompt: str) -> list[str]:
    newest_first = sorted((evidence for evidence, _ in shown), key=_age)
    memories = [memory for evidence in newest_first if (memory := evidence.candidate.memory)]
    return [
        say("may-conflict", prompt, newer=f"#{newer.uid}", older=f"#{older.uid}")
        for newer, older in combinations(memories, 2)
        if may_conflict(older, newer)
    ]


def _one_line(text: str) -> str:
    # Cleaned again after joining, which could put a phrase back together.
    return clean_for_model(
        " / ".join(line.strip() for line in clean_for_model(text).splitlines() if line.strip())
    )


def _line(hit: Hit, label: str) -> str:
    if hit.kind == "note":
        return f"- {_one_line(hit.path or '')}:{hit.line} — {hit.text}"
    return f"- #{hit.id} ({', '.join(filter(None, [(hit.time or '')[:10], label]))}) — {hit.text}"


def framed(selection: Selection, prompt: str) -> str:
    return "\n".join([OPENING, say("lead-in", prompt), *selection.lines, CLOSING]) if selection.lines else ""


def shows_a_secret(shown: list[Evidence]) -> bool:
    return any(note["level"] == Level.SECRET for evidence in shown if (note := evidence.candidate.note))


def log_shown(
    db: Connection, session: str, found: Found, shown: list[Evidence], confidence: float | None
) -> int:
    items = []
    for evidence in shown:
        hit = hit_of(evidence, highlighted=False)
        uid, place = (hit.id, None) if hit.kind == "memory" else (None, f"{hit.path}:{hit.line}")
        items.append(
            Shown(evidence.candidate.text_hash, uid, place, hit.score, reasons_for(found.plan, evidence))
        )
    return conversations.record_shown(db, session, items, confidence)


def note_turn(db: Connection, situation: Situation, shown: list[Evidence], prompt: str | None = None) -> None:
    """A recall begins its turn; a search happens within one."""
    caller = situation.caller
    if prompt is None:
        turn = turns.turn_in_progress(db, caller)
    else:
        turn = turns.turn_for_prompt(db, caller, prompt, capturing=False)
    if shows_a_secret(shown):
        turns.seal(db, turn, "secret")
    turns.store_turn(db, turn)
