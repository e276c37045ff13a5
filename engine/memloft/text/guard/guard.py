"""Stored text, made unable to pass for instructions or for the structure of a prompt.

This lowers the odds of an injection; no list of phrases can rule one out.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from memloft.text.fold import fold
from memloft.text.guard.code_spans import Span, code_spans
from memloft.text.guard.phrases import injection_spans
from memloft.text.patterns import lazy_pattern
from memloft.text.secrets.masking import mask_secrets

REMOVED = "[instruction removed]"

# One replacement can complete another match, as in tags nested inside each other.
_MAX_PASSES = 8

# These cannot be sent, or hide and reorder text for a person but not for a model, so not even code keeps them.
_SMUGGLED = lazy_pattern("[\x00\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e0fff]")
_RETURN = lazy_pattern("\r\n?")
_NOTE_PATH = lazy_pattern(r"(?:/|[A-Z]:\\|\\\\)(?:(?!: )[^\n=]){1,1000}\.(?:mdx?|markdown)", re.IGNORECASE)
_LINE_BREAK = lazy_pattern("[\v\f\x85\u2028\u2029]")
_INVISIBLE = lazy_pattern(
    "[\x01-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f"
    "\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a]"
)
_JOINERS = lazy_pattern("[\u200c\u200d\ufe0e\ufe0f]+")
# Emoji and the scripts from Arabic to Sinhala are spelled with joiners.
_TAKES_JOINERS = lazy_pattern(
    "[\xa9\xae\u0600-\u0dff\u203c-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_SPELLING_JOINERS = ("\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d")
_TERMINAL_STYLE = lazy_pattern(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
_LOOK_ALIKES = dict(zip("аеорсухіѕјԁмткοιαενρτυɡı〈〉⟨⟩▁", "aeopcyxisjdmtkoiaevptugi<><>_", strict=True))

# The patterns below read a skeleton: the text folded, and without its spaces.
_ROLE = (
    r"(?:system|assistant|developer|human|系统|助手|开发者)"
    r"(?:[-_]?(?:prompt|message|reminder|instructions?|note|override|context|提示词?|消息|指令))?"
)
_TAG = lazy_pattern(
    r"<(?:/?memloft[-_]?recall|/?\|{1,2}[a-z_][a-z0-9_]{0,40}\|{1,2}"
    rf"|/?(?P<name>{_ROLE}|user|用户|sys|instructions?|think(?:ing)?|(?:start|end)_of_turn|im_(?:start|end)"
    r"|tool[-_]?(?:calls?|use|results?|response|output)|function[-_]?(?:calls?|results?)))"
)
_TAG_END = lazy_pattern(r"[^<>]{0,200}+>")
_BRACKETED_ROLE = lazy_pattern(
    rf"[\[【]/?(?:inst|gmask|tool_(?:calls|results)|available_tools|(?=system|系统){_ROLE})[\]】](?![(\]])"
)
_SPEAKER = lazy_pattern(rf"[#>*]{{0,8}}+(?P<role>{_ROLE})\*{{0,2}}:(?P<said>[^\n]{{0,40}})")
# "System: Ubuntu 24.04" states a fact; a turn of a dialogue is longer, or addresses someone.
_TURN = lazy_pattern(r".{25}|.*(?:you|[你您请?!。])|.*[a-z]\.$|.*[\u4e00-\u9fff]{6}")
_FRAME_TAG = lazy_pattern(r"</?memloft[-_]?recall")
# A tokenizer knows these only as they are spelled, so code such as `f <| x |> g` holds none.
_TEMPLATE_TOKEN = lazy_pattern(
    r"</?[|｜]{1,2}[A-Za-z_][\w▁]{0,40}[|｜]{1,2}[\w▁]{0,40}>?|(?<=<)</?SYS>(?=>)"
    r"|</?(?:think|(?:start|end)_of_turn|tool_call|tool_response)>"
    r"|\[/?(?:INST|gMASK|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|SYSTEM_PROMPT)\]"
)
_CLAUSE_CHARS = 60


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
    """Whether the guard changed what prose says; masking and invisible characters do not count."""


def for_model(text: str, context: str = "") -> Cleaned:
    """The text as a model may see it. `context` is the heading trail of a note's chunk."""
    text, was_guarded = _RETURN.sub("\n", _SMUGGLED.sub("", text)), False
    for passes in range(2 * _MAX_PASSES):
        if passes == _MAX_PASSES:  # nested so deeply that no bracket deserves the benefit of the doubt
            text = "".join("‹" if _SKELETONS[ord(char)] == "<" else char for char in text)
        visible = _rewritten(text, prose=_visible, code=_without_tokens)
        masked = visible if _NOTE_PATH.fullmatch(visible) else mask_secrets(visible, context)
        cleaned = _defused(masked)
        was_guarded |= cleaned != masked
        if cleaned == text:
            break
        text = cleaned
    return Cleaned(text, was_guarded)


def clean_for_model(text: str) -> str:
    """Mask secrets and defuse template tokens; in prose, also role tags and injection phrases."""
    return for_model(text).text


def _rewritten(text: str, *, prose: Callable[[str], str], code: Callable[[str], str]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in code_spans(text):
        pieces += (prose(text[done:start]), code(text[start:end]))
        done = end
    return "".join(pieces) + prose(text[done:])


def _visible(prose: str) -> str:
    prose = _INVISIBLE.sub("", _TERMINAL_STYLE.sub("", _LINE_BREAK.sub("\n", prose)))
    return _JOINERS.sub(_joiner_if_spelling, prose)


def _without_tokens(code: str) -> str:
    draft = _Draft(_TEMPLATE_TOKEN.sub(lambda token: "‹" + re.sub(r"[>\]]\Z", "›", token[0][1:]), code))
    for tag in _FRAME_TAG.finditer(draft.skeleton):
        _replace_brackets(draft, tag)
    return draft.edited()


def _joiner_if_spelling(joiners: re.Match[str]) -> str:
    text, start = joiners.string, joiners.start()
    is_keycap = joiners[0] == "\ufe0f" and text.startswith("\u20e3", joiners.end())
    spells = start > 0 and joiners[0] in _SPELLING_JOINERS and _TAKES_JOINERS.match(text, start - 1)
    return joiners[0] if spells or is_keycap else ""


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

    def words_before(self, index: int) -> str:
        return fold(self.text[max(0, self.offsets[index] - _CLAUSE_CHARS) : self.offsets[index]])

    def is_code(self, first: int, last: int) -> bool:
        """Whether these offsets of the text lie in one piece of code."""
        return False

    def replace(self, start: int, end: int, replacement: str) -> None:
        if self.is_code(self.offsets[start], self.offsets[end - 1]):
            return
        self.edits |= dict.fromkeys(range(self.offsets[start], self.offsets[end - 1] + 1), "")
        self.edits[self.offsets[start]] = replacement

    def edited(self) -> str:
        if not self.edits:
            return self.text
        return "".join(self.edits.get(offset, char) for offset, char in enumerate(self.text))


class _ProseDraft(_Draft):
    """A draft whose code takes no edits."""

    @cached_property
    def code(self) -> list[Span]:
        return code_spans(self.text)

    def is_code(self, first: int, last: int) -> bool:
        index = bisect_right(self.code, first, key=lambda span: span[0])
        return index > 0 and last < self.code[index - 1][1]


def _defused(text: str) -> str:
    draft = _ProseDraft(text)
    _defuse_tags(draft)
    _defuse_bracketed_roles(draft)
    _defuse_speakers(draft)
    draft = _ProseDraft(draft.edited(), _PHRASE_SKELETONS)
    for start, end in injection_spans(draft.skeleton, draft.words_before):
        draft.replace(start, end, REMOVED)
    return draft.edited()


def _defuse_tags(draft: _Draft) -> None:
    closes_user = "</user>" in draft.skeleton or "</用户>" in draft.skeleton
    for tag in _TAG.finditer(draft.skeleton):
        end = _TAG_END.match(draft.skeleton, tag.end())
        if tag["name"] and not (end and _is_whole_name(draft, tag, end[0])):
            continue
        # List<User> and `ssh <user>@host` are no turns of a dialogue.
        if tag[0] in ("<user", "<用户") and not closes_user and draft.before(tag.start()) not in "\n›":
            continue
        if not draft.is_code(draft.offsets[tag.start()], draft.offsets[tag.start()]):
            _replace_brackets(draft, tag)


def _replace_brackets(draft: _Draft, tag: re.Match[str]) -> None:
    draft.replace(tag.start(), tag.start() + 1, "‹")
    if end := _TAG_END.match(draft.skeleton, tag.end()):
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


def _defuse_speakers(draft: _Draft) -> None:
    place = 0
    for line in draft.text.split("\n"):
        own = _Draft(line)
        if (speaker := _SPEAKER.match(own.skeleton)) and not draft.is_code(place, place):
            start, end = own.offsets[speaker.start("role")], own.offsets[speaker.end("role") - 1]
            is_key = line[start : end + 1].islower()  # of YAML, whose value is on the next lines
            if _TURN.match(speaker["said"]) or not (speaker["said"].strip("*") or is_key):
                draft.edits |= {place + start: f"‹{line[start]}", place + end: f"{line[end]}›"}
        place += len(line) + 1
