"""What a name such as `DB_PASSWORD_PROD`, "API key" or 门禁密码 says about the value that it labels."""

import re
from enum import Enum, auto
from functools import lru_cache

from memloft.text.fold import fold_keeping_case
from memloft.text.patterns import lazy_pattern


class Label(Enum):
    PASSWORD = auto()
    """People choose it, so any word may be one."""
    PIN = auto()
    KEY = auto()
    """It is secret, and usually generated."""
    DOUBTFUL = auto()
    """The name has harmless senses too, so the value must speak for itself."""


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Where a label may be. Its word parts then decide.
NOUN = lazy_pattern(
    r"pass|pwd?|psk|pin|secret|token|cred|auth|cookie|key|(?<=[a-z] )code"
    r"|密[码碼]|口令|暗[号號]|[密秘私金][钥鑰]|令牌|授[权權][码碼]|[权權]杖|[凭憑][证證据據]",
    re.IGNORECASE,
)
_PART = lazy_pattern(
    r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|密码|口令|暗号|[密秘私金]钥|令牌|授权码|权杖|凭[证据]|[^\W\d_]"
)
_NOUNS = (
    (
        r".*pass(?:word|wd|phrase|code)s?|.*pwd|pw|psk|(?:require|store|key|db|ssh)pass|密码|口令|暗号",
        Label.PASSWORD,
    ),
    (r"pin(?:code)?", Label.PIN),
    (r".*secrets?|(?:api|app|access|secret)keys?|(?:api|auth|access)token|.钥|令牌|授权码|权杖", Label.KEY),
    (r"pass|keys?|tokens?|credentials?|creds|auth|cookie|凭.", Label.DOUBTFUL),
)
_NOUN_PART = lazy_pattern("|".join(f"({pattern})" for pattern, _ in _NOUNS))
_SECURING = _words(
    "api app access secret private account license licence master signing encryption auth bearer refresh bot"
    " recovery admin deploy personal"
)
_HARMLESS_KEYS = lazy_pattern(
    r"(?:cache|sort|primary|foreign|partition|public|pub|publishable|idempotency|object|row|host|design|page"
    r"|缓 存|分 区|主|外)\Z"
)
_LOCKS = _words("door gate alarm lock safe garage entry unlock keypad lockbox")
# After the noun, these say which secret it is, and those say that the value is a fact about it.
_VARIANTS = _words(
    "prod production dev development test staging stage local live old new value default base code number 码"
)
_PROPERTIES = _words(
    "id ids name file path dir url uri endpoint length len size type policy regex pattern field label header"
    " prefix algorithm version ttl timeout expiry count limit ref arn fingerprint hint"
)
_ASIDE = lazy_pattern(r"[(（].*|\s(?:for|of|to|on|at)\s.*")
_MAX_TITLE_CHARS = 60


def word_parts(name: str) -> list[str]:
    return [part.lower() for part in _PART.findall(fold_keeping_case(name))]


@lru_cache(maxsize=2_000)
def _noun(part: str) -> Label | None:
    match = _NOUN_PART.fullmatch(part)
    return _NOUNS[(match.lastindex or 1) - 1][1] if match else None


def label_of(name: str, before: str = "") -> Label | None:
    """`before` is the prose that leads up to the name, as "API" does to "key"."""
    parts = word_parts(name)
    place = max((index for index, part in enumerate(parts) if _noun(part)), default=None)
    if place is None:
        return Label.PIN if parts == ["code"] and _LOCKS.intersection(word_parts(before)[-1:]) else None
    lead, noun, rest = word_parts(before) + parts[:place], parts[place], parts[place + 1 :]
    label = _noun(noun)
    if _PROPERTIES.intersection(rest):
        return None
    if label is Label.DOUBTFUL:
        if _HARMLESS_KEYS.search(" ".join(lead)):
            return None
        if noun == "pass":
            label = Label.PASSWORD if place or _follows_a_user(lead) else label
        elif _SECURING.intersection(lead[-1:]) or (noun == "token" and name.isupper() and place):
            label = Label.KEY
    is_a_task = lead[-1:] == ["forgot"]
    return label if _VARIANTS.issuperset(rest) and not is_a_task else Label.DOUBTFUL


def _follows_a_user(lead: list[str]) -> bool:
    return not {"user", "username", "login", "wifi"}.isdisjoint(lead)


def label_of_title(title: str) -> Label | None:
    """For a heading or a table's cell, which is a label only if it ends in one: not "Password rules"."""
    if len(title) > _MAX_TITLE_CHARS or not NOUN.search(title):
        return None
    *before, name = _ASIDE.sub("", title).split() or [""]
    parts = [part for part in word_parts(name) if part not in _VARIANTS]
    if not parts and before:
        return label_of(name, before[-1]) or label_of(before[-1], " ".join(before[:-1]))
    return label_of(name, " ".join(before)) if name.isascii() or (parts and _noun(parts[-1])) else None
