"""What came after a memory and may have changed it. A value alone, without its reversal, would mislead."""

import math
import re
from functools import lru_cache

from memloft.memories import timeline
from memloft.memories.links import amendments_of
from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.recall.context import Context
from memloft.recall.features import language_rarity
from memloft.recall.frame import Entry, fitted
from memloft.search.evidence import Evidence, analysis_of
from memloft.search.plan import Plan
from memloft.store.connection import Connection
from memloft.store.term_counts import Statistics
from memloft.text.fold import fold
from memloft.text.stop_words import is_stop_term, stop_terms
from memloft.text.terms import is_unspaced, lookup_terms, terms
from memloft.text.words import words

AMENDMENTS_SHOWN = 2
SEQUELS_SHOWN = 2
SUBJECT_WORDS = 24
# Or in a store of three memories, a word that two of them share would count as common.
FEWEST_ROWS = 40
# A later turn is a sequel when the words that it shares weigh this much, and half as much as the best one's.
SEQUEL_WEIGHT, CLOSE_SHARE = 1.5, 0.5
# That weight doubles for a word that the prompt has, for a turn that tells of a change, and for the very next turn.
ASKED_FACTOR = CHANGE_FACTOR = NEXT_TURN_FACTOR = 2
_TELLS_OF_A_CHANGE = re.compile(
    r"\b(?:now|instead|actually|no longer|any ?more|(?:chang|updat|switch|mov|replac|revert|remov|dropp?)(?:e|ed)?)\b"
    r"|[改换]|更新|不再|现在|算了|还是|[成为到] ?\d"
)


def with_amendments(
    db: Connection, context: Context, entry: Entry, longest: int | None = None
) -> list[Entry]:
    """The memory, then what is linked to it as a possible amendment, each of at most `longest` characters."""

    def excerpt(newer: StoredMemory) -> str | None:
        if is_a_rule:
            return fitted([newer.statement or ""], longest or len(newer.text))[0]
        is_long = longest and len(newer.text) > longest
        return fitted([newer.statement or newer.text], longest)[0] if longest and is_long else None

    if (memory := entry.evidence.candidate.memory) is None:
        return [entry]
    later = [newer for newer in amendments_of(db, memory) if not (newer.blocked or newer.muted)]
    # What one project says of a shared fact may be news elsewhere, but its rules and habits are its own.
    later = [n for n in later if not (context.is_foreign(n) and "standing" in (memory.rule, n.rule))]
    if is_a_rule := memory.rule == "standing":  # what stands beside a rule is read as the user's word too
        later = [newer for newer in later if _is_the_users_word(newer)]
    label = context.worded(say("recall.amends", older=f"#{memory.uid}"))
    return [
        entry,
        *(
            Entry.of(newer, say("recall.may_amend", id=memory.uid), label, excerpt(newer))
            for newer in later[-AMENDMENTS_SHOWN:]
        ),
    ]


def _is_the_users_word(memory: StoredMemory) -> bool:
    """What was saved in a conversation may be a model's wording, or a page's."""
    if memory.kind == "captured":
        return bool(memory.statement) and not memory.speaker
    return memory.rule == "standing" or memory.session is None


def with_sequels(db: Connection, context: Context, plan: Plan, evidence: Evidence) -> list[Entry]:
    """A match, with the next turn and the newest word on its subject, in the order in which they were said."""
    first, *linked = with_amendments(db, context, Entry(evidence))
    if (memory := evidence.candidate.memory) is None or memory.speaker:
        return [first, *linked]
    label = context.worded(say("recall.later"))
    sequels = [
        Entry.of(turn, say("recall.later_word", id=memory.uid), label)
        for turn in _sequels(db, context, plan, memory)
    ]
    later = {entry.evidence.candidate.text_hash: entry for entry in [*sequels, *linked]}
    return [first, *sorted(later.values(), key=_said_at)]


def _said_at(entry: Entry) -> float:
    return entry.evidence.candidate.memory.time if entry.evidence.candidate.memory else 0.0


def _sequels(db: Connection, context: Context, plan: Plan, memory: StoredMemory) -> list[StoredMemory]:
    subject = _subject(db, plan, memory)
    following = timeline.turns_around(db, memory, 0, 1)[1:]
    weighed = {}
    for turn in [*timeline.later_turns_holding(db, memory, list(subject)), *following]:
        if context.may_give(turn) and turn.rule != "standing" and not turn.speaker:
            text = analysis_of(turn.text)
            weight = sum(worth for word, worth in subject.items() if all(term in text for term in word))
            weight *= CHANGE_FACTOR if _TELLS_OF_A_CHANGE.search(fold(turn.text)) else 1
            weighed[turn.uid] = weight * (NEXT_TURN_FACTOR if turn in following else 1), turn
    ranked = sorted(
        (pair for pair in weighed.values() if pair[0] >= SEQUEL_WEIGHT), key=lambda pair: -pair[0]
    )
    close = [turn for weight, turn in ranked if weight >= CLOSE_SHARE * ranked[0][0]]
    newest = sorted(close, key=lambda turn: turn.time)[-1:]
    return list({turn.uid: turn for turn in [*close[:1], *newest, *close[1:]]}.values())[:SEQUELS_SHOWN]


def _subject(db: Connection, plan: Plan, memory: StoredMemory) -> dict[tuple[str, ...], float]:
    """The terms of the memory's weightiest words: those that are rare, and above all those that are asked about."""
    found = {word: lookup_terms(word) for word in words(memory.text) if len(word) > 1}
    counts = Statistics(db).counts({term for word_terms in found.values() for term in word_terms})
    subject, rows = {}, max(plan.sizes["memories"] + 1, FEWEST_ROWS)
    for word, word_terms in found.items():
        holders = min((counts.get(term, (0, 0))[1] for term in word_terms), default=0)
        if holders > 1 and not all(map(is_stop_term, word_terms)):
            in_store = math.log(rows / holders) / math.log(rows)
            is_asked = all(term in plan.weights for term in word_terms)
            subject[word_terms] = language_rarity(word) * in_store * (ASKED_FACTOR if is_asked else 1)
    return dict(sorted(subject.items(), key=lambda pair: -pair[1])[:SUBJECT_WORDS])


@lru_cache(maxsize=64)
def telling_terms(text: str) -> frozenset[str]:
    return frozenset(
        term for term in set(terms(text)) - stop_terms() if len(term) > 1 or not is_unspaced(term)
    )
