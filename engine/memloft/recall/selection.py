"""Choose, from what the gate let through, what a model is given and in which order."""

from memloft.memories.links import amendments_of
from memloft.memories.revision.compare import Relation, relate
from memloft.recall.frame import Entry, Frame
from memloft.recall.sequels import telling_terms, with_sequels
from memloft.search.evidence import Evidence
from memloft.search.plan import Plan
from memloft.store.connection import Connection

# Texts that share less than this are not worth a closer look, which needs the dictionary.
_SHARED_BY_COPIES = 0.5
FIRST_SHARE = 0.6
SHORTEST_SHARE = 150


def add_matches(db: Connection, frame: Frame, plan: Plan, admitted: list[Evidence]) -> None:
    settings = frame.context.situation.settings
    briefed = {hit.id for hit in frame.hits if hit.part in ("rule", "pinned")}
    memories = [e for e in admitted if e.candidate.memory and e.candidate.memory.uid not in briefed]

    # What the model already has keeps its place, so that asking again does not bring in the next best.
    groups = [
        with_sequels(db, frame.context, plan, e)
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
    room = settings.recall.budget_chars
    for evidence in [e for e in admitted if e.candidate.note][: settings.recall.limit]:
        room -= frame.add("match", [Entry(evidence)], room, may_cut=room == settings.recall.budget_chars)


def _distinct(db: Connection, admitted: list[Evidence]) -> list[Evidence]:
    """Without copies, and without what will come as the amendment of another."""
    memories = [memory for evidence in admitted if (memory := evidence.candidate.memory)]
    amending = {later.uid for memory in memories[:2] for later in amendments_of(db, memory)}
    chosen: list[Evidence] = []
    for evidence, memory in zip(admitted, memories, strict=True):
        if memory.uid not in amending and not any(_is_copy(evidence, other) for other in chosen):
            chosen.append(evidence)
    return chosen or admitted[:1]


def _is_copy(one: Evidence, other: Evidence) -> bool:
    texts = one.candidate.text, other.candidate.text
    first, second = map(telling_terms, texts)
    is_alike = len(first & second) >= _SHARED_BY_COPIES * min(len(first), len(second))
    return is_alike and relate(*texts) is Relation.DUPLICATE
