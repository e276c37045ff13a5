"""One model's vectors in one store."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memloft.embeddings.bit_cache import BitCache
from memloft.embeddings.embedder import DIMENSIONS, HASHED_IDENTITY, Embedder, HashedEmbedder, Vectors
from memloft.embeddings.vectors import to_bits, to_int8
from memloft.store.database import Store
from memloft.store.vector_index import add_model, find_model, touch_model
from memloft.text.times import DAY_SECONDS

# Unrelated on purpose: they show what a model's vectors share whatever the text.
_SAMPLES = (
    "The ferry leaves at seven and takes about an hour.",
    "Run the migration before restarting the worker.",
    "Who wrote the second movement of that quartet?",
    "Tomatoes need full sun and deep watering.",
    "The invoice was paid twice by mistake.",
    "I twisted my ankle on the stairs last winter.",
    "A binary heap keeps its smallest element at the root.",
    "The committee postponed the vote until spring.",
    "Glaciers carve valleys into a U shape.",
    "My niece collects stamps with birds on them.",
    "Why does the printer jam on thick paper?",
    "Whisk the eggs with sugar until pale.",
    "这座桥建于明代，至今仍能通行。",
    "缓存失效以后，接口的响应明显变慢。",
    "周末打算带孩子去看海。",
    "合同到期前三十天需要书面通知。",
    "光合作用把二氧化碳变成糖。",
    "这家面馆的汤头有点咸。",
    "怎样给自行车换内胎？",
    "他在决赛的最后一分钟进了球。",
    "利率下调对房贷有什么影响？",
    "把会议室的投影仪换成了电视。",
    "练书法要先从楷书开始。",
    "夜里下了一场大雪，路都封了。",
)


@dataclass(frozen=True)
class QueryVector:
    int8: bytes
    bits: bytes

    def along(self, direction: Sequence[float]) -> float:
        vector = np.frombuffer(self.int8, np.int8).astype(np.float32)
        return float(vector @ np.asarray(direction, np.float32) / np.linalg.norm(vector))


@dataclass(frozen=True)
class VectorSpace:
    model_id: int
    name: str
    identity: str
    embedder: Embedder
    centre: Vectors
    unrelated: float
    opened_at: float

    @cached_property
    def bit_cache(self) -> BitCache:
        return BitCache(self.model_id)

    @property
    def is_hashed(self) -> bool:
        return self.identity == HASHED_IDENTITY

    def query(self, text: str) -> QueryVector | None:
        """None when the text gives the embedder nothing to go on."""
        vector = to_int8(self.embedder.embed_query(text)[None])
        return QueryVector(vector.tobytes(), to_bits(vector, self.centre)[0]) if vector.any() else None

    def similarity(self, cosine: float) -> float:
        """0 for unrelated texts and 1 for the same, although some models put every cosine above 0.7."""
        return (cosine - self.unrelated) / max(1 - self.unrelated, 0.01)


def hashed_space(store: Store) -> VectorSpace:
    return open_space(store, "built-in", HASHED_IDENTITY, HashedEmbedder())


def open_space(store: Store, name: str, identity: str, embedder: Embedder) -> VectorSpace:
    with store.read() as db:
        row = find_model(db, identity)
    if row is not None and row["used_at"] < time.time() - DAY_SECONDS:
        store.write_soon(lambda db: touch_model(db, identity))
    if row is None:
        centre, unrelated = _calibration(identity, embedder)
        with store.write(durable=False) as db:
            row = add_model(db, identity, centre.astype("<f4").tobytes(), unrelated)
    centre = np.frombuffer(row["centre"], "<f4")
    return VectorSpace(row["id"], name, identity, embedder, centre, row["unrelated"], time.time())


def _calibration(identity: str, embedder: Embedder) -> tuple[Vectors, float]:
    if identity == HASHED_IDENTITY:
        return np.zeros(DIMENSIONS, np.float32), 0.0
    passages = embedder.embed_passages(_SAMPLES)
    cosines = np.stack([embedder.embed_query(sample) for sample in _SAMPLES]) @ passages.T
    # Models rate texts of one language closer, so only those pairs show how high chance can reach.
    language = np.array([sample.isascii() for sample in _SAMPLES])
    comparable = (language[:, None] == language) & ~np.eye(len(_SAMPLES), dtype=bool)
    return passages.mean(axis=0), float(cosines[comparable].mean())
