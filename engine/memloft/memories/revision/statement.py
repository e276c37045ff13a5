"""A memory read as "subject, verb, value", with the signs of a change or of doubt."""

import re
from functools import cache, lru_cache

import msgspec

from memloft.text.fold import fold_keeping_case
from memloft.text.patterns import lazy_pattern
from memloft.text.tokens import QUANTITIES, Kind, Token, key_of, negated, tokens
from memloft.text.words import word_class

COPULAS = frozenset({"is", "are", "am", "be", "was", "were", "i'm", "=", ":", "是", "为"})
PLACES = frozenset({"in", "on", "at", "在"})
BE = "be"


class Statement(msgspec.Struct, frozen=True):
    tokens: tuple[Token, ...]
    keys: frozenset[str]
    negated: tuple[str, ...]
    # The claim alone: less its reason, the value it replaces and the words that announce a change.
    claim: tuple[Token, ...]
    claim_keys: frozenset[str]
    subject: tuple[Token, ...]
    verb: str  # "" when the claim has no such shape
    rest: tuple[Token, ...]
    former: frozenset[str]
    changed: bool  # "changed to", "correction:"
    current: bool  # that, or just "now"
    hedged: bool  # a question, a guess, a condition, or true of one day
    past: bool
    many_valued: bool
    # Tokens leave out "I" and "you", yet "your name" is not "my name", nor "Ann owes me" "I owe Ann".
    persons: tuple[bool, bool]


def _pattern(source: str) -> re.Pattern[str]:
    return lazy_pattern(source, re.IGNORECASE)


_CHANGED = (
    r"(?:changed|moved|switched|updated|rescheduled|postponed|pushed|renamed|bumped|upgraded|downgraded"
    r"|increased|raised|reduced|lowered|migrated)"
)
_FROM = r"(?: from (?P<former>[^,;\n]{1,40}?))?"
_FROM_ZH = r"(?:[从由](?P<former>[^,;。\n]{1,30}?))?"
_WE = r"^(?:I|we|(?:the )?user)(?:'ve| have| has)?(?: just)?"
_RETRACTION = (
    "correction|update|sorry|(?:no,? )?wait|oops|my mistake|I was wrong|scratch that"
    "|(?:更正|纠正|更新)(?:一下)?|我?(?:刚才)?[说记写]错了|不对|抱歉"
)
# Each is rewritten as the plain statement that it amounts to.
_CHANGES = tuple(
    (_pattern(source), plain)
    for source, plain in (
        (rf"^(?:(?:{_RETRACTION})[:,.!。] ?){{1,3}}", ""),
        (rf"^(?:I|(?:the )?user)(?:'ve| have| has)?(?: just)? moved{_FROM} to\b", "I live in"),
        (rf"{_WE} {_CHANGED}{_FROM} to\b", "we use"),
        (rf"(?:{_WE} |^){_CHANGED} (?P<subject>[^,;\n]{{1,60}}?){_FROM} to\b", r"\g<subject> is"),
        (rf"\b(?:(?:has|have|was|were|is|been|got|now) ){{0,3}}{_CHANGED}{_FROM} to\b", "is"),
        (rf"{_FROM_ZH}搬家?[到去]了?", "住在"),
        (rf"{_FROM_ZH}[改换]用了?", "用"),
        (
            rf"{_FROM_ZH}(?:修改|更改|变更|更新|调整|升级|迁移|推迟|提前|延期|切换|更换"
            r"|[改换变调涨降挪迁])[成为到至]了?",
            "是",
        ),
    )
)
_FORMER = tuple(
    map(
        _pattern,
        (
            r"(?:, ?not|\binstead of|\brather than"
            r"|\((?:was|not|previously)|, ?(?:而?不是|不再是|不再?用)|而不是|\(原来?是?)"
            r"(?P<former>[^,;。()\n]{1,40})\)?[.。!]?$",
            r"(?:不再?是|不再用|不用)(?P<former>[^,;。\n]{1,30}),而?(?=是|改|换|用|现在)",
        ),
    )
)
_OPENER = _pattern(
    r"^(?:(?:actually|btw|by the way|fyi|oh|heads up|ok|okay|so)[,:]? |(?:对了|其实|另外),?){1,3}"
)
_WHEN_IT_CHANGED = _pattern(
    r"(?<!\bto)(?:^| )(?:yesterday|last (?:night|week|month)|recently|\w+ (?:days?|weeks?) ago)\b(?!'),?"
    r"|(?<![到成为至])(?:昨天|昨晚|前天|上周|上个月|最近)(?![的一二三四五六日])"
)
_REASON = _pattern(r"(?:\bbecause\b|, ?since\b|, ?因为)[^.。;\n]{0,200}[.。]?$")
_DATE_WHEN_SAID = lazy_pattern(r" ?\(\d{4}-\d\d-\d\d\)")
_PREAMBLE = _pattern(r"^(?:please |请)?(?:remember(?: that)?|note(?: that|:)|记住|记一下)[:, ]*")
_NO_LONGER = _pattern(r"\bno longer\b|\b(?:stopped|quit)(?= \w{1,20}ing\b)")
_NOW = _pattern(r"\b(?:now|actually|these days|anymore|no longer)\b|现在|目前|如今|其实|已经|不再")
_NEW = _pattern(r"(?:(?<=^my )|(?<=^our )|(?<=^the ))new |(?<=的)新(?=[地住邮电手端])")
_AGE = _pattern(r"(?<!\d)(\d{1,3})(?: years old| ?岁)")
_NAMED = lazy_pattern("^(?:我|用户)叫")
_HEDGE = _pattern(
    r"\?|\b(?:if|maybe|might|perhaps|probably|possibly|whether|suppose|could|would|sometimes|think|thinks"
    r"|guess"
    r"|today|tonight|yesterday|tomorrow|temporarily|for now|this (?:time|week|month))\b"
    r"|(?:not|n't) (?:always|only|just|sure)"
    r"|如果|假如|要是|可能|也许|或许|大概|好像|似乎|是否|是不是|有时|不一定|不总是|不只|不仅|今天|今晚|昨天"
    r"|明天|这次|这周|本周|暂时|临时|[吗呢]\W?$"
)
_PAST = _pattern(
    r"\b(?:was|were|had|did|used to|previously|formerly)(?:n't)?\b"
    r"|(?<![^\W我户们他她])[以之]前|原来|原先|曾经|过去|当时"
)
_YOU = _pattern(r"\byour?\b|[你您]")
_ME = _pattern(r"\b(?-i:me|us)\b|[^\W在前实为是以时后住]我(?![的们])")
_SUPERLATIVE = lazy_pattern("最(?:喜欢|爱)")
_LONGEST_CLAIM = 600


@cache
def class_keys(name: str) -> frozenset[str]:
    return frozenset(map(key_of, word_class(name)))


@lru_cache(maxsize=4096)
def read_statement(text: str) -> Statement:
    text = _PREAMBLE.sub("", fold_keeping_case(text).strip())
    whole = tokens(text)
    # A long text is many claims, which nothing here would be sure about.
    is_long = len(text) > _LONGEST_CLAIM
    plain, former, changed = (text, "", False) if is_long else _plain_claim(text)
    claim = whole if plain == text else tokens(plain)
    subject, verb, rest = ((), "", ()) if is_long else _split(claim)
    spoken = {word for token in claim for word in (token.word, *token.lead)}
    if _SUPERLATIVE.search(text):
        spoken -= {"喜欢", "爱"}
    return Statement(
        persons=(bool(_YOU.search(text)), bool(_ME.search(text))),
        tokens=whole,
        keys=frozenset(token.key for token in whole),
        negated=tuple(negated(whole)),
        claim=claim,
        claim_keys=frozenset(token.key for token in claim),
        subject=subject,
        verb=verb,
        rest=rest,
        former=frozenset(token.key for token in tokens(former)),
        changed=changed,
        current=changed or bool(_NOW.search(text)),
        hedged=bool(_HEDGE.search(plain)),
        past=bool(_PAST.search(plain)),
        many_valued=not spoken.isdisjoint(word_class("many_valued")) or plain.rstrip(".!").endswith(" too"),
    )


def _plain_claim(text: str) -> tuple[str, str, bool]:
    text, former, changed = _REASON.sub("", _DATE_WHEN_SAID.sub("", text)), "", False
    # A change made yesterday still holds, unless it moved the hour of yesterday's meeting.
    news = _WHEN_IT_CHANGED.sub("", _OPENER.sub("", text)).strip()
    is_change = news != text and any(pattern.search(news) for pattern, _ in _CHANGES)
    if is_change and all(token.kind is not Kind.CLOCK for token in tokens(news)):
        text = news
    for pattern in _FORMER:
        if match := pattern.search(text):
            text, former = text[: match.start()] + text[match.end() :], match["former"]
    for pattern, plain in _CHANGES:
        if match := pattern.search(text):
            former = match.groupdict().get("former") or former
            text, changed = text[: match.start()] + match.expand(plain) + text[match.end() :], True
    text, renewed = _NEW.subn("", text)
    text = _AGE.sub(lambda match: f"{'年龄是' if '岁' in match[0] else 'age is '}{match[1]}", text)
    if changed:
        text = text.replace("应该是", "是").replace("should be", "is")
    return _NO_LONGER.sub("not", _NAMED.sub("名字是", text)), former, changed or bool(renewed)


def _split(claim: tuple[Token, ...]) -> tuple[tuple[Token, ...], str, tuple[Token, ...]]:
    for place, token in enumerate(claim):
        if COPULAS.intersection(token.lead) and token.key not in class_keys("linking_verbs"):
            return claim[:place], BE, claim[place:]
    for place, token in enumerate(claim[:-1]):
        if token.key in class_keys("linking_verbs") and (place or token.lead or token.word == "住"):
            return claim[:place], token.key, claim[place + 1 :]
    for place, token in enumerate(claim[1:], 1):
        # 会议在周三, and 端口 8080 with no verb at all.
        labelled = claim[place - 1].key in class_keys("attributes") and token.kind in QUANTITIES
        event = any(t.word.endswith("ed") or "了" in t.lead for t in claim[: place + 1])  # "opened port 80"
        if "在" in token.lead or (labelled and not event and len(claim) - place <= 2):
            return claim[:place], BE, claim[place:]
    return (), "", ()
