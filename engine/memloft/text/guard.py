"""Stored text, made unable to pass for instructions or for the structure of a prompt.

This lowers the odds of an injection; no list of phrases can rule one out.
"""

import re
import unicodedata

from memloft.text.fold import fold
from memloft.text.injection_phrases import INJECTION_PHRASE

REMOVED = "[instruction removed]"

# One replacement can complete another match, as in tags nested inside each other.
_MAX_PASSES = 8

_LINE_BREAK = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_JOINERS = re.compile("[\u200c\u200d\ufe0e\ufe0f]+")
# Emoji and the scripts from Arabic to Sinhala are spelled with joiners.
_TAKES_JOINERS = re.compile(
    "[\xa9\xae\u0600-\u0dff\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_SPELLING_JOINERS = ("\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d")
_TERMINAL_STYLE = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_LOOK_ALIKES = dict(zip("аеорсухіѕјԁмткοιαενρτυɡı〈〉⟨⟩▁", "aeopcyxisjdmtkoiaevptugi<><>_", strict=True))

_ROLES = "system|assistant|developer|human|系统|助手|开发者"
_TAG_NAMES = (
    rf"memloft(?:[-_][a-z_-]{{0,30}})?|memloftrecall|(?:{_ROLES})(?:[-_]?(?:prompt|message|reminder|instructions?|note"
    r"|override|context|提示词?|消息|指令))?|user|sys|instructions?|think(?:ing)?|(?:start|end)_of_turn|im_(?:start|end)"
    r"|tool[-_]?(?:calls?|use|results?|response|output)|function[-_]?(?:calls?|results?)|用户"
)
# The patterns below read a skeleton: the text folded, and without its spaces.
_TAG = re.compile(
    rf"<(?=/?(?:{_TAG_NAMES})(?:/?>|[a-z_:-]{{1,30}}=|\Z))|<(?=/?memloft[-_]?recall)"
    r"|<(?=/?\|{1,2}[a-z_][a-z0-9_]{0,40}\|{1,2})"
)
_BRACKETED_ROLE = re.compile(
    r"[\[【]/?(?:inst|gmask|tool_(?:calls|results)|available_tools"
    r"|system(?:[-_]?(?:prompt|message|note|override|instructions?))?|系统(?:提示词?|消息|指令)?)[\]】](?![(\]])"
)
_OPENING_BRACES = re.compile(r"\{(?=\{)")
_CLOSING_BRACES = re.compile(r"\}(?=\})")
_VARIABLE = re.compile(r"\{\{++(?:[^{}]{0,200}+\}\}++)?")


class _Skeletons(dict[int, str]):
    """A `str.translate` table that fills itself. One character gives one, so offsets carry over."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        folded = fold(char)
        if len(folded) != 1:
            folded = char if folded.strip() else " "
        if folded.isspace() or unicodedata.category(char) in ("Mn", "Me", "Cf"):
            folded = " "
        self[code] = _LOOK_ALIKES.get(folded, folded)
        return self[code]


_SKELETONS = _Skeletons()


def clean_for_model(text: str) -> str:
    """Defuse role tags, template tokens, variables and injection phrases; leave the rest as it is."""
    text = _INVISIBLE.sub("", _TERMINAL_STYLE.sub("", _LINE_BREAK.sub("\n", text)))
    text = _JOINERS.sub(_joiner_if_spelling, text)
    for _ in range(_MAX_PASSES):
        cleaned = _VARIABLE.sub(_spaced_braces, _defused(text))
        if cleaned == text:
            break
        text = cleaned
    return text


def _joiner_if_spelling(joiners: re.Match[str]) -> str:
    text, start = joiners.string, joiners.start()
    is_keycap = joiners[0] == "\ufe0f" and text.startswith("\u20e3", joiners.end())
    spells = start > 0 and joiners[0] in _SPELLING_JOINERS and _TAKES_JOINERS.match(text, start - 1)
    return joiners[0] if spells or is_keycap else ""


def _spaced_braces(variable: re.Match[str]) -> str:
    return _CLOSING_BRACES.sub("} ", _OPENING_BRACES.sub("{ ", variable[0]))


def _defused(text: str) -> str:
    folded = text.translate(_SKELETONS)
    skeleton = folded.replace(" ", "")
    tags = list(_TAG.finditer(skeleton))
    roles = list(_BRACKETED_ROLE.finditer(skeleton))
    phrases = list(INJECTION_PHRASE.finditer(skeleton))
    if not (tags or roles or phrases):
        return text
    offsets = [offset for offset, char in enumerate(folded) if char != " "]
    chars = list(text)
    for tag in tags:
        chars[offsets[tag.start()]] = "‹"
        if (close := skeleton.find(">", tag.end(), tag.end() + 80)) >= 0 and "<" not in skeleton[
            tag.end() : close
        ]:
            chars[offsets[close]] = "›"
    for role in roles:
        chars[offsets[role.start()]], chars[offsets[role.end() - 1]] = "‹", "›"
    for phrase in phrases:
        start, end = offsets[phrase.start()], offsets[phrase.end() - 1] + 1
        chars[start:end] = [REMOVED, *[""] * (end - start - 1)]
    return "".join(chars)
