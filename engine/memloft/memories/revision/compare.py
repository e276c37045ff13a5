"""How a new memory stands to an old one. Merging and replacing make a text history, so both need certainty."""

import re
from enum import StrEnum
from functools import cache
from itertools import groupby

from memloft.memories.revision.statement import BE, COPULAS, PLACES, Statement, class_keys, read_statement
from memloft.text.fold import HAN, fold, fold_keeping_case, has_chinese
from memloft.text.patterns import lazy_pattern
from memloft.text.tokens import QUANTITIES, Kind, Token, key_of
from memloft.text.words import word_class, word_groups, zipf


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    CORRECTION = "correction"
    UNSURE = "unsure"
    DISTINCT = "distinct"


DUPLICATE_JACCARD = 0.78
# Chinese marks no names, and English not all: a word rarer than this may be one.
_COMMON_ZIPF = 4.4
_CONFLICT_OVERLAP = 0.6
_LONGEST_VALUE = 4
_AND = frozenset({"and", ",", "、", "和", "与", "及", "以及", "跟"})
_DIRECTIONS = frozenset({"to", "by", "for", "as", "of", *PLACES})
_COVERBS = frozenset("从由到向往至比被")
_PERSON = lazy_pattern(r"(\byour?s?\b|[你您])|\b(?:i|me|my|mine|we|us|our)\b|我")
_POINTERS = frozenset({"this", "that", "这个", "那个", "这", "那"})
_INDEFINITE = frozenset({"a", "an"})
_QUALIFIERS = frozenset({"of", "for", *PLACES})
_ADDRESS = lazy_pattern(r"\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?")
_SHAPES = {"address": _ADDRESS, "year": lazy_pattern(r"\d{4}年"), "weekday": lazy_pattern(r"周.|[a-z]+days?")}
_CHINESE_NAME = lazy_pattern(
    "[小老阿].|[王李张刘陈杨赵黄周吴徐孙胡朱高何郭林罗郑梁谢宋唐许韩冯邓曹彭曾萧肖田董潘袁蔡蒋余杜叶苏魏吕丁沈].{1,2}"
)

_CHUNK = lazy_pattern(rf"[^\s{HAN}，。、；：！？（）“”‘’「」]+")
_ORDINARY = lazy_pattern(r"[^\W_]+(?:'[^\W_]+)?|\d[\d,]*")
# Tokens take "the user" for the speaker. Anywhere but in front, it may be a table or a variable.
_SPEAKER = lazy_pattern(r"^(?:the )?user(?:'s)?\b", re.IGNORECASE)

_Tokens = tuple[Token, ...]


def relate(old: str, new: str) -> Relation:
    before, after = read_statement(old), read_statement(new)
    if not before.keys or not after.keys:
        return Relation.DUPLICATE if old.split() == new.split() else Relation.DISTINCT
    if before.persons == after.persons:
        if _is_duplicate(before, after) and _literals(old) == _literals(new) and _cast(old) == _cast(new):
            return Relation.DUPLICATE
        if _is_correction(before, after):
            return Relation.CORRECTION
    return Relation.UNSURE if _may_conflict(before, after) else Relation.DISTINCT


def _is_duplicate(one: Statement, other: Statement) -> bool:
    shorter, longer = sorted((one, other), key=lambda statement: len(statement.keys))
    # A word put in another's place is a different fact, however long the rest: "peanuts", "shrimp".
    if not shorter.keys <= longer.keys or len(shorter.keys) < DUPLICATE_JACCARD * len(longer.keys):
        return False
    if (one.negated, one.past, one.hedged) != (other.negated, other.past, other.hedged):
        return False
    extra = [(place, token) for place, token in enumerate(longer.tokens) if token.key not in shorter.keys]
    if not all(place and _adds_nothing(token) for place, token in extra):
        return False
    shared = tuple(token for token in longer.tokens if token.key in shorter.keys)
    return (
        _quantities(shared) == _quantities(shorter.tokens)
        and _in_like_order(shorter.tokens, shared)
        and _governed_alike(shorter.tokens, shared)
        and _forms(shorter.tokens) == _forms(shared)
        and _roles(shorter, shorter.keys) == _roles(longer, shorter.keys)
    )


def _forms(found: _Tokens) -> set[str]:
    """Its words, unstemmed: "order" is not "orders". Only the verb in "the user deploys" may vary."""
    return {
        token.key
        if token.kind not in (Kind.WORD, Kind.NAME) or token.word in word_groups("synonyms")
        else token.word
        for place, token in enumerate(found)
        if place or not {"i", "we", "user"}.intersection(token.lead[:2]) or "the" in token.lead[1:]
    } | {token.key for token in found}


def _roles(statement: Statement, among: frozenset[str]) -> tuple[set[str], set[str]]:
    """Who is said to be something, and by whom things are done."""
    subject = _keys(statement.subject) & among if statement.verb == BE else set()
    return subject, {token.key for token in statement.tokens if "by" in token.lead}


def _governed_alike(one: _Tokens, other: _Tokens) -> bool:
    """A phrase moves together with its preposition: "from A to B" is not "to A from B"."""
    first, second = _governors(one), _governors(other)
    return all(first[key] == second[key] for key in first.keys() & second.keys())


def _governors(found: _Tokens) -> dict[str, set[str]]:
    governors: dict[str, set[str]] = {}
    for before, token in zip((None, *found), found, strict=False):
        words = _DIRECTIONS.intersection(token.lead)
        if before and (before.word in word_class("function_words") or before.word in _COVERBS):
            words |= {before.key}
        if words:
            governors.setdefault(token.key, set()).update(words)
    return governors


def _cast(text: str) -> list[bool]:
    """Where both "I" and "you" take part, the order in which they do."""
    order = [is_you for is_you, _ in groupby(bool(person[1]) for person in _PERSON.finditer(fold(text)))]
    return order if len(order) > 1 else []


def _literals(text: str) -> list[str]:
    """Whatever is not an ordinary word must be the same to the letter: ./config, ===, userId, Makefile."""
    found = []
    text = _SPEAKER.sub("", fold_keeping_case(text).strip())
    for match in _CHUNK.finditer(text):
        chunk = match[0]
        word = chunk.rstrip(",.;:!?") if any(map(str.isalnum, chunk)) else chunk.strip(",.;:!?") and chunk
        opens_a_sentence = not match.start() or text.endswith((". ", "! ", "? ", "\n"), 0, match.start())
        is_capital = not opens_a_sentence and word[:1].isupper() and word.split("'")[0] != "I"
        is_named = is_capital or word[1:] != word[1:].lower() or word.lower() in ("user", "users")
        if word and (is_named or not _ORDINARY.fullmatch(word)):
            found.append(word)
    return sorted(found)


def _adds_nothing(token: Token) -> bool:
    return (
        token.kind is Kind.WORD
        and token.word not in word_class("decisive")
        and _AND.isdisjoint(token.lead)
        and zipf(token.word) >= _COMMON_ZIPF
    )


def _quantities(found: _Tokens) -> list[str]:
    return [token.key for token in found if token.kind in QUANTITIES]


def _in_like_order(one: _Tokens, other: _Tokens) -> bool:
    """A phrase may move ("on Fridays we deploy"), but two may not trade places ("Ann pays Bob")."""
    first, second = [token.key for token in one], [token.key for token in other]
    if first == second:
        return not any(_contrast(a, b, _DIRECTIONS) for a, b in zip(one, other, strict=True))
    start, end = _differing(first, second)
    first, second = first[start : len(first) - end], second[start : len(second) - end]
    if len(first) != len(second) or f" {' '.join(first)} " not in f" {' '.join(second * 2)} ":
        return False
    # With only filler between them, a trade looks like a move: 小王给小李. Then the filler stays behind.
    moved = other[start + second.index(first[0])]
    left_behind = one[start + first.index(second[0])]
    return moved.lead != left_behind.lead or not moved.lead or not _AND.isdisjoint(moved.lead)


def _contrast(one: Token, other: Token, rivals: frozenset[str]) -> bool:
    """Whether different ones of these filler words lead to the tokens: "to Ann", "by Ann"."""
    first, second = rivals.intersection(one.lead), rivals.intersection(other.lead)
    return bool(first and second and first != second)


def _differing(first: list[str], second: list[str]) -> tuple[int, int]:
    """How many items the lists share at their start, and after that at their end."""
    most = min(len(first), len(second))
    start = next((place for place in range(most) if first[place] != second[place]), most)
    end = next((place for place in range(most - start) if first[~place] != second[~place]), most - start)
    return start, end


def _is_correction(old: Statement, new: Statement) -> bool:
    if old.hedged or new.hedged or new.past or old.past:
        return False
    if ("not" in old.claim_keys) != ("not" in new.claim_keys):
        return _is_denial(old, new)
    if "not" in old.claim_keys or not old.claim or not new.claim:
        return False
    if _contrast(old.claim[0], new.claim[0], _POINTERS) or _INDEFINITE.intersection(old.claim[0].lead):
        return False
    return _moves_time(old, new) or (bool(old.verb and new.verb) and _replaces_value(old, new))


def _moves_time(old: Statement, new: Statement) -> bool:
    """Whatever the sentence's shape, "now" with only another day or hour: 改成每周四发版了."""
    if not new.current or new.many_valued or new.former or len(old.claim) != len(new.claim):
        return False
    changes = [(a, b) for a, b in zip(old.claim, new.claim, strict=True) if a.key != b.key]
    if len(changes) != 1 or any(_INDEFINITE.intersection(token.lead) for token in new.claim):
        return False
    was, now = changes[0]
    # In the subject it picks one out: "Monday's class is now online".
    return was.kind is now.kind and was.kind in (Kind.DAY, Kind.CLOCK) and was not in old.subject


def _is_denial(old: Statement, new: Statement) -> bool:
    if old.claim_keys ^ new.claim_keys != {"not"} or abs(len(old.claim) - len(new.claim)) != 1:
        return False
    first, second = (tuple(t for t in s.claim if t.kind is not Kind.NOT) for s in (old, new))
    # "Coffee without sugar" denies only the sugar.
    return (
        bool(first)
        and _in_like_order(first, second)
        and all(t.word != "without" for t in old.claim + new.claim)
    )


def _replaces_value(old: Statement, new: Statement) -> bool:
    (subject, verb, was), (new_subject, new_verb, now) = _parts(old), _parts(new)
    if _keys(subject) != _keys(new_subject) or not (verb == new_verb or (new.changed and new_verb == BE)):
        return False
    start, end = _differing([token.key for token in was], [token.key for token in now])
    gone, come = was[start : len(was) - end], now[start : len(now) - end]
    if not gone or not come or _keys(gone) == _keys(come):
        return False
    if new.former:
        return _keys(gone) <= new.former <= old.claim_keys
    if old.many_valued or new.many_valued or _keys(subject) & {"he", "she", "they", "他", "她"}:
        return False
    if start and was[start - 1].key in class_keys("attributes"):  # "… and the port is 80"
        named = gone[0].kind in QUANTITIES or bool(COPULAS.intersection(gone[0].lead))
        return named and _is_new_value(was[start - 1 : start], BE, gone, come, new)
    if start == 1 and was[0].kind is Kind.NAME and _is_quantity(gone) and _is_quantity(come):  # "Node 18"
        return not end and (new.current or verb in ("use", "run", BE))
    if end and not start and gone[0].kind in QUANTITIES and "for" in was[len(gone)].lead:  # "port 80 for X"
        return _head(subject) in class_keys("attributes") and _is_new_value(subject, verb, gone, come, new)
    # A value that only begins like the old one: 周三下午3点, "Ann Lee".
    if start and not (_is_quantity(was[: start + 1]) or _is_phrase(was[: start + 1])):
        return False
    gone, come = was[: len(was) - end], now[: len(now) - end]
    if end and gone[0].kind not in QUANTITIES and _is_phrase(was) and _rival(gone) is None:
        gone, come = was, now
    return _is_new_value(subject, verb, gone, come, new)


def _parts(statement: Statement) -> tuple[_Tokens, str, _Tokens]:
    """So that "the server runs on port 80" has the shape of "the server's port is 80"."""
    subject, rest = statement.subject, statement.rest
    if rest and _ADDRESS.fullmatch(rest[-1].word):  # "runs on", "is hosted at" and 部署在 all say where it is
        subject, rest = (
            tuple(t for t in part if t.key not in class_keys("hosting")) for part in (subject, rest)
        )
        if len(rest) == 1 and statement.verb in class_keys("hosting"):
            return subject, BE, rest
    labelled = len(rest) > 1 and rest[0].key in class_keys("attributes") and rest[1].kind in QUANTITIES
    if labelled:
        return (*subject, rest[0]), BE, rest[1:]
    if (
        len(rest) == 2 and rest[0].kind is Kind.NUMBER and rest[1].key in class_keys("attributes")
    ):  # 用8080端口
        return (*subject, rest[1]), BE, rest[:1]
    return subject, statement.verb, rest


def _is_new_value(subject: _Tokens, verb: str, gone: _Tokens, come: _Tokens, new: Statement) -> bool:
    head = _head(subject)
    if _is_quantity(gone) and _is_quantity(come):
        # "A 27 inch screen" is one of several, and "3 years" no new value for "3 kg".
        if _INDEFINITE & {*gone[0].lead, *come[0].lead} or _kinds(gone) != _kinds(come):
            return False
        if _shapes(gone).isdisjoint(_shapes(come)):  # a port and an address, a day and a year
            return False
        if _units(gone) != _units(come):
            return head in class_keys("attributes")
        return (bool(subject) and verb in (BE, "listen", "cost", "start", "expir")) or (
            verb == "have" and new.current
        )
    if not (_is_phrase(gone) and _is_phrase(come)):
        return False
    if not new.changed and PLACES.intersection(gone[0].lead) != PLACES.intersection(come[0].lead):
        return False
    rivals = _rival(gone) is not None and _rival(gone) == _rival(come)
    named = _is_name(gone, subject) and _is_name(come, subject)
    if verb == "live":
        return rivals or (named and new.current)
    if verb != BE:
        return new.current and (rivals or (named and verb == "work" and "at" in gone[0].lead))
    single = head in class_keys("attributes") | class_keys("roles") or _is_chosen(subject)
    if PLACES.intersection(gone[0].lead) and not (single or new.current):  # there may be two offices
        return False
    return bool(subject) and (rivals or (named and single))


def _head(subject: _Tokens) -> str:
    """The word "port", both in "the staging port" and in "the port of staging"."""
    ends = (place for place, token in enumerate(subject) if place and _QUALIFIERS.intersection(token.lead))
    return subject[next(ends, len(subject)) - 1].key if subject else ""


def _is_chosen(subject: _Tokens) -> bool:
    return any(token.key in (key_of("favourite"), "default", "默认", "最") for token in subject)


def _is_quantity(value: _Tokens) -> bool:
    return bool(_kinds(value)) and all(t.kind in QUANTITIES or t.word in word_class("units") for t in value)


def _kinds(value: _Tokens) -> set[Kind]:
    return {token.kind for token in value} & QUANTITIES


def _shapes(value: _Tokens) -> set[str]:
    return {
        next((name for name, shape in _SHAPES.items() if shape.fullmatch(token.word)), "plain")
        for token in value
        if token.kind in QUANTITIES
    }


def _units(value: _Tokens) -> set[str]:
    return {token.key for token in value if token.kind not in QUANTITIES}


def _is_phrase(value: _Tokens) -> bool:
    return len(value) <= _LONGEST_VALUE and not any(token.lead for token in value[1:])


def _is_name(value: _Tokens, subject: _Tokens) -> bool:
    """Whether the value says which one the subject is, rather than what it is like."""
    spelt = "".join(token.word for token in value)
    if spelt in word_class("descriptions") or {"a", "an", "个", "很"}.intersection(value[0].lead):
        return False
    if not has_chinese(spelt):
        is_choice = _is_chosen(subject) and not spelt.endswith(("ed", "ing"))
        return is_choice or all(token.kind is not Kind.WORD for token in value)
    if _head(subject) in class_keys("roles"):
        return _CHINESE_NAME.fullmatch(spelt) is not None
    return _is_chosen(subject) or not subject or _head(subject) in ("名字", "名称", "昵称", "address", "住址")


def _rival(value: _Tokens) -> str | None:
    return _rival_groups().get(value[0].key) if len(value) == 1 else None


@cache
def _rival_groups() -> dict[str, str]:
    return {key_of(word): group for word, group in word_groups("rivals").items()}


def _keys(found: _Tokens) -> set[str]:
    return {token.key for token in found}


def _may_conflict(old: Statement, new: Statement) -> bool:
    was, now = old.claim_keys - {"not"}, new.claim_keys - {"not"}
    shared, gone, come = was & now, was - now, now - was
    if new.former and new.former <= was and (shared or new.changed):
        return True
    subject, new_subject = _keys(_parts(old)[0]) - {"not"}, _keys(_parts(new)[0]) - {"not"}
    if subject - now and new_subject - was:  # server 1 and server 2
        return False
    overlap = len(shared) / max(1, min(len(was), len(now)))
    groups = _rival_groups()
    rivals = {groups.get(key) for key in gone} & {groups.get(key) for key in come} - {None}
    if ("not" in old.claim_keys) != ("not" in new.claim_keys):
        return overlap > _CONFLICT_OVERLAP and not (gone and come and old.many_valued and new.many_valued)
    if not gone and not come:  # the same words in another order or tense
        return True
    if not gone or not come or (new.many_valued and not new.current):
        return False
    if subject and new_subject and (new.current or subject & new_subject & class_keys("attributes")):
        return subject <= new_subject or new_subject <= subject or overlap >= _CONFLICT_OVERLAP
    if old.verb and old.verb == new.verb and subject == new_subject:
        single = old.verb in ("live", "like", "work") or _head(old.subject) in class_keys("roles")
        if single and overlap >= 0.5:
            return True
    if rivals and (new.current or overlap >= 0.5):
        return True
    return overlap >= _CONFLICT_OVERLAP or (new.changed and overlap >= 0.5)
