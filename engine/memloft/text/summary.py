"""Summaries by extraction: whole sentences of the text, in their order. Mask secrets before cutting."""

import math
import re
from collections import Counter

from memloft.errors import InputError
from memloft.messages import say
from memloft.text.commands import LONGEST_COMMAND
from memloft.text.outline import KEY_POINT, MOST_ITEMS, Outline, Sentence, outline_of
from memloft.text.placeholders import INLINE_CODE, Labels, labels_for
from memloft.text.terms import terms

SUMMARY_CHARS = 420
EPISODE_CHARS = 760
# Commands and lists are of little use in part, so a text that has them gets more room.
STEPS_SUMMARY_CHARS = 600
STEPS_EPISODE_CHARS = 900

_CUT = "…"
_GAP = f" {_CUT} "
# No sentence takes more than this share of a summary while others wait.
_SENTENCE_SHARE = 0.38
_REPEAT_OVERLAP = 0.7
_MOST_SENTENCES = 40
_SHORTEST_ITEM = 28
# What commands must leave for the opening that says what they are for.
_SHORTEST_OPENING = 60

_CONCLUSION = re.compile(
    r"\b(?:in (?:short|summary|conclusion)|to sum up|overall|bottom line|tl;?dr|therefore|conclusion"
    r"|summary:)"
    r"|总之|综上|总结|总的来说|结论|简而言之|一句话|因此"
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
_CLAUSE_END = re.compile(r"[，；、]|[,;](?= )")
_WORD_TAIL = re.compile(r"[!-~]{1,40}\Z")


def summarise(text: str, limit: int | None = None) -> str:
    """The opening, commands, list, key points and conclusion, in at most `limit` characters."""
    if limit is not None and limit < 1:
        raise InputError(say("input.bad_summary_limit", limit=limit))
    source = outline_of(text, labels_for(text))
    return _summarise(source, limit or _limit(source))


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
    """Both halves, cut to fit one episode. Two long ones share the room, unless only the reply has steps."""
    labels = _labels_of_turn(prompt, reply)
    asking, answering = outline_of(prompt, labels), outline_of(reply, labels)
    room = STEPS_EPISODE_CHARS if asking.has_steps or answering.has_steps else EPISODE_CHARS
    room -= len(labels.prompt) + len(labels.reply) + len("\n")
    asked, answered = (_summarise(source, _limit(source)).strip() for source in (asking, answering))
    if len(asked) + len(answered) > room:
        share = 0 if answering.has_steps and not asking.has_steps else room // 2
        asked = _summarise(asking, min(_limit(asking), max(share, room - len(answered)))).strip()
        answered = _summarise(answering, min(_limit(answering), room - len(asked))).strip()
    return asked, answered


def labelled(prompt: str, reply: str) -> str:
    """A prompt and its reply as one text, to be searched and shown. Nothing takes it apart again."""
    labels = _labels_of_turn(prompt, reply)
    return f"{labels.prompt}{prompt}\n{labels.reply}{reply}"


def _limit(source: Outline) -> int:
    return STEPS_SUMMARY_CHARS if source.has_steps else SUMMARY_CHARS


def _summarise(source: Outline, limit: int) -> str:
    if len(source.whole) <= limit:
        return source.whole
    if not source.sentences:
        return _clip(source.whole.strip(), limit)
    if len(whole := _join(source.sentences, source)) <= limit:
        return whole
    chosen = _choose(source, limit)
    # Room left over goes back to the sentences that were clipped.
    full = {sentence.place: sentence.text for sentence in source.sentences}
    for index, sentence in enumerate(chosen):
        room = len(sentence.text) + limit - len(_join(chosen, source)) - len(_GAP)
        if room > len(sentence.text):
            chosen[index] = sentence._replace(text=_clip(full[sentence.place], room))
    return _join(chosen, source) or _CUT


def _by_worth(found: list[Sentence]) -> list[Sentence]:
    """The opening, the conclusion, then the rest from most to least telling, less those that repeat."""
    if not found:
        return []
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


def _worth(sentence: Sentence, spreads: list[int], count: int) -> float:
    folded = sentence.folded
    # Terms that recur name the topic, unless they are nearly everywhere.
    topical = sum(1 < spread <= max(2, count / 2) for spread in spreads) / (len(spreads) + 4)
    rare = sum(spread == 1 for spread in spreads) / (len(spreads) + 4)
    return (
        2.0 * bool(not sentence.is_heading and (KEY_POINT.search(folded) or _CONCLUSION.search(folded)))
        + 1.0 * bool(_SPECIFIC.search(folded))
        + 0.7 * bool(_PERSONAL.search(folded))
        + 0.3 * (sentence.before == "\n")
        + 0.5 * (topical + rare)
        + 0.1 * math.log1p(len(spreads))
        - 3.0 * bool(_LOG_LINE.match(folded))
        - 1.5 * (sentence.is_heading or len(spreads) < 3)
    )


def _choose(source: Outline, limit: int) -> list[Sentence]:
    """Commands come first, then every item of the list, as long as it can be, and then the other sentences."""
    ranked = _by_worth([sentence for sentence in source.sentences if sentence.fence is None])
    longest = max(int(limit * _SENTENCE_SHARE), min(limit, 60))

    def clipped(sentences: list[Sentence], length: int) -> list[Sentence]:
        return [sentence._replace(text=_clip(sentence.text, length)) for sentence in sentences]

    def fitted(chosen: list[Sentence], wanted: list[Sentence]) -> list[Sentence]:
        for sentence in wanted:
            is_new = all(sentence.place != other.place for other in chosen)
            if is_new and len(_join(trial := sorted([*chosen, sentence]), source)) <= limit:
                chosen = trial
        return chosen

    chosen: list[Sentence] = []
    if source.has_steps:
        items = source.items[:MOST_ITEMS]
        # The commands are fitted beside the least that the opening and the list can do with.
        least = fitted([], [*clipped(items, _SHORTEST_ITEM), *clipped(ranked[:1], _SHORTEST_OPENING)])
        commands = [s for s in fitted(least, source.commands[:_MOST_SENTENCES]) if s.fence is not None]
        commands = commands or fitted([], source.commands[:1])
        wanted = list({sentence.place: sentence for sentence in (*items, *ranked[:2])}.values())
        for length in (*range(longest, _SHORTEST_ITEM, -8), _SHORTEST_ITEM):
            chosen = sorted([*commands, *clipped(wanted, length)])
            if len(_join(chosen, source)) <= limit:
                break
        else:
            chosen = fitted(commands, clipped(wanted, _SHORTEST_ITEM))
    return fitted(chosen, clipped(ranked, longest))


def _join(chosen: list[Sentence], source: Outline) -> str:
    pieces: list[str] = []
    previous: Sentence | None = None
    for sentence in chosen:
        follows = previous is not None and sentence.place == previous.place + 1
        if sentence.fence is None:
            pieces += (_between(previous, sentence), sentence.text)
        elif previous and follows and previous.fence == sentence.fence:
            pieces[-1] = pieces[-1].removesuffix("```") + f"{sentence.text}\n```"
        else:
            pieces += (_between(previous, sentence), f"```{sentence.fence}\n{sentence.text}\n```")
        previous = sentence
    steps = [*source.items[:1], *source.items[-1:], *source.commands[:1], *source.commands[-1:]]
    if chosen and any(step.place < chosen[0].place for step in steps):
        pieces.insert(0, f"{_CUT}\n")
    if previous and any(step.place > previous.place for step in steps):
        pieces.append(f"\n{_CUT}")
    return "".join(pieces)


def _between(previous: Sentence | None, sentence: Sentence) -> str:
    if previous is None:
        return ""
    follows = sentence.place == previous.place + 1
    if previous.fence is not None:
        return "\n" if follows else f"\n{_CUT}\n"
    if follows:
        return sentence.before
    gap = " " if previous.text.endswith(_CUT) else _GAP
    return gap[:-1] + "\n" if sentence.is_item or sentence.fence is not None else gap


def _clip(text: str, limit: int) -> str:
    """Cut after a clause if one ends near the limit, and never inside code, a number or a short word."""
    if len(text) <= limit:
        return text
    head = text[: limit - len(_CUT)]
    clauses = [match.start() for match in _CLAUSE_END.finditer(head, int(limit * 0.7))]
    if clauses:
        head = head[: clauses[-1]]
    elif "!" <= text[len(head)] <= "~":
        head = _WORD_TAIL.sub("", head) or head
    for code in INLINE_CODE.finditer(text, 0, limit + LONGEST_COMMAND):
        if code.start() < len(head) < code.end():
            head = head[: code.start()]
    return head.rstrip() + _CUT
