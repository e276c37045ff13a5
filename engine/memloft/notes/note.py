"""A note as the index sees it: what it is called, how private it is, and its chunks."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from memloft.notes.chunk import DEFAULT_MAX_CHARS, Chunk, chunk_markdown
from memloft.notes.front_matter import distinct_names, read_front_matter
from memloft.notes.read import SkippedNote
from memloft.text.levels import Level

__all__ = ["MAX_NOTE_LINES", "Chunk", "Note", "level_of_name", "parse_note"]

# The parser's time and memory follow the number of lines, not of bytes.
MAX_NOTE_LINES = 200_000

_EXTENSION = re.compile(r"\.(?:md|markdown)\Z", re.IGNORECASE)
_LEVEL_NAME = re.compile(r"(?:\A|\.)(public|personal|secret)\.(?:md|markdown)\Z", re.IGNORECASE | re.ASCII)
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
        raise SkippedNote(f"over the limit of {MAX_NOTE_LINES:,} lines; split it into smaller notes")
    front = read_front_matter(text)
    chunks = (*chunk_markdown(front.other_text, max_chars), *chunk_markdown(front.body, max_chars))
    levels = [level for level in (level_of_name(file_name), front.level) if level is not None]
    return Note(
        title=front.title or _EXTENSION.sub("", PurePath(file_name).name),
        aliases=front.aliases,
        tags=distinct_names([*front.tags, *_inline_tags(front.body)]),
        level=max(levels, default=None),
        chunks=chunks or (Chunk(line=1, heading="", text=""),),
    )


def level_of_name(file_name: str) -> Level | None:
    """`public.md` and `x.public.md` name a level; `non-public.md` does not."""
    named = _LEVEL_NAME.search(PurePath(file_name).name)
    return Level[named[1].upper()] if named else None


def _inline_tags(body: str) -> list[str]:
    if "#" not in body:
        return []
    tags = (match["tag"] for match in _INLINE_TAG.finditer(body))
    return [tag for tag in tags if tag and not _NUMBER_OR_COLOUR.fullmatch(tag[:64])]
