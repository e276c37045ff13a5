"""Take whole sentences and clauses out of a text, and leave the rest as it was written."""

import re
from collections.abc import Callable

from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.patterns import lazy_pattern
from memloft.text.sentences import sentence_spans

_CLAUSE = lazy_pattern(r".+?(?:[，；]|[,;] |$)")
_BREAKS = " ,;，；"
_LONGEST_RUN = 4
# Words that bring a statement up, and neither add to it nor deny it.
_LEAD_IN = lazy_pattern(
    r"(?:[-*•] |(?:and|also|so|then|yes|ok|okay|btw|fyi|please|remember|noted?|that(?= (?:i|my|we|our|you|your|the)\b)"
    r"|(?:as )?(?:you|i|we) (?:said|mentioned|told (?:me|you)))(?:[,:]? |[,:]?$)"
    r"|(?:另外|还有|而且|所以|然后|[对好是][了的]|请|记住|记一下"
    r"|[你您我](?:之前|刚才)?(?:[说說]|提到?)[过過了]?)[，,：: ]*)*",
    re.IGNORECASE,
)
# The other clauses of such a sentence do not stand on their own.
_CONDITION = lazy_pattern(
    r"^(?:only |but )?(?:if|when|whenever|unless|until|before|after|while|during|except)\b"
    r"|^(?:如果|假如|要是|除非|只有|只要|一旦|除了)|(?:的话|时候|(?<![小超按准及同])时|期间|之[前后])$"
)


def bare(words: str) -> str:
    """Without a lead-in such as "you said" or "remember", or the comma after a clause."""
    words = words.strip(_BREAKS)
    lead_in = _LEAD_IN.match(words)
    return words[lead_in.end() if lead_in else 0 :]


def clauses_of(sentence: str) -> list[str]:
    return _CLAUSE.findall(sentence)


def without(text: str, is_unwanted: Callable[[str], bool]) -> tuple[str, list[str]]:
    """What is left, and the words that were taken. Only a whole sentence or whole clauses are asked about."""
    kept, taken, done = [], [], 0
    for start, end in sentence_spans(text):
        space, done = text[done:start], end
        sentence, gone = _sentence_without(text[start:end], is_unwanted)
        taken += gone
        if sentence:
            kept += [space, sentence]
    left = "".join(kept).strip()
    return ("" if is_chatter(left) else left, taken) if taken else (text, [])


def _sentence_without(sentence: str, is_unwanted: Callable[[str], bool]) -> tuple[str, list[str]]:
    if is_unwanted(sentence):
        return "", [sentence]
    clauses = clauses_of(sentence)
    if len(clauses) == 1 or any(_CONDITION.search(fold(clause).strip(" ,;.。")) for clause in clauses):
        return sentence, []
    kept, taken = [], []
    while clauses:
        runs = range(1, min(len(clauses), _LONGEST_RUN) + 1)
        count = next((n for n in runs if is_unwanted("".join(clauses[:n]).strip(_BREAKS))), 0)
        if count:
            taken.append("".join(clauses[:count]).strip(_BREAKS))
        else:
            kept.append(clauses[0])
        del clauses[: count or 1]
    if not taken:
        return sentence, []
    left = "".join(kept).strip(_BREAKS)
    return left if bare(left) else "", taken
