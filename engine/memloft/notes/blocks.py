"""A note's outermost Markdown blocks, as ranges of lines."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph

_TABLE_RULE = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[-|: \t]++")
# What a paste from the web or a Chinese keyboard puts after `#` or `-`.
_WIDE_SPACE_AFTER_MARKER = re.compile("(?<=[-#*+.)])[\xa0\u3000]")
_ITEM = re.compile(r"([ \t]*+)(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
_HEADING_ITEM = re.compile(r"[ \t]*+[-*+] (#{1,6})\s++(\S.*)")
_FENCE = re.compile(r"[ \t]*+(?:[-*+] )?(?:```(?!.*`)|~~~)")
_DEEPEST_OUTLINE = 6


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    CODE = auto()
    TABLE = auto()
    QUOTE = auto()
    RULE = auto()
    OUTDENT = auto()
    """No lines of its own: an outline has left the heading of this depth."""


class Block(NamedTuple):
    kind: Kind
    first: int
    """Its first line, from 0."""
    depth: int = 0
    title: str = ""


_KINDS = {"fence": Kind.CODE, "code_block": Kind.CODE, "hr": Kind.RULE}


def _item_content(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Step over what a list item holds. Only its extent matters, so no depth of nesting costs more."""
    if state.level == 0:
        return False
    kept = len(state.tokens)
    paragraph(state, start, end, silent)
    del state.tokens[kept:]
    return True


@cache
def _parser() -> MarkdownIt:
    # Quotes, tables and link definitions are read as paragraphs: their own rules can take quadratic
    # time, or make three tokens for each cell.
    parser = MarkdownIt("commonmark").disable(["inline", "text_join", "blockquote", "reference"])
    parser.block.ruler.before("code", "item_content", _item_content)
    parser.parse("a\n")  # compiles the rules before any second thread can see them
    return parser


def blocks(text: str, lines: list[str]) -> Iterator[Block]:
    """In order; each runs to the start of the next. Every item of a list is a block."""
    tokens = _parser().parse(_WIDE_SPACE_AFTER_MARKER.sub(" ", text))
    for index, token in enumerate(tokens):
        if token.map is None or token.type in ("inline", "bullet_list_open", "ordered_list_open"):
            continue
        first, end = token.map
        # Logseq indents the children of a page's first heading, which Markdown takes for code.
        is_under_heading = token.type == "code_block" and index and lines[first - 1].startswith("#")
        if token.type == "list_item_open":
            yield from _item(lines, first, end, 0)
        elif is_under_heading and lines[first].startswith("\t") and _ITEM.match(lines[first]):
            yield from _children(lines, first, end, 0)
        elif token.type in _KINDS:
            yield Block(_KINDS[token.type], first)
        elif token.type == "heading_open" and end - first <= 2 and not _is_quoted(lines[first]):
            yield Block(Kind.HEADING, first, int(token.tag[1]), tokens[index + 1].content)
        else:
            # That includes several lines above `---`, which their writer meant as a rule.
            yield from _paragraph_parts(lines, first, end)


def _item(lines: list[str], first: int, end: int, nesting: int) -> Iterator[Block]:
    """In an outline, an item that is a heading stands over its children."""
    heading = _HEADING_ITEM.match(lines[first])
    if not heading or nesting > _DEEPEST_OUTLINE:
        yield Block(Kind.ITEM, first)
        return
    yield Block(Kind.HEADING, first, len(heading[1]), heading[2].strip())
    children = list(_children(lines, first + 1, end, nesting + 1))
    yield from children
    if any(child.kind is not Kind.PARAGRAPH for child in children):
        yield Block(Kind.OUTDENT, end, len(heading[1]))


def _children(lines: list[str], first: int, end: int, nesting: int) -> Iterator[Block]:
    starts: list[int] = []
    least, is_fenced = None, False
    for number in range(first, end):
        if not is_fenced and (item := _ITEM.match(lines[number])):
            indent = len(item[1].expandtabs(4))
            if least is None or indent <= least:
                least = indent
                starts.append(number)
        is_fenced ^= bool(_FENCE.match(lines[number]))
    own = (number for number in range(first, starts[0] if starts else end) if lines[number].strip())
    if (text := next(own, None)) is not None:
        yield Block(Kind.PARAGRAPH, text)
    for start, following in pairwise([*starts, end]):
        yield from _item(lines, start, following, nesting)


def _is_quoted(line: str) -> bool:
    return line.lstrip().startswith(">")


def _paragraph_parts(lines: list[str], first: int, end: int) -> Iterator[Block]:
    kind = None
    for number in range(first, end):
        if kind in (Kind.TABLE, Kind.QUOTE):
            return
        if _is_quoted(lines[number]):
            kind = Kind.QUOTE
        elif number + 1 < end and "|" in lines[number] and _TABLE_RULE.fullmatch(lines[number + 1]):
            kind = Kind.TABLE
        elif kind is None:
            kind = Kind.PARAGRAPH
        else:
            continue
        yield Block(kind, number)
