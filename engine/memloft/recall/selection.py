"""Choose, from what the gate let through, what a model is given and in which order."""

from memloft.memories.links import amendments_of
from memloft.memories.revision.compare import Relation, relate
from memloft.messages import say
from memloft.recall.frame import Entry, Frame
from memloft.recall.sequels import telling_terms, with_sequels
from memloft.search.evidence import Evidence
from memloft.search.passages import MAX_PASSAGE_CHARS, Passages
from memloft.search.searcher import Found
from memloft.store.connection import Connection

# Texts that share less than this are not worth a closer look, which needs the dictionary.
_SHARED_BY_COPIES = 0.5
FIRST_SHARE = 0.6
SHORTEST_SHARE = 150


def add_matches(db: Connection, frame: Frame, found: Found, admitted: list[Evidence]) -> None:
    settings = frame.context.situation.settings
    briefed = {hit.id for hit in frame.hits if hit.part in ("rule", "pinned")}
    memories = [e for e in admitted if e.candidate.memory and e.candidate.memory.uid not in briefed]

    # What the model already has keeps its place, so that asking again does not bring in the next best.
    groups = [
        _pointing_to_given_sequels(frame, with_sequels(db, frame.context, found.plan, e))
        for e in _distinct(db, memories)[: settings.memory.recall_limit]
    ]
    room = settings.memory.budget_chars
    for place, group in enumerate(groups):
        # The best match comes whole if it can. Its sequels give way a little to the matches behind it.
        share = (
            room
            if place == len(groups) - 1
            else max(
                int(room * FIRST_SHARE), min(room, len(group[0].evidence.candidate.text) + 160 * len(group))
            )
        )
        is_first = room == settings.memory.budget_chars
        room -= frame.add("match", group, share, may_cut=is_first or share >= SHORTEST_SHARE * len(group))
        # A reversal may be the better match, and must still come after what it reversed.
        frame.put_in_order(group)
    _add_notes(db, frame, found, [e for e in admitted if e.candidate.note][: settings.recall.limit])


def _pointing_to_given_sequels(frame: Frame, group: list[Entry]) -> list[Entry]:
    """A sequel that the model has already is not repeated, so the older text would be read as the last word."""
    first, *sequels = group
    given = [f"#{memory.uid}" for e, _ in sequels if (memory := e.candidate.memory) and frame.holds(e)]
    if not given:
        return group
    label = frame.context.worded(say("recall.see_later", later=" ".join(given)))
    return [first._replace(label=label), *sequels]


def _add_notes(db: Connection, frame: Frame, found: Found, notes: list[Evidence]) -> None:
    room = budget = frame.context.situation.settings.recall.budget_chars
    passages = Passages(db, found, notes, frame.has_text)
    for place, evidence in enumerate(notes):
        if frame.holds(evidence):
            continue
        # A passage grows only into the room that the matches from other sections do not need.
        later = [other for other in notes[place + 1 :] if _section_of(other) != _section_of(evidence)]
        needed = sum(frame.room_besides(e) + len(e.candidate.text) for e in later if not frame.holds(e))
        share = max(room - needed, int(room * FIRST_SHARE)) - frame.room_besides(evidence)
        passage = passages.around(evidence, min(share, MAX_PASSAGE_CHARS))
        room -= frame.add("match", [Entry(passage)], room, may_cut=room == budget)


def _section_of(evidence: Evidence) -> tuple[str, int] | None:
    note = evidence.candidate.note
    return (note["real_path"], note["section"]) if note else None


def _distinct(db: Connection, admitted: list[Evidence]) -> list[Evidence]:
    """Without copies, and without what will come as the amendment of another."""
    memories = [memory for evidence in admitted if (memory := evidence.candidate.memory)]
    amending = {later.uid for memory in memories[:2] for later in amendments_of(db, memory)}
    chosen: list[Evidence] = []
    for evidence, memory in zip(admitted, memories, strict=True):
        if memory.uid not in amending and not any(is_copy(evidence, other) for other in chosen):
            chosen.append(evidence)
    return chosen or admitted[:1]


def is_copy(one: Evidence, other: Evidence) -> bool:
    texts = one.candidate.text, other.candidate.text
    first, second = map(telling_terms, texts)
    is_alike = len(first & second) >= _SHARED_BY_COPIES * min(len(first), len(second))
    return is_alike and relate(*texts) is Relation.DUPLICATE
