"""The two small forms of a vector: int8 to rescore with, and sign bits to scan.

A large index's sign bits are kept in memory between searches, because vec0's own scan deciphers every page of
them again after any other connection has written.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memloft.embeddings.embedder import Vectors
from memloft.settings.levels import Level
from memloft.store.connection import Connection
from memloft.store.vector_index import blocks_of, item_ids_of, version_of

BITS = 512
WORTH_CACHING = 10_000
_WORDS = BITS // 64


def to_int8(vectors: Vectors) -> NDArray[np.int8]:
    """Each row is scaled on its own, which a cosine ignores."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
    rounded: NDArray[np.int8] = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return rounded


def to_bits(vectors: NDArray[np.int8], centre: Vectors) -> list[bytes]:
    """Most of a sparse vector's signs mean nothing; after a rotation each sign sees all of it."""
    unit = vectors.astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-9)
    return [row.tobytes() for row in np.packbits(_rotated(unit - centre) > 0, axis=1)]


@cache
def _signs(width: int) -> Vectors:
    # Stored bits depend on these, so they come from a hash and not from a generator that may change.
    noise = np.frombuffer(hashlib.shake_128(b"memloft rotation").digest(2 * width), np.uint8)
    return np.where(noise & 1, 1, -1).astype(np.float32).reshape(2, width)


@cache
def _hadamard(size: int) -> Vectors:
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix


def _rotated(vectors: Vectors) -> Vectors:
    """Two rounds of random signs and a Hadamard transform, each done as two small products."""
    count, dimensions = vectors.shape
    width = max(BITS, 1 << (dimensions - 1).bit_length())
    rotated = np.zeros((count, width), np.float32)
    rotated[:, :dimensions] = vectors
    for signs in _signs(width):
        blocks = (rotated * signs).reshape(count, -1, 32)
        rotated = (_hadamard(width // 32) @ blocks @ _hadamard(32)).reshape(count, width)
    return rotated[:, :BITS]


# Which of these ids may be found.
Test = Callable[[NDArray[np.int64]], NDArray[np.bool_]]


class _Folder(NamedTuple):
    version: object
    ids: NDArray[np.int64]
    levels: NDArray[np.int8]
    words: NDArray[np.uint64]
    """One row for each 64 bits, so that a scan is a few passes over contiguous memory."""

    def nearest(self, bits: bytes, clearance: Level, wanted: int, test: Test | None) -> list[int]:
        passes = test(self.ids) if test else None
        if passes is not None and np.count_nonzero(passes) < len(passes) / 8:
            kept = np.flatnonzero(passes)
            few = _Folder(self.version, self.ids[kept], self.levels[kept], self.words[:, kept])
            return few.nearest(bits, clearance, wanted, None)
        distances = np.zeros(len(self.ids), np.uint16)
        for row, word in zip(self.words, np.frombuffer(bits, np.uint64), strict=True):
            distances += np.bitwise_count(row ^ word)
        if clearance < Level.COMMENT:
            distances[self.levels > clearance] = BITS + 1
        if passes is not None:
            distances += ~passes * np.uint16(BITS + 1)
        farthest = np.partition(distances, wanted)[wanted] if wanted < len(distances) else BITS
        near = np.flatnonzero(distances <= min(farthest, BITS))
        ids: list[int] = self.ids[near[np.lexsort((self.ids[near], distances[near]))[:wanted]]].tolist()
        return ids


class BitCache:
    def __init__(self, model_id: int) -> None:
        self._model_id = model_id
        self._folders: dict[int, _Folder] = {}
        self._has_been_asked = False

    def is_worth_using(self, chunks: int) -> bool:
        """Not for a first search, which in most commands is also the last."""
        is_worth_it, self._has_been_asked = self._has_been_asked and chunks >= WORTH_CACHING, True
        return is_worth_it

    def nearest(
        self,
        db: Connection,
        folder_ids: Sequence[int],
        bits: bytes,
        clearance: Level,
        wanted: int,
        test: Test | None = None,
    ) -> list[tuple[int, int]]:
        """The folder and id of each folder's `wanted` nearest chunks. Some may just have been deleted."""
        return [
            (folder_id, chunk_id)
            for folder_id in folder_ids
            for chunk_id in self._current(db, folder_id).nearest(bits, clearance, wanted, test)
        ]

    def _current(self, db: Connection, folder_id: int) -> _Folder:
        version = version_of(db, self._model_id, folder_id)
        folder = self._folders.get(folder_id)
        if folder is None or folder.version != version:
            folder = self._folders[folder_id] = self._read(db, folder_id, version)
        return folder

    def _read(self, db: Connection, folder_id: int, version: object) -> _Folder:
        ids, levels, words = (
            [np.empty(0, np.int64)],
            [np.empty(0, np.int8)],
            [np.empty((_WORDS, 0), np.uint64)],
        )
        for block in blocks_of(db, self._model_id, folder_id):
            in_use = np.unpackbits(np.frombuffer(block["validity"], np.uint8), bitorder="little").view(bool)
            ids.append(item_ids_of(np.frombuffer(block["rowids"], np.int64)[in_use]))
            levels.append(np.frombuffer(block["levels"], np.int64)[in_use].astype(np.int8))
            words.append(np.frombuffer(block["bits"], np.uint64).reshape(-1, _WORDS)[in_use].T.copy())
        return _Folder(version, np.concatenate(ids), np.concatenate(levels), np.concatenate(words, axis=1))
