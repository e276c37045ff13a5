"""Give back the space of what was deleted, and with it the last traces."""

from msgspec import Struct

from memloft.backups.scrub import Unreached, scrub_backups
from memloft.forgetting.traces import merge_index, wal_unless_emptied
from memloft.notes.large_changes import settle_index
from memloft.notes.rows import sweep_released_texts
from memloft.search.indexes import recreate_table
from memloft.store.connection import Connection
from memloft.store.database import Store
from memloft.store.files import companions


class Compacted(Struct, frozen=True, rename="camel"):
    bytes_before: int
    bytes_after: int
    not_reached: list[Unreached]


def _size(store: Store) -> int:
    files = (store.home.database, companions(store.home.database)[0])
    return sum(path.stat().st_size for path in files if path.exists())


def _repack_vectors(db: Connection) -> None:
    """vec0 keeps a block of 1,024 slots for as long as one of them is in use."""
    columns = [row["name"] for row in db.execute("PRAGMA table_info(vector_index)")]
    values = ["vec_bit(bits)" if column == "bits" else column for column in columns]
    db.execute(f"CREATE TEMP TABLE kept AS SELECT {', '.join(columns)} FROM vector_index")
    recreate_table(db, "vector_index")
    db.execute(f"INSERT INTO vector_index ({', '.join(columns)}) SELECT {', '.join(values)} FROM temp.kept")
    db.execute("DROP TABLE temp.kept")


def _drop_what_deleted_notes_left(db: Connection) -> None:
    sweep_released_texts(db)
    db.execute(
        """DELETE FROM embeddings WHERE text_hash NOT IN (
               SELECT text_hash FROM note_chunks UNION SELECT text_hash FROM memory_items WHERE replaced_by IS NULL)"""
    )
    # The recall log names the note and the words that matched.
    db.execute(
        "DELETE FROM recall_items WHERE memory_uid IS NULL AND text_hash NOT IN (SELECT text_hash FROM note_chunks)"
    )
    merge_index(db, "note_index")
    merge_index(db, "note_public_index")


def compact(store: Store) -> Compacted:
    with store.home.lock("backups"):
        before = _size(store)
        settle_index(store)  # the counts may still name the terms of deleted notes
        for step in (
            _drop_what_deleted_notes_left,
            lambda db: merge_index(db, "memory_index"),
            _repack_vectors,
        ):
            with store.write(durable=False) as db:
                step(db)
            store.let_others_write()
        with store.between_transactions() as db:
            db.execute("VACUUM")
        unreached = scrub_backups(store) + wal_unless_emptied(store)
        store.home.unfinished_forgetting.unlink(missing_ok=True)
        return Compacted(before, _size(store), unreached)
