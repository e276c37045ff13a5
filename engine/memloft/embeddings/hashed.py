"""The embedder that needs no model: terms and letter triples hashed into a short vector."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memloft.embeddings.embedder import Vectors
from memloft.text.stop_words import is_stop_term
from memloft.text.terms import is_unspaced, terms

# Change the identity whenever the same text would give another vector.
HASHED_IDENTITY = "hashed-1"
DIMENSIONS = 256


@lru_cache(maxsize=100_000)
def _features(term: str) -> tuple[tuple[int, float], ...]:
    if is_stop_term(term):
        return ()
    if is_unspaced(term):
        weighted = [(term, 0.7)]
    else:  # triples make a misspelt word land near the right one
        marked = f"<{term}>"
        weighted = [(term, 1.0), *((marked[i : i + 3], len(term) ** -0.5) for i in range(len(term)))]
    codes = ((zlib.crc32(feature.encode()), weight) for feature, weight in weighted)
    return tuple((code % DIMENSIONS, weight if code >> 31 else -weight) for code, weight in codes)


class HashedEmbedder:
    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        rows = []
        for text in texts:
            row = [0.0] * DIMENSIONS
            for term, count in Counter(terms(text)).items():
                strength = count**0.5
                for slot, weight in _features(term):
                    row[slot] += weight * strength
            rows.append(row)
        vectors = np.array(rows, np.float32).reshape(-1, DIMENSIONS)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector
