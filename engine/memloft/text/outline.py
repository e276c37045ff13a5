"""A text taken apart for summarising: its sentences, its main list and its commands."""

import re
from typing import NamedTuple

from memloft.text.chatter import is_chatter
from memloft.text.fold import fold
from memloft.text.placeholders import INLINE_CODE, Labels, Verbatim, with_placeholders
from memloft.text.sentences import sentence_spans

# Of a very long text, only this many sentences from each end are weighed, and those between with a cue.
_ENDS = 150
MOST_ITEMS = 14
_FEWEST_ITEMS = 2
KEY_POINT = re.compile(
    r"\b(?:root cause|caused by|because|the (?:fix|problem|cause|reason)|fixed|decided|chose|agreed"
    r"|recommend|must|never"
    r"|always|important|note that|remember|warning|deadline|prefer|instead|allergic|from now on|by the way)"
    r"|原因|根因|因为|导致|修复|解决|决定|最终|建议|推荐|必须|务必|不要|注意|重要|关键|记住|截止|偏好|喜欢"
    r"|过敏|以后|改成|改为|顺便|对了"
)
_MARKUP = re.compile(r"^(?:#{1,6}|>)[ \t]+|\*\*(?=\w)(?<![\w/*]\*\*)|(?<=[^\s/*])\*\*(?![\d/*])")
_NUMBER = re.compile(
    r"(?:\d{1,2}|[A-H])[.)](?: |(?=[^ -~]))|(?:\d{1,2}|[一二三四五六七八九十])[、）]|[(（]\d{1,2}[)）]|[①-⑳]"
    r"|(?:(?i:step|option|phase)|步骤|方案|选项) ?[\dA-H一二三四五六七八九十]{1,2} ?[:：.—-]"
    r"|第[\d一二三四五六七八九十]步"
)
_BULLET = re.compile(r"[-*+•] ")


class Sentence(NamedTuple):
    place: int
    text: str
    before: str  # what separates it from the previous sentence
    folded: str
    is_heading: bool = False
    is_item: bool = False
    indent: int = 0
    fence: str | None = None  # the language of a command's fence; prose has none


class Outline(NamedTuple):
    whole: str
    sentences: list[Sentence]
    items: list[Sentence]
    commands: list[Sentence]

    @property
    def has_steps(self) -> bool:
        return bool(self.items or self.commands)


def outline_of(text: str, labels: Labels) -> Outline:
    pieces = with_placeholders(text, labels)
    found = _sentences(pieces)
    commands = [sentence for sentence in found if sentence.fence is not None]
    return Outline(_written_out(pieces), found, _main_list(found), commands)


def _written_out(pieces: list[str | Verbatim]) -> str:
    parts: list[str] = []
    previous: str | Verbatim = "\n"
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece if isinstance(previous, str) or piece[0] in "\r\n" else f"\n{piece}")
        elif isinstance(previous, Verbatim):
            parts[-1] = parts[-1].removesuffix("```")
            parts.append(f"{piece.text}\n```")
        else:
            if parts:
                parts[-1] = parts[-1].rstrip(" \t").removesuffix("\n") + "\n"
            parts.append(f"```{piece.language}\n{piece.text}\n```")
        previous = piece
    return "".join(parts)


def _sentences(pieces: list[str | Verbatim]) -> list[Sentence]:
    spans = [
        (piece, span)
        for piece in pieces
        for span in (_spans_around_code(piece) if isinstance(piece, str) else [(0, 0)])
    ]
    found: list[Sentence] = []
    for number, (text, (start, end)) in enumerate(spans):
        in_the_middle = _ENDS <= number < len(spans) - _ENDS
        if in_the_middle and len(found) > 2 * _ENDS:
            continue
        if isinstance(text, Verbatim):
            found.append(Sentence(number, text.text, "\n", "", fence=text.language))
            continue
        previous, (_, done) = spans[number - 1]
        space = text[done:start] if number and previous is text and done <= start else f"\n{text[:start]}"
        sentence = _sentence(number, text[start:end], space)
        if in_the_middle and not KEY_POINT.search(sentence.folded):
            continue
        if sentence.is_item or not is_chatter(sentence.text):
            found.append(sentence)
    # Pleasantries and rules leave no gap worth marking.
    return found if len(spans) > 2 * _ENDS else [s._replace(place=n) for n, s in enumerate(found)]


def _spans_around_code(prose: str) -> list[tuple[int, int]]:
    return sentence_spans(INLINE_CODE.sub(lambda code: f"`{'x' * (len(code[0]) - 2)}`", prose))


def _sentence(place: int, written: str, space: str) -> Sentence:
    # Code is set aside so that its stars and spaces stay as they are.
    written = written.replace("\0", "")
    code = [found[0] for found in INLINE_CODE.finditer(written)]
    first, *rest = " ".join(_MARKUP.sub("", INLINE_CODE.sub("`\0`", written)).split()).split("`\0`")
    text = first + "".join(span + after for span, after in zip(code, rest, strict=True))
    starts_line = "\n" in space
    return Sentence(
        place,
        text,
        "\n" if starts_line else space[:1] and " ",
        fold(text[2:] if _BULLET.match(text) else text),
        is_heading=written.startswith(("# ", "##")),
        is_item=bool(_NUMBER.match(text) or (starts_line and _BULLET.match(text) and text.strip("-* "))),
        indent=len(space.rpartition("\n")[2]) if starts_line else 0,
    )


def _main_list(found: list[Sentence]) -> list[Sentence]:
    """The outermost numbered items, or else the bullets if they are few enough to be all kept."""
    items = [sentence for sentence in found if sentence.is_item]
    numbered = [item for item in items if _NUMBER.match(item.text)]
    is_numbered = len(numbered) >= _FEWEST_ITEMS
    items = numbered if is_numbered else items
    outermost = min((item.indent for item in items), default=0)
    items = [item for item in items if item.indent <= outermost + 1]
    return items if len(items) >= _FEWEST_ITEMS and (is_numbered or len(items) <= MOST_ITEMS) else []
