"""LanceDB, unencrypted: its own hybrid search over a full-text index and an approximate vector index.

ICU cuts Chinese into words, and was faster here than bigrams. Of the vector indexes IVF_RQ was the fastest
that keeps most of the exact top 10; the default, IVF_PQ, loses most of it on these vectors.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
from lancedb.index import FTS, IvfRq
from lancedb.rerankers import RRFReranker

from .worker import HITS, RRF_K, Batch, main

TABLE = "chunks"


def _rows(texts: list[str], vectors: bytes) -> Any:
    numbers = np.frombuffer(vectors, "<f4")
    column = pa.FixedSizeListArray.from_arrays(numbers, len(numbers) // len(texts))
    return pa.record_batch({"text": texts, "vector": column})


class Lance:
    def __init__(self, folder: Path) -> None:
        self._db: Any = lancedb.connect(folder)

    @cached_property
    def _table(self) -> Any:
        return self._db.open_table(TABLE)

    def build(self, batches: Iterator[Batch], dimensions: int) -> None:
        schema = pa.schema({"text": pa.string(), "vector": pa.list_(pa.float32(), dimensions)})
        table = self._db.create_table(TABLE, (_rows(*batch) for batch in batches), schema=schema)
        table.create_index("text", config=FTS(base_tokenizer="icu"))
        table.create_index("vector", config=IvfRq(distance_type="dot"))  # the vectors have unit length

    def prepare(self) -> None:
        for index in self._table.list_indices():
            self._table.prewarm_index(index.name)

    def search(self, query: str, vector: bytes) -> list[str]:
        hybrid = self._table.search(query_type="hybrid").text(query).vector(np.frombuffer(vector, "<f4"))
        hits = hybrid.distance_type("dot").select(["text"]).limit(HITS).rerank(RRFReranker(RRF_K)).to_arrow()
        return list(hits["text"].to_pylist())

    def insert(self, text: str, vector: bytes) -> None:
        self._table.add(_rows([text], vector))


if __name__ == "__main__":
    main(Lance)
