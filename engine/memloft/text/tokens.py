"""The words that carry a text's meaning, each with its kind, for telling whether two texts say the same."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from memloft.text.fold import HAN, fold_keeping_case, has_chinese
from memloft.text.patterns import lazy_pattern
from memloft.text.terms import stem
from memloft.text.words import word_class, word_groups, words, zipf


class Kind(Enum):
    WORD = auto()
    NAME = auto()
    NUMBER = auto()
    CLOCK = auto()
    DAY = auto()
    NOT = auto()


QUANTITIES = frozenset({Kind.NUMBER, Kind.CLOCK, Kind.DAY})


class Token(NamedTuple):
    key: str  # the same for a word's inflections and synonyms
    word: str
    kind: Kind
    lead: tuple[str, ...]  # the filler words since the last token


_DIGITS = dict(zip("零一二三四五六七八九两", (*range(10), 2), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000}
_NUMERAL = "[零一二两三四五六七八九十百千]"
_COUNTED = lazy_pattern(
    rf"(?<![统唯同万之])(?!一[点块]儿?(?![半钟]))({_NUMERAL}{{1,12}})"
    r"(?=[个只台次天周年月号日点岁楼层位名条张份元块万秒斤倍人杯片本辆套间]|分钟|小时|公[里斤])"
)
_WEEKDAY = lazy_pattern("(?:星期|礼拜|周)([一二三四五六日天])")
_NEGATED = lazy_pattern(r"\b(?:can(?:not|'t)|won't|(do|does|did|is|are|was)nt)\b|n't\b", re.IGNORECASE)
_AVERSION = lazy_pattern(r"\b(?:dislike|hate)s?\b|(讨厌)", re.IGNORECASE)
_LETTER = rf"[^\W{HAN}]"
_PIECES = lazy_pattern(
    rf"(?P<day>周[一二三四五六日]|\d{{4}}[-/]\d\d?[-/]\d\d?(?!\d)|\d{{1,4}} ?[年月日号](?![楼机线房服])"
    r"|\d\d?(?:st|nd|rd|th)\b)"
    r"|(?P<clock>\d\d?(?::\d\d){1,2}(?!\d)(?: ?[ap]m\b)?|\d\d? ?(?:[ap]m\b|点(?:半|钟|\d\d?分?)?))"
    r"|(?P<number>(?:(?<![0-9a-z])[-v])?\d++(?>(?:[.,:]\d++)*))"
    rf"(?=(?:[kmgt]b?|ms|s|h|min|kg)?(?!{_LETTER}|[-/@.]{_LETTER}))"
    rf"|(?P<han>(?>(?:(?!周[一二三四五六日])[{HAN}])+))"
    rf"|(?P<word>(?:~?/|--?|\.(?<!\w\.))?{_LETTER}++(?>(?:(?:[-./\\@']|:[/\\]{{0,2}}){_LETTER}++)*)(?:\+\+|#)?)"
    r"|(?P<sign>[<>!]=|[<>=:,;、%$€£¥+≠≤≥\u2600-\u27bf\U0001f300-\U0001faff])|(?P<stop>[.!?。\n])",
    re.IGNORECASE,
)
_PLAIN = lazy_pattern(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
# What cannot follow the article, as in "server a has".
_AFTER_A_LABEL = lazy_pattern(
    rf" ?(?:$|[,.:;{HAN}]|(?:is|has|was|uses|runs|listens|and|or|on|in|to)(?![\w-]))"
)
# Rarer than this, an English word is a name even in lower case: "pnpm", "nginx".
_NAME_ZIPF = 3.0
_OPENING_NAME_ZIPF = 4.0


def tokens(text: str) -> tuple[Token, ...]:
    found: list[Token] = []
    lead: list[str] = []
    filler = word_class("filler")
    for word, kind in _pieces(_respelt(text)):
        if kind is Kind.WORD and word in filler:
            lead.append(word)
        else:
            found.append(Token(_key(word, kind), word, kind, tuple(lead)))
            lead = []
    return tuple(found)


def negated(found: tuple[Token, ...]) -> list[str]:
    """The key after each negation."""
    keys = [token.key for token in found] + [""]
    return [keys[place + 1] for place, token in enumerate(found) if token.kind is Kind.NOT]


def _respelt(text: str) -> str:
    text = _NEGATED.sub(_spell_negation, fold_keeping_case(text))
    text = _AVERSION.sub(lambda match: "不喜欢" if match[1] else "not like", text)
    if text.isascii():
        return text
    text = _WEEKDAY.sub(lambda match: f" 周{match[1].replace('天', '日')} ", text)
    return _COUNTED.sub(lambda match: f" {_numeral(match[1])}", text)


def _spell_negation(match: re.Match[str]) -> str:
    return (
        {"c": "can", "w": "will"}.get(match[0][0].lower(), "") + " not" if not match[1] else f"{match[1]} not"
    )


def _numeral(chars: str) -> int:
    total = digits = 0
    for char in chars:
        if char in _POWERS:
            total, digits = total + (digits or 1) * _POWERS[char], 0
        else:
            digits = digits * 10 + _DIGITS[char]
    return total + digits


def _pieces(text: str) -> Iterator[tuple[str, Kind]]:
    among_chinese, opening = has_chinese(text), True
    for match in _PIECES.finditer(text):
        piece, group = match[0], match.lastgroup
        if group == "han":
            yield from _chinese_words(piece)
        elif group == "word":
            is_label = piece == "a" and not opening and _AFTER_A_LABEL.match(text, match.end())
            yield (piece, Kind.NAME) if is_label else _spaced_word(piece, opening, among_chinese)
        elif group == "number":
            yield re.sub(r"^[vV]|,(?=\d{3}(?!\d))", "", piece), Kind.NUMBER
        elif group in ("day", "clock"):
            yield piece.lower().replace(" ", "").replace("号", "日"), Kind[group.upper()]
        else:
            yield "." if group == "stop" else piece, Kind.WORD
        opening = group == "stop" or piece == ":"


@lru_cache(maxsize=20_000)
def _spaced_word(spelt: str, opening: bool, among_chinese: bool) -> tuple[str, Kind]:
    if spelt.startswith("-"):  # -r and -R are two options
        return spelt, Kind.NAME
    word = spelt.casefold()
    # "A" in "plan A" and "US" are names.
    if word in word_class("filler") and (opening or not spelt.isupper() or word == "i"):
        return word, Kind.WORD
    word = word.removesuffix("'s")
    if kind := _listed_kind(word):
        return word, kind
    if spelt == "May" and not opening:
        return word, Kind.DAY
    frequency = min(map(zipf, word.split("-"))) if _PLAIN.fullmatch(word) else 0.0
    capital = not spelt.islower() and not (
        opening and spelt[1:].islower() and frequency >= _OPENING_NAME_ZIPF
    )
    is_name = frequency < _NAME_ZIPF or among_chinese or (capital and not word.startswith("i'"))
    return word, Kind.NAME if is_name else Kind.WORD


def _chinese_words(run: str) -> Iterator[tuple[str, Kind]]:
    for word in words(run):
        yield from _chinese_word(word)


@lru_cache(maxsize=20_000)
def _chinese_word(word: str) -> tuple[tuple[str, Kind], ...]:
    if kind := _listed_kind(word):
        return ((word, kind),)
    if len(word) > 1 and word not in word_class("not_negations"):
        # The dictionary has 不吃, 不是, 我用 and 住在 as words, whose halves other tellings keep apart.
        if word[0] in "不没我你":
            return ((word, Kind.WORD),) if word in word_class("filler") else _halves(word, 1)
        if word[-1] in "不没" or (word[-1] in "在是" and word[:-1] in "住跑放定存就都也还"):
            return _halves(word, len(word) - 1)
    return ((word, Kind.WORD),)


def _halves(word: str, cut: int) -> tuple[tuple[str, Kind], ...]:
    return _chinese_word(word[:cut]) + _chinese_word(word[cut:])


def _listed_kind(word: str) -> Kind | None:
    if word in word_class("negations"):
        return Kind.NOT
    if word in word_groups("number_words"):
        return Kind.NUMBER
    if word in word_class("days"):
        return Kind.DAY
    return Kind.CLOCK if word in word_class("times_of_day") else None


@lru_cache(maxsize=50_000)
def _key(word: str, kind: Kind) -> str:
    if kind is Kind.NOT:
        return "not"
    return word_groups("number_words").get(word) or key_of(word)


def key_of(word: str) -> str:
    word = word_groups("synonyms").get(word, word)
    return stem(word) if word.isascii() and word.isalpha() else word
