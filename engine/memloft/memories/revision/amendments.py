"""Guess whether a new statement may amend an older memory, or surely corrects all of it."""

import re
from collections.abc import Sequence

from memloft.memories.memory import StoredMemory
from memloft.memories.revision.claims import Claim, Topic, claims_in, relate_claims
from memloft.memories.revision.compare import Relation
from memloft.memories.revision.statement import read_statement
from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.sentences import sentences
from memloft.text.tokens import QUANTITIES

_SECOND_PERSON = re.compile(r"\b[Yy]ou(r)?\b|([你您])")


def claims_of(memory: StoredMemory) -> list[Claim]:
    """What its user asserts. All of it counts as one claim too: "Sorry. The port is 9090." """
    text = memory.statement or ""
    found = claims_in(text)
    if text and not any(claim.text == text for claim in found):
        found.append(Claim(text, 0, len(text), ""))
    return [claim for claim in found if claim.statement.keys]


def corrects_all_of(old: StoredMemory, asserted: Sequence[Claim]) -> bool:
    """Whether the old memory says one thing, which one of the claims surely changes."""
    said = [sentence for sentence in sentences(old.text) if not is_chatter(sentence)]
    if len(said) != 1 or len(claims_in(said[0])) > 1:
        return False
    relations = {relate_claims(Claim(said[0], 0, len(said[0]), ""), claim) for claim in asserted}
    return Relation.CORRECTION in relations and Relation.DUPLICATE not in relations


def may_amend(old: StoredMemory, asserted: Sequence[Claim]) -> bool:
    """Whether the claims may make some part of the old memory untrue."""
    if old.only_asks or not asserted:
        return False
    topic = Topic(claim.text for claim in asserted)
    said = old.statement or ""
    stated = claims_in(said, topic)
    if said and not any(claim.text == said for claim in stated) and topic.touches(fold(said)):
        stated.append(Claim(said, 0, len(said), ""))
    answered = claims_in(_in_first_person(old.reply or ""), topic, old.prompt or "")
    for claims, enough in (
        (stated, {Relation.CORRECTION, Relation.UNSURE}),
        (answered, {Relation.CORRECTION}),
    ):
        for claim in claims:
            relations = {relate_claims(claim, assertion) for assertion in asserted}
            if relations & enough and Relation.DUPLICATE not in relations:
                return True
    return bool(old.reply) and any(_gives_another_quantity(old.text, claim) for claim in asserted)


def _in_first_person(reply: str) -> str:
    return _SECOND_PERSON.sub(lambda you: "我" if you[2] else "my" if you[1] else "I", reply)


def _gives_another_quantity(turn: str, claim: Claim) -> bool:
    """A turn spreads a fact over its halves: "What is the staging port?", "8080"."""
    now, was = claim.statement, read_statement(turn)
    values = [token for token in now.rest if token.kind in QUANTITIES]
    if len(now.subject) < 2 or len(values) != 1 or now.hedged or now.past or values[0].key in was.keys:
        return False
    is_on_the_subject = all(token.key in was.keys for token in now.subject)
    return is_on_the_subject and any(token.kind is values[0].kind for token in was.tokens)


def repeats_the_outdated(talk: StoredMemory, outdated: StoredMemory, new: StoredMemory) -> bool:
    was, told = read_statement(outdated.statement or outdated.text).claim_keys, read_statement(talk.text).keys
    return bool(was) and was <= told and not read_statement(new.text).claim_keys <= told


def is_retraction(prompt: str) -> bool:
    """Such as "No wait, it's 9090", which names no subject and so means what was just said."""
    now = read_statement(prompt)
    return (
        now.current and not now.hedged and len(now.claim) == 1 and (now.changed or "actually" in fold(prompt))
    )
