"""The tables of vectors: the models, their embeddings, and the vec0 index with the rows still to come."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from memloft.store.connection import Connection, Row

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MEMORY_FOLDER = 0
# From the top, a rowid holds the model's id, the chunk's or memory's id, and a bit that is set for a memory.
MODEL_STEP, ITEM_STEP = 1 << 40, 2
BLOCK_SLOTS = 1024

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
        f"{memory_level:d} AS level, '' AS heading, text {_NEW_MEMORIES}"
        if folder_id == MEMORY_FOLDER
        else f"level, heading, coalesce(prose, text) AS text {_NEW_CHUNKS}"
    )
    return db.execute(
        f"SELECT id, text_hash, {source} ORDER BY id LIMIT :n",
        {"model": model_id, "folder": folder_id, "n": limit},
    ).fetchall()


def _rowid(model_id: int, folder_id: int, item_id: int) -> int:
    return model_id * MODEL_STEP + item_id * ITEM_STEP + (folder_id == MEMORY_FOLDER)


def item_ids_of(rowids: "NDArray[np.int64]") -> "NDArray[np.int64]":
    return rowids % MODEL_STEP // ITEM_STEP


def embeddings_of(db: Connection, model_id: int, text_hashes: list[int]) -> dict[int, bytes]:
    query = "SELECT text_hash, vector FROM json_each(?) CROSS JOIN embeddings ON text_hash = value AND model_id = ?"
    return dict(db.execute(query, (json.dumps(text_hashes), model_id)))


def copy_embeddings(source: Connection, source_model: int, target: Connection, target_model: int) -> None:
    query = "SELECT text_hash, ?, vector FROM embeddings WHERE model_id = ?"
    rows = source.execute(query, (target_model, source_model))
    target.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)", map(tuple, rows))


def add_vectors(
    db: Connection,
    model: int,
    folder: int,
    rows: list[Row],
    int8: Mapping[int, bytes],
    bits: Mapping[int, bytes],
) -> None:
    """For the first of the `waiting_rows`. Both forms of a vector are given by the hash of its text."""
    db.executemany(
        "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?)",
        ((row["text_hash"], model, int8[row["text_hash"]]) for row in rows),
    )
    db.executemany(
        "INSERT INTO vector_index (rowid, model_id, folder_id, level, bits) VALUES (?, ?, ?, ?, vec_bit(?))",
        ((_rowid(model, folder, r["id"]), model, folder, r["level"], bits[r["text_hash"]]) for r in rows),
    )
    if rows:
        db.execute("INSERT OR REPLACE INTO vector_progress VALUES (?, ?, ?)", (model, folder, rows[-1]["id"]))


def remove_vectors(db: Connection, folder_id: int, item_ids: Iterable[int]) -> None:
    progress = db.execute(
        "SELECT model_id, through_id FROM vector_progress WHERE folder_id = ?", (folder_id,)
    ).fetchall()
    db.executemany(
        "DELETE FROM vector_index WHERE rowid = ?",
        ((_rowid(model, folder_id, item),) for item in item_ids for model, last in progress if item <= last),
    )


def version_of(db: Connection, model_id: int, folder_id: int) -> tuple[int, int]:
    """Changes when the folder gains a vector, or the store has fewer rows of its kind."""
    through, rows = db.execute(
        f"SELECT {_THROUGH}, items FROM index_sizes WHERE name = :kind",
        {
            "model": model_id,
            "folder": folder_id,
            "kind": "memories" if folder_id == MEMORY_FOLDER else "notes",
        },
    ).fetchone()
    return through, rows


def blocks_of(db: Connection, model_id: int, folder_id: int) -> Iterable[tuple[int, bytes]]:
    """The id of each of the folder's blocks in vec0, and bytes that say which rows it holds."""
    query = (
        "SELECT chunk_id, validity, rowids FROM vector_index_chunks WHERE partition00 = ? AND partition01 = ?"
    )
    return ((block, used + rowids) for block, used, rowids in db.execute(query, (model_id, folder_id)))


def read_block(db: Connection, block_id: int) -> Row:
    """As vec0 stores it. Reading a large index through vec0 takes seconds."""
    block: Row = db.execute(
        """SELECT c.validity, c.rowids, m.data AS levels, v.vectors AS bits FROM vector_index_chunks c
           CROSS JOIN vector_index_metadatachunks00 m ON m._rowid_ = c.chunk_id
           CROSS JOIN vector_index_vector_chunks00 v ON v._rowid_ = c.chunk_id
           WHERE c.chunk_id = ?""",
        (block_id,),
    ).fetchone()
    return block


def drop_unused_embeddings(db: Connection, text_hashes: Iterable[int]) -> None:
    # By rowid, so that a large table is gone through once, in order.
    db.execute(
        """DELETE FROM embeddings WHERE rowid IN (
               SELECT e.rowid FROM json_each(?) CROSS JOIN embeddings e ON e.text_hash = value
               WHERE NOT EXISTS (SELECT 1 FROM note_chunks WHERE text_hash = value)
                 AND NOT EXISTS (SELECT 1 FROM memory_items WHERE text_hash = value AND replaced_by IS NULL))""",
        (json.dumps(list(text_hashes)),),
    )


def find_model(db: Connection, identity: str) -> Row | None:
    return next(db.execute("SELECT * FROM vector_models WHERE identity = ?", (identity,)), None)


def add_model(db: Connection, identity: str, centre: bytes, unrelated: float) -> Row:
    row: Row = db.execute(
        """INSERT INTO vector_models (identity, used_at, centre, unrelated) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET used_at = excluded.used_at RETURNING *""",
        (identity, time.time(), centre, unrelated),
    ).fetchone()
    return row


def touch_model(db: Connection, identity: str) -> None:
    db.execute("UPDATE vector_models SET used_at = ? WHERE identity = ?", (time.time(), identity))


def models_unused_since(db: Connection, moment: float) -> list[int]:
    return [model for (model,) in db.execute("SELECT id FROM vector_models WHERE used_at < ?", (moment,))]


def drop_model(db: Connection, model_id: int) -> None:
    for table in ("vector_index", "vector_progress", "embeddings"):
        db.execute(f"DELETE FROM {table} WHERE model_id = ?", (model_id,))
    db.execute("DELETE FROM vector_models WHERE id = ?", (model_id,))
