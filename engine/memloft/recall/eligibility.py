"""Which matches may be recalled at all, before the gate weighs them."""

import re
from datetime import date
from enum import StrEnum
from functools import cache

from memloft.memories.capture.routine import is_routine_order
from memloft.memories.memory import StoredMemory
from memloft.messages import say
from memloft.recall.context import Context
from memloft.recall.talk_features import (
    asks_something,
    has_a_command,
    is_a_turn_with_an_agent,
    wants_a_command,
)
from memloft.search.evidence import Evidence
from memloft.search.plan import Plan
from memloft.search.searcher import Found
from memloft.text.fold import fold
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, lookup_terms
from memloft.text.words import words, zipf

# Rarer than this in the language, a word is the name of something.
_NAME_ZIPF = 2.0
FAR_WEIGHT = 0.6
COMMAND_WEIGHT = 2.0
_READ_CHARS = 1200
# A longer heading, or one with a number, may state something by itself.
_TITLE_WORDS = 2
_EVERYDAY_ZIPF, _ROUTINE_WORDS, _ROUTINE_CHARS = 3.0, 3, 40
_SHORT_ORDER_CHARS = 120
_FOR_THE_MOMENT = re.compile(r"\b(?:for now|for today|for the moment|temporarily)\b|暂时|今天先|这次先")


class Bar(StrEnum):
    """Why a match is never given to this conversation, however good it is."""

    EMPTY = "empty"
    COPY = "copy"
    PROPERTIES = "properties"
    BLOCKED = "blocked"
    MUTED = "muted"
    UNANSWERED = "unanswered"
    SAID_HERE = "said-here"
    OTHER_PROJECT = "other-project"
    PASSED = "passed"
    ROUTINE = "routine"

    @property
    def reason(self) -> str:
        return {
            Bar.EMPTY: say("recall.bar_empty"),
            Bar.COPY: say("recall.bar_copy"),
            Bar.PROPERTIES: say("recall.bar_properties"),
            Bar.BLOCKED: say("recall.bar_blocked"),
            Bar.MUTED: say("recall.bar_muted"),
            Bar.UNANSWERED: say("recall.bar_unanswered"),
            Bar.SAID_HERE: say("recall.bar_said_here"),
            Bar.OTHER_PROJECT: say("recall.bar_other_project"),
            Bar.PASSED: say("recall.bar_passed"),
            Bar.ROUTINE: say("recall.bar_routine"),
        }[self]


def bars(context: Context, found: Found) -> list[tuple[Evidence, Bar | None]]:
    """Each match, best first, with what bars it."""
    foreign = [e for e in found.matches if e.candidate.memory and context.is_foreign(e.candidate.memory)]
    names = _names_only_they_have(found, foreign) if foreign else []

    is_routine, asks = cache(lambda: _is_routine(found.plan)), asks_something(found.plan)

    def bar_of(evidence: Evidence) -> Bar | None:
        if (note := evidence.candidate.note) and note["copy"]:
            return Bar.COPY
        if note and note["section"] < 0 and note["day"] and found.plan.periods and not _says_it(evidence):
            return Bar.PROPERTIES
        if (memory := evidence.candidate.memory) is None:
            return Bar.EMPTY if _is_only_a_title(evidence) else Bar.ROUTINE if is_routine() else None
        if memory.blocked or memory.muted:
            return Bar.BLOCKED if memory.blocked else Bar.MUTED
        if not context.may_give(memory):
            return Bar.UNANSWERED if memory.only_asks else Bar.SAID_HERE
        if not asks and _held_for_the_moment(memory):
            return Bar.PASSED
        # How another project wants things done is no guide here, whatever names it has.
        is_a_habit = memory.rule == "standing" or memory.category == "preference"
        is_named = not is_a_habit and any(_holds(evidence, name) for name in names)
        return Bar.OTHER_PROJECT if context.is_foreign(memory) and not is_named else None

    return [(evidence, bar_of(evidence)) for evidence in found.matches]


def in_order_of_nearness(context: Context, found: Found, eligible: list[Evidence]) -> list[Evidence]:
    """Outside a project everything may be recalled, but what was said in one is less likely to be meant."""
    wants_one = wants_a_command(found.plan)

    def nearness(evidence: Evidence) -> float:
        memory = evidence.candidate.memory
        is_near = not memory or memory.project_key in {None, context.project_key, *context.named_projects}
        is_the_command = wants_one and has_a_command(evidence)
        return evidence.score * (1 if is_near else FAR_WEIGHT) * (COMMAND_WEIGHT if is_the_command else 1)

    # An order is not helped by a turn that only has its date or its neighbour.
    if not asks_something(found.plan):
        eligible = [
            e for e in eligible if not is_a_turn_with_an_agent(e) or e.holds_a_word() or e.similarity >= 0.4
        ]
    return sorted(eligible, key=nearness, reverse=True)


def _is_only_a_title(evidence: Evidence) -> bool:
    """A note without text, or a heading with nothing to read under it, is indexed only so that it can be found."""
    text = evidence.candidate.seen.strip()
    title = evidence.candidate.heading.rpartition(" > ")[2]
    if text.startswith("#") and text.strip("# ") == title:
        return len(words(title)) <= _TITLE_WORDS and not any(map(str.isdigit, title))
    return not text


def _is_routine(plan: Plan) -> bool:
    """A few everyday words about the work in hand, such as "go with 2". Some note always has them."""
    if len(plan.text) > _ROUTINE_CHARS or asks_something(plan):
        return False
    told = [word for word in words(plan.topic) if not is_stop_term(word) and not word.isdigit()]
    is_a_choice = len(told) <= 1 and plan.folded.rstrip(".。吧!")[-1:].isdigit()
    is_an_order = len(told) <= _ROUTINE_WORDS and is_routine_order(re.sub("并且?|然后", "，", plan.text))
    return (is_a_choice or is_an_order) and all(zipf(word) >= _EVERYDAY_ZIPF for word in told)


def _held_for_the_moment(memory: StoredMemory) -> bool:
    """An order such as "for now skip the tests", given on an earlier day, whose reply adds nothing."""
    said = memory.statement or ""
    is_old_talk = memory.kind == "captured" and date.fromtimestamp(memory.time) < date.today()
    is_all = len(memory.reply or "") <= len(said) <= _SHORT_ORDER_CHARS
    return is_old_talk and is_all and bool(_FOR_THE_MOMENT.search(fold(said)))


def _says_it(evidence: Evidence) -> bool:
    """Whether the text itself has a word of the prompt, and not only its note's name or date."""
    return any(
        term in evidence.body and term.isalpha() and not is_stop_term(term) for term in evidence.matched
    )


def _holds(evidence: Evidence, name: tuple[str, ...]) -> bool:
    return all(term in evidence.body for term in name)


def _names_only_they_have(found: Found, foreign: list[Evidence]) -> list[tuple[str, ...]]:
    """The terms of each name in the prompt that no memory of this project has, and only one other project."""
    others = {id(evidence) for evidence in foreign}
    own = [e for e in found.matches if e.candidate.memory and id(e) not in others]
    # The thesaurus has the trade's everyday words, such as "indent" and "pnpm", which the language's word list lacks.
    everyday = {
        term
        for e in found.plan.expansions
        if any(s.relation != "typo" for s in e.substitutes)
        for term in e.terms
    }
    names = [
        terms
        for word in dict.fromkeys(words(found.plan.topic[:_READ_CHARS]))
        if len(word) > (1 if is_unspaced(word) else 2) and not word.isdigit() and zipf(word) < _NAME_ZIPF
        if (terms := lookup_terms(word)) and everyday.isdisjoint(terms)
    ]
    return [
        name
        for name in names
        if not any(_holds(evidence, name) for evidence in own)
        and len({e.candidate.memory.project_key for e in foreign if e.candidate.memory and _holds(e, name)})
        == 1
    ]
