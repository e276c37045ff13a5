"""Give vectors to the rows that have none. Every batch is saved, so a kill loses at most one."""

import time
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np
from filelock import Timeout

from memloft.embeddings.space import VectorSpace
from memloft.embeddings.vectors import to_bits, to_int8
from memloft.progress import Progress, unreported
from memloft.settings.levels import Level
from memloft.store.database import Store
from memloft.store.vector_index import (
    MEMORY_FOLDER,
    add_vectors,
    count_waiting,
    drop_model,
    embeddings_of,
    models_unused_since,
    waiting_rows,
)
from memloft.text.identity import passage
from memloft.text.times import DAY_SECONDS

HASHED_BATCH = 1000
# Enough rows for sorting by length to pay, in calls short enough to stop between.
MODEL_BATCH = 256
MODEL_CALL = 16
UNUSED_MODEL_SECONDS = 30 * DAY_SECONDS


class Fill:
    def __init__(self, store: Store, space: VectorSpace) -> None:
        self._store = store
        self._space = space
        self._batch = HASHED_BATCH if space.is_hashed else MODEL_BATCH

    def run(
        self, folder_ids: Sequence[int], progress: Progress = unreported, seconds: float | None = None
    ) -> int:
        """Embed until nothing waits, memories first, or for about `seconds`. Returns how many texts it embedded."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        folders = [MEMORY_FOLDER, *folder_ids]
        model_id = self._space.model_id
        total = embedded = counted = left = 0
        while time.monotonic() < deadline:
            with self._store.read() as db:
                folder = next((each for each in folders if count_waiting(db, model_id, [each], 1)), None)
                # Counting reads every waiting row, so a long queue is counted after each tenth of it.
                if folder is None or left <= 0.9 * counted:
                    left = counted = count_waiting(db, model_id, folders)
            total = max(total, left)
            if total:
                progress("Embedding", total - left, total)
            if folder is None:
                break

            def part_done(rows: int, done: int = total - left, total: int = total) -> None:
                progress("Embedding", done + rows, total)

            # The lock only keeps two processes from embedding the same batch.
            try:
                with self._store.home.lock(f"embed-{model_id}").acquire(timeout=0.2):
                    embedded += self._fill(folder, self._batch, part_done)
            except Timeout:
                left = 0  # the other process is shortening the queue
                continue
            left -= self._batch
            if left > 0:
                with self._store.read() as db:
                    db.execute("PRAGMA shrink_memory")  # these pages will not be read again
        return embedded

    def catch_up(self, folder_id: int) -> None:
        """Embed what was just written, unless there is so much that it is the background's job."""
        few = HASHED_BATCH // 10 if self._space.is_hashed else MODEL_CALL // 2
        with self._store.read() as db:
            waiting = count_waiting(db, self._space.model_id, [folder_id], few + 1)
        if 0 < waiting <= few:
            self._fill(folder_id, few, lambda rows: None)

    def _fill(self, folder_id: int, limit: int, part_done: Callable[[int], None]) -> int:
        model_id = self._space.model_id
        with self._store.read() as db:
            rows = waiting_rows(db, model_id, folder_id, limit, Level.PERSONAL)
            texts = {row["text_hash"]: passage(row["heading"], row["text"]) for row in rows}
            vectors = embeddings_of(db, model_id, list(texts))
        if not rows:
            return 0
        unknown = sorted(texts.keys() - vectors.keys(), key=lambda text_hash: len(texts[text_hash]))
        call = limit if self._space.is_hashed else MODEL_CALL
        for start in range(0, len(unknown), call):
            part_done(start)
            hashes = unknown[start : start + call]
            embedded = to_int8(
                self._space.embedder.embed_passages([texts[text_hash] for text_hash in hashes])
            )
            vectors.update(zip(hashes, (vector.tobytes() for vector in embedded), strict=True))
        matrix = np.frombuffer(b"".join(vectors.values()), np.int8).reshape(len(vectors), -1)
        bits = dict(zip(vectors, to_bits(matrix, self._space.centre), strict=True))

        with self._store.write(durable=False) as db:
            # Rows may have been deleted, or embedded by another process, meanwhile.
            rows = list(
                takewhile(
                    lambda row: row["text_hash"] in vectors,
                    waiting_rows(db, model_id, folder_id, limit, Level.PERSONAL),
                )
            )
            add_vectors(db, model_id, folder_id, rows, vectors, bits)
        return len(unknown)


def drop_unused_models(store: Store) -> None:
    with store.read() as db:
        unused = models_unused_since(db, time.time() - UNUSED_MODEL_SECONDS)
    for model_id in unused:
        with store.write(durable=False) as db:
            drop_model(db, model_id)
