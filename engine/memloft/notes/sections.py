"""Find a section of a note by its heading."""

from typing import NamedTuple

from memloft.notes.blocks import Kind
from memloft.notes.chunk import title_of
from memloft.notes.front_matter import read_front_matter
from memloft.notes.prose import Reading
from memloft.text.fold import fold


class Section(NamedTuple):
    trail: tuple[str, ...]
    first: int
    """The heading's line, from 1."""
    last: int
    """Its subsections are part of it."""


def sections_of(text: str) -> list[Section]:
    """Takes a note's `visible_text`."""
    reading = Reading(read_front_matter(text).body.removesuffix("\n"))
    sections: list[Section] = []
    unended: list[tuple[int, int]] = []
    for block in reading.blocks:
        if block.kind in (Kind.HEADING, Kind.OUTDENT):
            while unended and unended[-1][0] >= block.depth:
                index = unended.pop()[1]
                sections[index] = sections[index]._replace(last=block.first)
        if block.kind is Kind.HEADING:
            above = sections[unended[-1][1]].trail if unended else ()
            unended.append((block.depth, len(sections)))
            sections.append(Section((*above, title_of(block, reading)), block.first + 1, len(reading.lines)))
    return sections


def find_section(text: str, heading: str) -> Section | None:
    """The first that fits a title, a slug, a hit's trail `A > B` or a link's `A#B`. `^id` names a block."""
    if heading.startswith("^") and (block := _block(text, heading)):
        return block
    sections = sections_of(text)
    for wanted in ([heading], heading.replace(" > ", "#").strip("#").split("#")):
        for spelling in (fold, _letters):
            *outer, own = (spelling(title.strip()) for title in wanted)
            for section in sections:
                above = map(spelling, section.trail[:-1])
                if own and spelling(section.trail[-1]) == own and all(title in above for title in outer):
                    return section
    return None


def _block(text: str, block_id: str) -> Section | None:
    """The id ends its block, or stands alone below it."""
    reading = Reading(text)
    for number, line in enumerate(reading.lines):
        if line.split()[-1:] == [block_id]:
            last = number - (line.strip() == block_id)
            first = max((block.first for block in reading.blocks if block.first <= last), default=number)
            return Section((block_id,), first + 1, number + 1)
    return None


def _letters(title: str) -> str:
    return "".join(filter(str.isalnum, fold(title)))
