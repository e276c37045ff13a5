"""A note's outermost Markdown blocks, as ranges of lines."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph

_TABLE_RULE = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[-|: \t]++")
# What a paste from the web or a Chinese keyboard puts after `#` or `-`.
_WIDE_SPACE_AFTER_MARKER = re.compile("(?<=[-#*+.)])[\xa0\u3000]")


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    CODE = auto()
    TABLE = auto()
    QUOTE = auto()
    RULE = auto()


class Block(NamedTuple):
    kind: Kind
    first: int
    """Its first line, from 0."""
    depth: int = 0
    title: str = ""


_KINDS = {"list_item_open": Kind.ITEM, "fence": Kind.CODE, "code_block": Kind.CODE, "hr": Kind.RULE}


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
        if token.type in _KINDS:
            yield Block(_KINDS[token.type], first)
        elif token.type == "heading_open" and end - first <= 2 and not _is_quoted(lines[first]):
            yield Block(Kind.HEADING, first, int(token.tag[1]), tokens[index + 1].content)
        else:
            # That includes several lines above `---`, which their writer meant as a rule.
            yield from _paragraph_parts(lines, first, end)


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
