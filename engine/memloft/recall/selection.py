"""Stage 4 for a turn: choose what the model is shown, and frame it."""

from dataclasses import dataclass, field

from msgspec import structs

from memloft.memories import conversations, rows, turns
from memloft.memories.conversations import Shown
from memloft.memories.draft import is_about_the_user
from memloft.memories.links import amendments_of
from memloft.memories.projects import project_key_at, project_names
from memloft.memories.revision.compare import Relation, relate
from memloft.recall.gate import Verdict
from memloft.search.candidates import memory_candidate
from memloft.search.evidence import Evidence, weigh
from memloft.search.ranking import WEIGHTINGS
from memloft.search.results import Hit, hit_of, reasons_for
from memloft.search.searcher import Found, Situation
from memloft.search.wording import say
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.text.frame import CLOSING, OPENING
from memloft.text.guard.guard import clean_for_model, for_model
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import terms

PINNED_LIMIT = 2
PINNED_BUDGET_CHARS = 760
AMENDMENTS_SHOWN = 2
# Less of a text than this is not worth showing.
SHORTEST_EXCERPT = 40


@dataclass
class Selection:
    """In the order shown. Each hit's text is exactly what its line holds."""

    chosen: list[tuple[Evidence, Hit]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    was_guarded: bool = False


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
    selection, names = Selection(), project_names(db)
    project = project_key_at(db, situation.caller.cwd)

    def take(offered: list[Evidence], limit: int, budget: int, label: str = "") -> None:
        is_first = True
        # What the model already has keeps its place, so that asking again does not bring in the next best.
        for evidence in offered[:limit]:
            amends = say("amends", prompt, older=f"#{hit_of(evidence, highlighted=False).id}")
            group = [(evidence, label), *((later, amends) for later in _amending(db, found, evidence))]
            group = [(e, note) for e, note in group if e.candidate.text_hash not in seen]
            cleaned = [for_model(e.candidate.text, e.candidate.heading) for e, _ in group]
            hits = [
                structs.replace(
                    hit_of(e, highlighted=False),
                    text="",
                    heading=None,
                    project=names.get(e.candidate.memory.project_key) if e.candidate.memory else None,
                )
                for e, _ in group
            ]
            room = budget - sum(
                len(_line(hit, note, names.get(project))) + 1
                for hit, (_, note) in zip(hits, group, strict=True)
            )
            texts = [text.text.strip("\n").rstrip() for text in cleaned]
            if not group or (
                sum(map(len, texts)) > room and (not is_first or room < SHORTEST_EXCERPT * len(group))
            ):
                continue
            for (member, note), hit, text in zip(group, hits, _fitted(texts, room), strict=True):
                selection.chosen.append((member, hit := structs.replace(hit, text=text)))
                selection.lines.append(_line(hit, note, names.get(project)))
                budget -= len(selection.lines[-1]) + 1
                seen.add(member.candidate.text_hash)
            selection.was_guarded |= any(text.was_guarded for text in cleaned)
            is_first = False

    if situation.role.clearance >= Level.PERSONAL and (
        not session or conversations.is_first_step(db, session)
    ):
        take(_pinned(db, found), PINNED_LIMIT, PINNED_BUDGET_CHARS, say("pinned", prompt))
    pinned_ids = {hit.id for _, hit in selection.chosen}
    memories = [e for e in admitted if e.candidate.memory and e.candidate.memory.uid not in pinned_ids]
    take(_in_order_of_need(db, memories, project), settings.memory.recall_limit, settings.memory.budget_chars)
    take([e for e in admitted if e.candidate.note], settings.recall.limit, settings.recall.budget_chars)
    return selection


def _amending(db: Connection, found: Found, evidence: Evidence) -> list[Evidence]:
    if (memory := evidence.candidate.memory) is None:
        return []
    later = [newer for newer in amendments_of(db, memory) if not (newer.blocked or newer.muted)]
    amending = [weigh(found.plan, memory_candidate(newer)) for newer in later[-AMENDMENTS_SHOWN:]]
    for newer in amending:
        newer.score, newer.boosts = evidence.score, [f"may amend #{memory.uid}"]
    return amending


def _fitted(texts: list[str], room: int) -> list[str]:
    """The short ones stay whole, and the long ones share what is left."""
    allowed = {}
    for done, place in enumerate(sorted(range(len(texts)), key=lambda place: len(texts[place]))):
        allowed[place] = min(len(texts[place]), room // (len(texts) - done))
        room -= allowed[place]
    return [
        text if len(text) <= allowed[at] else text[: allowed[at] - 1] + "…" for at, text in enumerate(texts)
    ]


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
    memories = [memory for memory in rows.select(db, "pinned") if not (memory.blocked or memory.muted)]
    memories.sort(key=lambda memory: (-scores.get(memory.uid, 0.0), -memory.importance, -memory.time))
    chosen = [weigh(found.plan, memory_candidate(memory)) for memory in memories[:PINNED_LIMIT]]
    for evidence, memory in zip(chosen, memories, strict=False):
        evidence.score, evidence.boosts = scores.get(memory.uid) or 0.0001, ["pinned"]
    return chosen


def _line(hit: Hit, label: str, own_project: str | None) -> str:
    if hit.kind == "note":
        place = f"{' '.join(clean_for_model(hit.path or '').splitlines())}:{hit.line}"
    else:
        project = (
            " ".join(clean_for_model(hit.project).split())
            if hit.project not in (None, own_project) and hit.project
            else ""
        )
        place = f"#{hit.id} ({', '.join(filter(None, [(hit.time or '')[:10], project, label]))})"
    # Text of several lines starts on its own, so that a fence or an indentation stays as it is.
    return f"- {place} —\n{hit.text}" if "\n" in hit.text else f"- {place} — {hit.text}"


def framed(selection: Selection, prompt: str) -> str:
    guarded = [say("guarded", prompt)] if selection.was_guarded else []
    lines = [OPENING, say("lead-in", prompt), *selection.lines, *guarded, CLOSING]
    return "\n".join(lines) if selection.lines else ""


def shows_a_secret(shown: list[Evidence]) -> bool:
    return any(note["level"] >= Level.SECRET for evidence in shown if (note := evidence.candidate.note))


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
        if not conversations.why_nothing_is_kept(db, caller, situation.role, situation.settings):
            turns.note_prompt(db, turn, prompt)
    if shows_a_secret(shown):
        turns.seal(db, turn, "secret")
    turns.store_turn(db, turn)
