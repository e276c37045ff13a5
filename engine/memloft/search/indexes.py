"""Compare the keyword and vector indexes with their rows, and make them again."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memloft.memories.memory import StoredMemory
from memloft.memories.rows import memory_entry
from memloft.messages import say
from memloft.notes.large_changes import settle_some
from memloft.notes.rows import ENTRY_COLUMNS, chunk_entry
from memloft.store.connection import Connection
from memloft.store.keyword_index import MEMORY_INDEX, NOTE_INDEX, PUBLIC_INDEX, Entry, KeywordIndex
from memloft.store.term_counts import counted_through, put_off_counting
from memloft.store.vector_index import MEMORY_FOLDER

_BATCH_ROWS = 2000


def _entries(db: Connection, index: KeywordIndex) -> Iterator[tuple[int, Entry]]:
    if index is MEMORY_INDEX:
        for row in db.execute("SELECT * FROM memory_items WHERE replaced_by IS NULL ORDER BY id"):
            yield row["id"], memory_entry(StoredMemory.from_row(row))
    else:
        # A note that waits for its review enters the public index then.
        public = "WHERE c.level = 0 AND f.id NOT IN (SELECT file_id FROM note_reviews)"
        for chunk, heading, labels, text in db.execute(
            f"""SELECT c.id, c.heading, {ENTRY_COLUMNS}
               FROM note_chunks c CROSS JOIN note_files f ON f.id = c.file_id
               {public if index is PUBLIC_INDEX else ""} ORDER BY c.id"""
        ):
            yield chunk, chunk_entry(labels, heading, text)


def _keywords_agree(db: Connection, index: KeywordIndex) -> bool:
    ids: set[int] = set()
    expected: Counter[str] = Counter()
    length = 0
    for item, entry in _entries(db, index):
        ids.add(item)
        expected.update(entry.distinct)
        length += entry.length
    vocabulary = f"temp.{index.table}_terms"
    db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {vocabulary} USING fts5vocab (main, {index.table}, row)")
    sizes = db.execute("SELECT items, terms FROM index_sizes WHERE name = ?", (index.name,)).fetchall()
    counts = dict(db.execute(f"SELECT term, {index.name} FROM term_counts WHERE {index.name} <> 0"))
    is_recount_due = index is not MEMORY_INDEX and counted_through(db) is not None
    return (
        list(map(tuple, sizes)) == [(len(ids), length)]
        and ids == {item for (item,) in db.execute(f"SELECT rowid FROM {index.table}")}
        and (is_recount_due or expected == counts)
        and expected == dict(db.execute(f"SELECT term, doc FROM {vocabulary}"))
    )


def _vectors_agree(db: Connection) -> bool:
    expected: Counter[tuple[int, int]] = Counter()
    for model, folder, through in db.execute("SELECT model_id, folder_id, through_id FROM vector_progress"):
        rows = (
            "memory_items r WHERE replaced_by IS NULL"
            if folder == MEMORY_FOLDER
            else "note_chunks r WHERE folder_id = :folder"
        )
        expected[model, folder], embedded = db.execute(
            f"""SELECT count(*), total(EXISTS (
                    SELECT 1 FROM embeddings WHERE text_hash = r.text_hash AND model_id = :model))
                FROM {rows} AND id <= :through""",
            {"model": model, "folder": folder, "through": through},
        ).fetchone()
        if embedded != expected[model, folder]:
            return False
    return expected == Counter(map(tuple, db.execute("SELECT model_id, folder_id FROM vector_index")))


def disagreeing_indexes(db: Connection) -> list[str]:
    agreement = {
        say("repair.memory_index"): _keywords_agree(db, MEMORY_INDEX),
        say("repair.note_index"): _keywords_agree(db, NOTE_INDEX) and _keywords_agree(db, PUBLIC_INDEX),
        say("repair.vector_index"): _vectors_agree(db),
    }
    return [name for name, agrees in agreement.items() if not agrees]


def recreate_table(db: Connection, table: str) -> None:
    (definition,) = db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", (table,)).fetchone()
    db.execute(f"DROP TABLE {table}")
    db.execute(definition)


def rebuild_indexes(db: Connection) -> None:
    """The fill then enters the vectors again, and has to embed only those that are missing."""
    db.execute("DELETE FROM term_counts")
    put_off_counting(db)
    indexes = (MEMORY_INDEX, NOTE_INDEX, PUBLIC_INDEX)
    for index in indexes:
        index.clear(db)
    for index in indexes:
        entries = _entries(db, index)
        while batch := list(islice(entries, _BATCH_ROWS)):
            index.add(db, batch)
    while settle_some(db):
        pass
    recreate_table(db, "vector_index")
    db.execute("DELETE FROM vector_progress")
