"""Guess from a sample how far away a query's nearest chunks are.

vec0 takes rows × k steps to pick its top k, but passes over rows beyond a given distance at no cost.
"""

import json
import math
import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memloft.embeddings.embedder import Vectors
from memloft.embeddings.quantise import BITS, to_bits
from memloft.store.connection import Connection
from memloft.store.vector_index import count_waiting

SAMPLED = 1024
WORTH_SAMPLING = 10_000
# The guess lets through this many times the rows that are wanted, and at least this many of the sample.
# It then falls short for fewer than one query in a thousand.
MARGIN, FEWEST_SAMPLED = 8, 5


class DistanceSample:
    def __init__(self, model_id: int, centre: Vectors) -> None:
        self._model_id = model_id
        self._centre = centre
        self._drawn: tuple[object, int, NDArray[np.uint64]] | None = None

    def cutoff(self, db: Connection, folder_ids: Sequence[int], chunks: int, bits: bytes, wanted: int) -> int:
        """A Hamming distance that at least `wanted` of the folders' chunks are within. `chunks` counts all folders."""
        if chunks < WORTH_SAMPLING or count_waiting(db, self._model_id, folder_ids, SAMPLED) >= SAMPLED:
            return BITS
        occasion = tuple(folder_ids), round(math.log(chunks, 1.1))
        if self._drawn is None or self._drawn[0] != occasion:
            self._drawn = occasion, *self._draw(db, folder_ids)
        _, rows, sample = self._drawn
        within = max(FEWEST_SAMPLED, math.ceil(MARGIN * wanted * len(sample) / max(rows, 1)))
        if within >= len(sample):
            return BITS
        distances = np.bitwise_count(sample ^ np.frombuffer(bits, np.uint64)).sum(axis=1)
        return int(np.partition(distances, within - 1)[within - 1])

    def _draw(self, db: Connection, folder_ids: Sequence[int]) -> tuple[int, NDArray[np.uint64]]:
        (listed,) = db.execute(
            "SELECT json_group_array(id) FROM note_chunks WHERE folder_id IN (SELECT value FROM json_each(?))",
            (json.dumps(list(folder_ids)),),
        ).fetchone()
        ids = json.loads(listed)
        vectors = db.execute(
            """SELECT e.vector FROM json_each(?) drawn CROSS JOIN note_chunks c ON c.id = drawn.value
               CROSS JOIN embeddings e ON e.text_hash = c.text_hash AND e.model_id = ?""",
            (json.dumps(random.Random(0).sample(ids, min(SAMPLED, len(ids)))), self._model_id),
        ).fetchall()
        matrix = np.frombuffer(b"".join(row[0] for row in vectors), np.int8).reshape(-1, len(self._centre))
        bits = b"".join(to_bits(matrix, self._centre)) if vectors else b""
        return len(ids), np.frombuffer(bits, np.uint64).reshape(-1, BITS // 64)
