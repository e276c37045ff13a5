"""Find what a note's writer hid from its readers: `%% … %%` and `<!-- … -->`, outside code."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from memloft.notes.blocks import Block, Kind, blocks

MARKER = re.compile("%%|<!--")

# Whichever begins first wins, so a marker in code is code, and a fence in a comment is hidden.
_TOKEN = re.compile(
    r"^(?P<margin>(?>(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*))(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)[^\n]*+"
    r"|\\[\\`<]"
    r"|(?P<ticks>`++)(?:[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`))?"
    rf"|(?P<opener>{MARKER.pattern})",
    re.MULTILINE,
)


class Span(NamedTuple):
    start: int
    end: int


def comment_spans(text: str) -> list[Span]:
    """In order, with their markers. One that is never closed runs to the end."""
    if not MARKER.search(text):
        return []
    spans, position = [], 0
    indented = _indented_code(text)
    code = next(indented, None)
    while token := _TOKEN.search(text, position):
        while code and code.end <= token.start():
            code = next(indented, None)
        if code and position <= code.start <= token.start():
            position = code.end
        elif token["fence"]:
            position = _end_of_fence(text, token)
        elif token["opener"]:
            closer = "%%" if token["opener"] == "%%" else "-->"
            found = text.find(closer, token.start() + 2)
            position = len(text) if found < 0 else found + len(closer)
            spans.append(Span(token.start(), position))
        else:
            position = token.end()
    return spans


def without(text: str, spans: list[Span]) -> str:
    """The spans leave only their line ends behind, so that every line keeps its number."""
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*parts, text[position:]])


def fence_around(text: str, offset: int) -> str:
    """The opening line of the fenced code that began before the offset and holds it, if there is any."""
    position = 0
    while (token := _TOKEN.search(text, position)) and token.start() < offset:
        position = _end_of_fence(text, token) if token["fence"] else token.end()
        if token["fence"] and position > offset:
            return token[0] + "\n"
    return ""


def _indented_code(text: str) -> Iterator[Span]:
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for block, following in pairwise([*blocks(text, lines), Block(Kind.RULE, len(lines))]):
        if block.kind is Kind.CODE and lines[block.first].expandtabs(4).startswith("    "):
            yield Span(starts[block.first], starts[following.first])


def _end_of_fence(text: str, opening: re.Match[str]) -> int:
    """A fence also ends with the quote or the list item that holds it."""
    margin, fence = opening["margin"], opening["fence"]
    ends = [rf"[ \t{'>' * ('>' in margin)}]{{0,{len(margin) + 3}}}+{fence}{fence[0]}*+[ \t]*+$"]
    if ">" in margin:
        ends.append(r"(?![ \t]*+>)")
    elif margin.strip() or len(margin.expandtabs(4)) > 1:
        ends.append(r"(?=\S)")
    closing = re.compile(f"^(?:{'|'.join(ends)})", re.MULTILINE).search(text, opening.end())
    return closing.end() if closing else len(text)
