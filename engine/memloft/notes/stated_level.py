"""The level that front matter states. Every doubt is settled towards privacy."""

import re

from memloft.settings.levels import Level
from memloft.text.fold import fold

# `level` also grades lessons and monsters, so only these keys are sure to be about privacy.
_PRIVACY_KEYS = ("visibility", "可见性", "可见范围", "密级")
_LEVEL_KEYS = (*_PRIVACY_KEYS, "level", "级别")
_PUBLIC = ("public", "公开", "公共")
_PERSONAL = re.compile(r"personal|private|internal|(?:no[nt]|un)[ -]?public|个人|私人|私有|内部|[不非未]公开")
_SECRET = re.compile(r"secret(?!ar)|confidential|[秘机保绝私]密")
# The value is the rest of the line, or else the indented or listed lines below it.
_STATEMENT = re.compile(
    rf"(?:^|[{{,])[ \t>-]*+[\"']?(?P<key>{'|'.join(_LEVEL_KEYS)})[\"']?[ \t]*+(?:[:=]|(?=secret|personal))"
    r"(?=[ \t]*+(?P<value>[^\s#|>\[&!][^\n]{0,200}"
    r"|[^\n]{0,200}+(?:\n{1,9}+(?:[ \t-][^\n]{0,200}+|\w{1,20}$)){0,9}))",
    re.MULTILINE,
)
_COMMENT_OR_NEXT_KEY = re.compile(r"^# .*|(?<=\S)[ \t]#.*|, ?\w{1,30}: .*")


def is_level_key(key: str) -> bool:
    return fold(key) in _LEVEL_KEYS


def level_of_value(key: str, value: str) -> Level | None:
    """Only the bare word publishes, and an unknown `visibility` is personal."""
    value = fold(value).strip()
    if value in _PUBLIC:
        return Level.PUBLIC
    if _SECRET.search(value):
        return Level.SECRET
    if _PERSONAL.search(value) or (value and fold(key) in _PRIVACY_KEYS):
        return Level.PERSONAL
    return None


def restriction_in(source: str) -> Level | None:
    """The strictest level that any line states, whether or not the YAML parses. Never public."""
    levels = (
        level_of_value(statement["key"], _bare(statement["value"]))
        for statement in _STATEMENT.finditer(fold(source))
    )
    return max((level for level in levels if level is not None and level > Level.PUBLIC), default=None)


def _bare(value: str) -> str:
    return _COMMENT_OR_NEXT_KEY.sub("", value).strip(" \t\n\"'[]{},|>-")
