"""A note as the index sees it: what it is called, how private it is, and its chunks."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from memloft.messages import say
from memloft.notes.chunk import DEFAULT_MAX_CHARS, Chunk, chunk_markdown
from memloft.notes.comments import MARKER, Span, comment_spans, without
from memloft.notes.front_matter import distinct_names, read_front_matter
from memloft.notes.named_level import level_of_name
from memloft.notes.pieces import piece_starts
from memloft.notes.read import SkippedNote
from memloft.settings.levels import Level

__all__ = ["MAX_NOTE_LINES", "Chunk", "Note", "level_of_name", "parse_note", "visible_text"]

# The parser's time and memory follow the number of lines, not of bytes.
MAX_NOTE_LINES = 200_000

_EXTENSION = re.compile(r"\.(?:md|markdown)\Z", re.IGNORECASE)
# Code is matched only to be stepped over.
_INLINE_TAG = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+(?![^\n`]*+`)|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|`[^`\n]++`"
    r"|(?<![^\s，。；、])#(?P<tag>\w[\w/-]*+)",
    re.MULTILINE,
)
_NUMBER_OR_COLOUR = re.compile(r"[\d_/-]+|(?=.*\d)(?:[0-9a-f]{3}|[0-9a-f]{6})|f{3}|f{6}", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    title: str
    """From the front matter, else the file's name without its extension."""
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    level: Level | None
    """The stricter of what the name and the front matter say; None when neither does."""
    chunks: tuple[Chunk, ...]


def parse_note(text: str, file_name: str, max_chars: int = DEFAULT_MAX_CHARS) -> Note:
    """Read text from `read_text`. A note always has a chunk, so that its name can be found."""
    if text.count("\n") > MAX_NOTE_LINES:
        raise SkippedNote(say("notes.too_many_lines", limit=MAX_NOTE_LINES))
    comments = _comments(text)
    front = read_front_matter(without(text, comments))
    chunks = (*chunk_markdown(front.other_text, max_chars), *chunk_markdown(front.body, max_chars))
    stated = [front.level]
    if comments:  # a comment may restrict a note, and taking one out never publishes it
        stated = [read_front_matter(text).level, None if front.level is Level.PUBLIC else front.level]
    levels = [level for level in (level_of_name(file_name), *stated) if level is not None]
    return Note(
        title=front.title or _EXTENSION.sub("", PurePath(file_name).name),
        aliases=front.aliases,
        tags=distinct_names([*front.tags, *_inline_tags(front.body)]),
        level=max(levels, default=None),
        chunks=(*(chunks or [Chunk(1, "", "")]), *_comment_chunks(text, comments, chunks, max_chars)),
    )


def visible_text(text: str) -> str:
    """The note without its comments, and with every line in its place."""
    return without(text, _comments(text))


def _comments(text: str) -> list[Span]:
    """A stray marker in the front matter must not pair with one in the body."""
    if not MARKER.search(text):
        return []
    body = len(text) - len(read_front_matter(text).body.lstrip("\n"))
    in_body = (Span(body + start, body + end) for start, end in comment_spans(text[body:]))
    return [*comment_spans(text[:body]), *in_body]


def _comment_chunks(
    text: str, comments: list[Span], visible: tuple[Chunk, ...], max_chars: int
) -> Iterator[Chunk]:
    """Each has the trail of the visible chunk that it stands in or after."""
    line, position = 1, 0
    for start, end in comments:
        cuts = piece_starts(text[start:end], max_chars, is_prose=True)
        for first, last in pairwise([*(start + cut for cut in cuts), end]):
            piece = text[first:last].lstrip()
            line += text.count("\n", position, last - len(piece))
            position = last - len(piece)
            above = bisect_right(visible, line, key=lambda chunk: chunk.line)
            if piece:
                yield Chunk(
                    line, visible[above - 1].heading if above else "", piece.rstrip(), is_comment=True
                )


def _inline_tags(body: str) -> list[str]:
    if "#" not in body:
        return []
    tags = (match["tag"] for match in _INLINE_TAG.finditer(body))
    return [tag for tag in tags if tag and not _NUMBER_OR_COLOUR.fullmatch(tag[:64])]
