"""A hit in a note, opened: the section around it, and the notes that link to it."""

from msgspec import Struct

from memloft import Memloft
from memloft.notes.note import visible_text
from memloft.notes.sections import sections_of
from memloft.results import Backlink

MOST_LINES_AROUND = 150
MOST_BACKLINKS = 100


class NoteSection(Struct, frozen=True, rename="camel"):
    path: str
    trail: tuple[str, ...]
    first: int
    lines: list[str]
    lines_in_note: int
    backlinks: list[Backlink]
    backlink_count: int


def note_section(loft: Memloft, path: str, line: int) -> NoteSection:
    reader = loft.conversation(wait=0)
    note = reader.read(path, for_model=False, all_folders=True)
    lines, sections = note.text.split("\n"), sections_of(visible_text(note.text))
    line = max(1, min(line, len(lines)))  # the file may have become shorter since it was indexed
    if around := [section for section in sections if section.first <= line <= section.last]:
        trail, first, last = around[-1]
    else:
        trail, first, last = (), 1, next((s.first - 1 for s in sections if s.first > line), len(lines))
    first, last = max(first, line - MOST_LINES_AROUND), min(last, line + MOST_LINES_AROUND)
    while last > line and not lines[last - 1].strip():
        last -= 1
    backlinks = reader.links(path, for_model=False, all_folders=True).backlinks
    return NoteSection(
        note.path,
        trail,
        first,
        lines[first - 1 : last],
        len(lines),
        backlinks[:MOST_BACKLINKS],
        len(backlinks),
    )
