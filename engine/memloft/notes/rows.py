"""Write notes to the store, touching only the chunks that changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from memloft.messages import to_stored
from memloft.notes.scan import FileState
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Row
from memloft.store.keyword_index import NOTE_INDEX, PUBLIC_INDEX, Entry, Tally
from memloft.store.vector_index import drop_unused_embeddings, remove_vectors
from memloft.text.identity import passage, text_hash

if TYPE_CHECKING:
    from memloft.notes.chunk import Chunk


@dataclass
class ReadNote:
    """A file as it was read, ready to be written."""

    path: str
    state: FileState
    spec: str
    labels: str = ""
    day: str | None = None
    level: Level = Level.PERSONAL
    chunks: Sequence["Chunk"] = ()
    skipped: str | None = None
    _entries: dict["Chunk", Entry] = field(default_factory=dict)

    def level_of(self, chunk: "Chunk") -> Level:
        return Level.COMMENT if chunk.is_comment else self.level

    def entry(self, chunk: "Chunk", tally: Tally | None = None) -> Entry:
        if chunk not in self._entries:
            self._entries[chunk] = chunk_entry(self.labels, chunk.heading, chunk.text, tally)
        return self._entries[chunk]


class AddedChunk(NamedTuple):
    id: int
    level: Level
    entry: Entry


def chunk_entry(labels: str, heading: str, text: str, tally: Tally | None = None) -> Entry:
    return Entry.of(text, f"{labels}\n{heading}", tally)


def _stored_chunks(db: Connection, folder_id: int, path: str) -> list[Row]:
    return db.execute(
        """SELECT c.*, f.labels FROM note_files f JOIN note_chunks c ON c.file_id = f.id
           WHERE f.folder_id = ? AND f.path = ? ORDER BY c.line DESC""",
        (folder_id, path),
    ).fetchall()


def compare_chunks(
    db: Connection, folder_id: int, note: ReadNote
) -> tuple[list["Chunk"], list[tuple[int, int]], list[Row]]:
    """The new chunks, the (line, id) of those that only moved, and the rows that are gone."""
    stored = defaultdict(list)
    for row in _stored_chunks(db, folder_id, note.path):
        stored[row["labels"], row["level"], row["heading"], row["text"]].append(row)
    new, moved = [], []
    for chunk in note.chunks:
        if same := stored.get((note.labels, note.level_of(chunk), chunk.heading, chunk.text)):
            row = same.pop()
            if row["line"] != chunk.line:
                moved.append((chunk.line, row["id"]))
        else:
            new.append(chunk)
    return new, moved, [row for rows in stored.values() for row in rows]


def write_notes(db: Connection, folder_id: int, notes: Iterable[ReadNote]) -> tuple[list[AddedChunk], int]:
    """Returns the new chunks, for `index_chunks` in this transaction, and how many were removed."""
    added: list[AddedChunk] = []
    removed: list[Row] = []
    for note in notes:
        new, moved, gone = compare_chunks(db, folder_id, note)
        removed += gone
        (file_id,) = db.execute(
            """INSERT INTO note_files (folder_id, path, real_path, mtime_ns, size, spec, labels, day, skipped)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
               ON CONFLICT DO UPDATE SET (real_path, mtime_ns, size, spec, labels, day, skipped)
                                       = (?3, ?4, ?5, ?6, ?7, ?8, ?9)
               RETURNING id""",
            (folder_id, note.path, *note.state, note.spec, note.labels, note.day, to_stored(note.skipped)),
        ).fetchone()
        db.executemany("UPDATE note_chunks SET line = ? WHERE id = ?", moved)
        for chunk in new:
            identity, level = text_hash(passage(chunk.heading, chunk.text)), note.level_of(chunk)
            inserted = db.execute(
                """INSERT INTO note_chunks (file_id, folder_id, level, line, text_hash, heading, text)
                   VALUES (?, ?, ?, ?, ?, ?, ?)""",
                (file_id, folder_id, int(level), chunk.line, identity, chunk.heading, chunk.text),
            )
            added.append(AddedChunk(inserted.lastrowid or 0, level, note.entry(chunk)))
    _remove_chunks(db, folder_id, removed)
    return added, len(removed)


def index_chunks(db: Connection, added: list[AddedChunk], expected: Tally | None = None) -> None:
    NOTE_INDEX.add(db, [(chunk.id, chunk.entry) for chunk in added], expected)
    if public := [(chunk.id, chunk.entry) for chunk in added if chunk.level is Level.PUBLIC]:
        PUBLIC_INDEX.add(db, public, expected)


def remove_files(db: Connection, folder_id: int, paths: Sequence[str]) -> int:
    """Returns how many chunks went with them."""
    chunks = [row for path in paths for row in _stored_chunks(db, folder_id, path)]
    _remove_chunks(db, folder_id, chunks)
    db.executemany("DELETE FROM note_files WHERE folder_id = ? AND path = ?", ((folder_id, p) for p in paths))
    return len(chunks)


def _remove_chunks(db: Connection, folder_id: int, rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: row["id"])
    db.executemany("DELETE FROM note_chunks WHERE id = ?", ((row["id"],) for row in rows))
    db.executemany("INSERT OR IGNORE INTO released_texts VALUES (?)", ((row["text_hash"],) for row in rows))
    remove_vectors(db, folder_id, [row["id"] for row in rows])
    entries = {row["id"]: chunk_entry(row["labels"], row["heading"], row["text"]) for row in rows}
    if public := [(row["id"], entries[row["id"]]) for row in rows if row["level"] == Level.PUBLIC]:
        PUBLIC_INDEX.remove(db, public)
    NOTE_INDEX.remove(db, list(entries.items()))


def sweep_released_texts(db: Connection) -> None:
    drop_unused_embeddings(
        db, [row[0] for row in db.execute("DELETE FROM released_texts RETURNING text_hash")]
    )


def folder_counts(db: Connection, folder_id: int, spec: str) -> tuple[int, int, int]:
    """The indexed files, their chunks, and the files that were cut by other rules than `spec`."""
    files, outdated = db.execute(
        "SELECT count(*), total(spec <> ?) FROM note_files WHERE folder_id = ? AND skipped IS NULL",
        (spec, folder_id),
    ).fetchone()
    (chunks,) = db.execute("SELECT count(*) FROM note_chunks WHERE folder_id = ?", (folder_id,)).fetchone()
    return files, chunks, int(outdated)


def skipped_files(db: Connection, folder_id: int) -> Iterable[Row]:
    query = "SELECT path, skipped FROM note_files WHERE folder_id = ? AND skipped IS NOT NULL ORDER BY path"
    return db.execute(query, (folder_id,))


def file_paths(db: Connection, folder_id: int) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM note_files WHERE folder_id = ?", (folder_id,))]


def visible_files(db: Connection, folder_id: int, clearance: Level, path: str | None = None) -> Iterable[Row]:
    """The path and real path of each file, or of one, that has a chunk within this clearance."""
    query = """SELECT path, real_path FROM note_files f
               WHERE folder_id = :folder AND skipped IS NULL
                 AND (SELECT min(level) FROM note_chunks WHERE file_id = f.id) <= :clearance"""
    values = {"folder": folder_id, "clearance": clearance, "path": path}
    return db.execute(query if path is None else f"{query} AND path = :path", values)
