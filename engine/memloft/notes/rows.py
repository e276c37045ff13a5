"""Write notes to the store, touching only the chunks that changed."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from memloft.messages import to_stored
from memloft.notes.link_words import wanted_twins
from memloft.notes.names import copy_kind
from memloft.notes.scan import FileState
from memloft.notes.structure import Structure
from memloft.notes.structure_rows import Relinking
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Row
from memloft.store.keyword_index import NOTE_INDEX, PUBLIC_INDEX, Entry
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
    structure: Structure | None = None
    has_bulk: bool = False
    _indexed: dict["Chunk", tuple[int, Entry]] = field(default_factory=dict)

    def level_of(self, chunk: "Chunk") -> Level:
        return Level.COMMENT if chunk.is_comment else self.level

    def indexed(self, chunk: "Chunk") -> tuple[int, Entry]:
        """The hash of its passage, and its terms."""
        if (found := self._indexed.get(chunk)) is None:
            identity = text_hash(passage(chunk.heading, chunk.seen))
            found = self._indexed[chunk] = identity, chunk_entry(self.labels, chunk.heading, chunk.seen)
        return found

    def cut_terms(self, chunks: Iterable["Chunk"]) -> None:
        """Ahead of the transaction, which would otherwise keep other writers waiting for it."""
        for chunk in chunks:
            self.indexed(chunk)


class AddedChunk(NamedTuple):
    id: int
    level: Level
    entry: Entry


def chunk_entry(labels: str, heading: str, text: str) -> Entry:
    return Entry.of(text, f"{labels}\n{heading}")


# The arguments of `chunk_entry` for a row c of note_chunks and its file f.
ENTRY_COLUMNS = (
    "f.labels || coalesce(char(10) || c.link_words, '') AS labels, coalesce(c.prose, c.text) AS seen"
)


def _stored_chunks(db: Connection, folder_id: int, path: str) -> list[Row]:
    return db.execute(
        f"""SELECT c.*, {ENTRY_COLUMNS} FROM note_files f JOIN note_chunks c ON c.file_id = f.id
            WHERE f.folder_id = ? AND f.path = ? ORDER BY c.line DESC, c.position DESC""",
        (folder_id, path),
    ).fetchall()


def chunk_texts(db: Connection, folder_id: int, path: str) -> list[str]:
    return [row["text"] for row in _stored_chunks(db, folder_id, path)]


def compare_chunks(
    db: Connection, folder_id: int, note: ReadNote
) -> tuple[dict[int, "Chunk"], list[tuple[int, ...]], list[Row]]:
    """The new chunks by position, the (line, section, position, id) of those that moved, and the rows that are gone."""
    if not (rows := _stored_chunks(db, folder_id, note.path)):
        return dict(enumerate(note.chunks)), [], []
    stored = defaultdict(list)
    for row in rows:
        stored[
            row["labels"], row["level"], row["heading"], row["text"], row["prose"], row["link_words"]
        ].append(row)
    new = {}
    moved: list[tuple[int, ...]] = []
    # Comments are numbered last, so that the gaps between positions do not give them away.
    for position, chunk in enumerate(note.chunks):
        if same := stored.get(
            (note.labels, note.level_of(chunk), chunk.heading, chunk.text, chunk.prose, None)
        ):
            row, place = same.pop(), (chunk.line, chunk.section, position)
            if (row["line"], row["section"], row["position"]) != place:
                moved.append((*place, row["id"]))
        else:
            new[position] = chunk
    return new, moved, [row for rows in stored.values() for row in rows]


def write_notes(db: Connection, folder_id: int, notes: Iterable[ReadNote]) -> tuple[list[AddedChunk], int]:
    """Returns the new chunks, for `index_chunks` in this transaction, and how many were removed."""
    added: list[AddedChunk] = []
    removed: list[Row] = []
    relinking = Relinking(db, folder_id)
    for note in notes:
        new, moved, gone = compare_chunks(db, folder_id, note)
        removed += gone
        about = (
            note.spec,
            note.labels,
            note.day,
            to_stored(note.skipped),
            int(note.level),
            copy_kind(note.path),
        )
        (file_id,) = db.execute(
            """INSERT INTO note_files
                   (folder_id, path, real_path, mtime_ns, size, spec, labels, day, skipped, level, copy)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
               ON CONFLICT DO UPDATE SET (real_path, mtime_ns, size, spec, labels, day, skipped, level, copy)
                                       = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
               RETURNING id""",
            (folder_id, note.path, *note.state, *about),
        ).fetchone()
        db.executemany("UPDATE note_chunks SET (line, section, position) = (?, ?, ?) WHERE id = ?", moved)
        added += _insert_chunks(db, folder_id, file_id, note, new)
        relinking.clear(file_id)
        if note.structure:
            relinking.write(file_id, note.path, note.level, note.structure)
    _remove_chunks(db, folder_id, removed)
    _relink(relinking)
    return added, _without_twins(removed)


def _insert_chunks(
    db: Connection, folder_id: int, file_id: int, note: ReadNote, by_position: dict[int, "Chunk"]
) -> list[AddedChunk]:
    rows, indexed = [], []
    for position, chunk in by_position.items():
        (identity, entry), level = note.indexed(chunk), note.level_of(chunk)
        place = (file_id, folder_id, int(level), chunk.line, chunk.section, position)
        rows.append((*place, identity, chunk.heading, chunk.text, chunk.prose))
        indexed.append((level, entry))
    db.executemany(
        """INSERT INTO note_chunks (file_id, folder_id, level, line, section, position, text_hash, heading, text, prose)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        rows,
    )
    # Ids only grow, and nobody else is writing.
    (last,) = db.execute("SELECT last_insert_rowid()").fetchone()
    return [AddedChunk(chunk_id, *own) for chunk_id, own in enumerate(indexed, last - len(rows) + 1)]


def write_structures(db: Connection, folder_id: int, notes: Iterable[ReadNote]) -> None:
    """For notes that keep the chunks of older rules, unless their file has changed since."""
    relinking = Relinking(db, folder_id)
    for note in notes:
        file = db.execute(
            """UPDATE note_files SET day = ? WHERE (folder_id, path, real_path, mtime_ns, size) = (?, ?, ?, ?, ?)
               RETURNING id, level""",
            (note.day, folder_id, note.path, *note.state),
        ).fetchone()
        if file:
            relinking.clear(file["id"])
            level = max(note.level, Level(file["level"]))
            relinking.write(file["id"], note.path, level, note.structure or Structure())
    _relink(relinking)


def _without_twins(rows: list[Row]) -> int:
    return sum(row["link_words"] is None for row in rows)


def _relink(relinking: Relinking) -> None:
    """It ends every write of notes, so that words never outlast the level of the note that wrote them."""
    db, files = relinking.db, relinking.finish()
    db.execute("INSERT OR REPLACE INTO store_facts VALUES ('notes', json_quote(hex(randomblob(8))))")
    rows = db.execute(
        f"""SELECT c.*, {ENTRY_COLUMNS} FROM json_each(?) CROSS JOIN note_files f ON f.id = value
            CROSS JOIN note_chunks c ON c.file_id = f.id AND c.link_words IS NOT NULL""",
        (json.dumps(list(files)),),
    )
    stored = {(row["file_id"], row["level"], row["link_words"]): row for row in rows}
    wanted = wanted_twins(db, files)
    if outdated := [row for twin, row in stored.items() if twin not in wanted]:
        _remove_chunks(db, relinking.folder_id, outdated)
    added = []
    for file_id, level, words in sorted(twin for twin in wanted if twin not in stored):
        for (twin,) in db.execute(
            """INSERT INTO note_chunks
                   (file_id, folder_id, level, line, section, position, text_hash, heading, text, prose, link_words)
               SELECT file_id, folder_id, ?2, line, section, position, text_hash, heading, text, prose, ?3
               FROM note_chunks WHERE file_id = ?1 AND level <= ?2 AND link_words IS NULL
               ORDER BY section < 0, line, position LIMIT 1 RETURNING id""",
            (file_id, int(level), words),
        ).fetchall():
            row = db.execute(
                f"""SELECT c.heading, {ENTRY_COLUMNS}
                    FROM note_chunks c JOIN note_files f ON f.id = c.file_id WHERE c.id = ?""",
                (twin,),
            ).fetchone()
            added.append(AddedChunk(twin, level, chunk_entry(row["labels"], row["heading"], row["seen"])))
    if added:
        index_chunks(db, added)


def index_chunks(db: Connection, added: list[AddedChunk]) -> None:
    NOTE_INDEX.add(db, [(chunk.id, chunk.entry) for chunk in added])
    if public := [(chunk.id, chunk.entry) for chunk in added if chunk.level is Level.PUBLIC]:
        PUBLIC_INDEX.add(db, public)


def remove_files(db: Connection, folder_id: int, paths: Sequence[str]) -> int:
    """Returns how many chunks went with them."""
    chunks = [row for path in paths for row in _stored_chunks(db, folder_id, path)]
    _remove_chunks(db, folder_id, chunks)
    relinking = Relinking(db, folder_id)
    for path in paths:
        file = db.execute("SELECT id FROM note_files WHERE folder_id = ? AND path = ?", (folder_id, path))
        for (file_id,) in file.fetchall():
            relinking.clear(file_id)
            db.execute("DELETE FROM note_files WHERE id = ?", (file_id,))
    _relink(relinking)
    return _without_twins(chunks)


def _remove_chunks(db: Connection, folder_id: int, rows: list[Row]) -> None:
    rows = sorted(rows, key=lambda row: row["id"])
    db.executemany("DELETE FROM note_chunks WHERE id = ?", ((row["id"],) for row in rows))
    db.executemany("INSERT OR IGNORE INTO released_texts VALUES (?)", ((row["text_hash"],) for row in rows))
    remove_vectors(db, folder_id, [row["id"] for row in rows])
    public = [row for row in rows if row["level"] == Level.PUBLIC]
    for index, own in ((PUBLIC_INDEX, public), (NOTE_INDEX, rows)):
        if own:
            entries = (chunk_entry(row["labels"], row["heading"], row["seen"]) for row in own)
            index.remove(db, [row["id"] for row in own], entries)


def sweep_released_texts(db: Connection) -> None:
    drop_unused_embeddings(
        db, [row[0] for row in db.execute("DELETE FROM released_texts RETURNING text_hash")]
    )


def notes_stamp(db: Connection) -> str | None:
    """A random value that every write of notes replaces."""
    row = db.execute("SELECT value FROM store_facts WHERE name = 'notes'").fetchone()
    return str(row[0]) if row else None


def folder_counts(db: Connection, folder_id: int, spec: str) -> tuple[int, int, int]:
    """The indexed files, their chunks, and the files that were cut by other rules than `spec`."""
    files, outdated = db.execute(
        "SELECT count(*), total(spec <> ?) FROM note_files WHERE folder_id = ? AND skipped IS NULL",
        (spec, folder_id),
    ).fetchone()
    (chunks,) = db.execute(
        """SELECT (SELECT count(*) FROM note_chunks WHERE folder_id = ?1)
                - (SELECT count(*) FROM note_chunks WHERE folder_id = ?1 AND link_words IS NOT NULL)""",
        (folder_id,),
    ).fetchone()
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
