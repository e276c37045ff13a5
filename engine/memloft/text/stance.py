"""Whether a text states what it names, or only asks, refuses, orders or plans it."""

from itertools import takewhile

from memloft.text.fold import fold
from memloft.text.patterns import lazy_pattern
from memloft.text.sentences import sentences
from memloft.text.talk import is_question
from memloft.text.words import words

_CLAUSE_BREAK = lazy_pattern(r"[,;(]| (?=but |and )|(?<=\d) (?=not \d)")
_NEGATION = lazy_pattern(
    r"\b(?:not|no(?= \w)(?! wait)|never|cannot|dont|\w+n't|avoid|refuse|without)\b"
    r"|不(?![对过错])|(?<![特分区个级性类识告])别|没(?!错)|勿|禁止|拒绝|无需"
)
_CONDITION = lazy_pattern(r"\b(?:if|unless|suppose)\b|如果|假如|要是")
_LONGEST_TAG_BYTES = 16
_ORDER = lazy_pattern(
    r"^(?:please|do not|don't|dont|avoid)\b"
    r"|^(?!.*\b(?:is|are)\b)(?:use |prefer |(?!\w+ed )[a-z]+ (?:the|an?|my|our|your|all|every) )"
    r"|(?<!\bi )\b(?:always|never)\b|\b(?:must|mustn't|shall|ha(?:ve|s) to|from now on)\b"
    r"|必须|务必|一律|不要|不准|不许|不得(?!不)|禁止|严禁"
)
# As whole words, since 请求 and 别名 begin the same way.
_OPENS_AN_ORDER = frozenset({"请", "别", "要", "用", "只用", "使用", "不用", "以后", "今后"})
_ADVICE = lazy_pattern(r"\bshould(?:n't)?\b(?! be\b)|应该(?!是)")
# Both go by tense and aspect, not by topic.
_TO_COME = lazy_pattern(
    r"\b(?:next|yet|still|will|going to|to be|to-?do|needs?|plan(?:s|ned)?|remain\w*|left|pending)\b|'ll\b"
    r"|下一步|接下来|[还尚][没未要差需]|待[办做完实]|剩|计划|打算|准备|需要"
)
_DONE = lazy_pattern(
    r"\b(?:now|done|finished|no longer|ha(?:s|ve) been)\b|(?:^\W*|\b(?:i|we)(?:'ve| have)? )\w+(?<!e)ed\b"
    r"|已|完成|现在|不再|(?<![为除算])了(?!解)"
)
_PREAMBLE = lazy_pattern(r"^(?:please |请)?(?:(?:remember|note|actually|now)(?: that)?\b|记住|记一下)[:, ]*")


def asks(text: str) -> bool:
    """Whether any of it is a question, if only by a tag such as "right?"."""
    return any(is_question(fold(sentence).strip()) for sentence in sentences(text))


def affirmed_and_denied(text: str) -> tuple[str, str]:
    """The folded words that the text states, and those under a negation. A question has neither."""
    told: list[str] = []
    for sentence in map(fold, sentences(text)):
        if not is_question(sentence):
            told.append(sentence)
        elif len(sentence.encode()) <= _LONGEST_TAG_BYTES:  # "Is that right?" doubts what came before
            del told[-1:]
    affirmed: list[str] = []
    denied: list[str] = []
    for sentence in told:
        for clause in () if _CONDITION.search(sentence) else _CLAUSE_BREAK.split(sentence):
            (denied if _NEGATION.search(clause) else affirmed).append(clause)
    return " ".join(affirmed), " ".join(denied)


def still_to_do(text: str) -> str:
    """The folded part of each sentence from the first clause that looks ahead, and a list under one."""
    ahead, is_listing = [], False
    for sentence in map(fold, sentences(text)):
        clauses = _CLAUSE_BREAK.split(sentence)
        is_listing = is_listing and not _DONE.search(sentence)
        first = (
            0
            if is_listing
            else next((at for at, c in enumerate(clauses) if _TO_COME.search(c)), len(clauses))
        )
        ahead += clauses[first:]
        is_listing |= first < len(clauses) and sentence.rstrip("* ").endswith(":")
    return "\n".join(ahead)


def reported_as_done(text: str) -> str:
    """The folded clauses that tell of something finished, up to the first that looks ahead."""
    told = " ".join(takewhile(lambda clause: not _TO_COME.search(clause), _CLAUSE_BREAK.split(fold(text))))
    return told if _DONE.search(told) and not asks(text) else ""


def is_order(text: str) -> bool:
    """Whether it says what to do, rather than what something is."""
    said = (_PREAMBLE.sub("", fold(sentence).strip()) for sentence in sentences(text))
    return any(
        _ORDER.search(s) or _ADVICE.search(s) or _OPENS_AN_ORDER.intersection(words(s)[:1]) for s in said
    )
