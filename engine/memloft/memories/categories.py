"""A memory's category, from its tags and the cues in `category_cues.toml`."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import cache
from importlib.resources import files

import msgspec

from memloft.errors import InputError
from memloft.messages import say
from memloft.text.fold import fold
from memloft.text.terms import is_unspaced, stem
from memloft.text.words import words


class Category(StrEnum):
    PREFERENCE = "preference"
    PROJECT = "project"
    ENVIRONMENT = "environment"
    FACT = "fact"
    PLAN = "plan"
    PERSON = "person"
    CONVERSATION = "conversation"
    UNCATEGORIZED = "uncategorized"


CATEGORY_NAMES_ZH = {
    Category.PREFERENCE: "偏好",
    Category.PROJECT: "项目",
    Category.ENVIRONMENT: "环境",
    Category.FACT: "事实",
    Category.PLAN: "计划",
    Category.PERSON: "人物",
    Category.CONVERSATION: "对话",
    Category.UNCATEGORIZED: "未分类",
}
_BY_NAME = {
    **{category.value: category for category in Category},
    **{name: category for category, name in CATEGORY_NAMES_ZH.items()},
    "uncategorised": Category.UNCATEGORIZED,
    "专案": Category.PROJECT,
    "计画": Category.PLAN,
}

OF_A_PERSON = (Category.FACT, Category.PERSON, Category.PREFERENCE)
MIN_CONFIDENCE = 0.3
_WEIGHTS = {"strong": 3.0, "medium": 1.5, "weak": 0.6}
_TAG_WEIGHT = 4.0
_NAMING_TAG_WEIGHT = 12.0
_CAPTURED_WEIGHT = 2.5
_PERSONAL_WEIGHT = 1.8
_PERSONAL = re.compile(r"(?:i|my|we|our)\b|我")
_MEANT_TO_LAST = re.compile(
    r"(?:^|[,.;。] ?)(?:please |请你?|帮我)?"
    r"(?:(?:remember|keep in mind|note that|always|never|from now on|going forward|in (?:the )?future)\b"
    r"|记住|记一下|别忘了|以后|今后|从现在起)"
)
# Each further cue of a category counts for less, so that a heap of weak ones cannot bury a strong one.
_DECAY = 0.7
# Score held by "none of these": alone, a weak cue stays below MIN_CONFIDENCE.
_DOUBT = 1.5
_READ_CHARS = 800
_PHRASE_WORDS = 4


class Classification(msgspec.Struct, frozen=True):
    category: Category
    confidence: float
    runners_up: tuple[tuple[Category, float], ...]
    reasons: tuple[str, ...]


class _Rules(msgspec.Struct):
    cues: dict[str, dict[Category, float]]
    tags: dict[str, Category]
    patterns: list[tuple[Category, str, float, re.Pattern[str]]]


def parse_category(name: str) -> Category:
    if category := _BY_NAME.get(fold(name).strip()):
        return category
    choices = ", ".join(f"{category} ({chinese})" for category, chinese in CATEGORY_NAMES_ZH.items())
    raise InputError(say("memories.no_such_category", name=name[:40], choices=choices))


def classify(
    text: str, tags: Sequence[str] = (), *, captured: bool = False, stated: bool = False
) -> Classification:
    """`captured` text was overheard rather than saved, so it is conversation unless its cues say more.

    Less is needed of what the user `stated` about themselves, and a rule or a "remember that" is as good as saved.
    """
    evidence: dict[Category, dict[str, float]] = defaultdict(dict)
    for category, reason, weight in (*_text_evidence(text[:_READ_CHARS]), *_tag_evidence(tags)):
        evidence[category][reason] = weight
    folded = fold(text[:_READ_CHARS]).strip()
    if captured and not (stated and _MEANT_TO_LAST.search(folded)):
        weight = _PERSONAL_WEIGHT if stated and _PERSONAL.match(folded) else _CAPTURED_WEIGHT
        evidence[Category.CONVERSATION][say("category.captured")] = weight
    if not evidence:
        return Classification(Category.UNCATEGORIZED, 0.0, (), (say("category.no_cue"),))

    scores = {category: _score(list(found.values())) for category, found in evidence.items()}
    ranked = sorted(scores, key=lambda category: -scores[category])
    # Cubes let a clear leader stand out from a crowd of stray cues.
    total = _DOUBT + sum(score**3 for score in scores.values()) / scores[ranked[0]] ** 2
    shares = [(c, round(scores[c] ** 3 / scores[ranked[0]] ** 2 / total, 3)) for c in ranked]
    best, confidence = shares[0]
    reasons = tuple(sorted(evidence[best], key=lambda reason: -evidence[best][reason])[:5])
    if confidence < MIN_CONFIDENCE:
        doubt = say("category.doubtful", category=say(f"category_name.{best}"), reasons=reasons)
        return Classification(Category.UNCATEGORIZED, confidence, _notable(shares), (doubt,))
    return Classification(best, confidence, _notable(shares[1:]), reasons)


def opens_with_a_personal_cue(folded: str) -> bool:
    """Whether the first words after "my" are, by themselves, a fair sign of a fact, a person or a preference."""
    if is_unspaced(folded[:1]):
        openings = [lead + folded[:end] for end in range(1, _PHRASE_WORDS + 1) for lead in ("", "我的")]
    else:
        keys = [_key(word) for word in re.findall("[a-z]+", folded[:_READ_CHARS])[:2]]
        openings = [" ".join(phrase) for phrase in (keys[:1], keys, ["my", *keys[:1]])]
    cues = (_rules().cues.get(opening, {}) for opening in openings)
    return any(cue.get(category, 0) >= _WEIGHTS["medium"] for cue in cues for category in OF_A_PERSON)


def _notable(shares: list[tuple[Category, float]]) -> tuple[tuple[Category, float], ...]:
    return tuple(share for share in shares[:3] if share[1] >= 0.02)


def _score(weights: list[float]) -> float:
    return sum(weight * _DECAY**place for place, weight in enumerate(sorted(weights, reverse=True)))


def _text_evidence(text: str) -> Iterator[tuple[Category, str, float]]:
    rules = _rules()
    for key, shown in _phrases(text).items():
        for category, weight in rules.cues.get(key, {}).items():
            yield category, say("category.word", word=shown), weight
    folded = fold(text).strip()
    for category, reason, weight, pattern in rules.patterns:
        if pattern.search(folded):
            yield category, reason, weight


def _tag_evidence(tags: Sequence[str]) -> Iterator[tuple[Category, str, float]]:
    rules = _rules()
    for tag in tags:
        name, reason = fold(tag).strip(" #"), say("category.tag", tag=tag)
        named = _BY_NAME.get(name) or _BY_NAME.get(name.removesuffix("s"))
        if named and named is not Category.UNCATEGORIZED:
            yield named, reason, _NAMING_TAG_WEIGHT
        elif category := rules.tags.get(_key(name)):
            yield category, reason, _TAG_WEIGHT
        else:
            for key in _phrases(name[:_READ_CHARS]):
                yield from ((c, reason, weight) for c, weight in rules.cues.get(key, {}).items())


def _phrases(text: str) -> dict[str, str]:
    """The cues in the text, each with its spelling there. They begin and end where words do."""
    cues = _rules().cues
    found: dict[str, str] = {}
    spelt = words(text)
    keys = [_key(word) for word in spelt]
    for start, word in enumerate(spelt):
        chinese = is_unspaced(word)
        joiner = "" if chinese else " "
        for end in range(start + 1, min(start + _PHRASE_WORDS, len(keys)) + 1):
            if (key := joiner.join(keys[start:end])) in cues:
                found.setdefault(key, joiner.join(spelt[start:end]))
        if chinese and len(word) > 2 and word not in cues:  # a compound, such as 笔记本电脑
            parts = (word[:2], word[-2:], word[:3], word[-3:])
            found.update((part, part) for part in parts if part in cues)
    return found


def _key(word: str) -> str:
    # The stemmer would turn "likes" into the "like" of "looks like".
    return word if word in ("likes", "loves") or not word.isascii() else stem(word)


@cache
def _rules() -> _Rules:
    rules = _Rules(defaultdict(dict), {}, [])
    source = files("memloft.memories").joinpath("category_cues.toml").read_text("utf-8")
    for name, table in tomllib.loads(source).items():
        category = Category(name)
        for strength, weight in _WEIGHTS.items():
            for cue in table[strength].split():
                rules.cues[" ".join(map(_key, cue.split("_")))].setdefault(category, weight)
        rules.tags.update((_key(tag), category) for tag in table["tags"].split())
        for reason, (weight, pattern) in table["patterns"].items():
            rules.patterns.append((category, say(f"cue.{reason}"), weight, re.compile(pattern)))
    return rules
