"""Summaries by extraction: whole sentences of the text, in their order. Mask secrets before cutting."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from memloft.errors import InputError
from memloft.messages import say
from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.placeholders import Labels, labels_for, with_placeholders
from memloft.text.sentences import sentence_spans
from memloft.text.terms import terms

SUMMARY_CHARS = 420
EPISODE_CHARS = 760

_CUT = "…"
_GAP = f" {_CUT} "
# No sentence takes more than this share of a summary while others wait.
_SENTENCE_SHARE = 0.38
# Of a very long text, only this many sentences from each end are weighed, and those between with a cue.
_ENDS = 150
_REPEAT_OVERLAP = 0.7
_MOST_SENTENCES = 40

_CONCLUSION = re.compile(
    r"\b(?:in (?:short|summary|conclusion)|to sum up|overall|bottom line|tl;?dr|therefore|conclusion"
    r"|summary:)"
    r"|总之|综上|总结|总的来说|结论|简而言之|一句话|因此"
)
_KEY_POINT = re.compile(
    r"\b(?:root cause|caused by|because|the (?:fix|problem|cause|reason)|fixed|decided|chose|agreed"
    r"|recommend|must|never"
    r"|always|important|note that|remember|warning|deadline|prefer|instead|allergic|from now on|by the way)"
    r"|原因|根因|因为|导致|修复|解决|决定|最终|建议|推荐|必须|务必|不要|注意|重要|关键|记住|截止|偏好|喜欢"
    r"|过敏|以后|改成|改为|顺便|对了"
)
_PERSONAL = re.compile(r"\b(?:my|our|i'm|i am|we)\b|我(?![来先将会])")
_SPECIFIC = re.compile(r"`|\d|\w/\w|[a-z]_[a-z]")
_LOG_LINE = re.compile(
    r"\[?\d{4}[-/]\d\d[-/]\d\d[ t]\d\d:\d\d:|\[?\d\d:\d\d:\d\d|\[?(?:debug|info|warn|trace)\b[\]: ]"
    r"|at [\w.$<>]++ ?\(|file \"|npm (?:warn|err)"
)
_LOG_RECORD = re.compile(r"\[?(?:(?:\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d|(?:TRACE|DEBUG|INFO)\b)")
_TROUBLE = re.compile("err|fatal|fail|exception|panic|warn|refused|denied|错误|失败|异常", re.IGNORECASE)
_SHORTEST_LOG = 3
_FILLER = re.compile(
    r"(?:\w{1,5}, ?)?(?:let me\b|here(?:'s| is| are)\b.{0,60}:$|below (?:is|are)\b"
    r"|让我|我来|(?:下面|以下)是.{0,30}:$)"
    r"|would you like me|(?:do you )?want me to|shall i\b|需要我|要不要我"
)
_MARKUP = re.compile(
    r"^(?:#{1,6}|[-*+>•]|\d{1,2}[.)])[ \t]+|\*\*(?=\w)(?<![\w/*]\*\*)|(?<=[^\s/*])\*\*(?![\d/*])"
)
_CLAUSE_END = re.compile(r"[，；、]|[,;](?= )")
_WORD_TAIL = re.compile(r"[!-~]{1,40}\Z")


class _Sentence(NamedTuple):
    place: int
    text: str
    before: str  # what separates it from the previous sentence
    folded: str
    is_heading: bool


def summarise(text: str, limit: int = SUMMARY_CHARS) -> str:
    """The opening, key points and conclusion, in at most `limit` characters."""
    if limit < 1:
        raise InputError(say("input.bad_summary_limit", limit=limit))
    return _summarise(text, limit, labels_for(text))


def without_routine_logs(text: str) -> str:
    """The text less the lines of a pasted log that report no trouble."""
    lines = text.split("\n")
    routine = [bool(_LOG_RECORD.match(line)) and not _TROUBLE.search(line) for line in lines]
    if sum(routine) < _SHORTEST_LOG:
        return text
    return "\n".join(line for line, is_routine in zip(lines, routine, strict=True) if not is_routine).strip()


def _labels_of_turn(prompt: str, reply: str) -> Labels:
    return labels_for(prompt if any(map(str.isalpha, prompt)) else reply)


def summarise_turn(prompt: str, reply: str) -> tuple[str, str]:
    """Both halves, cut to fit one episode. When both are long, they share the room equally."""
    labels = _labels_of_turn(prompt, reply)
    room = EPISODE_CHARS - len(labels.prompt) - len(labels.reply) - len("\n")
    asked, answered = (_summarise(text, SUMMARY_CHARS, labels).strip() for text in (prompt, reply))
    if len(asked) + len(answered) > room:
        asked = _summarise(prompt, max(room // 2, room - len(answered)), labels).strip()
        answered = _summarise(reply, min(SUMMARY_CHARS, room - len(asked)), labels).strip()
    return asked, answered


def labelled(prompt: str, reply: str) -> str:
    """A prompt and its reply as one text, to be searched and shown. Nothing takes it apart again."""
    labels = _labels_of_turn(prompt, reply)
    return f"{labels.prompt}{prompt}\n{labels.reply}{reply}"


def _summarise(text: str, limit: int, labels: Labels) -> str:
    text = with_placeholders(text, labels)
    if len(text) <= limit:
        return text
    found = _sentences(text)
    if not found:
        return _clip(text.strip(), limit)
    if len(whole := _join(found)) <= limit:
        return whole
    longest = max(int(limit * _SENTENCE_SHARE), min(limit, 60))
    chosen = _choose([s._replace(text=_clip(s.text, longest)) for s in _by_worth(found)], limit)
    # Room left over goes back to the sentences that were clipped.
    full = {sentence.place: sentence.text for sentence in found}
    for index, sentence in enumerate(chosen):
        room = len(sentence.text) + limit - len(_join(chosen)) - len(_GAP)
        if room > len(sentence.text):
            chosen[index] = sentence._replace(text=_clip(full[sentence.place], room))
    return _join(chosen)


def _sentences(text: str) -> list[_Sentence]:
    found: list[_Sentence] = []
    spans, done = sentence_spans(text), 0
    for number, (start, end) in enumerate(spans):
        space, done = text[done:start], end
        sentence = " ".join(_MARKUP.sub("", text[start:end]).split())
        folded = fold(sentence)
        in_the_middle = _ENDS <= number < len(spans) - _ENDS
        if in_the_middle and (len(found) > 2 * _ENDS or not _KEY_POINT.search(folded)):
            continue
        if not is_chatter(sentence):
            before = "\n" if "\n" in space else space[:1] and " "
            found.append(_Sentence(number, sentence, before, folded, text.startswith(("# ", "##"), start)))
    # Pleasantries and rules leave no gap worth marking.
    return found if len(spans) > 2 * _ENDS else [s._replace(place=n) for n, s in enumerate(found)]


def _by_worth(found: list[_Sentence]) -> list[_Sentence]:
    """The opening, the conclusion, then the rest from most to least telling, less those that repeat."""
    held = {sentence.place: set(terms(sentence.text[:SUMMARY_CHARS])) for sentence in found}
    spread = Counter(term for kept in held.values() for term in kept)
    telling = [s for s in found if not _LOG_LINE.match(s.folded) and not _FILLER.match(s.folded)] or found
    prose = [s for s in telling if not s.is_heading] or telling
    cued = max((s.place for s in telling[1:] if _CONCLUSION.search(s.folded)), default=prose[-1].place)
    conclusion = next((s for s in prose if s.place >= cued), prose[-1])
    ranked = sorted(found, key=lambda s: -_worth(s, [spread[term] for term in held[s.place]], len(found)))
    kept = [prose[0]] if conclusion.folded == prose[0].folded else [prose[0], conclusion]
    for sentence in ranked:
        own = held[sentence.place]
        if len(kept) == _MOST_SENTENCES or _FILLER.match(sentence.folded):
            continue
        if all(len(own & held[k.place]) < _REPEAT_OVERLAP * len(own) for k in kept):
            kept.append(sentence)
    return kept


def _worth(sentence: _Sentence, spreads: list[int], count: int) -> float:
    folded = sentence.folded
    # Terms that recur name the topic, unless they are nearly everywhere.
    topical = sum(1 < spread <= max(2, count / 2) for spread in spreads) / (len(spreads) + 4)
    rare = sum(spread == 1 for spread in spreads) / (len(spreads) + 4)
    return (
        2.0 * bool(not sentence.is_heading and (_KEY_POINT.search(folded) or _CONCLUSION.search(folded)))
        + 1.0 * bool(_SPECIFIC.search(folded))
        + 0.7 * bool(_PERSONAL.search(folded))
        + 0.3 * (sentence.before == "\n")
        + 0.5 * (topical + rare)
        + 0.1 * math.log1p(len(spreads))
        - 3.0 * bool(_LOG_LINE.match(folded))
        - 1.5 * (sentence.is_heading or len(spreads) < 3)
    )


def _choose(ranked: list[_Sentence], limit: int) -> list[_Sentence]:
    chosen: list[_Sentence] = []
    for sentence in ranked:
        if len(_join(trial := sorted([*chosen, sentence]))) <= limit:
            chosen = trial
    return chosen


def _join(chosen: list[_Sentence]) -> str:
    pieces = [chosen[0].text] if chosen else []
    for previous, sentence in pairwise(chosen):
        follows = sentence.place == previous.place + 1
        gap = " " if previous.text.endswith(_CUT) else _GAP
        pieces += (sentence.before if follows else gap, sentence.text)
    return "".join(pieces)


def _clip(text: str, limit: int) -> str:
    """Cut after a clause if one ends near the limit, and never inside a number or a short word."""
    if len(text) <= limit:
        return text
    head = text[: limit - len(_CUT)]
    clauses = [match.start() for match in _CLAUSE_END.finditer(head, int(limit * 0.7))]
    if clauses:
        head = head[: clauses[-1]]
    elif "!" <= text[len(head)] <= "~":
        head = _WORD_TAIL.sub("", head) or head
    return head.rstrip() + _CUT
