"""A large index's sign bits, kept in memory between searches.

vec0's own scan is slower, and deciphers every page of them again after any other connection has written.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memloft.embeddings.vectors import BITS
from memloft.settings.levels import Level
from memloft.store.connection import Connection, Row
from memloft.store.vector_index import BLOCK_SLOTS, blocks_of, item_ids_of, read_block, version_of

WORTH_CACHING = 4000
_WORDS = BITS // 64
_FREE = 127

# Which of these ids may be found.
Test = Callable[[NDArray[np.int64]], NDArray[np.bool_]]


class _Slots(NamedTuple):
    """As in vec0, they come in blocks. One that is free has a level above every clearance."""

    ids: NDArray[np.int64]
    levels: NDArray[np.int8]
    words: NDArray[np.uint64]
    """One row for each 64 bits, so that a scan is a few passes over contiguous memory."""

    @classmethod
    def of(cls, block: Row) -> "_Slots":
        in_use = np.unpackbits(np.frombuffer(block["validity"], np.uint8), bitorder="little")
        return cls(
            item_ids_of(np.frombuffer(block["rowids"], np.int64)),
            np.where(in_use, np.frombuffer(block["levels"], np.int64), _FREE).astype(np.int8),
            np.frombuffer(block["bits"], np.uint64).reshape(-1, _WORDS).T,
        )

    def at(self, places: slice | NDArray[np.intp]) -> "_Slots":
        return _Slots(self.ids[places], self.levels[places], self.words[:, places])

    def nearest(self, bits: bytes, passes: NDArray[np.bool_], wanted: int) -> list[int]:
        if np.count_nonzero(passes) < len(passes) / 8:
            few = self.at(np.flatnonzero(passes))
            return few.nearest(bits, np.ones(len(few.ids), np.bool_), wanted)
        distances = ~passes * np.uint16(BITS + 1)
        for row, word in zip(self.words, np.frombuffer(bits, np.uint64), strict=True):
            distances += np.bitwise_count(row ^ word)
        near = np.flatnonzero(distances <= _bound_of_least(distances, wanted))
        ids: list[int] = self.ids[near[np.lexsort((self.ids[near], distances[near]))[:wanted]]].tolist()
        return ids


def _bound_of_least(distances: NDArray[np.uint16], wanted: int) -> int:
    """At least `wanted` are this near, unless fewer pass. The least of each of some groups is quick to find."""
    groups = 4 * wanted
    if len(distances) < groups:
        return BITS
    least = distances[: len(distances) // groups * groups].reshape(-1, groups).min(axis=0)
    return min(int(np.partition(least, wanted)[wanted]), BITS)


class _Folder(NamedTuple):
    version: object
    slots: _Slots
    starts: dict[bytes, int]
    """Where each block begins, by a digest of the rows that it holds."""


_NO_FOLDER = _Folder(
    None, _Slots(np.empty(0, np.int64), np.empty(0, np.int8), np.empty((_WORDS, 0), np.uint64)), {}
)


class BitCache:
    def __init__(self, model_id: int) -> None:
        self._model_id = model_id
        self._folders: dict[int, _Folder] = {}
        self._has_been_asked = False

    def kinds_worth_keeping(self, sizes: dict[str, int]) -> set[str]:
        """None for a first search, which in most commands is also the last."""
        is_first, self._has_been_asked = not self._has_been_asked, True
        return set() if is_first else {kind for kind, rows in sizes.items() if rows >= WORTH_CACHING}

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
        found = []
        for folder_id in folder_ids:
            slots = self._current(db, folder_id).slots
            passes = slots.levels <= int(clearance)
            if test:
                passes &= test(slots.ids)
            found += [(folder_id, item) for item in slots.nearest(bits, passes, wanted)]
        return found

    def _current(self, db: Connection, folder_id: int) -> _Folder:
        version = version_of(db, self._model_id, folder_id)
        folder = self._folders.get(folder_id, _NO_FOLDER)
        if folder.version != version:
            folder = self._folders[folder_id] = self._read(db, folder_id, version, folder)
        return folder

    def _read(self, db: Connection, folder_id: int, version: object, before: _Folder) -> _Folder:
        """Only the blocks that have changed, since memories come with every turn."""
        blocks, starts = [_NO_FOLDER.slots], {}
        for number, (block_id, rows) in enumerate(blocks_of(db, self._model_id, folder_id)):
            digest = hashlib.sha256(rows).digest()
            starts[digest] = number * BLOCK_SLOTS
            if (start := before.starts.get(digest)) is None:
                blocks.append(_Slots.of(read_block(db, block_id)))
            else:
                blocks.append(before.slots.at(slice(start, start + BLOCK_SLOTS)))
        ids, levels, words = zip(*blocks, strict=True)
        joined = np.empty((_WORDS, (len(blocks) - 1) * BLOCK_SLOTS), np.uint64)
        return _Folder(
            version,
            _Slots(np.concatenate(ids), np.concatenate(levels), np.concatenate(words, 1, joined)),
            starts,
        )
