"""Whether a text states what it names, or only asks, refuses or orders it."""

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


def is_order(text: str) -> bool:
    """Whether it says what to do, rather than what something is."""
    said = (_PREAMBLE.sub("", fold(sentence).strip()) for sentence in sentences(text))
    return any(
        _ORDER.search(s) or _ADVICE.search(s) or _OPENS_AN_ORDER.intersection(words(s)[:1]) for s in said
    )
