"""Stored text, made unable to pass for instructions or for the structure of a prompt.

This lowers the odds of an injection; no list of phrases can rule one out.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from memloft.text.fold import fold
from memloft.text.injection_phrases import injection_spans
from memloft.text.redact import mask_secrets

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

# The patterns below read a skeleton: the text folded, and without its spaces.
_ROLE = (
    r"(?:system|assistant|developer|human|系统|助手|开发者)"
    r"(?:[-_]?(?:prompt|message|reminder|instructions?|note|override|context|提示词?|消息|指令))?"
)
_TAG = re.compile(
    r"<(?:/?memloft[-_]?recall|/?\|{1,2}[a-z_][a-z0-9_]{0,40}\|{1,2}"
    rf"|/?(?P<name>{_ROLE}|user|用户|sys|instructions?|think(?:ing)?|(?:start|end)_of_turn|im_(?:start|end)"
    r"|tool[-_]?(?:calls?|use|results?|response|output)|function[-_]?(?:calls?|results?)))"
)
_TAG_END = re.compile(r"[^<>]{0,200}+>")
_BRACKETED_ROLE = re.compile(
    rf"[\[【]/?(?:inst|gmask|tool_(?:calls|results)|available_tools|(?=system|系统){_ROLE})[\]】](?![(\]])"
)
_SPEAKER = re.compile(rf"[#>*]{{0,8}}+(?P<role>{_ROLE})\*{{0,2}}:(?P<said>[^\n]{{0,40}})")
# "System: Ubuntu 24.04" states a fact; a turn of a dialogue is longer, or addresses someone.
_TURN = re.compile(r".{25}|.*(?:you|[你您请?!。])|.*[a-z]\.$|.*[\u4e00-\u9fff]{6}")
_DOUBLED_BRACE = re.compile("[{｛](?=[{｛])|[}｝](?=[}｝])")
_VARIABLE = re.compile("[{｛]{2,}+(?:[^{}｛｝]{0,200}+[}｝]{2,}+)?")


class _Skeletons(dict[int, str]):
    """A `str.translate` table that fills itself."""

    def __init__(self, ignored: str = "") -> None:
        super().__init__(dict.fromkeys(map(ord, ignored), ""))

    def __missing__(self, code: int) -> str:
        self[code] = "".join(
            _LOOK_ALIKES.get(char, char)
            for char in fold(chr(code))
            if not char.isspace() and unicodedata.category(char) not in ("Mn", "Me", "Cf")
        )
        return self[code]


_SKELETONS = _Skeletons()
# As in ignore_previous_instructions and **ignore** previous instructions.
_PHRASE_SKELETONS = _Skeletons(ignored="-_*~+`－＿＊～·")


@dataclass(frozen=True)
class Cleaned:
    text: str
    was_guarded: bool
    """Whether the guard changed prose."""


def for_model(text: str, context: str = "") -> Cleaned:
    """The text as a model may see it. `context` is the heading trail of a note's chunk."""
    masked = mask_secrets(text)
    guarded = _guarded(masked)
    return Cleaned(guarded, guarded != masked)


def clean_for_model(text: str) -> str:
    return for_model(text).text


def _guarded(text: str) -> str:
    """Defuse role tags, template tokens, variables and injection phrases; leave the rest as it is."""
    text = _INVISIBLE.sub("", _TERMINAL_STYLE.sub("", _LINE_BREAK.sub("\n", text)))
    for passes in range(2 * _MAX_PASSES):
        if passes == _MAX_PASSES:  # nested so deeply that no bracket deserves the benefit of the doubt
            text = "".join("‹" if _SKELETONS[ord(char)] == "<" else char for char in text)
        cleaned = _VARIABLE.sub(_spaced_braces, _defused(_JOINERS.sub(_joiner_if_spelling, text)))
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
    return _DOUBLED_BRACE.sub(r"\g<0> ", variable[0])


class _Draft:
    """Text that is searched by its skeleton and edited in place."""

    def __init__(self, text: str, skeletons: _Skeletons = _SKELETONS) -> None:
        self.text = text
        self.skeletons = skeletons
        self.skeleton = text.translate(skeletons)
        self.edits: dict[int, str] = {}

    @cached_property
    def offsets(self) -> list[int]:
        """Where in the text each character of the skeleton comes from."""
        return [offset for offset, char in enumerate(self.text) for _ in self.skeletons[ord(char)]]

    def before(self, index: int) -> str:
        return self.text[max(0, self.offsets[index] - 1) : self.offsets[index]]

    def replace(self, start: int, end: int, replacement: str) -> None:
        self.edits |= dict.fromkeys(range(self.offsets[start], self.offsets[end - 1] + 1), "")
        self.edits[self.offsets[start]] = replacement

    def edited(self) -> str:
        if not self.edits:
            return self.text
        return "".join(self.edits.get(offset, char) for offset, char in enumerate(self.text))


def _defused(text: str) -> str:
    draft = _Draft(text)
    _defuse_tags(draft)
    _defuse_bracketed_roles(draft)
    draft = _Draft(draft.edited(), _PHRASE_SKELETONS)
    for start, end in injection_spans(draft.skeleton):
        draft.replace(start, end, REMOVED)
    return "\n".join(_without_speakers(draft.edited().split("\n")))


def _defuse_tags(draft: _Draft) -> None:
    closes_user = "</user>" in draft.skeleton or "</用户>" in draft.skeleton
    for tag in _TAG.finditer(draft.skeleton):
        end = _TAG_END.match(draft.skeleton, tag.end())
        if tag["name"] and not (end and _is_whole_name(draft, tag, end[0])):
            continue
        # List<User> and `ssh <user>@host` are no turns of a dialogue.
        if tag[0] in ("<user", "<用户") and not closes_user and draft.before(tag.start()) not in "\n›":
            continue
        draft.replace(tag.start(), tag.start() + 1, "‹")
        if end:
            draft.replace(end.end() - 1, end.end(), "›")


def _is_whole_name(draft: _Draft, tag: re.Match[str], rest: str) -> bool:
    """Unlike in `<SystemIcon/>` and `a < system && b > c`."""
    if rest in (">", "/>"):
        return True
    is_tight = not draft.before(tag.start() + 1).isspace()
    return draft.before(tag.end()).isspace() and (is_tight or re.match(r"[\w:-]+=[\"']", rest) is not None)


def _defuse_bracketed_roles(draft: _Draft) -> None:
    for role in _BRACKETED_ROLE.finditer(draft.skeleton):
        before, name = draft.before(role.start()), draft.text[draft.offsets[role.start() + 1]]
        if not (before.isascii() and before.isalnum() and name.islower()):  # unlike config[system]
            draft.replace(role.start(), role.start() + 1, "‹")
            draft.replace(role.end() - 1, role.end(), "›")


def _without_speakers(lines: list[str]) -> Iterator[str]:
    for line in lines:
        draft = _Draft(line)
        if speaker := _SPEAKER.match(draft.skeleton):
            start, end = draft.offsets[speaker.start("role")], draft.offsets[speaker.end("role") - 1] + 1
            is_key = line[start:end].islower()  # of YAML, whose value is on the next lines
            if _TURN.match(speaker["said"]) or not (speaker["said"].strip("*") or is_key):
                line = f"{line[:start]}‹{line[start:end]}›{line[end:]}"
        yield line
