"""The lines around a hit, for a model. Nothing is opened but an indexed note that the caller may see."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from memloft.errors import InputError, MemloftError
from memloft.messages import say
from memloft.notes.comments import fence_around
from memloft.notes.labels import level_of
from memloft.notes.note import parse_note, visible_text
from memloft.notes.read import SkippedNote, read_text
from memloft.notes.rows import visible_files
from memloft.search.searcher import Situation
from memloft.settings.levels import Level
from memloft.store.database import Store
from memloft.text.guard.guard import REMOVED, clean_for_model
from memloft.text.identity import accepted
from memloft.text.secrets.masking import mask_secrets, mask_values, secrets_in
from memloft.text.secrets.stated import MASK

MOST_AROUND = 200
MOST_CHARS = 8000
MAX_PATH_CHARS = 4096


class Excerpt(Struct, frozen=True, rename="camel"):
    path: str
    first: int
    last: int
    lines_in_note: int
    text: str


class _IndexedNote(NamedTuple):
    path: Path
    real_path: str


def read_around(store: Store, situation: Situation, path: str, line: int, around: int) -> Excerpt:
    """The text is the file's as it is now, less its comments."""
    path = accepted(path, say("input.path"), MAX_PATH_CHARS)
    if path.startswith("memory:"):
        raise InputError(say("api.memory_has_no_lines"))
    clearance = situation.clearance
    folders = {folder.id: folder.path for folder in situation.folders}
    note = _indexed_note(store, folders, clearance, path)
    text = _current_text(note, clearance) if note else None
    if text is None:  # the same words for a note that is private and one that does not exist
        raise InputError(say("api.no_such_note"))
    text = _masked_in_place(text)
    lines = text.removesuffix("\n").split("\n")
    if not 1 <= line <= len(lines):
        raise InputError(say("api.no_such_line", lines=len(lines)))
    start, end = _widest_stretch(lines, line - 1, max(0, min(around, MOST_AROUND)))
    shown = "\n".join(lines[start:end])
    if len(shown) > MOST_CHARS:
        shown = shown[: MOST_CHARS - 1] + "…"
    # An excerpt that begins inside a block of code is still code.
    fence = fence_around(text, sum(len(above) + 1 for above in lines[:start]))
    shown = clean_for_model(fence + shown).split("\n", fence.count("\n"))[-1]
    return Excerpt(clean_for_model(path), start + 1, end, len(lines), shown)


def _masked_in_place(text: str) -> str:
    """The whole note is masked, because an excerpt may lack the label or the header that marks a secret."""
    for secret in sorted(secrets_in(text), key=len, reverse=True):
        if line_ends := secret.count("\n"):
            text = text.replace(secret, MASK + "\n" * line_ends)
    return mask_secrets(text)


def _indexed_note(store: Store, folders: dict[int, str], clearance: Level, path: str) -> _IndexedNote | None:
    """The path is only compared with the index's, so `..` and links in it lead nowhere."""
    with store.read() as db:
        for folder, root in folders.items():
            if Path(path).is_relative_to(root):
                below = Path(path).relative_to(root).as_posix()
                for _, real_path in visible_files(db, folder, clearance, below):
                    return _IndexedNote(Path(root, below), real_path)
        # A name such as [INST].md was cleaned before the model saw it. Cleaning every name would be slow.
        letters = _letters(path)
        for folder, root in folders.items():
            for below, real_path in visible_files(db, folder, clearance):
                is_alike = REMOVED in path or _letters(root + below) == letters
                if is_alike and clean_for_model(str(Path(root, below))) == path:
                    return _IndexedNote(Path(root, below), real_path)
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _current_text(note: _IndexedNote, clearance: Level) -> str | None:
    """None if, since it was indexed, the file has become more private or a link to another file."""
    if os.path.realpath(note.path) != note.real_path:
        return None
    try:
        text = read_text(note.path)
        if (
            clearance < Level.SECRET
            and level_of(parse_note(text, note.path.name), note.real_path) > clearance
        ):
            return None
    except SkippedNote as skipped:
        raise MemloftError(say("api.note_unreadable", cause=skipped)) from skipped
    visible = visible_text(text)
    if visible == text or clearance is Level.PUBLIC:  # nothing that a guest sees depends on hidden text
        return visible
    labelled_in_comments = secrets_in(text) - secrets_in(visible)
    return mask_values(visible, {secret for secret in labelled_in_comments if "\n" not in secret})


def _widest_stretch(lines: list[str], centre: int, around: int) -> tuple[int, int]:
    """Whole lines, taken from either side in turn while they fit."""
    start, end = centre, centre + 1
    room = MOST_CHARS - len(lines[centre])
    for _ in range(around):
        if end < len(lines) and len(lines[end]) < room:
            room -= len(lines[end]) + 1
            end += 1
        if start > 0 and len(lines[start - 1]) < room:
            start -= 1
            room -= len(lines[start]) + 1
    return start, end
