"""Find a note, and follow its links. A note above the caller's clearance is as if it did not exist."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memloft.notes.names import last_part
from memloft.notes.resolving import Resolver, target_column
from memloft.settings.levels import Level
from memloft.store.connection import Connection

RELATED_NOTES = 10

_NOTE = "f.id, f.folder_id, (SELECT path FROM note_folders WHERE id = f.folder_id), f.path, f.real_path"


class IndexedNote(NamedTuple):
    id: int
    folder_id: int
    root: str
    path: str
    """Below the root."""
    real_path: str


class Wanted(NamedTuple):
    note: IndexedNote
    heading: str
    """What followed the # of the reference."""


class LinkOut(NamedTuple):
    line: int
    kind: str
    target: str
    anchor: str
    words: str
    note: IndexedNote | None
    is_broken: bool
    """Neither a note nor an attachment."""


class Backlink(NamedTuple):
    note: IndexedNote
    line: int
    text: str
    """That line as the index has it, not yet masked."""


class Related(NamedTuple):
    note: IndexedNote
    shared_links: int
    shared_tags: int


def _note(db: Connection, file_id: int) -> IndexedNote:
    return IndexedNote(*db.execute(f"SELECT {_NOTE} FROM note_files f WHERE id = ?", (file_id,)).fetchone())


def note_at(db: Connection, folder_id: int, path: str) -> IndexedNote:
    query = f"SELECT {_NOTE} FROM note_files f WHERE folder_id = ? AND path = ?"
    return IndexedNote(*db.execute(query, (folder_id, path)).fetchone())


def find_note(db: Connection, folder_ids: Sequence[int], clearance: Level, reference: str) -> Wanted | None:
    """By full path, path below a folder, name, alias or `[[link#heading|words]]`. No file is opened."""
    reference = reference.strip()
    if reference.removeprefix("!").startswith("[[") and reference.endswith("]]"):
        reference = reference.removeprefix("!")[2:-2].partition("|")[0]
    roots = dict(db.execute("SELECT id, path FROM note_folders").fetchall())
    # A name such as "C# tips" holds a # of its own, so the longest reading is tried first.
    for end in [len(reference), *reversed([at for at, char in enumerate(reference) if char == "#"][:8])]:
        for folder_id in (folder_id for folder_id in folder_ids if folder_id in roots):
            target = reference[:end].replace("\\", "/")
            if Path(target).is_relative_to(roots[folder_id]):
                target = "/" + Path(target).relative_to(roots[folder_id]).as_posix()
            if found := Resolver(db, folder_id, [last_part(target)]).resolve(target, "", clearance):
                return Wanted(_note(db, found), reference[end + 1 :].strip())
    return None


def links_out(db: Connection, note: IndexedNote, clearance: Level) -> list[LinkOut]:
    """Attachments have no level of their own, so a guest is not told which of them exist."""
    rows = db.execute(
        f"""SELECT line, kind, target, anchor, words, {target_column(clearance)},
                   :clearance > 0 AND EXISTS (
                       SELECT 1 FROM note_attachments a WHERE a.name = l.name AND a.folder_id = :folder)
            FROM note_links l WHERE file_id = :note AND level <= :clearance ORDER BY line, id""",
        {"note": note.id, "folder": note.folder_id, "clearance": int(clearance)},
    ).fetchall()
    return [
        LinkOut(
            line, kind, target, anchor, words, _note(db, found) if found else None, not (found or is_file)
        )
        for line, kind, target, anchor, words, found, is_file in rows
    ]


def broken_links(db: Connection, note: IndexedNote, clearance: Level) -> list[LinkOut]:
    return [link for link in links_out(db, note, clearance) if link.is_broken]


def _linking_to(db: Connection, file_id: int, clearance: Level) -> list[tuple[int, int, int]]:
    """The file, line and level of each link, in the order of their paths."""
    return db.execute(
        f"""SELECT f.id, l.line, min(l.level) FROM note_names n
            CROSS JOIN note_links l ON l.name = n.name AND l.{target_column(clearance)} = n.file_id
            CROSS JOIN note_files f ON f.id = l.file_id
            WHERE n.file_id = ?1 AND f.id <> ?1 AND f.copy IS NULL AND l.level <= ?2
            GROUP BY f.id, l.line ORDER BY f.path, l.line""",
        (file_id, int(clearance)),
    ).fetchall()


def backlinks(db: Connection, note: IndexedNote, clearance: Level) -> list[Backlink]:
    return [
        Backlink(_note(db, source), line, _line(db, source, line, level))
        for source, line, level in _linking_to(db, note.id, clearance)
    ]


def _line(db: Connection, file_id: int, line: int, level: int) -> str:
    chunks = db.execute(
        """SELECT line, section, heading, text FROM note_chunks
           WHERE file_id = ?1 AND level = ?2 AND link_words IS NULL AND (line <= ?3 OR section = ?3)
           ORDER BY line, position""",
        (file_id, level, line),
    ).fetchall()
    pieces = [
        piece.strip()
        for chunk in chunks
        for number, piece in enumerate(chunk["text"].split("\n"), chunk["line"])
        if number == line
    ]
    # A heading is in no chunk but as its trail.
    return " ".join(pieces) or next((chunk["heading"] for chunk in chunks if chunk["section"] == line), "")


def related_notes(
    db: Connection, note: IndexedNote, clearance: Level, limit: int = RELATED_NOTES
) -> list[Related]:
    """Notes that share its neighbours or tags and are not linked with it. What few notes share counts most."""

    def neighbours(file_id: int) -> set[int]:
        out = db.execute(
            f"SELECT {target_column(clearance)} FROM note_links WHERE file_id = ? AND level <= ?",
            (file_id, int(clearance)),
        ).fetchall()
        return {row[0] for row in (*out, *_linking_to(db, file_id, clearance))} - {None, file_id}

    tagged = db.execute(
        """SELECT json_group_array(f.id) FROM note_tags own CROSS JOIN note_tags other ON other.key = own.key
           CROSS JOIN note_files f ON f.id = other.file_id
           WHERE own.file_id = ? AND f.folder_id = ? AND f.level <= ? AND f.copy IS NULL GROUP BY own.key""",
        (note.id, note.folder_id, int(clearance)),
    ).fetchall()
    near = neighbours(note.id)
    links: Counter[int] = Counter()
    tags: Counter[int] = Counter()
    scores: dict[int, float] = defaultdict(float)
    groups = [
        *((links, neighbours(other)) for other in near),
        *((tags, set(json.loads(r[0]))) for r in tagged),
    ]
    for counts, group in groups:
        for other in group - near - {note.id}:
            counts[other] += 1
            scores[other] += len(group) ** -0.5
    found = [Related(_note(db, other), links[other], tags[other]) for other in scores]
    return sorted(found, key=lambda related: (-round(scores[related.note.id], 9), related.note.path))[:limit]
