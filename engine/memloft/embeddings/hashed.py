"""The embedder that needs no model: a text's terms, hashed into a short vector."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memloft.embeddings.embedder import Vectors
from memloft.text.stop_words import stop_terms
from memloft.text.terms import terms

# Change the identity whenever the same text would give another vector.
HASHED_IDENTITY = "hashed-1"
DIMENSIONS = 256
# Each term goes to this many places, so that no single collision makes two terms look alike.
_PLACES = 3


def _codes(text: str) -> NDArray[np.int64]:
    distinct = set(terms(text)) - stop_terms()
    return np.fromiter(map(zlib.crc32, map(str.encode, distinct)), np.int64, len(distinct))


class HashedEmbedder:
    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        hashed = [_codes(text) for text in texts]
        codes = np.concatenate(hashed)
        rows = np.repeat(np.arange(len(texts)) * DIMENSIONS, list(map(len, hashed)))
        sums = np.zeros(len(texts) * DIMENSIONS)
        for place in range(_PLACES):  # nine bits of the code each: a slot and a sign
            code = codes >> 9 * place
            sums += np.bincount(rows + code % DIMENSIONS, np.where(code & DIMENSIONS, 1.0, -1.0), len(sums))
        vectors = sums.astype(np.float32).reshape(-1, DIMENSIONS)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return vectors

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self.embed_passages([text])[0]
        return vector
