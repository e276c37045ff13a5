"""Whether a value looks like a secret, or like a word, an identifier or a reference to one."""

import re
from enum import Enum, IntEnum, auto

from memloft.text.patterns import lazy_pattern
from memloft.text.secrets.labels import Label
from memloft.text.words import word_class

MASK = "[redacted]"

Span = tuple[int, int]


class Look(Enum):
    REFERENCE = auto()
    """`$TOKEN`, `<password>`, a path, a version, "required"."""
    WORD = auto()
    NAME = auto()
    """`created_at_v2`, `blue-500`, `userName`."""
    NUMBER = auto()
    MIXED = auto()
    """`hunter2`."""
    RANDOM = auto()
    """`Zq8vT3mKp9Xw`, `P@ssw0rd`."""


class Tie(IntEnum):
    """How firmly the layout ties a value to its label."""

    NEAR = auto()
    """Later in the sentence."""
    BESIDE = auto()
    """Next to it or under it, with no verb or sign."""
    STATED = auto()
    """After a verb or a colon, or in its column."""
    ASSIGNED = auto()
    """After an equals sign or a flag, or stated in quotes."""


_PLACEHOLDER = lazy_pattern(
    r"\$\{.*|\$\(.*|\$[A-Z_][A-Z_]+\d?|\$[a-z_]+|\$env:\w+|%[A-Z_]+%|%\(?\w*\)?s|\{\{.*|\{[A-Za-z_.]*\}?|<[^>]*>?"
    r"|\[redacted\]|[*xX.•…_-]+|(?i:your)[_-][A-Za-z_-]+"
)
_LOCATION = lazy_pattern(
    r"(?:~|\.\.?|[A-Z]:)[/\\].*|/[a-z]{2,}(?:/[\w.-]*)*|\.[a-z.]+|[a-z]+://.*|path/to/.*|\[\[.*|!?\[[^\]]*\]\(.*"
    r"|.+\.(?:mdx?|txt|json|ya?ml|toml|pem|key|kdbx|png|jpg|pdf|py|[jt]sx?|html)(?::\d+)?"
    r"|id_(?:rsa|ecdsa|ed25519)\w*|v?\d{1,3}(?:\.\d{1,3}){1,3}|\d{4}-\d\d-\d\d|\d{1,2}[-~]\d{1,3}|[\w.]+@[a-z]+(?:\.[a-z]+)+"
)
_EXPRESSION = lazy_pattern(
    r"[A-Za-z_/-]+(?:[?!]?\.[A-Za-z_]+)+|[A-Za-z_][\w.:]*[(\[](?:[\"'A-Za-z_,. (\[].*|\)\..*|\d*[)\]]*)"
    r"|[A-Za-z]+<[A-Za-z].*"
    r"|(?:os|self|this|process|config|settings|var|secrets)\.[\w.]+|[A-Z]+(?:_[A-Z]+)+|--.*|![A-Za-z]+"
)
_WORD = lazy_pattern(r"[A-Za-z][a-z]*(?:['-][a-z]+)*|[A-Z]{1,12}")
_DESCRIPTION = lazy_pattern(r".{3,}(?:ed|ing|ly|[ai]ble|less)")
_SEPARATOR = lazy_pattern(r"[-_.:/ ]+")
_NAME_PART = lazy_pattern(r"[A-Za-z]+\d{0,2}|\d+[a-z]{0,2}|\{\w*\}?|\*|")
_SYLLABLES = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = lazy_pattern(r"(?=.*\d)[\da-f]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_SYMBOLIC = lazy_pattern(r"(?=.*[A-Za-z])(?=.*\d|.*[a-z][A-Z]{2}|.*[A-Z]{2}[a-z])(?=.+[!@#$%^&*~])[!-~]{8,}")
_UNSPEAKABLE = lazy_pattern(r"[b-df-hj-np-tv-xz]{6}", re.IGNORECASE)
_JUDGED_CHARS = 200


def is_placeholder(value: str) -> bool:
    """Whether the value stands in for a secret, as `$TOKEN`, `<password>` and `****` do."""
    return _PLACEHOLDER.fullmatch(value) is not None


def is_expression(value: str) -> bool:
    """Whether the value, outside quotes, is code that fetches a secret."""
    return _EXPRESSION.fullmatch(value) is not None and look_of(value) is not Look.RANDOM


def is_ordinary_word(value: str) -> bool:
    """Whether the value, like the password `postgres`, is likely to turn up in its everyday sense too."""
    return look_of(value) is Look.WORD


def describes(word: str) -> bool:
    word = word.casefold()
    listed = word in word_class("about_secrets") or word in word_class("function_words")
    return listed or _DESCRIPTION.fullmatch(word) is not None


def look_of(value: str) -> Look:
    value = value[:_JUDGED_CHARS]
    if is_placeholder(value) or _LOCATION.fullmatch(value) or value.casefold() in word_class("about_secrets"):
        return Look.REFERENCE
    if value.strip("#*").isdigit():  # as on a keypad
        return Look.NUMBER
    parts = _SEPARATOR.split(value)
    if _HEX.fullmatch(value) or _SYMBOLIC.fullmatch(value) or any(map(_is_random, parts)):
        return Look.RANDOM
    if _WORD.fullmatch(value):
        return Look.WORD
    is_name = (len(parts) > 1 or value.isalpha()) and all(map(_NAME_PART.fullmatch, parts))
    return Look.NAME if is_name else Look.MIXED


def _is_random(part: str) -> bool:
    """Generated text changes between letters, capitals and digits far more often than a name does."""
    if len(part) < 8 or not part.isascii():
        return False
    syllables = _SYLLABLES.findall(part)
    if len(syllables) < 4:
        return len(part) >= 16 and _UNSPEAKABLE.search(part) is not None
    odd = sum(syllable.isdigit() or len(syllable) == 1 or not _has_vowel(syllable) for syllable in syllables)
    in_words = sum(len(word) for word in syllables if len(word) >= 4 and word.istitle() and _has_vowel(word))
    return odd >= 3 and 2 * odd >= len(syllables) and (in_words < 8 or 3 * in_words < len(part))


def _has_vowel(syllable: str) -> bool:
    return not set("aeiouy").isdisjoint(syllable.lower())


def is_secret(value: str, label: Label, tie: Tie) -> bool:
    """The weaker the label and its tie, the more the value itself must look like a secret."""
    look = look_of(value)
    if look is Look.REFERENCE or not any(map(str.isalnum, value)):
        return False
    if label is Label.PIN:
        return look is Look.NUMBER and len(value) >= 4 and tie > Tie.NEAR
    if tie is Tie.NEAR:
        return look is Look.RANDOM and not re.fullmatch(r"[\da-f-]+", value) and label is not Label.DOUBTFUL
    if label is Label.PASSWORD:
        return _is_password(value, look, tie)
    if len(value) < 6 or " " in value or not value.isascii():
        return False
    if label is Label.DOUBTFUL:
        return look is Look.RANDOM or (look is Look.MIXED and len(value) >= 16 and value.isalnum())
    if look is Look.NUMBER:
        return len(value) >= 8 and tie > Tie.BESIDE
    if look is Look.MIXED:
        return tie > Tie.BESIDE or len(value) >= 12
    return (
        look is Look.RANDOM
        or tie is Tie.ASSIGNED
        or (tie is Tie.STATED and value.isalpha() and len(value) >= 16)
    )


def _is_password(value: str, look: Look, tie: Tie) -> bool:
    if tie is Tie.ASSIGNED:
        return len(value) >= 3
    if tie is Tie.STATED:
        return len(value) >= 4 and not (look is Look.WORD and describes(value))
    if re.match(r"[a-z_]+=[^=]", value):  # the next field
        return False
    if look is Look.NUMBER:
        return len(value) >= 4 and not re.fullmatch(r"20[0-3]\d", value)
    return look is Look.RANDOM or (len(value) >= 6 and " " not in value and any(map(str.isdigit, value)))
