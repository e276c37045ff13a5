"""Cutting a note into chunks, each fit to be recalled into a prompt by itself.

A chunk's text is a stretch of the note exactly as written. Where a chunk ends depends only on the
text nearby, so an edit leaves the other chunks, and their vectors, as they were.
A change to these rules needs a new RULES_VERSION in spec.py.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from memloft.errors import InputError
from memloft.messages import say
from memloft.notes.blocks import Block, Kind
from memloft.notes.pieces import piece_starts
from memloft.notes.prose import Reading, has_words
from memloft.text.fold import HAN

DEFAULT_MAX_CHARS = 600
MIN_MAX_CHARS = 20
# A trail is repeated with every chunk under it. A longer heading is also indexed as text.
MAX_HEADING_CHARS = 120

_MAX_LEAD_IN_CHARS = 200
# An item of fewer words is an entry such as "milk", which needs its neighbours to mean anything.
_WORDS_IN_A_STATEMENT = 4
_WORDS_PER_CHARACTER = 2 / 3
_ITEM_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*(?:\[.\]\s)?")
_LINK = re.compile(r"\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\]\([^()]*+\)|https?://\S++")
_CHARACTER = re.compile(f"[{HAN}\u3041-\u30ff]")
_WORD = re.compile(f"[^\\W{HAN}\u3041-\u30ff]+")
_HEADING_MARKS = re.compile(r"\A[\s*+-]*+#++|\s#++\s*+\Z")
_LEADING_BLANK_LINES = re.compile(r"(?>(?:[^\S\n]*+\n)*)")


@dataclass(frozen=True)
class Chunk:
    line: int
    """Where the text starts, from 1."""
    heading: str
    """The headings above it, joined by " > "; last, the lead-in or table header it was parted from."""
    text: str
    is_comment: bool = False
    prose: str | None = None
    """What a reader sees of the text, if that differs."""
    section: int = field(default=0, compare=False)
    """The line of the heading that it stands under. 0 above the first, and -1 in the front matter."""

    @property
    def seen(self) -> str:
        return self.text if self.prose is None else self.prose


class _Passage(NamedTuple):
    kind: Kind
    first: int
    text: str
    """Whole lines, with the blank ones that follow."""


def chunk_markdown(text: str, max_chars: int = DEFAULT_MAX_CHARS) -> list[Chunk]:
    return chunks_of(Reading(text.replace("\r\n", "\n").replace("\r", "\n")), max_chars)


def chunks_of(reading: Reading, max_chars: int) -> list[Chunk]:
    if max_chars < MIN_MAX_CHARS:
        raise InputError(say("notes.chunk_too_small", least=MIN_MAX_CHARS, size=max_chars))
    chunks: list[Chunk] = []
    for headings, passages in _sections(reading):
        for lead_in, group in _groups(passages, max_chars):
            chunks += _cut(reading, lead_in, group, headings, max_chars)
    return chunks


def title_of(heading: Block, reading: Reading) -> str:
    return " ".join(_HEADING_MARKS.sub("", reading.of_lines(heading.first, heading.first + 1)).split())


def _sections(reading: Reading) -> Iterator[tuple[list[Block], list[_Passage]]]:
    """The passages under each heading, with the headings above them."""
    lines = reading.lines
    headings: list[Block] = []
    passages: list[_Passage] = []
    bare_heading: list[_Passage] = []
    for block, following in pairwise([*reading.blocks, Block(Kind.RULE, len(lines))]):
        passage = _Passage(block.kind, block.first, "\n".join(lines[block.first : following.first]) + "\n")
        if block.kind not in (Kind.HEADING, Kind.OUTDENT):
            if block.kind is not Kind.RULE and has_words(reading.of_lines(block.first, following.first)):
                passages.append(passage)
            continue
        # A heading with only subheadings is found through their trails.
        is_parent = bool(headings) and block.depth > headings[-1].depth and bool(block.title)
        yield headings, passages or ([] if is_parent else bare_heading)
        headings = [above for above in headings if above.depth < block.depth]
        passages, bare_heading = [], []
        if block.kind is Kind.HEADING:
            title = title_of(block, reading)
            headings.append(block._replace(title=title))
            passages, bare_heading = [passage] if len(title) > MAX_HEADING_CHARS else [], [passage]
    yield headings, passages or bare_heading


def _label(text: str) -> str:
    label = " ".join(text[:MAX_HEADING_CHARS].split())
    return label + "…" if len(text) > MAX_HEADING_CHARS else label


def _groups(passages: list[_Passage], max_chars: int) -> Iterator[tuple[_Passage | None, list[_Passage]]]:
    """Runs of passages that belong together, each with the passage that leads in to it."""
    index = 0
    while index < len(passages):
        lead_in = None
        if _leads_in(passages, index) and not _has_a_nearer_lead_in(passages, index):
            lead_in, index = passages[index], index + 1
        end = index + 1
        while passages[index].kind is Kind.ITEM and _continues_list(passages, end):
            end += 1
        group, index = passages[index:end], end
        if lead_in and sum(len(passage.text) for passage in (lead_in, *group)) <= max_chars:
            yield lead_in, group
        else:
            yield from ((lead_in, run) for run in _runs(group))


def _is_adjacent(passage: _Passage, following: _Passage) -> bool:
    return passage.first + passage.text.count("\n") == following.first


def _continues_list(passages: list[_Passage], index: int) -> bool:
    return (
        index < len(passages)
        and passages[index].kind is Kind.ITEM
        and _is_adjacent(passages[index - 1], passages[index])
        and not _leads_in(passages, index)
    )


def _leads_in(passages: list[_Passage], index: int) -> bool:
    passage = passages[index]
    if index + 1 == len(passages) or not _is_adjacent(passage, following := passages[index + 1]):
        return False
    if passage.kind not in (Kind.PARAGRAPH, Kind.ITEM) or passage.kind is following.kind is Kind.ITEM:
        return False
    if _ends_in_a_colon(passage):
        return True
    text = passage.text.strip()
    if following.kind is Kind.PARAGRAPH or "\n" in text or len(text) > _MAX_LEAD_IN_CHARS:
        return False
    touches = passage.text.count("\n") == 1
    return touches or following.kind is Kind.CODE or (passage.kind is Kind.PARAGRAPH and _is_entry(passage))


def _has_a_nearer_lead_in(passages: list[_Passage], index: int) -> bool:
    """Of "Setup:", "Run this:" and a command, the last two belong together."""
    following = passages[index + 1]
    if following.kind is not Kind.PARAGRAPH or not _leads_in(passages, index + 1):
        return False
    return _ends_in_a_colon(following) or passages[index + 2].kind is Kind.CODE


def _ends_in_a_colon(passage: _Passage) -> bool:
    return passage.text.rstrip().rstrip("*_").endswith((":", "："))


def _is_entry(passage: _Passage) -> bool:
    """Whether it only names something, as a word or a link does, and states nothing."""
    text = passage.text.strip()
    if len(text) > _MAX_LEAD_IN_CHARS or "\n" in text or text.endswith((".", "!", "?", "。", "！", "？")):
        return False
    marker = _ITEM_MARKER.match(text)
    text = _LINK.sub(" link ", text[marker.end() if marker else 0 :])
    return (
        len(_WORD.findall(text)) + len(_CHARACTER.findall(text)) * _WORDS_PER_CHARACTER
        < _WORDS_IN_A_STATEMENT
    )


def _runs(items: list[_Passage]) -> Iterator[list[_Passage]]:
    """Each statement of a list by itself, and neighbouring entries together."""
    if len(items) == 1:
        yield items
        return
    for are_entries, alike in groupby(items, _is_entry):
        run = list(alike)
        yield from [run] if are_entries else ([item] for item in run)


def _cut(
    reading: Reading, lead_in: _Passage | None, group: list[_Passage], headings: list[Block], max_chars: int
) -> Iterator[Chunk]:
    head = group[0]
    opening = lead_in if lead_in and _is_adjacent(lead_in, head) else None
    lead = opening.text if opening else ""
    text = (lead + "".join(passage.text for passage in group)).rstrip()
    is_prose = head.kind not in (Kind.CODE, Kind.TABLE)
    starts = piece_starts(text, max_chars, is_prose=is_prose, lead_in_end=len(lead))
    line = (opening or head).first + 1
    offset = reading.line_starts[line - 1]
    trail = [_label(heading.title) for heading in headings if heading.title]
    section = headings[-1].first + 1 if headings else 0
    parted_from = _context(reading, lead_in, head) if len(starts) > 1 or (lead_in and not opening) else []
    for start, end in pairwise([*starts, len(text)]):
        piece = text[start:end]
        if has_words(prose := reading.between(offset + start, offset + end).strip()):
            is_parted = start > len(lead) or (lead_in and not opening)
            blank = _LEADING_BLANK_LINES.match(piece)
            skipped = blank[0] if blank else ""
            heading = " > ".join(trail + parted_from if is_parted else trail)
            written, first = piece[len(skipped) :].rstrip(), line + skipped.count("\n")
            yield Chunk(first, heading, written, False, None if prose == piece.strip() else prose, section)
        line += piece.count("\n")


def _context(reading: Reading, lead_in: _Passage | None, head: _Passage) -> list[str]:
    """What a later piece needs to be understood: "Never feed the dog", or the names of the columns."""
    labels = []
    if lead_in and len(lead_in.text) <= _MAX_LEAD_IN_CHARS:
        labels.append(
            reading.of_lines(lead_in.first, lead_in.first + lead_in.text.count("\n")).strip("-*_:： \t\n")
        )
    if head.kind is Kind.TABLE:
        labels.append(" ".join(reading.of_lines(head.first, head.first + 1).split()).strip("| "))
    return [_label(label) for label in labels if label]
