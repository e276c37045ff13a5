"""Guess, claim by claim, whether a new statement may amend an older memory, or surely corrects all of it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memloft.memories.memory import StoredMemory
from memloft.memories.revision.compare import Relation, relate
from memloft.memories.revision.statement import Statement, read_statement
from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.patterns import lazy_pattern
from memloft.text.sentences import sentence_spans, sentences
from memloft.text.stance import asks, is_order
from memloft.text.tokens import QUANTITIES, Kind, tokens

_CLAUSE_BREAK = lazy_pattern(r"[，；] ?|[,;] (?:and |but |so )?| and (?=(?:I|my|we|our|the) )")
_CONDITION = lazy_pattern(r"\b(?:if|when|unless|suppose|said|says)\b|如果|假如|要是|的话|的时候|说")
_QUALIFIER = lazy_pattern(r"(?:on|in|at|for|not|except|only|instead|rather)\b|而|但|不是|是|仅|只|除")
_DENIAL = lazy_pattern(r"(?:never|no|don't|avoid)\b|[不别]|从不|绝不|禁止")
_ABOUT_ME = lazy_pattern(r"\b(?:i|my|the user)\b|^user\b|我(?!们)|用户")
_ABOUT_US = lazy_pattern(r"\b(?:we|our)\b|我们|咱们")
_INTRODUCES_ME = lazy_pattern("我(?:叫|是|今年|在|住)[^。！？]*$")
_POINTS_BACK = lazy_pattern(r"(?:its?|this|that|there|their|his|her)\b|[它这那其该他她]")
_LONGEST_CLAIM = 200
_CONTEXT_CHARS = 420
# Two texts are compared claim by claim, inside a write.
_MOST_CLAIMS = 24
_STEM_CHARS = 4
_SHARED_WORDS = 0.4
_SECOND_PERSON = lazy_pattern(r"\b[Yy]ou(r)?\b|([你您])")


class Claim(NamedTuple):
    text: str
    start: int
    end: int
    context: str
    """What was said before it, which may be all that tells whose port "the port" is."""

    @property
    def statement(self) -> Statement:
        return read_statement(self.text)


class Topic:
    """A cheap test for texts that could bear on some statements. Reading one properly costs far more."""

    def __init__(self, statements: Iterable[str]) -> None:
        self._cues = [
            [(token.word[:_STEM_CHARS], token.key[:_STEM_CHARS]) for token in found]
            for statement in map(read_statement, statements)
            for found in {statement.claim, statement.tokens}
        ]

    def touches(self, folded: str) -> bool:
        return any(
            sum(word in folded or key in folded for word, key in cues) >= _SHARED_WORDS * len(cues)
            for cues in self._cues
        )


def claims_in(text: str, topic: Topic | None = None, after: str = "") -> list[Claim]:
    """Each sentence that touches the topic, and each of its clauses that could stand alone."""
    found = []
    for first, last in sentence_spans(text):
        folded = fold(text[first:last])
        if last - first > _LONGEST_CLAIM or (topic and not topic.touches(folded)):
            continue
        clauses = [] if _CONDITION.search(folded) else list(_clauses(text, first, last))
        for start, end in dict.fromkeys([*clauses, (first, last)]):
            before = f"{after}\n{text[:start]}".strip()[-_CONTEXT_CHARS:]
            found.append(Claim(text[start:end], start, end, "" if is_chatter(before) else before))
        if len(found) >= _MOST_CLAIMS:
            break
    return found


def _clauses(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    opening = start
    for gap in _CLAUSE_BREAK.finditer(text, start, end):
        clause = text[start : gap.start()]
        stands_alone = read_statement(clause).verb or _ABOUT_ME.match(fold(clause))
        # "We use pnpm, never npm, and …": the denial belongs to what came before, not to what follows.
        is_tail = start > opening and _DENIAL.match(fold(clause))
        if (stands_alone or is_tail) and not _QUALIFIER.match(text, gap.end()):
            yield start, gap.start()
            start = gap.end()
    if start < end:
        yield start, end


def relate_claims(old: Claim, new: Claim) -> Relation:
    relation = relate(old.text, new.text)
    if relation is Relation.CORRECTION and not _share_their_topic(old, new):
        return Relation.UNSURE
    return relation


def _share_their_topic(old: Claim, new: Claim) -> bool:
    if new.statement.former:  # "from 8080 to 9090" says which one it means
        return True
    leaning = [claim for claim in (old, new) if claim.context and not _is_about_the_speaker(claim)]
    if any(not claim.statement.subject or _POINTS_BACK.match(fold(claim.text)) for claim in leaning):
        return False
    old_names, new_names = _names(old.context), _names(new.context)
    if len(leaning) == 2 and old_names - new_names and new_names - old_names:  # server 1, server 2
        return False
    if new.statement.current or old_names & new_names:
        return True
    vague = [claim for claim in leaning if len(claim.statement.subject) == 1]
    return new not in vague and not (old in vague and old_names)


def _is_about_the_speaker(claim: Claim) -> bool:
    folded = fold(claim.text)
    continues = not claim.statement.subject and _INTRODUCES_ME.search(
        fold(claim.context)
    )  # 我叫小明，住在北京
    return bool(_ABOUT_ME.search(folded) or _ABOUT_US.search(folded) or continues)


@lru_cache(maxsize=256)
def _names(text: str) -> frozenset[str]:
    return frozenset(token.key for token in tokens(text) if token.kind in (Kind.NAME, Kind.NUMBER))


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
    # A rule stands until the user names it, and a question or an order gives no new value.
    if is_order(said[0]) or any(asks(claim.text) or is_order(claim.text) for claim in asserted):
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
