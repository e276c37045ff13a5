"""Find what a new statement makes untrue in an older memory, and take just that out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import structs

from memloft.memories import rows
from memloft.memories.claims import (
    Claim,
    Topic,
    claims_in,
    is_personal,
    relate_claims,
    states_something,
    without,
)
from memloft.memories.compare import Relation, relate
from memloft.memories.drafting import categorise
from memloft.memories.memory import StoredMemory
from memloft.memories.statement import keys_held_true, read_statement
from memloft.store.connection import Connection
from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.restated import QUESTION_WORDS
from memloft.text.stop_words import is_stop_term
from memloft.text.summary import episode, halves
from memloft.text.talk import is_only_question
from memloft.text.terms import terms
from memloft.text.tokens import QUANTITIES, Kind

_SECOND_PERSON = re.compile(r"\b[Yy]ou(r)?\b|([你您])")
_VALUE = re.compile(r"\d++(?:[.:]\d++)*+")
_SHARED_TERMS = 0.25


@dataclass
class Clash:
    """The parts of `memory` that are out of date, in the user's half and in the assistant's."""

    memory: StoredMemory
    said: list[Claim] = field(default_factory=list)
    answered: list[Claim] = field(default_factory=list)
    is_suspected: bool = False

    @property
    def claims(self) -> list[Claim]:
        return self.said + self.answered


@dataclass(frozen=True)
class Outdated:
    """A statement that no longer holds, and the words of its old value."""

    text: str
    values: frozenset[str]

    @classmethod
    def of(cls, old: str, new: str) -> "Outdated":
        current = read_statement(new)
        kept = current.claim_keys - current.former
        return cls(old, frozenset(t.key for t in read_statement(old).claim if t.key not in kept) - {"not"})

    def is_mentioned_in(self, claim: Claim) -> bool:
        return bool(self.values) and self.values <= claim.statement.keys

    def is_upheld_in(self, claim: Claim) -> bool:
        return self.is_mentioned_in(claim) and self.values <= keys_held_true(claim.text)

    def is_repeated_in(self, claim: Claim) -> bool:
        return self.is_upheld_in(claim) and read_statement(self.text).claim_keys <= claim.statement.keys


def said_and_answered(memory: StoredMemory) -> tuple[str, str]:
    if memory.kind == "saved" or memory.only_asks or memory.text == memory.prompt:
        return memory.text, ""
    return halves(memory.text)


def claims_of(memory: StoredMemory) -> list[Claim]:
    """What its user asserts. All of it counts as one claim too: "Sorry. The port is 9090." """
    text = memory.statement or ""
    found = claims_in(text)
    if text and not any(claim.text == text for claim in found):
        found.append(Claim(text, 0, len(text), ""))
    return [claim for claim in found if claim.statement.keys]


def find_clash(old: StoredMemory, new: StoredMemory, asserted: Sequence[Claim]) -> Clash:
    clash = Clash(old)
    if old.speaker != new.speaker or old.only_asks or not asserted:
        return clash
    said, answered = said_and_answered(old)
    topic = Topic(claim.text for claim in asserted)
    stated = claims_in(said, topic) if old.statement else []
    if old.statement and not any(claim.text == said for claim in stated) and topic.touches(fold(said)):
        stated.append(Claim(said, 0, len(said), ""))
    for outdated, claims in ((clash.said, stated), (clash.answered, claims_in(answered, topic, said))):
        for claim in claims:
            if any(claim.start < found.end and found.start < claim.end for found in outdated):
                continue
            worded = claim._replace(text=_in_first_person(claim.text)) if claims is not stated else claim
            relations = {_relation(old, worded, new, assertion) for assertion in asserted}
            if Relation.DUPLICATE in relations:
                continue
            if Relation.CORRECTION in relations:
                outdated.append(claim)
            clash.is_suspected |= Relation.UNSURE in relations and claims is stated
    if (
        answered
        and not clash.claims
        and _is_another_answer(said, answered, asserted)
        and _may_hide(old, new, "")
    ):
        clash.answered.append(Claim(answered, 0, len(answered), said))
    return clash


def _in_first_person(reply: str) -> str:
    return _SECOND_PERSON.sub(lambda you: "我" if you[2] else "my" if you[1] else "I", reply)


def _relation(old: StoredMemory, was: Claim, new: StoredMemory, now: Claim) -> Relation:
    relation = relate_claims(was, now)
    if relation is Relation.CORRECTION and not _may_hide(old, new, now.text):
        return Relation.UNSURE
    return relation


def _may_hide(old: StoredMemory, new: StoredMemory, claim: str) -> bool:
    """Each project may have its own port, and talk in passing should not hide what was pinned."""
    if old.pinned and new.kind == "captured":
        return False
    if not old.project_key or not new.project_key or old.project_key == new.project_key:
        return True
    statement = read_statement(claim)
    is_named = any(token.kind is Kind.NAME for token in statement.subject) and len(statement.subject) > 1
    return is_personal(claim) or is_named or bool(statement.former)


def _is_another_answer(question: str, answer: str, asserted: Sequence[Claim]) -> bool:
    """ "What is the staging port?", answered "8080", against "The staging port is 9090"."""
    if len(answer) > 20 or not is_only_question(question):
        return False
    asked = {token.key for token in read_statement(question).tokens if token.word not in QUESTION_WORDS}
    was = read_statement(answer).tokens
    return len(was) == 1 and any(
        asked == {token.key for token in now.subject}
        and len(now.rest) == 1
        and was[0].kind is now.rest[0].kind
        and was[0].kind in QUANTITIES
        and was[0].key != now.rest[0].key
        and not (now.hedged or now.past)
        for now in (claim.statement for claim in asserted)
    )


def add_echoes(clash: Clash, new: StoredMemory, outdated: Sequence[Outdated]) -> None:
    """Talk that repeats an outdated statement goes with it, or it would outlive the correction."""
    old = clash.memory
    if old.kind != "captured" or old.speaker != new.speaker or old.only_asks:
        return
    said, answered = said_and_answered(old)
    for fact in (fact for fact in outdated if _may_hide(old, new, fact.text)):
        topic = Topic([fact.text])
        for claim in claims_in(said, topic) if old.statement else []:
            if not claim.context and relate(claim.text, fact.text) is Relation.DUPLICATE:
                clash.said += [] if claim in clash.said else [claim]
        is_echo = fact.is_upheld_in if clash.said else fact.is_repeated_in
        replied = claims_in(answered, None if clash.said else topic, said)
        clash.answered += [claim for claim in replied if is_echo(claim) and claim not in clash.answered]


def spelt_out(correction: str, previous: str) -> str | None:
    """After "The port is 8080", "No wait, it's 9090" means "The port is 9090"."""
    now = read_statement(correction)
    values = _VALUE.findall(correction)
    is_retraction = now.changed or "actually" in fold(correction)
    if not is_retraction or now.hedged or len(now.claim) != 1 or len(values) != 1:
        return None
    with_a_value = [claim.text for claim in _outermost(claims_in(previous)) if _VALUE.search(claim.text)]
    if len(with_a_value) != 1 or len(_VALUE.findall(with_a_value[0])) != 1:
        return None
    meant = _VALUE.sub(values[0], with_a_value[0])
    return meant if relate(with_a_value[0], meant) is Relation.CORRECTION else None


def without_old_values(reply: str, outdated: Sequence[Outdated]) -> str:
    """A reply to a correction less its "I have changed it from 8080"."""
    stale = [claim for claim in claims_in(reply) if any(fact.is_mentioned_in(claim) for fact in outdated)]
    return without(reply, stale) if stale else reply


def split_off(db: Connection, clash: Clash) -> StoredMemory:
    """The outdated part as a memory of its own, not yet stored. Whatever else the memory says stays in it."""
    old = clash.memory
    said, answered = said_and_answered(old)
    still_said, still_answered = without(said, clash.said), without(answered, clash.answered)
    if is_chatter(still_answered):
        still_answered = ""
    if not states_something(still_said) and (clash.said or not still_answered):
        return old
    text = " ".join(claim.text for claim in _outermost(clash.said) or _outermost(clash.answered))
    prompt = text if clash.said and old.kind == "captured" else None
    part = structs.replace(old, uid=rows.new_uid(db), text=text, prompt=prompt, position=None)
    old.text = (
        episode(still_said, still_answered) if still_said and still_answered else still_said or still_answered
    )
    old.prompt = old.prompt and still_said
    categorise(old)
    rows.put(db, old)
    return part


def _outermost(claims: list[Claim]) -> list[Claim]:
    return [c for c in claims if not any(o != c and o.start <= c.start and c.end <= o.end for o in claims)]


def keep_only_corrections(db: Connection, memory: StoredMemory, corrected: Sequence[StoredMemory]) -> None:
    """Cut a captured prompt down to the claims that replaced these memories."""
    stale = [Claim(old.statement or old.text, 0, 0, "") for old in corrected]
    correcting = [
        claim
        for claim in claims_of(memory)
        if any(relate(old.text, claim.text) is Relation.CORRECTION for old in stale)
    ]
    if correcting:
        memory.text = memory.prompt = " ".join(claim.text for claim in _outermost(correcting))
        categorise(memory)
        rows.put(db, memory)


def are_alike(one: str, other: str) -> bool:
    """Cheap enough for every recall, and it needs no dictionary."""
    first, second = ({term for term in terms(text) if not is_stop_term(term)} for text in (one, other))
    return len(first & second) >= _SHARED_TERMS * min(len(first), len(second))


def may_conflict(older: StoredMemory, newer: StoredMemory) -> bool:
    """Whether a model that is shown both should be told that they may not both hold."""
    if not newer.statement or not are_alike(older.text, newer.statement):
        return False
    clash = find_clash(older, newer, claims_of(newer))
    return clash.is_suspected or bool(clash.claims)
