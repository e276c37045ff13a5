"""A note, a section of it, or the lines around a hit. Nothing is opened but an indexed note that the caller may see."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from memloft.errors import InputError, MemloftError
from memloft.messages import say
from memloft.notes.comments import fence_around
from memloft.notes.graph import IndexedNote, find_note, note_at
from memloft.notes.labels import level_of
from memloft.notes.note import parse_note, visible_text
from memloft.notes.read import SkippedNote, read_text
from memloft.notes.review import read_reviewed
from memloft.notes.rows import visible_files
from memloft.notes.sections import find_section, sections_of
from memloft.recall.log import RecallLog
from memloft.search.searcher import Situation
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import expanded
from memloft.text.guard.guard import REMOVED, clean_for_model
from memloft.text.identity import accepted
from memloft.text.secrets.masking import mask_secrets, mask_values, secrets_in
from memloft.text.secrets.stated import MASK

DEFAULT_AROUND, MOST_AROUND = 20, 200
MOST_CHARS = 8000
MAX_PATH_CHARS = 4096
HEADINGS_LISTED = 30
# A hit is shown as path:line, and is often handed back whole.
_WITH_LINE = re.compile(r"(.*):([0-9]{1,9})", re.DOTALL)


class Excerpt(Struct, frozen=True, rename="camel"):
    path: str
    first: int
    last: int
    lines_in_note: int
    text: str
    more: bool = False
    """Whether the note or section that was asked for goes on, since a model is given only so much at once."""


class _Place(NamedTuple):
    note: IndexedNote
    heading: str = ""
    line: int | None = None


@dataclass(frozen=True)
class Reader:
    store: Store
    log: RecallLog
    situation: Situation

    def read(self, reference: str, heading: str | None, line: int | None, around: int | None) -> Excerpt:
        """The text is the file's as it is now."""
        with read_reviewed(self.store) as db:
            place = self.find(db, reference)
        text = self.text_of(place.note)
        lines = text.removesuffix("\n").split("\n")
        heading = accepted(heading or place.heading, say("input.path"), MAX_PATH_CHARS)
        line = line if line is not None or heading else place.line
        if line is not None and not 1 <= line <= len(lines):
            raise InputError(say("api.no_such_line", lines=len(lines)))
        room = MOST_CHARS if self.situation.is_for_model else len(text)
        if line is not None or (around is not None and not heading):
            around = max(0, min(DEFAULT_AROUND if around is None else around, MOST_AROUND))
            start, end = _widest_stretch(lines, (line or 1) - 1, around, room)
            wanted_end = end
        else:
            start, wanted_end = self._section(text, heading) if heading else (0, len(lines))
            end = start + _widest_stretch(lines[start:wanted_end], 0, len(lines), room)[1]
        shown = "\n".join(lines[start:end])
        if is_cut := len(shown) > room:
            shown = shown[: room - 1] + "…"
        # An excerpt that begins inside a block of code is still code.
        fence = fence_around(text, sum(len(above) + 1 for above in lines[:start]))
        shown = self.shown(fence + shown).split("\n", fence.count("\n"))[-1]
        return Excerpt(
            self.path_of(place.note), start + 1, end, len(lines), shown, is_cut or end < wanted_end
        )

    def find(self, db: Connection, reference: str) -> _Place:
        reference = accepted(reference, say("input.path"), MAX_PATH_CHARS)
        if reference.startswith("memory:"):
            raise InputError(say("api.memory_has_no_lines"))
        readings: list[tuple[str, int | None]] = [(reference, None)]
        if with_line := _WITH_LINE.fullmatch(reference):
            readings.append((with_line[1], int(with_line[2])))
        for name, line in readings:
            for note, heading in self._named(db, name):
                return _Place(note, heading, line)
        raise InputError(say("api.no_such_note"))  # the same words for a private note and a missing one

    def _named(self, db: Connection, name: str) -> Iterator[tuple[IndexedNote, str]]:
        """The name is only compared with the index's paths, so links in it lead nowhere."""
        clearance, cwd = self.situation.clearance, self.situation.caller.cwd
        folders = {folder.id: folder.path for folder in self.situation.folders}
        path = os.path.normpath(Path(cwd or "", name if "\0" in name else expanded(name)))
        for folder, root in folders.items():
            if Path(path).is_relative_to(root):
                below = Path(path).relative_to(root).as_posix()
                yield from (
                    (note_at(db, folder, below), "") for _ in visible_files(db, folder, clearance, below)
                )
        for reference in (name, path):
            if wanted := find_note(db, list(folders), clearance, reference):
                yield wanted
        # A name such as [INST].md was cleaned before the model saw it. Cleaning every name would be slow.
        letters = _letters(name)
        for folder, root in folders.items():
            for below, _ in visible_files(db, folder, clearance):
                is_alike = REMOVED in name or _letters(root + below) == letters
                if is_alike and clean_for_model(str(Path(root, below))) == name:
                    yield note_at(db, folder, below), ""

    def text_of(self, note: IndexedNote) -> str:
        """Since it was indexed, the file may have become more private, or a link to another file."""
        path, situation = Path(note.root, note.path), self.situation
        if os.path.realpath(path) != note.real_path:
            raise InputError(say("api.no_such_note"))
        try:
            text = read_text(path)
            level = level_of(parse_note(text, path.name), note.real_path)
        except SkippedNote as skipped:
            raise MemloftError(say("api.note_unreadable", cause=skipped)) from skipped
        if level > situation.clearance:
            raise InputError(say("api.no_such_note"))
        if level is Level.SECRET and not self.log.record_secret_read(situation):
            raise MemloftError(say("api.secrets_left_out"))
        text = text if situation.clearance is Level.COMMENT else _without_comments(text, situation.clearance)
        return _masked_in_place(text) if situation.is_for_model else text

    def shown(self, text: str) -> str:
        return clean_for_model(text) if self.situation.is_for_model else text

    def path_of(self, note: IndexedNote) -> str:
        return self.shown(str(Path(note.root, note.path)))

    def _section(self, text: str, heading: str) -> tuple[int, int]:
        visible = visible_text(text)
        if section := find_section(visible, heading):
            return section.first - 1, min(section.last, len(text.removesuffix("\n").split("\n")))
        titles = [self.shown(section.trail[-1]) for section in sections_of(visible)[:HEADINGS_LISTED]]
        raise InputError(say("api.no_such_heading", heading=heading, headings=titles or say("api.none")))


def _without_comments(text: str, clearance: Level) -> str:
    visible = visible_text(text)
    if visible == text or clearance is Level.PUBLIC:  # nothing that a guest sees depends on hidden text
        return visible
    labelled_in_comments = secrets_in(text) - secrets_in(visible)
    return mask_values(visible, {secret for secret in labelled_in_comments if "\n" not in secret})


def _masked_in_place(text: str) -> str:
    """The whole note is masked, because an excerpt may lack the label or the header that marks a secret."""
    for secret in sorted(secrets_in(text), key=len, reverse=True):
        if line_ends := secret.count("\n"):
            text = text.replace(secret, MASK + "\n" * line_ends)
    return mask_secrets(text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _widest_stretch(lines: list[str], centre: int, around: int, room: int) -> tuple[int, int]:
    """Whole lines, taken from either side in turn while they fit."""
    start, end = centre, centre + 1
    room -= len(lines[centre])
    for _ in range(around):
        if end < len(lines) and len(lines[end]) < room:
            room -= len(lines[end]) + 1
            end += 1
        if start > 0 and len(lines[start - 1]) < room:
            start -= 1
            room -= len(lines[start]) + 1
    return start, end
