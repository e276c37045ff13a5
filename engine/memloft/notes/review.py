"""Apply today's rules of privacy to the notes that format 1 stored, before anything searches or changes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from memloft.notes.named_level import level_of_name
from memloft.notes.rows import ReadNote, chunk_entry, index_chunks, write_notes
from memloft.notes.scan import FileState
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Row
from memloft.store.database import Store
from memloft.store.keyword_index import PUBLIC_INDEX

BATCH_FILES = 100


@contextmanager
def read_reviewed(store: Store) -> Iterator[Connection]:
    """`Store.read`, at a time when no note waits for its review."""
    while True:
        with store.read() as db:
            if not _is_any_waiting(db):
                yield db
                return
        review_old_notes(store)


def _is_any_waiting(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM note_reviews").fetchone())


def review_old_notes(store: Store) -> None:
    while True:
        with store.read() as db:
            if not _is_any_waiting(db):
                return
        with store.write(durable=False) as db:
            waiting = "SELECT f.* FROM note_reviews JOIN note_files f ON f.id = file_id LIMIT ?"
            for file in db.execute(waiting, (BATCH_FILES,)).fetchall():
                _review(db, file)
                db.execute("DELETE FROM note_reviews WHERE file_id = ?", (file["id"],))


def _review(db: Connection, file: Row) -> None:
    from memloft.notes.old_chunks import parted  # with the Markdown parser, which a search seldom needs

    rows = db.execute(
        "SELECT * FROM note_chunks WHERE file_id = ? ORDER BY line, id", (file["id"],)
    ).fetchall()
    level = Level(rows[0]["level"])
    if level is Level.PUBLIC:
        entries = {row["id"]: chunk_entry(file["labels"], row["heading"], row["text"]) for row in rows}
        PUBLIC_INDEX.add(db, sorted(entries.items()))
    named = (level_of_name(PurePath(file[column]).name) for column in ("path", "real_path"))
    level = max([level, *filter(None, named)])
    chunks, labels = parted(rows, file["labels"])
    # With no time of its own, the file is read as soon as it can be, whatever `acceptSpecChange` says.
    needs_reading = any(chunk.is_comment for chunk in chunks)
    state = FileState(file["real_path"], -1 if needs_reading else file["mtime_ns"], file["size"])
    note = ReadNote(file["path"], state, file["spec"], labels, file["day"], level, chunks)
    index_chunks(db, write_notes(db, file["folder_id"], [note])[0])
