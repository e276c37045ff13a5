"""Rows of the vec0 table: which are still to come, and which nothing needs any more."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memloft.store.connection import Connection, Row

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MEMORY_FOLDER = 0
# From the top, a rowid holds the model's id, the chunk's or memory's id, and a bit that is set for a memory.
MODEL_STEP, ITEM_STEP = 1 << 40, 2

_THROUGH = (
    "coalesce((SELECT through_id FROM vector_progress WHERE model_id = :model AND folder_id = :folder), 0)"
)
_NEW_CHUNKS = f"FROM note_chunks WHERE folder_id = :folder AND id > {_THROUGH}"
_NEW_MEMORIES = f"FROM memory_items WHERE id > {_THROUGH} AND replaced_by IS NULL"


def count_waiting(db: Connection, model_id: int | None, folder_ids: Sequence[int], at_most: int = -1) -> int:
    return sum(
        db.execute(
            f"SELECT count(*) FROM (SELECT 1 {_NEW_MEMORIES if folder == MEMORY_FOLDER else _NEW_CHUNKS} LIMIT :n)",
            {"model": model_id, "folder": folder, "n": at_most},
        ).fetchone()[0]
        for folder in folder_ids
    )


def waiting_rows(db: Connection, model_id: int, folder_id: int, limit: int, memory_level: int) -> list[Row]:
    source = (
        f"{memory_level:d} AS level, '' AS heading {_NEW_MEMORIES}"
        if folder_id == MEMORY_FOLDER
        else f"level, heading {_NEW_CHUNKS}"
    )
    return db.execute(
        f"SELECT id, text_hash, text, {source} ORDER BY id LIMIT :n",
        {"model": model_id, "folder": folder_id, "n": limit},
    ).fetchall()


def _rowid(model_id: int, folder_id: int, item_id: int) -> int:
    return model_id * MODEL_STEP + item_id * ITEM_STEP + (folder_id == MEMORY_FOLDER)


def item_ids_of(rowids: "NDArray[np.int64]") -> "NDArray[np.int64]":
    return rowids % MODEL_STEP // ITEM_STEP


def add_vectors(
    db: Connection, model_id: int, folder_id: int, rows: Iterable[tuple[int, int, bytes]]
) -> None:
    """Each row is a chunk's or memory's id, its level and its sign bits."""
    db.executemany(
        "INSERT INTO vector_index (rowid, model_id, folder_id, level, bits) VALUES (?, ?, ?, ?, vec_bit(?))",
        ((_rowid(model_id, folder_id, item), model_id, folder_id, level, bits) for item, level, bits in rows),
    )


def remove_vectors(db: Connection, folder_id: int, item_ids: Iterable[int]) -> None:
    progress = db.execute(
        "SELECT model_id, through_id FROM vector_progress WHERE folder_id = ?", (folder_id,)
    ).fetchall()
    db.executemany(
        "DELETE FROM vector_index WHERE rowid = ?",
        ((_rowid(model, folder_id, item),) for item in item_ids for model, last in progress if item <= last),
    )


def version_of(db: Connection, model_id: int, folder_id: int) -> tuple[int, int]:
    """Changes when the folder gains a vector, or the store has fewer chunks."""
    through, chunks = db.execute(
        f"SELECT {_THROUGH}, items FROM index_sizes WHERE name = 'notes'",
        {"model": model_id, "folder": folder_id},
    ).fetchone()
    return through, chunks


def blocks_of(db: Connection, model_id: int, folder_id: int) -> Iterable[Row]:
    """The folder's rows as vec0 stores them, 1,024 slots at a time. Reading them through vec0 takes seconds."""
    return db.execute(
        """SELECT c.validity, c.rowids, m.data AS levels, v.vectors AS bits FROM vector_index_chunks c
           CROSS JOIN vector_index_metadatachunks00 m ON m._rowid_ = c.chunk_id
           CROSS JOIN vector_index_vector_chunks00 v ON v._rowid_ = c.chunk_id
           WHERE c.partition00 = ? AND c.partition01 = ?""",
        (model_id, folder_id),
    )


def drop_unused_embeddings(db: Connection, text_hashes: Iterable[int]) -> None:
    db.executemany(
        """DELETE FROM embeddings WHERE text_hash = :hash
           AND NOT EXISTS (SELECT 1 FROM note_chunks WHERE text_hash = :hash)
           AND NOT EXISTS (SELECT 1 FROM memory_items WHERE text_hash = :hash AND replaced_by IS NULL)""",
        ({"hash": text_hash} for text_hash in text_hashes),
    )
