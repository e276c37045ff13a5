"""A note as the index sees it: what it is called, how private it is, and its chunks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from memloft.messages import say
from memloft.notes.chunk import DEFAULT_MAX_CHARS, Chunk, chunks_of
from memloft.notes.comments import MARKER, Span, comment_spans, without
from memloft.notes.front_matter import distinct_names, names_among, read_front_matter
from memloft.notes.junk import emptied, filled
from memloft.notes.named_level import level_of_name
from memloft.notes.names import name_of, without_export_id
from memloft.notes.pieces import piece_starts
from memloft.notes.prose import Reading, has_words
from memloft.notes.read import SkippedNote
from memloft.notes.structure import Link, Property, Structure, Task
from memloft.settings.levels import Level

__all__ = ["MAX_NOTE_LINES", "Chunk", "Note", "level_of_name", "parse_note", "visible_text"]

# The parser's time and memory follow the number of lines, not of bytes.
MAX_NOTE_LINES = 200_000

FRONT_MATTER_SECTION = -1

_NOTION_PROPERTIES = re.compile(r"\A# .*+\n\n((?>(?:[^\n:]{1,60}+: .*+(?:\n|\Z))+))(?:\n|\Z)")


@dataclass(frozen=True)
class Note:
    title: str
    """From the front matter, else the file's name without its extension."""
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    level: Level | None
    """The stricter of what the name and the front matter say; None when neither does."""
    chunks: tuple[Chunk, ...]
    structure: Structure
    has_bulk: bool = False
    """Whether encoded files, drawings or settings were left out of it."""


def parse_note(text: str, file_name: str, max_chars: int = DEFAULT_MAX_CHARS) -> Note:
    """Read text from `read_text`. A note always has a chunk, so that its name can be found."""
    if text.count("\n") > MAX_NOTE_LINES:
        raise SkippedNote(say("notes.too_many_lines", limit=MAX_NOTE_LINES))
    is_mdx = file_name.lower().endswith(".mdx")
    comments, marked = _comments(text), filled(text, is_mdx)
    front = read_front_matter(emptied(without(marked, comments)))
    head, body = Reading(front.other_text), Reading(front.body, is_mdx)
    chunks = (
        *(replace(chunk, section=FRONT_MATTER_SECTION) for chunk in chunks_of(head, max_chars)),
        *chunks_of(body, max_chars),
    )
    stated = [front.level]
    # What was taken out may restrict a note, and its going never publishes one.
    if comments or marked != text:
        stated = [read_front_matter(text).level, None if front.level is Level.PUBLIC else front.level]
    levels = [level for level in (level_of_name(file_name), *stated) if level is not None]
    page = _page_properties(body, file_name)
    title = front.title or next(iter(distinct_names(names_among(page, "title"))), name_of(file_name))
    aliases = distinct_names([*front.aliases, *names_among(page, "aliases")])
    properties = list(dict.fromkeys([*page, *body.properties]))
    tags = distinct_names([*front.tags, *names_among(properties, "tags"), *body.tags])
    hidden = list(_comment_texts(marked, comments))
    hidden_links, hidden_properties, hidden_tasks = _comment_structure(hidden)
    return Note(
        title,
        aliases,
        tags,
        max(levels, default=None),
        (*(chunks or [Chunk(1, "", "")]), *_comment_chunks(hidden, chunks, max_chars)),
        Structure(
            (name_of(file_name), title, *aliases),
            tags,
            [*head.links, *body.links, *hidden_links],
            [*front.properties, *properties, *hidden_properties],
            [*body.tasks, *hidden_tasks],
        ),
        has_bulk=marked != text,
    )


def visible_text(text: str) -> str:
    """The note without its comments and junk, and with every line in its place."""
    return emptied(without(filled(text), _comments(text)))


def _page_properties(body: Reading, file_name: str) -> list[Property]:
    """Logseq puts a page's properties on its first lines, and Notion under its title."""
    if without_export_id(file_name) != file_name and (listed := _NOTION_PROPERTIES.match(body.text)):
        pairs = (line.partition(": ") for line in listed[1].rstrip("\n").split("\n"))
        return [Property(line, key.casefold(), value) for line, (key, _, value) in enumerate(pairs, 3)]
    first = body.blocks[0].first + 1 if body.blocks else 0
    return [row for line, row in enumerate(body.properties, first) if row.line == line]


def _comments(text: str) -> list[Span]:
    """A stray marker in the front matter must not pair with one in the body."""
    if not MARKER.search(text):
        return []
    body = len(text) - len(read_front_matter(text).body.lstrip("\n"))
    in_body = (Span(body + start, body + end) for start, end in comment_spans(text[body:]))
    return [*comment_spans(text[:body]), *in_body]


def _comment_texts(marked: str, comments: list[Span]) -> Iterator[tuple[int, str]]:
    """Each with its first line."""
    line, position = 1, 0
    for start, end in comments:
        line, position = line + marked.count("\n", position, start), start
        yield line, emptied(marked[start:end])


def _comment_chunks(
    comments: list[tuple[int, str]], visible: tuple[Chunk, ...], max_chars: int
) -> Iterator[Chunk]:
    """Each has the trail of the visible chunk that it stands in or after."""
    for line, text in comments:
        position = 0
        for first, last in pairwise([*piece_starts(text, max_chars, is_prose=True), len(text)]):
            piece = text[first:last].lstrip()
            line += text.count("\n", position, last - len(piece))
            position = last - len(piece)
            above = bisect_right(visible, line, key=lambda chunk: chunk.line)
            near = visible[above - 1] if above else Chunk(1, "", "")
            if has_words(piece):
                yield Chunk(line, near.heading, piece.rstrip(), is_comment=True, section=near.section)


def _comment_structure(comments: list[tuple[int, str]]) -> tuple[list[Link], list[Property], list[Task]]:
    links: list[Link] = []
    properties: list[Property] = []
    tasks: list[Task] = []
    for line, text in comments:
        if "[" in text or "::" in text:
            inside = Reading(
                text[2:].removesuffix("%%") if text.startswith("%%") else text[4:].removesuffix("-->")
            )
            links += (row._replace(line=row.line + line - 1, is_comment=True) for row in inside.links)
            properties += (
                row._replace(line=row.line + line - 1, is_comment=True) for row in inside.properties
            )
            tasks += (row._replace(line=row.line + line - 1, is_comment=True) for row in inside.tasks)
    return links, properties, tasks
